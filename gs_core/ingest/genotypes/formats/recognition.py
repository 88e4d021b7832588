"""Tells a genotype format from a file's content."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.archives import set_parts
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions, GenotypeReading
from gs_core.ingest.genotypes.formats.dart import is_dart, read_dart
from gs_core.ingest.genotypes.formats.hapmap import is_hapmap, read_hapmap
from gs_core.ingest.genotypes.formats.kasp import long_columns, read_long_report
from gs_core.ingest.genotypes.formats.mappoly import is_mappoly, read_mappoly
from gs_core.ingest.genotypes.formats.plink import BED_START, read_bed, read_ped
from gs_core.ingest.genotypes.formats.plink_tables import RAW_START, is_traw, read_raw, read_traw
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Cells, read_cells
from gs_core.ingest.tables.table import is_rule

VCF_START = re.compile(rb"(\xef\xbb\xbf)?\s*(\x22?##fileformat=VCF|#CHROM\tPOS\t)", re.IGNORECASE)
# A KASP report lists its assays and plates before its calls.
HEADER_WITHIN = 30
LAB_REPORT_WITHIN = 5000


def recognise(source: Source, options: GenotypeOptions) -> Callable[[], GenotypeReading] | Cells:
    """Tell a file's format. Give a function that reads it or, if it is a plain table, its cells."""
    name = source.name
    start = source.start()
    if VCF_START.match(start):
        from gs_core.ingest.genotypes.formats.vcf import read_vcf

        return partial(read_vcf, name, source.pieces(), options.ploidy)
    if start.startswith(b"BCF\x02"):
        raise InputError(Message("vcf.is_bcf", file=name))
    parts = set_parts(source) if not start.startswith(BED_START) else {"bed": b""}
    if "bed" in parts:
        return partial(read_bed, name, parts)
    if "ped" in parts:
        return partial(read_ped, name, parts, options.table.missing)
    if name.casefold().endswith((".ped", ".bim", ".fam")):
        raise InputError(Message("plink.part_of_set", file=name))
    table = options.table
    cells = read_cells(source, sheet=table.sheet, encoding=table.encoding, raw_numbers=table.raw_numbers)
    rows = (row for row in cells.rows() if not is_rule(row[1]))
    above: list[list[str]] = []
    for at, (_, header) in enumerate(islice(rows, LAB_REPORT_WITHIN)):
        if at >= HEADER_WITHIN and not re.search("kbiosciences|lgc|intertek", above[0][0], re.IGNORECASE):
            break
        if header[0].startswith("##fileformat=VCF") or (header[:2] == ["#CHROM", "POS"] and "FORMAT" in header[:9]):
            raise InputError(Message("vcf.not_plain_text", file=name))
        if is_hapmap(header):
            return partial(read_hapmap, name, header, rows, options)
        if is_dart(header, above):
            return partial(read_dart, name, above, header, rows, options)
        if header[:6] == RAW_START:
            return partial(read_raw, name, header, rows, options.table.missing)
        if is_traw(header):
            return partial(read_traw, name, header, rows, options.table.missing)
        if is_mappoly(header):
            return partial(read_mappoly, name, header, rows, options)
        if long_columns(header):
            return partial(read_long_report, name, header, rows, options)
        above.append(header)
    return cells
