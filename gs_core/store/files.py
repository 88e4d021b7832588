"""A project's uploads, kept as they came, and genotypes read once and then memory-mapped."""

import gc
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from gs_core import __version__
from gs_core.atomic import appearing, patiently
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.domain.plain import content_key, from_plain, to_json
from gs_core.features.data import FileRef, Files, GenotypeFile
from gs_core.ingest.genotypes.formats.calls import GenotypeReading
from gs_core.ingest.genotypes.reading import Known
from gs_core.ingest.source import Source
from gs_core.store.access import EDITOR, VIEWER, Access

# What a demo project knows of its lines, beside its uploads.
TRUE_VALUES = "true_values.parquet"
HASH = re.compile("[0-9a-f]{64}")
# Raise this whenever some genotype file comes to be read differently, so that stored readings are made anew.
READERS_REVISION = 4
NAME_LISTS = ("lines", "markers", "counted_alleles", "other_alleles", "places")


class ProjectFiles(Files):
    """The uploads in a project's folder, stored under their SHA-256 hashes.

    Without `access` no rights are checked, which is how the worker reads them.
    """

    def __init__(self, folder: Path, access: Access | None = None) -> None:
        self.folder = folder
        self.access = access

    @property
    def cache(self) -> Path:
        """The project's folder for what can be worked out again."""
        return self.folder / "cache"

    def remove_cache(self) -> None:
        """Delete the cache. Raises an InputError if its dosages are in use, since Windows deletes no mapped file."""
        if not self.cache.exists():
            return
        # Readings that nothing uses any more may still be mapped.
        gc.collect()
        try:
            patiently(shutil.rmtree, self.cache)
        except PermissionError as error:
            raise InputError(Message("project.files_in_use")) from error

    def add(self, source: Source) -> FileRef:
        """Store an upload, unless the same content is already here, and return a reference to it."""
        if self.access:
            self.access.require(EDITOR)
        target = self.folder / "uploads" / source.sha256
        if not target.exists():
            with appearing(target) as path, source.as_given() as content, path.open("wb") as copy:
                shutil.copyfileobj(content, copy, 2**20)
        return FileRef(source.name, source.sha256)

    def held(self) -> frozenset[str]:
        """Give the hashes of the stored uploads. A project may have been imported without some."""
        return frozenset(path.name for path in self.folder.glob("uploads/*"))

    def source(self, file: FileRef) -> Source:
        """Open a stored upload. Raises InputError if it is not in the project's folder."""
        if self.access:
            self.access.require(VIEWER)
        path = self.folder / "uploads" / file.sha256
        # An imported project could name any path as a hash.
        if not HASH.fullmatch(file.sha256) or not path.exists():
            raise InputError(Message("workspace.upload_missing", file=file.name))
        source = Source.from_path(path, file.name)
        source.sha256 = file.sha256
        return source

    def genotypes(self, entry: GenotypeFile, known: Known) -> GenotypeReading:
        """Read a genotype file through the cache: it is parsed once, and memory-mapped from then on.

        The known line and marker names only decide whether a plain table has its lines in rows or in columns, so
        they are part of the cache key only when that had to be guessed.
        """
        general = self.cache / content_key(__version__, READERS_REVISION, entry)
        for_names = self.cache / content_key(
            __version__, READERS_REVISION, entry, sorted(known.lines), sorted(known.markers)
        )
        if not general.exists() and not for_names.exists():
            reading = super().genotypes(entry, known)
            orientation_guessed = reading.format.endswith("table") and not entry.options.lines_in
            with appearing(for_names if orientation_guessed else general) as folder:
                _store(reading, folder)
        return _open(general if general.exists() else for_names)


def _store(reading: GenotypeReading, folder: Path) -> None:
    """Write a reading into a new cache folder: the dosages as a NumPy file, and the rest as JSON."""
    folder.mkdir()
    genotypes = reading.genotypes
    np.save(folder / "dosages.npy", genotypes.dosages)
    names = {name: getattr(genotypes, name) for name in (*NAME_LISTS, "ploidy")}
    (folder / "reading.json").write_text(to_json({**vars(reading), "genotypes": names}), encoding="utf-8")


def _open(folder: Path) -> GenotypeReading:
    """Load a reading from a cache folder, with its dosages memory-mapped."""
    stored = json.loads((folder / "reading.json").read_text(encoding="utf-8"))
    names = {name: tuple(stored["genotypes"].get(name, ())) for name in NAME_LISTS}
    dosages = np.load(folder / "dosages.npy", mmap_mode="r")
    genotypes = Genotypes(dosages=dosages, ploidy=stored["genotypes"]["ploidy"], **names)
    notes = tuple(from_plain(Message, note) for note in stored["notes"])
    return replace(GenotypeReading(**stored), genotypes=genotypes, notes=notes)
