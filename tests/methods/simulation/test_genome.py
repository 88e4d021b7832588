import numpy as np
import pytest

from gs_core.methods.simulation.demos import DEMOS
from gs_core.methods.simulation.genome import Genome, founders, gametes

GENOME = Genome(np.array([1, 1, 1, 2]), np.array([0.0, 10, 60, 0]))


def test_recombination_follows_haldane_and_chromosomes_assort_freely():
    drawn = gametes(np.array([[0] * 4, [1] * 4]), 40_000, GENOME, np.random.default_rng(0))[:, 0]
    expected = [0, (1 - np.exp(-0.2)) / 2, (1 - np.exp(-1.2)) / 2, 0.5]
    assert (drawn != drawn[:, :1]).mean(axis=0) == pytest.approx(expected, abs=0.01)


def test_a_duplex_tetraploid_segregates_one_four_one():
    doses = gametes(np.repeat([[1], [1], [0], [0]], 4, axis=1), 30_000, GENOME, np.random.default_rng(0)).sum(axis=1)
    assert np.bincount(doses[:, 1]) / 30_000 == pytest.approx([1 / 6, 4 / 6, 1 / 6], abs=0.01)


def test_linkage_disequilibrium_fades_with_distance():
    generator = np.random.default_rng(0)
    haplotypes = founders(Genome.random(1, 300, 100, generator), 300, 2, generator)[:, 0]
    r2 = np.corrcoef(haplotypes[:, haplotypes.std(axis=0) > 0].T) ** 2
    assert np.diagonal(r2, 1).mean() > 5 * np.diagonal(r2, 150).mean()


@pytest.mark.parametrize("demo", [DEMOS["inbred"], DEMOS["tetraploid"]], ids=lambda demo: demo.title)
def test_a_demo_is_seeded_and_has_its_stated_heritability(demo):
    tables, trait = demo.tables(), demo.traits[0]
    assert tables["phenotypes"].equals(demo.tables()["phenotypes"])
    site = tables["phenotypes"].query("location == @demo.sites[0]").set_index("line")[trait.name]
    r = site.corr(tables["true_values"].set_index("line")[trait.name])
    assert r**2 == pytest.approx(trait.heritability, abs=0.1)
