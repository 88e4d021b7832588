"""The Windows build, driven from Linux. Only `.ci/wine checks` runs this file."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.machine import Server, chromium, new_visitor
from tests.browser.steps import click, create_project, download, settle, upload
from tests.support import ROOT, eventually, winnow

PREFIX = Path(os.environ["WINEPREFIX"])
LAUNCHER = r"C:\Winnow\Winnow.bat"
SAYS_WHO_RUNS = "import sys\ndef main(arguments):\n    print('Started by', sys.executable, arguments)\n    return 0\n"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture
def launch(tmp_path):
    """Give a function that runs a copy of the launcher, on a computer with stand-ins for py, powershell and uv."""
    folder = tmp_path / "Winnow (São Paulo)"
    tools = tmp_path / "tools"
    for made in (folder, tools, tmp_path / "user"):
        made.mkdir()
    for name in ("Winnow.bat", "run.py"):
        shutil.copy(ROOT / name, folder)
    (folder / "bootstrap.py").write_text(SAYS_WHO_RUNS)
    subprocess.run(["x86_64-w64-mingw32-gcc", ROOT / "tests/windows/stand_in.c", "-o", tools / "py.exe"], check=True)
    shutil.copy(tools / "py.exe", tools / "powershell.exe")
    (tmp_path / "calls").touch()

    def run(typed="", at=None, **variables):
        variables |= {"USERPROFILE": windows_path(tmp_path / "user"), "CALLS": windows_path(tmp_path / "calls")}
        variables.setdefault("PATH", windows_path(tools))
        script = ["@echo off", *(f'set "{name}={value}"' for name, value in variables.items())]
        script += [r'call "%AT%\Winnow.bat" -x', "exit %ERRORLEVEL%"]
        (tmp_path / "outer.bat").write_text("\r\n".join(script) + "\r\n")
        ran = subprocess.run(
            ["wine", "cmd", "/c", "outer.bat"],
            cwd=tmp_path,
            env=os.environ | {"AT": at or windows_path(folder)},
            input=f"{typed}\r\n".encode(),
            capture_output=True,
        )
        return (
            ran.returncode,
            (ran.stdout + ran.stderr).decode("cp1252", "replace"),
            (tmp_path / "calls").read_text("cp1252"),
        )

    return run


def test_the_launcher_asks_py_for_a_version_that_winnow_takes(launch):
    status, printed, calls = launch(PY_VERSION="-3.11")
    assert status == 0 and r"Started by C:\Python\python.exe ['-x']" in printed, printed
    assert "powershell" not in calls


@pytest.mark.parametrize("typed", ["", "n"])
def test_with_too_new_a_python_nothing_is_fetched_without_a_yes(launch, typed):
    status, printed, calls = launch(typed, PY_VERSION="-3.15")
    assert status == 1 and "Fetch Python now?" in printed and "python.org" in printed, printed
    assert "powershell" not in calls


def test_after_a_yes_python_is_fetched_once_and_used(launch, tmp_path):
    shutil.copytree((PREFIX / "drive_c/Python").resolve(), tmp_path / "offered")
    for typed in ("y", ""):
        status, printed, calls = launch(typed, OFFERED_PYTHON=windows_path(tmp_path / "offered"))
        assert status == 0 and r".winnow\python\cpython-3.13" in printed, printed
        assert calls.count("install.ps1") == calls.count("python install") == 1


def test_the_launcher_runs_from_a_network_folder(launch, tmp_path):
    share = PREFIX / "dosdevices/unc/server/share"
    share.parent.mkdir(parents=True, exist_ok=True)
    share.unlink(missing_ok=True)
    share.symlink_to(tmp_path)
    status, printed, _ = launch(at=r"\\server\share\Winnow (São Paulo)", PATH=r"C:\Python")
    assert status == 0 and "Started by" in printed, printed


def wheat_flags(wheat, model, path=str):
    files = ["--genotypes", path(wheat / "genotypes.csv.gz"), "--phenotypes", path(wheat / "phenotypes.csv")]
    return ["predict", *files, "--trait", "yield_E1", "--model", model]


def assert_same_ranking(on_windows, on_linux, tolerance):
    ours, theirs = (pd.read_csv(path, dtype={"line": str}).set_index("line") for path in (on_windows, on_linux))
    print("largest difference:", (ours["gebv"] - theirs["gebv"]).abs().max())
    assert len(ours) == 599 and list(ours.index) == list(theirs.index)
    assert list(ours["gebv"]) == pytest.approx(list(theirs["gebv"]), abs=tolerance)


def rank_on_both(wheat, tmp_path, model):
    """Give the files of a model's ranking on Windows and on Linux."""
    flags = [*wheat_flags(wheat, model, windows_path), "--out", windows_path(tmp_path / "windows")]
    ran = subprocess.run(["wine", "cmd", "/c", LAUNCHER, *flags], input=b"\r\n", capture_output=True)
    assert ran.returncode == 0, ran.stderr
    assert winnow(*wheat_flags(wheat, model), "--out", tmp_path / "linux") == 0
    return tmp_path / "windows/ranking.csv", tmp_path / "linux/ranking.csv"


