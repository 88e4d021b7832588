"""The options of select boxes: names that are many or alike, and families."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr
from pages.common.glossary import glossary

MOST_OPTIONS = 200


def narrowed(names: pd.Index, key: str, kept: Sequence[str] = ()) -> list[str]:
    """Give the options for a select box of names, with a search field to narrow them if there are many.

    Thousands of options would slow every click. An exact match comes first, and the names in `kept` are always offered.
    """
    if len(names) > MOST_OPTIONS:
        label = tr(
            "Search all {n_names:,} names: the box below offers {most_options} at a time",
            n_names=len(names),
            most_options=MOST_OPTIONS,
        )
        text = st.text_input(label, placeholder=tr("Part of a name"), key=key).strip()
        exact = names[names == text]
        partial = names[names.str.contains(text, case=False, regex=False)]
        names = exact.append(partial[:MOST_OPTIONS])
        if names.empty:
            st.caption(tr("No name has that in it."))
    return list(dict.fromkeys([*names, *kept]))


def distinct(labels: Mapping[str, str]) -> dict[str, str]:
    """Make labels unique by numbering the repeats, since a select box finds its option by the label."""
    unique = {}
    taken = set(labels.values())
    seen = set()
    for key, label in labels.items():
        if label in seen:
            number = 2
            while f"{label} ({number})" in taken:
                number += 1
            label = f"{label} ({number})"
            taken.add(label)
        seen.add(label)
        unique[key] = label
    return unique


def family_choice(
    label: str, families: list[str], earlier: Sequence[str] | None, key: str, about: str | None = None
) -> tuple[str, ...] | None:
    """Draw a choice of families, starting from `earlier`. Returns None, meaning all, if none is chosen."""
    chosen = st.multiselect(
        label,
        families,
        [family for family in earlier or () if family in families],
        format_func=lambda family: family or tr("(lines with no family)"),
        placeholder=tr("All families"),
        help=about,
        wrap=True,
        key=f"{key} {label}",
    )
    return tuple(chosen) or None


def choice_in_address(
    label: str,
    options: Collection[str],
    parameter: str,
    placeholder: str | None = None,
    format_func: Callable[[str], str] = str,
) -> Any:
    """Draw a select box whose choice is kept in the address under `parameter`, so that a reload or a link finds it.

    It starts at the first option or, with a `placeholder`, at None.
    """
    key = f"address {parameter}"
    default = None if placeholder else next(iter(options))
    wanted = st.query_params.get(parameter)
    st.session_state[key] = wanted if wanted in options else default

    def remember() -> None:
        if st.session_state[key] is None:
            st.query_params.pop(parameter, None)
        else:
            st.query_params[parameter] = st.session_state[key]

    return st.selectbox(
        label,
        options,
        index=None if placeholder else 0,
        format_func=format_func,
        placeholder=placeholder,
        help=glossary().get(label),
        key=key,
        on_change=remember,
    )
