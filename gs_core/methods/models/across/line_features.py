"""Lines as a few numbers each: components of their markers, of each region of the genome, and their groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from gs_core.domain.genotypes import blocks
from gs_core.domain.keys import natural_order
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.across.likeness import ADDITIVE, GAUSSIAN, LineLikeness
from gs_core.methods.models.contract import Inputs, State

COMPONENTS, LANDMARKS, CLUSTERS = 128, 1000, 12
REGIONS, MOST_REGIONS, REGION_COMPONENTS = 20, 60, 8


def leading(gram: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, with zeros for any that the matrix lacks, and their vectors over their roots."""
    values, vectors = (
        part[..., ::-1] for part in eigh(gram, subset_by_index=[max(len(gram) - most, 0), len(gram) - 1])
    )
    values = np.where(values > 1e-6 * max(values[0], 1e-9), values, 0)
    padding = most - len(values)
    return np.pad(values, (0, padding)), np.pad(
        vectors / np.sqrt(np.where(values > 0, values, np.inf)), ((0, 0), (0, padding))
    )


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return cdist(points, centres).argmin(axis=1)


def clusters(points: np.ndarray, most: int, seed: int) -> np.ndarray:
    """The centres of at most this many clusters, by k-means from points drawn at random."""
    from sklearn.cluster import KMeans

    drawn = points[np.random.default_rng(seed).permutation(len(points))[:most]]
    # Lines with one genotype would start two clusters at one point.
    _, first_copies = np.unique(drawn, axis=0, return_index=True)
    starts = drawn[np.sort(first_copies)]
    return KMeans(len(starts), init=starts, n_init=1, max_iter=20, tol=0).fit(points).cluster_centers_


@dataclass(frozen=True, eq=False)
class LineFeatures:
    """Components are those of the additive and Gaussian kernels together, learned on a sample of `landmarks`.

    Without markers, each training line has a code of its own, and a new line has none.
    """

    likeness: LineLikeness
    region_names: list[str]
    maturity_groups: list[str]
    arrays: dict[str, np.ndarray]

    @classmethod
    def learn(cls, likeness: LineLikeness, inputs: Inputs, seed: int, *, by_region: bool) -> "LineFeatures":
        names, generator, region_names = likeness.names, np.random.default_rng(seed), list[str]()
        landmarks = np.sort(generator.permutation(len(names))[:LANDMARKS])
        if likeness.markers is None:
            codes = np.linalg.qr(generator.normal(size=(len(names), min(len(names), 4 * COMPONENTS))))[0]
            arrays = {"codes": codes * np.sqrt(len(codes) / codes.shape[1])}
        else:
            sample = likeness.markers.matrix.select(names[landmarks])
            kernel = _kernel(likeness, sample, landmarks)
            centre = kernel.mean(axis=0)
            values, projection = leading(
                kernel - centre - centre[:, None] + centre.mean(), min(COMPONENTS, len(kernel))
            )
            arrays = {
                "landmarks": landmarks,
                "centre": centre,
                "projection": projection / np.sqrt(values.sum() / len(kernel) or 1),
            }
            if by_region:
                regions, region_names = _regions(sample, inputs.marker_map)
                arrays |= _region_components(sample, regions)
        groups = sorted(set(inputs.maturity_groups.reindex(names).dropna()) - {""})
        features = cls(likeness, region_names, groups, arrays)
        if likeness.markers is not None:
            arrays["clusters"] = clusters(features.components(names[landmarks], inputs), CLUSTERS, seed)
        return features

    def components(self, names: pd.Index, inputs: Inputs) -> np.ndarray:
        """Lines × components, whose squares add up to about 1."""
        arrays, markers = self.arrays, self.likeness.rows_for(names, inputs)
        if markers is None:
            at = self.likeness.names.get_indexer(names)
            return arrays["codes"][at] * (at >= 0)[:, None]
        parts = list(blocks(len(markers), len(self.likeness.names)))
        if not parts:
            return np.empty((0, arrays["projection"].shape[1]))
        return np.vstack(
            [
                (_kernel(self.likeness, markers[p], arrays["landmarks"]) - arrays["centre"]) @ arrays["projection"]
                for p in parts
            ]
        )

    def regions(self, names: pd.Index, inputs: Inputs) -> np.ndarray:
        """Lines × regions × components."""
        found, markers = (
            np.zeros((len(names), len(self.region_names), REGION_COMPONENTS)),
            self.likeness.rows_for(names, inputs),
        )
        if markers is not None and self.region_names and len(names):
            for part, block in markers.centred_blocks():
                regions, weights = self.arrays["regions"][part], self.arrays["region_weights"][part]
                for region in np.unique(regions):
                    found[:, region] += block[:, regions == region] @ weights[regions == region]
            found -= self.arrays["region_centres"]
        return found

    def groups(self, names: pd.Index, components: np.ndarray, inputs: Inputs) -> np.ndarray:
        """Indicators of cluster and maturity group. Without markers, a line's own code stands for its cluster."""
        centres = self.arrays.get("clusters")
        own = components if centres is None else np.eye(len(centres))[nearest(components, centres)]
        maturity = inputs.maturity_groups.reindex(names).to_numpy(object)[:, None] == np.array(
            self.maturity_groups, object
        )
        return np.hstack([own, maturity])

    def state(self) -> State:
        facts = {"region_names": self.region_names, "maturity_groups": self.maturity_groups}
        return State(facts, {f"lines.{name}": array for name, array in self.arrays.items()})

    @classmethod
    def restore(cls, likeness: LineLikeness, state: State) -> "LineFeatures":
        return cls(likeness, state.facts["region_names"], state.facts["maturity_groups"], state.arrays_under("lines."))


