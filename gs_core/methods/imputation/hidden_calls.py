"""Tests the imputation on known calls that it has not seen."""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.genotypes import MISSING, are_missing, as_floats
from gs_core.domain.pedigree import all_parents
from gs_core.methods.genetics.imputation import SAMPLE_MARKERS, spread_over
from gs_core.methods.imputation.imputer import Imputer
from gs_core.methods.imputation.panels import Panel

CUT = "dense lines cut to the panel"
OWN_CALLS = "the lines' own calls"
WHOLE_MARKERS = "markers taken off the panel"
EXPECTED = "the model's own doubt"
# A test of own calls takes this many lines. A cut takes a fifth of the lines that could serve, within these bounds.
OWN_CALL_LINES = 400
CUT_SHARE = 0.2
CUT_LINES = (5, 150)
# One in this many of a panel's markers is taken off it, in at most this many families.
MARKER_STEP = 6
MOST_FAMILIES = 12
# The imputation is learned again for a cut, from at most this many lines of a panel that is dense, and that is not.
RELEARNED_LINES = (2000, 500)


@dataclass(frozen=True, eq=False)
class HiddenCalls:
    """A `test` for the panel of that number, on the lines in some `rows` and the markers in some `columns`.

    `truth` and `imputed` are those lines × markers, and `truth` is NaN where no call was hidden. `doubt` is the squared
    error that the imputation expected in a gap of these lines, and `own_error` the one that it made at
    the calls that they kept.
    """

    panel: int
    test: str
    rows: np.ndarray
    columns: np.ndarray
    truth: np.ndarray
    imputed: np.ndarray
    doubt: float
    own_error: float


def on_own_lines(imputer: Imputer, number: int, panel: Panel | None = None) -> tuple[HiddenCalls, HiddenCalls]:
    """Predict calls of a panel's own lines from their other calls, and say what the model expects in their gaps.

    On a sparse panel the first usually errs on the low side, because a hidden call leaves a hole twice the usual size.
    But the gaps may be harder than any call, as where the panel misses part of the genome. The second then stands in
    for a test: its truth is the imputed dosages plus random errors of the expected size.
    """
    panel = panel or imputer.panels[number]
    rows = panel.rows[spread_over(len(panel.rows), OWN_CALL_LINES)]
    typed = np.flatnonzero(panel.typed)
    typed = typed[spread_over(len(typed), SAMPLE_MARKERS)]
    untyped = np.flatnonzero(~panel.typed & ~imputer.never_called)
    untyped = untyped[spread_over(len(untyped), SAMPLE_MARKERS)]
    predicted, doubt, own_error = _predicted(imputer, rows, np.r_[typed, untyped])
    at_calls, in_gaps = np.split(predicted, [len(typed)], axis=1)
    calls = np.where(np.isnan(at_calls), np.nan, as_floats(imputer.genotypes.dosages[np.ix_(rows, typed)]))
    errors = np.random.default_rng(number).normal(0, np.sqrt(doubt), in_gaps.shape)
    return (
        HiddenCalls(number, OWN_CALLS, rows, typed, calls, at_calls, doubt, own_error),
        HiddenCalls(number, EXPECTED, rows, untyped, in_gaps + errors, in_gaps, doubt, own_error),
    )


def cut_to_panel(imputer: Imputer, number: int, panel: Panel | None = None) -> HiddenCalls | None:
    """Give lines that have the calls the gaps of this panel's lines, learn all anew without those calls, and impute.

    None if too few lines have the calls that the panel's lines lack. A `panel` stands for the imputer's own.
    """
    generator = np.random.default_rng(number)
    genotypes = imputer.genotypes
    panel = panel or imputer.panels[number]
    suitable = _lines_to_cut(imputer, panel)
    n_cut = min(int(CUT_SHARE * len(suitable)), CUT_LINES[1])
    if n_cut < CUT_LINES[0]:
        return None
    rows = np.sort(generator.choice(suitable, n_cut, replace=False))
    gaps = are_missing(genotypes.dosages[generator.choice(panel.rows, n_cut)])
    return _relearned(imputer, number, CUT, rows, gaps, _rows_to_relearn(imputer))


