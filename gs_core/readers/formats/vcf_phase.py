"""The phase of some samples of a VCF that has already been read, and so is known to be sound."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from gs_core.readers.source import Source

FORMAT, FIRST_SAMPLE = 8, 9


def read_haplotypes(source: Source, samples: Sequence[int], ploidy: int) -> np.ndarray:
    """Samples × ploidy × records: 1 for an allele other than REF, where a call is heterozygous and phased, else 0.

    Nothing links one phase set (PS) to another, so each sample keeps only its largest on each chromosome.
    """

    @cache
    def alleles(call: bytes) -> bytes:
        # From VCF 4.4 on, a call may start with a separator.
        parts = call.removeprefix(b"|").split(b"|")
        usable = len(parts) == ploidy and all(map(bytes.isdigit, parts)) and b"0" in parts
        return bytes(part != b"0" for part in parts) if usable else bytes(ploidy)

    calls, chromosomes, sets, codes = bytearray(), list[bytes](), {}, {b".": 0}
    for line in source.lines():
        if line.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"", b"#"):
            continue
        chromosomes.append(line.partition(b"\t")[0])
        fields = line.rstrip().split(b"\t") if b"|" in line else []
        if not fields or b"GT" not in (keys := fields[FORMAT].split(b":")):
            calls += bytes(len(samples) * ploidy)
            continue
        own = [fields[FIRST_SAMPLE + at] for at in samples]
        calls += b"".join(map(alleles, _values(own, keys, b"GT")))
        if b"PS" in keys:
            named = [codes.setdefault(name, len(codes)) for name in _values(own, keys, b"PS")]
            sets[len(chromosomes) - 1] = np.array(named, np.int32)
    haplotypes = np.frombuffer(calls, np.int8).reshape(-1, len(samples), ploidy).transpose(1, 2, 0)
    for at, own_haplotypes in enumerate(haplotypes if sets else ()):
        own_sets = [sets[record][at] if record in sets else 0 for record in range(len(chromosomes))]
        phased = pd.DataFrame({"chromosome": chromosomes, "set": own_sets})[own_haplotypes.any(axis=0)]
        largest = phased.groupby("chromosome")["set"].transform(lambda found: found.mode()[0])
        own_haplotypes[:, phased.index[phased["set"] != largest]] = 0
    return haplotypes


def _values(fields: list[bytes], keys: list[bytes], key: bytes) -> list[bytes]:
    """A sample may leave out its last values."""
    at = keys.index(key)
    return fields if len(keys) == 1 else [(field + b":." * at).split(b":")[at] for field in fields]
