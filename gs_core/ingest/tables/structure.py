"""What a column's values show of its purpose, whatever its heading. Every check on a table's structure is here.

A design is planned, so its labels are more regular than chance allows: each line meets each level, and levels are
equally large. A measured score is never so regular. The tests are seeded, so a file always reads the same.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from gs_core.domain.labels import keyword, spelling_key
from gs_core.ingest.names import LINE
from gs_core.ingest.tables.numbers import is_missing, is_number

# Shuffling stops early once so many shuffles were as even as the column.
MOST_SHUFFLES = 500
ENOUGH_AS_EVEN = 16
# A small table cannot show much, so weaker evidence has to do.
SMALL_TABLE_ROWS = 60
FALSE_ALARM_IF_SMALL = 0.03
MOST_SHUFFLED_ROWS = 4000
FALSE_ALARM = 0.005
FEW_LEVELS = 20
# Shares of a trait's variance. A column of numbers may be a related trait, so it has to explain more.
LEAST_SHARE_OF_A_LABEL = 0.25
LEAST_SHARE_OF_A_NUMBER = 0.6
MOST_CHECKS = 10
YEAR_OF_A_TRIAL = r"(?:19[5-9]|20[0-5])[0-9](?:[.,]0|[/-](?:19|20)?[0-9]{2})?"
# A blank corner of a header is named so when it is read.
NAMING_HEADINGS = frozenset([*LINE, "column1"])
WHOLE_NUMBER = r"[0-9]+(?:[.,]0+)?"


def holds_numbers(cells: pd.Series) -> bool:
    """Whether most filled cells are numbers, so that a trait with a slip in it is still seen as a trait."""
    counts = {cell: n for cell, n in cells.value_counts().head(500).items() if not is_missing(cell)}
    return 2 * sum(n for cell, n in counts.items() if is_number(cell)) > sum(counts.values())


def levels_of(cells: pd.Series) -> pd.Series:
    """Give the distinct cells that are filled."""
    return pd.Series([cell for cell in cells.unique() if not is_missing(cell)], dtype=object)


def rough_numbers(cells: pd.Series) -> pd.Series:
    """The cells as numbers, with a comma taken as a decimal mark. They serve the checks, and never an analysis."""
    codes, texts = pd.factorize(cells)
    numbers = pd.to_numeric(pd.Series(texts, dtype=object).str.replace(",", ".").str.rstrip("% "), errors="coerce")
    numbers = numbers.astype(float).where(np.isfinite(numbers))
    return pd.Series(numbers.to_numpy()[codes], cells.index)


def holds_whole_numbers(cells: pd.Series) -> bool:
    """Whether some cells are filled, and all of those are whole numbers."""
    levels = levels_of(cells)
    return len(levels) > 0 and bool(levels.str.fullmatch(WHOLE_NUMBER).all())


def holds_entry_numbers(cells: pd.Series) -> bool:
    """Whether most distinct cells are whole numbers. A few may be a check's code, or the label of a summary."""
    return bool(levels_of(cells).str.fullmatch(WHOLE_NUMBER).mean() > 0.6)


def holds_years(cells: pd.Series) -> bool:
    """Whether every filled cell is a year, or a season such as 2020/21."""
    levels = levels_of(cells)
    return len(levels) > 0 and bool(levels.str.fullmatch(YEAR_OF_A_TRIAL).all())


def holds_measurements(cells: pd.Series) -> bool:
    """Whether the cells are many different numbers with decimals, as no replicate, block or plot is labelled."""
    levels = levels_of(cells)
    if len(levels) <= FEW_LEVELS or not holds_numbers(cells):
        return False
    return bool(levels.str.fullmatch(WHOLE_NUMBER).mean() < 0.5)


def counts_up(cells: pd.Series) -> bool:
    """Whether the distinct cells are whole numbers that mostly follow one another."""
    if not holds_whole_numbers(cells):
        return False
    steps = np.diff(np.unique(rough_numbers(levels_of(cells))))
    return len(steps) > 0 and bool((steps == 1).mean() >= 0.8)


def numbers_rows(cells: pd.Series) -> bool:
    """Whether the cells give each row a running number or a rank."""
    return cells.is_unique and counts_up(cells) and (len(cells) >= 10 or rough_numbers(cells).min() == 1)


def numbers_plants(labels: pd.Series, families: pd.Series) -> bool:
    """Whether the labels are small numbers that recur from family to family: they count plants, and name no line."""
    return bool(labels.str.fullmatch("[0-9]{0,3}").all() and families.groupby(labels).nunique().median() > 1)


