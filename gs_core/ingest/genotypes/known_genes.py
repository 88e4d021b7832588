"""A table of known genes: each gene's marker and favourable allele, or each line's laboratory calls."""

import re

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.numbers import is_missing
from gs_core.ingest.tables.roled_table import IGNORE, Layout, SiteOptions, SiteReading, SiteTable
from gs_core.ingest.tables.roles import ABOUT_A_LINE, NO_TRAIT
from gs_core.ingest.tables.trait_columns import refuse_unlabelled

MOST_GENES = 500
MOST_COPIES = 8
# A call is one of these, a number of copies, or "" for none.
PRESENT = "present"
ABSENT = "absent"
HETEROZYGOUS = "heterozygous"
DASHES = str.maketrans("\u2212\u2013\u2014", "---")
# The spellings of each call, in small letters and without spaces.
SPELLINGS = {
    PRESENT: "+ r present presente présent positive positivo pos yes y sim si sí oui true resistant resistente",
    ABSENT: "- s absent ausente negative negativo neg no n não nao non false susceptible suscetível -/- s/s ss -:-",
    HETEROZYGOUS: "h het hetero heterozygous heterozygote +/- -/+ ± +:- -:+ r/s s/r rs sr",
    "2": "+/+ +:+ r/r rr",
    "": "seg segregating mixed mix nocall uncallable failed fail unknown nt nottested",
}
CALLS = {spelling: call for call, spellings in SPELLINGS.items() for spelling in spellings.split()}


def _call_of(cell: str) -> str | None:
    """Read one laboratory call. None if the cell is no call."""
    spelling = "".join(cell.casefold().translate(DASHES).split())
    if spelling in CALLS:
        return CALLS[spelling]
    if number := re.fullmatch(rf"([0-{MOST_COPIES}])(?:[.,]0+)?", spelling):
        return number[1]
    return "" if is_missing(cell) else None


def _holds_calls(cells: pd.Series) -> bool:
    """Whether most of a column's filled cells are calls, and its heading is not that of a label such as a replicate."""
    if keyword(str(cells.name)) in NO_TRAIT | ABOUT_A_LINE:
        return False
    calls = cells.map({cell: _call_of(cell) for cell in cells.unique()})
    filled = calls[calls != ""]
    # Numbers of copies repeat, and the numbers of the rows do not.
    numbers_rows = len(cells) > 2 and list(cells) == [str(number + 1) for number in range(len(cells))]
    return len(filled) > 0 and filled.notna().mean() > 0.5 and not numbers_rows


KNOWN_GENES = Layout(
    words={
        "gene": names.HEADINGS["gene"],
        "marker": names.MARKER,
        "favourable-allele": names.HEADINGS["favourable_allele"],
        "trait": names.TRAIT_NAME,
        "remark": names.REMARKS,
        "line": names.LINE,
    },
    rest="calls",
    is_rest=_holds_calls,
)


def read_known_genes(source: Source, options: SiteOptions) -> SiteReading:
    """Read a table of known genes in either layout.

    Markers give rows `by` gene, with marker, allele, trait and remark. Laboratory calls give rows by line, with a
    column for each gene, whichever way the file lies. A gene or a line may have several rows.
    """
    table = SiteTable(source, options, KNOWN_GENES)
    has_markers = "favourable-allele" in table.column or ("marker" in table.column and not table.rest)
    rows = _markers(table) if has_markers else _laboratory_calls(table)
    if len(rows.index if has_markers else rows.columns) > MOST_GENES:
        raise InputError(Message("genes.too_many", file=table.name, most=MOST_GENES))
    return SiteReading(table.name, table.roles, "gene" if has_markers else "line", rows, tuple(table.notes))


def _markers(table: SiteTable) -> pd.DataFrame:
    """Tabulate each gene's marker and allele. Without a column of genes, each is named after its marker."""
    table.require("marker")
    table.require("favourable-allele")
    # "Gen" and "Name" head lines elsewhere, and genes here.
    genes = table.cells[table.column[table.require("gene", "line", "marker")]]
    rows = pd.DataFrame(
        {
            "marker": table.cells[table.column["marker"]],
            # A dash is a deletion here, and no missing value.
            "allele": table.cells[table.column["favourable-allele"]],
            "trait": table.labels("trait"),
            "remark": table.labels("remark"),
        }
    )
    return rows.set_axis(list(genes))


def _laboratory_calls(table: SiteTable) -> pd.DataFrame:
    """Tabulate the calls as lines × genes. A cell that is no call is refused."""
    if "gene" in table.column and "line" in table.column:
        raise InputError(Message("genes.long_table", file=table.name))
    names_column = table.column.get("line") or table.column.get("gene") or table.cells.columns[0]
    columns = [column for column in table.rest if column != names_column]
    if not columns:
        raise InputError(Message("genes.no_calls", file=table.name, columns=table.cells.columns))
    unused = [column for column, role in table.roles.items() if role == IGNORE and column != names_column]
    if unused:
        table.notes.append(Message("genes.columns_unused", file=table.name, columns=unused))
    refuse_unlabelled(table.cells[(table.cells[columns] != "").any(axis=1)], [names_column], table.table)
    cells = table.cells[table.cells[names_column] != ""]
    cells = cells.mask(cells.isin(list(table.options.table.missing)), "")
    for column in columns:
        faulty = cells.loc[cells[column].map(_call_of).isna(), column]
        if len(faulty):
            row, cell = next(iter(faulty.items()))
            fault = Message("genes.not_a_call")
            raise InputError(Message("cell.faulty", file=table.name, row=row, column=column, cell=cell, fault=fault))
    typed = cells[columns].set_axis(list(cells[names_column]))
    if "gene" in table.column:
        typed = typed.T
    has_plus_signs = bool((typed == "+").any(axis=None))
    calls = [_calls_of_gene(cells, table.name, has_plus_signs=has_plus_signs) for _, cells in typed.items()]
    return pd.concat(calls, axis=1)


def _calls_of_gene(typed: pd.Series, file: str, *, has_plus_signs: bool) -> pd.Series:
    """Read one gene's calls, of which some depend on the others.

    A dash is a missing value beside letters or numbers. 1 is one copy beside a higher number, and otherwise "present".
    """
    spellings = typed.str.casefold().str.translate(DASHES)
    if {"s", "n"} <= set(spellings):
        raise InputError(Message("genes.s_unclear", file=file, gene=typed.name))
    calls = typed.map(_call_of)
    is_dash = spellings == "-"
    has_only_dashes = (is_dash | (calls == "")).all()
    if not spellings.str.contains("+", regex=False).any() and not (has_plus_signs and has_only_dashes):
        calls = calls.mask(is_dash, "")
    if not calls.str.fullmatch("[2-9]").any():
        calls = calls.replace("1", PRESENT)
    return calls.replace("0", ABSENT)
