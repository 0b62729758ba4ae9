"""Runs a model that was trained for plain NLI, on PyTorch. It reads one claim at a time."""

from collections.abc import Callable
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from pas2_core.errors import SettingsError

from .files import loading
from .model import Odds
from .windows import Room, Window

_MOST_TOKENS = 512


class PlainModel:
    #: Such models learned from short premises.
    room = Room(whole=140, part=140, claims=0, claims_beside_part=0)
    is_trained = False

    def __init__(self, name: str, folder: Path) -> None:
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        with loading(name):
            # Safetensors only: a pickled model can run code.
            model = AutoModelForSequenceClassification.from_pretrained(
                folder, use_safetensors=True, dtype="float32"
            )
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = model.to(self._device).eval()
        columns = {label.lower()[:6]: int(at) for at, label in model.config.id2label.items()}
        if not {"entail", "contra"} <= columns.keys():
            raise SettingsError(
                f"nli:{name} has no labels for entailment and contradiction. Name an NLI model."
            )
        self._columns = [columns["entail"], columns["contra"]]

    def size_of(self, text: str) -> int:
        return len(self._tokenizer.tokenize(text))

    def read(self, window: Window, pause: Callable[[], None]) -> list[Odds]:
        ((_, claim),) = window.claims
        tokens = self._tokenizer(
            window.evidence, claim, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            logits = self._model(**tokens.to(self._device)).logits
        entails, contradicts = logits.softmax(-1)[0, self._columns].tolist()
        return [Odds(entails, 0.0, max(1 - entails - contradicts, 0.0), contradicts, 0.0)]
