"""Turn a simulated demo into a project, through the same uploads and jobs as a breeder's files."""

import io

import pandas as pd
import pyarrow.csv
from filelock import FileLock

from gs_core.atomic import appearing
from gs_core.domain.messages import tr
from gs_core.domain.phenotypes import PARENT
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.common.table_words import (
    example_word,
    in_readers_words,
    with_example_words,
)
from gs_core.features.data import (
    SITE_READERS,
    DataSpec,
    FileRef,
    GenotypeFile,
    PhenotypeFile,
    SiteFile,
    TraitDirection,
    TrialSet,
    load_dataset,
)
from gs_core.features.families import FamiliesSpec, PlantFile, PlantFiles, SelectorSpec
from gs_core.features.markers import Annotation, MarkersSpec
from gs_core.features.prediction import ModelChoice, PredictionSpec, Validation, run_prediction
from gs_core.features.seasons import propose_seasons
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.source import Source
from gs_core.methods.catalogue import DEFAULT
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.barley import REGIONS, TRAITS, BarleyDemo
from gs_core.methods.simulation.cane import CLASS_TRAITS, PLOT_AREA, CaneDemo
from gs_core.methods.simulation.demos import DEMOS, Demo
from gs_core.methods.simulation.hybrids import HybridDemo
from gs_core.methods.simulation.soybean import SoybeanDemo
from gs_core.methods.trials.cane import CANE, CaneYield
from gs_core.methods.validation.splits import Scheme
from gs_core.store.access import OWNER
from gs_core.store.files import TRUE_VALUES
from gs_core.store.history import DataHistory
from gs_core.store.projects import Project, Workspace


def open_demo(workspace: Workspace, name: str) -> Project:
    """Give the actor's project of this demo. The first call creates it, with its first runs done or queued."""
    with FileLock(workspace.database.root / "demos.lock"):
        owned = (found for found in workspace.projects() if found.demo == name and found.access.allows(OWNER))
        project = next(owned, None)
        if project is None:
            title = tr("{demo:term} (simulated)", demo=DEMOS[name].title)
            project = workspace.create(workspace.name_like(title), name)
        # This also completes a project whose filling was cut short.
        if not project.jobs() and len(project.data_versions()) <= 1:
            _fill(project, name)
    return project


def _fill(project: Project, name: str) -> None:
    """Simulate the demo, upload and confirm its files, and start its first analysis."""
    demo = DEMOS[name]
    tables = demo.tables()
    for kind in tables.keys() & {"phenotypes", "plants", "true_values"}:
        tables[kind] = with_example_words(tables[kind])
    if isinstance(demo, CaneDemo):
        for kind in ("phenotypes", "plants"):
            tables[kind] = in_readers_words(tables[kind])
    truth = tables.pop("true_values")
    if "genes" in tables:
        genes = "##gff-version 3\n" + tables.pop("genes").to_csv(sep="\t", header=False, index=False)
        terms = tables.pop("terms").to_csv(index=False)
        gene_file = project.files.add(Source("simulated_genes.gff3", genes.encode()))
        term_file = project.files.add(Source("simulated_terms.csv", terms.encode()))
        project.save_draft("annotation", Annotation(gene_file, term_file))
        tables["map"] = tables["map"].drop(columns="planted")
    files = {
        kind: project.files.add(Source(f"{example_word(f'simulated_{kind}')}.csv", _csv(kind, table)))
        for kind, table in tables.items()
    }
    with appearing(project.files.folder / TRUE_VALUES) as path:
        truth.to_parquet(path)
    # Spelled out as the Data page would, which otherwise takes its own proposals for a change.
    options = PhenotypeOptions(roles=project.files.phenotypes(PhenotypeFile(files["phenotypes"])).roles)
    if isinstance(demo, CaneDemo):
        _start_families(project, files, options)
        return
    if isinstance(demo, BarleyDemo):
        _start_seasons(project, files, options)
        return
    data = _confirmed(project, files, options)
    if isinstance(demo, Demo):
        spec = _prediction(data, demo.traits[0].name, (DEFAULT, *demo.further_models), "kfold")
        project.run_at_once(spec, lambda: run_prediction(spec, project.files, workers=Workers(most=1)))
        return
    # The other demos take longer, so they go through the queue.
    slower: MarkersSpec | PredictionSpec
    if isinstance(demo, SoybeanDemo):
        slower = MarkersSpec(PredictionSpec(data, tuple(truth.columns[1:]), (), (example_word("barren_nodes"),)))
    elif isinstance(demo, HybridDemo):
        slower = _prediction(data, "yield", ("hybrid",), "new-parents")
    else:
        slower = _prediction(data, "yield", ("dual-attention", "reaction-norm"), "new-years")
    project.launch(slower)


