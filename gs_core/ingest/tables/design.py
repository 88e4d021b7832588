"""Whether a column with no role belongs to the design of the trials, judged against the columns that have one.

A design is planned, so its labels are more regular than chance allows: each line meets each level, and levels are
equally large. A measured score is never so regular. The tests are seeded, so a file always reads the same.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from gs_core.ingest.tables.numbers import is_missing
from gs_core.ingest.tables.structure import (
    FEW_LEVELS,
    counts_up,
    go_together,
    holds_numbers,
    holds_whole_numbers,
    holds_years,
    is_constant_within,
    levels_of,
    rough_numbers,
)

MOST_SHUFFLES = 500
# Shuffling stops early once so many shuffles were as even as the column.
ENOUGH_AS_EVEN = 16
MOST_SHUFFLED_ROWS = 4000
# The accepted chance of taking a measured column for a part of the design.
FALSE_ALARM = 0.005
# A small table cannot show much, so weaker evidence has to do.
SMALL_TABLE_ROWS = 60
FALSE_ALARM_IF_SMALL = 0.03
# So it has for a column whose levels stand in runs, as few measurements do.
FALSE_ALARM_IF_IN_ORDER = 0.2
# Shares of a trait's variance. A column of numbers may be a related trait, so it has to explain more.
LEAST_SHARE_OF_A_LABEL = 0.25
LEAST_SHARE_OF_A_NUMBER = 0.6
MOST_CHECKS = 10
# Numbers with decimals are a factor, such as rates of nitrogen, only if there are at most so many different ones.
MOST_RATES = 6


class Trials:
    """A table of records under the roles given so far, against which a further column is judged.

    `lines`, `trials`, `replicates` and `blocks` give each row an integer code for its line, its trial and so on.
    """

    def __init__(self, frame: pd.DataFrame, roles: Mapping[str, str], line_column: str) -> None:
        self.frame = frame[frame[line_column] != ""]
        self.roles = roles
        self.line_column = line_column
        self.lines = pd.factorize(self.frame[line_column])[0]
        self.trials = self._groups("environment", "experiment", "cycle")
        self.replicates = self._groups("environment", "experiment", "cycle", "replicate")
        self.blocks = self._groups("environment", "experiment", "cycle", "replicate", "block")
        self._false_alarm = FALSE_ALARM_IF_SMALL if len(self.frame) <= SMALL_TABLE_ROWS else 1 / MOST_SHUFFLES
        self._deviations: dict[str, pd.Series] = {}

    def is_new_factor(self, column: str) -> bool:
        """Whether a column is a design factor that no column with a role already expresses.

        It must have a few repeated levels that cover 90% of the records, must vary within replicates, and must not
        group the records as the column of lines, families, entry types or a design label does.
        """
        cells = self.frame[column]
        if not _has_repeated_levels(cells):
            return False
        levels = levels_of(cells)
        if cells.isin(levels).mean() < 0.9:
            return False
        if holds_numbers(cells) and not holds_whole_numbers(cells) and len(levels) > MOST_RATES:
            return False
        if is_constant_within(cells, self.replicates):
            return False
        trial_columns = self._columns("environment", "experiment")
        labelled = [self.line_column, *self._columns("family", "entry-type", "block", "row", "column", "plot", "plant")]
        return not any(go_together(self.frame, column, other, trial_columns) for other in labelled)

    def separates_repeats(self, column: str, fewest_pairs: int = 2) -> bool:
        """Whether the column parts every two records that are otherwise of one line in one block, or of one plot.

        A blank, or a mark such as `None`, counts as one of its levels.
        """
        cells = self.frame[column]
        if not _has_repeated_levels(cells):
            return False
        levels = pd.factorize(cells)[0]
        for groups in self._repeats:
            # Numbers that tell repeats apart need no more levels than there are repeats.
            is_label = not holds_numbers(cells) or cells.nunique() <= np.bincount(groups).max()
            if not is_label or _pairs(groups) < fewest_pairs:
                continue
            if _pairs(_combined(groups, levels)) == 0:
                return True
        return False

    def tells_records_apart(self, column: str) -> bool:
        """Whether the column parts the records of one line in one block: all of them, or more than chance would."""
        if self.separates_repeats(column):
            return True
        if not self.is_new_factor(column):
            return False
        levels = pd.factorize(self.frame[column])[0]
        return self._chance_of_crossing(levels, self._repeats[0]) < self._false_alarm

    def lays_out_plots(self, column: str) -> bool:
        """Whether the column's levels are as even as blocks, rows or replicates are: over each line, or in size."""
        cells = self.frame[column]
        levels = pd.factorize(cells)[0]
        chance_of_crossing = self._chance_of_crossing(levels, _combined(self.lines, self.trials))
        if chance_of_crossing < self._false_alarm:
            return True
        if holds_numbers(cells) and not counts_up(cells):
            return False
        if self._counts_through_the_file(cells):
            return True
        # Groups of lines, such as early and late, may be equally large too.
        if self._describes_lines(cells) and not self._runs_in_order(levels):
            return False
        sizes = self._level_sizes(levels)
        if sizes.mean() < 3:
            return False
        is_usual_size = sizes == sizes.groupby(level=0).transform("median")
        if len(sizes) >= 8 and is_usual_size.mean() >= 0.75:
            return True
        chance = _chance_of_even_sizes(sizes)
        if self._runs_in_order(levels):
            return bool(chance < FALSE_ALARM_IF_IN_ORDER)
        return bool(chance < 2 * FALSE_ALARM or chance * chance_of_crossing < self._false_alarm / 3)

    def explained_trait(self, column: str, traits: Iterable[str]) -> tuple[str, float] | None:
        """The trait of which the column explains most within trials, and that share of its variance, if it is much."""
        cells = self.frame[column]
        if cells.groupby(self.trials).nunique().max() > FEW_LEVELS:
            return None
        levels = pd.factorize(cells)[0]
        may_be_measured = self._may_be_measured(cells, levels)
        if may_be_measured and (cells.nunique() > 3 or not is_constant_within(cells, self.lines)):
            return None
        others = [trait for trait in traits if trait != column]
        shares = {trait: self._share_explained(levels, trait, FALSE_ALARM / len(others)) for trait in others}
        best = max(shares, key=shares.__getitem__, default=None)
        least_share = LEAST_SHARE_OF_A_NUMBER if may_be_measured else LEAST_SHARE_OF_A_LABEL
        if best is None or shares[best] < least_share:
            return None
        return best, shares[best]

    def marks_few_lines(self, column: str) -> bool:
        """Whether a value is on every record of a few replicated lines, and they look like checks.

        They do if they have more plots than the others, or names with another stem, or if the value is a bare mark that
        very few lines have. So a column of flower colours is no such mark.
        """
        cells = self.frame[column]
        if not 2 <= cells.nunique() <= 4 or not is_constant_within(cells, self.lines):
            return False
        if is_constant_within(cells, self.trials):
            return False
        by_line = cells.groupby(self.frame[self.line_column]).agg(value="first", records="size")
        return any(_marks_checks(value, by_line) for value in by_line["value"].unique())

    def _may_be_measured(self, cells: pd.Series, levels: np.ndarray) -> bool:
        """Whether the cells are numbers that show no sign of being labels."""
        if not holds_numbers(cells) or holds_years(cells):
            return False
        return not self._runs_in_order(levels) and not self._describes_lines(cells)

    def _level_sizes(self, levels: np.ndarray) -> pd.Series:
        """Count the rows by replicate and level, in the replicates that have several levels."""
        sizes = pd.Series(levels).groupby([self.replicates, levels]).size()
        n_levels = sizes.groupby(level=0).transform("size")
        return sizes[n_levels > 1]

    def _columns(self, *roles: str) -> list[str]:
        """List the columns that have one of these roles."""
        return [column for column, role in self.roles.items() if role in roles]

    def _groups(self, *roles: str) -> np.ndarray:
        """A code for each combination of the labels with these roles."""
        codes = [pd.factorize(self.frame[column])[0] for column in self._columns(*roles)]
        return _combined(np.zeros(len(self.frame), int), *codes)

    def _describes_lines(self, cells: pd.Series) -> bool:
        """Whether a column is constant within each line, unlike a measurement. At least five lines must be repeated."""
        n_repeated_lines = (np.bincount(self.lines) > 1).sum()
        return n_repeated_lines >= 5 and is_constant_within(cells, self.lines)

    def _runs_in_order(self, levels: np.ndarray) -> bool:
        """Whether each level's rows stand together within their replicate."""
        in_order = _combined(self.replicates, levels)[np.argsort(self.replicates, kind="stable")]
        n_runs = 1 + np.count_nonzero(np.diff(in_order))
        return n_runs == len(np.unique(in_order))

    def _counts_through_the_file(self, cells: pd.Series) -> bool:
        """Whether each replicate's rows are numbered 1, 1, 2, 2, 3 and so on, as a score's would hardly be."""
        numbers = rough_numbers(cells)
        steps = numbers.groupby(self.replicates).diff().dropna()
        if numbers.min() != 1 or not steps.isin([0, 1]).all():
            return False
        sizes = numbers.groupby([self.replicates, numbers]).size()
        # Only one of the rows' possible orders counts up. Their number is a product of multinomial coefficients.
        log_orders = special.gammaln(sizes.groupby(level=0).sum() + 1).sum() - special.gammaln(sizes + 1).sum()
        return bool(np.exp(-log_orders) < FALSE_ALARM)

    @cached_property
    def _repeats(self) -> list[np.ndarray]:
        """Codes of the records that are of one line in one block and, if plots are labelled, of one plot."""
        repeats = [_combined(self.lines, self.blocks, self._groups("plant"))]
        if self._columns("plot") or len(self._columns("row", "column")) == 2:
            repeats.append(_combined(self.blocks, self._groups("row", "column", "plot", "plant")))
        return repeats

    @cached_property
    def _sample(self) -> np.ndarray:
        """The rows of as many lines, drawn at random, as can be shuffled quickly."""
        order = np.random.default_rng(0).permutation(self.lines.max() + 1)
        sizes = np.bincount(self.lines)[order]
        rows_before = np.cumsum(sizes) - sizes
        return np.flatnonzero(np.isin(self.lines, order[rows_before < MOST_SHUFFLED_ROWS]))

    def _chance_of_crossing(self, levels: np.ndarray, groups: np.ndarray) -> float:
        """The share of shuffles of the levels, within blocks, in which the records of a group share a level as seldom.

        A heritable score is shared more often than by chance, and a factor that is crossed with the lines less often.
        """
        rows = self._sample[np.argsort(self.blocks[self._sample], kind="stable")]
        levels = levels[rows]
        groups = groups[rows]
        blocks = self.blocks[rows]
        observed = _pairs(_combined(groups, levels))
        generator = np.random.default_rng(0)
        n_shuffles = 0
        n_as_even = 0
        while n_shuffles < MOST_SHUFFLES and n_as_even < ENOUGH_AS_EVEN:
            shuffled = levels[np.argsort(blocks + generator.random(len(rows)))]
            n_shuffles += 1
            if _pairs(_combined(groups, shuffled)) <= observed:
                n_as_even += 1
        return n_as_even / n_shuffles

    def _deviations_from_trials(self, trait: str) -> pd.Series:
        """Give a trait's values less the means of their trials. They are worked out once for each trait."""
        if trait not in self._deviations:
            values = rough_numbers(self.frame[trait])
            self._deviations[trait] = values - values.groupby(self.trials).transform("mean")
        return self._deviations[trait]

    def _share_explained(self, levels: np.ndarray, trait: str, false_alarm: float) -> float:
        """Omega squared of the lines' means at each level, as deviations from their trials. 0 if it may be chance."""
        means = self._deviations_from_trials(trait).groupby([levels, self.lines]).mean().dropna()
        by_level = means.groupby(level=0)
        total = ((means - means.mean()) ** 2).sum()
        within = ((means - by_level.transform("mean")) ** 2).sum()
        degrees_between = by_level.ngroups - 1
        degrees_within = len(means) - by_level.ngroups
        if degrees_between < 1 or degrees_within < 3 or within <= 1e-12 * total:
            return 0.0
        error = within / degrees_within
        between = total - within
        f_ratio = between / degrees_between / error
        if special.fdtrc(degrees_between, degrees_within, f_ratio) < false_alarm:
            return float((between - degrees_between * error) / (total + error))
        return 0.0


