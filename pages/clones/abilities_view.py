"""The parents' general combining abilities, and the specific ones of their crosses."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.features.clones import Abilities, with_markers
from gs_core.features.clones.figures import MOST_PARENTS, best_parents
from gs_core.features.prediction import PredictionResult
from gs_core.store.clones import abilities_of, prediction_beside, progeny_records
from gs_core.store.projects import Project
from pages.common.display import decimals_for, downloads, plot, share_column, show_table
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, once_for, result_of
from pages.common.messages import for_page, guarded, show_notes
from pages.common.routes import go_to
from pages.common.staleness import mark_out_of_date, staleness_of


def abilities_view(project: Project) -> None:
    """Ask for a trait, and show what the records of their progeny say of the parents."""
    offered = {progeny.title: progeny for progeny in progeny_records(project)}
    if not offered:
        st.info("Combining abilities rest on an analysis of the seasons, or on a ranking of families. Run one first.")
        with st.container(horizontal=True):
            for route in ("seasons", "families"):
                if st.button(f"Go to {route.capitalize()}"):
                    go_to(route)
        return
    progeny = offered[st.selectbox("Trait and progeny", list(offered), help=explain("Trait and progeny"), width=420)]
    staleness = staleness_of(project)
    mark_out_of_date(project, staleness.reasons(progeny.run), "combining ability", progeny.run)
    try:
        with st.spinner("Estimating combining abilities..."):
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
    scale = (
        "in the trait's unit" if abilities.transformation == "none" else "on the scale on which the trait was fitted"
    )
    st.caption(
        f"A parent's **GCA** is what it adds to the mean of its progeny, {scale}. A cross is expected at the sum of "
        "its parents' GCAs. If weak progeny were discarded before these trials, poor parents look better than they are."
    )
    parents = abilities.parent_table()
    places = decimals_for(parents["GCA"])
    left, right = st.columns([3, 2])
    with left:
        _table(parents, places)
        downloads(parents, "parents", abilities.trait)
    with right:
        plot(best_parents(parents, abilities.trait), "combining ability")
        if parents["GCA"].count() > MOST_PARENTS:
            st.caption(f"The best {MOST_PARENTS} parents.")
    st.subheader("Crosses", anchor=False)
    crosses = abilities.cross_table()
    _table(crosses, places)
    downloads(crosses, "crosses", abilities.trait)
    with st.expander("Variances"):
        variances = pd.Series(abilities.fit.variances, name="Variance").rename_axis("Term").reset_index()
        show_table(variances, {"Term": "Term", "Variance": st.column_config.NumberColumn("Variance", format="%.4g")})


def _table(table: pd.DataFrame, places: str) -> None:
    columns: dict = {name: name for name in table}
    for name in table.select_dtypes(float):
        is_share = name.startswith("Reliability")
        columns[name] = share_column(name) if is_share else st.column_config.NumberColumn(name, format=places)
    show_table(table, columns, lines=("Parent", "Mother", "Father"))
