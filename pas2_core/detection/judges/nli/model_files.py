"""Getting an NLI model onto this machine, and converting it once for the CPU."""

import hashlib
import logging
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from pas2_core.errors import SettingsError

from . import export

log = logging.getLogger(__name__)

#: Tells the user about a long wait.
Say = Callable[[str], None]

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_WANTED = ["*.json", _WEIGHTS, "*.model", "merges.txt", "vocab.txt"]
_SUBFOLDERS = ["*/*"]
#: Raise it when `export` writes something else, so that the cached models are made again.
_EXPORT_VERSION = 1
_EXPORT_PACKAGES = ("torch", "transformers", "onnx", "onnx_ir")


def require_packages(*names: str) -> None:
    if not all(map(find_spec, names)):
        raise SettingsError('The nli judge needs the "nli" extra: pip install "pas2[nli]"')


def unloadable(name: str, cause: object) -> SettingsError:
    first_line = str(cause).strip().partition("\n")[0]
    return SettingsError(f"nli:{name} cannot be loaded: {first_line}")


def source_folder(name: str, say: Say = log.warning) -> Path:
    """The folder that `name` is, or that holds the hub's model of that name."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    require_packages("huggingface_hub")
    try:
        return _downloaded(name) or _download(name, say)
    except SettingsError:
        raise
    except Exception as error:  # The hub's client raises its own errors and its HTTP library's.
        raise unloadable(name, error) from error


def int8_folder(name: str, source: Path, cache_dir: Path, say: Say = log.warning) -> Path:
    """The converted model, made now if this is its first use."""
    folder = cache_dir / "nli" / _fingerprint(source)
    if folder.is_dir():
        return folder
    require_packages(*_EXPORT_PACKAGES)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                say(f"Converting {name} to int8, into {folder}. This happens once.")
                _convert(name, source, folder)
    except OSError as error:
        raise unloadable(name, f"{error}. Check PAS2_CACHE_DIR.") from error
    return folder


def _downloaded(name: str) -> Path | None:
    """Uses no network."""
    from huggingface_hub import try_to_load_from_cache

    # The weights are fetched last, so the rest is there if they are.
    weights = try_to_load_from_cache(name, _WEIGHTS)
    if isinstance(weights, str) and Path(weights).with_name(_CONFIG).exists():
        return Path(weights).parent
    return None


def _download(name: str, say: Say) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download

    size = get_hf_file_metadata(hf_hub_url(name, _WEIGHTS)).size or 0
    say(f"Downloading the NLI model {name} ({size / 1e9:.1f} GB). This happens once.")
    snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=[*_SUBFOLDERS, _WEIGHTS])
    return Path(snapshot_download(name, allow_patterns=[_WEIGHTS]))


def _fingerprint(source: Path) -> str:
    """Changes when the model's files do."""
    files = sorted([source / _CONFIG, *source.glob("*.safetensors")])
    stamps = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    described = repr([_EXPORT_VERSION, *((str(path), *rest) for path, *rest in stamps)])
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def _convert(name: str, source: Path, folder: Path) -> None:
    """`folder` appears whole or not at all."""
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    # -P keeps the script's neighbours from hiding libraries of the same name.
    command = [sys.executable, "-P", export.__file__, str(source), str(partial)]
    ended = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if ended.returncode:
        shutil.rmtree(partial, ignore_errors=True)
        log.debug("The conversion wrote: %s", ended.stderr)
        if ended.returncode < 0:
            raise unloadable(name, "its conversion was killed. It needs about 4 GB of memory.")
        raise unloadable(name, ended.stderr.strip().rpartition("\n")[2])
    partial.rename(folder)
