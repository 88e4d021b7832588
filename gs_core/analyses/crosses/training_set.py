"""Which lines to phenotype next, beside random sets of the same size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.analyses.dataset import Dataset, load_dataset
from gs_core.analyses.files import DataSpec, Files
from gs_core.analyses.outcome import Outcome, provenance
from gs_core.analyses.prediction.plan import line_table
from gs_core.data.context import Context, Monitor
from gs_core.data.errors import InputError, counted
from gs_core.data.phenotypes import CANDIDATE
from gs_core.models.contract import Inputs
from gs_core.selection.crosses.training_set import Design

MAX_SIZE, MAX_CANDIDATES, MAX_LINES, RANDOM_SETS = 1000, 6000, 10_000, 50


@dataclass(frozen=True)
class TrainingSetSpec:
    """Lines with records of `trait` are already trained on; without it, none is. The others of `families` are the
    candidates. `heritability` is that of a line's mean, old or new."""

    data: DataSpec
    size: int = 50
    trait: str | None = None
    families: tuple[str, ...] | None = None
    heritability: float = 0.5
    seed: int = 0
    version: int = 1

    def __post_init__(self) -> None:
        if not 2 <= self.size <= MAX_SIZE:
            raise InputError(f"Choose from 2 to {MAX_SIZE:,} lines to phenotype.")
        if not 0.01 <= self.heritability <= 0.99:
            raise InputError("The heritability must be from 0.01 to 0.99.")

    @property
    def title(self) -> str:
        return f"The next {self.size:,} lines to phenotype{f' for {self.trait}' if self.trait else ''}"


def known_and_candidates(spec: TrainingSetSpec, dataset: Dataset) -> tuple[pd.Index, pd.Index]:
    phenotypes, lines = dataset.phenotypes, line_table(dataset).loc[dataset.genotyped.sort_values()]
    known = lines.index.isin(phenotypes.records_of(phenotypes.find_trait(spec.trait))["line"] if spec.trait else [])
    wanted = (lines["entry_type"] == CANDIDATE) & (spec.families is None or lines["family"].isin(spec.families))
    return lines.index[known], lines.index[wanted & ~known]


def check_sizes(size: int, known: pd.Index, candidates: pd.Index) -> None:
    if len(candidates) <= size:
        raise InputError(
            f"There is no choice to make: {counted(size, 'line')} are wanted, out of "
            f"{counted(len(candidates), 'genotyped candidate')} without records. Ask for fewer, or start afresh."
        )
    if len(candidates) > MAX_CANDIDATES or len(known) + len(candidates) > MAX_LINES:
        raise InputError(
            f"There are {len(candidates):,} candidates and {len(known):,} lines with records. The limits are "
            f"{MAX_CANDIDATES:,} candidates and {MAX_LINES:,} lines in all. Choose fewer families."
        )


def run_training_set(spec: TrainingSetSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    context = Context(spec.seed, monitor=monitor or Monitor(), stage="Relating the lines")
    context.progress(0)
    dataset = load_dataset(spec.data, files)
    known, candidates = known_and_candidates(spec, dataset)
    check_sizes(spec.size, known, candidates)
    relatives = Inputs(dataset.genotypes, spec.data.markers, relationship=dataset.relationship).relatives
    rows = relatives.select([*known, *candidates])
    G = rows.products(rows) / relatives.scale  # type: ignore[arg-type]
    design = Design.of(G, len(known), float(G.diagonal().mean()) * (1 / spec.heritability - 1))
    chosen = design.choose(spec.size, context.part(0.3, 0.9, stage="Choosing"))
    context.monitor.progress(0.9, "Drawing random sets")
    generator, reached = np.random.default_rng(spec.seed), design.curve(chosen)
    drawn = np.array([design.curve(generator.permutation(len(candidates))[: spec.size]) for _ in range(RANDOM_SETS)])
    order = np.arange(1, spec.size + 1)
    families = line_table(dataset).loc[candidates[chosen], "family"].to_numpy()
    random = {"random_mean": drawn.mean(axis=0), "random_low": drawn.min(axis=0), "random_high": drawn.max(axis=0)}
    lines = pd.DataFrame({"order": order, "line": candidates[chosen], "family": families, "cdmean": reached, **random})
    summary = {"known": len(known), "candidates": len(candidates), "start": design.start, "random_sets": RANDOM_SETS}
    return Outcome({"lines": lines}, summary | {"notes": list(dataset.notes)} | provenance(spec))
