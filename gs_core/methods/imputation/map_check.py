"""Checks a map against the LD in the calls, and takes off it the markers whose places the calls contradict.

A marker is tested if it is in strong LD with any other. It contradicts the map if that partner is far away and its own
neighbours are in much weaker LD with it. Markers without strong LD count neither for the map nor against it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.methods.devices.threads import threads_for
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.map_evidence import NEIGHBOURS, Evidence, evidence_of
from gs_core.methods.imputation.panels import lines_covering, panels_of

FEWEST_LINES = 20
# A panel is tested in at most this many lines, and in fewer, down to half, if it would have more calls than this.
MOST_LINES = 400
MOST_CALLS = 10_000_000
# A partner is far beyond this share of the chromosome's markers, and neighbours are weak below this share of its r².
FAR_SHARE = 0.1
WEAK_SHARE = 0.85
# The share of tested markers that contradict a wrong map is measured by shuffling it, and kept within these bounds.
# A right map is allowed this part of that share. These log odds decide between the two.
CONTRADICTING_IF_WRONG = (0.25, 0.6)
RIGHT_TO_WRONG = 0.25
DECISIVE = 7.0
# One chromosome of many needs more to be called wrong.
DECISIVE_ALONE = 10.0
# A whole map is wrong only if it is contradicted this often, relative to a shuffled one.
NEARLY_SHUFFLED = 0.75
# A stretch is this many tested markers, and is wrong if this share of them contradict it.
STRETCH = 40
CONTRADICTING_IN_STRETCH = 0.7
# A map is wrong only if this share of all markers contradict it, since a few may be in LD for other reasons.
LEAST_CONTRADICTING = 0.05
# A marker is misplaced with this r² elsewhere, if it has under this share of that where the map has it.
MISPLACED_R2 = 0.35
MISPLACED_SHARE = 0.4
MISPLACED_MORGANS = 0.5
# A marker is put beside a partner with this r², if no other chromosome has this share of that.
MOVED_R2 = 0.8
RIVAL_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class MapCheck:
    """The linkage to use, and for each marker what the calls say of its place.

    `distrusted` markers are on a stretch or chromosome whose order the calls contradict, and `misplaced` ones are in
    strong LD with another place only. Both are unplaced in `linkage`, but for those `moved` beside a marker in strong
    LD, as markers that the map lacks may be too. `checked` markers are the placed ones that the calls could test.
    """

    linkage: Linkage
    distrusted: np.ndarray
    misplaced: np.ndarray
    moved: np.ndarray
    checked: np.ndarray
    notes: tuple[Message, ...]


def checked_map(genotypes: Genotypes, linkage: Linkage) -> MapCheck:
    """Test the map in each panel's lines. A marker is judged in the smallest panel that has it."""
    chromosomes, morgans = _positions(linkage)
    checked, contradicts, misplaced = np.zeros((3, len(chromosomes)), bool)
    judged_in = np.full(len(chromosomes), -1)
    anchors = np.full(len(chromosomes), -1)
    in_order = linkage.order[np.argsort(~linkage.placed[linkage.order], kind="stable")]
    with threads_for(MOST_LINES):
        panels = _evidence_by_panel(genotypes, in_order, chromosomes) if linkage.placed.any() else []
    if_wrong = [_contradicting_if_wrong(evidence, chromosomes, morgans) for _, evidence in panels]
    for panel, (has, evidence) in enumerate(panels):
        markers = evidence.markers
        tested, against = _votes(evidence, chromosomes[markers], morgans[markers])
        was_untested = ~checked[markers]
        judged_in[has & (judged_in < 0)] = panel
        fresh = judged_in[markers] == panel
        checked[markers[fresh]] = tested[fresh]
        contradicts[markers[fresh]] = against[fresh]
        elsewhere, is_sure = _belonging_elsewhere(evidence, chromosomes[markers], morgans[markers])
        misplaced[markers[was_untested & elsewhere]] = True
        anchors[markers[is_sure]] = markers[evidence.partner[is_sure]]
    distrusted = _distrusted(in_order[: linkage.placed.sum()], chromosomes, judged_in, checked, contradicts, if_wrong)
    misplaced &= ~distrusted
    kept = linkage.placed & ~distrusted & ~misplaced
    moved = ~kept & ~distrusted & (anchors >= 0) & kept[anchors]
    if distrusted.any() or misplaced.any() or moved.any():
        beside = np.where(moved, anchors, np.arange(len(anchors)))
        centimorgans = np.where(kept | moved, 100 * morgans[beside], np.nan)
        linkage = _rebuilt(linkage, chromosomes[beside], centimorgans, beside)
    notes = _notes(chromosomes, distrusted, misplaced, moved)
    return MapCheck(linkage, distrusted, misplaced, moved, checked | misplaced, notes)


