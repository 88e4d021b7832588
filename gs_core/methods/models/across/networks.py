"""An ensemble of networks across environments, of any architecture.

The networks are trained end to end, and then blended with the kernels of the reaction norm or used alone. Or they start
from the kernels, and learn only the G×E that those leave, as `Learned` describes.

A cell is one line in one environment:
`rows` holds each cell's line and `columns` its environment, as positions. An environment's `level` is its mean,
`ground` is its soil and management, and its `occasion` is its location and season, which several trials may share. The
environment named "" stands for the average training environment.
"""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gs_core.domain.context import Context
from gs_core.domain.genotypes import blocks
from gs_core.domain.messages import Message
from gs_core.methods.devices.finding import find_device
from gs_core.methods.devices.threads import torch_threads
from gs_core.methods.models.across.blending import along_components, kernels_out_of_fold, less_share, network_share
from gs_core.methods.models.across.cells import Cells, cell_means, cells_of
from gs_core.methods.models.across.learned import Learned, has_enough_environments, obstacle_to_learning
from gs_core.methods.models.across.line_features import COMPONENTS, LineFeatures, clusters, nearest
from gs_core.methods.models.across.members import Regimen, TrainingData
from gs_core.methods.models.across.reaction_norm import ReactionNorm, Targets
from gs_core.methods.models.choices import Part, UseOfKernels
from gs_core.methods.models.contract import Inputs, Model, State
from gs_core.methods.models.nets import attention, format_1, performer, stages, surveyed
from gs_core.methods.models.nets.encoders import Architecture, Features
from gs_core.methods.models.nets.training import Schedule

STOPPING_FOLDS = 5
# The kernels' simulated traces take this seed, so that all the networks of a run are measured against the same kernels.
KERNEL_SEED = 0
# The training environments are clustered into at most this many zones, by mean weather, soil and management.
ZONES = 4
# How many earlier trials at an environment's location a network is given.
EARLIER_YEARS = 3
# With fewer training cells than this, the work counts as small for `torch_threads`.
MANY_CELLS = 20_000
# A rough allowance for the hidden values that a network holds for each cell and unit, to limit memory in prediction.
VALUES_PER_UNIT = 128


