"""Several genotype files as one table, with a row for each line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from gs_core.domain.alleles import allele_table, flipped, match_alleles, other_strand, seem_opposed
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import MISSING, Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.coding import coding_in_words
from gs_core.ingest.genotypes.formats.calls import GenotypeReading
from gs_core.ingest.genotypes.limits import check_shape

MERGE = "merge"
FIRST = "first"
FULLEST = "fullest"
EVERY_LINE = ""
# Imputed dosages of one plant differ a little.
SAME_CALL = 0.5
# Batches that were called apart disagree on the second allele of a few markers. More than this share is another panel.
MOST_CLASHES = 0.05
# Two files are of one panel if they share this much of the larger. Samples on two panels are of one plant if they
# agree on this share of their calls.
SAME_PANEL = 0.8
SAME_PLANT = 0.9


@dataclass(frozen=True, eq=False)
class Samples:
    """The samples of all genotype files, on one list of markers.

    `parts` has each file's genotypes, and `overlap` says which pairs of files share markers. `table` has each sample's
    part, row, file, name and line.
    """

    parts: list[Genotypes]
    markers: pd.Index
    alleles: pd.DataFrame
    table: pd.DataFrame
    overlap: np.ndarray
    notes: tuple[Message, ...] = ()

    def calls(self, samples: pd.DataFrame) -> np.ndarray:
        """Give the dosages of some rows of `table` at all the markers, with NaN where a sample has no call."""
        calls = np.full((len(samples), len(self.markers)), np.nan, np.float32)
        for at, (part, row) in enumerate(zip(samples["part"], samples["row"], strict=True)):
            calls[at, self.columns[part]] = as_floats(self.parts[part].dosages[row])
        return calls

    @cached_property
    def columns(self) -> list[np.ndarray]:
        """For each file, the positions of its markers among all the markers."""
        return [self.markers.get_indexer(pd.Index(part.markers)) for part in self.parts]

    @cached_property
    def repeats(self) -> pd.DataFrame:
        """The samples of lines called twice at some marker. `concordance` is the lowest with another of the line's."""
        found = []
        for _, samples in self.table[self.table["line"].duplicated(keep=False)].groupby("line", sort=False):
            if self.overlap[np.ix_(samples["part"], samples["part"])].sum() > len(samples):
                calls = self.calls(samples)
                lowest = []
                called = ~np.isnan(calls)
                for at, sample_calls in enumerate(calls):
                    shared = pd.Series((called & called[at]).sum(axis=1)).replace(0, np.nan)
                    lowest.append(((np.abs(calls - sample_calls) <= SAME_CALL).sum(axis=1) / shared).drop(at).min())
                found.append(
                    samples.assign(copy=range(1, len(calls) + 1), calls=called.sum(axis=1), concordance=lowest)
                )
        return pd.concat(found) if found else self.table.head(0).assign(copy=0, calls=0, concordance=0.0)

    def joined(self, choices: Mapping[str, str], notes: list[Message]) -> Genotypes:
        """Make one row of dosages for each line.

        `choices` settle repeated samples by line, or for `EVERY_LINE`: merge, first, fullest, or a sample's `key`.
        """
        lines = pd.Index(self.table["line"].unique())
        notes += self.notes
        if len(self.parts) == 1 and len(lines) == len(self.table):
            return replace(self.parts[0], lines=tuple(lines))
        check_shape(", ".join(self.table["file"].unique()), len(lines), len(self.markers))
        whole = all(part.dosages.dtype == np.int8 for part in self.parts)
        dosages = np.full((len(lines), len(self.markers)), np.int8(MISSING) if whole else np.float32(np.nan))
        for at, part in enumerate(self.parts):
            rows = lines.get_indexer(self.table.loc[self.table["part"] == at, "line"])
            dosages[np.ix_(rows, self.columns[at])] = part.dosages if whole else as_floats(part.dosages)
        # An unsettled choice is reported for the line whose samples are least alike.
        by_line = self.repeats.groupby("line")
        for line in by_line["concordance"].min().sort_values(kind="stable").index:
            samples = by_line.get_group(line)
            calls = _agreed(self.calls(self._kept(samples, choices.get(line) or choices.get(EVERY_LINE))))
            dosages[lines.get_loc(line)] = np.nan_to_num(calls, nan=MISSING) if whole else calls
        if len(self.repeats):
            worst = self.repeats.sort_values("concordance").iloc[0]
            notes.append(
                Message(
                    "joining.repeats_merged",
                    lines=self.repeats["line"].unique(),
                    least_alike=worst["line"],
                    agreement=_agreement(worst["concordance"]),
                )
            )
        genotypes = Genotypes(tuple(lines), tuple(self.markers), dosages, self.parts[0].ploidy)
        if not len(self.alleles):
            return replace(genotypes, places=self._places())
        alleles = self.alleles.reindex(self.markers).fillna("")
        return replace(
            genotypes,
            counted_alleles=tuple(alleles["counted"]),
            other_alleles=tuple(alleles["other"]),
            places=tuple(alleles["place"]),
        )

    def _places(self) -> tuple[str, ...]:
        """Give each marker's map position from the first file that has it. Empty if no file has positions."""
        places: dict[str, str] = {}
        for part in reversed(self.parts):
            places.update(zip(part.markers, part.places, strict=False))
        return tuple(places.get(marker, "") for marker in self.markers) if places else ()

    def _kept(self, samples: pd.DataFrame, choice: str | None) -> pd.DataFrame:
        """Choose among one line's samples. Beside a chosen sample stay those from files with none of its markers."""
        if choice == MERGE or (choice is None and self._agree_across_panels(samples)):
            return samples
        chosen = {
            **dict(zip(samples["key"], samples.index, strict=True)),
            FIRST: samples.index[0],
            FULLEST: samples["calls"].idxmax(),
        }
        if choice not in chosen:
            raise InputError(self._unsettled_repeats(samples))
        apart = ~self.overlap[samples.at[chosen[choice], "part"], samples["part"]]
        return samples[apart | (samples.index == chosen[choice])]

    def _agree_across_panels(self, samples: pd.DataFrame) -> bool:
        """Whether a line's samples are each on another panel, and agree. Parents are often typed so on purpose."""
        for first, second in combinations((self.columns[part] for part in samples["part"]), 2):
            if len(np.intersect1d(first, second)) > SAME_PANEL * max(len(first), len(second)):
                return False
        return bool((samples["concordance"] >= SAME_PLANT).all())

    def _unsettled_repeats(self, samples: pd.DataFrame) -> Message:
        """Ask what to do with the repeated samples of one line."""
        n_others = self.repeats["line"].nunique() - 1
        others = [Message("joining.more_repeats", count=n_others)] if n_others else []
        return Message(
            "joining.repeated_samples",
            files=", ".join(samples["file"].unique()),
            line=samples["line"].iloc[0],
            n_samples=len(samples),
            agreement=_agreement(samples["concordance"].min()),
            samples=samples["row"].head(5) + 1,
            others=others,
        )


