"""What the benchmarks share: the reference data, peers in R, and pass marks."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from gs_core.features.data.files import DataSpec, FilesInMemory, GenotypeFile, PhenotypeFile
from gs_core.ingest.source import Source
from gs_core.methods.genetics.qc import MarkerRules

REFERENCE = Path(os.environ.get("WINNOW_REFERENCE_DIR") or Path(__file__).resolve().parents[2] / "shared")
DATA = REFERENCE / "data"


def data_spec(files: FilesInMemory, genotypes: Path, phenotypes: Path, rules: MarkerRules) -> DataSpec:
    calls, records = (files.add(Source.from_path(path)) for path in (genotypes, phenotypes))
    return DataSpec((GenotypeFile(calls),), (PhenotypeFile(records),), rules)


def run_r(script: str, *arguments: object) -> str:
    rscript = os.environ.get("WINNOW_RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        sys.exit("This benchmark needs R: put Rscript on PATH, or name it in WINNOW_RSCRIPT.")
    command = [rscript, str(Path(__file__).with_name(script)), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass
class Taken:
    seconds: float = 0.0
    gigabytes: float = 0.0


@contextmanager
def measured(process: psutil.Process | None = None) -> Iterator[Taken]:
    """Wall time, and the peak resident memory of a process and its children together: by default, of this one."""
    taken, finished, first = Taken(), threading.Event(), process or psutil.Process()

    def sample() -> None:
        while not finished.wait(0.05):
            with suppress(psutil.Error):
                held = sum(own.memory_info().rss for own in [first, *first.children(recursive=True)])
                taken.gigabytes = max(taken.gigabytes, held / 1e9)

    threading.Thread(target=sample, daemon=True).start()
    start = time.perf_counter()
    try:
        yield taken
    finally:
        taken.seconds = time.perf_counter() - start
        finished.set()


def conclude(marks: dict[str, bool]) -> None:
    for mark, passed in marks.items():
        print(f"{'pass' if passed else 'FAIL'}  {mark}")
    sys.exit(not all(marks.values()))
