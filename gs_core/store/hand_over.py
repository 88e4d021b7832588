"""Keeps crosses in step with the shortlist that they were handed over from. Nothing here changes the store."""

from dataclasses import replace

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import content_key
from gs_core.features.crosses import CrossesSpec, crosses_from_shortlist, following_hand_over, updated_crosses
from gs_core.features.data import Present
from gs_core.store.shortlists import Shortlist, stored_library

# What each shortlist last handed over, or why it could not, with the `state_of` the list then. By the list's ID.
_last_hand_overs: dict[str, tuple[str, CrossesSpec | Message]] = {}


def state_of(shortlist: Shortlist, present: Present) -> str:
    """Give a key that changes with all that a working copy's selection rests on: its spec, the data and the facts."""
    return content_key(shortlist.spec, present.facts.version, len(present.facts.statements))


def following_shortlist(spec: CrossesSpec, shortlist: Shortlist, present: Present) -> CrossesSpec:
    """Give the crosses that a list's working copy now hands over, on the present data, with the spec's other choices.

    The list is worked out only if its state is not the spec's, and then once for that state. Raises InputError if it
    has nothing to hand over.
    """
    spec = updated_crosses(spec, present)
    state = state_of(shortlist, present)
    if state == spec.shortlist_state:
        return spec
    handed = updated_crosses(_handed_over(shortlist, state, present), present)
    return replace(following_hand_over(spec, handed), shortlist_state=state)


def _handed_over(shortlist: Shortlist, state: str, present: Present) -> CrossesSpec:
    known_state, outcome = _last_hand_overs.get(shortlist.id, ("", None))
    if outcome is None or known_state != state:
        try:
            library = stored_library(shortlist.project)
            outcome = crosses_from_shortlist(shortlist.result(), library, present.data.as_confirmed, None)
        except InputError as error:
            outcome = error.message
        _last_hand_overs[shortlist.id] = state, outcome
    if isinstance(outcome, Message):
        raise InputError(Message("crosses.list_hands_nothing_over", name=shortlist.name, cause=outcome))
    return outcome
