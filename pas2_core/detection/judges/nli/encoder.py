"""A cross-encoder that says whether one text follows from another, or contradicts it."""

import logging
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple, Protocol

from pas2_core.errors import SettingsError

log = logging.getLogger(__name__)

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-base"
_MOST_TOKENS = 512
_BATCH = {"cpu": 8, "cuda": 64, "mps": 32}


class Relation(NamedTuple):
    """Two probabilities. What is left of 1 is "neutral"."""

    entails: float
    contradicts: float


class Encoder(Protocol):
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """One relation for each premise and hypothesis."""


def _load(name: str, **source: bool) -> tuple[Any, Any]:
    """Safetensors only: a pickled model can run code."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(
        name, use_safetensors=True, dtype="float32", **source
    )
    return AutoTokenizer.from_pretrained(name, **source), model


class CrossEncoder:
    """A Hugging Face model, on a GPU if there is one. Safe across threads."""

    def __init__(self, name: str) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise SettingsError('The nli judge needs the "nli" extra: pip install ".[nli]"')
        import torch

        try:
            try:
                self._tokenizer, model = _load(name, local_files_only=True)
            except (OSError, ValueError):
                log.info("Fetching the NLI model %s. This happens once.", name)
                self._tokenizer, model = _load(name)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SettingsError(f"nli:{name} cannot be loaded: {cause}") from error
        labels = {label.lower()[:6]: place for place, label in model.config.id2label.items()}
        if not {"entail", "contra"} <= labels.keys():
            raise SettingsError(
                f"nli:{name} has no labels for entailment and contradiction. Name an NLI model."
            )
        self._columns = [labels["entail"], labels["contra"]]
        self.device = (
            "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
        )
        self._model = model.to(self.device).eval()
        self._lock = threading.Lock()  # The tokenizer is not re-entrant; the model uses every core.

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        # Pairs of like length share a batch, so that little of it is padding.
        distinct = sorted(set(pairs), key=lambda pair: (sum(map(len, pair)), pair))
        size = _BATCH[self.device]
        found: dict[tuple[str, str], Relation] = {}
        for start in range(0, len(distinct), size):
            batch = distinct[start : start + size]
            found.update(zip(batch, self._relations(batch), strict=True))
        return [found[pair] for pair in pairs]

    def _relations(self, batch: list[tuple[str, str]]) -> list[Relation]:
        import torch

        with self._lock, torch.inference_mode():
            encoded = self._tokenizer(
                [premise for premise, _ in batch],
                [hypothesis for _, hypothesis in batch],
                padding=True,
                truncation=True,
                max_length=_MOST_TOKENS,
                return_tensors="pt",
            )
            logits = self._model(**encoded.to(self.device)).logits
            return [Relation(*row) for row in logits.softmax(-1)[:, self._columns].tolist()]
