"""How many records the screening changes in public trials that their keepers have already cleaned, and its speed.

python -m benchmarks.screening_real
"""

import time
from collections.abc import Iterator

import pandas as pd

from benchmarks.common import DATA, conclude
from gs_core.methods.trials.screening import RESCALED, SET_ASIDE, screen

MOST_SET_ASIDE = 0.005
MOST_SECONDS = 0.5
# At its third place, dry matter is near 0.46, and at the others near 19%.
IN_OTHER_UNITS = ["potato_cip_families/plots.csv, v3"]
# By file: the columns of the line, the trial and the replicate, and the traits or the first and last of them.
TRIALS: dict[str, tuple[str, str | None, str | None, slice | list[str]]] = {
    "agridat_series/barrero_maize.csv.gz": ("gen", "env", "rep", slice("daystoflower", "yield")),
    "agridat_series/damesa_maize.csv": ("gen", "site", "rep", ["yield"]),
    "agridat_series/perry_springwheat.csv": ("gen", "env", None, ["yield"]),
    "agridat_trials/burgueno_rowcol.csv": ("gen", None, "rep", ["yield"]),
    "agridat_trials/gilmour_serpentine.csv": ("gen", None, "rep", ["yield"]),
    "agridat_trials/gilmour_slatehall.csv": ("gen", None, "rep", ["yield"]),
    "agridat_trials/john_alpha.csv": ("gen", None, "rep", ["yield"]),
    "agridat_trials/kempton_slatehall.csv": ("gen", None, "rep", ["yield"]),
    "agridat_trials/stroup_nin.csv": ("gen", None, "rep", ["yield"]),
    "bamboo_families/trees.csv": ("family", "loc", "block", ["height"]),
    "barley_s2met/phenotypes.csv.gz": ("line", "trial", None, slice("GrainProtein", "TestWeight")),
    "douglas_families/trees.csv.gz": ("mum", "site", "block", slice("H02", "BR")),
    "loblolly_singlestep/phenotypes.csv": ("Genotype", None, None, ["DBH_Adj"]),
    "maize_g2f/phenotypes.csv.gz": ("line", "environment", "replicate", slice("pollen_dap", "yield_bu_ac")),
    "maize_technow/hybrids.csv": ("hybrid", None, None, ["GY", "GM"]),
    "potato_cip_families/plots.csv": ("Treatment", "Place", "Replication", slice("v1", "v5")),
    "potato_ncpt/plots.csv": ("id", "env", None, ["Yield.Mg.ha"]),
    "potato_wisconsin/plots_2015_2019.csv": ("id", "env", "block", slice("total.yield", "stand.count")),
    "potato_wisconsin/plots_2020.csv": ("id", "expt", None, slice("total.yield", "stand.count")),
    "soynam/line_means.csv": ("line", None, None, ["yield"]),
    "soynam/phenotypes.csv.gz": ("line", "environment", None, slice("height", "size")),
    "soynam/phenotypes_indiana_rowcol.csv.gz": ("line", "environment", "BLOCK", slice("height", "GDD_R8")),
    "wheat599/phenotypes.csv": ("line", None, None, slice("yield_E1", "yield_E4")),
}


def real_traits() -> Iterator[tuple[str, pd.DataFrame]]:
    """Each trait of each public trial, by name, as the table that `screen` takes."""
    for path, (line, trial, replicate, traits) in TRIALS.items():
        table = pd.read_csv(DATA / path, low_memory=False)
        columns = {"line": line, "trial": trial, "replicate": replicate}
        labels = pd.DataFrame({role: table[name].astype(str) if name else "" for role, name in columns.items()})
        for trait, values in table.loc[:, traits].items():
            yield f"{path}, {trait}", labels.assign(value=values).dropna(subset="value")


def main() -> None:
    rows = []
    for name, plots in real_traits():
        start = time.process_time()
        actions = screen(plots).findings["action"]
        seconds = time.process_time() - start
        counts = {"set aside": (actions == SET_ASIDE).sum(), "rescaled": (actions == RESCALED).sum()}
        rows.append({"trait": name, "records": len(plots), **counts, "seconds": seconds})
    table = pd.DataFrame(rows).set_index("trait")
    table["share"] = table["set aside"] / table["records"]
    print(table.to_string(formatters={"share": "{:.3%}".format, "seconds": "{:.2f}".format}))
    print(f"{table['set aside'].sum():,} of {table['records'].sum():,} records in {len(table)} traits are set aside")
    conclude(
        {
            f"under {MOST_SET_ASIDE:.1%} of every trait is set aside": table["share"].max() < MOST_SET_ASIDE,
            "only a trial in other units is rescaled": list(table.index[table["rescaled"] > 0]) == IN_OTHER_UNITS,
            f"every trait takes under {MOST_SECONDS} s": table["seconds"].max() < MOST_SECONDS,
        }
    )


if __name__ == "__main__":
    main()
