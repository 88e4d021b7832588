"""How far the clones and lines of each family and parent have come through the stages.

A step's rate is the number that reached it, over the number that reached the step before and have had their chance.
Those that are still waiting for that chance count on neither side.
"""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.advancement import all_steps, next_stage, stage_word, stages_of, standing_records, under_stages
from gs_core.features.clones.register import origins, present_parents, promotions_of, untested_promotions
from gs_core.features.data import DROPPED_STATUS, Dataset, Decision, Facts, family_stage, parents_of_families

SCORED = phrase("Plants scored")
PROMOTED = phrase("Promoted")
TESTED = phrase("Tested")
WAITING = phrase("Waiting")
MOST_YEARS = 5
ANCESTRY = ["family", "mother", "father"]
Decisions = dict[str, tuple[Decision, int | None]]


@dataclass(frozen=True, eq=False)
class Funnel:
    """Some clones or lines on their way through the `steps`.

    A row of `members` has a family, mother and father, and stands for `count` entries that have `reached` the step at
    that position. If it `is_waiting`, they have not yet had the chance to go further.
    """

    steps: list[str]
    members: pd.DataFrame
    notes: list[Message]

    def overall(self) -> pd.DataFrame:
        """Give a row for each step: how many reached it, their rate, and how many wait there."""
        reached, waiting, rates = self._counts(self.members.assign(group=""))
        columns = {tr("Reached"): reached.iloc[0], tr("Went on (%)"): rates.iloc[0], tr(WAITING): waiting.iloc[0]}
        return pd.DataFrame(columns).loc[self.steps].reset_index(names=tr("Step"))

    def by_family(self) -> pd.DataFrame:
        """Give a row for each family, with those first whose members took the most steps together."""
        members = self.members[self.members["family"] != ""]
        return self._by(tr("Family"), members.assign(group=members["family"]))

    def by_parent(self) -> pd.DataFrame:
        """Give a row for each parent. An offspring counts for both of its parents, and once for a selfed one."""
        members = self.members
        crossed = members[members["father"] != members["mother"]]
        sides = pd.concat([members.assign(group=members["mother"]), crossed.assign(group=crossed["father"])])
        return self._by(tr("Parent"), sides[sides["group"] != ""].reset_index(drop=True))

    def _by(self, heading: str, members: pd.DataFrame) -> pd.DataFrame:
        reached, waiting, rates = self._counts(members)
        rates = rates.rename(columns=lambda step: f"{step} (%)")
        table = reached.assign(**{tr(WAITING): waiting.sum(axis=1)}).join(rates)
        steps_taken = reached.iloc[:, 1:].sum(axis=1).sort_values(ascending=False, kind="stable")
        return table.loc[steps_taken.index].reset_index(names=heading)

    def _counts(self, members: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """Give, by `group` and step, the numbers that reached it and that wait at it, and its rate in per cent."""
        reached = {}
        waiting = {}
        for position, step in enumerate(self.steps):
            waits_here = members["is_waiting"] & (members["reached"] == position)
            reached[step] = (members["count"] * (members["reached"] >= position)).groupby(members["group"]).sum()
            waiting[step] = (members["count"] * waits_here).groupby(members["group"]).sum()
        counts = pd.DataFrame(reached)
        had_the_chance = (counts - pd.DataFrame(waiting)).shift(axis=1).astype(float)
        rates = (100 * counts / had_the_chance.where(had_the_chance > 0)).round(1)
        return counts, pd.DataFrame(waiting), rates.iloc[:, 1:]


def funnels(dataset: Dataset, facts: Facts) -> dict[str, Funnel]:
    """Give the funnel of the promoted "Clones" and that of all other "Lines", where there are any to follow."""
    tests = _tests(dataset)
    decisions = _last_decisions(facts)
    found = {}
    if facts.clones:
        found[phrase("Clones")] = _of_clones(dataset, facts, tests, decisions)
    entry_types = dataset.phenotypes.lines["entry_type"].reindex(tests.index)
    others = tests[(entry_types == CANDIDATE) & ~tests.index.isin([clone.line for clone in origins(facts)])]
    if len(others):
        found[phrase("Lines")] = _of_lines(dataset, facts, others, decisions)
    return found


def _last_decisions(facts: Facts) -> Decisions:
    """Give the last decision on each line, in the present stages and names, with the season of its meeting."""
    meetings = [under_stages(record.meeting, stages_of(facts)) for record in standing_records(facts)]
    return {
        facts.line_name(decision.line): (decision, meeting.season)
        for meeting in meetings
        for decision in meeting.decisions
        if decision.is_taken
    }


def _tests(dataset: Dataset) -> pd.DataFrame:
    """Give each line in a trial the `years` in which it was planted, and say whether it `is_current`.

    Later harvests of the same plots are no new planting. A line whose trials have no year was planted once.
    """
    plots = dataset.phenotypes.plots[~family_stage(dataset.phenotypes)].sort_values("year", kind="stable")
    cycles = plots["cycle"].replace("", None)
    is_planting = cycles.isna() | (cycles == cycles.groupby(plots["line"]).transform("first"))
    plantings = plots.loc[is_planting, ["line", "year"]].drop_duplicates()
    years = {line: sorted(planted.dropna()) for line, planted in plantings.groupby("line")["year"]}
    last_years = plots.groupby("line")["year"].max().astype(float)
    return pd.DataFrame({"years": pd.Series(years, dtype=object), "is_current": ~(last_years < last_years.max())})


def _progress(tests: pd.DataFrame, decisions: Decisions, facts: Facts, first_stage: int) -> pd.DataFrame:
    """Give each tested line the `stage` that it reached, counted from 1, and say whether it `is_waiting` there.

    The last decision on a line gives its stage. Each planting that no decision accounts for is one stage further.
    """
    stages = stages_of(facts)
    steps = all_steps(stages)
    rows = []
    for line, years, is_current in tests[["years", "is_current"]].itertuples():
        stage = min(first_stage + max(len(years), 1) - 1, len(stages))
        is_waiting = is_current
        if line in decisions:
            decision, season = decisions[line]
            n_later = 0 if season is None else sum(year > season for year in years)
            goes_on = bool(next_stage(decision, stages))
            decided = steps.index(next_stage(decision, stages) or decision.stage)
            n_further = max(n_later - 1, 0) if goes_on else n_later
            stage = max(decided, min(decided + n_further, len(stages)), first_stage)
            if not n_later:
                is_waiting = goes_on or (is_current and decision.action != "drop")
        is_finished = facts.statuses.get(line) == DROPPED_STATUS or stage > len(stages)
        rows.append((stage, is_waiting and not is_finished))
    return pd.DataFrame(rows, tests.index, ["stage", "is_waiting"]).astype({"stage": int, "is_waiting": bool})


def _of_clones(dataset: Dataset, facts: Facts, tests: pd.DataFrame, decisions: Decisions) -> Funnel:
    """Follow the plants that were scored for any promotion. The first trial of a clone is the second stage."""
    clones = [clone for clone in origins(facts) if not clone.withdrawn]
    members = present_parents(clones, dataset).set_axis([clone.line for clone in clones])
    members["family"] = [clone.family for clone in clones]
    progress = _progress(tests[tests.index.isin(members.index)], decisions, facts, first_stage=2)
    # The steps are scored, promoted, tested, and then the third stage, so a stage's number is its position.
    members["reached"] = progress["stage"].clip(lower=2).reindex(members.index, fill_value=1).to_numpy()
    unplanted = untested_promotions(facts, dataset)
    members["is_waiting"] = [
        progress["is_waiting"].get(clone.line, clone.promotion in unplanted)
        and facts.statuses.get(clone.line) != DROPPED_STATUS
        for clone in clones
    ]
    scored = {}
    sources = {clone.source for clone in clones}
    for promotion, statement in promotions_of(facts):
        if promotion.source in sources:
            names = facts.present_families(list(promotion.scored), statement.version)
            scored[promotion.source] = pd.Series(promotion.scored).groupby(names).sum().to_dict()
    n_left: Counter[str] = sum(map(Counter, scored.values()), Counter()) - Counter(members["family"])
    left = parents_of_families(list(n_left), dataset.phenotypes, dataset.pedigree)
    left.update(members.groupby("family")[["mother", "father"]].first())
    left = left.assign(family=left.index, count=list(n_left.values()), reached=0, is_waiting=False)
    steps = [tr(SCORED), tr(PROMOTED), tr(TESTED), *_named(all_steps(stages_of(facts))[3:])]
    return _funnel(steps, pd.concat([members.assign(count=1), left]), [], fewest_steps=3)


def _of_lines(dataset: Dataset, facts: Facts, tests: pd.DataFrame, decisions: Decisions) -> Funnel:
    """Follow lines through the stages if meetings have decided on any, and otherwise by their years in trials."""
    members = dataset.phenotypes.lines.loc[tests.index, ["family"]].assign(mother="", father="", count=1)
    if dataset.pedigree is not None:
        members.update(dataset.pedigree)
    has_no_parents = (members[["mother", "father"]] == "").all(axis=1)
    families = members.loc[has_no_parents, "family"]
    of_family = parents_of_families(list(families), dataset.phenotypes, dataset.pedigree)
    members.update(of_family.loc[families].set_axis(families.index))
    is_only_child = (members["family"] == "") & (members[["mother", "father"]] != "").all(axis=1)
    members["family"] = members["family"].mask(is_only_child, members["mother"] + " × " + members["father"])

    first_years = tests["years"].map(lambda years: min(years, default=None)).dropna()
    notes = [
        Message("funnel.first_year", year=int(first_years.min())) if len(first_years) else Message("funnel.undated")
    ]
    if tests.index.isin(decisions).any():
        progress = _progress(tests, decisions, facts, first_stage=1)
        members = members.assign(reached=progress["stage"] - 1, is_waiting=progress["is_waiting"])
        return _funnel(_named(all_steps(stages_of(facts))[1:]), members, notes, fewest_steps=2)
    is_dropped = tests.index.map(facts.statuses) == DROPPED_STATUS
    reached = tests["years"].map(len).clip(1, MOST_YEARS).astype(int) - 1
    members = members.assign(reached=reached, is_waiting=tests["is_current"] & ~is_dropped)
    steps = [tr(TESTED), *(tr("Year {number}", number=number) for number in range(2, MOST_YEARS + 1))]
    return _funnel(steps, members, notes, fewest_steps=2)


def _named(stages: list[str]) -> list[str]:
    """Keep the breeder's stages from clashing with the tables' other headings."""
    taken = (tr(SCORED), tr(PROMOTED), tr(TESTED), tr(WAITING), tr("Family"), tr("Parent"))
    return [tr("{stage} (stage)", stage=stage) if stage in taken else stage_word(stage) for stage in stages]


def _funnel(steps: list[str], members: pd.DataFrame, notes: list[Message], fewest_steps: int) -> Funnel:
    """Make a funnel without the last steps that nobody has reached."""
    members = members[[*ANCESTRY, "count", "reached", "is_waiting"]].reset_index(drop=True)
    members = members.astype({"count": int, "reached": int, "is_waiting": bool})
    return Funnel(steps[: max(fewest_steps, members["reached"].max() + 1)], members, notes)
