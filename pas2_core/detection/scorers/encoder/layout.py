"""The trained model's shape, and the names of its converted files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LAYERS, HEADS, WIDTH = 12, 12, 768
#: In an adapter, the layer that gives each token its weight in its claim, and then its logits.
HEAD = "head"
EMBEDDINGS, PARTS = "embeddings.npy", "parts.npz"


def layer_file(layer: int) -> str:
    return f"layer-{layer}.onnx"


def normalised(rows: NDArray[Any], scale: NDArray[Any], shift: NDArray[Any]) -> NDArray[Any]:
    """Layer normalisation."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return np.asarray(centred / np.sqrt(centred.var(axis=-1, keepdims=True) + 1e-7) * scale + shift)
