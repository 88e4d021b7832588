"""Genotypes written in each format, from its specification and without the readers' help."""

import gzip
from dataclasses import replace

import numpy as np

from gs_core.domain.genotypes import MISSING, Genotypes
from gs_core.ingest.archives import bundled
from gs_core.ingest.source import Source

IUPAC = {"AG": "R", "CT": "Y", "CG": "S", "AT": "W", "GT": "K", "AC": "M"}


def with_letters(frame, seed=0, ploidy=2):
    """From a table of dosages, indexed by line."""
    generator = np.random.default_rng(seed)
    others, counted = zip(*(map(str, generator.permutation(list("ACGT"))[:2]) for _ in frame.columns), strict=True)
    places = tuple(f"{1 + at % 3}:{1000 * (at + 1)}" for at in range(frame.shape[1]))
    dosages = frame.fillna(MISSING).to_numpy(np.int8)
    return Genotypes(tuple(frame.index), tuple(frame.columns), dosages, ploidy, counted, others, places)


def swapped(genotypes, which):
    """The same plants, with the other allele as the reference at those markers."""
    dosages, pair = genotypes.dosages.copy(), np.array([genotypes.counted_alleles, genotypes.other_alleles], object)
    dosages[:, which] = np.where(dosages[:, which] < 0, MISSING, genotypes.ploidy - dosages[:, which].clip(0))
    pair[:, which] = pair[::-1, which]
    return replace(genotypes, dosages=dosages, counted_alleles=tuple(pair[0]), other_alleles=tuple(pair[1]))


def _markers(g):
    places = (place.split(":") for place in g.places)
    return zip(g.markers, places, g.other_alleles, g.counted_alleles, g.dosages.T.tolist(), strict=True)


def _text(rows, separator="\t", name="calls.txt"):
    return Source(name, "".join(separator.join(map(str, row)) + "\n" for row in rows).encode())


def _letters(g, ref, alt, doses, join, missing):
    return [missing if dose < 0 else join([ref] * (g.ploidy - dose) + [alt] * dose) for dose in doses]


def vcf(g):
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *g.lines]
    rows = [
        [*place, name, ref, alt, ".", ".", ".", "GT", *_letters(g, "0", "1", doses, "/".join, "/".join("." * g.ploidy))]
        for name, place, ref, alt, doses in _markers(g)
    ]
    return _text([["##fileformat=VCFv4.2"], header, *rows])


def hapmap(g, join="".join, missing="NN"):
    fixed = [
        "rs#",
        "alleles",
        "chrom",
        "pos",
        "strand",
        "assembly#",
        "center",
        "protLSID",
        "assayLSID",
        "panel",
        "QCcode",
    ]
    rows = [
        [name, f"{ref}/{alt}", *place, "+", *["NA"] * 6, *_letters(g, ref, alt, doses, join, missing)]
        for name, place, ref, alt, doses in _markers(g)
    ]
    return _text([[*fixed, *g.lines], *rows])


def _by_line(g, join, missing):
    return zip(
        g.lines, *(_letters(g, ref, alt, doses, join, missing) for _, _, ref, alt, doses in _markers(g)), strict=True
    )


def bed(g):
    content = bytearray(b"\x6c\x1b\x01")
    for *_, doses in _markers(g):
        for start in range(0, len(doses), 4):
            content.append(
                sum({2: 0, 1: 2, 0: 3}.get(dose, 1) << 2 * at for at, dose in enumerate(doses[start : start + 4]))
            )
    bim = _text([[place[0], name, 0, place[1], alt, ref] for name, place, ref, alt, _ in _markers(g)], name="a.bim")
    return bundled(
        [Source("a.bed", bytes(content)), bim, _text([[0, line, 0, 0, 0, -9] for line in g.lines], " ", "a.fam")]
    )[0]


def ped(g):
    calls = _text([[0, line, 0, 0, 0, -9, *calls] for line, *calls in _by_line(g, " ".join, "0 0")], " ", "a.ped")
    return bundled([calls, _text([[place[0], name, 0, place[1]] for name, place, *_ in _markers(g)], name="a.map")])[0]


def _numbers(g):
    return [
        [line, *("NA" if dose < 0 else dose for dose in doses)] for line, doses in zip(g.lines, g.dosages, strict=True)
    ]


def raw(g):
    header = [
        "FID",
        "IID",
        "PAT",
        "MAT",
        "SEX",
        "PHENOTYPE",
        *(f"{name}_{alt}(/{ref})" for name, _, ref, alt, _ in _markers(g)),
    ]
    return _text([header, *([0, line, 0, 0, 0, -9, *doses] for line, *doses in _numbers(g))], " ")


def dart(g, *scores):
    rows = [
        [name, f"9:{ref}>{alt}" * (own is scores[-1]), 1, *("-" if dose < 0 else own[dose] for dose in doses)]
        for name, _, ref, alt, doses in _markers(g)
        for own in scores
    ]
    return _text([["*"] * 3 + ["plate"] * len(g.lines), ["AlleleID", "SNP", "RepAvg", *g.lines], *rows], ",")


def dartag(g):
    rows = [[name, 1, *("-" if dose < 0 else dose for dose in doses)] for name, *_, doses in _markers(g)]
    return _text([["*", "*", *g.lines], ["MarkerID", "CallRate", *range(len(g.lines))], *rows], ",")


def kasp_long(g):
    wells = [
        [line, *pair] for line, *calls in _by_line(g, ":".join, "?") for pair in zip(g.markers, calls, strict=True)
    ]
    return _text([["SubjectID", "SNPID", "Call"], *wells], ",")


ANY_PLOIDY = {
    "vcf": vcf,
    "vcf.gz": lambda g: Source("calls.gz", gzip.compress(vcf(g).whole(), mtime=0)),
    "hapmap": hapmap,
    "letters": lambda g: _text([["line", *g.markers], *_by_line(g, "".join, "NA")], ";"),
    "flapjack": lambda g: _text([["# fjFile = GENOTYPE"], ["", *g.markers], *_by_line(g, "/".join, "-")]),
    "dartag": dartag,
    "gapit": lambda g: _text([["taxa", *g.markers], *_numbers(g)]),
    "breedbase": lambda g: _text(zip(["Marker", *g.markers], *_numbers(g), strict=True)),
}
WRITERS = ANY_PLOIDY | {
    "hapmap, one letter": lambda g: hapmap(g, lambda pair: IUPAC.get("".join(sorted(pair)), pair[0]), "N"),
    "bed": bed,
    "ped": ped,
    "raw": raw,
    "dart, one row": lambda g: dart(g, "021"),
    "dart, two rows": lambda g: dart(g, "110", "011"),
    "kasp grid": lambda g: _text([["SampleName.LabID", *g.markers], *_by_line(g, ":".join, "Uncallable")], ","),
    "kasp long": kasp_long,
    "tassel": lambda g: _text(
        [
            ["<Numeric>"],
            ["<Marker>", *g.markers],
            *([line, *(d if d == "NA" else d / 2 for d in own)] for line, *own in _numbers(g)),
        ],
        " ",
    ),
}
