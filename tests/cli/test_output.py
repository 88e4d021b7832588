"""No command removes or overwrites a file that Winnow cannot show it wrote."""

import json
import os

import pandas as pd
import pytest

from gs_core.features.common.written_files import RECORD
from tests.support import winnow

OWN = "my own,data\n1,2\n"


@pytest.fixture
def out(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    return folder


@pytest.fixture
def run(tables, tmp_path, out):
    for kind in ("genotypes", "phenotypes"):
        tables[kind].to_csv(tmp_path / f"{kind}.csv", index=False)

    def command(name, *flags, model="gblup"):
        data = ["--genotypes", tmp_path / "genotypes.csv", "--phenotypes", tmp_path / "phenotypes.csv"]
        return winnow(name, *data, "--trait", "yield", "--model", model, "--out", out, *flags)

    return command


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(path):
    """Adds a row, a minute after the file was written."""
    later = path.stat().st_mtime + 60
    path.write_text(path.read_text() + "my,remark\n")
    os.utime(path, (later, later))


def test_files_that_a_run_does_not_write_are_left_alone(run, out):
    (out / "model").mkdir()
    own = ["hybrids.csv", "gca.csv", "correlations.csv", "stability.csv", "model/notes.txt", "model/fit-7.safetensors"]
    for name in own:
        (out / name).write_text(OWN)
    assert run("predict") == run("predict") == 0
    assert [(out / name).read_text() for name in own] == [OWN] * len(own)


@pytest.mark.parametrize("name", ["ranking.csv", "summary.json", "model/model.json", "model"])
def test_a_users_file_in_the_way_is_refused_before_the_work(run, out, capsys, name):
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text(OWN)
    assert run("predict") == 2
    assert str(out / name) in capsys.readouterr().err
    assert contents(out) == {name: OWN.encode()}


def test_a_refusal_after_the_work_keeps_both_the_file_and_the_results(run, out, capsys):
    (out / "marker_effects.csv").write_text(OWN)
    assert run("predict") == 2
    (results,) = out.glob("winnow-results-*")
    assert str(results) in capsys.readouterr().err
    assert (out / "marker_effects.csv").read_text() == OWN
    assert {"ranking.csv", "marker_effects.csv", "model/model.json"} <= contents(results).keys()
    assert not (out / "ranking.csv").exists()


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "first release"])
class TestRerun:
    @pytest.fixture(autouse=True)
    def earlier_runs(self, run, out, recorded):
        assert run("predict") == run("validate", "--n-folds", 3) == 0
        if not recorded:
            (out / RECORD).unlink()

    def test_removes_its_own_stale_tables_and_keeps_another_commands(self, run, out):
        metrics = (out / "metrics.csv").read_text()
        assert run("predict", model="rkhs") == 0
        assert set(pd.read_csv(out / "ranking.csv")["model"]) == {"rkhs"}
        assert not (out / "marker_effects.csv").exists()
        assert (out / "metrics.csv").read_text() == metrics
        assert run("validate", "--n-folds", 2) == 0

    def test_never_overwrites_an_edited_table(self, run, out):
        edit(out / "ranking.csv")
        before = contents(out)
        assert run("predict", model="rkhs") == 2
        assert contents(out) == before

    def test_never_removes_an_edited_table(self, run, out):
        edit(out / "marker_effects.csv")
        assert run("predict", model="rkhs") == 0
        assert (out / "marker_effects.csv").read_text().endswith("my,remark\n")

    def test_never_removes_a_users_table_of_the_same_name_and_age(self, run, out):
        (out / "hybrids.csv").write_text("line,mother,father\nH1,A,B\n")
        os.utime(out / "hybrids.csv", ns=(0, (out / "ranking.csv").stat().st_mtime_ns))
        assert run("predict") == 0
        assert (out / "hybrids.csv").exists()


def test_an_input_in_the_output_folder_neither_blocks_a_run_nor_is_lost(run, out):
    pedigree = "line,mother,father\nP01,A,B\n"
    (out / "hybrids.csv").write_text(pedigree)
    assert run("predict", "--pedigree", out / "hybrids.csv") == 0
    assert (out / "hybrids.csv").read_text() == pedigree


def test_a_record_cannot_name_a_file_outside_its_folder(run, out, tmp_path):
    assert run("predict") == 0
    outside = tmp_path / "copy.csv"
    outside.write_bytes((out / "ranking.csv").read_bytes())
    record = json.loads((out / RECORD).read_text())
    (out / RECORD).write_text(json.dumps(record | dict.fromkeys(["../copy.csv", str(outside)], record["ranking.csv"])))
    assert run("predict") == 0
    assert outside.exists()


@pytest.mark.parametrize("flag", ["--export", "--suggest-aliases"])
def test_inspect_replaces_its_own_file_until_the_user_edits_it(tmp_path, flag):
    calls, written = tmp_path / "calls.csv", tmp_path / "written.csv"
    for dosage in (0, 1):
        calls.write_text(f"line,m1,m2\nA,{dosage},2\nB,2,0\nC,1,1\n")
        assert winnow("inspect", calls, flag, written) == 0
    edit(written)
    assert winnow("inspect", calls, flag, written) == 2
    assert written.read_text().endswith("my,remark\n")
