"""Learns the breeder's decisions on plants, and measures on other plants how well."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.keys import natural_order
from gs_core.domain.plain import from_json, to_json
from gs_core.domain.plants import Plants
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.data import FileRef, Files
from gs_core.ingest.phenotypes.plants import Decision, PlantOptions, PlantRole, read_plants
from gs_core.methods.selection.plants.inputs import THIRDS, Feature, thirds
from gs_core.methods.selection.plants.network import NetworkSettings
from gs_core.methods.selection.plants.scores import CUT_OFF, classification_scores
from gs_core.methods.selection.plants.selector import METHODS, Selector, train_selector

MEASURED, CLASSED = "measured", "classes"
MIN_OF_EACH, MAX_DECIDED = 5, 50_000
PARTS_OF_ONE_SET = 5


@dataclass(frozen=True)
class PlantFile:
    file: FileRef
    options: PlantOptions = field(default_factory=PlantOptions)

    def read(self, files: Files) -> Plants:
        return files.once(self, lambda: read_plants(files.source(self.file), self.options))


@dataclass(frozen=True)
class PlantFiles:
    """A project's files of plants. The first is the one in hand.

    `roles` and `meanings` have the user's corrections to the proposals for any file, and a new file starts from them.
    """

    files: tuple[PlantFile, ...] = ()
    roles: dict[str, PlantRole] = field(default_factory=dict)
    meanings: dict[str, Decision] = field(default_factory=dict)

    def led_by(self, entry: PlantFile) -> "PlantFiles":
        others = (other for other in self.files if other.file.name != entry.file.name)
        return replace(self, files=(entry, *others))

    def learning_from(self, entry: PlantFile, proposed: dict[str, PlantRole]) -> "PlantFiles":
        """Remember where the roles of a file differ from those `proposed` for it, and what its words mean."""
        before = next(other.options for other in self.files if other.file.name == entry.file.name)
        now = entry.options
        changed = {column for column, role in now.roles.items() if role != before.roles.get(column)}
        roles = {column: role for column, role in self.roles.items() if column not in changed}
        roles |= {column: role for column, role in now.roles.items() if role != proposed[column]}
        withdrawn = before.meanings.keys() - now.meanings.keys()
        meanings = {word: meaning for word, meaning in self.meanings.items() if word not in withdrawn}
        return replace(self, roles=roles, meanings=meanings | now.meanings)

    def entry_for(self, file: FileRef) -> PlantFile:
        """How to read an upload: as the file of its name that it replaces, or else with the user's corrections."""
        for entry in self.files:
            if entry.file.name == file.name:
                return PlantFile(file, replace(entry.options, meanings=self.meanings | entry.options.meanings))
        return PlantFile(file, PlantOptions(roles=self.roles, meanings=self.meanings))


@dataclass(frozen=True)
class SelectorSpec:
    """`classes` asks for a second selector, in which each measured trait named gives way to a column of classes, or
    to its own thirds if that is "". With `train_replicates`, the other replicates validate; else `n_folds` folds do.
    """

    plants: PlantFile
    traits: tuple[str, ...]
    classes: dict[str, str] = field(default_factory=dict)
    train_replicates: tuple[str, ...] = ()
    n_folds: int = 5
    network: NetworkSettings = field(default_factory=NetworkSettings)
    seed: int = 0
    version: int = 1

    @property
    def title(self) -> str:
        return f"Selector from {self.plants.file.name}, on {counted(len(self.traits), 'trait')}"

    @property
    def versions(self) -> dict[str, list[str]]:
        """The traits of each selector."""
        classed = list(dict.fromkeys(self.classes.get(trait) or trait for trait in self.traits))
        return {MEASURED: list(self.traits)} | ({CLASSED: classed} if self.classes else {})


@dataclass(frozen=True, eq=False)
class SelectorPlan:
    """The plants that have a decision and every trait. `folds` is from 1, and 0 for those never held out."""

    traits: pd.DataFrame
    decisions: pd.Series
    folds: pd.Series
    notes: list[str]


