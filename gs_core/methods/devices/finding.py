"""The devices that torch can use on this machine, and how fast each is expected to be."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from functools import cache

from gs_core.domain.context import Device
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.methods.devices.libraries import trouble_loading

CUDA_COMMAND = "python run.py setup --cuda"
# A speed is the number of multiplications with an addition that a product of large matrices does in a second. This is
# that of one CPU core, in single precision.
CORE_SPEED = 3.3e10
# The speed of one arithmetic unit of an NVIDIA card.
UNIT_SPEED = 1e9
# Apple's smallest GPU does about this, and none has double precision.
APPLE_SPEED = 1e12
# The units in each multiprocessor of an NVIDIA card. For double precision, only cards for data centres have more than
# two or four, and these are their compute capabilities (CUDA programming guide, "Arithmetic instructions").
SINGLE_UNITS = 64
DOUBLE_UNITS = {(6, 0): 32, (7, 0): 32, (8, 0): 32, (9, 0): 64, (10, 0): 64}
FEWEST_DOUBLE_UNITS = 2


@dataclass(frozen=True)
class DeviceInfo:
    """A device, with its expected speeds in single and in double precision."""

    kind: Device
    name: str
    single_speed: float
    double_speed: float


def cpu_info() -> DeviceInfo:
    """Describe this machine's CPU."""
    n_cores = os.cpu_count() or 1
    return DeviceInfo("cpu", f"CPU, {n_cores} cores", n_cores * CORE_SPEED, n_cores * CORE_SPEED / 2)


def device_title(name: str) -> str:
    """Give a device's stored name in the reader's language. Only the CPU's has a word to translate."""
    cpu = re.fullmatch(r"CPU, (\d+) cores", name)
    return tr("CPU, {n_cores} cores", n_cores=cpu[1]) if cpu else name


def available_devices() -> list[DeviceInfo]:
    """List the devices that torch sees: any card first, and the CPU last. Without torch there is only the CPU."""
    if trouble_loading("torch"):
        return [cpu_info()]
    import torch

    devices = []
    if torch.cuda.is_available():
        card = torch.cuda.get_device_properties(torch.cuda.current_device())
        name = f"{card.name}, {card.total_memory / 2**30:.0f} GB"
        speed = card.multi_processor_count * UNIT_SPEED
        double_units = DOUBLE_UNITS.get((card.major, card.minor), FEWEST_DOUBLE_UNITS)
        devices.append(DeviceInfo("cuda", name, SINGLE_UNITS * speed, double_units * speed))
    if torch.backends.mps.is_available():
        name = f"Apple GPU, {torch.mps.recommended_max_memory() / 2**30:.0f} GB"
        devices.append(DeviceInfo("mps", name, APPLE_SPEED, 0))
    return [*devices, cpu_info()]


def has_nvidia_driver() -> bool:
    """Tell whether NVIDIA's driver is installed, by the tool that comes with it."""
    return shutil.which("nvidia-smi") is not None


def may_have_card() -> bool:
    """Tell whether this machine could have a card for torch, without the seconds that importing torch takes."""
    return has_nvidia_driver() or sys.platform == "darwin"


def has_idle_card(devices: list[DeviceInfo]) -> bool:
    """Tell whether an NVIDIA driver is installed although torch has no CUDA device."""
    return has_nvidia_driver() and all(device.kind != "cuda" for device in devices)


@cache
def trouble_with(kind: Device) -> str | None:
    """Try one product on a device. Returns the first line of torch's error, or None if it worked.

    Torch also lists a card for which its build has no code, and fails only when the card is used.
    """
    import torch

    try:
        ones = torch.ones(8, 8, device=kind)
        (ones @ ones).sum().item()
    except RuntimeError as error:
        return cause_of(error)
    return None


def cause_of(error: Exception) -> str:
    """Return the first line of an error from torch. The lines after it are advice on debugging."""
    return str(error).strip().partition("\n")[0]


def find_device(wanted: Device) -> DeviceInfo:
    """Return the wanted device, or for "auto" any card before the CPU. Raise an `InputError` if it is not there."""
    if wanted == "cpu":
        return cpu_info()
    for device in available_devices():
        if wanted in ("auto", device.kind):
            return device
    if wanted == "cuda":
        raise InputError(Message("device.no_cuda", command=CUDA_COMMAND))
    raise InputError(Message("device.unavailable", device=wanted))
