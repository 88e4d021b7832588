"""The register of clones, next stage's entry list, and the withdrawal of mistakes."""

import streamlit as st

from gs_core.domain.messages import tr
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
from pages.common.display import show_table
from pages.common.downloads import downloads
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
        st.info(
            tr("No plants have been promoted yet. Use **Promote to clones** on the field list, in step 3 of Families.")
        )
        if st.button(tr("Go to Families")):
            go_to("families")
        return
    dataset = all_records(present, RememberedFiles(project))
    table = register_table(facts, dataset)
    show_table(table, {name: name for name in table}, lines=(tr("Clone"), tr("Mother"), tr("Father")))
    downloads(table, tr("register"))
    standing = [clone for clone in clones if not clone.withdrawn]
    if not standing:
        return

    st.subheader(tr("Next stage"), anchor=False)
    titles = _promotion_titles(standing)
    usual = untested_promotions(facts, dataset) or list(titles)[-1:]
    promotions = st.multiselect(tr("Promotions to plant"), list(titles), usual, format_func=titles.__getitem__)
    entries = entry_list(facts, dataset, promotions)
    st.caption(
        tr(
            "{n_entries:,} entries, with any checks. Upload the trial on Data with each clone's number in the "
            "column **line**, and the clone gets its family and parents from this register.",
            n_entries=len(entries),
        )
    )
    downloads(entries, tr("entry list"))
    measured = [trait for trait in dataset.phenotypes.traits if trait not in facts.derived]
    downloads(field_sheet(entries, measured), tr("field sheet"), traits=measured)
    offer_trial(project, lambda: entries_in_table(entries), tr("Clonal trial"))
    if project.is_editable:
        with st.expander(tr("Withdraw a mistake")):
            _withdrawal(project, standing, titles)


def _promotion_titles(clones: list[CloneOrigin]) -> dict[int, str]:
    """Describe each promotion by its first and last clone."""
    numbers: dict[int, list[str]] = {}
    for clone in clones:
        numbers.setdefault(clone.promotion, []).append(clone.number)
    return {
        promotion: tr("{first} to {last} ({total:,})", first=given[0], last=given[-1], total=len(given))
        for promotion, given in numbers.items()
    }


def _withdrawal(project: Project, standing: list[CloneOrigin], titles: dict[int, str]) -> None:
    st.caption(tr("A withdrawn clone loses its family and parents, and its number stays taken. This cannot be undone."))
    with st.form(f"withdraw {len(standing)}", border=False):
        left, right = st.columns(2)
        numbers = left.multiselect(tr("Single clones"), [clone.number for clone in standing])
        promotions = right.multiselect(tr("Whole promotions"), list(titles), format_func=titles.__getitem__)
        reason = st.text_input(tr("Reason"), max_chars=LONGEST_REASON)
        if st.form_submit_button(tr("Withdraw")):
            with guarded():
                of_promotions = [clone.number for clone in standing if clone.promotion in promotions]
                withdraw(project, [*numbers, *of_promotions], reason)
                st.rerun()
