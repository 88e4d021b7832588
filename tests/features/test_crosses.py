import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.crosses_truth import INFERRED, Case, Design, Simulation
from gs_core.domain.messages import Message
from gs_core.features.crosses import TrainingSetSpec, run_training_set
from gs_core.features.crosses.run import run_crosses
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data.files import FilesInMemory, GenotypeFile
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.ingest.genotypes.formats.vcf_phase import read_haplotypes
from tests.refusals import refused, said
from tests.support import analyse, data_spec, dosages_in, gebv_of, source, with_relatives


def predicted(tables, weights=None, model="gblup", **choices):
    files = FilesInMemory()
    training = PredictionSpec(data_spec(files, tables), (), (ModelChoice(model),))
    return run_crosses(CrossesSpec(training, weights or {"yield": 1}, **{"top": 6} | choices), files)


def by_pair(result):
    crosses = result.crosses
    return crosses.set_axis(
        crosses[["parent_1", "parent_2"]].apply(lambda pair: " ".join(sorted(pair)), axis=1)
    ).sort_index()


@pytest.mark.parametrize("sign", [1, -1])
def test_the_parents_head_the_ranking_and_less_is_better_reverses_no_sign(mapped, sign):
    gebv, crosses = gebv_of(analyse(mapped)), predicted(mapped, {"yield": 3 * sign}).crosses
    assert {*crosses["parent_1"], *crosses["parent_2"]} == set((sign * gebv).nlargest(6).index)
    assert list(crosses["mean"]) == pytest.approx(list(crosses[["parent_1", "parent_2"]].map(gebv.get).mean(axis=1)))
    assert list(crosses["usefulness"]) == pytest.approx(list(crosses["mean"] + sign * 1.755 * crosses["sd"]), abs=1e-3)
    assert (sign * crosses["usefulness"]).is_monotonic_decreasing


def test_an_index_has_the_variance_of_its_summed_effects(mapped):
    parents = ("P01", "P02", "F01-001", "F03-002")
    plus, minus, first, second = (
        by_pair(predicted(mapped, weights, parents=parents))
        for weights in ({"yield": 1, "height": 2}, {"yield": 1, "height": -2}, {"yield": 1}, {"height": 1})
    )
    assert list(minus["mean"]) == pytest.approx(list(first["mean"] - 2 * second["mean"]))
    assert list(minus["mean_height"]) == pytest.approx(list(second["mean"]))
    assert list(plus["sd"] ** 2 + minus["sd"] ** 2) == pytest.approx(list(2 * first["sd"] ** 2 + 8 * second["sd"] ** 2))


def test_a_non_additive_model_gives_way(mapped):
    result = predicted(mapped, model="rkhs")
    assert result.crosses.equals(predicted(mapped, model="combined").crosses)
    assert said(result.summary.notes[0], "crosses.model_replaced", used="Combined BLUP")


def with_own_effects(tables):
    """Each line gets an effect that it shows at every site, and that no marker or relative tells of."""
    records = tables["phenotypes"]
    lines = records["line"].unique()
    own = pd.Series(np.random.default_rng(0).normal(0, 5, len(lines)), lines)
    return tables | {"phenotypes": records.assign(**{"yield": records["yield"] + records["line"].map(own)})}


@pytest.mark.parametrize("model", ["combined", "auto"])
def test_the_default_model_crosses_on_breeding_values_and_not_on_whole_values(mapped, model):
    tables = with_own_effects(mapped)
    ranking = analyse(tables, "combined").ranking.set_index("line")
    result = predicted(tables, model=model)
    parents, best = result.parents.set_index("line")["value"], ranking["breeding_value"].nlargest(6)
    assert parents.to_dict() == pytest.approx(best.to_dict())
    assert set(parents.index) != set(ranking["gebv"].nlargest(6).index)
    assert (result.crosses["sd"] > 0).all() and result.summary.notes == ()


def test_a_parent_without_markers_has_crosses_with_means_and_coancestries_from_the_pedigree(mapped):
    sibs = mapped["phenotypes"].query("family == 'F01'")["line"].unique()[:2].tolist()
    others = mapped["phenotypes"].query("family == 'F04'")["line"].unique()[:2].tolist()
    mapped["pedigree"] = with_relatives()["pedigree"]
    mapped["genotypes"] = mapped["genotypes"][mapped["genotypes"]["line"] != sibs[0]]
    result = predicted(mapped, model="combined", parents=(*sibs, *others))
    crosses = by_pair(result)
    assert list(crosses["sd"].isna()) == list(crosses.index.str.contains(sibs[0]))
    of_genotyped = by_pair(predicted(mapped, model="combined", parents=(sibs[1], *others)))
    assert list(crosses["sd"].dropna()) == pytest.approx(list(of_genotyped["sd"]))
    assert crosses.at[" ".join(sibs), "coancestry"] > crosses.at[f"{sibs[0]} {others[0]}", "coancestry"] + 0.1
    assert crosses["mean"].notna().all() and said(result.summary.notes[0], "crosses.ungenotyped_parents", count=1)
    assert np.linalg.eigvalsh(result.coancestry)[0] > 0
    everyone = predicted(mapped, model="combined", top=500).parents["line"]
    assert sibs[0] in set(everyone) and "F01m" not in set(everyone)


