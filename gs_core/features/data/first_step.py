"""Which analysis a user is led to once the data are confirmed."""

from typing import Literal

from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.files import DataSpec


def first_analysis(spec: DataSpec, phenotypes: Phenotypes) -> Literal["train", "families", "trials"]:
    """Name the page of the analysis that suits the data best.

    If a model has anything to learn from, that is training, but plots are first looked at trial by trial. Otherwise it
    is the ranking of families if the rows are whole families or their single plants.
    """
    if spec.can_train:
        return "trials" if phenotypes.has_design else "train"
    plots = phenotypes.plots
    is_family_trial = plots["line"].is_unique or plots["line"].equals(plots["family"])
    return "families" if phenotypes.has("family") and is_family_trial else "trials"
