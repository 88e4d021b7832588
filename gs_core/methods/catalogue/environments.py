"""Models across environments."""

from typing import get_args

from gs_core.domain.messages import phrase
from gs_core.methods.catalogue.effort import Effort
from gs_core.methods.catalogue.entry import (
    ATTENTION,
    BY_ENVIRONMENT,
    GPU,
    LEVELS,
    NON_ADDITIVE,
    SEVERAL_TRAITS,
    USES_WEATHER,
    Entry,
)
from gs_core.methods.catalogue.settings import Choice, RealNumber, WholeNumber
from gs_core.methods.models.choices import UseOfKernels

ACROSS_TRAINING = (
    Choice(
        "kernels",
        phrase("Use of the kernels"),
        default="blend",
        choices=get_args(UseOfKernels),
        help=phrase(
            "Blend: the network learns everything by itself, and is then averaged with the reaction norm's kernels. "
            "Start: it learns only what the kernels leave. None: the network alone."
        ),
    ),
    WholeNumber(
        "members",
        phrase("Networks"),
        default=5,
        low=1,
        high=50,
        help=phrase("Networks trained from different seeds, then averaged."),
    ),
    WholeNumber(
        "units", phrase("Units"), default=8, low=2, high=256, help=phrase("The size of the summary of a season.")
    ),
    RealNumber(
        "shrinkage",
        phrase("Shrinkage"),
        default=30.0,
        low=0,
        high=1e4,
        help=phrase("How hard the lines' responses are pulled towards zero."),
    ),
    RealNumber(
        "noise",
        phrase("Noise on the weather"),
        default=0.7,
        low=0,
        high=3,
        help=phrase("Added in training, in standard deviations."),
    ),
    RealNumber(
        "learning_rate",
        phrase("Learning rate"),
        default=0.01,
        low=1e-6,
        high=0.3,
        help=phrase("The size of each training step."),
    ),
    RealNumber(
        "weight_decay",
        phrase("Weight decay"),
        default=0.1,
        low=0,
        high=10,
        help=phrase("How hard the weights are pulled towards zero."),
    ),
    WholeNumber(
        "batch_size",
        phrase("Batch size"),
        default=16384,
        low=4,
        high=1_000_000,
        help=phrase("Records seen in each training step."),
    ),
    WholeNumber(
        "max_epochs",
        phrase("Most epochs"),
        default=200,
        low=1,
        high=5000,
        help=phrase("The most passes over the training records."),
    ),
    WholeNumber(
        "patience",
        phrase("Patience"),
        default=25,
        low=1,
        high=500,
        help=phrase("Training stops after this many epochs without gain."),
    ),
)


def _network(
    *,
    name: str,
    title: str,
    description: str,
    paper: str,
    class_name: str,
    abilities: tuple[str, ...] = (),
    needs_markers: bool = False,
    record_seconds: float = 0.7,
) -> Entry:
    """Make the entry of a network on the weather, which has the `abilities` beside those of all such networks."""
    return Entry(
        name=name,
        title=title,
        description=description,
        paper=paper,
        implementation=f"models.across.networks.{class_name}",
        needs=("genotypes", "environments", "weather") if needs_markers else ("environments", "weather"),
        abilities=(BY_ENVIRONMENT, USES_WEATHER, GPU, NON_ADDITIVE, *abilities),
        settings=ACROSS_TRAINING,
        effort=Effort(fixed_seconds=3, record_seconds=record_seconds, pair_bytes=12, record_bytes=4500),
    )


