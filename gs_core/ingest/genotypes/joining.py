"""Several genotype files as one table, with a row for each line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from gs_core.domain.alleles import ALLELE_COLUMNS, allele_table, flipped, match_alleles, other_strand, seem_opposed
from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.genotypes import MISSING, Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.calls import GenotypeReading
from gs_core.ingest.genotypes.limits import check_shape

MERGE, FIRST, FULLEST, EVERY_LINE = "merge", "first", "fullest", ""
# Imputed dosages of one plant differ a little.
SAME_CALL = 0.5
# Batches that were called apart disagree on the second allele of a few markers. More than this share is another panel.
MOST_CLASHES = 0.05


@dataclass(frozen=True, eq=False)
class Samples:
    """The files' samples on one list of markers. `table` has each one's part, row, file, sample name and line."""

    parts: list[Genotypes]
    markers: pd.Index
    alleles: pd.DataFrame
    table: pd.DataFrame
    overlap: np.ndarray
    notes: tuple[str, ...] = ()

    def calls(self, samples: pd.DataFrame) -> np.ndarray:
        calls = np.full((len(samples), len(self.markers)), np.nan, np.float32)
        for at, (part, row) in enumerate(zip(samples["part"], samples["row"], strict=True)):
            calls[at, self.columns[part]] = as_floats(self.parts[part].dosages[row])
        return calls

    @cached_property
    def columns(self) -> list[np.ndarray]:
        return [self.markers.get_indexer(pd.Index(part.markers)) for part in self.parts]

    @cached_property
    def repeats(self) -> pd.DataFrame:
        """The samples of lines called twice at some marker. `concordance` is the lowest with another of the line's."""
        found = []
        for _, samples in self.table[self.table["line"].duplicated(keep=False)].groupby("line", sort=False):
            if self.overlap[np.ix_(samples["part"], samples["part"])].sum() > len(samples):
                calls, lowest = self.calls(samples), []
                called = ~np.isnan(calls)
                for at, own in enumerate(calls):
                    shared = pd.Series((called & called[at]).sum(axis=1)).replace(0, np.nan)
                    lowest.append(((np.abs(calls - own) <= SAME_CALL).sum(axis=1) / shared).drop(at).min())
                found.append(
                    samples.assign(copy=range(1, len(calls) + 1), calls=called.sum(axis=1), concordance=lowest)
                )
        return pd.concat(found) if found else self.table.head(0).assign(copy=0, calls=0, concordance=0.0)

    def joined(self, choices: Mapping[str, str], notes: list[str]) -> Genotypes:
        """`choices` settle repeats by line, or for `EVERY_LINE`: merge, first, fullest, or a sample's `key`."""
        lines = pd.Index(self.table["line"].unique())
        notes += self.notes
        if len(self.parts) == 1 and len(lines) == len(self.table):
            return replace(self.parts[0], lines=tuple(lines))
        check_shape(listed(self.table["file"].unique()), len(lines), len(self.markers))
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
                f"The repeated samples of {listed(self.repeats['line'].unique(), 3)} were merged or chosen from. "
                f"The least alike are those of {quoted(worst['line'])}, which {_agreement(worst['concordance'])}."
            )
        genotypes = Genotypes(tuple(lines), tuple(self.markers), dosages, self.parts[0].ploidy)
        if not len(self.alleles):
            return replace(genotypes, places=self._places())
        counted_alleles, others, places = (
            tuple(self.alleles[name].reindex(self.markers).fillna("")) for name in ALLELE_COLUMNS
        )
        return replace(genotypes, counted_alleles=counted_alleles, other_alleles=others, places=places)

    def _places(self) -> tuple[str, ...]:
        """Each marker's place in the first file that gives it one. Empty if no file gives places."""
        places: dict[str, str] = {}
        for part in reversed(self.parts):
            places.update(zip(part.markers, part.places, strict=False))
        return tuple(places.get(marker, "") for marker in self.markers) if places else ()

    def _kept(self, samples: pd.DataFrame, choice: str | None) -> pd.DataFrame:
        """Beside a chosen sample stay those from files with none of its markers."""
        if choice == MERGE:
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
    if np.isnan(concordance):
        return Message("joining.no_shared_call")
    return Message("joining.concordance", concordance=concordance)


