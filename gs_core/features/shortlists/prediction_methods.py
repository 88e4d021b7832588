"""The part of a shortlist's methods paragraph that describes a genomic prediction."""

from gs_core.domain.errors import counted
from gs_core.features.data import MarkerRules
from gs_core.features.prediction import PredictionResult, Validation
from gs_core.features.shortlists.columns import traits_with_breeding_values
from gs_core.features.shortlists.library import Run
from gs_core.methods.catalogue import CATALOGUE, DEFAULT, settings_in_words
from gs_core.methods.mixed.series.cells import LOCATION, YEAR
from gs_core.methods.mixed.series.parameters import LINE_BY_TRIAL
from gs_core.methods.models.combined.kinship import ADDITIVE, GAUSSIAN, OWN, PEDIGREE
from gs_core.methods.validation.splits import MEANINGS, WITHOUT_FOLDS

FILLS = {"mean": "the marker's mean", "commonest": "the commonest call", "knn": "the mean of the nearest lines"}
REML = "REML (Patterson and Thompson 1971, Biometrika 58:545)"
TERMS = {
    ADDITIVE: "an additive kernel on the markers",
    GAUSSIAN: "a Gaussian kernel on the markers",
    PEDIGREE: "relationships by descent",
    OWN: "each line's own effect",
    YEAR: YEAR,
    LOCATION: LOCATION,
    LINE_BY_TRIAL: LINE_BY_TRIAL,
}


def prediction_in_words(run: Run, model: str, traits: list[str]) -> str:
    """Describe one model of a prediction run for these traits: its training, its markers and its validation."""
    summary = run.result_as(PredictionResult).summary
    trained = [training for training in summary.traits if training.trait in traits]
    fits = [fit for fit in summary.fits if fit.model == model and fit.trait in traits]

    traits_by_size: dict[str, list[str]] = {}
    for training in trained:
        size = f"{counted(training.training_lines, 'line')} in {counted(training.environments, 'environment')}"
        traits_by_size.setdefault(size, []).append(training.trait)
    sizes = "; ".join(f"{size} for {', '.join(names)}" for size, names in traits_by_size.items())
    kind = "Genetic" if any(fit.non_additive for fit in fits) else "Breeding"
    entry = CATALOGUE[model]
    reference = "; ".join([entry.paper, *settings_in_words(model, fits[0].settings)])
    software = f"Winnow {summary.versions['winnow']}"
    sentences = [f"{kind} values were predicted in {software} by {entry.title} [{reference}], trained on {sizes}."]

    # Auto starts from the default model, and then gives that model's breeding values.
    is_combined = model == DEFAULT or bool(traits_with_breeding_values(run, model))
    if is_combined:
        has_trials = any(training.environments > 1 for training in trained)
        sentences += _combined_model({fit.trait: fit.variances for fit in fits}, has_trials=has_trials)
    sentences += [f"For {fit.trait}: {fit.choice}" for fit in fits if fit.choice is not None]
    if fits[0].predictors is not None:
        sentences.append(f"The predictors were {fits[0].n_predictors:,} {fits[0].predictors}.")
    adjustments = dict.fromkeys(training.adjusted_for for training in trained if training.adjusted_for)
    if adjustments:
        sentences.append(f"Plots were first reduced to each trial's BLUEs, adjusted for {' or '.join(adjustments)}.")
    if summary.markers:
        sentences += _marker_filters(summary.markers, summary.spec.data.markers, is_combined=is_combined)
    if summary.spec.validation:
        sentences += _validation(summary.spec.validation, summary.spec.seed)
    return " ".join(sentences)


def _marker_filters(counts: dict[str, int], rules: MarkerRules, *, is_combined: bool) -> list[str]:
    """Say how many markers passed the filters, and how missing calls were filled."""
    sentences = [
        f"Of {counts['read']:,} markers, {counts['kept']:,} passed the filters (minor allele frequency above "
        f"{rules.min_maf:g}, at most {rules.max_missing:.0%} missing), and missing calls were filled with "
        f"{FILLS[rules.imputation]}."
    ]
    if is_combined and rules.imputation != "knn":
        sentences.append(
            "A line that lacked many calls was filled from the markers' principal components instead, and every "
            "line's error variance allows for the calls that it lacked."
        )
    return sentences


def _validation(validation: Validation, seed: int) -> list[str]:
    """Name the folds or the scheme of the cross-validation, and say what the scheme measures."""
    opening = "Accuracy was measured by cross-validation under"
    if validation.folds:
        return [f"{opening} the folds of {validation.folds.name} (seed {seed})."]
    scheme = f"the scheme {validation.scheme}"
    if validation.scheme not in WITHOUT_FOLDS:
        scheme += f" with {validation.n_folds} folds and {counted(validation.repeats, 'repeat')}"
    return [f"{opening} {scheme} (seed {seed}).", MEANINGS[validation.scheme]]


def _combined_model(variances_by_trait: dict[str, dict[str, float]], *, has_trials: bool) -> list[str]:
    """Describe the default model, with the random terms that each trait's data supported."""
    traits_by_terms: dict[str, list[str]] = {}
    for trait, variances in variances_by_trait.items():
        terms = ", ".join(words for term, words in TERMS.items() if variances.get(term, 0) > 0)
        if terms:
            traits_by_terms.setdefault(terms, []).append(trait)
    if not traits_by_terms:
        return []
    sentences = [f"One mixed model was fitted to all the records of a trait, with variances estimated by {REML}."]
    if has_trials:
        sentences.append(
            "Each trial had a fixed mean, and a scale and an error variance of its own, which were shrunk towards "
            "those of the others."
        )
    for terms, traits in traits_by_terms.items():
        sentences.append(f"For {', '.join(traits)}, the data supported these random terms beside the error: {terms}.")
    return sentences