def _csv(kind: str, table: pd.DataFrame) -> bytes:
    """Write one of a demo's tables as CSV."""
    if kind != "genotypes":
        return table.to_csv(index=False, float_format="%g").encode()
    # pandas takes seconds over so many calls.
    content = io.BytesIO()
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table, preserve_index=False), content)
    return content.getvalue()


def _confirmed(project: Project, files: dict[str, FileRef], options: PhenotypeOptions) -> DataSpec:
    """Confirm the demo's genotypes, phenotypes and site files as the project's data, and return their spec."""
    if "entry-type" in options.roles.values():
        reading = PhenotypeOptions(roles=options.roles, checks=(), parents=(PARENT,))
    else:
        reading = PhenotypeOptions(roles=options.roles, checks=None, parents=None)
    records = PhenotypeFile(files["phenotypes"], reading)
    sites: dict = {kind: (SiteFile(files[kind]),) for kind in SITE_READERS if kind in files}
    data = DataSpec((GenotypeFile(files["genotypes"]),), (records,), **sites)
    project.confirm_data(data)
    return data


def _prediction(data: DataSpec, trait: str, models: tuple[str, ...], scheme: Scheme) -> PredictionSpec:
    return PredictionSpec(data, (example_word(trait),), tuple(map(ModelChoice, models)), validation=Validation(scheme))


def _start_families(project: Project, files: dict[str, FileRef], options: PhenotypeOptions) -> None:
    """Confirm the sugarcane demo's data, and queue its family analysis and its plant selector."""
    data = DataSpec(phenotypes=(PhenotypeFile(files["phenotypes"], options),))
    plants = PlantFile(files["plants"])
    project.confirm_data(data)
    project.save_draft("plants", PlantFiles((plants,)))
    cane = CaneYield(example_word("stalks"), example_word("stalk_weight_kg"), PLOT_AREA, "pol")
    project.launch(FamiliesSpec(data, (CANE,), cane=cane))
    classes = {example_word(trait): example_word(of_classes) for trait, of_classes in CLASS_TRAITS.items()}
    project.launch(SelectorSpec(plants, tuple(map(example_word, CANE_TRAITS)), classes))


def _start_seasons(project: Project, files: dict[str, FileRef], options: PhenotypeOptions) -> None:
    """Confirm the barley demo's data, state its regions and its traits' directions, and queue its analysis."""
    records = PhenotypeFile(files["phenotypes"], options)
    data = DataSpec((GenotypeFile(files["genotypes"]),), (records,), pedigree=(SiteFile(files["pedigree"]),))
    project.confirm_data(data)
    history = DataHistory(project)
    if not history.facts().statements:
        for region, locations in REGIONS.items():
            history.state(TrialSet(region, locations=locations), data)
        for name, trait in TRAITS.items():
            history.state(TraitDirection(example_word(name), trait.direction), data)
    phenotypes = load_dataset(data.records_only, project.files).phenotypes
    project.launch(propose_seasons(data, phenotypes, list(map(example_word, TRAITS)), history.facts(), {}))


def true_values(project: Project, data: DataSpec) -> pd.DataFrame | None:
    """Read a demo's true genetic values by line. None unless `data` names the demo's original files."""
    if not project.demo or data.files != project.data_versions()[0].spec.files:
        return None
    return pd.read_parquet(project.files.folder / TRUE_VALUES).set_index("line")
