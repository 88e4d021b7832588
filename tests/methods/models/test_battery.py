"""What every model of the catalogue has to do."""

from copy import copy, deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

from gs_core.domain.context import Context
from gs_core.domain.genotypes import Genotypes
from gs_core.features.common.fitted import FittedModel, load_models, model_files, save_models
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.features.prediction.held_out import held_out_predictions
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.methods.catalogue import CATALOGUE
from gs_core.methods.catalogue.entry import (
    ATTENTION,
    BREEDING_VALUES,
    BY_ENVIRONMENT,
    CLASSES,
    GPU,
    MARKER_EFFECTS,
    MARKER_MAP,
    RELIABILITY,
    SEVERAL_TRAITS,
)
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.models.classes import probability_columns
from gs_core.methods.validation.splits import ENVIRONMENT_SCHEMES, HYBRID_SCHEMES, SCHEMES
from tests.support import analyse, data_spec, dosages_in, files_for, quick, small_files, small_series

# One tree is poor by nature, and a pedigree cannot tell sibs apart.
WEAK = ("decision-tree", "pedigree-blup")
every_model = pytest.mark.parametrize("name", CATALOGUE)
pytestmark = pytest.mark.usefixtures("quick_members")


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
    inputs = replace(dataset.inputs(MarkerRules()), genotypes=genotypes)
    model.fit(records[records["environment"] != "Ridge 2026"], inputs, Context(7, device))
    return model, inputs


@cache
def fitted_once(name):
    return fitted(name, loaded(files_for(name)))


def candidates(dataset):
    return dataset.genotyped if dataset.hybrids is None else dataset.hybrids.index


def targets(lines, environments=("", "Ridge 2026", "Delta 2024")):
    cells = pd.MultiIndex.from_product([lines, environments], names=["line", "environment"])
    return cells.to_frame().assign(trait="yield").set_axis(cells.map("/".join))


@every_model
def test_it_learns_the_truth_for_lines_without_records(name, dataset):
    (model, inputs), lines = fitted_once(name), candidates(dataset).difference(dataset.phenotyped)
    predicted = model.predict(targets(lines, [""]), inputs)["predicted"].set_axis(lines)
    assert predicted.corr(files_for(name)()["true_values"].set_index("line")["yield"]) > (0.3 if name in WEAK else 0.6)


@every_model
def test_variances_are_in_the_traits_unit_squared_unless_it_ranks_by_environment(name):
    tables, files = files_for(name)(), FilesInMemory()
    doubled = tables["phenotypes"].assign(**{"yield": 2 * tables["phenotypes"]["yield"]})
    model, _ = fitted(name, load_dataset(data_spec(files, tables | {"phenotypes": doubled}), files))
    factor = 1 if BY_ENVIRONMENT in CATALOGUE[name].abilities else 4
    expected = {source: factor * variance for source, variance in fitted_once(name)[0].report.variances.items()}
    assert model.report.variances == pytest.approx(expected, rel=1e-3, abs=1e-6)


@every_model
def test_any_subset_gets_the_same_answer(name, dataset):
    model, inputs = fitted_once(name)
    whole = model.predict(targets(candidates(dataset)), inputs)
    some = targets(candidates(dataset)[::-7], ["Ridge 2026", ""])
    pd.testing.assert_frame_equal(model.predict(some, inputs), whole.loc[some.index], rtol=1e-6, atol=1e-6)
    assert model.predict_values(some, inputs)["predicted"].equals(model.predict(some, inputs)["predicted"])


@every_model
def test_it_does_what_the_catalogue_says(name, dataset):
    (model, inputs), abilities = fitted_once(name), CATALOGUE[name].abilities
    predicted, effects = model.predict(targets(candidates(dataset)), inputs), model.marker_effects()
    assert ("reliability" in predicted) == (RELIABILITY in abilities)
    assert (effects is not None) == (MARKER_EFFECTS in abilities)
    as_parents = model.breeding_values(dataset.genotyped, inputs)
    assert (as_parents is not None) == (BREEDING_VALUES in abilities)
    assert bool(probability_columns(predicted)) == CATALOGUE[name].classifies(CATALOGUE[name].complete({}))
    assert predicted["predicted"].mean() == pytest.approx(model.report.mean, abs=2 * predicted["predicted"].std())
    if effects is not None:
        summed = inputs.markers.select(dataset.genotyped).times(effects["effect"].to_numpy())
        if as_parents is None:
            assert summed + model.report.mean == pytest.approx(predicted["predicted"].iloc[::3].to_numpy())
        else:
            # A line's own records also speak for its missing calls, which no marker's effect holds.
            assert np.corrcoef(summed, as_parents["breeding_value"])[0, 1] > 0.999
    assert (predicted["predicted"].iloc[:3].nunique() > 1) == (BY_ENVIRONMENT in abilities) == model.knows_environments
    maps = model.attention(pd.Index(["Ridge 2026"]), inputs)
    assert (maps is not None) == (ATTENTION in abilities)
    if maps is not None:
        assert maps.groupby(["member", "axis"])["weight"].sum().to_numpy() == pytest.approx(1)


@every_model
def test_a_saved_model_predicts_the_same_for_lines_it_never_saw(name, dataset, tmp_path):
    unseen = candidates(dataset).difference(dataset.phenotyped)
    model, inputs = fitted(name, dataset, lines=dataset.genotyped.difference(unseen))
    save_models([FittedModel(name, quick(name).settings, "yield", False, model.state())], tmp_path)
    new = dataset.genotypes.select(unseen)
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
def test_through_the_whole_analysis_a_folds_predictions_do_not_depend_on_its_records(name, few_resamples):
    """To the last bit, so this also shows that a seed gives the same fit each time."""
    tables = {kind: table.copy() for kind, table in files_for(name)().items()}

    def predictions():
        return analyse(tables, name, hasty=True, rank=False, validation=Validation("kfold", 2)).tables["predictions"]

    before = predictions()
    held = before["fold"] == "2"
    spoil(tables["phenotypes"], tables["phenotypes"]["line"].isin(before.loc[held, "line"]))
    after = predictions()
    assert after.loc[held, "predicted"].tolist() == before.loc[held, "predicted"].tolist()
    assert (after.loc[held, "observed"] != before.loc[held, "observed"]).all()
    assert not np.allclose(after.loc[~held, "predicted"], before.loc[~held, "predicted"])


