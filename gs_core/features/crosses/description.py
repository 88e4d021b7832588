"""Says in words what the numbers of predicted crosses are."""

from gs_core.domain.messages import Message
from gs_core.features.crosses.list_column import ListColumn, label_in_words
from gs_core.features.crosses.result import CrossesResult, CrossesSummary
from gs_core.methods.catalogue import entry_of
from gs_core.methods.selection.crosses.variance import PROGENY


def crosses_in_words(result: CrossesResult) -> list[Message]:
    """Give sentences on the values, what is wanted of them, the progeny and the checks."""
    summary = result.summary
    spec = summary.spec
    models = list(dict.fromkeys(entry_of(column.model).title for column in spec.columns)) or [summary.model_title]
    if summary.are_breeding_values:
        sentences = [Message("crosses.of_breeding_values", models=models, subject=_subject(summary))]
    else:
        sentences = [Message("crosses.of_genetic_values", models=models, subject=_subject(summary))]
    if len(spec.weights) > 1 or not summary.optima:
        sentences.append(Message("target.less") if summary.lower_is_better else Message("target.more"))
    for trait, deviation in summary.optima.items():
        if trait in summary.trait_means:
            optimum = summary.trait_means[trait] + deviation
            sentences.append(Message("crosses.optimum_at", trait=trait, optimum=optimum, deviation=deviation))
        else:
            sentences.append(Message("crosses.optimum_as_deviation", trait=trait, deviation=deviation))
    if summary.progeny and result.n_with_usefulness:
        sentences.append(
            Message(
                "crosses.selected_progeny",
                progeny=PROGENY[summary.progeny],
                per_cent=100 * spec.selected_share,
                intensity=summary.intensity,
            )
        )
    if result.checks is not None:
        checks = result.checks
        sentences.append(Message("crosses.check_mean", checks=checks["line"], mean=checks["value"].mean()))
    return sentences


def _subject(summary: CrossesSummary) -> Message:
    """Name the one trait, or write out the index."""
    weights = summary.spec.weights
    if len(weights) == 1:
        return Message("crosses.one_trait", trait=summary.spec.criterion)
    with_optimum = {trait.casefold() for trait in summary.optima}
    terms = [
        Message("crosses.distance_term", weight=-abs(weight), trait=trait)
        if trait.casefold() in with_optimum
        else Message("crosses.term", weight=weight, trait=label_in_words(trait))
        for trait, weight in weights.items()
    ]
    return Message("crosses.index", terms=terms)


def source_in_words(column: ListColumn) -> Message:
    """Say which model, trials and candidates give the values of a shortlist's column."""
    parts = [Message("crosses.source_model", model=entry_of(column.model).title)]
    trial_set = column.training.data.trial_set
    if trial_set:
        parts.append(Message("crosses.source_trials", name=trial_set.name))
    if column.training.train_families:
        parts.append(Message("crosses.source_families", families=column.training.train_families))
    if column.environment:
        parts.append(Message("crosses.source_environment", environment=column.environment))
    if column.scoring:
        files = [entry.file.name for entry in column.scoring.candidates.genotypes]
        parts.append(Message("crosses.source_candidates", files=files))
    return Message("crosses.source", parts=parts)
