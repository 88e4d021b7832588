"""The choices that make a `CrossesSpec`."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError, listed
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.traits import Target
from gs_core.features.crosses import (
    MAX_PARENTS,
    PROGENY,
    CrossesProposal,
    CrossesSpec,
    MapRules,
    Progeny,
    Unit,
    candidate_families,
    predictable_lines,
    propose_crosses,
)
from gs_core.features.data import Dataset, DataSpec
from gs_core.features.prediction import PredictionSpec
from gs_core.store.projects import DataVersion, Project
from pages.common.adjustments import latest_adjustments, show_changed_exclusions
from pages.common.facts import facts_of, target_choice
from pages.common.glossary import explain
from pages.common.launching import launched
from pages.common.loading import dataset_of
from pages.common.messages import code, literal, show_notes
from pages.common.options import family_choice, narrowed

BEST_LINES = "The best lines"
NAMED_LINES = "Those I name"
UNITS: dict[Unit | None, str] = {None: "As the map shows", "cM": "cM", "M": "Morgans", "Mb": "Mb", "bp": "Base pairs"}
PROGENY_CHOICES: dict[Progeny | None, str] = {None: "To suit the parents"} | PROGENY


def crosses_choices(project: Project, data: DataVersion) -> CrossesSpec:
    """Ask for the traits, the parents, the progeny and the map's settings."""
    dataset = dataset_of(project, data.spec)
    key = f"crosses {data.id}"
    draft = project.draft("crosses", CrossesSpec)
    proposal = propose_crosses(data.spec, dataset.phenotypes.traits, draft, launched(project, PredictionSpec))
    proposal = proposal.with_directions(facts_of(project), dataset.phenotypes.traits)
    proposed = proposal.spec
    weights = _weights(project, data.spec, dataset.phenotypes, proposal, key)
    show_changed_exclusions(project, weights)

    lines = predictable_lines(proposed, dataset)
    parents: tuple[str, ...] = ()
    top = proposed.top
    families = None
    left, middle, right = st.columns(3)
    source = left.selectbox(
        "Parents",
        (BEST_LINES, NAMED_LINES),
        index=1 if proposed.parents else 0,
        help=explain("Parents"),
        key=f"{key} parents",
    )
    if source == BEST_LINES:
        top = middle.number_input("How many", 2, MAX_PARENTS, top, key=f"{key} top")
        with right:
            families = families_among("From families", dataset, lines, proposed.training.rank_families, key)
    else:
        parents = _named_parents(lines, proposed.parents, key)

    progeny, selected_share = _progeny_and_share(proposed, key)
    map_rules, rough_sd = _map_and_phase(proposed, key)
    training = proposal.training_for(weights, families, latest_adjustments(project))
    if training.train_families:
        st.caption(literal(f"As in your latest run, effects are learned from {listed(training.train_families)} only."))
    return CrossesSpec(training, weights, parents, top, progeny, selected_share, map_rules, rough_sd)


def families_among(
    label: str, dataset: Dataset, lines: pd.Index, before: tuple[str, ...] | None, key: str
) -> tuple[str, ...] | None:
    """Ask for some of the families that these lines belong to, if there are several. None means all."""
    families = candidate_families(dataset, lines)
    return family_choice(label, families, before, key) if len(families) > 1 else None


def _weights(
    project: Project, data: DataSpec, phenotypes: Phenotypes, proposal: CrossesProposal, key: str
) -> dict[str, float]:
    """Ask for one trait and its direction, or for several traits and their weights."""
    left, right = st.columns(2)
    if proposal.absent_traits:
        show_notes([Message("crosses.traits_absent", traits=proposal.absent_traits)])
    traits = left.multiselect(
        "Traits",
        phenotypes.traits,
        list(proposal.spec.weights),
        help=explain("Several traits"),
        wrap=True,
        key=f"{key} traits",
    )
    if not traits:
        raise InputError(Message("crosses.no_trait"))
    if len(traits) == 1:
        (trait,) = traits
        usual = Target.of(lower_is_better=proposal.direction(trait) < 0)
        with right:
            target = target_choice(project, data, trait, "Direction", f"{key} way {trait}", usual)
        return {trait: -1.0 if target.lower_is_better else 1.0}

    st.caption(
        "A weight is what one unit of the trait is worth. Make it negative where less is better. A trait that you "
        "add starts with the weight that makes its standard deviation count as 1."
    )
    weights = {}
    with st.container(horizontal=True):
        for trait in traits:
            weights[trait] = st.number_input(
                f"Weight of {code(trait)}",
                value=proposal.index_weight(trait, phenotypes),
                format="%g",
                help=explain("Trait weight"),
                key=f"{key} weight {trait}",
            )
    return weights


def _named_parents(lines: pd.Index, before: tuple[str, ...], key: str) -> tuple[str, ...]:
    """Ask for the parents by name, among these lines."""
    absent = [name for name in before if name not in lines]
    if absent:
        show_notes([Message("crosses.parents_absent", parents=absent)])
    present = [name for name in before if name in lines]
    always_offered = [*present, *st.session_state.get(f"{key} named", ())]
    offered = narrowed(pd.Index(sorted(lines, key=natural_order)), f"{key} search", always_offered)
    named = st.multiselect("Parents by name", offered, present, wrap=True, key=f"{key} named")
    if len(named) < 2:
        raise InputError(Message("crosses.too_few_named"))
    return tuple(named)


def _progeny_and_share(before: CrossesSpec, key: str) -> tuple[Progeny | None, float]:
    """Ask for the kind of progeny, and the share of them that will be selected."""
    left, middle, _ = st.columns(3)
    progeny = left.selectbox(
        "Progeny",
        PROGENY_CHOICES,
        index=list(PROGENY_CHOICES).index(before.progeny),
        format_func=PROGENY_CHOICES.__getitem__,
        help=explain("Progeny"),
        key=f"{key} progeny",
    )
    percent = middle.number_input(
        "Progeny selected (%)",
        min_value=0.1,
        max_value=99.0,
        value=100 * before.selected_share,
        step=5.0,
        format="%g",
        help=explain("Progeny selected (%)"),
        key=f"{key} share",
    )
    return progeny, percent / 100


def _map_and_phase(before: CrossesSpec, key: str) -> tuple[MapRules, bool]:
    """Ask how to read the map, and whether rough standard deviations are wanted."""
    with st.expander("Map and phase"):
        left, right = st.columns(2)
        unit = left.selectbox(
            "Unit of the map",
            UNITS,
            index=list(UNITS).index(before.map.unit),
            format_func=UNITS.__getitem__,
            help=explain("Unit of the map"),
            key=f"{key} unit",
        )
        cm_per_mb = right.number_input(
            "cM per Mb",
            min_value=0.001,
            max_value=1000.0,
            value=before.map.cm_per_mb,
            step=0.1,
            format="%g",
            help=explain("cM per Mb"),
            key=f"{key} rate",
        )
        rough_sd = st.toggle(
            "Give rough SDs where the map, the phase or many calls are lacking",
            before.rough_sd,
            help=explain("Rough SDs"),
            key=f"{key} rough",
        )
    return MapRules(unit, cm_per_mb), rough_sd
