"""Every trial of one trait, each fitted on its own, so that one that fails does not stop the others."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.methods.trials.corrections import Spatial
from gs_core.methods.trials.single import Trial

T = TypeVar("T")
UNNAMED = "Trial"
# Entries barely differ in a trial whose BLUEs have under this share of the usual genetic variance.
FLAT = 0.2


@dataclass(frozen=True, eq=False)
class Series(Generic[T]):
    """The trials of one trait, each fitted on its own.

    `blues` has the columns trial, line, blue, se, plots and is_check. The other fields are by trial.
    """

    blues: pd.DataFrame
    results: dict[str, T]
    failures: dict[str, Message]
    notes: dict[str, list[Message]]

    @property
    def failure_notes(self) -> list[Message]:
        """A note for each trial that could not be fitted."""
        return [Message("trials.one_failed", trial=name, cause=cause) for name, cause in self.failures.items()]


def fit_series(
    plots: pd.DataFrame, covariates: pd.DataFrame, spatial: Spatial, context: Context, keep: Callable[[Trial], T]
) -> Series[T]:
    """Fit each trial, and record why any fails. An error is raised only if all of them fail.

    `keep` extracts each fitted trial's entry in `results`, since the fits are too large to hold all at once.
    """
    groups = dict(list(plots.groupby(plots["trial"].replace("", UNNAMED))))
    blues = []
    results = {}
    failures = {}
    notes = {}
    n_done = 0
    for name in sorted(groups, key=natural_order):
        rows = groups[name]
        task = context.part(
            n_done / len(plots), (n_done + len(rows)) / len(plots), stage=Message("stage.fitting_trial", trial=name)
        )
        n_done += len(rows)
        task.progress(0)
        try:
            trial = Trial(rows, covariates, spatial, partial(task.progress, 0.5))
            table = trial.blues
            results[name] = keep(trial)
            notes[name] = trial.notes
        except InputError as error:
            failures[name] = error.message
            continue
        blues.append(table.assign(trial=name, is_check=rows.groupby("line")["is_check"].first()).reset_index())
    if not blues:
        name, cause = next(iter(failures.items()))
        raise InputError(Message("trials.all_failed", file=plots["file"].iloc[0], trial=name, cause=cause))
    return Series(pd.concat(blues, ignore_index=True), results, failures, notes)


def error_variances(blues: pd.DataFrame, notes: list[Message]) -> pd.Series:
    """The error variance of each of the trials' BLUEs. They are NaN if no trial can measure its error.

    A trial with no estimate of its own borrows the median plot error of the others. So does one in which entries
    barely differ, as scores do without disease: its tiny error would give it nearly all the weight.
    """
    errors = blues["se"] ** 2
    spread = blues.groupby("trial")["blue"].var()
    genetic = (spread - errors.groupby(blues["trial"]).mean()).dropna()
    flat = spread.index[spread < FLAT * genetic.median()] if len(genetic) > 1 else []
    if len(flat):
        notes.append(Message("trials.flat", trials=flat))
        errors = errors.mask(blues["trial"].isin(flat))
    plot_errors = (errors * blues["plots"]).groupby(blues["trial"]).mean().dropna()
    if plot_errors.empty:
        return errors
    return errors.fillna(plot_errors.median() / blues["plots"])


def merged_notes(notes: Mapping[str, Sequence[Message]]) -> list[Message]:
    """Merge the trials' notes, so that each is given once, after the names of the trials that it concerns."""
    trials_by_note = defaultdict(list)
    for trial, trial_notes in notes.items():
        for note in trial_notes:
            trials_by_note[note].append(trial)
    if len(notes) == 1:
        return list(trials_by_note)
    merged = []
    for note, trials in trials_by_note.items():
        if len(trials) == len(notes):
            merged.append(Message("trials.about_all", count=len(trials), note=note))
        else:
            merged.append(Message("trials.about_some", trials=trials, note=note))
    return merged
