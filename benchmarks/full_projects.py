"""Large projects with finished runs, for `clicks` to walk through."""

from dataclasses import replace

from benchmarks import public_sets
from benchmarks.programme import Programme, measured_job, seedlings
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data.files import DataSpec, PhenotypeFile
from gs_core.features.families import PlantFiles, SelectorSpec
from gs_core.features.families.run import FamiliesSpec
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.features.scoring.run import ScoringSpec
from gs_core.features.shortlists.proposals import starting_from
from gs_core.features.shortlists.spec import Column
from gs_core.features.trials.run import TrialsSpec
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from gs_core.store.shortlists import create_shortlist
from tests.support import library_of


def _training(data: DataSpec) -> PredictionSpec:
    return PredictionSpec(data, ("yield",), (ModelChoice("gblup"),))


def _ranked_and_listed(project: Project, data: DataSpec) -> Job:
    project.confirm_data(data)
    run = measured_job(project, replace(_training(data), validation=Validation())).job
    create_shortlist(project, "List", starting_from(Column("", run.id, "", "gblup"), library_of(project)))
    return run


def load_soynam(project: Project) -> None:
    """All 60,000 plots, with a run for every page."""
    plots = (PhenotypeFile(public_sets.file("soynam/phenotypes.csv.gz")),)
    data = replace(public_sets.mapped("SoyNAM"), phenotypes=plots)
    for file in data.files:
        project.files.add(public_sets.FILES.source(file))
    _ranked_and_listed(project, data)
    for spec in (
        *(TrialsSpec(data.records_only, "yield"), FamiliesSpec(data.records_only, ("yield",))),
        *(MarkersSpec(_training(data), leave_out=False, permutations=0), CrossesSpec(_training(data), {"yield": 1})),
    ):
        measured_job(project, spec)


def load_programme(project: Project) -> None:
    """20,000 ranked lines, 100,000 scores and 200,000 plants. No page grows with the markers, so they are few."""
    programme = Programme(project, 120_000, 1000)
    run = _ranked_and_listed(project, programme.data(programme.lines[:20_000]))
    candidates = DataSpec((programme.genotypes(programme.lines[20_000:]),))
    measured_job(project, ScoringSpec(project.fitted(run), candidates, origin=run.id))
    plants, _ = seedlings(project, 200_000, 2000)
    project.save_draft("plants", PlantFiles((plants,)))
    measured_job(project, SelectorSpec(plants, CANE_TRAITS))
