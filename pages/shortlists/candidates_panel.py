"""The widgets for who competes in a working copy: which lines, or which plants."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import tr
from gs_core.features.shortlists import candidate_choices, with_field_list, with_present_plants
from gs_core.store.picked_plants import picked_plants
from gs_core.store.shortlists import Shortlist
from pages.common.glossary import explain
from pages.common.staleness import staleness_of
from pages.shortlists.library import library_of


def candidates_choice(shortlist: Shortlist) -> None:
    """Ask which entries compete: those that still exist, all, or those of a set of trials."""
    spec = shortlist.spec
    choices = candidate_choices(spec, library_of(shortlist.project))
    if not choices:
        return
    key = f"{shortlist.id} candidates"
    titles = {choice: title for title, choice in choices.items()}
    st.session_state[key] = titles.get((spec.candidates, spec.trial_set), titles["existing", ""])

    def store() -> None:
        candidates, trial_set = choices[st.session_state[key]]
        shortlist.edit(lambda now: replace(now, candidates=candidates, trial_set=trial_set))

    st.selectbox(tr("Choose among"), choices, help=explain("Choose among"), key=key, on_change=store)


def take_field_list(shortlist: Shortlist) -> None:
    """Fill a working copy with the plants that the field list of the Families page now picks."""
    library = library_of(shortlist.project)
    picked = picked_plants(staleness_of(shortlist.project), library)
    shortlist.edit(lambda spec: with_field_list(spec, picked, library))


def mark_changed_plants(shortlist: Shortlist) -> None:
    """Warn if the working copy's field list or file of plants has changed since it took them, and offer the new."""
    spec = shortlist.spec
    library = library_of(shortlist.project)
    if spec.rules.family_mode == "field list":
        # Where there is no longer any field list, the plants that were taken still stand.
        with suppress(InputError):
            if with_field_list(spec, picked_plants(staleness_of(shortlist.project), library), library) != spec:
                warning = tr("**Out of date.** The field list has changed since this list took it.")
                _offer_present(
                    shortlist, warning, tr("Take the present field list"), lambda: take_field_list(shortlist)
                )
    elif with_present_plants(spec, library) != spec:
        warning = tr("**Out of date.** The file of plants has changed since this list took it.")
        label = tr("Take the present file of plants")
        _offer_present(shortlist, warning, label, lambda: shortlist.edit(lambda now: with_present_plants(now, library)))


def _offer_present(shortlist: Shortlist, warning: str, label: str, take: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(warning, icon=":material/history:")
        st.button(label, disabled=not shortlist.project.is_editable, on_click=take)
