"""All that a user chooses before blocks are found and markers are tested."""

from dataclasses import dataclass, field

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.features.data import DataSpec
from gs_core.features.markers.tested import ScanFilter
from gs_core.features.prediction import PredictionSpec
from gs_core.methods.genetics.ld_blocks import BlockRules

# With fewer permutations than 19, nothing can pass a 5% threshold.
MIN_PERMUTATIONS = 19
MAX_PERMUTATIONS = 1000


@dataclass(frozen=True)
class BlocksSpec:
    """The genotypes and map in which to find haplotype blocks, with no trait, and the rules for a block."""

    data: DataSpec
    blocks: BlockRules


@dataclass(frozen=True)
class MarkersSpec:
    """An association scan of each trait of `training`, which also gives the data and the traits' adjustment.

    With `leave_out`, the kinship lacks the tested chromosome, and the model has a family effect. `with_blocks` also
    tests haplotype blocks, and their importance is scored unless `permutations` is 0. `bayes` adds a fit of all
    markers at once.
    """

    training: PredictionSpec
    blocks: BlockRules = field(default_factory=BlockRules)
    with_blocks: bool = True
    leave_out: bool = True
    permutations: int = 99
    bayes: bool = False
    version: int = 1
    tested: ScanFilter = field(default_factory=ScanFilter)

    def __post_init__(self) -> None:
        if self.permutations and not MIN_PERMUTATIONS <= self.permutations <= MAX_PERMUTATIONS:
            raise InputError(Message("scan.permutations_out_of_range", least=MIN_PERMUTATIONS, most=MAX_PERMUTATIONS))

    @property
    def data(self) -> DataSpec:
        """The files to read, and how to read them."""
        return self.training.data

    @property
    def title(self) -> str:
        """The name of the job in lists of runs."""
        return tr("Blocks and associations for {traits:commas}", traits=self.training.traits)
