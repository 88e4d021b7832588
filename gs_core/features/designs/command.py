"""`winnow design`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.features.common.budget import check_fits
from gs_core.features.common.output import check_folder, progress_bar, show_notes, write_made
from gs_core.features.data import DataSpec, FilesInMemory, Source, settled
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.designs.cost import design_cost
from gs_core.features.designs.entries import EntryList, entries_in_file, next_season, with_checks
from gs_core.features.designs.flags import Ordering, Places, counted
from gs_core.features.designs.result import DesignResult
from gs_core.features.designs.run import run_design
from gs_core.features.designs.spec import MOST_PLANTS, MOST_PLOTS, YEARS, Basis, DesignSpec
from gs_core.features.designs.variances import HERITABILITIES, basis_from, typical_basis
from gs_core.features.field_books import BookTrait, book_files, proposed_traits
from gs_core.features.trials import TrialsSpec, run_trials

Paths = list[Path] | None
DesignName = Literal["rcbd", "alpha", "row-column", "augmented", "p-rep", "sparse"]


@with_flags(places=Places, ordering=Ordering, reading=Reading)
def design(
    *,
    entries: Annotated[Path, flag("The entries: line, and perhaps type, family and seed.", metavar="FILE")],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    design: Annotated[DesignName | None, flag("The design. Without it, the advised one is made.")] = None,
    replicates: Annotated[int | None, counted("Replicates; in an augmented design, blocks.", 200)] = None,
    block_size: Annotated[int | None, counted("The plots in an incomplete block.", MOST_PLOTS)] = None,
    plots: Annotated[int | None, counted("The budget of plots over all sites.", MOST_PLOTS)] = None,
    check_plots: Annotated[int | None, counted("A check's plots at a site, in p-rep and sparse.", 200)] = None,
    places: Places,
    no_fillers: Annotated[bool, flag("Leave spare plots empty.", "--no-fillers")] = False,
    seed_per_plot: Annotated[float | None, flag("The seed that a plot takes, in the entries file's unit.")] = None,
    plants: Annotated[int | None, counted("The entries are families, with so many plants a plot.", MOST_PLANTS)] = None,
    genotypes: Annotated[Paths, flag("Genotypes, which tell who is related.", metavar="FILE")] = None,
    pedigree: Annotated[Paths, flag("Each line's mother and father.", metavar="FILE")] = None,
    phenotypes: Annotated[Paths, flag("Earlier trials, which give the traits and variances.", metavar="FILE")] = None,
    trait: Annotated[str | None, flag("The trait of the phenotypes whose variances to plan with.")] = None,
    heritability: Annotated[
        float | None,
        typer.Option(
            help="Without --trait, the heritability of one plot.", min=HERITABILITIES[0], max=HERITABILITIES[1]
        ),
    ] = None,
    selected: Annotated[int | None, counted("The lines to be selected, for the curves of gain.", MOST_PLOTS)] = None,
    name: Annotated[str, flag("The trial's name.")] = "Trial",
    year: Annotated[
        int | None, typer.Option(help="The trial's year, if not this one.", min=YEARS[0], max=YEARS[1])
    ] = None,
    ordering: Ordering,
    labels: Annotated[bool, flag("Also write sheets of QR labels.", "--labels")] = False,
    seed: Annotated[int, flag("The seed of the randomisation.")] = 0,
    reading: Reading,
) -> None:
    """Lay out a trial on its sites' fields, and write its field book."""
    paths = {"genotypes": genotypes, "pedigree": pedigree, "phenotypes": phenotypes}
    inputs = [entries, *(path for given in paths.values() for path in given or ()), *(reading.aliases or ())]
    check_folder(out, [], [*inputs, *([places.sites] if places.sites else [])])
    listed = _entries(entries, reading, has_seed_per_plot=seed_per_plot is not None)
    files = FilesInMemory()
    notes: list[Message] = []
    data = replace(reading.data(files, **paths), checks=())
    data = settled(data.with_traits([trait] if trait else []), files, notes)
    show_notes([*listed.notes, *notes])
    spec = DesignSpec(
        entries=listed.entries,
        sites=places.as_sites(reading.sites),
        design=design,
        replicates=replicates,
        block_size=block_size,
        plots=plots,
        check_plots=check_plots,
        fillers=not no_fillers,
        seed_per_plot=1.0 if seed_per_plot is None else seed_per_plot,
        selected=selected,
        name=clean(name),
        year=year or next_season(),
        seed=seed,
        of_families=listed.of_families or plants is not None,
        plants=plants or 1,
        orders=ordering.orders,
        basis=_basis(data, files, trait, heritability),
        data=data,
    )
    traits = proposed_traits(data, files) if data.phenotypes else ()

    def make(folder: Path) -> DesignResult:
        with progress_bar() as bar:
            result = run_design(spec, files, bar)
        _write_book_files(result, traits, folder, with_labels=labels)
        return result

    check_fits(design_cost(spec, files))
    result = write_made(make, out)
    typer.echo(str(Message("designs.written", path=out / "field_book.csv", count=len(result.field_book))))


def _entries(path: Path, reading: Reading, *, has_seed_per_plot: bool) -> EntryList:
    """Read the entries, and make checks of the lines that --check names, adding any that the list lacks."""
    listed = entries_in_file(Source.from_path(path), reading.sites)
    checks = [*(entry.line for entry in listed.entries if entry.is_check), *(reading.check or ())]
    entries = with_checks(listed.entries, checks)
    notes = list(listed.notes)
    if len(entries) > len(listed.entries):
        notes.append(Message("entries.checks_added", names=[entry.line for entry in entries[len(listed.entries) :]]))
    if not has_seed_per_plot and any(entry.seed is not None for entry in entries):
        notes.append(Message("entries.seed_in_plots"))
    return EntryList(entries, listed.of_families, tuple(notes))


def _basis(data: DataSpec, files: FilesInMemory, trait: str | None, heritability: float | None) -> Basis:
    """Fit the earlier trials of a trait for their variances or, with no trait, take typical ones."""
    if trait is None:
        return typical_basis(heritability) if heritability else typical_basis()
    if not data.phenotypes or heritability:
        raise InputError(Message("designs.trait_flags"))
    basis = basis_from(run_trials(TrialsSpec(data.records_only, trait), files))
    if basis is None:
        raise InputError(Message("designs.no_variances", trait=trait))
    return basis


def _write_book_files(result: DesignResult, traits: tuple[BookTrait, ...], folder: Path, *, with_labels: bool) -> None:
    """Write the files for the field. Labels are slow to draw, and so are written only if asked for."""
    for file_name, content in book_files(result.book, traits).items():
        if with_labels or "label" not in file_name:
            (folder / file_name).write_bytes(content())


COMMANDS = (design,)