class Networks(Learned):
    """An ensemble in which each member has its own seed, and stops early on a different fifth of the location-seasons.

    `kernels` says how the kernels are used, `units` is the network's width, and the other settings are those of a
    `Regimen`. With `several_traits`, helper traits are further outputs. The members' mean has the weight `share`.
    `replaced_slopes` give, from a line's components, the part of the kernels' main effect that it takes that share of.
    """

    architecture: type[Architecture]
    several_traits = False

    def __init__(
        self, *, kernels: UseOfKernels, members: int, units: int, shrinkage: float, noise: float, **schedule: float
    ) -> None:
        self.use_of_kernels = kernels
        self.n_members = members
        self.units = units
        self.regimen = Regimen(shrinkage, noise, Schedule(**schedule))  # type: ignore[arg-type]

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        cells = cells_of(records, inputs)
        self.share = 1.0
        self.replaced_slopes: np.ndarray | None = None
        self.is_of_format_1 = False
        self._parts: dict[Part, Model] = {}
        if self.use_of_kernels == "blend" and obstacle_to_learning(cells, inputs) is None:
            self._fit_blend(cells, records, inputs, context)
        elif self.use_of_kernels == "none" and has_enough_environments(cells, inputs):
            self._fit_alone(cells, records, inputs, context)
        else:
            super().fit(records, inputs, context)

    def _fit_alone(self, cells: Cells, records: pd.DataFrame, inputs: Inputs, context: Context) -> np.ndarray:
        """Train the networks on the cells' own values, with no kernel terms. Return their fitted value of each cell."""
        self.has_learned = True
        self.kernels = ReactionNorm()
        self.kernels.start_empty(cells, inputs)
        self.features = LineFeatures.learn(self.kernels.lines, inputs, context.seed, by_region=self.by_region)
        details = self.learn(cells, cells.y, records, inputs, context.part(0.2, 0.95))
        fitted = self.departures(cells.lines, cells.environments, inputs)[cells.rows, cells.columns]
        self.kernels.set_levels(cells, cells.y - fitted)
        self.report = replace(self.kernels.report, details=details | {"device": find_device(context.device).name})
        return fitted

    def _fit_blend(self, cells: Cells, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        """Fit the kernels and the networks apart, and give the networks the share that they earn out of fold."""
        kernels = ReactionNorm()
        grid = kernels.prepare(cells, inputs, replace(context.part(0, 0.2), seed=KERNEL_SEED))
        main_effects = np.zeros(len(cells.lines))
        main_effects[cells.rows] = kernels.solve(grid, cells, cells.y)
        fitted_by_networks = self._fit_alone(cells, records, inputs, context)
        self._parts = {"kernels": kernels, "net": copy(self)}

        occasions = _occasions(cells, inputs)
        by_kernels = kernels_out_of_fold(grid, kernels.variances, cells.y, self.folds)
        self.share = network_share(cells, by_kernels, self._out_of_fold(cells, inputs), occasions)
        self.kernels = copy(kernels)
        # With more lines than components, the networks take their share only of the main effects that they can see.
        sees_part = len(cells.lines) > COMPONENTS
        self.kernels.variances = less_share(kernels.variances, self.share, keep_main=sees_part)
        if sees_part:
            components = self.features.components(cells.lines, inputs)
            self.replaced_slopes = along_components(main_effects, components)
            fitted_by_networks = fitted_by_networks - (components @ self.replaced_slopes)[cells.rows]
        trained = Targets(cells.lines, cells.environments, cells.rows, cells.columns)
        fitted_by_kernels = self.kernels.standardised(trained, inputs)[cells.rows, cells.columns]
        self.kernels.set_levels(cells, cells.y - fitted_by_kernels - self.share * fitted_by_networks)
        details = self.report.details | kernels.report.details | {"network_share": self.share}
        self.report = replace(self.kernels.report, details=details)

    @torch.no_grad()
    def _out_of_fold(self, cells: Cells, inputs: Inputs) -> np.ndarray:
        """Predict each cell by the members that were not trained on its environment, and NaN if there are none."""
        features = self._network_input(cells.lines, cells.environments, inputs)
        predicted = np.full(len(cells.y), np.nan)
        for fold in range(min(self.n_members, STOPPING_FOLDS)):
            held_out = self.folds == fold
            members = self.members[fold::STOPPING_FOLDS]
            predicted[held_out] = self._mean_of(members, features, cells.rows[held_out], cells.columns[held_out])
        return predicted

    def parts_alone(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> dict[Part, Model]:
        if self.use_of_kernels == "none":
            return {}
        if self._parts:
            return self._parts
        if not self.has_learned:
            return {"kernels": self}
        kernels = ReactionNorm()
        kernels.fit(records, inputs, replace(context.part(1, 1), seed=KERNEL_SEED))
        network = copy(self)
        network.use_of_kernels = "none"
        stage = Message("stage.alone", stage=context.stage)
        network.fit(records, inputs, replace(context, stage=stage, span=context.part(1, 1).span))
        return {"kernels": kernels, "net": network}

    def _network_input(self, lines: pd.Index, environments: pd.Index, inputs: Inputs) -> Features:
        """Build a network's input for L lines and E environments, with W weather windows and V weather variables.

        - lines, L × components: principal components of the marker kernels.
        - regions, L × regions × components: principal components of each region of the genome.
        - groups, L × groups: indicators of genetic cluster and maturity group.
        - weather, E × W × V: standardised weather, with 0 (the training mean) where it is missing.
        - known, E × W: 1 if the window has any weather.
        - ground, E × properties: standardised soil and management.
        - location, E × training locations: indicators, all 0 for a new or unknown location.
        - zone, E × zones: the indicator of the nearest cluster of training environments.
        - past_weather, E × EARLIER_YEARS × W × V: the weather of earlier trials at the location, or 0.
        - past_levels, E × EARLIER_YEARS: the standardised means of those trials, or 0.
        - widths, W: each window's share of the season.

        A model that was trained without weather gets one window of one variable, marked as unknown.
        """
        components = self.features.components(lines, inputs)
        weather, ground = self.covariates(environments, inputs)
        places = self.kernels.places
        facts = inputs.environments.facts(environments)
        trained_locations = pd.Series(places.labels["location"], places.names)
        # An environment whose location is not given keeps the location that it had in training.
        locations = (
            facts["location"].mask(facts["location"] == "", trained_locations.reindex(environments)).to_numpy(object)
        )
        known = ~np.isnan(weather).all(axis=2)
        weather = np.nan_to_num(weather)
        if not places.scaling.has_weather:
            known = np.zeros((len(environments), 1))
            weather = np.zeros((len(environments), 1, 1))
        widths = np.diff(places.scaling.edges) if places.scaling.has_weather else np.ones(1)
        earlier = self._earlier_environments(locations, facts["year"].to_numpy(float))
        # `earlier` is padded with -1, which picks the extra zeros at the end of the weather and of the levels.
        trained_weather = np.zeros((len(trained_locations) + 1, *weather.shape[1:]))
        if places.scaling.has_weather:
            trained_weather[:-1] = places.features["weather"].reshape(trained_weather[:-1].shape)
        arrays = {
            "lines": components,
            "regions": self.features.regions(lines, inputs),
            "groups": self.features.groups(lines, components, inputs),
            "weather": weather,
            "known": known,
            "ground": ground,
            "location": locations[:, None] == np.array(sorted(set(trained_locations) - {""}), object),
            "zone": np.eye(len(self.zones))[nearest(_climate(weather, ground), self.zones)],
            "past_weather": trained_weather[earlier],
            "past_levels": np.append(self.levels, 0)[earlier],
            "widths": widths / widths.sum(),
        }
        return Features(
            **{name: torch.tensor(np.asarray(values, np.float32), device="cpu") for name, values in arrays.items()}
        )

    def _earlier_environments(self, locations: np.ndarray, years: np.ndarray) -> np.ndarray:
        """Find each environment's latest training environments at the same location in earlier years.

        Returns their positions, as environments × EARLIER_YEARS with the oldest first, padded on the left with -1.
        """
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
        """Train the members on the cells' `residuals`, and return each member's best epoch.

        The location-seasons are dealt at random into five `folds`. Member m trains on four of them, and stops early on
        fold m mod 5. No fold is empty, since a fit calls this only with at least five location-seasons.
        """
        device = find_device(context.device).kind
        self._learn_environments(cells, inputs, context.seed)
        helper_targets = _helper_targets(records, cells, self.use_of_kernels) if self.several_traits else []
        targets = np.column_stack([residuals, *helper_targets])
        self.n_traits = targets.shape[1]
        # The architectures take the sizes of their layers from the shapes of this input.
        self.example = self._network_input(cells.lines[:1], cells.environments[:1], inputs)

        def on_device(values: np.ndarray) -> Tensor:
            return torch.tensor(np.nan_to_num(values), dtype=torch.float32, device=device)

        data = TrainingData(
            features=self._network_input(cells.lines, cells.environments, inputs).to(device),
            rows=torch.tensor(cells.rows, device=device),
            columns=torch.tensor(cells.columns, device=device),
            y=on_device(targets),
            weights=on_device(np.where(np.isnan(targets), 0, cells.weights[:, None])),
            levels=on_device(self.levels),
        )
        occasions = _occasions(cells, inputs)
        fold_of_occasion = np.random.default_rng(context.seed).permutation(occasions.max() + 1) % STOPPING_FOLDS
        self.folds = fold_of_occasion[occasions]
        self.members = []
        best_epochs = []
        with torch_threads(small=len(residuals) < MANY_CELLS):
            for member, member_context in enumerate(context.members(self.n_members)):
                is_stopping = torch.tensor(self.folds == member % STOPPING_FOLDS, device=device)
                torch.manual_seed(member_context.seed)
                network = self._network().to(device)
                best_epochs.append(self.regimen.train(network, data, is_stopping, member_context))
                self.members.append(network.cpu())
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

    def _network(self) -> Architecture:
        """Build an untrained network on the CPU, so that a seed gives the same first weights on every device."""
        architecture = self.architecture
        if self.is_of_format_1:
            architecture = format_1.REPLACED.get(architecture, architecture)
        with torch.device("cpu"):
            return architecture(self.example, self.units, self.n_traits)

    @torch.no_grad()
    def _mean_of(
        self, members: list[Architecture], features: Features, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """Return these members' mean output for the first trait, for each cell."""
        total = np.zeros(len(rows))
        with torch_threads(small=True):
            for part in blocks(len(rows), VALUES_PER_UNIT * self.units):
                for member in members:
                    outputs = member(features, torch.from_numpy(rows[part]), torch.from_numpy(columns[part]))
                    total[part] += outputs[:, 0].numpy()
        return total / len(members)

    def departures(self, lines: pd.Index, environments: pd.Index, inputs: Inputs) -> np.ndarray:
        effects = np.zeros((len(lines), len(environments)))
        for part in blocks(len(lines), VALUES_PER_UNIT * len(environments)):
            features = self._network_input(lines[part], environments, inputs)
            # List every pair of a line in this block and an environment.
            rows, columns = (codes.ravel() for codes in np.indices(effects[part].shape))
            effects[part] = self._mean_of(self.members, features, rows, columns).reshape(effects[part].shape)
            if self.replaced_slopes is not None:
                effects[part] -= (features.lines.numpy() @ self.replaced_slopes)[:, None]
        return self.share * effects

    @torch.no_grad()
    def new_levels(self, environments: pd.Index, inputs: Inputs) -> np.ndarray | None:
        """Predict the environments' means in the trait's unit, or return None if the architecture cannot.

        The environment "" gets the mean of the training environments.
        """
        predicts_levels = type(self.members[0]).levels is not Architecture.levels
        if not predicts_levels:
            return None
        no_lines = self.kernels.lines.names[:0]
        features = self._network_input(no_lines, environments, inputs)
        levels = np.mean([np.asarray(member.levels(features)) for member in self.members], axis=0)
        return np.where(environments == "", self.kernels.report.mean, self.level_mean + self.level_spread * levels)

    @torch.no_grad()
    def attention(self, environments: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        """Tabulate the attention weights by member, environment, item and window, or return None if there are none.

        An item is a weather variable or a region of the genome, and the column `axis` says which.
        """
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
        facts |= {"share": self.share, "is_of_format_1": self.is_of_format_1}
        arrays = {
            f"weights.{name}": tensor.numpy() for name, tensor in nn.ModuleList(self.members).state_dict().items()
        }
        if self.replaced_slopes is not None:
            arrays["replaced_slopes"] = self.replaced_slopes
        shapes = {name: list(tensor.shape) for name, tensor in vars(self.example).items()}
        return State(facts | {"shapes": shapes}, arrays | {"standard_levels": self.levels, "zones": self.zones})

    def restore_learned(self, state: State) -> None:
        facts = state.facts
        self.levels = state.arrays["standard_levels"]
        self.zones = state.arrays["zones"]
        self.level_mean = facts["level_mean"]
        self.level_spread = facts["level_spread"]
        self.n_traits = facts["n_traits"]
        self.share = facts["share"]
        self.replaced_slopes = state.arrays.get("replaced_slopes")
        self.is_of_format_1 = facts["is_of_format_1"]
        self.example = Features(**{name: torch.zeros(shape) for name, shape in facts["shapes"].items()})
        self.members = [self._network().eval() for _ in range(self.n_members)]
        ensemble = nn.ModuleList(self.members)
        weights = state.arrays_under("weights.")
        if self.is_of_format_1:
            weights = format_1.completed(ensemble, weights)
        ensemble.load_state_dict(
            {name: torch.tensor(weights[name]).view_as(tensor) for name, tensor in ensemble.state_dict().items()}
        )


def _occasions(cells: Cells, inputs: Inputs) -> np.ndarray:
    """Number the location-seasons, and return each cell's."""
    return pd.factorize(inputs.environments.facts(cells.environments)["occasion"])[0][cells.columns]


def _climate(weather: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Return each environment's weather averaged over the season, beside its soil and management."""
    return np.hstack([weather.mean(axis=1), ground])


def _helper_targets(records: pd.DataFrame, cells: Cells, use_of_kernels: UseOfKernels) -> list[np.ndarray]:
    """Return each helper trait's value by cell, with NaN where it is missing.

    A helper is any trait but that of the first record. Its values are standardised within environments. Networks that
    start from the kernels learn only G×E, so for them each line's mean is subtracted.
    """
    wanted = pd.MultiIndex.from_arrays([cells.lines[cells.rows], cells.environments[cells.columns]])
    effects = []
    for _, rows in records[records["trait"] != records["trait"].iloc[0]].groupby("trait"):
        values = cell_means(rows)["value"]
        by_environment = values.groupby("environment")
        values = (values - by_environment.transform("mean")) / by_environment.transform("std").replace(0, np.nan)
        if use_of_kernels == "start":
            values = values - values.groupby("line").transform("mean")
        effects.append(values.reindex(wanted).to_numpy())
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
    architecture = performer.Performer
    by_region = True


class StageLSTM(Networks):
    architecture = stages.StageLSTM
    several_traits = True
