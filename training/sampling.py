"""Which examples a small processor has time for. Each source has a share of the tokens."""

import random
from collections.abc import Iterator, Sequence

from pas2_core.training.example import RIGHT, Example

#: In thousands. Scenes have one for each 150 tokens of length, as short ones teach more a token.
TOKENS = {
    "scenes": (275, 610, 290, 70),
    "written": (110,),
    "ragtruth_qa": (115,),
    "ragtruth_summary": (72,),
    "ragtruth_data": (100,),
    "summedits": (72,),
    "records": (72,),
    "calls": (12,),
    "replies": (72,),
}
#: The share of examples with no wrong claim that are passed over.
_SKIPPED = {"scenes": 0.35, "records": 0.35, "calls": 0.35, "replies": 0}
_SKIPPED_OF_PUBLIC = 0.6


def sampled(
    source: str, by_sheet: Sequence[list[Example]], chance: random.Random
) -> Iterator[Example]:
    """One example from every sheet comes before a second from any."""
    ranked = []
    for examples in by_sheet:
        kept = [
            example
            for example in chance.sample(examples, len(examples))
            if any(not set(target.labels) & set(RIGHT) for target in example.targets)
            or chance.random() >= _SKIPPED.get(source, _SKIPPED_OF_PUBLIC)
        ]
        ranked += [(place + chance.random(), example) for place, example in enumerate(kept)]
    left = [1000 * share for share in TOKENS.get(source, ())]
    for _, example in sorted(ranked, key=lambda each: each[0]):
        band = len(example.ids) // 150 if len(left) > 1 else 0
        if band < len(left) and left[band] > 0:
            left[band] -= len(example.ids)
            yield example
