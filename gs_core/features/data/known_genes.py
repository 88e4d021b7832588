"""Which lines carry the genes that the user has listed, by their markers and by laboratory calls."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.data.gene_markers import GeneMarker, gene_marker
from gs_core.ingest.genotypes.known_genes import ABSENT, HETEROZYGOUS, MOST_COPIES, PRESENT
from gs_core.ingest.tables.roled_table import SiteReading

CARRIES = "carries"
LACKS = "lacks"
UNCALLED = "no call"
# The least and the most copies that each laboratory call allows.
COPIES_OF_CALL = {
    ABSENT: (0, 0),
    PRESENT: (1, np.inf),
    HETEROZYGOUS: (1, 1),
    **{str(copies): (copies, copies) for copies in range(1, MOST_COPIES + 1)},
}
EVIDENCE = {"line": str, "gene": str, "least": float, "most": float}


def _no_evidence() -> pd.DataFrame:
    return pd.DataFrame(columns=list(EVIDENCE)).astype(EVIDENCE)


@dataclass(frozen=True, eq=False)
class KnownGenes:
    """The genes that can be called, with the `least` and the `most` copies that each line may have, as lines × genes.

    Both are NaN for a line without a call, or whose calls contradict each other. `evidence` has a row for each call of
    each file. `about` has each gene's trait and remark, and `problems` says why a gene's marker cannot be used.
    `unmatched` are the names that have laboratory calls, and are in no other file.
    """

    least: pd.DataFrame = field(default_factory=pd.DataFrame)
    most: pd.DataFrame = field(default_factory=pd.DataFrame)
    evidence: pd.DataFrame = field(default_factory=_no_evidence)
    markers: tuple[GeneMarker, ...] = ()
    about: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["trait", "remark"]))
    problems: dict[str, Message] = field(default_factory=dict)
    notes: tuple[Message, ...] = ()
    unmatched: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """The genes that can be called, in the order of the files."""
        return list(self.least.columns)

    def markers_of(self, gene: str) -> list[GeneMarker]:
        """List the markers from which a gene is read."""
        return [marker for marker in self.markers if marker.gene == gene]

    def most_copies(self, gene: str) -> int:
        """Give the most copies of a gene that any line is known to have, and at least 1."""
        return int(max(self.least[gene].fillna(0).to_numpy().max(initial=0), 1))

    def calls(self, lines: pd.Index) -> pd.DataFrame:
        """Give a row for each line and gene, with its `state`, its `copies`, and the gene's `trait` and `remark`.

        The state is `CARRIES`, `LACKS` or `UNCALLED`. The copies are NaN if unknown, as after a call of "present".
        """
        pairs = pd.MultiIndex.from_product([lines, self.names], names=["line", "gene"]).to_frame(index=False)
        least = self.least.reindex(lines).to_numpy(float).ravel()
        most = self.most.reindex(lines).to_numpy(float).ravel()
        about = self.about.reindex(pairs["gene"]).fillna("")
        return pairs.assign(
            state=np.select([least >= 1, most == 0], [CARRIES, LACKS], UNCALLED),
            copies=np.where(least == most, least, np.nan),
            trait=about["trait"].to_numpy(),
            remark=about["remark"].to_numpy(),
        )

    def summary(self) -> pd.DataFrame:
        """Give a row for each gene, with its markers and alleles, its numbers of lines, and its first carriers."""
        rows = []
        for gene in self.names:
            carriers = self.least.index[self.least[gene] >= 1]
            rows.append(
                {
                    "gene": gene,
                    "trait": self.about["trait"].get(gene, ""),
                    "markers": ", ".join(f"{marker.marker} ({marker.allele})" for marker in self.markers_of(gene)),
                    "carriers": len(carriers),
                    "without": int((self.most[gene] == 0).sum()),
                    "first_carriers": ", ".join(carriers[:5]),
                }
            )
        return pd.DataFrame(rows, columns=["gene", "trait", "markers", "carriers", "without", "first_carriers"])

    def with_lines_of(self, genotypes: Genotypes) -> "KnownGenes":
        """Add the calls of further lines, whose genotypes have the same markers and count the same alleles."""
        return self.with_evidence(pd.concat([self.evidence, _marker_evidence(self.markers, genotypes)]), self.names)

    def renamed(self, name_now: Callable[[str], str]) -> "KnownGenes":
        """Put the calls under the lines' present names. Those under several names of one line have to agree."""
        present = {line: name_now(line) for line in self.evidence["line"].unique()}
        if all(line == name for line, name in present.items()):
            return self
        unmatched = tuple(line for line in self.unmatched if name_now(line) == line)
        evidence = self.evidence.assign(line=self.evidence["line"].map(present))
        return replace(self, unmatched=unmatched).with_evidence(evidence, self.names)

    def with_evidence(self, evidence: pd.DataFrame, genes: Sequence[str]) -> "KnownGenes":
        """Give each line the copies of these genes that all its calls allow, and note where they allow none."""
        bounds = evidence.groupby(["line", "gene"]).agg(least=("least", "max"), most=("most", "min"))
        agree = bounds["least"] <= bounds["most"]
        notes = [
            Message("genes.calls_disagree", gene=gene, count=len(rows), lines=rows["line"])
            for gene, rows in bounds[~agree].reset_index().groupby("gene")
        ]
        least, most = (bounds.loc[agree, side].unstack().reindex(columns=list(genes)) for side in ("least", "most"))
        return replace(
            self, least=least, most=most, evidence=evidence, notes=tuple(dict.fromkeys([*self.notes, *notes]))
        )


