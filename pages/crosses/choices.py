"""The choices that make a `CrossesSpec`."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError, listed
from gs_core.domain.keys import natural_order
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.features.crosses import MAX_PARENTS, PROGENY, CrossesSpec, MapRules, Progeny, Unit, find_model, line_values
from gs_core.features.data import Dataset
from gs_core.features.prediction import DEFAULT_MODELS, PredictionSpec, line_table, reach_of
from gs_core.store.projects import DataVersion, Project
from pages.common.display import DIRECTIONS
from pages.common.glossary import explain
from pages.common.launching import launched
from pages.common.loading import dataset_of
from pages.common.messages import code, literal, show_notes
from pages.common.options import family_choice, narrowed
from pages.crosses.start import starting_point
from pages.trials.settings import latest_adjustments

PARENTS = ("The best lines", "Those I name")
UNITS: dict[Unit | None, str] = {None: "As the map shows", "cM": "cM", "M": "Morgans", "Mb": "Mb", "bp": "Base pairs"}


def crosses_choices(project: Project, data: DataVersion) -> CrossesSpec:
    dataset, key, trained = dataset_of(project, data.spec), f"crosses {data.id}", launched(project, PredictionSpec)
    training = next((spec for spec in trained if spec.data == data.spec), PredictionSpec(data.spec, (), DEFAULT_MODELS))
    parents, weights = starting_point(project)
    before = project.draft("crosses", CrossesSpec) or CrossesSpec(training, {"": 1})
    lower = {trait for spec in trained for trait in spec.lower_is_better}
    weights = _weights(dataset.phenotypes, weights, lower, key)
    model = find_model(replace(before, training=training).additive.models[0].name)
    known = reach_of(model, dataset, dataset.inputs(data.spec.markers))
    top, families, (left, middle, right) = before.top, None, st.columns(3)
    if (
        left.selectbox("Parents", PARENTS, int(bool(parents)), help=explain("Parents"), key=f"{key} parents")
        == PARENTS[0]
    ):
        parents, top = (), middle.number_input("How many", 2, MAX_PARENTS, top, key=f"{key} top")
        with right:
            families = families_among("From families", dataset, known, before.training.rank_families, key)
    else:
        parents = _named(known, parents, key)
    left, middle, _ = st.columns(3)
    kinds: dict[Progeny | None, str] = {None: "To suit the parents"} | PROGENY
    at = list(kinds).index(before.progeny)
    progeny = left.selectbox("Progeny", kinds, at, kinds.__getitem__, help=explain("Progeny"), key=f"{key} progeny")
    share = middle.number_input(
        "Progeny selected (%)",
        0.1,
        99.0,
        100 * before.selected_share,
        5.0,
        "%g",
        help=explain("Progeny selected (%)"),
        key=f"{key} share",
    )
    rules, rough = _linkage(before, key)
    adjustments = {trait: found for trait, found in latest_adjustments(project).items() if trait in weights}
    training = replace(training, rank_families=families, adjustments=adjustments)
    if training.train_families:
        st.caption(literal(f"As in your latest run, effects are learned from {listed(training.train_families)} only."))
    return CrossesSpec(training, weights, parents, top, progeny, share / 100, rules, rough)


def families_among(
    label: str, dataset: Dataset, names: pd.Index, before: tuple[str, ...] | None, key: str
) -> tuple[str, ...] | None:
    """A choice among the families that these lines belong to, if there are several."""
    lines = line_table(dataset, names).loc[names]
    families = sorted(set(lines.loc[lines["entry_type"] == CANDIDATE, "family"]), key=natural_order)
    return family_choice(label, families, before, key) if len(families) > 1 else None


def _weights(phenotypes: Phenotypes, before: dict[str, float], lower: set[str], key: str) -> dict[str, float]:
    known, (left, right) = phenotypes.traits, st.columns(2)
    usual = [trait for trait in before if trait in known] or known[:1]
    if absent := [trait for trait in before if trait not in known]:
        show_notes([f"Not among the traits of these data, and so left out: {listed(absent)}."])
    traits = left.multiselect("Traits", known, usual, help=explain("Several traits"), wrap=True, key=f"{key} traits")
    signs = {trait: -1.0 if before.get(trait, -(trait in lower)) < 0 else 1.0 for trait in traits}
    if not traits:
        raise InputError("Choose a trait.")
    if len(traits) == 1:
        (trait,) = traits
        way = right.radio(
            "Direction",
            DIRECTIONS,
            int(signs[trait] < 0),
            horizontal=True,
            help=explain("Direction"),
            key=f"{key} way {trait}",
        )
        return {trait: -1.0 if way == DIRECTIONS[1] else 1.0}
    st.caption(
        "A weight is what one unit of the trait is worth. Make it negative where less is better. A trait that you "
        "add starts with the weight that makes its standard deviation count as 1."
    )
    weights = {}
    with st.container(horizontal=True):
        for trait, sign in signs.items():
            start = before[trait] if trait in before and len(before) > 1 else sign * _per_sd(phenotypes, trait)
            label = f"Weight of {code(trait)}"
            weights[trait] = st.number_input(
                label, value=float(start), format="%g", help=explain("Trait weight"), key=f"{key} weight {trait}"
            )
    return weights


def _per_sd(phenotypes: Phenotypes, trait: str) -> float:
    spread = line_values(phenotypes.records_of(trait)).table["value"].std()
    return float(f"{1 / spread:.2g}") if spread > 0 else 1.0


def _named(known: pd.Index, before: tuple[str, ...], key: str) -> tuple[str, ...]:
    if absent := [name for name in before if name not in known]:
        show_notes([f"Without a breeding value from these data, and so left out: {listed(absent)}."])
    usual, lines = [name for name in before if name not in absent], sorted(known, key=natural_order)
    lines = narrowed(pd.Index(lines), f"{key} search", [*usual, *st.session_state.get(f"{key} named", ())])
    named = st.multiselect("Parents by name", lines, usual, wrap=True, key=f"{key} named")
    if len(named) < 2:
        raise InputError("Name at least two parents.")
    return tuple(named)


def _linkage(before: CrossesSpec, key: str) -> tuple[MapRules, bool]:
    with st.expander("Map and phase"):
        left, right = st.columns(2)
        at = list(UNITS).index(before.map.unit)
        unit = left.selectbox(
            "Unit of the map", UNITS, at, UNITS.__getitem__, help=explain("Unit of the map"), key=f"{key} unit"
        )
        rate = right.number_input(
            "cM per Mb", 0.001, 1000.0, before.map.cm_per_mb, 0.1, "%g", help=explain("cM per Mb"), key=f"{key} rate"
        )
        label = "Give rough SDs where the map, the phase or many calls are lacking"
        return MapRules(unit, rate), st.toggle(label, before.rough_sd, help=explain("Rough SDs"), key=f"{key} rough")
