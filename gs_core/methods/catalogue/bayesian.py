"""Bayesian regressions on the markers."""

from gs_core.methods.catalogue.entry import MARKER_EFFECTS, RELIABILITY, Effort, Entry
from gs_core.methods.catalogue.settings import Choice, RealNumber, WholeNumber

SAMPLING, FAST = Effort(1.3, 0.9, call=3), Effort(0.1, 0.04, 0, 0.06, call=3)
CHAINS = (
    WholeNumber(
        "iterations",
        "Iterations",
        default=3000,
        low=40,
        high=1_000_000,
        help="Of each chain. The first quarter is discarded.",
    ),
    WholeNumber("chains", "Chains", default=2, low=1, high=8, help="They run side by side, and should agree."),
)
INCLUDED = (
    RealNumber(
        "included",
        "Share of markers with an effect",
        default=0.5,
        low=0.0001,
        high=0.9999,
        help="1 − π, as expected before the data.",
    ),
    Choice("fixed_share", "Fix that share", default="no", help="Otherwise it is estimated."),
)

ENTRIES = (
    Entry(
        "bayes-fast",
        "Fast Bayesian mixture",
        "Lets a few markers have large effects, like BayesB, in a small part of the time. It gives no reliabilities.",
        "Carbonetto and Stephens (2012), Bayesian Anal. 7:73",
        "models.bayes.fast.Mixture",
        abilities=(MARKER_EFFECTS,),
        effort=FAST,
    ),
    Entry(
        "bayes-ridge",
        "Bayesian ridge",
        "Every marker has a small effect. It ranks lines much as GBLUP does.",
        "Pérez and de los Campos (2014), Genetics 198:483",
        "models.bayes.alphabet.Ridge",
        abilities=(
            RELIABILITY,
            MARKER_EFFECTS,
        ),
        settings=CHAINS,
        effort=SAMPLING,
    ),
    Entry(
        "bayes-a",
        "BayesA",
        "Every marker has an effect, and some may be large.",
        "Meuwissen, Hayes and Goddard (2001), Genetics 157:1819",
        "models.bayes.alphabet.BayesA",
        abilities=(
            RELIABILITY,
            MARKER_EFFECTS,
        ),
        settings=CHAINS,
        effort=SAMPLING,
    ),
    Entry(
        "bayes-b",
        "BayesB",
        "Many markers have no effect, and some of the rest a large one. For traits with major genes.",
        "Meuwissen, Hayes and Goddard (2001), Genetics 157:1819",
        "models.bayes.alphabet.BayesB",
        abilities=(
            RELIABILITY,
            MARKER_EFFECTS,
        ),
        settings=(*CHAINS, *INCLUDED),
        effort=SAMPLING,
    ),
    Entry(
        "bayes-c",
        "BayesC",
        "Many markers have no effect, and the rest effects of one size. With their share estimated, it is BayesCπ.",
        "Habier et al. (2011), BMC Bioinformatics 12:186",
        "models.bayes.alphabet.BayesC",
        abilities=(
            RELIABILITY,
            MARKER_EFFECTS,
        ),
        settings=(*CHAINS, *INCLUDED),
        effort=SAMPLING,
    ),
    Entry(
        "bayes-lasso",
        "Bayesian LASSO",
        "Shrinks small effects hard, and large ones less.",
        "Park and Casella (2008), J. Am. Stat. Assoc. 103:681",
        "models.bayes.alphabet.Lasso",
        abilities=(
            RELIABILITY,
            MARKER_EFFECTS,
        ),
        settings=CHAINS,
        effort=SAMPLING,
    ),
    Entry(
        "bayes-r",
        "BayesR",
        "Sorts markers into no, small, medium and large effects.",
        "Erbe et al. (2012), J. Dairy Sci. 95:4114",
        "models.bayes.alphabet.BayesR",
        abilities=(
            RELIABILITY,
            MARKER_EFFECTS,
        ),
        settings=CHAINS,
        effort=SAMPLING,
    ),
    Entry(
        "bayes-ssvs",
        "SSVS",
        "Like BayesB, but the markers left out keep a very small effect.",
        "Verbyla et al. (2009), Genet. Res. 91:307",
        "models.bayes.alphabet.SSVS",
        abilities=(
            RELIABILITY,
            MARKER_EFFECTS,
        ),
        settings=(*CHAINS, *INCLUDED),
        effort=SAMPLING,
    ),
    Entry(
        "nonlinear-a",
        "Non-linear A",
        "RR-BLUP that shrinks the larger effects less, without sampling.",
        "VanRaden (2008), J. Dairy Sci. 91:4414",
        "models.bayes.fast.NonlinearA",
        abilities=(MARKER_EFFECTS,),
        settings=(RealNumber("curvature", "Curvature", default=1.125, low=1, high=1.5, help="At 1, it is RR-BLUP."),),
        effort=FAST,
    ),
)
