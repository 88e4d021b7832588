"""Machine learning from libraries."""

from dataclasses import replace

from gs_core.methods.catalogue.entry import CLASSES, MARKER_EFFECTS, NON_ADDITIVE, Effort, Entry
from gs_core.methods.catalogue.settings import Choice, RealNumber, Setting, WholeNumber

CLASSIFY = Choice(
    "classify",
    "Predict classes",
    default="no",
    help="The trait's own, if it has up to six values. Else the bottom 30%, middle and top 30%.",
)
BANDWIDTH = RealNumber(
    "bandwidth", "Bandwidth", default=1.0, low=0.05, high=20, help="Higher values heed only close relatives."
)
LEAF = WholeNumber(
    "leaf_lines", "Lines in a leaf", default=5, low=1, high=1000, help="The fewest that a branch may end in."
)
RATE = RealNumber(
    "learning_rate", "Learning rate", default=0.03, low=1e-4, high=1, help="The share of each tree that is kept."
)
VECTORS = Effort(0.1, 0.06, 0.03, 0.8, pair=14)


def _trees(number: int) -> Setting:
    return WholeNumber("trees", "Trees", default=number, low=1, high=10_000, help="More are steadier, and slower.")


def _depth(splits: int) -> Setting:
    return WholeNumber(
        "depth", "Depth", default=splits, low=1, high=20, help="The most splits from a tree's root to a leaf."
    )


def _share(share: float) -> Setting:
    return RealNumber(
        "marker_share",
        "Share of markers",
        default=share,
        low=0.001,
        high=1,
        help="Drawn at random for each split or tree.",
    )


