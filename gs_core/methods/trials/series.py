"""Every trial of one trait, each fitted on its own, so that one that fails does not stop the others."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.keys import natural_order
from gs_core.methods.trials.corrections import Spatial
from gs_core.methods.trials.single import Trial

T = TypeVar("T")
UNNAMED = "Trial"
FLAT = 0.2


@dataclass(frozen=True, eq=False)
class Series(Generic[T]):
    """`blues` has trial, line, blue, se, plots and is_check. The others are by trial."""

    blues: pd.DataFrame
    results: dict[str, T]
    failures: dict[str, str]
    notes: dict[str, list[str]]

    @property
    def failure_notes(self) -> list[str]:
        return [f"The trial {quoted(name)} could not be fitted: {cause}" for name, cause in self.failures.items()]


def fit_series(
    plots: pd.DataFrame, covariates: pd.DataFrame, spatial: Spatial, context: Context, keep: Callable[[Trial], T]
) -> Series[T]:
    """`keep` takes what is wanted of a trial, since its fits are too large to hold for all."""
    groups = dict(list(plots.groupby(plots["trial"].replace("", UNNAMED))))
    blues, results, failures, notes, done = [], {}, {}, {}, 0
    for name in sorted(groups, key=natural_order):
        rows = groups[name]
        own = context.part(done / len(plots), (done := done + len(rows)) / len(plots), stage=f"Fitting {name}")
        own.progress(0)
        try:
            trial = Trial(rows, covariates, spatial, partial(own.progress, 0.5))
            table, results[name], notes[name] = trial.blues, keep(trial), trial.notes
        except InputError as error:
            failures[name] = str(error)
            continue
        blues.append(table.assign(trial=name, is_check=rows.groupby("line")["is_check"].first()).reset_index())
    if not blues:
        name, cause = next(iter(failures.items()))
        raise InputError(f"{plots['file'].iloc[0]}: no trial could be fitted. In {quoted(name)}, {cause}")
    return Series(pd.concat(blues, ignore_index=True), results, failures, notes)


def error_variances(blues: pd.DataFrame, notes: list[str]) -> pd.Series:
    """A trial with no estimate of its own borrows the median plot error of the others. NaN if none has one.

    So does one in which entries barely differ, as scores do without disease: its tiny error would drown the rest.
    """
    own = blues["se"] ** 2
    spread = blues.groupby("trial")["blue"].var()
    genetic = (spread - own.groupby(blues["trial"]).mean()).dropna()
    if len(genetic) > 1 and len(flat := spread.index[spread < FLAT * genetic.median()]):
        notes.append(f"Entries barely differ in {listed(flat)}, so the usual error stands in for the small one there.")
        own = own.mask(blues["trial"].isin(flat))
    by_trial = (own * blues["plots"]).groupby(blues["trial"]).mean().dropna()
    return own.fillna(by_trial.median() / blues["plots"]) if len(by_trial) else own


def merged_notes(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each note once, after the trials that it concerns."""
    trials = defaultdict(list)
    for name, own in notes.items():
        for note in own:
            trials[note].append(name)
    if len(notes) == 1:
        return list(trials)
    every = f"All {counted(len(notes), 'trial')}"
    return [f"{every if len(names) == len(notes) else listed(names, 3)}: {note}" for note, names in trials.items()]
