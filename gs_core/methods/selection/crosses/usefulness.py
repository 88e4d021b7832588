"""Which crosses have a valid standard deviation, and what their best progeny are worth."""

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.messages import Message
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.selection.crosses.variance import Parents, Progeny

# A line selfed to F4 keeps 12.5% of its F1's heterozygosity, and an outbred plant has twice that or more.
MAX_INBRED_HETEROZYGOSITY = 0.15
# A valid variance needs these shares of the markers placed, of heterozygous calls phased, and of calls made.
MIN_PLACED = 0.9
MIN_PHASED = 0.9
MIN_CALLED = 0.8
# An inferred phase needs the first confidence, which is more than chance matches give a line without relatives. It
# needs the last too, unless the parents' mean is high. Predicted SDs then correlate with true ones at 0.9 or so.
MIN_CONFIDENCE = 0.55
HIGH_MEAN_CONFIDENCE = 0.75
MIN_CONFIDENCE_ALONE = 0.9


def intensity(share: float) -> float:
    """Return the selection intensity: the mean of the best `share` of a normal distribution, in SDs."""
    return float(scipy.stats.norm.pdf(scipy.stats.norm.isf(share)) / share)


def default_progeny(parents: Parents) -> Progeny:
    """Choose doubled haploids for parents that are mostly inbred diploids, and otherwise a clonal F1."""
    are_inbred = np.median(parents.heterozygosity) <= MAX_INBRED_HETEROZYGOSITY
    return "dh" if parents.ploidy <= 2 and are_inbred else "clonal"


def is_worth_phasing(parents: Parents, linkage: Linkage, progeny: Progeny) -> bool:
    """Whether some parent lacks nothing for a valid variance but a phase that could be inferred."""
    if parents.ploidy != 2 or linkage.placed.mean() < MIN_PLACED:
        return False
    return bool(np.any(_lacks_stated_phase(parents, progeny) & (parents.call_rates >= MIN_CALLED)))


def _lacks_stated_phase(parents: Parents, progeny: Progeny) -> np.ndarray:
    """Mark the parents with too many heterozygous calls whose phase no file states."""
    # All the variance of an F1 comes from its parents' heterozygous loci, but little of that among inbred progeny.
    if progeny == "clonal":
        most = (1 - MIN_PHASED) * parents.heterozygous.sum(axis=1)
    else:
        most = MAX_INBRED_HETEROZYGOSITY * (~np.isnan(parents.calls)).sum(axis=1)
    return parents.unstated.sum(axis=1) > most


def are_confident(confidence: np.ndarray) -> np.ndarray:
    """Mark the parents whose inferred phase is sure enough for a variance.

    SDs rank crosses as well as the mean confidence allows, so a less sure parent among sure ones keeps its SDs, and
    with them its place in a mating plan.
    """
    are_sure_together = len(confidence) > 0 and confidence.mean() >= HIGH_MEAN_CONFIDENCE
    return confidence >= (MIN_CONFIDENCE if are_sure_together else MIN_CONFIDENCE_ALONE)


def has_valid_variance(
    parents: Parents, names: pd.Index, linkage: Linkage, progeny: Progeny, notes: list[Message], *, rough: bool
) -> np.ndarray:
    """Say for each parent whether its crosses have a valid variance, and add the reasons why not to `notes`.

    With `rough`, a lack of map, phase or calls is still noted, but does not count against a parent.
    """
    if parents.ploidy > 2 and progeny != "clonal":
        notes.append(Message("crosses.inbred_polyploids", ploidy=parents.ploidy))
        return np.zeros(len(names), bool)
    if parents.ploidy % 2 and progeny == "clonal":
        notes.append(Message("crosses.odd_ploidy", ploidy=parents.ploidy))
        return np.zeros(len(names), bool)
    consequence = Message("crosses.rough_sds") if rough else Message("crosses.no_sds")

    if linkage.placed.mean() < MIN_PLACED:
        if linkage.placed.any():
            lack = Message("crosses.partial_map", share=linkage.placed.mean())
        else:
            lack = Message("crosses.no_map")
        notes.append(Message("crosses.unlinked", lack=lack, consequence=consequence))
        if not rough:
            return np.zeros(len(names), bool)

    lacks_calls = parents.call_rates < MIN_CALLED
    lacks_phase = _lacks_stated_phase(parents, progeny)
    phase_reason = Message("crosses.lacks_phase")
    if parents.confidence is not None:
        is_inferred = lacks_phase & ~lacks_calls
        lacks_phase = is_inferred.copy()
        lacks_phase[is_inferred] = ~are_confident(parents.confidence[is_inferred])
        phase_reason = Message("crosses.doubtful_phase")
    for is_affected, reason in (
        (lacks_phase, phase_reason),
        (lacks_calls, Message("crosses.lacks_calls", share=MIN_CALLED)),
    ):
        affected = names[is_affected]
        if len(affected):
            notes.append(
                Message(
                    "crosses.parents_affected",
                    reason=reason,
                    count=len(affected),
                    parents=affected,
                    consequence=consequence,
                )
            )
    if rough:
        return np.ones(len(names), bool)
    return ~(lacks_phase | lacks_calls)


def cross_table(values: pd.Series, variances: np.ndarray, share: float, direction: float) -> pd.DataFrame:
    """Tabulate the mean, SD and usefulness of every pair of parents, best first and those without an SD last.

    Usefulness is mean + direction × intensity × SD, when the best `share` of the progeny is selected. `direction` is
    −1 where less is better.
    """
    first, second = np.triu_indices(len(values), 1)
    mean = (values.to_numpy()[first] + values.to_numpy()[second]) / 2
    sd = np.sqrt(variances[first, second])
    pairs = {"parent_1": values.index[first], "parent_2": values.index[second]}
    table = pd.DataFrame({**pairs, "mean": mean, "sd": sd, "usefulness": mean + direction * intensity(share) * sd})
    return table.sort_values(["usefulness", "mean"], ascending=direction < 0, ignore_index=True)