def _agreed(calls: np.ndarray) -> np.ndarray:
    """A call on which the samples disagree is missing."""
    low, high = np.fmin.reduce(calls), np.fmax.reduce(calls)
    return np.where(high - low <= SAME_CALL, (low + high) / 2, np.nan)


def gather_samples(readings: Sequence[GenotypeReading], files: Sequence[str], aliases: Mapping[str, str]) -> Samples:
    parts = [reading.genotypes for reading in readings]
    tables = [
        pd.DataFrame({"part": at, "row": range(len(part.lines)), "file": files[at], "sample": part.lines})
        for at, part in enumerate(parts)
    ]
    table = pd.concat(tables, ignore_index=True)
    table["line"] = [aliases.get(name, name) for name in table["sample"]]
    table["key"] = table["file"] + ", sample " + (table["row"] + 1).astype(str)
    sets = [set(part.markers) for part in parts]
    overlap = np.array([[not own.isdisjoint(other) for other in sets] for own in sets])
    if len(parts) == 1:
        return Samples(parts, pd.Index(parts[0].markers), allele_table(parts[0]), table, overlap)
    _refuse_unlike(readings, table, overlap, files)
    markers = pd.Index([marker for part in parts for marker in part.markers]).unique()
    notes: list[str] = []
    parts, alleles = _counting_alike(parts, files, notes)
    return Samples(parts, markers, alleles, table, overlap, tuple(notes))


def _refuse_unlike(
    readings: Sequence[GenotypeReading], table: pd.DataFrame, overlap: np.ndarray, files: Sequence[str]
) -> None:
    # A small file of 0/1/2 calls may happen to hold no 2, and would be read as another coding.
    for (at, first), (other, second) in combinations(enumerate(readings), 2):
        if overlap[at, other] and first.coding != second.coding and not (first.stated and second.stated):
            raise InputError(
                Message(
                    "joining.codings_differ",
                    file=files[at],
                    coding=first.coding,
                    other_file=files[other],
                    other_coding=second.coding,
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
    for at in set(np.flatnonzero(overlap.sum(axis=1) == 1).tolist()) - set(linked):
        raise InputError(Message("joining.nothing_shared", file=files[at], markers=readings[at].genotypes.markers))


def _counting_alike(
    parts: Sequence[Genotypes], files: Sequence[str], notes: list[str]
) -> tuple[list[Genotypes], pd.DataFrame]:
    """The parts, counting the allele that the first to have a marker counts, and those alleles."""
    known, numeric, found = allele_table(parts[0]).head(0), set[str](), []
    for part, file in zip(parts, files, strict=True):
        if mixed := sorted((numeric if part.counted_alleles else set(known.index)).intersection(part.markers)):
            raise InputError(Message("joining.alleles_unstated", files=files, marker=mixed[0]))
        own = allele_table(part)
        earlier = known.reindex(own.index).fillna("")
        match = match_alleles(earlier, own)
        # A change of strand would pass unseen at A/T and C/G markers.
        turned = match.clashes & ~match_alleles(earlier, other_strand(own)).clashes & (own["counted"] != "").to_numpy()
        if turned.any() or match.clashes.sum() > MOST_CLASHES * own.index.isin(known.index).sum():
            raise InputError(Message("joining.other_strand", file=file, markers=own.index[match.clashes]))
        part = flipped(part, match.swapped) if match.swapped.any() else part
        if len(clashing := own.index[match.clashes]):
            notes.append(
                f"{file}: its calls at {counted(len(clashing), 'marker')} ({listed(clashing, 3)}) were left out, since "
                "their alleles are not those in the earlier genotypes."
            )
            part = part.at_markers(own.index[~match.clashes])
        found.append(part)
        agreed = match.alleles[~match.clashes]
        known = pd.concat([known[~known.index.isin(agreed.index)], agreed])
        numeric.update(() if part.counted_alleles else part.markers)
    return found, known