def _agreement(concordance: float) -> Message:
    """Say how well repeated samples agree."""
    if np.isnan(concordance):
        return Message("joining.no_shared_call")
    return Message("joining.concordance", concordance=concordance)


def _agreed(calls: np.ndarray) -> np.ndarray:
    """Merge several samples' calls. A call on which they disagree is missing."""
    low = np.fmin.reduce(calls)
    high = np.fmax.reduce(calls)
    return np.where(high - low <= SAME_CALL, (low + high) / 2, np.nan)


def gather_samples(readings: Sequence[GenotypeReading], files: Sequence[str], aliases: Mapping[str, str]) -> Samples:
    """Put the samples of several files on one list of markers, with every file counting the same alleles."""
    parts = [reading.genotypes for reading in readings]
    tables = [
        pd.DataFrame({"part": at, "row": range(len(part.lines)), "file": files[at], "sample": part.lines})
        for at, part in enumerate(parts)
    ]
    table = pd.concat(tables, ignore_index=True)
    table["line"] = [aliases.get(name, name) for name in table["sample"]]
    table["key"] = table["file"] + ", sample " + (table["row"] + 1).astype(str)
    sets = [set(part.markers) for part in parts]
    overlap = np.array([[not first.isdisjoint(other) for other in sets] for first in sets])
    if len(parts) == 1:
        return Samples(parts, pd.Index(parts[0].markers), allele_table(parts[0]), table, overlap)
    _refuse_unlike(readings, table, overlap, files)
    markers = pd.Index([marker for part in parts for marker in part.markers]).unique()
    notes: list[Message] = []
    parts, alleles = _counting_alike(parts, files, notes)
    return Samples(parts, markers, alleles, table, overlap, tuple(notes))


