"""The run and trait that the Markers page shows, and putting a finding to use."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import tr
from gs_core.features.markers import MarkersSpec, TraitFindings, is_too_rare_to_fix, with_fixed_markers
from gs_core.features.prediction import PredictionSpec
from gs_core.features.shortlists import Requirement
from gs_core.store.projects import Project
from gs_core.store.shortlists import shortlists_of
from pages.common.glossary import explain
from pages.common.loading import dataset_of
from pages.common.routes import go_to


@dataclass(frozen=True, eq=False)
class View:
    """What each tab draws from: the project, the run's ID, and its findings for the chosen trait."""

    project: Project
    run: str
    findings: TraitFindings

    @property
    def spec(self) -> MarkersSpec:
        """The choices that the run was made with."""
        return self.findings.result.summary.spec

    @property
    def trait(self) -> str:
        """The chosen trait."""
        return self.findings.trait

    @property
    def genotypes(self) -> Genotypes:
        """The genotypes that were scanned."""
        return dataset_of(self.project, self.spec.data).require_genotypes()


def shrunk_column(rows: pd.DataFrame, number_format: str) -> dict[str, Any]:
    """Return the column of shrunk effects, for a table that has them; runs stored by the first release do not."""
    if "shrunk_effect" not in rows:
        return {}
    column = st.column_config.NumberColumn(
        tr("Effect to expect"), format=number_format, help=explain("Effect to expect")
    )
    return {"shrunk_effect": column}


def put_to_use(view: View, markers: list[str], name: str, kind: str) -> None:
    """Offer to fix the `markers` in GBLUP, and to require the allele or haplotype `name` in a shortlist."""
    is_too_rare = is_too_rare_to_fix(view.genotypes, markers, view.spec.data.markers)
    if is_too_rare:
        st.caption(
            tr("To fix so rare an allele in GBLUP, first lower the limit on the allele frequency on the Data page.")
        )
    with st.container(horizontal=True, vertical_alignment="bottom", border=True):
        if st.button(
            tr("Fix in GBLUP"), icon=":material/push_pin:", help=explain("Fix in GBLUP"), disabled=is_too_rare
        ):
            draft = view.project.draft("train", PredictionSpec)
            view.project.save_draft("train", with_fixed_markers(draft, view.spec, view.trait, markers))
            go_to("train")
        _offer_requirement(view, name, kind)


def _offer_requirement(view: View, name: str, kind: str) -> None:
    shortlists = {shortlist.id: shortlist for shortlist in shortlists_of(view.project)}
    if not shortlists:
        st.caption(tr("Once there is a shortlist, its lines can be required to carry this."))
        return
    titles = {key: shortlist.name for key, shortlist in shortlists.items()}
    shortlist = shortlists[st.selectbox(tr("Shortlist"), titles, format_func=titles.__getitem__, width=220)]
    copies = st.number_input(tr("Least copies"), 1, view.genotypes.ploidy, help=explain("Least copies"), width=130)
    requirement = Requirement(view.run, name, kind, copies)
    if st.button(tr("Must carry"), icon=":material/checklist:", disabled=not shortlist.project.is_editable):
        shortlist.edit(lambda spec: spec.with_requirement(requirement))
        go_to("shortlists", shortlist=shortlist.id)
