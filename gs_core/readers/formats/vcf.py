"""VCF of any ploidy, a record at a time. A dosage counts the alleles that are not REF; where GT is missing it is DS."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from gs_core.data.errors import InputError, counted, quoted
from gs_core.data.genotypes import MISSING, Genotypes
from gs_core.readers.coding import MAX_PLOIDY, OVERSHOOT
from gs_core.readers.formats.calls import GenotypeReading, marker_names, reading_of, refuse_mixed_ploidy
from gs_core.readers.formats.vcf_scan import MOST_COPIES, NOT_CALLED, SOUND, WRONG_WIDTH, scan_record
from gs_core.readers.limits import check_shape
from gs_core.readers.names import clean

FIXED_COLUMNS, CALLS_AT_ONCE = 9, 2**21


@dataclass
class _Block:
    """Records × samples, as `scan_record` fills them. `doses` is dropped if there are none."""

    counts: np.ndarray
    copies: np.ndarray
    doses: np.ndarray | None
    size: int = 0
    lengths: np.ndarray = field(default_factory=lambda: np.zeros(MOST_COPIES + 1, int))

    def close(self) -> None:
        self.counts, self.copies = self.counts[: self.size], self.copies[: self.size]
        if self.copies.min() == self.copies.max():
            self.copies = np.broadcast_to(self.copies[:1, :1].copy(), self.copies.shape)
            self.lengths[self.copies[0, 0]] = self.copies.size
        else:
            self.lengths = np.bincount(self.copies.ravel(), minlength=MOST_COPIES + 1)
        if self.doses is not None:
            self.doses = None if np.isnan(self.doses[: self.size]).all() else self.doses[: self.size]


def read_vcf(file: str, text: Iterable[bytes], ploidy: int | None) -> GenotypeReading:
    records = enumerate(text, start=1)
    header = next(
        (line for _, line in records if not line.removeprefix(b"\xef\xbb\xbf").startswith(b"##") and line.strip()), b""
    )
    if b"#CHROM\t" not in header[:12]:
        raise InputError(
            f"{file}: the VCF has no header row that starts with #CHROM and is divided by tabs. Export it again."
        )
    lines = tuple(map(clean, header.decode(errors="replace").rstrip().split("\t")[FIXED_COLUMNS:]))
    about, parts, notes = list[tuple[str, ...]](), list[_Block](), list[str]()
    unused = np.empty(len(lines), np.float32)
    for number, line in records if lines else ():
        if line.isspace():
            continue
        fixed, at = _fixed_fields(line)
        if len(fixed) < FIXED_COLUMNS:
            raise InputError(f"{file}, row {number}: the record is cut short. Copy or export the file again.")
        if not parts or parts[-1].size == len(parts[-1].counts):
            check_shape(file, len(lines), len(about))
            for full in parts[-1:]:
                full.close()
            shape = max(1, CALLS_AT_ONCE // len(lines)), len(lines)
            parts.append(_Block(np.empty(shape, np.int8), np.empty(shape, np.int8), None))
        block, keys = parts[-1], fixed[8].split(":")
        if "DS" in keys and block.doses is None:
            block.doses = np.full(block.counts.shape, np.nan, np.float32)
        places = 0 if keys[0] == "GT" else -1, keys.index("DS") if "DS" in keys else -1
        found = (
            block.counts[block.size],
            block.copies[block.size],
            unused if block.doses is None else block.doses[block.size],
        )
        end = len(line) - (len(line[-8:]) - len(line[-8:].rstrip()))
        fault, sample = scan_record(np.frombuffer(line, np.uint8), at, end, fixed[4].count(",") + 2, *places, *found)
        if fault != SOUND:
            cause = (
                f"it does not hold {counted(len(lines), 'sample')}"
                if fault == WRONG_WIDTH
                else f"the call of {quoted(lines[sample])} is not one of its alleles"
            )
            raise InputError(
                f"{file}, row {number}: {cause}. The file is damaged or cut short: copy or export it again."
            )
        block.size += 1
        about.append(
            (fixed[2], f"{fixed[0]}:{fixed[1]}", "" if fixed[4] == "." else fixed[4].upper(), fixed[3].upper())
        )
    if not parts:
        raise InputError(f"{file}: the VCF holds no {'records' if lines else 'samples'}. Export it with its genotypes.")
    parts[-1].close()
    dosages, ploidy = _dosages(file, lines, parts, ploidy, notes)
    names, spots, counted_alleles, others = zip(*about, strict=True)
    if several := sum("," in alleles for alleles in counted_alleles):
        notes.append(f"{file}: several ALT alleles at {counted(several, 'marker')}. They are counted together.")
    genotypes = Genotypes(
        lines, marker_names(file, names, spots, notes), dosages, ploidy, counted_alleles, others, spots
    )
    return reading_of(file, "VCF", genotypes, "columns", notes)


def _fixed_fields(line: bytes) -> tuple[list[str], int]:
    """And where the samples start."""
    fields = line.split(b"\t", FIXED_COLUMNS)
    return ([cell.decode(errors="replace") for cell in fields[:-1]], len(line) - len(fields[-1]))


def _dosages(
    file: str, lines: tuple[str, ...], parts: list[_Block], ploidy: int | None, notes: list[str]
) -> tuple[np.ndarray, int]:
    """Lines × markers. A homozygous call serves at any ploidy, and a heterozygous one only at its own."""
    lengths = np.sum([part.lengths for part in parts], axis=0)
    usual = int(lengths[2:].argmax()) + 2 if lengths[2:].any() else 2
    if ploidy not in (None, usual) and lengths[2:].any():
        raise InputError(f"{file}: its calls are of ploidy {usual}, and {ploidy} was given (--ploidy).")
    if not 1 <= (ploidy := ploidy or usual) <= MAX_PLOIDY:
        raise InputError(f"{file}: the ploidy would be {ploidy}, and must lie between 1 and {MAX_PLOIDY}.")
    if lengths[2:].sum() > lengths[ploidy]:
        n_other = np.sum(
            [((part.copies > 1) & (part.copies != ploidy) & (part.counts >= 0)).sum(axis=0) for part in parts], axis=0
        )
        n_usual = np.sum([((part.copies == ploidy) & (part.counts >= 0)).sum(axis=0) for part in parts], axis=0)
        refuse_mixed_ploidy(file, lines, n_other, n_usual)
    whole, start, n_unfit, n_doses = all(part.doses is None for part in parts), 0, 0, 0
    dosages = np.empty((parts[0].counts.shape[1], sum(part.size for part in parts)), np.int8 if whole else np.float32)
    while parts:
        part = parts.pop(0)
        values = part.counts.astype(dosages.dtype)
        absent = part.counts == NOT_CALLED
        if part.lengths[ploidy] < part.counts.size:
            other = (part.copies != ploidy) & (part.counts > 0)
            unfit = other & (part.counts < part.copies)
            values[other], absent, n_unfit = ploidy, absent | unfit, n_unfit + int(unfit.sum())
        np.copyto(values, MISSING if whole else np.nan, where=absent)
        if part.doses is not None:
            if (known := ~np.isnan(part.doses)).any() and np.nanmax(part.doses) > ploidy + OVERSHOOT:
                raise InputError(
                    f"{file}: DS reaches {np.nanmax(part.doses):g}, above the ploidy of {ploidy}. "
                    "Give the ploidy (--ploidy)."
                )
            values[known], n_doses = np.minimum(part.doses[known], ploidy), n_doses + int(known.sum())
        dosages[:, start : start + part.size], start = values.T, start + part.size
    if n_unfit:
        notes.append(f"{file}: {counted(n_unfit, 'heterozygous call')} not of ploidy {ploidy}, read as missing.")
    if n_doses:
        notes.append(f"{file}: DS stands in for {counted(n_doses, 'missing call')}.")
    return dosages, ploidy
