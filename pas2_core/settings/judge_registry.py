"""The judges that run on this machine and need no provider. Any other judge is a chat model."""

import hashlib
from pathlib import Path

ADAPTER = "adapter.safetensors"
#: Each judge's name, and its `load(variant, settings)` function. A variant is what follows the
#: name, as in `nli:MODEL`. These are names and not imports, since a client never loads a judge.
LOCAL_JUDGES = {
    "facts": "pas2_core.detection.scorers.lexical:load",
    "nli": "pas2_core.detection.scorers.encoder:load",
}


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
