"""One entry's card: its predictions, relatives and records."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import Message, tr
from gs_core.features.common.table_words import code_word, column_heading, column_word, with_headings
from gs_core.features.lines import records_of
from gs_core.features.shortlists import (
    UNIT_HEADINGS,
    ShortlistResult,
    ShortlistSpec,
    both_values_of,
    chance_in_words,
    predictions_of,
    relatives_of,
)
from gs_core.store.projects import Project
from pages.common.display import numbers_table
from pages.common.downloads import downloads
from pages.common.line_buttons import open_card
from pages.common.loading import pedigree_in, phenotypes_of
from pages.common.messages import code, for_page, literal
from pages.common.options import narrowed
from pages.common.session import current_data
from pages.shortlists.editor import Editor
from pages.shortlists.library import library_of, pool_of
from pages.shortlists.overrides import override_form


def line_card(project: Project, result: ShortlistResult, editor: Editor | None) -> None:
    """Ask for an entry, and show all that is known of it. With an editor, it can be forced in or out."""
    spec = result.summary.spec
    entries = result.entries.set_index("entry")
    listed_first = entries.sort_values("selected", ascending=False, kind="stable").index
    entry = _entry_choice(listed_first, tr(UNIT_HEADINGS[result.summary.unit]), key=f"card {spec.columns[0].run}")
    # A version's card has to open even if its rules would now give no list.
    pool = pool_of(project, spec if editor else ShortlistSpec(spec.columns))
    st.markdown(_standing(entries.loc[entry]))
    is_line = result.summary.unit == "line"
    if is_line:
        label = tr("Trials beside the checks, years, genes and decisions")
        st.button(label, icon=":material/id_card:", on_click=open_card, args=[entry])
    numbers_table(predictions_of(entry, result, pool), save_as=tr("predictions"))
    both_values = both_values_of(entry, spec.columns, library_of(project))
    if not both_values.empty:
        st.subheader(tr("As a variety and as a parent"), anchor=False)
        numbers_table(both_values, save_as=tr("genetic and breeding values"))
    if editor:
        override_form(editor, [entry])

    data = current_data(project)
    relatives = relatives_of(entry, pool, pedigree_in(project, data.spec) if data else None)
    if not relatives.empty:
        st.subheader(tr("Relatives"), anchor=False)
        relatives = relatives.join(entries[["family", "rank", "reason"]], on="entry").rename(columns={"reason": "why"})
        numbers_table(
            with_headings(relatives), 330, save_as=tr("relatives"), lines=[column_heading("entry")] if is_line else []
        )

    st.subheader(tr("Records"), anchor=False)
    is_family = result.summary.unit == "family"
    records = records_of(entry, phenotypes_of(project, data.spec), is_family=is_family) if data else pd.DataFrame()
    if records.empty:
        st.caption(tr("The project's phenotypes hold no record under this name."))
    else:
        numbers_table(records, 330)
        downloads(records, tr("records"), entry)


def _entry_choice(names: pd.Index, label: str, *, key: str) -> str:
    """Ask for an entry. The one on show stays an option, so that neither a search nor a new ranking replaces it."""
    on_show: str = st.session_state.get(key, "")
    if on_show not in names:
        on_show = names[0]
    return st.selectbox(label, narrowed(names, f"{key} search", [on_show]), key=key)


def _standing(row: pd.Series) -> str:
    """Put an entry's decision, reason, rank, family, status, place and chance on one line of Markdown."""
    reason = row["reason"]
    facts = [tr(":green-badge[In]") if row["selected"] else tr(":gray-badge[Out]")]
    facts.append(for_page(reason) if isinstance(reason, Message) else literal(reason))
    if pd.notna(row["rank"]):
        facts.append(tr("rank {rank:,}", rank=row["rank"]))
    if row["family"]:
        facts.append(tr("family {family}", family=code(row["family"])))
    if pd.notna(row.get("status")):
        facts.append(literal(code_word(row["status"])))
    if pd.notna(row.get("last_year")):
        facts.append(tr("last grown in {year}", year=row["last_year"]))
    facts += [f"{column_word(name)} {code(row[name])}" for name in ("row", "column") if row.get(name)]
    if pd.notna(row["chance"]):
        facts.append(for_page(chance_in_words(row["chance"])))
    return " · ".join(dict.fromkeys(facts))
