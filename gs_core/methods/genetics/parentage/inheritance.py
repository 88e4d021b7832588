"""The chances of a line's dosage given its parents', at any ploidy. Tables are indexed [line, mother, father]."""

from functools import cache

import numpy as np
import scipy

# The share of wrong calls that likelihoods allow for, for each pair of chromosome sets.
MISCALLED = 0.015
# A dosage is off by two this much less often than by one.
FURTHER_OFF = 0.3
# The inbreeding that stands for doubled haploids and recombinant inbred lines.
NEARLY_FIXED = 0.9


def _gametes(ploidy: int, size: int) -> np.ndarray:
    """Return the chance of each dosage in a gamete of `size` chromosomes, as parent's dosage × gamete's."""
    if size == 0:
        return np.ones((ploidy + 1, 1))
    return scipy.stats.hypergeom.pmf(np.arange(size + 1), ploidy, np.arange(ploidy + 1)[:, None], size)


@cache
def first_generation(ploidy: int) -> np.ndarray:
    """Return the chances for direct offspring, with random pairing and no double reduction.

    At an odd ploidy, either parent may give the larger gamete.
    """
    chances = np.zeros((ploidy + 1,) * 3)
    for size in (ploidy // 2, ploidy - ploidy // 2):
        for mother, egg in enumerate(_gametes(ploidy, size)):
            for father, pollen in enumerate(_gametes(ploidy, ploidy - size)):
                chances[:, mother, father] += np.convolve(egg, pollen) / 2
    return chances


def later_generation(ploidy: int, inbreeding: float) -> np.ndarray:
    """Return the chances for a descendant of the cross, which draws on the alleles of both parents alike."""
    dosages = np.arange(ploidy + 1)
    frequency = np.add.outer(dosages, dosages) / (2 * ploidy)
    chances = (1 - inbreeding) * scipy.stats.binom.pmf(dosages[:, None, None], ploidy, frequency)
    chances[0] += inbreeding * (1 - frequency)
    chances[ploidy] += inbreeding * frequency
    return chances


def backcross(ploidy: int) -> np.ndarray:
    """Return the chances for offspring of the mother and the cross's F1."""
    direct = first_generation(ploidy)
    return np.einsum("lmh,hmf->lmf", direct, direct)


@cache
def ruled_out(ploidy: int, *, direct: bool) -> np.ndarray:
    """Mark the Mendelian errors: in `direct` offspring, or else in any descendant of the cross."""
    return (first_generation(ploidy) if direct else later_generation(ploidy, 0)) == 0


def as_called(chances: np.ndarray) -> np.ndarray:
    """Blur the chances of true dosages, along the first axis, into those of calls."""
    dosages = np.arange(len(chances))
    distance = np.abs(np.subtract.outer(dosages, dosages))
    wrong = np.where(distance > 0, FURTHER_OFF**distance, 0)
    miscalled = MISCALLED * dosages[-1] / 2
    calls = (1 - miscalled) * np.eye(len(chances)) + miscalled * wrong / wrong.sum(axis=0)
    return np.tensordot(calls, chances, 1)


def heterozygosity(ploidy: int) -> np.ndarray:
    """Return, for each dosage, the chance that two of a line's chromosomes have different alleles."""
    dosages = np.arange(ploidy + 1)
    return 2 * dosages * (ploidy - dosages) / max(ploidy * (ploidy - 1), 1)


@cache
def trio_statistics(ploidy: int) -> dict[str, np.ndarray]:
    """Return what one marker adds to each statistic of a trio.

    `only_father` counts the markers where the father has an allele that the mother lacks, and `from_father` those of
    them at which the line has it. `opposed` counts the errors of the mother alone, in direct offspring.
    """
    line, mother, father = np.indices((ploidy + 1,) * 3)
    in_direct = ruled_out(ploidy, direct=True)
    in_later = ruled_out(ploidy, direct=False)
    only_father = np.isin(mother, (0, ploidy)) & (father != mother)
    only_mother = np.isin(father, (0, ploidy)) & (father != mother)
    statistics = {
        "markers": 1,
        "errors_direct": in_direct,
        "errors_later": in_later,
        "testable_direct": in_direct.any(axis=0),
        "testable_later": in_later.any(axis=0),
        "opposed": in_direct.all(axis=2, keepdims=True),
        "heterozygous": heterozygosity(ploidy)[line],
        "heterozygous_expected": np.tensordot(heterozygosity(ploidy), first_generation(ploidy), 1),
        "unlike_mother": line != mother,
        "unlike_father": line != father,
        "unlike_mother_expected": (first_generation(ploidy) * (line != mother)).sum(axis=0),
        "unlike_father_expected": (first_generation(ploidy) * (line != father)).sum(axis=0),
        "opposite": np.abs(mother - father) == ploidy,
        "only_father": only_father,
        "from_father": only_father & (line != mother),
        "only_mother": only_mother,
        "from_mother": only_mother & (line != father),
        "log_direct": np.log(as_called(first_generation(ploidy))),
        "log_f2": np.log(as_called(later_generation(ploidy, 0))),
        "log_to_mother": np.log(as_called(backcross(ploidy))),
        "log_to_father": np.log(as_called(backcross(ploidy))).transpose(0, 2, 1),
        "log_inbred": np.log(as_called(later_generation(ploidy, NEARLY_FIXED))),
    }
    return {name: np.broadcast_to(values, line.shape) for name, values in statistics.items()}
