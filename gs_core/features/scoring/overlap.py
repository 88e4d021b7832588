"""How many of a model's markers the candidates have, and whether that is enough."""

from dataclasses import dataclass

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.genetics.alignment import SWAPPED, Alignment

# The least share of a model's markers that a score needs if its accuracy cannot be measured.
LEAST_OVERLAP = 0.3
# With this many shared markers, a refit is allowed however small a share they are.
FEWEST_FOR_REFIT = 100


@dataclass(frozen=True)
class MarkerOverlap:
    """The numbers of a model's markers, and of those that the candidates share with it."""

    in_model: int
    shared: int
    swapped: int
    matched_by_position: int

    @classmethod
    def from_counts(cls, counts: dict[str, int]) -> "MarkerOverlap":
        """Take the main counts from those that `overlap_counts` gives."""
        return cls(
            in_model=counts["in the model"],
            shared=counts["shared"],
            swapped=counts.get(SWAPPED, 0),
            matched_by_position=counts["matched by position"],
        )

    @property
    def is_complete(self) -> bool:
        """Whether the candidates have all the markers, so that a refit would change nothing."""
        return self.shared == self.in_model


def overlap_counts(alignment: Alignment) -> dict[str, int]:
    """Count the model's markers: all, those shared, those matched by position, and those of each status."""
    report = alignment.report
    counts = {
        "in the model": len(report),
        "shared": int(alignment.used.sum()),
        "matched by position": int(((report["matched_by"] == "position") & alignment.used).sum()),
    }
    return counts | {status: int(count) for status, count in report["status"].value_counts().items()}


def marker_overlap(alignment: Alignment) -> MarkerOverlap:
    """Count the markers that the candidates share with the model."""
    return MarkerOverlap.from_counts(overlap_counts(alignment))


def check_refit(overlap: MarkerOverlap) -> None:
    """Raise an InputError if the candidates have too few of the model's markers to train it again on."""
    if overlap.shared >= min(FEWEST_FOR_REFIT, LEAST_OVERLAP * overlap.in_model):
        return
    raise InputError(
        Message(
            "scoring.overlap_too_small",
            shared=overlap.shared,
            in_model=overlap.in_model,
            share=overlap.shared / overlap.in_model,
            cure=Message("scoring.genotype_more"),
        )
    )
