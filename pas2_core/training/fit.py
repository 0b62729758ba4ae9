"""Fitting an adapter to examples."""

import random
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from .example import LABELS, RIGHT, Example
from .network import Network

_WARM_UP = 0.03
#: The head starts from nothing, so it learns this much faster than the adapter.
_HEAD_RATE = 3
#: The weight of finding a claim's wrong words, beside that of labelling the claim.
_WORDS = 1.0
#: So much of each claim's label is taken to be a mistake, which keeps the odds from running away.
_NOISE = 0.02


def batches_of(examples: Sequence[Example], tokens: int, seed: int) -> list[list[Example]]:
    """Group the examples by length into shuffled batches of about `tokens` tokens."""
    chance = random.Random(seed)
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda each: len(each.ids) * chance.uniform(0.95, 1.05)):
        if batches[-1] and (len(batches[-1]) + 1) * len(example.ids) > tokens:
            batches.append([])
        batches[-1].append(example)
    chance.shuffle(batches)
    return batches


def fit(
    network: Network, batches: Sequence[Sequence[Example]], rate: float, done: int = 0
) -> Iterator[float]:
    """Takes a step for each batch after the first `done`, and yields its loss."""
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    head = {"params": trained[-2:], "lr": _HEAD_RATE * rate}
    optimiser = torch.optim.AdamW(
        [{"params": trained[:-2]}, head], rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )
    steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - (done + step) / steps)
    )
    network.train()
    for batch in batches[done:]:
        loss = _loss(network, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        yield loss.item()
    network.eval()


def predict(network: Network, batch: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
    """What `Network` gives for the batch's claims in order, and the mask of their tokens."""
    device = network.head.weight.device
    width = -(-max(len(example.ids) for example in batch) // 8) * 8
    ids = torch.tensor([example.ids + [0] * (width - len(example.ids)) for example in batch])
    places = [(row, t.start, t.end) for row, each in enumerate(batch) for t in each.targets]
    rows, starts, ends = torch.tensor(places, device=device).T
    steps = torch.arange(width, device=device)
    claims = (starts[:, None] <= steps) & (steps < ends[:, None])
    with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
        return *network(ids, claims, rows), claims


def _loss(network: Network, batch: Sequence[Example]) -> Tensor:
    labels, words, claims = predict(network, batch)
    targets = [target for example in batch for target in example.targets]
    allowed = labels.new_tensor(
        [[each in (t.labels or LABELS) for each in LABELS] for t in targets]
    )
    known = -(labels + allowed.log()).logsumexp(-1)
    log_odds = labels[:, len(RIGHT) :].logsumexp(-1) - labels[:, : len(RIGHT)].logsumexp(-1)
    loss = known.sum() - _NOISE * (logsigmoid(log_odds) + logsigmoid(-log_odds)).sum() / 2
    first = 0
    for example in batch:
        if suspects := [at for at, t in enumerate(example.targets, first) if not t.labels]:
            loss = loss - logsigmoid(log_odds[suspects].max())
        first += len(example.targets)

    wrong = torch.zeros(words.shape)
    for row, target in enumerate(targets):
        wrong[row, target.wrong_tokens] = 1
    told = claims.new_tensor([bool(t.wrong_tokens or set(t.labels) & set(RIGHT)) for t in targets])
    errors = binary_cross_entropy_with_logits(words, wrong.to(words.device), reduction="none")
    loss = loss + _WORDS * ((errors * claims).sum(-1) / claims.sum(-1))[told].sum()
    return loss / len(targets)
