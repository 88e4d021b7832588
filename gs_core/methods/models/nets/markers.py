"""Small ensembles of networks on the markers, for one value a line."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import blocks
from gs_core.domain.messages import Message
from gs_core.methods.devices.card import count_retry, is_out_of_memory
from gs_core.methods.devices.finding import find_device
from gs_core.methods.devices.threads import torch_threads
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.ld import in_map_order
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.mixed.spectrum import exact_spectrum
from gs_core.methods.models.choices import Encoding, YesOrNo
from gs_core.methods.models.contract import FitReport, Inputs, Model, State, panel_state, restore_panel
from gs_core.methods.models.nets import genome
from gs_core.methods.models.nets.training import Schedule, is_small, train
from gs_core.methods.models.training_values import training_values

STOPPING_FOLDS = 5
# Marker weights (saliency or attention) are averaged over at most this many training lines.
LINES_FOR_MAPS = 200
# The Bayesian network estimates the strength of its prior on at most this many.
LINES_FOR_EVIDENCE = 1500


def genome_order(markers: tuple[str, ...], marker_map: pd.DataFrame | None) -> np.ndarray:
    """Return the markers' positions in map order. Unmapped markers come last, in the file's order."""
    if marker_map is None:
        return np.arange(len(markers))
    placed = pd.Index(markers).get_indexer(in_map_order(markers, marker_map).index)
    return np.concatenate([placed, np.setdiff1d(np.arange(len(markers)), placed)])


class MarkerNetworks(Model):
    """An ensemble in which each member has its own seed, and stops early on a different fifth of the lines.

    The lines are dealt at random into five folds, and member m holds out fold m mod 5. A network predicts the
    standardised value or, with `poisson`, log(count / mean count).
    """

    def __init__(self, *, members: int, encoding: Encoding, poisson: YesOrNo, **settings: Any) -> None:
        self.n_members = members
        self.encoding = encoding
        self.poisson = poisson == "yes"
        self.schedule = Schedule(**{name: settings.pop(name) for name in Schedule.__dataclass_fields__})
        self.settings = settings

    @abstractmethod
    def body(self, n_channels: int, n_markers: int) -> genome.Body: ...

    def _network(self) -> genome.Network:
        encoder = genome.Encoder(self.panel, self.order, self.encoding)
        return genome.Network(encoder, self.body(encoder.n_channels, len(self.order)))

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        if self.poisson and records["value"].min() < 0:
            raise InputError(Message("model.negative_counts", trait=records["trait"].iloc[0]))
        values = training_values(records, inputs)
        device = find_device(context.device)
        self.panel = inputs.markers.panel
        lines = inputs.markers.select(values.index)
        self.marker_map = inputs.marker_map
        self.order = genome_order(self.panel.markers, inputs.marker_map)
        y = values["value"].clip(lower=0 if self.poisson else None)
        mean = float(np.average(y, weights=values["weight"]))
        self.scale = float(y.std())
        centred = torch.from_numpy(lines.centred())
        scaled = y / mean if self.poisson else (y - mean) / self.scale
        relative_weights = values["weight"] / values["weight"].mean()
        targets = torch.tensor(scaled.to_numpy(np.float32), device=device.kind)
        weights = torch.tensor(relative_weights.to_numpy(np.float32), device=device.kind)
        epochs = self._train_within_memory(centred, targets, weights, context)
        self.lines_for_maps = inputs.markers.select(values.index[spread_over(len(values), LINES_FOR_MAPS)])
        self.report = FitReport(mean, details={"device": device.name, "best_epochs": epochs})

    def _train_within_memory(self, centred: Tensor, targets: Tensor, weights: Tensor, context: Context) -> list[int]:
        """Train with all genotypes on the targets' device or, if it has no room, send it one batch at a time."""
        try:
            return self._train_members(centred.to(targets.device), targets, weights, context)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        count_retry()
        return self._train_members(centred, targets, weights, context)

    def _train_members(self, centred: Tensor, targets: Tensor, weights: Tensor, context: Context) -> list[int]:
        """Train the `members`, and return the best epoch of each."""
        fold_of_line = np.random.default_rng(context.seed).permutation(len(targets)) % STOPPING_FOLDS
        self.members = []
        epochs = []
        for member, member_context in enumerate(context.members(self.n_members)):
            is_held_out = torch.tensor(fold_of_line == member % STOPPING_FOLDS, device=targets.device)
            network, best_epoch = self._train_member(centred, targets, weights, is_held_out, member_context)
            self.members.append(network.cpu())
            epochs.append(best_epoch)
        return epochs

    def _train_member(
        self, centred: Tensor, targets: Tensor, weights: Tensor, is_held_out: Tensor, context: Context
    ) -> tuple[genome.Network, int]:
        torch.manual_seed(context.seed)
        network = self._network().to(targets.device)
        training, stopping = self._training_and_stopping(is_held_out)

        def encoded(lines: Tensor) -> Tensor:
            return network.encoder(centred[lines.to(centred.device)].to(targets.device))

        def loss_of(lines: Tensor) -> Tensor:
            output = network.body(encoded(lines)).float()
            observed = targets[lines]
            # The Poisson deviance, without the terms that do not depend on the output, or else the squared error.
            losses = 2 * (output.exp() - observed * output) if self.poisson else (output - observed) ** 2
            return network.body.objective((weights[lines] * losses).mean(), len(training))

        with torch_threads(small=is_small(network)):
            self._prepare(network.body, encoded, training, targets, weights)
            return network, train(network, loss_of, training, stopping, self.schedule, context)

    def _training_and_stopping(self, is_held_out: Tensor) -> tuple[Tensor, Tensor]:
        """Return the positions of the lines that a network trains on, and of those whose loss ends its training."""
        return torch.where(~is_held_out)[0], torch.where(is_held_out)[0]

    def _prepare(
        self, body: genome.Body, encoded: genome.Encoded, training: Tensor, targets: Tensor, weights: Tensor
    ) -> None:
        """Do what an architecture needs before its training, on the lines at the positions `training`."""
        body.prepare(encoded, training)

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        codes, names = pd.factorize(targets["line"])
        lines = inputs.markers_on(self.panel).select(names)
        predicted = np.empty(len(names))
        with torch.no_grad(), torch_threads(small=is_small(self.members[0])):
            for part in blocks(len(lines), 10 * lines.n_markers):
                features = torch.from_numpy(lines[part].centred())
                output = torch.stack([member(features) for member in self.members]).double()
                if self.poisson:
                    predicted[part] = (self.report.mean * output.exp()).mean(0)
                else:
                    predicted[part] = (self.report.mean + self.scale * output).mean(0)
        return pd.DataFrame({"predicted": predicted[codes]}, index=targets.index)

    def _marker_weights(self, member: genome.Network, lines: MarkerRows) -> np.ndarray:
        """Return each marker's share of the attention or, without any, of the mean absolute gradient (saliency)."""
        encoded = member.encoder(torch.from_numpy(lines.centred())).requires_grad_()
        weights = member.body.attention(encoded)
        if weights is None:
            weights = torch.autograd.grad(member.body(encoded).sum(), encoded)[0].abs().mean((0, 1))
        return (weights / weights.sum().clamp(min=1e-30)).detach().numpy()[np.argsort(self.order)]

    def tables(self) -> dict[str, pd.DataFrame]:
        batches = list(blocks(len(self.lines_for_maps), 10 * self.lines_for_maps.n_markers))
        by_member = []
        for member in self.members:
            by_batch = [self._marker_weights(member, self.lines_for_maps[part]) for part in batches]
            by_member.append(np.mean(by_batch, axis=0))
        maps = np.array(by_member)
        kind = "attention" if isinstance(self.members[0].body, genome.Transformer) else "saliency"
        columns = {
            "marker": self.panel.markers,
            "kind": kind,
            "weight": maps.mean(axis=0),
            "sd_of_networks": maps.std(axis=0),
        }
        table = pd.DataFrame(columns).iloc[self.order]
        if self.marker_map is not None:
            table = table.join(self.marker_map[["chromosome", "position"]], on="marker")
        return {"marker_weights": table}

    def state(self) -> State:
        weights = {name: tensor.numpy() for name, tensor in nn.ModuleList(self.members).state_dict().items()}
        return panel_state(self.panel) | State(
            {"mean": self.report.mean, "scale": self.scale}, weights | {"order": self.order}
        )

    def restore(self, state: State) -> None:
        self.panel = restore_panel(state)
        self.scale = state.facts["scale"]
        self.order = state.arrays["order"]
        self.report = FitReport(state.facts["mean"])
        self.members = [self._network().eval() for _ in range(self.n_members)]
        ensemble = nn.ModuleList(self.members)
        ensemble.load_state_dict({name: torch.tensor(state.arrays[name]) for name in ensemble.state_dict()})


