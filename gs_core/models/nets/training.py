"""The one training loop: minibatches, AdamW, and early stopping on a part of the training data."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gs_core.data.context import Context
from gs_core.data.errors import InputError

SMALL_NETWORK = 300_000


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    weight_decay: float
    batch_size: int
    max_epochs: int
    patience: int


def train(
    network: nn.Module,
    loss_of: Callable[[Tensor], Tensor],
    training: Tensor,
    stopping: Tensor,
    schedule: Schedule,
    context: Context,
) -> int:
    """Leaves the network as it was after its best epoch on `stopping`, and returns that epoch.

    `training` and `stopping` index the examples, on the device; `loss_of` gives the mean loss of some.
    """
    optimiser = torch.optim.AdamW(
        network.parameters(), lr=schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    best_loss, best_epoch, best_weights = math.inf, 0, {}
    for epoch in range(1, schedule.max_epochs + 1):
        network.train()
        total = torch.zeros((), device=training.device)
        for batch in training[torch.randperm(len(training), device=training.device)].split(schedule.batch_size):
            optimiser.zero_grad()
            loss = loss_of(batch)
            loss.backward()
            optimiser.step()
            total += loss.detach() * len(batch)
        network.eval()
        with torch.no_grad():
            stopping_loss = loss_of(stopping).item()
        if not math.isfinite(stopping_loss):
            raise InputError("The network's loss grew without bound. Lower its learning rate.")
        context.monitor.loss(context.stage, epoch, total.item() / len(training), stopping_loss)
        if stopping_loss < best_loss:
            best_loss, best_epoch = stopping_loss, epoch
            best_weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        if epoch - best_epoch >= schedule.patience:
            break
        context.progress(epoch / min(schedule.max_epochs, best_epoch + 2 * schedule.patience))
    network.load_state_dict(best_weights)
    return best_epoch
