"""NASA POWER and Open-Meteo on loopback, after their documentation and recorded replies."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from tests.mock_server import MockServer, Response

VARIABLES = ["tmax", "tmin", "tmean", "rain", "radiation", "humidity", "dew-point"]
POWER_FAILED = "The POWER Daily API failed to complete your request; please review the errors below."


def climate(latitude, longitude, dates):
    """Weather that differs by point and by day, and is the same whenever it is asked for."""
    day = (dates - pd.Timestamp("1940-01-01")).days.to_numpy()
    summer = -np.cos(2 * np.pi * dates.day_of_year.to_numpy() / 365) * np.sign(latitude)
    wobble = np.sin(day * 0.31 + longitude)
    mean = 28 - 0.4 * abs(latitude) + 10 * summer + 3 * wobble
    values = [mean + 6, mean - 5, mean, (8 * wobble).clip(0), 15 + 13 * summer + wobble, 60 + 20 * wobble, mean - 7]
    return pd.DataFrame(dict(zip(VARIABLES, values, strict=True)), dates).round(2)


class WeatherMock(MockServer):
    """Serves `weather`, a function like `climate`, as a service would on its `today`."""

    def __init__(self, weather=climate, today=None):
        super().__init__()
        self.weather = weather
        self.today = pd.Timestamp(today or datetime.now(UTC).date())

    def days(self, query, first, last):
        dates = pd.date_range(first, last)
        days = self.weather(float(query["latitude"]), float(query["longitude"]), dates)
        days = days.reindex(index=dates, columns=VARIABLES)
        days.loc[dates > self.today - pd.Timedelta(days=self.delay)] = np.nan
        days.loc[dates > self.today - pd.Timedelta(days=5), "radiation"] = np.nan
        return days


class MockPower(WeatherMock):
    service, variable, delay = "power", "WINNOW_POWER_URL", 3
    radiation_unit = ("MJ/m^2/day", 1)

    def answer(self, request):
        query = request.query
        if request.path != "/api/temporal/daily/point":
            return Response({"detail": "Not Found"}, 404)
        for name in ("parameters", "community", "latitude", "longitude", "start", "end"):
            if name not in query:
                return Response({"detail": [{"type": "missing", "loc": ["query", name], "msg": "Field required"}]}, 422)
        known = {
            "T2M_MAX": ("tmax", "MERRA-2 Temperature at 2 Meters Maximum", "C"),
            "T2M_MIN": ("tmin", "MERRA-2 Temperature at 2 Meters Minimum", "C"),
            "T2M": ("tmean", "MERRA-2 Temperature at 2 Meters", "C"),
            "PRECTOTCORR": ("rain", "MERRA-2 Precipitation Corrected", "mm/day"),
            "ALLSKY_SFC_SW_DWN": ("radiation", "CERES SYN1deg All Sky Surface Shortwave", self.radiation_unit[0]),
            "RH2M": ("humidity", "MERRA-2 Relative Humidity at 2 Meters", "%"),
            "T2MDEW": ("dew-point", "MERRA-2 Dew/Frost Point at 2 Meters", "C"),
        }
        codes = query["parameters"].split(",")
        first, last = pd.Timestamp(query["start"]), min(pd.Timestamp(query["end"]), self.today)
        faults = [f"One of your parameters is incorrect: {code}." for code in codes if code not in known]
        faults += ["Your start date is out of range."] if first.year < 1981 or first > last else []
        if faults:
            return Response({"header": POWER_FAILED, "messages": faults}, 422)
        days = self.days(query, first, last)
        days["radiation"] = days["radiation"].where(days.index.year >= 1984) / self.radiation_unit[1]
        table = pd.DataFrame({code: days[known[code][0]] for code in codes}).round(2).fillna(-999.0)
        if query.get("format", "json").lower() == "json":
            units = {code: {"units": known[code][2]} for code in codes}
            values = table.set_axis(table.index.strftime("%Y%m%d")).to_dict()
            header = {"fill_value": -999.0, "start": f"{first:%Y%m%d}", "end": f"{last:%Y%m%d}"}
            return Response({"properties": {"parameter": values}, "header": header, "parameters": units})
        lines = [
            "-BEGIN HEADER-",
            "NASA/POWER Source Native Resolution Daily Data ",
            f"Dates (month/day/year): {first:%m/%d/%Y} through {last:%m/%d/%Y} in LST",
            f"Location: latitude  {query['latitude']}   longitude {query['longitude']} ",
            "elevation from MERRA-2: Average for 0.5 x 0.625 degree lat/lon region = 285.03 meters",
            "The value for missing source data that cannot be computed or is outside of the sources availability "
            "range: -999 ",
            "parameter(s): ",
            *(f"{code:<21} {known[code][1]} ({known[code][2]}) " for code in codes),
            "-END HEADER-\r\n",
        ]
        rows = table.set_index([table.index.year.rename("YEAR"), table.index.day_of_year.rename("DOY")])
        return Response("\r\n".join(lines) + rows.to_csv(lineterminator="\r\n"))


class MockOpenMeteo(WeatherMock):
    service, variable, delay = "open-meteo", "WINNOW_OPEN_METEO_URL", 5
    is_fahrenheit = False

    def answer(self, request):
        query = request.query
        if request.path != "/v1/archive":
            return Response({"error": True, "reason": "Not Found"}, 404)
        degrees = "°F" if self.is_fahrenheit else "°C"
        known = {
            "temperature_2m_max": ("tmax", degrees),
            "temperature_2m_min": ("tmin", degrees),
            "temperature_2m_mean": ("tmean", degrees),
            "precipitation_sum": ("rain", "mm"),
            "shortwave_radiation_sum": ("radiation", "MJ/m²"),
            "relative_humidity_2m_mean": ("humidity", "%"),
            "dew_point_2m_mean": ("dew-point", degrees),
        }
        codes = query["daily"].split(",")
        faults = [f"Cannot initialize from invalid String value {code}" for code in codes if code not in known]
        for name in ("start_date", "end_date"):
            if not pd.Timestamp("1940-01-01") <= pd.Timestamp(query[name]) <= self.today:
                faults.append(f"Parameter '{name}' is out of allowed range from 1940-01-01 to {self.today:%Y-%m-%d}")
        if faults:
            return Response({"error": True, "reason": faults[0]}, 400)
        days = self.days(query, query["start_date"], query["end_date"])
        table = pd.DataFrame({code: days[known[code][0]] for code in codes})
        table = table.apply(lambda values: values * 1.8 + 32 if known[values.name][1] == "°F" else values)
        place = {name: float(query[name]) for name in ("latitude", "longitude")}
        place |= {"elevation": 38.0, "utc_offset_seconds": 0, "timezone": "GMT", "timezone_abbreviation": "GMT"}
        if query.get("format") == "csv":
            table = table.rename(columns=lambda code: f"{code} ({known[code][1]})").rename_axis("time")
            return Response(pd.DataFrame([place]).to_csv(index=False) + "\n" + table.to_csv(na_rep="NaN"))
        daily = {"time": list(table.index.strftime("%Y-%m-%d"))}
        daily |= table.astype(object).where(table.notna(), None).to_dict("list")
        units = {"time": "iso8601"} | {code: known[code][1] for code in codes}
        return Response(place | {"daily_units": units, "daily": daily})
