"""All that a user chooses before scoring new candidates."""

from dataclasses import dataclass

from gs_core.domain.messages import tr
from gs_core.features.data import DataSpec, FileRef
from gs_core.features.prediction import PredictionSpec


@dataclass(frozen=True)
class ScoringSpec:
    """A saved model and the candidates to score with it.

    `fitted` is a zip of the model's folder, and `origin` is the ID of its run. `candidates` has genotypes, and may
    have a map and a pedigree. With `same_alleles`, the user confirms that calls in numbers count the alleles that the
    model counts. `refit` is a spec to train again, on the markers that the candidates have, in place of the saved
    model.
    """

    fitted: FileRef
    candidates: DataSpec
    same_alleles: bool = False
    refit: PredictionSpec | None = None
    origin: str = ""
    version: int = 1

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        names = ", ".join(entry.file.name for entry in self.candidates.genotypes)
        if self.refit:
            return tr("Scores for {files}, refitted", files=names)
        return tr("Scores for {files}", files=names)
