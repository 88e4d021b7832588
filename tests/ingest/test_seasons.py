"""Several phenotype files: their trials stay apart, count once, and share their traits."""

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data.files import FilesInMemory
from gs_core.features.data.settling import inherited_options
from gs_core.ingest.phenotypes.options import SameTrait
from gs_core.ingest.phenotypes.reading import read_phenotypes
from tests.refusals import said
from tests.support import source
from tests.trial_files import asked, field_trial, seasons, seasons_spec

BOTH = field_trial(n_lines=16)
FIRST, SECOND = (rows for _, rows in BOTH.groupby("year"))
NEW_LINES = SECOND.assign(line="N" + SECOND["line"])


def records(dataset):
    return dataset.phenotypes.records.sort_values(["line", "environment", "value"], ignore_index=True)


def n_trials(dataset):
    return dataset.phenotypes.plots["trial"].nunique()


@pytest.mark.parametrize("left_out", [["year", "location"], ["year"], ["location"], []])
def test_files_with_different_lines_are_different_trials(left_out):
    assert n_trials(seasons(FIRST.drop(columns=left_out), NEW_LINES.drop(columns=left_out))) == 2


def test_files_are_one_trial_if_their_labels_or_the_user_say_so():
    halves = [rows for _, rows in FIRST.groupby(FIRST["line"] < "L08")]
    assert n_trials(seasons(*halves)) == 1
    assert n_trials(seasons(*(half.drop(columns="year") for half in halves), one_trial=True)) == 1


def test_a_file_of_further_traits_is_the_same_trial_and_draws_no_question():
    plain = FIRST.drop(columns=["year", "location"])
    dataset = seasons(plain, plain.rename(columns={"yield": "falling number"}))
    assert (n_trials(dataset), dataset.phenotypes.questions) == (1, ())


@pytest.mark.parametrize("first", [FIRST, FIRST.drop(columns=["year", "location"]), FIRST.iloc[::-1]])
@pytest.mark.parametrize("order", [1, -1])
def test_a_cumulative_file_counts_last_season_once(first, order):
    pd.testing.assert_frame_equal(records(seasons(*[first, BOTH][::order])), records(seasons(BOTH)))


def test_a_cumulative_file_brings_its_corrections_and_loses_nothing():
    corrected = BOTH.copy()
    corrected.loc[0, "yield"] += 1
    dataset = seasons(FIRST.assign(protein=FIRST["yield"] / 2), corrected)
    pd.testing.assert_frame_equal(
        records(dataset).query("trait == 'yield'").reset_index(drop=True), records(seasons(corrected))
    )
    assert len(dataset.phenotypes.records_of("protein")) == len(FIRST)
    assert said(dataset.notes, "repeats.corrected", count=1)


def test_rows_keep_their_identity_when_a_cumulative_file_repeats_them():
    before, after = seasons(FIRST).phenotypes.values, seasons(FIRST, BOTH).phenotypes.values
    pd.testing.assert_frame_equal(after.loc[before.index], before)


def test_seasons_with_mostly_equal_scores_both_count():
    scores = pd.DataFrame({"line": [f"L{at}" for at in range(40)], "rust": np.arange(40) % 5})
    again = scores.assign(rust=scores["rust"].where(scores.index > 2, 4))
    assert len(records(seasons(scores, again))) == 80


@pytest.mark.parametrize(
    ("earlier", "later", "scale", "factor"),
    [
        ("yield", "Prod", 1, 1),
        ("Yield (kg/ha)", "Rendimiento t/ha", 0.001, 1000),
        ("yield_kg_ha", "GY", 0.001, 1000),
        ("yield (t/ha)", "yield (bu/ac)", 15, None),
        ("yield", "Ertrag", 1, 1),
    ],
)
def test_a_trait_under_another_heading_is_offered_for_joining(earlier, later, scale, factor):
    first = FIRST.rename(columns={"yield": earlier})
    second = SECOND.assign(**{later: SECOND["yield"] * scale}).drop(columns="yield")
    (question,) = seasons(first, second).phenotypes.questions
    assert (question.column, question.trait, question.factor) == (later, earlier, factor)
    joined = seasons(first, second, same_traits={later: SameTrait(earlier, 1 / scale)}).phenotypes
    assert (joined.traits, joined.questions) == ((earlier,), ())
    assert joined.values[earlier].to_numpy() == pytest.approx(BOTH["yield"])
    apart = seasons(first, second, same_traits={later: SameTrait(later)}).phenotypes
    assert (apart.traits, apart.questions) == ((earlier, later), ())


