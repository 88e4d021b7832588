"""Files and folders that appear whole or not at all."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED = ".writing-"
ABANDONED_SECONDS = 24 * 3600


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
        for path in filter(Path.is_file, scratch.rglob("*")):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        if replace:
            (scratch / target.name).replace(target)
        elif not target.exists():
            _rename(scratch / target.name, target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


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
