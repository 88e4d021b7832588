"""`winnow score`."""

from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.messages import Message
from gs_core.features.common.budget import check_fits
from gs_core.features.common.fitted import model_files
from gs_core.features.common.output import check_folder, progress_bar, write_result
from gs_core.features.data import FilesInMemory
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.scoring.cost import scoring_cost
from gs_core.features.scoring.run import run_scoring
from gs_core.features.scoring.spec import ScoringSpec
from gs_core.ingest.archives import zipped


@with_flags(reading=Reading)
def score(
    *,
    fitted: Annotated[Path, flag("The model/ folder that winnow predict wrote.", metavar="DIR")],
    genotypes: Annotated[list[Path], flag("The candidates' genotypes; may repeat.", metavar="FILE")],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    marker_map: Annotated[list[Path] | None, flag("A map of the candidates' markers.", "--map", metavar="FILE")] = None,
    pedigree: Annotated[
        list[Path] | None, flag("The candidates' parents, from which a sparse panel is imputed.", metavar="FILE")
    ] = None,
    same_alleles: Annotated[
        bool, flag("Confirm that numeric calls count the same alleles as the model's.", "--same-alleles")
    ] = False,
    reading: Reading,
) -> None:
    """Rank new candidates with a saved model."""
    folder = fitted / "model" if (fitted / "model").is_dir() else fitted
    # The training run's ranking lies beside its model, and must not be overwritten either.
    inputs = [*genotypes, *(marker_map or ()), *(pedigree or ()), folder.resolve().parent / "ranking.csv"]
    check_folder(out, ["ranking.csv", "markers.csv"], inputs)
    files = FilesInMemory()
    model = files.add(zipped("model.zip", model_files(folder)))
    spec = ScoringSpec(model, reading.data(files, genotypes=genotypes, map=marker_map, pedigree=pedigree), same_alleles)
    with progress_bar() as bar:
        check_fits(scoring_cost(spec, files))
        result = run_scoring(spec, files, bar)
    write_result(result, out)
    overlap = result.summary.marker_overlap
    typer.echo(
        str(Message("scoring.overlap", shared=overlap.shared, in_model=overlap.in_model, swapped=overlap.swapped))
    )
    typer.echo(str(Message("scoring.written", n_lines=result.summary.candidates, path=out / "ranking.csv")))


COMMANDS = (score,)
