"""The scan beside GEMMA's, and the time of blocks, on the SoyNAM line means. It needs gemma on PATH."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import public_sets
from benchmarks.common import conclude, measured
from benchmarks.public_sets import FILES
from gs_core.features.data.dataset import load_dataset
from gs_core.features.markers import MarkersSpec, run_markers
from gs_core.features.markers.blocks_run import run_blocks
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.genetics.ld_blocks import BlockRules


def main() -> None:
    if not (gemma := shutil.which("gemma")):
        sys.exit("This benchmark needs gemma on PATH.")
    data = public_sets.mapped("SoyNAM")
    dataset = load_dataset(data, FILES)
    # The barley takes the compilation, and SoyNAM's files are read once beforehand.
    run_blocks(public_sets.mapped("barley"), BlockRules(), FILES)
    run_blocks(data, BlockRules("windows", window=200), FILES)
    with measured() as blocks:
        n_blocks = run_blocks(data, BlockRules(), FILES).summary.blocks
    spec = MarkersSpec(PredictionSpec(data, ("yield",), ()), with_blocks=False, leave_out=False)
    with measured() as ours:
        found = run_markers(spec, FILES).markers.set_index("marker")
    with measured() as leaving_out:
        run_markers(replace(spec, leave_out=True), FILES)
    records, markers = dataset.phenotypes.records_of("yield"), dataset.inputs(data.markers).markers
    lines = markers.select(records["line"])
    with tempfile.TemporaryDirectory() as name:
        folder, dosages = Path(name), pd.DataFrame((lines.centred() + markers.panel.means).T, markers.panel.markers)
        dosages.set_axis(pd.MultiIndex.from_product([dosages.index, ["A"], ["B"]])).round(4).to_csv(
            folder / "calls", header=False
        )
        np.savetxt(folder / "values", records["value"])
        np.savetxt(folder / "kinship", lines.products(lines) / markers.scale, "%.6f")
        command = [gemma, "-g", "calls", "-p", "values", "-k", "kinship", "-lmm", "1", "-maf", "0", "-o", "scan"]
        with measured() as theirs:
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        peer = pd.read_csv(folder / "output" / "scan.assoc.txt", sep="\t", index_col="rs")
    r = np.log10(peer["p_wald"]).corr(np.log10(found["p_value"]))
    print(f"{len(peer):,} markers: {ours.seconds:.1f} s, or {leaving_out.seconds:.1f} s leaving out chromosomes")
    print(f"GEMMA: {theirs.seconds:.1f} s, r of -log10 p {r:.6f}; {n_blocks:,} blocks: {blocks.seconds:.1f} s")
    conclude(
        {
            "r is 0.999": r >= 0.999,
            "as fast as GEMMA": ours.seconds <= theirs.seconds,
            "blocks in 10 s": blocks.seconds < 10,
        }
    )


if __name__ == "__main__":
    main()
