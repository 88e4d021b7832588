"""Looks lines up in a pedigree, which has a `mother` and a `father` by line, or is None if there is none."""

import pandas as pd


def parents_of(line: str, pedigree: pd.DataFrame | None) -> tuple[str, str]:
    """Give a line's mother and father, with "" for one that is unknown."""
    if pedigree is None or line not in pedigree.index:
        return "", ""
    return str(pedigree.at[line, "mother"]), str(pedigree.at[line, "father"])


def progeny_of(line: str, pedigree: pd.DataFrame | None) -> list[str]:
    """List the lines of which this one is a parent."""
    if pedigree is None:
        return []
    return list(pedigree.index[(pedigree["mother"] == line) | (pedigree["father"] == line)])


def all_parents(pedigree: pd.DataFrame | None) -> list[str]:
    """List every mother and father, with repeats, and with "" for each that is unknown."""
    return [] if pedigree is None else [*pedigree["mother"], *pedigree["father"]]
