"""The base model with a low-rank adapter and a head, in PyTorch. `encoder/graph.py` mirrors it."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import DebertaV2Model

from ..detection.scorers.encoder.layout import HEAD, WIDTH
from .example import LABELS

RANK = 48


class _LowRank(nn.Module):
    """What is added to one linear layer's output."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(RANK, linear.in_features) * linear.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(linear.out_features, RANK))
        # How large each input gets, so that the conversion to int8 can even them out.
        self.register_buffer("reach", torch.ones(linear.in_features))
        linear.register_forward_hook(self._add)

    def _add(self, _linear: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        (given,) = inputs
        if self.training and len(given) > 1:  # The table of distances comes as a batch of one.
            with torch.no_grad():
                self.reach.lerp_(given[0].abs().amax(0).float(), 0.02)
        return output + given @ self.down.T @ self.up.T


class Network(nn.Module):
    def __init__(self, base: Path, adapter: Path | None = None) -> None:
        """`adapter` is one to go on from."""
        super().__init__()
        self.base = DebertaV2Model.from_pretrained(base, dtype="float32").requires_grad_(False)
        linears = {n: m for n, m in self.base.named_modules() if isinstance(m, nn.Linear)}
        self._names = list(linears)
        self.low_ranks = nn.ModuleList(map(_LowRank, linears.values()))
        self.head = nn.Linear(WIDTH, 1 + len(LABELS))
        if adapter:
            saved = load_file(adapter)
            for name, tensor in self._own().items():
                tensor.data.copy_(saved[name])

    def forward(self, ids: Tensor, claims: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each claim's log-probabilities, and each token's log-odds of being wrong.

        `claims` masks the tokens of each claim, in the row of `ids` that `rows` gives.
        """
        hidden = self.base(input_ids=ids, attention_mask=ids != 0).last_hidden_state
        with torch.autocast(hidden.device.type, enabled=False):
            outputs = self.head(hidden.float())[rows]
            weights = outputs[..., 0].masked_fill(~claims, -torch.inf).softmax(-1)
            logits = (weights[..., None] * outputs[..., 1:]).sum(1)
        return logits.log_softmax(-1), outputs[..., 0]

    def save(self, file: Path) -> None:
        save_file({name: t.detach().half().cpu() for name, t in self._own().items()}, file)

    def _own(self) -> dict[str, Any]:
        own = {f"{HEAD}.weight": self.head.weight, f"{HEAD}.bias": self.head.bias}
        for name, low_rank in zip(self._names, self.low_ranks, strict=True):
            own |= {
                f"{name}.weight.{part}": getattr(low_rank, part) for part in ("up", "down", "reach")
            }
        return own
