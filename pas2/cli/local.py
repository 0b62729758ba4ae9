"""Downloads local and NLI models before a worker starts, whose log may be out of sight."""

from collections.abc import Sequence

import click

from pas2_core.providers.adapters.local import require_runtime
from pas2_core.providers.hub import download_size, downloaded, model_folder
from pas2_core.settings import Settings, provider_of

from .text import note

local_option = click.option(
    "--local", is_flag=True, help="Use models that run on this machine and need no key."
)


def fetch_models(settings: Settings, models: Sequence[str] | None = None) -> None:
    """Raise unless `models`, by default the needed ones, can run here. Then download them."""
    models = models or settings.needed_models
    if _names("local", models):
        require_runtime()
    for name in _names("nli", [*models, settings.screen or ""]):
        from pas2_core.detection.scorers.encoder import fetch

        fetch(name, settings, note)
    download_models(settings, models)


def download_models(settings: Settings, models: Sequence[str] | None = None) -> None:
    """Say how large each missing local model is, then download it with a progress bar."""
    for name in _names("local", models or settings.needed_models):
        if not downloaded(name):
            size = download_size(name) / 1e9
            note(f"Downloading {name} ({size:.1f} GB). This happens once.")
            model_folder(name)


def _names(provider: str, models: Sequence[str]) -> list[str]:
    return [model.partition(":")[2] for model in models if provider_of(model) == provider]
