"""The choices before trials are fitted."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.trials import (
    CONVERSIONS,
    PER_PLOT,
    Adjustment,
    Moisture,
    Spatial,
    has_positions,
    propose_adjustment,
    propose_trait,
    unit_conversion,
)
from pages.common.adjustments import transformation_choice
from pages.common.glossary import explain
from pages.common.reading_options import optional_choice, required_area

SPATIAL: dict[Spatial, str] = {
    "none": phrase("None"),
    "splines": phrase("Smooth surface (P-splines)"),
    "neighbours": phrase("Nearest neighbours"),
}
TYPED_FACTOR = phrase("By a factor of my own")


def trial_settings(phenotypes: Phenotypes, earlier: dict[str, Adjustment], key: str) -> tuple[str, Adjustment]:
    """Ask for the trait and its adjustment."""
    traits = list(phenotypes.traits)
    left, middle, right = st.columns(3)
    trait = left.selectbox(tr("Trait"), traits, traits.index(propose_trait(phenotypes, earlier)), key=f"{key} trait")
    before = propose_adjustment(phenotypes, trait, earlier)
    others = [name for name in traits if name != trait]
    key = f"{key} {trait}"
    spatial = middle.selectbox(
        tr("Spatial correction"),
        SPATIAL,
        list(SPATIAL).index(before.spatial),
        lambda method: tr(SPATIAL[method]),
        disabled=not has_positions(phenotypes),
        help=explain("Spatial correction"),
        key=f"{key} spatial",
    )
    covariates = right.multiselect(
        tr("Covariates"),
        others,
        before.covariates,
        placeholder=tr_as("nothing chosen", "None"),
        help=explain("Covariates"),
        key=f"{key} covariates",
    )
    with st.container(horizontal=True):
        moisture = _moisture(others, before.moisture, key)
        factor, unit = _conversion(before, key)
        transformation = transformation_choice(before.transformation, key)
    return trait, replace(
        before,
        spatial=spatial,
        covariates=tuple(covariates),
        moisture=moisture,
        factor=factor,
        unit=unit,
        transformation=transformation,
    )


def _moisture(traits: Sequence[str], before: Moisture | None, key: str) -> Moisture | None:
    """Ask which trait holds the moisture, if any, and which moisture to correct to."""
    names = {name: name for name in traits}
    trait = optional_choice(tr("Correct for moisture in"), names, before and before.trait, key, tr("No correction"))
    if trait is None:
        return None
    usual = before.standard if before else Moisture.standard
    return Moisture(
        trait,
        st.number_input(
            tr("Standard moisture (%)"),
            0.0,
            99.0,
            usual,
            0.5,
            help=explain("Standard moisture (%)"),
            key=f"{key} standard",
        ),
    )


def _conversion(before: Adjustment, key: str) -> tuple[float, str]:
    """Ask how to convert the unit, and return the factor and the new unit."""
    ways = {name: tr(name) for name in (*CONVERSIONS, TYPED_FACTOR)}
    way = optional_choice(
        tr("Convert the unit"), ways, TYPED_FACTOR if before.factor != 1 else None, key, tr("No conversion")
    )
    if way is None:
        return 1.0, ""
    if way == TYPED_FACTOR:
        factor = st.number_input(tr("Multiply by"), 0.0, None, before.factor, format="%g", key=f"{key} factor")
        return factor, st.text_input(tr("New unit"), before.unit, max_chars=20, key=f"{key} unit")
    if way in PER_PLOT:
        return unit_conversion(way, required_area(tr("Harvested area of a plot (m²)"), None, key, "Plot area"))
    return unit_conversion(way)
