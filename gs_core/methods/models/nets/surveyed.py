"""Further networks from the survey of Jubair and Domaratzki (2023). docs/environments.md says how each departs."""

import torch
from torch import Tensor, nn

from gs_core.methods.models.nets.encoders import (
    Across,
    Convolution,
    Joined,
    Product,
    RandomFeatureAttention,
    Recurrent,
    Seen,
    dense,
    linear,
)

RESIDUAL_BLOCKS, FORECAST_FROM = 10, 4


def _flat(weather: Tensor, ground: Tensor) -> Tensor:
    return torch.cat([weather.flatten(1), ground], 1)


class MultiTraitMLP(Across):
    """Three hidden layers, and an output for each trait (Montesinos-López et al. 2019)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__()
        n_inputs, width = _flat(seen.weather, seen.ground).shape[1], 4 * units
        self.head = Joined(seen.lines.shape[1], n_inputs, dense(width, 3), width, n_traits)

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        return self.head(seen.lines, _flat(seen.weather, seen.ground), rows, columns)


class _Block(nn.Module):
    def __init__(self, units: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(units, units), nn.SiLU(), nn.Linear(units, units))

    def forward(self, values: Tensor) -> Tensor:
        return values + self.layers(values) / RESIDUAL_BLOCKS


class ResidualMLP(Across):
    """21 layers with shortcuts, and a small forecaster for the windows with no weather (Khaki and Wang 2019)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__()
        n_variables, width = seen.weather.shape[2], 2 * units
        body = nn.Sequential(nn.SiLU(), *(_Block(width) for _ in range(RESIDUAL_BLOCKS)))
        self.head = Joined(seen.lines.shape[1], _flat(seen.weather, seen.ground).shape[1], body, width)
        self.first = nn.Parameter(torch.randn(n_variables, FORECAST_FROM, units) / FORECAST_FROM)
        self.second = nn.Parameter(torch.zeros(n_variables, units))

    def _forecast(self, before: Tensor) -> Tensor:
        """From ... × V × four windows, each variable by its own weights."""
        return (torch.einsum("...vw,vwu->...vu", before, self.first).tanh() * self.second).sum(-1)

    def side_loss(self, seen: Seen) -> Tensor:
        before = nn.functional.pad(seen.weather, (0, 0, FORECAST_FROM, 0))[:, :-1].unfold(1, FORECAST_FROM, 1)
        return ((self._forecast(before) - seen.weather).square() * seen.known[..., None]).mean()

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        windows = [torch.zeros_like(seen.weather[:, 0])] * FORECAST_FROM
        with torch.no_grad():
            for weather, known in zip(seen.weather.unbind(1), seen.known.unbind(1), strict=True):
                windows.append(
                    weather + (1 - known[:, None]) * self._forecast(torch.stack(windows[-FORECAST_FROM:], -1))
                )
        return self.head(seen.lines, _flat(torch.stack(windows[FORECAST_FROM:], 1), seen.ground), rows, columns)


class ClusterLSTM(Across):
    """An LSTM's summary of the season beside the line's cluster and maturity group (Shook et al. 2020)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__()
        self.season = Recurrent(seen.weather.shape[2], units, attention=False)
        self.head = Joined(seen.groups.shape[1], units, dense(2 * units, 2), 2 * units)

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        return self.head(seen.groups, self.season(seen.weather, seen.known), rows, columns)


class _WithLevel(Across):
    """An environment's embedding gives its mean and, by each line's loadings, the line's departure from that."""

    def __init__(self, seen: Seen, units: int) -> None:
        super().__init__()
        self.head, self.level = Product(seen.lines.shape[1], units), linear(units, 1, zero=True)

    def embed(self, seen: Seen) -> Tensor:
        raise NotImplementedError

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        return self.head(seen.lines, self.embed(seen), rows, columns)

    def levels(self, seen: Seen) -> Tensor:
        return self.level(self.embed(seen))[:, 0]


class _Heads(nn.Module):
    """An output layer for each place, as a departure from a common one. An unknown place gets the common one."""

    def __init__(self, n_places: int, units: int) -> None:
        super().__init__()
        self.gains, self.offsets = linear(n_places, units, zero=True), linear(n_places, units, zero=True)

    def forward(self, embedding: Tensor, places: Tensor) -> Tensor:
        return embedding * (1 + self.gains(places)) + self.offsets(places)


