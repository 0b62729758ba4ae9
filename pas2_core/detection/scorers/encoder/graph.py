"""Writes a DeBERTa-v3 model with an adapter for ONNX Runtime, in int8, with no PyTorch.

Each layer is a graph of its own, so that between two a check can stop, or give way to another.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors import safe_open

from .layout import EMBEDDINGS, HEAD, HEADS, LAYERS, PARTS, WIDTH, layer_file, normalised

#: Weights keep seven bits: with eight, the sums overflow on processors that have only AVX2.
_LARGEST_WEIGHT = 63
#: Attention is worked out for this many heads at a time, which keeps its tables in the cache.
_HEADS_AT_ONCE = 4
_HEAD_WIDTH = WIDTH // HEADS

Array = NDArray[Any]
Weights = Callable[[str], Array]


def convert(base_file: Path, adapter_file: Path, folder: Path) -> None:
    with safe_open(base_file, "np") as base, safe_open(adapter_file, "np") as adapter:
        adapted = set(adapter.keys())

        def weights(name: str) -> Array:
            if name.endswith(".reach"):
                return np.asarray(adapter.get_tensor(name), np.float32)
            own = base.get_tensor(f"deberta.{name}").astype(np.float32)
            if f"{name}.up" in adapted:
                up, down = (adapter.get_tensor(f"{name}.{side}") for side in ("up", "down"))
                own += up.astype(np.float32) @ down.astype(np.float32)
            return np.asarray(own)

        positions = normalised(
            weights("encoder.rel_embeddings.weight"),
            weights("encoder.LayerNorm.weight"),
            weights("encoder.LayerNorm.bias"),
        )
        for layer in range(LAYERS):
            onnx.save(
                _layer(weights, f"encoder.layer.{layer}", positions), folder / layer_file(layer)
            )
        np.save(folder / EMBEDDINGS, base.get_tensor("deberta.embeddings.word_embeddings.weight"))
        np.savez(
            folder / PARTS,
            scale=weights("embeddings.LayerNorm.weight"),
            shift=weights("embeddings.LayerNorm.bias"),
            head=adapter.get_tensor(f"{HEAD}.weight").astype(np.float32),
            head_bias=adapter.get_tensor(f"{HEAD}.bias").astype(np.float32),
        )


def _layer(weights: Weights, name: str, positions: Array) -> onnx.ModelProto:
    graph = _Graph()

    def linear(part: str) -> tuple[Array, Array]:
        return weights(f"{name}.{part}.weight"), weights(f"{name}.{part}.bias")

    def dense(part: str, value: str) -> str:
        reach = weights(f"{name}.{part}.dense.weight.reach")
        return graph.int8_linear(value, *linear(f"{part}.dense"), reach)

    def added(part: str, value: str, residual: str) -> str:
        total = graph.node("Add", dense(part, value), residual)
        return graph.node("LayerNormalization", total, *linear(f"{part}.LayerNorm"), epsilon=1e-7)

    query, key, value = (
        linear(f"attention.self.{part}_proj") for part in ("query", "key", "value")
    )
    scale = np.float32((3 * _HEAD_WIDTH) ** -0.5)  # Three kinds of score are added up.
    query = query[0] * scale, query[1] * scale
    weight, bias = map(np.concatenate, zip(query, key, value, strict=True))
    reach = weights(f"{name}.attention.self.value_proj.weight.reach")
    projected = graph.int8_linear("hidden", weight, bias, reach)
    middle = added(
        "attention.output", _attention(graph, projected, query, key, positions), "hidden"
    )
    return graph.model(added("output", graph.node("Gelu", dense("intermediate", middle)), middle))


def _attention(
    graph: "_Graph",
    projected: str,
    query: tuple[Array, Array],
    key: tuple[Array, Array],
    positions: Array,
) -> str:
    """Each score is of word to word, plus word to distance, plus distance to word."""
    node, groups = graph.node, HEADS // _HEADS_AT_ONCE
    shaped = node("Reshape", projected, np.array([-1, 3 * HEADS, _HEAD_WIDTH]))
    parts = graph.split(node("Transpose", shaped, perm=(1, 0, 2)), 3 * groups)

    def of_distances(linear: tuple[Array, Array], *order: int) -> list[str]:
        table = (positions @ linear[0].T + linear[1]).reshape(-1, HEADS, _HEAD_WIDTH)
        axis = np.array([order.index(0)])
        tables = np.split(np.ascontiguousarray(table.transpose(order)), groups)
        return [node("Slice", each, "first", "last", axis) for each in tables]

    places = node("Expand", "distances", np.array([_HEADS_AT_ONCE, 1, 1]))
    results = []
    for queries, keys, values, query_distances, key_distances in zip(
        parts[:groups],
        [node("Transpose", part, perm=(0, 2, 1)) for part in parts[groups : 2 * groups]],
        parts[2 * groups :],
        of_distances(query, 1, 0, 2),
        of_distances(key, 1, 2, 0),
        strict=True,
    ):
        forward = node("GatherElements", node("MatMul", queries, key_distances), places, axis=2)
        backward = node("GatherElements", node("MatMul", query_distances, keys), places, axis=1)
        scores = node("Add", node("Add", node("MatMul", queries, keys), forward), backward)
        results.append(node("MatMul", node("Softmax", scores, axis=-1), values))
    joined = node("Transpose", node("Concat", *results, axis=0), perm=(1, 0, 2))
    return node("Reshape", joined, np.array([-1, WIDTH]))


class _Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def split(self, value: str, count: int) -> list[str]:
        outputs = [f"n{len(self._nodes)}.{part}" for part in range(count)]
        self._nodes.append(onnx.helper.make_node("Split", [value], outputs, num_outputs=count))
        return outputs

    def int8_linear(self, value: str, weight: Array, bias: Array, reach: Array) -> str:
        """`reach` is how large each input gets.

        A few of DeBERTa's inputs and tokens are huge, and would leave the rest no precision. So
        the weights take over part of each input's size, and each token is scaled by itself.
        """
        node = self.node
        moved = np.sqrt(np.maximum(reach, 0.01) / np.maximum(np.abs(weight).max(axis=0), 1e-6))
        weight = weight * moved
        steps = np.maximum(np.abs(weight).max(axis=1), 1e-8) / _LARGEST_WEIGHT
        rounded = np.ascontiguousarray(np.rint(weight.T / steps).astype(np.int8))
        even = node("Mul", value, 1 / moved)
        size = node("ReduceMax", node("Abs", even), np.array([-1]))
        product = node(
            "DynamicQuantizeMatMul", node("Div", even, size), rounded, steps, domain="com.microsoft"
        )
        return node("Add", node("Mul", product, size), bias)

    def model(self, output: str) -> onnx.ModelProto:
        helper, kinds = onnx.helper, onnx.TensorProto
        inputs = [
            helper.make_tensor_value_info("hidden", kinds.FLOAT, ["tokens", WIDTH]),
            helper.make_tensor_value_info("distances", kinds.INT32, ["tokens", "tokens"]),
            helper.make_tensor_value_info("first", kinds.INT64, [1]),
            helper.make_tensor_value_info("last", kinds.INT64, [1]),
        ]
        outputs = [helper.make_tensor_value_info(output, kinds.FLOAT, ["tokens", WIDTH])]
        graph = helper.make_graph(self._nodes, "layer", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _constant(self, array: Array) -> str:
        self._constants.append(onnx.numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return f"c{len(self._constants) - 1}"
