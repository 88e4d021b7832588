import json
from dataclasses import replace

import pandas as pd
import pytest

from gs_core.domain.context import Monitor
from gs_core.features import parentage
from gs_core.features.data import (
    CorrectedParents,
    DataSpec,
    GenotypeFile,
    PhenotypeFile,
    SiteFile,
    checked_parents,
    load_dataset,
    load_genotype_set,
)
from gs_core.features.parentage import ParentageSpec, run_parentage
from gs_core.features.parentage import spec as limits
from gs_core.store.corrections import keep_corrections
from gs_core.store.history import DataHistory
from gs_core.store.staleness import Staleness
from tests.crossing import faulty_block, stored_block
from tests.refusals import refused, said
from tests.support import source, winnow


def check(data, project):
    return run_parentage(ParentageSpec(data), project.files, Monitor())


def with_file(data, project, kind, table):
    entry = {"genotypes": GenotypeFile, "phenotypes": PhenotypeFile, "pedigree": SiteFile}[kind]
    return replace(data, **{kind: (entry(project.files.add(source(table, f"{kind}.csv"))),)})


def test_the_command_writes_a_row_for_every_line_and_inspect_agrees(tmp_path, capsys):
    tables = faulty_block()
    calls = tables["genotypes"]
    calls[:6].to_csv(tmp_path / "dense.csv", index=False)
    calls.iloc[6:, ::2].to_csv(tmp_path / "sparse.csv", index=False)
    tables["pedigree"].to_csv(tmp_path / "pedigree.csv", index=False)
    paths = [tmp_path / f"{name}.csv" for name in ("dense", "sparse", "pedigree")]
    flags = ["--genotypes", paths[0], "--genotypes", paths[1], "--pedigree", paths[2]]
    assert winnow("parents", *flags, "--out", tmp_path / "out") == 0
    lines = pd.read_csv(tmp_path / "out/parents.csv", keep_default_na=False)
    assert list(lines)[:5] == ["line", "verdict", "mother", "father", "error"]
    assert list(lines["line"]) == list(calls["line"])
    wrong = lines[lines["verdict"] == "contradicted"]
    assert wrong[["line", "mother", "father", "finding", "confident"]].to_numpy().tolist() == [
        ["L6", "P0", "P1", "other parents", True],
        ["L17", "P3", "P4", "swapped sample", False],
        ["L27", "P0", "P2", "swapped sample", False],
        ["L36", "P0", "P0", "self", True],
    ]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["verdicts"] == {"fits": 27, "contradicted": 4, "unknown": 6}
    capsys.readouterr()
    assert winnow("inspect", *paths, "--check-markers") == 0
    report = json.loads(capsys.readouterr().out)
    assert report["parents_checked"] == 31
    assert {row["line"] for row in report["contradicted_parents"]} == set(wrong["line"])
    assert list(report["contradicted_parents"][0]) == ["line", "parents", "against", "markers", "contradicted"]


def test_too_many_lines_are_refused(project, monkeypatch):
    monkeypatch.setattr(limits, "MOST_LINES", 10)
    with refused("parentage.too_many_lines", count=37):
        parentage.parentage_cost(ParentageSpec(stored_block(project)), project.files)


def test_accepted_parents_make_a_version_that_analyses_see_and_can_be_undone(project):
    data = stored_block(project)
    project.confirm_data(data)
    unconfirmed = replace(data, aliases={"Old name": "L7"})
    project.save_draft("data", unconfirmed)
    result = check(data, project)
    run = project.run_at_once(ParentageSpec(data), lambda: result)
    rows = parentage.open_corrections(result, data)
    keep_corrections(project, parentage.with_parents_accepted(data, rows[rows["confident"]], project.files))

    now = project.data()
    assert (now.number, now.spec.files) == (2, data.files)
    assert project.draft("data", DataSpec) == unconfirmed.with_corrections_of(now.spec)
    for spec in (now.spec, now.spec.records_only):
        dataset = load_dataset(spec, project.files)
        assert dataset.pedigree.loc[["L6", "L36"]].to_numpy().tolist() == [["P0", "P1"], ["P0", "P0"]]
        assert dataset.phenotypes.lines.loc[["L6", "L36"], "family"].tolist() == ["First", ""]
        assert said(dataset.notes, "parentage.corrected", count=2)
        assert set(dataset.phenotypes.plots.query("line == 'L6'")["family"]) == {"First"}
    assert set(checked_parents(now.spec, project.files).query("contradicted")["line"]) == {"L17", "L27"}
    assert said(Staleness(project, DataHistory(project).present()).reasons(run), "stale.files", version=2)
    assert parentage.is_about(result, now.spec) and not parentage.is_about(result, unconfirmed)
    assert list(parentage.open_corrections(result, now.spec)["line"]) == ["L17", "L27"]

    keep_corrections(project, parentage.without_corrections(now.spec, {"L6", "L36"}))
    assert (project.data().number, project.data().spec) == (3, data)


