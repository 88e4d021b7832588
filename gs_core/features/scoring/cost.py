"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

import json
from dataclasses import replace

from gs_core.domain.errors import InputError
from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import START, Files
from gs_core.features.prediction import prediction_cost
from gs_core.features.scoring.run import ScoringSpec
from gs_core.ingest.archives import members
from gs_core.ingest.genotypes.reading import Known
from gs_core.methods.catalogue import find_model


def scoring_cost(spec: ScoringSpec, files: Files) -> Cost:
    archive = files.source(spec.fitted)
    try:
        stored = json.loads({member.name: member for member in members(archive)}["model.json"].whole())
        reference, entries = stored["reference"], [find_model(fit["model"]) for fit in stored["fits"]]
        markers, n_trained = (reference["markers"], len(reference["trained"])) if reference else ([], 0)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("The saved model is damaged or incomplete. Train it again.") from error
    known, n_markers = Known(markers=frozenset(markers)), len(markers)
    read = [files.genotypes(entry, known).genotypes.dosages for entry in spec.candidates.genotypes]
    n_calls, n_lines = sum(own.size for own in read), sum(map(len, read))
    held = sum(own.nbytes for own in read) + 2 * n_lines * n_markers * max((own.itemsize for own in read), default=1)
    cost = START + Cost(2e-8 * n_calls + 2e-10 * n_lines * min(n_trained, 2000) * min(n_markers, 3000))
    cost += Cost(1e-8 * archive.size, (held + 3 * archive.size) / GIGABYTE)
    for entry in entries:
        cost += Cost(entry.scoring_seconds(n_trained, n_markers, n_lines))
    if spec.refit:
        return cost + prediction_cost(replace(spec.refit, validation=None, rank=True), files)
    return cost + Cost(0, max((entry.gigabytes(n_trained, n_markers) for entry in entries), default=0))
