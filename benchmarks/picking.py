"""What the Families page does for a field list, as a process that `large` can measure."""

import sys
import time
from pathlib import Path

import pandas as pd

from gs_core.domain.plain import from_json
from gs_core.features.common.spreadsheets import csv_bytes
from gs_core.features.families import MEASURED, SelectorResult, SelectorSpec
from gs_core.methods.selection.plants.picking import CullingRule, PickingRules, pick_plants
from gs_core.store.projects import Workspace

if __name__ == "__main__":
    root, run, out = sys.argv[1:]
    (project,) = (workspace := Workspace(Path(root))).projects()
    job = workspace.queue.get(run)
    plants = from_json(SelectorSpec, job.spec).plants.read(project.files)
    start = time.perf_counter()
    scores = project.result(job, SelectorResult).summary.selectors[MEASURED].score(plants, "network")
    quotas = pd.Series(5, plants.labels["family"].unique())
    picks = pick_plants(plants, scores, quotas, PickingRules((CullingRule("smut", most=0),), reallocate=True))
    print(f"  scoring and picking alone, as after a click: {time.perf_counter() - start:.1f} s")
    Path(out).write_bytes(csv_bytes(picks[picks["picked"]]))
