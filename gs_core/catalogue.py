"""Every model by name. Pages, the command line and the tests know models only from here."""

import importlib
import math
from collections.abc import Mapping
from dataclasses import dataclass

from gs_core.data.errors import InputError, listed, quoted
from gs_core.models.contract import Model
from gs_core.models.family_mean import FAMILY_MEAN

RELIABILITY, MARKER_EFFECTS, GPU, NON_ADDITIVE = "reliability", "marker effects", "gpu", "non-additive"


@dataclass(frozen=True)
class Setting:
    """A number, whole if its default is."""

    name: str
    label: str
    default: float
    low: float
    high: float
    help: str

    def check(self, given: float | str, model: str) -> float:
        whole = isinstance(self.default, int)
        try:
            value = float(given)
        except ValueError:
            value = math.nan
        if not self.low <= value <= self.high or (whole and not value.is_integer()):
            raise InputError(
                f"{model}.{self.name} must be a {'whole ' if whole else ''}number from {self.low:g} to "
                f"{self.high:g}, not {quoted(str(given))}."
            )
        return int(value) if whole else value


@dataclass(frozen=True)
class Entry:
    """`cost` is the rough time of a fit beside GBLUP's, and shares out the progress bar."""

    name: str
    title: str
    description: str
    paper: str
    implementation: str
    needs: tuple[str, ...] = ("genotypes",)
    abilities: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()
    cost: float = 1.0

    def complete(self, given: Mapping[str, float | str]) -> dict[str, float]:
        """All settings, checked, with defaults for those not given."""
        known = {setting.name: setting for setting in self.settings}
        for name in given.keys() - known.keys():
            choices = f"Choose from {listed(known, 20)}." if known else "It has none."
            raise InputError(f"The model {self.name} has no setting {quoted(name)}. {choices}")
        return {name: setting.check(given.get(name, setting.default), self.name) for name, setting in known.items()}

    def build(self, given: Mapping[str, float | str] | None = None) -> Model:
        module, _, name = self.implementation.rpartition(".")
        return getattr(importlib.import_module(f"gs_core.models.{module}"), name)(**self.complete(given or {}))


TRAINING = (
    Setting("learning_rate", "Learning rate", 3e-4, 1e-6, 0.1, "The size of each training step."),
    Setting("weight_decay", "Weight decay", 0.1, 0, 10, "How hard the weights are pulled towards zero."),
    Setting("batch_size", "Batch size", 64, 4, 8192, "Lines seen in each training step."),
    Setting("max_epochs", "Most epochs", 200, 1, 5000, "The most passes over the training lines."),
    Setting("patience", "Patience", 15, 1, 500, "Training stops after this many epochs without gain."),
)

ENTRIES = (
    Entry(
        "gblup",
        "GBLUP",
        "The standard. Lines that share markers are expected to perform alike. Fast, and hard to beat.",
        "VanRaden (2008), J. Dairy Sci. 91:4414",
        "kernel.additive.GBLUP",
        abilities=(RELIABILITY, MARKER_EFFECTS),
    ),
    Entry(
        "rrblup",
        "RR-BLUP",
        "Gives every marker a small effect and adds them up. It ranks lines exactly as GBLUP does.",
        "Meuwissen, Hayes and Goddard (2001), Genetics 157:1819",
        "kernel.additive.RRBLUP",
        abilities=(RELIABILITY, MARKER_EFFECTS),
    ),
    Entry(
        "rkhs",
        "RKHS",
        "Like GBLUP, but close relatives count for more, which can capture interactions between genes.",
        "Gianola and van Kaam (2008), Genetics 178:2289",
        "kernel.gaussian.RKHS",
        abilities=(RELIABILITY, NON_ADDITIVE),
        settings=(Setting("bandwidth", "Bandwidth", 2.0, 0.05, 20, "Higher values heed only close relatives."),),
    ),
    Entry(
        "mlp",
        "Neural network",
        "The mean of several small networks that learn from the markers. Slower, and gives no reliabilities.",
        "Gianola, Okut, Weigel and Rosa (2011), BMC Genetics 12:87",
        "nets.mlp.MLP",
        abilities=(GPU, NON_ADDITIVE),
        settings=(
            Setting("members", "Networks", 5, 1, 50, "Networks trained from different seeds, then averaged."),
            Setting("layers", "Hidden layers", 2, 1, 8, "Layers between the markers and the prediction."),
            Setting("units", "Units in a layer", 128, 2, 2048, "The width of each hidden layer."),
            Setting("dropout", "Dropout", 0.3, 0, 0.9, "The share of markers and units hidden in each step."),
            *TRAINING,
        ),
        cost=25,
    ),
)
CATALOGUE = {entry.name: entry for entry in ENTRIES}


def find_model(name: str) -> Entry:
    if name.casefold() not in CATALOGUE:
        raise InputError(f"There is no model {quoted(name)}. Choose from {listed(CATALOGUE, 50)}.")
    return CATALOGUE[name.casefold()]


def title_of(name: str) -> str:
    return "Family mean" if name == FAMILY_MEAN else CATALOGUE[name].title
