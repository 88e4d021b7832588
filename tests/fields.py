"""Simulated field trials with known truth, and short ways to analyse them."""

import numpy as np
import pandas as pd

from gs_core.features.data.files import DataSpec, FilesInMemory, PhenotypeFile
from gs_core.features.families import FamiliesSpec, run_families
from gs_core.features.trials import TrialsSpec, run_trials
from gs_core.methods.trials.corrections import Adjustment
from tests.support import source


def field(seed=0, n_lines=40, n_reps=3, sites=("A",), width=10, trend=0.0, noise=1.0, interaction=0.0):
    """Randomised complete blocks on a grid, and the lines' true values, of variance 1."""
    generator = np.random.default_rng(seed)
    truth = pd.Series(generator.normal(0, 1, n_lines), [f"L{at:03}" for at in range(n_lines)])
    trials = []
    for site in sites:
        lines = np.concatenate([generator.permutation(truth.index) for _ in range(n_reps)])
        at = np.arange(len(lines))
        plots = pd.DataFrame(
            {"line": lines, "site": site, "rep": at // n_lines + 1, "row": at // width, "col": at % width}
        )
        ground = trend * np.sin(plots["row"] / 2 + plots["col"] / 3) + generator.normal(0, 2, n_reps)[at // n_lines]
        genetic = plots["line"].map(truth + generator.normal(0, interaction, n_lines))
        trials.append(plots.assign(**{"yield": 50 + genetic + ground + generator.normal(0, noise, len(at))}))
    return pd.concat(trials, ignore_index=True), truth


def plot_data(plots, files):
    return DataSpec(phenotypes=(PhenotypeFile(files.add(source(plots, "plots.csv"))),))


def trials_of(plots, **adjustment):
    files = FilesInMemory()
    return run_trials(TrialsSpec(plot_data(plots, files), "yield", Adjustment(**adjustment)), files)


def families_of(plots, *traits, **choices):
    files = FilesInMemory()
    return run_families(FamiliesSpec(plot_data(plots, files), traits or ("yield",), **choices), files)
