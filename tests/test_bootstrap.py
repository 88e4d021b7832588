"""Set-up: the environment's place, its renewal, and the choice of torch's build. Nothing is installed."""

import subprocess
import sys
import tomllib
import venv
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

import bootstrap
import torch_builds


@pytest.fixture
def computer(monkeypatch, tmp_path):
    """A Linux computer, with what `nvidia-smi` answers, the builds that fail on its card, and the one installed."""
    state = SimpleNamespace(answer=None, failing=(), installed=None)

    def run(command, **options):
        if command == torch_builds.QUERY:
            if state.answer is None:
                raise FileNotFoundError
            return SimpleNamespace(stdout=state.answer)
        if "install" in command:
            state.installed = next(part for part in command if part.startswith("torch==")).partition("+")[2]
        fails = "-c" in command and state.installed in state.failing
        return SimpleNamespace(returncode=int(fails), stderr="Traceback\nRuntimeError: CUDA error: no kernel image\n")

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(bootstrap.sys, "platform", "linux")
    monkeypatch.setattr(bootstrap, "CUDA_STAMP", tmp_path / "stamp")
    return state


@pytest.mark.parametrize(
    ("answer", "build", "reason"),
    [
        ("NVIDIA GeForce RTX 4070, 580.65.06, 8.9\n", "cu130", ""),
        ("NVIDIA GeForce RTX 4070, 550.54.14, 8.9\n", "cu126", ""),
        ("NVIDIA GeForce GTX 1080 Ti, 581.29, 6.1\r\n", "cu126", ""),
        ("Tesla V100-SXM2-16GB, 580.65.06, 7.0\nTesla T4, 580.65.06, 7.5\n", "cu126", ""),
        ("NVIDIA GeForce RTX 5090, 572.16, 12.0\n", "cpu", "needs driver 580 or later, and has 572"),
        ("NVIDIA GeForce GTX 1060, 515.65.01, 6.1\n", "cpu", "needs driver 525 or later"),
        ("Tesla K80, 535.54.03, 3.7\n", "cpu", "too old"),
        ("No devices were found\n", "cpu", "No NVIDIA card"),
        (None, "cpu", "No NVIDIA card"),
    ],
)
def test_the_build_suits_the_card_and_its_driver(computer, capsys, answer, build, reason):
    computer.answer = answer
    bootstrap.install_torch(cuda=True)
    assert computer.installed == build
    assert reason in capsys.readouterr().out


def test_a_build_that_fails_on_the_card_gives_way_to_the_next_with_the_reason(computer, capsys):
    computer.answer = "NVIDIA GeForce RTX 4070, 580.65.06, 8.9\n"
    for failing, build in ((("cu130",), "cu126"), (("cu130", "cu126"), "cpu")):
        computer.failing = failing
        bootstrap.install_torch(cuda=True)
        assert computer.installed == build
        assert "no kernel image" in capsys.readouterr().out


def test_linux_follows_its_card_unasked_and_windows_only_when_asked(computer, capsys, monkeypatch):
    bootstrap.install_torch(cuda=False)
    assert computer.installed == "cpu" and "NVIDIA" not in capsys.readouterr().out
    computer.answer = "NVIDIA GeForce GTX 1080, 580.65.06, 6.1\n"
    bootstrap.install_torch(cuda=False)
    assert computer.installed == "cu126"
    computer.installed = None
    monkeypatch.setattr(bootstrap.sys, "platform", "win32")
    bootstrap.install_torch(cuda=False)
    assert computer.installed is None


def test_a_build_that_worked_is_kept_where_no_card_answers(computer):
    computer.answer = "NVIDIA GeForce GTX 1080, 580.65.06, 6.1\n"
    bootstrap.install_torch(cuda=True)
    computer.answer = computer.installed = None
    bootstrap.install_torch(cuda=True)
    assert computer.installed == "cu126"


@pytest.mark.parametrize(
    ("folder", "is_beside"),
    [("C:/" + "a" * 64, True), ("C:/" + "a" * 65, False), ("//server/breeding/Winnow", False)],
)
def test_on_windows_a_long_or_network_folder_has_its_libraries_in_the_users_home(folder, is_beside, monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda path: False)
    root = PureWindowsPath(folder)
    environment = bootstrap.environment_of(root, "win32")
    assert (environment.name == ".venv") == is_beside
    assert (environment.parent == Path.home() / ".winnow") != is_beside
    assert environment != bootstrap.environment_of(root.with_name("b" * len(root.name)), "win32")
    assert bootstrap.environment_of(root, "linux").name == ".venv"


