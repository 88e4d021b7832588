"""The choices before trials are fitted."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.trials import CONVERSIONS, PER_PLOT, Adjustment, Moisture, Spatial, Transformation, TrialsSpec
from gs_core.store.projects import Project
from pages.common.glossary import explain
from pages.common.launching import launched
from pages.common.reading_options import optional_choice, required_area

SPATIAL: dict[Spatial, str] = {
    "none": "None",
    "splines": "Smooth surface (P-splines)",
    "neighbours": "Nearest neighbours",
}
TRANSFORMATIONS: dict[Transformation, str] = {"none": "None", "sqrt": "Square root", "log": "Log(1 + value)"}
OWN_FACTOR = "By a factor of my own"


def latest_adjustments(project: Project) -> dict[str, Adjustment]:
    """By trait, as last fitted on the Trials page. The trait fitted last comes last."""
    found: dict[str, Adjustment] = {}
    for spec in launched(project, TrialsSpec):
        found.setdefault(spec.trait, spec.adjustment)
    return dict(reversed(found.items()))


def trial_settings(phenotypes: Phenotypes, earlier: dict[str, Adjustment], key: str) -> tuple[str, Adjustment]:
    traits, (left, middle, right) = list(phenotypes.traits), st.columns(3)
    at = next((traits.index(trait) for trait in reversed(earlier) if trait in traits), 0)
    trait = left.selectbox("Trait", traits, at, key=f"{key} trait")
    before, others, key = earlier.get(trait, Adjustment()), [name for name in traits if name != trait], f"{key} {trait}"
    placed = phenotypes.has("row") and phenotypes.has("column")
    spatial = middle.selectbox(
        "Spatial correction",
        SPATIAL,
        list(SPATIAL).index(before.spatial) if placed else 0,
        SPATIAL.__getitem__,
        disabled=not placed,
        help=explain("Spatial correction"),
        key=f"{key} spatial",
    )
    covariates = right.multiselect(
        "Covariates",
        others,
        [name for name in before.covariates if name in others],
        placeholder="None",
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


def transformation_choice(before: Transformation, key: str) -> Transformation:
    """Ask which scale the trait is to be fitted on."""
    return st.selectbox(
        "Transformation",
        TRANSFORMATIONS,
        list(TRANSFORMATIONS).index(before),
        TRANSFORMATIONS.__getitem__,
        help=explain("Transformation"),
        key=f"{key} transformation",
    )


def _moisture(traits: Sequence[str], before: Moisture | None, key: str) -> Moisture | None:
    names = {name: name for name in traits}
    trait = optional_choice("Correct for moisture in", names, before and before.trait, key, "No correction")
    if trait is None:
        return None
    usual = before.standard if before else Moisture.standard
    return Moisture(
        trait,
        st.number_input(
            "Standard moisture (%)", 0.0, 99.0, usual, 0.5, help=explain("Standard moisture (%)"), key=f"{key} standard"
        ),
    )


def _conversion(before: Adjustment, key: str) -> tuple[float, str]:
    ways = {name: name for name in (*CONVERSIONS, OWN_FACTOR)}
    way = optional_choice("Convert the unit", ways, OWN_FACTOR if before.factor != 1 else None, key, "No conversion")
    if way is None:
        return 1.0, ""
    if way == OWN_FACTOR:
        factor = st.number_input("Multiply by", 0.0, None, before.factor, format="%g", key=f"{key} factor")
        return factor, st.text_input("New unit", before.unit, max_chars=20, key=f"{key} unit")
    unit, factor = CONVERSIONS[way]
    if way in PER_PLOT:
        factor /= required_area("Harvested area of a plot (m²)", None, key, "Plot area")
    return factor, unit