def test_with_no_confirmed_data_corrections_go_into_the_draft(project):
    data = replace(stored_block(project), phenotypes=())
    project.save_draft("data", data)
    result = check(data, project)
    run = project.run_at_once(ParentageSpec(data), lambda: result)
    assert not Staleness(project, DataHistory(project).present()).reasons(run)
    keep_corrections(project, parentage.with_parents_accepted(data, result.parents.query("confident"), project.files))
    assert project.data() is None
    assert load_genotype_set(project.draft("data", DataSpec), project.files).pedigree.at["L6", "father"] == "P1"
    assert said(Staleness(project, DataHistory(project).present()).reasons(run), "stale.draft")


def test_corrections_outlast_new_files_and_an_exchange_leaves_a_mended_file_alone(project):
    data = stored_block(project)
    result = check(data, project)
    data = parentage.with_samples_exchanged(data, parentage.open_swaps(result, data), project.files)
    assert parentage.open_swaps(result, data).empty
    data = parentage.with_parents_accepted(data, parentage.open_corrections(result, data), project.files)
    assert list(parentage.accepted_corrections(data)["line"]) == ["L6", "L36", "L17"]

    tables = faulty_block()
    calls = tables["genotypes"]
    mended = calls.replace({"line": {"L17": "L27", "L27": "L17"}})
    expected = mended.set_index("line").loc["L17"].to_numpy(float)
    data = with_file(data, project, "pedigree", tables["pedigree"][::-1])
    for table in (calls, calls[::-1], mended):
        later = with_file(data, project, "genotypes", table)
        found = load_dataset(later, project.files).genotypes.to_frame().loc["L17"]
        assert found.to_numpy() == pytest.approx(expected, nan_ok=True)
        assert not checked_parents(later, project.files)["contradicted"].any()


def test_an_exchange_follows_samples_into_a_file_that_counts_the_other_allele(project):
    calls = faulty_block()["genotypes"].set_index("line")
    letters = calls.map(lambda call: {0: "AA", 1: "AG", 2: "GG"}.get(call, "NN"))
    data = with_file(stored_block(project), project, "genotypes", letters.reset_index())
    data = parentage.with_samples_exchanged(data, check(data, project).swaps, project.files)
    turned = calls.loc[["P0", "P2", "P3", "P4", "L17", "L27"]].T.map({0: "1/1", 1: "0/1", 2: "0/0"}.get).fillna("./.")
    sites = {"#CHROM": 1, "POS": range(1, 401), "ID": turned.index, "REF": "G", "ALT": "A"}
    sites |= {"QUAL": ".", "FILTER": ".", "INFO": ".", "FORMAT": "GT"}
    vcf = "##fileformat=VCFv4.2\n" + pd.DataFrame(sites, turned.index).join(turned).to_csv(sep="\t", index=False)
    later = with_file(data, project, "genotypes", vcf)
    (swap,) = data.swaps
    alleles = load_genotype_set(later, project.files).genotypes.at_markers(swap.markers).counted_alleles
    assert alleles != swap.alleles
    assert checked_parents(later, project.files)["contradicted"].tolist() == [False, False]


def test_a_line_stays_in_its_family_of_half_sibs_until_its_mother_changes(project):
    lines = [f"L{at}" for at in range(8)]
    records = pd.DataFrame({"line": lines, "family": ["of A"] * 4 + ["of B"] * 4, "mother": ["A"] * 4 + ["B"] * 4})
    data = with_file(DataSpec(), project, "phenotypes", records.assign(father="", height=range(8)))
    corrected = (CorrectedParents("L0", "A", "B"), CorrectedParents("L1", "B", "C"), CorrectedParents("L4", "B", "A"))
    dataset = load_dataset(replace(data, corrected_parents=corrected), project.files)
    assert dataset.phenotypes.families[["L0", "L1", "L4"]].tolist() == ["of A", "of B", "of B"]


def test_a_correction_that_makes_a_loop_is_refused(project):
    rows = pd.DataFrame(
        [("P0", "L7", "P3", "", "")], columns=["line", "mother", "father", "recorded_mother", "recorded_father"]
    )
    with refused("pedigree.loop"):
        parentage.with_parents_accepted(stored_block(project), rows, project.files)
