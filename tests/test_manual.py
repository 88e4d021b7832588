"""The manual's commands run, its links lead somewhere, and the Python functions give the commands' results."""

import re
import shlex
import shutil

import pandas as pd
import pytest

import gs_core
from tests.support import ROOT, dosages_in, winnow

QUICK_START = (ROOT / "docs" / "quick-start.md").read_text(encoding="utf-8")


def test_the_quick_start_runs(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    monkeypatch.chdir(tmp_path)
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", QUICK_START, re.S))
    assert [winnow(*shlex.split(line)[1:]) for line in blocks["sh"].splitlines()] == [0, 0, 0]
    exec(blocks["python"], names := {})
    for folder in ("ranking", "scores"):
        assert list(pd.read_csv(f"{folder}/ranking.csv")["line"]) == list(names["ranking"]["line"])
    assert names["ranking"]["gebv"].std() > 0 and "reliability" in capsys.readouterr().out
    assert [name for name in gs_core.__all__ if f"| `{name}" not in QUICK_START] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings}


def test_every_link_leads_somewhere_and_the_readme_names_every_page():
    pages, broken = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")], []
    for page in pages:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []
    assert [page.name for page in pages[1:] if page.name not in pages[0].read_text(encoding="utf-8")] == []


@pytest.mark.parametrize(("command", "table"), [("predict", "ranking"), ("validate", "metrics")])
def test_the_functions_give_the_commands_tables(tables, tmp_path, command, table):
    flags = ["--trait", "height", "--lower-is-better", "height", "--seed", 3, "--out", tmp_path]
    tables["genotypes"] = (calls := dosages_in(tables)).reset_index()
    for kind in ("genotypes", "phenotypes"):
        tables[kind].to_csv(tmp_path / f"{kind}.csv", index=False)
        flags += [f"--{kind}", tmp_path / f"{kind}.csv"]
    assert winnow(command, *flags) == 0
    expected, function = pd.read_csv(tmp_path / f"{table}.csv").select_dtypes("number"), getattr(gs_core, command)
    for genotypes in (calls.rename_axis(None), tables["genotypes"], tmp_path / "genotypes.csv"):
        found = function(genotypes, tables["phenotypes"], trait="height", lower_is_better=True, seed=3)
        pd.testing.assert_frame_equal(found[list(expected)].astype(float), expected.astype(float))
    with pytest.raises(gs_core.InputError, match="colour"):
        function(calls, tables["phenotypes"], trait="colour")
