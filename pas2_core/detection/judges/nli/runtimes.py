"""Running an NLI model: in int8 on ONNX Runtime, or on PyTorch where there is a GPU."""

import json
import os
import platform
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

from pas2_core.errors import SettingsError

from . import export
from .model_files import Say, int8_folder, require_packages, source_folder, unloadable

#: A premise and a hypothesis.
Pair = tuple[str, str]

_MOST_TOKENS = 512
_GPU_BATCH = {"cuda": 64, "mps": 32}


class Relation(NamedTuple):
    """Two probabilities. What is left of 1 is "neutral"."""

    entails: float
    contradicts: float


class Runtime(Protocol):
    #: The most pairs to give it at once.
    batch_size: int

    def __call__(self, pairs: Sequence[Pair]) -> list[Relation]:
        """One relation for each pair. One thread at a time."""


def fetch_files(name: str, cache_dir: Path, say: Say) -> None:
    """Download and convert what `load_runtime` would, without loading the model."""
    require_packages("onnxruntime", "tokenizers")
    source = source_folder(name, say)
    _label_columns(name, source)  # Another kind of model is refused before it is converted.
    if not _gpu():
        int8_folder(name, source, cache_dir, say)


def load_runtime(name: str, cache_dir: Path) -> Runtime:
    """`name` is a Hugging Face id or a folder."""
    require_packages("onnxruntime", "tokenizers")
    source = source_folder(name)
    columns = _label_columns(name, source)
    if device := _gpu():
        try:
            return TorchRuntime(source, columns, device)
        except (OSError, ValueError) as error:
            raise unloadable(name, error) from error
    folder = int8_folder(name, source, cache_dir)
    try:
        return OnnxRuntime(folder, columns)
    except Exception as error:  # Neither library's errors have a narrower class in common.
        raise unloadable(name, f"delete {folder} to have it made again. {error}") from error


class OnnxRuntime:
    #: On a CPU, a batch saves less than its padding costs. An urgent check also waits less.
    batch_size = 1

    def __init__(self, folder: Path, columns: list[int]) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / export.TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _threads()
        # Threads that spin while they wait would take the processor from the rest of the worker.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            str(folder / export.MODEL_FILE), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._columns = columns

    def __call__(self, pairs: Sequence[Pair]) -> list[Relation]:
        return [self._relation(*pair) for pair in pairs]

    def _relation(self, premise: str, hypothesis: str) -> Relation:
        import numpy

        tokens = self._tokenizer.encode(premise, hypothesis)
        values = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: numpy.array([values[name]], dtype=numpy.int64) for name in self._inputs}
        logits = self._session.run(None, feed)[0][0].astype(float)
        odds = numpy.exp(logits - logits.max())
        return Relation(*(odds / odds.sum())[self._columns].tolist())


class TorchRuntime:
    def __init__(self, source: Path, columns: list[int], device: str) -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        # Safetensors only: a pickled model can run code.
        model = AutoModelForSequenceClassification.from_pretrained(
            source, use_safetensors=True, dtype="float32"
        )
        self._model = model.to(device).eval()
        self._tokenizer = AutoTokenizer.from_pretrained(source)
        self._columns, self._device = columns, device
        self.batch_size = _GPU_BATCH.get(device, 1)

    def __call__(self, pairs: Sequence[Pair]) -> list[Relation]:
        import torch

        tokens = self._tokenizer(
            [premise for premise, _ in pairs],
            [hypothesis for _, hypothesis in pairs],
            padding=True,
            truncation=True,
            max_length=_MOST_TOKENS,
            return_tensors="pt",
        )
        with torch.inference_mode():
            logits = self._model(**tokens.to(self._device)).logits
        return [Relation(*row) for row in logits.softmax(-1)[:, self._columns].tolist()]


def _label_columns(name: str, source: Path) -> list[int]:
    """Where entailment and contradiction are in the model's output."""
    try:
        named = json.loads((source / "config.json").read_bytes()).get("id2label", {})
    except (OSError, ValueError) as error:
        raise unloadable(name, error) from error
    columns = [
        next((int(place) for place, label in named.items() if label.lower().startswith(stem)), None)
        for stem in ("entail", "contra")
    ]
    if None in columns:
        raise SettingsError(
            f"nli:{name} has no labels for entailment and contradiction. Name an NLI model."
        )
    return [column for column in columns if column is not None]


def _gpu() -> str | None:
    """PyTorch takes seconds and memory to import, so it is asked only where a GPU may be."""
    if sys.platform == "linux":
        # NVIDIA's driver, NVIDIA's under WSL, and AMD's.
        possible = any(Path("/dev", device).exists() for device in ("nvidiactl", "dxg", "kfd"))
    else:
        possible = sys.platform != "darwin" or platform.machine() == "arm64"
    if not (possible and find_spec("torch") and find_spec("transformers")):
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else None


def _threads() -> int:
    """`OMP_NUM_THREADS`, as PyTorch reads it, or 0 for every core."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return int(wanted) if wanted.isdecimal() else 0
