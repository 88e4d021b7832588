"""The flags that define blocks, and those that choose what the models learn from."""

from dataclasses import dataclass, replace
from typing import Annotated

import typer

from gs_core.features.data.flags import flag
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.composite.predictors import PredictorKind, Predictors
from gs_core.methods.genetics.ld_blocks import BlockMethod, BlockRules


@dataclass(frozen=True)
class Blocks:
    """The flags that define haplotype blocks and tag SNPs."""

    block_method: Annotated[
        BlockMethod, typer.Option(help="Define blocks by a solid spine of LD, or as fixed windows.")
    ] = BlockRules.method
    d_prime: Annotated[
        float, typer.Option(help="The minimum D' between a spine block's end markers and its other markers.")
    ] = BlockRules.least_d_prime
    recombinants: Annotated[
        float, typer.Option(help="The maximum share of haplotypes recombinant between a spine block's ends.")
    ] = BlockRules.most_recombinants
    block_markers: Annotated[int, typer.Option(help="The number of markers in a fixed window.")] = BlockRules.window
    tag_r2: Annotated[
        float, typer.Option("--tag-r2", help="The minimum r2 between a tag SNP and the markers it represents.")
    ] = BlockRules.tag_r2

    @property
    def rules(self) -> BlockRules:
        """The rules that these flags describe."""
        return BlockRules(self.block_method, self.d_prime, self.recombinants, self.block_markers, self.tag_r2)


@dataclass(frozen=True)
class Predicting(Blocks):
    """The flags that choose between SNPs, tag SNPs and haplotypes, and that name markers to fix."""

    predictors: Annotated[PredictorKind, typer.Option(help="Fit the models to all SNPs, tag SNPs or haplotypes.")] = (
        "snps"
    )
    top_blocks: Annotated[int | None, flag("With haplotypes, use only the N most important blocks.", metavar="N")] = (
        None
    )
    fixed_marker: Annotated[
        list[str] | None, flag("A marker to fit as fixed in gblup-fixed; may repeat.", metavar="NAME")
    ] = None

    def applied_to(self, spec: PredictionSpec) -> PredictionSpec:
        """Put these predictors and fixed markers in a spec."""
        chosen = Predictors(self.predictors, self.rules, self.top_blocks)
        return replace(spec, predictors=chosen, fixed_markers=tuple(self.fixed_marker or ()))
