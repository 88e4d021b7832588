"""Sparse testing: spreads lines over sites within a budget of plots, and tells what more plots would gain."""

from gs_core.methods.designs.sparse.accuracy import expected_accuracy
from gs_core.methods.designs.sparse.allocation import Allocation, allocate, with_all_sown
from gs_core.methods.designs.sparse.gain import gain_curves
from gs_core.methods.designs.sparse.testing import MOST_ENTRIES, MOST_PLOTS, MOST_SITES, Testing

__all__ = [
    "MOST_ENTRIES",
    "MOST_PLOTS",
    "MOST_SITES",
    "Allocation",
    "Testing",
    "allocate",
    "expected_accuracy",
    "gain_curves",
    "with_all_sown",
]
