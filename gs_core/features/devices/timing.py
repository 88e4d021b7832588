"""Times large fits on a device and on the CPU."""

from dataclasses import dataclass

from gs_core.domain.context import Context, Device
from gs_core.features.common.budget import GIGABYTE, free_gigabytes
from gs_core.features.devices.problems import Problem, one_trial, problem_in, series_files
from gs_core.methods.catalogue import STANDARD, find_model
from gs_core.methods.catalogue.settings import Settings
from gs_core.methods.devices.card import Card
from gs_core.methods.devices.choice import ESTIMATE_CORES
from gs_core.methods.devices.threads import usable_cores

# GBLUP is timed on no more lines than the CPU is expected to fit in this time.
MOST_CPU_SECONDS = 60
# Every network trains for exactly this many epochs, so that both devices do the same work.
FIXED_TRAINING: Settings = {"members": 1, "max_epochs": 5, "patience": 5, "kernels": "none"}


@dataclass(frozen=True)
class Timing:
    """The time of one fit and its predictions. `speed_up` is the CPU's time over the device's."""

    model: str
    lines: int
    markers: int
    cpu_seconds: float
    device_seconds: float
    speed_up: float


def lines_to_time(most_lines: int) -> int:
    """Halve the number of lines until this computer's CPU has the time and the memory to fit GBLUP to them."""
    entry = find_model(STANDARD)

    def is_affordable(n_lines: int) -> bool:
        seconds = entry.seconds(n_lines, n_lines) * ESTIMATE_CORES / usable_cores()
        gigabytes = entry.gigabytes(n_lines, n_lines) + 2 * n_lines**2 / GIGABYTE
        return seconds <= MOST_CPU_SECONDS and gigabytes <= free_gigabytes() / 2

    n_lines = most_lines
    while n_lines > 1000 and not is_affordable(n_lines):
        n_lines //= 2
    return n_lines


def timings(kind: Device, n_lines: int, context: Context) -> list[Timing]:
    """Time GBLUP on this many lines and markers, and three kinds of network on fewer."""
    steps = context.members(4)
    times = [_timed(STANDARD, one_trial(n_lines, n_lines), kind, steps[0])]
    for_networks = one_trial(n_lines // 4, n_lines // 2)
    times.append(_timed("mlp", for_networks, kind, steps[1]))
    times.append(_timed("dual-cnn", for_networks, kind, steps[2]))
    series = problem_in(*series_files(n_lines=n_lines // 10, n_markers=n_lines // 20, n_sites=10))
    times.append(_timed("dual-attention", series, kind, steps[3]))
    return times


def _timed(name: str, problem: Problem, kind: Device, context: Context) -> Timing:
    assert problem.inputs.genotypes is not None
    n_lines, n_markers = problem.inputs.genotypes.dosages.shape
    context.progress(0)
    on_cpu = problem.solved(name, FIXED_TRAINING, None, context.part(0, 0.5)).seconds
    on_device = problem.solved(name, FIXED_TRAINING, Card(kind), context.part(0.5, 1)).seconds
    return Timing(name, n_lines, n_markers, on_cpu, on_device, on_cpu / on_device)