def _refuse_unlike(
    readings: Sequence[GenotypeReading], table: pd.DataFrame, overlap: np.ndarray, files: Sequence[str]
) -> None:
    """Refuse files that differ in coding, counted alleles or ploidy, or that share neither lines nor markers."""
    # A small file of 0/1/2 calls may happen to hold no 2, and would be read as another coding.
    for (at, first), (other, second) in combinations(enumerate(readings), 2):
        if overlap[at, other] and first.coding != second.coding and not (first.stated and second.stated):
            raise InputError(
                Message(
                    "joining.codings_differ",
                    file=files[at],
                    coding=coding_in_words(first.coding),
                    other_file=files[other],
                    other_coding=coding_in_words(second.coding),
                )
            )
        if (
            overlap[at, other]
            and not first.genotypes.counted_alleles
            and seem_opposed(first.genotypes, second.genotypes)
        ):
            raise InputError(Message("joining.opposite_alleles", file=files[at], other_file=files[other]))
    if len({reading.genotypes.ploidy for reading in readings}) > 1:
        raise InputError(Message("joining.ploidies_differ", files=files))
    linked = table.loc[table.groupby("line")["part"].transform("nunique") > 1, "part"]
    isolated = set(np.flatnonzero(overlap.sum(axis=1) == 1).tolist()) - set(linked)
    if isolated:
        at = min(isolated)
        raise InputError(Message("joining.nothing_shared", file=files[at], markers=readings[at].genotypes.markers))


def _counting_alike(
    parts: Sequence[Genotypes], files: Sequence[str], notes: list[Message]
) -> tuple[list[Genotypes], pd.DataFrame]:
    """Make every file count the allele that the first file with that marker counts. Give those alleles too."""
    known = allele_table(parts[0]).head(0)
    numeric: set[str] = set()
    found = []
    for part, file in zip(parts, files, strict=True):
        mixed = sorted((numeric if part.counted_alleles else set(known.index)).intersection(part.markers))
        if mixed:
            raise InputError(Message("joining.alleles_unstated", files=files, marker=mixed[0]))
        alleles = allele_table(part)
        earlier = known.reindex(alleles.index).fillna("")
        match = match_alleles(earlier, alleles)
        # A change of strand would pass unseen at A/T and C/G markers.
        turned = (
            match.clashes
            & ~match_alleles(earlier, other_strand(alleles)).clashes
            & (alleles["counted"] != "").to_numpy()
        )
        if turned.any() or match.clashes.sum() > MOST_CLASHES * alleles.index.isin(known.index).sum():
            raise InputError(Message("joining.other_strand", file=file, markers=alleles.index[match.clashes]))
        if match.swapped.any():
            part = flipped(part, match.swapped)
        clashing = alleles.index[match.clashes]
        if len(clashing):
            notes.append(Message("joining.clashes_left_out", file=file, count=len(clashing), markers=clashing))
            part = part.at_markers(alleles.index[~match.clashes])
        found.append(part)
        agreed = match.alleles[~match.clashes]
        known = pd.concat([known[~known.index.isin(agreed.index)], agreed])
        if not part.counted_alleles:
            numeric.update(part.markers)
    return found, known
