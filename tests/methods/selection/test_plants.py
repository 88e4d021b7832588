import io

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.messages import Message
from gs_core.features.common.spreadsheets import csv_bytes, excel_bytes
from gs_core.features.data.files import FilesInMemory
from gs_core.features.families import (
    PlantFile,
    PlantFiles,
    SelectorResult,
    SelectorSpec,
    run_selector,
    unscored_notes,
)
from gs_core.features.families.selector_run import scores_of_choice
from gs_core.ingest.phenotypes.plants import PlantOptions, plant_roles, read_plants
from gs_core.ingest.tables.table import TableOptions
from gs_core.methods.selection.plants.network import NetworkSettings
from gs_core.methods.selection.plants.picking import CullingRule, PickingRules, pick_plants, quota_balance
from gs_core.methods.selection.plants.sheet import CANE_TRAITS, labelled_as_in_trial, scoring_sheet
from gs_core.methods.simulation.cane import simulate_plants
from tests.refusals import refused, said
from tests.support import source


def read(content, **options):
    return read_plants(source(content), PlantOptions(**options))


@pytest.fixture
def seedlings():
    plants = simulate_plants(np.full(160, 0.5), np.random.default_rng(0))
    return plants.assign(family=plants.index // 20, rep=plants.index % 4, plant=plants.index // 4 % 5)


def trained(table, **choices):
    files = FilesInMemory()
    quick = {"network": NetworkSettings((4,), 20, 1), "n_folds": 3}
    return run_selector(SelectorSpec(PlantFile(files.add(source(table))), CANE_TRAITS, **quick | choices), files)


def test_a_blank_is_undecided_and_ticks_overrule_the_file():
    text = (
        "Family;Plant;Height;Cracks;Selected\nA;1;2,5;None;Yes\nA;2;2,1;Few ;\nA;3;1,9;few;NO\nA;4;;;\nB;1;2;few;1,0\n"
    )
    plants = read(text)
    assert plants.decisions.fillna(-1).tolist() == [1, -1, 0, 1]
    assert plants.traits.to_numpy().tolist() == [[2.5, "none"], [2.1, "few"], [1.9, "few"], [2, "few"]]
    ticks = dict(zip(plants.labels.index, [None, False], strict=False))
    assert read(text, ticks=ticks).decisions.fillna(-1).tolist() == [-1, 0, 0, 1]


@pytest.mark.parametrize(
    ("rows", "id", "values"),
    [
        ("a,1,x\nb,2,1", "plants.unclear_decision", {"row": 2, "column": "decision", "cell": "x"}),
        ("a,1,-1\nb,2,1", "plants.unclear_decision", {"cell": "-1"}),
        ("a,1,0\na,2,1", "plants.contrary_decisions", {"row": 2, "other_row": 3}),
        ("a,1,0\nb,2o,1\nc,3,1", "cell.faulty", {"cell": "2o", "fault": Message("number.unreadable")}),
        ("a,,0\nb,2.6 m,1\nc,3m,1", "cell.faulty", {"row": 3, "cell": "2.6 m", "fault": Message("number.with_unit")}),
        ("a,2,0\nb,260 CM,1", "cell.faulty", {"cell": "260 CM", "fault": Message("number.with_unit")}),
        ("a,1,0\n,2,1", "cell.blank_label", {"row": 3, "column": "id"}),
    ],
)
def test_unclear_records_are_refused(rows, id, values):
    with refused(id, **values):
        read(f"id,height,decision\n{rows}\n")


@pytest.mark.parametrize("classes", [["1 low", "2 medium", "3 high"], ["under 2 m", "2 m", "over 2 m"]])
def test_classes_with_numbers_in_their_names_stay_classes(classes):
    assert read(pd.DataFrame({"id": list("abc"), "height": classes})).traits["height"].tolist() == classes


@pytest.mark.parametrize("save", [csv_bytes, lambda table: excel_bytes({"sheet": table})])
def test_a_filled_scoring_sheet_reads_back(save):
    plots = pd.DataFrame({"environment": "N", "replicate": ["1", "2", "1"], "family": ["=A1", "=A1", "007"]})
    sheet = scoring_sheet(plots.assign(experiment="", block="", plot=""), 2, ["height", "bud"])
    assert list(sheet) == ["site", "replicate", "family", "plant", "height", "bud", "decision"]
    plants = read(save(sheet.assign(height=np.arange(6.0), decision=["select", None, "discard"] * 2)))
    assert plants.labels["family"].value_counts().to_dict() == {"=A1": 4, "007": 2}
    assert (list(plants.records), plants.decisions.count()) == (["height"], 4)


def trial_plots(families, plots):
    labels = {"environment": "N", "experiment": "", "replicate": "1", "block": ""}
    return pd.DataFrame(labels | {"plot": plots, "family": families})


def through_excel(sheet):
    """Like Excel, pandas makes numbers of the labels in a CSV."""
    return pd.read_csv(io.BytesIO(csv_bytes(sheet)))


def test_a_sheet_that_lost_its_zeros_matches_its_families_plots_and_ticks():
    plots = trial_plots(["010", "100", "007"], ["01", "02", "03"])
    recorded = plots.assign(plant="001")
    sheet = scoring_sheet(plots, recorded, ["height"]).assign(height=2.5)
    intact = read(sheet)
    ticks = {intact.labels.index[0]: True, intact.labels.index[2]: False}
    plants = read(through_excel(sheet), ticks=ticks)
    assert plants.labels["family"].tolist() == ["10", "100", "7"]
    assert plants.decisions.fillna(-1).tolist() == [1, -1, 0]
    plants = labelled_as_in_trial(plants, plots, recorded)
    assert plants.labels.to_numpy().tolist() == intact.labels.to_numpy().tolist()
    scores = pd.DataFrame({"probability": 0.9, "doubt": ""}, index=plants.labels.index)
    picks = pick_plants(plants, scores, pd.Series({"010": 1, "100": 0, "007": 1}), PickingRules())
    assert picks["reason"].tolist() == [
        Message("picking.in_quota"),
        Message("picking.no_quota"),
        Message("picking.discarded"),
    ]


@pytest.mark.parametrize(
    ("in_trial", "in_file", "is_ambiguous"),
    [
        (["010", "0010"], ["10"], True),
        (["010", "10"], ["10"], True),
        (["010", "10"], ["010", "10"], False),
        (["010", "10", "007"], ["007", "10"], False),
        (["010"], ["010", "10"], False),
        (["F010"], ["F10"], False),
    ],
)
def test_families_that_differ_in_zeros_are_never_guessed(in_trial, in_file, is_ambiguous):
    plants = read(pd.DataFrame({"family": in_file, "plant": 1, "height": 2.5}))
    plants = labelled_as_in_trial(plants, trial_plots(in_trial, ""), None)
    assert plants.labels["family"].tolist() == in_file
    assert len(plants.notes) == len(said(plants.notes, "sheet.zeros_ambiguous", label="10")) == int(is_ambiguous)


def test_a_tick_that_fits_two_plants_is_not_applied():
    before = read("id,height\n010,2\n0010,3\n")
    plants = read("id,height\n10,2\n11,3\n", ticks=dict(zip(before.labels.index, [True, False], strict=True)))
    assert plants.decisions.isna().all()
    assert said(plants.notes, "plants.ticks_differ_in_zeros")


def test_usual_words_for_decisions_are_read_under_any_heading():
    plants = read("id;altura;florida;Parecer\na;2;sim;Selecionar\nb;3;não;DESCARTAR\nc;4;sim;\n")
    assert (plants.decisions.fillna(-1).tolist(), list(plants.records)) == ([1, 0, -1], ["altura", "florida"])


def test_the_users_meanings_settle_other_words_and_overrule_the_usual_ones():
    text = "id,height,decision\na,2,Avança\nb,3,AVANÇA\nc,4,rever\nd,5,1\ne,6,选\n"
    meanings = {"avança": "select", "rever": "undecided", "1": "discard", "选": "select"}
    assert read(text, meanings=meanings).decisions.fillna(-1).tolist() == [1, 1, -1, 0, 1]


def test_the_next_file_starts_from_corrections_and_not_from_ticks_or_blank_columns():
    files = FilesInMemory()
    cells = pd.DataFrame({"id": ["a", "b"], "smut": "", "height": "2", "Voto": ["bom", "ruim"]})
    proposed, first = plant_roles(cells, {}), files.add(source(cells, "first.csv"))
    meanings = {"bom": "select", "ruim": "discard"}
    entry = PlantFile(
        first, PlantOptions(roles=proposed | {"Voto": "decision"}, ticks={"\ta": True}, meanings=meanings)
    )
    saved = PlantFiles((PlantFile(first),)).with_choices_remembered(entry, proposed).with_current(entry)
    plants = saved.with_upload(files.add(source("id,smut,VOTO\na,1,Ruim\nb,0,bom\n", "next.csv"))).files[0].read(files)
    assert (plants.decisions.tolist(), list(plants.records)) == ([0, 1], ["smut"])


def test_held_out_plants_teach_nothing(seedlings):
    before = trained(seedlings, train_replicates=("0", "1"))
    held = seedlings["rep"] >= 2
    seedlings.loc[held, "decision"] = seedlings.loc[held, "decision"].to_numpy()[::-1]
    seedlings.loc[seedlings.index[held][0], "height_m"] = 9.0
    after = trained(seedlings, train_replicates=("0", "1"))
    changed = after.predictions["probability"] != before.predictions["probability"]
    assert after.predictions.loc[changed, "plant"].nunique() == 1
    assert set(after.metrics["plants"]) == {80}


def test_a_plants_records_stay_together_and_the_undecided_stay_out(seedlings):
    seedlings.loc[:19, "decision"] = ""
    twice = pd.concat([seedlings.assign(site="2025"), seedlings.assign(site="2026")])
    rows = trained(twice).predictions.query("method == 'network'")
    assert len(rows) == 280
    assert rows.groupby(rows["plant"].str[4:])["fold"].nunique().max() == 1


def test_only_selections_are_not_enough(seedlings):
    with refused("selector.too_few_of_each"):
        trained(seedlings.replace({"decision": {"discard": ""}}))


def test_a_stored_selector_scores_next_seasons_plants(seedlings):
    result = trained(seedlings, classes={"height_m": "height_class", "diameter_mm": ""})
    assert result.metrics["version"].tolist() == ["measured", "measured", "classes", "classes"]
    odds = result.odds_ratios.query("version == 'measured'").set_index("input")
    assert odds.loc["smut", "high"] < 1 < odds.loc["vigour", "low"]
    new = simulate_plants(np.full(300, 0.5), np.random.default_rng(1)).assign(id=[f"{at:03}" for at in range(300)])
    new.loc[0, "height_m"], new.loc[1, "bud"], new.loc[2, "vigour"] = 250, "odd", None
    selector = SelectorResult.decoded(result.encoded()).summary.selectors["measured"]
    scores = selector.score(read(new[new.columns[::-1]].rename(columns=str.upper)), "logistic")
    assert scores["doubt"].tolist()[:4] == [
        Message("picking.unfamiliar", trait="height_m"),
        Message("picking.unfamiliar", trait="bud"),
        Message("picking.not_scored", trait="vigour"),
        "",
    ]
    assert scores["probability"].isna().sum() == 3
    assert said(unscored_notes(scores), "picking.unscored", count=3)
    assert np.mean((scores["probability"].to_numpy() > 0.5) == (new["decision"] == "select")) > 0.72
    with refused("selector.traits_lacking", traits=["smut"]):
        selector.score(read(new.drop(columns="smut")), "network")


def test_quotas_are_filled_by_probability_and_never_with_a_bad_plant():
    table = pd.DataFrame({"family": list("AAAABBBBC"), "plant": range(9), "smut": [1, 0, 0, 0, 0, 0, 0, None, 0]})
    plants = read(table.assign(height=1, decision=["yes", "", "", "", "", "", "", "", ""]))
    probabilities = [0.99, 0.9, 0.3, 0.47, 0.95, 0.8, 0.78, 0.99, 0.99]
    scores = pd.DataFrame({"probability": probabilities, "doubt": ""}, index=plants.labels.index)
    quotas, culling = pd.Series({"A": 3, "B": 2, "C": 0, "D": 5}), (CullingRule("smut", most=0),)
    picks = pick_plants(plants, scores, quotas, PickingRules(culling))
    assert picks["reason"].tolist() == [
        Message("picking.culled", trait="smut"),
        Message("picking.in_quota"),
        Message("picking.improbable"),
        Message("picking.improbable"),
        Message("picking.in_quota"),
        Message("picking.in_quota"),
        Message("picking.quota_full"),
        Message("picking.not_scored", trait="smut"),
        Message("picking.no_quota"),
    ]
    assert picks.loc[picks["close_call"], "plant"].tolist() == ["3", "5", "6"]
    assert quota_balance(picks, quotas)["short"].to_dict() == {"A": 2, "B": 0, "D": 5}
    moved = pick_plants(plants, scores, quotas, PickingRules(culling, reallocate=True))
    assert moved.loc[moved["picked"], "plant"].tolist() == ["1", "4", "5", "6"]


def test_healthy_scores_are_not_taken_for_missing():
    assert read("id,smut\na,+\nb,-\nc,-\n").traits["smut"].tolist() == ["+", "-", "-"]
    with refused("plants.none_among_numbers", row=2, column="smut"):
        read("id,smut\na,none\nb,1\nc,2\n")


def test_the_scores_of_the_best_selector_are_not_flattered_by_choosing_it():
    generator, least, allowed_for = np.random.default_rng(0), [], []
    for _ in range(40):
        plants = pd.DataFrame({"plant": range(60), "fold": np.arange(60) % 5, "selected": generator.random(60) < 0.5})
        guesses = [plants.assign(version="", method=name, probability=generator.random(60)) for name in "abcd"]
        least.append(min(((own["probability"] > 0.5) != own["selected"]).mean() for own in guesses))
        allowed_for.append(scores_of_choice(pd.concat(guesses)).error_rate)
    assert np.mean(least) < 0.45
    assert np.mean(allowed_for) == pytest.approx(0.5, abs=0.03)


def test_a_stored_file_whose_measurements_were_read_as_classes_keeps_that_reading():
    plants = read("id,height,decision\na,2 m,0\nb,3 m,1\n", table=TableOptions(raw_numbers=True))
    assert list(plants.traits["height"]) == ["2 m", "3 m"]
