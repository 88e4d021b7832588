"""Two shortlists side by side: who moved, and which rules differ."""

from dataclasses import dataclass

import pandas as pd

from gs_core.features.shortlists.result import ShortlistResult
from gs_core.features.shortlists.stored_words import rule_heading
from gs_core.methods.selection.shortlist.changes import ENTERED, LEFT, changed_rules, moves


@dataclass(frozen=True, eq=False)
class Comparison:
    """The entries that entered or left a list, with their counts, and the rules that were changed."""

    moves: pd.DataFrame
    changed_rules: pd.DataFrame
    n_entered: int
    n_left: int
    n_stayed: int


def compare_shortlists(before: ShortlistResult, after: ShortlistResult) -> Comparison:
    """Find what changed from one shortlist to another."""
    moved = moves(before.entries, after.entries)
    n_entered = int((moved["move"] == ENTERED).sum())
    rules = changed_rules(before.summary.rules, after.summary.rules)
    return Comparison(
        moves=moved,
        changed_rules=rules.assign(rule=rules["rule"].map(rule_heading)),
        n_entered=n_entered,
        n_left=int((moved["move"] == LEFT).sum()),
        n_stayed=after.summary.selected - n_entered,
    )
