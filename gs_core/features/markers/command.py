"""`winnow blocks` and `winnow gwas`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import check_fits
from gs_core.features.common.output import check_folder, progress_bar, write_result
from gs_core.features.data import ANALYSED_KINDS, FilesInMemory
from gs_core.features.data.flags import Reading, flag, with_flags
from gs_core.features.markers.blocks_run import run_blocks
from gs_core.features.markers.cost import markers_cost
from gs_core.features.markers.result import BlocksResult, MarkersResult
from gs_core.features.markers.run import run_markers
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.markers.tested import DEFAULT_CARRIER_LIMIT, MIN_CARRIER_LIMIT, ScanFilter
from gs_core.features.prediction import PredictionSpec
from gs_core.features.prediction.flags import Training
from gs_core.features.prediction.predictor_flags import Blocks
from gs_core.methods.genetics.qc import MarkerRules

BLOCK_TABLES = ("blocks", "places", "haplotypes", "decay")
SCAN_TABLES = ("markers", "block_tests", "haplotype_effects", "windows")


@dataclass(frozen=True)
class Scanning(Training):
    """The training flags for a scan, which has no limit on the allele frequency unless one is given."""

    min_maf: Annotated[
        float | None, flag("Drop markers with this minor allele frequency or less. [default: use --min-carriers]")
    ] = None  # type: ignore[assignment]
    min_carriers: Annotated[
        int | None, flag(f"Test only markers with at least N carriers. [default: {DEFAULT_CARRIER_LIMIT}]", metavar="N")
    ] = None

    @property
    def tested(self) -> ScanFilter:
        """The markers to test. A limit on the frequency takes the place of the default limit on carriers."""
        by_frequency = self.min_maf is not None
        default = MIN_CARRIER_LIMIT if by_frequency else DEFAULT_CARRIER_LIMIT
        return ScanFilter(default if self.min_carriers is None else self.min_carriers, by_frequency)

    def spec(self, reading: Reading, files: FilesInMemory) -> PredictionSpec:
        """Build the training spec. Its kinship has the default limit on the frequency unless one is given."""
        min_maf = MarkerRules.min_maf if self.min_maf is None else self.min_maf
        return Training.spec(replace(self, min_maf=min_maf), reading, files)


def _write(result: BlocksResult | MarkersResult, folder: Path) -> None:
    """Write the result, without the columns of blocks and haplotypes that only Winnow itself reads."""
    if result.blocks is not None and result.haplotypes is not None:
        result = replace(
            result,
            blocks=result.blocks.drop(columns="first"),
            haplotypes=result.haplotypes.drop(columns=["first", "inbred"]),
        )
    write_result(result, folder)


@with_flags(rules=Blocks, reading=Reading)
def blocks(
    *,
    genotypes: Annotated[list[Path], flag("A genotype file; may repeat.", metavar="FILE")],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    map: Annotated[list[Path] | None, flag("Each marker's chromosome and position.", metavar="FILE")] = None,
    min_maf: Annotated[
        float, typer.Option(help="Drop markers with this minor allele frequency or less.")
    ] = MarkerRules.min_maf,
    max_missing: Annotated[
        float, typer.Option(help="Drop markers with a larger share of missing calls than this.")
    ] = MarkerRules.max_missing,
    rules: Blocks,
    reading: Reading,
) -> None:
    """Find haplotype blocks and tag SNPs."""
    check_folder(out, [f"{name}.csv" for name in BLOCK_TABLES], [*genotypes, *(map or ())])
    files = FilesInMemory()
    data = reading.data(files, genotypes=genotypes, map=map)
    result = run_blocks(replace(data, markers=MarkerRules(min_maf, max_missing)), rules.rules, files)
    _write(result, out)
    typer.echo(str(Message("blocks.written", count=result.summary.blocks, path=out / "blocks.csv")))


@with_flags(training=Scanning, rules=Blocks, reading=Reading)
def gwas(
    *,
    training: Scanning,
    whole_kinship: Annotated[
        bool, flag("Use one kinship from all chromosomes, and no family effect.", "--whole-kinship")
    ] = False,
    haplotypes: Annotated[bool, flag("Also test the haplotype blocks.", "--haplotypes")] = False,
    permutations: Annotated[int, typer.Option(help="The number of permutations for block importance; 0 skips it.")] = 0,
    bayes: Annotated[
        bool, flag("Also fit all markers jointly, for window variances and inclusion probabilities.", "--bayes")
    ] = False,
    rules: Blocks,
    reading: Reading,
) -> None:
    """Test each marker in a mixed model."""
    if training.model or training.settings:
        raise InputError(Message("scan.one_model"))
    with_blocks = haplotypes or permutations != 0
    tables = SCAN_TABLES + BLOCK_TABLES if with_blocks else SCAN_TABLES
    given = [path for kind in ANALYSED_KINDS for path in getattr(training, kind) or ()]
    check_folder(training.out, [f"{name}.csv" for name in tables], given)
    files = FilesInMemory()
    spec = MarkersSpec(
        training=training.spec(reading, files),
        blocks=rules.rules,
        with_blocks=with_blocks,
        leave_out=not whole_kinship,
        permutations=permutations,
        bayes=bayes,
        tested=training.tested,
    )
    with progress_bar() as bar:
        check_fits(markers_cost(spec, files))
        result = run_markers(spec, files, bar)
    _write(result, training.out)
    typer.echo(
        str(Message("scan.written", count=result.markers["marker"].nunique(), path=training.out / "markers.csv"))
    )


COMMANDS = (blocks, gwas)
