"""Switch errors of Winnow's phasing on simulated diploids, beside those of Beagle, and the truth of its confidence."""

import gzip
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from benchmarks.crosses_truth import DOUBTFUL, INFERRED, Simulation
from gs_core.domain.genotypes import Genotypes, as_stored
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.phasing import Phase, phased

# Beagle is given the best of these effective population sizes, as judged by the truth.
BEAGLE_NE = (100, 1000, 100_000)
VCF_CALLS = np.array(["0/0", "0/1", "1/1", "./."])


def inferred(simulation: Simulation, lines: list[str]) -> Phase:
    markers = tuple(f"M{at}" for at in range(simulation.n_markers))
    genotypes = Genotypes(tuple(simulation.names), markers, as_stored(simulation.calls))
    linkage = Linkage.of(pd.Series(simulation.genome.chromosomes), pd.Series(simulation.genome.positions))
    return phased(genotypes, pd.Index(lines), linkage, simulation.pedigree)


def true_signs(simulation: Simulation, rows: np.ndarray) -> np.ndarray:
    """The allele of the first copy, as +1 or −1, where a call is rightly heterozygous, and 0 elsewhere."""
    return (simulation.lines[rows, 0] - simulation.lines[rows, 1]) * (simulation.calls[rows] == 1)


def switch_error(signs: np.ndarray, truth: np.ndarray, chromosomes: np.ndarray) -> float:
    """The share of neighbouring heterozygous calls that are paired wrongly."""
    rows, columns = np.nonzero(truth)
    are_neighbours = (np.diff(rows) == 0) & (np.diff(chromosomes[columns]) == 0)
    return float((np.diff((signs * truth)[rows, columns]) != 0)[are_neighbours].mean())


def beagle_signs(simulation: Simulation, ne: int) -> np.ndarray:
    """Phase all lines with Beagle, which takes a million bases as a centimorgan."""
    genome = simulation.genome
    bases = (1e6 * genome.positions).astype(int) + np.arange(simulation.n_markers) + 1
    calls = VCF_CALLS[np.nan_to_num(simulation.calls.T, nan=3).astype(int)]
    rows = [
        "##fileformat=VCFv4.2",
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *simulation.names]),
    ]
    for chromosome, base, own in zip(genome.chromosomes, bases, calls, strict=True):
        rows.append("\t".join([f"{chromosome}\t{base}\t.\tA\tG\t.\t.\t.\tGT", *own]))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "calls.vcf").write_text("\n".join(rows) + "\n")
        settings = ["gt=calls.vcf", "out=phased", f"ne={ne}", "window=200", "nthreads=1"]
        subprocess.run(["beagle", *settings], cwd=folder, check=True, capture_output=True)
        with gzip.open(Path(folder, "phased.vcf.gz"), "rt") as lines:
            written = [line.split()[9:] for line in lines if not line.startswith("#")]
    return np.array([[int(call[0]) - int(call[2]) for call in marker] for marker in written]).T


if __name__ == "__main__":
    if not shutil.which("beagle"):
        sys.exit("This benchmark needs Beagle 5 on PATH.")
    marks = {}
    for name, case in (INFERRED | DOUBTFUL).items():
        if case.progeny != "clonal":
            continue
        simulation = Simulation(case, np.random.default_rng(1), n_markers=500, n_chromosomes=5)
        lines = simulation.crossed_founders or simulation.names
        rows = pd.Index(simulation.names).get_indexer(pd.Index(lines))
        truth = true_signs(simulation, rows)
        start = time.process_time()
        phase = inferred(simulation, lines)
        seconds = time.process_time() - start
        signs = np.where(phase.leans == 0, phase.draws[0], np.sign(phase.leans))
        own = switch_error(signs, truth, simulation.genome.chromosomes)
        peer = min(
            switch_error(beagle_signs(simulation, ne)[rows], truth, simulation.genome.chromosomes) for ne in BEAGLE_NE
        )
        weights = np.ones(simulation.n_markers)
        against_truth = [
            Phase(np.abs(truth), np.array([draw, truth]), phase.landmarks, phase.linkage) for draw in phase.draws
        ]
        borne_out = np.mean([pair.confidence(weights) for pair in against_truth])
        stated = phase.confidence(weights).mean()
        print(
            f"{name}: switch error {own:.2%}, Beagle {peer:.2%}; confidence {stated:.2f}, "
            f"agreement with the truth {borne_out:.2f}; {seconds:.1f} s of processor time",
            flush=True,
        )
        marks[f"{name}: the confidence exceeds the agreement with the truth by under 0.1"] = stated < borne_out + 0.1
    conclude(marks)
