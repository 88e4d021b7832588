from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gs_core.features.data.files import FilesInMemory
from gs_core.features.markers import MarkersResult, MarkersSpec, run_markers
from gs_core.features.markers.blocks_run import NO_HAPLOTYPES
from gs_core.features.markers.carriers import HAPLOTYPE, OTHER, haplotype_copies
from gs_core.features.markers.figures import manhattan
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.features.shortlists.spec import Requirement
from gs_core.methods.association.scan import fit_null_model, scan, thresholds
from gs_core.methods.composite.predictors import Predictors
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.kernel.additive import gblup_fit
from gs_core.methods.simulation.population import simulate_population
from gs_core.methods.simulation.soybean import SoybeanDemo
from tests.refusals import said
from tests.support import analyse, data_spec, finished, gebv_of, library_of, shortlist_spec, winnow, worked_out


def soybean(seed=1):
    return SoybeanDemo("", "", blocks_on_a_chromosome=5).tables(seed)


def scanned(tables, **choices):
    files = FilesInMemory()
    return run_markers(MarkersSpec(PredictionSpec(data_spec(files, tables), ("yield",), ()), **choices), files)


def planted_block(tables, outcome):
    places = outcome.places
    return places.loc[places["marker"].isin(tables["map"].query("planted")["marker"]), "block"].mode()[0]


def scan_of(population, values, leave_out):
    markers = Inputs(population.genotypes).markers
    chromosomes = population.marker_map.set_index("marker")["chromosome"].astype(str)[list(markers.panel.markers)]
    none = NO_HAPLOTYPES.assign(chromosome="")
    null = fit_null_model(markers, values, None)
    found = scan(null, markers, chromosomes, none, np.empty((len(values), 0)), leave_out=leave_out, on_progress=bool)
    return markers, chromosomes, found.markers


@pytest.mark.parametrize("leave_out", [False, True])
def test_a_scan_is_generalised_least_squares_written_out(leave_out):
    generator = np.random.default_rng(0)
    population = simulate_population(generator, n_families=4, family_size=15, n_markers=60, n_chromosomes=3)
    values = pd.DataFrame(
        {"value": population.trait(20, generator) + generator.normal(size=70), "weight": generator.uniform(1, 3, 70)}
    )
    markers, chromosomes, found = scan_of(population, values, leave_out)
    lines, y = markers.select(values.index), values["value"].to_numpy()
    Z, ratio = lines.centred(dtype=np.float64), gblup_fit(lines, y, values["weight"].to_numpy()).ratio.value
    for at in range(0, len(chromosomes), 7):
        kept = Z[:, (chromosomes != chromosomes.iloc[at]) | (not leave_out)]
        K = kept @ kept.T / markers.scale * (Z**2).sum() / (kept**2).sum()
        inverse, X = np.linalg.inv(K + np.diag(ratio / values["weight"])), np.column_stack([np.ones(70), Z[:, at]])
        effects = (spread := np.linalg.inv(X.T @ inverse @ X)) @ X.T @ inverse @ y
        error = np.sqrt(spread[1, 1] * (y - X @ effects) @ inverse @ (y - X @ effects) / 68)
        assert found.iloc[at].tolist() == pytest.approx(
            [effects[1], error, 2 * stats.t.sf(abs(effects[1] / error), 68)]
        )


def test_false_positives_are_near_nominal_on_a_chromosome_without_qtl():
    generator, rates = np.random.default_rng(0), []
    population = simulate_population(generator, n_parents=20, n_families=20, family_size=12, n_markers=600)
    calls, elsewhere = population.genotypes.dosages, (population.marker_map["chromosome"] != 1).to_numpy()
    for _ in range(30):
        genetic = calls @ (generator.normal(size=600) * elsewhere * (generator.random(600) < 0.2))
        values = pd.DataFrame(
            {"value": genetic / genetic.std() + generator.normal(size=260), "weight": 1.0}, population.lines.index
        )
        _, chromosomes, found = scan_of(population, values, True)
        plain = stats.pearsonr(calls[:, ~elsewhere & (calls.std(axis=0) > 0)], values[["value"]], axis=0).pvalue
        rates.append([(found.loc[chromosomes == "1", "p_value"] < 0.05).mean(), (plain < 0.05).mean()])
    ours, ignoring_families = np.mean(rates, axis=0)
    assert 0.03 < ours < 0.07 < 0.15 < ignoring_families


def test_importance_finds_the_planted_block_and_its_haplotype():
    found = []
    for seed in range(10):
        outcome = scanned(tables := soybean(seed), permutations=19)
        best = outcome.block_tests.nlargest(1, "importance").iloc[0]
        above = best["importance"] == pytest.approx(100) and outcome.summary.traits["yield"].importance_threshold < 100
        found.append(above and best["block"] == planted_block(tables, outcome) and best["p_value"] < 1e-4)
    assert sum(found) >= 9


def test_no_block_stands_out_for_noise():
    tables, passed = soybean(), []
    for seed in range(4):
        tables["phenotypes"]["yield"] = np.random.default_rng(seed).normal(size=len(tables["phenotypes"]))
        passed.append(scanned(tables, permutations=39).summary.traits["yield"].importance_threshold < 100)
    assert sum(passed) <= 1


def test_the_window_of_the_planted_block_explains_most():
    windows = scanned(soybean(), with_blocks=False, bayes=True).windows
    best = windows.nlargest(1, "variance_share").iloc[0]
    assert best["chromosome"] == "19" and best["probability"] > 0.9 and 0.7 < windows["variance_share"].sum() < 1.3


