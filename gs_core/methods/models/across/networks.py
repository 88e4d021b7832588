"""An ensemble of networks across environments, of any architecture."""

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
from gs_core.methods.models.nets.encoders import Across, Seen
from gs_core.methods.models.nets.training import Schedule, train

STOPPING_PARTS, ZONES, EARLIER_YEARS = 5, 4, 3
# An environment's mean is one figure among many cells, and must not decide when training stops.
LEVEL_WEIGHT = 0.02
MANY_CELLS = 20_000


class Networks(Learned):
    """Each member starts from its own seed, and stops early on another fifth of the training environments."""

    architecture: type[Across]
    several_traits = False

    def __init__(self, *, members: int, units: int, shrinkage: float, noise: float, **schedule: float) -> None:
        self.n_members, self.units, self.shrinkage, self.noise = members, units, shrinkage, noise
        self.schedule = Schedule(**schedule)  # type: ignore[arg-type]

    def _seen(self, lines: pd.Index, environments: pd.Index, inputs: Inputs) -> Seen:
        components, (weather, ground) = self.features.components(lines, inputs), self.covariates(environments, inputs)
        places, facts = self.kernels.places, inputs.environments.facts(environments)
        own = pd.Series(places.labels["location"], places.names)
        locations = facts["location"].mask(facts["location"] == "", own.reindex(environments)).to_numpy(object)
        known, weather = ~np.isnan(weather).all(axis=2), np.nan_to_num(weather)
        if not places.scaling.has_weather:
            known, weather = np.zeros((len(environments), 1)), np.zeros((len(environments), 1, 1))
        widths = np.diff(places.scaling.edges) if places.scaling.has_weather else np.ones(1)
        earlier = self._earlier(locations, facts["year"].to_numpy(float))
        trained = np.zeros((len(own) + 1, *weather.shape[1:]))
        if places.scaling.has_weather:
            trained[:-1] = places.features["weather"].reshape(trained[:-1].shape)
        arrays = {
            "lines": components,
            "regions": self.features.regions(lines, inputs),
            "groups": self.features.groups(lines, components, inputs),
            "weather": weather,
            "known": known,
            "ground": ground,
            "location": locations[:, None] == np.array(sorted(set(own) - {""}), object),
            "zone": np.eye(len(self.zones))[nearest(_climate(weather, ground), self.zones)],
            "past_weather": trained[earlier],
            "past_levels": np.append(self.levels, 0)[earlier],
            "widths": widths / widths.sum(),
        }
        return Seen(
            **{name: torch.tensor(np.asarray(values, np.float32), device="cpu") for name, values in arrays.items()}
        )

    def _earlier(self, locations: np.ndarray, years: np.ndarray) -> np.ndarray:
        """For each environment, the latest training environments of its location's earlier years; -1 for none."""
        labels = self.kernels.places.labels
        own_locations, own_years = (
            np.array(labels["location"]),
            np.array([float(year or "nan") for year in labels["year"]]),
        )
        order, found = np.argsort(own_years, kind="stable"), np.full((len(years), EARLIER_YEARS), -1)
        for at, (location, year) in enumerate(zip(locations, years, strict=True)):
            latest = order[(own_locations[order] == location) & (own_years[order] < year) & (location != "")][
                -EARLIER_YEARS:
            ]
            found[at, EARLIER_YEARS - len(latest) :] = latest
        return found

    def learn(self, cells: Cells, left: np.ndarray, records: pd.DataFrame, inputs: Inputs, context: Context) -> dict:
        device, (weather, ground) = find_device(context.device).kind, self.covariates(cells.environments, inputs)
        self.level_mean, self.level_spread = float(cells.means.mean()), float(cells.means.std()) or 1.0
        self.levels = (cells.means - self.level_mean) / self.level_spread
        has_weather = self.kernels.places.scaling.has_weather
        climate = _climate(np.nan_to_num(weather) if has_weather else np.zeros((len(ground), 1, 1)), ground)
        self.zones = clusters(climate, ZONES, context.seed)
        targets = np.column_stack([left, *(_other_traits(records, cells) if self.several_traits else ())])
        self.n_traits, self.example = targets.shape[1], self._seen(cells.lines[:1], cells.environments[:1], inputs)
        seen, weights = (
            self._seen(cells.lines, cells.environments, inputs).to(device),
            cells.weights[:, None] * ~np.isnan(targets),
        )
        y, weights, levels = (
            torch.tensor(np.nan_to_num(values), dtype=torch.float32, device=device)
            for values in (targets, weights, self.levels)
        )
        rows, columns = (torch.tensor(codes, device=device) for codes in (cells.rows, cells.columns))

        def train_member(stops: Tensor, context: Context) -> tuple[Across, int]:
            torch.manual_seed(context.seed)
            network, training, stopping = self._network().to(device), torch.where(~stops)[0], torch.where(stops)[0]

            def loss_of(batch: Tensor) -> Tensor:
                shown = seen.jittered(self.noise) if network.training else seen
                errors = weights[batch] * (network(shown, rows[batch], columns[batch]) - y[batch]).square()
                loss = errors.mean() if network.training else errors[:, 0].mean()
                if (predicted := network.levels(shown)) is not None:
                    loss = loss + LEVEL_WEIGHT * (predicted - levels)[columns[batch]].square().mean()
                if network.training:
                    loss = loss + self.shrinkage * network.penalty() / len(training) + network.side_loss(seen)
                return loss

            epoch = train(network, loss_of, training, stopping, self.schedule, context)
            return network.cpu(), epoch

        occasions = pd.factorize(inputs.environments.facts(cells.environments)["occasion"])[0]
        parts = np.random.default_rng(context.seed).permutation(occasions.max() + 1)[occasions] % STOPPING_PARTS
        trained = []
        with torch_threads(small=len(left) < MANY_CELLS):
            for member, own in enumerate(context.members(self.n_members, "network")):
                trained.append(
                    train_member(torch.tensor(parts[cells.columns] == member % STOPPING_PARTS, device=device), own)
                )
        self.members = [network for network, _ in trained]
        return {"best_epochs": [epoch for _, epoch in trained]}

    def _network(self) -> Across:
        with torch.device("cpu"):
            return self.architecture(self.example, self.units, self.n_traits)

    @torch.no_grad()
    def departures(self, lines: pd.Index, environments: pd.Index, inputs: Inputs) -> np.ndarray:
        found = np.zeros((len(lines), len(environments)))
        for part in blocks(len(lines), 16 * self.units * len(environments)):
            seen = self._seen(lines[part], environments, inputs)
            rows, columns = (torch.from_numpy(codes.ravel()) for codes in np.indices(found[part].shape))
            with torch_threads(small=True):
                for member in self.members:
                    found[part] += member(seen, rows, columns)[:, 0].numpy().reshape(found[part].shape)
        return found / len(self.members)

    @torch.no_grad()
    def new_levels(self, environments: pd.Index, inputs: Inputs) -> np.ndarray | None:
        if type(self.members[0]).levels is Across.levels:
            return None
        seen = self._seen(self.kernels.lines.names[:0], environments, inputs)
        levels = np.mean([np.asarray(member.levels(seen)) for member in self.members], axis=0)
        return np.where(environments == "", self.kernels.report.mean, self.level_mean + self.level_spread * levels)

    @torch.no_grad()
    def attention(self, environments: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        if not self.used_weather:
            return None
        seen, parts = self._seen(self.kernels.lines.names, environments, inputs), []
        items = {"variable": self.kernels.places.scaling.variables, "region": self.features.region_names}
        for member, network in enumerate(self.members):
            for axis, weights in network.maps(seen).items():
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
        facts, self.levels, self.zones = state.facts, state.arrays["standard_levels"], state.arrays["zones"]
        self.level_mean, self.level_spread, self.n_traits = (
            facts["level_mean"],
            facts["level_spread"],
            facts["n_traits"],
        )
        self.example = Seen(**{name: torch.zeros(shape) for name, shape in facts["shapes"].items()})
        self.members = [self._network().eval() for _ in range(self.n_members)]
        ensemble, weights = nn.ModuleList(self.members), state.arrays_under("weights.")
        ensemble.load_state_dict(
            {name: torch.tensor(weights[name]).view_as(own) for name, own in ensemble.state_dict().items()}
        )


def _climate(weather: np.ndarray, ground: np.ndarray) -> np.ndarray:
    return np.hstack([weather.mean(axis=1), ground])


def _other_traits(records: pd.DataFrame, cells: Cells) -> list[np.ndarray]:
    """Each standardised within environments and less its line's mean, by cell. NaN where it was not measured."""
    wanted, found = pd.MultiIndex.from_arrays([cells.lines[cells.rows], cells.environments[cells.columns]]), []
    for _, rows in records[records["trait"] != records["trait"].iloc[0]].groupby("trait"):
        values = cell_means(rows)["value"]
        by_place = values.groupby("environment")
        values = (values - by_place.transform("mean")) / by_place.transform("std").replace(0, np.nan)
        found.append((values - values.groupby("line").transform("mean")).reindex(wanted).to_numpy())
    return found


class DualAttention(Networks):
    architecture = attention.DualAttention


class CrossAttention(Networks):
    architecture, by_region = attention.CrossAttention, True


class MultiTraitMLP(Networks):
    architecture, several_traits = surveyed.MultiTraitMLP, True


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
    architecture, by_region = surveyed.Performer, True


class StageLSTM(Networks):
    architecture, several_traits = surveyed.StageLSTM, True
