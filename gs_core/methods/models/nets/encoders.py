"""The building blocks of the networks across environments.

In shapes, L counts lines, E environments, W weather windows and V weather variables. A cell is one line in one
environment: `rows` gives each cell's line, and `columns` its environment. An embedding is a vector that summarises an
environment, and a line's loadings are its sensitivities to that vector. Inputs are centred, so zeros stand for the
average line or season.
"""

from dataclasses import dataclass, fields, replace

import torch
from torch import Tensor, nn


@dataclass(frozen=True, eq=False)
class Features:
    """A network's input. An unknown value is 0, which is the mean. An unknown location has all its indicators 0."""

    lines: Tensor  # L × components of the markers
    regions: Tensor  # L × regions × components
    groups: Tensor  # L × (clusters + maturity groups)
    weather: Tensor  # E × W × V
    known: Tensor  # E × W, 1 where the window has weather
    ground: Tensor  # E × properties of soil and management
    location: Tensor  # E × locations
    zone: Tensor  # E × clusters of environments
    past_weather: Tensor  # E × earlier years × W × V
    past_levels: Tensor  # E × earlier years, the standardised means of the location's earlier trials
    widths: Tensor  # W, each window's share of the season

    def to(self, device: str) -> "Features":
        return Features(**{field.name: getattr(self, field.name).to(device) for field in fields(self)})

    def jittered(self, noise: float) -> "Features":
        """Return a copy with normal noise added to the weather and the soil.

        With few environments, a network would otherwise tell them apart by any quirk of their weather.
        """
        weather = self.weather + noise * torch.randn_like(self.weather)
        ground = self.ground + noise * torch.randn_like(self.ground)
        return replace(self, weather=weather * self.known[:, :, None], ground=ground)


class Architecture(nn.Module):
    """A network that predicts the G×E effect of each cell, from its line and its environment's weather and soil."""

    def forward(self, features: Features, rows: Tensor, columns: Tensor) -> Tensor:
        """Return the G×E effects as cells × traits."""
        raise NotImplementedError

    def levels(self, features: Features) -> Tensor | None:
        """Return each environment's standardised mean, if the architecture predicts it."""
        return None

    def side_loss(self, features: Features) -> Tensor | float:
        """Return the loss of any auxiliary task, which training adds to the main loss."""
        return 0.0

    def maps(self, features: Features) -> dict[str, Tensor]:
        """Return the attention maps by axis, each as E × items × W."""
        return {}

    def penalty(self) -> Tensor:
        """The sum of squares of all parameters with "loadings" in their name, which are the weights on the markers."""
        return torch.stack([w.square().sum() for name, w in self.named_parameters() if "loadings" in name]).sum()


def linear(n_inputs: int, n_outputs: int, *, zero: bool = False) -> nn.Module:
    """Return a linear layer without a bias, so that average input maps to zero. `n_inputs` may be 0."""
    return _Linear(torch.randn(n_inputs, n_outputs) * (0 if zero else max(n_inputs, 1) ** -0.5))


class _Linear(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight)

    def forward(self, values: Tensor) -> Tensor:
        return values @ self.weight


def attend(scores: Tensor, known: Tensor) -> Tensor:
    """Turn scores into attention weights over the last axis, leaving out windows with no weather."""
    # Subtracting 30 makes a weight negligible. Unlike -inf, it gives no NaN if every window is unknown.
    return (scores - 30 * (1 - known)).softmax(-1)


def unit_length(weights: Tensor) -> Tensor:
    """Scale attention weights to unit length, so that sharper attention does not by itself give a larger output."""
    return weights / weights.norm(dim=-1, keepdim=True)


