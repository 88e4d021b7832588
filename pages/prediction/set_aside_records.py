"""How a prediction treats the records: which are set aside or rescaled, and on which scale a count is fitted."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.common.table_words import column_heading
from gs_core.features.prediction import KEPT_RECORDS, Adjustment, offers_transformation
from gs_core.store.projects import Project
from pages.common.adjustments import transformation_choice
from pages.common.display import show_table
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.screening import changes_view


def kept_records(project: Project) -> Adjustment:
    """Load the choices made on the Train page of which records to keep as typed."""
    chosen = project.draft(KEPT_RECORDS, Adjustment) or Adjustment()
    return replace(chosen, kept=facts_of(project).carried_if_unchanged(chosen.kept))


def offer_to_keep(project: Project, set_aside: pd.DataFrame, key: str) -> None:
    """List the records that training would change, each with a button to keep it as typed."""
    wanted = changes_view(project, set_aside, kept_records(project), key)
    if wanted:
        project.save_draft(KEPT_RECORDS, Adjustment(kept=wanted.kept, screened=wanted.screened))
        st.rerun()


def plain_adjustment(phenotypes: Phenotypes, trait: str, earlier: Adjustment, key: str) -> Adjustment:
    """Ask for the scale of a trait that is trained on without a design, if a transformation is worth offering."""
    if not offers_transformation(phenotypes, trait):
        return Adjustment()
    with st.container(horizontal=True, vertical_alignment="bottom", width=600):
        transformation = transformation_choice(earlier.transformation, f"{key} {trait}")
        st.text(tr("of {trait}", trait=trait))
    return Adjustment(transformation=transformation)


def set_aside_list(set_aside: pd.DataFrame) -> None:
    """List the records that a finished run changed, by file and row."""
    if set_aside.empty:
        return
    with st.expander(tr("Records set aside or rescaled ({number:,})", number=len(set_aside)), icon=":material/rule:"):
        st.caption(tr("To use one as typed, keep it on the Train page."), help=explain("Records set aside or rescaled"))
        columns = {name: column_heading(name) for name in set_aside if name != "record"}
        show_table(set_aside, columns, 300, save_as=tr("this list"))