def test_a_pedigree_alone_gives_means_and_coancestries(tables):
    records = {"phenotypes": tables["phenotypes"]}
    crosses = predicted(records | {"pedigree": with_relatives()["pedigree"]}, model="combined").crosses
    are_sibs = crosses["parent_1"].str[:3] == crosses["parent_2"].str[:3]
    assert list(crosses["coancestry"]) == pytest.approx(list(0.25 * are_sibs))
    assert (crosses["mean"].count(), crosses["sd"].count()) == (15, 0)


def test_the_order_and_the_columns_of_the_map_do_not_matter(mapped):
    clean, places = by_pair(predicted(mapped)), mapped["map"].sample(frac=1, random_state=0)
    mapped["map"] = places.assign(position_bp=(places["cM"] ** 2 * 1e4).round()).rename(columns={"cM": "Position (cM)"})
    assert list(by_pair(predicted(mapped))["sd"]) == pytest.approx(list(clean["sd"]))
    mapped["map"] = places.rename(columns={"cM": "Mb"})
    assert said(predicted(mapped).summary.assumptions, "linkage.rate_guessed")


def test_means_stand_alone_without_a_map_unless_rough_sds_are_wanted(tables):
    result, rough = predicted(tables), predicted(tables, rough_sd=True)
    assert result.crosses[["sd", "usefulness"]].isna().all(axis=None)
    assert result.crosses["mean"].is_monotonic_decreasing
    assert said(result.summary.notes[0], "crosses.no_map")
    assert (rough.crosses["sd"] > 0).all()
    assert said(rough.summary.notes[0], "crosses.rough_sds")


@pytest.mark.parametrize(("call", "note"), [(1, "crosses.doubtful_phase"), (np.nan, "crosses.lacks_calls")])
def test_only_the_crosses_of_a_doubtful_parent_lose_their_sd(mapped, call, note):
    calls = mapped["genotypes"]
    calls.loc[calls["line"] == "P01", calls.columns[2::3]] = call
    result = predicted(mapped, parents=("P01", "P02", "P03"))
    assert list(by_pair(result)["sd"].dropna().index) == ["P02 P03"]
    assert said(result.summary.notes[0], note)


@pytest.mark.parametrize("model", ["gblup", "combined"])
def test_a_relationship_matrix_gives_means(tables, model):
    Z = dosages_in(tables).pipe(lambda calls: calls - calls.mean()).fillna(0)
    matrix = (Z @ Z.T / 60).rename_axis(columns=None).reset_index()
    crosses = predicted({"phenotypes": tables["phenotypes"], "relationship": matrix}, model=model).crosses
    assert (crosses["mean"].count(), crosses["sd"].count()) == (15, 0)


def simulated(case, edit=None, seed=0, **choices):
    files = FilesInMemory()
    training = Simulation(case, np.random.default_rng(seed), 300, 3, 60).training(files)
    if edit:
        text = edit(files.source(training.data.genotypes[0].file).whole().decode())
        edited = tuple(GenotypeFile(files.add(source(own))) for own in ([text] if isinstance(text, str) else text))
        training = replace(training, data=replace(training.data, genotypes=edited))
    return run_crosses(CrossesSpec(training, {"yield": 1}, top=4, **choices), files)


UNRELATED = Case("clonal", 0, phased=True, design=Design(size=0))
DOUBTFUL_PHASE = Message("crosses.doubtful_phase")


@pytest.mark.parametrize(
    ("case", "edit", "progeny", "note"),
    [
        (replace(UNRELATED, phased=False), None, None, DOUBTFUL_PHASE),
        (UNRELATED, lambda text: text.replace("|", "/"), None, DOUBTFUL_PHASE),
        (UNRELATED, lambda text: text.replace("1|0", "0|1"), None, DOUBTFUL_PHASE),
        (Case("clonal", 0, mapped=False), None, None, Message("crosses.no_map")),
        (Case("clonal", 0, 4), None, None, Message("crosses.lacks_phase")),
        (Case("clonal", 0, 4, phased=True), None, "dh", Message("crosses.inbred_polyploids", ploidy=4)),
    ],
)
def test_heterozygous_parents_need_their_phase(case, edit, progeny, note):
    result = simulated(case, edit, seed=1, progeny=progeny)
    assert result.summary.progeny == (progeny or "clonal")
    assert result.crosses["sd"].isna().all()
    assert said(result.summary.notes[0], note.id, **note.arguments)


