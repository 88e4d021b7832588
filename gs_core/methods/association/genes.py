"""The genes of a region, and the GO terms that are commoner among them than in the genome."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.errors import InputError, listed, quoted

# Two letters stand for a species, as in Gm19. One is a subgenome, as in A01, and stays.
SPELLING = re.compile(r"(?:.*[._])??(?:.*?(?:chromosome|chrom|chr|ch)|[a-z]{2})?[ _.-]*([a-z]?)0*([0-9]{1,2})([a-z]?)")
UNPLACED = re.compile("scaf|contig|ctg|tig|^[nj][a-z]_|un|[0-9]{5}[.][0-9]+$")
LEAST_BASES, FEWEST_GENES = 10_000, 2
# A map that reaches less of the annotated genome's length is in other units, such as kb.
LEAST_REACH = 0.01


def chromosome_key(name: str) -> str:
    name = name.strip().casefold()
    found = None if UNPLACED.search(name) else SPELLING.fullmatch(name)
    return "".join(found.groups()) if found else name.removeprefix("chr")


def chromosome_in(chromosome: str, annotated: pd.Series, mapped: Iterable[str] = ()) -> str:
    """The annotation's spelling. Barley's 1H matches 1, where no other chromosome, `mapped` or annotated, has that
    number."""
    names, key = annotated.unique(), chromosome_key(chromosome)
    rivals = {own for own in map(chromosome_key, mapped) if own != key}
    has_rival = any(own.strip(ascii_lowercase) == key.strip(ascii_lowercase) for own in rivals)
    for alike in (
        lambda name: name == chromosome,
        lambda name: chromosome_key(name) == key,
        lambda name: (
            not has_rival
            and key in (chromosome_key(name)[:-1], chromosome_key(name) + key[-1])
            and not (key[-1] + chromosome_key(name)[-1]).isdigit()
        ),
    ):
        if len(found := [name for name in names if alike(name)]) == 1:
            return found[0]
    raise InputError(
        f"No one chromosome of the annotation ({listed(names, 6)}) matches {quoted(chromosome)} of the map. "
        "Spell them alike."
    )


def genes_in(genes: pd.DataFrame, places: pd.DataFrame, chromosome: str, start: float, end: float) -> pd.DataFrame:
    """Those that overlap the region. `places` is the map, which has to be in base pairs."""
    if places["position"].max() < max(LEAST_BASES, LEAST_REACH * genes["end"].max()):
        raise InputError(
            "The map is not in base pairs, so genes cannot be placed on it. Add a physical map on the Data page."
        )
    own = genes[genes["chromosome"] == chromosome_in(chromosome, genes["chromosome"], places["chromosome"].unique())]
    return own[(own["end"] >= start) & (own["start"] <= end)].sort_values("start")


def enrichment(chosen: pd.Series, genes: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """One-sided hypergeometric tests among the genes that have any term.

    They are corrected over every term that could have been listed: the chosen genes' own are the lucky ones.
    """
    known = terms[terms["gene"].isin(genes["gene"])]
    if known.empty:
        raise InputError(
            f"No gene of the GO table ({listed(terms['gene'].unique(), 2)}) is in the annotation "
            f"({listed(genes['gene'], 2)}). Give both from one assembly."
        )
    own = known[known["gene"].isin(chosen)]
    table = own.groupby("term").agg(name=("name", "first"), genes=("gene", "size"), members=("gene", ", ".join))
    in_genome, sizes = known["term"].value_counts()[table.index], (known["gene"].nunique(), own["gene"].nunique())
    table = table.assign(
        expected=in_genome * sizes[1] / sizes[0],
        p_value=scipy.stats.hypergeom.sf(table["genes"] - 1, sizes[0], in_genome, sizes[1]),
    )
    table = table[table["genes"] >= FEWEST_GENES]
    n_terms = int((known["term"].value_counts() >= FEWEST_GENES).sum())
    p_values = np.append(table["p_value"].clip(0, 1), np.ones(n_terms - len(table)))
    q_values = scipy.stats.false_discovery_control(p_values)[: len(table)] if len(table) else []
    return table.assign(q_value=q_values).sort_values("p_value").reset_index()
