"""Trains a selector on the breeder's decisions, and measures how well it repeats them on held-out plants.

A `version` is one coding of the traits: as measured, or with some in classes. In `spec.classes`, a trait maps to the
column that holds its classes, or to "" if it is to be cut into thirds.
"""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.messages import Message
from gs_core.features.data import Files
from gs_core.features.families.selector_plan import SelectorPlan, plan_selector
from gs_core.features.families.selector_result import SelectorResult, SelectorSummary
from gs_core.features.families.selector_spec import CLASSED, MEASURED, SelectorSpec, respelled_selector
from gs_core.methods.selection.plants.inputs import THIRDS, thirds
from gs_core.methods.selection.plants.scores import CUT_OFF, ClassificationScores, classification_scores
from gs_core.methods.selection.plants.selector import METHODS, Selector, train_selector

# A single validation set is divided into this many parts in `scores_of_choice`.
PARTS_OF_ONE_SET = 5


def run_selector(asked: SelectorSpec, files: Files, monitor: Monitor | None = None) -> SelectorResult:
    """For each version of the traits, validate a selector fold by fold, and then train it on all decided plants."""
    context = Context(asked.seed, monitor=monitor or Monitor(), stage=Message("stage.reading_plants"))
    context.progress(0)
    plants = asked.plants.read(files)
    spec = respelled_selector(asked, list(plants.records))
    plan = plan_selector(spec, plants)
    # The fold None holds nothing out.
    tasks = [(version, fold) for version in spec.versions for fold in [*plan.held_out_folds, None]]
    predictions = []
    odds_ratios = []
    selectors = {}
    for number, (version, fold) in enumerate(tasks):
        stage = Message("stage.traits_as_measured") if version == MEASURED else Message("stage.traits_as_classes")
        if fold is not None:
            stage = Message("stage.fold", stage=stage, number=fold)
        task = context.part(number / len(tasks), (number + 1) / len(tasks), version, fold, stage=stage)
        traits = plan.traits[spec.versions[version]]
        if fold is None:
            selectors[version] = _train(spec, version, traits, plan.decisions, task)
            odds_ratios.append(selectors[version].odds_ratios(traits, plan.decisions).assign(version=version))
            continue
        held = plan.folds == fold
        selector = _train(spec, version, traits[~held], plan.decisions[~held], task)
        selected = plan.decisions[held].to_numpy() == 1
        rows = pd.DataFrame({"plant": traits.index[held], "fold": fold, "selected": selected, "version": version})
        for method in METHODS:
            predictions.append(rows.assign(method=method, probability=selector.probabilities(traits[held], method)))

    held_out = pd.concat(predictions, ignore_index=True)
    summary = SelectorSummary(
        spec=asked,
        selectors=selectors,
        decided=len(plan.decisions),
        scores_of_choice=scores_of_choice(held_out),
        notes=tuple(plan.notes),
    )
    return SelectorResult(
        summary=summary,
        metrics=_metrics(held_out),
        predictions=held_out,
        odds_ratios=pd.concat(odds_ratios, ignore_index=True),
        distributions=_distributions(spec, plan),
    )


def _train(spec: SelectorSpec, version: str, traits: pd.DataFrame, decisions: pd.Series, context: Context) -> Selector:
    in_thirds = []
    if version == CLASSED:
        in_thirds = [trait for trait, column in spec.classes.items() if not column]
    return train_selector(traits, decisions, in_thirds, spec.network, context)


def _metrics(held_out: pd.DataFrame) -> pd.DataFrame:
    """The scores of each version and method, over all held-out plants."""
    table = []
    for (version, method), rows in held_out.groupby(["version", "method"], sort=False):
        scores = classification_scores(rows["selected"].to_numpy(), rows["probability"].to_numpy())
        table.append({"version": version, "method": method, **scores.as_row()})
    return pd.DataFrame(table)


def scores_of_choice(held_out: pd.DataFrame) -> ClassificationScores:
    """Score the procedure of choosing the version and method with the fewest errors, without selection bias.

    The lowest of several error rates is optimistic. So each fold is scored by the selector that makes the fewest errors
    on the other folds. A single set of held-out plants is divided into parts for this.
    """
    plants = held_out.drop_duplicates("plant").set_index("plant")
    probabilities = held_out.pivot(index="plant", columns=["version", "method"], values="probability").loc[plants.index]
    wrong = (probabilities > CUT_OFF).ne(plants["selected"], axis=0).to_numpy()
    parts = plants["fold"].to_numpy()
    if plants["fold"].nunique() == 1:
        parts = np.arange(len(plants)) % PARTS_OF_ONE_SET
    chosen = np.empty(len(plants))
    for part in np.unique(parts):
        best = wrong[parts != part].sum(axis=0).argmin()
        chosen[parts == part] = probabilities.to_numpy()[parts == part, best]
    return classification_scores(plants["selected"].to_numpy(), chosen)


def _distributions(spec: SelectorSpec, plan: SelectorPlan) -> pd.DataFrame:
    """The measured traits of the decided plants, each with the plant's decision and its class, if it has one."""
    parts = [pd.DataFrame({"trait": "", "value": 0.0, "selected": True, "class": ""}, index=[])]
    for trait in spec.traits:
        values = plan.traits[trait]
        if values.dtype != float:
            continue
        column = spec.classes.get(trait)
        classes: object = ""
        if column:
            classes = plan.traits[column].map(lambda value: value if isinstance(value, str) else f"{value:g}")
        elif column == "":
            classes = np.array(THIRDS)[np.searchsorted(thirds(values), values)]
        parts.append(pd.DataFrame({"trait": trait, "value": values, "selected": plan.decisions == 1, "class": classes}))
    return pd.concat(parts, ignore_index=True)
