import numpy as np
import pandas as pd
import pytest

from gs_core.domain.genotypes import MISSING, Genotypes
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.methods.genetics.identity import MOST_PAIRS, twin_groups
from tests.refusals import said
from tests.support import analyse, data_spec, source
from tests.years import programme


def genotypes_of(calls):
    lines, markers = (tuple(f"{kind}{at:04}" for at in range(n)) for kind, n in zip("LM", calls.shape, strict=True))
    return Genotypes(lines, markers, calls.astype(np.int8))


def test_twins_are_found_despite_errors_missing_calls_and_more_pairs_than_are_ever_listed():
    generator = np.random.default_rng(0)
    clone = np.r_[np.zeros(110, int), np.arange(1, 301), np.arange(281, 301)]
    calls = generator.integers(3, size=(301, 1000))[clone]
    calls = np.where(generator.random(calls.shape) < 0.004, (calls + 1) % 3, calls)
    calls[generator.random(calls.shape) < 0.1] = MISSING
    genotypes = genotypes_of(calls)
    names = genotypes.line_index.to_series()
    expected = names.groupby(clone).transform("first")[np.bincount(clone)[clone] > 1]
    assert MOST_PAIRS < 110 * 109 / 2
    assert twin_groups(genotypes, genotypes.line_index).to_dict() == expected.to_dict()


def test_markers_at_which_nearly_all_lines_agree_make_no_twins():
    generator = np.random.default_rng(0)
    calls = np.hstack([generator.integers(3, size=(100, 60)), np.zeros((100, 1900), int)])
    genotypes = genotypes_of(calls)
    assert twin_groups(genotypes, genotypes.line_index).empty


def with_second_names(tables, lines, **labels):
    """These lines again under another name, with records of their own."""
    for kind in ("genotypes", "phenotypes"):
        again = tables[kind][tables[kind]["line"].isin(lines)]
        again = again.assign(line=again["line"] + "b", **(labels if kind == "phenotypes" else {}))
        tables[kind] = pd.concat([tables[kind], again], ignore_index=True)
    return tables


@pytest.mark.parametrize(
    "scheme", ["kfold", "within-family", "new-families", "ranked-families", "new-lines", "new-both"]
)
def test_no_scheme_that_holds_lines_out_trains_on_their_twins(scheme):
    twinned = ["P01", *(f"F01-{at:03}" for at in range(1, 13))]
    tables, files = with_second_names(programme(), twinned, family="F05", entry_type="test"), FilesInMemory()
    spec = PredictionSpec(data_spec(files, tables), ("yield",), (ModelChoice("gblup"),), validation=Validation(scheme))
    plan = make_plan(spec, load_dataset(spec.data, files), files)
    trait, tested = plan.traits[0], set()
    for split in trait.splits:
        held, learned = trait.records["line"][split.tested], plan.records_for("gblup", trait, split.training)["line"]
        assert set(held.str.removesuffix("b")).isdisjoint(learned.str.removesuffix("b"))
        tested |= set(held)
    assert {line + "b" for line in twinned} <= tested


def test_second_names_do_not_lift_the_accuracy_of_a_trait_that_markers_cannot_predict():
    generator = np.random.default_rng(0)
    calls = pd.DataFrame(generator.integers(3, size=(120, 400))).add_prefix("m")
    lines = [f"L{at}" for at in range(120)]
    records = pd.DataFrame({"line": lines, "yield": generator.normal(size=120)})
    tables = with_second_names({"genotypes": calls.assign(line=lines), "phenotypes": records}, lines)
    metrics = analyse(tables, rank=False, validation=Validation()).tables["metrics"]
    assert metrics.query("metric == 'r'")["value"].max() < 0.25


def test_a_twin_of_a_tested_line_is_not_new_in_the_replay():
    tables = with_second_names(programme(), ["F01-016"], year=2023)
    rows = analyse(tables, rank=False, validation=Validation("replay")).tables["predictions"]
    retested = rows[rows["fold"] == "2023"].groupby("line")["retested"].all()
    assert retested["F01-016b"] and not retested["F07-001"]


@pytest.mark.parametrize("parted", [False, True])
def test_a_users_folds_that_part_twins_get_a_note(parted):
    tables, files = with_second_names(programme(), ["F01-001"]), FilesInMemory()
    folds = tables["genotypes"][["line"]].assign(fold=tables["genotypes"]["line"].str[:3].isin(["F01", "F02"]) + 1)
    folds.loc[folds["line"] == "F01-001b", "fold"] = 1 if parted else 2
    validation = Validation(folds=files.add(source(folds, "folds.csv")))
    spec = PredictionSpec(data_spec(files, tables), ("yield",), (ModelChoice("gblup"),), validation=validation)
    notes = make_plan(spec, load_dataset(spec.data, files), files).notes
    assert bool(said(notes, "scheme.twins_parted", example=["F01-001", "F01-001b"])) == parted
