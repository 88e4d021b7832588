"""A staged breeding programme over years and locations, with the true value of every line."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE, CHECK

TRAIT = "yield"


@dataclass(frozen=True)
class Stage:
    """A stage of testing. It uses the first `n_locations` of the programme's locations."""

    n_lines: int
    n_locations: int
    n_replicates: int


@dataclass(frozen=True, kw_only=True)
class Design:
    """How a programme is run, and how its trait varies. Every `_sd` is a standard deviation in the trait's unit.

    A cohort enters the first of the `stages` each year, and its best lines by their mean so far go on. Cohort means
    rise by `gain` a year and scatter by `cohort_sd`. All trials rise by `year_trend` a year for other reasons.
    `insight` is the weight in selection of a line's true value, as markers or the breeder's eye would add to the plots.

    With `running_start`, the first year also holds the later stages of older cohorts. All stages share one trial at a
    location in a year, unless `trial_per_stage`. Every `check_turnover` years the oldest check gives way to a new one.
    Checks lose `check_decay` a year. Without `named_checks` they are entered as candidates.

    Locations are dealt in turn into `n_regions`. A line's effect in a region (`line_region_sd`) is shared by its
    locations, which makes line × location factor-analytic. `error_spread` is the SD of the logarithm of a trial's
    error SD.
    """

    n_years: int = 10
    first_year: int = 2015
    stages: tuple[Stage, ...] = (Stage(100, 2, 2), Stage(20, 4, 2), Stage(6, 6, 3))
    insight: float = 0.0
    running_start: bool = True
    trial_per_stage: bool = False
    n_checks: int = 3
    check_turnover: int | None = None
    check_decay: float = 0.0
    named_checks: bool = True
    mean: float = 50.0
    gain: float = 0.5
    year_trend: float = 0.3
    line_sd: float = 3.0
    cohort_sd: float = 0.4
    line_year_sd: float = 1.2
    line_location_sd: float = 1.2
    line_location_year_sd: float = 1.8
    n_regions: int = 1
    line_region_sd: float = 0.0
    year_sd: float = 3.0
    location_sd: float = 4.0
    trial_sd: float = 3.0
    replicate_sd: float = 1.0
    error_sd: float = 3.5
    error_spread: float = 0.25
    missing_share: float = 0.02

    @property
    def locations(self) -> list[str]:
        """The names of the locations."""
        return [f"Site{number + 1:02}" for number in range(max(stage.n_locations for stage in self.stages))]


@dataclass(frozen=True, eq=False)
class Seasons:
    """A simulated programme.

    `plots` has the columns line, year, location, trial, replicate, entry_type and yield, which is NaN in a lost plot.
    `lines` has each line's true `value` over all locations and years, its `cohort` (NaN for a check) and `is_check`.
    `at_locations` has its true value at each location. `trials` has each trial's year, location, `effect` and
    `error_variance` of a plot. `regions` gives each location's region.
    """

    plots: pd.DataFrame
    lines: pd.DataFrame
    at_locations: pd.DataFrame
    trials: pd.DataFrame
    regions: pd.Series

    @property
    def true_gain(self) -> float:
        """The slope of the true means of the cohorts that entered in the years of the plots."""
        means = self.lines.groupby("cohort")["value"].mean().loc[self.plots["year"].min() :]
        return float(np.polyfit(means.index, means, 1)[0])

    def cells(self) -> pd.DataFrame:
        """Each line's mean in each trial, with the true error variance of that mean.

        The columns are trial, line, value, error, year, location and is_check.
        """
        by_cell = self.plots.dropna(subset=TRAIT).groupby(["trial", "line"], as_index=False)
        cells = by_cell.agg(value=(TRAIT, "mean"), n_plots=(TRAIT, "size"), entry_type=("entry_type", "first"))
        cells = cells.join(self.trials, on="trial")
        cells["error"] = cells["error_variance"] / cells["n_plots"]
        cells["is_check"] = cells["entry_type"] == CHECK
        return cells[["trial", "line", "value", "error", "year", "location", "is_check"]].astype({"year": float})


