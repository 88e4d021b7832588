"""A project's clones: their promotion and withdrawal, and the tables that follow them through the stages.

Numbers are given under a lock, from the register as it then stands, so that two editors never get the same one.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd
from filelock import FileLock

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.features.clones import (
    Abilities,
    ChosenPlants,
    abilities_from_families,
    abilities_from_lines,
    funnels,
    origins,
    plants_of_shortlist,
    propose_promotion,
    register_table,
    with_markers,
    withdrawing,
)
from gs_core.features.data import Dataset, Files, Present, Promotion, load_dataset
from gs_core.features.families import FamiliesResult, FieldListChoices
from gs_core.features.prediction import PredictionResult
from gs_core.features.seasons import SeasonsResult
from gs_core.features.shortlists import ShortlistResult
from gs_core.store.access import EDITOR
from gs_core.store.field_list import run_in_use
from gs_core.store.history import DataHistory
from gs_core.store.jobs import Job
from gs_core.store.projects import Project, trial_set_of
from gs_core.store.shortlists import stored_library
from gs_core.store.staleness import Staleness, spec_of


def _lock(project: Project) -> FileLock:
    """Give the lock under which the register is changed. Raises InputError for a viewer."""
    project.access.require(EDITOR)
    return FileLock(project.workspace.database.root / "clones.lock")


def promote(project: Project, chosen: ChosenPlants, seen: Promotion, files: Files | None = None) -> None:
    """Record the promotion that a user has seen. Refuses if it would no longer give these plants these numbers."""
    with _lock(project):
        history = DataHistory(project, files)
        present = history.present()
        dataset = load_dataset(present.data, history.files)
        promotion, _ = propose_promotion(chosen, seen.series, dataset, present.facts, history.files)
        if promotion != seen or not promotion.clones:
            raise InputError(Message("clones.changed_elsewhere"))
        history.state(promotion, present.data)


def withdraw(project: Project, numbers: Collection[str], reason: str) -> None:
    """Withdraw the clones with these numbers. The numbers are never given again."""
    with _lock(project):
        history = DataHistory(project)
        facts = history.facts()
        history.state(withdrawing(numbers, reason, facts), facts.files_by_version[-1])


def shortlisted_plants(staleness: Staleness, shortlist: ShortlistResult) -> ChosenPlants:
    """Give a shortlist's plants for promotion, with their labels as the field list would spell them."""
    project = staleness.project
    choices = project.draft("field list", FieldListChoices) or FieldListChoices()
    run = run_in_use(staleness, "families", choices.ranking)
    ranking = project.result(run, FamiliesResult) if run else None
    return plants_of_shortlist(shortlist, stored_library(project), ranking)


def all_records(present: Present, files: Files) -> Dataset:
    """Load the records of every stage. A trial that is left out still shows which lines were grown."""
    data = present.data
    return load_dataset(replace(data.records_only, left_out=()), files)


@dataclass(frozen=True)
class Progeny:
    """The records from which combining abilities can be estimated: one `trait` of a `run` of seasons or of families."""

    run: Job
    trait: str

    @property
    def title(self) -> str:
        """The name of these records in lists."""
        trial_set = trial_set_of(spec_of(self.run))
        title = tr("{trait}, lines", trait=self.trait)
        if self.run.kind == "families":
            title = tr("{trait}, families", trait=self.trait)
        return f"{title} ({trial_set.name})" if trial_set else title


def progeny_records(project: Project) -> list[Progeny]:
    """List the newest run of seasons, and that of families, for each trait and set of trials.

    Where plants were promoted, the families come first, since their plots hold unselected progeny.
    """
    of_lines = [Progeny(run, trait) for run in project.runs("seasons") for trait in spec_of(run).adjustments]
    of_families = [Progeny(run, spec_of(run).label) for run in project.runs("families")]
    has_clones = bool(DataHistory(project).facts().clones)
    newest: dict[str, Progeny] = {}
    for progeny in [*of_families, *of_lines] if has_clones else [*of_lines, *of_families]:
        newest.setdefault(progeny.title, progeny)
    return list(newest.values())


def abilities_of(project: Project, progeny: Progeny, files: Files) -> Abilities:
    """Estimate the parents' combining abilities. Raises InputError if the records cannot give any."""
    if progeny.run.kind == "seasons":
        return abilities_from_lines(project.result(progeny.run, SeasonsResult), progeny.trait, files)
    summary = project.result(progeny.run, FamiliesResult).summary
    return abilities_from_families(summary.spec, summary.fitted_target, files)


def prediction_beside(staleness: Staleness, progeny: Progeny) -> Job | None:
    """Find the newest prediction from markers of the same trait and trials. Neither run may be out of date."""
    if staleness.reasons(progeny.run):
        return None
    trial_set = trial_set_of(spec_of(progeny.run))
    for run in staleness.project.runs("prediction"):
        spec = spec_of(run)
        is_alike = progeny.trait in spec.traits and trial_set_of(spec) == trial_set
        if is_alike and spec.data.genotypes and not staleness.reasons(run):
            return run
    return None


def clone_tables(project: Project, files: Files | None = None) -> dict[str, pd.DataFrame]:
    """Give the register, the funnels and the combining abilities, by headings that can name a workbook's sheets.

    What the project cannot give is absent, and so are the combining abilities of runs that are out of date.
    """
    history = DataHistory(project, files)
    if not history.versions:
        return {}
    present = history.present()
    dataset = all_records(present, history.files)
    tables = {}
    if origins(present.facts):
        tables[tr("Register of clones")] = register_table(present.facts, dataset)
    for name, funnel in funnels(dataset, present.facts).items():
        tables[tr("{members:term} by stage", members=name)] = funnel.overall()
        tables[tr("{members:term} by family", members=name)] = funnel.by_family()
        tables[tr("{members:term} by parent", members=name)] = funnel.by_parent()
    tables |= _ability_tables(Staleness(project, present), history.files)
    return {heading: table for heading, table in tables.items() if len(table)}


def _ability_tables(staleness: Staleness, files: Files) -> dict[str, pd.DataFrame]:
    """Stack the parents, the crosses and the notes of every trait that gives combining abilities."""
    project = staleness.project
    parts: dict[str, dict[str, pd.DataFrame]] = {}
    for progeny in progeny_records(project):
        if staleness.reasons(progeny.run):
            continue
        with suppress(InputError):
            abilities = abilities_of(project, progeny, files)
            if run := prediction_beside(staleness, progeny):
                abilities = with_markers(abilities, project.result(run, PredictionResult))
            notes = pd.DataFrame({tr("Note"): [note.worded("page") for note in abilities.notes]})
            parts.setdefault(tr("Combining ability of parents"), {})[progeny.title] = abilities.parent_table()
            parts.setdefault(tr("Combining ability of crosses"), {})[progeny.title] = abilities.cross_table()
            parts.setdefault(tr("Notes on combining ability"), {})[progeny.title] = notes
    return {
        heading: pd.concat(by_trait, names=[tr("Trait")]).reset_index(tr("Trait")).reset_index(drop=True)
        for heading, by_trait in parts.items()
    }
