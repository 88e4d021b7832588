"""Designs a cheap panel for some parents, and simulates how well their progeny would be imputed from it."""

from functools import partial

import numpy as np
import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import START, Files, GenotypeSet, haplotypes_of, load_genotype_set
from gs_core.features.imputation.panel_result import PanelResult, PanelSummary
from gs_core.features.imputation.panel_spec import PANEL_SIZES, PanelSpec, checked_crosses
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.qc import marker_statistics
from gs_core.methods.imputation.imputer import Imputer
from gs_core.methods.imputation.panel_choice import chosen_markers
from gs_core.methods.imputation.planned_crosses import Offspring, PlannedCrosses

# The panel is chosen for a sample of this many crosses, and its accuracy is simulated in this many of those.
DESIGNED_CROSSES = 200
SIMULATED_CROSSES = 30
OTHER_SIZES = (0.25, 0.5, 2)
# A marker's gain is multiplied by its call rate among the parents to this power, since a poor assay will fail again.
CALL_RATE_POWER = 2


def panel_cost(spec: PanelSpec, files: Files) -> Cost:
    """Estimate the cost of the design. The rates are for two cores."""
    loaded = load_genotype_set(spec.data, files)
    n_crosses = len(checked_crosses(spec, loaded))
    n_markers = len(loaded.genotypes.markers)
    n_designed = min(n_crosses, DESIGNED_CROSSES)
    choosing = 4 + spec.size * (2e-3 + 6e-9 * n_designed * n_markers)
    simulating = min(n_crosses, SIMULATED_CROSSES) * (0.25 + 3e-5 * n_markers)
    n_bytes = loaded.genotypes.dosages.nbytes + 20 * (n_designed + len(spec.parents)) * n_markers
    return START + Cost(choosing + simulating + 2e-8 * loaded.genotypes.dosages.size, 0.4 + n_bytes / GIGABYTE)


def run_panel_design(spec: PanelSpec, files: Files, monitor: Monitor | None = None) -> PanelResult:
    """Choose the markers, and simulate the accuracy with them, with evenly spread ones, and with fewer and more."""
    monitor = monitor or Monitor()
    loaded = load_genotype_set(spec.data, files)
    genotypes = loaded.genotypes
    crosses = checked_crosses(spec, loaded)
    monitor.progress(0.02, Message("stage.reading_parents_haplotypes"))
    imputer = Imputer(genotypes, loaded.linkage(), loaded.pedigree, partial(haplotypes_of, data=spec.data, files=files))
    if not imputer.by_haplotypes.any():
        raise InputError(Message("panel_design.map_contradicted"))
    planned = _planned(spec, crosses, imputer)
    meioses = planned.meioses()
    if not meioses.informs[:, planned.linkage.placed].any():
        raise InputError(Message("panel_design.nothing_segregates"))
    call_rates = 1 - marker_statistics(genotypes.select(spec.parents))["missing"].to_numpy()
    quality = call_rates**CALL_RATE_POWER
    is_required = pd.Index(genotypes.markers).isin(spec.required)

    simulated = planned.pairs[:SIMULATED_CROSSES]
    others = (round(spec.size * factor) for factor in OTHER_SIZES)
    sizes = [spec.size, *(size for size in others if max(PANEL_SIZES[0], is_required.sum()) <= size <= PANEL_SIZES[1])]
    panels = []
    accuracies = []
    for done, size in enumerate(sizes, start=1):
        monitor.progress(done / (len(sizes) + 2), Message("stage.trying_panel", size=size))
        panels.append(chosen_markers(meioses, planned.linkage, quality, size, is_required))
        accuracies.append(_accuracies(planned, simulated, panels[-1]))
    monitor.progress(0.9, Message("stage.trying_evenly_spread_markers"))
    panel = panels[0]
    evenly = _accuracies(planned, simulated, _evenly_spread(planned, len(panel)))

    notes = [*loaded.notes, *imputer.notes]
    if len(panel) < spec.size:
        notes.append(Message("panel_design.too_few_informative", count=len(panel)))
    summary = PanelSummary(
        spec=spec,
        offspring=planned.offspring,
        crosses=len(crosses),
        accuracy=float(accuracies[0].mean()),
        evenly_spread=float(evenly.mean()),
        notes=tuple(notes),
    )
    segregates = np.array([planned.segregates(pair)[panel] for pair in planned.pairs])
    by_cross = pd.DataFrame(np.array(genotypes.lines)[np.array(simulated)], columns=["mother", "father"])
    by_cross = by_cross.assign(informative=segregates[: len(simulated)].sum(axis=1), accuracy=accuracies[0])
    by_size = pd.DataFrame({"markers": map(len, panels), "accuracy": np.mean(accuracies, axis=1)})
    return PanelResult(
        summary=summary,
        markers=_marker_table(loaded, panel).assign(segregating=segregates.mean(axis=0), required=is_required[panel]),
        crosses=by_cross.sort_values("accuracy", ignore_index=True),
        sizes=by_size.drop_duplicates("markers").sort_values("markers", ignore_index=True),
    )


def _planned(spec: PanelSpec, crosses: list[tuple[str, str]], imputer: Imputer) -> PlannedCrosses:
    """Give a sample of the crosses, in random order, with their parents' haplotypes."""
    genotypes = imputer.genotypes
    sample = np.random.default_rng(0).permutation(len(crosses))[:DESIGNED_CROSSES]
    mothers, fathers = (genotypes.rows_of(crosses[cross][side] for cross in sample).tolist() for side in (0, 1))
    rows = np.union1d(mothers, fathers)
    templates = imputer.from_parents.templates_of(rows)
    by_parents: Offspring = "f1" if len(templates.owners) > 1.5 * len(rows) else "dh"
    return PlannedCrosses(
        templates, list(zip(mothers, fathers, strict=True)), spec.offspring or by_parents, imputer.linkage
    )


def _accuracies(planned: PlannedCrosses, pairs: list[tuple[int, int]], panel: np.ndarray) -> np.ndarray:
    """Simulate each cross's accuracy. It is 1 if the panel has all that segregates."""
    found = (planned.accuracy(pair, panel) for pair in pairs)
    return np.array([1.0 if accuracy is None else accuracy for accuracy in found])


def _evenly_spread(planned: PlannedCrosses, size: int) -> np.ndarray:
    """Take the columns of this many markers at even steps through the map, among those that vary in the parents."""
    alleles = planned.templates.alleles
    varies = (np.abs(alleles.mean(axis=0) - 0.5) < 0.499) & planned.linkage.placed
    columns = planned.linkage.order[varies[planned.linkage.order]]
    return columns[spread_over(len(columns), size)]


def _marker_table(loaded: GenotypeSet, columns: np.ndarray) -> pd.DataFrame:
    """Give these markers' names, their places as the map has them, and their alleles."""
    assert loaded.marker_map is not None
    genotypes = loaded.genotypes
    alleles = {"counted_allele": genotypes.counted_alleles or "", "other_allele": genotypes.other_alleles or ""}
    markers = pd.DataFrame({"marker": genotypes.markers, **alleles}).iloc[columns]
    markers = markers.join(loaded.marker_map[["chromosome", "position"]], on="marker").fillna({"chromosome": ""})
    return markers[["marker", "chromosome", "position", *alleles]].reset_index(drop=True)
