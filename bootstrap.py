"""What `run.py` does once it knows that Python is recent enough. Standard library only."""

import argparse
import hashlib
import io
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path, PurePath

from torch_builds import BUILDS, nvidia_card, why_no_build

ROOT = Path(__file__).resolve().parent
# In a folder with a longer path, some of torch's files would pass the 260 characters that Windows allows.
LONGEST_ROOT = 67


def environment_of(root: PurePath, platform: str) -> Path:
    """Give the folder for Winnow's libraries: .venv, or on Windows one in the user's home if .venv would not do.

    On a network folder, .venv would be shared by computers whose Pythons differ.
    """
    beside = Path(root / ".venv")
    if platform != "win32":
        return beside
    is_on_network = root.drive.startswith("\\\\")
    # A set-up that went through shows that long paths are switched on.
    has_room = len(str(root)) <= LONGEST_ROOT or (beside / "winnow-setup.txt").exists()
    if has_room and not is_on_network:
        return beside
    return Path.home() / ".winnow" / hashlib.sha256(os.fsencode(root)).hexdigest()[:8]


ENVIRONMENT = environment_of(ROOT, sys.platform)
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = ENVIRONMENT / "winnow-setup.txt"
# It names the build of torch that last worked on a card.
CUDA_STAMP = ENVIRONMENT / "winnow-cuda.txt"
# It is there if one of the `OPTIONAL` libraries could not be installed.
LACKING_STAMP = ENVIRONMENT / "winnow-lacking.txt"
# Only some models need these, and some computers have no build of them.
OPTIONAL = ("torch", "xgboost", "xgboost-cpu")
DESCRIBE_PYTHON = (
    "import os, sysconfig as s; print(s.get_python_version(), s.get_platform(), os.path.isdir(s.get_path('purelib')))"
)
TORCH_INDEX = "https://download.pytorch.org/whl"
ONE_OPERATION = "import torch; ones = torch.ones(8, 8, device='cuda'); (ones @ ones).sum().item()"


def fingerprint() -> str:
    """Changes when the environment has to be set up again: other pins, or a moved folder."""
    declared = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    return hashlib.sha256(declared + os.fsencode(ROOT)).hexdigest()


def pip_install(*arguments: str) -> None:
    subprocess.run([str(PYTHON), "-m", "pip", "install", *arguments], cwd=ROOT, check=True)


