"""A shortlist on the page: its totals, its entries, the plot to pick from, and its accuracy."""

from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted
from gs_core.domain.plain import content_key
from gs_core.features.common.outcome import Outcome
from gs_core.features.common.spreadsheets import number_formats, rounded_by_trait
from gs_core.features.shortlists import VALUE, for_people, gains_for_people
from gs_core.features.shortlists.figures import INDEX, groups_of, trait_against_trait
from gs_core.features.shortlists.report import diversity_in_words
from pages.common.display import downloads, plot, show_table
from pages.common.glossary import explain
from pages.common.messages import SHOWN, code, literal, show_error, show_notes
from pages.common.options import narrowed
from pages.shortlists.editing import Editor

ROWS = ("On the list", "Everyone", "Forced in or out")


def numbers_table(table: pd.DataFrame, height: int = 420, *, save_as: str = "") -> None:
    columns: dict[str, Any] = {name: name for name in table}
    for name, form in number_formats(table := rounded_by_trait(table)).items():
        columns[name] = st.column_config.NumberColumn(
            name, format=f"%{form}", help=explain("Mean of the list") if name == "Shortlist" else None
        )
    show_table(table, columns, height, save_as=save_as)


def totals(shortlist: Outcome, size: str) -> None:
    st.markdown(f"**{size}** are on the list. {diversity_in_words(shortlist)}")
    numbers_table(gains_for_people(shortlist), 300, save_as="expected changes")


def the_list(shortlist: Outcome, editor: Editor | None, name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        shown = st.selectbox("Show", ROWS, key="shortlist shown", width=180)
        text = st.text_input("Search", placeholder="Part of a name, on the list or not", key="shortlist search").strip()
    entries = shortlist.tables["entries"]
    rows = for_people(shortlist, selected_only=shown == ROWS[0] and not text)
    if text:
        rows = rows[entries["entry"].str.contains(text, case=False, regex=False)]
    elif shown == ROWS[2]:
        rows = rows[entries["reason"].str.startswith("forced")]
    numbers_table(rows)
    if kinds := shortlist.summary.get("kinds"):
        st.caption(literal(kinds))
    downloads(rows, "table", name)
    if editor:
        with st.expander("Force in or out", icon=":material/edit:"):
            key = _fresh(editor, "who")
            names = narrowed(pd.Index(entries["entry"]), f"{key} search", st.session_state.get(key, ()))
            chosen = st.multiselect("Who", names, placeholder="Nobody yet", key=key)
            override_form(editor, chosen)


def _fresh(editor: Editor, name: str) -> str:
    """A key that changes with each of this visitor's decisions, which empties its widget."""
    return f"{name} {editor.shortlist.id} {st.session_state.get('decisions', 0)}"


def override_form(editor: Editor, entries: list[str], usual_reason: str = "") -> None:
    key = _fresh(editor, f"reason {usual_reason}")

    def decide(keep: bool | None) -> None:
        """As a callback, since somebody else's change may take this form off the page before it is drawn again."""
        try:
            if keep is None:
                editor.release(entries)
            else:
                editor.force(entries, st.session_state[key], keep=keep)
        except SHOWN as error:
            st.session_state["override error"] = error
        else:
            st.session_state["decisions"] = st.session_state.get("decisions", 0) + 1

    with st.form("override", border=False, enter_to_submit=False):
        st.text_input("Reason", usual_reason, max_chars=300, key=key)
        with st.container(horizontal=True):
            st.form_submit_button("Force in", on_click=decide, args=[True], type="primary", disabled=not entries)
            st.form_submit_button("Force out", on_click=decide, args=[False], disabled=not entries)
            is_forced = bool(editor.rules.overrides.keys() & entries)
            st.form_submit_button("Leave to the rules", on_click=decide, args=[None], disabled=not is_forced)
    if error := st.session_state.pop("override error", None):
        show_error(error)


def lasso_plot(shortlist: Outcome, editor: Editor | None, key: str) -> None:
    axes = {trait: trait for trait in shortlist.summary["traits"]} | {INDEX: "The index"}
    x, y = (
        place.selectbox(label, axes, at, axes.__getitem__, key=f"{key} {label} {len(axes)}")
        for at, (place, label) in enumerate(zip(st.columns(2), ("Across", "Up"), strict=True))
    )
    figure = trait_against_trait(shortlist, x, y)
    if editor is None:
        plot(figure, "traits")
        return
    groups = list(groups_of(shortlist.tables["entries"]).values())
    # Points are named by their place, so a selection must not outlive the figure that it was made on.
    name = f"traits {content_key(x, y, shortlist.summary['spec'])[:8]}"
    event = plot(figure.update_layout(dragmode="lasso"), name, on_select="rerun")
    picked = [
        groups[point["curve_number"]]["entry"].iloc[point["point_index"]] for point in event["selection"]["points"]
    ]
    if not picked:
        st.caption("Draw around points to force them in or out. Dashed lines are your limits.")
        return
    st.markdown(f"{counted(len(picked), 'point')}: {', '.join(map(code, picked[:8]))}{' and more' * (len(picked) > 8)}")
    override_form(editor, picked, f"picked on the plot of {axes[y]} against {axes[x]}")


def accuracy_and_methods(shortlist: Outcome) -> None:
    for trait, words in shortlist.summary["accuracy"].items():
        st.markdown(f"{code(trait)} {literal(words)}")
    show_notes(shortlist.summary.get("cautions", ()))
    if (correlations := shortlist.tables.get("genetic_correlations")) is not None:
        st.subheader("Genetic correlations", anchor=False)
        numbers_table(
            correlations.rename(columns=lambda name: "" if name == "trait" else name.removeprefix(VALUE)),
            save_as="correlations",
        )
    st.subheader("Methods", anchor=False)
    st.text(shortlist.summary["methods"])
