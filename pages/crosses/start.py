"""What the Crosses page opens with."""

from dataclasses import replace

import streamlit as st

from gs_core.features.common.outcome import Outcome
from gs_core.features.crosses import MAX_PARENTS, CrossesSpec
from gs_core.features.prediction import PredictionSpec
from gs_core.features.shortlists import ShortlistSpec
from gs_core.store.projects import Project
from pages.common.glossary import explain
from pages.common.launching import launched
from pages.common.routes import go_to


def starting_point(project: Project) -> tuple[tuple[str, ...], dict[str, float]]:
    """Parents by name, or none for the best lines, and what one unit of each trait is worth."""
    if earlier := project.draft("crosses", CrossesSpec):
        return earlier.parents, earlier.weights
    for trained in launched(project, PredictionSpec)[:1]:
        return (), {trained.traits[0]: -1.0 if trained.traits[0] in trained.lower_is_better else 1.0}
    return (), {}


def offer_crosses(project: Project, spec: ShortlistSpec, shortlist: Outcome) -> None:
    """A button that makes a shortlist's lines the parents, and its index the weights."""
    entries, data, weights = shortlist.tables["entries"], project.data(), dict[str, float]()
    parents = tuple(entries.loc[entries["selected"], "entry"])
    if not (data and data.spec.genotypes and shortlist.summary["unit"] == "line" and 2 <= len(parents) <= MAX_PARENTS):
        return
    if st.button(
        "Plan crosses", icon=":material/join:", help=explain("Plan crosses"), disabled=not project.is_editable
    ):
        by_label = shortlist.tables["gains"].set_index("trait")["own_weight"]
        for column in (column for column in spec.columns if by_label[column.label]):
            weights[column.trait] = weights.get(column.trait, 0) + float(f"{by_label[column.label]:.4g}")
        before = project.draft("crosses", CrossesSpec) or CrossesSpec(PredictionSpec(data.spec, (), ()), weights)
        project.save_draft("crosses", replace(before, weights=weights, parents=parents))
        go_to("crosses", after=str(len(launched(project, CrossesSpec))))
