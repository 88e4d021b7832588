"""Measures what a sparse panel costs a fit, by scoring lines from their true calls and from imputed ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.domain.rounding import is_constant
from gs_core.methods.imputation.accuracy import FEWEST_CALLS
from gs_core.methods.imputation.hidden_calls import OWN_CALLS, HiddenCalls, cut_to_panel, on_own_lines
from gs_core.methods.imputation.imputer import Imputer
from gs_core.methods.imputation.panels import Panel

# A correlation needs this many lines, beyond one for each mean that is taken out.
FEWEST_FREE_LINES = 8
# The lines of a cut must have calls at this share of the markers that the panel lacks.
LEAST_HIDDEN = 0.25


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Some lines with their `true` calls, with some of those hidden (`thinned`), and with the hidden ones `imputed`.

    They are named as no line of a model is, so that their own records and pedigree do not help. `families` has each
    one's family, or "". The candidates' errors of imputation are expected to be `harder` times those of these lines.
    If it `is_on_own_calls`, the lines are candidates, and count only at their panel's markers.
    """

    true: Genotypes
    thinned: Genotypes
    imputed: Genotypes
    families: np.ndarray
    harder: float
    is_on_own_calls: bool


@dataclass(frozen=True)
class Agreement:
    """How values from a sparse panel agree with those from true calls. `r` is `within_families` if there are any."""

    r: float
    within_families: bool
    squared_error: float


def rehearse(imputer: Imputer, panel: Panel, families: np.ndarray, doubt: float) -> Rehearsal | None:
    """Hide known calls as a panel of candidates lacks them, and impute those. None if no lines can serve.

    `doubt` is the squared error expected in a gap of the candidates. Dense lines that are imputed as the candidates are
    serve best. Failing those, candidates with dense parents have their own calls hidden, and others are stood for by
    dense lines without their pedigree.
    """

    def alike() -> HiddenCalls | None:
        return cut_to_panel(imputer, 0, panel)

    def own() -> HiddenCalls | None:
        return on_own_lines(imputer, 0, panel)[0] if imputer.by_haplotypes.any() else None

    def without_pedigree() -> HiddenCalls | None:
        return None if imputer.pedigree is None else cut_to_panel(Imputer(imputer.genotypes, imputer.linkage), 0, panel)

    has_parents = imputer.from_parents.has_parents[panel.rows].mean() > 0.5
    for hide in (alike, own, without_pedigree) if has_parents else (alike, without_pedigree, own):
        hidden = hide()
        if hidden and _is_telling(hidden, panel):
            return _rehearsal_of(hidden, imputer, families, doubt)
    return None


def _is_telling(hidden: HiddenCalls, panel: Panel) -> bool:
    """Whether a test has enough lines and hidden calls. Lines that are cut must lose much of what the panel lacks."""
    n_calls = int(np.count_nonzero(~np.isnan(hidden.truth)))
    n_lacked = 0 if hidden.test == OWN_CALLS else len(hidden.rows) * int((~panel.typed).sum())
    return len(hidden.rows) > FEWEST_FREE_LINES and n_calls >= max(FEWEST_CALLS, LEAST_HIDDEN * n_lacked)


def _rehearsal_of(hidden: HiddenCalls, imputer: Imputer, families: np.ndarray, doubt: float) -> Rehearsal:
    is_on_own_calls = hidden.test == OWN_CALLS
    true = as_floats(imputer.genotypes.dosages[hidden.rows])
    is_hidden = np.zeros(true.shape, bool)
    is_hidden[:, hidden.columns] = ~np.isnan(hidden.truth)
    if is_on_own_calls:
        true = np.where(is_hidden, true, imputer.means)
    guesses = np.zeros_like(true)
    guesses[:, hidden.columns] = hidden.imputed
    names = tuple(f"rehearsed line {number}" for number in range(len(true)))

    def lines_with(dosages: np.ndarray) -> Genotypes:
        return replace(imputer.genotypes, lines=names, dosages=dosages.astype(np.float32))

    imputed = lines_with(np.where(is_hidden, guesses, true))
    error = hidden.doubt
    if is_on_own_calls:
        error = float(np.nanmean((hidden.imputed - hidden.truth) ** 2))
    else:
        unrecovered = hidden.doubt * is_hidden.sum(axis=1) / max(float(imputer.variances.sum()), 1e-9)
        imputed = replace(imputed, unrecovered=pd.Series(unrecovered, names))
    return Rehearsal(
        true=lines_with(true),
        thinned=lines_with(np.where(is_hidden, np.nan, true)),
        imputed=imputed,
        families=families[hidden.rows],
        harder=max(doubt / max(error, 1e-9), 1.0),
        is_on_own_calls=is_on_own_calls,
    )


def agreements(
    rehearsal: Rehearsal, values_of: Callable[[Genotypes], np.ndarray]
) -> tuple[Agreement, Agreement] | None:
    """Give the agreement of a fit's values with imputation, and without. None if the true values do not vary.

    Where the candidates are harder to impute than the rehearsed lines, the share of the variance that is left
    unexplained is raised in proportion.
    """
    true = values_of(rehearsal.true)
    if is_constant(true):
        return None
    imputed, unimputed = (
        _agreement(values_of(lines), true, rehearsal.families) for lines in (rehearsal.imputed, rehearsal.thinned)
    )
    return _for_harder_lines(imputed, rehearsal.harder), _for_harder_lines(unimputed, rehearsal.harder)


def _for_harder_lines(agreement: Agreement, harder: float) -> Agreement:
    unexplained = min(harder * (1 - max(agreement.r, 0) ** 2), 1)
    return replace(agreement, r=float(np.sqrt(1 - unexplained)))


def _agreement(values: np.ndarray, true: np.ndarray, families: np.ndarray) -> Agreement:
    """Compare values with the true ones: within families, if enough lines have a sib among them."""
    table = pd.DataFrame({"value": values, "true": true})
    in_family = families != ""
    within_families = bool(in_family.sum() - len(np.unique(families[in_family])) >= FEWEST_FREE_LINES)
    if within_families:
        table = table[in_family] - table[in_family].groupby(families[in_family]).transform("mean")
    varies = not is_constant(table["value"].to_numpy()) and not is_constant(table["true"].to_numpy())
    r = float(table["value"].corr(table["true"])) if varies else 0.0
    return Agreement(r, within_families, float(np.mean((values - true) ** 2)))
