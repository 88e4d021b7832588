"""The second stage: the trials' BLUEs, with their error variances taken as known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from gs_core.domain.messages import Message
from gs_core.methods.mixed.links import linked_groups, shared_entries
from gs_core.methods.trials.model import RESIDUAL, MixedFit, fit_model
from gs_core.methods.trials.series import error_variances
from gs_core.methods.trials.single import ENTRY, entry_terms
from gs_core.methods.trials.terms import factor

INTERACTION = "entry × trial"
MIN_LINES_TO_CORRELATE = 5


@dataclass(frozen=True, eq=False)
class Across:
    """The fit across trials. `lines` has each line's blue, se, blup, reliability, and group of linked trials."""

    lines: pd.DataFrame
    fit: MixedFit
    notes: list[Message]


def fit_across(blues: pd.DataFrame) -> Across:
    """Combine the trials' BLUEs, with trials and checks fixed, and with entries and entry × trial random.

    `blues` is `Series.blues`. Each is weighted by its error variance, if any trial can measure one.
    """
    notes: list[Message] = []
    errors = error_variances(blues, notes)
    y = blues["blue"].to_numpy()
    checks, entries = entry_terms(blues, "line", ENTRY)
    fixed = [factor("trial", blues, ["trial"]), *checks]
    if errors.notna().all():
        random = [entries, factor(INTERACTION, blues, ["line", "trial"])]
        fit = fit_model(y, fixed, random, weights=1 / errors.to_numpy(), known_residual=True)
        noise = errors + fit.variances.get(INTERACTION, 0)
        if blues["se"].isna().any():
            notes.append(Message("trials.median_error_borrowed"))
    else:
        fit = fit_model(y, fixed, [entries])
        noise = pd.Series(fit.variances[RESIDUAL] if ENTRY in fit else np.nan, index=blues.index)
        notes.append(Message("trials.no_error_measured"))
    groups = linked_groups(blues["trial"], blues["line"])
    if groups.max() > 1:
        notes.append(Message("trials.unlinked_groups", n_groups=groups.max()))
    lines = pd.concat([_blues(rows, noise[rows.index]).assign(group=group) for group, rows in blues.groupby(groups)])
    lines = lines.join(fit.blups(ENTRY)) if ENTRY in fit else lines.assign(blup=np.nan, reliability=np.nan)
    return Across(lines[["blue", "se", "blup", "reliability", "group"]], fit, notes + fit.notes)


def _blues(rows: pd.DataFrame, noise: pd.Series) -> pd.DataFrame:
    """Each line's BLUE over one group of linked trials. `noise` is each row's variance of error and G × E."""
    known = bool((noise > 0).all())
    if rows["trial"].nunique() == 1:
        table = rows.assign(se=np.sqrt(noise)).set_index("line")[["blue", "se"]]
    else:
        weights = 1 / noise.to_numpy() if known else None
        lines = factor(ENTRY, rows, ["line"])
        trials = factor("trial", rows, ["trial"])
        fit = fit_model(rows["blue"].to_numpy(), [trials], [], weights=weights, known_residual=True, leading=lines)
        table = fit.blues(ENTRY)
    return table if known else table.assign(se=np.nan)


def links(blues: pd.DataFrame) -> pd.DataFrame:
    """For each two trials with entries in common, count those entries and correlate their BLUEs."""
    names = blues["trial"].unique()
    shared = sparse.coo_array(shared_entries(blues["trial"], blues["line"]))
    wide = blues.pivot(index="line", columns="trial", values="blue")[names]
    r = wide.corr(min_periods=MIN_LINES_TO_CORRELATE).to_numpy()[shared.row, shared.col]
    return pd.DataFrame({"trial": names[shared.row], "other": names[shared.col], "shared": shared.data, "r": r})
