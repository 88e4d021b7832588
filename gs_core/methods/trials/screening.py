"""Screens one trait's records before any model sees them: gross errors, and trials in other units."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.trials.gross_errors import gross_errors
from gs_core.methods.trials.missing_codes import is_missing_code
from gs_core.methods.trials.units import unit_factors

SET_ASIDE = "set aside"
RESCALED = "rescaled"
CODE = Message("screening.missing_code")
PLOT_LABELS = ("experiment", "replicate", "block", "plot")
# Smaller trials give no reliable median of their own, so they are screened together.
FEWEST_RECORDS = 6


@dataclass(frozen=True, eq=False)
class Screening:
    """One trait's screened `values`: NaN where set aside, and on the common scale where the trial was rescaled.

    `findings` has a row for each record changed, by record key: `action`, `reason` and the file's `value`.
    """

    values: pd.Series
    findings: pd.DataFrame

    @property
    def set_aside(self) -> pd.Index:
        """The keys of the records set aside."""
        return self.findings.index[self.findings["action"] == SET_ASIDE]

    @classmethod
    def unchanged(cls, values: pd.Series) -> "Screening":
        """The result of leaving every record unchanged."""
        none = values.iloc[:0]
        return cls(values, pd.DataFrame({"action": none.astype(str), "reason": none.astype(str), "value": none}))


def screen(plots: pd.DataFrame, kept: Collection[str] = ()) -> Screening:
    """Set gross errors aside, and put trials in other units on the common scale.

    `plots` is indexed by record key and has `line`, `trial` and `value`. Design columns and `family`, where present,
    tell which records share a plot, a crop cycle or their parents. The order of the rows does not matter.

    `kept` names records to leave unchanged. A kept record that would be set aside is restored, on the scale of its
    trial. Any other kept record of a rescaled trial leaves the whole of that trial unchanged.
    """
    original = plots["value"].astype(float)
    present = original.notna().to_numpy()
    if present.sum() < FEWEST_RECORDS:
        return Screening.unchanged(original)
    records = _coded_records(plots[present])
    reasons = np.full(len(records), "", object)
    reasons[is_missing_code(records["value"], records["trial"])] = CODE
    factors = unit_factors(records.assign(value=records["value"].where(reasons == "")))
    usable = reasons == ""
    reasons[usable] = gross_errors(records.assign(value=records["value"] * factors)[usable])

    is_kept = plots.index[present].isin(list(kept))
    unchanged_trials = records.loc[is_kept & (reasons == "") & (factors != 1), "trial"]
    factors = factors.mask(records["trial"].isin(unchanged_trials), 1.0)
    set_aside = (reasons != "") & ~is_kept
    rescaled = (factors != 1).to_numpy() & ~set_aside
    reasons[rescaled] = factors[rescaled].map({factor: _other_units(factor) for factor in factors.unique()})

    values = original.copy()
    values[present] = (records["value"] * factors).mask(set_aside).to_numpy()
    columns = {"action": np.where(set_aside, SET_ASIDE, RESCALED), "reason": reasons, "value": original[present]}
    findings = pd.DataFrame(columns)
    return Screening(values, findings[set_aside | rescaled])


def _other_units(factor: float) -> Message:
    """The reason that is given for rescaling a trial by this factor."""
    if factor > 1:
        return Message("screening.multiplied", factor=factor)
    return Message("screening.divided", divisor=1 / factor)


def _coded_records(plots: pd.DataFrame) -> pd.DataFrame:
    """Return the values, with integer codes for their line, cycle, trial, replicate and plot.

    Each crop cycle of a trial counts as a trial. Trials too small to be judged alone share the code -1. A line with
    only one plot can be compared only with its sibs, so it gets a code for its family and is marked `by_family`.
    """
    cycle = _codes(plots, ["cycle"])
    field = _codes(plots, ["trial"])
    line = _codes(plots, ["line"])
    trial = _combined([field, cycle])
    trial = np.where(np.bincount(trial)[trial] < FEWEST_RECORDS, -1, trial)
    replicate = _combined([trial, _codes(plots, ["experiment", "replicate"])])
    plot_code = _combined([field, _plot_codes(plots)])
    by_family = np.zeros(len(plots), bool)
    if "family" in plots:
        one_plot = pd.Series(plot_code).groupby(line).transform("nunique").to_numpy() == 1
        by_family = one_plot & ((plots["family"] != "") & (plots["family"] != plots["line"])).to_numpy()
        line = np.where(by_family, line.max() + 1 + _codes(plots, ["family"]), line)
    columns = {
        "line": line,
        "cycle": cycle,
        "trial": trial,
        "replicate": replicate,
        "plot": _combined([plot_code, line]),
    }
    return pd.DataFrame(columns | {"by_family": by_family, "value": plots["value"].to_numpy(float)})


def _plot_codes(plots: pd.DataFrame) -> np.ndarray:
    """A number that the records of a line in a trial share if they come from one plot."""
    plot_code = _codes(plots, PLOT_LABELS)
    if not plot_code.any():
        plot_code = _codes(plots, ["row", "column"])
    if plot_code.any() or _codes(plots, ["plant", "cycle"]).any():
        return plot_code
    return np.arange(len(plots))


def _codes(plots: pd.DataFrame, labels: Collection[str]) -> np.ndarray:
    """Number the combinations of those labels that the table has, from 0 and in order of the labels."""
    parts = [pd.factorize(plots[label], sort=True, use_na_sentinel=False)[0] for label in labels if label in plots]
    return _combined([np.zeros(len(plots), int), *parts])


def _combined(parts: list[np.ndarray]) -> np.ndarray:
    """Number the combinations of several codes, from 0 and in their order."""
    codes = parts[0] - parts[0].min()
    for part in parts[1:]:
        if part.any():
            codes = pd.factorize(codes * (part.max() + 1) + part, sort=True)[0]
    return codes
