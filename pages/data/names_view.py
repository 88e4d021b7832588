"""Names that do not match, the aliases that join them, and lines that were genotyped twice."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted
from gs_core.features.common.wording import worded_table
from gs_core.features.data import (
    EVERY_LINE,
    FIRST,
    FULLEST,
    MERGE,
    DataSpec,
    Names,
    SiteOptions,
    Source,
    read_aliases,
    resolved_aliases,
)
from pages.common.display import downloads, save_button, share_column, show_table, template_button
from pages.common.messages import guarded
from pages.common.options import narrowed
from pages.common.reading_options import optional_choice

Change = Callable[[DataSpec], None]
POLICIES = {
    MERGE: "Merge: calls that disagree become missing",
    FULLEST: "The sample with most calls",
    FIRST: "The first sample",
}
TICK = st.column_config.CheckboxColumn
LOW_CONCORDANCE = 0.95


def _accept(spec: DataSpec, pairs: Iterable[tuple[str, str]], change: Change) -> None:
    """Add pairs of alias and line to the data set, and draw the page again."""
    change(replace(spec, aliases=resolved_aliases([*spec.aliases.items(), *pairs])))
    st.rerun()


def _ticked(table: pd.DataFrame, label: str, headings: dict[str, str], key: str) -> pd.DataFrame:
    """Draw a table with a box to tick in each row, and give the rows that are ticked."""
    shown = worded_table(table, "page").assign(tick=False)[["tick", *headings]]
    config: dict = {"tick": TICK(label), **headings}
    edited = pd.DataFrame(
        st.data_editor(shown, column_config=config, disabled=list(headings), hide_index=True, key=key)
    )
    return table[edited["tick"]]


def names_view(spec: DataSpec, names: Names, change: Change, key: str) -> None:
    """Draw the suggested and the accepted aliases. `change` is handed the data set when the user changes them."""
    found = names.suggestions
    if len(found):
        st.markdown(
            f"**{counted(len(found), 'name')} may belong to a line that is spelled differently.** "
            "Nothing is merged until you accept it."
        )
        headings = {"alias": "This name", "line": "May be this line", "reason": "They differ by"}
        ticked = _ticked(names.suggestions, "Accept", headings, f"{key} suggestions")
        save_button(found, "suggestions")
        with guarded(), st.container(horizontal=True):
            for label, rows in (("Accept the ticked", ticked), (f"Accept all {len(found):,}", names.suggestions)):
                if st.button(label, disabled=rows.empty):
                    _accept(spec, zip(rows["alias"], rows["line"], strict=True), change)
    title = f"Unmatched names ({len(names.without_genotype):,} without a genotype), and matching by hand"
    box = st.expander(title, key=f"{key} unmatched", on_change="rerun")
    if box.open:
        with box:
            _unmatched(spec, names, change, key)
    if spec.aliases:
        with st.expander(f"Accepted aliases ({len(spec.aliases):,})", key=f"{key} accepted"):
            st.caption("They apply to every file of this project, and to later ones.")
            table = pd.DataFrame(spec.aliases.items(), columns=["alias", "line"])
            ticked = _ticked(table, "Remove", {"alias": "Alias", "line": "Line"}, f"{key} aliases")
            if st.button("Remove the ticked", disabled=ticked.empty):
                change(replace(spec, aliases=dict(table.drop(ticked.index).itertuples(index=False))))
                st.rerun()
            downloads(table, "aliases")


def _unmatched(spec: DataSpec, names: Names, change: Change, key: str) -> None:
    """Draw the names that match nothing, and the widgets that match them by hand."""
    lacking = {
        "With records, but no genotype": names.without_genotype,
        "Genotyped, but with no records": names.without_records,
    }
    for column, (label, lines) in zip(st.columns(2), lacking.items(), strict=True):
        with column:
            show_table(pd.DataFrame({"line": lines}, dtype=str), {"line": f"{label} ({len(lines):,})"}, 212)
    alias_key = f"{key} This name"
    line_key = f"{key} Is this line"
    chosen = [st.session_state[widget] for widget in (alias_key, line_key) if st.session_state.get(widget)]
    options = narrowed(pd.Index(sorted(names.recorded | names.genotyped)), f"{key} search", chosen)
    with guarded(), st.container(horizontal=True, vertical_alignment="bottom"):
        alias = st.selectbox("This name", options, None, accept_new_options=True, key=alias_key)
        line = st.selectbox("Is this line", options, None, accept_new_options=True, key=line_key)
        if st.button("Add alias", disabled=not (alias and line)) and alias and line:
            _accept(spec, [(alias.strip(), line.strip())], change)
    with guarded():
        upload = st.file_uploader("Or a table with the columns alias and line", key=f"{key} alias file")
        if upload:
            _accept(spec, read_aliases(Source(upload.name, upload.getvalue()), SiteOptions()), change)
    template_button("aliases")
    downloads(
        pd.DataFrame([(name, label) for label, lines in lacking.items() for name in lines], columns=["line", "status"]),
        "unmatched names",
    )


def repeat_choices(repeats: pd.DataFrame, before: dict[str, str], key: str) -> dict[str, str]:
    """Draw the lines that were genotyped more than once, and give the user's choice of samples for them."""
    lines = repeats.groupby("line")["concordance"].min().sort_values()
    st.markdown(f"**{counted(len(lines), 'line')} genotyped more than once.** The least alike come first.")
    columns = {
        "line": "Line",
        "sample": "Sample",
        "key": "From",
        "calls": "Calls",
        "concordance": share_column("Concordance"),
    }
    show_table(
        repeats.sort_values("line", key=lambda names: names.map(lines.index.get_loc), kind="stable"),
        columns,
        250,
        save_as="repeated samples",
    )
    n_low = int((lines < LOW_CONCORDANCE).sum())
    if n_low:
        st.warning(
            f"The samples of {counted(n_low, 'line')} agree on under 95% of their calls, and may be different plants.",
            icon=":material/warning:",
        )
    choices = {EVERY_LINE: optional_choice("For these lines, use", POLICIES, before.get(EVERY_LINE), key, "Choose")}
    for line in st.multiselect(
        "Except for", list(lines.index), [line for line in before if line in lines], key=f"{key} except"
    ):
        rows = repeats[repeats["line"] == line]
        samples = dict(zip(rows["key"], rows["sample"] + " (" + rows["key"] + ")", strict=True))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text(line, width=200)
            choices[line] = optional_choice(
                "Use", {MERGE: POLICIES[MERGE], **samples}, before.get(line), f"{key} {line}", "As above"
            )
    return {line: choice for line, choice in choices.items() if choice}
