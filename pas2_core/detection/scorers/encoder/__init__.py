"""`nli`, the judge that reads: a trained encoder, with the exact checks."""

from pas2_core.settings import Settings

from .files import Say, converted, plain_folder, trained_adapter, version_of
from .judge import NliJudge

__all__ = ["NliJudge", "fetch", "load"]


def fetch(variant: str, settings: Settings, say: Say) -> None:
    """Download and convert what `load` would, and load nothing."""
    if adapter := trained_adapter(variant):
        converted(adapter, settings, say)
    else:
        plain_folder(variant, say)


def load(variant: str, settings: Settings) -> NliJudge:
    """`variant` is what follows `nli:`: a hub id, a folder, or nothing."""
    if adapter := trained_adapter(variant):
        folder = converted(adapter, settings)
        from .trained import TrainedModel

        return NliJudge(TrainedModel(folder), version_of(adapter))
    folder = plain_folder(variant)
    from .plain import PlainModel

    return NliJudge(PlainModel(variant, folder))
