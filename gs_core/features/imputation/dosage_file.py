"""Writes dosages as a gzipped CSV file, fast enough for a billion of them."""

import csv
import gzip
import io
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from gs_core.domain.genotypes import Genotypes
from gs_core.methods.devices.threads import usable_cores

# Dosages are written to a thousandth, which keeps the fractional calls of a file as they came.
STEPS = 1000
CELLS_A_PART = 1_000_000


@contextmanager
def dosage_writer(
    file: BinaryIO, genotypes: Genotypes, as_text: Callable[[str], str] = str
) -> Iterator[Callable[[np.ndarray], None]]:
    """Write the header, and yield a function that takes the dosages of the next lines.

    `as_text` is applied to the names. Each part is compressed on a thread, as a gzip member of its own.
    """
    cells = np.array([f",{step / STEPS:g}" for step in range(STEPS * genotypes.ploidy + 1)], "S8")
    names = map(as_text, genotypes.lines)
    waiting: deque[Future[bytes]] = deque()

    def compressed(lines: list[str], dosages: np.ndarray) -> bytes:
        padded = cells.take(np.rint(dosages * STEPS).astype(np.int32), mode="clip")
        rows = (
            _row([line]) + row.tobytes().translate(None, b"\0") + b"\n" for line, row in zip(lines, padded, strict=True)
        )
        return gzip.compress(b"".join(rows), compresslevel=1, mtime=0)

    def write(dosages: np.ndarray) -> None:
        for part in np.array_split(dosages, min(len(dosages), dosages.size // CELLS_A_PART + 1)):
            waiting.append(pool.submit(compressed, [next(names) for _ in part], part))
            if len(waiting) > 4 * usable_cores():
                file.write(waiting.popleft().result())

    file.write(gzip.compress(_row(["line", *map(as_text, genotypes.markers)]) + b"\n", mtime=0))
    with ThreadPoolExecutor(usable_cores()) as pool:
        yield write
        for part in waiting:
            file.write(part.result())


def _row(names: Sequence[str]) -> bytes:
    """Write names as the cells of a CSV row, without its end."""
    text = io.StringIO()
    csv.writer(text).writerow(names)
    return text.getvalue().removesuffix("\r\n").encode()
