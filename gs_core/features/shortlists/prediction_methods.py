"""The part of a shortlist's methods paragraph that describes a genomic prediction."""

from gs_core.domain.messages import Message
from gs_core.features.data import MarkerRules
from gs_core.features.prediction import PredictionResult, Validation
from gs_core.features.shortlists.columns import traits_with_breeding_values
from gs_core.features.shortlists.library import Run
from gs_core.methods.catalogue import CATALOGUE, DEFAULT
from gs_core.methods.catalogue.settings import CHOICE_WORDS, Settings
from gs_core.methods.mixed.series.cells import LOCATION, YEAR
from gs_core.methods.mixed.series.parameters import LINE_BY_TRIAL
from gs_core.methods.models.combined.kinship import ADDITIVE, GAUSSIAN, LINE_EFFECT, PEDIGREE
from gs_core.methods.validation.splits import MEANINGS, WITHOUT_FOLDS

FILLS = {
    "auto": Message("methods.fill_mean"),
    "mean": Message("methods.fill_mean"),
    "commonest": Message("methods.fill_commonest"),
    "knn": Message("methods.fill_nearest"),
}
REML = Message("methods.reml")
TERMS = {
    ADDITIVE: Message("methods.additive_kernel"),
    GAUSSIAN: Message("methods.gaussian_kernel"),
    PEDIGREE: Message("methods.pedigree"),
    LINE_EFFECT: Message("methods.own_effect"),
    YEAR: Message("methods.term", term=YEAR),
    LOCATION: Message("methods.term", term=LOCATION),
    LINE_BY_TRIAL: Message("methods.term", term=LINE_BY_TRIAL),
}


def prediction_in_words(run: Run, model: str, traits: list[str]) -> Message:
    """Describe one model of a prediction run for these traits: its training, its markers and its validation."""
    summary = run.result_as(PredictionResult).summary
    trained = [training for training in summary.traits if training.trait in traits]
    fits = [fit for fit in summary.fits if fit.model == model and fit.trait in traits]

    traits_by_size: dict[tuple[int, int], list[str]] = {}
    for training in trained:
        traits_by_size.setdefault((training.training_lines, training.environments), []).append(training.trait)
    sizes = [
        Message(
            "methods.training_size",
            lines=Message("count.lines", count=n_lines),
            environments=Message("count.environments", count=n_environments),
            traits=names,
        )
        for (n_lines, n_environments), names in traits_by_size.items()
    ]
    is_additive = not any(fit.non_additive for fit in fits)
    entry = CATALOGUE[model]
    sentences = [
        Message(
            "methods.predicted",
            values=Message("methods.additive_values") if is_additive else Message("methods.genetic_values"),
            version=summary.versions["winnow"],
            model=entry.title,
            reference=[entry.paper, *_settings(model, fits[0].settings)],
            sizes=sizes,
        )
    ]

    # Auto starts from the default model, and then gives that model's breeding values.
    is_combined = model == DEFAULT or bool(traits_with_breeding_values(run, model))
    if is_combined:
        has_trials = any(training.environments > 1 for training in trained)
        sentences += _combined_model({fit.trait: fit.variances for fit in fits}, has_trials=has_trials)
    sentences += [
        Message("methods.choice", trait=fit.trait, choice=fit.choice) for fit in fits if fit.choice is not None
    ]
    if fits[0].predictors is not None:
        sentences.append(Message("methods.predictors", count=fits[0].n_predictors, predictors=fits[0].predictors))
    adjustments = dict.fromkeys(training.adjusted_for for training in trained if training.adjusted_for)
    if adjustments:
        sentences.append(Message("methods.adjusted", adjustments=adjustments))
    if summary.markers and summary.imputation:
        sentences += [summary.imputation, _filters_after_imputation(summary.markers, summary.spec.data.markers)]
    elif summary.markers:
        sentences += _marker_filters(summary.markers, summary.spec.data.markers, is_combined=is_combined)
    if summary.spec.validation:
        sentences += _validation(summary.spec.validation, summary.spec.seed)
    return Message("shortlist.sentences", sentences=sentences)


def _settings(model: str, values: Settings) -> list[Message]:
    """Give each of a model's settings as its label and its value, in the catalogue's order."""
    worded = []
    for setting in CATALOGUE[model].settings:
        value = values.get(setting.name)
        if isinstance(value, str):
            worded.append(Message("methods.chosen_setting", label=setting.label, choice=CHOICE_WORDS[value]))
        elif value is not None:
            worded.append(Message("methods.numeric_setting", label=setting.label, value=value))
    return worded


def _marker_filters(counts: dict[str, int], rules: MarkerRules, *, is_combined: bool) -> list[Message]:
    """Say how many markers passed the filters, and how missing calls were filled."""
    sentences = [
        Message(
            "methods.marker_filters",
            n_read=counts["read"],
            n_kept=counts["kept"],
            min_maf=rules.min_maf,
            max_missing=rules.max_missing,
            fill=FILLS[rules.imputation],
        )
    ]
    if is_combined and rules.imputation != "knn":
        sentences.append(Message("methods.filled_from_components"))
    return sentences


def _filters_after_imputation(counts: dict[str, int], rules: MarkerRules) -> Message:
    """Say how many markers passed the filters, once the panels had been imputed."""
    return Message(
        "methods.filters_after_imputation",
        n_read=counts["read"],
        n_kept=counts["kept"],
        min_maf=rules.min_maf,
        max_missing=rules.max_missing,
    )


def _validation(validation: Validation, seed: int) -> list[Message]:
    """Name the folds or the scheme of the cross-validation, and say what the scheme measures."""
    if validation.folds:
        return [Message("methods.given_folds", file=validation.folds.name, seed=seed)]
    scheme = validation.scheme
    if scheme in WITHOUT_FOLDS:
        sentence = Message("methods.scheme", scheme=scheme, seed=seed)
    else:
        sentence = Message(
            "methods.scheme_with_folds", scheme=scheme, n_folds=validation.n_folds, count=validation.repeats, seed=seed
        )
    return [sentence, MEANINGS[scheme]]


def _combined_model(variances_by_trait: dict[str, dict[str, float]], *, has_trials: bool) -> list[Message]:
    """Describe the default model, with the random terms that each trait's data supported."""
    traits_by_terms: dict[tuple[str, ...], list[str]] = {}
    for trait, variances in variances_by_trait.items():
        terms = tuple(term for term in TERMS if variances.get(term, 0) > 0)
        if terms:
            traits_by_terms.setdefault(terms, []).append(trait)
    if not traits_by_terms:
        return []
    sentences = [Message("methods.one_model", reml=REML)]
    if has_trials:
        sentences.append(Message("methods.trial_terms"))
    for terms, traits in traits_by_terms.items():
        sentences.append(Message("methods.random_terms", traits=traits, terms=[TERMS[term] for term in terms]))
    return sentences
