"""Whether the markers bear out the recorded parents. This is the one verdict, wherever Winnow shows one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.methods.genetics.parentage.calls import Calls
from gs_core.methods.genetics.parentage.chance import fall_short_of_f1, fall_short_of_sibs
from gs_core.methods.genetics.parentage.fitting import (
    DIRECT_HETEROZYGOSITY,
    FEWEST_MARKERS,
    GAVE_NOTHING,
    MOST_NOISE,
    USUAL_NOISE,
    Noise,
    are_lopsided,
    are_too_many,
    exceed,
    noise_of,
    share_given,
)
from gs_core.methods.genetics.parentage.screening import N_MATES, Screen, lowest

FITS = "fits"
CONTRADICTED = "contradicted"
UNKNOWN = "unknown"
SIDES = ["mother", "father"]
NOBODY = -1
FEWEST_SIBS = 3
# The heterozygosity of a self, as a share of what is expected of one.
SELF_HETEROZYGOSITY = (0.3, 1.7)
# Among direct offspring, a line with under this share of the expected heterozygosity is of a later generation.
INBRED_AMONG_DIRECT = 0.7
# So many markers that tell the parents apart settle whether a line is a self: among F1s, and among inbred lines.
FEWEST_FOR_F1 = 5
FEWEST_FOR_INBRED = 12
# Lines are direct offspring of one parent if their median is opposed to it at under this share of the markers.
DIRECT_OFFSPRING = 0.015
# Parents with errors within the allowance are still contradicted by other parents that are likelier by this LOD.
FAR_LIKELIER = 4
# True parents have under this share of the errors that one of them has with a random mate.
BETTER_THAN_CHANCE = 0.65
# A family and its parents stand alone if they are this share of the genotyped lines.
NEARLY_ALL = 0.8
# Until its sibs show otherwise, a line is taken to differ from an inbred parent at this share of the markers.
USUALLY_UNLIKE = 0.15


@dataclass(frozen=True, eq=False)
class Records:
    """The genotyped lines with the `names` of their recorded parents, a row for each row of the calls."""

    genotypes: Genotypes
    calls: Calls
    names: pd.DataFrame

    @classmethod
    def of(cls, genotypes: Genotypes, pedigree: pd.DataFrame | None) -> "Records":
        """Join the genotypes to a pedigree, which has a mother and a father by line."""
        known = pd.DataFrame(columns=SIDES) if pedigree is None else pedigree[SIDES]
        return cls(genotypes, Calls.of(genotypes), known.reindex(genotypes.line_index).fillna(""))

    @cached_property
    def parents(self) -> np.ndarray:
        """The rows of each line's mother and father, with `NOBODY` for one that is not recorded or not genotyped."""
        return np.column_stack([self.names.index.get_indexer(pd.Index(self.names[side])) for side in SIDES])

    @cached_property
    def is_parent(self) -> np.ndarray:
        """Whether each line is a recorded parent of a genotyped line."""
        return np.isin(np.arange(len(self.names)), self.parents)

    @cached_property
    def screen(self) -> Screen:
        """The quick screen of these lines."""
        return Screen(self.calls)

    def pair_keys(self, first: np.ndarray | pd.Series, second: np.ndarray | pd.Series) -> np.ndarray:
        """Number pairs of lines, whichever of the two comes first."""
        return np.minimum(first, second) * len(self.names) + np.maximum(first, second)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The `table` has a row for each line: its `verdict`, the `error` rate, and the `markers` compared.

    It also says whether the line is taken as `direct` offspring, the parent of which it is a self (`self_of`), and
    whether its only genotyped parent is `upheld`. `crosses` are the recorded pairs that some line fits, by their keys,
    each with whether its lines are direct offspring.
    """

    table: pd.DataFrame
    noise: Noise
    crosses: pd.Series


def judge_records(records: Records) -> Verdicts:
    """Judge every line's recorded parents."""
    table = pd.DataFrame(
        {"verdict": UNKNOWN, "error": np.nan, "markers": 0, "direct": False, "self_of": NOBODY, "upheld": False},
        index=range(len(records.names)),
    )
    trios, noise = _judge_pairs(records)
    singles = _judge_single_parents(records, noise)
    for judged in (trios, singles):
        for column in table.columns.intersection(judged.columns):
            table.loc[judged["line"], column] = judged[column].astype(table[column].dtype).to_numpy()
    fitting = trios[trios["verdict"] == FITS]
    crosses = fitting["direct"].groupby(records.pair_keys(fitting["mother"], fitting["father"])).mean() > 0.5
    table.loc[_outdone(records, fitting[~fitting["is_clean"]], noise), "verdict"] = CONTRADICTED
    undecided = singles[(singles["verdict"] == UNKNOWN) & ~singles["upheld"]]
    table.loc[_of_another_cross(records, undecided, crosses, noise), "verdict"] = CONTRADICTED
    return Verdicts(table, noise, crosses)


