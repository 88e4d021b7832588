"""The check of this computer's graphics card against its CPU."""

from gs_core.features.analysis import Analysis, Updating, no_standings
from gs_core.features.devices.result import DeviceCheckResult
from gs_core.features.devices.run import device_check_cost, run_device_check
from gs_core.features.devices.spec import DeviceCheckSpec

DEVICE_CHECK = "device_check"
# The check reads nothing of a project, so it is never out of date.
_UPDATING = Updating[DeviceCheckSpec, DeviceCheckResult](
    updated=lambda spec, present: spec,
    subject=lambda spec: spec.device,
    standings=no_standings,
)
ANALYSES = (Analysis(DEVICE_CHECK, DeviceCheckSpec, DeviceCheckResult, device_check_cost, run_device_check, _UPDATING),)

__all__ = ["ANALYSES", "DEVICE_CHECK", "DeviceCheckResult", "DeviceCheckSpec", "run_device_check"]
