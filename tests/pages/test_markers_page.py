from gs_core.domain.plain import from_json
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.simulation.soybean import SoybeanDemo
from gs_core.runtime.job_process import run_job
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.pages.driver import labelled, visit
from tests.support import data_spec, shortlist_spec


def on_tab(name):
    page = visit("markers")
    page.session_state["markers tab"] = name
    assert not page.run().exception and not page.error
    page.session_state["markers tab"] = name
    return page


def test_without_a_map_it_says_so(project, tables):
    project.confirm_data(data_spec(project.files, tables))
    assert "No map yet" in visit("markers").subheader[0].value


def test_a_finding_becomes_a_rule_a_fixed_effect_and_a_comparison(project):
    tables = SoybeanDemo("", "", blocks_on_a_chromosome=3).tables()
    create_shortlist(project, "List", shortlist_spec(project, tables, traits=("yield",)))
    labelled(visit("markers").button, "Start").click().run()
    run_job(project.workspace.queue, project.jobs()[0])
    for tab in ("Block importance", "Genes", "Linkage"):
        assert labelled(on_tab(tab).tabs, tab).children

    labelled(on_tab("A block").button, "Must carry").click().run()
    (rule,) = shortlists_of(project)[0].spec.required
    assert rule.name.startswith("B19-") and any("Must carry" in own.value for own in visit("shortlists").caption)

    labelled(on_tab("Association").button, "Fix in GBLUP").click().run()
    labelled(visit("train").button, "Start training").click().run()
    spec = from_json(PredictionSpec, project.jobs()[0].spec)
    assert spec.models[0].name == "gblup-fixed" and spec.fixed_markers[0].startswith("Gm19")

    labelled(on_tab("For prediction").button, "Compare").click().run()
    validation = from_json(PredictionSpec, project.jobs()[0].spec).validation
    assert (validation.n_folds, validation.repeats, validation.all_predictors) == (5, 10, True)
