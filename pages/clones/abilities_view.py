"""The parents' general combining abilities, and the specific ones of their crosses."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import tr
from gs_core.features.clones import Abilities, with_markers
from gs_core.features.clones.figures import MOST_PARENTS, best_parents
from gs_core.features.prediction import PredictionResult
from gs_core.features.trials import term_word
from gs_core.store.clones import abilities_of, prediction_beside, progeny_records
from gs_core.store.projects import Project
from pages.common.display import decimals_for, plot, share_column, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, once_for, result_of
from pages.common.messages import for_page, guarded, show_notes
from pages.common.routes import ROUTES, go_to
from pages.common.staleness import mark_out_of_date, staleness_of


def abilities_view(project: Project) -> None:
    """Ask for a trait, and show what the records of their progeny say of the parents."""
    offered = {progeny.title: progeny for progeny in progeny_records(project)}
    if not offered:
        st.info(
            tr("Combining abilities rest on an analysis of the seasons, or on a ranking of families. Run one first.")
        )
        with st.container(horizontal=True):
            for route in ("seasons", "families"):
                if st.button(tr("Go to {page:term}", page=ROUTES[route].title)):
                    go_to(route)
        return
    title = st.selectbox(tr("Trait and progeny"), list(offered), help=explain("Trait and progeny"), width=420)
    progeny = offered[title]
    staleness = staleness_of(project)
    mark_out_of_date(project, staleness.reasons(progeny.run), "combining ability", progeny.run)
    try:
        with st.spinner(tr("Estimating combining abilities...")):
            question = ("combining ability", progeny.run.id, progeny.trait)
            abilities = once_for(project, question, lambda: abilities_of(project, progeny, RememberedFiles(project)))
    except InputError as reason:
        # Many projects have no pedigree, which is no fault.
        st.info(for_page(reason.message), icon=":material/info:")
        return
    with guarded():
        if prediction := prediction_beside(staleness, progeny):
            abilities = with_markers(abilities, result_of(project, prediction, PredictionResult))
        _show(abilities)


def _show(abilities: Abilities) -> None:
    show_notes(abilities.notes)
    if abilities.transformation == "none":
        meaning = tr("A parent's **GCA** is what it adds to the mean of its progeny, in the trait's unit.")
    else:
        meaning = tr(
            "A parent's **GCA** is what it adds to the mean of its progeny, on the scale on which the trait was fitted."
        )
    caveat = tr(
        "A cross is expected at the sum of its parents' GCAs. If weak progeny were discarded before these trials, "
        "poor parents look better than they are."
    )
    st.caption(f"{meaning} {caveat}")
    parents = abilities.parent_table()
    places = decimals_for(parents[tr("GCA")])
    left, right = st.columns([3, 2])
    with left:
        _table(parents, places)
        downloads(parents, tr("parents"), abilities.trait)
    with right:
        plot(best_parents(parents, abilities.trait), "combining ability")
        if parents[tr("GCA")].count() > MOST_PARENTS:
            st.caption(tr("The best {most} parents.", most=MOST_PARENTS))
    st.subheader(tr("Crosses"), anchor=False)
    crosses = abilities.cross_table()
    _table(crosses, places)
    downloads(crosses, tr("crosses"), abilities.trait)
    with st.expander(tr("Variances")):
        variances = pd.Series(abilities.fit.variances, name="variance").rename(term_word).rename_axis("term")
        columns = {"term": tr("Term"), "variance": st.column_config.NumberColumn(tr("Variance"), format="%.4g")}
        show_table(variances.reset_index(), columns)


def _table(table: pd.DataFrame, places: str) -> None:
    columns: dict = {name: name for name in table}
    for name in table.select_dtypes(float):
        is_share = name in (tr("Reliability"), tr("Reliability of SCA"))
        columns[name] = share_column(name) if is_share else st.column_config.NumberColumn(name, format=places)
    show_table(table, columns, lines=(tr("Parent"), tr("Mother"), tr("Father")))
