"""Zip files of several files, and PLINK's sets of files, which are kept as one."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.source import MAX_BYTES, ZIP_START, Source

SETS = ((".bed", ".bim", ".fam"), (".ped", ".map"))
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
MAX_MEMBERS = 1000


def members(source: Source) -> list[Source]:
    """The files in a zip file, under their own names. None for a workbook or any other file."""
    with source.as_given() as stream:
        if stream.read(4) != ZIP_START:
            return []
        listing = zipfile.ZipFile(stream).infolist()
    if WORKBOOK_PARTS.intersection(member.filename for member in listing):
        return []
    paths = {member: PurePosixPath(member.filename.replace("\\", "/")) for member in listing if member.file_size}
    files = {m: path for m, path in paths.items() if not any(p.startswith((".", "__MACOSX", "~$")) for p in path.parts)}
    source.check_size(sum(member.file_size for member in files), MAX_BYTES)
    source.check_unpacked(sum(member.file_size for member in files), source.size)
    if not 0 < len(files) <= MAX_MEMBERS or any(member.flag_bits & 1 for member in files):
        raise InputError(Message("zip.bad_members", file=source.name, most=MAX_MEMBERS))
    short = len({path.name for path in files.values()}) == len(files)
    return [
        Source(path.name if short else str(path), partial(_opened, source, member), member.file_size)
        for member, path in files.items()
    ]


@contextmanager
def _opened(archive: Source, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with archive.as_given() as stream:
        if member.header_offset < 0 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(Message("zip.unreadable", file=archive.name))
        with zipfile.ZipFile(stream).open(member) as opened:
            yield io.BufferedReader(opened, 2**20)  # type: ignore[type-var]


def zipped(name: str, contents: Mapping[str, bytes]) -> Source:
    """The same contents always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member, own in contents.items():
            archive.writestr(zipfile.ZipInfo(member), own)
    return Source(name, content.getvalue())


def bundled(sources: Sequence[Source]) -> list[Source]:
    """With each set of PLINK files as one zip file, under the name of its main file."""
    rest, found = list(sources), []
    for ending, *others in SETS:
        for main in [source for source in rest if source.name.casefold().endswith(ending)]:
            names = [main.name[: -len(ending)].casefold() + other for other in others]
            if beside := [source for source in rest if source.name.casefold() in names]:
                found.append(zipped(main.name, {part.name: part.whole() for part in (main, *beside)}))
                rest = [source for source in rest if source not in (main, *beside)]
    return [*found, *rest]


def set_parts(source: Source) -> dict[str, bytes]:
    """By ending, the files that `bundled` made one."""
    return {part.name[-3:].casefold(): part.whole() for part in members(source)}


def with_its_set(path: Path) -> Source:
    """The file or, if it belongs to a PLINK set, the set."""
    endings = next((own for own in SETS if path.suffix.casefold() in own and path.suffix.casefold() != ".map"), ())
    beside = [other for ending in endings if (other := path.with_suffix(ending)) != path and other.exists()]
    return bundled([Source.from_path(own) for own in (path, *beside)])[0]
