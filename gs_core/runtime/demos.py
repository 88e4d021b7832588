"""A demo becomes a project by the same road as a breeder's files."""

import io

import pandas as pd
import pyarrow.csv
from filelock import FileLock

from gs_core.domain.phenotypes import PARENT
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.data import SITE_READERS, DataSpec, FileRef, GenotypeFile, PhenotypeFile, SiteFile
from gs_core.features.families import FamiliesSpec, PlantFile, PlantFiles, SelectorSpec
from gs_core.features.markers import Annotation, MarkersSpec
from gs_core.features.prediction import ModelChoice, PredictionSpec, Validation, run_prediction
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.source import Source
from gs_core.methods.catalogue import DEFAULT
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import CLASS_TRAITS, PLOT_AREA, CaneDemo
from gs_core.methods.simulation.demos import DEMOS, Demo
from gs_core.methods.simulation.hybrids import HybridDemo
from gs_core.methods.simulation.soybean import SoybeanDemo
from gs_core.methods.trials.cane import CANE, CaneYield
from gs_core.methods.validation.splits import Scheme
from gs_core.store.access import OWNER
from gs_core.store.atomic import appearing
from gs_core.store.files import TRUE_VALUES
from gs_core.store.projects import Project, Workspace


def open_demo(workspace: Workspace, name: str) -> Project:
    """The visitor's own project of the demo, made the first time with its runs done or under way."""
    with FileLock(workspace.database.root / "demos.lock"):
        own = (found for found in workspace.projects() if found.demo == name and found.access.allows(OWNER))
        project = next(own, None) or workspace.create(workspace.name_like(f"{DEMOS[name].title} (simulated)"), name)
        # Also one whose making was cut short.
        if not project.jobs() and len(project.data_versions()) <= 1:
            _fill(project, name)
    return project


def _fill(project: Project, name: str) -> None:
    demo = DEMOS[name]
    tables = demo.tables()
    truth = tables.pop("true_values")
    if "genes" in tables:
        genes = "##gff-version 3\n" + tables.pop("genes").to_csv(sep="\t", header=False, index=False)
        sources = (
            Source("simulated_genes.gff3", genes.encode()),
            Source("simulated_terms.csv", tables.pop("terms").to_csv(index=False).encode()),
        )
        project.save_draft("annotation", Annotation(*map(project.files.add, sources)))
        tables["map"] = tables["map"].drop(columns="planted")
    files = {kind: project.files.add(Source(f"simulated_{kind}.csv", _csv(kind, own))) for kind, own in tables.items()}
    with appearing(project.files.folder / TRUE_VALUES) as path:
        truth.to_parquet(path)
    # Spelled out as the Data page would, which otherwise takes its own proposals for a change.
    options = PhenotypeOptions(roles=project.files.phenotypes(PhenotypeFile(files["phenotypes"])).roles)
    if isinstance(demo, CaneDemo):
        _start_families(project, files, options)
        return
    data = _confirmed(project, files, options)
    if isinstance(demo, Demo):
        spec = _prediction(data, demo.traits[0].name, (DEFAULT, *demo.further_models), "kfold")
        project.run_at_once(spec, lambda: run_prediction(spec, project.files, workers=Workers(most=1)))
        return
    slower: MarkersSpec | PredictionSpec
    if isinstance(demo, SoybeanDemo):
        slower = MarkersSpec(PredictionSpec(data, tuple(truth.columns[1:]), (), ("barren_nodes",)))
    elif isinstance(demo, HybridDemo):
        slower = _prediction(data, "yield", ("hybrid",), "new-parents")
    else:
        slower = _prediction(data, "yield", ("dual-attention", "reaction-norm"), "new-years")
    project.launch(slower)


def _csv(kind: str, table: pd.DataFrame) -> bytes:
    if kind != "genotypes":
        return table.to_csv(index=False, float_format="%g").encode()
    # pandas takes seconds over so many calls.
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table, preserve_index=False), content := io.BytesIO())
    return content.getvalue()


def _confirmed(project: Project, files: dict[str, FileRef], options: PhenotypeOptions) -> DataSpec:
    parents = (PARENT,) if "entry-type" in options.roles.values() else None
    records = PhenotypeFile(
        files["phenotypes"], PhenotypeOptions(roles=options.roles, checks=parents and (), parents=parents)
    )
    sites: dict = {kind: (SiteFile(files[kind]),) for kind in SITE_READERS if kind in files}
    project.confirm_data(data := DataSpec((GenotypeFile(files["genotypes"]),), (records,), **sites))
    return data


def _prediction(data: DataSpec, trait: str, models: tuple[str, ...], scheme: Scheme) -> PredictionSpec:
    return PredictionSpec(data, (trait,), tuple(map(ModelChoice, models)), validation=Validation(scheme))


def _start_families(project: Project, files: dict[str, FileRef], options: PhenotypeOptions) -> None:
    data, plants = DataSpec(phenotypes=(PhenotypeFile(files["phenotypes"], options),)), PlantFile(files["plants"])
    project.confirm_data(data)
    project.save_draft("plants", PlantFiles((plants,)))
    families = FamiliesSpec(data, (CANE,), cane=CaneYield("stalks", "stalk_weight_kg", PLOT_AREA, "pol"))
    for spec in (families, SelectorSpec(plants, CANE_TRAITS, CLASS_TRAITS)):
        project.launch(spec)


def true_values(project: Project, data: DataSpec) -> pd.DataFrame | None:
    """By line, for data that are still the demo's own files."""
    if not project.demo or data.files != project.data_versions()[0].spec.files:
        return None
    return pd.read_parquet(project.files.folder / TRUE_VALUES).set_index("line")
