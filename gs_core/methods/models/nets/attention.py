"""The two networks whose attention is shown as a map. Shapes are as in `encoders`, and R counts regions of the genome.

In both, a window's weather reaches the output only through that window's attention weight. Recurrent and convolutional
layers only help to set the weights. If they also passed values on, the map would credit one window with the weather of
another.

An attention score is a part common to all environments (`usual`), plus a `shift` that depends on the weather.
"""

import torch
from torch import Tensor, nn

from gs_core.methods.models.nets.encoders import Architecture, Features, Product, attend, linear, unit_length

# A gain multiplies a term, and so sets how fast it is learned: fast for the common part, slowly for the shift.
FIXED_GAIN = 4.0
SHIFT_GAIN = 0.25


class VariableAttention(nn.Module):
    """Attention over the weather variables within each window."""

    def __init__(self, n_windows: int, n_variables: int, units: int) -> None:
        super().__init__()
        self.usual = nn.Parameter(torch.zeros(n_variables))
        self.by_window = nn.Parameter(torch.zeros(n_windows, n_variables))
        self.shift = linear(n_variables, n_variables, zero=True)
        self.values = linear(n_variables, units)

    def forward(self, weather: Tensor) -> tuple[Tensor, Tensor]:
        """Return the values, E × W × units, and the attention weights, E × W × V."""
        weights = (FIXED_GAIN * self.usual + self.by_window + SHIFT_GAIN * self.shift(weather)).softmax(-1)
        return self.values(unit_length(weights) * weather), weights


class DualAttention(Architecture):
    """Attention over variables, then an LSTM that sets the attention over time (Gangopadhyay et al. 2020)."""

    def __init__(self, features: Features, units: int, n_traits: int) -> None:
        super().__init__()
        _, n_windows, n_variables = features.weather.shape
        self.variables = VariableAttention(n_windows, n_variables, units)
        self.lstm = nn.LSTM(units, units, batch_first=True)
        self.usual = nn.Parameter(torch.zeros(n_windows))
        self.shift = linear(units, 1, zero=True)
        self.ground = linear(features.ground.shape[1], units, zero=True)
        self.head = Product(features.lines.shape[1], units)

    def _attend(self, features: Features) -> tuple[Tensor, Tensor, Tensor]:
        """Return the windows' values, the attention over variables, and the attention over windows."""
        values, variables = self.variables(features.weather)
        scores = FIXED_GAIN * self.usual + SHIFT_GAIN * self.shift(self.lstm(values)[0])[..., 0]
        return values, variables, attend(scores, features.known)

    def forward(self, features: Features, rows: Tensor, columns: Tensor) -> Tensor:
        values, _, windows = self._attend(features)
        embedding = (unit_length(windows)[..., None] * values).sum(1) + SHIFT_GAIN * self.ground(features.ground)
        return self.head(features.lines, embedding, rows, columns)

    def maps(self, features: Features) -> dict[str, Tensor]:
        _, variables, windows = self._attend(features)
        return {"variable": (windows[..., None] * variables).transpose(1, 2)}


class CrossAttention(Architecture):
    """Each region of the genome attends to the windows of the season (Sharma et al. 2022)."""

    def __init__(self, features: Features, units: int, n_traits: int) -> None:
        super().__init__()
        _, n_windows, n_variables = features.weather.shape
        _, n_regions, n_components = features.regions.shape
        self.variables = VariableAttention(n_windows, n_variables, units)
        self.keys = nn.Conv1d(units, units, 3, padding=1)
        self.usual = nn.Parameter(torch.zeros(n_windows))
        self.by_region = nn.Parameter(torch.zeros(n_regions, n_windows))
        self.queries = nn.Parameter(torch.zeros(n_regions, units))
        self.loadings = nn.Parameter(torch.zeros(n_regions, n_components, units))
        self.ground = linear(features.ground.shape[1], units, zero=True)

    def _attend(self, features: Features) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the lines' loadings, the regions' contexts, and the attention over windows and over variables."""
        values, variables = self.variables(features.weather)
        matches = self.queries @ self.keys(values.transpose(1, 2)).tanh() / values.shape[2] ** 0.5
        scores = FIXED_GAIN * self.usual + self.by_region + SHIFT_GAIN * matches
        windows = attend(scores, features.known[:, None])  # E × R × W
        context = unit_length(windows) @ values + SHIFT_GAIN * self.ground(features.ground)[:, None]  # E × R × units
        return torch.einsum("lrc,rcu->lru", features.regions, self.loadings), context, windows, variables

    def forward(self, features: Features, rows: Tensor, columns: Tensor) -> Tensor:
        loadings, context, _, _ = self._attend(features)
        return (loadings.flatten(1) @ context.flatten(1).T)[rows, columns, None] / context.shape[2] ** 0.5

    def maps(self, features: Features) -> dict[str, Tensor]:
        """Return the attention maps, with each region weighted by the variance that it adds to the predictions."""
        loadings, context, windows, variables = self._attend(features)
        over_lines = torch.einsum("lru,lrv->ruv", loadings, loadings)
        over_environments = torch.einsum("eru,erv->ruv", context, context)
        variances = (over_lines * over_environments).sum((1, 2)) + 1e-20
        regions = windows * (variances / variances.sum())[:, None]
        return {"variable": (regions.sum(1)[..., None] * variables).transpose(1, 2), "region": regions}
