"""Finds a local model's files in a folder, or downloads them from the Hugging Face hub."""

import json
from pathlib import Path

from pas2_core.errors import SettingsError

_WANTED = ["*.json", "*.safetensors", "*.jinja", "*.model", "merges.txt"]
_UNWANTED = ["*/*", "consolidated*"]


def downloaded(name: str) -> Path | None:
    """The model's folder if all its files are on this machine. Uses no network."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        raise SettingsError(f"local:{name} is neither a folder nor a Hugging Face id.") from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    index = folder / "model.safetensors.index.json"
    weights = json.loads(index.read_bytes())["weight_map"] if index.exists() else {}
    needed = {
        "tokenizer.json",
        "tokenizer_config.json",
        *(weights.values() or ["model.safetensors"]),
    }
    return folder if all((folder / file).exists() for file in needed) else None


def download_size(name: str) -> int:
    """How many bytes `model_folder` would download."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, model_info
    from huggingface_hub.utils import filter_repo_objects  # type: ignore[attr-defined]

    try:
        files = model_info(name, files_metadata=True, timeout=20).siblings or []
        wanted = filter_repo_objects(
            files, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, key=lambda f: f.rfilename
        )
        # A mirror may list files without their sizes.
        return sum(
            file.size or get_hf_file_metadata(hf_hub_url(name, file.rfilename)).size or 0
            for file in wanted
        )
    except Exception as error:  # The hub's client raises its own errors and its HTTP library's.
        raise _unreachable(name, error) from error


def model_folder(name: str) -> Path:
    """The model's folder, downloaded with a progress bar on stderr if need be."""
    if folder := downloaded(name):
        return folder
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED))
    except Exception as error:
        raise _unreachable(name, error) from error


def _unreachable(name: str, error: Exception) -> SettingsError:
    return SettingsError(
        f"local:{name} cannot be downloaded ({type(error).__name__}): "
        "check the name and the network, or name a folder."
    )
