"""The base model with a low-rank adapter and a head, in PyTorch. `encoder/graph.py` mirrors it.

Unlike the model in `transformers`, it scores a token only against the distances that occur.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, layer_norm, linear

from ..detection.scorers.encoder.layout import HEAD, HEADS, LAYERS, WIDTH, distances
from .example import LABELS

RANK = 48
_PROJECTIONS = [f"attention.self.{part}_proj" for part in ("query", "key", "value")]
_LINEARS = [*_PROJECTIONS, "attention.output.dense", "intermediate.dense", "output.dense"]


class _Adapted(nn.Module):
    """A frozen linear layer, and what the adapter adds to it."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        outputs, inputs = weight.shape
        self.register_buffer("weight", weight.T.contiguous().T)  # This order multiplies faster.
        self.register_buffer("bias", bias)
        self.down = nn.Parameter(torch.randn(RANK, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, RANK))
        # How large each input gets, so that the conversion to int8 can even them out.
        self.register_buffer("reach", torch.ones(inputs))

    def forward(self, given: Tensor) -> Tensor:
        if self.training and given.dim() == 3:  # Tokens, and not the table of distances.
            with torch.no_grad():
                self.reach.lerp_(given[0].abs().amax(0).float(), 0.02)
        frozen = linear(given, self.weight, self.bias)
        low = linear(given, self.down).flatten(0, -2)
        return frozen.flatten(0, -2).addmm(low, self.up.T).view_as(frozen)


class Network(nn.Module):
    def __init__(self, weights: Path, adapter: Path | None = None, drop: float = 0.0) -> None:
        """`adapter` is one to go on from, and `drop` the share of dropout."""
        super().__init__()
        self._drop = drop
        base = {name.removeprefix("deberta."): each for name, each in load_file(weights).items()}
        self._words = base.pop("embeddings.word_embeddings.weight")
        self._names = [f"encoder.layer.{n}.{part}" for n in range(LAYERS) for part in _LINEARS]
        self.linears = nn.ModuleList(
            _Adapted(base[f"{name}.weight"].float(), base[f"{name}.bias"].float())
            for name in self._names
        )
        for name, each in base.items():
            if "LayerNorm" in name or "rel_embeddings" in name:
                self.register_buffer(name.replace(".", "_"), each.float())
        self.head = nn.Linear(WIDTH, 1 + len(LABELS))
        if adapter:
            saved = load_file(adapter)
            for name, tensor in self._own().items():
                tensor.data.copy_(saved[name])

    def freeze(self, layers: int) -> None:
        """The lowest layers then cost no backward pass."""
        self.linears[: layers * len(_LINEARS)].requires_grad_(False)

    def forward(self, ids: Tensor, claims: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each claim's log-probabilities, and each token's log-odds of being wrong.

        `claims` masks the tokens of each claim, in the row of `ids` that `rows` gives.
        """
        device, between = claims.device, distances(ids.shape[1])
        table = self._normalised(self.encoder_rel_embeddings_weight, "encoder")
        table = table[between["first"][0] : between["last"][0]]
        places = torch.from_numpy(between["distances"]).to(device).long()
        padding = torch.where(ids == 0, -1e4, 0.0).to(device)[:, None, None]
        hidden = self._normalised(self._words[ids].to(device).float(), "embeddings")
        for layer in range(LAYERS):
            hidden = self._layer(layer, hidden, table, places, padding)
        with torch.autocast(device.type, enabled=False):
            outputs = self.head(hidden.float())[rows]
            weights = outputs[..., 0].masked_fill(~claims, -torch.inf).softmax(-1)
            logits = (weights[..., None] * outputs[..., 1:]).sum(1)
        return logits.log_softmax(-1), outputs[..., 0]

    def save(self, file: Path) -> None:
        save_file({name: t.detach().half().cpu() for name, t in self._own().items()}, file)

    @staticmethod
    def average(adapters: list[Path], file: Path) -> None:
        """Write the mean of these adapters. One must have been trained from the other."""
        each = [*map(load_file, adapters)]
        save_file({name: sum(own[name] / len(each) for own in each) for name in each[0]}, file)

    def _layer(
        self, layer: int, hidden: Tensor, table: Tensor, places: Tensor, padding: Tensor
    ) -> Tensor:
        def by_heads(flat: Tensor) -> Tensor:
            return flat.unflatten(-1, (HEADS, -1)).transpose(-2, -3)

        def added(value: Tensor, residual: Tensor, part: str) -> Tensor:
            total = dropout(value, self._drop, self.training) + residual
            return self._normalised(total, f"encoder_layer_{layer}_{part}")

        query, key, value, mixed, widened, narrowed = self.linears[6 * layer : 6 * layer + 6]
        scale = (3 * WIDTH / HEADS) ** -0.5  # Three kinds of score are added up.
        queries, keys = by_heads(query(hidden)) * scale, by_heads(key(hidden))
        everywhere = places.expand(len(hidden), HEADS, -1, -1)
        forward = (queries @ by_heads(key(table)).mT).gather(-1, everywhere)
        backward = (keys @ by_heads(query(table) * scale).mT).gather(-1, everywhere.mT).mT
        scores = (queries @ keys.mT).add_(forward).add_(backward).add_(padding)
        attended = (scores.softmax(-1) @ by_heads(value(hidden))).transpose(1, 2).flatten(2)
        middle = added(mixed(attended), hidden, "attention_output")
        return added(narrowed(gelu(widened(middle))), middle, "output")

    def _normalised(self, value: Tensor, name: str) -> Tensor:
        scale, shift = (getattr(self, f"{name}_LayerNorm_{part}") for part in ("weight", "bias"))
        return layer_norm(value, (WIDTH,), scale, shift, 1e-7)

    def _own(self) -> dict[str, Tensor]:
        own = {f"{HEAD}.weight": self.head.weight, f"{HEAD}.bias": self.head.bias}
        for name, adapted in zip(self._names, self.linears, strict=True):
            own |= {f"{name}.weight.{p}": getattr(adapted, p) for p in ("up", "down", "reach")}
        return own
