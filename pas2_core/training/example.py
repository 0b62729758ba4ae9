"""One window with its labels, as the trainer takes it."""

from typing import NamedTuple

#: In the order of the model's output.
LABELS = ("supported", "no_claim", "unsupported", "contradicted", "not_done")
RIGHT, WRONG = LABELS[:2], LABELS[2:]


class Target(NamedTuple):
    """One claim, at `ids[start:end]`."""

    start: int
    end: int
    #: The labels that it may have. A claim with none is a suspect: its label is unknown, but at
    #: least one of the window's suspects is wrong.
    labels: tuple[str, ...]
    #: The places in `ids` of its wrong words, if they are known.
    wrong_tokens: tuple[int, ...] = ()


class Example(NamedTuple):
    ids: list[int]
    targets: list[Target]
