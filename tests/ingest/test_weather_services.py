import numpy as np
import pandas as pd
import pytest

from gs_core.domain.daylight import DAYLIGHT_FLUX
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.file_kinds import guess_kind
from gs_core.features.data.files import FilesInMemory
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.tables.table import TableOptions
from gs_core.ingest.weather.reading import read_weather
from tests.refusals import said
from tests.support import data_spec, source

INMET = (
    "Nome: VILA NOVA\nCodigo Estacao: 80000\nLatitude: -9.4\nLongitude: -40.5\nAltitude: 370.5\nSituacao: Operante\n"
    "Data Inicial: 2020-01-01\nData Final: 2020-01-03\nPeriodicidade da Medicao: Diaria\n\n"
)
CONVENTIONAL = (
    "PRECIPITACAO TOTAL, DIARIO(mm);TEMPERATURA MAXIMA, DIARIA(°C);TEMPERATURA MEDIA COMPENSADA, DIARIA(°C);"
    "TEMPERATURA MINIMA, DIARIA(°C);UMIDADE RELATIVA DO AR, MEDIA DIARIA(%);UMIDADE RELATIVA DO AR, MINIMA DIARIA(%);"
)
AUTOMATIC = CONVENTIONAL.replace(" COMPENSADA", "").replace("(", " (AUT)(")
OPEN_METEO = "latitude,longitude,elevation,utc_offset_seconds\n52.5,13.4,38,0\n\n"
# At 36° north, 1 January has 9.6 hours of daylight, and 310.4 W/m² over them are 10.7 MJ/m².
DAYMET_MJ = 310.4 * 34560 / 1e6


def read(text):
    return read_weather(source(text), SiteOptions())


@pytest.mark.parametrize("mark", [",", "."])
@pytest.mark.parametrize("headings", [CONVENTIONAL, AUTOMATIC])
def test_inmets_daily_table(headings, mark):
    days = "2020-01-01;2.5;31.7;25.125;20.6;61;40;\n2020-01-02;null;null;null;null;null;null;\n"
    days += "2020-01-03;.4;30;25;20;60;41;\n"
    text = f"{INMET}Data Medicao;{headings}\n{days.replace('.', mark)}"
    assert guess_kind(source(text), TableOptions()) == "weather"
    reading = read(text)
    expected = [[2.5, 31.7, 25.125, 20.6, 61], [np.nan] * 5, [0.4, 30, 25, 20, 60]]
    np.testing.assert_allclose(reading.rows[["rain", "tmax", "tmean", "tmin", "humidity"]], expected)
    assert reading.stations.iloc[0].to_dict() == {"latitude": -9.4, "longitude": -40.5, "name": "VILA NOVA"}


@pytest.mark.parametrize("end", [";", ""])
def test_inmets_daily_table_of_one_variable(end):
    days = "".join(f"2020-01-0{day};{day},5{end}\n" for day in (1, 2, 3))
    text = f"{INMET}Data Medicao;PRECIPITACAO TOTAL, DIARIO (AUT)(mm){end}\n{days}"
    assert read(text).rows["rain"].tolist() == [1.5, 2.5, 3.5]


def test_what_a_manned_station_reads_once_a_day_is_that_days():
    days = "".join(f"N;2020-01-0{day};0000;;3{day};\nN;2020-01-0{day};1200;{day};;2{day}\n" for day in (1, 2))
    rows = read(f"Estacao;Data;Hora;Precipitacao;TempMaxima;TempMinima\n{days}").rows
    assert rows[["rain", "tmax", "tmin"]].to_numpy().tolist() == [[1, 31, 21], [2, 32, 22]]


@pytest.mark.parametrize(
    "text",
    [
        "year,yday,dayl (s),srad (W/m^2)\n2000,1,34560,310.4\n",
        "year,yday,dayl..s.,srad..W.m.2.\n2000,1,34560,310.4\n",
        "date,dayl,srad\n2000-01-01,34560,310.4\n",
        "Latitude: 36.0133  Longitude: -84.2625\nDaymet Version 4\n\nyear,yday,srad (W/m^2)\n2000,1,310.4\n",
        "latitude,date,srad (W/m2),vp (Pa)\n36.0133,2000-01-01,310.4,720\n",
        "year,yday,dayl (s),srad (MJ/m2)\n2000,1,34560,10.73\n",
    ],
)
def test_daymets_radiation_is_a_mean_over_daylight(text):
    assert read(text).rows["radiation"].tolist() == pytest.approx([DAYMET_MJ], rel=0.01)