class MLP(MarkerNetworks):
    def body(self, n_channels: int, n_markers: int) -> genome.Body:
        return genome.Dense(n_channels * n_markers, **self.settings)


class BayesianNetwork(MarkerNetworks):
    def body(self, n_channels: int, n_markers: int) -> genome.Body:
        return genome.Bayesian(n_channels * n_markers, **self.settings)

    def _training_and_stopping(self, is_held_out: Tensor) -> tuple[Tensor, Tensor]:
        """The prior prevents overfitting, so all lines train, until their penalised loss stops falling."""
        lines = torch.arange(len(is_held_out), device=is_held_out.device)
        return lines, lines

    def _prepare(
        self, body: genome.Body, encoded: genome.Encoded, training: Tensor, targets: Tensor, weights: Tensor
    ) -> None:
        """Set the strength of the prior by maximising the evidence (MacKay 1992, Neural Comput. 4:448).

        The evidence is that of the network as it starts, when its units are linear, and so it is REML's likelihood.
        MacKay estimates it again after each step, which takes an inverse of the size of all weights.
        """
        assert isinstance(body, genome.Bayesian)
        sample = training[spread_over(len(training), LINES_FOR_EVIDENCE).tolist()]
        root_weights = weights[sample].sqrt().cpu().numpy().astype(float)
        inputs = torch.cat([body.scaled(encoded(lines)).cpu() for lines in sample.split(self.schedule.batch_size)])
        kernel = (inputs @ inputs.T).numpy() * np.outer(root_weights, root_weights)
        y = root_weights * targets[sample].cpu().numpy()
        intercept = root_weights[:, None] / np.linalg.norm(root_weights)
        body.ratio = exact_spectrum(kernel, y, intercept).best_ratio()


class DeepBelief(MarkerNetworks):
    def body(self, n_channels: int, n_markers: int) -> genome.Body:
        return genome.Belief(n_channels * n_markers, **self.settings)


class DeepGS(MarkerNetworks):
    def body(self, n_channels: int, n_markers: int) -> genome.Body:
        return genome.Convolved(n_channels, n_markers, **self.settings)


class DualCNN(MarkerNetworks):
    def body(self, n_channels: int, n_markers: int) -> genome.Body:
        return genome.TwoStreams(n_channels, n_markers, **self.settings)


class MarkerTransformer(MarkerNetworks):
    def body(self, n_channels: int, n_markers: int) -> genome.Body:
        return genome.Transformer(n_channels, n_markers, **self.settings)
