"""The programme's stages of testing, and where a decision takes a line among them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gs_core.domain.errors import InputError
from gs_core.domain.language import LANGUAGES, read_by, reader_for
from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.data import Decision, Facts, Meeting, Stages

USUAL_STAGES = ("T1", "T2", "T3", "T4")
# Where a line stands before the first stage, and after the last.
UNTESTED = phrase("Untested")
RELEASED = phrase("Released")
MAX_STAGES = 20
MAX_STAGE_NAME = 30


def stages_of(facts: Facts) -> tuple[str, ...]:
    """Give the stages that the user last named, or else the usual ones."""
    stated = [statement.fact for statement in facts.statements if isinstance(statement.fact, Stages)]
    return stated[-1].names if stated else USUAL_STAGES


def stages_in(text: str) -> Stages:
    """Read the stages' names, which are parted by commas or semicolons. Raises InputError if they cannot serve."""
    names = [" ".join(name.split()) for name in re.split(r"[,;\n]", text) if name.strip()]
    if not 0 < len(names) <= MAX_STAGES or max(map(len, names)) > MAX_STAGE_NAME:
        raise InputError(Message("stages.wrong_size", most=MAX_STAGES, longest=MAX_STAGE_NAME))
    reserved = set()
    for language in LANGUAGES:
        with read_by(reader_for("", language)):
            reserved |= {tr(UNTESTED).casefold(), tr(RELEASED).casefold()}
    seen = set()
    for name in names:
        if name.casefold() in reserved:
            raise InputError(Message("stages.reserved", name=name))
        if name.casefold() in seen:
            raise InputError(Message("stages.twice", name=name))
        seen.add(name.casefold())
    return Stages(tuple(names))


def stage_word(stage: str) -> str:
    """Translate `UNTESTED` or `RELEASED`, which are stored in English. Any other stage is the user's, and stays."""
    return tr(stage) if stage in (UNTESTED, RELEASED) else stage


def all_steps(stages: Sequence[str]) -> list[str]:
    """List all places at which a line can stand, from untested to released."""
    return [UNTESTED, *stages, RELEASED]


def stage_after_years(n_years: int, stages: Sequence[str]) -> str:
    """Propose the stage of a line that has been tested in this many years: one stage a year, up to the last."""
    return all_steps(stages)[min(n_years, len(stages))]


def next_stage(decision: Decision, stages: Sequence[str]) -> str:
    """Give the stage to which a decision takes its line, or "" if the line does not go on."""
    if decision.action not in ("advance", "repeat"):
        return ""
    steps = all_steps(stages)
    if decision.stage == UNTESTED:
        return stages[0]
    if decision.action == "repeat" or decision.stage == RELEASED:
        return decision.stage
    return steps[steps.index(decision.stage) + 1]


def is_release(decision: Decision, stages: Sequence[str]) -> bool:
    """Say whether a decision advances its line beyond the last stage."""
    return decision.action == "advance" and next_stage(decision, stages) == RELEASED


def stage_now(stage: str, then: Sequence[str], now: Sequence[str]) -> str:
    """Find a stage of an earlier list in the present one: by its name, or else by its position."""
    if stage in all_steps(now):
        return stage
    return now[min(then.index(stage), len(now) - 1)]


def under_stages(meeting: Meeting, stages: tuple[str, ...]) -> Meeting:
    """Restate a meeting's decisions in these stages."""
    if stages == meeting.stages:
        return meeting
    decisions = tuple(
        replace(decision, stage=stage_now(decision.stage, meeting.stages, stages)) for decision in meeting.decisions
    )
    return replace(meeting, stages=stages, decisions=decisions)
