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
from gs_core.ingest.source import MAX_BYTES, MAX_PACKED_BYTES, ZIP_START, Source

SETS = ((".bed", ".bim", ".fam"), (".ped", ".map"))
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
MAX_MEMBERS = 1000
MEDIA = {".jpg", ".jpeg", ".mp3", ".mp4"}


def members(source: Source) -> list[Source]:
    """List the files in a zip file. The list is empty for a workbook, and for any file that is no zip file."""
    with source.as_given() as stream:
        if stream.read(4) != ZIP_START:
            return []
        listing = zipfile.ZipFile(stream).infolist()
    if WORKBOOK_PARTS.intersection(member.filename for member in listing):
        return []
    paths = {member: PurePosixPath(member.filename.replace("\\", "/")) for member in listing if member.file_size}
    files = {member: path for member, path in paths.items() if not _is_hidden(path)}
    # The Field Book app can bundle thousands of photos and recordings with its export.
    files = {member: path for member, path in files.items() if path.suffix.casefold() not in MEDIA} or files
    n_unpacked = sum(member.file_size for member in files)
    source.check_size(n_unpacked, MAX_BYTES)
    source.check_unpacked(n_unpacked, source.size)
    has_password = any(member.flag_bits & 1 for member in files)
    if not 0 < len(files) <= MAX_MEMBERS or has_password:
        raise InputError(Message("zip.bad_members", file=source.name, most=MAX_MEMBERS))
    names_are_unique = len({path.name for path in files.values()}) == len(files)
    return [
        Source(path.name if names_are_unique else str(path), partial(_opened, source, member), member.file_size)
        for member, path in files.items()
    ]


def _is_hidden(path: PurePosixPath) -> bool:
    """Whether a file is one that macOS or Office adds unasked."""
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)


@contextmanager
def _opened(archive: Source, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    """Open one file within a zip file."""
    with archive.as_given() as stream:
        if member.header_offset < 0 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(Message("zip.unreadable", file=archive.name))
        with zipfile.ZipFile(stream).open(member) as opened:
            yield io.BufferedReader(opened, 2**20)  # type: ignore[type-var]


def zipped(name: str, contents: Mapping[str, bytes]) -> Source:
    """Pack files into a zip file in memory. The same contents always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member, member_content in contents.items():
            archive.writestr(zipfile.ZipInfo(member), member_content)
    return Source(name, content.getvalue())


def bundled(sources: Sequence[Source]) -> list[Source]:
    """Pack each set of PLINK files into one zip file, under the name of its main file. Other files stay as they are."""
    rest = list(sources)
    found = []
    for ending, *others in SETS:
        for main in [source for source in rest if source.name.casefold().endswith(ending)]:
            names = [main.name[: -len(ending)].casefold() + other for other in others]
            beside = [source for source in rest if source.name.casefold() in names]
            if beside:
                found.append(zipped(main.name, {part.name: _whole_part(part) for part in (main, *beside)}))
                rest = [source for source in rest if source not in (main, *beside)]
    return [*found, *rest]


def set_parts(source: Source) -> dict[str, bytes]:
    """Unpack a PLINK set that `bundled` made, as each file's content by its ending."""
    return {part.name[-3:].casefold(): _whole_part(part) for part in members(source)}


def _whole_part(part: Source) -> bytes:
    """Read one file of a PLINK set. A .bed file may be larger than the others, which are text."""
    return part.whole(MAX_PACKED_BYTES if part.name.casefold().endswith(".bed") else None)


def with_its_set(path: Path) -> Source:
    """Take the file at a path or, if it belongs to a PLINK set, the whole set. A .map file stands alone."""
    suffix = path.suffix.casefold()
    paths = [path]
    for endings in SETS:
        if suffix in endings and suffix != ".map":
            beside = [path.with_suffix(ending) for ending in endings]
            paths += [other for other in beside if other != path and other.exists()]
    return bundled([Source.from_path(part) for part in paths])[0]