@cache
def plans(scheme, files_made, model):
    """A plan, and one from files in which all is spoilt that its last fold may not train on."""
    tables, found = {kind: table.copy() for kind, table in files_made().items()}, []
    for _ in range(2):
        files = FilesInMemory()
        spec = PredictionSpec(
            data_spec(files, tables), ("yield", "height"), (quick(model),), validation=Validation(scheme, 3)
        )
        found.append(plan := make_plan(spec, load_dataset(spec.data, files), files))
        trait, cell = plan.traits[0], ["line", "environment"]
        hidden = pd.MultiIndex.from_frame(trait.records.loc[~trait.splits[-1].training, cell])
        cells = tables["phenotypes"].rename(columns={"location": "environment"} if files_made != small_series else {})[
            cell
        ]
        spoil(tables["phenotypes"], pd.MultiIndex.from_frame(cells).isin(hidden))
    return found


def schemes_for(entry):
    """A scheme only chooses the records, so a few models stand for the rest under most of them."""
    if "parents" in entry.needs:
        return HYBRID_SCHEMES
    if entry.name in ("combined", "gblup", "reaction-norm", "dual-attention") or SEVERAL_TRAITS in entry.abilities:
        return SCHEMES | ENVIRONMENT_SCHEMES
    return ("gaps", "new-both") if "environments" in entry.needs else ("gaps",)


@pytest.mark.parametrize(
    ("name", "scheme"), [(name, own) for name, entry in CATALOGUE.items() for own in schemes_for(entry)]
)
def test_under_every_scheme_held_out_records_teach_nothing(name, scheme):
    files_made = small_series if len(schemes_for(CATALOGUE[name])) > 1 else files_for(name)
    choice = quick(name, hasty=True)
    before, after = (
        held_out_predictions(plan, plan.traits[0], choice.key, plan.traits[0].splits[-1], Context(1, "cpu")).rows
        for plan in plans(scheme, files_made, "hybrid" if scheme in HYBRID_SCHEMES else "gblup")
    )
    assert after["predicted"].tolist() == before["predicted"].tolist()
    assert scheme not in ENVIRONMENT_SCHEMES or after["offset"].tolist() == before["offset"].tolist()
    assert (after["observed"] != before["observed"]).all()


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if "genotypes" not in entry.needs])
def test_a_model_that_needs_no_markers_runs_without_them(name):
    tables = {kind: table for kind, table in files_for(name)().items() if kind not in ("genotypes", "map")}
    if "relationships" in CATALOGUE[name].needs:
        tables["relationship"] = dosages_in(small_files()).fillna(1).T.cov().reset_index()
    ranking = analyse(tables, name).tables["ranking"].set_index("line")
    assert ranking["gebv"].corr(tables["true_values"].set_index("line")["yield"]) > 0.75


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if CLASSES in entry.abilities])
def test_a_classifier_gives_probabilities_that_find_the_class(name, dataset):
    entry, truth = CATALOGUE[name], small_files()["true_values"].set_index("line")["yield"]
    model = entry.build(quick(name).settings | ({"classify": "yes"} if "classify" in entry.complete({}) else {}))
    records = dataset.phenotypes.records_of("yield")
    yes = (records["line"].map(truth) > truth.median()).astype(float)
    model.fit(records.assign(value=yes), inputs := dataset.inputs(MarkerRules()), Context(1))
    lines = dataset.genotyped.difference(dataset.phenotyped)
    found = model.predict(targets(lines, [""]), inputs).set_axis(lines)
    assert (found["probability of 0"] + found["probability of 1"]).to_numpy() == pytest.approx(1)
    assert found["predicted"].to_numpy() == pytest.approx(found["probability of 1"], abs=1e-6)
    assert found["predicted"].corr(truth) > 0.3


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if MARKER_MAP in entry.abilities])
def test_a_marker_network_makes_no_tensor_on_another_device(name, dataset):
    model, _ = fitted_once(name)
    for encoding in ("dosage", "one-hot", "frequency"):
        (own := copy(model)).encoding = encoding
        network, centred = own._network().to("meta"), torch.zeros(70, len(model.order), device="meta")
        network.body.prepare(network.encoder(centred).__getitem__, torch.arange(70).to("meta"))
        assert network.body.objective(network(centred).mean(), 70).device.type == "meta"


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if ".networks." in entry.implementation])
def test_a_network_makes_no_tensor_on_another_device(name, dataset):
    model, inputs = fitted_once(name)
    seen = model._network_input(dataset.genotyped, dataset.environments.table.index, inputs).to("meta").jittered(1)
    network, cells = deepcopy(model.members[0]).to("meta"), torch.zeros(4, dtype=torch.long, device="meta")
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
        model.predict(targets(candidates(dataset), ["Ridge 2026"]), inputs)["predicted"]
        for model, inputs in (fitted(name, dataset, device) for device in ("cpu", "cuda"))
    )
    # The devices draw different random numbers, so networks agree only in kind.
    draws = GPU in CATALOGUE[name].abilities and CATALOGUE[name].settings
    assert cpu.corr(cuda) > (0.9 if draws else 0.9999)
