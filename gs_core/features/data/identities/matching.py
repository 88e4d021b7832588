"""Recognises the plots of an earlier version of the data in a later version, whose files may have been corrected.

A row of an unchanged file is the same plot. For the other rows, a new trial is first paired with the old trial that it
copies, and their plots are then paired by line, design labels and trait values. Next season's trial has the same lines
and labels but other trait values, so its plots are new.

Plots that are identical in line, design labels and trait values are interchangeable, and are paired in file order. In
any other case where two plots fit equally well, neither is paired.
"""

import math
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import DESIGN
from gs_core.features.data.identities.records import PlotRecords, are_copies

# From each record's key to the cells by which that record is compared.
Signatures = Mapping[str, Hashable]

# A trait is unchanged if more than this share of its old values are among the new values, or the reverse.
UNCHANGED_SHARE = 0.5
# Trials are compared by their values only if at least this share of the plots of their common lines were paired.
LEAST_PAIRED_SHARE = 0.8


def match_plots(old: PlotRecords, new: PlotRecords) -> dict[str, str]:
    """Map the key of each new record that is an old plot to the key of its old record."""
    matches: dict[str, str] = {}
    # `part` identifies a file's content and sheet, so these labels match only in unchanged files. `environment` is
    # needed where a row holds several plots, one in each environment's column.
    for labels in (["part", "file_row", "environment"], ["part", "file_row"]):
        _match_unique(_signatures(old.labels[labels]), _signatures(new.labels[labels]), matches)
    old_left = old.where(~old.labels.index.isin(matches.values()))
    new_left = new.where(~new.labels.index.isin(matches))
    if not len(old_left) or not len(new_left):
        return matches

    old_trials = old_left.by_trial()
    new_trials = new_left.by_trial()
    matched_old = set(matches.values())
    for old_name, new_name in _possible_pairs(old_left, new_left):
        old_trial = _unmatched(old_trials[old_name], matched_old)
        new_trial = _unmatched(new_trials[new_name], matches)
        if not len(old_trial) or not len(new_trial):
            continue
        pairs = match_in_trial(old_trial, new_trial)
        if _is_same_trial(old_trial, new_trial, pairs):
            matches |= pairs
            matched_old.update(pairs.values())
    return matches


def match_in_trial(old: PlotRecords, new: PlotRecords) -> dict[str, str]:
    """Pair the plots of two copies of one trial, from new record key to old.

    Plots that agree in everything are paired first. The remaining plots are paired if they differ only in their design
    labels, then only in their line, then only in their trait values, and last if they share just their field position
    (plot number, or row and column).
    """
    # The design labels, such as replicate and plot, that both versions have.
    design = [label for label in DESIGN if (old.labels[label] != "").any() and (new.labels[label] != "").any()]
    new_heading_of = _unchanged_traits(old.values, new.values)
    traits = [f"value {trait}" for trait in new_heading_of]
    old_table = _with_values(old, list(new_heading_of), traits)
    new_table = _with_values(new, list(new_heading_of.values()), traits)
    matches: dict[str, str] = {}

    def pair_by(columns: list[str]) -> None:
        """Pair the plots that are still unpaired, and that these columns identify in both versions."""
        _match_unique(_signatures(old_table[columns]), _signatures(new_table[columns]), matches)

    if traits:
        everything = ["line", *design, *traits]
        _match_unique(
            _numbered(_signatures(old_table[everything])), _numbered(_signatures(new_table[everything])), matches
        )
        pair_by(["line", *traits])  # A design label was corrected.
        # Equal values alone may be chance, so without design labels the row in the file must agree too.
        position = design or ["file_row"]
        pair_by([*position, *traits])  # The line's name was corrected.
    pair_by(["line", *design])  # A trait value was corrected.
    if "plot" in design or {"row", "column"} <= set(design):
        pair_by(design)  # Both the name and a value were corrected.
    return matches


def _unmatched(plots: PlotRecords, matched: Container[str]) -> PlotRecords:
    """Keep the plots whose keys are not in `matched`."""
    # `Index.isin` would copy all the matched keys again for every trial.
    return plots.where(np.array([key not in matched for key in plots.labels.index.tolist()], bool))


def _signatures(table: pd.DataFrame) -> dict[str, Hashable]:
    """Map each record's key to its signature, which is the tuple of its cells in `table`."""
    cells = zip(*(column.tolist() for _, column in table.items()), strict=True)
    return dict(zip(table.index.tolist(), cells, strict=True))


def _numbered(signatures: Signatures) -> dict[str, Hashable]:
    """Number the repeats of each signature in file order, so that the nth old repeat matches the nth new repeat."""
    n_seen: Counter[Hashable] = Counter()
    numbered: dict[str, Hashable] = {}
    for record, signature in signatures.items():
        n_seen[signature] += 1
        numbered[record] = (signature, n_seen[signature])
    return numbered


def _match_unique(old: Signatures, new: Signatures, matches: dict[str, str]) -> None:
    """Add to `matches` the unmatched records whose signature occurs once among the old and once among the new."""
    old_records = _records_with_unique_signature(old, set(matches.values()))
    new_records = _records_with_unique_signature(new, set(matches))
    for signature, record in new_records.items():
        if signature in old_records:
            matches[record] = old_records[signature]


def _records_with_unique_signature(signatures: Signatures, matched: set[str]) -> dict[Hashable, str]:
    """Map each signature that exactly one unmatched record has to that record."""
    unmatched = {record: signature for record, signature in signatures.items() if record not in matched}
    counts = Counter(unmatched.values())
    return {signature: record for record, signature in unmatched.items() if counts[signature] == 1}


