"""A small programme of crosses: a trial of whole families, their scored plants, and the trials of their clones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.features.clones import ChosenPlants, propose_promotion
from gs_core.features.data import PhenotypeFile, Series, load_dataset
from gs_core.features.families import PlantFile
from gs_core.store.clones import promote
from gs_core.store.history import DataHistory
from tests.support import source

SERIES = Series("RB26-")
GCA = pd.Series([6.0, 3.0, 0.0, -3.0, -6.0], list("ABCDE"))
CROSSES = pd.DataFrame(
    [(f"F{mother}{father}", mother, father) for mother in GCA.index for father in GCA.index if mother < father],
    columns=["family", "mother", "father"],
)
PLOTS = CROSSES.merge(pd.DataFrame({"replicate": [1, 2, 3]}), how="cross").assign(year=2026, plot=range(101, 131))
PLOTS["yield"] = 80 + PLOTS["mother"].map(GCA) + PLOTS["father"].map(GCA) + np.random.default_rng(0).normal(0, 1, 30)
PLANTS = PLOTS[["plot", "family"]].merge(pd.DataFrame({"plant": [1, 2, 10]}), how="cross")
PLANTS["height"] = np.random.default_rng(1).normal(2.5, 0.3, len(PLANTS)).round(3)


def add_trial(project, table, name):
    """Confirm a further file of records."""
    entry = PhenotypeFile(project.files.add(source(table, name)))
    data = project.data().spec
    project.confirm_data(replace(data, phenotypes=(*data.phenotypes, entry)))


def clone_trial(lines, year):
    """Make a trial that names only these lines, in two replicates."""
    plots = pd.DataFrame({"line": lines}).merge(pd.DataFrame({"replicate": [1, 2]}), how="cross").assign(year=year)
    merit = np.repeat(np.linspace(110, 90, len(lines)), 2)
    return plots.assign(**{"yield": merit + np.random.default_rng(year).normal(0, 1, len(plots))})


def chosen_plants(project, query, table=PLANTS, name="plants.csv"):
    """Choose the plants whose labels meet a query."""
    entry = PlantFile(project.files.add(source(table, name)))
    labels = entry.read(project.files).labels
    return ChosenPlants(labels, tuple(labels.query(query).index), name, entry)


def present_dataset(project):
    return load_dataset(DataHistory(project).present().data, project.files)


def proposal(project, chosen, series=SERIES):
    return propose_promotion(chosen, series, present_dataset(project), DataHistory(project).facts(), project.files)


def promoted(project, query, series=SERIES):
    """Promote the plants that meet a query, and give their numbers."""
    chosen = chosen_plants(project, query)
    promotion, _ = proposal(project, chosen, series)
    promote(project, chosen, promotion)
    return [clone.number for clone in promotion.clones]
