"""`winnow blocks` and `winnow gwas`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.errors import InputError, counted
from gs_core.features.common.budget import check_fits
from gs_core.features.common.outcome import Outcome
from gs_core.features.common.output import check_folder, progress_bar, write_outcome
from gs_core.features.data import KINDS, FilesInMemory
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.markers.cost import markers_cost
from gs_core.features.markers.run import MarkersSpec, run_blocks, run_markers
from gs_core.features.markers.tested import FEWEST_CARRIERS, LOWEST_LIMIT, ScanFilter
from gs_core.features.prediction import PredictionSpec
from gs_core.features.prediction.flags import Training
from gs_core.features.prediction.predictor_flags import Blocks
from gs_core.methods.genetics.qc import MarkerRules

OF_BLOCKS = ("blocks", "places", "haplotypes", "decay")
OF_SCANS = ("markers", "block_tests", "haplotype_effects", "windows")


@dataclass(frozen=True)
class Scanning(Training):
    """The training flags, but that a scan has no limit on the allele frequency unless one is given."""

    min_maf: Annotated[float | None, flag("Drop markers this rare or rarer. [default: by carriers]")] = None  # type: ignore[assignment]
    min_carriers: Annotated[
        int | None, flag(f"Test markers with N carriers. [default: {FEWEST_CARRIERS}]", metavar="N")
    ] = None

    @property
    def tested(self) -> ScanFilter:
        """A limit on the frequency takes the place of the usual limit on carriers."""
        by_frequency = self.min_maf is not None
        usual = LOWEST_LIMIT if by_frequency else FEWEST_CARRIERS
        return ScanFilter(usual if self.min_carriers is None else self.min_carriers, by_frequency)

    def spec(self, reading: Reading, files: FilesInMemory) -> PredictionSpec:
        min_maf = MarkerRules.min_maf if self.min_maf is None else self.min_maf
        return Training.spec(replace(self, min_maf=min_maf), reading, files)


def _write(outcome: Outcome, folder: Path) -> None:
    tables = {name: table.drop(columns=["first", "inbred"], errors="ignore") for name, table in outcome.tables.items()}
    write_outcome(replace(outcome, tables=tables), folder)


@with_flags(rules=Blocks, reading=Reading)
def blocks(
    *,
    genotypes: Annotated[list[Path], flag("A genotype file; may repeat.", metavar="FILE")],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    map: Annotated[list[Path] | None, flag("Each marker's chromosome and position.", metavar="FILE")] = None,
    min_maf: Annotated[float, typer.Option(help="Drop markers this rare or rarer.")] = MarkerRules.min_maf,
    max_missing: Annotated[float, typer.Option(help="Drop markers that lack more.")] = MarkerRules.max_missing,
    rules: Blocks,
    reading: Reading,
) -> None:
    """Find haplotype blocks and tag SNPs."""
    check_folder(out, [f"{name}.csv" for name in OF_BLOCKS], [*genotypes, *(map or ())])
    data = reading.data(files := FilesInMemory(), genotypes=genotypes, map=map)
    outcome = run_blocks(replace(data, markers=MarkerRules(min_maf, max_missing)), rules.rules, files)
    _write(outcome, out)
    typer.echo(f"Wrote {counted(outcome.summary['blocks'], 'block')} to {out / 'blocks.csv'}")


@with_flags(training=Scanning, rules=Blocks, reading=Reading)
def gwas(
    *,
    training: Scanning,
    whole_kinship: Annotated[bool, flag("One kinship, and no family effect.", "--whole-kinship")] = False,
    haplotypes: Annotated[bool, flag("Also test the haplotype blocks.", "--haplotypes")] = False,
    permutations: Annotated[int, typer.Option(help="For block importance, which 0 leaves out.")] = 0,
    bayes: Annotated[bool, flag("Also fit all markers at once, for windows and inclusion.", "--bayes")] = False,
    rules: Blocks,
    reading: Reading,
) -> None:
    """Test each marker in a mixed model."""
    if training.model or training.settings:
        raise InputError("gwas has one model, so leave out --model and --set.")
    names = (*OF_SCANS, *OF_BLOCKS * (with_blocks := haplotypes or bool(permutations)))
    check_folder(
        training.out,
        [f"{name}.csv" for name in names],
        [path for kind in KINDS for path in getattr(training, kind) or ()],
    )
    spec = MarkersSpec(
        training.spec(reading, files := FilesInMemory()),
        rules.rules,
        with_blocks,
        not whole_kinship,
        permutations,
        bayes,
        tested=training.tested,
    )
    with progress_bar() as bar:
        check_fits(markers_cost(spec, files))
        outcome = run_markers(spec, files, bar)
    _write(outcome, training.out)
    typer.echo(
        f"Wrote {counted(outcome.tables['markers']['marker'].nunique(), 'marker')} to {training.out / 'markers.csv'}"
    )


COMMANDS = (blocks, gwas)
