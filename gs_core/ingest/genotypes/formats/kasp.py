"""Long reports of KASP assays, with a row for each sample and marker."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message, phrase
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions, GenotypeReading, reading_of
from gs_core.ingest.genotypes.formats.letters import alleles_in, count_alleles, locator
from gs_core.ingest.genotypes.formats.wells import is_empty_well, is_no_call, wells_note
from gs_core.ingest.tables.cells import Row

COLUMNS = (
    ("snpid", "markername", "marker", "markerid", "snpname", "snp", "assay"),
    ("subjectid", "samplename", "sample", "sampleid", "subject", "line"),
    ("call", "snpcall", "genotypecall"),
)


def long_columns(header: list[str]) -> list[int]:
    """Find the columns of marker, sample and call. The list is empty unless all three are there."""
    words = [keyword(cell) for cell in header[:40]]
    found = [next((words.index(word) for word in usual if word in words), -1) for usual in COLUMNS]
    return found if min(found) >= 0 else []


def _without_empty_wells(
    file: str, records: list[list[str]], also_missing: Collection[str], notes: list[Message]
) -> list[list[str]]:
    """Keep those records, each of marker, sample and call, whose sample is a line."""
    calls_of: dict[str, Counter[str]] = defaultdict(Counter)
    for _, sample, call in records:
        calls_of[sample][call] += 1
    wells = {sample for sample, calls in calls_of.items() if is_empty_well(sample, calls, also_missing)}
    if wells:
        notes.append(wells_note(file, sorted(wells)))
    return [record for record in records if record[1] not in wells]


def read_long_report(file: str, header: list[str], below: Iterable[Row], options: GenotypeOptions) -> GenotypeReading:
    """Read a report with a row for each well. A call on which repeated wells disagree is missing."""
    columns = long_columns(header)
    records = []
    notes: list[Message] = []
    for number, cells in below:
        marker, sample, call = (clean(cells[at]) if at < len(cells) else "" for at in columns)
        if marker and sample:
            records.append([marker, sample, call])
        # A well without DNA often has no name.
        elif not (call and is_no_call(call, options.table.missing)):
            raise InputError(Message("kasp.unnamed_row", file=file, row=number))
    records = _without_empty_wells(file, records, options.table.missing, notes)
    if not records:
        raise InputError(Message("kasp.no_calls", file=file))
    marker_cells, sample_cells, call_cells = zip(*records, strict=True)
    rows, markers = pd.factorize(np.array(marker_cells, object))
    samples, lines = pd.factorize(np.array(sample_cells, object))
    spelled, spellings = pd.factorize(np.array(call_cells, object))
    # The last spelling is for the pairs of marker and sample that no well has.
    spellings = [*spellings, ""]
    calls = alleles_in(spellings, options.table.missing)
    meaning = pd.factorize(pd.Series([call and tuple(sorted(call)) for call in calls], dtype=object))[0]
    wells = pd.DataFrame({"row": rows, "sample": samples, "code": spelled, "meaning": meaning[spelled]})
    wells = wells[[calls[code] != () for code in spelled]].drop_duplicates(["row", "sample", "meaning"])
    disagree = wells.duplicated(["row", "sample"], keep=False) & (wells["meaning"] >= 0)
    if disagree.any():
        n_disagreeing = len(wells[disagree].drop_duplicates(["row", "sample"]))
        notes.append(Message("kasp.wells_disagree", file=file, count=n_disagreeing))
    codes = np.full((len(markers), len(lines)), len(spellings) - 1, np.uint32)
    codes[wells.loc[~disagree, "row"], wells.loc[~disagree, "sample"]] = wells.loc[~disagree, "code"]
    locate = locator(file, codes, spellings, markers, lines)
    found = count_alleles(file, codes, list(lines), calls, locate, options.ploidy, notes)
    genotypes = found.labelled(lines, markers)
    return reading_of(file, phrase("KASP report"), genotypes, "rows", notes)
