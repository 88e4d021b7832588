"""The model and the validation that a user gets without choosing, on the page, the command line and from Python.

A replay predicts each year from the years before it. An occasion is a location in one season. In the functions that
choose a scheme, each `trait` is that trait's `Splitter`.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data import Dataset, DataSpec
from gs_core.features.prediction.inputs import inputs_for
from gs_core.features.prediction.lines import LineSets, line_sets
from gs_core.features.prediction.records import LearnedRecords, TraitRecords, in_varying_trials
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.features.prediction.splitting import Splitter
from gs_core.methods.catalogue import CATALOGUE, DEFAULT, find_model
from gs_core.methods.catalogue.entry import ATTENTION
from gs_core.methods.models.line_values import MIN_TRAINING_LINES
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.validation.replay import FEWEST_LINES
from gs_core.methods.validation.splits import MEANINGS, Scheme

DEFAULT_MODELS = (ModelChoice(DEFAULT),)
# If the user chose no families, the scheme tests new families once more than this share of the ranked candidates have
# no sibling in training.
UNRECORDED_SHARE = 0.1
# Validation is limited to the families to rank only if they have this many training lines.
FEWEST_TO_SCORE_ALONE = 20
NOTHING_TO_VALIDATE = Message("scheme.none_suits")


def proposed_spec(data: DataSpec, dataset: Dataset) -> PredictionSpec:
    """Propose the spec that a user starts from, as yet without traits.

    Only the hybrid model ranks untested crosses, and only a model across environments uses weather, so each joins the
    default model where the data suit it and this computer can run it.
    """
    models = list(DEFAULT_MODELS)
    for name, kind_of_data in (("hybrid", "parents"), ("reaction-norm", "weather")):
        if {kind_of_data, *CATALOGUE[name].needs} <= dataset.offers and not CATALOGUE[name].lack():
            models.append(ModelChoice(name))
    return PredictionSpec(data, (), tuple(models), validation=Validation("auto"))


def requested_validation(scheme: Scheme | None, n_folds: int | None, repeats: int | None) -> Validation:
    """Make the validation that a command's or function's arguments ask for.

    Without a scheme it is `auto`, or random folds if a number of folds or repeats is given.
    """
    if scheme is None:
        scheme = "auto" if n_folds is None and repeats is None else "kfold"
    if scheme != "auto" and scheme not in MEANINGS:
        raise InputError(Message("scheme.unknown", scheme=str(scheme), known=["auto", *MEANINGS]))
    default = Validation()
    return Validation(
        scheme,
        n_folds=default.n_folds if n_folds is None else n_folds,
        repeats=default.repeats if repeats is None else repeats,
    )


def suited_scheme(spec: PredictionSpec, dataset: Dataset) -> Scheme | None:
    """Find the scheme that `auto` would stand for in this spec. None if no scheme suits."""
    validation = with_scheme_chosen(replace(spec, validation=Validation("auto")), dataset).validation
    return validation.scheme if validation else None


def with_scheme_chosen(spec: PredictionSpec, dataset: Dataset) -> PredictionSpec:
    """Replace the scheme `auto` with the scheme that best mimics how the spec's ranking will be used.

    The validation becomes None if no scheme would measure that ranking's accuracy. The records are screened, but no
    trial's design is fitted.
    """
    if spec.validation is None or spec.validation.scheme != "auto":
        return spec
    if not spec.traits or not spec.models:
        raise InputError(Message("prediction.nothing_chosen"))
    inputs = inputs_for(spec, dataset, [find_model(choice.name) for choice in spec.models])
    sets = line_sets(spec, dataset, inputs)
    screened = [_screened_records(spec, dataset, sets, name) for name in spec.traits]
    return with_scheme_for_records(spec, dataset, sets, screened)


def _screened_records(spec: PredictionSpec, dataset: Dataset, sets: LineSets, trait: str) -> LearnedRecords:
    trait = dataset.phenotypes.find_trait(trait)
    source = TraitRecords(dataset.phenotypes, trait, spec.adjustments.get(trait, Adjustment()), by_design=False)
    cells = source.cells["line"].isin(sets.learned).to_numpy()
    return LearnedRecords(source, cells, source.records(cells))


def with_scheme_for_records(
    spec: PredictionSpec, dataset: Dataset, sets: LineSets, learned: Sequence[LearnedRecords]
) -> PredictionSpec:
    """Give a spec the default scheme for its traits' `learned` records, or no validation if no scheme suits them."""
    validation = replace(spec.validation or Validation(), scheme="auto", by_default=True)
    spec = replace(spec, validation=validation)
    traits = []
    for records in learned:
        varying = in_varying_trials(records.by_cell)
        # A trait that varies nowhere is refused later, with a clearer reason than could be given here.
        usable = varying if varying.any() else records.cells
        traits.append(Splitter(spec, dataset, sets, records.source.cells, usable))
    scheme = _scheme_for(spec, dataset, traits)
    if scheme is None:
        if not spec.rank:
            raise InputError(Message("scheme.must_be_named", reason=NOTHING_TO_VALIDATE))
        return replace(spec, validation=None)
    n_folds = validation.n_folds
    if scheme == "new-families":
        n_folds = min(n_folds, *(trait.n_families for trait in traits))
    elif scheme == "new-environments":
        n_folds = min(n_folds, *(trait.facts["occasion"].nunique() for trait in traits))
    return replace(spec, validation=replace(validation, scheme=scheme, n_folds=n_folds))


