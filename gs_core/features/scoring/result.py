"""The result of scoring new candidates: its summary and its tables."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.scoring.overlap import MarkerOverlap
from gs_core.features.scoring.spec import ScoringSpec
from gs_core.methods.genetics.alignment import USED

SCORE_COLUMNS = ("rank", "line", "trait", "gebv", "reliability", "phenotyped", "gebv_low", "gebv_high", "predicted")


@dataclass(frozen=True, kw_only=True)
class ScoredFit:
    """One saved fit that scored the candidates. Their GEBVs are deviations from `mean`.

    `agreement` is the correlation between the training lines' values from all markers and from the shared ones.
    It is None if no marker is lacking, if the values do not vary, or if the fit scored `imputed` genotypes.
    `accuracy` is the correlation between values from a sparse panel, treated as this fit treated it, and from true
    calls, within families if there are any. It is that of the worst panel, and None if nothing was measured.
    """

    model: str
    trait: str
    mean: float
    agreement: float | None
    notes: tuple[Message, ...]
    imputed: bool = False
    accuracy: float | None = None


@dataclass(frozen=True, kw_only=True)
class ScoringSummary(Summary):
    """`candidates` counts the lines scored, and `sparse` those of them that lack many of the model's markers.

    `overlap` counts the model's markers, as `overlap_counts` does.
    """

    spec: ScoringSpec
    fits: tuple[ScoredFit, ...]
    candidates: int
    overlap: dict[str, int]
    sparse: int = 0

    @property
    def marker_overlap(self) -> MarkerOverlap:
        """The main counts of `overlap`."""
        return MarkerOverlap.from_counts(self.overlap)

    def fit(self, trait: str, model: str) -> ScoredFit:
        """Find the fit of one model to one trait."""
        return next(fit for fit in self.fits if fit.trait == trait and fit.model == model)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoringResult(Result):
    """The candidates' `ranking` by each fit, and how each of the model's `markers` was matched in their files."""

    summary: ScoringSummary
    ranking: Annotated[pd.DataFrame, Columns(*SCORE_COLUMNS, "call_rate", "distance", "unlike_training", "model")]
    markers: Annotated[pd.DataFrame, Columns("marker", "status", "matched_by", "marker_in_file", "ambiguous_strand")]
    error_factors: Annotated[pd.DataFrame | None, Columns("line", "trait", "model", working=True)] = None

    @property
    def notes(self) -> list[Message]:
        """The notes on the run, followed by those on its fits, each once."""
        fit_notes = [note for fit in self.summary.fits for note in fit.notes]
        return list(dict.fromkeys([*self.summary.notes, *fit_notes]))

    @property
    def doubtful_markers(self) -> pd.DataFrame:
        """The rows of `markers` that were left out, or whose strand is ambiguous."""
        return self.markers[~self.markers["status"].isin(USED) | self.markers["ambiguous_strand"]]
