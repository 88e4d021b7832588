"""Machine learning from libraries."""

from dataclasses import replace

from gs_core.domain.messages import phrase
from gs_core.methods.catalogue.effort import Effort
from gs_core.methods.catalogue.entry import CLASSES, MARKER_EFFECTS, NON_ADDITIVE, Entry
from gs_core.methods.catalogue.settings import Choice, RealNumber, Setting, WholeNumber

CLASSIFY = Choice(
    "classify",
    phrase("Predict classes"),
    default="no",
    help=phrase("The trait's own, if it has up to six values. Else the bottom 30%, middle and top 30%."),
)
BANDWIDTH = RealNumber(
    "bandwidth",
    phrase("Bandwidth"),
    default=1.0,
    low=0.05,
    high=20,
    help=phrase("Higher values heed only close relatives."),
)
LEAF_LINES = WholeNumber(
    "leaf_lines",
    phrase("Lines in a leaf"),
    default=5,
    low=1,
    high=1000,
    help=phrase("The fewest that a branch may end in."),
)
LEARNING_RATE = RealNumber(
    "learning_rate",
    phrase("Learning rate"),
    default=0.03,
    low=1e-4,
    high=1,
    help=phrase("The share of each tree that is kept."),
)
SUPPORT_VECTORS = Effort(fixed_seconds=0.1, call_seconds=0.06, cube_seconds=0.03, sample_seconds=0.8, pair_bytes=14)


def _trees(number: int) -> Setting:
    return WholeNumber(
        "trees", phrase("Trees"), default=number, low=1, high=10_000, help=phrase("More are steadier, and slower.")
    )


def _depth(splits: int) -> Setting:
    return WholeNumber(
        "depth",
        phrase("Depth"),
        default=splits,
        low=1,
        high=20,
        help=phrase("The most splits from a tree's root to a leaf."),
    )


def _marker_share(share: float) -> Setting:
    """Make the setting for the share of markers that a tree model samples, with `share` as its default."""
    return RealNumber(
        "marker_share",
        phrase("Share of markers"),
        default=share,
        low=0.001,
        high=1,
        help=phrase("Drawn at random for each split or tree."),
    )


