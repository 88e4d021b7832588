"""What kind of data a file holds, told from its content, and the files that a zip file holds of each kind."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Literal

import pandas as pd

from gs_core.domain.errors import InputError, listed
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.archives import SETS, bundled, members
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions
from gs_core.ingest.genotypes.formats.letters import look_like_letters
from gs_core.ingest.genotypes.formats.recognition import recognise
from gs_core.ingest.genotypes.marker_map import MAP
from gs_core.ingest.genotypes.reading import MARKER_NAME
from gs_core.ingest.relatives.pedigree import PEDIGREE
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Cells, sheet_names
from gs_core.ingest.tables.frame import MAX_COLUMNS
from gs_core.ingest.tables.numbers import MISSING_CODES, is_missing, is_number
from gs_core.ingest.tables.roled_table import Layout
from gs_core.ingest.tables.roles import NO_TRAIT, PLACE_AND_TIME
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.tables.table import Table, TableOptions, table_in
from gs_core.ingest.weather.environments import ENVIRONMENTS
from gs_core.ingest.weather.reading import WEATHER

Kind = Literal["genotypes", "phenotypes", "environments", "weather", "soil", "map", "pedigree", "relationship", "omics"]
MANY_COLUMNS = 40
MAP_COLUMNS = 12
LAYOUT_WORDS = (word for role in ("replicate", "block", "plot") for word in names.ROW_LABELS[role] if word != "set")
TRIAL_WORDS = frozenset((*PLACE_AND_TIME, *names.TRIAL, *LAYOUT_WORDS, "fold"))
CHROMOSOME = r"(?i:chr|lg)?_?[0-9]{1,2}[A-Z]?"
USUAL_CALLS = frozenset(["-1", "0", "1", "2", "3", "4", *map(str, MISSING_CODES)])


def guess_kind(source: Source, options: TableOptions) -> Kind:
    """Genotypes are many columns of small numbers, or a few with the names of markers or the usual calls."""
    found = recognise(source, GenotypeOptions(options))
    if not isinstance(found, Cells):
        return "genotypes"
    if MAP.prepare(found) is not found and _is_bare_map(found):
        return "map"
    table = table_in(source.name, WEATHER.prepare(found), options)
    words = [keyword(name) for name in table.header]
    rows = [cells for _, cells in islice(table.rows(), 100)]
    kind = _further_kind(table, rows)
    if kind:
        return kind
    if len(words) > MAX_COLUMNS or words[0] in names.MARKER:
        return "genotypes"
    if len(words) <= MANY_COLUMNS and (_repeats_its_lines(rows) or _awaits_a_trait(table, rows)):
        return "phenotypes"
    if TRIAL_WORDS.intersection(words) or words[0] == "trait" or {"germplasmname", "value"}.intersection(words):
        return "phenotypes"
    for labels in (table.header[1:], [cells[0] for cells in rows]):
        if sum(bool(MARKER_NAME.match(label)) for label in labels) > 0.8 * len(labels) and (
            labels == table.header[1:] or words[0] not in names.LINE
        ):
            return "genotypes"
    cells = pd.Series([cell.strip() for row in rows for cell in row[1:] if not is_missing(cell, options.missing)])
    if len(cells) and look_like_letters(list(cells)) and not cells.map(is_number).any():
        return "genotypes"
    numbers = cells[cells.map(is_number)] if len(cells) else cells
    if len(words) > MANY_COLUMNS:
        small = pd.to_numeric(numbers.str.replace(",", "."), errors="coerce").between(-1.25, 12)
        return "genotypes" if len(numbers) < len(cells) / 2 or small.mean() > 0.9 else "phenotypes"
    usual = len(numbers) and numbers.str.replace(r"[.,]0+$", "", regex=True).isin(USUAL_CALLS).mean() > 0.95
    return "genotypes" if usual and len(words) > 3 else "phenotypes"


def _repeats_its_lines(rows: list[list[str]]) -> bool:
    """Whether a column of names has most of them on several rows, as a field book has and genotypes do not."""
    table = pd.DataFrame(list(zip_longest(*rows, fillvalue=""))).T
    for _, cells in table.items():
        sizes = cells[cells.str.len() > 1].value_counts()
        are_names = len(sizes) > 4 and not holds_numbers(cells) and not look_like_letters(list(sizes.index))
        if are_names and sizes.median() > 1:
            return not any(other.is_unique and not holds_numbers(other) for _, other in table.items())
    return False


def _awaits_a_trait(table: Table, rows: list[list[str]]) -> bool:
    """Whether a column is still blank, and one is headed as a trait or as a mark for checks, as in a field book."""
    field_words = {*names.ENTRY_TYPE, *(word for words in names.TRAITS.values() for word in words)}
    has_blank_column = any(not any(cells) for cells in zip_longest(*rows, fillvalue=""))
    return has_blank_column and not field_words.isdisjoint(map(keyword, table.header))


def _is_bare_map(cells: Cells) -> bool:
    """Whether a table with no header has a map's values: a name for each marker, and chromosomes that hold several.

    A table headed by years, and one of lines with their yields, also have a number where a position would stand.
    """
    first = next(row for _, row in cells.rows() if len(row) > 2)
    if not first[0].strip() or keyword(first[0]) in (*names.LINE, *names.MARKER, *PLACE_AND_TIME):
        return False
    header, *rows = (row for _, row in islice(MAP.prepare(cells).rows(), 200))
    table = pd.DataFrame([row for row in rows if len(row) == len(header)], columns=header)
    markers = table["marker"]
    chromosomes = table["chromosome"]
    is_named = markers.nunique() > 0.9 * len(table) or (markers == ".").all()
    has_several = chromosomes.nunique() <= max(len(table) / 2, 1) or chromosomes.str.fullmatch(CHROMOSOME).all()
    has_alleles = "allele 1" not in table or not table["allele 1"].str.fullmatch("[0-9.,]{2,}").any()
    return bool(is_named and has_several and has_alleles)


def _further_kind(table: Table, rows: list[list[str]]) -> Kind | None:
    width = len(table.header)
    labels = [cells[0].strip() for cells in rows]
    first = table.header[1 : len(rows) + 1]
    diagonal = [cells[at + 1] for at, cells in enumerate(rows) if at + 1 < len(cells)]
    square = len(rows) > 2 and set(labels) <= set(table.header[1:]) and all(map(is_number, diagonal))
    # Lines and markers may both be merely numbered.
    numbered_calls = "".join(first).isdigit() and set(diagonal) <= USUAL_CALLS and len(set(diagonal)) > 1
    if square and not numbered_calls:
        return "relationship"
    if width > MANY_COLUMNS * 3:
        return None
    cells = pd.DataFrame([row + [""] * (width - len(row)) for row in rows], columns=table.header, dtype=object)
    cells = cells.loc[:, ~cells.columns.duplicated()]
    measured = [column for column in cells if keyword(column) not in NO_TRAIT and holds_numbers(cells[column])]

    def roles(layout: Layout) -> set[str]:
        return set(layout.roles(cells, {}).values())

    if not any(keyword(column) in names.LINE and keyword(column) not in ("id", "name") for column in cells):
        if roles(WEATHER) & {"date", "day", "day-of-year"} and roles(WEATHER) & names.WEATHER.keys():
            return "weather"
        if roles(ENVIRONMENTS) & {"environment", "location"} and not any(keyword(c) in names.LINE for c in cells):
            if roles(ENVIRONMENTS) & {"planting", "harvest", "latitude"}:
                return "environments"
            if any(names.SOIL_PROPERTY.search(keyword(column)) for column in cells):
                return "soil"
    if roles(MAP) >= {"marker", "chromosome", "position"} and width <= MAP_COLUMNS:
        others = [
            column for column in cells if keyword(column) not in (*names.MAP, *names.QUALITY, *MAP.words["marker"])
        ]
        if not any(
            holds_numbers(cells[c]) or look_like_letters(list(cells[c]))
            for c in others
            if keyword(c) not in ("reference", "alternate")
        ):
            return "map"
    parents = PEDIGREE.roles(cells, {})
    has_parents = {"mother", "father"} <= set(parents.values()) or "pedigree" in map(keyword, cells)
    if (
        has_parents
        and all(parents[column] != "ignore" for column in measured)
        and not TRIAL_WORDS.intersection(map(keyword, cells))
    ):
        return "pedigree"
    return None


def sorted_by_kind(sources: Sequence[Source], wanted: str, notes: list[str]) -> list[tuple[str, Source]]:
    """The files as the kind `wanted`. Those in a zip file of several are each of the kind that they seem."""
    found: list[tuple[str, Source]] = []
    for source in bundled(sources):
        inside = [] if source.name.casefold().endswith(tuple(own[0] for own in SETS)) else bundled(members(source))
        if len(inside) < 2:
            found.append((wanted, inside[0] if inside else source))
            continue
        for member in inside:
            # Field Book exports one trial in two layouts, of which only this keeps repeated measures.
            if member.name.endswith("_table.csv") and member.name.replace("_table.", "_database.") in [
                own.name for own in inside
            ]:
                continue
            try:
                found.append(
                    ("phenotypes" if len(sheet_names(member)) > 1 else guess_kind(member, TableOptions()), member)
                )
            except InputError as error:
                notes.append(f"{source.name}: a file in it was skipped. {error}")
    return found


def of_kind(source: Source, kind: str, notes: list[str]) -> list[Source]:
    found = sorted_by_kind([source], kind, notes)
    own = [member for seeming, member in found if seeming == kind]
    if not (own):
        raise InputError(Message("zip.kind_absent", file=source.name, kind=kind))
    others = [member.name for seeming, member in found if seeming != kind]
    if others:
        notes.append(
            f"{source.name}: {listed(member.name for member in own)} taken as {kind}, and not {listed(others)}."
        )
    return own


def genotypes_and_maps(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """Of files given together as candidates. A loose file that is no map is taken for genotypes."""
    found = []
    for kind, source in sorted_by_kind(sources, "", []):
        with suppress(InputError):
            kind = kind or "map" * (guess_kind(source, TableOptions()) == "map")
        found.append((kind or "genotypes", source))
    genotypes, maps = ([source for kind, source in found if kind == wanted] for wanted in ("genotypes", "map"))
    if not genotypes and not maps:
        raise InputError(Message("zip.no_genotypes", file=sources[0].name))
    return genotypes, maps
