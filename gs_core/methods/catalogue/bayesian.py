"""Bayesian regressions on the markers."""

from gs_core.domain.messages import phrase
from gs_core.methods.catalogue.effort import Effort
from gs_core.methods.catalogue.entry import MARKER_EFFECTS, RELIABILITY, Entry
from gs_core.methods.catalogue.settings import Choice, RealNumber, WholeNumber

SAMPLING = Effort(fixed_seconds=1.3, call_seconds=0.6, call_bytes=3)
FAST = Effort(fixed_seconds=0.1, call_seconds=0.04, sample_seconds=0.06, call_bytes=3)
CHAINS = (
    WholeNumber(
        "iterations",
        phrase("Iterations"),
        default=3000,
        low=40,
        high=1_000_000,
        help=phrase("Of each chain. The first quarter is discarded."),
    ),
    WholeNumber(
        "chains", phrase("Chains"), default=2, low=1, high=8, help=phrase("They run side by side, and should agree.")
    ),
)
INCLUDED = (
    RealNumber(
        "included",
        phrase("Share of markers with an effect"),
        default=0.5,
        low=0.0001,
        high=0.9999,
        help=phrase("1 − π, as expected before the data."),
    ),
    Choice("fixed_share", phrase("Fix that share"), default="no", help=phrase("Otherwise it is estimated.")),
)

ENTRIES = (
    Entry(
        name="bayes-fast",
        title=phrase("Fast Bayesian mixture"),
        description=phrase(
            "Lets a few markers have large effects, like BayesB, in a small part of the time. It gives no "
            "reliabilities."
        ),
        paper="Carbonetto and Stephens (2012), Bayesian Anal. 7:73",
        implementation="models.bayes.fast.Mixture",
        abilities=(MARKER_EFFECTS,),
        effort=FAST,
    ),
    Entry(
        name="bayes-ridge",
        title=phrase("Bayesian ridge"),
        description=phrase("Every marker has a small effect. It ranks lines much as GBLUP does."),
        paper="Pérez and de los Campos (2014), Genetics 198:483",
        implementation="models.bayes.alphabet.Ridge",
        abilities=(RELIABILITY, MARKER_EFFECTS),
        settings=CHAINS,
        effort=SAMPLING,
    ),
    Entry(
        name="bayes-a",
        title=phrase("BayesA"),
        description=phrase("Every marker has an effect, and some may be large."),
        paper="Meuwissen, Hayes and Goddard (2001), Genetics 157:1819",
        implementation="models.bayes.alphabet.BayesA",
        abilities=(RELIABILITY, MARKER_EFFECTS),
        settings=CHAINS,
        effort=SAMPLING,
    ),
    Entry(
        name="bayes-b",
        title=phrase("BayesB"),
        description=phrase(
            "Many markers have no effect, and some of the rest a large one. For traits with major genes."
        ),
        paper="Meuwissen, Hayes and Goddard (2001), Genetics 157:1819",
        implementation="models.bayes.alphabet.BayesB",
        abilities=(RELIABILITY, MARKER_EFFECTS),
        settings=(*CHAINS, *INCLUDED),
        effort=SAMPLING,
    ),
    Entry(
        name="bayes-c",
        title=phrase("BayesC"),
        description=phrase(
            "Many markers have no effect, and the rest effects of one size. With their share estimated, it is BayesCπ."
        ),
        paper="Habier et al. (2011), BMC Bioinformatics 12:186",
        implementation="models.bayes.alphabet.BayesC",
        abilities=(RELIABILITY, MARKER_EFFECTS),
        settings=(*CHAINS, *INCLUDED),
        effort=SAMPLING,
    ),
    Entry(
        name="bayes-lasso",
        title=phrase("Bayesian LASSO"),
        description=phrase("Shrinks small effects hard, and large ones less."),
        paper="Park and Casella (2008), J. Am. Stat. Assoc. 103:681",
        implementation="models.bayes.alphabet.Lasso",
        abilities=(RELIABILITY, MARKER_EFFECTS),
        settings=CHAINS,
        effort=SAMPLING,
    ),
    Entry(
        name="bayes-r",
        title=phrase("BayesR"),
        description=phrase("Sorts markers into no, small, medium and large effects."),
        paper="Erbe et al. (2012), J. Dairy Sci. 95:4114",
        implementation="models.bayes.alphabet.BayesR",
        abilities=(RELIABILITY, MARKER_EFFECTS),
        settings=CHAINS,
        effort=SAMPLING,
    ),
    Entry(
        name="bayes-ssvs",
        title=phrase("SSVS"),
        description=phrase("Like BayesB, but the markers left out keep a very small effect."),
        paper="Verbyla et al. (2009), Genet. Res. 91:307",
        implementation="models.bayes.alphabet.SSVS",
        abilities=(RELIABILITY, MARKER_EFFECTS),
        settings=(*CHAINS, *INCLUDED),
        effort=SAMPLING,
    ),
    Entry(
        name="nonlinear-a",
        title=phrase("Non-linear A"),
        description=phrase("RR-BLUP that shrinks the larger effects less, without sampling."),
        paper="VanRaden (2008), J. Dairy Sci. 91:4414",
        implementation="models.bayes.fast.NonlinearA",
        abilities=(MARKER_EFFECTS,),
        settings=(
            RealNumber(
                "curvature", phrase("Curvature"), default=1.125, low=1, high=1.5, help=phrase("At 1, it is RR-BLUP.")
            ),
        ),
        effort=FAST,
    ),
)
