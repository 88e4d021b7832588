"""Where a project keeps the rules of its mating plans, and which rules hold for a run of crosses.

Male sterility and forbidden partners are facts about the lines, so one draft has them for all runs. Every other rule
is kept by run. A run that has none yet starts from the rules that were set last.
"""

from collections.abc import Sequence
from dataclasses import replace

from gs_core.features.crosses.mating_rules import available_merits, default_rules, renamed, suited_to, with_edit
from gs_core.features.crosses.mating_spec import MatingSpec
from gs_core.features.crosses.result import CrossesResult
from gs_core.features.data import Present
from gs_core.methods.selection.crosses.mating import MatingRules

# Of this draft's rules, only `male_sterile` and `forbidden` count.
RESTRICTIONS = "mating"
LAST_SET = "mating rules last set"


def _draft_of(run_id: str) -> str:
    return f"mating {run_id}"


def rules_of_plan(plan: MatingSpec, present: Present) -> MatingRules:
    """Give the project's present rules for the run that a plan was made from."""
    of_run = present.drafts.draft(_draft_of(plan.origin), MatingRules)
    return _with_restrictions(of_run or plan.project_rules or plan.rules, present)


def rules_of_run(run_id: str, predicted: CrossesResult, plans: Sequence[MatingSpec], present: Present) -> MatingRules:
    """Give the project's present rules for a run of crosses. `plans` are all of the project's, the newest first."""
    own_plans = [plan for plan in plans if plan.origin == run_id]
    if own_plans:
        return rules_of_plan(own_plans[0], present)
    rules = present.drafts.draft(_draft_of(run_id), MatingRules) or present.drafts.draft(LAST_SET, MatingRules)
    if rules is None and plans:
        rules = rules_of_plan(plans[0], present)
    return _with_restrictions(suited_to(predicted, rules or default_rules(predicted)), present)


def _with_restrictions(rules: MatingRules, present: Present) -> MatingRules:
    """Put the project's male-sterile lines and forbidden pairs into the rules, with every line's present name."""
    stated = present.drafts.draft(RESTRICTIONS, MatingRules) or MatingRules()
    rules = replace(rules, male_sterile=stated.male_sterile, forbidden=stated.forbidden)
    return renamed(rules, present.facts.line_name)


def drafts_after_edit(
    run_id: str, predicted: CrossesResult, before: MatingRules, edited: MatingRules, present: Present
) -> dict[str, MatingRules]:
    """Give the drafts to store, by name, once the user has edited the rules among a run's parents.

    `before` are the project's rules for that run. An edit of the restrictions alone leaves the other rules of a new
    run free to follow those that are set later.
    """
    name_now = present.facts.line_name
    after = with_edit(before, renamed(edited, name_now), set(map(name_now, predicted.parent_names)))
    drafts = {RESTRICTIONS: MatingRules(male_sterile=after.male_sterile, forbidden=after.forbidden)}
    settings = replace(after, male_sterile=(), forbidden={})
    if settings != replace(before, male_sterile=(), forbidden={}):
        drafts[_draft_of(run_id)] = settings
        # A merit that was the only one on offer is no choice to pass on.
        had_choice = len(available_merits(predicted)) > 1
        drafts[LAST_SET] = settings if had_choice else replace(settings, merit=MatingRules.merit)
    return drafts
