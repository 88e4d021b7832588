"""What the markers say of each line in a few words, and which corrections are safe to accept unseen."""

from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from gs_core.methods.genetics.parentage import CONTRADICTED, FITS, SELF, TRUE_F1, UNKNOWN, Parentage

SWAPPED = "swapped sample"
PARENT_IN_DOUBT = "parent in doubt"
OTHER_PARENTS = "other parents"
PARENTS_FOUND = "parents found"
TIED = "markers cannot tell"
NO_PAIR = "no pair fits"
NOT_GENOTYPED = "parent not genotyped"
SIDES = ["mother", "father"]
RECORDED = ["recorded_mother", "recorded_father"]
# A correction is confident if its pair leads the runner-up by this LOD.
CONFIDENT_MARGIN = 3
# A self is confident if its errors are within twice the noise plus this share of the markers.
SELF_ALLOWANCE = 0.02


def have_other_parents(lines: pd.DataFrame) -> pd.Series:
    """Mark the lines for which a whole pair is named that is not the recorded one."""
    return (lines[SIDES] != "").all(axis=1) & (lines[SIDES] != lines[RECORDED].to_numpy()).any(axis=1)


def with_findings(parentage: Parentage, pedigree: pd.DataFrame | None) -> pd.DataFrame:
    """Add each line's `finding`, and whether its correction is `confident`.

    It is not where the fault may lie with a sample, or where it would replace a parent that could not be checked.
    """
    lines = parentage.lines
    recorded = lines[RECORDED]
    is_contradicted = lines["verdict"] == CONTRADICTED
    is_new = have_other_parents(lines)
    is_absent = (recorded != "") & ~recorded.isin(set(lines.index))
    is_swapped = lines.index.isin([*parentage.swaps["line"], *parentage.swaps["other"]])
    doubted = set(parentage.doubted["parent"])
    conditions = {
        SWAPPED: is_swapped,
        SELF: is_contradicted & (lines["cross"] == SELF),
        PARENT_IN_DOUBT: is_contradicted & recorded.isin(doubted).any(axis=1),
        OTHER_PARENTS: is_contradicted & is_new,
        PARENTS_FOUND: is_new,
        TIED: lines["is_tied"] | ((lines["verdict"] == UNKNOWN) & recorded.isin(set(lines.index)).all(axis=1)),
        NO_PAIR: is_contradicted,
        NOT_GENOTYPED: is_absent.any(axis=1),
    }
    finding = pd.Series(np.select(list(conditions.values()), list(conditions), ""), lines.index)
    keeps_recorded = ((recorded == "") | (recorded == lines[SIDES].to_numpy())).all(axis=1)
    keeps_one = (recorded == lines[SIDES].to_numpy()).any(axis=1)
    # A copy of a parent of another cross may well be a mixed-up sample.
    is_clear = (lines["is_established"] & ~(lines["margin"] < CONFIDENT_MARGIN)) | ((finding == SELF) & keeps_one)
    # The father of a single seedling has no family to vouch for him, and so needs a wider lead.
    is_clear |= keeps_one & (lines["margin"] >= 2 * CONFIDENT_MARGIN)
    confident = is_new & is_clear & ~finding.isin([SWAPPED, PARENT_IN_DOUBT]) & (is_contradicted | keeps_recorded)
    confident &= ~((finding == SELF) & (lines["error"] > 2 * parentage.noise + SELF_ALLOWANCE))
    confident &= ~lines[SIDES].isin(doubted).any(axis=1)
    confident[_in_loops(lines.loc[confident, SIDES], pedigree)] = False
    return lines.assign(finding=finding, confident=confident)


def _in_loops(corrected: pd.DataFrame, pedigree: pd.DataFrame | None) -> list[str]:
    """List the corrected lines that would become their own ancestors."""
    recorded = {} if pedigree is None else {line: set(parents) - {""} for line, *parents in pedigree.itertuples()}
    new = {line: set(parents) for line, *parents in corrected.itertuples()}
    while True:
        try:
            TopologicalSorter(recorded | new).prepare()
        except CycleError as error:
            new = {line: parents for line, parents in new.items() if line not in error.args[1]}
        else:
            return [line for line in corrected.index if line not in new]


def lines_to_look_at(lines: pd.DataFrame) -> pd.DataFrame:
    """Give the rows of the lines with a finding about themselves, the contradicted ones first."""
    found = lines[~lines["finding"].isin(["", NOT_GENOTYPED])]
    return found.sort_values(["verdict", "finding"], kind="stable")


def family_table(lines: pd.DataFrame) -> pd.DataFrame:
    """Count the lines of each recorded cross by what was found, with the worst crosses first."""
    is_contradicted = lines["verdict"] == CONTRADICTED
    is_self = is_contradicted & (lines["cross"] == SELF)
    counts = lines[RECORDED].assign(
        lines=1,
        fit=lines["verdict"] == FITS,
        true_f1s=(lines["verdict"] == FITS) & (lines["cross"] == TRUE_F1),
        selfs=is_self,
        others=is_contradicted & ~is_self,
        unknown=lines["verdict"] == UNKNOWN,
    )
    table = counts[(lines[RECORDED] != "").any(axis=1)].groupby(RECORDED, as_index=False).sum()
    table["contradicted"] = (table["selfs"] + table["others"]) / table["lines"]
    return table.sort_values("contradicted", ascending=False, kind="stable", ignore_index=True)
