"""What a user asks of an imputation."""

from dataclasses import dataclass

from gs_core.domain.messages import tr
from gs_core.features.data import DataSpec


@dataclass(frozen=True)
class ImputationSpec:
    """The `data` whose genotypes are joined and imputed. The methods and their settings follow from the data."""

    data: DataSpec

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        return tr("Imputation")
