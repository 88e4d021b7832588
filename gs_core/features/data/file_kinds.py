"""What kind of data a file holds, told from its content."""

from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Literal

import pandas as pd

from gs_core.domain.labels import keyword
from gs_core.ingest import names
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions
from gs_core.ingest.genotypes.formats.letters import look_like_letters
from gs_core.ingest.genotypes.formats.recognition import recognise
from gs_core.ingest.genotypes.known_genes import KNOWN_GENES
from gs_core.ingest.genotypes.marker_map import MAP
from gs_core.ingest.genotypes.reading import MARKER_NAME
from gs_core.ingest.phenotypes.field_books import id_position
from gs_core.ingest.relatives.pedigree import PEDIGREE
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Cells
from gs_core.ingest.tables.frame import MAX_COLUMNS
from gs_core.ingest.tables.numbers import MISSING_CODES, is_missing, is_number
from gs_core.ingest.tables.roled_table import Layout
from gs_core.ingest.tables.roles import NO_TRAIT, PLACE_AND_TIME
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.tables.table import Table, TableOptions, table_in
from gs_core.ingest.weather.environments import ENVIRONMENTS
from gs_core.ingest.weather.reading import WEATHER

Kind = Literal[
    "genotypes",
    "phenotypes",
    "environments",
    "weather",
    "soil",
    "map",
    "pedigree",
    "relationship",
    "omics",
    "known_genes",
]
MANY_COLUMNS = 40
MAP_COLUMNS = 12
LAYOUT_WORDS = (word for role in ("replicate", "block", "plot") for word in names.ROW_LABELS[role] if word != "set")
TRIAL_WORDS = frozenset((*PLACE_AND_TIME, *names.TRIAL, *LAYOUT_WORDS, "fold"))
CHROMOSOME = r"(?i:chr|lg)?_?[0-9]{1,2}[A-Z]?"
USUAL_CALLS = frozenset(["-1", "0", "1", "2", "3", "4", *map(str, MISSING_CODES)])


def guess_kind(source: Source, options: TableOptions) -> Kind:
    """Tell what a file holds, from its format, its headings and its first 100 rows.

    Known genotype formats are tried first, and then the tables that are neither genotypes nor phenotypes. Between those
    two, the headings and names decide if they can, and otherwise `_cells_look_like_calls` does.
    """
    found = recognise(source, GenotypeOptions(options))
    if not isinstance(found, Cells):
        return "genotypes"
    if MAP.prepare(found) is not found and _is_bare_map(found):
        return "map"
    table = table_in(source.name, WEATHER.prepare(found), options)
    if id_position(table) is not None:
        return "phenotypes"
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
    if _are_marker_names(table.header[1:]):
        return "genotypes"
    if words[0] not in names.LINE and _are_marker_names([cells[0] for cells in rows]):
        return "genotypes"
    return "genotypes" if _cells_look_like_calls(rows, len(words), options) else "phenotypes"


def _cells_look_like_calls(rows: list[list[str]], n_columns: int, options: TableOptions) -> bool:
    """Whether the cells after the first column look like genotype calls rather than measurements.

    Calls in letters always do. In a wide table, so do cells that are mostly text, or numbers of which 90% could be
    dosages. A narrow table needs more than three columns, and 95% of its numbers among the `USUAL_CALLS`.
    """
    cells = pd.Series([cell.strip() for row in rows for cell in row[1:] if not is_missing(cell, options.missing)])
    if len(cells) and look_like_letters(list(cells)) and not cells.map(is_number).any():
        return True
    numbers = cells[cells.map(is_number)] if len(cells) else cells
    if n_columns > MANY_COLUMNS:
        could_be_dosage = pd.to_numeric(numbers.str.replace(",", "."), errors="coerce").between(-1.25, 12)
        return bool(len(numbers) < len(cells) / 2 or could_be_dosage.mean() > 0.9)
    if numbers.empty or n_columns <= 3:
        return False
    is_usual_call = numbers.str.replace(r"[.,]0+$", "", regex=True).isin(USUAL_CALLS)
    return bool(is_usual_call.mean() > 0.95)


def _are_marker_names(labels: Sequence[str]) -> bool:
    """Whether most of the labels look like the names of markers."""
    return sum(bool(MARKER_NAME.match(label)) for label in labels) > 0.8 * len(labels)


