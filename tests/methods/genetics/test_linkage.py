import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gs_core.domain.genotypes import Genotypes, as_stored
from gs_core.methods.genetics.haplotypes import find_haplotypes
from gs_core.methods.genetics.ld import Mapped, decay, tag_markers
from gs_core.methods.genetics.ld_blocks import BlockRules, find_blocks
from gs_core.methods.simulation.genome import Genome, founders
from tests.support import missing
from tests.writers import vcf, with_letters


def mapped(calls, chromosomes=1, ploidy=2):
    names = tuple(f"m{at}" for at in range(calls.shape[1]))
    places = pd.DataFrame({"chromosome": chromosomes, "position": 1000.0 * np.arange(len(names))}, list(names))
    genotypes = Genotypes(tuple(map(str, range(len(calls)))), names, as_stored(calls.astype(np.float32)), ploidy)
    return Mapped.of(genotypes, names, places.astype({"chromosome": str}))


def simulated(seed, n_lines=70, n_markers=40, ploidy=2):
    generator = np.random.default_rng(seed)
    genome = Genome.random(2, n_markers, 3, generator)
    calls = founders(genome, n_lines, ploidy, generator, n_ancestors=4).sum(axis=1).astype(float)
    calls[generator.random(calls.shape) < 0.05] = np.nan
    return calls, mapped(calls, genome.chromosomes, ploidy)


@given(st.lists(st.integers(0, 12), min_size=9, max_size=9))
def test_em_finds_the_highest_likelihood_on_a_fine_grid(counts):
    calls = np.repeat([[x, y] for x in range(3) for y in range(3)], counts, axis=0)
    if not len(calls) or not ((p := calls.mean(axis=0) / 2).min() > 0 and p.max() < 1):
        return
    both = np.linspace(max(p.sum() - 1, 0), p.min(), 20_001)
    haplotypes = np.array([[1 - p.sum() + both, p[1] - both], [p[0] - both, both]]).clip(0)
    chances = np.zeros((3, 3, len(both)))
    for a, b, c, d in np.ndindex(2, 2, 2, 2):
        chances[a + c, b + d] += haplotypes[a, b] * haplotypes[c, d]
    likelihood = np.array(counts) @ np.log(chances.reshape(9, -1) + 1e-300)
    r2 = (both - p.prod()) ** 2 / np.prod(p * (1 - p))
    found = mapped(calls).between(np.array([0]), np.array([1]))["r2"].item()
    assert likelihood[np.abs(r2 - found) < 1e-3].max() > likelihood.max() - 1e-4


def test_ld_agrees_with_plink_on_the_barley(shared, tmp_path):
    if not (plink := shutil.which("plink1.9")):
        missing("plink1.9 is not on PATH")
    calls = pd.read_csv(shared / "data/barley_s2met/genotypes.csv.gz", index_col=0).iloc[:, :700]
    (tmp_path / "calls.vcf").write_bytes(vcf(with_letters(calls)).whole())
    for flags in ("--vcf calls.vcf --double-id --make-bed", "--bfile out --r2 dprime inter-chr --ld-window-r2 0"):
        subprocess.run(
            [plink, *flags.split(), "--allow-extra-chr", "--silent", "--out", "out"], cwd=tmp_path, check=True
        )
    theirs = pd.read_csv(tmp_path / "out.ld", sep=r"\s+")
    ours = mapped(calls.to_numpy()).between(*(calls.columns.get_indexer(theirs[side]) for side in ("SNP_A", "SNP_B")))
    assert (
        len(theirs) > 200_000
        and np.abs(ours[["r2", "d_prime"]].to_numpy() - theirs[["R2", "DP"]].to_numpy()).max() < 1e-3
    )


def test_polyploid_r2_is_the_squared_correlation_of_dosages():
    calls, markers = simulated(0, ploidy=4)
    firsts, seconds = np.triu_indices(calls.shape[1], 1)
    expected = pd.DataFrame(calls).corr().to_numpy()[firsts, seconds] ** 2
    assert markers.between(firsts, seconds)["r2"].to_numpy() == pytest.approx(expected, nan_ok=True)