ENTRIES = (
    Entry(
        name="reaction-norm",
        title=phrase("Reaction norm"),
        description=phrase(
            "Related lines respond alike to similar places, weather and soil. The first choice for many environments."
        ),
        paper="Jarquín et al. (2014), Theor. Appl. Genet. 127:595",
        implementation="models.across.reaction_norm.ReactionNorm",
        needs=("genotypes", "environments"),
        abilities=(BY_ENVIRONMENT, USES_WEATHER, GPU, NON_ADDITIVE),
        effort=Effort(fixed_seconds=1, record_seconds=0.25, pair_bytes=12, record_bytes=4500),
    ),
    _network(
        name="dual-attention",
        title=phrase("Dual attention"),
        description=phrase(
            "A network that learns which weather, in which weeks, changes the ranking, and shows it as a map."
        ),
        paper="Gangopadhyay et al. (2020)",
        class_name="DualAttention",
        abilities=(ATTENTION,),
    ),
    _network(
        name="cross-attention",
        title=phrase("Cross-attention"),
        description=phrase("A network in which each region of a line's genome heeds its own weeks, shown as a map."),
        paper="Sharma et al. (2022)",
        class_name="CrossAttention",
        record_seconds=1.8,
        abilities=(ATTENTION,),
        needs_markers=True,
    ),
    Entry(
        name="marker-environment",
        title=phrase("Marker × environment"),
        description=phrase(
            "GBLUP in which each marker has a common effect, and one of its own in each environment. It uses no "
            "weather."
        ),
        paper="Lopez-Cruz et al. (2015), G3 5:569",
        implementation="models.across.reaction_norm.MarkerByEnvironment",
        needs=("genotypes", "environments"),
        abilities=(BY_ENVIRONMENT, GPU),
        effort=Effort(fixed_seconds=0.5, record_seconds=0.15, pair_bytes=12, record_bytes=4500),
    ),
    Entry(
        name="weather-boosting",
        title=phrase("Boosting with weather"),
        description=phrase("Many small decision trees on components of the markers, weather and soil."),
        paper="Friedman (2001), Ann. Statist. 29:1189",
        implementation="models.across.boosting.Boosting",
        needs=("genotypes", "environments", "weather"),
        abilities=(BY_ENVIRONMENT, USES_WEATHER, NON_ADDITIVE),
        settings=(
            WholeNumber(
                "trees", phrase("Trees"), default=150, low=1, high=5000, help=phrase("Each corrects those before it.")
            ),
            RealNumber(
                "learning_rate",
                phrase("Learning rate"),
                default=0.03,
                low=1e-4,
                high=1,
                help=phrase("The share of each tree that is kept."),
            ),
            WholeNumber(
                "depth",
                phrase("Depth"),
                default=4,
                low=2,
                high=12,
                help=phrase("The most splits from a tree's root to a leaf."),
            ),
        ),
        effort=Effort(fixed_seconds=1, record_seconds=0.6, pair_bytes=12, record_bytes=4500),
    ),
    _network(
        name="multitrait-mlp",
        title=phrase("Multi-trait MLP"),
        description=phrase("Dense layers that learn the responses of all the chosen traits together."),
        paper="Montesinos-López et al. (2019)",
        class_name="MultiTraitMLP",
        abilities=(SEVERAL_TRAITS,),
        needs_markers=True,
    ),
    _network(
        name="residual-mlp",
        title=phrase("Deep residual MLP"),
        description=phrase("21 dense layers, and a small forecaster for the weeks whose weather is unknown."),
        paper="Khaki and Wang (2019)",
        class_name="ResidualMLP",
        record_seconds=1.2,
        needs_markers=True,
    ),
    _network(
        name="cluster-lstm",
        title=phrase("LSTM with clusters"),
        description=phrase("Reads the season week by week, for clusters of lines and maturity groups."),
        paper="Shook et al. (2020)",
        class_name="ClusterLSTM",
    ),
    _network(
        name="location-lstm",
        title=phrase("LSTM by location"),
        description=phrase("An attention LSTM with an output layer for each location."),
        paper="Lin et al. (2020)",
        class_name="LocationLSTM",
        abilities=(LEVELS,),
    ),
    _network(
        name="region-lstm",
        title=phrase("LSTM by region"),
        description=phrase("An attention LSTM with soil, and an output layer for each cluster of environments."),
        paper="Zhong et al. (2022)",
        class_name="RegionLSTM",
        abilities=(LEVELS,),
    ),
    _network(
        name="cnn-rnn",
        title=phrase("CNN-RNN"),
        description=phrase("Sums up each season, and reads a location's earlier years in order."),
        paper="Khaki et al. (2020)",
        class_name="ConvolutionRNN",
        abilities=(LEVELS,),
    ),
    _network(
        name="cnn-mlp",
        title=phrase("CNN-MLP"),
        description=phrase("Convolutions on the weather, joined to markers, soil and management by dense layers."),
        paper="Washburn et al. (2021)",
        class_name="ConvolutionMLP",
        needs_markers=True,
    ),
    _network(
        name="performer",
        title=phrase("Performer"),
        description=phrase("Transformers with linear-time self-attention, along the genome and along the season."),
        paper="Måløy et al. (2021)",
        class_name="Performer",
        record_seconds=1.2,
        needs_markers=True,
    ),
    _network(
        name="stage-lstm",
        title=phrase("Growth-stage LSTM"),
        description=phrase(
            "For traits that are days to a stage, such as heading: learns how weather speeds development."
        ),
        paper="McCormick et al. (2021)",
        class_name="StageLSTM",
        abilities=(LEVELS, SEVERAL_TRAITS),
    ),
)
