"""Chooses the plants that a selector learns from, and deals them into folds. Bad input is refused here."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plants import Plants
from gs_core.features.families.selector_spec import SelectorSpec
from gs_core.methods.selection.plants.inputs import Feature

# A selector needs at least this many selected plants, and as many discarded ones.
MIN_OF_EACH = 5
MAX_DECIDED = 50_000


@dataclass(frozen=True, eq=False)
class SelectorPlan:
    """The plants that have a decision and every trait. `folds` counts from 1, and 0 means never held out."""

    traits: pd.DataFrame
    decisions: pd.Series
    folds: pd.Series
    notes: list[Message]

    @property
    def held_out_folds(self) -> list[int]:
        """The numbers of the folds that are held out in turn."""
        return sorted(set(self.folds) - {0})


def plan_selector(spec: SelectorSpec, plants: Plants) -> SelectorPlan:
    """Check that a selector can be trained and validated on these plants, and say on which."""
    names = list(dict.fromkeys(trait for traits in spec.versions.values() for trait in traits))
    if not names or not set(names) <= set(plants.records):
        raise InputError(Message("selector.no_traits", traits=plants.records))
    traits = plants.traits[names][plants.decisions.notna()]
    if len(traits) > MAX_DECIDED:
        raise InputError(Message("selector.too_many_decided", file=plants.source, count=len(traits), most=MAX_DECIDED))
    notes = list(plants.notes)
    incomplete = traits.isna().any(axis=1)
    if incomplete.any():
        gaps = traits.columns[traits.isna().any()]
        notes.append(Message("selector.incomplete", traits=gaps, count=incomplete.sum()))
    traits = traits[~incomplete]
    decisions = plants.decisions[traits.index]
    _require_both(decisions, Message("selector.among_complete", file=plants.source))
    notes += _trait_notes(traits, plants)

    for version_traits in spec.versions.values():
        n_inputs = sum(len(Feature.learn(traits[trait]).names) for trait in version_traits)
        spec.network.sizes(n_inputs)  # Refuses a network with too many weights.
    if spec.train_replicates:
        folds = _folds_by_replicate(spec, plants, decisions)
    else:
        folds = _random_folds(spec, plants, decisions)
    plan = SelectorPlan(traits, decisions, folds, notes)
    for fold in plan.held_out_folds:
        _require_both(decisions[folds != fold], Message("selector.among_training"), least=3)
    return plan


def _trait_notes(traits: pd.DataFrame, plants: Plants) -> list[Message]:
    """Note the traits that never vary, and the classes that occur once and may be misspelt."""
    notes = []
    constant = [trait for trait in traits if traits[trait].nunique() < 2]
    if constant:
        notes.append(Message("selector.constant_traits", traits=constant))
    for trait in traits:
        if plants.is_measured(trait):
            continue
        counts = traits[trait].value_counts()
        rare = counts.index[counts == 1]
        if len(rare):
            notes.append(Message("selector.rare_classes", trait=trait, classes=rare))
    return notes


def _require_both(decisions: pd.Series, where: Message, least: int = MIN_OF_EACH) -> None:
    """Refuse decisions with too few plants selected, or too few discarded."""
    n_selected = int(decisions.sum())
    n_discarded = len(decisions) - n_selected
    if min(n_selected, n_discarded) < least:
        raise InputError(
            Message(
                "selector.too_few_of_each", where=where, n_selected=n_selected, n_discarded=n_discarded, least=least
            )
        )


def _folds_by_replicate(spec: SelectorSpec, plants: Plants, decisions: pd.Series) -> pd.Series:
    """Hold out, as one fold, the plants of the replicates that are not trained on."""
    trained = decisions.index.isin(plants.replicates.index[plants.replicates.isin(spec.train_replicates)])
    _require_both(decisions[~trained], Message("selector.among_validation"), least=2)
    return pd.Series(np.where(trained, 0, 1), index=decisions.index)


def _random_folds(spec: SelectorSpec, plants: Plants, decisions: pd.Series) -> pd.Series:
    """Draw folds, stratified by decision. Plants of one family and name, which may be one plant, share a fold."""
    labels = plants.labels.loc[decisions.index]
    name = "line" if (labels["line"] != "").any() else "plant"
    groups = labels.groupby(["family", name]).ngroup()
    shares = decisions.groupby(groups).mean()
    if not 2 <= spec.n_folds <= len(shares):
        raise InputError(Message("selector.bad_folds", most=len(shares)))
    # Sort the groups by their share selected, breaking ties at random, and deal them out to the folds in turn.
    order = np.lexsort([np.random.default_rng(spec.seed).random(len(shares)), shares])
    return groups.map(pd.Series(np.argsort(order) % spec.n_folds + 1, index=shares.index))
