"""All the software that a fit's result depends on."""

import hashlib
import platform
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from gs_core import __version__
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "numba", "torch", "xgboost", "xgboost-cpu")


@cache
def software_versions() -> dict[str, str]:
    """Give the versions of Winnow, Python and the numerical libraries, which every summary records."""
    names = ("numpy", "scipy", "pandas", "torch")
    libraries = {name: metadata.version(name) for name in names if any(metadata.distributions(name=name))}
    return {"winnow": __version__, "python": platform.python_version(), **libraries}


@cache
def exact_versions() -> dict[str, str]:
    """Give the versions of all the software that a fit depends on, to tell whether two fits may be mixed.

    Winnow's version includes a digest of its code.
    """
    package = Path(__file__).resolve().parents[2]
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py"), key=lambda path: path.parts):
        if "_dashboard" not in path.relative_to(package).parts:
            digest.update(path.read_text(encoding="utf-8").encode())
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"Winnow": f"{__version__} (code {digest.hexdigest()[:8]})", "Python": python, **library_versions()}


@cache
def library_versions() -> dict[str, str]:
    """Give the versions of the `LIBRARIES`. Builds of one version, such as CPU and CUDA, count as the same."""
    libraries = {}
    for name in LIBRARIES:
        installed = list(metadata.distributions(name=name))
        if installed:
            libraries[name.removesuffix("-cpu")] = installed[0].version.partition("+")[0]
    return libraries


def require_same(ours: dict[str, str], theirs: dict[str, str], who: Message) -> None:
    """Raise InputError at the first of our software versions that the machine named `who` does not share."""
    for name, version in ours.items():
        if name not in theirs:
            raise InputError(Message("cluster.software_lacking", who=who, software=name, ours=version))
        if version != theirs[name]:
            raise InputError(
                Message("cluster.other_version", who=who, software=name, theirs=theirs[name], ours=version)
            )
