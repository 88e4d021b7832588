"""`winnow seasons`."""

from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.domain.traits import Target
from gs_core.features.common.budget import check_fits
from gs_core.features.common.output import check_folder, progress_bar, show_notes, write_result
from gs_core.features.data import SITE_READERS, Dataset, FilesInMemory, load_dataset, settled
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.data.screening_flags import Keeping
from gs_core.features.prediction.flags import optimum_in
from gs_core.features.seasons.cost import seasons_cost
from gs_core.features.seasons.run import run_seasons
from gs_core.features.seasons.spec import DEFAULT_FACTORS, SeasonsSpec
from gs_core.features.trials import Adjustment, Transformation

Paths = list[Path] | None


@with_flags(keeping=Keeping, reading=Reading)
def seasons(
    *,
    phenotypes: Annotated[list[Path], flag("A file of trial records; may repeat.", metavar="FILE")],
    trait: Annotated[list[str], flag("The trait to analyse; may repeat.", metavar="NAME")],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    genotypes: Annotated[Paths, flag("A genotype file, to relate the lines; may repeat.", metavar="FILE")] = None,
    pedigree: Annotated[Paths, flag("Each line's mother and father.", metavar="FILE")] = None,
    environments: Annotated[Paths, flag("Each environment's year and location.", metavar="FILE")] = None,
    factors: Annotated[
        int, typer.Option(help="The number of factors in the model over locations; 0 skips it.")
    ] = DEFAULT_FACTORS,
    region: Annotated[list[str] | None, flag("Rank the lines for these locations too.", metavar="NAME=A,B")] = None,
    lower_is_better: Annotated[list[str] | None, flag("Less of this trait is better.", metavar="TRAIT")] = None,
    optimum: Annotated[list[str] | None, flag("A value near this is best.", metavar="TRAIT=VALUE")] = None,
    spatial: Annotated[bool, flag("Fit a smooth trend over each trial's rows and columns.", "--spatial")] = False,
    transform: Annotated[Transformation, typer.Option(help="Fit the square root, or log(1 + value).")] = "none",
    keeping: Keeping,
    reading: Reading,
) -> None:
    """Follow lines over years and locations, compare them with checks, and estimate the genetic gain."""
    paths = {"phenotypes": phenotypes, "genotypes": genotypes, "pedigree": pedigree, "environments": environments}
    check_folder(out, [], [path for given in paths.values() for path in given or ()])
    files = FilesInMemory()
    data = reading.data(files, **paths).with_traits(trait)
    sites = [files.site_table(kind, entry) for kind in SITE_READERS for entry in getattr(data, kind)]
    reading.check_columns([files.phenotypes(entry) for entry in data.phenotypes], sites=sites)
    notes: list[Message] = []
    data = settled(data, files, notes)
    show_notes(notes)

    dataset = load_dataset(data, files)
    find_trait = dataset.phenotypes.find_trait
    adjustment = keeping.applied_to(Adjustment("splines" if spatial else "none", transformation=transform), data, files)
    targets = {find_trait(name): Target("less") for name in lower_is_better or ()}
    targets |= {find_trait(name): Target("optimum", value) for name, value in map(optimum_in, optimum or ())}
    regions = dict(_region(text, dataset) for text in region or ())
    adjustments = dict.fromkeys(map(find_trait, trait), adjustment)
    spec = SeasonsSpec(data, adjustments, targets, regions, factors, first_trait=find_trait(trait[0]))
    with progress_bar() as bar:
        check_fits(seasons_cost(spec, files))
        result = run_seasons(spec, files, bar)
        failures = [of_trait.failure for of_trait in result.summary.traits.values() if of_trait.failure]
        if not any(of_trait.variances for of_trait in result.summary.traits.values()):
            raise InputError(failures[0])
    write_result(result, out)
    typer.echo(
        str(
            Message(
                "seasons.written", count=result.lines.dropna(subset="value")["line"].nunique(), path=out / "lines.csv"
            )
        )
    )


def _region(text: str, dataset: Dataset) -> tuple[str, tuple[str, ...]]:
    """Read the NAME=A,B of a `--region` flag. A place that the data lack is refused."""
    name, _, listed = text.partition("=")
    places = tuple(map(clean, listed.split(",")))
    if not name.strip() or not all(places):
        raise InputError(Message("seasons.region_malformed", text=text))
    locations = dataset.environments.table["location"]
    known = locations.where(locations != "", locations.index).unique()
    unknown = [place for place in places if place not in known]
    if unknown:
        raise InputError(Message("seasons.region_unknown", places=unknown, known=known))
    return name.strip(), places


COMMANDS = (seasons,)
