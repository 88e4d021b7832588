"""Models made of other models."""

from gs_core.domain.messages import phrase
from gs_core.methods.catalogue import bayesian, learners, relationships
from gs_core.methods.catalogue.effort import Effort
from gs_core.methods.catalogue.entry import CHOOSES, NON_ADDITIVE, Entry
from gs_core.methods.catalogue.settings import RealNumber

_BY_NAME = {entry.name: entry for family in (relationships, bayesian, learners) for entry in family.ENTRIES}


def _members(*names: str) -> tuple[Entry, ...]:
    return tuple(_BY_NAME[name] for name in names)


# Four models that learn in different ways, so that their errors differ.
BLEND_MEMBERS = _members("gblup", "rkhs", "bayes-fast", "random-forest")

ENTRIES = (
    Entry(
        name="auto",
        title=phrase("Auto"),
        description=phrase(
            "Starts from Combined BLUP, and blends in other models if they rank better. It says what it chose."
        ),
        paper="Wolpert (1992), Neural Netw. 5:241",
        implementation="composite.auto.Auto",
        needs=(),
        abilities=(CHOOSES, *_BY_NAME["combined"].abilities),
        settings=(
            RealNumber(
                "minutes",
                phrase("Minutes for one fit"),
                default=2.0,
                low=0.01,
                high=600,
                help=phrase("Models that would not fit in this time are not tried."),
            ),
        ),
        effort=Effort(member_fits=4.5),
        members=_members("combined", "multikernel", "bayes-fast", "random-forest"),
    ),
    Entry(
        name="mean",
        title=phrase("Mean of four"),
        description=phrase("The plain mean of GBLUP, RKHS, the fast mixture and a random forest."),
        paper="Jannink, Lorenz and Iwata (2010), Brief. Funct. Genomics 9:166",
        implementation="composite.blends.Blend",
        abilities=(NON_ADDITIVE,),
        effort=Effort(member_fits=1),
        members=BLEND_MEMBERS,
    ),
    Entry(
        name="stacking",
        title=phrase("Stacking"),
        description=phrase("The same four, weighted by how well they predict lines that they have not seen."),
        paper="Wolpert (1992), Neural Netw. 5:241",
        implementation="composite.blends.Stack",
        abilities=(NON_ADDITIVE,),
        effort=Effort(member_fits=4.5),
        members=BLEND_MEMBERS,
    ),
    Entry(
        name="ensemble-bagging",
        title=phrase("Ensemble bagging"),
        description=phrase("An RBF network, support vectors and a forest, combined by whichever of them does best."),
        paper="Yoosefzadeh-Najafabadi et al. (2022)",
        implementation="composite.bagging.EnsembleBagging",
        abilities=(NON_ADDITIVE,),
        effort=Effort(fixed_seconds=2, member_fits=4.5),
        members=_members("rbf-network", "svr-gaussian", "random-forest"),
    ),
)
