"""One entry's card: its predictions, records and relatives."""

import pandas as pd
import streamlit as st

from gs_core.features.common.outcome import Outcome
from gs_core.features.shortlists import ERROR, NORMAL_REACH, VALUE, ShortlistSpec, both_values, records_of, relatives_of
from gs_core.store.projects import Project
from pages.common.display import downloads
from pages.common.loading import pedigree_in, phenotypes_of
from pages.common.messages import code, literal
from pages.common.options import narrowed
from pages.shortlists.editing import Editor
from pages.shortlists.library import library_of, pool_of
from pages.shortlists.viewing import numbers_table, override_form


def _chance_in_words(chance: float) -> str:
    share = "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"
    return f"{share} chance that its true index is high enough"


def line_card(project: Project, spec: ShortlistSpec, shortlist: Outcome, editor: Editor | None) -> None:
    entries, unit = shortlist.tables["entries"].set_index("entry"), shortlist.summary["unit"]
    key = f"card {spec.columns[0].run}"
    # The line on show stays among the options, so that neither a search nor a moved weight puts another in its place.
    shown = [st.session_state[key]] if st.session_state.get(key) in entries.index else list(entries.index[:1])
    entry = st.selectbox(unit.capitalize(), narrowed(entries.index, f"{key} search", shown), key=key)
    own, pool, data = entries.loc[entry], pool_of(project, spec), project.data()
    facts = [
        ":green-badge[In]" if own["selected"] else ":gray-badge[Out]",
        literal(own["reason"]),
        *([] if pd.isna(own["rank"]) else [f"rank {own['rank']:,}"]),
        *([f"family {code(own['family'])}"] if own["family"] else []),
        *([] if pd.isna(own["chance"]) else [_chance_in_words(own["chance"])]),
    ]
    st.markdown(" · ".join(facts))
    traits = pd.Index(shortlist.summary["traits"])
    values, reach = (own[prefix + traits].set_axis(traits).astype(float) for prefix in (VALUE, ERROR))
    candidates, reach = pool.values[pool.is_candidate], NORMAL_REACH * reach
    predictions = {
        "Value": values,
        "95% from": values - reach,
        "to": values + reach,
        "Reliability": pool.reliabilities.loc[entry],
        "Above this % of candidates": (100 * (candidates < values).sum() / candidates.count())
        .round()
        .where(values.notna()),
        "Adjusted mean of its records": pool.adjusted.reindex([entry]).iloc[0],
    }
    numbers_table(pd.DataFrame(predictions, traits).rename_axis("Trait").reset_index(), save_as="predictions")
    if both := both_values(spec.columns, library_of(project)):
        st.subheader("As a variety and as a parent", anchor=False)
        rows = pd.DataFrame({trait: table.reindex([entry]).iloc[0] for trait, table in both.items()}).T
        numbers_table(rows.rename_axis("Trait").reset_index(), save_as="genetic and breeding values")
    if editor:
        override_form(editor, [entry])
    relatives = relatives_of(entry, pool, data and pedigree_in(project, data.spec))
    if len(relatives):
        st.subheader("Relatives", anchor=False)
        relatives = relatives.join(entries[["family", "rank", "reason"]], on="entry").rename(columns={"reason": "why"})
        numbers_table(
            relatives.rename(columns=lambda name: name.replace("_", " ").capitalize()), 330, save_as="relatives"
        )
    st.subheader("Records", anchor=False)
    records = records_of(entry, phenotypes_of(project, data.spec), unit) if data else pd.DataFrame()
    if records.empty:
        st.caption("The project's phenotypes hold no record under this name.")
    else:
        numbers_table(records, 330)
        downloads(records, "records", entry)
