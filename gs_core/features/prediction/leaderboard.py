"""The models of one run side by side, each against the same reference on the same held-out lines."""

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.prediction.replaying import in_cells_of
from gs_core.methods.catalogue import MAIN_EFFECT, PHENOTYPES_ALONE, STANDARD, ModelKey
from gs_core.methods.validation.comparing import gain_over, standing
from gs_core.methods.validation.scoring import POOLED, WITHIN_ENVIRONMENT, WITHIN_FAMILY

COLUMNS = ["trait", "model", "scope", "r", "se", "against", "gain", "low", "high", "verdict", "seconds"]


def leading_scope(metrics: pd.DataFrame) -> str:
    """Choose the most telling scope that these metrics have: within environments, within families, or else pooled."""
    return next(scope for scope in (WITHIN_ENVIRONMENT, WITHIN_FAMILY, POOLED) if (metrics["scope"] == scope).any())


def leaderboard(predictions: pd.DataFrame, metrics: pd.DataFrame, seconds: pd.Series) -> pd.DataFrame:
    """Rank each trait's models by predictive ability, with each one's gain over its reference.

    The reference is main-effect GBLUP, else GBLUP, else the first model. A model on other predictors is compared with
    itself on SNPs. `seconds` is the mean time of a fit, by model and trait.
    """
    board = []
    for trait, trait_predictions in predictions.groupby("trait", sort=False):
        predictions_of = {}
        for label, rows in trait_predictions.groupby("model", sort=False):
            model = ModelKey.from_label(label)
            if _is_listed(model):
                predictions_of[model] = rows
        references = (ModelKey(MAIN_EFFECT), ModelKey(STANDARD), *predictions_of)
        reference = next(model for model in references if model in predictions_of)
        scores = metrics[metrics["trait"] == trait]
        scope = leading_scope(scores)
        models = {model.label: model for model in predictions_of}
        r = scores[(scores["scope"] == scope) & (scores["metric"] == "r")].set_index("model")
        r = r.reindex(list(models)).sort_values("value", ascending=False, kind="stable")
        for label in r.index:
            model = models[label]
            against = reference if model.predictors is None else model.on(None)
            row = {
                "trait": trait,
                "model": label,
                "scope": scope,
                "r": r.at[label, "value"],
                "se": r.at[label, "se"],
                "against": against.label,
                "verdict": Message("standing.reference"),
                "seconds": seconds[label, trait],
            }
            if model != against:
                row |= _gain_and_verdict(predictions_of[model], predictions_of[against], against.title, scope)
            board.append(row)
    return pd.DataFrame(board, columns=COLUMNS).astype({"gain": float, "low": float, "high": float})


def _is_listed(model: ModelKey) -> bool:
    """Whether a model has a place on the board. The family mean and the diagnostic baselines have none."""
    return model.on(None).can_be_chosen or model.name in (MAIN_EFFECT, PHENOTYPES_ALONE)


def _gain_and_verdict(rows: pd.DataFrame, reference: pd.DataFrame, title: str, scope: str) -> dict[str, object]:
    """Compare predictions with a reference's, on the genotyped lines alone if the reference ranked no others."""
    against: str | Message = title
    if len(reference) < len(rows):
        rows = in_cells_of(rows, reference)
        against = Message("standing.on_genotyped_lines", model=title)
    gain = gain_over(rows, reference, scope)
    return {**gain, "verdict": standing(gain, against)}