def test_inferred_phase_is_reported_with_its_confidence_and_haplotypes():
    simulation = Simulation(INFERRED["own parents and sibs genotyped"], np.random.default_rng(0), 400, 4, 60)
    training = simulation.training(files := FilesInMemory())
    result = run_crosses(CrossesSpec(training, {"yield": 1}, ("L0", "L25", "L50")), files)
    assert result.n_with_usefulness == 3
    assert said(result.summary.assumptions, "crosses.phase_inferred")
    assert (result.parents["phase_confidence"] > 0.8).all()
    markers = result.phase["marker"].str[1:].astype(int)
    assert result.phase["position"].to_numpy() == pytest.approx(simulation.genome.positions[markers])
    copies = result.phase[["L25_copy_1", "L25_copy_2"]].to_numpy().T
    assert copies.sum(axis=0) == pytest.approx(simulation.calls[25, markers], abs=0.011, nan_ok=True)
    # The mother's copy comes first.
    assert np.nanmean(np.abs(copies - simulation.lines[25][:, markers])) < 0.03


def test_a_heterozygous_parent_on_a_cheap_panel_gets_no_sd():
    simulation = Simulation(INFERRED["own parents and sibs genotyped"], np.random.default_rng(0), 400, 4, 60)
    simulation.calls[50:60, np.arange(400) % 3 > 0] = np.nan
    training = simulation.training(files := FilesInMemory())
    result = run_crosses(CrossesSpec(training, {"yield": 1}, ("L0", "L25", "L50")), files)
    assert list(by_pair(result)["sd"].dropna().index) == ["L0 L25"]


def with_further_fields(text):
    return re.sub(r"(\d\|\d)", r"\1:30:7", text).replace("\tGT\t", "\tGT:DP:PS\t").replace("\n", "\r\n")


def in_two_files_that_differ_in_ref(text):
    rows = [row.split("\t") for row in text.splitlines()[1:]]
    second = [row[:9] + row[12:] for row in rows]
    for row in second[1::2]:
        row[3:5], row[9:] = row[4:2:-1], [call.translate(str.maketrans("01", "10")) for call in row[9:]]
    return ["\n".join(map("\t".join, own)) + "\n" for own in ([row[:12] for row in rows], second)]


@pytest.mark.parametrize("edit", [with_further_fields, in_two_files_that_differ_in_ref])
def test_the_phase_is_the_same_however_it_is_written(edit):
    clean, edited = (simulated(Case("clonal", 0, phased=True), own).crosses for own in (None, edit))
    assert (clean["sd"] > 0).all()
    pd.testing.assert_frame_equal(clean, edited)


def test_only_the_largest_phase_set_of_a_chromosome_is_phased():
    calls = [(1, "0|1:5"), (1, "1|0:9"), (1, "0|2:9"), (1, "0/1"), (1, "1|1:9"), (1, ".|1:9"), (2, "1|0")]
    text = "#CHROM\n" + "".join(f"{on}\t1\t.\tA\tG,T\t.\t.\t.\tGT:PS\t0|0\t{call}\n" for on, call in calls)
    assert read_haplotypes(source(text), [1], 2)[0].tolist() == [[0, 1, 0, 0, 0, 0, 1], [0, 0, 1, 0, 0, 0, 0]]


def test_lines_to_phenotype_are_untested_and_beat_random_ones(tables):
    files = FilesInMemory()
    spec = TrainingSetSpec(data_spec(files, tables), 8, "yield")
    result = run_training_set(spec, files)
    lines = result.lines
    assert lines["line"].nunique() == 8
    assert not lines["line"].isin(tables["phenotypes"].dropna(subset="yield")["line"]).any()
    assert (
        result.summary.start < lines["random_low"].iloc[-1] < lines["random_high"].iloc[-1] < lines["cdmean"].iloc[-1]
    )
    with refused("training_set.no_choice"):
        run_training_set(replace(spec, size=100), files)


@pytest.mark.parametrize("error_sd", [3, 12])
def test_a_trial_is_planned_for_the_heritability_that_the_records_show(tables, error_sd):
    records, truth = tables["phenotypes"], tables["true_values"].set_index("line")["yield"]
    noise = np.random.default_rng(0).normal(0, error_sd, len(records))
    tables["phenotypes"] = records.assign(**{"yield": 50 + records["line"].map(truth) + noise})
    files = FilesInMemory()
    spec = TrainingSetSpec(data_spec(files, tables), 8, "yield")
    expected = truth.var() / (truth.var() + error_sd**2 / 3)
    assert run_training_set(spec, files).summary.heritability == pytest.approx(expected, abs=0.15)
    assert run_training_set(replace(spec, heritability=0.2), files).summary.heritability == 0.2
    assert run_training_set(replace(spec, trait=None), files).summary.heritability == 0.5
