"""The genes of a region, and the GO terms that are commoner among them than in the genome."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

# Two letters stand for a species, as in Gm19. One is a subgenome, as in A01, and stays.
SPELLING = re.compile(r"(?:.*[._])??(?:.*?(?:chromosome|chrom|chr|ch)|[a-z]{2})?[ _.-]*([a-z]?)0*([0-9]{1,2})([a-z]?)")
UNPLACED = re.compile("scaf|contig|ctg|tig|^[nj][a-z]_|un|[0-9]{5}[.][0-9]+$")
MIN_BASE_PAIRS = 10_000
# A GO term is tested if it has at least this many genes.
MIN_GENES = 2
# A map that reaches less of the annotated genome's length is in other units, such as kb.
MIN_MAP_COVERAGE = 0.01


def chromosome_key(name: str) -> str:
    """Reduce a chromosome's name to its number and any subgenome's letter, so that Chr01 and Gm01 both give 1."""
    name = name.strip().casefold()
    match = None if UNPLACED.search(name) else SPELLING.fullmatch(name)
    return "".join(match.groups()) if match else name.removeprefix("chr")


def _differ_by_last_letter(first: str, second: str) -> bool:
    """Whether one key is the other with a letter added, as 1h is to 1."""
    shorter, longer = sorted([first, second], key=len)
    both_end_in_digits = (first[-1:] + second[-1:]).isdigit()
    return longer[:-1] == shorter and not both_end_in_digits


def chromosome_in(chromosome: str, annotated: pd.Series, mapped: Iterable[str] = ()) -> str:
    """Return the annotation's spelling of a chromosome of the map, or raise an InputError if no single name fits.

    Barley's 1H matches 1, provided that no other chromosome, `mapped` or annotated, has that number.
    """
    names = annotated.unique()
    key = chromosome_key(chromosome)
    number = key.strip(ascii_lowercase)
    number_is_shared = any(
        other != key and other.strip(ascii_lowercase) == number for other in map(chromosome_key, mapped)
    )
    if chromosome in names:
        return chromosome
    same_key = [name for name in names if chromosome_key(name) == key]
    if len(same_key) == 1:
        return same_key[0]
    if not number_is_shared:
        same_number = [name for name in names if _differ_by_last_letter(chromosome_key(name), key)]
        if len(same_number) == 1:
            return same_number[0]
    raise InputError(Message("genes.no_such_chromosome", annotated=names, chromosome=chromosome))


def genes_in(genes: pd.DataFrame, places: pd.DataFrame, chromosome: str, start: float, end: float) -> pd.DataFrame:
    """Return the genes that overlap a region, in order. `places` is the map, which has to be in base pairs."""
    if places["position"].max() < max(MIN_BASE_PAIRS, MIN_MAP_COVERAGE * genes["end"].max()):
        raise InputError(Message("genes.map_not_physical"))
    spelling = chromosome_in(chromosome, genes["chromosome"], places["chromosome"].unique())
    overlaps = (genes["chromosome"] == spelling) & (genes["end"] >= start) & (genes["start"] <= end)
    return genes[overlaps].sort_values("start")


def enrichment(chosen: pd.Series, genes: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """Test which GO terms are over-represented among the `chosen` genes, the most significant first.

    The tests are one-sided and hypergeometric, among the genes that have any term. The q values correct for every
    term that could have been listed, not only for those of the chosen genes.
    """
    known = terms[terms["gene"].isin(genes["gene"])]
    if known.empty:
        raise InputError(
            Message("genes.terms_of_other_genes", with_terms=terms["gene"].unique(), annotated=genes["gene"])
        )
    of_chosen = known[known["gene"].isin(chosen)]
    table = of_chosen.groupby("term").agg(name=("name", "first"), genes=("gene", "size"), members=("gene", ", ".join))
    in_genome = known["term"].value_counts()[table.index]
    n_annotated = known["gene"].nunique()
    n_chosen = of_chosen["gene"].nunique()
    table = table.assign(
        expected=in_genome * n_chosen / n_annotated,
        p_value=scipy.stats.hypergeom.sf(table["genes"] - 1, n_annotated, in_genome, n_chosen),
    )
    table = table[table["genes"] >= MIN_GENES]
    n_terms = int((known["term"].value_counts() >= MIN_GENES).sum())
    p_values = np.append(table["p_value"].clip(0, 1), np.ones(n_terms - len(table)))
    q_values = scipy.stats.false_discovery_control(p_values)[: len(table)] if len(table) else []
    return table.assign(q_value=q_values).sort_values("p_value").reset_index()
