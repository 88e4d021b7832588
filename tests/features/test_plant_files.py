"""Files of plants over corrections and seasons, and the culling rules that have to fit them all."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gs_core.domain.plain import from_json, to_json
from gs_core.domain.spelling import plain_spelling
from gs_core.features import families
from gs_core.features.data import FilesInMemory
from gs_core.features.families import CullingRule, NetworkSettings, PickingRules, PlantFile, PlantFiles, SelectorSpec
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import simulate_plants
from tests.refusals import said
from tests.support import source

SHEET = pd.DataFrame(
    {
        "plot": ["01", "01", "02", "02"],
        "row": 1,
        "column": [1, 1, 2, 2],
        "family": ["Aa", "Aa", "Bb", "Bb"],
        "plant": [1, 2, 1, 2],
        "height": [2.1, 2.2, 2.3, 2.4],
    }
)


class Uploads:
    """A project's files of plants, used as the page uses them."""

    def __init__(self, table, ticks):
        self.files = FilesInMemory()
        self.saved = PlantFiles()
        self.upload(table)
        self.tick(ticks)

    @property
    def plants(self):
        return self.saved.files[0].read(self.files)

    def upload(self, table, name="sheet.csv"):
        stored = to_json(self.saved.with_upload(self.files.add(source(table, name))))
        self.saved = from_json(PlantFiles, stored)

    def correct(self, table):
        self.upload(table)
        if self.saved.waiting:
            self.saved = self.saved.with_correction_of(self.saved.files[0])

    def tick(self, by_position):
        made = {self.plants.file_rows.index[at]: tick for at, tick in by_position.items()}
        self.saved = self.saved.with_current(families.with_ticks(self.saved.files[0], self.plants, made))

    def decisions(self):
        """The decisions in the order of the file, with -1 for none."""
        return self.plants.decisions[self.plants.file_rows.index].fillna(-1).tolist()


def test_a_file_of_a_name_that_is_taken_waits_and_a_new_season_has_no_ticks():
    uploads = Uploads(SHEET, {0: True, 3: False})
    uploads.upload(SHEET.assign(height=3.0), "Sheet (1).csv")
    assert len(uploads.saved.files) == 1 and uploads.decisions() == [1, -1, -1, 0]
    uploads.saved = uploads.saved.without_upload()
    uploads.upload(SHEET.assign(height=3.0))
    uploads.saved = uploads.saved.with_new_season()
    assert [(entry.file.name, entry.n_ticks) for entry in uploads.saved.files] == [
        ("sheet (2).csv", 0),
        ("sheet.csv", 2),
    ]
    assert uploads.decisions() == [-1] * 4
    uploads.upload(SHEET)
    assert uploads.saved.waiting is None and uploads.decisions() == [1, -1, -1, 0]


def test_a_removed_file_keeps_its_ticks_and_its_name():
    uploads = Uploads(SHEET, {0: True})
    (entry,) = uploads.saved.files
    uploads.saved = uploads.saved.without(entry)
    assert not uploads.saved.files
    uploads.upload(SHEET.assign(height=3.0))
    uploads.saved = uploads.saved.with_new_season().with_current(entry)
    assert [other.file.name for other in uploads.saved.files] == ["sheet.csv", "sheet (2).csv"]
    assert not uploads.saved.removed and uploads.decisions() == [1, -1, -1, -1]


@pytest.mark.parametrize(
    "corrected",
    [
        SHEET.assign(height=[9, 2.2, 2.3, 9]),
        SHEET.assign(family=SHEET["family"].str.upper(), plot=[1, 1, 2, 2], height=5),
        SHEET.assign(family=["Cc", "Cc", "Bb", "Bb"]),
        SHEET.assign(row=7),
        SHEET.assign(site="North"),
        SHEET.drop(columns="plot"),
        SHEET.drop(columns="plant"),
    ],
)
def test_ticks_follow_their_plants_through_a_correction_in_another_order(corrected):
    uploads = Uploads(SHEET, {0: True, 3: False})
    uploads.correct(corrected[::-1])
    assert uploads.decisions() == [0, -1, -1, 1]
    assert not said(uploads.plants.notes, "plants.ticks_not_carried")


def test_without_labels_a_tick_is_carried_only_where_that_is_certain_and_the_rest_are_kept():
    unlabelled = pd.DataFrame({"family": "A", "height": [2.1, 2.2, 2.2, 2.4, 2.5]})
    uploads = Uploads(unlabelled, {0: True, 1: True, 3: False})
    uploads.correct(unlabelled.replace(2.4, 2.6)[::-1])
    assert uploads.decisions() == [-1, -1, -1, -1, 1]
    assert said(uploads.plants.notes, "plants.ticks_not_carried", count=2)
    unplaced = uploads.saved.files[0].carried_ticks(uploads.files).unplaced
    assert unplaced[["tick", "height"]].to_numpy().tolist() == [["select", 2.2], ["discard", 2.4]]
    forgotten = families.without_unplaced_ticks(uploads.saved.files[0], uploads.files)
    assert forgotten.n_ticks == 1 and forgotten.read(uploads.files).decisions.equals(uploads.plants.decisions)

    uploads.correct(unlabelled.assign(brix=20))
    assert uploads.decisions() == [1, 1, -1, 0, -1]


