"""Choosing models and their settings, from what the catalogue declares."""

from collections.abc import Mapping

import streamlit as st

from gs_core.features.prediction import (
    Choice,
    Entry,
    ModelChoice,
    ModelOffer,
    Setting,
    Settings,
    SettingValue,
    WholeNumber,
)
from pages.common.display import duration

CARDS_IN_A_ROW = 4


def model_choices(offer: ModelOffer, earlier: tuple[ModelChoice, ...], key: str) -> tuple[ModelChoice, ...]:
    """Ask which models to fit, and with which settings. The `earlier` choices are filled in."""
    settings = {choice.name: choice.settings for choice in earlier}
    return (*_recommended_models(offer, settings, key), *_other_models(offer, settings, key))


def _recommended_models(offer: ModelOffer, earlier: Mapping[str, Settings], key: str) -> list[ModelChoice]:
    """Draw a card with a tick box for each recommended model, and return those that are ticked."""
    chosen = []
    columns = st.columns(max(len(offer.recommended), 3), border=True)
    for column, entry in zip(columns, offer.recommended, strict=False):
        with column:
            is_chosen = st.checkbox(
                f"**{entry.title}**", value=entry.name in earlier, help=entry.paper, key=f"{key} {entry.name}"
            )
            choice = _card(entry, earlier.get(entry.name, {}), offer, key, is_chosen=is_chosen)
            if is_chosen:
                chosen.append(choice)
    return chosen


def _other_models(offer: ModelOffer, earlier: Mapping[str, Settings], key: str) -> list[ModelChoice]:
    """Offer the other models in a list for each group, and draw a card for each one that is picked."""
    names = [entry.name for entries in offer.others.values() for entry in entries]
    is_open = any(name in earlier for name in names)
    picked: list[Entry] = []
    chosen = []
    with st.expander(f"All other models ({len(names)})", expanded=is_open, key=f"{key} others"):
        columns = st.columns(3)
        for position, (group, entries) in enumerate(offer.others.items()):
            with columns[position % len(columns)]:
                picked += _group_choice(group, entries, earlier, key)
        for start in range(0, len(picked), CARDS_IN_A_ROW):
            for column, entry in zip(st.columns(CARDS_IN_A_ROW), picked[start:], strict=False):
                with column, st.container(border=True, height="stretch"):
                    st.markdown(f"**{entry.title}**", help=entry.paper)
                    chosen.append(_card(entry, earlier.get(entry.name, {}), offer, key, is_chosen=True))
    return chosen


def _group_choice(group: str, entries: list[Entry], earlier: Mapping[str, Settings], key: str) -> list[Entry]:
    by_name = {entry.name: entry for entry in entries}
    names = st.multiselect(
        group,
        list(by_name),
        default=[name for name in by_name if name in earlier],
        format_func=lambda name: by_name[name].title,
        placeholder="None",
        wrap=True,
        key=f"{key} {group}",
    )
    return [by_name[name] for name in names]


def _card(entry: Entry, earlier: Settings, offer: ModelOffer, key: str, *, is_chosen: bool) -> ModelChoice:
    """Describe a model and its time. A chosen model also gets inputs for its settings."""
    st.caption(entry.description)
    settings = entry.complete(earlier)
    time_place = st.empty()
    if is_chosen and entry.settings:
        with st.popover("Settings", icon=":material/tune:"):
            settings = {
                setting.name: _setting_input(setting, settings[setting.name], f"{key} {entry.name} {setting.name}")
                for setting in entry.settings
            }
    time_place.caption(f":material/schedule: About {duration(offer.seconds(entry, settings))} a fit")
    return ModelChoice(entry.name, settings)


def _setting_input(setting: Setting, value: SettingValue, key: str) -> SettingValue:
    """Ask for one setting, with the input that suits its kind."""
    if isinstance(setting, Choice):
        index = setting.choices.index(str(value))
        return st.selectbox(setting.label, setting.choices, index=index, key=key, help=setting.help)
    if isinstance(setting, WholeNumber):
        return st.number_input(
            setting.label,
            min_value=setting.low,
            max_value=setting.high,
            value=int(value),
            step=1,
            format="%d",
            key=key,
            help=setting.help,
        )
    return st.number_input(
        setting.label,
        min_value=float(setting.low),
        max_value=float(setting.high),
        value=float(value),
        step=setting.default / 4 or 0.1,
        format="%g",
        key=key,
        help=setting.help,
    )