def plan_selector(spec: SelectorSpec, plants: Plants) -> SelectorPlan:
    names = list(dict.fromkeys(trait for traits in spec.versions.values() for trait in traits))
    if not names or not set(names) <= set(plants.records):
        raise InputError(f"Choose the traits to learn from among {listed(plants.records, 20)}.")
    traits, notes = plants.traits[names][plants.decisions.notna()], list(plants.notes)
    if len(traits) > MAX_DECIDED:
        raise InputError(f"{plants.source}: {len(traits):,} plants have a decision, and the limit is {MAX_DECIDED:,}.")
    if (lacking := traits.isna().any(axis=1)).any():
        gaps = listed(traits.columns[traits.isna().any()])
        notes.append(f"Left out of training, for lack of {gaps}: {counted(int(lacking.sum()), 'decided plant')}.")
    traits = traits[~lacking]
    decisions = plants.decisions[traits.index]
    _require_both(decisions, f"{plants.source}: among the plants with every trait")
    if same := [trait for trait in names if traits[trait].nunique() < 2]:
        notes.append(f"Every decided plant has the same {listed(same)}, so nothing can be learned about it.")
    for trait in (trait for trait in names if not plants.is_measured(trait)):
        counts = traits[trait].value_counts()
        if len(rare := counts.index[counts == 1]):
            notes.append(f"{quoted(trait)} is {listed(rare)} for one decided plant only. Check the spelling.")
    for own in spec.versions.values():
        spec.network.sizes(sum(len(Feature.learn(traits[trait]).names) for trait in own))
    folds = _by_replicate(spec, plants, decisions) if spec.train_replicates else _drawn(spec, plants, decisions)
    for fold in sorted(set(folds) - {0}):
        _require_both(decisions[folds != fold], "Among the plants left to train on", least=3)
    return SelectorPlan(traits, decisions, folds, notes)


def _require_both(decisions: pd.Series, where: str, least: int = MIN_OF_EACH) -> None:
    n_selected, n_discarded = int(decisions.sum()), int(len(decisions) - decisions.sum())
    if min(n_selected, n_discarded) < least:
        raise InputError(
            f"{where}, {n_selected:,} are selected and {n_discarded:,} discarded, and at least {least} of each are "
            "needed. A blank means undecided, so mark the discarded plants too."
        )


def _by_replicate(spec: SelectorSpec, plants: Plants, decisions: pd.Series) -> pd.Series:
    trained = decisions.index.isin(plants.replicates.index[plants.replicates.isin(spec.train_replicates)])
    _require_both(decisions[~trained], "In the replicates left to validate on", least=2)
    return pd.Series(np.where(trained, 0, 1), index=decisions.index)


def _drawn(spec: SelectorSpec, plants: Plants, decisions: pd.Series) -> pd.Series:
    """Whatever may be one plant, met at two sites or dates, stays in one fold. Decisions are spread evenly."""
    labels = plants.labels.loc[decisions.index]
    groups = labels.groupby(["family", "line"] if (labels["line"] != "").any() else ["family", "plant"]).ngroup()
    shares = decisions.groupby(groups).mean()
    if not 2 <= spec.n_folds <= len(shares):
        raise InputError(f"The number of folds must be from 2 to {len(shares):,} for these plants.")
    order = np.lexsort([np.random.default_rng(spec.seed).random(len(shares)), shares])
    return groups.map(pd.Series(np.argsort(order) % spec.n_folds + 1, index=shares.index))