def _judge_pairs(records: Records) -> tuple[pd.DataFrame, Noise]:
    """Judge the lines whose parents are both genotyped, and estimate the noise from them."""
    calls = records.calls
    lines = np.flatnonzero((records.parents != NOBODY).all(axis=1))
    trios = calls.trios(lines, *records.parents[lines].T)
    family = records.pair_keys(trios["mother"], trios["father"])
    has_inbred_parents = calls.is_inbred[trios["mother"]] & calls.is_inbred[trios["father"]]

    # A family shows its generation better than one line does. Selfs would make any family look inbred.
    heterozygosity = trios["heterozygosity"].mask(are_lopsided(trios))
    of_sibs = heterozygosity.groupby(family).transform("median")
    of_all_alike = heterozygosity.groupby(has_inbred_parents).transform("median")
    has_few_sibs = heterozygosity.groupby(family).transform("count") < FEWEST_SIBS
    usual = of_sibs.mask(has_few_sibs, heterozygosity.where(has_inbred_parents).fillna(of_all_alike))
    is_among_direct = usual > DIRECT_HETEROZYGOSITY
    trios["direct"] = is_among_direct & (trios["heterozygosity"] > INBRED_AMONG_DIRECT)

    is_f1_of_inbreds = trios["direct"] & has_inbred_parents & (trios["errors_direct"] <= MOST_NOISE * trios["markers"])
    noise = Noise.among(trios[is_f1_of_inbreds | _beat_strangers(calls, trios, family)], calls.ploidy, 2 * MOST_NOISE)
    trios = noise.judged(trios)
    trios["self_of"] = NOBODY
    for parent, other in (SIDES[::-1], SIDES):
        is_self = _gave_nothing(trios, other, family, is_among_direct, noise)
        trios.loc[is_self, "self_of"] = trios.loc[is_self, parent]
    testable = trios["testable_direct"].where(trios["direct"], trios["testable_later"])
    testable += _invariant_markers(records, trios, family)
    is_plain_f1 = trios["direct"] & (trios["from_father"] >= FEWEST_FOR_F1) & (trios["errors"] == 0)
    is_wrong = trios["fails"] | (trios["self_of"] != NOBODY)
    is_tested = ((testable >= FEWEST_MARKERS) | is_plain_f1) & _show_both_parents(trios, noise)
    trios["verdict"] = np.select([is_wrong, is_tested], [CONTRADICTED, FITS], UNKNOWN)
    # The errors of a self are those that it has as an F1.
    trios["error"] = trios["error"].mask(trios["self_of"] != NOBODY, trios["errors_direct"] / trios["markers"])
    return trios, noise


def _invariant_markers(records: Records, trios: pd.DataFrame, family: np.ndarray) -> np.ndarray:
    """Count, for a family that stands alone, the markers at which no line varies. A stranger would have varied there.

    Among many families such markers vary in nobody, and test nothing.
    """
    counts = np.zeros(len(trios))
    n_sibs = trios["line"].groupby(family).transform("size").to_numpy()
    stands_alone = n_sibs + len(SIDES) >= NEARLY_ALL * len(records.names)
    if stands_alone.any():
        rows = trios.loc[stands_alone, ["line", *SIDES]].to_numpy()
        counts[stands_alone] = Calls.of(records.genotypes, varying=False).trios(*rows.T)["testable_later"]
    return counts


def _show_both_parents(trios: pd.DataFrame, noise: Noise) -> np.ndarray:
    """Mark the lines that have more of each parent's own alleles than wrong calls would give a self of the other.

    The recurrent parent of a backcross has no allele of its own to show, and nor has the parent of a recorded self.
    """
    show_both = np.ones(len(trios), bool)
    for parent, other in (SIDES, SIDES[::-1]):
        is_shown = are_too_many(trios[f"from_{parent}"], trios[f"only_{parent}"], noise.direct)
        is_recurrent = share_given(trios, parent, noise.direct).isna() & (trios[f"only_{other}"] >= FEWEST_FOR_INBRED)
        show_both &= is_shown | is_recurrent.to_numpy()
    return show_both | (trios["mother"] == trios["father"]).to_numpy()