def test_headings_that_differ_only_in_spelling_are_one_trait():
    assert seasons(FIRST, SECOND.rename(columns={"yield": "YIELD "})).phenotypes.traits == ("yield",)


def test_traits_that_are_known_to_differ_draw_a_note_and_no_question():
    dataset = seasons(FIRST, SECOND.rename(columns={"yield": "height"}))
    assert not dataset.phenotypes.questions
    assert said(dataset.notes, "trait.not_in_earlier_files", columns=["height"])


def after(earlier, later, **choices):
    """The later file as it is read in a project whose user said this of the earlier."""
    files = FilesInMemory()
    entries, file = seasons_spec(files, earlier, **choices).phenotypes, files.add(source(later))
    return read_phenotypes(files.source(file), inherited_options(entries, file, files))


def test_the_next_file_inherits_what_the_user_said_and_no_mere_default():
    def season(rows, water):
        table = rows.rename(columns={"rep": "fnord"}).assign(kind=np.where(rows["line"] == "L09", "padrinho", "test"))
        return pd.concat([table.assign(wub=level) for level in water])

    choices = {"roles": {"fnord": "replicate", "kind": "entry-type"}, "entry_types": {"padrinho": "check"}}
    reading = after(season(FIRST, ["wet"]), season(SECOND, ["wet", "dry"]), **choices)
    assert (reading.roles["fnord"], reading.entry_types["padrinho"]) == ("replicate", "check")
    assert asked(reading) == ["wub"]


@pytest.mark.parametrize(
    "labels",
    [
        {"year": ["Verão 2024", "Safrinha 2024"]},
        {"year": [2024, 2024], "Manejo": ["sequeiro", "irrigado"]},
        {"year": ["", ""], "trial": ["PYT", "PYT"]},
    ],
)
def test_files_are_kept_apart_unless_they_say_that_they_are_of_one_season(labels):
    files = [
        rows.assign(**{name: pair[at] for name, pair in labels.items()}) for at, rows in enumerate([FIRST, NEW_LINES])
    ]
    assert n_trials(seasons(*files)) == 2


@pytest.mark.parametrize("change", [{"yield": (BOTH["yield"] + 1e-4).round(1)}, {"location": "North-PR"}])
def test_a_copy_that_is_rounded_or_relabelled_counts_once(change):
    assert len(records(seasons(FIRST, BOTH.assign(**change)))) == len(BOTH)


def test_what_was_said_of_one_file_is_not_forced_on_an_unlike_one():
    marked = FIRST.assign(Check=np.where(FIRST["line"] == "L03", "T", ""))
    typed = SECOND.assign(entryType=np.where(SECOND["line"] == "L09", "C", "T"))
    assert after(marked, typed, entry_types={"T": "check"}).entry_types == {"C": "check", "T": "candidate"}
    numbered = SECOND.assign(Entry=SECOND["line"].rank(method="dense").astype(int))
    assert after(FIRST.rename(columns={"line": "Entry"}), numbered).line_column == "line"
    in_tonnes, choices = FIRST.assign(Prod=FIRST["yield"] / 1000), {"same_traits": {"Prod": SameTrait("kg", 1000)}}
    assert after(in_tonnes, SECOND.assign(Prod=SECOND["yield"] / 1000), **choices).options.same_traits
    assert not after(in_tonnes, SECOND.assign(Prod=SECOND["yield"]), **choices).options.same_traits
