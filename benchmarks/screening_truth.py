"""What bad records cost a ranking once they are screened, and how often families that do not differ get quotas.

python -m benchmarks.screening_truth
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.features.data.files import DataSpec, FilesInMemory, PhenotypeFile
from gs_core.features.families import FamiliesSpec, run_families
from gs_core.features.trials import TrialsSpec, run_trials
from gs_core.ingest.source import Source
from gs_core.methods.trials.corrections import Adjustment

SEEDS, NULL_SEEDS = range(1000, 1020), range(2000, 2200)
MOST_LOSS = 0.03
FAULTS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "clean": lambda plots: plots["yield"],
    "2% of plots typed as 0": lambda plots: plots["yield"].mask(plots["draw"] < 0.02, 0),
    "1% of plots typed as 999": lambda plots: plots["yield"].mask(plots["draw"] < 0.01, 999),
    "one record ten times too large": lambda plots: plots["yield"].mask(plots.index == 7, 10 * plots["yield"]),
    "one site in kg/ha": lambda plots: plots["yield"].mask(plots["site"] == 0, 1000 * plots["yield"]),
}


def simulate(seed: int, entry: str, shape: tuple[int, int, int, int], sd: float) -> tuple[pd.DataFrame, pd.Series]:
    """Records of sites × replicates × entries × plants, of which a site sows four entries in five, and the truth."""
    generator = np.random.default_rng(seed)
    n_sites, _, n_entries, n_plants = shape
    truth = generator.normal(0, sd, n_entries)
    plot_effects = generator.normal(0, 1.5, (*shape[:3], 1))
    plant_effects = generator.normal(0, 2, shape) if n_plants > 1 else 0
    records = pd.MultiIndex.from_product(map(range, shape), names=["site", "rep", entry, "plant"]).to_frame(index=False)
    records["yield"] = 8 + 0.4 * (records["site"] + (truth[:, None] + plot_effects + plant_effects).ravel())
    records["draw"] = np.repeat(generator.random(plot_effects.size), n_plants)
    sown = generator.random((n_sites, n_entries)) < 0.8
    records = records[sown[records["site"], records[entry]]].reset_index(drop=True)
    return records if n_plants > 1 else records.drop(columns="plant"), pd.Series(truth).rename(index=str)


def as_file(records: pd.DataFrame, files: FilesInMemory) -> DataSpec:
    content = records.drop(columns="draw").round(2).to_csv(index=False).encode()
    return DataSpec(phenotypes=(PhenotypeFile(files.add(Source("plots.csv", content))),))


def effects(records: pd.DataFrame, *, screened: bool) -> pd.Series:
    """By name, the BLUPs of the families or lines."""
    files = FilesInMemory()
    data = as_file(records, files)
    if "family" in records:
        families = run_families(FamiliesSpec(data, ("yield",), screened=screened), files).families
        return families.set_index("family")["effect"]
    entries = run_trials(TrialsSpec(data, "yield", Adjustment(screened=screened)), files).entries
    return entries.set_index("entry")["blup"]


def accuracies(entry: str, shape: tuple[int, int, int, int]) -> pd.DataFrame:
    """By fault: the mean r with the truth, screened and as typed, and the worst loss of any seed."""
    rows = []
    for seed in SEEDS:
        records, truth = simulate(seed, entry, shape, sd=1)
        for fault, spoil in FAULTS.items():
            spoilt = records.assign(**{"yield": spoil(records)})
            found = [np.nan_to_num(effects(spoilt, screened=screened).corr(truth)) for screened in (True, False)]
            rows.append((seed, fault, *found))
    table = pd.DataFrame(rows, columns=["seed", "fault", "screened", "as typed"])
    table["loss"] = table.groupby("seed")["screened"].transform("first") - table["screened"]
    return table.groupby("fault", sort=False).agg({"screened": "mean", "as typed": "mean", "loss": "max"})


def share_with_quotas(sd: float) -> float:
    """The share of simulated trials of 40 families in which the families are found to differ."""
    found = []
    for seed in NULL_SEEDS:
        files = FilesInMemory()
        data = as_file(simulate(seed, "family", (1, 3, 50, 6), sd)[0], files)
        found.append(run_families(FamiliesSpec(data, ("yield",)), files).summary.families_differ)
    return float(np.mean(found))


def main() -> None:
    marks = {}
    for entry, shape in (("line", (3, 2, 150, 1)), ("family", (3, 2, 60, 6))):
        table = accuracies(entry, shape)
        print(f"By {entry}\n{table.round(3).to_string()}\n")
        # A single seed may lose more, since a lost plot takes its information with it.
        mean_losses = table.at["clean", "screened"] - table["screened"]
        marks[f"by {entry}, no fault costs over {MOST_LOSS} on average"] = bool(mean_losses.max() <= MOST_LOSS)
    alike, different = share_with_quotas(sd=0), share_with_quotas(sd=1)
    print(f"Quotas are set in {alike:.1%} of trials with no family variance, and in {different:.1%} with some")
    conclude(marks | {"families that do not differ get quotas in under 8% of trials": alike < 0.08})


if __name__ == "__main__":
    main()