def pins() -> list[str]:
    """List the lines of requirements.txt."""
    return (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()


def name_of(pin: str) -> str:
    return pin.partition("==")[0]


def torch_pin() -> str:
    """Give torch's pin without its marker, which takes the Python for x64 on an ARM computer for one without torch."""
    return next(pin for pin in pins() if name_of(pin) == "torch").partition(";")[0]


def install_required() -> None:
    """Install every pin but the `OPTIONAL` ones."""
    required = ENVIRONMENT / "winnow-required.txt"
    required.write_text("\n".join(pin for pin in pins() if name_of(pin) not in OPTIONAL), encoding="utf-8")
    pip_install("-r", str(required))


def install_optional() -> list[str]:
    """Install each of the `OPTIONAL` libraries that has a build for this computer, and name those that failed."""
    lacking = []
    for pin in pins():
        name = name_of(pin)
        if name not in OPTIONAL:
            continue
        try:
            pip_install("--only-binary", name, torch_pin() if name == "torch" else pin)
        except subprocess.CalledProcessError:
            lacking.append(name)
    return lacking


def install_build(name: str) -> bool:
    """Install one build of the pinned torch from torch's own index, and tell whether that worked.

    Pip's usual sources are asked first, since an institute's mirror may have the build where that index is blocked.
    """
    pin = torch_pin()
    command = [str(PYTHON), "-m", "pip", "install", f"{pin}+{name}"]
    print(f"Installing {pin}+{name}", flush=True)
    if subprocess.run(command, capture_output=True, check=False).returncode == 0:
        return True
    return subprocess.run([*command, "--index-url", f"{TORCH_INDEX}/{name}"], check=False).returncode == 0


def trouble_on_card() -> str | None:
    """Try one operation on the card with the installed torch. Returns the line that names the error, or None."""
    tried = subprocess.run([str(PYTHON), "-c", ONE_OPERATION], capture_output=True, text=True, check=False)
    if tried.returncode == 0:
        return None
    errors = [line for line in tried.stderr.splitlines() if "Error" in line]
    return errors[-1] if errors else f"exit status {tried.returncode}"


def install_torch(*, cuda: bool) -> None:
    """Install the first build of torch that works on this computer's card, or else say why and install the CPU's.

    On Windows and macOS the usual build is the CPU's, so nothing is done unless `cuda` is asked for. On Linux the usual
    build takes several gigabytes for CUDA, whatever the card.
    """
    if not cuda and sys.platform != "linux":
        return
    card = nvidia_card()
    if card is None and CUDA_STAMP.exists() and CUDA_STAMP.read_text():
        # A cluster's login node has no card, and a new driver answers only after a restart.
        print("No NVIDIA card answered, so the build of torch that worked before is kept.")
        install_build(CUDA_STAMP.read_text())
        return
    builds = [build for build in BUILDS if card and build.suits(card)]
    for build in builds:
        trouble = trouble_on_card() if install_build(build.name) else "it could not be installed"
        if trouble is None:
            print(f"The card works with the {build.name} build of torch.")
            CUDA_STAMP.write_text(build.name)
            return
        print(f"The {build.name} build of torch cannot be used: {trouble}")
    if (cuda or card) and not builds:
        print(why_no_build(card))
    # If this fails too, the requirements bring the usual build.
    if install_build("cpu") and (cuda or card):
        print("Winnow will use the CPU. To try again, run: python run.py setup --cuda")


def environment_suits() -> bool:
    """Whether the environment's Python still starts, finds its libraries, and is of this one's version and platform."""
    try:
        answer = subprocess.run([str(PYTHON), "-c", DESCRIBE_PYTHON], capture_output=True, check=False).stdout
    except OSError:
        return False
    return answer.decode(errors="replace").split() == [sysconfig.get_python_version(), sysconfig.get_platform(), "True"]


def create_environment(*, clear: bool) -> None:
    """Create the environment or, with `clear`, replace it. The note of torch's build for the card is kept."""
    if Path(sys.prefix).resolve() == ENVIRONMENT.resolve():
        # Windows would not let the running Python be written over.
        subprocess.run([str(PYTHON), "-m", "ensurepip"], capture_output=True, check=False)
        return
    cuda_build = CUDA_STAMP.read_text() if CUDA_STAMP.exists() else None
    venv.create(ENVIRONMENT, with_pip=True, clear=clear, symlinks=os.name != "nt")
    if cuda_build is not None:
        CUDA_STAMP.write_text(cuda_build)


def set_up(*, cuda: bool, retry: bool = False) -> None:
    """Bring the environment up to date. With `retry`, a library that could not be installed is tried again."""
    suits = environment_suits()
    is_current = suits and STAMP.exists() and STAMP.read_text() == fingerprint()
    if is_current and not (retry and LACKING_STAMP.exists()):
        if cuda:
            install_torch(cuda=True)
        return
    print(f"Setting up Winnow in {ENVIRONMENT}. This happens once and takes a few minutes.", flush=True)
    create_environment(clear=not suits)
    # Without the stamp, a new torch pin would put the CPU build back.
    install_torch(cuda=cuda or CUDA_STAMP.exists())
    install_required()
    lacking = install_optional()
    pip_install("--no-deps", "--editable", ".")
    # Each job is a new process, which would compile the code again where Python may not write its cache.
    # This fails in a folder that may only be read, where Winnow still runs.
    subprocess.run([str(PYTHON), "-m", "compileall", "-qq", "gs_core", "pages"], cwd=ROOT, check=False)
    LACKING_STAMP.unlink(missing_ok=True)
    if lacking:
        LACKING_STAMP.write_text("\n".join(lacking))
        print(f"Could not install {' or '.join(lacking)}. Only the models that need it are left out.")
        print("To try again, run: python run.py setup")
    STAMP.write_text(fingerprint())


def main(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A folder's name may have letters that the code page of a pipe lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="python run.py",
        description="Sets Winnow up in .venv if need be, then starts the dashboard or the tests.",
        epilog="Other options go to the dashboard (--port N, --no-browser) or, after `test`, to pytest.",
        usage="%(prog)s [setup | test] [--cuda] [options]",
        allow_abbrev=False,
    )
    parser.add_argument("--cuda", action="store_true", help="install the build of torch that suits the NVIDIA card")
    command = arguments[0] if arguments[:1] in (["setup"], ["test"]) else "start"
    options, passed_on = parser.parse_known_args(arguments if command == "start" else arguments[1:])
    if command == "setup" and passed_on:
        parser.error(f"setup does not take {passed_on[0]}")
    if options.cuda and sys.platform == "darwin":
        parser.error("there is no CUDA for macOS; Winnow uses the Apple GPU without it")
    try:
        set_up(cuda=options.cuda, retry=command == "setup")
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
