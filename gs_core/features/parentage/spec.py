"""What a user asks of a check of parents."""

from dataclasses import dataclass

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.features.data import DataSpec, Files, GenotypeSet, load_genotype_set

MOST_LINES = 50_000


@dataclass(frozen=True)
class ParentageSpec:
    """The `data` whose genotyped lines are checked. The thresholds follow from the data, so there is nothing to set."""

    data: DataSpec

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        return tr("Check of parents")


def used_part(data: DataSpec) -> DataSpec:
    """Give the part of the data that a check reads: the genotypes, and all that names parents."""
    return DataSpec(
        genotypes=data.genotypes,
        phenotypes=data.phenotypes,
        pedigree=data.pedigree,
        aliases=data.aliases,
        repeats=data.repeats,
        clones=data.clones,
        corrected_parents=data.corrected_parents,
        swaps=data.swaps,
    )


def load_lines(data: DataSpec, files: Files) -> GenotypeSet:
    """Read the genotypes and the pedigree. Refuse more lines than can be checked."""
    loaded = load_genotype_set(used_part(data), files)
    n_lines = len(loaded.genotypes.lines)
    if n_lines > MOST_LINES:
        raise InputError(Message("parentage.too_many_lines", count=n_lines, most=MOST_LINES))
    return loaded
