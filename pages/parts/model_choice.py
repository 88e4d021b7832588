"""Choosing models and their settings, from what the catalogue declares."""

import streamlit as st

from gs_core.analyses.dataset import Dataset
from gs_core.analyses.prediction.spec import ModelChoice
from gs_core.catalogue import ENTRIES, Entry, Setting

CARDS_IN_A_ROW = 4


def usable_models(dataset: Dataset) -> list[Entry]:
    """With weather at hand, the models across environments come first."""
    facts = {
        "genotypes": dataset.genotypes is not None,
        "relationships": len(dataset.genotyped) > 0,
        "environments": dataset.phenotypes.records["environment"].nunique() > 1,
        "weather": bool(dataset.environments.variables),
    }
    usable = [entry for entry in ENTRIES if all(facts[need] for need in entry.needs)]
    return sorted(
        usable, key=lambda entry: (not entry.featured, facts["weather"] and "environments" not in entry.needs)
    )


def model_choices(entries: list[Entry], earlier: tuple[ModelChoice, ...], key: str) -> tuple[ModelChoice, ...]:
    settings = {choice.name: choice.settings for choice in earlier}
    chosen = _cards([entry for entry in entries if entry.featured], settings, key)
    if others := [entry for entry in entries if not entry.featured]:
        with st.expander(
            "Methods from the papers", any(entry.name in settings for entry in others), key=f"{key} papers"
        ):
            chosen += _cards(others, settings, key)
    return tuple(filter(None, chosen))


def _cards(entries: list[Entry], settings: dict[str, dict[str, float]], key: str) -> list[ModelChoice | None]:
    chosen, width = [], CARDS_IN_A_ROW - (len(entries) % 3 == 0)
    for start in range(0, len(entries), width):
        for column, entry in zip(st.columns(width), entries[start:], strict=False):
            with column, st.container(border=True, height="stretch"):
                chosen.append(_card(entry, settings.get(entry.name), f"{key} {entry.name}"))
    return chosen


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
