"""How often `winnow parents` finds the true parents, and how long it takes.

python -m benchmarks.parentage [soynam] [pine] [simulated] [cycles] [scale]
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import DATA, conclude, measured
from gs_core.domain.context import Context
from gs_core.domain.genotypes import MISSING, Genotypes, as_stored
from gs_core.methods.genetics.parentage import CONTRADICTED, find_parentage
from tests.crossing import Nursery

SIDES = ["mother", "father"]
COMMON_PARENT = "IA3023"
# Kind of progeny, whether the founders are inbred, ploidy, markers, chromosomes, and the share of wrong calls.
DESIGNS = {
    "doubled haploids, 7 chromosomes": ("DH", True, 2, 1000, 7, 0.005),
    "F6 lines, 150 markers": ("F6", True, 2, 150, 12, 0.005),
    "F2s": ("F2", True, 2, 500, 10, 0.01),
    "backcrosses": ("BC1", True, 2, 500, 10, 0.01),
    "F1s of inbreds, 60 markers": ("F1", True, 2, 60, 10, 0.01),
    "outbred diploids, 150 markers": ("F1", False, 2, 150, 12, 0.005),
    "outbred diploids, 3% wrong calls": ("F1", False, 2, 2000, 12, 0.03),
    "tetraploids, 3% wrong calls": ("F1", False, 4, 2000, 12, 0.03),
    "hexaploids, 5% wrong calls": ("F1", False, 6, 3000, 15, 0.05),
}
CYCLES = {
    "doubled haploids, 800 markers": ("DH", True, 800),
    "F5 lines, 200 markers": ("F5", True, 200),
    "outbred diploids, 100 markers": ("F1", False, 100),
}


def found_with(genotypes: Genotypes, pedigree: pd.DataFrame | None) -> pd.DataFrame:
    return find_parentage(genotypes, pedigree, Context()).lines


def shares(found: pd.DataFrame, truth: pd.DataFrame) -> tuple[float, float]:
    """The shares of these lines that get both true parents, and that get any wrong one."""
    true = truth.reindex(found.index).fillna("").to_numpy()
    named = found[SIDES].to_numpy()
    is_right = (np.sort(named) == np.sort(true)).all(axis=1)
    is_wrong = ((named != "") & (named != true) & (named != true[:, ::-1])).any(axis=1)
    return is_right.mean(), is_wrong.mean()


def with_wrong_families(pedigree: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, pd.Index]:
    """Give 5% of the lines the parents of another family. Also return those lines."""
    generator = np.random.default_rng(seed)
    crosses = pedigree.drop_duplicates().to_numpy()
    moved = pedigree.sample(frac=0.05, random_state=generator).index
    wrong = pedigree.copy()
    for line in moved:
        wrong.loc[line] = generator.choice([cross for cross in crosses if set(cross) != set(pedigree.loc[line])])
    return wrong, moved


def on_real_data(name: str, genotypes: Genotypes, pedigree: pd.DataFrame) -> tuple[float, float]:
    """Return the share of the sound moved lines that are restored, and of the others that are newly flagged."""
    was_flagged = found_with(genotypes, pedigree)["verdict"] == CONTRADICTED
    wrong, moved = with_wrong_families(pedigree)
    started = time.process_time()
    found = found_with(genotypes, wrong)
    seconds = time.process_time() - started
    # A line that goes against its parents as recorded has no known truth to get back.
    sound = moved[~was_flagged[moved]]
    restored, misnamed = shares(found.loc[sound], pedigree)
    of_all = shares(found.loc[moved], pedigree)[0]
    newly_flagged = ((found["verdict"] == CONTRADICTED) & ~was_flagged)[pedigree.index.difference(moved)].mean()
    unaided = shares(found_with(genotypes, None).loc[pedigree.index[~was_flagged[pedigree.index]]], pedigree)
    print(
        f"{name}: {was_flagged.sum()} of {len(pedigree)} flagged as recorded. Of {len(moved)} moved, {of_all:.1%} "
        f"restored; of the {len(sound)} not flagged before, {restored:.1%}, and {misnamed:.1%} given another parent; "
        f"{newly_flagged:.2%} of the others newly flagged; "
        f"{seconds:.0f} s. With no pedigree, {unaided[0]:.1%} get their parents and {unaided[1]:.1%} another"
    )
    return restored, newly_flagged


def from_table(calls: pd.DataFrame) -> Genotypes:
    return Genotypes(tuple(calls.index.astype(str)), tuple(calls), as_stored(calls.to_numpy(np.float32)))


def soynam_data() -> tuple[Genotypes, Genotypes, pd.DataFrame]:
    """The dense calls, those with the progeny cut to 300 markers, and the pedigree.

    The files name no fathers, so each family's is the parent whose midparent is nearest to the family's mean.
    """
    folder = DATA / "soynam"
    in_order = pd.read_csv(folder / "map.csv").sort_values(["chromosome", "position_bp"])["marker"]
    calls = pd.read_csv(folder / "genotypes.csv.gz", index_col=0)[in_order]
    family = pd.read_csv(folder / "lines.csv", index_col="line")["family"].reindex(calls.index).dropna()
    midparents = (calls[~calls.index.str.startswith("DS")].drop(COMMON_PARENT) + calls.loc[COMMON_PARENT]) / 2
    means = calls.groupby(family).mean()
    fathers = means.apply(lambda mean: (midparents - mean).pow(2).mean(axis=1).idxmin(), axis=1)
    dense = from_table(calls)
    sparse = dense.dosages.copy()
    sparse[np.ix_(dense.rows_of(family.index), np.arange(len(in_order)) % (len(in_order) // 300) > 0)] = MISSING
    return dense, replace(dense, dosages=sparse), pd.DataFrame({"mother": COMMON_PARENT, "father": family.map(fathers)})


def soynam() -> dict[str, bool]:
    dense, sparse, pedigree = soynam_data()
    marks = {}
    for name, genotypes in {"SoyNAM, dense": dense, "SoyNAM, 300 markers": sparse}.items():
        restored, newly_flagged = on_real_data(name, genotypes, pedigree)
        marks[f"{name}: 95% restored, under 0.5% newly flagged"] = restored >= 0.95 and newly_flagged < 0.005
    in_clean_set = pd.read_csv(DATA / "soynam/lines.csv", index_col="line")["in_qa_genotypes"]
    print(pd.crosstab(found_with(dense, pedigree)["verdict"], in_clean_set))
    return marks


def pine() -> dict[str, bool]:
    """Real full-sib families whose parents were not genotyped, so that any name is wrong."""
    calls = pd.read_csv(DATA / "loblolly_singlestep/geno.csv.gz", index_col=0, na_values=-9)
    n_named = (found_with(from_table(calls), None)[SIDES] != "").any(axis=1).sum()
    print(f"Loblolly pine: {n_named} of {len(calls)} trees get a parent")
    return {"pine: under 1% get a parent": n_named < 0.01 * len(calls)}


def simulated() -> dict[str, bool]:
    """Twelve founders in a chain of crosses, with families of 2 to 150."""
    print("design: moved lines restored, others flagged | no pedigree: right, wrong | parents absent: named")
    marks = {}
    for name, (kind, inbred, ploidy, n_markers, n_chromosomes, error) in DESIGNS.items():
        nursery = Nursery(1, n_markers, ploidy, n_chromosomes)
        founders = nursery.founders(12, inbred)
        for at, size in enumerate((150, 80, 80, 40, 40, 20, 20, 10, 10, 5, 2)):
            nursery.cross(founders[at], founders[at + 1], size, kind)
        truth = nursery.pedigree
        genotypes = nursery.genotypes(error=error)
        wrong, moved = with_wrong_families(truth)
        found = found_with(genotypes, wrong)
        restored = shares(found.loc[moved], truth)[0]
        flagged = (found["verdict"].drop(moved) == CONTRADICTED).mean()
        unaided = found_with(genotypes, None)
        right = shares(unaided.loc[truth.index], truth)[0]
        misnamed = shares(unaided, truth)[1]
        invented = shares(found_with(genotypes.select(truth.index), None), truth)[1]
        print(f"{name}: {restored:.1%}, {flagged:.1%} | {right:.1%}, {misnamed:.1%} | {invented:.1%}")
        marks[f"{name}: under 1% get a wrong parent"] = max(flagged, misnamed, invented) < 0.01
    return marks


def cycles() -> dict[str, bool]:
    """Three cycles from eight founders, each of eight crosses among eight lines of the cycle before."""
    for name, (kind, inbred, n_markers) in CYCLES.items():
        nursery = Nursery(11, n_markers, n_chromosomes=9)
        parents = nursery.founders(8, inbred)
        for _ in range(3):
            progeny = []
            for _ in range(8):
                progeny += nursery.cross(*map(str, nursery.generator.choice(parents, 2, replace=False)), 20, kind)
            parents = list(map(str, nursery.generator.choice(progeny, 8, replace=False)))
        right, wrong = shares(
            found_with(nursery.genotypes(error=0.01), None).loc[list(nursery.parents)], nursery.pedigree
        )
        print(f"three cycles of {name}, no pedigree: {right:.1%} right, {wrong:.1%} wrong")
    return {}


def scale() -> dict[str, bool]:
    """20,000 doubled haploids of 300 parents in 400 crosses, at 3,000 markers."""
    nursery = Nursery(0, 3000)
    founders = nursery.founders(300, inbred=True)
    for _ in range(400):
        nursery.cross(*map(str, nursery.generator.choice(founders, 2, replace=False)), 50, "DH")
    genotypes = nursery.genotypes()
    truth = nursery.pedigree
    marks = {}
    for name, pedigree in {"5% in a wrong family": with_wrong_families(truth)[0], "no pedigree": None}.items():
        started = time.process_time()
        with measured() as taken:
            right, wrong = shares(found_with(genotypes, pedigree).loc[truth.index], truth)
        seconds = time.process_time() - started
        cost = f"{seconds:.0f} s of CPU, {taken.gigabytes:.1f} GB"
        print(f"20,000 lines, {name}: {right:.2%} right, {wrong:.2%} wrong, {cost}")
        marks[f"20,000 lines, {name}: under ten minutes"] = seconds < 600
    return marks


if __name__ == "__main__":
    parts = {part.__name__: part for part in (soynam, pine, simulated, cycles, scale)}
    conclude({name: mark for part in sys.argv[1:] or parts for name, mark in parts[part]().items()})
