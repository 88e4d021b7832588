"""How alike the entries of a trial are expected to be, before any of them has a record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import Message, phrase
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import (
    Dataset,
    DataSpec,
    Files,
    dataset_for_lines,
    imputing_cost,
    parents_of_families,
    reading_cost,
)
from gs_core.features.imputation import panels_cost, with_imputed_panels
from gs_core.ingest.relatives.parents import SIDES
from gs_core.methods.models.combined.kinship import LINE_EFFECT, MOST_ANCHORS, PEDIGREE, Kinship
from gs_core.methods.models.combined.variances import ALL_KERNELS

# If a smaller share both of the entries and of the genotypes is linked, the names are probably spelled differently.
FEW_MATCHES = 0.2
# A smaller covariance is rounding error.
LEAST_KINSHIP = 1e-9


@dataclass(frozen=True, eq=False)
class Relatives:
    """The entries' genetic covariance, `kinship`, which has a mean diagonal of 1.

    An entry `is_known` if it is related to any other. It `has_markers` if it is genotyped or in the uploaded matrix,
    so that it can be told from its sibs without a plot of its own. `sources` names what relates the entries, out of
    "markers", "relationship matrix", "pedigree" and "families".
    """

    kinship: np.ndarray
    is_known: np.ndarray
    sources: tuple[str, ...]
    notes: tuple[Message, ...]
    has_markers: np.ndarray


def has_relatives(data: DataSpec, families: Sequence[str]) -> bool:
    """Whether anything may relate the entries, without reading a file. Phenotypes may name parents and families."""
    named = [family for family in families if family]
    return bool(data.genotypes or data.pedigree or data.relationship or data.phenotypes or named)


def relatives_cost(lines: Sequence[str], data: DataSpec, files: Files) -> Cost:
    """Estimate the cost of `relatives_of`, with that of starting a process and reading the data."""
    dataset = dataset_for_lines(_under_aliases(lines, data).unique().tolist(), data, files)
    cost = reading_cost(dataset) + imputing_cost(dataset, data.markers) + panels_cost(dataset, data, files)
    n_lines = len(lines)
    if dataset.genotypes is None:
        return cost + Cost(5e-8 * n_lines**2, 40 * n_lines**2 / GIGABYTE)
    if dataset.pedigree is not None:
        n_lines += min(len(dataset.genotyped), MOST_ANCHORS)
    n_markers = len(dataset.genotypes.markers)
    return cost + Cost(n_lines**2 * (1e-7 + 2e-11 * n_markers), n_lines * (40 * n_lines + 8 * n_markers) / GIGABYTE)


def relatives_of(lines: Sequence[str], families: Sequence[str], data: DataSpec, files: Files) -> Relatives | None:
    """Relate the entries by the default model's kernels, each with the share that the model expects of it.

    `families` has each entry's family, or "". The result is None if nothing relates any entries, unless genotypes were
    given: then it has the note that their names do not match.
    """
    if len(lines) < 2 or not has_relatives(data, families):
        return None
    places, names = pd.factorize(_under_aliases(lines, data))
    dataset = with_imputed_panels(dataset_for_lines(names.tolist(), data, files), data, files, Context())
    family_of = _families_of(names, pd.Series(list(families), dtype=str).groupby(places).max().to_numpy(), dataset)
    inputs = dataset.inputs(data.markers)
    has_markers = names.isin(dataset.genotyped) | names.isin(inputs.related_lines if inputs.relationship else [])
    added = _parents_by_family(family_of, has_markers, dataset)
    if len(added):
        recorded = [] if dataset.pedigree is None else [dataset.pedigree.drop(added.index, errors="ignore")]
        inputs = replace(inputs, pedigree=pd.concat([*recorded, added]))
    if not has_markers.all():
        # The default model ignores the pedigree of hybrids, whose markers come from it. These entries have none.
        inputs = replace(inputs, hybrids=None)

    kernels = Kinship(names, inputs)
    kinship, is_by_pedigree = _expected_covariance(kernels)
    is_known = np.count_nonzero(kinship, axis=1) > 1
    is_by_markers = kernels.tested.is_genotyped.copy()
    is_by_markers[~is_by_markers] = kernels.tested.regressions.any(axis=0)
    notes = _notes(names, is_known, is_by_markers | has_markers, dataset)
    if not is_known.any() and dataset.genotyped.empty:
        return None
    is_used = {
        phrase("markers"): is_by_markers.sum() > 1,
        phrase("relationship matrix"): is_by_pedigree and inputs.relationship is not None,
        phrase("pedigree"): is_by_pedigree and inputs.relationship is None and dataset.pedigree is not None,
        phrase("families"): is_by_pedigree and inputs.relationship is None and len(added) > 0,
    }
    sources = tuple(source for source in is_used if is_used[source])
    return Relatives(kinship[np.ix_(places, places)], is_known[places], sources, notes, has_markers[places])


def _under_aliases(lines: Sequence[str], data: DataSpec) -> pd.Index:
    return pd.Index([data.aliases.get(line, line) for line in lines], dtype=str)


def _families_of(names: pd.Index, listed: np.ndarray, dataset: Dataset) -> pd.Series:
    """Give each entry its `listed` family, or else that of the phenotypes. An entry that is a family has its name."""
    recorded = dataset.phenotypes.families
    families = pd.Series(listed, names, str).replace("", None).fillna(recorded.reindex(names))
    is_family = families.isna() & names.isin(recorded)
    return families.mask(is_family, names.to_series()).fillna("")


def _parents_by_family(families: pd.Series, has_markers: np.ndarray, dataset: Dataset) -> pd.DataFrame:
    """Give parents to the entries that have a family but no recorded parent.

    They are the family's parents where the data name them, and otherwise made up so that its members are full sibs.
    Families whose entries all have markers are left out, since the default model relates those by the markers alone.
    """
    pedigree = dataset.pedigree
    with_parents = [] if pedigree is None else pedigree.index[(pedigree != "").any(axis=1)]
    lacking = families[(families != "") & families.isin(families[~has_markers]) & ~families.index.isin(with_parents)]
    if lacking.empty:
        return pd.DataFrame(columns=SIDES)
    members = families[(families != "") & (families != families.index)]
    lines = pd.DataFrame({"family": members.combine_first(dataset.phenotypes.families), "entry_type": CANDIDATE})
    known = parents_of_families(lacking.tolist(), replace(dataset.phenotypes, lines=lines), pedigree)
    parents = known.loc[lacking, SIDES].set_axis(lacking.index)
    for side in SIDES:
        parents[side] = parents[side].mask(parents[side] == "", f"\0{side} of " + lacking)
    # An ancestor may be listed under the family of its descendants, and must not become its own.
    ancestors = [*parents.to_numpy().ravel(), *([] if pedigree is None else pedigree.to_numpy().ravel())]
    return parents[~parents.index.isin(ancestors)]


def _expected_covariance(kernels: Kinship) -> tuple[np.ndarray, bool]:
    """Sum the kernels in their prior shares. Also tell whether the pedigree or the uploaded matrix is one of them.

    The default model averages a fit of the first kernel alone with a fit of all, in which each expects an equal share.
    """
    entries = kernels.tested
    terms = [*kernels.kernel_names, LINE_EFFECT]
    if PEDIGREE in terms:
        (by_pedigree,) = kernels.between(entries, entries, {PEDIGREE: 1.0})
        if np.count_nonzero(by_pedigree) == np.count_nonzero(by_pedigree.diagonal()):
            terms.remove(PEDIGREE)
    shares = dict.fromkeys(terms, ALL_KERNELS / len(terms))
    shares[terms[0]] += 1
    sizes = {term: max(kernels.variances(entries, {term: 1.0}).mean(), LEAST_KINSHIP) for term in terms}
    (covariance,) = kernels.between(entries, entries, {term: float(shares[term] / sizes[term]) for term in terms})
    covariance = np.add(covariance, covariance.T, dtype=float)
    covariance /= covariance.diagonal().mean()
    covariance[np.abs(covariance) < LEAST_KINSHIP] = 0
    return covariance, PEDIGREE in terms


def _notes(names: pd.Index, is_known: np.ndarray, is_matched: np.ndarray, dataset: Dataset) -> tuple[Message, ...]:
    """Say which entries are unrelated, and whether the genotypes seem to have other names.

    Data with phenotypes have shown their own notes already.
    """
    notes = [] if dataset.phenotypes.traits else list(dataset.notes)
    if is_matched.sum() < FEW_MATCHES * min(len(names), len(dataset.genotyped)):
        notes.append(
            Message(
                "relatives.names_differ",
                n_found=names.isin(dataset.genotyped).sum(),
                n_entries=len(names),
                file=dataset.genotype_source,
                entries=names[~is_matched],
                genotyped=dataset.genotyped.difference(names, sort=False)[:3],
            )
        )
    if not is_known.all():
        notes.append(Message("relatives.unrelated", count=np.sum(~is_known), lines=names[~is_known]))
    return tuple(notes)