def _beat_strangers(calls: Calls, trios: pd.DataFrame, family: np.ndarray) -> pd.Series:
    """Mark the families that have clearly fewer errors than with a random line in place of either parent.

    Only those show the noise. Otherwise the errors of a pedigree that is wrong throughout would pass for it.
    """
    generator = np.random.default_rng(0)
    family_of = np.full(len(calls.codes), NOBODY)
    family_of[trios["line"]] = family
    # Of several draws, take one from outside the family, or else a sib.
    draws = generator.integers(len(calls.codes), size=(len(trios), 30))
    is_in_trio = (draws[:, :, None] == trios[["line", *SIDES]].to_numpy()[:, None, :]).any(axis=2)
    closeness = 2 * is_in_trio + (family_of[draws] == np.asarray(family)[:, None])
    strangers = draws[np.arange(len(draws)), closeness.argmin(axis=1)]

    def usual_error(measured: pd.DataFrame) -> pd.Series:
        errors = measured["errors_direct"].where(trios["direct"], measured["errors_later"])
        return (errors / measured["markers"]).groupby(family).transform("median")

    by_chance = [
        usual_error(calls.trios(trios["line"].to_numpy(), trios[side].to_numpy(), strangers)) for side in SIDES
    ]
    return usual_error(trios) < BETTER_THAN_CHANCE * np.minimum(*by_chance)


def _gave_nothing(
    trios: pd.DataFrame, parent: str, family: np.ndarray, is_among_direct: pd.Series, noise: Noise
) -> pd.Series:
    """Mark the lines that have none of this parent's own alleles, and so are selfs of the other.

    An inbred line may have few, after backcrosses. It is a self only if noise explains them and segregation does not.
    """
    share = share_given(trios, parent, noise.direct)
    n_own = trios[f"only_{parent}"]
    own_noise = (trios["errors_later"] / trios["testable_later"]).fillna(0)
    rate = 2 * np.maximum(own_noise, noise.later) + USUAL_NOISE
    of_sibs = share.groupby(family).transform("median")
    is_backcrossed = (of_sibs > rate) & (of_sibs <= GAVE_NOTHING)
    is_noise = ~are_too_many(trios[f"from_{parent}"], n_own, rate)
    among_inbred = (n_own >= FEWEST_FOR_INBRED) & is_noise & ~is_backcrossed
    among_inbred &= fall_short_of_sibs(trios[f"from_{parent}"], n_own, family, ~is_noise & ~trios["fails"])
    among_direct = is_among_direct & (n_own >= FEWEST_FOR_F1) & fall_short_of_f1(trios, parent, noise.direct)
    among_direct &= ~are_too_many(trios[f"from_{parent}"], n_own, rate + 3 * noise.direct)
    return (share <= GAVE_NOTHING) & (among_direct | among_inbred) & ~trios["fails"]


def _judge_single_parents(records: Records, noise: Noise) -> pd.DataFrame:
    """Judge the lines with one genotyped parent, by the dosages that no gamete of that parent could give.

    Those are errors only in direct offspring, since an inbred line may have lost the parent's allele.
    """
    calls = records.calls
    lines = np.flatnonzero((records.parents != NOBODY).sum(axis=1) == 1)
    parents = records.parents[lines].max(axis=1)
    duos = calls.trios(lines, parents, parents)
    duos["error"] = duos["opposed"] / duos["markers"]
    has_markers = duos["testable_later"] >= FEWEST_MARKERS
    of_outbred = duos["error"].where(has_markers & ~calls.is_inbred[lines])
    names = records.names.iloc[lines].reset_index(drop=True)
    sibs = of_outbred.groupby([names["mother"], names["father"]])
    sibs_are_direct = (sibs.transform("count") >= FEWEST_SIBS) & (sibs.transform("median") <= DIRECT_OFFSPRING)
    has_outbred_parent = ~calls.is_inbred[parents]
    alike = of_outbred.groupby(has_outbred_parent)
    all_are_direct = (alike.transform("count") > FEWEST_SIBS) & (alike.transform("median") <= DIRECT_OFFSPRING)
    # A family of F2s may stand beside the F1s of other inbred parents.
    may_follow_all = has_outbred_parent | (sibs.transform("count") < FEWEST_SIBS)
    duos["direct"] = of_outbred.notna() & (sibs_are_direct | (all_are_direct & may_follow_all))

    is_opposed = exceed(duos["opposed"], duos["markers"], noise_of(of_outbred[duos["direct"]]), noise.allowance / 2)
    duos["upheld"] = has_markers & ~is_opposed
    n_named = (names != "").sum(axis=1)
    is_copy = duos["errors_later"] <= noise.clean_errors(duos["markers"], 2 * noise.later)
    # A backcross has no new allele either, but nor have its sibs.
    is_odd_one = is_copy.groupby([names["mother"], names["father"]]).transform("mean") < 0.5
    is_self = (duos["testable_later"] >= 5 * FEWEST_MARKERS) & is_copy
    # What the other parent's own alleles are is not known. The sibs have about half of them.
    family = names.groupby(SIDES).ngroup().to_numpy()
    unlike = (duos["errors_later"] / duos["markers"]).mask(is_copy).groupby(family).transform("median")
    n_own = 2 * unlike.fillna(USUALLY_UNLIKE) * duos["markers"]
    is_of_inbred = fall_short_of_sibs(duos["errors_later"], n_own, family, ~is_copy)
    is_of_outbred = is_odd_one & duos["heterozygosity"].between(*SELF_HETEROZYGOSITY)
    is_self &= np.where(calls.is_inbred[parents], is_of_inbred, is_of_outbred)
    duos["self_of"] = np.where(is_self, parents, NOBODY)
    is_wrong = (duos["direct"] & is_opposed) | (is_self & (n_named == 2))
    duos["verdict"] = np.select([is_wrong, duos["upheld"] & (n_named == 1)], [CONTRADICTED, FITS], UNKNOWN)
    duos["error"] = duos["error"].where(duos["upheld"] | duos["direct"])
    return duos


