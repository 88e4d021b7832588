"""Choosing models and their settings, from what the catalogue declares."""

import streamlit as st

from gs_core.analyses.prediction.spec import ModelChoice
from gs_core.catalogue import ENTRIES, Entry, Setting

CARDS_IN_A_ROW = 4


def model_choices(earlier: tuple[ModelChoice, ...], key: str) -> tuple[ModelChoice, ...]:
    settings = {choice.name: choice.settings for choice in earlier}
    chosen = []
    for start in range(0, len(ENTRIES), CARDS_IN_A_ROW):
        for column, entry in zip(st.columns(CARDS_IN_A_ROW, border=True), ENTRIES[start:], strict=False):
            with column:
                chosen.append(_card(entry, settings.get(entry.name), f"{key} {entry.name}"))
    return tuple(filter(None, chosen))


def _card(entry: Entry, earlier: dict[str, float] | None, key: str) -> ModelChoice | None:
    wanted = st.checkbox(f"**{entry.title}**", earlier is not None, help=entry.paper, key=key)
    st.caption(entry.description)
    if not wanted:
        return None
    values = entry.complete(earlier or {})
    if entry.settings:
        with st.popover("Settings", icon=":material/tune:"):
            values = {setting.name: _input(setting, values[setting.name], key) for setting in entry.settings}
    return ModelChoice(entry.name, values)


def _input(setting: Setting, value: float, key: str) -> float:
    kind = type(setting.default)
    step, shown = (1, "%d") if kind is int else (setting.default / 4, "%g")
    bounds = kind(setting.low), kind(setting.high)
    return st.number_input(setting.label, *bounds, value, step, shown, f"{key} {setting.name}", setting.help)