ENTRIES = (
    Entry(
        "lasso",
        "LASSO",
        "Keeps few markers and drops the rest. Its penalty is tuned.",
        "Tibshirani (1996), J. R. Stat. Soc. B 58:267",
        "models.learners.regressions.ElasticNet",
        abilities=(MARKER_EFFECTS,),
        effort=Effort(0.1, 1, call=24),
    ),
    Entry(
        "elastic-net",
        "Elastic net",
        "Between LASSO and ridge regression: linked markers are kept together.",
        "Friedman, Hastie and Tibshirani (2010), J. Stat. Softw. 33:1",
        "models.learners.regressions.ElasticNet",
        abilities=(MARKER_EFFECTS,),
        settings=(
            RealNumber(
                "lasso_share",
                "Share of LASSO",
                default=0.1,
                low=0.001,
                high=1,
                help="The rest of the penalty is ridge.",
            ),
        ),
        effort=Effort(0.1, 1, call=24),
    ),
    Entry(
        "pls",
        "Partial least squares",
        "Regresses on a few sums of markers that vary with the trait. Their number is tuned.",
        "Wold, Sjöström and Eriksson (2001), Chemom. Intell. Lab. Syst. 58:109",
        "models.learners.regressions.PLS",
        abilities=(MARKER_EFFECTS,),
        effort=Effort(0.1, 0.5, call=24),
    ),
    Entry(
        "svr-linear",
        "SVR, linear",
        "Support vectors on additive likeness.",
        "Smola and Schölkopf (2004), Stat. Comput. 14:199",
        "models.learners.similarity.SupportVectors",
        abilities=(CLASSES,),
        settings=(CLASSIFY,),
        effort=VECTORS,
    ),
    Entry(
        "svr-polynomial",
        "SVR, polynomial",
        "Support vectors that also see pairs of markers.",
        "Smola and Schölkopf (2004), Stat. Comput. 14:199",
        "models.learners.similarity.SupportVectors",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(
            WholeNumber("degree", "Degree", default=2, low=2, high=5, help="How many markers may interact."),
            CLASSIFY,
        ),
        effort=VECTORS,
    ),
    Entry(
        "svr-gaussian",
        "SVR, Gaussian",
        "Support vectors that heed close relatives most.",
        "Smola and Schölkopf (2004), Stat. Comput. 14:199",
        "models.learners.similarity.SupportVectors",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(BANDWIDTH, CLASSIFY),
        effort=VECTORS,
    ),
    Entry(
        "self-training-svm",
        "Self-training SVM",
        "Support vectors, trained again with their own predictions for the lines without records.",
        "Yao, Zhu and Weigel (2016), Genet. Sel. Evol. 48:84",
        "models.learners.similarity.SelfTraining",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(BANDWIDTH, CLASSIFY),
        effort=Effort(0.1, 0.2, 0.1, 0.9, pair=60),
    ),
    Entry(
        "rbf-network",
        "RBF network",
        "Compares a line with typical lines of the training set.",
        "González-Camacho et al. (2012), Theor. Appl. Genet. 125:759",
        "models.learners.similarity.RadialBasis",
        abilities=(NON_ADDITIVE,),
        settings=(
            WholeNumber("units", "Units", default=300, low=2, high=5000, help="The number of typical lines."),
            BANDWIDTH,
        ),
        effort=Effort(0.3, 0.1, 0.01, 0.1, pair=22),
    ),
    Entry(
        "decision-tree",
        "Decision tree",
        "One tree of yes-or-no questions on markers. Easy to grasp, and seldom accurate.",
        "Breiman et al. (1984)",
        "models.learners.trees.DecisionTree",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(_depth(4), LEAF, CLASSIFY),
        effort=Effort(0.02, 0.05, call=8),
    ),
    Entry(
        "bagging",
        "Bagged trees",
        "The mean of trees grown on bootstrap samples of the lines.",
        "Breiman (1996), Mach. Learn. 24:123",
        "models.learners.trees.RandomForest",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(_trees(100), LEAF, CLASSIFY),
        effort=Effort(0.2, 3, call=8),
    ),
    Entry(
        "random-forest",
        "Random forest",
        "The mean of many trees, each split chosen among some of the markers. It can find interactions.",
        "Breiman (2001), Mach. Learn. 45:5",
        "models.learners.trees.RandomForest",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(_trees(200), _share(0.1), replace(LEAF, default=3), CLASSIFY),
        effort=Effort(0.5, 0.8, call=8),
    ),
    Entry(
        "rotation-forest",
        "Rotation forest",
        "A forest whose trees split on principal components of small groups of markers.",
        "Rodríguez, Kuncheva and Alonso (2006), IEEE TPAMI 28:1619",
        "models.learners.trees.RotationForest",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(_trees(100), LEAF, CLASSIFY),
        effort=Effort(0.5, 3, call=8),
    ),
    Entry(
        "adaboost",
        "AdaBoost",
        "Small trees, each trained hardest on the lines that the earlier ones got wrong.",
        "Freund and Schapire (1997), J. Comput. Syst. Sci. 55:119",
        "models.learners.trees.AdaBoost",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(_trees(100), _depth(4), _share(0.2), CLASSIFY),
        effort=Effort(0.2, 1.2, call=8),
    ),
    Entry(
        "gradient-boosting",
        "Gradient boosting",
        "Small trees, each fitted to what the earlier ones left.",
        "Friedman (2001), Ann. Statist. 29:1189",
        "models.learners.trees.GradientBoosting",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(_trees(200), _depth(4), RATE, CLASSIFY),
        effort=Effort(0.2, 5, call=8),
    ),
    Entry(
        "random-boosting",
        "Random boosting",
        "Gradient boosting on a small random share of the markers at a time, which is far faster.",
        "González-Recio, Jiménez-Montero and Alenda (2013), J. Dairy Sci. 96:614",
        "models.learners.trees.GradientBoosting",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(_trees(200), _depth(4), RATE, _share(0.05), CLASSIFY),
        effort=Effort(0.2, 0.4, call=8),
    ),
    Entry(
        "xgboost",
        "XGBoost",
        "Gradient boosting with penalties on its leaves.",
        "Chen and Guestrin (2016), KDD 22:785",
        "models.learners.trees.XGBoost",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(_trees(200), _depth(4), RATE, _share(0.3), CLASSIFY),
        effort=Effort(0.3, 0.8, call=14),
    ),
    Entry(
        "logistic",
        "Logistic regression",
        "For classes: their odds as a sum of shrunk marker effects.",
        "le Cessie and van Houwelingen (1992), Appl. Stat. 41:191",
        "models.learners.regressions.Logistic",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        effort=Effort(0.3, 2, call=24),
    ),
    Entry(
        "naive-bayes",
        "Naive Bayes",
        "For classes: takes the most informative markers as independent evidence. Its probabilities are too sure.",
        "Long et al. (2007), J. Anim. Breed. Genet. 124:377",
        "models.learners.naive_bayes.NaiveBayes",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        settings=(
            WholeNumber(
                "markers",
                "Markers",
                default=100,
                low=1,
                high=100_000,
                help="Those with the largest information gain are kept.",
            ),
        ),
        effort=Effort(0.05, 0.03, call=10),
    ),
    Entry(
        "pnn",
        "Probabilistic neural network",
        "For classes: a line belongs where its closest relatives do.",
        "González-Camacho et al. (2016), BMC Genomics 17:208",
        "models.learners.similarity.Probabilistic",
        abilities=(
            NON_ADDITIVE,
            CLASSES,
        ),
        effort=Effort(0.05, 0.06, 0.05, 0.05, pair=30),
    ),
)
