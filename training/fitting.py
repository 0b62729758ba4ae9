"""The recipe's second step. On the sample, it takes about two hours on two cores."""

import json
from pathlib import Path
from statistics import fmean

import torch

from pas2_core.training.example import Example, Target
from pas2_core.training.fit import batches_of, fit
from pas2_core.training.network import Network

SEED, PASSES, BATCH_TOKENS, RATE, FROZEN_LAYERS = 1, 1, 900, 4e-4, 4
CHECKPOINT_STEPS = 40


def fit_adapter(base: Path, examples_file: Path, adapter: Path) -> Network:
    with examples_file.open() as lines:
        examples = [
            Example(ids, [Target(*t) for t in targets]) for ids, targets in map(json.loads, lines)
        ]
    torch.manual_seed(SEED)
    network = Network(base / "model.safetensors").to(
        torch.accelerator.current_accelerator(check_available=True) or "cpu"
    )
    network.freeze(FROZEN_LAYERS)
    batches = [b for turn in range(PASSES) for b in batches_of(examples, BATCH_TOKENS, SEED + turn)]
    losses = []
    for step, loss in enumerate(fit(network, batches, RATE), 1):
        losses.append(loss)
        if step % CHECKPOINT_STEPS == 0 or step == len(batches):
            print(f"{step} of {len(batches)}: {fmean(losses[-CHECKPOINT_STEPS:]):.3f}", flush=True)
            network.save(adapter)
    return network
