"""How lines differ from one environment to the next. Tables are lines × environments, with no gaps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MIN_ENVIRONMENTS = 3


def finlay_wilkinson(values: pd.DataFrame, index: pd.Series) -> pd.DataFrame:
    """Each line regressed on the environments' `index`: its mean, its slope, and its scatter about that line."""
    x, means = index[values.columns] - index[values.columns].mean(), values.mean(axis=1)
    slopes = values @ x / (x @ x)
    scatter = values.sub(means, axis=0) - np.outer(slopes, x)
    return pd.DataFrame({"mean": means, "slope": slopes, "scatter": np.sqrt((scatter**2).sum(axis=1) / (len(x) - 2))})


@dataclass(frozen=True, eq=False)
class Biplot:
    """Scores on two axes, whose products approximate the table, and the share of its variance that each axis holds."""

    lines: pd.DataFrame
    environments: pd.DataFrame
    shares: tuple[float, float]


def gge(values: pd.DataFrame) -> Biplot:
    """Genotype plus G × E: centred and scaled by environment, with the first axis pointing to higher values."""
    scaled = ((values - values.mean()) / values.std().replace(0, np.inf)).to_numpy()
    left, sizes, right = np.linalg.svd(scaled, full_matrices=False)
    signs = np.where(right[:2].sum(axis=1) < 0, -1, 1)
    balance = (len(values) / values.shape[1]) ** 0.25
    lines, environments = (side * signs * np.sqrt(sizes[:2]) for side in (left[:, :2] * balance, right[:2].T / balance))
    first, second = sizes[:2] ** 2 / (np.sum(sizes**2) or 1)
    return Biplot(pd.DataFrame(lines, values.index), pd.DataFrame(environments, values.columns), (first, second))


def winners(merit: pd.DataFrame) -> pd.DataFrame:
    """By environment: the best line and the next, and by how much the best leads."""
    rows = [(name, *(top := values.nlargest(2)).index, top.iloc[0] - top.iloc[1]) for name, values in merit.items()]
    return pd.DataFrame(rows, columns=["environment", "best", "next", "lead"])
