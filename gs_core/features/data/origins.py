"""Joins the records of a later stage to the register of clones, which gives each clone its family and parents."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.domain.spelling import plain_spelling
from gs_core.features.data.files import Origin
from gs_core.features.data.sibships import with_families
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.relatives.parents import CROSS_SIGN, SIDES, is_unknown_mark
from gs_core.ingest.relatives.pedigree import refuse_loops

CROSSED_WITH = re.compile(r"\s*×\s*|\s+[xX]\s+")


def number_key(name: str) -> tuple[str, ...]:
    """Reduce a name to what no typist or spreadsheet changes: RB26-0007, rb26 7 and RB26/07 have one key."""
    parts = re.findall(r"[0-9]+|[^\W0-9_]+", name.casefold())
    return tuple(part.lstrip("0") or "0" if part.isdigit() else part for part in parts)


def respelled_numbers(
    readings: Sequence[PhenotypeReading], clones: Sequence[Origin], aliases: Mapping[str, str], notes: list[Message]
) -> dict[str, str]:
    """Lead from each misspelled number in the records to its clone, as from 7 to 0007.

    Checks, parents and whole families keep their names. So do two names that one file has for the same number, since
    they may be two lines.
    """
    by_key = {number_key(clone.line): aliases.get(clone.line, clone.line) for clone in clones}
    settled = {*aliases, *aliases.values(), *by_key.values()}
    for reading in readings:
        rows = reading.rows
        settled.update(rows.loc[(rows["entry_type"] != CANDIDATE) | (rows["line"] == rows["family"]), "line"])
    found: dict[str, str] = {}
    for reading in readings:
        names = pd.Series(reading.rows["line"].unique(), dtype=str)
        numbers = pd.Series([by_key.get(number_key(name)) for name in names], names, dtype=str).dropna()
        is_misspelled = ~numbers.index.isin(settled)
        has_twin = numbers.duplicated(keep=False)
        if len(unclear := numbers[is_misspelled & has_twin]):
            notes.append(Message("clones.unclear", file=reading.file, names=unclear.index, numbers=unclear.unique()))
            settled.update(unclear.index)
        if len(clear := numbers[is_misspelled & ~has_twin]):
            notes.append(Message("clones.respelled", file=reading.file, names=clear.index, numbers=clear))
            found |= clear.to_dict()
    return {name: number for name, number in found.items() if name not in settled}


def parents_in_name(family: str) -> tuple[str, str]:
    """Read the mother and father from a family's name of the form `A × B`. Any other name gives neither."""
    names = [name.strip() for name in CROSSED_WITH.split(family)]
    if len(names) != 2 or any(CROSS_SIGN.search(name) for name in names):
        return "", ""
    mother, father = ("" if is_unknown_mark(name) else name for name in names)
    return mother, father


def parents_of_families(families: Sequence[str], phenotypes: Phenotypes, pedigree: pd.DataFrame | None) -> pd.DataFrame:
    """Give each family's `mother` and `father`, or "" where the data name none, or its members have several.

    The pedigree may list the family itself, or its members. Failing both, its name may be that of a cross.
    """
    names = pd.Index(families, dtype=str).unique()
    parents = pd.DataFrame([parents_in_name(name) for name in names], names, SIDES, dtype=str)
    if pedigree is None:
        return parents
    known = pedigree.loc[(pedigree[SIDES] != "").any(axis=1), SIDES]
    members = known.groupby(phenotypes.families.reindex(known.index))
    parents.update(members.first().where(members.nunique() == 1, ""))
    parents.update(known)
    return parents


def with_origins(
    phenotypes: Phenotypes,
    pedigree: pd.DataFrame | None,
    clones: Sequence[Origin],
    aliases: Mapping[str, str],
    genotyped: pd.Index,
    notes: list[Message],
) -> tuple[Phenotypes, pd.DataFrame | None]:
    """Give the clones that have plots or genotypes the families and parents that the files leave unsaid.

    What a file says holds. If it puts a clone in another family, the clone does not get the register's parents either.
    """
    register = pd.DataFrame([vars(clone) for clone in clones])
    register[["line", *SIDES]] = register[["line", *SIDES]].map(lambda name: aliases.get(name, name))
    register = register.sort_values("is_withdrawn", kind="stable").drop_duplicates("line").set_index("line")
    register = register[register.index.isin(phenotypes.plots["line"]) | register.index.isin(genotyped)]
    if register["is_withdrawn"].any():
        notes.append(Message("clones.withdrawn_in_data", numbers=register.index[register["is_withdrawn"]]))
    register = register[~register["is_withdrawn"]]
    if register.empty:
        return phenotypes, pedigree

    # The family's parents may have been added or corrected since the promotion.
    now = parents_of_families(list(register["family"]), _without(register.index, phenotypes), pedigree)
    now = now.loc[register["family"]].set_axis(register.index)
    register.update(now[(now != "").any(axis=1)])

    given = phenotypes.lines["family"].reindex(register.index).fillna("")
    agrees = given.map(plain_spelling).map(number_key) == register["family"].map(plain_spelling).map(number_key)
    differs = ~agrees & (given != "") & (register["family"] != "")
    if differs.any():
        line = differs.idxmax()
        in_register = register.at[line, "family"]
        numbers = register.index[differs]
        notes.append(Message("clones.other_family", numbers=numbers, given=given[line], family=in_register))
    register = register[~differs]
    phenotypes = with_families(phenotypes, register.loc[register["family"] != "", "family"])
    return phenotypes, _with_parents(pedigree, register[SIDES], phenotypes.source, notes)


def _without(lines: pd.Index, phenotypes: Phenotypes) -> Phenotypes:
    return replace(phenotypes, lines=phenotypes.lines.drop(lines, errors="ignore"))


def _with_parents(
    pedigree: pd.DataFrame | None, parents: pd.DataFrame, source: str, notes: list[Message]
) -> pd.DataFrame | None:
    """Add the clones' parents to the pedigree, except for those to which it gives a parent that is not theirs."""
    parents = parents[(parents != "").any(axis=1)].rename_axis("name")
    if parents.empty:
        return pedigree
    if pedigree is None:
        refuse_loops(parents, source)
        return parents
    given = pedigree[SIDES].reindex(parents.index).fillna("")
    is_theirs = (given == "") | given.eq(parents["mother"], axis=0) | given.eq(parents["father"], axis=0)
    # A file may name the father that the register does not know.
    fills_a_gap = (parents == "") & (given != "")
    differs = ~(is_theirs | fills_a_gap).all(axis=1)
    if differs.any():
        notes.append(Message("clones.other_parents", numbers=parents.index[differs]))
    parents = parents[~differs & ~fills_a_gap.any(axis=1) & (given == "").any(axis=1)]
    joined = pd.concat([pedigree.drop(parents.index, errors="ignore"), parents])
    refuse_loops(joined, source)
    return joined
