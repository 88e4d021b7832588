"""A line's plots, and its mean in each trial beside those of the checks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import DESIGN, Phenotypes
from gs_core.domain.traits import Target
from gs_core.features.data import DataSpec, Files, load_dataset

# Of more checks than this, a table of trials shows only the mean.
MOST_CHECK_COLUMNS = 6


def records_of(entry: str, phenotypes: Phenotypes, *, is_family: bool = False) -> pd.DataFrame:
    """Give an entry's records as they were read, without blank columns. A family has those of all its lines."""
    if is_family:
        plots = phenotypes.plots[phenotypes.plots["family"] == entry]
        labels = plots[["line", "environment", *DESIGN, "file"]]
    else:
        plots = phenotypes.plots[phenotypes.plots["line"] == entry]
        labels = plots[["environment", *DESIGN, "file"]]
    labels = labels.loc[:, (labels != "").any()].rename(columns=str.capitalize)
    values = phenotypes.values.loc[plots.index].dropna(axis=1, how="all")
    return labels.join(values.rename(columns=lambda name: f"{name} (trait)" if name in (*labels, "Note") else name))


@dataclass(frozen=True, eq=False)
class Plots:
    """All the plots of the `data`: with every value `as_typed`, and `without_excluded` values.

    Both have the trials that are left out, so that a card can show them.
    """

    data: DataSpec
    as_typed: Phenotypes
    without_excluded: Phenotypes

    @classmethod
    def read(cls, data: DataSpec, files: Files) -> "Plots":
        """Read the plots of these data, without their genotypes."""
        every_trial = replace(data.records_only, left_out=(), trial_set=None)
        as_typed = load_dataset(replace(every_trial, excluded={}), files).phenotypes
        return cls(data, as_typed, load_dataset(every_trial, files).phenotypes)

    def of_line(self, line: str) -> pd.DataFrame:
        """Give a line's `records_of`, with a note on each plot that does not count for some trait."""
        records = records_of(line, self.as_typed)
        trials = self.as_typed.plots.loc[records.index, "trial"]
        excluded = {trait: set(keys) for trait, keys in self.data.excluded.items()}
        notes = []
        for record, trial in trials.items():
            traits = [trait for trait, keys in excluded.items() if record in keys]
            parts = [Message("line.plot_excluded", traits=traits)] if traits else []
            notes.append(_joined([*parts, *self._left_out_notes(trial)]))
        return records.assign(Note=pd.Series(notes, records.index, dtype=object))

    def _left_out_notes(self, trial: str, trait: str | None = None) -> list[Message]:
        """Say why a trial is left out for this trait or, if that is None, for any."""
        notes = []
        for entry in self.data.left_out:
            if entry.trial == trial and entry.trait is None:
                notes.append(Message("line.trial_left_out", reason=entry.reason))
            elif entry.trial == trial and trait in (None, entry.trait):
                notes.append(Message("line.trial_left_out_for", trait=entry.trait, reason=entry.reason))
        return notes

    def trials_of(self, line: str, trait: str) -> pd.DataFrame:
        """Give, by trial, the `year` and `location` of a line's records, whether any `counts`, and a `note`."""
        plots = self.as_typed.plots
        own = plots[(plots["line"] == line) & self.as_typed.values[trait].notna()]
        is_excluded = self._values(trait).reindex(own.index).isna()
        rows = []
        for trial, of_trial in own.groupby("trial"):
            n_excluded = int(is_excluded[of_trial.index].sum())
            left_out = self._left_out_notes(str(trial), trait)
            excluded = [Message("line.plots_excluded", count=n_excluded)] if n_excluded else []
            counts = not left_out and n_excluded < len(of_trial)
            rows.append((trial, *of_trial[["year", "location"]].iloc[0], counts, _joined([*left_out, *excluded])))
        return pd.DataFrame(rows, columns=["trial", "year", "location", "counts", "note"]).set_index("trial")

    def _values(self, trait: str) -> pd.Series:
        """Give a trait's values without the excluded ones, which for a derived trait may be all."""
        return self.without_excluded.values.reindex(columns=[trait])[trait]

    def means(self, trait: str, trials: Collection[str]) -> pd.DataFrame:
        """Give each line's plain mean in these trials, without excluded plots: trial, line, value and plots."""
        plots = self.without_excluded.plots
        cells = plots.loc[plots["trial"].isin(trials), ["trial", "line"]].join(self._values(trait).rename("value"))
        return cells.dropna().groupby(["trial", "line"])["value"].agg(value="mean", plots="size").reset_index()


def _joined(notes: list[Message]) -> Message | str:
    return Message("line.notes", notes=notes) if notes else ""


def beside_checks(
    cells: pd.DataFrame, line: str, checks: Collection[str], target: Target | None, *, has_true_zero: bool
) -> pd.DataFrame:
    """Give, by trial, a line's mean beside those of the other checks and of all entries.

    `cells` has trial, line, value, plots and perhaps se. The rank is among all the trial's entries. It is blank without
    a `target`, and for an optimum, which says nothing of a single trial's level.
    """
    own = cells[cells["line"] == line].set_index("trial")
    cells = cells[cells["trial"].isin(own.index)]
    of_checks = cells[cells["line"].isin(checks) & (cells["line"] != line)]
    by_check = of_checks.pivot(index="trial", columns="line", values="value").reindex(own.index)
    checks_mean = by_check.mean(axis=1).astype(float)
    table = pd.DataFrame({"Plots": own["plots"].astype("Int64"), "Mean": own["value"]})
    table["SE"] = own.get("se", float("nan"))
    table["Checks' mean"] = checks_mean
    table["Over the checks"] = own["value"] - checks_mean
    if has_true_zero:
        table["% of the checks"] = 100 * own["value"] / checks_mean.where(checks_mean > 0)
    table["Trial's mean"] = cells.groupby("trial")["value"].mean()
    if target and target.optimum is None:
        is_better = target.merits(cells["value"]) > target.merits(cells["trial"].map(own["value"]))
        table["Rank"] = (is_better.groupby(cells["trial"]).sum() + 1).astype("Int64")
    table["Entries"] = cells.groupby("trial").size().astype("Int64")
    if len(by_check.columns) <= MOST_CHECK_COLUMNS:
        table = table.join(by_check.add_suffix(" (check)"))
    return table


def trial_sheet(results: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Put the `results` of `beside_checks` after their trials' years, locations and notes, the latest year first."""
    about = trials[["year", "location", "note"]].rename(columns=str.capitalize).astype({"Year": float})
    table = about.astype({"Year": "Int64"}).join(results).loc[sorted(trials.index, key=natural_order)]
    table = table.sort_values("Year", ascending=False, kind="stable").reset_index(names="Trial")
    return table.dropna(axis=1, how="all") if len(table) else table