def _repeats_its_lines(rows: list[list[str]]) -> bool:
    """Whether most names in some column occur on several rows, as lines do in a field book and not in genotypes.

    The answer is no if another column of text names each row uniquely.
    """
    table = pd.DataFrame(list(zip_longest(*rows, fillvalue=""))).T
    for _, cells in table.items():
        sizes = cells[cells.str.len() > 1].value_counts()
        are_names = len(sizes) > 4 and not holds_numbers(cells) and not look_like_letters(list(sizes.index))
        if are_names and sizes.median() > 1:
            return not any(other.is_unique and not holds_numbers(other) for _, other in table.items())
    return False


def _awaits_a_trait(table: Table, rows: list[list[str]]) -> bool:
    """Whether a table looks like an unfilled field book: it has a blank column, and a trait or entry-type heading."""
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
    """Recognise a table of any kind but genotypes and phenotypes from its first rows, or else return None."""
    if _is_relationship(table.header, rows):
        return "relationship"
    width = len(table.header)
    if width > MANY_COLUMNS * 3:
        return None
    cells = pd.DataFrame([row + [""] * (width - len(row)) for row in rows], columns=table.header, dtype=object)
    cells = cells.loc[:, ~cells.columns.duplicated()]
    site_kind = _site_kind(cells)
    if site_kind:
        return site_kind
    if width <= MAP_COLUMNS and _is_gene_list(cells):
        return "known_genes"
    if width <= MAP_COLUMNS and _is_map(cells):
        return "map"
    return "pedigree" if _is_pedigree(cells) else None


def _is_relationship(header: Sequence[str], rows: list[list[str]]) -> bool:
    """Whether the rows are named like the columns, with numbers on the diagonal."""
    labels = [cells[0].strip() for cells in rows]
    diagonal = [cells[at + 1] for at, cells in enumerate(rows) if at + 1 < len(cells)]
    is_square = len(rows) > 2 and set(labels) <= set(header[1:]) and all(map(is_number, diagonal))
    # Lines and markers may both be merely numbered.
    is_numbered = "".join(header[1 : len(rows) + 1]).isdigit()
    has_calls = set(diagonal) <= USUAL_CALLS and len(set(diagonal)) > 1
    return is_square and not (is_numbered and has_calls)


def _proposed_roles(layout: Layout, cells: pd.DataFrame) -> set[str]:
    """Give the roles that a table's columns would have, if it were of this layout."""
    return set(layout.roles(cells, {}).values())


def _site_kind(cells: pd.DataFrame) -> Kind | None:
    """Recognise a table of weather, environments or soil, or else return None. Such tables have no column of lines."""
    words = {keyword(column) for column in cells}
    line_words = words.intersection(names.LINE)
    if line_words - {"id", "name"}:
        return None
    as_weather = _proposed_roles(WEATHER, cells)
    if as_weather & {"date", "day", "day-of-year"} and as_weather & names.WEATHER.keys():
        return "weather"
    as_environments = _proposed_roles(ENVIRONMENTS, cells)
    if line_words or not as_environments & {"environment", "location"}:
        return None
    if as_environments & {"planting", "harvest", "latitude"}:
        return "environments"
    return "soil" if any(names.SOIL_PROPERTY.search(word) for word in words) else None


def _is_gene_list(cells: pd.DataFrame) -> bool:
    """Whether a table has genes with their markers, and one allele of each."""
    column_of = {role: column for column, role in KNOWN_GENES.roles(cells, {}).items()}
    if not column_of.keys() >= {"gene", "marker", "favourable-allele"}:
        return False
    # A genotype file may have a column of genes too, and gives both alleles.
    return not cells[column_of["favourable-allele"]].str.contains("/").all()


def _is_map(cells: pd.DataFrame) -> bool:
    """Whether a table has markers with their chromosomes and positions, and no column of calls beside them."""
    if not _proposed_roles(MAP, cells) >= {"marker", "chromosome", "position"}:
        return False
    about_markers = {*names.MAP, *names.QUALITY, *MAP.words["marker"], "reference", "alternate"}
    others = [column for column in cells if keyword(column) not in about_markers]
    return not any(holds_numbers(cells[column]) or look_like_letters(list(cells[column])) for column in others)


def _is_pedigree(cells: pd.DataFrame) -> bool:
    """Whether a table has parents, and neither measurements nor the labels of a trial."""
    words = {keyword(column) for column in cells}
    roles = PEDIGREE.roles(cells, {})
    has_parents = {"mother", "father"} <= set(roles.values()) or "pedigree" in words
    if not has_parents or words & TRIAL_WORDS:
        return False
    unused = [column for column, role in roles.items() if role == "ignore"]
    return not any(keyword(column) not in NO_TRAIT and holds_numbers(cells[column]) for column in unused)