def _outdone(records: Records, trios: pd.DataFrame, noise: Noise) -> np.ndarray:
    """List the lines, of these trios, that fit far better with another line in one parent's place.

    A close relative of the true parent causes too few errors to be ruled out by itself.
    """
    family = records.pair_keys(*records.parents.T)
    rivals = []
    for at, (line, *parents) in enumerate(trios[["line", *SIDES]].to_numpy()):
        is_kin = (family == family[line]) | (records.parents == line).any(axis=1)
        for parent in parents:
            rates = np.where(is_kin, np.inf, records.screen.as_mate(line, parent))
            rivals += [(at, line, parent, mate) for mate in lowest(rates, N_MATES)]
    at, *rival_trios = np.array(rivals, int).reshape(-1, 4).T
    recorded = trios.iloc[at].reset_index(drop=True)
    rival = noise.judged(records.calls.trios(*rival_trios).assign(direct=recorded["direct"]))
    is_better = rival["is_clean"] & (rival["lod"] > recorded["lod"] + FAR_LIKELIER) & ~are_lopsided(rival)
    is_known = records.is_parent[rival["father"]]
    rate = 1.5 * np.maximum(rival["error"], rival["noise"])
    is_beyond_doubt = is_known & (rival["lod"] > recorded["lod"] + 1.5 * FAR_LIKELIER)
    is_better &= is_beyond_doubt | are_too_many(recorded["errors"], recorded["markers"], rate)
    # A heterozygous line would cover an inbred line's alleles by chance.
    is_better &= rival["direct"] | (records.calls.is_inbred[rival["father"]] & is_known)
    return rival.loc[is_better, "line"].unique()


def _of_another_cross(records: Records, duos: pd.DataFrame, crosses: pd.Series, noise: Noise) -> np.ndarray:
    """List the lines, of these with one genotyped parent, that fit a recorded cross to which that parent is foreign."""
    lines = duos["line"].to_numpy()
    parents = duos["mother"].to_numpy()
    is_foreign = np.zeros(len(lines), bool)
    is_at_home = np.zeros(len(lines), bool)
    for key, direct in crosses.items() if len(lines) else ():
        pair = divmod(int(str(key)), len(records.names))
        errors, markers = records.screen.as_offspring(*pair, direct=direct)
        fits = (markers >= 10 * FEWEST_MARKERS) & (errors <= noise.clean_errors(markers, noise.later))
        belongs = np.isin(parents, pair) | fits[parents]
        is_foreign |= fits[lines] & ~belongs
        is_at_home |= fits[lines] & belongs
    # If most of a family fits the other cross, its ungenotyped parent may well come from that cross.
    names = records.names.iloc[lines]
    share_of_sibs = pd.Series(is_foreign, names.index).groupby([names["mother"], names["father"]]).transform("mean")
    return lines[is_foreign & ~is_at_home & (share_of_sibs < 0.5).to_numpy()]
