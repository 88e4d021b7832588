"""The lines that tell of other lines' phase: their parents, their progeny, and the population."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats, blocks

MAX_PROGENY = 40
# The lines that are phased beside the wanted ones and their parents, to serve as templates.
MAX_OTHERS = 400
MAX_SAMPLE_MARKERS = 2000
# A template needs this share of the call rate of the best-called wanted line.
MIN_RELATIVE_CALL_RATE = 0.5
# A parent and its progeny are opposite homozygotes only by error, and a line and its uncle or grandparent half as
# often as unrelated lines.
MAX_OPPOSITE_SHARE = 0.33
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Relatives:
    """The `pool` of lines that are phased together, as rows of the genotypes, with the wanted lines first.

    `parents` has the rows of each one's mother and father, or `UNKNOWN`. `progeny` has for each an array of progeny ×
    2: the row of the progeny, and that of its other parent.
    """

    pool: np.ndarray
    parents: np.ndarray
    progeny: list[np.ndarray]

    def parents_in_pool(self) -> list[np.ndarray]:
        """Give for each line the places of its parents in the pool, where they have one."""
        places = pd.Index(self.pool).get_indexer(self.parents.ravel()).reshape(-1, 2)
        return [own[own >= 0] for own in places]


def relatives_of(genotypes: Genotypes, wanted: np.ndarray, pedigree: pd.DataFrame | None) -> Relatives:
    """Find the relatives of the lines in these rows. A parent that the markers contradict counts as unknown."""
    recorded = np.full((len(genotypes.lines), 2), UNKNOWN)
    if pedigree is not None:
        named = pedigree.reindex(genotypes.line_index)
        recorded = np.column_stack([genotypes.line_index.get_indexer(named[role]) for role in ("mother", "father")])
        recorded[recorded == np.arange(len(recorded))[:, None]] = UNKNOWN
    core = pd.unique(np.r_[wanted, recorded[wanted].ravel()])
    core = core[core != UNKNOWN]
    pool = np.r_[core, _closest_others(genotypes, wanted, core)]
    frequencies = _frequencies(genotypes, pool)

    children = {}
    for parent in np.intersect1d(pool, recorded):
        rows = np.flatnonzero((recorded == parent).any(axis=1))
        children[parent] = rows[np.argsort(-genotypes.call_rates[rows], kind="stable")[:MAX_PROGENY]]
    parents = np.full_like(recorded, UNKNOWN)
    for child in np.unique(np.concatenate([pool, *children.values()])):
        for role, parent in enumerate(recorded[child]):
            if parent != UNKNOWN and _may_be_parent(genotypes, parent, child, frequencies):
                parents[child, role] = parent

    progeny = []
    for line in pool:
        rows = children.get(line, np.empty(0, int))
        rows = rows[(parents[rows] == line).any(axis=1)]
        mates = np.where(parents[rows, 0] == line, parents[rows, 1], parents[rows, 0])
        progeny.append(np.column_stack([rows, mates]))
    return Relatives(pool, parents[pool], progeny)


def _frequencies(genotypes: Genotypes, rows: np.ndarray) -> np.ndarray:
    """Estimate the counted alleles' frequencies among some lines, drawn a little towards one half."""
    copies = np.ones(len(genotypes.markers))
    called = np.ones(len(genotypes.markers))
    for part in blocks(len(rows), len(genotypes.markers)):
        dosages = as_floats(genotypes.dosages[rows[part]])
        copies += np.nansum(dosages, axis=0)
        called += (~np.isnan(dosages)).sum(axis=0)
    return copies / (2 * called)


def _may_be_parent(genotypes: Genotypes, parent: int, child: int, frequencies: np.ndarray) -> bool:
    """Whether two lines are opposite homozygotes far less often than the child and a random line would be."""
    of_child = as_floats(genotypes.dosages[child])
    homozygous = np.flatnonzero(np.abs(of_child - 1) > 0.5)
    differences = np.abs(of_child[homozygous] - as_floats(genotypes.dosages[parent][homozygous]))
    lacked = np.abs(of_child[homozygous] / 2 - frequencies[homozygous])
    by_chance = np.sum(lacked[~np.isnan(differences)] ** 2)
    return bool(np.sum(differences > 1.5) < MAX_OPPOSITE_SHARE * by_chance)


def _closest_others(genotypes: Genotypes, wanted: np.ndarray, core: np.ndarray) -> np.ndarray:
    """Choose well-called lines outside the `core`: the closest to each wanted line, then the second closest, and on."""
    is_dense = genotypes.call_rates >= MIN_RELATIVE_CALL_RATE * genotypes.call_rates[wanted].max()
    others = np.setdiff1d(np.flatnonzero(is_dense), core)
    if len(others) <= MAX_OTHERS:
        return others
    columns = np.unique(np.linspace(0, len(genotypes.markers) - 1, MAX_SAMPLE_MARKERS).astype(int))
    means = 2 * _frequencies(genotypes, others[:: len(others) // MAX_OTHERS])[columns].astype(np.float32)

    def centred(rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(as_floats(genotypes.dosages[np.ix_(rows, columns)]) - means)

    of_wanted = centred(wanted)
    kinship = np.vstack([centred(others[part]) @ of_wanted.T for part in blocks(len(others), len(columns))])
    closest_first = np.argsort(-kinship, axis=0, kind="stable")[:MAX_OTHERS]
    return others[pd.unique(closest_first.ravel())[:MAX_OTHERS]]
