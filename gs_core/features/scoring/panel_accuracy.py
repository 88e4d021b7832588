"""Decides from the rehearsals whether a fit scores imputed genotypes, and which panels are too poor to rank on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.scoring.overlap import FEWEST_FOR_REFIT, LEAST_OVERLAP
from gs_core.features.scoring.rehearsal import Agreement, Rehearsal, agreements
from gs_core.features.scoring.sparse import SparsePanel
from gs_core.methods.imputation.accuracy import ALIKE

# Below this correlation, values from a sparse panel hold under a quarter of what those from all markers would.
LEAST_ACCURACY = 0.5


@dataclass(frozen=True, eq=False)
class Measured:
    """Whether a fit `imputes`, and the agreement that it then has on each panel that could be measured."""

    imputes: bool
    by_panel: dict[SparsePanel, Agreement]

    @property
    def accuracy(self) -> float | None:
        """The correlation on the panel that does worst."""
        return min((agreement.r for agreement in self.by_panel.values()), default=None)


def measure(rehearsals: dict[SparsePanel, Rehearsal], values_of: Callable[[Genotypes], np.ndarray]) -> Measured:
    """Score the rehearsals with one fit. It imputes if that brings its values nearer to those from true calls.

    It also does if the candidates are unlike the rehearsed lines, since only imputation knows each line's own doubt.
    """
    found = {panel: pair for panel, rehearsal in rehearsals.items() if (pair := agreements(rehearsal, values_of))}
    gain = sum(
        len(panel.lines) * (plain.squared_error - imputed.squared_error) for panel, (imputed, plain) in found.items()
    )
    if gain > 0 or any(rehearsals[panel].harder > ALIKE for panel in found):
        return Measured(imputes=True, by_panel={panel: imputed for panel, (imputed, _) in found.items()})
    # With all its own calls hidden at once, a line says nothing of how it fares when they are not.
    plain_ones = {panel: plain for panel, (_, plain) in found.items() if not rehearsals[panel].is_on_own_calls}
    return Measured(imputes=False, by_panel=plain_ones)


def accuracy_notes(
    measured: Measured, rehearsals: dict[SparsePanel, Rehearsal], model: str, trait: str
) -> list[Message]:
    """Say for each panel how one fit treated it, and how well that did in the rehearsal."""
    notes = []
    for panel, agreement in measured.by_panel.items():
        rehearsal = rehearsals[panel]
        n_shared = int(panel.typed.sum())
        if measured.imputes:
            treated = Message("scoring.imputed", count=len(panel.lines), shared=n_shared, in_model=len(panel.typed))
        else:
            treated = Message("scoring.not_imputed", count=len(panel.lines), shared=n_shared, in_model=len(panel.typed))
        n_lines = len(rehearsal.families)
        if rehearsal.is_on_own_calls:
            test = Message("scoring.test_on_own_calls", n_lines=n_lines)
        else:
            test = Message("scoring.test_by_cutting", n_lines=n_lines)
        scope = Message("scoring.within_families") if agreement.within_families else Message("scoring.over_all_lines")
        note = Message(
            "scoring.measured", treated=treated, model=model, trait=trait, r=agreement.r, scope=scope, test=test
        )
        notes.append(note)
        if agreement.r < LEAST_ACCURACY:
            notes.append(Message("scoring.too_poor_for_fit", model=model, trait=trait))
    return notes


def lines_too_poor(
    panels: Sequence[SparsePanel], fits: Sequence[Measured], n_candidates: int, notes: list[Message]
) -> pd.Index:
    """List the lines of the panels that cannot be ranked on. Raises an InputError if those are all the candidates.

    A panel is judged by its mean accuracy over the fits. If that is unknown, it needs `LEAST_OVERLAP` of the markers.
    """
    lines = pd.Index([], dtype=str)
    for panel in panels:
        found = [fit.by_panel[panel].r for fit in fits if panel in fit.by_panel]
        n_shared = int(panel.typed.sum())
        if found and np.mean(found) < LEAST_ACCURACY:
            cause = Message("scoring.accuracy_too_low", r=float(np.mean(found)), least=LEAST_ACCURACY)
        elif not found and panel.typed.mean() < LEAST_OVERLAP:
            cause = Message("scoring.accuracy_unknown")
        else:
            continue
        cure = (
            Message("scoring.give_parents_or_refit")
            if n_shared >= FEWEST_FOR_REFIT
            else Message("scoring.give_parents")
        )
        refusal = Message(
            "scoring.panel_too_poor",
            count=len(panel.lines),
            lines=panel.lines,
            shared=n_shared,
            in_model=len(panel.typed),
            cause=cause,
            cure=cure,
        )
        lines = lines.union(panel.lines)
        if len(lines) == n_candidates:
            raise InputError(refusal)
        notes.append(refusal)
    return lines
