"""The length of the day, and a day's radiation from its mean over the hours of daylight."""

import numpy as np
import pandas as pd

# The variable that holds Daymet's radiation until a day length is known.
DAYLIGHT_FLUX = "mean radiation in daylight (W/m²)"
MJ_IN_A_WATT_HOUR = 0.0036


def day_length(day_of_year: np.ndarray, latitude: float | np.ndarray) -> np.ndarray:
    """Compute the hours from sunrise to sunset (FAO-56, equations 24, 25 and 34). The latitude is in degrees."""
    declination = 0.409 * np.sin(2 * np.pi * day_of_year / 365 - 1.39)
    return 24 / np.pi * np.arccos(np.clip(-np.tan(np.radians(latitude)) * np.tan(declination), -1, 1))


def daily_radiation(daylight_flux: pd.Series, hours: pd.Series) -> pd.Series:
    """Convert a mean in W/m² over so many hours of daylight to the day's total in MJ/m²."""
    return daylight_flux * hours * MJ_IN_A_WATT_HOUR
