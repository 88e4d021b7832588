"""The plant selector, with its default settings: on simulated culling, on shuffled decisions, and on potato clones."""

import numpy as np
import pandas as pd

from benchmarks.common import DATA, conclude
from gs_core.features.data.files import FilesInMemory
from gs_core.features.families import PlantFile, SelectorSpec, run_selector
from gs_core.ingest.phenotypes.plants import PlantOptions
from gs_core.ingest.source import Source
from gs_core.methods.selection.plants.scores import ClassificationScores, verdict
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import simulate_plants

SEEDS = range(10)
SHOWN = ["error_rate", "baseline_error_rate", "auc"]


def scores(
    source: Source, traits: tuple[str, ...], options: PlantOptions, replicates: tuple[str, ...], seed: int
) -> pd.DataFrame:
    files = FilesInMemory()
    spec = SelectorSpec(PlantFile(files.add(source), options), traits, train_replicates=replicates, seed=seed)
    return run_selector(spec, files).metrics.set_index("method")


def simulated(n_trained: int, *, shuffled: bool) -> pd.DataFrame:
    """Means over the seeds, each validated on 1,000 further plants."""
    found = []
    for seed in SEEDS:
        generator = np.random.default_rng(seed)
        plants = simulate_plants(generator.normal(0.4, 0.4, n_trained + 1000), generator)
        plants["replicate"] = 1 + (plants.index >= n_trained)
        if shuffled:
            plants["decision"] = generator.permutation(plants["decision"])
        source = Source("plants.csv", plants.to_csv(index=False).encode())
        table = scores(source, CANE_TRAITS, PlantOptions(), ("1",), seed)
        beats = [ClassificationScores.from_row(row).beats_baseline for _, row in table.iterrows()]
        found.append(table[SHOWN].assign(beats_baseline=beats))
    means = pd.concat(found).groupby(level=0).mean()
    print(f"\n{n_trained} plants{', shuffled' if shuffled else ''}\n{means.round(3).to_string()}", flush=True)
    return means


def main() -> None:
    errors = {n: simulated(n, shuffled=False)["error_rate"] for n in (50, 150, 500)}
    shuffled = simulated(500, shuffled=True)
    source = Source.from_path(DATA / "potato_wisconsin" / "derived_first_year_retested.csv")
    traits = ("total.yield", "vine.maturity", "fry.color", "stand.count")
    potato = scores(source, traits, PlantOptions(roles={"retested_next_year": "decision"}), (), 0)
    print(f"\nPotato\n{potato[['plants', *SHOWN, 'auc_low', 'auc_high']].round(3).to_string()}")
    for method, row in potato.iterrows():
        print(verdict(ClassificationScores.from_row(row), method))
    marks = {f"the network errs less, trained on {n}": errors[n]["network"] < errors[n]["logistic"] for n in (150, 500)}
    at_chance = (shuffled["auc"] - 0.5).abs().max() < 0.02 and not shuffled["beats_baseline"].any()
    conclude(marks | {"on shuffled decisions neither beats chance": at_chance})


if __name__ == "__main__":
    main()