def _kernel(likeness: LineLikeness, lines: MarkerRows, landmarks: np.ndarray) -> np.ndarray:
    return (likeness.kernel(ADDITIVE, lines)[:, landmarks] + likeness.kernel(GAUSSIAN, lines)[:, landmarks]).astype(
        float
    )


def _regions(lines: MarkerRows, marker_map: pd.DataFrame | None) -> tuple[np.ndarray, list[str]]:
    """Each marker's region, and the regions' names. Chromosomes are cut into parts with equally many markers."""
    markers = pd.Index(lines.matrix.panel.markers)
    if marker_map is None:
        regions = np.arange(len(markers)) * min(REGIONS, len(markers)) // len(markers)
        return regions, [f"{part[0]} to {part[-1]}" for part in markers.groupby(regions).values()]
    places = marker_map.reindex(markers).reset_index(drop=True)
    chromosomes = sorted(places["chromosome"].value_counts().index[: MOST_REGIONS - 1], key=natural_order)
    regions, names = np.full(len(markers), -1), list[str]()
    for chromosome in chromosomes:
        ordered = places.loc[places["chromosome"] == chromosome, "position"].sort_values(kind="stable").index
        parts = np.array_split(ordered.to_numpy(), min(max(round(REGIONS / len(chromosomes)), 1), len(ordered)))
        for at, part in enumerate(parts, start=1):
            regions[part] = len(names)
            names.append(f"{chromosome} ({at} of {len(parts)})" if parts[1:] else chromosome)
    return np.where(regions < 0, len(names), regions), names + ["unplaced"] * bool((regions < 0).any())


def _region_components(lines: MarkerRows, regions: np.ndarray) -> dict[str, np.ndarray]:
    dosages = lines.centred()
    means = dosages.mean(axis=0)
    dosages -= means
    weights, total = np.zeros((len(regions), REGION_COMPONENTS)), 0.0
    for region in np.unique(regions):
        block = dosages[:, regions == region].astype(float)
        wide = block.shape[1] > len(block)
        values, vectors = leading(block @ block.T if wide else block.T @ block, REGION_COMPONENTS)
        weights[regions == region], total = (
            block.T @ vectors if wide else vectors * np.sqrt(values),
            total + values.sum(),
        )
    weights /= np.sqrt(total / len(lines) or 1)
    centres = np.array([means[regions == region] @ weights[regions == region] for region in np.unique(regions)])
    return {"regions": regions, "region_weights": weights, "region_centres": centres}