def run_selector(spec: SelectorSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    context = Context(spec.seed, monitor=monitor or Monitor(), stage="Reading the plants")
    context.progress(0)
    plants = spec.plants.read(files)
    plan = plan_selector(spec, plants)
    tasks = [(version, fold) for version in spec.versions for fold in [*sorted(set(plan.folds) - {0}), None]]
    predictions, odds, selectors = [], [], {}
    for at, (version, fold) in enumerate(tasks):
        stage = f"Traits as {version}, {'all plants' if fold is None else f'fold {fold}'}"
        own = context.part(at / len(tasks), (at + 1) / len(tasks), version, fold, stage=stage)
        traits, held = plan.traits[spec.versions[version]], plan.folds.eq(-1 if fold is None else fold)
        in_thirds = [trait for trait, column in spec.classes.items() if version == CLASSED and not column]
        selector = train_selector(traits[~held], plan.decisions[~held], in_thirds, spec.network, own)
        if fold is None:
            selectors[version] = selector
            odds.append(selector.odds_ratios(traits, plan.decisions).assign(version=version))
            continue
        rows = pd.DataFrame(
            {"plant": traits.index[held], "fold": fold, "selected": plan.decisions[held].to_numpy() == 1}
        )
        for method in METHODS:
            probabilities = selector.probabilities(traits[held], method)
            predictions.append(rows.assign(version=version, method=method, probability=probabilities))
    held_out = pd.concat(predictions, ignore_index=True)
    metrics = [
        {"version": version, "method": method}
        | classification_scores(rows["selected"].to_numpy(), rows["probability"].to_numpy())
        for (version, method), rows in held_out.groupby(["version", "method"], sort=False)
    ]
    tables = {
        "metrics": pd.DataFrame(metrics),
        "predictions": held_out,
        "odds_ratios": pd.concat(odds, ignore_index=True),
        "distributions": _distributions(spec, plan),
    }
    stored = {version: json.loads(to_json(selector)) for version, selector in selectors.items()}
    summary: dict[str, Any] = {"selectors": stored, "decided": len(plan.decisions), "notes": plan.notes}
    summary["scores_of_choice"] = {
        name: None if np.isnan(value) else float(value) for name, value in scores_of_choice(held_out).items()
    }
    return Outcome(tables, summary | provenance(spec))


def scores_of_choice(held_out: pd.DataFrame) -> dict[str, float]:
    """The scores of "take the selector that errs least", with no plant helping to choose the one that scores it.

    The least of several error rates is too hopeful. So each fold is scored by the selector that errs least on the
    other folds. A single set of held-out plants is dealt into parts for this.
    """
    plants = held_out.drop_duplicates("plant").set_index("plant")
    probabilities = held_out.pivot(index="plant", columns=["version", "method"], values="probability").loc[plants.index]
    wrong = (probabilities > CUT_OFF).ne(plants["selected"], axis=0).to_numpy()
    parts = plants["fold"].to_numpy() if plants["fold"].nunique() > 1 else np.arange(len(plants)) % PARTS_OF_ONE_SET
    chosen = np.empty(len(plants))
    for part in np.unique(parts):
        best = wrong[parts != part].sum(axis=0).argmin()
        chosen[parts == part] = probabilities.to_numpy()[parts == part, best]
    return classification_scores(plants["selected"].to_numpy(), chosen)


def proposed_scores(outcome: Outcome) -> pd.Series:
    """The row of `metrics` of the selector that errs least, with the scores of that choice where the run has them."""
    metrics = outcome.tables["metrics"]
    best = metrics.loc[metrics["error_rate"].idxmin()].copy()
    for name, value in outcome.summary.get("scores_of_choice", {}).items():
        best[name] = np.nan if value is None else value
    return best


def _distributions(spec: SelectorSpec, plan: SelectorPlan) -> pd.DataFrame:
    """The measured traits of the decided plants, each with the plant's decision and its class, if it has one."""
    parts = [pd.DataFrame({"trait": "", "value": 0.0, "selected": True, "class": ""}, index=[])]
    for trait in (trait for trait in spec.traits if plan.traits[trait].dtype == float):
        values, column = plan.traits[trait], spec.classes.get(trait)
        classes: object = ""
        if column:
            classes = plan.traits[column].map(lambda value: value if isinstance(value, str) else f"{value:g}")
        elif column == "":
            classes = np.array(THIRDS)[np.searchsorted(thirds(values), values)]
        parts.append(pd.DataFrame({"trait": trait, "value": values, "selected": plan.decisions == 1, "class": classes}))
    return pd.concat(parts, ignore_index=True)


def replicates_decided(plants: Plants) -> list[str]:
    decided = plants.replicates[plants.replicates.index.isin(plants.decisions.dropna().index)]
    return sorted(set(decided) - {""}, key=natural_order)


def stored_selector(outcome: Outcome, version: str) -> Selector:
    return from_json(Selector, json.dumps(outcome.summary["selectors"][version]))
