"""The combining abilities of a project's parents, from an analysis of the seasons or a ranking of families."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.domain.traits import Target
from gs_core.features.data import Dataset, Files, load_dataset, parents_of_families, whole_family_plots
from gs_core.features.families import FamiliesSpec, family_records
from gs_core.features.prediction import FitResult, PredictionResult
from gs_core.features.seasons import SeasonsResult
from gs_core.methods.trials.combining import CombiningAbilities, combining_abilities
from gs_core.methods.trials.families import SITE, family_plot
from gs_core.methods.trials.layout import BLOCK
from gs_core.methods.trials.terms import group_codes
from gs_core.methods.trials.transformation import Transformation

SIDES = ["mother", "father"]
FROM_MARKERS = phrase("Half the GEBV")
# If the pedigree lists more untested sibs than this share, the tested ones were probably chosen.
MOST_UNTESTED = 0.2


@dataclass(frozen=True, eq=False)
class Abilities:
    """The combining abilities for one trait, on the scale of its `transformation`, from lines or `of_families`."""

    trait: str
    transformation: Transformation
    target: Target
    of_families: bool
    fit: CombiningAbilities
    notes: list[Message]
    from_markers: pd.Series | None = None

    def parent_table(self) -> pd.DataFrame:
        """Tabulate the parents under readable headings, the best first."""
        table = self.fit.parents
        headings = {
            "parent": tr("Parent"),
            "gca": tr("GCA"),
            "se": tr("SE"),
            "reliability": tr("Reliability"),
            "crosses": tr("Crosses"),
        }
        headings["progeny"] = tr("Families") if self.of_families else tr("Progeny")
        if self.from_markers is not None:
            table = table.assign(**{tr(FROM_MARKERS): table["parent"].map(self.from_markers)})
        return self._best_first(table, 2 * table["gca"]).rename(columns=headings)

    def cross_table(self) -> pd.DataFrame:
        """Tabulate the crosses under readable headings, the best first. It has SCA only if that could be estimated."""
        table = self._best_first(self.fit.crosses, self.fit.crosses["expected"]).dropna(axis=1, how="all")
        headings = {"mother": tr("Mother"), "father": tr("Father"), "expected": tr("Cross effect"), "sca": tr("SCA")}
        headings |= {"se": tr("SE of SCA"), "reliability": tr("Reliability of SCA")}
        return table.rename(columns=headings | {"progeny": tr("Families") if self.of_families else tr("Progeny")})

    def _best_first(self, table: pd.DataFrame, deviations: pd.Series) -> pd.DataFrame:
        merits = self.target.merits(self.fit.mean + deviations)
        return table.loc[merits.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def abilities_from_lines(seasons: SeasonsResult, trait: str, files: Files) -> Abilities:
    """Estimate combining abilities from the lines' adjusted means in each trial of an analysis of the seasons."""
    spec = seasons.summary.spec
    dataset = load_dataset(spec.data.records_only, files)
    means = seasons.means[seasons.means["trait"] == trait].reset_index(drop=True)
    parents = _parents_of_lines(dataset).reindex(means["line"]).fillna("").set_axis(means.index)
    parents.loc[means["is_check"].astype(bool)] = ""
    families = dataset.phenotypes.plots.loc[whole_family_plots(dataset.phenotypes), "line"]
    is_family = means["line"].isin(families)
    of_families = bool(is_family[(parents != "").any(axis=1)].all())
    records = parents.assign(
        value=means["value"],
        entry=means["line"],
        trial=means["trial"],
        environment=means["trial"],
        error=means["se"] ** 2,
    )
    if not of_families:
        records = records[~is_family]
    fit = combining_abilities(records, of_families=of_families)
    progeny = pd.Index(records.loc[(records[SIDES] != "").any(axis=1), "entry"].unique())
    notes = [*_selection_notes(progeny, dataset, spec.data.clone_names), *fit.notes]
    return Abilities(trait, spec.adjustments[trait].transformation, spec.target(trait), of_families, fit, notes)


