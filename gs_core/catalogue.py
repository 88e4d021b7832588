"""Every model by name. Pages, the command line and the tests know models only from here."""

import importlib
import math
from collections.abc import Mapping
from dataclasses import dataclass

from gs_core.data.errors import InputError, listed, quoted
from gs_core.models.contract import Model
from gs_core.models.family_mean import FAMILY_MEAN

RELIABILITY, MARKER_EFFECTS, GPU, NON_ADDITIVE = "reliability", "marker effects", "gpu", "non-additive"
BY_ENVIRONMENT, USES_WEATHER, ATTENTION = "by environment", "weather", "attention maps"
SEVERAL_TRAITS, LEVELS = "several traits", "means of new environments"
MAIN_EFFECT, NO_WEATHER = "main-effect-gblup", "-no-weather"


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
    """`cost` is the rough time of a fit beside GBLUP's, and shares out the progress bar.

    `needs` may hold genotypes, relationships (from genotypes or a ready matrix), environments (several) and weather.
    Pages fold away what is not `featured`.
    """

    name: str
    title: str
    description: str
    paper: str
    implementation: str
    needs: tuple[str, ...] = ("genotypes",)
    abilities: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()
    cost: float = 1.0
    featured: bool = True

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

ACROSS_TRAINING = (
    Setting("members", "Networks", 5, 1, 50, "Networks trained from different seeds, then averaged."),
    Setting("units", "Units", 8, 2, 256, "The size of the summary of a season."),
    Setting("shrinkage", "Shrinkage", 10.0, 0, 1e4, "How hard the lines' responses are pulled towards zero."),
    Setting("noise", "Noise on the weather", 0.5, 0, 3, "Added in training, in standard deviations."),
    Setting("learning_rate", "Learning rate", 0.01, 1e-6, 0.3, "The size of each training step."),
    Setting("weight_decay", "Weight decay", 0.1, 0, 10, "How hard the weights are pulled towards zero."),
    Setting("batch_size", "Batch size", 16384, 4, 1_000_000, "Records seen in each training step."),
    Setting("max_epochs", "Most epochs", 200, 1, 5000, "The most passes over the training records."),
    Setting("patience", "Patience", 25, 1, 500, "Training stops after this many epochs without gain."),
)


def _network(
    name: str, title: str, description: str, paper: str, kind: str, *abilities: str, markers: bool = False
) -> Entry:
    needs = (*["genotypes"] * markers, "environments", "weather")
    abilities = (BY_ENVIRONMENT, USES_WEATHER, GPU, NON_ADDITIVE, *abilities)
    return Entry(
        name,
        title,
        description,
        paper,
        f"across.networks.{kind}",
        needs,
        abilities,
        ACROSS_TRAINING,
        12,
        ATTENTION in abilities,
    )


