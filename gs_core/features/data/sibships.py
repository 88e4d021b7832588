"""Full-sib families from the pedigree, for the lines to which the files give no family."""

from dataclasses import replace

import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE, Phenotypes


def with_full_sib_families(phenotypes: Phenotypes, pedigree: pd.DataFrame) -> Phenotypes:
    """Give each line without a family that of its full sibs, as a column of families would.

    A line joins the family in which the files put its full sibs. If they put them in none, the family is named after
    the parents. If they put them in several, or the line is its parents' only offspring, it stays without a family.
    """
    crosses = _cross_names(pedigree)
    crosses = crosses[crosses.duplicated(keep=False)]
    given = phenotypes.lines["family"].replace("", None)
    families_of_sibs = given.reindex(crosses.index).groupby(crosses)
    families = families_of_sibs.transform("first").fillna(crosses)[families_of_sibs.transform("nunique") <= 1]
    # A line that the files list in several families has none, and is not given another.
    listed_in_a_family = phenotypes.plots.loc[phenotypes.plots["family"] != "", "line"]
    families = families[~families.index.isin(given.dropna().index) & ~families.index.isin(listed_in_a_family)]
    return with_families(phenotypes, families)


def with_families(phenotypes: Phenotypes, families: pd.Series) -> Phenotypes:
    """Put these lines in these families, as a column of families would."""
    if families.empty:
        return phenotypes
    names = phenotypes.lines.index.union(families.index, sort=False).rename("line")
    lines = phenotypes.lines.reindex(names).fillna({"entry_type": CANDIDATE})
    lines.loc[families.index, "family"] = families
    plots = phenotypes.plots
    plots = plots.assign(family=plots["line"].map(families).fillna(plots["family"]))
    return replace(phenotypes, lines=lines, plots=plots)


def _cross_names(pedigree: pd.DataFrame) -> pd.Series:
    """Name the cross of each line that has two known parents. Reciprocal crosses share the name of the first listed."""
    known = pedigree[(pedigree["mother"] != "") & (pedigree["father"] != "")]
    mothers = known["mother"]
    fathers = known["father"]
    names = (mothers + " × " + fathers).mask(mothers == fathers, mothers + " selfed")
    in_order = mothers <= fathers
    return names.groupby([mothers.where(in_order, fathers), fathers.where(in_order, mothers)]).transform("first")
