"""An inbred panel in haplotype blocks, with one planted block that moves five traits, and genes to find there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.methods.simulation.population import observe

N_CHROMOSOMES, PLANTED_ON, N_GROUPS, N_QTL, MISSING_CALLS, SITES = 20, 19, 5, 80, 0.01, ("East", "West")
# The mean, the genetic standard deviation, and the planted block's share of the genetic variance.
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
MARKER_GAP, BLOCK_GAP, GENE_GAP = 25_000, 900_000, 60_000


@dataclass(frozen=True)
class SoybeanDemo:
    title: str
    description: str
    n_lines: int = 227
    blocks_on_a_chromosome: int = 20

    def tables(self, seed: int = 1) -> dict[str, pd.DataFrame]:
        """genotypes, map, phenotypes, true_values, genes in the columns of GFF3, and terms. The map marks the block."""
        generator = np.random.default_rng(seed)
        lines = pd.Index([f"S{at + 1:03}" for at in range(self.n_lines)], name="line")
        groups, calls, carried, places = generator.integers(N_GROUPS, size=self.n_lines), [], [], []
        for chromosome in range(1, N_CHROMOSOMES + 1):
            for at in range(self.blocks_on_a_chromosome):
                alleles, own = _block(groups, generator)
                calls.append(2 * alleles[own])
                carried.append(own)
                is_planted = chromosome == PLANTED_ON and at == self.blocks_on_a_chromosome // 2
                places += [
                    (chromosome, (at + 1) * BLOCK_GAP + step * MARKER_GAP, is_planted, len(calls) - 1)
                    for step in range(alleles.shape[1])
                ]
        where = pd.DataFrame(places, columns=["chromosome", "position", "planted", "block"])
        where.insert(0, "marker", [f"Gm{own.chromosome:02}_{own.position}" for own in where.itertuples()])
        genotypes = pd.DataFrame(np.hstack(calls), lines, where["marker"].tolist())
        planted = _standard(carried[where.loc[where["planted"], "block"].iloc[0]] == 0)
        truth = pd.DataFrame(index=lines)
        for trait, (_, _, share) in TRAITS.items():
            background = np.sum(
                [generator.normal(size=4)[carried[at]] for at in generator.choice(len(carried), N_QTL)], axis=0
            )
            truth[trait] = np.sign(share) * abs(share) ** 0.5 * planted + (1 - abs(share)) ** 0.5 * _standard(
                background
            )
        trials = [
            pd.DataFrame(
                {name: mean + sd * observe(truth[name], 0.55, generator) for name, (mean, sd, _) in TRAITS.items()}
            )
            for _ in SITES
        ]
        return {
            "genotypes": genotypes.mask(generator.random(genotypes.shape) < MISSING_CALLS).copy().reset_index(),
            "map": where.drop(columns="block"),
            "phenotypes": pd.concat(trials, keys=SITES, names=["location"])
            .round(2)
            .reset_index()
            .iloc[:, [1, 0, *range(2, 7)]],
            "true_values": (truth * [sd for _, sd, _ in TRAITS.values()]).round(4).reset_index(),
            **_annotation(where, generator),
        }


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _block(groups: np.ndarray, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Three or four haplotypes that arose by mutation alone, and each line's, at frequencies that differ by group."""
    branches = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0]])[:, : generator.integers(3, 5)]
    chosen = generator.permutation([0, 1, 2, 3, *generator.integers(4, size=generator.integers(1, 7))])
    alleles = (branches[chosen] ^ generator.integers(2, size=(len(chosen), 1))).T
    frequencies = generator.dirichlet(np.full(len(alleles), 4.0), N_GROUPS)[groups]
    return alleles, (generator.random((len(groups), 1)) > frequencies.cumsum(axis=1)[:, :-1]).sum(axis=1)


def _annotation(where: pd.DataFrame, generator: np.random.Generator) -> dict[str, pd.DataFrame]:
    starts = range(GENE_GAP, where["position"].max() + BLOCK_GAP, GENE_GAP)
    genes = pd.MultiIndex.from_product([range(1, N_CHROMOSOMES + 1), starts], names=["number", "start"]).to_frame(
        index=False
    )
    names = [f"Sim.{own.number:02}G{own.start // GENE_GAP:04}" for own in genes.itertuples()]
    planted = where.loc[where["planted"], "position"]
    near = (genes["number"] == PLANTED_ON) & genes["start"].between(planted.min() - GENE_GAP, planted.max() + GENE_GAP)
    terms = pd.Series(generator.choice(list(TERMS), len(genes), p=[0.02, *[0.14] * 7])).mask(near, next(iter(TERMS)))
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
