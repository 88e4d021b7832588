"""Train, Results, Markers and Crosses in Portuguese, with the models and tabs that the usual project lacks."""

import pytest

from gs_core.domain.language import read_by, reader_for
from gs_core.domain.messages import tr
from gs_core.domain.plain import from_json
from gs_core.features.crosses import CrossesSpec
from gs_core.features.data import load_dataset
from gs_core.features.prediction import PredictionSpec, Validation, catalogue_table, model_offer
from gs_core.features.prediction.stored_words import component_title, fold_title, probability_title, region_title
from gs_core.methods.catalogue import ENTRIES, ModelKey
from gs_core.methods.catalogue.settings import CHOICE_WORDS, Choice
from tests.foreign_words import foreign_words, texts_on, words_in
from tests.pages.driver import every_tab, labelled, visit
from tests.support import data_spec, finished, quick, series_tables, small_files, small_hybrids

PORTUGUESE = reader_for("pt-BR")


@pytest.mark.parametrize(
    ("tables", "models", "choices"),
    [
        (small_files, ["bayes-c", "pnn"], {"validation": Validation(n_folds=2, curves=True)}),
        (small_hybrids, ["hybrid"], {"validation": Validation("new-parents", n_folds=3)}),
        (series_tables, ["cross-attention"], {}),
        (series_tables, ["reaction-norm"], {"validation": Validation("replay")}),
    ],
)
def test_the_tabs_of_special_models_have_no_english(project, tables, models, choices):
    tables = tables()
    project.confirm_data(data := data_spec(project.files, tables))
    finished(project, PredictionSpec(data, ("yield",), tuple(map(quick, models)), **choices))
    cells = [cell for table in tables.values() for cell in table.select_dtypes(exclude="number").stack().unique()]
    users_words = words_in(" ".join(map(str, cells))) | {"yield"}
    pages = (page for model in models for page in every_tab("results", locale="pt-BR", model=model))
    # AppTest formats the chosen options again, outside the page's thread.
    with read_by(PORTUGUESE):
        texts = {text for page in pages for text in texts_on(page)}
    assert foreign_words(texts, "pt_BR", users_words) == {}


@pytest.mark.parametrize(
    ("route", "button", "kind"),
    [("train", "Start training", PredictionSpec), ("crosses", "Predict crosses", CrossesSpec)],
)
def test_a_run_launched_in_portuguese_is_stored_as_in_english(project, tables, route, button, kind):
    project.confirm_data(data_spec(project.files, tables))
    stored = []
    for locale in ("pt-BR", "en-US"):
        with read_by(reader_for(locale)):
            labelled(visit(route, locale=locale).button, tr(button)).click().run()
        (job,) = [job for job in project.jobs() if job.active]
        stored.append((job.title, from_json(kind, job.spec)))
        project.cancel(job)
    assert stored[0] == stored[1]


@pytest.mark.parametrize("search", ["floresta aleatória", "FLORESTA aleatoria", "random forest"])
def test_the_catalogue_is_searched_in_the_readers_words_or_by_an_english_title(project, tables, search):
    offer = model_offer(load_dataset(data_spec(project.files, tables), project.files), ("yield",))
    with read_by(PORTUGUESE):
        assert "Floresta aleatória" in set(catalogue_table(offer, search)["model"])
        assert catalogue_table(offer, "relatives").empty


def test_a_variants_name_is_stored_once_for_all_languages():
    with read_by(PORTUGUESE):
        name = ModelKey("random-forest", predictors="haplotypes", weather=False).name_message
        assert name.worded("page") == "Floresta aleatória, com alelos de haplótipos, sem clima"
    assert name.worded("page") == "Random forest, on haplotype alleles, no weather"


def test_every_choice_of_a_setting_has_words():
    choices = {name for entry in ENTRIES for own in entry.settings if isinstance(own, Choice) for name in own.choices}
    assert choices == set(CHOICE_WORDS)


@pytest.mark.parametrize(
    ("title_of", "stored", "portuguese"),
    [
        (component_title, "additive × place and time", "aditiva × lugar e época"),
        (component_title, "Gaussian 0.5", "gaussiana 0,5"),
        (component_title, "spectra.csv", "spectra.csv"),
        (probability_title, "probability of top 30%", "probabilidade de 30% superiores"),
        (fold_title, "trained 3", "treinadas 3"),
        (fold_title, "Results", "Results"),
        (region_title, "2B (1 of 7)", "2B (1 de 7)"),
        (region_title, "m1 to m9", "m1 a m9"),
    ],
)
def test_a_stored_name_is_translated_unless_it_is_the_users(title_of, stored, portuguese):
    assert title_of(stored) == stored
    with read_by(PORTUGUESE):
        assert title_of(stored) == portuguese