ENTRIES = (
    Entry(
        "gblup",
        "GBLUP",
        "The standard. Lines that share markers are expected to perform alike. Fast, and hard to beat.",
        "VanRaden (2008), J. Dairy Sci. 91:4414",
        "kernel.additive.GBLUP",
        ("relationships",),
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
    Entry(
        "reaction-norm",
        "Reaction norm",
        "Related lines respond alike to similar places, weather and soil. The first choice for many environments.",
        "Jarquín et al. (2014), Theor. Appl. Genet. 127:595",
        "across.reaction_norm.ReactionNorm",
        ("genotypes", "environments"),
        (BY_ENVIRONMENT, USES_WEATHER, GPU, NON_ADDITIVE),
        cost=3,
    ),
    _network(
        "dual-attention",
        "Dual attention",
        "A network that learns which weather, in which weeks, changes the ranking, and shows it as a map.",
        "Gangopadhyay et al. (2020)",
        "DualAttention",
        ATTENTION,
    ),
    _network(
        "cross-attention",
        "Cross-attention",
        "A network in which each region of the genome heeds its own weeks of the season, shown as a map.",
        "Sharma et al. (2022)",
        "CrossAttention",
        ATTENTION,
        markers=True,
    ),
    Entry(
        "marker-environment",
        "Marker × environment",
        "GBLUP in which each marker has a common effect, and one of its own in each environment. It uses no weather.",
        "Lopez-Cruz et al. (2015), G3 5:569",
        "across.reaction_norm.MarkerByEnvironment",
        ("genotypes", "environments"),
        (BY_ENVIRONMENT, GPU),
        cost=2,
        featured=False,
    ),
    Entry(
        "weather-boosting",
        "Boosting with weather",
        "Many small decision trees on components of the markers, weather and soil.",
        "Friedman (2001), Ann. Statist. 29:1189",
        "across.boosting.Boosting",
        ("genotypes", "environments", "weather"),
        (BY_ENVIRONMENT, USES_WEATHER, NON_ADDITIVE),
        (
            Setting("trees", "Trees", 150, 1, 5000, "Each corrects those before it."),
            Setting("learning_rate", "Learning rate", 0.03, 1e-4, 1, "The share of each tree that is kept."),
            Setting("depth", "Depth", 4, 2, 12, "The most splits from a tree's root to a leaf."),
        ),
        cost=4,
        featured=False,
    ),
    _network(
        "multitrait-mlp",
        "Multi-trait MLP",
        "Dense layers that learn the responses of all the chosen traits together.",
        "Montesinos-López et al. (2019)",
        "MultiTraitMLP",
        SEVERAL_TRAITS,
        markers=True,
    ),
    _network(
        "residual-mlp",
        "Deep residual MLP",
        "21 dense layers, and a small forecaster for the weeks whose weather is unknown.",
        "Khaki and Wang (2019)",
        "ResidualMLP",
        markers=True,
    ),
    _network(
        "cluster-lstm",
        "LSTM with clusters",
        "Reads the season week by week, for clusters of lines and maturity groups.",
        "Shook et al. (2020)",
        "ClusterLSTM",
    ),
    _network(
        "location-lstm",
        "LSTM by location",
        "An attention LSTM with an output layer for each location.",
        "Lin et al. (2020)",
        "LocationLSTM",
        LEVELS,
    ),
    _network(
        "region-lstm",
        "LSTM by region",
        "An attention LSTM with soil, and an output layer for each cluster of environments.",
        "Zhong et al. (2022)",
        "RegionLSTM",
        LEVELS,
    ),
    _network(
        "cnn-rnn",
        "CNN-RNN",
        "Sums up each season, and reads a location's earlier years in order.",
        "Khaki et al. (2020)",
        "ConvolutionRNN",
        LEVELS,
    ),
    _network(
        "cnn-mlp",
        "CNN-MLP",
        "Convolutions on the weather, joined to markers, soil and management by dense layers.",
        "Washburn et al. (2021)",
        "ConvolutionMLP",
        markers=True,
    ),
    _network(
        "performer",
        "Performer",
        "Self-attention along the genome and along the season.",
        "Måløy et al. (2021)",
        "Performer",
        markers=True,
    ),
    _network(
        "stage-lstm",
        "Growth-stage LSTM",
        "For traits that are days to a stage, such as heading: learns how weather speeds development.",
        "McCormick et al. (2021)",
        "StageLSTM",
        LEVELS,
        SEVERAL_TRAITS,
    ),
)
CATALOGUE = {entry.name: entry for entry in ENTRIES}
# What the models are measured against. Nobody chooses these.
BASELINES = {
    FAMILY_MEAN: Entry(FAMILY_MEAN, "Family mean", "", "", "family_mean.FamilyMean"),
    MAIN_EFFECT: Entry(MAIN_EFFECT, "Main-effect GBLUP", "", "", "across.reaction_norm.MainEffect"),
}


def find_model(name: str) -> Entry:
    if name.casefold() not in CATALOGUE:
        raise InputError(f"There is no model {quoted(name)}. Choose from {listed(CATALOGUE, 50)}.")
    return CATALOGUE[name.casefold()]


def title_of(name: str) -> str:
    if name.endswith(NO_WEATHER):
        return f"{title_of(name.removesuffix(NO_WEATHER))}, no weather"
    return (CATALOGUE | BASELINES)[name].title
