"""Checks that a device predicts what the CPU does: in each model, in half precision, and when its memory is full."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from gs_core.domain.context import Context, Device
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.devices.problems import TRAIT, Fitted, Problem, one_trial, problem_in, series_files
from gs_core.features.prediction import ModelChoice, PredictionSpec, Validation, run_prediction
from gs_core.methods.catalogue import DEFAULT, ENTRIES, STANDARD, find_model
from gs_core.methods.catalogue.entry import GPU, Entry
from gs_core.methods.catalogue.settings import Settings
from gs_core.methods.devices.card import Card

# The tolerances are in SDs of the CPU's predictions. Algebra in double precision differs by rounding alone.
ALGEBRA_TOLERANCE = 1e-4
# Beyond 2,000 lines, the CPU works in single precision.
LARGE_TOLERANCE = 1e-3
# The models across environments iterate in single precision.
ITERATION_TOLERANCE = 1e-2
# Networks start from the same weights, but each device draws its own random numbers for dropout and for the order of
# the records. Predictions of the same SD that differ by this much correlate at 0.98.
NETWORK_TOLERANCE = 0.2
# Half precision can also change the epoch at which a network stops.
BFLOAT16_TOLERANCE = 0.4
# Networks are compared without the kernels and the noise on the weather, which would hide their faults.
BRIEF: Settings = {"members": 3, "max_epochs": 25, "kernels": "none", "noise": 0}
MEGABYTE = 2**20


@dataclass(frozen=True)
class Check:
    """A comparison with the CPU. Its `difference` does the work, and raises an error if the device fails."""

    kind: str
    model: str
    tolerance: float
    difference: Callable[[Context], float]


def checks_for(kind: Device, models: tuple[str, ...]) -> Iterator[Check]:
    """List the checks of a device, for the named models or else for all that can use a card."""
    import torch

    from gs_core.methods.models.nets.training import has_bfloat16

    series = problem_in(*series_files(n_lines=200, n_markers=200, n_sites=4))

    @cache
    def on_cpu(name: str) -> Fitted:
        return series.solved(name, BRIEF, None, Context())

    def difference(name: str, card: Card, context: Context) -> float:
        found = series.solved(name, BRIEF, card, replace(context, seed=0))
        if _tolerance_of(find_model(name)) == ALGEBRA_TOLERANCE and card.has_float64 and not card.n_operations:
            raise InputError(Message("device.unused"))
        return found.difference_from(on_cpu(name))

    # An ensemble uses a card only through its members.
    entries = [entry for entry in ENTRIES if GPU in entry.abilities and not entry.members]
    for entry in map(find_model, models) if models else entries:
        yield Check(phrase("Agreement"), entry.name, _tolerance_of(entry), partial(difference, entry.name, Card(kind)))
        if _is_network(entry) and has_bfloat16(torch.device(kind)):
            card = Card(kind, always_bfloat16=True)
            yield Check(phrase("bfloat16"), entry.name, BFLOAT16_TOLERANCE, partial(difference, entry.name, card))
    blend = partial(_compared, series, "dual-attention", BRIEF | {"kernels": "blend"}, kind)
    yield Check(phrase("With kernels"), "dual-attention", NETWORK_TOLERANCE, blend)
    if Card(kind).has_float64:
        large = one_trial(n_lines=2400, n_markers=2400)
        for name in (DEFAULT, STANDARD):
            yield Check(phrase("Many lines"), name, LARGE_TOLERANCE, partial(_compared, large, name, {}, kind))
        yield Check(phrase("Memory full"), STANDARD, ALGEBRA_TOLERANCE, partial(_algebra_without_memory, kind))
    yield Check(phrase("Memory full"), "mlp", NETWORK_TOLERANCE, partial(_network_without_memory, kind))
    yield Check(phrase("Whole run"), STANDARD, ALGEBRA_TOLERANCE, partial(_whole_run, kind))


def _is_network(entry: Entry) -> bool:
    return "max_epochs" in entry.complete({})


def _tolerance_of(entry: Entry) -> float:
    if _is_network(entry):
        return NETWORK_TOLERANCE
    return ITERATION_TOLERANCE if "environments" in entry.needs else ALGEBRA_TOLERANCE


def _compared(problem: Problem, name: str, settings: Settings, kind: Device, context: Context) -> float:
    expected = problem.solved(name, settings, None, context)
    return problem.solved(name, settings, Card(kind), context).difference_from(expected)


def _algebra_without_memory(kind: Device, context: Context) -> float:
    """Fit GBLUP with no room on the card for its relationships, so that the CPU has to take over."""
    return _difference_after_retry(one_trial(2000, 2000), STANDARD, MEGABYTE, kind, context)


def _network_without_memory(kind: Device, context: Context) -> float:
    """Train a small network with room for itself but not for its 290 MB of genotypes, which must come in batches."""
    return _difference_after_retry(one_trial(20_000, 4000), "mlp", 200 * MEGABYTE, kind, context)


def _difference_after_retry(problem: Problem, name: str, n_bytes: int, kind: Device, context: Context) -> float:
    """Compare a fit that has only so much of the card's memory with the same fit when it has all."""
    from gs_core.methods.devices.shortage import memory_limited_to

    settings = {"members": 1, "units": 8, "max_epochs": 1, "batch_size": 256}
    expected = problem.solved(name, settings, Card(kind), context)
    card = Card(kind)
    with memory_limited_to(n_bytes, kind):
        found = problem.solved(name, settings, card, context)
    if not card.n_retries:
        raise InputError(Message("device.never_full"))
    return found.difference_from(expected)


def _whole_run(kind: Device, context: Context) -> float:
    """Rank and validate as a job does, with GBLUP on the card while workers fit a model that has no use for one."""
    data, files = series_files(n_lines=100, n_markers=200, n_sites=2)
    spec = PredictionSpec(data, (TRAIT,), (ModelChoice(STANDARD), ModelChoice("pls")), validation=Validation(n_folds=2))

    def ranked(device: Device, n_workers: int) -> Fitted:
        ranking = run_prediction(replace(spec, device=device), files, workers=Workers(n_workers)).ranking
        assert ranking is not None
        ranking = ranking.sort_values(["model", "line"])
        return Fitted.of(ranking["gebv"], ranking)

    return ranked(kind, 1 if kind == "cpu" else 2).difference_from(ranked("cpu", 1))
