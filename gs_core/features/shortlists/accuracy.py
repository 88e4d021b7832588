"""How far a shortlist's values can be trusted, in sentences taken from the runs that gave them."""

from gs_core.domain.messages import Message
from gs_core.features.families import FamiliesResult, SelectorResult
from gs_core.features.prediction import PredictionResult, rows_where
from gs_core.features.scoring import ScoringResult
from gs_core.features.shortlists.columns import PROBABILITY, models_of
from gs_core.features.shortlists.library import Library, Run
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.trials import CombinedSummary, TrialsResult
from gs_core.methods.selection.plants.scores import ClassificationScores, verdict

UNTESTED = Message("accuracy.untested")
# The validation schemes that test predictions in an environment that has records, and in one that has none.
OF_TESTED_ENVIRONMENTS = ("gaps", "new-lines")
OF_UNTESTED_ENVIRONMENTS = ("new-environments", "new-years", "new-both", "forward")


def accuracy_in_words(column: Column, library: Library) -> Message:
    """Say what is known of the accuracy of one column's values."""
    run = library.run(column.run)
    result = run.result
    match result:
        case SelectorResult():
            return _of_selector(result, column, models_of(run)[column.model])
        case FamiliesResult():
            if column.trait != result.summary.trait or column.model:
                return UNTESTED
            return Message("accuracy.family_heritability", heritability=result.summary.heritability)
        case TrialsResult():
            summary = result.by_trait[column.trait].summary
            if not isinstance(summary, CombinedSummary) or summary.heritability is None:
                return UNTESTED
            return Message("accuracy.entry_heritability", heritability=summary.heritability)
    return _of_predictions(run, column, library)


def _of_selector(result: SelectorResult, column: Column, title: Message) -> Message:
    if column.trait != PROBABILITY:
        return Message("accuracy.single_plants")
    version, method = column.model.split()
    scores = result.metrics.set_index(["version", "method"]).loc[(version, method)]
    return verdict(ClassificationScores.from_row(scores), title)


def _of_predictions(run: Run, column: Column, library: Library) -> Message:
    """Repeat the verdict of the validation, and say where the column differs from what was validated."""
    for validated in library.prediction_behind(run).summary.verdicts or ():
        if validated.model == column.model and validated.trait == column.trait:
            if column.environment:
                return _of_environment(run.result_as(PredictionResult), column, validated.verdict)
            sentences = [validated.verdict]
            if isinstance(run.result, ScoringResult):
                sentences.append(Message("accuracy.of_training_lines"))
            if column.breeding_values:
                sentences.append(Message("accuracy.of_genetic_values"))
            return Message("shortlist.sentences", sentences=sentences)
    return Message("accuracy.not_validated")


def _of_environment(result: PredictionResult, column: Column, verdict: Message) -> Message:
    """Give a run's verdict only if its validation tested predictions for environments like the column's."""
    rows = rows_where(result.by_environment, trait=column.trait, model=column.model, environment=column.environment)
    is_tested = rows["tested"].any()
    schemes = OF_TESTED_ENVIRONMENTS if is_tested else OF_UNTESTED_ENVIRONMENTS
    validation = result.summary.spec.validation
    if validation and not validation.folds and validation.scheme in schemes:
        return Message("accuracy.over_environments", verdict=verdict)
    return Message("accuracy.not_in_one_trial") if is_tested else Message("accuracy.not_in_new_environments")


def cautions(spec: ShortlistSpec, library: Library) -> tuple[Message, ...]:
    """Collect the notes of the shortlist's runs, and of the fits that it uses, each once."""
    notes: list[Message] = []
    for column in spec.columns:
        result = library.run(column.run).result
        if isinstance(result, PredictionResult | ScoringResult):
            for fit in result.summary.fits:
                if fit.model == column.model and fit.trait == column.trait:
                    notes += [Message("about.trait", trait=column.trait, note=note) for note in fit.notes]
        if isinstance(result, TrialsResult):
            result = result.by_trait[column.trait]
        notes += result.summary.notes
    return tuple(dict.fromkeys(notes))
