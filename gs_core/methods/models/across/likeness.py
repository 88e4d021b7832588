"""Kernels between any lines or environments and those that a model was trained on.

Environment kernels are of two sorts. MAIN is all ones, and ENVIRONMENT, LOCATION, YEAR and OCCASION (the location in
one season) are 1 where two environments share that label. WEATHER and GROUND (soil and management) are linear kernels
of standardised covariates. Of the line kernels, LINE is the identity.
"""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from gs_core.domain.environments import Environments
from gs_core.domain.genotypes import Genotypes
from gs_core.methods.genetics.matrix import MarkerMatrix, MarkerRows
from gs_core.methods.models.contract import Inputs, State, panel_state, restore_panel
from gs_core.methods.models.kernel.additive import GBLUP
from gs_core.methods.models.kernel.gaussian import RKHS
from gs_core.methods.weather.scaling import Scaling

ADDITIVE = "additive"
GAUSSIAN = "gaussian"
LINE = "line"
MAIN = "main"
ENVIRONMENT = "environment"
LOCATION = "location"
YEAR = "year"
WEATHER = "weather"
GROUND = "soil"
OCCASION = "place and time"
MARKER_KERNELS = {ADDITIVE: GBLUP(), GAUSSIAN: RKHS(bandwidth=2)}


@dataclass(frozen=True, eq=False)
class LineKernels:
    """Kernels with the training lines, `names`. Without `markers`, all lines are unrelated."""

    names: pd.Index
    markers: MarkerRows | None

    @classmethod
    def learn(cls, names: pd.Index, inputs: Inputs) -> "LineKernels":
        return cls(names, None if inputs.genotypes is None else inputs.markers.select(names))

    def rows_for(self, names: pd.Index, inputs: Inputs) -> MarkerRows | None:
        """Return these lines' genotypes on the training panel, or None if the model has no markers."""
        return None if self.markers is None else inputs.markers_on(self.markers.matrix.panel).select(names)

    def kernel(self, kind: str, lines: MarkerRows | None) -> np.ndarray:
        """Return a kernel as lines × training lines, scaled so that its diagonal averages about 1."""
        assert self.markers is not None and lines is not None
        panel = self.markers.matrix.panel
        kernel = MARKER_KERNELS[kind].kernel(lines, self.markers)
        if kind == ADDITIVE:
            kernel *= panel.vanraden_scale / panel.variances.sum()
        return kernel

    def state(self) -> State:
        if self.markers is None:
            return State({"lines": list(self.names)}, {})
        panel = panel_state(self.markers.matrix.panel)
        return State({**panel.facts, "lines": list(self.names)}, {**panel.arrays, "dosages": self.markers.dosages()})

    @classmethod
    def restore(cls, state: State) -> "LineKernels":
        lines = tuple(state.facts["lines"])
        if "dosages" not in state.arrays:
            return cls(pd.Index(lines), None)
        panel = restore_panel(state)
        genotypes = Genotypes(lines, panel.markers, state.arrays["dosages"], panel.ploidy, panel.counted_alleles)
        return cls(pd.Index(lines), MarkerMatrix(genotypes, panel).select(lines))


@dataclass(frozen=True, eq=False)
class EnvironmentKernels:
    """Kernels with the training environments.

    `labels` and `features` are those of the training environments, by kernel. A label of "" is unknown.
    """

    names: pd.Index
    scaling: Scaling
    labels: dict[str, list[str]]
    features: dict[str, np.ndarray]

    @classmethod
    def learn(cls, names: pd.Index, environments: Environments) -> "EnvironmentKernels":
        scaling = Scaling.learn(environments, names)
        return cls(names, scaling, _labels(names, environments), _features(names, environments, scaling))

    @property
    def kinds(self) -> list[str]:
        """The kernels that can be told apart from the main effect and from each other.

        A label gets a kernel only if it has at least two values, and some environments share a value.
        """
        kinds = [MAIN]
        if len(self.names) > 1:
            kinds.append(ENVIRONMENT)
        for kind in (LOCATION, YEAR, OCCASION):
            known = [label for label in self.labels[kind] if label]
            if 1 < len(set(known)) < len(known):
                kinds.append(kind)
        return kinds + [kind for kind, values in self.features.items() if values.any()]

    def kernels(self, names: pd.Index, environments: Environments) -> dict[str, np.ndarray]:
        """Return each kernel as the named environments × training environments.

        The name "" stands for the average training environment, and gets the mean of the training environments' rows.
        """
        trained = self.among_training()
        given = self._kernels(_labels(names, environments), _features(names, environments, self.scaling))
        return {
            kind: np.where((names == "")[:, None], trained[kind].mean(axis=0), rows) for kind, rows in given.items()
        }

    def among_training(self) -> dict[str, np.ndarray]:
        return self._kernels(self.labels, self.features)

    def _kernels(self, labels: dict[str, list[str]], features: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Build the kernels of some environments with the training environments, from their labels and covariates."""
        kernels = {MAIN: np.ones((len(labels[ENVIRONMENT]), len(self.names)))}
        for kind, trained in self.labels.items():
            is_same = np.array(labels[kind], object)[:, None] == np.array(trained, object)
            kernels[kind] = (is_same & (np.array(trained) != "")).astype(float)
        for kind, known in self.features.items():
            # Scaled so that the diagonal averages 1 among the training environments.
            kernels[kind] = features[kind] @ known.T / (np.sum(known**2) / len(known) or 1)
        return {kind: kernels[kind] for kind in self.kinds}

    def state(self) -> State:
        scaling = asdict(self.scaling)
        arrays = {}
        for name in list(scaling):
            if isinstance(scaling[name], np.ndarray):
                arrays[f"scaling.{name}"] = scaling.pop(name)
        arrays |= {f"features.{kind}": values for kind, values in self.features.items()}
        return State({"labels": self.labels, "scaling": scaling}, arrays)

    @classmethod
    def restore(cls, state: State) -> "EnvironmentKernels":
        named: dict = {name: tuple(values) for name, values in state.facts["scaling"].items()}
        named |= state.arrays_under("scaling.")
        scaling = Scaling(**named)
        labels = state.facts["labels"]
        features = state.arrays_under("features.")
        return cls(pd.Index(labels[ENVIRONMENT]), scaling, labels, {kind: features[kind] for kind in (WEATHER, GROUND)})


def _labels(names: pd.Index, environments: Environments) -> dict[str, list[str]]:
    facts = environments.facts(names)
    # A past season is a weather scenario for a future year, so it must not share the past year's effect.
    years = ["" if np.isnan(year) else f"{year:.0f}" for year in facts["year"].mask(facts["past_season"].eq(True))]
    return {ENVIRONMENT: list(names), LOCATION: list(facts["location"]), YEAR: years, OCCASION: list(facts["occasion"])}


def _features(names: pd.Index, environments: Environments, scaling: Scaling) -> dict[str, np.ndarray]:
    return {WEATHER: scaling.flat_weather(environments, names), GROUND: scaling.ground(environments, names)}
