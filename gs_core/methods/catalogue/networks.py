"""Networks on the markers, for one value a line."""

from typing import get_args

from gs_core.methods.catalogue.entry import GPU, MARKER_MAP, NON_ADDITIVE, Effort, Entry
from gs_core.methods.catalogue.settings import Choice, RealNumber, Setting, WholeNumber
from gs_core.methods.models.choices import Encoding

DROPOUT = RealNumber(
    "dropout", "Dropout", default=0.3, low=0, high=0.9, help="The share of markers or units hidden in each step."
)


def _units(number: int) -> Setting:
    return WholeNumber(
        "units", "Units in a layer", default=number, low=2, high=2048, help="The width of each hidden layer."
    )


def _training(members: int = 5, learning_rate: float = 3e-4, weight_decay: float = 0.1) -> tuple[Setting, ...]:
    return (
        WholeNumber(
            "members",
            "Networks",
            default=members,
            low=1,
            high=50,
            help="Networks trained from different seeds, then averaged.",
        ),
        Choice(
            "encoding",
            "Encoding",
            default="dosage",
            help="A call as its dosage, a flag for each genotype, or its expected frequency.",
            choices=get_args(Encoding),
        ),
        Choice("poisson", "Poisson loss", default="no", help="For traits that are counts."),
        RealNumber(
            "learning_rate",
            "Learning rate",
            default=learning_rate,
            low=1e-6,
            high=0.1,
            help="The size of each training step.",
        ),
        RealNumber(
            "weight_decay",
            "Weight decay",
            default=weight_decay,
            low=0,
            high=10,
            help="How hard the weights are pulled towards zero.",
        ),
        WholeNumber("batch_size", "Batch size", default=64, low=4, high=8192, help="Lines seen in each training step."),
        WholeNumber(
            "max_epochs", "Most epochs", default=200, low=1, high=5000, help="The most passes over the training lines."
        ),
        WholeNumber(
            "patience",
            "Patience",
            default=15,
            low=1,
            high=500,
            help="Training stops after this many epochs without gain.",
        ),
    )


ENTRIES = (
    Entry(
        "mlp",
        "Neural network",
        "The mean of several small networks that learn from the markers. Slower, and gives no reliabilities.",
        "Gianola, Okut, Weigel and Rosa (2011), BMC Genetics 12:87",
        "models.nets.markers.MLP",
        abilities=(
            GPU,
            NON_ADDITIVE,
            MARKER_MAP,
        ),
        settings=(
            WholeNumber(
                "layers",
                "Hidden layers",
                default=2,
                low=1,
                high=8,
                help="Layers between the markers and the prediction.",
            ),
            _units(128),
            DROPOUT,
            *_training(),
        ),
        effort=Effort(1, 8, call=10),
    ),
    Entry(
        "brnn",
        "Bayesian-regularised network",
        "A very small network that learns from the data how hard to shrink its weights.",
        "Gianola, Okut, Weigel and Rosa (2011), BMC Genetics 12:87",
        "models.nets.markers.BayesianNetwork",
        abilities=(
            GPU,
            NON_ADDITIVE,
            MARKER_MAP,
        ),
        settings=(_units(4), *_training(3, 0.02, 0.0)),
        effort=Effort(1, 3, call=10),
    ),
    Entry(
        "deep-belief",
        "Deep belief network",
        "First learns the patterns in the markers alone, and then the trait.",
        "Rachmatia, Kusuma and Hasibuan (2017)",
        "models.nets.markers.DeepBelief",
        abilities=(
            GPU,
            NON_ADDITIVE,
            MARKER_MAP,
        ),
        settings=(_units(64), DROPOUT, *_training(3)),
        effort=Effort(1, 5, call=10),
    ),
    Entry(
        "deepgs",
        "DeepGS",
        "A convolutional network that reads neighbouring markers together.",
        "Ma et al. (2018), Planta 248:1307",
        "models.nets.markers.DeepGS",
        abilities=(
            GPU,
            NON_ADDITIVE,
            MARKER_MAP,
        ),
        settings=(DROPOUT, *_training(3)),
        effort=Effort(1, 20, call=28),
    ),
    Entry(
        "ensemble-cnn",
        "Ensemble CNN",
        "Convolutional networks, each on its own random share of the markers.",
        "Jubair and Domaratzki (2019)",
        "models.nets.markers.DeepGS",
        abilities=(
            GPU,
            NON_ADDITIVE,
            MARKER_MAP,
        ),
        settings=(
            RealNumber(
                "marker_share", "Share of markers", default=0.25, low=0.01, high=1, help="What each network sees."
            ),
            DROPOUT,
            *_training(8, 5e-4),
        ),
        effort=Effort(2, 20, call=28),
    ),
    Entry(
        "dual-cnn",
        "Dual-stream CNN",
        "Two streams of convolutions, with a map of the markers that its predictions lean on.",
        "Liu et al. (2019), Front. Genet. 10:1091",
        "models.nets.markers.DualCNN",
        abilities=(
            GPU,
            NON_ADDITIVE,
            MARKER_MAP,
        ),
        settings=(
            WholeNumber("filters", "Filters", default=4, low=1, high=64, help="In each convolution."),
            DROPOUT,
            *_training(3, 5e-4),
        ),
        effort=Effort(1, 30, call=36),
    ),
    Entry(
        "transformer",
        "Marker transformer",
        "Stretches of the genome attend to each other, which is shown as a map.",
        "Jubair et al. (2021), Front. Plant Sci. 12:761402",
        "models.nets.markers.MarkerTransformer",
        abilities=(
            GPU,
            NON_ADDITIVE,
            MARKER_MAP,
        ),
        settings=(_units(8), DROPOUT, *_training(3, 1e-3)),
        effort=Effort(2, 8, call=12),
    ),
)