class LocationLSTM(_WithLevel):
    """An attention LSTM with a head for each location (Lin et al. 2020)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__(seen, units)
        self.season, self.heads = (
            Recurrent(seen.weather.shape[2], units, attention=True),
            _Heads(seen.location.shape[1], units),
        )

    def embed(self, seen: Seen) -> Tensor:
        return self.heads(self.season(seen.weather, seen.known), seen.location)


class RegionLSTM(_WithLevel):
    """An attention LSTM and soil, with a head for each cluster of environments (Zhong et al. 2022)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__(seen, units)
        self.season, self.heads = (
            Recurrent(seen.weather.shape[2], units, attention=True),
            _Heads(seen.zone.shape[1], units),
        )
        self.ground = linear(seen.ground.shape[1], units, zero=True)

    def embed(self, seen: Seen) -> Tensor:
        return self.heads(self.season(seen.weather, seen.known) + self.ground(seen.ground).tanh(), seen.zone)


class ConvolutionRNN(_WithLevel):
    """Convolutions within each season, then an LSTM over the location's earlier years (Khaki et al. 2020)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__(seen, units)
        self.season, self.ground = (
            Convolution(seen.weather.shape[2], units),
            linear(seen.ground.shape[1], units, zero=True),
        )
        self.years = Recurrent(units + 1, units, attention=False)

    def embed(self, seen: Seen) -> Tensor:
        seasons = torch.cat([seen.past_weather, seen.weather[:, None]], 1)
        embedded = (
            self.season(seasons.flatten(0, 1)).unflatten(0, seasons.shape[:2]) + self.ground(seen.ground)[:, None]
        )
        levels = nn.functional.pad(seen.past_levels, (0, 1))
        return self.years(torch.cat([embedded, levels[..., None]], 2), torch.ones_like(levels))


class ConvolutionMLP(Across):
    """Convolutions on weather, dense layers on markers and on soil, and dense layers on all (Washburn et al. 2021)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__()
        self.season, self.ground = (
            Convolution(seen.weather.shape[2], units),
            linear(seen.ground.shape[1], units, zero=True),
        )
        self.head = Joined(seen.lines.shape[1], 2 * units, dense(4 * units, 2), 4 * units)

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        embedding = torch.cat([self.season(seen.weather), self.ground(seen.ground).tanh()], 1)
        return self.head(seen.lines, embedding, rows, columns)


class Performer(Across):
    """Self-attention along the genome, and along the season (Måløy et al. 2021)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__()
        (_, n_windows, n_variables), (_, n_regions, n_components) = seen.weather.shape, seen.regions.shape
        self.loadings = nn.Parameter(torch.zeros(n_regions, n_components, units))
        self.genome, self.season = RandomFeatureAttention(n_regions, units), RandomFeatureAttention(n_windows, units)
        self.weather = linear(n_variables, units)

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        lines = self.genome(torch.einsum("lrc,rcu->lru", seen.regions, self.loadings)).sum(1)
        embedding = self.season(self.weather(seen.weather)).mean(1)
        return (lines[rows] * embedding[columns]).sum(1, keepdim=True) / lines.shape[1] ** 0.5


class StageLSTM(Across):
    """An LSTM gives the pace of development, and a stage comes when that has added up to the line's threshold.

    It follows McCormick et al. (2021), for traits that are days to a stage. All stages share the pace.
    """

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__()
        self.lstm, self.pace = nn.LSTM(seen.weather.shape[2], units, batch_first=True), linear(units, 1)
        self.thresholds, self.loadings = (
            nn.Parameter(torch.zeros(n_traits)),
            linear(seen.lines.shape[1], n_traits, zero=True),
        )
        self.scale = nn.Parameter(torch.ones(()))

    def _times(self, seen: Seen, thresholds: Tensor) -> Tensor:
        """Thresholds × E × stages: the share of the season spent before the stage, less that in the usual season."""
        weather = torch.cat([seen.weather, torch.zeros_like(seen.weather[:1])])
        pace = self.pace(self.lstm(weather)[0])[..., 0].exp() * seen.widths
        ahead = thresholds.sigmoid()[:, None, :, None] - (pace.cumsum(1) - pace / 2)[None, :, None]
        times = (torch.sigmoid(20 * ahead) * seen.widths).sum(-1)
        return 20 * (times[:, :-1] - times[:, -1:])

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        times = self._times(seen, torch.cat([self.loadings(seen.lines), self.thresholds[None] * 0]) + self.thresholds)
        return times[rows, columns] - times[-1, columns]

    def levels(self, seen: Seen) -> Tensor:
        return self.scale * self._times(seen, self.thresholds[None])[0, :, 0]