@pytest.mark.parametrize("model", ["combined", "gblup"])
def test_a_ranking_equals_linuxs(wheat, tmp_path, model):
    assert_same_ranking(*rank_on_both(wheat, tmp_path, model), 1e-5)


@pytest.mark.parametrize("model", ["bayes-b", "mlp", "xgboost"])
def test_a_ranking_with_random_steps_differs_from_linuxs_as_little_as_another_seeds(wheat, tmp_path, model):
    """With one seed, these models still take other paths on another system."""
    assert winnow(*wheat_flags(wheat, model), "--seed", 99, "--out", tmp_path / "reseeded") == 0
    paths = (*rank_on_both(wheat, tmp_path, model), tmp_path / "reseeded/ranking.csv")
    on_windows, on_linux, reseeded = (pd.read_csv(path, index_col="line")["gebv"] for path in paths)
    by_system, by_seed = (on_windows - on_linux).std(), (reseeded - on_linux).std()
    print("SD of the differences by system and by seed:", by_system, by_seed)
    assert by_system < 1.5 * by_seed


@pytest.fixture
def server(home):
    """The dashboard, started by the launcher."""
    started = Server()
    workspace = windows_path(home)
    command = ["wine", "cmd", "/c", LAUNCHER, "--port", str(started.port), "--no-browser"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    started.process = subprocess.Popen(command, env=os.environ | {"WINNOW_HOME": workspace}, **pipes)
    try:
        eventually(started.answers)
        yield started
    finally:
        # Under Wine they are not the launcher's children, so they are known by this test's own workspace.
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("WINNOW_HOME") == workspace and "python" in process.name():
                    process.kill()
        started.stop()


def test_the_launcher_starts_the_dashboard_where_a_job_is_cancelled_and_retried(server, wheat, tmp_path):
    with chromium() as browser:
        page = new_visitor(browser, server)
        create_project(page, "Trigo – São Paulo")
        upload(page, "Genotypes", wheat / "genotypes.csv.gz")
        upload(page, "Phenotypes", wheat / "phenotypes.csv")
        click(page, "Confirm and go on")
        page.get_by_role("button", name="Start training").click()
        expect(page.get_by_text("Running", exact=True)).to_be_visible()
        page.get_by_role("button", name="Cancel").first.click()
        expect(page.get_by_text("Cancelled", exact=True)).to_be_visible()
        page.get_by_role("button", name="Retry").first.click()
        page.get_by_role("button", name="See results").click(timeout=240_000)
        settle(page)
        downloaded = download(page, "Download ranking (CSV)")
        page.screenshot(path=PREFIX.parent / "results.png")
        assert winnow(*wheat_flags(wheat, "combined"), "--out", tmp_path / "linux") == 0
        assert_same_ranking(downloaded, tmp_path / "linux/ranking.csv", 1e-5)
