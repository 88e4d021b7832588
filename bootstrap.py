"""What `run.py` does once it knows that Python is recent enough. Standard library only."""

import argparse
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = ENVIRONMENT / "winnow-setup.txt"
CUDA_STAMP = ENVIRONMENT / "winnow-cuda.txt"
CUDA_BUILD = "cu130"


def fingerprint() -> str:
    """Changes when the environment has to be set up again: other pins, or a moved folder."""
    declared = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    return hashlib.sha256(declared + os.fsencode(ROOT)).hexdigest()


def pip_install(*arguments: str) -> None:
    subprocess.run([str(PYTHON), "-m", "pip", "install", *arguments], cwd=ROOT, check=True)


def install_cuda_torch() -> None:
    pins = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    torch = next(pin for pin in pins if pin.startswith("torch=="))
    pip_install(f"{torch}+{CUDA_BUILD}", "--index-url", f"https://download.pytorch.org/whl/{CUDA_BUILD}")
    CUDA_STAMP.touch()


def set_up(*, cuda: bool) -> None:
    if not (PYTHON.exists() and STAMP.exists() and STAMP.read_text() == fingerprint()):
        print("Setting up Winnow. This happens once and takes a few minutes.", flush=True)
        # A new torch pin would otherwise put the CPU build back.
        cuda = cuda or CUDA_STAMP.exists()
        venv.create(ENVIRONMENT, with_pip=True, clear=not PYTHON.exists(), symlinks=os.name != "nt")
        pip_install("-r", "requirements.txt")
        pip_install("--no-deps", "--editable", ".")
        # Each job is a new process, which would compile the code again where Python may not write its cache.
        subprocess.run([str(PYTHON), "-m", "compileall", "-q", "gs_core", "pages"], cwd=ROOT, check=True)
        STAMP.write_text(fingerprint())
    if cuda:
        install_cuda_torch()


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python run.py",
        description="Sets Winnow up in .venv if need be, then starts the dashboard or the tests.",
        epilog="Other options go to the dashboard (--port N, --no-browser) or, after `test`, to pytest.",
        usage="%(prog)s [setup | test] [--cuda] [options]",
        allow_abbrev=False,
    )
    parser.add_argument("--cuda", action="store_true", help="install the build of torch for NVIDIA cards")
    command = arguments[0] if arguments[:1] in (["setup"], ["test"]) else "start"
    options, passed_on = parser.parse_known_args(arguments if command == "start" else arguments[1:])
    if command == "setup" and passed_on:
        parser.error(f"setup does not take {passed_on[0]}")
    if options.cuda and sys.platform == "darwin":
        parser.error("there is no CUDA for macOS; Winnow uses the Apple GPU without it")
    try:
        set_up(cuda=options.cuda)
    except (subprocess.CalledProcessError, OSError) as error:
        print(f"Set-up failed: {error}\nCheck the messages above, then run this again.", file=sys.stderr)
        return 1
    if command == "setup":
        print("Winnow is set up. Start it with: python run.py")
        return 0
    module = "pytest" if command == "test" else "gs_core.cli"
    try:
        return subprocess.call([str(PYTHON), "-m", module, *passed_on], cwd=ROOT if command == "test" else None)
    except KeyboardInterrupt:
        return 130
