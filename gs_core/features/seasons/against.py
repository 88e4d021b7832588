"""Lines against the checks that a reader chooses, and any two lines against each other, from a finished run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from gs_core.domain.messages import phrase, tr
from gs_core.domain.phenotypes import CHECK
from gs_core.features.common.table_words import code_word, with_code_words
from gs_core.features.data import Facts
from gs_core.features.seasons.line_tables import checks_among, comparable_with
from gs_core.features.seasons.result import SeasonsResult
from gs_core.methods.seasons.comparisons import chances_against, percent_of, shared_trials

Measure = Literal["value", "difference", "percent", "chance_better", "chance_in_new_trial"]
MEASURES: dict[Measure, str] = {
    "percent": phrase("Per cent of the checks"),
    "difference": phrase("Difference from the checks"),
    "value": phrase("Values"),
    "chance_better": phrase("Chance of being better"),
    "chance_in_new_trial": phrase("Chance in one new trial"),
}


@dataclass(frozen=True)
class CheckChoice:
    """The lines that the user has chosen to compare with, by trait. A trait that is absent has the usual checks."""

    by_trait: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def renamed(self, trait_name: Callable[[str], str], line_name: Callable[[str], str]) -> "CheckChoice":
        """Give the same choice under the present names of traits and lines."""
        return CheckChoice({trait_name(trait): tuple(map(line_name, lines)) for trait, lines in self.by_trait.items()})

    def as_in(self, result: SeasonsResult, facts: Facts) -> "CheckChoice":
        """Give a choice that has the present names under those of a run, whose files may have been corrected since."""
        in_run = {facts.line_name(line): line for line in result.lines["line"].unique()}
        chosen = {trait: self.by_trait.get(facts.trait_name(trait), ()) for trait in result.summary.traits}
        return CheckChoice({trait: tuple(in_run.get(line, line) for line in chosen[trait]) for trait in chosen})


def _lines_of(result: SeasonsResult, trait: str) -> pd.DataFrame:
    """Give the lines that have a value of this trait."""
    return result.lines[result.lines["trait"] == trait].dropna(subset="value")


def check_options(result: SeasonsResult, trait: str) -> pd.Index:
    """List the lines that could serve as a trait's checks: the named checks, and then the most tested."""
    lines = _lines_of(result, trait)
    most_tested = lines.sort_values("trials", ascending=False, kind="stable")["line"]
    return pd.Index([*checks_among(lines), *most_tested], dtype=str).unique()


def checks_in_use(result: SeasonsResult, choice: CheckChoice) -> dict[str, list[str]]:
    """Give the checks of each trait that has line values.

    Unless the user has chosen others, they are the named checks that were grown last in the largest group of trials.
    """
    checks = {}
    for trait, lines in result.lines.dropna(subset="value").groupby("trait", sort=False):
        chosen = [line for line in choice.by_trait.get(str(trait), ()) if (lines["line"] == line).any()]
        named = lines[(lines["entry_type"] == CHECK) & (lines["group"] == lines["group"].mode()[0])]
        is_retired = (named["last_year"] < named["last_year"].max()).fillna(False)
        checks[str(trait)] = chosen or checks_among(named[~is_retired])
    return checks


def propose_measure(result: SeasonsResult, checks: dict[str, list[str]]) -> Measure:
    """Propose the first measure that every trait can give."""
    if not all(checks.values()):
        return "value"
    for trait, of_trait in checks.items():
        values = _lines_of(result, trait).set_index("line")["value"]
        # Per cents of resistant checks' scores, which lie near zero, would run into the hundreds.
        if not result.summary.traits[trait].has_true_zero or values[of_trait].mean() < 2 * values.std():
            return "difference"
    return "percent"


def propose_pair(result: SeasonsResult, trait: str) -> tuple[str, str]:
    """Propose the best line of the latest year against the first check or, without checks, the most tested line."""
    most_tested = result.means.loc[result.means["trait"] == trait, "line"].value_counts().index
    other = next(iter(checks_in_use(result, CheckChoice()).get(trait, [])), most_tested[0])
    ranked = _lines_of(result, trait).dropna(subset="rank").sort_values("last_year", ascending=False, kind="stable")
    return next(line for line in (*ranked["line"], *most_tested) if line != other), other


