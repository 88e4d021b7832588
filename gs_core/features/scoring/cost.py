"""The time and memory of scoring, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

import json
from dataclasses import replace

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import START, Files
from gs_core.features.prediction import prediction_cost
from gs_core.features.scoring.spec import ScoringSpec
from gs_core.ingest.archives import members
from gs_core.ingest.genotypes.reading import Known
from gs_core.methods.catalogue import find_model


def scoring_cost(spec: ScoringSpec, files: Files) -> Cost:
    """Estimate a scoring job from the sizes of the saved model and of the candidates' files."""
    archive = files.source(spec.fitted)
    try:
        contents = {member.name: member for member in members(archive)}
        stored = json.loads(contents["model.json"].whole())
        entries = [find_model(fit["model"]) for fit in stored["fits"]]
        reference = stored["reference"]
        markers = reference["markers"] if reference else []
        n_trained = len(reference["trained"]) if reference else 0
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(Message("scoring.model_damaged")) from error

    known = Known(markers=frozenset(markers))
    matrices = [files.genotypes(entry, known).genotypes.dosages for entry in spec.candidates.genotypes]
    n_markers = len(markers)
    n_calls = sum(dosages.size for dosages in matrices)
    n_lines = sum(len(dosages) for dosages in matrices)
    bytes_a_call = max((dosages.itemsize for dosages in matrices), default=1)
    # The calls as read, and two copies at the model's markers.
    bytes_held = sum(dosages.nbytes for dosages in matrices) + 2 * n_lines * n_markers * bytes_a_call

    reading_seconds = 2e-8 * n_calls
    distance_seconds = 2e-10 * n_lines * min(n_trained, 2000) * min(n_markers, 3000)
    cost = START + Cost(reading_seconds + distance_seconds)
    cost += Cost(1e-8 * archive.size, (bytes_held + 3 * archive.size) / GIGABYTE)
    for entry in entries:
        cost += Cost(entry.scoring_seconds(n_trained, n_markers, n_lines))
    if spec.refit:
        return cost + prediction_cost(replace(spec.refit, validation=None, rank=True), files)
    return cost + Cost(0, max((entry.gigabytes(n_trained, n_markers) for entry in entries), default=0))