ENTRIES = (
    Entry(
        name="lasso",
        title=phrase("LASSO"),
        description=phrase("Keeps few markers and drops the rest. Its penalty is tuned."),
        paper="Tibshirani (1996), J. R. Stat. Soc. B 58:267",
        implementation="models.learners.regressions.ElasticNet",
        abilities=(MARKER_EFFECTS,),
        effort=Effort(fixed_seconds=0.1, call_seconds=1, call_bytes=24),
    ),
    Entry(
        name="elastic-net",
        title=phrase("Elastic net"),
        description=phrase("Between LASSO and ridge regression: linked markers are kept together."),
        paper="Friedman, Hastie and Tibshirani (2010), J. Stat. Softw. 33:1",
        implementation="models.learners.regressions.ElasticNet",
        abilities=(MARKER_EFFECTS,),
        settings=(
            RealNumber(
                "lasso_share",
                phrase("Share of LASSO"),
                default=0.1,
                low=0.001,
                high=1,
                help=phrase("The rest of the penalty is ridge."),
            ),
        ),
        effort=Effort(fixed_seconds=0.1, call_seconds=1, call_bytes=24),
    ),
    Entry(
        name="pls",
        title=phrase("Partial least squares"),
        description=phrase("Regresses on a few sums of markers that vary with the trait. Their number is tuned."),
        paper="Wold, Sjöström and Eriksson (2001), Chemom. Intell. Lab. Syst. 58:109",
        implementation="models.learners.regressions.PLS",
        abilities=(MARKER_EFFECTS,),
        effort=Effort(fixed_seconds=0.1, call_seconds=0.5, call_bytes=24),
    ),
    Entry(
        name="svr-linear",
        title=phrase("SVR, linear"),
        description=phrase("Support vectors on additive likeness."),
        paper="Smola and Schölkopf (2004), Stat. Comput. 14:199",
        implementation="models.learners.similarity.SupportVectors",
        abilities=(CLASSES,),
        settings=(CLASSIFY,),
        effort=SUPPORT_VECTORS,
    ),
    Entry(
        name="svr-polynomial",
        title=phrase("SVR, polynomial"),
        description=phrase("Support vectors that also see pairs of markers."),
        paper="Smola and Schölkopf (2004), Stat. Comput. 14:199",
        implementation="models.learners.similarity.SupportVectors",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(
            WholeNumber(
                "degree", phrase("Degree"), default=2, low=2, high=5, help=phrase("How many markers may interact.")
            ),
            CLASSIFY,
        ),
        effort=SUPPORT_VECTORS,
    ),
    Entry(
        name="svr-gaussian",
        title=phrase("SVR, Gaussian"),
        description=phrase("Support vectors that heed close relatives most."),
        paper="Smola and Schölkopf (2004), Stat. Comput. 14:199",
        implementation="models.learners.similarity.SupportVectors",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(BANDWIDTH, CLASSIFY),
        effort=SUPPORT_VECTORS,
    ),
    Entry(
        name="self-training-svm",
        title=phrase("Self-training SVM"),
        description=phrase("Support vectors, trained again with their own predictions for the lines without records."),
        paper="Yao, Zhu and Weigel (2016), Genet. Sel. Evol. 48:84",
        implementation="models.learners.similarity.SelfTraining",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(BANDWIDTH, CLASSIFY),
        effort=Effort(fixed_seconds=0.1, call_seconds=0.2, cube_seconds=0.1, sample_seconds=0.9, pair_bytes=60),
    ),
    Entry(
        name="rbf-network",
        title=phrase("RBF network"),
        description=phrase("Compares a line with typical lines of the training set."),
        paper="González-Camacho et al. (2012), Theor. Appl. Genet. 125:759",
        implementation="models.learners.similarity.RadialBasis",
        abilities=(NON_ADDITIVE,),
        settings=(
            WholeNumber(
                "units", phrase("Units"), default=300, low=2, high=5000, help=phrase("The number of typical lines.")
            ),
            BANDWIDTH,
        ),
        effort=Effort(fixed_seconds=0.3, call_seconds=0.1, cube_seconds=0.01, sample_seconds=0.1, pair_bytes=22),
    ),
    Entry(
        name="decision-tree",
        title=phrase("Decision tree"),
        description=phrase("One tree of yes-or-no questions on markers. Easy to grasp, and seldom accurate."),
        paper="Breiman et al. (1984)",
        implementation="models.learners.trees.DecisionTree",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(_depth(4), LEAF_LINES, CLASSIFY),
        effort=Effort(fixed_seconds=0.02, call_seconds=0.05, call_bytes=8),
    ),
    Entry(
        name="bagging",
        title=phrase("Bagged trees"),
        description=phrase("The mean of trees grown on bootstrap samples of the lines."),
        paper="Breiman (1996), Mach. Learn. 24:123",
        implementation="models.learners.trees.RandomForest",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(_trees(100), LEAF_LINES, CLASSIFY),
        effort=Effort(fixed_seconds=0.2, call_seconds=3, call_bytes=8),
    ),
    Entry(
        name="random-forest",
        title=phrase("Random forest"),
        description=phrase(
            "The mean of many trees, each split chosen among some of the markers. It can find interactions."
        ),
        paper="Breiman (2001), Mach. Learn. 45:5",
        implementation="models.learners.trees.RandomForest",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(_trees(200), _marker_share(0.1), replace(LEAF_LINES, default=3), CLASSIFY),
        effort=Effort(fixed_seconds=0.5, call_seconds=0.8, call_bytes=8),
    ),
    Entry(
        name="rotation-forest",
        title=phrase("Rotation forest"),
        description=phrase("A forest whose trees split on principal components of small groups of markers."),
        paper="Rodríguez, Kuncheva and Alonso (2006), IEEE TPAMI 28:1619",
        implementation="models.learners.trees.RotationForest",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(_trees(100), LEAF_LINES, CLASSIFY),
        effort=Effort(fixed_seconds=0.5, call_seconds=3, call_bytes=8),
    ),
    Entry(
        name="adaboost",
        title=phrase("AdaBoost"),
        description=phrase("Small trees, each trained hardest on the lines that the earlier ones got wrong."),
        paper="Freund and Schapire (1997), J. Comput. Syst. Sci. 55:119",
        implementation="models.learners.trees.AdaBoost",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(_trees(100), _depth(4), _marker_share(0.2), CLASSIFY),
        effort=Effort(fixed_seconds=0.2, call_seconds=1.2, call_bytes=8),
    ),
    Entry(
        name="gradient-boosting",
        title=phrase("Gradient boosting"),
        description=phrase("Small trees, each fitted to what the earlier ones left."),
        paper="Friedman (2001), Ann. Statist. 29:1189",
        implementation="models.learners.trees.GradientBoosting",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(_trees(200), _depth(4), LEARNING_RATE, CLASSIFY),
        effort=Effort(fixed_seconds=0.2, call_seconds=5, call_bytes=8),
    ),
    Entry(
        name="random-boosting",
        title=phrase("Random boosting"),
        description=phrase("Gradient boosting on a small random share of the markers at a time, which is far faster."),
        paper="González-Recio, Jiménez-Montero and Alenda (2013), J. Dairy Sci. 96:614",
        implementation="models.learners.trees.GradientBoosting",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(_trees(200), _depth(4), LEARNING_RATE, _marker_share(0.05), CLASSIFY),
        effort=Effort(fixed_seconds=0.2, call_seconds=0.4, call_bytes=8),
    ),
    Entry(
        name="xgboost",
        title=phrase("XGBoost"),
        description=phrase("Gradient boosting with penalties on its leaves."),
        paper="Chen and Guestrin (2016), KDD 22:785",
        implementation="models.learners.trees.XGBoost",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(_trees(200), _depth(4), LEARNING_RATE, _marker_share(0.3), CLASSIFY),
        effort=Effort(fixed_seconds=0.3, call_seconds=0.8, call_bytes=14),
    ),
    Entry(
        name="logistic",
        title=phrase("Logistic regression"),
        description=phrase("For classes: their odds as a sum of shrunk marker effects."),
        paper="le Cessie and van Houwelingen (1992), Appl. Stat. 41:191",
        implementation="models.learners.regressions.Logistic",
        abilities=(NON_ADDITIVE, CLASSES),
        effort=Effort(fixed_seconds=0.3, call_seconds=2, call_bytes=24),
    ),
    Entry(
        name="naive-bayes",
        title=phrase("Naive Bayes"),
        description=phrase(
            "For classes: takes the most informative markers as independent evidence. Its probabilities are too sure."
        ),
        paper="Long et al. (2007), J. Anim. Breed. Genet. 124:377",
        implementation="models.learners.naive_bayes.NaiveBayes",
        abilities=(NON_ADDITIVE, CLASSES),
        settings=(
            WholeNumber(
                "markers",
                phrase("Markers"),
                default=100,
                low=1,
                high=100_000,
                help=phrase("Those with the largest information gain are kept."),
            ),
        ),
        effort=Effort(fixed_seconds=0.05, call_seconds=0.03, call_bytes=10),
    ),
    Entry(
        name="pnn",
        title=phrase("Probabilistic neural network"),
        description=phrase("For classes: a line belongs where its closest relatives do."),
        paper="González-Camacho et al. (2016), BMC Genomics 17:208",
        implementation="models.learners.similarity.Probabilistic",
        abilities=(NON_ADDITIVE, CLASSES),
        effort=Effort(fixed_seconds=0.05, call_seconds=0.06, cube_seconds=0.05, sample_seconds=0.05, pair_bytes=30),
    ),
)
