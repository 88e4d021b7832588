"""Sorts the files that a user gives together, loose or in a zip file, by the kind of data that they hold."""

from collections.abc import Sequence

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data.file_kinds import guess_kind
from gs_core.ingest.archives import SETS, bundled, members
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import sheet_names
from gs_core.ingest.tables.table import TableOptions


def sorted_by_kind(sources: Sequence[Source], wanted: str, notes: list[Message]) -> list[tuple[str, Source]]:
    """Unpack any zip files, and pair each file with its kind.

    A file that comes alone is of the `wanted` kind. In a zip file of several members each member's kind is guessed, and
    a member that cannot be read is skipped with a note.
    """
    found: list[tuple[str, Source]] = []
    set_endings = tuple(endings[0] for endings in SETS)
    for source in bundled(sources):
        is_plink_set = source.name.casefold().endswith(set_endings)
        inside = [] if is_plink_set else bundled(members(source))
        if len(inside) < 2:
            found.append((wanted, inside[0] if inside else source))
            continue
        names_inside = {member.name for member in inside}
        for member in inside:
            # Field Book exports one trial in two layouts, of which only the database keeps repeated measures.
            if member.name.endswith("_table.csv") and member.name.replace("_table.", "_database.") in names_inside:
                continue
            try:
                kind = "phenotypes" if len(sheet_names(member)) > 1 else guess_kind(member, TableOptions())
            except InputError as error:
                notes.append(Message("zip.member_skipped", file=source.name, cause=error.message))
            else:
                found.append((kind, member))
    return found


def of_kind(source: Source, kind: str, notes: list[Message]) -> list[Source]:
    """Take the files of this kind out of a zip file, and note the others. Any other file is taken as it is."""
    found = sorted_by_kind([source], kind, notes)
    wanted = [member for seeming, member in found if seeming == kind]
    if not wanted:
        raise InputError(Message("zip.kind_absent", file=source.name, kind=kind))
    others = [member.name for seeming, member in found if seeming != kind]
    if others:
        notes.append(
            Message(
                "zip.members_taken",
                file=source.name,
                taken=(member.name for member in wanted),
                kind=kind,
                others=others,
            )
        )
    return wanted


def genotypes_and_maps(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """Divide files of candidates into genotypes and maps. A loose file that is no map counts as genotypes."""
    genotypes = []
    maps = []
    for kind, source in sorted_by_kind(sources, "", []):
        if kind == "map" or (not kind and _seems_a_map(source)):
            maps.append(source)
        elif kind in ("genotypes", ""):
            genotypes.append(source)
    if not genotypes and not maps:
        raise InputError(Message("zip.no_genotypes", file=sources[0].name))
    return genotypes, maps


def _seems_a_map(source: Source) -> bool:
    """Whether a file looks like a map. One that cannot be read is left for the genotype reader to refuse."""
    try:
        return guess_kind(source, TableOptions()) == "map"
    except InputError:
        return False
