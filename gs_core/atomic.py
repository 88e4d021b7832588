"""Files and folders that appear whole or not at all."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED = ".writing-"
ABANDONED_SECONDS = 24 * 3600
# The waits between tries at a file that another program holds: ten seconds in all.
PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, *[1.0] * 9)


@contextmanager
def appearing(target: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield a temporary path for the caller to write a file or folder at, and then move it to `target`.

    An existing target is kept, unless `replace` is set and it is a file.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    _sweep(target.parent)
    scratch = Path(tempfile.mkdtemp(dir=target.parent, prefix=UNFINISHED))
    try:
        yield scratch / target.name
        # Otherwise a power cut could leave the new name on an empty file.
        for path in scratch.rglob("*"):
            if path.is_file():
                patiently(_flush_file, path)
            else:
                _flush_folder(path)
        if replace:
            patiently(os.replace, scratch / target.name, target)
        elif not target.exists():
            patiently(_rename, scratch / target.name, target)
        _flush_folder(target.parent)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def patiently(action: Callable[..., object], *paths: Path) -> None:
    """Do something to files, and on Windows try again for some seconds while that is denied.

    A virus scanner, the search index or OneDrive opens each new file for a moment. Meanwhile, Windows lets nobody
    rename or delete it or its folder.
    """
    for pause in PAUSES if sys.platform == "win32" else ():
        try:
            action(*paths)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    action(*paths)


def _flush_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    """Write a folder's list of names to the disk. Windows, and some network file systems, have no way to ask that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _rename(written: Path, target: Path) -> None:
    """Rename a path, unless another process has just stored the same target, whose copy is then kept."""
    try:
        written.rename(target)
    except OSError:
        if not target.exists():
            raise


def _sweep(folder: Path) -> None:
    """Remove what a killed process left half written."""
    for left in folder.glob(f"{UNFINISHED}*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(left)
