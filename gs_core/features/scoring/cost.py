"""The time and memory of scoring, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import MANY_LACKED, START, Files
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
    readings = [files.genotypes(entry, known).genotypes for entry in spec.candidates.genotypes]
    matrices = [genotypes.dosages for genotypes in readings]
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
    cost += _imputing_cost(readings, markers, len(reference["lines"]) if reference else 0)
    return cost + Cost(0, max((entry.gigabytes(n_trained, n_markers) for entry in entries), default=0))


def _imputing_cost(readings: list[Genotypes], markers: list[str], n_reference: int) -> Cost:
    """Estimate the cost of imputing the sparse candidates and of the rehearsal. There is none if all are dense."""
    n_sparse = 0
    for genotypes in readings:
        # Markers under other names may yet be matched by position.
        n_shared = pd.Index(genotypes.markers).isin(markers).sum() or len(genotypes.markers)
        n_sparse += int(np.sum(genotypes.call_rates * n_shared <= (1 - MANY_LACKED) * len(markers)))
    if not n_sparse:
        return Cost()
    n_lines = sum(len(genotypes.lines) for genotypes in readings)
    seconds = 3 + len(markers) * (2e-3 + 3e-7 * n_sparse + 5e-7 * n_reference)
    return Cost(float(seconds), 0.5 + (5 * n_lines + 40 * n_reference) * len(markers) / GIGABYTE)
