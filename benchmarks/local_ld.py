"""Imputation by local LD beside `knn` and the mean, and the hits and false alarms of the check of a map.

python -m benchmarks.local_ld [accuracy] [map] [scale]
"""

import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from benchmarks.common import DATA, measured
from gs_core.domain.genotypes import MISSING, Genotypes, as_floats, as_stored, blocks
from gs_core.methods.genetics.imputation import filled_from_neighbours
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.local_ld import LocalLD
from gs_core.methods.imputation.map_check import checked_map

MOST_LINES = 600
FILES = {
    "potato": "potato_ncpt/dosage",
    "barley": "barley_s2met/genotypes",
    "wheat": "wheat599/genotypes",
    "soynam": "soynam/genotypes",
    "loblolly": "loblolly_singlestep/geno",
}


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / f"{name}.csv.gz", index_col=0, na_values=["-9"]).astype(np.float32)


def genotypes_of(dosages: np.ndarray, ploidy: int = 2) -> Genotypes:
    lines, markers = (tuple(map(str, range(size))) for size in dosages.shape)
    return Genotypes(lines, markers, dosages, ploidy)


def hidden_calls(rng: np.random.Generator, n_lines: int, n_markers: int) -> Iterator[tuple[str, np.ndarray]]:
    yield "5% scattered", rng.random((n_lines, n_markers)) < 0.05
    for n_dense, size in [(n_lines // 2, 300), (2 * n_lines // 3, 1000), (20, 500)]:
        is_sparse = np.arange(n_lines) >= n_dense
        yield f"{n_dense} dense, the rest at {size}", is_sparse[:, None] & (rng.permutation(n_markers) >= size)


def accuracy() -> None:
    print("RMSE in allele copies of the mean, knn and local LD; that which local LD expected; its CPU seconds")
    for crop, name in FILES.items():
        rng = np.random.default_rng(20)
        table = read(name).T if crop == "potato" else read(name) * (2 if crop == "wheat" else 1)
        truth = rng.permutation(table.to_numpy())[:MOST_LINES]
        for pattern, hidden in hidden_calls(rng, *truth.shape):
            shown = np.where(hidden, np.nan, truth)
            genotypes = genotypes_of(as_stored(shown), 4 if crop == "potato" else 2)
            started = time.process_time()
            dosages, errors = LocalLD(genotypes).predict(shown)
            seconds = time.process_time() - started
            guesses = [pd.DataFrame(shown).mean().to_numpy(), filled_from_neighbours(genotypes).dosages, dosages]
            scored = hidden & ~np.isnan(truth + guesses[0])
            squares = [((guess - truth)[scored] ** 2).mean() for guess in guesses] + [errors[scored].mean()]
            print(f"{crop:9}{pattern:30}", *(f"{square**0.5:.3f}" for square in squares), f"{seconds:.1f}", flush=True)


def mapped_sets() -> Iterator[tuple[str, np.ndarray, np.ndarray, pd.DataFrame]]:
    """Names, calls in map order, the markers of a sparse panel, and maps."""
    for crop in ["soynam", "barley_s2met", "maize_g2f"]:
        genome = pd.read_csv(DATA / crop / "map.csv").sort_values(["chromosome", "position_bp"])
        genome["cm"] = 150 * genome["position_bp"] / genome.groupby("chromosome")["position_bp"].max().mean()
        table = read(f"{crop}/genotypes")[genome["marker"]]
        panel = np.arange(len(genome)) % (len(genome) // 300) == 0
        yield crop, table.to_numpy(), panel, genome
        is_progeny = table.index.str.startswith("DS")
        if is_progeny.any():
            sparse = np.where(panel, table[is_progeny], np.nan)
            yield "soynam, 1,400 sparse", np.vstack([table[~is_progeny], sparse[:1400]]), panel, genome
            yield "soynam, 30 sparse", np.vstack([table[~is_progeny][:2], sparse[:30]]), panel, genome


def maps() -> None:
    print("Markers given a wrong place; those of them caught; others taken off the map; CPU seconds")
    rng = np.random.default_rng(20)
    for name, calls, panel, genome in mapped_sets():
        genotypes = genotypes_of(as_stored(calls))
        chromosomes = genome["chromosome"].to_numpy()
        shuffles = {
            "right": [],
            "all shuffled": [np.ones_like(panel)],
            "within chromosomes": [chromosomes == chromosome for chromosome in np.unique(chromosomes)],
            "one chromosome": [chromosomes == chromosomes[0]],
            "dense markers only": [~panel],
            "3% of markers": [rng.random(len(panel)) < 0.03],
        }
        for fault, groups in shuffles.items():
            places = np.arange(len(panel))
            wrong = np.zeros_like(panel)
            for group in groups:
                places[group] = rng.permutation(places[group])
                wrong |= group
            linkage = Linkage.of(genome["chromosome"].iloc[places], genome["cm"].iloc[places])
            started = time.process_time()
            check = checked_map(genotypes, linkage)
            seconds = time.process_time() - started
            caught = check.distrusted | check.misplaced
            print(f"{name:22}{fault:20}{wrong.sum():6}{caught[wrong].sum():6}{caught[~wrong].sum():6} {seconds:.2f}")


def scale(n_lines: int = 20_000, n_dense: int = 2000, n_markers: int = 50_000) -> None:
    """Inbred mosaics of 20 founders, with 2% of gaps, of which all but the dense ones have 500 markers."""
    rng = np.random.default_rng(20)
    founders = 2 * (rng.random((20, n_markers)) < rng.random(n_markers)).astype(np.int8)
    dosages = np.full((n_lines, n_markers), MISSING, np.int8)
    for line in range(n_lines):
        columns = np.arange(0, n_markers, 1 if line < n_dense else n_markers // 500)
        copied = rng.integers(20, size=51)[(columns + rng.integers(n_markers // 50)) // (n_markers // 50)]
        dosages[line, columns] = np.where(rng.random(len(columns)) < 0.02, MISSING, founders[copied, columns])
    genotypes = genotypes_of(dosages)
    chromosomes, steps = np.divmod(np.arange(n_markers), n_markers // 10)
    with measured() as taken:
        started = time.process_time()
        check = checked_map(genotypes, Linkage.of(pd.Series(chromosomes), pd.Series(steps * 1500 / n_markers)))
        print(f"map check: {time.process_time() - started:.0f} s, {check.distrusted.sum()} distrusted", flush=True)
        started = time.process_time()
        model = LocalLD(genotypes)
        for rows in blocks(n_lines - n_dense, n_markers):
            model.predict(as_floats(dosages[n_dense:][rows]))
        print(f"local LD, sparse lines: {time.process_time() - started:.0f} s")
    print(f"peak memory {taken.gigabytes:.2f} GB, of which {dosages.nbytes / 1e9:.2f} are the calls")


PARTS: dict[str, Callable[[], None]] = {"accuracy": accuracy, "map": maps, "scale": scale}

if __name__ == "__main__":
    for part in sys.argv[1:] or ["accuracy", "map"]:
        PARTS[part]()
