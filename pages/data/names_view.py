"""Names that do not match, the aliases that join them, and lines that were genotyped twice."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr, tr_as, tr_count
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
from pages.common.display import share_column, show_table
from pages.common.downloads import downloads, save_button, template_button
from pages.common.messages import guarded
from pages.common.options import narrowed
from pages.common.reading_options import optional_choice

Change = Callable[[DataSpec], None]
POLICIES = {
    MERGE: phrase("Merge: calls that disagree become missing"),
    FULLEST: phrase("The sample with most calls"),
    FIRST: phrase("The first sample"),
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
        news = tr_count(
            "**{count:,} name may belong to a line that is spelled differently.** "
            "Nothing is merged until you accept it.",
            "**{count:,} names may belong to a line that is spelled differently.** "
            "Nothing is merged until you accept it.",
            len(found),
        )
        st.markdown(news)
        headings = {"alias": tr("This name"), "line": tr("May be this line"), "reason": tr("They differ by")}
        ticked = _ticked(names.suggestions, tr("Accept"), headings, f"{key} suggestions")
        save_button(found, tr("suggestions"))
        with guarded(), st.container(horizontal=True):
            for label, rows in (
                (tr("Accept the ticked"), ticked),
                (tr("Accept all {count:,}", count=len(found)), names.suggestions),
            ):
                if st.button(label, disabled=rows.empty):
                    _accept(spec, zip(rows["alias"], rows["line"], strict=True), change)
    n_unmatched = len(names.without_genotype)
    title = tr("Unmatched names ({count:,} without a genotype), and matching by hand", count=n_unmatched)
    box = st.expander(title, key=f"{key} unmatched", on_change="rerun")
    if box.open:
        with box:
            _unmatched(spec, names, change, key)
    if spec.aliases:
        with st.expander(tr("Accepted aliases ({count:,})", count=len(spec.aliases)), key=f"{key} accepted"):
            st.caption(tr("They apply to every file of this project, and to later ones."))
            table = pd.DataFrame(spec.aliases.items(), columns=["alias", "line"])
            ticked = _ticked(table, tr("Remove"), {"alias": tr("Alias"), "line": tr("Line")}, f"{key} aliases")
            if st.button(tr("Remove the ticked"), disabled=ticked.empty):
                change(replace(spec, aliases=dict(table.drop(ticked.index).itertuples(index=False))))
                st.rerun()
            downloads(table, tr("aliases"))


def _unmatched(spec: DataSpec, names: Names, change: Change, key: str) -> None:
    """Draw the names that match nothing, and the widgets that match them by hand."""
    lacking = {
        tr("With records, but no genotype"): names.without_genotype,
        tr("Genotyped, but with no records"): names.without_records,
    }
    for column, (label, lines) in zip(st.columns(2), lacking.items(), strict=True):
        with column:
            heading = f"{label} ({local_number(len(lines), ',')})"
            show_table(pd.DataFrame({"line": lines}, dtype=str), {"line": heading}, 212)
    alias_key = f"{key} This name"
    line_key = f"{key} Is this line"
    chosen = [st.session_state[widget] for widget in (alias_key, line_key) if st.session_state.get(widget)]
    options = narrowed(pd.Index(sorted(names.recorded | names.genotyped)), f"{key} search", chosen)
    with guarded(), st.container(horizontal=True, vertical_alignment="bottom"):
        alias = st.selectbox(tr("This name"), options, None, accept_new_options=True, key=alias_key)
        line = st.selectbox(tr("Is this line"), options, None, accept_new_options=True, key=line_key)
        if st.button(tr("Add alias"), disabled=not (alias and line)) and alias and line:
            _accept(spec, [(alias.strip(), line.strip())], change)
    with guarded():
        upload = st.file_uploader(tr("Or a table with the columns alias and line"), key=f"{key} alias file")
        if upload:
            _accept(spec, read_aliases(Source(upload.name, upload.getvalue()), SiteOptions()), change)
    template_button("aliases")
    downloads(
        pd.DataFrame([(name, label) for label, lines in lacking.items() for name in lines], columns=["line", "status"]),
        tr("unmatched names"),
    )


def _sample_in_words(key: str) -> str:
    """Word the key by which the choice of a sample is stored."""
    file, _, number = key.rpartition(", sample ")
    return tr("{file}, sample {number}", file=file, number=number)


def repeat_choices(repeats: pd.DataFrame, before: dict[str, str], key: str) -> dict[str, str]:
    """Draw the lines that were genotyped more than once, and give the user's choice of samples for them."""
    lines = repeats.groupby("line")["concordance"].min().sort_values()
    news = tr_count(
        "**{count:,} line genotyped more than once.** The least alike come first.",
        "**{count:,} lines genotyped more than once.** The least alike come first.",
        len(lines),
    )
    st.markdown(news)
    repeats = repeats.assign(origin=repeats["key"].map(_sample_in_words))
    columns = {
        "line": tr("Line"),
        "sample": tr("Sample"),
        "origin": tr_as("source", "From"),
        "calls": tr("Calls"),
        "concordance": share_column(tr("Concordance")),
    }
    show_table(
        repeats.sort_values("line", key=lambda names: names.map(lines.index.get_loc), kind="stable"),
        columns,
        250,
        save_as=tr("repeated samples"),
    )
    n_low = int((lines < LOW_CONCORDANCE).sum())
    if n_low:
        doubt = tr_count(
            "The samples of {count:,} line agree on under 95% of their calls, and may be different plants.",
            "The samples of {count:,} lines agree on under 95% of their calls, and may be different plants.",
            n_low,
        )
        st.warning(doubt, icon=":material/warning:")
    policies = {policy: tr(title) for policy, title in POLICIES.items()}
    choices = {
        EVERY_LINE: optional_choice(tr("For these lines, use"), policies, before.get(EVERY_LINE), key, tr("Choose"))
    }
    for line in st.multiselect(
        tr("Except for"), list(lines.index), [line for line in before if line in lines], key=f"{key} except"
    ):
        rows = repeats[repeats["line"] == line]
        samples = dict(zip(rows["key"], rows["sample"] + " (" + rows["origin"] + ")", strict=True))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text(line, width=200)
            choices[line] = optional_choice(
                tr("Use"), {MERGE: policies[MERGE], **samples}, before.get(line), f"{key} {line}", tr("As above")
            )
    return {line: choice for line, choice in choices.items() if choice}
