"""The trained model's shape, and the names of its converted files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LAYERS, HEADS, WIDTH = 12, 12, 768
#: DeBERTa tells distances apart up to half of this, and puts longer ones into ever wider buckets.
_BUCKETS, _FARTHEST = 256, 511
#: In an adapter, the layer that gives each token its weight in its claim, and then its logits.
HEAD = "head"
EMBEDDINGS, PARTS = "embeddings.npy", "parts.npz"


def layer_file(layer: int) -> str:
    return f"layer-{layer}.onnx"


def normalised(rows: NDArray[Any], scale: NDArray[Any], shift: NDArray[Any]) -> NDArray[Any]:
    """Layer normalisation."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return np.asarray(centred / np.sqrt(centred.var(axis=-1, keepdims=True) + 1e-7) * scale + shift)


def distances(length: int) -> dict[str, NDArray[Any]]:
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