def heading_is_a_record(frame: pd.DataFrame) -> bool:
    """Whether the columns of numbers are headed by numbers like their own, and not by years or by a count."""
    if keyword(frame.columns[0]) in NAMING_HEADINGS:
        return False
    numeric = [column for column in frame.columns if holds_numbers(frame[column])]
    headings = pd.Series([column for column in numeric if is_number(column) or is_missing(column)], dtype=object)
    if headings.empty or len(headings) < 0.8 * len(numeric):
        return False
    steps = rough_numbers(headings).diff().dropna()
    values = frame[headings].apply(rough_numbers)
    # Sites may be headed 1, 2, 3, and a first line's scores or calls be the same.
    is_a_count = counts_up(headings) and (len(headings) > 3 or not frame[headings].isin([*headings]).any(axis=None))
    if len(steps) and (steps > 0).all() and (holds_years(headings) or is_a_count):
        return False
    distances = (rough_numbers(headings).set_axis(headings) - values.median()).abs()
    reach = 2 * (values.max() - values.min()) + values.median().abs() / 2
    return bool((distances <= reach).sum() > distances.count() / 2)


def tells_trials_apart(frame: pd.DataFrame, columns: list[str], beyond: list[str]) -> bool:
    """Whether the filled cells of `columns` differ between some rows that are alike in the columns `beyond`."""
    if not columns:
        return False
    distinct = frame[list(dict.fromkeys([*beyond, *columns]))].drop_duplicates()
    filled = distinct[~distinct[columns].map(is_missing).all(axis=1)].map(spelling_key).drop_duplicates()
    return len(filled) > (len(filled[beyond].drop_duplicates()) if beyond else 1)


def share_identified(frame: pd.DataFrame, columns: Sequence[str]) -> float:
    """The number of distinct rows in these columns, as a share of all rows. Lines with their design give about 1."""
    return float(1 - frame.duplicated(list(columns)).mean())


def go_together(frame: pd.DataFrame, first: str, second: str, within: Sequence[str] = ()) -> bool:
    """Whether two columns pair off one to one in each group of `within`, but for a few slips."""
    pairs = frame[list(dict.fromkeys([*within, first, second]))].drop_duplicates()
    return all(share_identified(pairs, [*within, column]) >= 0.9 for column in (first, second))


def matching_column(frame: pd.DataFrame, roles: Mapping[str, str], known: set[str]) -> str | None:
    """A column that has far more of the `known` lines than the column of lines has, and could take its place.

    Parents are known lines too, but identify fewer records. Numbers may match by chance, so they must pair off with it.
    """
    (lines,) = [column for column, role in roles.items() if role == "line"]
    design = [column for column, role in roles.items() if role in ("environment", "experiment", "replicate", "block")]
    best = None
    most_matches = 1.5 * levels_of(frame[lines]).isin(known).sum()
    if most_matches > frame[lines].nunique():
        return None
    for column in [column for column, role in roles.items() if role in ("ignore", "trait")]:
        is_known = levels_of(frame[column]).isin(known)
        if is_known.sum() <= max(most_matches, 2) or is_known.mean() < 0.5:
            continue
        if holds_numbers(frame[column]):
            may_be_measured = roles[column] == "trait" and frame[lines].is_unique
            could_name = go_together(frame, column, lines) and not may_be_measured
        else:
            could_name = share_identified(frame, [column, *design]) >= 0.8 * share_identified(frame, [lines, *design])
        if could_name:
            best = column
            most_matches = is_known.sum()
    return best


def is_constant_within(cells: pd.Series, groups: pd.Series | np.ndarray) -> bool:
    """Whether all the cells of each group are equal."""
    return bool(cells.groupby(groups).nunique().max() <= 1)


