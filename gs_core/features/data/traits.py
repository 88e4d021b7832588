"""What the files say of each trait: its unit and its scale."""

import re
from collections.abc import Iterable

import pandas as pd

from gs_core.domain.labels import keywords_in
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.traits import Scale, Trait
from gs_core.features.data.files import DataSpec
from gs_core.ingest.phenotypes.same_traits import UNITS, heading_of


def traits_in(spec: DataSpec, phenotypes: Phenotypes) -> list[Trait]:
    """Describe each usable trait of the data, from its heading and its values."""
    in_words = {name.casefold() for entry in spec.phenotypes for name in entry.options.classes}
    return [
        Trait(
            name, unit_in_heading(name), "classes" if name.casefold() in in_words else _scale(phenotypes.values[name])
        )
        for name in phenotypes.traits
    ]


def lost_trait_notes(phenotypes: Phenotypes, chosen: Iterable[str]) -> list[Message]:
    """Say of each trait that was chosen before, and that these data cannot give, why they cannot."""
    return [
        Message("trait.now_unusable", trait=trait, cause=phenotypes.problems[trait])
        if trait in phenotypes.problems
        else Message("trait.now_absent", trait=trait)
        for trait in chosen
        if trait not in phenotypes.traits
    ]


def unit_in_heading(heading: str) -> str:
    """Give the unit at the end of a heading: `t/ha` of `Yield (t/ha)`, and of `yield_t_ha`. "" if none is known."""
    typed = heading.rstrip(" )]")
    if typed.endswith("%"):
        return "%"
    unit = heading_of(heading).unit
    endings = [typed[separator.end() :] for separator in re.finditer(r"[\s_(\[,.]+", typed)]
    as_typed = next((ending for ending in endings if unit and "".join(keywords_in(ending)) == unit), "")
    if not as_typed or "/" in as_typed or UNITS[unit][0] != "mass_per_area":
        return as_typed
    mass, area, _ = re.split("(ha|m2|acre|ac|a)1?$", unit)
    # The mass keeps its capitals, which tell Mg from mg.
    return f"{as_typed[: len(mass)]}/{area.replace('2', '²')}"


def _scale(values: pd.Series) -> Scale:
    """Tell a trait's scale from its values. Nothing but 0 and 1 stands for two classes."""
    values = values.dropna()
    if set(values.unique()) == {0, 1}:
        return "classes"
    return "whole numbers" if (values == values.round()).all() else "continuous"
