"""Where the data cannot tell a number, it is absent, and held-out families and classes stay what they are."""

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.features.prediction.curves import MARKERS, curve_points
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from tests.refusals import refused, said
from tests.support import analyse, data_spec, dosages_in, gebv_of, small_hybrids, with_relatives


def line_means(tables):
    return tables["phenotypes"].groupby("line", as_index=False)[["yield", "height"]].mean()


@pytest.mark.parametrize("one_tester", [False, True])
def test_sca_needs_markers_and_two_testers(one_tester):
    tables = {kind: small_hybrids()[kind] for kind in ("phenotypes", "genotypes")[: 1 + one_tester]}
    if one_tester:
        records = tables["phenotypes"]
        tables["phenotypes"] = records[records["father"] == records["father"].mode()[0]]
    outcome = analyse(tables, "hybrid")
    fit = outcome.summary.fits[0]
    assert "SCA" not in fit.variances and fit.variances["GCA of mothers"] > 0
    assert said(fit.notes[-1], "model.kernels_left_out") and said(fit.notes[-1], "model.kernel", name="SCA")
    assert (outcome.tables["hybrids"]["sca"] == 0).all()


def test_a_pedigree_that_tells_nothing_is_named(tables):
    lines = tables["genotypes"]["line"]
    strangers = pd.DataFrame({"line": "x" + lines, "mother": "a", "father": "b"})
    fit = analyse(tables | {"pedigree": strangers}, "multikernel").summary.fits[0]
    assert "pedigree" not in fit.variances
    assert said(fit.notes[-1], "model.kernels_left_out") and said(fit.notes[-1], "model.kernel", name="pedigree")
    with refused("prediction.pedigree_unmatched"):
        analyse(tables | {"pedigree": strangers}, "single-step")
    unrelated = pd.DataFrame({"line": lines, "mother": lines + "m", "father": lines + "f"})
    for pedigree in (unrelated, strangers.assign(line=lines)):
        with refused("model.pedigree_uninformative", trait="yield"):
            analyse(tables | {"pedigree": pedigree}, "pedigree-blup")


def test_inbred_lines_show_no_dominance(tables):
    """In one trial, where both models train on the same values."""
    tables["phenotypes"] = tables["phenotypes"].query("location == 'A'")
    outcome = analyse(tables, "gblup-dominance")
    assert "dominance" not in outcome.summary.variances
    assert said(outcome.summary.fits[0].notes[0], "model.no_heterozygotes")
    assert gebv_of(outcome).to_numpy() == pytest.approx(gebv_of(analyse(tables)), abs=1e-4)


def test_traits_of_different_lines_have_no_residual_correlation(tables):
    means = line_means(tables)
    means.loc[::2, "yield"], means.loc[1::2, "height"] = np.nan, np.nan
    found = analyse(tables | {"phenotypes": means}, "multitrait-gblup", helpers=("height",)).tables["correlations"]
    assert found["residual"].isna().all() and found["genetic"].notna().all()


def test_a_column_about_the_genes_is_no_line():
    tables = with_relatives()
    by_gene = tables["omics"].set_index("line").T.rename_axis("gene")
    plain, annotated = (
        analyse(tables | {"omics": own.reset_index()}, "gblup-omics")
        for own in (by_gene, by_gene.assign(length=np.geomspace(1e3, 1e5, len(by_gene))))
    )
    assert gebv_of(annotated).equals(gebv_of(plain))
    assert said(annotated.summary.notes, "omics.other_names", names=["length"])


def test_a_fold_without_a_scores_rare_seventh_value_keeps_the_classes(tables):
    means = line_means(tables)
    means["yield"] = pd.qcut(means["yield"], 6, labels=False) + (means["yield"] == means["yield"].max())
    rows = analyse(tables | {"phenotypes": means}, "pnn", validation=Validation(n_folds=3)).tables["predictions"]
    shares = rows[rows["model"] == "pnn"].filter(like="probability")
    assert shares.shape[1] == 3 and shares.notna().all(axis=None)


@pytest.mark.parametrize("model", ["two-step", "multitrait-gblup"])
def test_a_new_family_has_no_sibling_in_training(model):
    tables, files = dict(with_relatives()), FilesInMemory()
    records = tables["phenotypes"]
    if model == "two-step":
        tables["genotypes"] = tables["genotypes"][~tables["genotypes"]["line"].str.endswith("3")]
    else:
        tables["phenotypes"] = records.assign(**{"yield": records["yield"].mask(records["line"].str.endswith("3"))})
    spec = PredictionSpec(
        data_spec(files, tables), ("yield", "height"), (ModelChoice(model),), validation=Validation("new-families", 2)
    )
    plan = make_plan(spec, load_dataset(spec.data, files), files)
    trait, families = plan.traits[0], plan.lines["family"]
    for split in trait.splits:
        learned, held = plan.records_for(model, trait, split.training), trait.records[split.tested]
        assert learned["line"].str.endswith("3").any()
        assert set(families[learned["line"]]).isdisjoint(families[held["line"]])


def test_a_curve_keeps_the_fixed_markers(tables):
    files, fixed = FilesInMemory(), tuple(dosages_in(tables).var().nlargest(4).index)
    models, validation = (ModelChoice("gblup-fixed"),), Validation(curves=True)
    spec = PredictionSpec(data_spec(files, tables), ("yield",), models, validation=validation, fixed_markers=fixed)
    plan = make_plan(spec, load_dataset(spec.data, files), files)
    (point,) = (own for own in curve_points(plan, plan.traits[0], 0) if own.axis == MARKERS)
    assert set(fixed) < set(point.plan.inputs.genotypes.markers)
