"""A large breeding programme's files, simulated, and jobs on them in processes of their own."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import Taken, measured
from gs_core.domain.genotypes import blocks
from gs_core.domain.plain import to_json
from gs_core.features.common.budget import Cost
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.data.files import DataSpec, GenotypeFile, PhenotypeFile
from gs_core.features.families import PlantFile
from gs_core.features.registry import analysis_of
from gs_core.ingest.archives import zipped
from gs_core.ingest.genotypes.formats.plink import BED_START
from gs_core.ingest.source import Source
from gs_core.methods.simulation.cane import simulate_plants
from gs_core.methods.simulation.population import observe, simulate_population
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project, Workspace

FAMILY_SIZE, HERITABILITY, MISSING_SHARE = 100, 0.4, 0.01
# PLINK's two bits for no, one and two copies of the first allele, and for a missing call.
BED_CODES, BED_MISSING = np.array([3, 2, 0], np.uint8), 1


@contextmanager
def scratch_project() -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        yield Workspace(Path(folder)).create("benchmark")


class Programme:
    """Doubled haploids in families of a hundred, with a trait of 200 unmarked loci."""

    def __init__(self, project: Project, n_lines: int, n_markers: int) -> None:
        self.project, self.generator, n_families = project, np.random.default_rng(0), n_lines // FAMILY_SIZE
        sizes = {"n_parents": max(10, n_families // 4), "n_families": n_families, "family_size": FAMILY_SIZE}
        self.population = simulate_population(self.generator, n_markers=n_markers, **sizes)
        self.lines = self.population.lines.index[-n_lines:]
        self.truth = self.population.trait(200, self.generator)

    def genotypes(self, lines: pd.Index) -> GenotypeFile:
        """As a PLINK set."""
        genotypes, places = self.population.genotypes, self.population.marker_map
        rows, packed = genotypes.rows_of(lines), [BED_START]
        for part in blocks(len(places), len(lines)):
            codes = BED_CODES[genotypes.dosages[rows, part].T]
            codes.flat[self.generator.integers(codes.size, size=int(MISSING_SHARE * codes.size))] = BED_MISSING
            fours = np.pad(codes, [(0, 0), (0, -len(lines) % 4)]).reshape(len(codes), -1, 4)
            packed.append((fours[..., 0] | fours[..., 1] << 2 | fours[..., 2] << 4 | fours[..., 3] << 6).tobytes())
        bim = (f"{row.chromosome} {row.marker} 0 {int(row.position * 1e6)} A G\n" for row in places.itertuples())
        texts = {"lines.bim": "".join(bim), "lines.fam": "".join(f"0 {line} 0 0 0 -9\n" for line in lines)}
        parts = {"lines.bed": b"".join(packed)} | {name: text.encode() for name, text in texts.items()}
        return GenotypeFile(self.project.files.add(zipped("lines.bed", parts)))

    def data(self, lines: pd.Index) -> DataSpec:
        values = observe(self.truth[lines], HERITABILITY, self.generator)
        table = pd.DataFrame({"family": self.population.lines.loc[lines, "family"], "yield": values})
        records = self.project.files.add(Source("yields.csv", table.rename_axis("line").to_csv().encode()))
        return DataSpec((self.genotypes(lines),), (PhenotypeFile(records),))


def seedlings(project: Project, n_plants: int, n_decided: int) -> tuple[PlantFile, pd.DataFrame]:
    """A workbook of families of a hundred, and all the decisions, of which it shows the first."""
    generator, at = np.random.default_rng(0), np.arange(n_plants)
    family, plant = divmod(at, FAMILY_SIZE)
    plants = simulate_plants(generator.normal(0.4, 0.4, family.max() + 1)[family], generator)
    plants = pd.DataFrame({"family": [f"F{own + 1}" for own in family], "plant": plant + 1}).join(plants)
    workbook = excel_bytes({"seedlings": plants.assign(decision=plants["decision"].where(at < n_decided))})
    return PlantFile(project.files.add(Source("seedlings.xlsx", workbook))), plants


def cost_of_python(*arguments: object) -> Taken:
    with measured(process := psutil.Popen([sys.executable, *map(str, arguments)])) as taken:
        if status := process.wait():
            raise subprocess.CalledProcessError(status, process.args)
    return taken


@dataclass(frozen=True)
class Measured:
    job: Job
    taken: Taken
    estimated: Cost

    def __str__(self) -> str:
        taken, estimated = self.taken, self.estimated
        return (
            f"{taken.seconds:.1f} s, {taken.gigabytes:.2f} GB "
            f"(estimated {estimated.seconds:.1f} s, {estimated.gigabytes:.2f} GB)"
        )


def measured_job(project: Project, spec: Any, profile: Path | None = None) -> Measured:
    """As the queue's worker runs it. The estimate comes afterwards, so that it reads nothing for the job."""
    queue = project.workspace.queue
    job = queue.add(project.id, None, "local", analysis_of(spec).kind, spec.title, to_json(spec))
    profiling = ["-m", "cProfile", "-o", profile] if profile else []
    taken = cost_of_python(*profiling, "-m", "gs_core.runtime.job_process", queue.database.root, job.id, job.attempt)
    if (job := queue.get(job.id)).state != DONE:
        sys.exit(f"{job.title}: {job.error}")
    return Measured(job, taken, analysis_of(spec).cost(spec, project.files))
