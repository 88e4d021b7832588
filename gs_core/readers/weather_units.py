"""Weather in °C, mm, per cent, kPa and hours, and what no station could have measured."""

import numpy as np
import pandas as pd

from gs_core.data.errors import counted, quoted
from gs_core.readers.sites import SiteTable

FILL_VALUES = (999, 999.9, 9999, 9999.9, 99999)
POSSIBLE = {
    **dict.fromkeys(("tmax", "tmin", "tmean", "dew-point"), (-70, 60, "a temperature in °C")),
    "rain": (0, 2000, "an amount of rain in mm"),
    "humidity": (0, 105, "a humidity in per cent"),
    "day-length": (0, 24, "a day length in hours"),
}
# These units lie so far apart that the greatest value tells which it is: up to what, the factor, and the name.
BY_SIZE = {
    "humidity": ((1.05, 100, "fractions"),),
    "vapour-pressure": ((6, 1, ""), (100, 0.1, "hPa"), (np.inf, 0.001, "Pa")),
    "vpd": ((12, 1, ""), (150, 0.1, "hPa"), (np.inf, 0.001, "Pa")),
    "day-length": ((24, 1, ""), (1440, 1 / 60, "minutes"), (86_400, 1 / 3600, "seconds")),
}


def in_usual_unit(values: pd.Series, file: SiteTable) -> pd.Series:
    role = str(values.name)
    place = f"{file.name}, column {quoted(file.column.get(role, role))}"
    filled = values.isin(FILL_VALUES)
    if (filled := filled & (values > 2 * values[~filled].max())).any():
        file.notes.append(f"{place}: {values[filled].max():g} was read as missing, in {counted(filled.sum(), 'row')}.")
        values = values.mask(filled)
    factor, unit = next((found for most, *found in BY_SIZE.get(role, ()) if values.max() <= most), (1, ""))
    if unit:
        file.notes.append(f"{place}: read as {unit}, from the size of its values.")
    values = values * factor
    if role in POSSIBLE:
        least, most, meaning = POSSIBLE[role]
        cure = "Convert other units, or list it as a missing value (--missing)."
        file.refuse((values < least) | (values > most), role, f"is not {meaning}. {cure}")
    return values


def daily_radiation(means: pd.Series, peaks: pd.Series, readings: pd.Series) -> pd.Series:
    """MJ/m² a day from several readings a day. Sunshine peaks below 1,500 W/m², which is 5.4 MJ/m² in an hour."""
    peak = peaks.groupby(level=0).transform("quantile", 0.95)
    factor = np.select([readings == 1, peak <= 6, peak <= 1500], [1, readings, 0.0864], readings / 1000)
    return means * factor
