"""The English that a shortlist stores, in the reader's language: its rules' headings and its runs' titles."""

import re
from dataclasses import replace

from gs_core.domain.messages import Message, tr
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.result import ShortlistResult, ShortlistSummary

# By the pattern of each heading that a shortlist's rules are stored under, the name that it was made from.
RULE_NAMES = {
    "Candidates": Message("rule.candidates"),
    "Checks": Message("rule.checks"),
    "Family cap": Message("rule.family_cap"),
    "Family quota": Message("rule.family_quota"),
    "Least reliability": Message("rule.least_reliability"),
    "Size": Message("rule.size"),
    'Cap of "(?P<family>.*)"': Message("rule.cap_of", family=""),
    'Quota of "(?P<family>.*)"': Message("rule.quota_of", family=""),
    "Decision on (?P<entry>.*)": Message("rule.decision_on", entry=""),
    "Desired gain in (?P<trait>.*)": Message("rule.gain_in", trait=""),
    "Limit on (?P<trait>.*)": Message("rule.limit_on", trait=""),
    "Must carry (?P<name>.*)": Message("rule.must_carry", name=""),
    "Values of (?P<trait>.*)": Message("rule.values_of", trait=""),
    "Weight of (?P<trait>.*)": Message("rule.weight_of", trait=""),
}


def rule_heading(stored: str) -> str:
    """Translate the heading under which a rule is stored."""
    for pattern, name in RULE_NAMES.items():
        if found := re.fullmatch(pattern, stored, re.DOTALL):
            words = name.replacing(**found.groupdict()).worded("page")
            return words[0].upper() + words[1:]
    return tr(stored)


def rules_by_heading(summary: ShortlistSummary) -> dict[str, Message]:
    """Give a shortlist's rules under the headings that the reader sees."""
    return {rule_heading(heading): words for heading, words in summary.rules.items()}


def with_run_titles(shortlist: ShortlistResult, library: Library) -> ShortlistResult:
    """Name the runs in a shortlist's rules as the reader sees them elsewhere. The result is not one to be saved."""
    run_ids = {column.run[:8]: column.run for column in shortlist.summary.spec.columns}

    def retitled(words: Message) -> Message:
        source = words.arguments.get("source")
        if words.id == "source.from_run":
            run_id = run_ids.get(str(words.arguments["run"]), "")
            return words.replacing(title=library.shown_title(run_id, str(words.arguments["title"])))
        return words.replacing(source=retitled(source)) if isinstance(source, Message) else words

    rules = {heading: retitled(words) for heading, words in shortlist.summary.rules.items()}
    return replace(shortlist, summary=replace(shortlist.summary, rules=rules))
