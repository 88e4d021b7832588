"""Realised gain against the truth of simulated programmes, and its time and memory on a large one.

Run as `python -m benchmarks.seasons_gain [RUNS]`. With 0 runs, only the large programme is timed.
"""

import resource
import sys
import time

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.methods.seasons.gain import realised_gain
from gs_core.methods.simulation.seasons import Design, Stage, simulate_seasons

SCENARIOS = {
    "three checks": Design(),
    "no gain, rising years": Design(gain=0, year_trend=0.8),
    "two checks": Design(n_checks=2),
    "five checks, a trial for each stage": Design(n_checks=5, trial_per_stage=True),
    "replaced checks": Design(check_turnover=2),
    "one location": Design(stages=(Stage(100, 1, 2), Stage(20, 1, 3), Stage(6, 1, 4))),
    "strong selection": Design(stages=(Stage(200, 1, 1), Stage(10, 4, 2), Stage(3, 6, 3))),
    "tested once": Design(stages=(Stage(60, 4, 2),)),
    "checks not named": Design(named_checks=False),
    "no checks": Design(n_checks=0),
    "selection on markers too": Design(insight=1),
    "declining checks": Design(check_decay=0.25),
}
LARGE = Design(stages=(Stage(1000, 30, 1), Stage(130, 30, 1), Stage(30, 30, 2)))


def one_run(design: Design, seed: int) -> pd.DataFrame:
    """Score each estimator and each reading of the range. Every second programme comes without its errors."""
    seasons = simulate_seasons(np.random.default_rng(seed), design)
    cells = seasons.cells()
    gain = realised_gain(cells.assign(error=np.nan) if seed % 2 else cells)
    table = gain.estimates.set_index("method")[["slope", "low", "high"]]
    ranges = {
        "range": (np.nan, gain.low, gain.high),
        "all intervals": (np.nan, table["low"].min(), table["high"].max()),
        "slopes alone": (np.nan, table["slope"].min(), table["slope"].max()),
    }
    table = pd.concat([table, pd.DataFrame.from_dict(ranges, orient="index", columns=table.columns)])
    truth = seasons.true_gain
    holds = (table["low"] <= truth) & (truth <= table["high"])
    return pd.DataFrame({"bias": table["slope"] - truth, "holds": holds, "width": table["high"] - table["low"]})


def main() -> None:
    n_runs = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    cells = simulate_seasons(np.random.default_rng(0), LARGE).cells()
    start = time.perf_counter()
    realised_gain(cells)
    seconds = time.perf_counter() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{len(cells):,} cells: {seconds:.0f} s, {gigabytes:.2f} GB", flush=True)
    passed = {"under 40 s": seconds < 40, "under 1.5 GB": gigabytes < 1.5}
    for name, design in SCENARIOS.items() if n_runs else ():
        scores = pd.concat(one_run(design, seed) for seed in range(n_runs)).groupby(level=0, sort=False).mean()
        print(f"\n{name}\n{scores.round(3)}", flush=True)
        if not design.check_decay:
            passed[name] = scores.loc["range", "holds"] >= 0.85
    conclude(passed)


if __name__ == "__main__":
    main()