def simulate_seasons(generator: np.random.Generator, design: Design | None = None) -> Seasons:
    """Simulate a programme year by year. Lines go on by their mean lead over their stage, in the years so far."""
    design = design or Design()
    start = design.first_year - (len(design.stages) - 1 if design.running_start else 0)
    years = range(start, design.first_year + design.n_years)
    checks_by_year = _checks_by_year(design, years)
    lines = _lines(design, years, checks_by_year, generator)
    regions = pd.Series(np.arange(len(design.locations)) % design.n_regions, design.locations)
    in_regions = generator.normal(0, design.line_region_sd, (len(lines), design.n_regions))
    specific = generator.normal(0, design.line_location_sd, (len(lines), len(regions)))
    at_locations = pd.DataFrame(in_regions[:, regions] + specific, lines.index, design.locations)
    at_locations = at_locations.add(lines["value"], axis=0)
    location_effects = generator.normal(0, design.location_sd, len(regions))

    plots = []
    trials = []
    entries: list[pd.Index] = []
    merit = design.insight * lines["value"]
    for year in years:
        promoted = [
            merit[tested].nlargest(stage.n_lines).index
            for tested, stage in zip(entries, design.stages[1:], strict=False)
        ]
        entries = [lines.index[lines["cohort"] == year], *promoted]
        checks = pd.Index(checks_by_year[year])
        this_year = at_locations.loc[checks.append(entries)]
        this_year += generator.normal(0, design.line_year_sd, (len(this_year), 1))
        this_year += generator.normal(0, design.line_location_year_sd, this_year.shape)
        this_year.loc[checks] -= design.check_decay * (year - design.first_year)
        year_effect = design.year_trend * (year - design.first_year) + generator.normal(0, design.year_sd)
        site_effects = year_effect + location_effects + generator.normal(0, design.trial_sd, len(regions))
        year_plots, year_trials = _season(design, year, entries, checks, this_year, site_effects, generator)
        for tested in entries:
            own = year_plots[year_plots["line"].isin(tested)]
            lead = own[TRAIT] - own.groupby("trial")[TRAIT].transform("mean")
            merit[tested] += lead.groupby(own["line"]).mean().reindex(tested).fillna(0)
        if year >= design.first_year:
            plots.append(year_plots)
            trials.append(year_trials)

    table = pd.concat(plots, ignore_index=True)
    is_named_check = table["line"].map(lines["is_check"]) & design.named_checks
    table.insert(5, "entry_type", np.where(is_named_check, CHECK, CANDIDATE))
    was_seen = lines.index.isin(table["line"].unique())
    return Seasons(table, lines[was_seen], at_locations[was_seen], pd.concat(trials), regions)


def _checks_by_year(design: Design, years: range) -> dict[int, list[str]]:
    """Name the checks of each year."""
    names = (f"Check{number}" for number in count(1))
    checks = [next(names) for _ in range(design.n_checks)]
    by_year = {}
    for year in years:
        elapsed = year - design.first_year
        if checks and design.check_turnover and elapsed > 0 and elapsed % design.check_turnover == 0:
            checks = [*checks[1:], next(names)]
        by_year[year] = checks
    return by_year


def _lines(design: Design, years: range, checks: dict[int, list[str]], generator: np.random.Generator) -> pd.DataFrame:
    """Draw the true values of all lines. A check is about one SD better than the cohort of the year that it came."""
    rows: dict[str, tuple[float, float, bool]] = {}
    for year in years:
        level = design.mean + design.gain * (year - design.first_year)
        values = generator.normal(generator.normal(level, design.cohort_sd), design.line_sd, design.stages[0].n_lines)
        rows |= {f"L{year}-{number:04}": (value, year, False) for number, value in enumerate(values, start=1)}
        for check in checks[year]:
            if check not in rows:
                rows[check] = (generator.normal(level + design.line_sd, design.line_sd / 2), np.nan, True)
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"), ["value", "cohort", "is_check"])


def _season(
    design: Design,
    year: int,
    entries: list[pd.Index],
    checks: pd.Index,
    values: pd.DataFrame,
    site_effects: np.ndarray,
    generator: np.random.Generator,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Grow one year's trials, and return their plots and their true effects.

    `entries` holds each stage's lines, and `values` the lines' true values at each location in this year.
    """
    plots = []
    trials = {}
    for place, location in enumerate(design.locations):
        replicates_by_trial: dict[str, dict[str, int]] = {}
        for number, (stage, tested) in enumerate(zip(design.stages, entries, strict=False), start=1):
            if place < stage.n_locations:
                name = f"{location}-{year}-T{number}" if design.trial_per_stage else f"{location}-{year}"
                replicates = replicates_by_trial.setdefault(name, {})
                replicates |= dict.fromkeys([*checks, *tested], stage.n_replicates)
        for name, replicates in replicates_by_trial.items():
            line = np.repeat(list(replicates), list(replicates.values()))
            replicate = np.concatenate([np.arange(n) for n in replicates.values()])
            error_sd = design.error_sd * generator.lognormal(0, design.error_spread)
            observed = values[location].loc[line].to_numpy() + site_effects[place]
            observed += generator.normal(0, design.replicate_sd, replicate.max() + 1)[replicate]
            observed += generator.normal(0, error_sd, len(line))
            observed[generator.random(len(line)) < design.missing_share] = np.nan
            labels = {"line": line, "year": year, "location": location, "trial": name, "replicate": replicate + 1}
            plots.append(pd.DataFrame(labels | {TRAIT: observed}))
            trials[name] = (year, location, site_effects[place], error_sd**2)
    columns = ["year", "location", "effect", "error_variance"]
    return pd.concat(plots, ignore_index=True), pd.DataFrame(list(trials.values()), list(trials), columns)
