"""The models of one run side by side, each against the same reference on the same held-out lines."""

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.prediction.replaying import in_cells_of
from gs_core.methods.catalogue import MAIN_EFFECT, PHENOTYPES_ALONE, STANDARD, ModelKey
from gs_core.methods.models.choices import Part
from gs_core.methods.validation.comparing import gain_over, standing
from gs_core.methods.validation.scoring import POOLED, WITHIN_ENVIRONMENT, WITHIN_FAMILY

COLUMNS = ["trait", "model", "scope", "r", "se", "against", "gain", "low", "high", "verdict", "seconds"]
PART_COLUMNS: dict[Part, str] = {"kernels": "kernels_alone", "net": "net_alone"}


def leading_scope(metrics: pd.DataFrame) -> str:
    """Choose the most telling scope that these metrics have: within environments, within families, or else pooled."""
    return next(scope for scope in (WITHIN_ENVIRONMENT, WITHIN_FAMILY, POOLED) if (metrics["scope"] == scope).any())


def leaderboard(predictions: pd.DataFrame, metrics: pd.DataFrame, seconds: pd.Series) -> pd.DataFrame:
    """Rank each trait's models by predictive ability, with each one's gain over its reference.

    The reference is main-effect GBLUP, else GBLUP, else the first model. A model on other predictors is compared with
    itself on SNPs. `seconds` is the mean time of a fit, by model and trait.

    A network with kernels is compared with those kernels alone, so that their gain is not counted as its own. If there
    is one, the board also has the r of each part, as `kernels_alone` and `net_alone`.
    """
    board = []
    for trait, trait_predictions in predictions.groupby("trait", sort=False):
        predictions_of = {
            ModelKey.from_label(label): rows for label, rows in trait_predictions.groupby("model", sort=False)
        }
        models = {model.label: model for model in predictions_of if _is_listed(model)}
        references = (ModelKey(MAIN_EFFECT), ModelKey(STANDARD), *models.values())
        reference = next(model for model in references if model in predictions_of)
        scores = metrics[metrics["trait"] == trait]
        scope = leading_scope(scores)
        every_r = scores[(scores["scope"] == scope) & (scores["metric"] == "r")].set_index("model")
        r = every_r.reindex(list(models)).sort_values("value", ascending=False, kind="stable")
        for label in r.index:
            model = models[label]
            against = reference if model.predictors is None else model.on(None)
            if model.alone("kernels") in predictions_of:
                against = model.alone("kernels")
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
            for part, column in PART_COLUMNS.items():
                if model.alone(part).label in every_r.index:
                    row[column] = every_r.at[model.alone(part).label, "value"]
            if model != against:
                title = Message("standing.its_kernels") if against.part else against.entry.title
                row |= _gain_and_verdict(predictions_of[model], predictions_of[against], title, scope)
            board.append(row)
    of_parts = [column for column in PART_COLUMNS.values() if any(column in row for row in board)]
    return pd.DataFrame(board, columns=COLUMNS + of_parts).astype({"gain": float, "low": float, "high": float})


def _is_listed(model: ModelKey) -> bool:
    """Whether a model has a place on the board. The family mean and the diagnostic baselines have none."""
    return model.on(None).can_be_chosen or model.name in (MAIN_EFFECT, PHENOTYPES_ALONE)


def _gain_and_verdict(
    rows: pd.DataFrame, reference: pd.DataFrame, title: str | Message, scope: str
) -> dict[str, object]:
    """Compare predictions with a reference's, on the genotyped lines alone if the reference ranked no others."""
    against = title
    if len(reference) < len(rows):
        rows = in_cells_of(rows, reference)
        against = Message("standing.on_genotyped_lines", model=title)
    gain = gain_over(rows, reference, scope)
    return {**gain, "verdict": standing(gain, against)}
