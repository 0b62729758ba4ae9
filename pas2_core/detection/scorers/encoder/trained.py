"""Runs the trained model on ONNX Runtime."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from .files import TOKENIZER
from .layout import EMBEDDINGS, LAYERS, PARTS, layer_file, normalised
from .model import Odds
from .tokens import ROOM, Vocabulary
from .windows import Window

#: DeBERTa tells distances apart up to half of this, and puts longer ones into ever wider buckets.
_BUCKETS, _FARTHEST = 256, 511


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
        distances = _distances(len(tokens.ids))
        for layer in self._layers:
            pause()
            (hidden,) = layer.run(None, {"hidden": hidden, **distances})
        outputs = np.einsum("tw,lw->tl", hidden, parts["head"]) + parts["head_bias"]
        claims = (outputs[start:end].astype(float) for start, end in tokens.claims)
        return [Odds(*_softmax(_softmax(own[:, 0]) @ own[:, 1:]).tolist()) for own in claims]


def _softmax(logits: NDArray[Any]) -> NDArray[Any]:
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum())


def _distances(length: int) -> dict[str, NDArray[Any]]:
    """The bucket of each pair of tokens, counted from the first bucket that is used."""
    steps, near = np.arange(1 - length, length), _BUCKETS // 2
    far = np.ceil(
        np.log(np.maximum(abs(steps), near) / near) / np.log(_FARTHEST / near) * (near - 1)
    )
    buckets = np.where(abs(steps) <= near, steps, np.sign(steps) * (far + near))
    rows = np.clip(buckets + _BUCKETS, 0, 2 * _BUCKETS - 1).astype(np.int32)
    pairs = np.lib.stride_tricks.sliding_window_view(rows - rows[0], length)[:, ::-1]
    first, last = np.array([rows[0]], np.int64), np.array([rows[-1] + 1], np.int64)
    return {"distances": np.ascontiguousarray(pairs), "first": first, "last": last}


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
