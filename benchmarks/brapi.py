"""How long an import from a local mock of a BrAPI server takes.

python -m benchmarks.brapi [genotypes]

The time runs from launching the job to a confirmed version of the data. It includes the mock's own work, which shares
the process, storing the replies, reading the files, and the version's snapshot. It leaves out starting Python.
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.features.data import load_dataset
from gs_core.store.projects import Workspace
from tests.fetching import accept, fetch_job, spec_for
from tests.mock_brapi import Bms, Breedbase, Gigwa, Specification

N_STUDIES = 20
N_LINES = 500
N_TRAITS = 5
N_OBSERVATIONS = N_STUDIES * N_LINES * 2 * N_TRAITS
MOST_SECONDS = 60


def tables_with(n_markers: int) -> dict[str, pd.DataFrame]:
    """Simulate studies of all the lines in two replicates, with the lines' parents and genotypes."""
    generator = np.random.default_rng(0)
    lines = [f"L{number:04}" for number in range(N_LINES)]
    environments = pd.DataFrame({"location": [f"Site {number}" for number in range(N_STUDIES)], "year": 2024})
    environments = environments.assign(environment=environments["location"] + " 2024", latitude=50.0, longitude=10.0)
    order = np.arange(2 * N_LINES)
    layout = {"line": lines * 2, "replicate": order // N_LINES + 1, "block": order // 20 + 1, "plot": order + 1}
    layout |= {"row": order // 25 + 1, "column": order % 25 + 1, "entry_type": "test"}
    plots = environments[["environment", "location", "year"]].merge(pd.DataFrame(layout), how="cross")
    values = pd.DataFrame(generator.normal(50, 5, (len(plots), N_TRAITS)).round(2)).add_prefix("measure ")
    dosages = pd.DataFrame(generator.integers(0, 3, (N_LINES, n_markers)), lines).add_prefix("M")
    return {
        "phenotypes": pd.concat([plots, values], axis=1),
        "environments": environments.assign(planting="2024-04-01", harvest="2024-08-20"),
        "pedigree": pd.DataFrame({"line": lines, "mother": "P1", "father": "P2"}),
        "genotypes": dosages.rename_axis("line").reset_index(),
        "map": pd.DataFrame({"marker": dosages.columns, "chromosome": 1, "position": range(1, n_markers + 1)}),
    }


class RoomyGigwa(Gigwa):
    """Gives the matrix in pages of a million cells."""

    def matrix_sizes(self, sizes: dict[str, int]) -> dict[str, int]:
        """Keep the sizes that were asked for."""
        return sizes


def imported(*fetches: tuple[Specification, dict]) -> tuple[float, int, int]:
    """Import from these mocks into a new project. Give the last one's seconds, and the values and calls read."""
    with tempfile.TemporaryDirectory() as folder, patch("gs_core.store.projects.ensure_worker"):
        project = Workspace(Path(folder)).create("Benchmark")
        for mock, choices in fetches:
            with mock:
                start = time.perf_counter()
                data = accept(project, fetch_job(project, spec_for(mock, **choices)))
                dataset = load_dataset(data, project.files)
                seconds = time.perf_counter() - start
        n_calls = dataset.genotypes.dosages.size if dataset.genotypes else 0
        return seconds, len(dataset.phenotypes.records), n_calls


def main() -> None:
    """Time each dialect that has trials or, if asked, a fetch of genotypes."""
    if "genotypes" in sys.argv:
        tables = tables_with(20_000)
        one_study = {"studies": ("11",), "variant_sets": ()}
        seconds, _, n_calls = imported((Specification(tables), one_study), (RoomyGigwa(tables), {}))
        print(f"Gigwa: {n_calls:,} calls in {seconds:.1f} s")
        return
    tables = tables_with(1)
    marks = {}
    for dialect in (Specification, Breedbase, Bms):
        mock = dialect(tables)
        seconds, n_values, _ = imported((mock, {"variant_sets": ()}))
        print(f"{dialect.__name__}: {n_values:,} observations in {seconds:.1f} s, by {len(mock.requests):,} requests")
        is_whole = n_values == N_OBSERVATIONS
        marks[f"{dialect.__name__}: all in under {MOST_SECONDS} s"] = is_whole and seconds < MOST_SECONDS
    conclude(marks)


if __name__ == "__main__":
    main()