@pytest.fixture
def installation(monkeypatch, tmp_path):
    """A real but empty environment, with a pip that lists what it `installs` and has no build of the `unbuilt`."""
    state = SimpleNamespace(folder=tmp_path / "environment", installs=[], unbuilt=())
    for name in ("PYTHON", "STAMP", "CUDA_STAMP", "LACKING_STAMP", "ENVIRONMENT"):
        monkeypatch.setattr(bootstrap, name, state.folder / getattr(bootstrap, name).relative_to(bootstrap.ENVIRONMENT))
    for name in ("requirements.txt", "pyproject.toml"):
        (tmp_path / name).write_bytes((bootstrap.ROOT / name).read_bytes())
    monkeypatch.setattr(bootstrap, "ROOT", tmp_path)

    def pip_install(*arguments):
        wanted = Path(arguments[1]).read_text("utf-8").splitlines() if arguments[0] == "-r" else arguments[-1:]
        names = [bootstrap.name_of(pin) for pin in wanted]
        if set(names) & set(state.unbuilt):
            raise subprocess.CalledProcessError(1, "pip")
        state.installs += names

    create = venv.create
    monkeypatch.setattr(venv, "create", lambda folder, **options: create(folder, **options | {"with_pip": False}))
    monkeypatch.setattr(bootstrap, "pip_install", pip_install)
    monkeypatch.setattr(bootstrap, "install_torch", lambda cuda: None)
    return state


def test_set_up_succeeds_without_torch_and_only_the_setup_command_tries_again(installation, capsys):
    installation.unbuilt = ("torch",)
    assert bootstrap.main(["setup"]) == 0
    assert {"numpy", "xgboost-cpu", "."} <= set(installation.installs)
    assert "Could not install torch" in capsys.readouterr().out
    installation.unbuilt = ()
    bootstrap.set_up(cuda=False)
    assert "torch" not in installation.installs
    for _ in range(2):
        assert bootstrap.main(["setup"]) == 0
    assert installation.installs.count("torch") == 1


def test_set_up_fails_without_a_library_that_everything_needs(installation):
    installation.unbuilt = ("numpy",)
    assert bootstrap.main(["setup"]) == 1 and not bootstrap.STAMP.exists()


@pytest.mark.parametrize("change", ["none", "version", "platform", "uninstalled"])
def test_the_environment_is_made_anew_when_python_has_changed(installation, monkeypatch, change):
    bootstrap.set_up(cuda=False)
    bootstrap.CUDA_STAMP.write_text("cu126")
    (installation.folder / "old library").touch()
    if change == "uninstalled":
        bootstrap.PYTHON.unlink()
    elif change != "none":
        now = {"get_python_version": bootstrap.sysconfig.get_python_version}
        now |= {"get_platform": bootstrap.sysconfig.get_platform}
        now["get_python_version" if change == "version" else "get_platform"] = lambda: "another"
        monkeypatch.setattr(bootstrap, "sysconfig", SimpleNamespace(**now))
    bootstrap.set_up(cuda=False)
    assert (installation.folder / "old library").exists() == (change == "none")
    assert installation.installs.count("pandas") == (1 if change == "none" else 2)
    assert bootstrap.CUDA_STAMP.read_text() == "cu126"


@pytest.mark.parametrize(
    ("platform", "machine", "has_torch"),
    [
        ("win32", "AMD64", True),
        ("win32", "ARM64", False),
        ("darwin", "arm64", True),
        ("darwin", "x86_64", False),
        ("linux", "x86_64", True),
        ("linux", "aarch64", True),
    ],
)
def test_pip_asks_for_torch_only_where_it_has_a_build(platform, machine, has_torch):
    project = tomllib.loads((bootstrap.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for lines in (project["dependencies"], bootstrap.pins()):
        marker = Requirement(next(line for line in lines if line.startswith("torch"))).marker
        assert marker.evaluate({"sys_platform": platform, "platform_machine": machine}) == has_torch


@pytest.mark.parametrize(
    ("pretence", "status"),
    [("pass", 0), ("sys.version_info = (3, 15)", 1), ("sysconfig.get_platform = lambda: 'win32'", 1)],
)
def test_the_launcher_learns_whether_a_python_suits_without_any_set_up(pretence, status):
    program = f"import runpy, sys, sysconfig; {pretence}; runpy.run_path('run.py', run_name='__main__')"
    asked = subprocess.run([sys.executable, "-c", program, "--check-python"], cwd=bootstrap.ROOT, capture_output=True)
    assert (asked.returncode, asked.stdout) == (status, b"")
    assert (b"python.org" in asked.stderr) == bool(status)
