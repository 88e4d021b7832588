"""Which lines to phenotype next, beside random sets of the same size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError, counted
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.data import Dataset, DataSpec, Files, load_dataset
from gs_core.features.prediction import DEFAULT_MODELS, PredictionSpec, line_table, make_plan
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.models.combined.model import Combined
from gs_core.methods.models.contract import Inputs
from gs_core.methods.selection.crosses.training_set import Design

MAX_SIZE, MAX_CANDIDATES, MAX_LINES, RANDOM_SETS = 1000, 6000, 10_000, 50
USUAL_HERITABILITY, LEAST_HERITABILITY, MOST_HERITABILITY = 0.5, 0.01, 0.99
LINES_FOR_VARIANCE = 500


@dataclass(frozen=True)
class TrainingSetSpec:
    """Lines with records of `trait` are already trained on; without it, none is. The others of `families` are the
    candidates. `heritability` is that of a line's mean, old or new, in the narrow sense. Without it, the default model
    estimates it from the records of `trait`."""

    data: DataSpec
    size: int = 50
    trait: str | None = None
    families: tuple[str, ...] | None = None
    heritability: float | None = None
    seed: int = 0
    version: int = 1

    def __post_init__(self) -> None:
        if not 2 <= self.size <= MAX_SIZE:
            raise InputError(f"Choose from 2 to {MAX_SIZE:,} lines to phenotype.")
        if self.heritability is not None and not LEAST_HERITABILITY <= self.heritability <= MOST_HERITABILITY:
            raise InputError("The heritability must be from 0.01 to 0.99.")

    @property
    def training(self) -> PredictionSpec | None:
        """What is fitted to estimate the heritability, if anything."""
        if self.heritability is not None or not self.trait:
            return None
        return PredictionSpec(self.data, (self.trait,), DEFAULT_MODELS, seed=self.seed)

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


def estimated_heritability(training: PredictionSpec, dataset: Dataset, files: Files, context: Context) -> float | None:
    """The variance of breeding values over that of a tested line's mean. None if the records cannot give it."""
    plan, model = make_plan(training, dataset, files, context.part(0, 0.3)), Combined()
    (trait,) = plan.traits
    model.fit(plan.records_for(plan.models[0].name, trait), plan.inputs, context.part(0.3, 1))
    means = model.line_values()
    lines = means.index[spread_over(len(means), LINES_FOR_VARIANCE)]
    as_parents = model.breeding_values(lines, plan.inputs)
    whole = model.predict(pd.DataFrame({"line": lines, "environment": "", "trait": trait.trait}), plan.inputs)
    if as_parents is None or "error_variance" not in whole:
        return None
    # An error variance is the share of the variance that its reliability leaves.
    additive = (as_parents["breeding_value_error_variance"] / (1 - as_parents["breeding_value_reliability"])).mean()
    genetic = (whole["error_variance"] / (1 - whole["reliability"])).mean()
    heritability = additive / (genetic + means["error"].median())
    return float(np.clip(heritability, LEAST_HERITABILITY, MOST_HERITABILITY)) if np.isfinite(heritability) else None


def _heritability(spec: TrainingSetSpec, dataset: Dataset, files: Files, context: Context, notes: list[str]) -> float:
    """As stated, or else as estimated, or else the usual one."""
    if spec.training is None:
        return spec.heritability or USUAL_HERITABILITY
    try:
        estimate = estimated_heritability(spec.training, dataset, files, context)
    except InputError:
        # Too few records to train on are just the case in which a trial is planned.
        estimate = None
    if estimate is None:
        notes.append(f"The records give no heritability, so {USUAL_HERITABILITY:g} is taken.")
    return estimate or USUAL_HERITABILITY


def run_training_set(spec: TrainingSetSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    context = Context(spec.seed, monitor=monitor or Monitor(), stage="Relating the lines")
    context.progress(0)
    dataset = load_dataset(spec.data, files)
    known, candidates = known_and_candidates(spec, dataset)
    check_sizes(spec.size, known, candidates)
    notes = list(dataset.notes)
    heritability = _heritability(spec, dataset, files, context.part(0, 0.2, stage="Estimating the heritability"), notes)
    relatives = Inputs(dataset.genotypes, spec.data.markers, relationship=dataset.relationship).relatives
    rows = relatives.select([*known, *candidates])
    G = rows.products(rows) / relatives.scale  # type: ignore[arg-type]
    design = Design.of(G, len(known), float(G.diagonal().mean()) * (1 / heritability - 1))
    chosen = design.choose(spec.size, context.part(0.3, 0.9, stage="Choosing"))
    context.monitor.progress(0.9, "Drawing random sets")
    generator, reached = np.random.default_rng(spec.seed), design.curve(chosen)
    drawn = np.array([design.curve(generator.permutation(len(candidates))[: spec.size]) for _ in range(RANDOM_SETS)])
    order = np.arange(1, spec.size + 1)
    families = line_table(dataset).loc[candidates[chosen], "family"].to_numpy()
    random = {"random_mean": drawn.mean(axis=0), "random_low": drawn.min(axis=0), "random_high": drawn.max(axis=0)}
    lines = pd.DataFrame({"order": order, "line": candidates[chosen], "family": families, "cdmean": reached, **random})
    summary = {"known": len(known), "candidates": len(candidates), "start": design.start, "random_sets": RANDOM_SETS}
    return Outcome({"lines": lines}, summary | {"heritability": heritability, "notes": notes} | provenance(spec))
