"""What every model of the catalogue has to do."""

import numpy as np
import pandas as pd
import pytest

from gs_core.analyses.dataset import FilesInMemory, load_dataset
from gs_core.analyses.fitted import FittedModel, load_models, save_models
from gs_core.analyses.prediction.spec import Validation
from gs_core.catalogue import CATALOGUE, GPU, MARKER_EFFECTS, RELIABILITY
from gs_core.data.context import Context
from gs_core.data.genotypes import Genotypes
from gs_core.models.contract import Inputs
from gs_core.validation.splits import SCHEMES
from tests.support import analyse, data_spec, quick, small_files

pytestmark = pytest.mark.parametrize("name", CATALOGUE)


@pytest.fixture(scope="module")
def dataset():
    files = FilesInMemory()
    dataset = load_dataset(data_spec(files, small_files()), files)
    dataset.genotypes.dosages.flags.writeable = False
    return dataset


def fitted(name, dataset, device="cpu", lines=None):
    model = CATALOGUE[name].build(quick(name).settings)
    inputs = Inputs(dataset.genotypes if lines is None else dataset.genotypes.select(lines))
    model.fit(dataset.phenotypes.records_of("yield"), inputs, Context(7, device))
    return model, inputs


def targets(lines):
    return pd.DataFrame({"line": list(lines), "environment": "", "trait": "yield"}, index=list(lines))


def test_it_learns_the_truth_for_lines_without_records(name, dataset):
    model, inputs = fitted(name, dataset)
    predicted = model.predict(targets(dataset.genotyped.difference(dataset.phenotyped)), inputs)["predicted"]
    assert predicted.corr(small_files()["true_values"].set_index("line")["yield"]) > 0.6


def test_the_same_seed_gives_the_same_answer_for_any_subset(name, dataset):
    (first, inputs), (second, own_inputs) = fitted(name, dataset), fitted(name, dataset)
    some = dataset.genotyped[::-7]
    whole = first.predict(targets(dataset.genotyped), inputs)
    pd.testing.assert_frame_equal(second.predict(targets(some), own_inputs), whole.loc[list(some)], rtol=1e-6)


def test_it_does_what_the_catalogue_says(name, dataset):
    model, inputs = fitted(name, dataset)
    abilities = CATALOGUE[name].abilities
    assert ("reliability" in model.predict(targets(dataset.genotyped), inputs)) == (RELIABILITY in abilities)
    assert (model.marker_effects() is not None) == (MARKER_EFFECTS in abilities)


def test_a_saved_model_predicts_the_same_for_lines_it_never_saw(name, dataset, tmp_path):
    model, _ = fitted(name, dataset, lines=dataset.phenotyped)
    save_models([FittedModel(name, quick(name).settings, "yield", False, model.state())], tmp_path)
    new = dataset.genotypes.select(dataset.genotyped.difference(dataset.phenotyped))
    reordered = Genotypes(new.lines, new.markers[::-1], new.dosages[:, ::-1])
    reloaded = load_models(tmp_path)[0].restore().predict(targets(new.lines), Inputs(reordered))
    pd.testing.assert_frame_equal(reloaded, model.predict(targets(new.lines), Inputs(new)), rtol=1e-9)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_folds_predictions_do_not_depend_on_its_records(name, scheme, tables):
    def predictions():
        return analyse(tables, name, rank=False, validation=Validation(scheme, 3)).tables["predictions"]

    before = predictions()
    held = before["fold"] == "2"
    records = tables["phenotypes"]
    changed = records["line"].isin(before.loc[held, "line"])
    # One site moves more than the others, which would show in environment effects that leaked.
    shift = np.random.default_rng(0).normal(30, 20, len(records)) + 200 * (records["location"] == "A")
    records.loc[changed, "yield"] += shift[changed]
    after = predictions()
    assert after.loc[held, "predicted"].tolist() == before.loc[held, "predicted"].tolist()
    assert (after.loc[held, "observed"] != before.loc[held, "observed"]).all()
    assert not np.allclose(after.loc[~held, "predicted"], before.loc[~held, "predicted"])


@pytest.mark.gpu
def test_cuda_agrees_with_the_cpu(name, dataset):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    cpu, cuda = (
        model.predict(targets(dataset.genotyped), inputs)["predicted"]
        for model, inputs in (fitted(name, dataset, device) for device in ("cpu", "cuda"))
    )
    # The devices draw different random numbers, so networks agree only in kind.
    assert cpu.corr(cuda) > (0.9 if GPU in CATALOGUE[name].abilities else 0.999999)
