"""What every model of the catalogue has to do."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

from gs_core.analyses.dataset import load_dataset
from gs_core.analyses.files import FilesInMemory
from gs_core.analyses.fitted import FittedModel, load_models, model_files, save_models
from gs_core.analyses.prediction.accuracy import held_out_predictions
from gs_core.analyses.prediction.plan import make_plan
from gs_core.analyses.prediction.spec import PredictionSpec, Validation
from gs_core.catalogue import ATTENTION, BY_ENVIRONMENT, CATALOGUE, GPU, MARKER_EFFECTS, RELIABILITY
from gs_core.data.context import Context
from gs_core.data.genotypes import Genotypes
from gs_core.models.contract import Inputs
from gs_core.validation.splits import ENVIRONMENT_SCHEMES, SCHEMES
from tests.support import analyse, data_spec, quick, series_tables, small_files, small_series

every_model = pytest.mark.parametrize("name", CATALOGUE)


def files_for(name):
    return small_series if "environments" in CATALOGUE[name].needs else small_files


@cache
def loaded(tables):
    files = FilesInMemory()
    dataset = load_dataset(data_spec(files, tables()), files)
    dataset.genotypes.dosages.flags.writeable = False
    return dataset


@pytest.fixture
def dataset(name):
    return loaded(files_for(name))


def fitted(name, dataset, device="cpu", lines=None):
    """On all but the last environment, if it has weather to be predicted from."""
    model, records = CATALOGUE[name].build(quick(name).settings), dataset.phenotypes.records_of("yield")
    genotypes = dataset.genotypes if lines is None else dataset.genotypes.select(lines)
    inputs = Inputs(genotypes, environments=dataset.environments, marker_map=dataset.marker_map)
    model.fit(records[records["environment"] != "Ridge 2026"], inputs, Context(7, device))
    return model, inputs


def targets(lines, environments=("", "Ridge 2026", "Delta 2024")):
    cells = pd.MultiIndex.from_product([lines, environments], names=["line", "environment"])
    return cells.to_frame().assign(trait="yield").set_axis(cells.map("/".join))


@every_model
def test_it_learns_the_truth_for_lines_without_records(name, dataset):
    (model, inputs), lines = fitted(name, dataset), dataset.genotyped.difference(dataset.phenotyped)
    predicted = model.predict(targets(lines, [""]), inputs)["predicted"].set_axis(lines)
    assert predicted.corr(files_for(name)()["true_values"].set_index("line")["yield"]) > 0.6


@every_model
def test_the_same_seed_gives_the_same_answer_for_any_subset(name, dataset):
    (first, inputs), (second, own_inputs) = fitted(name, dataset), fitted(name, dataset)
    whole, some = (
        first.predict(targets(dataset.genotyped), inputs),
        targets(dataset.genotyped[::-7], ["Ridge 2026", ""]),
    )
    pd.testing.assert_frame_equal(second.predict(some, own_inputs), whole.loc[some.index], rtol=1e-6)


@every_model
def test_it_does_what_the_catalogue_says(name, dataset):
    (model, inputs), abilities = fitted(name, dataset), CATALOGUE[name].abilities
    predicted = model.predict(targets(dataset.genotyped), inputs)
    assert ("reliability" in predicted) == (RELIABILITY in abilities)
    assert (model.marker_effects() is not None) == (MARKER_EFFECTS in abilities)
    assert (predicted["predicted"].iloc[:3].nunique() > 1) == (BY_ENVIRONMENT in abilities) == model.knows_environments
    maps = model.attention(pd.Index(["Ridge 2026"]), inputs)
    assert (maps is not None) == (ATTENTION in abilities)
    if maps is not None:
        assert maps.groupby(["member", "axis"])["weight"].sum().to_numpy() == pytest.approx(1)


@every_model
def test_a_saved_model_predicts_the_same_for_lines_it_never_saw(name, dataset, tmp_path):
    model, inputs = fitted(name, dataset, lines=dataset.phenotyped)
    save_models([FittedModel(name, quick(name).settings, "yield", False, model.state())], tmp_path)
    new = dataset.genotypes.select(dataset.genotyped.difference(dataset.phenotyped))
    reordered = Genotypes(new.lines, new.markers[::-1], new.dosages[:, ::-1])
    reloaded = (
        load_models(model_files(tmp_path))[0]
        .restore()
        .predict(targets(new.lines), replace(inputs, genotypes=reordered))
    )
    pd.testing.assert_frame_equal(
        reloaded, model.predict(targets(new.lines), replace(inputs, genotypes=new)), rtol=1e-7
    )


def spoil(records, rows):
    """One environment moves more than the others, which would show in any mean or scale that leaked."""
    first = records[records.columns.intersection(["location", "environment"])[0]]
    shift = np.random.default_rng(0).normal(30, 20, len(records)) + 200 * (first == first[rows].iloc[0])
    for trait in ("yield", "height"):
        records.loc[rows, trait] += shift[rows]


@every_model
def test_through_the_whole_analysis_a_folds_predictions_do_not_depend_on_its_records(name):
    tables = {kind: table.copy() for kind, table in files_for(name)().items()}

    def predictions():
        return analyse(tables, name, rank=False, validation=Validation("kfold", 2)).tables["predictions"]

    before = predictions()
    held = before["fold"] == "2"
    spoil(tables["phenotypes"], tables["phenotypes"]["line"].isin(before.loc[held, "line"]))
    after = predictions()
    assert after.loc[held, "predicted"].tolist() == before.loc[held, "predicted"].tolist()
    assert (after.loc[held, "observed"] != before.loc[held, "observed"]).all()
    assert not np.allclose(after.loc[~held, "predicted"], before.loc[~held, "predicted"])


@cache
def plans(scheme):
    """A plan, and one from files in which all is spoilt that its last fold may not train on."""
    tables, found = series_tables(), []
    for _ in range(2):
        files = FilesInMemory()
        spec = PredictionSpec(
            data_spec(files, tables), ("yield", "height"), (quick("gblup"),), validation=Validation(scheme, 3)
        )
        found.append(plan := make_plan(spec, load_dataset(spec.data, files), files))
        trait, cell = plan.traits[0], ["line", "environment"]
        hidden = pd.MultiIndex.from_frame(trait.records.loc[~trait.splits[-1].training, cell])
        spoil(tables["phenotypes"], pd.MultiIndex.from_frame(tables["phenotypes"][cell]).isin(hidden))
    return found


@every_model
@pytest.mark.parametrize("scheme", SCHEMES | ENVIRONMENT_SCHEMES)
def test_under_every_scheme_held_out_records_teach_nothing(name, scheme):
    before, after = (
        held_out_predictions(plan, plan.traits[0], quick(name), plan.traits[0].splits[-1], Context(1, "cpu")).rows
        for plan in plans(scheme)
    )
    assert after["predicted"].tolist() == before["predicted"].tolist()
    assert scheme in SCHEMES or after["offset"].tolist() == before["offset"].tolist()
    assert (after["observed"] != before["observed"]).all()


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if "genotypes" not in entry.needs])
def test_a_model_that_needs_no_markers_runs_without_them(name):
    tables = series_tables()
    del tables["genotypes"], tables["map"]
    ranking = analyse(tables, name).tables["ranking"].set_index("line")
    assert ranking["gebv"].corr(tables["true_values"].set_index("line")["yield"]) > 0.8


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if ".networks." in entry.implementation])
def test_a_network_makes_no_tensor_on_another_device(name, dataset):
    model, inputs = fitted(name, dataset)
    seen = model._seen(dataset.genotyped, dataset.environments.table.index, inputs).to("meta").jittered(1)
    network, cells = model.members[0].to("meta"), torch.zeros(4, dtype=torch.long, device="meta")
    outputs = [network(seen, cells, cells), network.levels(seen), network.penalty(), *network.maps(seen).values()]
    assert {output.device.type for output in outputs if output is not None} == {"meta"}


@pytest.mark.parametrize("name", ["reaction-norm", "dual-attention"])
def test_fitting_puts_every_tensor_on_the_device_chosen(name, dataset):
    expected = fitted(name, dataset)[0].report.variances
    with torch.device("meta"):
        assert fitted(name, dataset)[0].report.variances == expected


@pytest.mark.gpu
@every_model
def test_cuda_agrees_with_the_cpu(name, dataset):
    if not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    cpu, cuda = (
        model.predict(targets(dataset.genotyped, ["Ridge 2026"]), inputs)["predicted"]
        for model, inputs in (fitted(name, dataset, device) for device in ("cpu", "cuda"))
    )
    # The devices draw different random numbers, so networks agree only in kind.
    draws = GPU in CATALOGUE[name].abilities and CATALOGUE[name].settings
    assert cpu.corr(cuda) > (0.9 if draws else 0.9999)
