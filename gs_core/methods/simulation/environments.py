"""A series of trials in which heat during one window of the season decides which lines win."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy

from gs_core.methods.simulation.population import simulate_population

SITES = ("Ridge", "Delta", "Plateau", "Lakeside", "Foothill", "Prairie", "Coast", "Basin", "Moor", "Terrace")
SEASON_DAYS = 112
LAST_YEAR = 2026
# Years of weather before the first trial.
EARLIER_YEARS = 4
# The share of line × environment cells without a record.
LOST_CELLS = 0.15
# Shares of the variance within an environment: lines' main effects, their response to heat, and other G×E. Error takes
# the rest.
MAIN_SHARE = 0.3
HEAT_SHARE = 0.2
LOCAL_SHARE = 0.1


def simulate_weather(dates: pd.DatetimeIndex, generator: np.random.Generator) -> pd.DataFrame:
    """Simulate one site's daily weather, from its climate, the seasons and AR(1) spells of a few days."""

    def spells(size: float) -> np.ndarray:
        return size * scipy.signal.lfilter([0.6], [1, -0.8], generator.normal(size=len(dates)))

    # 1 in mid-July (day 195), and -1 in mid-January.
    summer = np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 195) / 365)
    warmth = 12 + 10 * summer + generator.normal(0, 1) + spells(3.5)
    wetness = generator.normal(0, 0.2) + spells(1)
    daily_range = np.maximum(11 - wetness + spells(1.5), 2)
    columns = {
        "tmax": warmth + daily_range / 2,
        "tmin": warmth - daily_range / 2,
        "rain": np.maximum(wetness + generator.normal(-0.6, 0.8, len(dates)), 0) * 9,
        "radiation": np.maximum(14 + 8 * summer - 1.5 * wetness + spells(2), 1),
        "humidity": np.clip(65 + 6 * wetness + spells(6), 15, 100),
    }
    return pd.DataFrame(columns, index=dates.rename("date")).round(1)


@dataclass(frozen=True)
class SeriesDemo:
    """A demo of trials over sites and years, in which lines differ in their tolerance of heat.

    `hot_days` are the first and last day, counted from planting, on which heat matters.
    """

    title: str
    description: str
    n_sites: int = 8
    n_years: int = 5
    hot_days: tuple[int, int] = (57, 70)
    population: dict[str, int] = field(default_factory=lambda: {"family_size": 15, "n_markers": 800})

    def tables(self, seed: int = 1) -> dict[str, pd.DataFrame]:
        """Simulate the tables genotypes, map, phenotypes, environments, weather, soil and true_values.

        Weather is by location. The true values are the lines' main effects over all trials.
        """
        generator = np.random.default_rng(seed)
        population = simulate_population(generator, **self.population)
        years = range(LAST_YEAR - self.n_years + 1, LAST_YEAR + 1)
        dates = pd.date_range(f"{years[0] - EARLIER_YEARS}-01-01", f"{LAST_YEAR}-12-31")
        sites = list(SITES[: self.n_sites])
        sites += [f"Site {number}" for number in range(len(SITES) + 1, self.n_sites + 1)]
        weather = {site: simulate_weather(dates[dates.month.isin(range(4, 10))], generator) for site in sites}
        trials = pd.DataFrame(
            [(f"{site} {year}", site, year) for site in sites for year in years],
            columns=["environment", "location", "year"],
        )
        delays = pd.to_timedelta(generator.integers(0, 25, len(trials)), "D")
        planting = pd.to_datetime(trials["year"].astype(str) + "-04-20") + delays
        first, last = (pd.Timedelta(days=day - 1) for day in self.hot_days)
        heat = np.array(
            [
                weather[site].loc[start + first : start + last, "tmax"].mean()
                for site, start in zip(trials["location"], planting, strict=True)
            ]
        )
        heat = (heat - heat.mean()) / heat.std()
        merit = population.trait(100, generator)
        tolerance = population.trait(30, generator)
        records = []
        for trial, stress in zip(trials.itertuples(), heat, strict=True):
            genetic = (
                MAIN_SHARE**0.5 * merit
                + HEAT_SHARE**0.5 * tolerance * stress
                + LOCAL_SHARE**0.5 * population.trait(50, generator)
            )
            error = generator.normal(0, (1 - MAIN_SHARE - HEAT_SHARE - LOCAL_SHARE) ** 0.5, len(merit))
            # Mean yield is 6.5, and falls by 0.6 for each SD of heat. The SD within an environment is about 0.6.
            values = 6.5 - 0.6 * stress + generator.normal(0, 0.5) + 0.6 * (genetic + error)
            rows = population.lines.assign(environment=trial.environment, **{"yield": values.round(2)})
            records.append(rows[generator.random(len(rows)) > LOST_CELLS])
        latitudes = dict(zip(sites, generator.uniform(44, 52, len(sites)).round(2), strict=True))
        soil = {"clay": generator.integers(10, 45, len(sites)), "ph": generator.uniform(5.6, 7.8, len(sites)).round(1)}
        return {
            "genotypes": population.genotypes.to_frame().reset_index(),
            "map": population.marker_map.round(2),
            "phenotypes": pd.concat(records).reset_index(),
            "environments": trials.assign(
                planting_date=planting,
                harvest_date=planting + pd.Timedelta(days=SEASON_DAYS),
                latitude=trials["location"].map(latitudes),
            ),
            "weather": pd.concat(weather, names=["location"]).reset_index(),
            "soil": pd.DataFrame({"location": sites, **soil}),
            "true_values": (0.6 * MAIN_SHARE**0.5 * merit).round(4).rename("yield").reset_index(),
        }
