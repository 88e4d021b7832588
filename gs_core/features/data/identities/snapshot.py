"""One version of a project's data, with the identities that its plots, trials, lines and traits keep in later ones."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.identities.matching import match_plots
from gs_core.features.data.identities.records import LABELS, PlotRecords, are_copies
from gs_core.ingest.phenotypes.same_traits import trait_spelling


@dataclass(frozen=True)
class Register:
    """What a version calls the lines and traits that earlier versions named otherwise, and the IDs given so far.

    A line or trait is identified by its name, and by every name that it had before.
    """

    lines: dict[str, str] = field(default_factory=dict)
    traits: dict[str, str] = field(default_factory=dict)
    last_plot_id: int = 0
    last_trial_id: int = 0


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The plots of one version of the data. `ids` has the `plot_id` and `trial_id` of each, by record key.

    A record key names a row of one file. An ID is a number that stays with a plot or trial through corrected files.
    """

    plots: PlotRecords
    ids: pd.DataFrame
    register: Register

    def line(self, name: str) -> str:
        """Give this version's name of the line that had this name in it or in an earlier version."""
        return self.register.lines.get(name, name)

    def trait(self, name: str) -> str:
        """Give this version's name of the trait that had this name in it or in an earlier version."""
        return self.register.traits.get(name, name)

    @property
    def trials(self) -> pd.Series:
        """The name of each trial, by its ID."""
        return self.plots.labels["trial"].groupby(self.ids["trial_id"]).first()

    @property
    def records(self) -> pd.Series:
        """The record key of each plot, by its ID."""
        return pd.Series(self.ids.index, index=self.ids["plot_id"].to_numpy())

    def plot_ids(self, records: Iterable[str]) -> set[int]:
        """Give the IDs of those of the records that this version has."""
        return set(self.ids.loc[self.ids.index.intersection(list(records)), "plot_id"].tolist())


def without_plots(register: Register) -> Snapshot:
    """Make the snapshot of a version that has no readable phenotypes."""
    no_plots = PlotRecords(pd.DataFrame(columns=LABELS), pd.DataFrame())
    return Snapshot(no_plots, pd.DataFrame(columns=["plot_id", "trial_id"], dtype=int), register)


def take_snapshot(phenotypes: Phenotypes, aliases: Mapping[str, str], earlier: Iterable[Snapshot]) -> Snapshot:
    """Identify the plots, trials, lines and traits of new data. `earlier` has the versions before, the newest first.

    Each plot is looked for as it last stood, so one whose file was removed and later added again is still known.
    """
    plots = PlotRecords.of(phenotypes)
    ids = pd.DataFrame(0, index=plots.labels.index, columns=["plot_id", "trial_id"])
    register = None
    tried: set[int] = set()
    for snapshot in earlier:
        untried = snapshot.plots.where(~snapshot.ids["plot_id"].isin(tried))
        tried.update(snapshot.ids["plot_id"].tolist())
        matches = match_plots(_under_aliases(untried, aliases), plots.where(ids["plot_id"] == 0))
        ids.loc[list(matches)] = snapshot.ids.loc[list(matches.values())].to_numpy()
        if register is None:
            register = _carried_register(snapshot, plots, matches, aliases)
        if ids["plot_id"].all():
            break
    register = register or Register(lines=dict(aliases))

    is_new = ids["plot_id"] == 0
    ids.loc[is_new, "plot_id"] = register.last_plot_id + 1 + np.arange(is_new.sum())
    ids["trial_id"] = _trial_ids(plots.labels["trial"], ids["trial_id"], register.last_trial_id)
    last_plot_id = max([register.last_plot_id, *ids["plot_id"].tolist()])
    last_trial_id = max([register.last_trial_id, *ids["trial_id"].tolist()])
    return Snapshot(plots, ids, Register(register.lines, register.traits, last_plot_id, last_trial_id))