def against_table(result: SeasonsResult, checks: dict[str, list[str]], measure: Measure, by_trait: str) -> pd.DataFrame:
    """Give one row a line and one column a trait. The checks come first, and then the best lines `by_trait`.

    A cell is blank if its trait has no checks, if no trial links the line to them, or if a per cent means nothing.
    """
    about = result.lines.groupby("line").agg(
        {"entry_type": "first", "family": "first", "trials": "max", "last_year": "max"}
    )
    table = with_code_words(about).set_axis([tr("Type"), tr("Family"), tr("Trials"), tr("Last year")], axis=1)
    for trait, of_trait in checks.items():
        heading = tr("{trait} (trait)", trait=trait) if trait in (tr("Line"), *table) else trait
        table[heading] = _measured(result, trait, of_trait, measure)
    in_use = [line for of_trait in checks.values() for line in of_trait]
    order = pd.Index([*in_use, *_lines_of(result, by_trait)["line"], *table.index], dtype=str).unique()
    table.loc[in_use, tr("Type")] = code_word(CHECK)
    return table.loc[order].reset_index(names=tr("Line"))


def _measured(result: SeasonsResult, trait: str, checks: list[str], measure: Measure) -> pd.Series:
    """Measure each line against the mean of one trait's checks. Chances are in per cent, and a check has none."""
    lines = _lines_of(result, trait)
    values = lines.set_index("line")["value"]
    summary = result.summary.traits[trait]
    if measure == "value":
        return values
    if not checks or (measure == "percent" and not summary.has_true_zero):
        return values[:0]
    comparable = comparable_with(checks, lines)
    if comparable.empty:
        return values[:0]
    with_checks = values[[*checks, *comparable]]
    if measure == "difference":
        return with_checks - values[checks].mean()
    if measure == "percent":
        return percent_of(with_checks, values[checks].mean())
    target = result.summary.spec.target(trait)
    chances = chances_against(result.predictions(trait), checks, target, summary.variance_in_a_trial)
    return as_percent_chance(chances.loc[comparable, measure])


def as_percent_chance(chances: pd.Series) -> pd.Series:
    """Round chances to whole per cents, from 1 to 99, since no model can vouch for a certainty."""
    return (100 * chances).round().clip(1, 99)


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two lines head to head. `traits` has a row for each trait, and `trials` one for each trial and trait of both."""

    traits: pd.DataFrame
    trials: pd.DataFrame


def pairing_of(result: SeasonsResult, line: str, other: str) -> Pairing:
    """Compare a line with another, over the trials that hold both and by the model."""
    rows = []
    trials = []
    for trait, summary in result.summary.traits.items():
        target = result.summary.spec.target(trait)
        shared = shared_trials(result.means[result.means["trait"] == trait], other, target)
        shared = shared[shared["line"] == line].sort_values(["year", "location", "trial"])
        trials.append(shared[["trait", "trial", "year", "location", "value", "other_value", "wins"]])
        mean = shared["value"].mean()
        other_mean = shared["other_value"].mean()
        row = {
            tr("Trait"): trait,
            tr("Trials of both"): len(shared),
            tr("Wins"): shared["wins"].sum(),
            tr("Its mean"): mean,
            tr("The other's"): other_mean,
            tr("Difference"): mean - other_mean,
            tr("Per cent"): 100 * mean / other_mean if summary.has_true_zero and other_mean > 0 else float("nan"),
        }
        rows.append(row | _by_model(result, trait, line, other))
    return Pairing(pd.DataFrame(rows), pd.concat(trials, ignore_index=True))


def _by_model(result: SeasonsResult, trait: str, line: str, other: str) -> dict[str, float]:
    """Give what all the trials say of two lines. Empty if either has no value, or no trials link them."""
    lines = _lines_of(result, trait)
    if not (lines["line"] == other).any() or line not in comparable_with([other], lines):
        return {}
    noise = result.summary.traits[trait].variance_in_a_trial
    compared = chances_against(result.predictions(trait), [other], result.summary.spec.target(trait), noise).loc[line]
    chances = as_percent_chance(compared[["chance_better", "chance_in_new_trial"]])
    return {
        tr("Expected difference"): compared["expected_difference"],
        tr("SE"): compared["se"],
        tr("% chance of being better"): chances["chance_better"],
        tr("% chance in one new trial"): chances["chance_in_new_trial"],
    }
