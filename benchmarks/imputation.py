"""`winnow impute` beside Beagle on real data, and at a programme's size. It needs `beagle` (5.4) on PATH.

python -m benchmarks.imputation [soynam] [barley] [design] [scale]
"""

import gzip
import os
import runpy
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.common import DATA, REFERENCE, conclude, measured
from gs_core.features.data import FilesInMemory, load_genotype_set
from gs_core.features.data.flags import Reading
from gs_core.features.imputation import PanelSpec, proposed_parents, run_panel_design
from gs_core.methods.imputation.accuracy import centred_correlation
from gs_core.methods.simulation.genome import Genome, cross, doubled_haploids, founders

WINNOW = str(Path(sys.executable).with_name("winnow"))
os.environ["WINNOW"] = WINNOW
CHECK = runpy.run_path(str(REFERENCE / "checks/cheap_panel.py"))
BEAGLE_NE = (30, 100, 300, 1000, 3000)
UNPHASED = ["0/0", "0/1", "1/1", "./."]


def impute(folder: Path, panels: list[pd.DataFrame], genome: pd.DataFrame, pedigree: pd.DataFrame | None) -> Path:
    """Write the files, run the command on them, and return the file that it wrote."""
    command: list[str | Path] = [WINNOW, "impute", "--out", folder / "out", "--map", folder / "map.csv"]
    genome.to_csv(folder / "map.csv", index=False)
    tables = [("--genotypes", calls) for calls in panels] + [("--pedigree", pedigree)] * (pedigree is not None)
    for number, (flag, table) in enumerate(tables):
        assert table is not None
        table.to_csv(folder / f"{number}.csv", index_label="line", float_format="%g")
        command += [flag, folder / f"{number}.csv"]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "out/genotypes.csv.gz"


def imputed(panels: list[pd.DataFrame], genome: pd.DataFrame, pedigree: pd.DataFrame | None = None) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        return pd.read_csv(impute(Path(folder), panels, genome, pedigree), index_col="line").astype(float).copy()


def timed(tool: str, *arguments: object) -> tuple[pd.DataFrame, float]:
    """Impute with one of the check's two functions, and give the seconds that its program took."""
    run = subprocess.run
    seconds = []

    def timed_run(command: list[str], **options: Any) -> None:
        start = time.perf_counter()
        run(command, cwd=options.get("cwd"), check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)

    with tempfile.TemporaryDirectory() as folder, patch("subprocess.run", timed_run):
        return CHECK[f"with_{tool}"](Path(folder), *arguments).astype(float).copy(), seconds[0]