def _has_repeated_levels(cells: pd.Series) -> bool:
    """Whether a column has several levels, with at least two rows each on average."""
    return 2 <= cells.nunique() <= len(cells) / 2


def _chance_of_even_sizes(sizes: pd.Series) -> float:
    """Give the chance that random levels would be as equal in size. `sizes` is by replicate and level."""
    by_replicate = sizes.groupby(level=0)
    expected = by_replicate.transform("mean")
    # Counts are whole, so the lower tail of chi-squared gets half a step for continuity.
    chi_squared = ((sizes - expected) ** 2 / expected).sum() + 1 / sizes.mean()
    return float(special.chdtr(len(sizes) - by_replicate.ngroups, chi_squared))


def _marks_checks(value: str, by_line: pd.DataFrame) -> bool:
    """Whether the lines with this value look like checks. `by_line` has each line's `value` and number of `records`.

    The lines must be few and replicated, and show one further sign: more plots than the other lines, names of another
    pattern, a one-character mark in a column of two values, or blank cells for all other lines.
    """
    marked = by_line[by_line["value"] == value]
    others = by_line.drop(marked.index)
    are_few = len(marked) <= min(MOST_CHECKS, len(by_line) / 3)
    if is_missing(value) or not are_few or marked["records"].min() < 2:
        return False
    has_more_plots = marked["records"].min() >= 1.5 * others["records"].median()
    stems = by_line.index.to_series().str.replace("[0-9]+", "", regex=True)
    has_usual_stem = stems == stems.mode()[0]
    has_other_names = has_usual_stem[others.index].mean() > 0.8 and not has_usual_stem[marked.index].any()
    is_bare_mark = len(value) == 1 and by_line["value"].nunique() == 2 and len(marked) <= len(by_line) / 6
    others_are_blank = others["value"].map(is_missing).all()
    return bool(has_more_plots or has_other_names or is_bare_mark or others_are_blank)


def _combined(codes: np.ndarray, *further: np.ndarray) -> np.ndarray:
    """A code from 0 for each combination of several codes."""
    for more in further:
        codes = pd.factorize(codes * (more.max(initial=0) + 1) + more)[0]
    return codes


def _pairs(groups: np.ndarray) -> int:
    """The number of pairs of rows that are in one group."""
    sizes = np.bincount(groups)
    return int((sizes * (sizes - 1)).sum() // 2)
