"""Checks a graphics card against the CPU: the one path behind the Jobs page and the benchmark."""

import math
from dataclasses import dataclass, fields

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import Cost
from gs_core.features.data import Files
from gs_core.features.devices.agreement import Check, checks_for
from gs_core.features.devices.result import DeviceCheckResult, DeviceCheckSummary
from gs_core.features.devices.spec import DeviceCheckSpec
from gs_core.features.devices.timing import Timing, lines_to_time, timings
from gs_core.methods.catalogue import STANDARD, ModelKey, find_model
from gs_core.methods.devices.finding import CUDA_COMMAND, cause_of, cpu_info, find_device, has_idle_card, trouble_with
from gs_core.methods.devices.libraries import require

# The share of the work that is done when the timing starts.
CHECKED = 0.6
SECONDS = 150
# Torch and the genotypes that are too many for the card.
LEAST_GIGABYTES = 1.5


@dataclass(frozen=True)
class _Outcome:
    """A row of the result's `checks`."""

    check: str
    model: str
    passed: bool
    difference: float
    tolerance: float
    fault: Message | None


def device_check_cost(spec: DeviceCheckSpec, files: Files) -> Cost:
    """Estimate the check, which suits its size to the computer."""
    n_lines = lines_to_time(spec.most_lines)
    return Cost(SECONDS, LEAST_GIGABYTES + find_model(STANDARD).gigabytes(n_lines, n_lines))


def run_device_check(spec: DeviceCheckSpec, files: Files, monitor: Monitor | None = None) -> DeviceCheckResult:
    """Compare the device's predictions with the CPU's on simulated data and, if all agree, its speed too.

    Raises an InputError if the device is absent or cannot compute at all.
    """
    context = Context(monitor=monitor or Monitor(), stage=Message("stage.looking_for_gpu"))
    context.progress(0)
    require("torch", Message("library.device_check"))
    device = find_device(spec.device)
    trouble = trouble_with(device.kind)
    if trouble:
        raise InputError(Message("device.broken", name=device.name, cause=trouble, command=CUDA_COMMAND))
    notes = []
    if spec.device == "auto" and has_idle_card([device]):
        notes.append(Message("device.idle_card", command=CUDA_COMMAND))

    checks = list(checks_for(device.kind, spec.models))
    outcomes = []
    for check, step in zip(checks, context.part(0, CHECKED).members(len(checks)), strict=True):
        stage = Message("stage.checking_model", model=ModelKey.from_label(check.model).name_message)
        outcomes.append(_outcome(check, step.part(0, 1, stage=stage)))
    times = []
    if all(outcome.passed for outcome in outcomes):
        # A CPU that stands in for a card takes four times as long over the card's code as over its own.
        n_lines = lines_to_time(spec.most_lines) // (2 if device.kind == "cpu" else 1)
        try:
            times = timings(device.kind, n_lines, context.part(CHECKED, 1, stage=Message("stage.timing")))
        except RuntimeError as error:
            outcomes.append(_Outcome("Timing", STANDARD, False, math.nan, math.nan, _fault(error)))
    return DeviceCheckResult(
        summary=DeviceCheckSummary(
            spec=spec, kind=device.kind, device=device.name, cpu=cpu_info().name, notes=tuple(notes)
        ),
        checks=pd.DataFrame(map(vars, outcomes)),
        times=pd.DataFrame(map(vars, times), columns=[field.name for field in fields(Timing)]),
    )


def _outcome(check: Check, context: Context) -> _Outcome:
    """Make one check. An error is recorded as its fault, so that one run shows all that a card gets wrong."""
    context.progress(0)
    difference = math.nan
    fault = None
    try:
        difference = check.difference(context)
    except InputError as error:
        fault = error.message
    except (RuntimeError, TypeError) as error:
        # These are what torch raises for a tensor on the wrong device, or an operation that a device lacks.
        fault = _fault(error)
    return _Outcome(check.kind, check.model, difference <= check.tolerance, difference, check.tolerance, fault)


def _fault(error: Exception) -> Message:
    return Message("device.fault", cause=cause_of(error))