def soynam() -> dict[str, bool]:
    """Ten families and all forty, at 300 markers. A time is the best of three runs of the program."""
    marks = {}
    for n_families in (40, 10):
        genome, parents, progeny, pedigree = CHECK["prepare"](n_families)
        sparse = progeny.iloc[:, :: progeny.shape[1] // 300]
        score = partial(CHECK["score"], hidden=progeny.drop(columns=sparse.columns).copy(), family=pedigree["father"])
        beagle = {ne: timed("beagle", genome, parents, sparse, ne) for ne in (100, 300, 1000)}
        peer_r, ne = max((score(dosages), ne) for ne, (dosages, _) in beagle.items())
        peer_seconds = min(seconds for _, seconds in beagle.values())
        runs = [timed("winnow", genome, parents, sparse, pedigree) for _ in range(3)]
        r, seconds = score(runs[0][0]), min(seconds for _, seconds in runs)
        print(f"{n_families} families: {r:.3f} in {seconds:.1f} s; Beagle {peer_r:.3f}, ne={ne}, {peer_seconds:.1f} s")
        marks[f"{n_families} families: as accurate as Beagle"] = r >= peer_r
        marks[f"{n_families} families: in a third of its time"] = seconds < peer_seconds / 3
    shuffled = genome.assign(marker=genome["marker"].sample(frac=1, random_state=0).to_numpy())
    for name, given in {"no pedigree": (genome, None), "a shuffled map": (shuffled, pedigree)}.items():
        print(f"10 families with {name}: {score(imputed([parents, sparse], *given)):.3f}")
    return marks


def with_beagle(dense: pd.DataFrame, sparse: pd.DataFrame | None, genome: pd.DataFrame, ne: int) -> pd.DataFrame:
    """Fill the dense lines' gaps or, with `sparse` lines, use the result as the reference for those."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        genome[["chromosome", "marker", "cm", "position_bp"]].to_csv(
            folder / "map", sep="\t", header=False, index=False
        )
        steps = [(dense, [])] if sparse is None else [(dense, []), (sparse, ["ref=0.vcf.gz"])]
        for step, (calls, reference) in enumerate(steps):
            CHECK["write_vcf"](folder / "in.vcf", calls, genome[["marker", "chromosome", "position_bp"]], UNPHASED)
            settings = ["gt=in.vcf", "map=map", f"out={step}", f"ne={ne}", "em=false", "window=500", *reference]
            subprocess.run(["beagle", *settings], cwd=folder, check=True, capture_output=True)
        with gzip.open(folder / f"{step}.vcf.gz", "rt") as file:
            rows = [row.split() for row in file if not row.startswith("#")]
    dosages = {
        row[2]: [float(cell.split(":")[1]) if ":" in cell else cell.count("1") for cell in row[9:]] for row in rows
    }
    return pd.DataFrame(dosages, calls.index)


def barley() -> dict[str, bool]:
    """No pedigree. The score is the correlation with the hidden calls, with each marker centred."""
    genome = pd.read_csv(DATA / "barley_s2met/map.csv").drop_duplicates(["chromosome", "position_bp"])
    filled = genome.set_index("position_bp").groupby("chromosome")["position_cM"]
    cm = filled.transform(lambda cm: cm.interpolate("index", limit_direction="both").cummax())
    genome = genome[["marker", "chromosome", "position_bp"]].assign(cm=cm.to_numpy())
    calls = pd.read_csv(DATA / "barley_s2met/genotypes.csv.gz", index_col=0)[genome["marker"]]
    calls = calls[calls.notna().mean(axis=1) > 0.5]
    generator = np.random.default_rng(7)
    cut = calls.sample(frac=1 / 3, random_state=7)
    cases = {"5% scattered": (calls.mask(generator.random(calls.shape) < 0.05), None)}
    for size in (1000, 300):
        cases[f"a third at {size} markers"] = calls.drop(cut.index), cut.iloc[:, :: calls.shape[1] // size]
    marks = {}
    for name, (dense, sparse) in cases.items():
        truth = calls.where(dense.isna()) if sparse is None else cut.drop(columns=sparse.columns)

        def score(dosages: pd.DataFrame, truth: pd.DataFrame = truth) -> float:
            guesses = dosages.loc[truth.index, truth.columns].to_numpy(float)
            return centred_correlation(guesses, truth.to_numpy(), np.full(len(truth), "all")) or 0

        r = score(imputed([dense] if sparse is None else [dense, sparse], genome))
        peer, ne = max((score(with_beagle(dense, sparse, genome, ne)), ne) for ne in BEAGLE_NE)
        print(f"barley, {name}: {r:.3f}; Beagle {peer:.3f} with ne={ne}", flush=True)
        marks[f"barley, {name}: within 0.01 of Beagle"] = r > peer - 0.01
    return marks


def design() -> dict[str, bool]:
    """Panels that are designed from SoyNAM's parents alone, and then tried on their real progeny."""
    genome, parents, progeny, pedigree = CHECK["prepare"]()
    marks = {}
    with tempfile.TemporaryDirectory() as name:
        paths = {kind: Path(name, f"{kind}.csv") for kind in ("genotypes", "map", "pedigree")}
        genome.to_csv(paths["map"], index=False)
        parents.to_csv(paths["genotypes"], index_label="line", float_format="%g")
        pedigree.to_csv(paths["pedigree"], index_label="line")
        files = FilesInMemory()
        data = Reading().data(files, **{kind: [path] for kind, path in paths.items()})
        chosen = proposed_parents(load_genotype_set(data, files))
        for size in (100, 300):
            result = run_panel_design(PanelSpec(data, chosen, size, "ril", recorded_crosses=True), files)
            designed, even = (
                CHECK["score"](
                    imputed([parents, progeny[panel]], genome, pedigree),
                    progeny.drop(columns=panel),
                    pedigree["father"],
                )
                for panel in (result.markers["marker"], progeny.columns[:: len(progeny.columns) // size])
            )
            print(f"{size} markers: designed {designed:.3f}, simulated {result.summary.accuracy:.3f}, even {even:.3f}")
            marks[f"{size} designed markers beat even ones"] = designed > even
    return marks


def scale(n_progeny: int = 20_000, n_markers: int = 50_000, n_parents: int = 100) -> dict[str, bool]:
    """Families of 100 at 500 markers, with dense parents. The accuracy is that of the first family."""
    marks = {}
    cases = {"doubled haploids": (True, True), "the same without a pedigree": (True, False), "F1s": (False, True)}
    for name, (are_inbred, has_pedigree) in cases.items():
        generator = np.random.default_rng(0)
        genome = Genome.random(10, n_markers, 150, generator)
        parents = founders(genome, n_parents, 2, generator)
        if are_inbred:
            parents[:, 1] = parents[:, 0]
        pairs = [generator.choice(n_parents, 2, replace=False) for _ in range(n_progeny // 100)]
        step = n_markers // 500
        sparse = []
        for pair in pairs[::-1]:
            family = (
                doubled_haploids(parents[pair, 0], 100, genome, generator)
                if are_inbred
                else cross(parents[pair[0]], parents[pair[1]], 100, genome, generator)
            ).sum(axis=1, dtype=np.int8)
            sparse.append(family[:, ::step].copy())
        markers = "m" + pd.RangeIndex(n_markers).astype(str)
        lines = "L" + pd.RangeIndex(n_progeny).astype(str)
        dense = pd.DataFrame(parents.sum(axis=1), "P" + pd.RangeIndex(n_parents).astype(str), markers)
        panels = [pd.DataFrame(np.vstack(sparse[::-1]), lines, markers[::step]), dense]
        pedigree = pd.DataFrame(np.array(dense.index)[np.repeat(pairs, 100, axis=0)], lines, ["mother", "father"])
        places = pd.DataFrame({"marker": markers, "chromosome": genome.chromosomes, "cm": genome.positions})
        with tempfile.TemporaryDirectory() as folder:
            with measured() as before:
                subprocess.run([sys.executable, "-c", "import time; time.sleep(0.2)"], check=True)
            with measured() as taken:
                written = impute(Path(folder), panels, places, pedigree if has_pedigree else None)
            first = pd.read_csv(written, index_col="line", nrows=100)[markers].to_numpy()
        r = centred_correlation(first, np.where(np.arange(n_markers) % step, family, np.nan), np.full(100, "first"))
        gigabytes = taken.gigabytes - before.gigabytes
        print(f"{name}: {taken.seconds:.0f} s, {gigabytes:.1f} GB, r = {r:.3f}", flush=True)
        marks[f"{name}: under ten minutes and 4 GB"] = taken.seconds < 600 and gigabytes < 4
    return marks


if __name__ == "__main__":
    parts = {"soynam": soynam, "barley": barley, "design": design, "scale": scale}
    conclude({mark: passed for name in sys.argv[1:] or parts for mark, passed in parts[name]().items()})