def _positions(linkage: Linkage) -> tuple[np.ndarray, np.ndarray]:
    """Return each marker's chromosome as a number, or -1 if it is unplaced, and morgans that rise along it."""
    starts = np.isinf(linkage.gaps)
    chromosomes = np.empty(len(starts), int)
    morgans = np.empty(len(starts))
    chromosomes[linkage.order] = np.cumsum(starts & linkage.placed[linkage.order]) - 1
    morgans[linkage.order] = np.cumsum(np.where(starts, 0, linkage.gaps))
    return np.where(linkage.placed, chromosomes, -1), morgans


def _rebuilt(linkage: Linkage, chromosomes: np.ndarray, centimorgans: np.ndarray, beside: np.ndarray) -> Linkage:
    """Return the linkage of new positions. Markers at one position keep the order of those they are `beside`."""
    order = np.argsort(np.argsort(linkage.order)[beside], kind="stable")
    ordered = Linkage.of(pd.Series(chromosomes[order]), pd.Series(centimorgans[order]))
    return Linkage(order[ordered.order], ordered.gaps, ~np.isnan(centimorgans))


def _evidence_by_panel(
    genotypes: Genotypes, in_order: np.ndarray, chromosomes: np.ndarray
) -> list[tuple[np.ndarray, Evidence]]:
    """Mark the markers of each panel that has enough lines, and measure its LD, from the smallest to the largest."""
    patterns = panels_of(genotypes.dosages)
    found = []
    for pattern in reversed(patterns):
        markers = in_order[pattern.typed[in_order]]
        most = int(np.clip(MOST_CALLS // max(len(markers), 1), MOST_LINES // 2, MOST_LINES))
        rows = lines_covering(patterns, pattern.typed, most)
        if len(rows) >= FEWEST_LINES:
            calls = as_floats(np.array([genotypes.dosages[row][markers] for row in rows]))
            found.append((pattern.typed, evidence_of(calls, markers, chromosomes[markers], genotypes.ploidy)))
    return [(has, evidence) for has, evidence in found if evidence is not None]


def _votes(evidence: Evidence, chromosomes: np.ndarray, morgans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the markers that can be tested, and those that contradict the map."""
    partner = evidence.partner
    positions = pd.Series(morgans).groupby(chromosomes)
    n_on_chromosome = positions.transform("size").to_numpy()
    length = (positions.transform("max") - positions.transform("min")).to_numpy()
    # A small scaffold may well continue on another.
    on_chromosome = (chromosomes >= 0) & (n_on_chromosome > 2 * NEIGHBOURS)
    tested = (evidence.best >= evidence.strong) & on_chromosome & on_chromosome[partner]
    many_between = np.abs(partner - np.arange(len(partner))) > np.maximum(FAR_SHARE * n_on_chromosome, NEIGHBOURS)
    is_far = many_between & (np.abs(morgans[partner] - morgans) > FAR_SHARE * length)
    is_far |= chromosomes[partner] != chromosomes
    return tested, tested & is_far & (evidence.neighbours < WEAK_SHARE * evidence.best)


def _belonging_elsewhere(
    evidence: Evidence, chromosomes: np.ndarray, morgans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the misplaced markers, and those that can be put beside their partner, which must fit its own place."""
    partner = evidence.partner
    fits = evidence.surroundings >= np.maximum(evidence.strong, MISPLACED_SHARE * evidence.best)
    is_tied = fits[partner] & (evidence.best >= np.maximum(1.4 * evidence.strong, MISPLACED_R2))
    is_far = (chromosomes[partner] != chromosomes) | (np.abs(morgans[partner] - morgans) > MISPLACED_MORGANS)
    is_unique = evidence.rival < RIVAL_SHARE * evidence.best
    elsewhere = is_tied & is_far & is_unique & (evidence.surroundings < MISPLACED_SHARE * evidence.best)
    return elsewhere & (chromosomes >= 0), is_tied & is_unique & (evidence.best >= MOVED_R2)


def _contradicting_if_wrong(evidence: Evidence, chromosomes: np.ndarray, morgans: np.ndarray) -> float:
    """Return the share of a panel's tested markers that would contradict a map shuffled within chromosomes."""
    tested, against = _votes(evidence.if_shuffled(), chromosomes[evidence.markers], morgans[evidence.markers])
    return float(np.clip(against.sum() / max(tested.sum(), 1), *CONTRADICTING_IF_WRONG))


def _log_odds_of_wrong(checked: np.ndarray, contradicts: np.ndarray, if_wrong: float, usual: float = 0) -> float:
    """Return the log likelihood ratio of a wrong to a right map, for some markers.

    `usual` is the share that contradict the map elsewhere. It is high where families differ in their phases.
    """
    if_right = max(RIGHT_TO_WRONG * if_wrong, usual)
    if_wrong = max(if_wrong, min(2 * if_right, (1 + if_right) / 2))
    against = np.log(if_wrong / if_right)
    in_favour = np.log((1 - if_wrong) / (1 - if_right))
    log_odds = float(contradicts.sum() * against + (checked & ~contradicts).sum() * in_favour)
    return log_odds if contradicts.sum() >= LEAST_CONTRADICTING * len(checked) else min(log_odds, 0)


def _distrusted(
    in_order: np.ndarray,
    chromosomes: np.ndarray,
    judged_in: np.ndarray,
    checked: np.ndarray,
    contradicts: np.ndarray,
    if_wrong: list[float],
) -> np.ndarray:
    """Mark the markers on the chromosomes and stretches that the calls contradict, panel by panel.

    If a panel contradicts the map as a whole, a chromosome needs evidence in its favour to be kept. Markers that no
    panel judged share the fate of most of those on their chromosome.
    """
    distrusted = np.zeros(len(chromosomes), bool)
    by_chromosome = np.split(in_order, np.flatnonzero(np.diff(chromosomes[in_order])) + 1)
    is_wrong, usual = {}, {}
    for panel in np.unique(judged_in[checked]):
        own = in_order[judged_in[in_order] == panel]
        usual[panel] = contradicts[own].sum() / (checked[own].sum() + 1)
        log_odds = _log_odds_of_wrong(checked[own], contradicts[own], if_wrong[panel])
        is_wrong[panel] = log_odds > DECISIVE and usual[panel] >= NEARLY_SHUFFLED * if_wrong[panel]
    # A well tested panel that fits the map is not condemned by another that is wrong as a whole.
    fitting = [panel for panel, wrong in is_wrong.items() if not wrong and checked[judged_in == panel].sum() >= STRETCH]
    cleared = fitting if any(is_wrong.values()) else []
    for markers in by_chromosome:
        is_decided, is_cleared = np.zeros((2, len(markers)), bool)
        for panel, is_wrong_overall in is_wrong.items():
            is_own = judged_in[markers] == panel
            own = markers[is_own]
            if is_wrong_overall:
                log_odds = _log_odds_of_wrong(checked[own], contradicts[own], CONTRADICTING_IF_WRONG[0])
            else:
                log_odds = _log_odds_of_wrong(checked[own], contradicts[own], if_wrong[panel], usual[panel])
            if log_odds > (-DECISIVE if is_wrong_overall else DECISIVE_ALONE):
                distrusted[own] = True
            else:
                distrusted[own] = _in_wrong_stretch(checked[own], contradicts[own])
            is_cleared[is_own] = panel in cleared
            is_decided[is_own] = is_wrong_overall or abs(log_odds) > DECISIVE / 2
        spread = _spread(distrusted[markers], is_decided, bool(is_wrong) and all(is_wrong.values()))
        is_mostly_wrong = distrusted[markers].sum() > 0.75 * (judged_in[markers] >= 0).sum()
        distrusted[markers] |= (spread | is_mostly_wrong) & ~is_cleared
    return distrusted


def _spread(distrusted: np.ndarray, is_decided: np.ndarray, default: bool) -> np.ndarray:
    """Give a chromosome's undecided markers the verdict of the decided ones on both sides, or else the default."""
    if not is_decided.any():
        return distrusted | default
    return distrusted | (np.interp(np.arange(len(distrusted)), np.flatnonzero(is_decided), distrusted[is_decided]) == 1)


def _in_wrong_stretch(checked: np.ndarray, contradicts: np.ndarray) -> np.ndarray:
    """Mark the markers, of some in map order, that lie in a run of tested ones that mostly contradict the map."""
    wrong = np.zeros(len(checked), bool)
    tested = np.flatnonzero(checked)
    if len(tested) >= STRETCH:
        counts = np.convolve(contradicts[tested], np.ones(STRETCH), "valid")
        for start in np.flatnonzero(counts >= CONTRADICTING_IN_STRETCH * STRETCH):
            run = tested[start : start + STRETCH]
            against = run[contradicts[run]]
            wrong[against[0] : against[-1] + 1] = True
    return wrong


def _notes(
    chromosomes: np.ndarray, distrusted: np.ndarray, misplaced: np.ndarray, moved: np.ndarray
) -> tuple[Message, ...]:
    """Say what was done to the map."""
    notes = []
    if distrusted.any():
        total = int((chromosomes >= 0).sum())
        notes.append(Message("map_check.distrusted", count=int(distrusted.sum()), total=total))
    if misplaced.any():
        notes.append(Message("map_check.misplaced", count=int(misplaced.sum())))
    if moved.any():
        notes.append(Message("map_check.moved", count=int(moved.sum())))
    return tuple(notes)
