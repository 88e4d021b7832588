"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from gs_core.features.common.budget import Cost
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.data import Files, load_dataset
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.features.prediction.workload import workload_of


def prediction_cost(spec: PredictionSpec, files: Files) -> Cost:
    """Estimate a prediction job on the workers that this computer would choose."""
    return workload_of(spec, load_dataset(spec.data, files), files).cost(Workers.chosen())
