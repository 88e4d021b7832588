"""What a move of one weight costs on the Shortlists page, for 10,000 candidates and five traits."""

import os
import sys
import tempfile
from statistics import median

from streamlit.testing.v1 import AppTest

from benchmarks.common import conclude, measured
from gs_core.domain.plain import to_json
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.methods.selection.shortlist.rules import METHODS
from gs_core.methods.simulation.demos import Demo, DemoTrait
from gs_core.runtime.job_process import run_job
from gs_core.store.projects import Workspace
from pages.common.routes import SCRIPTS
from tests.support import data_spec


def main() -> None:
    traits = tuple(DemoTrait(f"trait {at}", 50, 5, 0.4, 50) for at in range(5))
    tables = Demo("", "", traits, ("A",), {"n_parents": 20, "n_families": 100, "family_size": 100}).tables()
    tables["phenotypes"] = tables["phenotypes"].sample(1500, random_state=0)
    project = Workspace().create("Benchmark")
    names = tuple(trait.name for trait in traits)
    spec = PredictionSpec(data_spec(project.files, tables), names, (ModelChoice("gblup"),))
    queue = project.workspace.queue
    run_job(queue, queue.add(project.id, None, "local", "prediction", spec.title, to_json(spec)))
    page = AppTest.from_file(SCRIPTS["shortlists"], default_timeout=300)
    page.session_state["project"] = project.id
    page.run().button[0].click().run()
    slowest = 0.0
    for method in METHODS:
        next(box for box in page.selectbox if box.label == "Index").set_value(method)
        for tab in ("List", "Plot"):
            times = []
            for weight in range(1, 6):
                page.session_state["shortlist tab"] = tab
                with measured() as cost:
                    page.slider[1].set_value(float(weight)).run()
                if page.exception or page.error:
                    sys.exit(f"The page failed under {method}.")
                times.append(cost.seconds)
            print(f"{METHODS[method]}, {tab}: {median(times):.2f} s")
            slowest = max(slowest, median(times))
    print(next(text.value for text in page.markdown if "on the list" in text.value))
    conclude({"a weight moves in under a second": slowest < 1})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["WINNOW_HOME"]:
        main()