def _unchanged_traits(old: pd.DataFrame, new: pd.DataFrame) -> dict[str, str]:
    """Map each old trait whose values are mostly unchanged to its heading in the new trial.

    A trait is compared with the new column of the same heading. If that heading is gone, the trait may have been
    renamed, and is compared with each added column. A trait whose unit was changed matches no column, and is left out.
    """
    added_headings = [heading for heading in new if heading not in old]
    new_heading_of = {}
    for trait in old:
        old_values = old[trait].dropna()
        candidates = [trait] if trait in new else added_headings
        for heading in candidates:
            new_values = new[heading].dropna()
            share_in_common = max(old_values.isin(new_values).mean(), new_values.isin(old_values).mean())
            if share_in_common > UNCHANGED_SHARE:
                new_heading_of[trait] = heading
                break
    return new_heading_of


def _with_values(plots: PlotRecords, traits: list[str], columns: list[str]) -> pd.DataFrame:
    """Put these traits beside the labels, as `columns`. A blank becomes infinity, which unlike NaN equals itself."""
    return plots.labels.join(plots.values[traits].set_axis(columns, axis=1).fillna(math.inf))


def _possible_pairs(old: PlotRecords, new: PlotRecords) -> Iterable[tuple[str, str]]:
    """List the pairs of an old and a new trial that may be the same trial, in the order in which to try them.

    First comes each trial with the partner that shares most of its distinctive values, and then trials of equal name.
    """
    shared = _distinctive_values(old).merge(_distinctive_values(new), on=["line", "value"], suffixes=("_old", "_new"))
    counts = shared.value_counts(["trial_old", "trial_new"]).reset_index()
    # The counts are in descending order, so a trial's first row has its best partner.
    is_best = ~counts["trial_old"].duplicated() | ~counts["trial_new"].duplicated()
    by_values = zip(counts.loc[is_best, "trial_old"], counts.loc[is_best, "trial_new"], strict=True)
    old_names = set(old.labels["trial"])
    by_name = [(name, name) for name in new.labels["trial"].unique() if name in old_names]
    return dict.fromkeys([*by_values, *by_name])


def _distinctive_values(plots: PlotRecords) -> pd.DataFrame:
    """Tabulate the trait values that a line has in one trial only, as `trial`, `line` and `value`. Traits are pooled.

    A value that a line has in several trials, such as a score, does not identify a trial, and would multiply the pairs.
    """
    # Numbered headings cannot clash with the name of melt's `value` column.
    numbered_traits = plots.values.set_axis(range(plots.values.shape[1]), axis=1)
    pooled = numbered_traits.melt(ignore_index=False)["value"].dropna()
    observed = plots.labels.loc[pooled.index, ["trial", "line"]].assign(value=pooled.to_numpy()).drop_duplicates()
    in_several_trials = observed.duplicated(["line", "value"], keep=False)
    return observed[~in_several_trials]


def _is_same_trial(old: PlotRecords, new: PlotRecords, pairs: Mapping[str, str]) -> bool:
    """Whether a new trial is a version of an old trial, given the `pairs` of their plots from new key to old.

    Trials with the same name and the same known years are the same. Otherwise at least 80% of the plots of their common
    lines must be paired, and the paired plots must have the same measurements.
    """
    old_years = set(old.labels["year"].dropna())
    new_years = set(new.labels["year"].dropna())
    has_same_name = old.labels["trial"].iloc[0] == new.labels["trial"].iloc[0]
    if has_same_name and old_years and old_years == new_years:
        return True
    old_lines = old.labels["line"]
    new_lines = new.labels["line"]
    n_plots_of_common_lines = min(old_lines.isin(new_lines).sum(), new_lines.isin(old_lines).sum())
    if not pairs or len(pairs) < LEAST_PAIRED_SHARE * n_plots_of_common_lines:
        return False
    old_keys = list(pairs.values())
    return _have_same_measurements(old.values.loc[old_keys], new.values.loc[list(pairs)], old_lines.loc[old_keys])


def _have_same_measurements(old: pd.DataFrame, new: pd.DataFrame, lines: pd.Series) -> bool:
    """Whether paired plots, row by row, agree in the old trait with the most distinct values, even if it was renamed.

    Other traits do not count, because one such as flower colour is the same in every trial of the same lines.

    If that trait is gone and no added column is a copy of it, then either it was deleted or this is another season with
    another heading. The most varied of the remaining traits decides, provided that it differs between the replicates of
    a line, as flower colour would not. `lines` names the line of each old plot.
    """
    added_headings = [trait for trait in new if trait not in old]
    comparable = [trait for trait in old if trait in new or added_headings]
    if not comparable:
        return False
    most_varied = str(old[comparable].nunique().idxmax())
    counterparts = [most_varied] if most_varied in new else added_headings
    if any(are_copies(old[most_varied].to_numpy(), new[trait].to_numpy()) for trait in counterparts):
        return True
    if most_varied in new:
        return False
    remaining = [trait for trait in old if trait in new and _differs_between_replicates(old[trait], lines)]
    if not remaining:
        return False
    next_most_varied = str(old[remaining].nunique().idxmax())
    return are_copies(old[next_most_varied].to_numpy(), new[next_most_varied].to_numpy())


def _differs_between_replicates(values: pd.Series, lines: pd.Series) -> bool:
    """Whether most of the lines that were measured in several plots have different values in them."""
    by_line = values.groupby(lines)
    return bool((by_line.nunique() > 1).sum() > (by_line.count() > 1).sum() / 2)
