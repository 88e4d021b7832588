"""How a prediction treats the records: which are set aside or rescaled, and on which scale a count is fitted."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.common.outcome import Outcome
from gs_core.features.prediction import Adjustment, proposed_transformation
from gs_core.store.projects import Project
from pages.common.display import show_table
from pages.common.glossary import explain
from pages.trials.screening import screening_view
from pages.trials.settings import transformation_choice

DRAFT = "kept records"


def with_kept_records(project: Project, adjustment: Adjustment) -> Adjustment:
    """The adjustment, which also keeps the records that were kept on the Train page."""
    own = project.draft(DRAFT, Adjustment) or Adjustment()
    kept = tuple(dict.fromkeys([*adjustment.kept, *own.kept]))
    return replace(adjustment, kept=kept, screened=adjustment.screened and own.screened)


def offer_to_keep(project: Project, set_aside: pd.DataFrame, key: str) -> None:
    """List the records that training would change, each with a button to keep it as typed."""
    own = project.draft(DRAFT, Adjustment) or Adjustment()
    if wanted := screening_view(project, Outcome({"set_aside": set_aside}, {}), own, key):
        project.save_draft(DRAFT, Adjustment(kept=wanted.kept, screened=wanted.screened))
        st.rerun()


def plain_adjustment(phenotypes: Phenotypes, trait: str, earlier: Adjustment, key: str) -> Adjustment:
    """For records without a design. A transformation is offered only for what looks like a skewed count."""
    records = phenotypes.records_of(trait)
    if proposed_transformation(records["value"], records["environment"]) == "none":
        return Adjustment()
    with st.container(horizontal=True, vertical_alignment="bottom", width=600):
        transformation = transformation_choice(earlier.transformation, f"{key} {trait}")
        st.text(f"of {trait}")
    return Adjustment(transformation=transformation)


def set_aside_list(set_aside: pd.DataFrame) -> None:
    """The records that a finished run changed, by file and row."""
    if set_aside.empty:
        return
    with st.expander(f"Records set aside or rescaled ({len(set_aside):,})", icon=":material/rule:"):
        st.caption("To use one as typed, keep it on the Train page.", help=explain("Records set aside or rescaled"))
        columns = {name: name.capitalize() for name in set_aside if name != "record"}
        show_table(set_aside, columns, 300, save_as="this list")
