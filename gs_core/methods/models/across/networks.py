"""An ensemble of networks across environments, of any architecture."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gs_core.domain.context import Context
from gs_core.domain.genotypes import blocks
from gs_core.methods.models.across.cells import Cells, cell_means
from gs_core.methods.models.across.learned import Learned
from gs_core.methods.models.across.line_features import clusters, nearest
from gs_core.methods.models.contract import Inputs, State
from gs_core.methods.models.nets import attention, surveyed
from gs_core.methods.models.nets.devices import find_device, torch_threads
from gs_core.methods.models.nets.encoders import Architecture, Features
from gs_core.methods.models.nets.training import Schedule, train

STOPPING_PARTS = 5
ZONES = 4
EARLIER_YEARS = 3
# An environment's mean is one figure among many cells, and must not decide when training stops.
LEVEL_WEIGHT = 0.02
MANY_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class _TrainingData:
    """The training cells on the device. `y` and `weights` are cells × traits, and `levels` is by environment."""

    features: Features
    rows: Tensor
    columns: Tensor
    y: Tensor
    weights: Tensor
    levels: Tensor


class Networks(Learned):
    """An ensemble in which each member has its own seed, and stops early on another fifth of the environments."""

    architecture: type[Architecture]
    several_traits = False

    def __init__(self, *, members: int, units: int, shrinkage: float, noise: float, **schedule: float) -> None:
        self.n_members = members
        self.units = units
        self.shrinkage = shrinkage
        self.noise = noise
        self.schedule = Schedule(**schedule)  # type: ignore[arg-type]

    def _network_input(self, lines: pd.Index, environments: pd.Index, inputs: Inputs) -> Features:
        """Gather what a network is given about these lines and environments."""
        components = self.features.components(lines, inputs)
        weather, ground = self.covariates(environments, inputs)
        places = self.kernels.places
        facts = inputs.environments.facts(environments)
        trained_locations = pd.Series(places.labels["location"], places.names)
        locations = (
            facts["location"].mask(facts["location"] == "", trained_locations.reindex(environments)).to_numpy(object)
        )
        known = ~np.isnan(weather).all(axis=2)
        weather = np.nan_to_num(weather)
        if not places.scaling.has_weather:
            known = np.zeros((len(environments), 1))
            weather = np.zeros((len(environments), 1, 1))
        widths = np.diff(places.scaling.edges) if places.scaling.has_weather else np.ones(1)
        earlier = self._earlier(locations, facts["year"].to_numpy(float))
        trained = np.zeros((len(trained_locations) + 1, *weather.shape[1:]))
        if places.scaling.has_weather:
            trained[:-1] = places.features["weather"].reshape(trained[:-1].shape)
        arrays = {
            "lines": components,
            "regions": self.features.regions(lines, inputs),
            "groups": self.features.groups(lines, components, inputs),
            "weather": weather,
            "known": known,
            "ground": ground,
            "location": locations[:, None] == np.array(sorted(set(trained_locations) - {""}), object),
            "zone": np.eye(len(self.zones))[nearest(_climate(weather, ground), self.zones)],
            "past_weather": trained[earlier],
            "past_levels": np.append(self.levels, 0)[earlier],
            "widths": widths / widths.sum(),
        }
        return Features(
            **{name: torch.tensor(np.asarray(values, np.float32), device="cpu") for name, values in arrays.items()}
        )

    def _earlier(self, locations: np.ndarray, years: np.ndarray) -> np.ndarray:
        """Return, for each environment, the latest training environments of earlier years at its location, or -1."""
        labels = self.kernels.places.labels
        trained_locations = np.array(labels["location"])
        trained_years = np.array([float(year or "nan") for year in labels["year"]])
        order = np.argsort(trained_years, kind="stable")
        earlier = np.full((len(years), EARLIER_YEARS), -1)
        for row, (location, year) in enumerate(zip(locations, years, strict=True)):
            if location == "":
                continue
            is_earlier = (trained_locations[order] == location) & (trained_years[order] < year)
            latest = order[is_earlier][-EARLIER_YEARS:]
            earlier[row, EARLIER_YEARS - len(latest) :] = latest
        return earlier

    def learn(
        self, cells: Cells, residuals: np.ndarray, records: pd.DataFrame, inputs: Inputs, context: Context
    ) -> dict:
        device = find_device(context.device).kind
        self._learn_environments(cells, inputs, context.seed)
        other_traits = _other_traits(records, cells) if self.several_traits else []
        targets = np.column_stack([residuals, *other_traits])
        self.n_traits = targets.shape[1]
        self.example = self._network_input(cells.lines[:1], cells.environments[:1], inputs)

        def on_device(values: np.ndarray) -> Tensor:
            return torch.tensor(np.nan_to_num(values), dtype=torch.float32, device=device)

        data = _TrainingData(
            features=self._network_input(cells.lines, cells.environments, inputs).to(device),
            rows=torch.tensor(cells.rows, device=device),
            columns=torch.tensor(cells.columns, device=device),
            y=on_device(targets),
            weights=on_device(np.where(np.isnan(targets), 0, cells.weights[:, None])),
            levels=on_device(self.levels),
        )
        occasions = pd.factorize(inputs.environments.facts(cells.environments)["occasion"])[0]
        parts = np.random.default_rng(context.seed).permutation(occasions.max() + 1)[occasions] % STOPPING_PARTS
        self.members = []
        best_epochs = []
        with torch_threads(small=len(residuals) < MANY_CELLS):
            for member, member_context in enumerate(context.members(self.n_members, "network")):
                is_stopping = torch.tensor(parts[cells.columns] == member % STOPPING_PARTS, device=device)
                network, best_epoch = self._train_member(data, is_stopping, member_context)
                self.members.append(network.cpu())
                best_epochs.append(best_epoch)
        return {"best_epochs": best_epochs}

    def _learn_environments(self, cells: Cells, inputs: Inputs, seed: int) -> None:
        """Standardise the training environments' means, and cluster the environments by climate and soil."""
        self.level_mean = float(cells.means.mean())
        self.level_spread = float(cells.means.std()) or 1.0
        self.levels = (cells.means - self.level_mean) / self.level_spread
        weather, ground = self.covariates(cells.environments, inputs)
        if not self.kernels.places.scaling.has_weather:
            weather = np.zeros((len(ground), 1, 1))
        self.zones = clusters(_climate(np.nan_to_num(weather), ground), ZONES, seed)

    def _train_member(self, data: _TrainingData, is_stopping: Tensor, context: Context) -> tuple[Architecture, int]:
        """Train one network, stopping early on the cells marked `is_stopping`. Return it with its best epoch."""
        torch.manual_seed(context.seed)
        network = self._network().to(data.y.device)
        training = torch.where(~is_stopping)[0]
        stopping = torch.where(is_stopping)[0]

        def loss_of(batch: Tensor) -> Tensor:
            features = data.features.jittered(self.noise) if network.training else data.features
            predicted = network(features, data.rows[batch], data.columns[batch])
            errors = data.weights[batch] * (predicted - data.y[batch]).square()
            # Helper traits guide the training, but only the first trait decides when it stops.
            loss = errors.mean() if network.training else errors[:, 0].mean()
            levels = network.levels(features)
            if levels is not None:
                loss = loss + LEVEL_WEIGHT * (levels - data.levels)[data.columns[batch]].square().mean()
            if network.training:
                loss = loss + self.shrinkage * network.penalty() / len(training) + network.side_loss(data.features)
            return loss

        return network, train(network, loss_of, training, stopping, self.schedule, context)

    def _network(self) -> Architecture:
        with torch.device("cpu"):
            return self.architecture(self.example, self.units, self.n_traits)

    @torch.no_grad()
    def departures(self, lines: pd.Index, environments: pd.Index, inputs: Inputs) -> np.ndarray:
        effects = np.zeros((len(lines), len(environments)))
        for part in blocks(len(lines), 16 * self.units * len(environments)):
            features = self._network_input(lines[part], environments, inputs)
            rows, columns = (torch.from_numpy(codes.ravel()) for codes in np.indices(effects[part].shape))
            with torch_threads(small=True):
                for member in self.members:
                    effects[part] += member(features, rows, columns)[:, 0].numpy().reshape(effects[part].shape)
        return effects / len(self.members)

    @torch.no_grad()
    def new_levels(self, environments: pd.Index, inputs: Inputs) -> np.ndarray | None:
        if type(self.members[0]).levels is Architecture.levels:
            return None
        features = self._network_input(self.kernels.lines.names[:0], environments, inputs)
        levels = np.mean([np.asarray(member.levels(features)) for member in self.members], axis=0)
        return np.where(environments == "", self.kernels.report.mean, self.level_mean + self.level_spread * levels)

    @torch.no_grad()
    def attention(self, environments: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        if not self.used_weather:
            return None
        features = self._network_input(self.kernels.lines.names, environments, inputs)
        parts = []
        items = {"variable": self.kernels.places.scaling.variables, "region": self.features.region_names}
        for member, network in enumerate(self.members):
            for axis, weights in network.maps(features).items():
                labels = {"environment": environments, "item": items[axis], "window": range(weights.shape[2])}
                table = pd.MultiIndex.from_product(list(labels.values()), names=list(labels)).to_frame(index=False)
                parts.append(table.assign(member=member, axis=axis, weight=weights.flatten().double().numpy()))
        return pd.concat(parts, ignore_index=True) if parts else None

    def learned_state(self) -> State:
        facts = {"level_mean": self.level_mean, "level_spread": self.level_spread, "n_traits": self.n_traits}
        arrays = {
            f"weights.{name}": tensor.numpy() for name, tensor in nn.ModuleList(self.members).state_dict().items()
        }
        shapes = {name: list(tensor.shape) for name, tensor in vars(self.example).items()}
        return State(facts | {"shapes": shapes}, arrays | {"standard_levels": self.levels, "zones": self.zones})

    def restore_learned(self, state: State) -> None:
        facts = state.facts
        self.levels = state.arrays["standard_levels"]
        self.zones = state.arrays["zones"]
        self.level_mean = facts["level_mean"]
        self.level_spread = facts["level_spread"]
        self.n_traits = facts["n_traits"]
        self.example = Features(**{name: torch.zeros(shape) for name, shape in facts["shapes"].items()})
        self.members = [self._network().eval() for _ in range(self.n_members)]
        ensemble = nn.ModuleList(self.members)
        weights = state.arrays_under("weights.")
        ensemble.load_state_dict(
            {name: torch.tensor(weights[name]).view_as(tensor) for name, tensor in ensemble.state_dict().items()}
        )


def _climate(weather: np.ndarray, ground: np.ndarray) -> np.ndarray:
    return np.hstack([weather.mean(axis=1), ground])


def _other_traits(records: pd.DataFrame, cells: Cells) -> list[np.ndarray]:
    """Return each helper trait by cell: standardised within environments, less its line's mean, NaN if missing."""
    wanted = pd.MultiIndex.from_arrays([cells.lines[cells.rows], cells.environments[cells.columns]])
    effects = []
    for _, rows in records[records["trait"] != records["trait"].iloc[0]].groupby("trait"):
        values = cell_means(rows)["value"]
        by_place = values.groupby("environment")
        values = (values - by_place.transform("mean")) / by_place.transform("std").replace(0, np.nan)
        effects.append((values - values.groupby("line").transform("mean")).reindex(wanted).to_numpy())
    return effects


class DualAttention(Networks):
    architecture = attention.DualAttention


class CrossAttention(Networks):
    architecture = attention.CrossAttention
    by_region = True


class MultiTraitMLP(Networks):
    architecture = surveyed.MultiTraitMLP
    several_traits = True


class ResidualMLP(Networks):
    architecture = surveyed.ResidualMLP


class ClusterLSTM(Networks):
    architecture = surveyed.ClusterLSTM


class LocationLSTM(Networks):
    architecture = surveyed.LocationLSTM


class RegionLSTM(Networks):
    architecture = surveyed.RegionLSTM


class ConvolutionRNN(Networks):
    architecture = surveyed.ConvolutionRNN


class ConvolutionMLP(Networks):
    architecture = surveyed.ConvolutionMLP


class Performer(Networks):
    architecture = surveyed.Performer
    by_region = True


class StageLSTM(Networks):
    architecture = surveyed.StageLSTM
    several_traits = True
