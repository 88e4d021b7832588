"""Parentage from markers: whether the recorded parents fit, who the parents are, and which samples are wrong."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.genotypes import Genotypes
from gs_core.methods.genetics.parentage.naming import named_parents
from gs_core.methods.genetics.parentage.proposals import Judge
from gs_core.methods.genetics.parentage.recorded import (
    CONTRADICTED,
    FITS,
    NOBODY,
    SIDES,
    UNKNOWN,
    Records,
    judge_records,
)
from gs_core.methods.genetics.parentage.samples import doubted_parents, swapped_samples
from gs_core.methods.genetics.parentage.search import ranked_pairs

__all__ = ["CONTRADICTED", "FITS", "SELF", "TRUE_F1", "UNKNOWN", "Parentage", "find_parentage", "parent_checks"]

TRUE_F1 = "true F1"
SELF = "self"
LATER_GENERATION = "later generation"


@dataclass(frozen=True, eq=False)
class Parentage:
    """What the markers say of every line, with the `doubted_parents` and the `swapped_samples`.

    `noise` is the error rate of true parents in these data, and `n_markers` the number of markers used.
    """

    lines: pd.DataFrame
    doubted: pd.DataFrame
    swaps: pd.DataFrame
    noise: float
    n_markers: int


def parent_checks(genotypes: Genotypes, pedigree: pd.DataFrame | None) -> pd.DataFrame:
    """Judge the recorded parents as `find_parentage` does, without its search. Lines with no verdict are left out.

    The table has the genotyped `parents`, the share of the `markers` that go `against` them, and `contradicted`.
    """
    if pedigree is None or not pedigree[SIDES].isin(set(genotypes.lines)).to_numpy().any():
        return pd.DataFrame(columns=["line", "parents", "against", "markers"]).assign(contradicted=False)
    records = Records.of(genotypes, pedigree)
    verdicts = judge_records(records).table
    table = pd.DataFrame(
        {
            "line": genotypes.lines,
            "parents": [" × ".join(genotypes.lines[row] for row in rows if row != NOBODY) for rows in records.parents],
            "against": verdicts["error"],
            "markers": verdicts["markers"],
            "contradicted": verdicts["verdict"] == CONTRADICTED,
        }
    )
    checked = table[verdicts["verdict"] != UNKNOWN]
    return checked.sort_values("against", ascending=False, kind="stable", ignore_index=True)


def find_parentage(genotypes: Genotypes, pedigree: pd.DataFrame | None, context: Context) -> Parentage:
    """Judge each line's recorded parents, and find its likeliest ones among the genotyped lines.

    docs/parents.md gives the method, and the columns of `lines`.
    """
    records = Records.of(genotypes, pedigree)
    verdicts = judge_records(records)
    judge = Judge(records, verdicts)
    named = named_parents(judge, ranked_pairs(judge, context))

    names = np.array([*genotypes.lines, ""], object)
    has_pair = (named[SIDES] != NOBODY).all(axis=1)
    is_self = named["mother"] == named["father"]
    is_direct = named["direct"].mask(judge.is_settled, verdicts.table["direct"])
    lines = pd.DataFrame(
        {
            "verdict": verdicts.table["verdict"],
            "mother": names[named["mother"]],
            "father": names[named["father"]],
            "error": named["error"].mask(judge.is_settled, verdicts.table["error"]),
            "cross": np.select([~has_pair, is_self, is_direct], ["", SELF, TRUE_F1], LATER_GENERATION),
            "recorded_mother": records.names["mother"].to_numpy(),
            "recorded_father": records.names["father"].to_numpy(),
            "recorded_error": verdicts.table["error"],
            "markers": verdicts.table["markers"],
            "margin": named["margin"],
            "next_mother": names[named["next_mother"]],
            "next_father": names[named["next_father"]],
            "is_established": named["is_established"],
            "is_tied": named["is_tied"],
        }
    ).set_axis(genotypes.line_index.rename("line"))
    doubted = doubted_parents(lines)
    noise = judge.noise.direct if is_direct[has_pair].mean() > 0.5 else judge.noise.later
    return Parentage(lines, doubted, swapped_samples(lines, doubted), noise, records.calls.codes.shape[1])
