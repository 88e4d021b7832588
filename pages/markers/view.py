"""The run and trait that the Markers page shows, and putting a finding to use."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.features.common.outcome import Outcome
from gs_core.features.markers import (
    ENTRIES,
    FIXED_MARKERS,
    TOO_RARE,
    MarkersSpec,
    Predictors,
    marker_fates,
    marker_statistics,
)
from gs_core.features.prediction import ModelChoice, PredictionSpec, Validation
from gs_core.features.shortlists import Requirement, ShortlistSpec
from gs_core.store.projects import Project
from gs_core.store.shortlists import shortlists_of
from pages.common.glossary import explain
from pages.common.loading import dataset_of
from pages.common.routes import go_to


@dataclass(frozen=True, eq=False)
class View:
    project: Project
    run: str
    spec: MarkersSpec
    outcome: Outcome
    trait: str

    def table(self, name: str) -> pd.DataFrame:
        """The trait's rows, where there are rows for each."""
        if name not in self.outcome.tables:
            raise InputError("This run has no haplotypes: the lines are polyploid, or no markers form a block.")
        rows = self.outcome.tables[name]
        return rows[rows["trait"] == self.trait] if "trait" in rows else rows

    @property
    def summary(self) -> dict[str, Any]:
        return self.outcome.summary["traits"][self.trait]

    @property
    def genotypes(self) -> Genotypes:
        return dataset_of(self.project, self.spec.data).require_genotypes()

    @property
    def blocks(self) -> pd.DataFrame:
        """The most significant first."""
        return self.table("blocks").merge(self.table("block_tests")).sort_values("p_value", kind="stable")


def shrunk_column(rows: pd.DataFrame, number_format: str) -> dict[str, Any]:
    """The column of shrunk effects, for a table that has them; runs stored by the first release do not."""
    if "shrunk_effect" not in rows:
        return {}
    column = st.column_config.NumberColumn("Effect to expect", format=number_format, help=explain("Effect to expect"))
    return {"shrunk_effect": column}


def put_to_use(view: View, markers: list[str], name: str, kind: str) -> None:
    """Offers to fix the `markers` in GBLUP, and to require the allele or haplotype `name` in a shortlist."""
    project, lists = view.project, {own.id: own for own in shortlists_of(view.project)}
    fates = marker_fates(marker_statistics(view.genotypes.at_markers(markers)), view.spec.data.markers)
    is_too_rare = bool((fates == TOO_RARE).any())
    if is_too_rare:
        st.caption("To fix so rare an allele in GBLUP, first lower the limit on the allele frequency on the Data page.")
    with st.container(horizontal=True, vertical_alignment="bottom", border=True):
        if st.button("Fix in GBLUP", icon=":material/push_pin:", help=explain("Fix in GBLUP"), disabled=is_too_rare):
            before = project.draft("train", PredictionSpec) or replace(view.spec.training, validation=Validation())
            fixing = tuple(ModelChoice(entry.name) for entry in ENTRIES if FIXED_MARKERS in entry.abilities)
            chosen = tuple(dict.fromkeys([*before.fixed_markers, *markers]))
            project.save_draft(
                "train",
                replace(before, traits=(view.trait,), models=fixing, fixed_markers=chosen, predictors=Predictors()),
            )
            go_to("train")
        if not lists:
            st.caption("Once there is a shortlist, its lines can be required to carry this.")
            return
        names = {key: own.name for key, own in lists.items()}
        shortlist = lists[st.selectbox("Shortlist", names, format_func=names.__getitem__, width=220)]
        copies = st.number_input("Least copies", 1, view.genotypes.ploidy, help=explain("Least copies"), width=130)
        if st.button("Must carry", icon=":material/checklist:", disabled=not shortlist.project.is_editable):

            def requiring(spec: ShortlistSpec) -> ShortlistSpec:
                others = (own for own in spec.required if own.name != name)
                return replace(spec, required=(*others, Requirement(view.run, name, kind, copies)))

            shortlist.edit(requiring)
            go_to("shortlists", shortlist=shortlist.id)
