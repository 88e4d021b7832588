"""The phase of some samples of a VCF that has already been read, and so is known to be sound."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from gs_core.ingest.source import Source

FORMAT = 8
FIRST_SAMPLE = 9
# The fields that name a call's phase set, of which the first with a value counts. PID is GATK's.
SET_KEYS = (b"PSL", b"PS", b"PID")


def read_haplotypes(source: Source, samples: Sequence[int], ploidy: int) -> np.ndarray:
    """Read the phase of some samples, as samples × ploidy × records.

    An entry is 1 for an allele other than REF in a call that is heterozygous and phased, and otherwise 0.

    Nothing links one phase set (PS, PSL or PID) to another, so each sample keeps only its largest on each chromosome.
    """

    @cache
    def alleles(call: bytes) -> bytes:
        # From VCF 4.4 on, a call may start with a separator.
        parts = call.removeprefix(b"|").split(b"|")
        usable = len(parts) == ploidy and all(map(bytes.isdigit, parts)) and b"0" in parts
        return bytes(part != b"0" for part in parts) if usable else bytes(ploidy)

    calls = bytearray()
    chromosomes: list[bytes] = []
    sets = {}
    codes = {b".": 0}
    for line in source.lines():
        if line.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"", b"#"):
            continue
        chromosomes.append(line.partition(b"\t")[0])
        fields = line.rstrip().split(b"\t") if b"|" in line else []
        keys = fields[FORMAT].split(b":") if fields else []
        if b"GT" not in keys:
            calls += bytes(len(samples) * ploidy)
            continue
        sample_fields = [fields[FIRST_SAMPLE + at] for at in samples]
        genotypes = _values(sample_fields, keys, b"GT")
        if b"PSL" in keys:
            genotypes = list(map(_in_order_of_haplotypes, genotypes, _values(sample_fields, keys, b"PSL")))
        calls += b"".join(map(alleles, genotypes))
        labels = [_values(sample_fields, keys, key) for key in SET_KEYS if key in keys]
        if labels:
            named = [codes.setdefault(name, len(codes)) for name in map(_phase_set, *labels)]
            sets[len(chromosomes) - 1] = np.array(named, np.int32)
    haplotypes = np.frombuffer(calls, np.int8).reshape(-1, len(samples), ploidy).transpose(1, 2, 0)
    if not sets:
        return haplotypes
    for at, sample_haplotypes in enumerate(haplotypes):
        sample_sets = [sets[record][at] if record in sets else 0 for record in range(len(chromosomes))]
        phased = pd.DataFrame({"chromosome": chromosomes, "set": sample_sets})[sample_haplotypes.any(axis=0)]
        largest = phased.groupby("chromosome")["set"].transform(lambda found: found.mode()[0])
        sample_haplotypes[:, phased.index[phased["set"] != largest]] = 0
    return haplotypes


def _phase_set(*labels: bytes) -> bytes:
    """Name a call's phase set by the first of its labels that has a value. The order within a PSL is no part of it."""
    for label in labels:
        if label.strip(b".,"):
            return b",".join(sorted(label.split(b",")))
    return b"."


def _in_order_of_haplotypes(call: bytes, phase_set_list: bytes) -> bytes:
    """Sort a call's alleles by the haplotypes that PSL names for them, so that all calls of a set list them alike.

    One allele may be unphased, since it lies on the haplotype that is left. With more, the call is unphased.
    """
    haplotypes = phase_set_list.split(b",")
    alleles = re.findall(rb"[^/|]+", call)
    n_unphased = haplotypes.count(b".")
    if len(haplotypes) != len(alleles) or n_unphased == len(alleles):
        return call
    if not call.count(b"/") <= n_unphased <= 1:
        return b"."
    order = sorted(range(len(alleles)), key=haplotypes.__getitem__)
    return b"|".join(alleles[at] for at in order)


def _values(fields: list[bytes], keys: list[bytes], key: bytes) -> list[bytes]:
    """Take one key's value from each sample's field. A sample may leave out its last values, which gives a dot."""
    at = keys.index(key)
    return fields if len(keys) == 1 else [(field + b":." * at).split(b":")[at] for field in fields]
