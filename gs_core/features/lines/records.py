"""A line's plots, and its mean in each trial beside those of the checks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message, tr
from gs_core.domain.phenotypes import DESIGN, Phenotypes
from gs_core.domain.traits import Target
from gs_core.features.common.table_words import column_heading
from gs_core.features.data import DataSpec, Files, load_dataset, with_inputs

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
    labels = labels.loc[:, (labels != "").any()].rename(columns=column_heading)
    values = phenotypes.values.loc[plots.index].dropna(axis=1, how="all")
    clashing = {name: tr("{trait} (trait)", trait=name) for name in (*labels, tr("Note"))}
    return labels.join(values.rename(columns=clashing))


@dataclass(frozen=True, eq=False)
class Plots:
    """All the plots of the `data`: with every value `as_typed`, and `without_excluded` values.

    `unscreened` is as typed too, but also has the derived values whose inputs are set aside as gross errors. All three
    have the trials that are left out, so that a card can show them.
    """

    data: DataSpec
    as_typed: Phenotypes
    without_excluded: Phenotypes
    unscreened: Phenotypes

    @classmethod
    def read(cls, data: DataSpec, files: Files) -> "Plots":
        """Read the plots of these data, without their genotypes."""
        every_trial = replace(data.records_only, left_out=(), trial_set=None)
        as_typed = replace(every_trial, excluded={})
        unscreened = replace(as_typed, derived_as_typed=tuple(data.derived))
        return cls(data, *(load_dataset(spec, files).phenotypes for spec in (as_typed, every_trial, unscreened)))

    def of_line(self, line: str) -> pd.DataFrame:
        """Give a line's `records_of`, with a note on each plot that does not count for some trait."""
        records = records_of(line, self.as_typed)
        trials = self.as_typed.plots.loc[records.index, "trial"]
        lost = {trait: self._lost(trait, records.index) for trait in self.unscreened.traits}
        notes = []
        for record, trial in trials.items():
            parts = []
            if traits := [trait for trait, why in lost.items() if why.at[record, "excluded"]]:
                parts.append(Message("line.plot_excluded", traits=traits))
            if traits := [trait for trait, why in lost.items() if why.at[record, "set_aside"]]:
                parts.append(Message("line.input_set_aside", traits=traits))
            notes.append(_joined([*parts, *self._left_out_notes(trial)]))
        return records.assign(**{tr("Note"): pd.Series(notes, records.index, dtype=object)})

    def _lost(self, trait: str, records: pd.Index) -> pd.DataFrame:
        """Mark the records that have lost a trait's value: as `excluded`, for it or an input, or as `set_aside`."""
        is_lost = self._is_recorded(trait).reindex(records) & self._values(trait).reindex(records).isna()
        excluded = [key for name in with_inputs([trait], self.data.derived) for key in self.data.excluded.get(name, ())]
        is_excluded = records.isin(excluded)
        return pd.DataFrame({"excluded": is_lost & is_excluded, "set_aside": is_lost & ~is_excluded})

    def _is_recorded(self, trait: str) -> pd.Series:
        """Mark the plots that have a trait in the files, or all the inputs to work it out."""
        values = self.unscreened.values.reindex(self.as_typed.plots.index, columns=[trait])
        return values[trait].notna()

    def _left_out_notes(self, trial: str, trait: str | None = None) -> list[Message]:
        """Say why a trial is left out for this trait or one of its inputs or, if the trait is None, for any."""
        used = with_inputs([trait], self.data.derived) if trait else set()
        notes = []
        for entry in self.data.left_out:
            if entry.trial == trial and entry.trait is None:
                notes.append(Message("line.trial_left_out", reason=entry.reason))
            elif entry.trial == trial and (trait is None or entry.trait in used):
                notes.append(Message("line.trial_left_out_for", trait=entry.trait, reason=entry.reason))
        return notes

    def trials_of(self, line: str, trait: str) -> pd.DataFrame:
        """Give, by trial, the `year` and `location` of a line's records, whether any `counts`, and a `note`."""
        plots = self.as_typed.plots
        own = plots[(plots["line"] == line) & self._is_recorded(trait)]
        lost = self._lost(trait, own.index)
        rows = []
        for trial, of_trial in own.groupby("trial"):
            n_excluded, n_set_aside = map(int, lost.loc[of_trial.index].sum())
            notes = self._left_out_notes(str(trial), trait)
            counts = not notes and n_excluded + n_set_aside < len(of_trial)
            if n_excluded:
                notes.append(Message("line.plots_excluded", count=n_excluded))
            if n_set_aside:
                notes.append(Message("line.inputs_set_aside", count=n_set_aside))
            rows.append((trial, *of_trial[["year", "location"]].iloc[0], counts, _joined(notes)))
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
    table = pd.DataFrame({tr("Plots"): own["plots"].astype("Int64"), tr("Mean"): own["value"]})
    table[tr("SE")] = own.get("se", float("nan"))
    table[tr("Checks' mean")] = checks_mean
    table[tr("Over the checks")] = own["value"] - checks_mean
    if has_true_zero:
        table[tr("% of the checks")] = 100 * own["value"] / checks_mean.where(checks_mean > 0)
    table[tr("Trial's mean")] = cells.groupby("trial")["value"].mean()
    if target and target.optimum is None:
        is_better = target.merits(cells["value"]) > target.merits(cells["trial"].map(own["value"]))
        table[tr("Rank")] = (is_better.groupby(cells["trial"]).sum() + 1).astype("Int64")
    table[tr("Entries")] = cells.groupby("trial").size().astype("Int64")
    if len(by_check.columns) <= MOST_CHECK_COLUMNS:
        table = table.join(by_check.rename(columns=lambda check: tr("{line} (check)", line=check)))
    return table


def trial_sheet(results: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Put the `results` of `beside_checks` after their trials' years, locations and notes, the latest year first."""
    headings = {"year": tr("Year"), "location": tr("Location"), "note": tr("Note")}
    about = trials[list(headings)].rename(columns=headings).astype({tr("Year"): float})
    table = about.astype({tr("Year"): "Int64"}).join(results).loc[sorted(trials.index, key=natural_order)]
    table = table.sort_values(tr("Year"), ascending=False, kind="stable").reset_index(names=tr("Trial"))
    return table.dropna(axis=1, how="all") if len(table) else table
