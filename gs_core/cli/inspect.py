"""`winnow inspect`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gs_core.analyses.dataset import lines_named
from gs_core.analyses.inspection import Kind, describe_genotypes, describe_phenotypes, guess_kind, tidy_table
from gs_core.cli.output import refuse_overwriting, write_csv
from gs_core.cli.reading import Reading, flag, with_flags
from gs_core.readers.genotypes import read_genotypes
from gs_core.readers.phenotypes import read_phenotypes
from gs_core.readers.source import Source


@with_flags(reading=Reading)
def inspect(
    *,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Genotype or phenotype files.")],
    export: Annotated[Path | None, flag("Write the data as read, in one tidy table.", metavar="CSV")] = None,
    kind: Annotated[Kind | None, flag("What the files hold, if that is not plain.")] = None,
    reading: Reading,
) -> None:
    """Print, as JSON, what was read from each file."""
    refuse_overwriting([export] if export else [], files)
    # Here a file's kind is not known beforehand, so either flag serves either kind.
    sheet, row = reading.sheet or reading.genotype_sheet, reading.header_row or reading.genotype_header_row
    reading = replace(reading, sheet=sheet, genotype_sheet=sheet, header_row=row, genotype_header_row=row)
    sources = {str(path): Source.from_path(path) for path in files}
    kinds = {path: kind or guess_kind(source, reading.table) for path, source in sources.items()}
    phenotypes = {p: read_phenotypes(sources[p], reading.phenotypes) for p in sources if kinds[p] == "phenotypes"}
    reading.check_columns(list(phenotypes.values()))
    known = lines_named(list(phenotypes.values()))
    genotypes = {p: read_genotypes(sources[p], reading.genotypes, known) for p in sources if p not in phenotypes}
    described = [
        describe_phenotypes(phenotypes[path])
        if path in phenotypes
        else describe_genotypes(source.name, genotypes[path])
        for path, source in sources.items()
    ]
    report: dict[str, object] = {"files": described}
    if genotypes and phenotypes:
        genotyped = {line for part in genotypes.values() for line in part.genotypes.lines}
        phenotyped = {
            line for part in phenotypes.values() for line in part.rows["line"][part.values.notna().any(axis=1)]
        }
        report["lines"] = {
            "genotyped": len(genotyped),
            "phenotyped": len(phenotyped),
            "both": len(genotyped & phenotyped),
        }
    if export:
        write_csv(tidy_table(genotypes, list(phenotypes.values())), export, digits=7 if genotypes else 15)
    print(json.dumps(report, indent=2))
