"""Crosses that are yet to be genotyped: what segregates in them, and how well a panel would impute their progeny."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gs_core.domain.messages import phrase
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.accuracy import centred_correlation
from gs_core.methods.imputation.anchors import Anchors
from gs_core.methods.imputation.family import FamilyModel
from gs_core.methods.imputation.panel_choice import Meioses
from gs_core.methods.imputation.templates import Templates

Offspring = Literal["dh", "ril", "f2", "f1"]
OFFSPRING: dict[Offspring, str] = {
    "dh": phrase("Doubled haploids"),
    "ril": phrase("Recombinant inbred lines"),
    "f2": phrase("F2 plants"),
    "f1": phrase("F1s of heterozygous parents"),
}
# The origins at two places d morgans apart correlate exp(−rate × d). For RILs that is an approximation.
ONE_MEIOSIS = 2.0
SELFED = 3.5
# The accuracy is simulated on this many progeny of each cross, whose calls are wrong and missing at these rates.
PROGENY = 30
WRONG_CALLS = 0.005
MISSING_CALLS = 0.03
SCORED_MARKERS = 3000
OPPOSITE = 0.9


@dataclass(frozen=True, eq=False)
class PlannedCrosses:
    """Crosses, as pairs of the owners of the `templates`, which have no gaps. All give one kind of `offspring`."""

    templates: Templates
    pairs: list[tuple[int, int]]
    offspring: Offspring
    linkage: Linkage

    @property
    def _rate(self) -> float:
        return SELFED if self.offspring == "ril" else ONE_MEIOSIS

    def _haplotypes(self, parent: int) -> np.ndarray:
        return self.templates.alleles[self.templates.owners == parent]

    def _is_heterozygous(self, parent: int) -> np.ndarray:
        """Mark a parent's heterozygous markers. An inbred parent's few such calls do not count."""
        haplotypes = self._haplotypes(parent)
        return (np.abs(haplotypes.sum(axis=0) - 1) < 0.25) & (len(haplotypes) == 2)

    def _differences(self, pair: tuple[int, int]) -> np.ndarray:
        """Give the difference between two parents' allele frequencies, which is 1 for opposite homozygotes."""
        mother, father = (self._haplotypes(parent).mean(axis=0) for parent in pair)
        return np.abs(mother - father)

    def segregates(self, pair: tuple[int, int]) -> np.ndarray:
        """Mark the markers at which a cross's progeny differ."""
        within_parents = self._is_heterozygous(pair[0]) | self._is_heterozygous(pair[1])
        return within_parents if self.offspring == "f1" else within_parents | (self._differences(pair) > OPPOSITE)

    def meioses(self) -> Meioses:
        """List the meioses of each heterozygous parent and, unless the progeny are F1s, those of each cross's F1."""
        informs = []
        variances = []
        rates = []
        parents, n_crosses = np.unique(self.pairs, return_counts=True)
        for parent, count in zip(parents, n_crosses, strict=True):
            is_heterozygous = self._is_heterozygous(parent)
            if is_heterozygous.any():
                informs.append(is_heterozygous)
                variances.append(count * is_heterozygous / 4)
                rates.append(ONE_MEIOSIS)
        for pair in self.pairs if self.offspring != "f1" else ():
            informs.append(self._differences(pair) > OPPOSITE)
            variances.append(self._differences(pair) ** 2)
            rates.append(self._rate)
        shape = (len(rates), len(self.linkage.order))
        return Meioses(
            np.array(informs, bool).reshape(shape), np.array(variances, np.float32).reshape(shape), np.array(rates)
        )

    def accuracy(self, pair: tuple[int, int], panel: np.ndarray) -> float | None:
        """Simulate progeny of a cross, impute them from the `panel`'s columns, and correlate that with the truth.

        The same progeny serve every panel. Where a parent's phase is in doubt, the true one is drawn at random, and is
        known only at the panel's markers. None if nothing segregates outside the panel.
        """
        generator = np.random.default_rng(pair)
        believed = [self._haplotypes(parent) for parent in pair]
        true = [_drawn(haplotypes, generator) for haplotypes in believed]
        truth = np.array([self._progeny(true[0], true[1], generator) for _ in range(PROGENY)], np.float32)

        is_typed = np.isin(np.arange(truth.shape[1]), panel)
        calls = np.where(generator.random(truth.shape) < WRONG_CALLS, generator.integers(3, size=truth.shape), truth)
        calls = np.where(is_typed & (generator.random(truth.shape) > MISSING_CALLS), calls, np.nan).astype(np.float32)
        is_scored = np.zeros(len(is_typed), bool)
        is_scored[self.linkage.order[spread_over(len(is_typed), SCORED_MARKERS)]] = True
        anchors = Anchors.of(self.linkage, is_typed | is_scored, is_typed)
        alleles = np.where(is_typed, np.vstack(true), np.vstack(believed)).astype(np.float32)
        learned = FamilyModel.learned(anchors, alleles.take(anchors.columns, axis=1), calls)
        model = FamilyModel(anchors, learned.alleles, learned.prior, learned.errors, self._rate)
        hidden = np.where(is_typed, np.nan, truth)[:, anchors.columns]
        return centred_correlation(model.estimate(calls).dosages, hidden, np.full(PROGENY, "family"))

    def _progeny(self, mother: np.ndarray, father: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """Simulate one offspring's dosages from its parents' haplotypes."""
        f1 = np.array([self._gamete(parent, generator) for parent in (mother, father)])
        if self.offspring == "f1":
            return f1.sum(axis=0)
        if self.offspring == "f2":
            return self._gamete(f1, generator) + self._gamete(f1, generator)
        return 2 * self._gamete(f1, generator, selfed=self.offspring == "ril")

    def _gamete(self, haplotypes: np.ndarray, generator: np.random.Generator, *, selfed: bool = False) -> np.ndarray:
        """Simulate a gamete by Haldane's map function or, if `selfed`, the haplotype of a line selfed to fixation."""
        if len(haplotypes) == 1:
            return haplotypes[0]
        r = -np.expm1(-2 * self.linkage.gaps) / 2
        changes = generator.random(len(r)) < (2 * r / (1 + 2 * r) if selfed else r)
        from_second = np.empty(len(r), bool)
        from_second[self.linkage.order] = np.cumsum(changes) % 2 == 1
        return np.where(from_second, haplotypes[1], haplotypes[0])


def _drawn(haplotypes: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Draw whole alleles from their chances. A heterozygous call stays heterozygous."""
    draws = generator.random(haplotypes.shape[1])
    return (np.array([draws, 1 - draws])[: len(haplotypes)] < haplotypes).astype(np.int8)