def markers_taken_off(imputer: Imputer, number: int) -> HiddenCalls | None:
    """Hide some of a panel's markers in all the lines of some families, learn all anew, and impute them.

    Progeny phase a heterozygous parent at the markers that they have, so only a marker that none of them has is as hard
    as a real gap. None if the panel has no progeny of such parents.
    """
    panel = imputer.panels[number]
    families = [
        panel.rows[lines]
        for ancestors, lines in imputer.from_parents.by_family(panel.rows).items()
        if imputer.from_parents.are_phased(ancestors)
    ]
    if sum(map(len, families)) < len(panel.rows) / 2:
        return None
    chosen = [families[family] for family in spread_over(len(families), MOST_FAMILIES)]
    rows = np.sort(np.concatenate([family[: OWN_CALL_LINES // len(chosen)] for family in chosen]))
    typed = imputer.linkage.order[panel.typed[imputer.linkage.order]]
    gaps = np.zeros((len(rows), len(panel.typed)), bool)
    gaps[:, typed[MARKER_STEP // 2 :: MARKER_STEP]] = True
    return _relearned(imputer, number, WHOLE_MARKERS, rows, gaps, np.setdiff1d(_rows_to_relearn(imputer), panel.rows))


def _relearned(
    imputer: Imputer, number: int, test: str, rows: np.ndarray, gaps: np.ndarray, others: np.ndarray
) -> HiddenCalls:
    """Give the lines in some `rows` these further `gaps`, and impute them anew among the lines in the rows `others`."""
    genotypes = imputer.genotypes
    kept = np.union1d(rows, others)
    places = np.searchsorted(kept, rows)
    shown = genotypes.select(genotypes.line_index[kept])
    columns = np.flatnonzero((gaps & ~are_missing(shown.dosages[places])).any(axis=0))
    truth = np.where(gaps[:, columns], as_floats(shown.dosages[np.ix_(places, columns)]), np.nan)
    shown.dosages[places] = np.where(gaps, MISSING if shown.dosages.dtype == np.int8 else np.nan, shown.dosages[places])
    relearned = Imputer(shown, imputer.given_linkage, imputer.pedigree, imputer.stated_phase)
    return HiddenCalls(number, test, rows, columns, truth, *_predicted(relearned, places, columns))


def _predicted(imputer: Imputer, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Give the predictions for some lines at some markers, with the `doubt` and `own_error` of `HiddenCalls`."""
    parts = []
    doubt = squares = 0.0
    n_gaps = n_tested = 0
    for block in imputer.in_blocks(rows):
        parts.append(block.predicted[:, columns])
        doubt += float(block.doubt.sum())
        n_gaps += int(np.isnan(block.calls).sum())
        errors = block.predicted - block.calls
        errors = errors[~np.isnan(errors)]
        squares += float(errors @ errors)
        n_tested += len(errors)
    return np.vstack(parts), doubt / max(n_gaps, 1), squares / max(n_tested, 1)


def _lines_to_cut(imputer: Imputer, panel: Panel) -> np.ndarray:
    """Find the rows of the lines that have calls where this panel's lines have gaps, and are imputed as those are.

    Parents are left whole, since their progeny need them.
    """
    richer = [other for other in imputer.panels if not panel.covers(other.typed)]
    rows = np.concatenate([other.rows for other in richer or [panel]])
    ancestors = imputer.from_parents.ancestors
    has_parents = imputer.from_parents.has_parents
    is_parent = imputer.genotypes.line_index.isin({line for of_line in ancestors for line in of_line})
    is_alike = has_parents == (has_parents[panel.rows].mean() > 0.5)
    return rows[(is_alike & ~is_parent)[rows]]


def _rows_to_relearn(imputer: Imputer) -> np.ndarray:
    """Take all recorded parents, and a sample of each panel."""
    parents = all_parents(imputer.pedigree)
    taken = [np.flatnonzero(imputer.genotypes.line_index.isin(parents))]
    for panel in imputer.panels:
        most = RELEARNED_LINES[0] if panel.typed.mean() > 0.3 else RELEARNED_LINES[1]
        taken.append(panel.rows[spread_over(len(panel.rows), most)])
    return np.concatenate(taken)
