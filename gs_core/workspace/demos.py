"""A demo becomes a project by the same road as a breeder's files."""

import pandas as pd

from gs_core.analyses.families import FamiliesSpec
from gs_core.analyses.files import SITE_READERS, DataSpec, FileRef, GenotypeFile, PhenotypeFile, SiteFile
from gs_core.analyses.markers.annotation import Annotation
from gs_core.analyses.markers.run import MarkersSpec
from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.analyses.selector import PlantFile, PlantFiles, SelectorSpec
from gs_core.data.phenotypes import PARENT
from gs_core.readers.phenotypes import PhenotypeOptions
from gs_core.readers.source import Source
from gs_core.selection.plants.sheet import CANE_TRAITS
from gs_core.simulation.cane import CLASS_TRAITS, PLOT_AREA, CaneDemo
from gs_core.simulation.demos import DEMOS, Demo
from gs_core.simulation.hybrids import HybridDemo
from gs_core.simulation.soybean import SoybeanDemo
from gs_core.trials.cane import CANE, CaneYield
from gs_core.validation.splits import Scheme
from gs_core.workspace.projects import Project, Workspace

TRUE_VALUES = "true_values.parquet"


def open_demo(workspace: Workspace, name: str) -> Project:
    """The demo's project, made the first time with its runs under way."""
    if existing := [project for project in workspace.projects() if project.demo == name]:
        return existing[0]
    demo = DEMOS[name]
    tables = demo.tables()
    project = workspace.create(workspace.name_like(f"{demo.title} (simulated)"), demo=name)
    truth = tables.pop("true_values")
    if "genes" in tables:
        genes = "##gff-version 3\n" + tables.pop("genes").to_csv(sep="\t", header=False, index=False)
        sources = (
            Source("simulated_genes.gff3", genes.encode()),
            Source("simulated_terms.csv", tables.pop("terms").to_csv(index=False).encode()),
        )
        project.save_draft("annotation", Annotation(*map(project.files.add, sources)))
        tables["map"] = tables["map"].drop(columns="planted")
    files = {
        kind: project.files.add(Source(f"simulated_{kind}.csv", table.to_csv(index=False, float_format="%g").encode()))
        for kind, table in tables.items()
    }
    truth.to_parquet(project.files.folder / TRUE_VALUES)
    # Spelled out as the Data page would, which otherwise takes its own proposals for a change.
    options = PhenotypeOptions(roles=project.files.phenotypes(PhenotypeFile(files["phenotypes"])).roles)
    if isinstance(demo, CaneDemo):
        _start_families(project, files, options)
    elif isinstance(demo, Demo):
        _start_prediction(project, files, options, demo.traits[0].name, ("gblup", "rkhs"), "kfold")
    elif isinstance(demo, SoybeanDemo):
        data = _confirmed(project, files, options)
        markers = MarkersSpec(PredictionSpec(data, tuple(truth.columns[1:]), (), ("barren_nodes",)))
        project.launch(markers, markers.title)
    elif isinstance(demo, HybridDemo):
        _start_prediction(project, files, options, "yield", ("hybrid",), "new-parents")
    else:
        _start_prediction(project, files, options, "yield", ("dual-attention", "reaction-norm"), "new-years")
    return project


def _confirmed(project: Project, files: dict[str, FileRef], options: PhenotypeOptions) -> DataSpec:
    parents = (PARENT,) if "entry-type" in options.roles.values() else None
    records = PhenotypeFile(
        files["phenotypes"], PhenotypeOptions(roles=options.roles, checks=parents and (), parents=parents)
    )
    sites: dict = {kind: (SiteFile(files[kind]),) for kind in SITE_READERS if kind in files}
    project.confirm_data(data := DataSpec((GenotypeFile(files["genotypes"]),), (records,), **sites))
    return data


def _start_prediction(
    project: Project,
    files: dict[str, FileRef],
    options: PhenotypeOptions,
    trait: str,
    models: tuple[str, ...],
    scheme: Scheme,
) -> None:
    data = _confirmed(project, files, options)
    spec = PredictionSpec(data, (trait,), tuple(map(ModelChoice, models)), validation=Validation(scheme))
    project.launch(spec, spec.title)


def _start_families(project: Project, files: dict[str, FileRef], options: PhenotypeOptions) -> None:
    data, plants = DataSpec(phenotypes=(PhenotypeFile(files["phenotypes"], options),)), PlantFile(files["plants"])
    project.confirm_data(data)
    project.save_draft("plants", PlantFiles((plants,)))
    families = FamiliesSpec(data, (CANE,), cane=CaneYield("stalks", "stalk_weight_kg", PLOT_AREA, "pol"))
    for spec in (families, SelectorSpec(plants, CANE_TRAITS, CLASS_TRAITS)):
        project.launch(spec, spec.title)


def true_values(project: Project, data: DataSpec) -> pd.DataFrame | None:
    """By line, for data that are still the demo's own files."""
    if not project.demo or data.files != project.data_versions()[0].spec.files:
        return None
    return pd.read_parquet(project.files.folder / TRUE_VALUES).set_index("line")
