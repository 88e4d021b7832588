"""The register of clones, next stage's entry list, and the withdrawal of mistakes."""

import streamlit as st

from gs_core.features.clones import (
    LONGEST_REASON,
    CloneOrigin,
    entry_list,
    field_sheet,
    origins,
    register_table,
    untested_promotions,
)
from gs_core.features.designs import entries_in_table
from gs_core.store.clones import all_records, withdraw
from gs_core.store.projects import Project
from pages.common.display import downloads, show_table
from pages.common.facts import present_of
from pages.common.loading import RememberedFiles
from pages.common.messages import guarded
from pages.common.routes import go_to
from pages.designs.draft import offer_trial


def register_view(project: Project) -> None:
    """Show every clone with its family and mother plant, and offer the lists for the next stage."""
    present = present_of(project)
    facts = present.facts
    clones = origins(facts)
    if not clones:
        st.info("No plants have been promoted yet. Use **Promote to clones** on the field list, in step 3 of Families.")
        if st.button("Go to Families"):
            go_to("families")
        return
    dataset = all_records(present, RememberedFiles(project))
    table = register_table(facts, dataset)
    show_table(table, {name: name for name in table}, lines=("Clone", "Mother", "Father"))
    downloads(table, "register")
    standing = [clone for clone in clones if not clone.withdrawn]
    if not standing:
        return

    st.subheader("Next stage", anchor=False)
    titles = _promotion_titles(standing)
    usual = untested_promotions(facts, dataset) or list(titles)[-1:]
    promotions = st.multiselect("Promotions to plant", list(titles), usual, format_func=titles.__getitem__)
    entries = entry_list(facts, dataset, promotions)
    st.caption(
        f"{len(entries):,} entries, with any checks. Upload the trial on Data with each clone's number in the column "
        "**line**, and the clone gets its family and parents from this register."
    )
    downloads(entries, "entry list")
    measured = [trait for trait in dataset.phenotypes.traits if trait not in facts.derived]
    downloads(field_sheet(entries, measured), "field sheet")
    offer_trial(project, lambda: entries_in_table(entries), "Clonal trial")
    if project.is_editable:
        with st.expander("Withdraw a mistake"):
            _withdrawal(project, standing, titles)


def _promotion_titles(clones: list[CloneOrigin]) -> dict[int, str]:
    """Describe each promotion by its first and last clone."""
    numbers: dict[int, list[str]] = {}
    for clone in clones:
        numbers.setdefault(clone.promotion, []).append(clone.number)
    return {promotion: f"{given[0]} to {given[-1]} ({len(given):,})" for promotion, given in numbers.items()}


def _withdrawal(project: Project, standing: list[CloneOrigin], titles: dict[int, str]) -> None:
    st.caption("A withdrawn clone loses its family and parents, and its number stays taken. This cannot be undone.")
    with st.form(f"withdraw {len(standing)}", border=False):
        left, right = st.columns(2)
        numbers = left.multiselect("Single clones", [clone.number for clone in standing])
        promotions = right.multiselect("Whole promotions", list(titles), format_func=titles.__getitem__)
        reason = st.text_input("Reason", max_chars=LONGEST_REASON)
        if st.form_submit_button("Withdraw"):
            with guarded():
                of_promotions = [clone.number for clone in standing if clone.promotion in promotions]
                withdraw(project, [*numbers, *of_promotions], reason)
                st.rerun()
