"""The lines on which a meeting decided, but that have since gone from the project's files."""

from collections.abc import Callable

from gs_core.domain.errors import InputError
from gs_core.features.advancement.records import Record
from gs_core.features.data import Dataset, DataSpec, Facts


def lost_lines(record: Record, facts: Facts, dataset: Callable[[DataSpec], Dataset]) -> list[str]:
    """List the decided lines that the files had at the meeting and now lack, as when one without plots is renamed.

    Candidates that were scored from a file of their own were never in the project's files, and are not lost.
    """
    if record.held.data_version == facts.version or record.meeting.is_withdrawn:
        return []
    decided = {facts.line_name(decision.line) for decision in record.meeting.decisions if decision.is_taken}
    absent = decided.difference(facts.snapshot_of(facts.version).plots.labels["line"])
    try:
        if absent:
            absent -= _lines_in(dataset(facts.files_by_version[facts.version - 1]))
        if absent:
            then = dataset(facts.files_by_version[record.held.data_version - 1])
            absent &= set(map(facts.line_name, _lines_in(then)))
    except InputError:
        # A project that was imported without its genotypes cannot tell.
        return []
    return sorted(absent)


def _lines_in(dataset: Dataset) -> set[str]:
    return {*dataset.phenotypes.plots["line"], *dataset.genotyped}
