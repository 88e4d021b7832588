"""A demo becomes a project by the same road as a breeder's files."""

from itertools import count

import pandas as pd

from gs_core.analyses.dataset import DataSpec, GenotypeFile, PhenotypeFile
from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.data.phenotypes import PARENT
from gs_core.readers.phenotypes import PhenotypeOptions
from gs_core.readers.source import Source
from gs_core.simulation.demos import DEMOS
from gs_core.workspace.projects import Project, Workspace

TRUE_VALUES = "true_values.parquet"


def open_demo(workspace: Workspace, name: str) -> Project:
    """The demo's project, made the first time with a run under way."""
    if existing := [project for project in workspace.projects() if project.demo == name]:
        return existing[0]
    demo, taken = DEMOS[name], {project.name for project in workspace.projects()}
    titles = (f"{demo.title} (simulated){f' {number}' if number > 1 else ''}" for number in count(1))
    tables = demo.tables()
    project = workspace.create(next(title for title in titles if title not in taken), demo=name)
    genotypes, phenotypes = (
        project.files.add(Source(f"simulated_{kind}.csv", tables[kind].to_csv(index=False, float_format="%g").encode()))
        for kind in ("genotypes", "phenotypes")
    )
    tables["true_values"].to_parquet(project.files.folder / TRUE_VALUES)
    # Spelled out as the Data page would, which otherwise takes its own proposals for a change.
    roles = project.files.phenotypes(PhenotypeFile(phenotypes)).roles
    records = PhenotypeFile(phenotypes, PhenotypeOptions(roles=roles, checks=(), parents=(PARENT,)))
    data, trait = DataSpec((GenotypeFile(genotypes),), (records,)), demo.traits[0].name
    project.confirm_data(data)
    spec = PredictionSpec(data, (trait,), (ModelChoice("gblup"), ModelChoice("rkhs")), validation=Validation())
    project.launch(spec, spec.title)
    return project


def true_values(project: Project, data: DataSpec) -> pd.DataFrame | None:
    """By line, for data that are still the demo's own files."""
    if not project.demo or data.files != project.data_versions()[0].spec.files:
        return None
    return pd.read_parquet(project.files.folder / TRUE_VALUES).set_index("line")
