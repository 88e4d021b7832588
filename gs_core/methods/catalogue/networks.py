"""Networks on the markers, for one value a line."""

from gs_core.methods.catalogue.entry import GPU, MARKER_MAP, NON_ADDITIVE, OFF_ON, Effort, Entry, Setting

DROPOUT = Setting("dropout", "Dropout", 0.3, 0, 0.9, "The share of markers or units hidden in each step.")


def _units(number: int) -> Setting:
    return Setting("units", "Units in a layer", number, 2, 2048, "The width of each hidden layer.")


def _training(members: int = 5, learning_rate: float = 3e-4, weight_decay: float = 0.1) -> tuple[Setting, ...]:
    encodings = ("dosage", "one-hot", "frequency")
    return (
        Setting("members", "Networks", members, 1, 50, "Networks trained from different seeds, then averaged."),
        Setting.among(
            "encoding",
            "Encoding",
            encodings,
            "A call as its dosage, a flag for each genotype, or its expected frequency.",
        ),
        Setting.among("poisson", "Poisson loss", OFF_ON, "For traits that are counts."),
        Setting("learning_rate", "Learning rate", learning_rate, 1e-6, 0.1, "The size of each training step."),
        Setting("weight_decay", "Weight decay", weight_decay, 0, 10, "How hard the weights are pulled towards zero."),
        Setting("batch_size", "Batch size", 64, 4, 8192, "Lines seen in each training step."),
        Setting("max_epochs", "Most epochs", 200, 1, 5000, "The most passes over the training lines."),
        Setting("patience", "Patience", 15, 1, 500, "Training stops after this many epochs without gain."),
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
            Setting("layers", "Hidden layers", 2, 1, 8, "Layers between the markers and the prediction."),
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
            Setting("marker_share", "Share of markers", 0.25, 0.01, 1, "What each network sees."),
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
        settings=(Setting("filters", "Filters", 4, 1, 64, "In each convolution."), DROPOUT, *_training(3, 5e-4)),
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
