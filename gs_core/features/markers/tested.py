"""Which markers a scan tests. The count of carriers decides, so that a rare allele of large effect is not missed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import blocks
from gs_core.domain.messages import Message
from gs_core.methods.genetics.matrix import MarkerMatrix, MarkerRows
from gs_core.methods.genetics.qc import CONSTANT, TOO_MANY_MISSING, TOO_RARE, marker_fates
from gs_core.methods.models.contract import Inputs

DEFAULT_CARRIER_LIMIT = 5
# With fewer carriers than this, a test says more about those lines than about the marker.
MIN_CARRIER_LIMIT = 3
TOO_FEW_CARRIERS = "too few carriers"


@dataclass(frozen=True)
class ScanFilter:
    """A marker is tested if at least `fewest_carriers` lines with records have a call other than its commonest.

    With `by_frequency`, it must also pass the data's limit on the minor allele frequency. That limit always holds
    for the kinship and the blocks.
    """

    fewest_carriers: int = DEFAULT_CARRIER_LIMIT
    by_frequency: bool = False

    def __post_init__(self) -> None:
        if self.fewest_carriers < MIN_CARRIER_LIMIT:
            raise InputError(Message("scan.too_few_carriers", least=MIN_CARRIER_LIMIT))

    def applied_to(self, inputs: Inputs) -> Inputs:
        """Return the inputs with every marker that may be tested, whatever its number of carriers."""
        if self.by_frequency or not (marker_fates(inputs.marker_statistics, inputs.rules) == TOO_RARE).any():
            return inputs
        return replace(inputs, rules=replace(inputs.rules, min_maf=0), frequent_lines=())


def carrier_counts(markers: MarkerMatrix, lines: pd.Index) -> pd.Series:
    """Count, for each marker, the lines whose call is not the commonest among these lines."""
    rows = markers.select(lines)
    counts = [_carriers(rows, part) for part in blocks(rows.n_markers, len(rows))]
    return pd.Series(np.concatenate(counts), list(markers.panel.markers))


def _carriers(lines: MarkerRows, markers: slice) -> np.ndarray:
    calls = lines.dosages(markers)
    if calls.dtype != np.int8:
        calls = np.rint(calls)
    counts = np.array([np.count_nonzero(calls == dose, axis=0) for dose in range(lines.matrix.panel.ploidy + 1)])
    return counts.sum(axis=0) - counts.max(axis=0)


def untested_counts(inputs: Inputs, carriers: pd.Series, limits: ScanFilter) -> dict[str, int]:
    """Count the markers that got no test, by reason. `inputs` are those of `ScanFilter.applied_to`."""
    fates = marker_fates(inputs.marker_statistics, inputs.rules)
    counts = {fate: int((fates == fate).sum()) for fate in (TOO_MANY_MISSING, CONSTANT, TOO_RARE)}
    counts[TOO_FEW_CARRIERS] = int((carriers < limits.fewest_carriers).sum())
    return {reason: count for reason, count in counts.items() if count}


def untested_note(counts: dict[str, int], limits: ScanFilter) -> Message:
    """Tell the user of the `untested_counts`."""
    reasons = {
        TOO_MANY_MISSING: Message("scan.untested_missing", count=counts.get(TOO_MANY_MISSING, 0)),
        CONSTANT: Message("scan.untested_constant", count=counts.get(CONSTANT, 0)),
        TOO_RARE: Message("scan.untested_rare", count=counts.get(TOO_RARE, 0)),
        TOO_FEW_CARRIERS: Message(
            "scan.untested_carriers", count=counts.get(TOO_FEW_CARRIERS, 0), least=limits.fewest_carriers
        ),
    }
    return Message("scan.untested", count=sum(counts.values()), reasons=[reasons[reason] for reason in counts])
