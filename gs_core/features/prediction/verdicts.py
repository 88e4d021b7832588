"""What a validation found, in the sentences that stand above a ranking."""

import pandas as pd

from gs_core.domain.errors import listed, quoted
from gs_core.domain.keys import natural_order
from gs_core.features.prediction.accuracy import weakly_linked_sets
from gs_core.features.prediction.leaderboard import leading_scope
from gs_core.features.prediction.plan import Plan
from gs_core.features.prediction.splitting import OWN_RECORDS
from gs_core.methods.catalogue import CATALOGUE, NO_WEATHER, PHENOTYPES_ALONE, RELATEDNESS, STANDARD, title_of
from gs_core.methods.catalogue.entry import MARKER_MAP
from gs_core.methods.trials.transformation import Transformation
from gs_core.methods.validation.comparing import gain_over, shortcut_verdict
from gs_core.methods.validation.gains import environment_correlations, paired_gain, weather_verdict, years_of_occasions
from gs_core.methods.validation.scoring import SAME_FOLD, TRAINED_FAMILIES, has_small_families
from gs_core.methods.validation.verdict import replay_verdicts, verdict


def verdicts(plan: Plan, tables: dict[str, pd.DataFrame]) -> list[dict[str, object]]:
    """One for each model and trait. Its `verdict` joins its `sentences`."""
    metrics, by_model = tables["metrics"], dict(list(tables["predictions"].groupby(["model", "trait"])))
    transformations, found = {trait.trait: trait.transformation for trait in plan.traits}, []
    for (model, trait), rows in metrics[metrics["model"].isin(CATALOGUE)].groupby(["model", "trait"], sort=False):
        own = by_model[model, trait]
        small = bool((own["environment"] == "").all() and has_small_families(own))
        if "replay" in tables:
            sentences = _on_replay(tables["replay"], model, trait, transformations[trait])
            if len(plan.dataset.genotyped) and (STANDARD, trait) not in by_model:
                sentences.append("Too few of the replayed lines have a genotype to compare with GBLUP.")
        else:
            about_whom = _on_ranked_families(own, rows) or _on_unranked_lines(own, plan)
            sentences = [verdict(rows, title_of(model), transformations[trait], small_families=small), *about_whom]
        finding = {"model": model, "trait": trait, "verdict": " ".join(sentences), "sentences": sentences}
        finding["small_families"] = small
        related = by_model.get((RELATEDNESS, trait))
        if related is not None and MARKER_MAP in CATALOGUE[model].abilities:
            gain = gain_over(own, related, leading_scope(rows))
            finding["shortcut"] = {**gain, "verdict": shortcut_verdict(gain)}
        if (twin := by_model.get((model + NO_WEATHER, trait))) is not None:
            finding["weather"] = _on_weather(own, twin)
        found.append(finding)
    return found


def _on_replay(replay: pd.DataFrame, model: str, trait: str, transformation: Transformation) -> list[str]:
    by_model = dict(list(replay[replay["trait"] == trait].groupby("model")))
    beside = [name for name in (PHENOTYPES_ALONE, STANDARD) if name in by_model and name != model]
    others = {title_of(name): by_model[name] for name in beside}
    return replay_verdicts(by_model[model], others, title_of(model), transformation)


def _on_ranked_families(predictions: pd.DataFrame, metrics: pd.DataFrame) -> list[str]:
    """Says which families the first sentence is about, where some of those ranked are not trained on."""
    sentences = []
    r = metrics[metrics["scope"] == TRAINED_FAMILIES].set_index("metric")["value"].reindex([SAME_FOLD, "r"]).dropna()
    if (predictions["fold"] == OWN_RECORDS).all():
        families = sorted(set(predictions["family"]) - {""}, key=natural_order)
        named = f" ({listed(families, 3)})" if families else ""
        sentences.append(f"That is for the ranked families that were not trained on{named}, against their own records.")
    elif len(r):
        sentences.append("That is for the ranked families with no records, judged by holding other families out whole.")
    if len(r):
        sentences.append(f"Within the ranked families that were trained on, r = {r.iloc[0]:.2f}.")
    return sentences


def _on_unranked_lines(predictions: pd.DataFrame, plan: Plan) -> list[str]:
    """Says so where lines outside the families to rank were scored."""
    if predictions["line"].isin(plan.rankable).all():
        return []
    return ["That is for the tested lines as a whole, and not for the ranked families alone."]


def _on_weather(rows: pd.DataFrame, without_weather: pd.DataFrame) -> dict[str, object]:
    used = rows["used_weather"].to_numpy(bool)
    with_it, without = (
        environment_correlations(part, part[["predicted"]])["predicted"] for part in (rows[used], without_weather[used])
    )
    gain = paired_gain(with_it - without, years_of_occasions(rows))
    helped, sentence = weather_verdict(gain)
    return {**gain, "helped": helped, "verdict": sentence}


def weak_link_notes(plan: Plan) -> list[str]:
    """Says of which traits the pooled figures compare lines only within sets of trials."""
    notes = []
    for trait in plan.traits:
        if (sets := weakly_linked_sets(plan, trait)) is not None:
            notes.append(
                f"{quoted(trait.trait)}: the trials fall into {sets[trait.scorable].nunique():,} sets that share few "
                "lines, so the pooled accuracy compares lines only within a set."
            )
    return notes