def _parents_of_lines(dataset: Dataset) -> pd.DataFrame:
    """Give each candidate its parents in the pedigree or, if that has none, those of its family."""
    lines = dataset.phenotypes.lines
    families = lines.loc[lines["entry_type"] == CANDIDATE, "family"]
    parents = parents_of_families(list(families), dataset.phenotypes, dataset.pedigree)
    parents = parents.loc[families].set_axis(families.index)
    if dataset.pedigree is not None:
        parents.update(dataset.pedigree[(dataset.pedigree[SIDES] != "").any(axis=1)])
    return parents


def _selection_notes(progeny: pd.Index, dataset: Dataset, clones: set[str]) -> list[Message]:
    """Warn if the progeny with records are known to be a selection: as promoted clones, or by their untested sibs."""
    if n_clones := int(progeny.isin(clones).sum()):
        return [Message("combining.of_selected_clones", n_clones=n_clones, n_progeny=len(progeny))]
    if dataset.pedigree is None:
        return []
    pedigree = dataset.pedigree[(dataset.pedigree[SIDES] != "").all(axis=1)]
    crosses = pd.MultiIndex.from_frame(pedigree[SIDES])
    sibs = pedigree.index[crosses.isin(crosses[pedigree.index.isin(progeny)])]
    n_untested = int((~sibs.isin(dataset.last_years.index)).sum())
    if n_untested <= MOST_UNTESTED * len(sibs):
        return []
    return [Message("combining.untested_sibs", n_untested=n_untested, n_sibs=len(sibs))]


def abilities_from_families(spec: FamiliesSpec, target: Target, files: Files) -> Abilities:
    """Estimate combining abilities from the plots behind a ranking of families, with replicates within sites fixed.

    A plot's value is the mean of its plants and harvests. `target` is on the scale on which the trait is fitted.
    """
    dataset = load_dataset(spec.data.records_only, files)
    plots, _ = family_records(spec, dataset.phenotypes, [])
    individuals = plots[~plots["is_check"] & (plots["line"] != plots["family"]) & (plots["cycle"] == "")]
    if individuals.groupby("line")["trial"].nunique().gt(1).any():
        # Its records would pass for those of several progeny.
        raise InputError(Message("combining.lines_retested"))
    parents = parents_of_families(list(plots["family"]), dataset.phenotypes, dataset.pedigree)
    parents = parents.loc[plots["family"]].set_axis(plots.index)
    parents.loc[plots["is_check"]] = ""
    harvest_means = plots.groupby([SITE, "cycle"])["value"].transform("mean")
    plot_labels = family_plot(plots)
    records = parents.assign(
        value=plots["value"] - harvest_means + plots["value"].mean(),
        entry=plots["family"],
        trial=plots[SITE],
        environment=group_codes(plots, [SITE, "replicate"]),
        block=group_codes(plots, ["trial", *BLOCK]),
    )
    by_plot = records.groupby(group_codes(plots, plot_labels) if plot_labels else np.arange(len(plots)))
    fit = combining_abilities(by_plot.first().assign(value=by_plot["value"].mean()), of_families=True)
    return Abilities(spec.label, spec.transformation, target, of_families=True, fit=fit, notes=fit.notes)


def with_markers(abilities: Abilities, prediction: PredictionResult) -> Abilities:
    """Set half of each parent's GEBV beside its GCA, if a prediction has breeding values of the trait on its scale.

    A parent passes on half its breeding value. The halves are shifted to the mean GCA of the parents that have both.
    The two are not combined, since both rest on the same records of the progeny, which would then count twice.
    """
    spec = prediction.summary.spec
    adjustment = spec.adjustments.get(abilities.trait)
    transformation = adjustment.transformation if adjustment else "none"
    if not spec.data.genotypes or prediction.ranking is None or transformation != abilities.transformation:
        return abilities
    gca = abilities.fit.parents.set_index("parent")["gca"]
    for summary in prediction.summary.fits:
        fit = FitResult(prediction, summary.trait, summary.model)
        if summary.trait != abilities.trait or (summary.non_additive and not fit.has_breeding_values):
            continue
        values = fit.ranking.set_index("line")["breeding_value" if fit.has_breeding_values else "gebv"]
        halves = values.reindex(gca.index) / 2
        shifts = (gca - halves).dropna()
        if len(shifts) >= 2:
            note = Message("combining.markers_beside", model=summary.model)
            return replace(abilities, from_markers=halves + shifts.mean(), notes=[*abilities.notes, note])
    return abilities
