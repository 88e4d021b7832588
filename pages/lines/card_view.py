"""A line's card, as it is drawn over any page and on the Lines page."""

import html
from collections.abc import Callable, Iterable

import streamlit as st

from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.lines import Card
from gs_core.features.lines.figures import by_year
from pages.common.display import numbers_table, open_tab, plot
from pages.common.downloads import EXCEL_TYPE, download, file_stem
from pages.common.messages import code, for_page, literal, show_notes

# The key, in the session, of the trait that a card last showed.
TRAIT = "trait last on a card"
ADJUSTED = phrase("Adjusted means")
UNADJUSTED = phrase("Unadjusted plot means")


def card_view(card: Card, key: str, on_line: Callable[[str], None], buttons: Callable[[], None]) -> None:
    """Show a card, with further `buttons` beside its download. A click on another line is passed to `on_line`."""
    with st.container(horizontal=True, vertical_alignment="center"):
        # A heading of Streamlit's would read the name as Markdown.
        st.html(f'<h2 style="margin: 0; padding: 0">{html.escape(card.line)}</h2>')
        buttons()
        name = f"{file_stem(tr('card'), card.line)}.xlsx"
        download(tr("Download card (Excel)"), lambda: excel_bytes(card.sheets()), name, EXCEL_TYPE)
    st.markdown(" · ".join(f":gray[{heading}] {literal(text)}" for heading, text in card.about.items()))

    views: dict[str, Callable[[], None]] = {
        phrase("Values"): lambda: _values(card, key, on_line),
        phrase("Trials"): lambda: _trials(card, key),
        phrase("Relatives"): lambda: _relatives(card, on_line),
        phrase("Genes"): lambda: _genes(card),
        phrase("Decisions"): lambda: _decisions(card),
    }
    has_values = any(own.has_value for own in card.seasons.values()) or len(card.predictions[0])
    if not has_values:
        del views["Values"]
    name, tab = open_tab(list(views), f"{key} tab {len(views)}")
    with tab:
        views[name]()


def _cite(card: Card, traits: Iterable[str]) -> None:
    """Name the Seasons runs behind these traits. One that is out of date gets a warning."""
    runs = {card.seasons[trait].run.citation: card.seasons[trait].run for trait in traits}
    for citation, run in runs.items():
        _say(citation, is_warning=bool(run.changes))


def _say(sentence: Message, *, is_warning: bool) -> None:
    if is_warning:
        st.warning(for_page(sentence), icon=":material/history:")
    else:
        st.caption(for_page(sentence))


def _trait_choice(traits: list[str], key: str) -> str:
    """Ask for a trait, if there are several. The choice lasts from tab to tab and from card to card."""
    if len(traits) == 1:
        return traits[0]
    remembered = st.session_state.get(TRAIT, st.query_params.get("trait"))
    position = traits.index(remembered) if remembered in traits else 0
    trait = st.selectbox(tr("Trait on the card"), traits, position, width=260, key=f"{key} trait")
    st.session_state[TRAIT] = trait
    return trait


def _values(card: Card, key: str, on_line: Callable[[str], None]) -> None:
    """Show the line's values over all trials, by year and against each check, and its genomic predictions."""
    values = card.values()
    if len(values):
        numbers_table(values)
        _cite(card, values[tr("Trait")])
        _one_trait(card, _trait_choice(list(values[tr("Trait")]), key), key, on_line)
    predictions, runs = card.predictions
    if len(predictions):
        heading = tr("Genomic predictions") if card.has_genomic_predictions else tr("Predictions")
        st.markdown(tr("**{predictions}**, as deviations from the training mean", predictions=heading))
        numbers_table(predictions)
        for run in runs:
            _say(run.citation, is_warning=bool(run.changes))


def _one_trait(card: Card, trait: str, key: str, on_line: Callable[[str], None]) -> None:
    own = card.seasons[trait]
    years = own.years()
    if len(years):
        left, right = st.columns([3, 2], gap="medium")
        with left:
            plot(by_year(card.line, years, own.checks_by_year(), trait), f"{key}_by_year")
        with right:
            numbers_table(years, 300)
            st.caption(
                tr("A year's mean has the trials' effects taken out, and is not shrunk. Checks are drawn in grey.")
            )
    against = own.against_each_check()
    if len(against):
        numbers_table(against, lines=[tr("Check")], on_line=on_line)
        st.caption(
            tr("Wins and means are of the trials that hold both. The expected difference and chances use all trials.")
        )


def _trials(card: Card, key: str) -> None:
    """Show the line's mean in each trial beside the checks, and its plots."""
    if not card.traits:
        st.caption(tr("The line has no trial results."))
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        trait = _trait_choice(card.traits, key)
        adjusted = card.adjusted_means(trait)
        shown = UNADJUSTED
        if len(adjusted):
            position = 0 if card.has_every_trial_adjusted(trait) else 1
            shown = st.radio(
                tr("Means"), (ADJUSTED, UNADJUSTED), position, tr, horizontal=True, key=f"{key} means {position}"
            )
    if shown == ADJUSTED:
        numbers_table(adjusted)
        st.caption(f"{for_page(card.seasons[trait].adjustment)} {_in_unit(card.seasons[trait].unit)}")
        _cite(card, [trait])
    else:
        numbers_table(card.plot_means(trait))
        about = tr(
            "These are unadjusted means of {trait}: plots as typed, less any that you excluded, with no correction "
            "for blocks or the field.",
            trait=code(trait),
        )
        advice = tr("An analysis on the Seasons page adds adjusted means, and values over the years.")
        st.caption(f"{about} {_in_unit(card.sources.facts.unit(trait))} {'' if len(adjusted) else advice}")
    st.caption(tr("The checks' mean is of those in the trial. A rank is among all its entries, checks included."))
    section = st.expander(tr("Every plot"), key=f"{key} plots", on_change="rerun")
    if section.open:
        with section:
            numbers_table(card.plots())


def _in_unit(unit: str) -> str:
    return tr("The unit is {unit}.", unit=code(unit)) if unit else ""


def _relatives(card: Card, on_line: Callable[[str], None]) -> None:
    relatives = card.relatives()
    if relatives.empty:
        st.caption(tr("No relatives are known. They come from a pedigree, or from the families in the phenotypes."))
        return
    numbers_table(relatives, 520, on_line=on_line)
    if card.seasons:
        st.caption(tr("A value is blank if the relative has no trials, or none that common lines link to this line's."))
        _cite(card, card.seasons)
    for trait, run in card.sources.predictions.items():
        if tr("{trait} (predicted)", trait=card.sources.facts.trait_name(trait)) in relatives:
            _say(Message("about.trait", trait=trait, note=run.citation), is_warning=bool(run.changes))


def _genes(card: Card) -> None:
    genes = card.genes()
    if genes.empty:
        st.caption(tr("The project has no known genes. Add a table of them on the Data page."))
    else:
        numbers_table(genes)
        show_notes(card.gene_notes())


def _decisions(card: Card) -> None:
    decisions = card.decisions()
    if decisions.empty:
        st.caption(tr("No advancement meeting has decided on this line."))
    else:
        numbers_table(decisions)