class Trials:
    """A table of records under the roles given so far, against which a further column is judged."""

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
        """Whether the column sorts the records into few levels, in a way that no column with a role does."""
        cells = self.frame[column]
        if not 2 <= cells.nunique() <= len(cells) / 2:
            return False
        levels = levels_of(cells)
        if cells.isin(levels).mean() < 0.9:
            return False
        if holds_numbers(cells) and not holds_whole_numbers(cells) and len(levels) > 6:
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
        if not 2 <= cells.nunique() <= len(cells) / 2:
            return False
        levels = pd.factorize(cells)[0]
        for groups in self._repeats:
            is_label = not holds_numbers(cells) or cells.nunique() <= np.bincount(groups).max()
            if is_label and _pairs(groups) >= fewest_pairs and _pairs(_combined(groups, levels)) == 0:
                return True
        return False

    def tells_records_apart(self, column: str) -> bool:
        """Whether the column parts the records of one line in one block: all of them, or more than chance would."""
        if self.separates_repeats(column):
            return True
        if not self.is_new_factor(column):
            return False
        return self._chance_of_crossing(pd.factorize(self.frame[column])[0], self._repeats[0]) < self._false_alarm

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
        sizes = pd.Series(levels).groupby([self.replicates, levels]).size()
        sizes = sizes[sizes.groupby(level=0).transform("size") > 1]
        if sizes.mean() < 3:
            return False
        by_replicate = sizes.groupby(level=0)
        is_usual_size = sizes == by_replicate.transform("median")
        if len(sizes) >= 8 and is_usual_size.mean() >= 0.75:
            return True
        expected = by_replicate.transform("mean")
        # Counts are whole, so the lower tail of chi-squared gets half a step for continuity.
        chi_squared = ((sizes - expected) ** 2 / expected).sum() + 1 / sizes.mean()
        chance = special.chdtr(len(sizes) - by_replicate.ngroups, chi_squared)
        if self._runs_in_order(levels):
            return bool(chance < 0.2)
        return bool(chance < 2 * FALSE_ALARM or chance * chance_of_crossing < self._false_alarm / 3)

    def explained_trait(self, column: str, traits: Iterable[str]) -> tuple[str, float] | None:
        """The trait of which the column explains most within trials, and that share of its variance, if it is much."""
        cells = self.frame[column]
        if cells.groupby(self.trials).nunique().max() > FEW_LEVELS:
            return None
        levels = pd.factorize(cells)[0]
        may_be_measured = holds_numbers(cells) and not (
            holds_years(cells) or self._runs_in_order(levels) or self._describes_lines(cells)
        )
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

        They do if they have more plots than the others, or names of another make, or if the value is a bare mark that
        very few lines have. So a column of flower colours is no such mark.
        """
        cells = self.frame[column]
        if not 2 <= cells.nunique() <= 4 or not is_constant_within(cells, self.lines):
            return False
        if is_constant_within(cells, self.trials):
            return False
        by_line = cells.groupby(self.frame[self.line_column]).agg(value="first", records="size")
        for value, marked in by_line.groupby("value"):
            others = by_line.drop(marked.index)
            if is_missing(value) or len(marked) > min(MOST_CHECKS, len(by_line) / 3) or marked["records"].min() < 2:
                continue
            has_more_plots = marked["records"].min() >= 1.5 * others["records"].median()
            makes = by_line.index.to_series().str.replace("[0-9]+", "", regex=True)
            is_of_usual_make = makes == makes.mode()[0]
            has_other_names = is_of_usual_make[others.index].mean() > 0.8 and not is_of_usual_make[marked.index].any()
            is_bare_mark = len(value) == 1 and cells.nunique() == 2 and len(marked) <= len(by_line) / 6
            if has_more_plots or has_other_names or is_bare_mark or others["value"].map(is_missing).all():
                return True
        return False

    def _columns(self, *roles: str) -> list[str]:
        """List the columns that have one of these roles."""
        return [column for column, role in self.roles.items() if role in roles]

    def _groups(self, *roles: str) -> np.ndarray:
        """A code for each combination of the labels with these roles."""
        codes = [pd.factorize(self.frame[column])[0] for column in self._columns(*roles)]
        return _combined(np.zeros(len(self.frame), int), *codes)

    def _describes_lines(self, cells: pd.Series) -> bool:
        """Whether lines are repeated and keep one value, as no measurement does."""
        return (np.bincount(self.lines) > 1).sum() >= 5 and is_constant_within(cells, self.lines)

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

    def _share_explained(self, levels: np.ndarray, trait: str, false_alarm: float) -> float:
        """Omega squared of the lines' means at each level, as deviations from their trials. 0 if it may be chance."""
        if trait not in self._deviations:
            values = rough_numbers(self.frame[trait])
            self._deviations[trait] = values - values.groupby(self.trials).transform("mean")
        means = self._deviations[trait].groupby([levels, self.lines]).mean().dropna()
        by_level = means.groupby(level=0)
        total = ((means - means.mean()) ** 2).sum()
        within = ((means - by_level.transform("mean")) ** 2).sum()
        degrees_between = by_level.ngroups - 1
        degrees_within = len(means) - by_level.ngroups
        if degrees_between < 1 or degrees_within < 3 or within <= 1e-12 * total:
            return 0.0
        error = within / degrees_within
        chance = special.fdtrc(degrees_between, degrees_within, (total - within) / degrees_between / error)
        return float((total - within - degrees_between * error) / (total + error)) if chance < false_alarm else 0.0


def _combined(codes: np.ndarray, *further: np.ndarray) -> np.ndarray:
    """A code from 0 for each combination of several codes."""
    for more in further:
        codes = pd.factorize(codes * (more.max(initial=0) + 1) + more)[0]
    return codes


def _pairs(groups: np.ndarray) -> int:
    """The number of pairs of rows that are in one group."""
    sizes = np.bincount(groups)
    return int((sizes * (sizes - 1)).sum() // 2)
