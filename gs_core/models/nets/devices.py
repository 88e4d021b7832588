"""The devices that torch can use on this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gs_core.data.context import Device
from gs_core.data.errors import InputError


@dataclass(frozen=True)
class DeviceInfo:
    kind: Device
    name: str


def available_devices() -> list[DeviceInfo]:
    """The best first."""
    import torch

    devices = []
    if torch.cuda.is_available():
        devices.append(DeviceInfo("cuda", torch.cuda.get_device_name()))
    if torch.backends.mps.is_available():
        devices.append(DeviceInfo("mps", "Apple GPU"))
    return [*devices, DeviceInfo("cpu", f"CPU, {os.cpu_count()} cores")]


@contextmanager
def torch_threads(*, small: bool) -> Iterator[None]:
    """Small work gains little from threads, and crawls if one of them has to wait for a busy core."""
    import torch

    usual = torch.get_num_threads()
    torch.set_num_threads(1 if small else usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def find_device(wanted: Device) -> DeviceInfo:
    for device in available_devices():
        if wanted in ("auto", device.kind):
            return device
    cure = " For an NVIDIA card, run: python run.py setup --cuda" if wanted == "cuda" else ""
    raise InputError(f"The device {wanted} is not available on this machine. Choose auto or cpu (--device).{cure}")
