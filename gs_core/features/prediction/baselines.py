"""The models that a validation fits beside the chosen ones, and the folds on which each is scored."""

import pandas as pd

from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.replaying import gblup_lacks_lines, on_genotyped_lines
from gs_core.features.prediction.workload import affords_gblup
from gs_core.methods.catalogue import (
    DEFAULT,
    MAIN_EFFECT,
    PHENOTYPES_ALONE,
    RELATEDNESS,
    STANDARD,
    ModelKey,
)
from gs_core.methods.catalogue.entry import MARKER_MAP, USES_WEATHER
from gs_core.methods.composite.predictors import PredictorKind
from gs_core.methods.models.family_mean import FAMILY_MEAN
from gs_core.methods.validation.links import comparable_sets
from gs_core.methods.validation.replay import FEWEST_LINES
from gs_core.methods.validation.splits import Split


def on_other_predictors(plan: Plan) -> list[ModelKey]:
    """List each chosen model again on tag SNPs and, for diploids, on haplotypes, if the validation compares those."""
    if not plan.validation.all_predictors:
        return []
    kinds: list[PredictorKind] = ["tags"]
    if plan.inputs.genotypes is not None and plan.inputs.genotypes.ploidy == 2:
        kinds.append("haplotypes")
    return [key.on(kind) for key in plan.chosen for kind in kinds]


def baselines(plan: Plan, trait: TraitPlan) -> list[ModelKey]:
    """List the models that the chosen ones are measured against, on the same held-out lines."""
    if plan.validation.scheme == "replay":
        return _replay_baselines(plan, trait)
    if plan.validation.by_environment:
        return _environment_baselines(plan, trait)
    return _line_baselines(plan, trait)


def _wants_gblup(plan: Plan, trait: TraitPlan) -> bool:
    """Whether GBLUP is not among the chosen models, and the data are small enough to fit it as a baseline."""
    return ModelKey(STANDARD) not in plan.chosen and affords_gblup(len(trait.trained), plan.n_markers)


def _replay_baselines(plan: Plan, trait: TraitPlan) -> list[ModelKey]:
    genotyped = plan.dataset.genotyped
    found = []
    # Without markers or a pedigree, the default model is itself a ranking on phenotypes alone.
    has_relatives = trait.trained.isin(genotyped.union(plan.inputs.related_lines)).any()
    if has_relatives or ModelKey(DEFAULT) not in plan.chosen:
        found.append(ModelKey(PHENOTYPES_ALONE))
    first_training_lines = trait.records.loc[trait.splits[0].training, "line"].unique()
    if _wants_gblup(plan, trait) and genotyped.isin(first_training_lines).sum() >= FEWEST_LINES:
        found.append(ModelKey(STANDARD))
    return found


def _environment_baselines(plan: Plan, trait: TraitPlan) -> list[ModelKey]:
    found = []
    if plan.inputs.environments.variables:
        for key in plan.chosen:
            if USES_WEATHER in key.entry.abilities:
                found.append(key.without_weather())
    if plan.inputs.genotypes is not None and trait.scorable.isin(plan.dataset.genotyped).all():
        found.append(ModelKey(MAIN_EFFECT))
    return [key for key in found if not key.entry.lack()]


def _line_baselines(plan: Plan, trait: TraitPlan) -> list[ModelKey]:
    found = []
    if _compares_families(plan, trait):
        found.append(ModelKey(FAMILY_MEAN))
    if trait.scorable.isin(plan.dataset.genotyped).all():
        if _wants_gblup(plan, trait):
            found.append(ModelKey(STANDARD))
        if any(MARKER_MAP in key.entry.abilities for key in plan.chosen):
            found.append(ModelKey(RELATEDNESS))
    return found


def splits_for(key: ModelKey, trait: TraitPlan, plan: Plan) -> list[Split]:
    """List the splits on which a model is scored.

    Only the chosen models get the secondary splits. In a replay, GBLUP is scored on the genotyped lines alone.
    """
    splits = [split for split in trait.splits if key in plan.chosen or not split.secondary]
    if key == ModelKey(STANDARD) and gblup_lacks_lines(trait, plan):
        splits = [on_genotyped_lines(split, trait, plan) for split in splits]
        return [split for split in splits if split.tested.any()]
    return splits


def _compares_families(plan: Plan, trait: TraitPlan) -> bool:
    """Whether the pooled figures compare lines of different families, so that a family's mean can predict them."""
    families = plan.inputs.families.reindex(trait.trained)
    sets = weakly_linked_sets(plan, trait)
    if sets is None:
        return bool(families.nunique() > 1)
    return bool(families.groupby(sets).nunique().max() > 1)


def weakly_linked_sets(plan: Plan, trait: TraitPlan) -> pd.Series | None:
    """Give each line the set of trials within which the pooled metrics compare it. None if they compare all lines.

    Errors in the means of weakly linked trials are shared by training and held-out lines, and would inflate a pooled
    correlation. That cannot happen when whole families are held out, and schemes by environment need no such sets.
    """
    if plan.validation.by_environment or plan.validation.scheme == "new-families":
        return None
    sets = comparable_sets(trait.records)
    return sets if sets[trait.scorable].nunique() > 1 else None
