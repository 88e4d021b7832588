"""Choosing models and their settings, from what the catalogue declares."""

from collections.abc import Mapping

import streamlit as st

from gs_core.domain.messages import tr, tr_as
from gs_core.features.prediction import (
    Choice,
    Entry,
    ModelChoice,
    ModelOffer,
    Setting,
    Settings,
    SettingValue,
    WholeNumber,
    catalogue_table,
    shown,
)
from pages.common.display import duration, show_table

CARDS_IN_A_ROW = 4


def model_choices(offer: ModelOffer, earlier: tuple[ModelChoice, ...], key: str) -> tuple[ModelChoice, ...]:
    """Ask which models to fit, and with which settings. The `earlier` choices are filled in."""
    settings = {choice.name: choice.settings for choice in earlier}
    with st.container(key="model-cards"):
        return (*_recommended_models(offer, settings, key), *_other_models(offer, settings, key))


def _recommended_models(offer: ModelOffer, earlier: Mapping[str, Settings], key: str) -> list[ModelChoice]:
    """Draw a card with a tick box for each recommended model, and return those that are ticked."""
    chosen = []
    columns = st.columns(max(len(offer.recommended), 3), border=True)
    for column, entry in zip(columns, offer.recommended, strict=False):
        with column:
            is_chosen = st.checkbox(
                f"**{tr(entry.title)}**", value=entry.name in earlier, help=entry.paper, key=f"{key} {entry.name}"
            )
            choice = _card(entry, earlier.get(entry.name, {}), offer, key, is_chosen=is_chosen)
            if is_chosen:
                chosen.append(choice)
    return chosen


def _other_models(offer: ModelOffer, earlier: Mapping[str, Settings], key: str) -> list[ModelChoice]:
    """Show the catalogue and a list of the other models, and draw a card for each one that is picked."""
    others = {entry.name: entry for entries in offer.others.values() for entry in entries}
    names = st.multiselect(
        tr("Further models"),
        list(others),
        default=[name for name in others if name in earlier],
        format_func=lambda name: tr(others[name].title),
        placeholder=tr_as("models", "None"),
        wrap=True,
        key=f"{key} further models",
    )
    picked = [entry for name, entry in others.items() if name in names]
    chosen = []
    for start in range(0, len(picked), CARDS_IN_A_ROW):
        for column, entry in zip(st.columns(CARDS_IN_A_ROW), picked[start:], strict=False):
            with column, st.container(border=True, height="stretch"):
                st.markdown(f"**{tr(entry.title)}**", help=entry.paper)
                chosen.append(_card(entry, earlier.get(entry.name, {}), offer, key, is_chosen=True))
    _catalogue(offer, key)
    return chosen


def _catalogue(offer: ModelOffer, key: str) -> None:
    """Show every model in one table, under a search box."""
    text = st.text_input(tr("Search the catalogue"), placeholder=tr("A name, a kind or a need"), key=f"{key} catalogue")
    table = catalogue_table(offer, text)
    table["time"] = table["seconds"].map(duration, na_action="ignore")
    columns = {
        "model": tr("Model"),
        "group": tr("Kind"),
        "needs": st.column_config.TextColumn(tr("Needs"), width=280),
        "is_offered": tr("Can run here"),
        "time": tr("Time for a fit"),
        "description": tr("What it does"),
    }
    show_table(table, columns, 280)


def _card(entry: Entry, earlier: Settings, offer: ModelOffer, key: str, *, is_chosen: bool) -> ModelChoice:
    """Describe a model and its time. A chosen model also gets inputs for its settings."""
    st.caption(tr(entry.description))
    settings = entry.complete(earlier)
    time_place = st.empty()
    if is_chosen and entry.settings:
        with st.popover(tr("Settings"), icon=":material/tune:"):
            settings = {
                setting.name: _setting_input(setting, settings[setting.name], f"{key} {entry.name} {setting.name}")
                for setting in entry.settings
            }
    time_place.caption(":material/schedule: " + tr("About {time} a fit", time=duration(offer.seconds(entry, settings))))
    return ModelChoice(entry.name, settings)


def _setting_input(setting: Setting, value: SettingValue, key: str) -> SettingValue:
    """Ask for one setting, with the input that suits its kind."""
    if isinstance(setting, Choice):
        index = setting.choices.index(str(value))
        return st.selectbox(
            tr(setting.label), setting.choices, index=index, format_func=shown, key=key, help=tr(setting.help)
        )
    if isinstance(setting, WholeNumber):
        return st.number_input(
            tr(setting.label),
            min_value=setting.low,
            max_value=setting.high,
            value=int(value),
            step=1,
            format="%d",
            key=key,
            help=tr(setting.help),
        )
    return st.number_input(
        tr(setting.label),
        min_value=float(setting.low),
        max_value=float(setting.high),
        value=float(value),
        step=setting.default / 4 or 0.1,
        format="%g",
        key=key,
        help=tr(setting.help),
    )
