"""What a card says once units, names, checks and the inputs of derived traits have changed."""

import pandas as pd
import pytest

from gs_core.domain.errors import InputError
from gs_core.features.data import (
    DerivedTrait,
    Exclusions,
    NamedChecks,
    TraitUnit,
    TrialsLeftOut,
    deriving,
    gene_calls,
    unit_in_run,
)
from gs_core.features.lines import Card, Run
from gs_core.features.prediction import ModelChoice, PredictionSpec, run_prediction
from gs_core.features.seasons import CheckChoice
from gs_core.features.shortlists.alleles import known_genes_of
from gs_core.methods.catalogue import DEFAULT
from tests.features.test_lines import by_trial, confirm, seasons_run, sources, state
from tests.lines import CHECKS, FILES, PLOTS
from tests.support import data_spec, library_of, quick


@pytest.fixture
def programme(project):
    confirm(project)
    state(project, NamedChecks(CHECKS))
    return project


def prediction_run(project, model):
    spec = PredictionSpec(sources(project).plots.data, ("yield",), (model,))
    return {"yield": Run("Training", run_prediction(spec, project.files))}


@pytest.mark.parametrize(
    ("before", "factor", "after", "wanted"),
    [
        ("t/ha", 1000, "kg/ha", "t/ha"),
        ("t/ha", 1000, None, "t/ha"),
        (None, 1000, "kg/ha", ""),
        ("kg/ha", 1000, "kg/ha", ""),
        ("t/ha", 1, "dt/ha", "dt/ha"),
    ],
)
def test_a_runs_values_keep_their_own_unit(programme, before, factor, after, wanted):
    state(programme, *([TraitUnit("yield", before)] if before else []))
    runs = seasons_run(programme)
    confirm(programme, phenotypes=PLOTS.assign(**{"yield": PLOTS["yield"] * factor}).iloc[1:])
    state(programme, *([TraitUnit("yield", after)] if after else []))
    assert Card("A-1", sources(programme, seasons=runs)).values()["Unit"].item() == wanted


def test_a_unit_does_not_pass_to_the_values_of_another_formula(programme):
    state(programme, DerivedTrait("double", '2 * "yield"'), TraitUnit("double", "t/ha"))
    earlier = sources(programme).plots.data
    assert unit_in_run(sources(programme).facts, earlier, "double") == "t/ha"
    state(programme, DerivedTrait("double", '2000 * "yield"'), TraitUnit("double", "kg/ha"))
    assert unit_in_run(sources(programme).facts, earlier, "double") == ""


def test_a_renamed_line_keeps_its_laboratory_calls_and_stray_calls_are_noted(programme):
    renamed = {kind: FILES[kind].replace("A-1", "Aurora") for kind in ("phenotypes", "genotypes", "pedigree")}
    confirm(programme, **renamed, known_genes=pd.DataFrame({"line": ["A-1", "A2"], "Lr34": "present"}))
    now = sources(programme)
    card = Card("Aurora", now)
    assert (card.genes()["Call"].item(), card.gene_notes()) == ("carries", [])
    assert gene_calls(now.dataset, ["Aurora"], now.facts.line_name)["state"].item() == "carries"
    assert known_genes_of(library_of(programme)).least.at["Aurora", "Lr34"] == 1
    (note,) = Card("A-2", now).gene_notes()
    assert "A2" in note.worded("page") and "A-1" not in note.worded("page")


def test_a_derived_trait_is_noted_wherever_an_input_does_not_count(project):
    is_slip = PLOTS.eval("line == 'A-1' and year == 2021 and location == 'North' and replicate == 1")
    confirm(project, phenotypes=PLOTS.assign(**{"yield": PLOTS["yield"].mask(is_slip, 999)}))
    own = sources(project).dataset.phenotypes.plots.query("line == 'A-1' and location == 'South'")
    excluded = Exclusions("yield", (own.query("year == 2021").index[0],))
    left_out = TrialsLeftOut((own.query("year == 2022")["trial"].iloc[0],), "yield", "Hail")
    state(project, DerivedTrait("double", '2 * "yield"'), excluded, left_out)
    card = Card("A-1", sources(project))
    assert list(by_trial(card.plot_means("double"))["Note"]) == [
        "1 plot has no value: an input is set aside as a gross error.",
        "1 plot is excluded.",
        "",
        'Trial left out for yield ("Hail").',
    ]
    notes = [note.worded("page") for note in card.plots()["Note"] if note]
    assert len(notes) == 4 and sum("double" in note for note in notes) == 2


def test_predictions_are_set_against_the_chosen_checks(programme):
    runs = prediction_run(programme, quick("gblup"))
    gebv = runs["yield"].result.ranking.set_index("line")["gebv"]
    choice = CheckChoice({"yield": ("B-1",)})
    for seasons in ({}, seasons_run(programme)):
        card = Card("A-1", sources(programme, predictions=runs, seasons=seasons, check_choice=choice))
        assert card.predictions[0]["Over the checks"].item() == pytest.approx(gebv["A-1"] - gebv["B-1"])
    assert card.has_genomic_predictions


def test_a_renamed_trial_has_one_row(programme):
    runs = seasons_run(programme)
    before = Card("A-1", sources(programme, seasons=runs)).adjusted_means("yield")
    confirm(programme, phenotypes=PLOTS.replace("North", "Ames"))
    card = Card("A-1", sources(programme, seasons=runs))
    after = card.adjusted_means("yield")
    assert list(after["Mean"]) == list(before["Mean"]) and set(after["Location"]) == {"Ames", "South"}
    assert card.has_every_trial_adjusted("yield")


def test_without_markers_lines_and_whole_families_are_ranked_apart(project):
    is_family = PLOTS["line"].isin(["A-1", "B-1"])
    families = PLOTS[is_family].assign(year=lambda rows: rows["year"] - 2, line=lambda rows: rows["line"].str[0])
    plots = pd.concat([families.assign(family=families["line"]), PLOTS])
    crosses = pd.DataFrame({"line": ["A", "B"], "mother": "Mother", "father": ["Gold", "[x]"]})
    pedigree = pd.concat([FILES["pedigree"], crosses])
    project.confirm_data(data_spec(project.files, {"phenotypes": plots, "pedigree": pedigree}))
    now = sources(project, predictions=prediction_run(project, ModelChoice(DEFAULT)))
    ranks = {line: Card(line, now).predictions[0]["Rank"].item() for line in ("A", "B", "A-1", "Mother")}
    assert {ranks["A"], ranks["B"]} == {"1 of 2 families", "2 of 2 families"}
    assert ranks["A-1"].endswith(f" of {PLOTS['line'].nunique()}") and ranks["Mother"] == ""
    assert not Card("A-1", now).has_genomic_predictions


def test_a_formulas_error_does_not_suggest_its_own_trait(programme):
    now = sources(programme)
    with pytest.raises(InputError) as error:
        deriving("sugar", "yeild * 2", now.dataset.phenotypes, now.facts)
    worded = error.value.message.worded("page")
    assert "yield" in worded and "sugar" not in worded
