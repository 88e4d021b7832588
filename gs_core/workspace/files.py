"""A project's uploads, kept as they came, and genotypes read once and then memory-mapped."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from gs_core import __version__
from gs_core.analyses.dataset import FileRef, Files, GenotypeFile
from gs_core.data.errors import InputError
from gs_core.data.genotypes import Genotypes
from gs_core.data.plain import content_key
from gs_core.readers.genotypes import GenotypeReading
from gs_core.readers.source import Source
from gs_core.workspace.atomic import appearing

NAME_LISTS = ("lines", "markers", "counted_alleles")


class ProjectFiles(Files):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, source: Source) -> FileRef:
        source.check_size(len(source.content))
        with appearing(self.folder / "uploads" / source.sha256) as path:
            path.write_bytes(source.content)
        return FileRef(source.name, source.sha256)

    def source(self, file: FileRef) -> Source:
        try:
            return Source(file.name, (self.folder / "uploads" / file.sha256).read_bytes())
        except FileNotFoundError as error:
            raise InputError(f"{file.name} is gone from the workspace folder. Upload it again.") from error

    def genotypes(self, entry: GenotypeFile, known_lines: Collection[str]) -> GenotypeReading:
        # The known lines only decide which way the table lies.
        known = [] if entry.options.lines_in else sorted(known_lines)
        cache = self.folder / "cache" / content_key(__version__, entry, known)
        if not cache.exists():
            with appearing(cache) as folder:
                _store(super().genotypes(entry, known_lines), folder)
        return _open(cache)


def _store(reading: GenotypeReading, folder: Path) -> None:
    folder.mkdir()
    genotypes = reading.genotypes
    np.save(folder / "dosages.npy", genotypes.dosages)
    names = {name: getattr(genotypes, name) for name in (*NAME_LISTS, "ploidy")}
    (folder / "reading.json").write_text(json.dumps({**vars(reading), "genotypes": names}), encoding="utf-8")


def _open(folder: Path) -> GenotypeReading:
    stored = json.loads((folder / "reading.json").read_text(encoding="utf-8"))
    names = {name: tuple(stored["genotypes"][name]) for name in NAME_LISTS}
    dosages = np.load(folder / "dosages.npy", mmap_mode="r")
    genotypes = Genotypes(dosages=dosages, ploidy=stored["genotypes"]["ploidy"], **names)
    return replace(GenotypeReading(**stored), genotypes=genotypes, notes=tuple(stored["notes"]))
