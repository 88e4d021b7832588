"""Daily variables that follow from others. The formulas for vapour pressure are those of FAO-56."""

import numpy as np
import pandas as pd

from gs_core.domain.daylight import DAYLIGHT_FLUX, daily_radiation, day_length
from gs_core.domain.messages import Message, phrase, verbatim

TITLES = {
    "tmax": phrase("Highest temperature"),
    "tmin": phrase("Lowest temperature"),
    "tmean": phrase("Mean temperature"),
    "rain": phrase("Rain"),
    "radiation": phrase("Radiation"),
    "humidity": phrase("Relative humidity"),
    "dew-point": phrase("Dew point"),
    "vapour-pressure": phrase("Vapour pressure"),
    "vpd": phrase("Vapour-pressure deficit"),
    "day-length": phrase("Day length"),
    "gdd": phrase("Growing degree days"),
    "kdd": phrase("Killing degree days"),
}


def variable_in_words(title: str) -> Message:
    """Turn a weather variable's title into a message. Any but the `TITLES` is a user's own heading."""
    return Message("weather.variable", title=title) if title in TITLES.values() else verbatim(title)


def saturation_kpa(celsius: pd.Series) -> pd.Series:
    """Return the saturation vapour pressure, in kPa, at a temperature in °C."""
    return 0.6108 * np.exp(17.27 * celsius / (celsius + 237.3))


def with_derived(daily: pd.DataFrame, latitude: float, base: float, heat: float) -> pd.DataFrame:
    """Add vapour-pressure deficit, day length, and growing and killing degree days to weather indexed by date.

    Growing degree days count from `base` up to `heat`, and killing degree days above `heat`, in °C. A daylight flux is
    converted to daily radiation. Measured values are kept, and only their gaps are filled.
    """
    known = daily.reindex(columns=list(TITLES))
    low = known["tmin"]
    high = known["tmax"]
    saturation = ((saturation_kpa(low) + saturation_kpa(high)) / 2).fillna(saturation_kpa(known["tmean"]))
    actual = known["vapour-pressure"].fillna(saturation_kpa(known["dew-point"]))
    actual = actual.fillna(saturation * known["humidity"] / 100)
    capped_temperature = ((low.clip(base, heat) + high.clip(base, heat)) / 2).fillna(known["tmean"].clip(base, heat))
    derived = {
        "vpd": (saturation - actual).clip(lower=0),
        "day-length": pd.Series(day_length(daily.index.day_of_year.to_numpy(), latitude), index=daily.index),
        "gdd": capped_temperature - base,
        "kdd": (high - heat).clip(lower=0),
    }
    if DAYLIGHT_FLUX in daily:
        hours = known["day-length"].fillna(derived["day-length"])
        derived["radiation"] = daily_radiation(daily[DAYLIGHT_FLUX], hours)
        daily = daily.drop(columns=DAYLIGHT_FLUX)
    return daily.assign(**{name: known[name].fillna(values) for name, values in derived.items()})
