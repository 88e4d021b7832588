"""Choosing models and their settings, from what the catalogue declares."""

from collections.abc import Callable, Collection

import streamlit as st

from gs_core.features.prediction import ENTRIES, GROUPS, Entry, ModelChoice, Setting, recommended
from pages.common.display import duration

Estimate = Callable[[Entry, dict[str, float]], float]


def usable_models(offers: Collection[str]) -> list[Entry]:
    return [entry for entry in ENTRIES if set(entry.needs) <= set(offers)]


def model_choices(
    offers: Collection[str], earlier: tuple[ModelChoice, ...], seconds: Estimate, key: str
) -> tuple[ModelChoice, ...]:
    settings, leading, chosen = {choice.name: choice.settings for choice in earlier}, recommended(offers), []
    for column, entry in zip(st.columns(max(len(leading), 3), border=True), leading, strict=False):
        with column:
            wanted = st.checkbox(
                f"**{entry.title}**", entry.name in settings, help=entry.paper, key=f"{key} {entry.name}"
            )
            if choice := _card(entry, settings.get(entry.name, {}), seconds, key, wanted=wanted):
                chosen.append(choice)
    others = [entry for entry in usable_models(offers) if entry not in leading]
    is_open = any(entry.name in settings for entry in others)
    with st.expander(f"All other models ({len(others)})", is_open, key=f"{key} others"):
        groups = {name: {own.name: own for own in entries if own in others} for name, entries in GROUPS.items()}
        places, picked = st.columns(3), []
        for at, (name, entries) in enumerate((name, own) for name, own in groups.items() if own):
            titles, usual = (
                {own: entry.title for own, entry in entries.items()},
                [own for own in entries if own in settings],
            )
            found = places[at % 3].multiselect(
                name, titles, usual, titles.__getitem__, placeholder="None", wrap=True, key=f"{key} {name}"
            )
            picked += [entries[own] for own in found]
        for start in range(0, len(picked), 4):
            for column, entry in zip(st.columns(4), picked[start:], strict=False):
                with column, st.container(border=True, height="stretch"):
                    st.markdown(f"**{entry.title}**", help=entry.paper)
                    chosen += filter(None, [_card(entry, settings.get(entry.name, {}), seconds, key, wanted=True)])
    return tuple(chosen)


def _card(entry: Entry, earlier: dict[str, float], seconds: Estimate, key: str, *, wanted: bool) -> ModelChoice | None:
    st.caption(entry.description)
    values, time = entry.complete(earlier), st.empty()
    if wanted and entry.settings:
        with st.popover("Settings", icon=":material/tune:"):
            values = {own.name: _input(own, values[own.name], f"{key} {entry.name}") for own in entry.settings}
    time.caption(f":material/schedule: About {duration(seconds(entry, values))} a fit")
    return ModelChoice(entry.name, values) if wanted else None


def _input(setting: Setting, value: float, key: str) -> float:
    if setting.choices:
        places = range(len(setting.choices))
        return st.selectbox(setting.label, places, int(value), setting.shown, f"{key} {setting.name}", setting.help)
    kind = type(setting.default)
    step, shown = (1, "%d") if kind is int else (setting.default / 4 or 0.1, "%g")
    bounds = kind(setting.low), kind(setting.high)
    return st.number_input(setting.label, *bounds, value, step, shown, f"{key} {setting.name}", setting.help)
