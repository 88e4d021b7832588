"""`winnow impute`."""

from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.messages import Message
from gs_core.features.common.budget import check_fits
from gs_core.features.common.output import check_folder, progress_bar, write_made
from gs_core.features.data import FilesInMemory, load_genotype_set
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.imputation.cost import imputation_cost
from gs_core.features.imputation.dosage_file import dosage_writer
from gs_core.features.imputation.result import ImputationResult, in_words
from gs_core.features.imputation.run import impute_into
from gs_core.features.imputation.spec import ImputationSpec

DOSAGE_FILE = "genotypes.csv.gz"
Paths = list[Path] | None


@with_flags(reading=Reading)
def impute(
    *,
    genotypes: Annotated[list[Path], flag("A genotype file, on any panel; may repeat.", metavar="FILE")],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    map: Annotated[Paths, flag("Each marker's chromosome and position.", metavar="FILE")] = None,
    pedigree: Annotated[Paths, flag("Each line's mother and father.", metavar="FILE")] = None,
    reading: Reading,
) -> None:
    """Join marker panels, fill every gap from linkage, and measure how well that went."""
    check_folder(out, [], [*genotypes, *(map or ()), *(pedigree or ()), *(reading.aliases or ())])
    files = FilesInMemory()
    spec = ImputationSpec(reading.data(files, genotypes=genotypes, map=map, pedigree=pedigree))
    check_fits(imputation_cost(spec, files))
    joined = load_genotype_set(spec.data, files).genotypes

    def make(folder: Path) -> ImputationResult:
        with progress_bar() as bar, (folder / DOSAGE_FILE).open("wb") as file, dosage_writer(file, joined) as write:
            return impute_into(write, spec, files, bar)

    summary = write_made(make, out).summary
    if summary.accuracy is not None:
        typer.echo(str(in_words(summary.tests[0])))
    typer.echo(str(Message("imputation.written", lines=summary.lines, markers=summary.markers, path=out / DOSAGE_FILE)))


COMMANDS = (impute,)
