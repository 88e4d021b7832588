from gs_core.domain.plain import from_json
from gs_core.features.markers import Annotation, MarkersSpec
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.simulation.soybean import SoybeanDemo
from gs_core.runtime.job_process import run_job
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.pages.driver import labelled, visit
from tests.support import data_spec, finished, shortlist_spec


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
    for tab in ("Block importance", "Genes", "Linkage disequilibrium"):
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


def test_a_run_without_blocks_shows_its_windows_and_an_unreadable_annotation_is_not_kept(project, mapped):
    project.confirm_data(data := data_spec(project.files, mapped))
    finished(project, MarkersSpec(PredictionSpec(data, ("yield",), ()), with_blocks=False, bayes=True))
    page = visit("markers")
    assert "variance_share" in labelled(page.radio, "Test").set_value("All markers at once").run().dataframe[0].value

    def upload_genes(name, text):
        page.session_state["markers tab"] = "Genes"
        page.run().file_uploader[0].upload(name, text.encode(), "text/plain")
        page.session_state["markers tab"] = "Genes"
        assert not page.run().exception
        return project.draft("annotation", Annotation).genes.name

    assert upload_genes("good.gff3", "##gff-version 3\n1\t.\tgene\t10\t90\t.\t+\t.\tID=g1\n") == "good.gff3"
    assert upload_genes("bad.gff3", "no genes here\n") == "good.gff3"
    assert "bad" in page.error[0].value

    page.file_uploader[1].upload("terms.csv", b"gene,term\ng1,GO:0000001\n", "text/csv")
    kept = []
    for button in (None, "Remove the GO terms", "Remove the genes"):
        if button:
            labelled(page.button, button).click()
        page.session_state["markers tab"] = "Genes"
        page.run()
        annotation = project.draft("annotation", Annotation)
        kept.append((bool(annotation.genes), bool(annotation.terms)))
    assert kept == [(True, True), (True, False), (False, False)]
