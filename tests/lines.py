"""A tiny programme for lines' cards: two families and two checks, in two years at two locations."""

from itertools import product

import numpy as np
import pandas as pd

CHECKS = ("Gold", "Silver")
FAMILY_A = [f"A-{number}" for number in range(1, 7)]
FAMILY_B = [f"B-{number}" for number in (1, 2, 3, 4, 10)]
LINES = [*CHECKS, *FAMILY_A, *FAMILY_B]

_random = np.random.default_rng(1)
PLOTS = pd.DataFrame(
    product((2021, 2022), ("North", "South"), (1, 2), LINES), columns=["year", "location", "replicate", "line"]
)
_merits = pd.Series(_random.normal(50, 4, len(LINES)), LINES)
PLOTS["yield"] = (PLOTS["line"].map(_merits) + _random.normal(0, 2, len(PLOTS))).round(2)
_parents = [
    *((line, "Mother", "Gold") for line in FAMILY_A),
    *((line, "Mother", "[x]") for line in FAMILY_B),
    ("Mother", "Élan", "**Bold** <b>one</b>"),
]
_genotyped = pd.Index([*LINES, "Only marked"], name="line")
FILES = {
    "phenotypes": PLOTS,
    "pedigree": pd.DataFrame(_parents, columns=["line", "mother", "father"]),
    "genotypes": pd.DataFrame(_random.integers(0, 3, (len(_genotyped), 60)), _genotyped).add_prefix("M").reset_index(),
    "known_genes": pd.DataFrame({"line": ["A-1", "Gold"], "Lr34": ["present", "absent"]}),
}