def join_known_genes(
    readings: Sequence[SiteReading],
    genotypes: Genotypes | None,
    codings: Collection[str],
    aliases: Mapping[str, str],
    known_lines: pd.Index,
    hybrids: pd.DataFrame | None,
) -> KnownGenes:
    """Call the genes of all the tables. A gene that cannot be read from its markers stops no other.

    `genotypes` are as called, with the `codings` of those files that have numbers. `known_lines` are those of the other
    files, and `hybrids` has the parents of any hybrids.
    """
    if not readings:
        return KnownGenes()
    notes = [note for reading in readings for note in reading.notes]
    evidence = [_no_evidence()]
    genes: list[str] = []
    unmatched: list[str] = []
    for reading in readings:
        if reading.by == "line":
            calls = reading.rows.rename(index=aliases)
            evidence.append(_laboratory_evidence(calls))
            genes += list(calls.columns)
            unknown = calls.index.difference(known_lines)
            unmatched += list(unknown)
            if len(unknown):
                notes.append(Message("genes.lines_unknown", file=reading.file, count=len(unknown), lines=unknown))
    no_rows = pd.DataFrame(columns=["marker", "allele", "trait", "remark"], dtype=str)
    listed = pd.concat([no_rows, *(reading.rows for reading in readings if reading.by == "gene")])
    markers, problems = _found_markers(listed, genotypes, codings)
    notes += problems.values()
    if genotypes and markers:
        evidence.append(_marker_evidence(markers, genotypes, hybrids))
        genes += [marker.gene for marker in markers]
        unchecked = dict.fromkeys(marker.gene for marker in markers if marker.is_alike_on_both_strands(genotypes))
        if unchecked:
            notes.append(Message("genes.strand_unchecked", count=len(unchecked), genes=unchecked))
    about = listed[["trait", "remark"]].replace("", None).groupby(level=0).first().fillna("")
    known = KnownGenes(markers=tuple(markers), about=about, problems=problems, notes=tuple(notes))
    known = replace(known, unmatched=tuple(dict.fromkeys(unmatched)))
    return known.with_evidence(pd.concat(evidence), list(dict.fromkeys(genes)))


def _found_markers(
    listed: pd.DataFrame, genotypes: Genotypes | None, codings: Collection[str]
) -> tuple[list[GeneMarker], dict[str, Message]]:
    """Find the listed markers in the genotypes. A gene of which one marker is unusable gets a problem, and none."""
    markers = []
    problems = {}
    for gene, marker, allele in zip(listed.index, listed["marker"], listed["allele"], strict=True):
        try:
            markers.append(gene_marker(gene, marker, allele, genotypes, codings))
        except InputError as error:
            problems[gene] = Message("genes.unusable", gene=gene, cause=error.message)
    return [marker for marker in dict.fromkeys(markers) if marker.gene not in problems], problems


def _laboratory_evidence(calls: pd.DataFrame) -> pd.DataFrame:
    """Turn a table of laboratory calls, as lines × genes, into rows of `EVIDENCE`."""
    rows = [
        (line, gene, *COPIES_OF_CALL[call]) for gene, cells in calls.items() for line, call in cells.items() if call
    ]
    return pd.DataFrame(rows, columns=list(EVIDENCE)).astype(EVIDENCE)


def _marker_evidence(
    markers: Sequence[GeneMarker], genotypes: Genotypes, hybrids: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Read the genes from the genotypes, as rows of `EVIDENCE`.

    A gene with several markers needs the favourable allele at each. A hybrid without genotypes is called only if both
    its parents are homozygous.
    """
    evidence = [_no_evidence()]
    for gene in dict.fromkeys(marker.gene for marker in markers):
        by_marker = pd.concat([marker.copies(genotypes) for marker in markers if marker.gene == gene], axis=1)
        copies = by_marker.min(axis=1, skipna=False).mask((by_marker == 0).any(axis=1), 0)
        if hybrids is not None:
            homozygous = copies[copies.isin([0, genotypes.ploidy])]
            parents = hybrids[~hybrids.index.isin(copies.index)]
            copies = pd.concat([copies, (parents["mother"].map(homozygous) + parents["father"].map(homozygous)) / 2])
        copies = copies.dropna()
        evidence.append(pd.DataFrame({"line": copies.index, "gene": gene, "least": copies, "most": copies}))
    return pd.concat(evidence, ignore_index=True)
