import pytest
import torch

from gs_core.data.context import Context
from gs_core.data.errors import InputError
from gs_core.models.nets.devices import memory_advice
from gs_core.models.nets.training import Schedule, train


def train_within(room):
    network, sizes = torch.nn.Linear(1, 1), []

    def loss_of(batch):
        if network.training:
            sizes.append(len(batch))
            if len(batch) > room:
                raise torch.OutOfMemoryError("CUDA out of memory.")
        return network(batch[:, None].float()).square().mean()

    with memory_advice():
        train(network, loss_of, torch.arange(64), torch.arange(4), Schedule(0.01, 0, 64, 1, 1), Context())
    return sizes


def test_running_out_of_memory_halves_the_batch_and_then_gives_advice():
    assert train_within(20) == [64, 32, 16, 16, 16, 16]
    with pytest.raises(InputError, match="choose the CPU"):
        train_within(1)
