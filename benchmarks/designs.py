"""How efficient the field designs are, how long they take, and how well their precision is foretold.

python -m benchmarks.designs [peer] [lattices] [scale] [precision] [relatives]

`peer` needs R with blocksdesign. Times are processor times on one thread, after the loops have been compiled.
"""

import math
import sys
import time
from dataclasses import replace

import numpy as np

from benchmarks.common import conclude, run_r
from gs_core.domain.designs import PlanningVariances
from gs_core.methods.designs.efficiency import efficiency, resolvable_bound
from gs_core.methods.designs.precision import variance_of_difference
from gs_core.methods.devices.threads import only_cores
from tests.methods.designs.layout_support import family_kinship, gblup_pev, laid_out, simulated_variances, sown

# Entries, block size and replicates.
SIZES = [
    *((20, 5, 2), (24, 4, 3), (37, 6, 3), (50, 5, 4), (75, 8, 2)),
    *((96, 8, 3), (150, 10, 4), (203, 12, 3), (300, 15, 2), (500, 20, 3)),
    *((21, 3, 3), (32, 4, 4), (45, 5, 3), (60, 6, 2), (83, 7, 4)),
    *((120, 6, 3), (180, 9, 2), (250, 10, 3), (360, 12, 4), (480, 8, 2)),
]
SEEDS = range(1, 6)
# The design, each entry's plots, and the number of checks.
TRIALS = {
    "complete blocks, 24 × 3": ("rcbd", [3] * 24, 0),
    "alpha, 24 × 3": ("alpha", [3] * 24, 0),
    "row-column, 24 × 3": ("row-column", [3] * 24, 0),
    "complete blocks, 150 × 2": ("rcbd", [2] * 150, 0),
    "alpha, 150 × 2": ("alpha", [2] * 150, 0),
    "row-column, 150 × 2": ("row-column", [2] * 150, 0),
    "augmented, 60 with 3 checks × 4": ("augmented", [4] * 3 + [1] * 60, 3),
    "augmented, 200 with 4 checks × 10": ("augmented", [10] * 4 + [1] * 200, 4),
    "p-rep, 80 with 20 twice": ("p-rep", [2] * 20 + [1] * 60, 0),
    "p-rep, 200 with 50 twice": ("p-rep", [2] * 50 + [1] * 150, 0),
    "unreplicated, 200": ("p-rep", [1] * 200, 0),
}
FIELDS = {"usual trend": PlanningVariances(), "strong trend": replace(PlanningVariances(), field=2.0)}
N_FIELDS = 200


def peer() -> dict[str, bool]:
    print("entries, block size, replicates: mean E and seconds of Winnow | of blocksdesign | seeds behind")
    as_efficient = faster = True
    for v, k, r in sorted(SIZES):
        own, theirs = [], []
        for seed in SEEDS:
            start = time.process_time()
            own.append((laid_out("alpha", [r] * v, seed=seed, block_size=k).efficiency, time.process_time() - start))
            seconds, *lines = run_r("designs.R", v, r, math.ceil(v / k), seed).splitlines()
            entries, blocks = np.array([line.split() for line in lines]).T
            theirs.append((efficiency(entries, blocks), float(seconds)))
        (E, taken), (peer_E, peer_taken) = np.array(own).mean(axis=0), np.array(theirs).mean(axis=0)
        behind = int((np.array(own)[:, 0] < np.array(theirs)[:, 0] - 1e-9).sum())
        print(f"{v:4} {k:3} {r}: {E:.6f} {taken:5.2f} | {peer_E:.6f} {peer_taken:5.2f} | {behind}", flush=True)
        as_efficient &= peer_E - 1e-9 <= E
        faster &= taken < peer_taken
    return {"at least as efficient as blocksdesign at every size": as_efficient, "and faster": faster}


def lattices() -> dict[str, bool]:
    shares = [
        laid_out("alpha", [r] * k**2, block_size=k).efficiency / resolvable_bound(k**2, r, k)
        for k in (4, 5, 6, 7, 10)
        for r in (2, 3)
    ]
    reached = [laid_out("alpha", [3] * 24, seed=seed, block_size=4).efficiency for seed in range(100)]
    print(f"square lattices: at least {min(shares):.2%} of the bound")
    print(f"24 entries in blocks of 4, 3 replicates, 100 seeds: E from {min(reached):.4f} to {max(reached):.4f}")
    return {"99% of the bound for square lattices": min(shares) >= 0.99, "0.7265 for 24, 4, 3": min(reached) >= 0.7265}


def scale() -> dict[str, bool]:
    kinship = family_kinship(2000, 40, np.random.default_rng(0))
    trials = {
        "alpha": [2] * 2000,
        "row-column": [2] * 2000,
        "augmented": [40] * 4 + [1] * 1996,
        "p-rep": [20] * 4 + [2] * 500 + [1] * 1496,
    }
    marks = {}
    for design, copies in trials.items():
        start = time.process_time()
        layouts = [laid_out(design, copies, 4, seed=site, kinship=kinship) for site in range(10)]
        taken = time.process_time() - start
        print(f"{design}, 2,000 entries with kinship at 10 sites: {taken:.0f} s, E {layouts[0].efficiency:.4f}")
        marks[f"{design} in under a minute"] = taken < 60
    return marks


def precision() -> dict[str, bool]:
    print(f"variance of a difference: foretold, and in {N_FIELDS} simulated fields (standard error)")
    ratios = []
    for field, variances in FIELDS.items():
        for name, (design, copies, n_checks) in TRIALS.items():
            layout = laid_out(design, copies, n_checks)
            is_check = np.arange(len(copies)) < n_checks
            foretold = variance_of_difference(layout, is_check, variances)
            found = simulated_variances(layout, is_check, variances, N_FIELDS, np.random.default_rng(0))
            ratios.append(found.mean() / foretold)
            error = found.std() / math.sqrt(N_FIELDS)
            print(f"{field}, {name}: {foretold:.3f}, {found.mean():.3f} ({error:.3f}), × {ratios[-1]:.3f}", flush=True)
    return {"standard errors foretold within 5%": bool(np.abs(np.sqrt(ratios) - 1).max() < 0.05)}


def relatives() -> dict[str, bool]:
    print("PEV of a difference in a GBLUP, with relatives spread against a random assignment: 10 populations")
    changes = []
    for field, variances in FIELDS.items():
        for name, (design, copies, n_checks) in TRIALS.items():
            if len(copies) < 100:
                continue
            ratios = []
            for seed in range(10):
                kinship = family_kinship(len(copies), 10, np.random.default_rng(seed))
                spread, random = (sown(laid_out(design, copies, n_checks, seed, kinship=K)) for K in (kinship, None))
                ratios.append(gblup_pev(spread, kinship, variances) / gblup_pev(random, kinship, variances) - 1)
            changes.append(np.mean(ratios))
            print(f"{field}, {name}: {changes[-1]:+.2%} ({np.std(ratios, ddof=1) / math.sqrt(10):.2%})", flush=True)
    return {"spreading relatives lowers the PEV of every design": max(changes) < 0}


def main() -> None:
    parts = {"peer": peer, "lattices": lattices, "scale": scale, "precision": precision, "relatives": relatives}
    marks: dict[str, bool] = {}
    with only_cores(1):
        laid_out("p-rep", [2] * 10 + [1] * 10, kinship=np.eye(20))
        for name in sys.argv[1:] or parts:
            marks |= parts[name]()
    conclude(marks)


if __name__ == "__main__":
    main()
