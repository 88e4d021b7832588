"""Kernels and pedigrees against textbook values, sommer, and slow twins."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gs_core.domain.context import Context
from gs_core.domain.genotypes import Genotypes
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.methods.catalogue import CATALOGUE
from gs_core.methods.genetics.ancestry import Ancestry
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.mixed.components import fit_components
from gs_core.methods.mixed.kernel import KernelFit, Ratio
from gs_core.methods.mixed.traits import trait_covariances
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.kernel import kernels
from gs_core.methods.models.kernel.pedigree import Joined
from gs_core.methods.simulation.population import observe, simulate_population
from tests.support import analyse, data_spec, gebv_of, records_from, with_relatives


def pedigree_in(table):
    rows = table.set_index("id")[["dam", "sire"]].set_axis(["mother", "father"], axis=1)
    return rows.replace("0", "")


def lines_of(inputs, names):
    return kernels.LinePool(pd.Index(names), inputs.markers if inputs.genotypes else None).select(names)


@given(st.lists(st.tuples(st.integers(-1, 30), st.integers(-1, 30)), min_size=2, max_size=14), st.booleans())
def test_the_pedigree_matrix_is_that_of_the_tabular_method(parents, inbred):
    parents = [[own % at if at and own >= 0 else -1 for own in pair] for at, pair in enumerate(parents)]
    A = np.zeros((len(parents) + 1,) * 2)
    for at, (mother, father) in enumerate(parents):
        A[at, :at] = A[:at, at] = (A[mother, :at] + A[father, :at]) / 2
        A[at, at] = 2 if inbred else 1 + A[mother, father] / 2
    names = pd.Index([f"L{9 * at % 14}" for at in range(len(parents))])
    pedigree = pd.DataFrame(
        [[names[own] if own >= 0 else "" for own in pair] for pair in parents], names, ["mother", "father"]
    )
    ancestry = Ancestry(pedigree, inbred=inbred)
    assert ancestry.between(names, names) == pytest.approx(A[:-1, :-1])
    assert ancestry.diagonal(names) == pytest.approx(A.diagonal()[:-1])


def test_the_animal_model_of_mrode(shared):
    table = pd.read_csv(
        shared / "data/mrode_examples/animal_model.csv", dtype=dict.fromkeys(["id", "sire", "dam"], str)
    )
    ancestry, everyone, own = Ancestry(pedigree_in(table)), pd.Index(table["id"]), table.dropna(subset="wwg")
    rows, sexes = ancestry.between(everyone, pd.Index(own["id"])), pd.get_dummies(own["sex"]).to_numpy(float)
    fit = KernelFit(rows[own.index], own["wwg"].to_numpy(), np.ones(len(own)), sexes, Ratio(40 / 20, 1))
    assert fit.fixed == pytest.approx([3.404, 4.358], abs=1e-3)
    assert rows @ fit.coefficients == pytest.approx(table["expected_ebv"], abs=1e-3)
    assert fit.explained(rows) == pytest.approx(table["expected_reliability"], abs=2e-3)


def test_the_single_step_of_mrode(shared):
    folder, names = shared / "data/mrode_examples", dict.fromkeys(["id", "sire", "dam"], str)
    table, calls = (pd.read_csv(folder / name, dtype=names) for name in ("single_step.csv", "single_step_geno.csv"))
    genotypes = Genotypes(tuple(calls["id"]), tuple(calls.columns[1:]), calls.iloc[:, 1:].to_numpy(np.int8))
    inputs, own = Inputs(genotypes, MarkerRules(0), pedigree=pedigree_in(table)), table.query("in_training == 1")
    model = CATALOGUE["single-step"].build()
    model.fit(records_from(own.set_index("id")["dyd"]), inputs, Context())
    model.learned["ratio"] |= {"value": 245 / 35.241, "at_zero": None}
    model.learn(Context())
    predicted = model.predict(table.rename(columns={"id": "line"}), inputs)["predicted"] - model.report.mean
    assert predicted.to_numpy() == pytest.approx(table["expected_ssgblup"], abs=1e-3)


def relatives_with_few_genotypes():
    tables = dict(with_relatives())
    return tables | {"genotypes": tables["genotypes"][::2]}


def test_h_is_the_inverse_of_the_usual_inverse():
    files = FilesInMemory()
    inputs = load_dataset(data_spec(files, relatives_with_few_genotypes()), files).inputs(MarkerRules())
    everyone, pedigree = lines_of(inputs, inputs.related_lines), kernels.ancestry_in(inputs)
    marked = everyone.lines.isin(inputs.markers.line_index)
    joined, A = Joined(pedigree, everyone[marked], 0.05), pedigree.between(everyone, everyone)
    H, inverse, cells = joined.between(everyone, everyone), np.linalg.inv(A), np.ix_(marked, marked)
    inverse[cells] += np.linalg.inv(H[cells]) - np.linalg.inv(A[cells])
    assert np.linalg.inv(inverse) == pytest.approx(H, abs=1e-6)
    assert joined.diagonal(everyone) == pytest.approx(H.diagonal())


def test_lines_without_markers_teach_and_are_ranked():
    tables = relatives_with_few_genotypes()
    found = {name: gebv_of(analyse(tables, name)) for name in ("gblup", "two-step", "single-step")}
    marked = found["gblup"].index
    assert len(found["single-step"]) > 2 * len(marked) == 2 * len(found["two-step"])
    apart = {name: (found[name] - found["single-step"][marked]).std() for name in ("gblup", "two-step")}
    assert 0 < apart["two-step"] < apart["gblup"]


@pytest.mark.parametrize("ploidy", [2, 4])
def test_dominance_is_standardised_and_free_of_additive_effects(ploidy):
    generator = np.random.default_rng(0)
    calls = generator.binomial(ploidy, generator.uniform(0.1, 0.9, 60), (3000, 60)).astype(np.int8)
    inputs = Inputs(Genotypes(tuple(map(str, range(3000))), tuple(map(str, range(60))), calls, ploidy), MarkerRules(0))
    kernel, lines = kernels.dominance(inputs.markers.panel), lines_of(inputs, inputs.genotypes.lines)
    centred = lines.markers.centred(dtype=np.float64)
    coded = kernel.code(centred, slice(None))
    assert kernel.diagonal(lines).mean() == pytest.approx(1, abs=0.02)
    assert np.abs(np.corrcoef(coded.T, centred.T).diagonal(60)).mean() < 0.03


def test_yangs_matrix_is_the_mean_over_standardised_markers():
    inputs = Inputs(simulate_population(np.random.default_rng(0), n_families=3, family_size=9, n_markers=80).genotypes)
    lines, panel = lines_of(inputs, inputs.genotypes.lines), inputs.markers.panel
    scores = lines.markers.centred(dtype=np.float64) / np.sqrt(2 * panel.frequencies * (1 - panel.frequencies))
    found = kernels.weighted("", panel, np.ones(scores.shape[1])).between(lines, lines)
    assert found == pytest.approx(scores @ scores.T / scores.shape[1])


def test_a_non_additive_kernel_beats_gblup_under_epistasis():
    generator = np.random.default_rng(0)
    population = simulate_population(generator, n_families=15, n_markers=300, n_causal=30, n_chromosomes=5)
    loci = population.causal - population.causal.mean(axis=0)
    values = (loci @ generator.normal(size=(30, 30)) * loci).sum(axis=1)
    truth = pd.Series(values / values.std(), population.lines.index)
    records, inputs, r = records_from(observe(truth, 0.7, generator)), Inputs(population.genotypes), {}
    held = generator.random(len(truth)) < 0.25
    for name in ("gblup", "gblup-epistasis", "multikernel"):
        (model := CATALOGUE[name].build()).fit(records[~held], inputs, Context())
        r[name] = np.corrcoef(model.predict(records[held], inputs)["predicted"], truth[held])[0, 1]
    assert min(r["gblup-epistasis"], r["multikernel"]) > r["gblup"] + 0.08


def test_omics_help_either_way_round():
    tables = dict(with_relatives())
    tables["genotypes"] = tables["genotypes"].iloc[:, :12]
    truth, found = tables["true_values"].set_index("line")["yield"], analyse(tables, "gblup-omics")
    turned = tables | {"omics": tables["omics"].set_index("line").T.reset_index(names="gene")}
    assert gebv_of(found).corr(truth) > gebv_of(analyse(tables)).corr(truth) + 0.02
    assert gebv_of(analyse(turned, "gblup-omics")).to_numpy() == pytest.approx(gebv_of(found))
    assert found.summary.fits[0].non_additive and found.summary.variances["omics.csv"] > 0


def two_traits(n_lines=120):
    generator = np.random.default_rng(2)
    population = simulate_population(generator, n_families=6, family_size=n_lines // 6, n_markers=200)
    shared, own = population.trait(50, generator), population.trait(50, generator)
    values = {"yield": observe(shared, 0.3, generator), "cheap": 10 * observe(shared + 0.3 * own, 0.8, generator)}
    return Inputs(population.genotypes), pd.DataFrame(values), shared


def test_the_two_solvers_of_several_traits_agree():
    inputs, values, _ = two_traits()
    lines = inputs.markers.select(values.index)
    K, (line, trait) = lines.products(lines) / inputs.markers.scale, np.nonzero(np.ones(values.shape))
    quick = trait_covariances(K, values.to_numpy())
    general = fit_components([K[np.ix_(line, line)], 1.0 * (line[:, None] == line)], values.to_numpy().ravel(), trait)
    assert general.converged and general.covariances == pytest.approx(
        np.array([quick.genetic, quick.residual]), rel=0.01, abs=0.01
    )


def test_several_traits_with_gaps_and_weights_solve_the_full_equations():
    inputs, values, _ = two_traits()
    records = pd.concat(
        [records_from(values["yield"][::2]), records_from(values["cheap"][20:], "cheap")], ignore_index=True
    )
    records["weight"] = np.random.default_rng(0).uniform(0.5, 3, len(records))
    (model := CATALOGUE["multitrait-gblup"].build()).fit(records, inputs, Context())
    everyone, line = inputs.markers.select(values.index), values.index.get_indexer(records["line"])
    K, trait = everyone.products(everyone) / inputs.markers.scale, (records["trait"] == "yield").to_numpy(int)
    weights = pd.concat(model.values_by_trait)["weight"].loc[pd.MultiIndex.from_frame(records[["trait", "line"]])]
    roots, X = weights.to_numpy() ** -0.5, np.eye(2)[trait]
    assert np.corrcoef(weights[trait == 1], records["weight"][trait == 1])[0, 1] > 0.95
    V = (X @ model.G @ X.T) * K[np.ix_(line, line)] + (X @ model.R @ X.T) * (line[:, None] == line) * np.outer(
        roots, roots
    )
    inverse, rows = np.linalg.inv(V), K[:, line] * model.G[1, trait]
    P = inverse - inverse @ X @ np.linalg.solve(X.T @ inverse @ X, X.T @ inverse)
    found = model.predict(values.reset_index(), inputs)
    assert (found["predicted"] - model.report.mean).to_numpy() == pytest.approx(rows @ P @ records["value"], abs=2e-3)
    assert found["error_variance"].to_numpy() == pytest.approx(
        model.G[1, 1] * K.diagonal() - (rows @ P * rows).sum(axis=1), abs=2e-3
    )


def test_four_wheat_traits_have_sommers_covariances(wheat, reference):
    tables = {
        "genotypes": (wheat / "genotypes.csv.gz").read_bytes(),
        "phenotypes": (wheat / "phenotypes.csv").read_bytes(),
    }
    files = FilesInMemory()
    dataset = load_dataset(data_spec(files, tables), files)
    (model := CATALOGUE["multitrait-gblup"].build()).fit(
        dataset.phenotypes.records, dataset.inputs(MarkerRules(0)), Context()
    )
    for name, found in (("genetic", model.G), ("residual", model.R)):
        assert found == pytest.approx(np.array(reference["wheat_multitrait"][name]), abs=0.02)
        assert np.linalg.eigvalsh(found)[0] > -1e-12