def _under_aliases(plots: PlotRecords, aliases: Mapping[str, str]) -> PlotRecords:
    lines = plots.labels["line"].map(lambda name: aliases.get(name, name))
    return PlotRecords(plots.labels.assign(line=lines), plots.values)


def _trial_ids(trials: pd.Series, earlier_ids: pd.Series, last_id: int) -> pd.Series:
    """Give each plot its trial's ID. An earlier trial's ID goes to the trial that holds most of its plots.

    `earlier_ids` has the ID of the trial in which each plot last stood, and 0 for a new plot.
    """
    plots = pd.DataFrame({"trial": trials, "earlier": earlier_ids})
    id_by_trial: dict[str, int] = {}
    for trial, earlier in plots[earlier_ids > 0].value_counts().index:
        if trial not in id_by_trial and earlier not in id_by_trial.values():
            id_by_trial[trial] = earlier
    new_trials = [trial for trial in trials.unique() if trial not in id_by_trial]
    id_by_trial |= {trial: number for number, trial in enumerate(new_trials, start=last_id + 1)}
    return trials.map(id_by_trial).astype(int)


def _carried_register(
    previous: Snapshot, plots: PlotRecords, matches: Mapping[str, str], aliases: Mapping[str, str]
) -> Register:
    """Bring the previous version's former names up to date, and add the names that have changed since."""
    old_records = list(matches.values())
    new_records = list(matches)
    old_lines = previous.plots.labels["line"]
    new_lines = plots.labels["line"]
    lines = _renamed_lines(old_lines, new_lines, matches) | dict(aliases)
    traits = _renamed_traits(previous.plots.values.loc[old_records], plots.values.loc[new_records])
    present_lines = set(new_lines)
    return Register(
        lines=_with_former(previous.register.lines, lines, present_lines.__contains__),
        traits=_with_former(previous.register.traits, traits, plots.values.columns.__contains__),
        last_plot_id=previous.register.last_plot_id,
        last_trial_id=previous.register.last_trial_id,
    )


def _with_former(
    former: Mapping[str, str], renamed: Mapping[str, str], is_in_use: Callable[[str], bool]
) -> dict[str, str]:
    """Lead every former name to the present one. A name that is in use again stands for itself."""
    names = {old: renamed.get(name, name) for old, name in former.items()} | dict(renamed)
    return {old: name for old, name in names.items() if old != name and not is_in_use(old)}


def _renamed_lines(old_lines: pd.Series, new_lines: pd.Series, matches: Mapping[str, str]) -> dict[str, str]:
    """Find the lines whose recognised plots all carry one other name, which is new to the data.

    Plots that go to a line that was there before had the wrong label, and say nothing of who is who.
    """
    pairs = pd.DataFrame(
        {"old": old_lines[list(matches.values())].to_numpy(), "new": new_lines[list(matches)].to_numpy()}
    ).drop_duplicates()
    one_to_one = pairs[~pairs["old"].duplicated(keep=False) & ~pairs["new"].isin(old_lines)]
    return dict(zip(one_to_one["old"], one_to_one["new"], strict=True))


def _renamed_traits(old: pd.DataFrame, new: pd.DataFrame) -> dict[str, str]:
    """Find the new heading of each trait that is gone: one spelled alike, or the only one that now has its values.

    Both tables have the same plots in the same order.
    """
    renamed = {}
    for trait in old.columns.difference(new.columns):
        heirs = [heading for heading in new if trait_spelling(heading) == trait_spelling(trait)]
        if not heirs:
            measured = old[trait].notna()
            # A heading that had values for these plots before is another trait, however alike the two are.
            free = [heading for heading in new if heading not in old or old.loc[measured, heading].isna().all()]
            heirs = [heading for heading in free if are_copies(old[trait].to_numpy(), new[heading].to_numpy())]
        if len(heirs) == 1:
            renamed[trait] = heirs[0]
    return renamed
