"""The lists of models and baselines, and which models are recommended."""

from collections.abc import Collection
from dataclasses import replace

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr
from gs_core.methods.catalogue import bayesian, ensembles, environments, learners, networks, relationships
from gs_core.methods.catalogue.entry import Entry
from gs_core.methods.catalogue.settings import Settings, shown
from gs_core.methods.models.family_mean import FAMILY_MEAN

GROUPS = {
    phrase("Relationships"): relationships.ENTRIES,
    phrase("Bayesian"): bayesian.ENTRIES,
    phrase("Machine learning"): learners.ENTRIES,
    phrase("Networks"): networks.ENTRIES,
    phrase("Across environments"): environments.ENTRIES,
    phrase("Ensembles"): ensembles.ENTRIES,
}
ENTRIES = tuple(entry for entries in GROUPS.values() for entry in entries)
CATALOGUE = {entry.name: entry for entry in ENTRIES}
DEFAULT = "combined"
STANDARD = "gblup"
PHENOTYPES_ALONE = "phenotypes-alone"
MAIN_EFFECT = "main-effect-gblup"
RELATEDNESS = "relatedness-only"
# What the models are measured against. Nobody chooses these.
BASELINES = {
    FAMILY_MEAN: Entry(name=FAMILY_MEAN, title=phrase("Family mean"), implementation="models.family_mean.FamilyMean"),
    MAIN_EFFECT: Entry(
        name=MAIN_EFFECT, title=phrase("Main-effect GBLUP"), implementation="models.across.reaction_norm.MainEffect"
    ),
    PHENOTYPES_ALONE: Entry(
        name=PHENOTYPES_ALONE,
        title=phrase("Phenotypes alone"),
        implementation="models.combined.model.PhenotypesAlone",
        needs=(),
    ),
    RELATEDNESS: replace(CATALOGUE["rkhs"], name=RELATEDNESS, title=phrase("Relatedness alone")),
}
# In order, each with what the data must offer, beyond its needs, for it to be recommended.
RECOMMENDED = {
    DEFAULT: (),
    "auto": (),
    "hybrid": (),
    "reaction-norm": ("weather",),
    "dual-attention": (),
    "single-step": ("ungenotyped",),
    "gblup": (),
    "pedigree-blup": ("ungenotyped",),
    "multitrait-gblup": ("traits",),
    "gblup-omics": (),
    "random-forest": ("classes",),
    "multikernel": (),
    "bayes-b": (),
    "mlp": (),
}
MOST_RECOMMENDED = 5


def find_model(name: str) -> Entry:
    """Look up a model by a name that a user gave, in any case. Raises an InputError if there is none."""
    if name.casefold() not in CATALOGUE:
        raise InputError(Message("model.unknown", name=name, known=CATALOGUE))
    return CATALOGUE[name.casefold()]


def entry_of(name: str) -> Entry:
    """Look up a model or a baseline by its exact name."""
    return BASELINES[name] if name in BASELINES else CATALOGUE[name]


def recommended(offers: Collection[str]) -> list[Entry]:
    """List the first few recommended models that suit data with these `offers`, such as genotypes or weather."""
    suited = [name for name, wanted in RECOMMENDED.items() if {*wanted, *CATALOGUE[name].needs} <= set(offers)]
    return [CATALOGUE[name] for name in suited if not CATALOGUE[name].known_lack()][:MOST_RECOMMENDED]


def settings_in_words(name: str, settings: Settings) -> list[str]:
    """Give each of a model's settings as its label and its value, in the catalogue's order."""
    return [
        f"{tr(setting.label).lower()}: {shown(settings[setting.name])}"
        for setting in entry_of(name).settings
        if setting.name in settings
    ]