@pytest.mark.parametrize("latitude", ["36.0133", ""])
def test_daymets_radiation_without_a_day_length_waits_for_the_environments_latitude(latitude):
    days = pd.concat(pd.DataFrame({"site": site, "year": 2000, "yday": range(1, 9)}) for site in "NS")
    weather = days.assign(**{"srad (W/m^2)": [310.4] * 8 + [155.2] * 8, "tmax (deg c)": range(16)})
    assert {DAYLIGHT_FLUX, "radiation"} & set(read(weather).rows) == {DAYLIGHT_FLUX}
    sites = "".join(f"{site},2000-01-01,2000-01-08,{latitude}\n" for site in "NS")
    tables = {"phenotypes": "line,site,yield\na,N,1\na,S,2\n", "environments": f"site,sown,harvest,lat\n{sites}"}
    dataset = load_dataset(data_spec(files := FilesInMemory(), tables | {"weather": weather}), files)
    found = dataset.environments
    if latitude:
        radiation = found.weather[:, 0, found.variables.index("Radiation")]
        assert radiation == pytest.approx([DAYMET_MJ, DAYMET_MJ / 2], rel=0.01)
    else:
        assert not any("radiation" in variable.casefold() for variable in found.variables)
        assert said(dataset.notes, "weather.daymet_unused", environments=["N", "S"])


def test_daymets_heading_alone_is_not_taken_for_either_mean():
    reading = read("date,srad (W/m^2)\n2000-01-01,310.4\n")
    assert reading.rows.drop(columns="date").iloc[0].to_dict() == pytest.approx({"srad (W/m^2)": 310.4})
    assert said(reading.notes[-1], "radiation.maybe_daymet")


def test_hourly_amounts_are_summed_and_states_are_averaged():
    amounts = ["et0_fao_evapotranspiration (mm)", "evapotranspiration (inch)", "snowfall (cm)", "showers (mm)"]
    amounts += ["sunshine_duration (s)", "rain (mm)", "runoff (mm)", "ETo", "CLRSKY_SFC_SW_DWN (Wh/m^2)"]
    states = ["snow_depth (m)", "precipitation_probability (%)", "direct_radiation (W/m²)", "wind_speed_10m (km/h)"]
    states += ["terrain", "rain_rate (mm/h)", "ET (mm/day)"]
    hours = pd.date_range("2026-05-01", periods=48, freq="h").strftime("%Y-%m-%dT%H:%M")
    table = pd.DataFrame({"time": hours, "precipitation (mm)": 0.25, **dict.fromkeys(amounts + states, 0.5)})
    day = read(OPEN_METEO + table.to_csv(index=False)).rows.drop(columns="date").iloc[0]
    assert day.to_dict() == {"rain": 6, **dict.fromkeys(amounts, 12), **dict.fromkeys(states, 0.5)}


def test_rain_per_hour_read_every_three_hours():
    hours = pd.date_range("2026-05-01", periods=16, freq="3h")
    assert read(pd.DataFrame({"time": hours, "rain (mm/h)": 0.5})).rows["rain"].tolist() == [12, 12]


def test_weather_that_gives_no_daily_value_is_named():
    tables = "time,soil_moisture (m³/m³)\n2026-05-01T00:00,0.3\n\ntime,rain_sum (mm)\n2026-05-01,3\n"
    reading = read(OPEN_METEO + tables)
    assert said(reading.notes[-1], "weather.earlier_tables", columns=["soil_moisture (m³/m³)"])
    assert reading.stations["latitude"].tolist() == [52.5]
    hours = pd.date_range("2026-05-01", periods=48, freq="h")
    table = pd.DataFrame({"time": hours, "temp": 20, "wind": np.where(hours.hour < 6, 3, np.nan)})
    assert said(read(table).notes[-1], "weather.too_few_readings", columns=["wind"])


@pytest.mark.parametrize(
    ("heading", "per_mj", "n_days", "celsius", "is_settled"),
    [
        ("ALLSKY_SFC_SW_DWN", 1, 20, 25, True),
        ("ALLSKY_SFC_SW_DWN", 1 / 3.6, 60, 25, True),
        ("ALLSKY_SFC_SW_DWN", 1 / 3.6, 365, 5, True),
        ("ALLSKY_SFC_SW_DWN", 1e6 / 86400, 20, 25, True),
        ("ALLSKY_SFC_SW_DWN", 1 / 3.6, 60, 5, False),
        ("radiation", 1 / 3.6, 60, 25, False),
        ("radiation", 1e6 / 86400, 20, 25, False),
        ("radiation", 1, 20, 25, True),
    ],
)
def test_radiation_without_a_unit_is_right_or_is_kept_apart(heading, per_mj, n_days, celsius, is_settled):
    megajoules = np.random.default_rng(0).uniform(8, 28, n_days)
    dates = pd.date_range("2025-01-01", periods=n_days)
    reading = read(pd.DataFrame({"date": dates, "T2M": celsius, heading: megajoules * per_mj}))
    if is_settled:
        assert reading.rows["radiation"].to_numpy() == pytest.approx(megajoules)
    else:
        assert list(reading.rows) == ["date", "tmean", f"{heading} (unit unknown)"]
        assert said(reading.notes[-1], "radiation.unit_unknown", column=heading)


def test_a_dark_winters_radiation_stays_in_megajoules():
    table = pd.DataFrame({"date": pd.date_range("2025-11-15", periods=60), "tmean": 2, "radiation": 3.5})
    assert set(read(table).rows["radiation"]) == {3.5}
