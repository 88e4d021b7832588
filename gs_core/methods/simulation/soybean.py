"""An inbred panel in haplotype blocks, with one planted block that moves five traits, and genes to find there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.methods.simulation.population import observe

N_CHROMOSOMES = 20
# The chromosome that carries the planted block.
PLANTED_ON = 19
# Subpopulations, which differ in their haplotype frequencies.
N_GROUPS = 5
N_QTL = 80
MISSING_CALLS = 0.01
SITES = ("East", "West")
# The mean, the genetic standard deviation, and the planted block's share of the genetic variance.
# The share's sign is the direction of the block's effect.
TRAITS = {
    "yield": (3800, 300, 0.3),
    "nodes": (17, 1.5, 0.25),
    "barren_nodes": (3.5, 0.6, -0.2),
    "fertile_nodes": (13.5, 1.4, 0.25),
    "pods": (45, 6, 0.2),
}
TERMS = {
    "GO:0048367": "shoot system development",
    "GO:0006412": "translation",
    "GO:0006952": "defense response",
    "GO:0015979": "photosynthesis",
    "GO:0055085": "transmembrane transport",
    "GO:0006468": "protein phosphorylation",
    "GO:0005975": "carbohydrate metabolic process",
    "GO:0006629": "lipid metabolic process",
}
# In base pairs.
MARKER_GAP = 25_000
BLOCK_GAP = 900_000
GENE_GAP = 60_000


@dataclass(frozen=True)
class SoybeanDemo:
    """A demo of an association panel, in which one haplotype block affects every trait."""

    title: str
    description: str
    n_lines: int = 227
    blocks_on_a_chromosome: int = 20

    def tables(self, seed: int = 1) -> dict[str, pd.DataFrame]:
        """Simulate the tables genotypes, map, phenotypes, true_values, genes (in the columns of GFF3) and terms.

        The map's column `planted` marks the markers of the planted block.
        """
        generator = np.random.default_rng(seed)
        lines = pd.Index([f"S{number:03}" for number in range(1, self.n_lines + 1)], name="line")
        groups = generator.integers(N_GROUPS, size=self.n_lines)
        calls = []
        haplotypes_by_block: list[np.ndarray] = []
        places = []
        for chromosome in range(1, N_CHROMOSOMES + 1):
            for slot in range(self.blocks_on_a_chromosome):
                block = len(haplotypes_by_block)
                alleles, haplotypes = _block(groups, generator)
                calls.append(2 * alleles[haplotypes])
                haplotypes_by_block.append(haplotypes)
                is_planted = chromosome == PLANTED_ON and slot == self.blocks_on_a_chromosome // 2
                for marker in range(alleles.shape[1]):
                    places.append((chromosome, (slot + 1) * BLOCK_GAP + marker * MARKER_GAP, is_planted, block))
        marker_map = pd.DataFrame(places, columns=["chromosome", "position", "planted", "block"])
        marker_map.insert(0, "marker", [f"Gm{row.chromosome:02}_{row.position}" for row in marker_map.itertuples()])
        genotypes = pd.DataFrame(np.hstack(calls), lines, marker_map["marker"].tolist())

        planted_block = marker_map.loc[marker_map["planted"], "block"].iloc[0]
        planted = _standardised(haplotypes_by_block[planted_block] == 0)
        truth = pd.DataFrame(index=lines)
        for trait, (_, _, share) in TRAITS.items():
            qtl_blocks = generator.choice(len(haplotypes_by_block), N_QTL)
            qtl_values = [generator.normal(size=4)[haplotypes_by_block[block]] for block in qtl_blocks]
            background = _standardised(np.sum(qtl_values, axis=0))
            truth[trait] = np.sign(share) * abs(share) ** 0.5 * planted + (1 - abs(share)) ** 0.5 * background

        trials = []
        for _ in SITES:
            records = {
                name: mean + sd * observe(truth[name], 0.55, generator) for name, (mean, sd, _) in TRAITS.items()
            }
            trials.append(pd.DataFrame(records))
        phenotypes = pd.concat(trials, keys=SITES, names=["location"]).round(2).reset_index()
        return {
            "genotypes": genotypes.mask(generator.random(genotypes.shape) < MISSING_CALLS).copy().reset_index(),
            "map": marker_map.drop(columns="block"),
            "phenotypes": phenotypes[["line", "location", *TRAITS]],
            "true_values": (truth * [sd for _, sd, _ in TRAITS.values()]).round(4).reset_index(),
            **_annotation(marker_map, generator),
        }


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _block(groups: np.ndarray, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Simulate a block of three or four haplotypes that arose by mutation alone, with frequencies by group.

    Returns the alleles, haplotypes × markers, and the number of the haplotype that each line carries.
    """
    n_haplotypes = generator.integers(3, 5)
    # A row for each branch of the genealogy: the haplotypes that inherit a mutation on it.
    branches = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0]])[:, :n_haplotypes]
    further_markers = generator.integers(4, size=generator.integers(1, 7))
    branch_of_marker = generator.permutation([0, 1, 2, 3, *further_markers])
    # At random, the counted allele is the mutant or the ancestral one.
    flipped = generator.integers(2, size=(len(branch_of_marker), 1))
    alleles = (branches[branch_of_marker] ^ flipped).T
    frequencies = generator.dirichlet(np.full(len(alleles), 4.0), N_GROUPS)[groups]
    # Draw each line's haplotype from its group's cumulative frequencies.
    haplotypes = (generator.random((len(groups), 1)) > frequencies.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return alleles, haplotypes


def _annotation(marker_map: pd.DataFrame, generator: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Simulate evenly spaced genes with a GO term each. Those at the planted block get the first, rare term."""
    starts = range(GENE_GAP, marker_map["position"].max() + BLOCK_GAP, GENE_GAP)
    places = pd.MultiIndex.from_product([range(1, N_CHROMOSOMES + 1), starts], names=["number", "start"])
    genes = places.to_frame(index=False)
    names = [f"Sim.{gene.number:02}G{gene.start // GENE_GAP:04}" for gene in genes.itertuples()]
    planted = marker_map.loc[marker_map["planted"], "position"]
    near = (genes["number"] == PLANTED_ON) & genes["start"].between(planted.min() - GENE_GAP, planted.max() + GENE_GAP)
    term_ids = list(TERMS)
    terms = pd.Series(generator.choice(term_ids, len(genes), p=[0.02] + [0.14] * 7))
    terms = terms.mask(near, term_ids[0])
    columns = {
        "chromosome": genes["number"].map("Gm{:02}".format),
        "source": "simulated",
        "type": "gene",
        "start": genes["start"],
        "end": genes["start"] + generator.integers(2000, 9000, len(genes)),
        "score": ".",
        "strand": generator.choice(["+", "-"], len(genes)),
        "phase": ".",
        "attributes": [f"ID={name};Note=simulated gene" for name in names],
    }
    return {
        "genes": pd.DataFrame(columns),
        "terms": pd.DataFrame({"gene": names, "term": terms, "name": terms.map(TERMS)}),
    }
