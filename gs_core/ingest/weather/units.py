"""Weather in °C, mm, per cent, kPa, hours and MJ/m², and what no station could have measured."""

import re

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest.tables.roled_table import BRACKETS, SiteTable
from gs_core.ingest.weather.services import unit_of

FILL_VALUES = (999, 999.9, 9999, 9999.9, 99999)
TEMPERATURES = ("tmax", "tmin", "tmean", "dew-point")
UNITS = dict.fromkeys(TEMPERATURES, "°C") | {"rain": "mm", "radiation": "MJ/m²", "humidity": "%", "day-length": "h"}
UNITS |= {"vapour-pressure": "kPa", "vpd": "kPa"}
POSSIBLE = {
    **dict.fromkeys(TEMPERATURES, (-90, 60, Message("weather.a_temperature"))),
    "rain": (0, 2000, Message("weather.an_amount_of_rain")),
    "humidity": (0, 105, Message("weather.a_humidity")),
    "day-length": (0, 24, Message("weather.a_day_length")),
}
_PRESSURES = {"kpa": 1, "hpa mb mbar": 0.1, "pa": 0.001}
FACTORS: dict[str, dict[str, float]] = {
    **dict.fromkeys(TEMPERATURES, {"c oc degc degreesc celsius k kelvin": 1, "f of degf fahrenheit": 5 / 9}),  # noqa: RUF024
    "rain": {"mm mmday mmd mmhour mmh kgm2": 1, "cm": 10, "m": 1000, "in inch inches": 25.4},
    "vapour-pressure": _PRESSURES,
    "vpd": _PRESSURES,
    "day-length": {"h hr hours": 1, "min": 1 / 60, "s sec": 1 / 3600},
    "radiation": {
        "mj mjm2 mjm2day mjm2d mjm2d1 mjhr mjm2hr": 1,
        "kjm2 kjm2day": 0.001,
        "jcm2": 0.01,
        "whm2 whm2day": 0.0036,
        "kwh kwhm2 kwhm2day kwhrm2day": 3.6,
        "ly langley calcm2": 0.04184,
        "wm2": 0.0864,
    },
}
ZEROS = {**dict.fromkeys(("f", "of", "degf", "fahrenheit"), 32), "k": 273.15, "kelvin": 273.15}
# These units are rates for a whole day, so that a day's readings are averaged and not added up.
DAILY_RATES = ("mmday", "mmd", "wm2", "mjm2day", "mjm2d", "mjm2d1", "kjm2day", "whm2day", "kwhm2day", "kwhrm2day")
HOURLY_RATES = ("mmhour", "mmh", "mjhr", "mjm2hr")
# Further variables that are amounts, by their names or by their units, unless a word or unit shows a state or a rate.
AMOUNT = re.compile(
    r"evapo|^(p?et|et[0oprc]|etref)(?![a-z])|snowfall|showers|runoff|irrig|sunshine|insola|ensoleil"
    r"|(?<![a-z])rain|precipita(?!ble)|^pr(ecip|cp)|chuva|lluvia|pluie"
)
NOT_ADDED = re.compile(r"probab|depth|height|type|(?<![a-z])rate|intensi|cumul|daily|today|diari")
ENERGIES = ("mj", "mjm2", "kjm2", "jm2", "jcm2", "whm2", "kwhm2")
# Where none is stated, these units lie so far apart that the greatest value tells them.
BY_SIZE = {
    "vapour-pressure": {6: "kPa", 100: "hPa", np.inf: "Pa"},
    "vpd": {12: "kPa", 150: "hPa", np.inf: "Pa"},
    "day-length": {24: "h", 1440: "min", np.inf: "s"},
}
HOURLY_RADIATION = {6: "MJ/m²", 1500: "W/m²", np.inf: "kJ/m²"}


def is_amount(column: str, file: SiteTable, readings: pd.Series) -> bool:
    """Tell whether a further variable's readings add up to the day's, as evapotranspiration and sunshine do.

    `readings` is how many a day each place has.
    """
    name = BRACKETS.sub("", column).casefold()
    unit = keyword(unit_of(column, file.table))
    if NOT_ADDED.search(name) or unit in DAILY_RATES or "%" in column:
        return False
    if unit in HOURLY_RATES:
        return bool((readings == 24).all())
    return unit in ENERGIES or bool(AMOUNT.search(name))


def in_usual_unit(values: pd.Series, file: SiteTable, readings: pd.Series) -> pd.Series:
    """Convert a variable to its usual unit, and refuse values that no station could have measured.

    `readings` is how many a day each row's place has. Rain and radiation become the amount of each reading.
    """
    role = str(values.name)
    column = file.column.get(role, role)
    unit = unit_of(column, file.table)
    filled = values.isin(FILL_VALUES)
    filled = filled & (values > 2 * values[~filled].max())
    if filled.any():
        file.notes.append(
            Message(
                "weather.code_missing", file=file.name, column=column, code=values[filled].max(), count=filled.sum()
            )
        )
        values = values.mask(filled)
    if role == "humidity" and values.max() <= 1.05:
        values = 100 * values
    sizes = HOURLY_RADIATION if role == "radiation" and readings.min() > 1 else BY_SIZE.get(role, {})
    unit = unit or next((name for most, name in sizes.items() if values.max() <= most), "")
    word = keyword(unit)
    if role in FACTORS and word:
        factors = {name: factor for spellings, factor in FACTORS[role].items() for name in spellings.split()}
        if word not in factors:
            raise InputError(Message("weather.unknown_unit", file=file.name, column=column, unit=unit, units=factors))
        values = (values - ZEROS.get(word, 0)) * factors[word] / (readings if word in DAILY_RATES else 1)
        if word in HOURLY_RATES:
            values *= (24 / readings).where(readings > 1, 1)
        if factors[word] != 1 or word in ZEROS:
            file.notes.append(Message("weather.converted", file=file.name, column=column, unit=unit))
    if role in POSSIBLE:
        least, most, meaning = POSSIBLE[role]
        fault = Message("weather.impossible", quantity=meaning)
        file.refuse((values < least) | (values > most), role, fault)
    return values
