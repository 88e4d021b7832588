"""Advancement meetings: decisions on a shortlist's lines, their minutes and entry list, and how they turned out."""

from gs_core.features.advancement.agenda import (
    MAX_LINE_NOTE,
    can_hold_meeting,
    lines_named,
    propose_meeting,
    with_marks,
    with_selection,
)
from gs_core.features.advancement.later_trials import UNDATED, later_years, regrown_lines
from gs_core.features.advancement.lost import lost_lines
from gs_core.features.advancement.outcomes import Outcomes, TraitOutcome, outcomes_of
from gs_core.features.advancement.records import (
    Record,
    decision_table,
    decisions_on,
    records_of,
    standing_records,
    tally,
)
from gs_core.features.advancement.stages import all_steps, next_stage, stage_word, stages_in, stages_of, under_stages
from gs_core.features.advancement.statuses import with_status_changes
from gs_core.features.advancement.tables import check_sheet, decided_sheet, entry_list, history, sheet

__all__ = [
    "MAX_LINE_NOTE",
    "UNDATED",
    "Outcomes",
    "Record",
    "TraitOutcome",
    "all_steps",
    "can_hold_meeting",
    "check_sheet",
    "decided_sheet",
    "decision_table",
    "decisions_on",
    "entry_list",
    "history",
    "later_years",
    "lines_named",
    "lost_lines",
    "next_stage",
    "outcomes_of",
    "propose_meeting",
    "records_of",
    "regrown_lines",
    "sheet",
    "stage_word",
    "stages_in",
    "stages_of",
    "standing_records",
    "tally",
    "under_stages",
    "with_marks",
    "with_selection",
    "with_status_changes",
]
