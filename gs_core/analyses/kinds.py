"""Every analysis that can be queued, by the name under which its specs are stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gs_core.analyses.crosses.mating import MatingSpec, run_mating
from gs_core.analyses.crosses.run import run_crosses
from gs_core.analyses.crosses.spec import CrossesSpec
from gs_core.analyses.crosses.training_set import TrainingSetSpec, run_training_set
from gs_core.analyses.families import FamiliesSpec, run_families
from gs_core.analyses.files import Files
from gs_core.analyses.markers.run import MarkersSpec, run_markers
from gs_core.analyses.outcome import Outcome
from gs_core.analyses.prediction.run import run_prediction
from gs_core.analyses.prediction.spec import PredictionSpec
from gs_core.analyses.scoring import ScoringSpec, run_scoring
from gs_core.analyses.selector import SelectorSpec, run_selector
from gs_core.analyses.trials import TrialsSpec, run_trials
from gs_core.data.context import Monitor


@dataclass(frozen=True)
class Analysis:
    spec: type
    run: Callable[[Any, Files, Monitor], Outcome]


ANALYSES = {
    "prediction": Analysis(PredictionSpec, run_prediction),
    "trials": Analysis(TrialsSpec, run_trials),
    "families": Analysis(FamiliesSpec, run_families),
    "selector": Analysis(SelectorSpec, run_selector),
    "scoring": Analysis(ScoringSpec, run_scoring),
    "crosses": Analysis(CrossesSpec, run_crosses),
    "mating": Analysis(MatingSpec, run_mating),
    "training set": Analysis(TrainingSetSpec, run_training_set),
    "markers": Analysis(MarkersSpec, run_markers),
}


def kind_of(spec: object) -> str:
    return next(kind for kind, analysis in ANALYSES.items() if isinstance(spec, analysis.spec))
