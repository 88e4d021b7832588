"""The check of this computer's graphics card against its CPU."""

from gs_core.features.analysis import NEVER_STALE, Analysis
from gs_core.features.devices.result import DeviceCheckResult
from gs_core.features.devices.run import device_check_cost, run_device_check
from gs_core.features.devices.spec import DeviceCheckSpec

DEVICE_CHECK = "device_check"
# The check reads nothing of a project, so it is never out of date.
ANALYSES = (
    Analysis(DEVICE_CHECK, DeviceCheckSpec, DeviceCheckResult, device_check_cost, run_device_check, NEVER_STALE),
)

__all__ = ["ANALYSES", "DEVICE_CHECK", "DeviceCheckResult", "DeviceCheckSpec", "run_device_check"]
