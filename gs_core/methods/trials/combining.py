"""Parents' general combining ability (GCA) from the records of their progeny, by REML.

    record = environment + GCA of the mother + GCA of the father + cross + line + cross × trial + residual

Environments are fixed, and the rest is random. A parent has one GCA on either side, so a self counts it twice and
reciprocal crosses are one cross. The effect of the cross is its specific combining ability (SCA). Progeny with one
unknown parent, as from open pollination or a polycross, are half sibs: they have no SCA, and a fixed mean of their own,
which stands for the unknown parents. Parents are taken to be unrelated.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.trials.model import RESIDUAL, MixedFit, fit_model
from gs_core.methods.trials.terms import Term, covariate, factor

GCA = "GCA"
SCA = "SCA"
LINE = "line within cross"
CROSS_BY_TRIAL = "cross × trial"
# These bound the dense part of the equations, so that a fit takes seconds.
MOST_LINKS = 200
MOST_INTERACTIONS = 1_500
MOST_PARENTS_AND_CROSSES = 4_000
# Below this, the records say next to nothing of a parent, and its BLUP would pass for an average one.
LEAST_RELIABILITY = 0.01


@dataclass(frozen=True, eq=False)
class CombiningAbilities:
    """`parents` has parent, gca, se, reliability, crosses and progeny, with no gca where the data cannot give one.

    `crosses` has mother, father, progeny, `expected` (the cross's deviation from the `mean`), sca, se and reliability.
    An se is the root of the prediction error variance. That of a GCA is for its deviation from the mean of the parents,
    since error that all parents share cancels in every comparison.
    """

    parents: pd.DataFrame
    crosses: pd.DataFrame
    mean: float
    variances: dict[str, float]
    notes: list[Message]


def combining_abilities(records: pd.DataFrame, *, of_families: bool = False) -> CombiningAbilities:
    """Fit the module's model. Raises InputError if the records cannot tell any parents apart.

    `records` has value, entry, mother, father, trial and `environment`, which is the trial or a replicate of it. It may
    have a random `block`, and the `error` variance of each value. An unknown parent is "". Entries without parents,
    such as checks, link the environments as fixed effects. Entries `of_families` are whole crosses, and not lines.
    """
    records = _with_crosses(_linked(records.dropna(subset="value")))
    progeny = records[records["cross"] >= 0]
    crosses = progeny.groupby("cross").agg(mother=("mother", "first"), father=("father", "first"))
    crosses["progeny"] = progeny.groupby("cross")["entry"].nunique()
    parents = pd.Index(np.unique(crosses[["mother", "father"]].to_numpy(str))).drop("", errors="ignore")
    if len(parents) < 2:
        raise InputError(Message("combining.no_parents"))
    if len(parents) + len(crosses) > MOST_PARENTS_AND_CROSSES:
        raise InputError(Message("combining.too_many", most=MOST_PARENTS_AND_CROSSES))
    doses = _doses(crosses, parents).toarray()
    n_progeny = crosses["progeny"].to_numpy() @ (doses > 0)
    n_records = progeny.groupby("cross").size().to_numpy() @ (doses > 0)
    # Two parents that were only ever crossed with each other have equal columns.
    is_twin = pd.DataFrame(doses.T).duplicated(keep=False).to_numpy()
    if is_twin.all():
        raise InputError(Message("combining.only_pairs"))
    if (n_records if of_families else n_progeny).max() < 2:
        raise InputError(Message("combining.single_progeny"))

    has_sca = _can_part_sca(doses, is_full_sib=(crosses[["mother", "father"]] != "").all(axis=1).to_numpy())
    fit = _fit(records, parents, of_families=of_families, has_sca=has_sca)
    if GCA not in fit:
        raise InputError(Message("combining.confounded"))
    if fit.variances[GCA] == 0:
        raise InputError(Message("combining.no_variance"))

    deviation_variances = fit.solution.deviation_variances(fit.solution.problem.random_terms[0])
    gca = _effects(fit, GCA).assign(se=np.sqrt(np.maximum(deviation_variances, 0)) * fit.scale)
    is_unknown = is_twin | (gca["reliability"] < LEAST_RELIABILITY).to_numpy()
    table = gca.rename(columns={"blup": "gca"}).assign(crosses=(doses > 0).sum(axis=0), progeny=n_progeny)
    table.loc[is_unknown, ["gca", "se", "reliability"]] = np.nan
    crosses["expected"] = doses @ gca["blup"].to_numpy()
    sca = _effects(fit, SCA) if fit.variances.get(SCA) else pd.DataFrame(columns=gca.columns, dtype=float)
    crosses = crosses.join(sca.rename(columns={"blup": "sca"}))
    crosses["expected"] += crosses["sca"].fillna(0)

    notes = [] if fit.solution.converged else [Message("reml.not_converged")]
    if is_unknown.any():
        notes.append(Message("combining.not_told_apart", parents=parents[is_unknown]))
    if SCA not in fit and (crosses[["mother", "father"]] != "").all(axis=1).any():
        notes.append(Message("combining.sca_within_gca"))
    if SCA in fit and not fit.variances[SCA]:
        notes.append(Message("combining.no_sca"))
    fixed_part = fit.centre + fit.contribution(term.name for term in fit.fixed)
    mean = float(fixed_part[records["cross"] >= 0].mean())
    return CombiningAbilities(
        table.reset_index(names="parent"), crosses.reset_index(drop=True), mean, fit.variances, notes
    )


def _linked(records: pd.DataFrame) -> pd.DataFrame:
    """Keep the progeny, and those entries without parents that link the most environments."""
    has_parent = (records["mother"] != "") | (records["father"] != "")
    n_environments = records[~has_parent].groupby("entry")["environment"].nunique()
    links = n_environments[n_environments > 1].nlargest(MOST_LINKS).index
    return records[has_parent | records["entry"].isin(links)].reset_index(drop=True)


def _with_crosses(records: pd.DataFrame) -> pd.DataFrame:
    """Number each record's `cross` whichever way round it was made. It is -1 without parents."""
    mothers = records["mother"]
    fathers = records["father"]
    in_order = mothers <= fathers
    pairs = pd.DataFrame({"first": mothers.where(in_order, fathers), "second": fathers.where(in_order, mothers)})
    crosses = pairs[pairs["second"] != ""].groupby(["first", "second"]).ngroup()
    return records.assign(cross=crosses.reindex(records.index, fill_value=-1))


def _doses(table: pd.DataFrame, parents: pd.Index) -> sparse.csr_array:
    """Count how often each parent is a parent of each row: once, twice for a self, or not at all."""
    rows = np.tile(np.arange(len(table)), 2)
    columns = parents.get_indexer([*table["mother"], *table["father"]])
    is_known = columns >= 0
    return sparse.csr_array((np.ones(is_known.sum()), (rows[is_known], columns[is_known])), (len(table), len(parents)))


def _can_part_sca(doses: np.ndarray, is_full_sib: np.ndarray) -> bool:
    """Whether GCA and SCA make the crosses covary differently. With one common tester, for instance, they do not."""
    if is_full_sib.sum() < 3:
        return False
    centred = doses[is_full_sib] - doses[is_full_sib].mean(axis=0)
    eigenvalues = np.linalg.eigvalsh(centred @ centred.T)[1:]
    return bool(np.ptp(eigenvalues) > 1e-8)


def _fit(records: pd.DataFrame, parents: pd.Index, *, of_families: bool, has_sca: bool) -> MixedFit:
    """Fit the terms that the records support, weighted by their errors if those are known."""
    is_progeny = records["cross"] >= 0
    is_full_sib = (records["mother"] != "") & (records["father"] != "")
    environments = factor("environment", records, ["environment"])
    fixed = [
        environments,
        factor("check", records, ["entry"], ~is_progeny),
        covariate("unknown parent", (is_progeny & ~is_full_sib).to_numpy()),
    ]
    random = [Term(GCA, _doses(records, parents), parents)]
    if has_sca:
        random.append(factor(SCA, records, ["cross"], is_full_sib))
    progeny = records[is_progeny]
    if not of_families and progeny["entry"].duplicated().any():
        random.append(factor(LINE, records, ["entry"], is_progeny))
    cells = progeny[["cross", "trial"]].drop_duplicates()
    if cells["cross"].duplicated().any() and len(cells) < min(len(progeny), MOST_INTERACTIONS):
        random.append(factor(CROSS_BY_TRIAL, records, ["cross", "trial"], is_progeny))
    if "block" in records:
        random.append(factor("block", records, ["block"]))
    y = records["value"].to_numpy(float)
    fit = fit_model(y, fixed, random, leading=environments)
    if "error" not in records or records["error"].isna().all():
        return fit
    # The residual of a mean is its error and the line's response to that trial, whose variance the first fit gives.
    errors = records["error"].fillna(records["error"].median()).to_numpy(float)
    residual = fit.variances[RESIDUAL]
    if residual == 0:
        return fit
    variances = errors + max(residual - errors.mean(), 0.1 * residual)
    return fit_model(y, fixed, random, weights=variances.mean() / variances, leading=environments)


def _effects(fit: MixedFit, term: str) -> pd.DataFrame:
    blups = fit.blups(term)
    return blups.assign(se=np.sqrt(blups["pev"]))[["blup", "se", "reliability"]]
