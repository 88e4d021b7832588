"""Quick screens of every line at a few hundred markers, which say what trios are worth a full look."""

import numpy as np

from gs_core.methods.genetics.parentage.calls import Calls
from gs_core.methods.genetics.parentage.inheritance import ruled_out

SCREENED_MARKERS = 640
# For each way of being close to a line, so many lines are tried as one of its parents.
N_NEAREST = 6
N_MATES = 6
HANDICAP = 0.1


def lowest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the `count` lowest finite values, in no order."""
    found = np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    return found[np.isfinite(values[found])]


class Screen:
    """Counts Mendelian errors with every line as the third of a trio.

    Two inbred parents are taken as those of any generation, and other pairs as those of direct offspring.
    """

    def __init__(self, calls: Calls) -> None:
        self.calls = calls.thinned(SCREENED_MARKERS)
        self.is_inbred = calls.is_inbred
        # In later generations a heterozygous call rules nothing out, which must not count in a parent's favour.
        self._handicap = np.where(self.is_inbred, HANDICAP * calls.heterozygosity, 0).astype(np.float32)
        codes = self.calls.codes
        padded = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 64)), constant_values=calls.ploidy + 1)
        bits = [np.packbits(padded == dosage, axis=1).view(np.uint64) for dosage in range(calls.ploidy + 1)]
        self.planes = np.stack(bits, axis=1)
        self._groups = [
            (rows, np.ascontiguousarray(self.planes[rows].T))
            for rows in (np.flatnonzero(~self.is_inbred), np.flatnonzero(self.is_inbred))
        ]
        self._as_line = {
            direct: np.ascontiguousarray(ruled_out(calls.ploidy, direct=direct).transpose(1, 2, 0))
            for direct in (False, True)
        }

    def _counts(self, first: int, second: int, tables: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """Count errors and markers for every line as the third, by one table if it is outbred and the other if not."""
        from gs_core.methods.genetics.parentage.kernels import count_ruled_out

        counts = np.empty((2, len(self.planes)), np.float32)
        for (rows, planes), table in zip(self._groups, tables, strict=True):
            counts[:, rows] = count_ruled_out(self.planes[first], self.planes[second], table, planes)
        return counts

    def as_offspring(self, mother: int, father: int, *, direct: bool) -> np.ndarray:
        """Return the errors and the markers compared, as two rows, of every line as offspring of this pair."""
        counts = self._counts(mother, father, (self._as_line[direct], self._as_line[direct]))
        counts[:, [mother, father]] = 0
        return counts

    def share_testable(self, mother: int, father: int, *, direct: bool) -> float:
        """Return the share of the markers at which this pair rules out some dosage."""
        codes = self.calls.codes[[mother, father]]
        codes = codes[:, (codes <= self.calls.ploidy).all(axis=0)]
        return float(self._as_line[direct][codes[0], codes[1]].any(axis=1).sum()) / max(codes.shape[1], 1)

    def as_copy(self, line: int) -> np.ndarray:
        """Return the calls that differ from this line's and the markers compared, as two rows, of every line."""
        dosages, _, others = np.indices((self.calls.ploidy + 1,) * 3)
        return self._counts(line, line, (dosages != others, dosages != others))

    def as_mate(self, line: int, parent: int) -> np.ndarray:
        """Return the error rate of every line as the other parent. Few markers compared count against it."""
        ploidy = self.calls.ploidy
        tables = ruled_out(ploidy, direct=True), ruled_out(ploidy, direct=not self.is_inbred[parent])
        errors, markers = self._counts(line, parent, tables)
        rates = (errors + 1) / (markers + 2)
        if self.is_inbred[parent]:
            rates += self._handicap
        rates[[line, parent]] = np.inf
        return rates


class Neighbours:
    """Finds the lines that may be one of a line's parents: for direct offspring, and as the nearest inbred lines."""

    def __init__(self, screen: Screen) -> None:
        calls = screen.calls
        self.calls = calls
        self.is_inbred = screen.is_inbred
        self._dosages = (calls.codes[:, :, None] == np.arange(calls.ploidy + 1)).astype(np.float32)
        self._dosages = self._dosages.reshape(len(calls.codes), -1)
        is_called = calls.codes <= calls.ploidy
        self._called = is_called.astype(np.float32)
        self._centred = np.where(is_called, calls.codes - calls.ploidy * calls.frequencies, 0).astype(np.float32)

    def of(self, lines: np.ndarray, is_parent: np.ndarray) -> list[np.ndarray]:
        """Give the likeliest few for each of these lines: among all lines, and among those that are known parents."""
        codes = self.calls.codes[lines]
        log_odds = self.calls.log_odds_of_one_parent[np.arange(codes.shape[1]), codes, :-1]
        # Lines on a denser panel must not win by their number of markers.
        shared = self._called[lines] @ self._called.T + 20
        remoteness = -(log_odds.reshape(len(lines), -1) @ self._dosages.T) / shared
        inbred_remoteness = np.where(self.is_inbred, -(self._centred[lines] @ self._centred.T) / shared, np.inf)
        parents = np.flatnonzero(is_parent)
        found = []
        for line, *measures in zip(lines, remoteness, inbred_remoteness, strict=True):
            nearest = []
            for measure in measures:
                measure[line] = np.inf
                nearest += [lowest(measure, N_NEAREST), parents[lowest(measure[parents], N_NEAREST // 2)]]
            found.append(np.unique(np.concatenate(nearest)))
        return found
