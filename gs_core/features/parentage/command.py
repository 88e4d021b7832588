"""`winnow parents`."""

from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.messages import Message
from gs_core.features.common.budget import check_fits
from gs_core.features.common.output import check_folder, progress_bar, show_notes, write_result
from gs_core.features.data import FilesInMemory, with_matching_lines
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.parentage.cost import parentage_cost
from gs_core.features.parentage.run import run_parentage
from gs_core.features.parentage.spec import ParentageSpec

Paths = list[Path] | None


@with_flags(reading=Reading)
def parents(
    *,
    genotypes: Annotated[list[Path], flag("A genotype file of progeny or parents; may repeat.", metavar="FILE")],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    pedigree: Annotated[Paths, flag("Each line's recorded mother and father.", metavar="FILE")] = None,
    phenotypes: Annotated[Paths, flag("Trial records that name the lines' parents.", metavar="FILE")] = None,
    reading: Reading,
) -> None:
    """Check the recorded parents against the markers, and find each line's likeliest parents."""
    paths = {"genotypes": genotypes, "pedigree": pedigree, "phenotypes": phenotypes}
    check_folder(out, [], [*(path for given in paths.values() for path in given or ()), *(reading.aliases or ())])
    files = FilesInMemory()
    data = reading.data(files, **paths)
    pedigrees = [files.site_table("pedigree", entry) for entry in data.pedigree]
    reading.check_columns([files.phenotypes(entry) for entry in data.phenotypes], sites=pedigrees)
    notes: list[Message] = []
    spec = ParentageSpec(with_matching_lines(data, files, notes))
    show_notes(notes)
    with progress_bar() as bar:
        check_fits(parentage_cost(spec, files))
        result = run_parentage(spec, files, bar)
    write_result(result, out)
    fits, contradicted, unknown = result.summary.verdicts.values()
    typer.echo(
        str(
            Message(
                "parentage.written", path=out / "parents.csv", fits=fits, contradicted=contradicted, unknown=unknown
            )
        )
    )


COMMANDS = (parents,)