class Product(nn.Module):
    """The inner product of a line's loadings and an environment's embedding, as cells × 1. It is 0 before training."""

    def __init__(self, n_features: int, units: int) -> None:
        super().__init__()
        self.loadings = linear(n_features, units, zero=True)

    def forward(self, lines: Tensor, embedding: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        return (self.loadings(lines)[rows] * embedding[columns]).sum(1, keepdim=True) / embedding.shape[1] ** 0.5


class Joined(nn.Module):
    """Dense layers on a line and an environment's embedding together, of which only the interaction is kept.

    With f for the layers, the output is linear in f(line, environment) − f(line, 0) − f(0, environment) + f(0, 0).
    """

    def __init__(self, n_features: int, n_embedded: int, body: nn.Module, units: int, n_outputs: int = 1) -> None:
        super().__init__()
        self.loadings = linear(n_features, units, zero=True)
        self.places = linear(n_embedded, units)
        self.body = body
        self.output = linear(units, n_outputs)

    def forward(self, lines: Tensor, embedding: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        by_line = self.loadings(lines)
        places = self.places(embedding)
        # The main effects of lines and environments are left to the kernel model.
        alone = self.body(by_line)[rows] + self.body(places)[columns] - self.body(torch.zeros_like(by_line[:1]))
        return self.output(self.body(by_line[rows] + places[columns]) - alone)


def dense(units: int, layers: int) -> nn.Module:
    """Return the rest of a perceptron of this many layers, whose first linear layer is the caller's."""
    steps: list[nn.Module] = [nn.SiLU()]
    for _ in range(layers - 1):
        steps += [nn.Linear(units, units), nn.SiLU()]
    return nn.Sequential(*steps)


class Recurrent(nn.Module):
    """An LSTM over the windows: its last state or, with `attention`, a weighted mean of its states."""

    def __init__(self, n_variables: int, units: int, *, attention: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(n_variables, units, batch_first=True)
        self.score = nn.Linear(units, 1) if attention else None

    def forward(self, weather: Tensor, known: Tensor) -> Tensor:
        """Turn weather, E × W × V, into an embedding, E × units. The factor 4 is a fixed gain on the output."""
        # Append an average season. Its summary is subtracted from the others, so that average weather gives zero.
        weather = torch.cat([weather, torch.zeros_like(weather[:1])])
        known = torch.cat([known, torch.ones_like(known[:1])])
        states = self.lstm(weather)[0]
        if self.score is None:
            summary = states[:, -1]
        else:
            weights = attend(self.score(states)[..., 0], known)
            summary = (weights[..., None] * states).sum(1)
        return 4 * (summary[:-1] - summary[-1:])


class Convolution(nn.Module):
    """Two convolutions along the windows, pooled into early, middle and late season."""

    def __init__(self, n_variables: int, units: int) -> None:
        super().__init__()
        first = nn.Conv1d(n_variables, units, 3, padding=1, bias=False)
        second = nn.Conv1d(units, units, 3, padding=1, bias=False)
        self.layers = nn.Sequential(first, nn.Tanh(), second, nn.Tanh())
        self.output = linear(3 * units, units)

    def forward(self, weather: Tensor) -> Tensor:
        """Turn weather, E × W × V, into an embedding, E × units. The factor 3 is a fixed gain on the output."""
        thirds = self.layers(weather.transpose(1, 2)).tensor_split(3, dim=2)
        return 3 * self.output(torch.cat([part.sum(2) / max(part.shape[2], 1) for part in thirds], 1))


class RandomFeatureAttention(nn.Module):
    """Self-attention in time linear in the tokens, by positive random features (Choromanski et al. 2020)."""

    directions: Tensor

    def __init__(self, n_tokens: int, units: int) -> None:
        super().__init__()
        self.place = nn.Parameter(0.1 * torch.randn(n_tokens, units))
        self.parts = linear(units, 3 * units)
        self.register_buffer("directions", torch.randn(units, 2 * units))

    def _random_features(self, vectors: Tensor) -> Tensor:
        """Map queries or keys to positive features, whose products approximate the softmax kernel."""
        x = vectors * vectors.shape[-1] ** -0.25
        return (x @ self.directions - x.square().sum(-1, keepdim=True) / 2).clamp(-20, 10).exp()

    def forward(self, tokens: Tensor) -> Tensor:
        """Add to each token its attention-weighted mean of the values. `tokens` is batch × tokens × units."""
        # `place` encodes position. It enters the queries and keys but not the values, so zero input gives zero.
        queries, keys, _ = self.parts(tokens + self.place).chunk(3, -1)
        queries = self._random_features(queries)
        keys = self._random_features(keys)
        mixed = queries @ (keys.transpose(1, 2) @ self.parts(tokens).chunk(3, -1)[2])
        return tokens + mixed / (queries @ keys.sum(1)[..., None])
