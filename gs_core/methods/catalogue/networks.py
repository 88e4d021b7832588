"""Networks on the markers, for one value a line."""

from typing import get_args

from gs_core.domain.messages import phrase
from gs_core.methods.catalogue.effort import Effort
from gs_core.methods.catalogue.entry import GPU, MARKER_MAP, NON_ADDITIVE, Entry
from gs_core.methods.catalogue.settings import Choice, RealNumber, Setting, WholeNumber
from gs_core.methods.models.choices import Encoding

DROPOUT = RealNumber(
    "dropout",
    phrase("Dropout"),
    default=0.3,
    low=0,
    high=0.9,
    help=phrase("The share of markers or units hidden in each step."),
)


def _units(number: int) -> Setting:
    return WholeNumber(
        "units",
        phrase("Units in a layer"),
        default=number,
        low=2,
        high=2048,
        help=phrase("The width of each hidden layer."),
    )


def _training(*, members: int = 5, learning_rate: float = 3e-4, weight_decay: float = 0.1) -> tuple[Setting, ...]:
    """Give the settings that all networks on markers share, with these defaults."""
    return (
        WholeNumber(
            "members",
            phrase("Networks"),
            default=members,
            low=1,
            high=50,
            help=phrase("Networks trained from different seeds, then averaged."),
        ),
        Choice(
            "encoding",
            phrase("Encoding"),
            default="dosage",
            help=phrase("A call as its dosage, a flag for each genotype, or its expected frequency."),
            choices=get_args(Encoding),
        ),
        Choice("poisson", phrase("Poisson loss"), default="no", help=phrase("For traits that are counts.")),
        RealNumber(
            "learning_rate",
            phrase("Learning rate"),
            default=learning_rate,
            low=1e-6,
            high=0.1,
            help=phrase("The size of each training step."),
        ),
        RealNumber(
            "weight_decay",
            phrase("Weight decay"),
            default=weight_decay,
            low=0,
            high=10,
            help=phrase("How hard the weights are pulled towards zero."),
        ),
        WholeNumber(
            "batch_size",
            phrase("Batch size"),
            default=64,
            low=4,
            high=8192,
            help=phrase("Lines seen in each training step."),
        ),
        WholeNumber(
            "max_epochs",
            phrase("Most epochs"),
            default=200,
            low=1,
            high=5000,
            help=phrase("The most passes over the training lines."),
        ),
        WholeNumber(
            "patience",
            phrase("Patience"),
            default=15,
            low=1,
            high=500,
            help=phrase("Training stops after this many epochs without gain."),
        ),
    )


ENTRIES = (
    Entry(
        name="mlp",
        title=phrase("Neural network"),
        description=phrase(
            "The mean of several small networks that learn from the markers. Slower, and gives no reliabilities."
        ),
        paper="Gianola, Okut, Weigel and Rosa (2011), BMC Genetics 12:87",
        implementation="models.nets.markers.MLP",
        abilities=(GPU, NON_ADDITIVE, MARKER_MAP),
        settings=(
            WholeNumber(
                "layers",
                phrase("Hidden layers"),
                default=2,
                low=1,
                high=8,
                help=phrase("Layers between the markers and the prediction."),
            ),
            _units(128),
            DROPOUT,
            *_training(),
        ),
        effort=Effort(fixed_seconds=1, call_seconds=8, call_bytes=10),
    ),
    Entry(
        name="brnn",
        title=phrase("Bayesian-regularised network"),
        description=phrase("A very small network that learns from the data how hard to shrink its weights."),
        paper="Gianola, Okut, Weigel and Rosa (2011), BMC Genetics 12:87",
        implementation="models.nets.markers.BayesianNetwork",
        abilities=(GPU, NON_ADDITIVE, MARKER_MAP),
        settings=(_units(4), *_training(members=3, learning_rate=0.005, weight_decay=0.0)),
        effort=Effort(fixed_seconds=1, call_seconds=3, call_bytes=10),
    ),
    Entry(
        name="deep-belief",
        title=phrase("Deep belief network"),
        description=phrase("First learns the patterns in the markers alone, and then the trait."),
        paper="Rachmatia, Kusuma and Hasibuan (2017)",
        implementation="models.nets.markers.DeepBelief",
        abilities=(GPU, NON_ADDITIVE, MARKER_MAP),
        settings=(_units(64), DROPOUT, *_training(members=3)),
        effort=Effort(fixed_seconds=1, call_seconds=5, call_bytes=10),
    ),
    Entry(
        name="deepgs",
        title=phrase("DeepGS"),
        description=phrase("A convolutional network that reads neighbouring markers together."),
        paper="Ma et al. (2018), Planta 248:1307",
        implementation="models.nets.markers.DeepGS",
        abilities=(GPU, NON_ADDITIVE, MARKER_MAP),
        settings=(DROPOUT, *_training(members=3)),
        effort=Effort(fixed_seconds=1, call_seconds=20, call_bytes=28),
    ),
    Entry(
        name="ensemble-cnn",
        title=phrase("Ensemble CNN"),
        description=phrase("Convolutional networks, each on its own random share of the markers."),
        paper="Jubair and Domaratzki (2019)",
        implementation="models.nets.markers.DeepGS",
        abilities=(GPU, NON_ADDITIVE, MARKER_MAP),
        settings=(
            RealNumber(
                "marker_share",
                phrase("Share of markers"),
                default=0.25,
                low=0.01,
                high=1,
                help=phrase("What each network sees."),
            ),
            DROPOUT,
            *_training(members=8, learning_rate=5e-4),
        ),
        effort=Effort(fixed_seconds=2, call_seconds=20, call_bytes=28),
    ),
    Entry(
        name="dual-cnn",
        title=phrase("Dual-stream CNN"),
        description=phrase("Two streams of convolutions, with a map of the markers that its predictions lean on."),
        paper="Liu et al. (2019), Front. Genet. 10:1091",
        implementation="models.nets.markers.DualCNN",
        abilities=(GPU, NON_ADDITIVE, MARKER_MAP),
        settings=(
            WholeNumber("filters", phrase("Filters"), default=4, low=1, high=64, help=phrase("In each convolution.")),
            DROPOUT,
            *_training(members=3, learning_rate=5e-4),
        ),
        effort=Effort(fixed_seconds=1, call_seconds=30, call_bytes=36),
    ),
    Entry(
        name="transformer",
        title=phrase("Marker transformer"),
        description=phrase("Stretches of the genome attend to each other, which is shown as a map."),
        paper="Jubair et al. (2021), Front. Plant Sci. 12:761402",
        implementation="models.nets.markers.MarkerTransformer",
        abilities=(GPU, NON_ADDITIVE, MARKER_MAP),
        settings=(_units(8), DROPOUT, *_training(members=3, learning_rate=1e-3)),
        effort=Effort(fixed_seconds=2, call_seconds=8, call_bytes=12),
    ),
)
