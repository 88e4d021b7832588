"""The reader's words for the names that a run stores in English. Any other name is a user's, and stays as it is."""

import re
from collections.abc import Collection

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.prediction.splitting import OWN_RECORDS
from gs_core.methods.models.classes import PROBABILITY, THIRDS
from gs_core.methods.weather.derived import TITLES

# The sources of variance that the models report, and what the reaction norm crosses them with.
COMPONENTS = (
    phrase("additive"),
    phrase("dominance"),
    phrase("environment"),
    phrase("epistasis"),
    phrase("Gaussian"),
    phrase("gaussian"),
    phrase("GCA"),
    phrase("GCA of fathers"),
    phrase("GCA of mothers"),
    phrase("genetic"),
    phrase("line"),
    phrase("location"),
    phrase("pedigree"),
    phrase("place and time"),
    phrase("residual"),
    phrase("SCA"),
    phrase("soil"),
    phrase("uploaded relationships"),
    phrase("weather"),
    phrase("year"),
)
TUNED = (phrase("bandwidth"), phrase("components"), phrase("markers with an effect"), phrase("penalty"))


def _if_among(ours: Collection[str], name: str) -> str:
    return tr(name) if name in ours else name


def component_title(name: str) -> str:
    """Word a source of variance, such as `residual`, `Gaussian 0.5` or `additive × weather`."""
    if gaussian := re.fullmatch(r"Gaussian (\d+(\.\d+)?)", name):
        return f"{tr('Gaussian')} {local_number(float(gaussian[1]), 'g')}"
    return " × ".join(_if_among(COMPONENTS, part) for part in name.split(" × "))


def tuned_title(name: str) -> str:
    """Word a hyperparameter that a model tuned. A symbol, such as C, is the same in every language."""
    return _if_among(TUNED, name)


def class_title(name: str) -> str:
    """Word a class, which is one of the `THIRDS` or a value of the trait."""
    return _if_among(THIRDS, name)


def probability_title(column: str) -> str:
    """Word the name of a column that holds the probability of a class, in small letters."""
    return tr("probability of {class_name}", class_name=class_title(column.removeprefix(PROBABILITY)))


def fold_title(name: str) -> str:
    """Word a fold, whose name is mostly a number, a year or the user's own."""
    if trained := re.fullmatch(r"trained (\d+)", name):
        return tr("trained {fold}", fold=trained[1])
    return _if_among([OWN_RECORDS], name)


def variable_title(name: str) -> str:
    """Word a weather variable."""
    if name.endswith(" (as given)"):
        return tr("{variable} (as given)", variable=name.removesuffix(" (as given)"))
    return _if_among(TITLES.values(), name)


def region_title(name: str) -> str:
    """Word a region of the genome: a chromosome, a part of one, a span of markers, or the markers without a place."""
    if part := re.fullmatch(r"(.+) \((\d+) of (\d+)\)", name):
        return f"{part[1]} {tr('({number} of {total})', number=part[2], total=part[3])}"
    if span := re.fullmatch(r"(\S+) to (\S+)", name):
        return tr("{first} to {last}", first=span[1], last=span[2])
    return _if_among([phrase("unplaced")], name)