def _scheme_for(spec: PredictionSpec, dataset: Dataset, traits: list[Splitter]) -> Scheme | None:
    """Choose the first scheme that suits every trait, in order of how closely it follows the breeder's decision."""
    entries = [find_model(choice.name) for choice in spec.models]
    has_weather = "weather" in dataset.offers
    chose_families = spec.train_families is not None or spec.rank_families is not None
    with_new_families = [trait for trait in traits if _ranks_new_families(trait, chose_families=chose_families)]
    helpers_known = spec.validation is not None and spec.validation.helpers_known
    chose_new_families = chose_families and bool(with_new_families)
    if not chose_new_families and not helpers_known and all(trait.replay() for trait in traits):
        # An attention map is checked by the accuracy lost when weather is masked, which a replay does not measure.
        draws_maps = has_weather and any(ATTENTION in entry.abilities for entry in entries)
        is_dated = all(trait.facts["year"].notna().all() for trait in traits)
        return "new-years" if draws_maps and is_dated else "replay"
    if dataset.hybrids is not None and dataset.hybrids.nunique().min() >= 3 and not chose_families:
        return "new-parents"
    if with_new_families:
        scheme = _scheme_for_new_families(with_new_families)
        # A validation that ranks nothing, and names no family, can still judge the one family that has records.
        if scheme or spec.rank or chose_families:
            return scheme
    in_several_trials = all(_is_retested(trait) for trait in traits)
    uses_weather = has_weather and any("environments" in entry.needs for entry in entries)
    mostly_unrelated = any(_related_share(trait, trait.trained_and_ranked) < 0.5 for trait in traits)
    if in_several_trials and (uses_weather or mostly_unrelated):
        return "new-environments"
    if any(_related_share(trait, trait.trained) == 0 and len(trait.trained) >= MIN_TRAINING_LINES for trait in traits):
        return None
    if spec.rank_families is not None and all(len(trait.ranked.trained) >= FEWEST_TO_SCORE_ALONE for trait in traits):
        return "ranked-families"
    return "kfold"


def _ranks_new_families(trait: Splitter, *, chose_families: bool) -> bool:
    """Whether enough of the ranked lines have no sibling to learn from."""
    n_new = len(trait.ranked.untrained) + len(trait.ranked.unrecorded)
    if chose_families:
        return n_new > 0
    return n_new > UNRECORDED_SHARE * len(trait.sets.ranked_candidates)


def _scheme_for_new_families(traits: list[Splitter]) -> Scheme | None:
    """Choose how to judge ranked families that are not trained on.

    Their records judge them best. Where they have too few, other families are held out whole in their place.
    """
    unscored = [trait for trait in traits if len(trait.ranked.untrained) < FEWEST_LINES]
    if any(trait.n_families == 0 for trait in unscored):
        # Where the training lines have no families, each one held out is already without siblings.
        return "kfold"
    if any(trait.n_families == 1 for trait in unscored):
        return None
    if len(unscored) == len(traits) and all(trait.ranked.trained.empty for trait in traits):
        return "new-families"
    return "ranked-families"


def _is_retested(trait: Splitter) -> bool:
    """Whether most of the ranked lines were tested on two occasions or more.

    If the user chose the families to rank, one trial must also hold ten of their lines.
    """
    cells = trait.cells[trait.usable & trait.cells["line"].isin(trait.sets.rankable)]
    if trait.spec.rank_families is not None:
        cells = cells[cells["line"].isin(trait.sets.ranked_candidates)]
        trial_sizes = cells.groupby("environment")["line"].nunique()
        if not (trial_sizes >= FEWEST_LINES).any():
            return False
    occasions = cells["environment"].map(trait.facts["occasion"])
    return bool(occasions.groupby(cells["line"]).nunique().median() > 1)


def _related_share(trait: Splitter, lines: pd.Index) -> float:
    """The share of these lines that have markers or a pedigree."""
    return float(lines.isin(trait.sets.related).sum() / max(len(lines), 1))
