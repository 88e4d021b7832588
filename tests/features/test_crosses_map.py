"""Crosses do not follow a map that the calls contradict."""

import numpy as np
import pandas as pd

from tests.cheap_panels import programme
from tests.support import winnow


def test_a_shuffled_map_gives_no_cross_an_sd(tmp_path, capsys):
    made = programme(size=40, dense_sibs=40, n_markers=400)
    values = made.truth @ np.random.default_rng(0).normal(size=400)
    made.genotypes.to_frame().to_csv(tmp_path / "genotypes.csv")
    pd.DataFrame({"line": made.genotypes.lines, "yield": values + 500}).to_csv(tmp_path / "phenotypes.csv", index=False)
    flags = [part for kind in ("genotypes", "phenotypes", "map") for part in (f"--{kind}", tmp_path / f"{kind}.csv")]
    shuffled = made.map.assign(marker=made.map["marker"].sample(frac=1, random_state=0).to_numpy())
    for is_right, places in ((True, made.map), (False, shuffled)):
        places.to_csv(tmp_path / "map.csv", index=False)
        assert (
            winnow("crosses", *flags, "--trait", "yield", "--top", 5, "--model", "gblup", "--out", tmp_path / "out")
            == 0
        )
        assert set(pd.read_csv(tmp_path / "out/crosses.csv")["sd"].notna()) == {is_right}
        assert ("contradict the map" in capsys.readouterr().err) != is_right
