"""The wells of a genotyping plate that are empty or hold a control, and so are no lines."""

import re
from collections.abc import Collection, Iterable, Mapping

from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.letters import EMPTY_WELL_CALLS, NO_CALL
from gs_core.ingest.names import VALUES
from gs_core.ingest.tables.numbers import is_missing

CONTROL_WELL_NAMES = VALUES["control_well"]
EMPTY_WELL_NAMES = VALUES["empty_well"]
# A number, a well or a plate may follow, as in NTC2, Blank_H12 and NTC_plate1_A01.
WELL_NAME = re.compile(f"({'|'.join(CONTROL_WELL_NAMES + EMPTY_WELL_NAMES)})(well)?((plate|[a-p])?[0-9]+)*+")
UNKNOWN_LETTERS = re.compile(r"[N?]([/:| ]?[N?])*")


def is_named_as_well(name: str) -> bool:
    """Whether a sample's name is that of an empty or control well, such as NTC2."""
    return bool(WELL_NAME.fullmatch(keyword(name)))


def marks_empty_well(call: str) -> bool:
    """Whether a call is a word for a well without DNA."""
    return call.strip().casefold() in EMPTY_WELL_CALLS


def is_no_call(call: str, also_missing: Collection[str] = ()) -> bool:
    """Whether a cell says in any way that there is no call."""
    call = call.strip()
    return is_missing(call, also_missing) or call.casefold() in NO_CALL or bool(UNKNOWN_LETTERS.fullmatch(call))


def is_empty_well(name: str, calls: Mapping[str, int], also_missing: Collection[str]) -> bool:
    """Tell an empty or control well from a line, by its name and by how often it has each spelling of a call."""
    named = WELL_NAME.fullmatch(keyword(name))
    if named and (named[1] in CONTROL_WELL_NAMES or named[0] == "ntc"):
        return True
    n_called = sum(n for call, n in calls.items() if not is_no_call(call, also_missing))
    if named:
        return 2 * n_called <= sum(calls.values())
    return n_called == 0 and any(map(marks_empty_well, calls))


def wells_note(file: str, names: Iterable[str]) -> Message:
    """Write the note that names the wells which were left out."""
    return Message("genotypes.wells_left_out", file=file, wells=dict.fromkeys(names))
