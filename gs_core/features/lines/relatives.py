"""A line's relatives, by the pedigree and by its family."""

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.pedigree import parents_of, progeny_of


def crosses_in(pedigree: pd.DataFrame | None) -> pd.Series:
    """Write each line's parents as "mother × father", with "?" for an unknown one. Founders are left out."""
    if pedigree is None:
        return pd.Series(dtype=str)
    parents = pedigree[(pedigree != "").any(axis=1)].replace("", "?")
    return parents["mother"] + " × " + parents["father"]


def relations_of(line: str, pedigree: pd.DataFrame | None, families: pd.Series) -> dict[str, Message]:
    """Say how each relative is related: parents, grandparents, progeny, and then sibs, the closest first.

    One that is related in two ways, as after a backcross, is listed by the first. `families` is by line.
    """
    mother, father = parents_of(line, pedigree)
    groups = [([mother], Message("card.parent"))] if mother == father else []
    groups += [([mother], Message("line.mother")), ([father], Message("line.father"))]
    for parent in (mother, father):
        groups.append((list(parents_of(parent, pedigree)), Message("line.grandparent", parent=parent)))
    groups.append((progeny_of(line, pedigree), Message("card.offspring")))
    same_family = list(families.index[families == families.get(line)])
    if pedigree is not None and mother and father:
        is_same_cross = (pedigree["mother"] == mother) & (pedigree["father"] == father)
        is_reciprocal = (pedigree["mother"] == father) & (pedigree["father"] == mother)
        groups.append((list(pedigree.index[is_same_cross | is_reciprocal]), Message("line.full_sib")))
    for parent in filter(None, (mother, father)):
        groups += _sibs_through(parent, pedigree, knows_both_parents=bool(mother and father))
    groups.append((same_family, Message("card.sib")))

    relations: dict[str, Message] = {}
    for names, relation in groups:
        for name in names:
            if name not in ("", line):
                relations.setdefault(name, relation)
    return relations


def _sibs_through(
    parent: str, pedigree: pd.DataFrame | None, *, knows_both_parents: bool
) -> list[tuple[list[str], Message]]:
    """Divide a parent's progeny into half sibs, and those that an unknown parent may make full sibs."""
    if pedigree is None:
        return []
    progeny = pedigree.loc[progeny_of(parent, pedigree)]
    is_half_sib = (progeny != "").all(axis=1) & knows_both_parents
    return [
        (list(progeny.index[is_half_sib]), Message("line.half_sib", parent=parent)),
        (list(progeny.index[~is_half_sib]), Message("line.some_sib", parent=parent)),
    ]
