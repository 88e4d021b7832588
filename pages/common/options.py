"""The options of select boxes: names that are many or alike, and families."""

from collections.abc import Mapping, Sequence
from itertools import count

import pandas as pd
import streamlit as st

MOST_OPTIONS = 200


def narrowed(names: pd.Index, key: str, kept: Sequence[str] = ()) -> list[str]:
    """Thousands of options would slow every click, so a search field narrows them. Those `kept` are always there."""
    if len(names) > MOST_OPTIONS:
        label = f"Search all {len(names):,} names: the box below offers {MOST_OPTIONS} at a time"
        text = st.text_input(label, placeholder="Part of a name", key=key).strip()
        names = names[names == text].append(names[names.str.contains(text, case=False, regex=False)][:MOST_OPTIONS])
        if names.empty:
            st.caption("No name has that in it.")
    return list(dict.fromkeys([*names, *kept]))


def distinct(labels: Mapping[str, str]) -> dict[str, str]:
    """A select box finds its option by the label, so twins get a number."""
    found, taken, seen = {}, set(labels.values()), set[str]()
    for key, label in labels.items():
        if label in seen:
            taken.add(label := next(own for number in count(2) if (own := f"{label} ({number})") not in taken))
        seen.add(label)
        found[key] = label
    return found


def family_choice(
    label: str, families: list[str], earlier: Sequence[str] | None, key: str, about: str | None = None
) -> tuple[str, ...] | None:
    """None stands for all."""
    chosen = st.multiselect(
        label,
        families,
        [family for family in earlier or () if family in families],
        format_func=lambda family: family or "(lines with no family)",
        placeholder="All families",
        help=about,
        wrap=True,
        key=f"{key} {label}",
    )
    return tuple(chosen) or None
