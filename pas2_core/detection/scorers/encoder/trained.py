"""Runs the trained model on ONNX Runtime."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from .files import TOKENIZER
from .layout import EMBEDDINGS, LAYERS, PARTS, distances, layer_file, normalised
from .model import Odds
from .tokens import ROOM, Vocabulary
from .windows import Window


class TrainedModel:
    room = ROOM
    is_trained = True

    def __init__(self, folder: Path) -> None:
        """`folder` was written by `graph.convert`."""
        self._vocabulary = Vocabulary(folder / TOKENIZER)
        self.size_of = self._vocabulary.size_of
        # Mapped, so that the vectors of unread words take no memory.
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")
        self._parts = dict(np.load(folder / PARTS))
        options = _options()
        self._layers = [
            onnxruntime.InferenceSession(folder / layer_file(n), options, ["CPUExecutionProvider"])
            for n in range(LAYERS)
        ]

    def read(self, window: Window, pause: Callable[[], None]) -> list[Odds]:
        tokens, parts = self._vocabulary.tokens(window), self._parts
        words = self._embeddings[tokens.ids].astype(np.float32)
        hidden = normalised(words, parts["scale"], parts["shift"])
        between = distances(len(tokens.ids))
        for layer in self._layers:
            pause()
            (hidden,) = layer.run(None, {"hidden": hidden, **between})
        outputs = np.einsum("tw,lw->tl", hidden, parts["head"]) + parts["head_bias"]
        claims = (outputs[start:end].astype(float) for start, end in tokens.claims)
        return [Odds(*_softmax(_softmax(own[:, 0]) @ own[:, 1:]).tolist()) for own in claims]


def _softmax(logits: NDArray[Any]) -> NDArray[Any]:
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum())


def _options() -> Any:
    options = onnxruntime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    # Threads that spin while they wait would take the processor from the rest of the worker.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The layers share their working memory, or each would keep what its longest input needed.
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, None)
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False
    return options
