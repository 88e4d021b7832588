"""The time and memory of `winnow seasons` on 10,000 lines in 300 trials at 30 locations, beside the estimate."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import conclude, measured
from gs_core.features.data import FilesInMemory
from gs_core.features.data.flags import Reading
from gs_core.features.seasons import SeasonsSpec, seasons_cost
from gs_core.features.trials import Adjustment
from gs_core.methods.simulation.seasons import Design, Stage, simulate_seasons

STAGED = (Stage(1000, 4, 2), Stage(150, 12, 2), Stage(30, 30, 3))
EVERYWHERE = (Stage(1000, 30, 2), Stage(150, 30, 2), Stage(30, 30, 2))
CASES = {"staged": (STAGED, 0), "staged, 5,000 markers": (STAGED, 5000), "every line at every site": (EVERYWHERE, 0)}


def write_files(folder: Path, stages: tuple[Stage, ...], n_markers: int) -> dict[str, list[Path]]:
    """Simulate a programme in three regions. Its markers, of families of 50, have nothing to do with the trait."""
    generator = np.random.default_rng(0)
    programme = simulate_seasons(generator, Design(stages=stages, n_regions=3, line_region_sd=1.5))
    plots = programme.plots
    plots.drop(columns="trial").to_csv(folder / "plots.csv", index=False)
    print(f"{plots['line'].nunique():,} lines, {plots['trial'].nunique()} trials, {len(plots):,} plots")
    paths = {"phenotypes": [folder / "plots.csv"]}
    if n_markers:
        lines = programme.lines.index
        parents = 2 * generator.integers(0, 2, (len(lines) // 50 + 2, n_markers), np.int8)
        family = np.arange(len(lines)) // 50
        from_mother = generator.integers(0, 2, (len(lines), n_markers // 100), bool).repeat(100, axis=1)
        calls = np.where(from_mother, parents[family], parents[family + 1])
        pd.DataFrame(calls, lines.rename("line")).add_prefix("m").to_csv(folder / "markers.csv")
        paths["genotypes"] = [folder / "markers.csv"]
    return paths


def main() -> None:
    marks = {}
    for name, (stages, n_markers) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = write_files(Path(folder), stages, n_markers)
            flags = [f"--{kind}={path}" for kind, (path,) in paths.items()]
            command = [sys.executable, "-m", "gs_core.cli", "seasons", *flags, "--trait=yield", f"--out={folder}/out"]
            process = subprocess.Popen(command)
            with measured(psutil.Process(process.pid)) as taken:
                status = process.wait()
            files = FilesInMemory()
            cost = seasons_cost(SeasonsSpec(Reading().data(files, **paths), {"yield": Adjustment()}), files)
        print(f"{name}: {taken.seconds:.0f} s and {taken.gigabytes:.1f} GB", end="; ")
        print(f"estimated {cost.seconds:.0f} s and {cost.gigabytes:.1f} GB", flush=True)
        marks[f"{name}: under five minutes and 4 GB"] = status == 0 and taken.seconds < 300 and taken.gigabytes < 4
    conclude(marks)


if __name__ == "__main__":
    main()
