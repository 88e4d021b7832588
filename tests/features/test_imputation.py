import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.genotypes import MISSING
from gs_core.features.data import DataSpec, FilesInMemory, GenotypeFile
from gs_core.features.imputation import (
    ImputationSpec,
    PanelSpec,
    imputation_cost,
    imputation_of,
    imputed_file,
    is_kept,
    kept,
    run_imputation,
    run_panel_design,
)
from tests.cheap_panels import programme
from tests.refusals import refused
from tests.support import data_spec, source, winnow

PARENTS = ("P0", "P1", "P2", "P3")


def stored(files, tables):
    genotypes = (GenotypeFile(files.add(source(tables[name], f"{name}.csv"))) for name in ("dense", "sparse"))
    return replace(data_spec(files, tables), genotypes=tuple(genotypes))


def notes_of(result):
    return [note.id for note in result.notes]


def test_the_command_writes_all_lines_at_all_markers_with_the_accuracy(tmp_path):
    made = programme("F2")
    tables = made.tables()
    tables["dense"]["m1"] = np.nan
    tables["dense"].loc[0, "m2"] = 0.123
    odd = 'Ré, "4"'
    flags = ["--out", tmp_path / "out"]
    for name, table in tables.items():
        table.replace("L4", odd).to_csv(tmp_path / f"{name}.csv", index=False)
        flags += [f"--{name}" if name in ("map", "pedigree") else "--genotypes", tmp_path / f"{name}.csv"]
    assert winnow("impute", *flags) == 0
    written = pd.read_csv(tmp_path / "out/genotypes.csv.gz", index_col="line")
    assert written.shape == made.truth.shape and written.index[4] == odd and written.notna().all(axis=None)
    assert (written["m1"] == 1).all() and written.at["P0", "m2"] == 0.123
    assert np.corrcoef(written.to_numpy()[4:, 2:].ravel(), made.truth[4:, 2:].ravel())[0, 1] > 0.97
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert 0.8 < summary["accuracy"] == summary["tests"][0]["r_within_families"]
    assert summary["methods"] == {"parents": 90, "population": 4} and '"m1"' in " ".join(summary["notes"])

    # A second run replaces the files, and what is written can be read again.
    assert winnow("impute", "--genotypes", tmp_path / "out/genotypes.csv.gz", "--out", tmp_path / "out") == 2
    assert winnow("impute", "--genotypes", tmp_path / "out/genotypes.csv.gz", "--out", tmp_path / "again") == 0
    assert pd.read_csv(tmp_path / "again/genotypes.csv.gz", index_col="line").equals(written)
    assert winnow("impute", *flags) == 0


def test_an_imputation_is_kept_until_what_decides_it_changes(project, monkeypatch):
    made = programme()
    tables = made.tables()
    data = stored(project.files, tables)
    before = imputation_cost(ImputationSpec(data), project.files)
    first = imputation_of(data, project.files)
    assert first.genotypes.call_rates.min() == 1
    assert imputation_cost(ImputationSpec(data), project.files).seconds < before.seconds

    monkeypatch.setattr(kept, "impute_into", None)
    records = pd.DataFrame({"line": made.pedigree.index, "yield": np.arange(90.0)})
    with_records = stored(project.files, tables | {"phenotypes": records})
    again = imputation_of(with_records, project.files)
    assert (again.genotypes.dosages == first.genotypes.dosages).all()
    assert again.result.summary == replace(first.result.summary, spec=ImputationSpec(with_records))
    changed = [replace(data, map=()), replace(data, pedigree=()), replace(data, aliases={"L5": "Five"})]
    assert not any(is_kept(other, project.files) for other in changed)


@pytest.mark.parametrize("has_pedigree", [True, False])
def test_markers_that_one_panel_counts_the_other_way_are_named(has_pedigree):
    tables = programme(size=50).tables()
    tables["sparse"][["m60", "m300"]] = 2 - tables["sparse"][["m60", "m300"]]
    data = stored(files := FilesInMemory(), tables)
    result = run_imputation(ImputationSpec(data if has_pedigree else replace(data, pedigree=())), files)
    assert [note.arguments["markers"] for note in result.notes if note.id == "imputation.reversed"] == [("m60", "m300")]