def test_trees_without_labels_are_known_by_their_positions():
    trees = SHEET.drop(columns=["plot", "plant"]).assign(column=range(4))
    uploads = Uploads(trees, {0: True})
    uploads.correct(trees.assign(height=9)[::-1])
    assert uploads.decisions() == [-1, -1, -1, 1]


def test_ticks_follow_a_change_of_the_columns_roles():
    uploads = Uploads(SHEET, {0: True, 3: False})
    (entry,) = uploads.saved.files
    changed = entry.corrected(entry.file, replace(entry.options, roles={"plant": "ignore"}))
    uploads.saved = uploads.saved.with_current(changed)
    assert uploads.decisions() == [1, -1, -1, 0]
    assert changed.corrected(entry.file, entry.options) == entry


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 5), min_size=6, max_size=6), st.permutations(range(6)), st.integers(2, 6), st.booleans())
def test_no_tick_lands_on_a_plant_that_differs_and_none_is_lost(heights, order, n_kept, are_labelled):
    table = pd.DataFrame({"family": "A", "height": heights})
    if are_labelled:
        table["plant"] = range(1, 7)
    uploads = Uploads(table, {0: True, 1: False})
    kept = table.iloc[order[:n_kept]]
    uploads.correct(kept)
    decided = {at: decision for at, decision in zip(kept.index, uploads.decisions(), strict=True) if decision >= 0}
    if kept.to_numpy().tolist() != table.to_numpy().tolist():
        assert decided.items() <= {0: 1, 1: 0}.items()
    assert len(decided) + len(uploads.saved.files[0].carried_ticks(uploads.files).unplaced) == 2


def test_plots_that_only_their_positions_tell_apart_have_plants_of_their_own():
    assert len(Uploads(SHEET.drop(columns="plot").assign(family="A"), {}).plants.labels) == 4


@pytest.mark.parametrize(
    ("first", "second", "are_alike"),
    [
        ("Smut", "smut", True),
        ("Altura Média (m)", "altura_media_m", True),
        ("semi-erect", "Semi erect.", True),
        ("smut %", "smut%", True),
        ("1-2", "12", False),
        ("R-", "R", False),
        ("+", "-", False),
        ("高", "低", False),
    ],
)
def test_spellings_are_alike_only_in_case_and_marks(first, second, are_alike):
    assert (plain_spelling(first) == plain_spelling(second)) == are_alike


def listed_by(*culling, probability=0.9):
    plants = Uploads(SHEET.assign(Smut=["Sévère", "none", "none", "severe"], brix=20), {}).plants
    scores = pd.DataFrame({"probability": probability, "doubt": ""}, index=plants.labels.index)
    return families.make_field_list(plants, scores, None, PickingRules(culling))


def test_a_rule_holds_however_its_trait_and_classes_are_spelled():
    field_list = listed_by(CullingRule("smut", barred=("severe",)), CullingRule("HEIGHT", most=2.25))
    assert field_list.picked()["height"].tolist() == [2.2]
    assert not field_list.rule_notes
    assert families.traits_to_cull_on(PickingRules((CullingRule("smut"),)), field_list.plants) == [
        "height",
        "smut",
        "brix",
    ]


@pytest.mark.parametrize(
    ("rule", "id"),
    [
        (CullingRule("rust", most=0), "picking.rule_not_applied"),
        (CullingRule("smut", most=0), "picking.rule_needs_numbers"),
        (CullingRule("height", barred=("short",)), "picking.rule_needs_classes"),
        (CullingRule("smut", barred=("severe", "mild")), "picking.classes_absent"),
    ],
)
def test_a_rule_that_cannot_be_applied_is_named(rule, id):
    (note,) = listed_by(rule).rule_notes
    assert said(note, id)


def test_an_empty_list_names_the_rules_that_empty_it_and_no_others():
    tall, healthy = CullingRule("height", least=2.35), CullingRule("smut", barred=("severe",))
    notes = listed_by(CullingRule("brix", least=18), tall, healthy).rule_notes
    assert said(notes, "picking.emptied_by_rules", traits=["height", "Smut"])
    notes = listed_by(healthy, replace(tall, most=2.0)).rule_notes
    assert said(notes, "picking.emptied_by_rules", traits=["height"])
    assert said(notes, "picking.limits_cross", least=2.35, most=2.0)
    notes = listed_by(healthy, probability=0.1).rule_notes
    assert said(notes, "picking.improbable") and not said(notes, "picking.emptied_by_rules")


def test_a_selector_trains_on_and_scores_a_file_whose_words_are_spelled_otherwise():
    files = FilesInMemory()
    table = simulate_plants(np.full(80, 0.5), np.random.default_rng(0)).assign(plant=range(80))
    respelled = table.assign(bud=table["bud"] + ".").rename(columns={"smut": "Smut", "height_m": "Height (m)"})
    first, second = (PlantFile(files.add(source(plants))) for plants in (table, respelled))
    spec = SelectorSpec(first, CANE_TRAITS, n_folds=2, network=NetworkSettings((2,), 3, 1))
    selector = families.run_selector(spec, files).summary.selectors["measured"]
    expected = selector.score(first.read(files), "logistic")["probability"].to_numpy()
    assert selector.score(second.read(files), "logistic")["probability"].to_numpy() == pytest.approx(expected)
    retrained = families.run_selector(replace(spec, plants=second), files).summary.selectors["measured"]
    assert retrained.score(first.read(files), "logistic")["probability"].to_numpy() == pytest.approx(expected)
    assert not families.lost_selector_notes(second.read(files), spec)