def every_pair(markers, measure):
    n = len(markers.places)
    return markers.between(*np.indices((n, n)).reshape(2, -1))[measure].to_numpy().reshape(n, n)


@given(st.integers(0, 1000), st.sampled_from([0.5, 0.8, 0.95]), st.sampled_from([0.01, 0.05, 1.0]))
def test_the_spine_is_that_of_trying_every_span(seed, least, most):
    _, markers = simulated(seed)
    strong, recombinants = every_pair(markers, "d_prime") >= least - 1e-9, every_pair(markers, "recombinants")
    chromosomes, spans, first = markers.places["chromosome"].to_numpy(), [], 0
    while first < len(strong):
        lasts = [
            last
            for last in range(first + 1, len(strong))
            if chromosomes[last] == chromosomes[first]
            and recombinants[first, last] <= most + 1e-9
            and strong[first, first + 1 : last + 1].all()
            and strong[first:last, last].all()
        ]
        spans += [(f"m{first}", f"m{last}") for last in lasts[-1:]]
        first = max(lasts, default=first) + 1
    found = find_blocks(markers, BlockRules("spine", least, most))
    assert list(zip(found["first_marker"], found["last_marker"], strict=True)) == spans and found["block"].is_unique


def test_windows_stop_at_a_chromosomes_end():
    assert find_blocks(simulated(0)[1], BlockRules("windows", window=8))["n_markers"].tolist() == [8, 8, 4] * 2


@given(st.integers(0, 1000))
def test_tags_are_the_greedy_cover(seed):
    _, markers = simulated(seed)
    chromosomes = markers.places["chromosome"].to_numpy()
    covers = (every_pair(markers, "r2") >= 0.8 - 1e-9) & (chromosomes[:, None] == chromosomes) | np.eye(40, dtype=bool)
    tags, untagged = [], np.ones(40, bool)
    while untagged.any():
        tags.append(int((covers & untagged).sum(axis=1).argmax()))
        untagged &= ~covers[tags[-1]]
    assert tag_markers(markers, 0.8).tolist() == sorted(tags)


def test_ld_decays_with_distance():
    generator = np.random.default_rng(0)
    found = decay(mapped(founders(Genome.random(1, 300, 100, generator), 200, 2, generator).sum(axis=1)))
    assert found["distance"].is_monotonic_increasing and found["r2"].iloc[0] > 4 * found["r2"].iloc[-1]


@pytest.mark.parametrize("inbred", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_copies_of_haplotypes_come_back_from_unphased_calls_with_gaps(inbred, seed):
    generator = np.random.default_rng(seed)
    alleles, carried = (
        generator.integers(2, size=(5, 14)),
        generator.choice(5, (300, 2), p=[0.35, 0.25, 0.2, 0.12, 0.08]),
    )
    carried = carried[:, [0, 0]] if inbred else carried
    calls = np.where(generator.random((300, 14)) < 0.08, np.nan, alleles[carried].sum(axis=1))
    found = find_haplotypes(calls)
    same = (found.alleles[:, None] == alleles).all(axis=2)
    assert same.any(axis=0).all() and np.abs(found.copies(calls) @ same - np.eye(5)[carried].sum(axis=1)).mean() < 0.01


def test_a_lines_copies_do_not_depend_on_the_lines_beside_it():
    inbreds = 2.0 * np.repeat([[0, 0, 0], [0, 1, 1], [1, 1, 0]], [20, 10, 10], axis=0)
    found, partly_called, hybrid = find_haplotypes(inbreds), [np.nan, 2, np.nan], [0, 1, 1]
    assert found.copies(np.array([partly_called]))[0] == pytest.approx(
        found.copies(np.array([partly_called, hybrid]))[0]
    )
    assert found.inbred and not find_haplotypes(np.vstack([inbreds, [hybrid] * 20])).inbred
