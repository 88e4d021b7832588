"""What a validation found, in the sentences that stand above a ranking."""

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.features.prediction.baselines import weakly_linked_sets
from gs_core.features.prediction.leaderboard import leading_scope
from gs_core.features.prediction.plan import Plan
from gs_core.features.prediction.splitting import OWN_RECORDS
from gs_core.features.prediction.summary import Comparison, PartsComparison, Verdict, WeatherComparison
from gs_core.features.prediction.workload import affords_gblup
from gs_core.methods.catalogue import PHENOTYPES_ALONE, RELATEDNESS, STANDARD, ModelKey
from gs_core.methods.catalogue.entry import MARKER_MAP
from gs_core.methods.trials.transformation import Transformation
from gs_core.methods.validation.comparing import gain_over, shortcut_verdict
from gs_core.methods.validation.gains import environment_correlations, paired_gain, weather_verdict, years_of_occasions
from gs_core.methods.validation.scoring import SAME_FOLD, TRAINED_FAMILIES, WITHIN_ENVIRONMENT, has_small_families
from gs_core.methods.validation.verdict import hybrid_verdicts, replay_verdicts, verdict


def verdicts(
    plan: Plan, predictions: pd.DataFrame, metrics: pd.DataFrame, replay: pd.DataFrame | None
) -> tuple[Verdict, ...]:
    """Give a verdict for each trait and each validated model that is in the catalogue."""
    predictions_of = {
        (ModelKey.from_label(label), trait): rows for (label, trait), rows in predictions.groupby(["model", "trait"])
    }
    transformations = {trait.trait: trait.transformation for trait in plan.traits}
    n_trained = {trait.trait: len(trait.trained) for trait in plan.traits}
    found = []
    for (label, trait), scores in metrics.groupby(["model", "trait"], sort=False):
        model = ModelKey.from_label(label)
        if not model.can_be_chosen:
            continue
        rows = predictions_of[model, trait]
        small_families = bool((rows["environment"] == "").all() and has_small_families(rows))
        if replay is not None:
            sentences = _replay_sentences(replay, model, trait, transformations[trait])
            could_have_gblup = len(plan.dataset.genotyped) and affords_gblup(n_trained[trait], plan.n_markers)
            if could_have_gblup and (ModelKey(STANDARD), trait) not in predictions_of:
                sentences.append(Message("replay.no_gblup"))
        elif by_parents := hybrid_verdicts(scores, model.entry.title, transformations[trait]):
            sentences = by_parents
        else:
            sentences = [verdict(scores, model.entry.title, transformations[trait], small_families=small_families)]
            sentences += _ranked_family_sentences(rows, scores) or _unranked_line_sentences(rows, plan)

        # A model that reads the marker map is compared with a baseline that knows only the lines' relatedness.
        shortcut = None
        if (ModelKey(RELATEDNESS), trait) in predictions_of and MARKER_MAP in model.entry.abilities:
            gain = gain_over(rows, predictions_of[ModelKey(RELATEDNESS), trait], leading_scope(scores))
            shortcut = Comparison(**gain, verdict=shortcut_verdict(gain))
        weather = None
        if (model.without_weather(), trait) in predictions_of:
            weather = _weather_comparison(rows, predictions_of[model.without_weather(), trait])
        found.append(
            Verdict(
                model=model.label,
                trait=trait,
                verdict=Message("verdict.sentences", sentences=sentences),
                sentences=tuple(sentences),
                small_families=small_families,
                shortcut=shortcut,
                weather=weather,
                parts=_parts_comparison(metrics[metrics["trait"] == trait], model),
            )
        )
    return tuple(found)


def weak_link_notes(plan: Plan) -> list[Message]:
    """Make a note for each trait whose pooled figures compare lines only within sets of trials."""
    notes = []
    for trait in plan.traits:
        sets = weakly_linked_sets(plan, trait)
        if sets is not None:
            notes.append(
                Message("prediction.weakly_linked_sets", trait=trait.trait, n_sets=sets[trait.scorable].nunique())
            )
    return notes


def _replay_sentences(
    replay: pd.DataFrame, model: ModelKey, trait: str, transformation: Transformation
) -> list[Message]:
    """Say how a model's replayed rankings did, beside those from phenotypes alone and from GBLUP."""
    rows_of = {ModelKey.from_label(label): rows for label, rows in replay[replay["trait"] == trait].groupby("model")}
    baselines = {
        key.entry.title: rows_of[key]
        for key in (ModelKey(PHENOTYPES_ALONE), ModelKey(STANDARD))
        if key in rows_of and key != model
    }
    return replay_verdicts(rows_of[model], baselines, model.entry.title, transformation)


def _ranked_family_sentences(predictions: pd.DataFrame, metrics: pd.DataFrame) -> list[Message]:
    """Say which families the verdict is about, where some of the ranked families are not trained on."""
    within_trained = metrics[metrics["scope"] == TRAINED_FAMILIES].set_index("metric")["value"]
    r = within_trained.reindex([SAME_FOLD, "r"]).dropna()
    sentences = []
    if (predictions["fold"] == OWN_RECORDS).all():
        families = sorted(set(predictions["family"]) - {""}, key=natural_order)
        if families:
            sentences.append(Message("verdict.for_untrained_families", families=families))
        else:
            sentences.append(Message("verdict.for_untrained_lines"))
    elif len(r):
        sentences.append(Message("verdict.for_unrecorded_families"))
    if len(r):
        sentences.append(Message("verdict.within_trained_families", r=r.iloc[0]))
    return sentences


def _unranked_line_sentences(predictions: pd.DataFrame, plan: Plan) -> list[Message]:
    """Warn if the verdict also covers lines outside the families to rank."""
    if predictions["line"].isin(plan.rankable).all():
        return []
    return [Message("verdict.for_all_tested_lines")]


def _parts_comparison(metrics: pd.DataFrame, model: ModelKey) -> PartsComparison | None:
    """Pick the r of a network and of its two parts from one trait's metrics, or None if they lack one of the three."""
    r = metrics[(metrics["scope"] == WITHIN_ENVIRONMENT) & (metrics["metric"] == "r")].set_index("model")["value"]
    figures = r.reindex([model.alone("kernels").label, model.alone("net").label, model.label])
    if figures.isna().any():
        return None
    kernels_alone, net_alone, both = figures.tolist()
    return PartsComparison(kernels_alone=kernels_alone, net_alone=net_alone, both=both)


def _weather_comparison(with_weather: pd.DataFrame, without_weather: pd.DataFrame) -> WeatherComparison:
    """Compare a model's predictions with and without weather, in the folds in which it used the weather."""

    def r_by_occasion(rows: pd.DataFrame) -> pd.Series:
        return environment_correlations(rows, rows[["predicted"]])["predicted"]

    used = with_weather["used_weather"].to_numpy(bool)
    differences = r_by_occasion(with_weather[used]) - r_by_occasion(without_weather[used])
    gain = paired_gain(differences, years_of_occasions(with_weather))
    helped, sentence = weather_verdict(gain)
    return WeatherComparison(**gain, helped=helped, verdict=sentence)
