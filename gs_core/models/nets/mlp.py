"""A small ensemble of multilayer perceptrons on marker dosages."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gs_core.data.context import Context
from gs_core.data.genotypes import blocks
from gs_core.models.contract import FitReport, Inputs, Model, State, panel_state, restore_panel
from gs_core.models.line_values import training_values
from gs_core.models.nets.devices import find_device, torch_threads
from gs_core.models.nets.training import Schedule, is_small, train

STOPPING_PARTS = 5


class MLP(Model):
    """Each member starts from its own seed and stops early on another fifth of the training lines."""

    def __init__(
        self,
        *,
        members: int,
        layers: int,
        units: int,
        dropout: float,
        learning_rate: float,
        weight_decay: float,
        batch_size: int,
        max_epochs: int,
        patience: int,
    ) -> None:
        self.n_members, self.layers, self.units, self.dropout = members, layers, units, dropout
        self.schedule = Schedule(learning_rate, weight_decay, batch_size, max_epochs, patience)

    def _network(self) -> nn.Module:
        widths = [len(self.panel.markers)] + [self.units] * self.layers
        steps: list[nn.Module] = [nn.Dropout(self.dropout)]
        for width in widths[:-1]:
            steps += [nn.Linear(width, self.units), nn.ReLU(), nn.Dropout(self.dropout)]
        return nn.Sequential(*steps, nn.Linear(self.units, 1), nn.Flatten(0))

    def _features(self, centred: np.ndarray) -> Tensor:
        # One scale for all markers: each its own would blow rare alleles up.
        return torch.from_numpy(centred).div_(float(np.sqrt(self.panel.variances.mean())))

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        values, device = training_values(records, inputs), find_device(context.device)
        self.panel = inputs.markers.panel
        mean, self.scale = (float(np.average(values["value"], weights=values["weight"])), float(values["value"].std()))
        features = self._features(inputs.markers.select(values.index).centred()).to(device.kind)
        targets, weights = (
            torch.tensor(column.to_numpy(np.float32), device=device.kind)
            for column in ((values["value"] - mean) / self.scale, values["weight"] / values["weight"].mean())
        )
        parts = np.random.default_rng(context.seed).permutation(len(values)) % STOPPING_PARTS
        self.members, epochs = [], []
        for member, own in enumerate(context.members(self.n_members, "network")):
            stops = torch.tensor(parts == member % STOPPING_PARTS, device=device.kind)
            network, best_epoch = self._train_member(features, targets, weights, stops, own)
            self.members.append(network.cpu())
            epochs.append(best_epoch)
        self.report = FitReport(mean, details={"device": device.name, "best_epochs": epochs})

    def _train_member(
        self, features: Tensor, targets: Tensor, weights: Tensor, stops: Tensor, context: Context
    ) -> tuple[nn.Module, int]:
        torch.manual_seed(context.seed)
        network = self._network().to(features.device)

        def loss_of(lines: Tensor) -> Tensor:
            return (weights[lines] * (network(features[lines]) - targets[lines]) ** 2).mean()

        training, stopping = torch.where(~stops)[0], torch.where(stops)[0]
        with torch_threads(small=is_small(network)):
            return network, train(network, loss_of, training, stopping, self.schedule, context)

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        lines = inputs.markers_on(self.panel).select(targets["line"])
        deviations = np.empty(len(lines))
        with torch.no_grad():
            for part in blocks(len(lines), lines.n_markers):
                features = self._features(lines[part].centred())
                deviations[part] = torch.stack([member(features) for member in self.members]).mean(0).numpy()
        return pd.DataFrame({"predicted": self.report.mean + self.scale * deviations}, index=targets.index)

    def state(self) -> State:
        panel = panel_state(self.panel)
        weights = {name: tensor.numpy() for name, tensor in nn.ModuleList(self.members).state_dict().items()}
        return State({**panel.facts, "mean": self.report.mean, "scale": self.scale}, {**panel.arrays, **weights})

    def restore(self, state: State) -> None:
        self.panel, self.scale = restore_panel(state), state.facts["scale"]
        self.report = FitReport(state.facts["mean"])
        self.members = [self._network().eval() for _ in range(self.n_members)]
        ensemble = nn.ModuleList(self.members)
        ensemble.load_state_dict({name: torch.tensor(state.arrays[name]) for name in ensemble.state_dict()})
