"""The two networks whose attention is shown as a map.

In both, a window's weather reaches the output only through that window's own weight. Recurrent and convolutional
layers help to set the weights but carry no values, or the map would credit one window with what another holds.
"""

import torch
from torch import Tensor, nn

from gs_core.methods.models.nets.encoders import Across, Product, Seen, attend, linear, unit_length

# Where to look is learned faster than the rest, and how that shifts with the season's own weather more slowly.
FIXED_GAIN, SHIFT_GAIN = 4.0, 0.25


class VariableAttention(nn.Module):
    def __init__(self, n_windows: int, n_variables: int, units: int) -> None:
        super().__init__()
        self.usual, self.by_window = (
            nn.Parameter(torch.zeros(n_variables)),
            nn.Parameter(torch.zeros(n_windows, n_variables)),
        )
        self.shift, self.values = linear(n_variables, n_variables, zero=True), linear(n_variables, units)

    def forward(self, weather: Tensor) -> tuple[Tensor, Tensor]:
        """E × W × units of values, and E × W × V of weights."""
        weights = (FIXED_GAIN * self.usual + self.by_window + SHIFT_GAIN * self.shift(weather)).softmax(-1)
        return self.values(unit_length(weights) * weather), weights


class DualAttention(Across):
    """Attention over variables, then an LSTM that sets the attention over time (Gangopadhyay et al. 2020)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__()
        _, n_windows, n_variables = seen.weather.shape
        self.variables, self.lstm = (
            VariableAttention(n_windows, n_variables, units),
            nn.LSTM(units, units, batch_first=True),
        )
        self.usual, self.shift = nn.Parameter(torch.zeros(n_windows)), linear(units, 1, zero=True)
        self.ground, self.head = linear(seen.ground.shape[1], units, zero=True), Product(seen.lines.shape[1], units)

    def _attend(self, seen: Seen) -> tuple[Tensor, Tensor, Tensor]:
        values, variables = self.variables(seen.weather)
        scores = FIXED_GAIN * self.usual + SHIFT_GAIN * self.shift(self.lstm(values)[0])[..., 0]
        return values, variables, attend(scores, seen.known)

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        values, _, windows = self._attend(seen)
        embedding = (unit_length(windows)[..., None] * values).sum(1) + SHIFT_GAIN * self.ground(seen.ground)
        return self.head(seen.lines, embedding, rows, columns)

    def maps(self, seen: Seen) -> dict[str, Tensor]:
        _, variables, windows = self._attend(seen)
        return {"variable": (windows[..., None] * variables).transpose(1, 2)}


class CrossAttention(Across):
    """Each region of the genome attends to the windows of the season (Sharma et al. 2022)."""

    def __init__(self, seen: Seen, units: int, n_traits: int) -> None:
        super().__init__()
        (_, n_windows, n_variables), (_, n_regions, n_components) = seen.weather.shape, seen.regions.shape
        self.variables, self.keys = (
            VariableAttention(n_windows, n_variables, units),
            nn.Conv1d(units, units, 3, padding=1),
        )
        self.usual, self.by_region = (
            nn.Parameter(torch.zeros(n_windows)),
            nn.Parameter(torch.zeros(n_regions, n_windows)),
        )
        self.queries = nn.Parameter(torch.zeros(n_regions, units))
        self.loadings = nn.Parameter(torch.zeros(n_regions, n_components, units))
        self.ground = linear(seen.ground.shape[1], units, zero=True)

    def _attend(self, seen: Seen) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        values, variables = self.variables(seen.weather)
        matches = self.queries @ self.keys(values.transpose(1, 2)).tanh() / values.shape[2] ** 0.5
        windows = attend(
            FIXED_GAIN * self.usual + self.by_region + SHIFT_GAIN * matches, seen.known[:, None]
        )  # E × R × W
        context = unit_length(windows) @ values + SHIFT_GAIN * self.ground(seen.ground)[:, None]  # E × R × units
        return torch.einsum("lrc,rcu->lru", seen.regions, self.loadings), context, windows, variables

    def forward(self, seen: Seen, rows: Tensor, columns: Tensor) -> Tensor:
        loadings, context, _, _ = self._attend(seen)
        return (loadings.flatten(1) @ context.flatten(1).T)[rows, columns, None] / context.shape[2] ** 0.5

    def maps(self, seen: Seen) -> dict[str, Tensor]:
        """A region counts by the variance of what it adds to the predictions."""
        loadings, context, windows, variables = self._attend(seen)
        sizes = (torch.einsum("lru,lrv->ruv", loadings, loadings) * torch.einsum("eru,erv->ruv", context, context)).sum(
            (1, 2)
        )
        regions = windows * ((sizes + 1e-20) / (sizes + 1e-20).sum())[:, None]
        return {"variable": (regions.sum(1)[..., None] * variables).transpose(1, 2), "region": regions}
