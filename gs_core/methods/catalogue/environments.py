"""Models across environments."""

from gs_core.methods.catalogue.entry import (
    ATTENTION,
    BY_ENVIRONMENT,
    GPU,
    LEVELS,
    NON_ADDITIVE,
    SEVERAL_TRAITS,
    USES_WEATHER,
    Effort,
    Entry,
)
from gs_core.methods.catalogue.settings import RealNumber, WholeNumber

ACROSS_TRAINING = (
    WholeNumber(
        "members", "Networks", default=5, low=1, high=50, help="Networks trained from different seeds, then averaged."
    ),
    WholeNumber("units", "Units", default=8, low=2, high=256, help="The size of the summary of a season."),
    RealNumber(
        "shrinkage",
        "Shrinkage",
        default=10.0,
        low=0,
        high=1e4,
        help="How hard the lines' responses are pulled towards zero.",
    ),
    RealNumber(
        "noise", "Noise on the weather", default=0.5, low=0, high=3, help="Added in training, in standard deviations."
    ),
    RealNumber(
        "learning_rate", "Learning rate", default=0.01, low=1e-6, high=0.3, help="The size of each training step."
    ),
    RealNumber(
        "weight_decay",
        "Weight decay",
        default=0.1,
        low=0,
        high=10,
        help="How hard the weights are pulled towards zero.",
    ),
    WholeNumber(
        "batch_size", "Batch size", default=16384, low=4, high=1_000_000, help="Records seen in each training step."
    ),
    WholeNumber(
        "max_epochs", "Most epochs", default=200, low=1, high=5000, help="The most passes over the training records."
    ),
    WholeNumber(
        "patience", "Patience", default=25, low=1, high=500, help="Training stops after this many epochs without gain."
    ),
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
        f"models.across.networks.{kind}",
        needs,
        abilities,
        ACROSS_TRAINING,
        Effort(3, records=0.7, pair=12, record=4500),
    )


ENTRIES = (
    Entry(
        "reaction-norm",
        "Reaction norm",
        "Related lines respond alike to similar places, weather and soil. The first choice for many environments.",
        "Jarquín et al. (2014), Theor. Appl. Genet. 127:595",
        "models.across.reaction_norm.ReactionNorm",
        ("genotypes", "environments"),
        (BY_ENVIRONMENT, USES_WEATHER, GPU, NON_ADDITIVE),
        effort=Effort(1, records=0.25, pair=12, record=4500),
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
        "models.across.reaction_norm.MarkerByEnvironment",
        ("genotypes", "environments"),
        (BY_ENVIRONMENT, GPU),
        effort=Effort(0.5, records=0.15, pair=12, record=4500),
    ),
    Entry(
        "weather-boosting",
        "Boosting with weather",
        "Many small decision trees on components of the markers, weather and soil.",
        "Friedman (2001), Ann. Statist. 29:1189",
        "models.across.boosting.Boosting",
        ("genotypes", "environments", "weather"),
        (BY_ENVIRONMENT, USES_WEATHER, NON_ADDITIVE),
        (
            WholeNumber("trees", "Trees", default=150, low=1, high=5000, help="Each corrects those before it."),
            RealNumber(
                "learning_rate",
                "Learning rate",
                default=0.03,
                low=1e-4,
                high=1,
                help="The share of each tree that is kept.",
            ),
            WholeNumber(
                "depth", "Depth", default=4, low=2, high=12, help="The most splits from a tree's root to a leaf."
            ),
        ),
        effort=Effort(1, records=0.6, pair=12, record=4500),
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