def test_thresholds_and_inflation():
    p = pd.Series([1e-6, 0.0009, *np.linspace(0.01, 0.99, 98)])
    assert asdict(thresholds(p)) == pytest.approx(
        {"tests": 100, "bonferroni": 5e-4, "fdr": 1e-3, "inflation": 1.05}, rel=0.03
    )


def test_half_a_million_markers_are_drawn_as_few_points_with_every_peak():
    generator = np.random.default_rng(0)
    points = pd.DataFrame(
        {"name": "m", "chromosome": (np.arange(500_000) // 25_000).astype(str), "position": np.arange(500_000.0)}
    )
    figure = manhattan(points.assign(value=(values := generator.exponential(0.43, 500_000))), "", {})
    drawn = np.concatenate([trace.y for trace in figure.data])
    assert len(drawn) < 20_000 and set(np.sort(values)[-20:]) <= set(drawn)


def test_the_commands_write_blocks_and_markers_and_ask_for_a_map(tmp_path, capsys):
    for kind, table in (tables := soybean()).items():
        table.to_csv(tmp_path / f"{kind}.csv", index=False)
    calls, places = (
        ["--genotypes", tmp_path / "genotypes.csv", "--out", tmp_path / "out"],
        ["--map", tmp_path / "map.csv"],
    )
    records = ["--phenotypes", tmp_path / "phenotypes.csv", "--trait", "yield"]
    assert (
        winnow("blocks", *calls) == winnow("gwas", *calls, *records) == 2 and "needs a map" in capsys.readouterr().err
    )
    assert winnow("blocks", *calls, *places) == winnow("gwas", *calls, *places, *records) == 0
    blocks, markers = (pd.read_csv(tmp_path / "out" / name) for name in ("blocks.csv", "markers.csv"))
    assert (
        list(blocks)[:5] == ["block", "chromosome", "first_marker", "last_marker", "n_markers"]
        and 95 <= len(blocks) <= 105
    )
    assert list(markers)[:5] == ["marker", "chromosome", "position", "effect", "p_value"]
    assert markers.nsmallest(1, "p_value")["marker"].item() in set(tables["map"].query("planted")["marker"])


def test_predictors_are_compared_on_the_same_folds_and_blocks_are_chosen_inside_them():
    tables = soybean()
    board = analyse(tables, validation=Validation(n_folds=3, all_predictors=True)).leaderboard.set_index("model")
    assert set(board.index) == {"gblup", "gblup+tags", "gblup+haplotypes"} and board["gain"].abs().max() < 0.06
    choices = {
        "predictors": Predictors("haplotypes", top_blocks=10),
        "validation": Validation(n_folds=2),
        "rank": False,
    }
    before, records = analyse(tables, **choices).predictions, tables["phenotypes"]
    held = before["fold"] == "1"
    records.loc[records["line"].isin(before.loc[held, "line"]), "yield"] *= -1
    assert analyse(tables, **choices).predictions["predicted"][held].equals(before["predicted"][held])


def test_a_fixed_marker_keeps_its_full_effect():
    tables = soybean()
    peak = scanned(tables, with_blocks=False, leave_out=False).markers.nsmallest(1, "p_value").iloc[0]
    outcome = analyse(tables, "gblup-fixed", fixed_markers=(peak["marker"],) * 2)
    assert outcome.summary.fits[0].fixed_effects == pytest.approx({peak["marker"]: peak["effect"]}, rel=0.1)
    assert gebv_of(outcome).corr(tables["true_values"].set_index("line")["yield"]) > 0.8


def test_a_shortlist_takes_only_carriers(project):
    spec = shortlist_spec(project, tables := soybean(), traits=("yield",))
    run = finished(project, MarkersSpec(PredictionSpec(project.data().spec, ("yield",), ()), permutations=0))
    outcome, marker = project.result(run, MarkersResult), tables["map"]["marker"][0]
    haplotype, genotypes = (
        f"{planted_block(tables, outcome)} H2",
        library_of(project).dataset(project.data().spec).genotypes,
    )
    required = Requirement(run.id, haplotype, HAPLOTYPE, 2), Requirement(run.id, marker, OTHER)
    entries = worked_out(project, replace(spec, required=required), size=227).tables["entries"].set_index("entry")
    carries = haplotype_copies(outcome, genotypes, haplotype.split()[0])[haplotype].eq(2) & tables[
        "genotypes"
    ].set_index("line")[marker].eq(0)
    assert carries.any() and entries["selected"].to_dict() == carries.to_dict()
    reasons = entries.loc[~entries["selected"], "reason"]
    assert len(reasons)
    assert all(said(reason, "shortlist.lacks_allele") or said(reason, "shortlist.no_call") for reason in reasons)


def test_a_marker_that_varies_only_among_untested_lines_is_not_tested():
    tables = soybean()
    calls, marker = tables["genotypes"], tables["map"]["marker"][0]
    calls[marker] = [np.nan] * 10 + [2] + [0] * 139 + [2] * (len(calls) - 150)
    tables["phenotypes"] = tables["phenotypes"][tables["phenotypes"]["line"].isin(calls["line"][:150])]
    found = scanned(tables, with_blocks=False).markers.set_index("marker")
    assert found.loc[marker, ["effect", "p_value"]].isna().all() and found["p_value"].notna().mean() > 0.95
