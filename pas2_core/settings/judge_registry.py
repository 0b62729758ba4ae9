"""Lists the judges that run on this machine, with their costs. Any other is a chat model."""

import hashlib
from pathlib import Path
from typing import NamedTuple

ADAPTER = "adapter.safetensors"


class JudgeCost(NamedTuple):
    #: A guard's default deadline, in seconds.
    guard_seconds: float
    #: The judge takes the processor for a good part of a second, outside the interpreter.
    runs_a_model: bool = False
    #: The judge works in Python, so several of its checks at once only slow each other down.
    holds_interpreter: bool = False


#: The cost of a judge that is a chat model, and of any check that calls a provider.
PROVIDER_COST = JudgeCost(90)
#: By name, the judge's `load(variant, settings)` function and its cost. A variant is what follows
#: the name, as in `nli:MODEL`. The function is named and not imported, as a client loads no judge.
LOCAL_JUDGES = {
    "facts": ("pas2_core.detection.scorers.lexical:load", JudgeCost(10, holds_interpreter=True)),
    "nli": ("pas2_core.detection.scorers.encoder:load", JudgeCost(30, runs_a_model=True)),
}


def cost_of_judge(judge: str) -> JudgeCost:
    return PROVIDER_COST if needs_model(judge) else LOCAL_JUDGES[judge.partition(":")[0]][1]


def version_of(adapter: Path) -> str:
    with adapter.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def folder_versions(judges: list[str]) -> dict[str, str | None]:
    """For each judge that is named `nli:DIR`, the version that this machine has there, if any."""
    named = {
        name: Path(name[4:], ADAPTER).expanduser() for name in judges if name.startswith("nli:")
    }
    return {name: version_of(file) if file.is_file() else None for name, file in named.items()}


def needs_model(judge: str) -> bool:
    """Whether a judge is a chat model, as opposed to one of `LOCAL_JUDGES`."""
    return judge.partition(":")[0] not in LOCAL_JUDGES
