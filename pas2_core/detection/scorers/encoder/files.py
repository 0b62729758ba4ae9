"""Getting a model onto this machine, and converting it once for the processor."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from pas2_core.errors import SettingsError
from pas2_core.settings import Settings
from pas2_core.settings.judge_registry import ADAPTER as ADAPTER
from pas2_core.settings.judge_registry import version_of as version_of

log = logging.getLogger(__name__)

#: Tells the user about a long wait.
Say = Callable[[str], None]

BASE = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
BASE_REVISION = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
#: The card that `pas2 train` writes beside an adapter, and the format of such a folder.
CARD, FOLDER_VERSION = "card.json", 1
TOKENIZER, WEIGHTS = "tokenizer.json", "model.safetensors"
#: An adapter means nothing beside other weights, so each file is held to its SHA-256.
_BASE_FILES = {
    TOKENIZER: "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a",
    WEIGHTS: "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
}
#: Beside `pas2_core`, so that the client's wheel can leave it out.
SHIPPED = Path(__file__).parents[4] / "pas2_model"
#: Raise it when `graph` writes something else, so that the converted models are made again.
_GRAPH_VERSION = 1
_EXTRAS = {
    "nli": ("onnxruntime", "onnx", "tokenizers", "safetensors", "huggingface_hub"),
    "train": ("torch", "transformers", "huggingface_hub"),
}


def require_extra(extra: str, user: str = "This judge") -> None:
    if not all(map(find_spec, _EXTRAS[extra])):
        raise SettingsError(f'{user} needs the "{extra}" extra: pip install "pas2[{extra}]"')


@contextmanager
def loading(variant: str, advice: str = "") -> Iterator[None]:
    """The hub's client and the runtimes raise errors with no narrower class in common."""
    try:
        yield
    except SettingsError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        name = f"nli:{variant}".removesuffix(":")
        raise SettingsError(f"{name} cannot be loaded: {cause} {advice}".strip()) from error


def trained_adapter(variant: str) -> Path | None:
    """The shipped adapter, or a folder's. None for a plain NLI model."""
    folder = Path(variant).expanduser() if variant else SHIPPED
    if variant.startswith(("/", ".", "~")) and not folder.is_dir():
        raise SettingsError(f"nli:{variant} cannot be loaded: this machine has no such folder.")
    if (folder / CARD).is_file():
        with loading(variant):
            if json.loads((folder / CARD).read_bytes())["format_version"] > FOLDER_VERSION:
                raise SettingsError(f"{folder} was written by a newer PAS2. Upgrade to use it.")
    elif variant and not (folder / ADAPTER).is_file():
        if folder.is_dir() and not (folder / "config.json").is_file():
            raise SettingsError(f"nli:{variant} cannot be loaded: that folder holds no model.")
        return None
    return folder / ADAPTER


def converted(adapter: Path, settings: Settings, say: Say = log.warning) -> Path:
    """The folder that `TrainedModel` runs, made now if this is its first use."""
    require_extra("nli")
    variant = "" if adapter.parent == SHIPPED else str(adapter.parent)
    with loading(variant):
        folder = settings.cache_dir / "nli" / f"{_digest(adapter)[:16]}-{_GRAPH_VERSION}"
        if folder.is_dir():
            return folder
    base = base_folder(settings, say)
    with loading(variant, f"It is converted into {folder.parent}, under PAS2_CACHE_DIR."):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                from .graph import convert

                partial = folder.with_suffix(".partial")  # The folder appears whole or not at all.
                partial.mkdir(exist_ok=True)
                convert(base / WEIGHTS, adapter, partial)
                shutil.copyfile(base / TOKENIZER, partial / TOKENIZER)
                partial.rename(folder)
    return folder


def base_folder(settings: Settings, say: Say = log.warning) -> Path:
    """Holds the weights and the tokenizer that every adapter is trained on."""
    with loading("", "On an offline machine, set PAS2_NLI_BASE_DIR."):
        folder = settings.nli_base_dir or _download(
            BASE, BASE_REVISION, ["config.json", TOKENIZER], say
        )
    for name, digest in _BASE_FILES.items():
        if not (folder / name).is_file() or _digest(folder / name) != digest:
            raise SettingsError(
                f"{folder / name} is missing, or is not the file that nli was trained on. "
                f"Fetch it with: hf download {BASE} {name} --revision {BASE_REVISION}"
            )
    return folder


def plain_folder(name: str, say: Say = log.warning) -> Path:
    """The folder that `name` is, or that holds the hub's model of that name."""
    if (folder := Path(name).expanduser()).is_dir():
        require_extra("train")
        return folder
    require_extra("train", f"This machine has no folder {name}, and a hub's model of that name")
    with loading(name, "It is no folder on this machine, so it was looked for on the hub."):
        return _download(name, None, ["*.json", "*.model", "merges.txt", "vocab.txt"], say)


def _download(name: str, revision: str | None, small_files: list[str], say: Say) -> Path:
    """Uses no network if the weights are here: they are fetched last."""
    import huggingface_hub as hub

    if isinstance(weights := hub.try_to_load_from_cache(name, WEIGHTS, revision=revision), str):
        return Path(weights).parent
    size = hub.get_hf_file_metadata(hub.hf_hub_url(name, WEIGHTS, revision=revision)).size or 0
    say(f"Downloading the judge's model {name} ({size / 1e9:.1f} GB). This happens once.")
    hub.snapshot_download(
        name, revision=revision, allow_patterns=small_files, ignore_patterns="*/*"
    )
    return Path(hub.hf_hub_download(name, WEIGHTS, revision=revision)).parent


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