def test_parents_on_both_panels_and_two_spellings_of_chromosomes_change_nothing():
    made = programme(size=10)
    tables = made.tables()
    files = FilesInMemory()
    clean = imputation_of(stored(files, tables), files)
    assert "imputation.map_untested" in notes_of(clean.result)
    on_panel = tables["dense"][tables["sparse"].columns]
    tables["sparse"] = pd.concat([tables["sparse"], on_panel])
    numbers = tables["map"]["chromosome"].astype(int).astype(str)
    tables["map"] = tables["map"].assign(
        chromosome=numbers.mask(tables["map"]["marker"].isin(on_panel.columns), "Chr0" + numbers)
    )
    assert (imputation_of(stored(files, tables), files).genotypes.dosages == clean.genotypes.dosages).all()

    tables["sparse"].iloc[-1, 1:] = tables["sparse"].iloc[-2, 1:]
    with refused("joining.repeated_samples", line="P3"):
        imputation_of(stored(files, tables), files)


def test_no_name_in_the_download_is_a_formula():
    tables = {name: table.replace("L4", "=1+1") for name, table in programme(size=5).tables().items()}
    files = FilesInMemory()
    assert b"\n'=1+1," in gzip.decompress(imputed_file(stored(files, tables), files))


def test_what_cannot_be_measured_has_no_accuracy():
    files = FilesInMemory()
    result = run_imputation(ImputationSpec(replace(stored(files, programme().tables()), map=())), files)
    assert result.summary.accuracy is None and notes_of(result) == ["imputation.no_map", "imputation.not_measured"]
    with refused("data.no_genotypes"):
        run_imputation(ImputationSpec(DataSpec()), files)


@pytest.mark.parametrize(("kind", "offspring", "dense_sibs"), [("DH", "dh", 0), ("F2", "f2", 0), ("F1", None, 25)])
def test_a_designed_panel_beats_an_even_one_and_gives_the_accuracy_that_it_promised(kind, offspring, dense_sibs):
    made = programme(kind, size=40 + dense_sibs, dense_sibs=dense_sibs)
    files = FilesInMemory()
    spec = PanelSpec(stored(files, made.tables()), PARENTS, 50, offspring, recorded_crosses=True, required=("m7",))
    result = run_panel_design(spec, files)
    summary = result.summary
    assert len(result.markers) == 50 and result.markers.loc[result.markers["required"], "marker"].tolist() == ["m7"]
    assert (summary.crosses, summary.offspring) == (3, offspring or "f1") and summary.accuracy > summary.evenly_spread
    assert result.sizes["markers"].tolist() == [12, 25, 50, 100] and result.sizes["accuracy"].is_monotonic_increasing

    dosages = made.genotypes.dosages.copy()
    is_typed = made.map["marker"].isin(result.markers["marker"])
    dosages[made.sparse] = np.where(is_typed, made.truth[made.sparse], MISSING)
    imputed = made.imputer(genotypes=replace(made.genotypes, dosages=dosages)).imputed(made.sparse)
    assert made.accuracy(imputed) == pytest.approx(summary.accuracy, abs=0.05)


def test_a_panel_that_cannot_be_designed_is_refused():
    files = FilesInMemory()
    spec = PanelSpec(stored(files, programme(size=5).tables()), PARENTS)
    faults = {
        "no_map": {"data": replace(spec.data, map=())},
        "parents_not_dense": {"parents": ("P0", "L4")},
        "parents_out_of_range": {"parents": ("P0", "P0")},
        "no_recorded_cross": {"parents": ("P1", "P2"), "recorded_crosses": True},
        "nothing_segregates": {"offspring": "f1"},
        "size_out_of_range": {"size": 5001},
        "unknown_markers": {"required": ("x",)},
    }
    for fault, change in faults.items():
        with refused(f"panel_design.{fault}"):
            run_panel_design(replace(spec, **change), files)
