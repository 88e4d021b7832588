"""Combining abilities against a dense twin and simulated truth, and the designs that can give none."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from gs_core.domain.errors import InputError
from gs_core.methods.trials.combining import combining_abilities


def simulate(crosses, seed=0, n_lines=4):
    """Give each cross's lines a record in two of four trials. Give the records and the parents' true GCAs."""
    rng = np.random.default_rng(seed)
    gca = {parent: rng.normal(0, 2) for parent in sorted({parent for cross in crosses for parent in cross} - {""})}
    rows = []
    for number, (mother, father) in enumerate(crosses):
        mean = gca[mother] + gca[father] + rng.normal(0, 1) if father else gca[mother]
        for line in range(n_lines):
            value = mean + rng.normal(0, 1.5)
            for trial in rng.choice(4, 2, replace=False):
                rows.append((f"{number}-{line}", mother, father, trial, trial, value + 5 * trial + rng.normal()))
    return pd.DataFrame(rows, columns=["entry", "mother", "father", "trial", "environment", "value"]), pd.Series(gca)


def random_crosses(n_parents, n_crosses, seed):
    """Draw distinct crosses, with selfs among them, and add two open-pollinated families."""
    pairs = [(f"P{first}", f"P{second}") for first in range(n_parents) for second in range(first + 1)]
    chosen = np.random.default_rng(seed).choice(len(pairs), n_crosses, replace=False)
    return [*(pairs[position] for position in chosen), ("P0", ""), ("P1", "")]


def test_a_dense_twin_agrees():
    records, _ = simulate(random_crosses(7, 20, 1), n_lines=3)
    fit = combining_abilities(records)
    parents = fit.parents["parent"]
    Z = np.column_stack([(records["mother"] == name) * 1.0 + (records["father"] == name) for name in parents])
    is_full = (records["father"] != "").to_numpy()
    cross = records["mother"] + records["father"]

    def same(labels):
        return np.equal.outer(*[pd.factorize(labels)[0]] * 2)

    X = np.column_stack([pd.get_dummies(records["trial"]), is_full]).astype(float)
    y = records["value"].to_numpy()
    by_trial = same(cross) & same(records["trial"])
    kernels = np.array([Z @ Z.T, same(cross) * is_full, same(records["entry"]), by_trial, np.eye(len(y))])

    def projection(variances):
        inverse = np.linalg.inv(np.tensordot(variances, kernels, 1))
        information = X.T @ inverse @ X
        P = inverse - inverse @ X @ np.linalg.solve(information, X.T @ inverse)
        return P, np.linalg.slogdet(information)[1] - np.linalg.slogdet(inverse)[1] + y @ P @ y

    variances = optimize.minimize(lambda v: projection(v)[1], np.ones(5), bounds=[(1e-8, None)] * 5).x
    P, _ = projection(variances)
    np.testing.assert_allclose(list(fit.variances.values()), variances, atol=0.01)
    np.testing.assert_allclose(fit.parents["gca"], variances[0] * Z.T @ P @ y, atol=0.005)
    errors = variances[0] * np.eye(len(parents)) - variances[0] ** 2 * Z.T @ P @ Z
    centring = np.eye(len(parents)) - 1 / len(parents)
    np.testing.assert_allclose(fit.parents["se"] ** 2, np.diag(centring @ errors @ centring), atol=0.01)
    np.testing.assert_allclose(fit.parents["reliability"], 1 - np.diag(errors) / variances[0], atol=0.005)


def test_intervals_hold_the_true_gca():
    scores = []
    for seed in range(12):
        records, truth = simulate(random_crosses(25, 60, seed), seed)
        parents = combining_abilities(records.assign(error=0.5)).parents.set_index("parent")
        scores += list(((parents["gca"] - truth + truth.mean()) / parents["se"]).dropna())
    assert 0.91 < np.mean(np.abs(scores) < 1.96) < 0.99


def test_reciprocal_crosses_are_one():
    records, _ = simulate(random_crosses(7, 20, 1))
    is_swapped = records["entry"].str.endswith("1")
    swapped = records.copy()
    swapped.loc[is_swapped, ["mother", "father"]] = records.loc[is_swapped, ["father", "mother"]].to_numpy()
    pd.testing.assert_frame_equal(combining_abilities(swapped).parents, combining_abilities(records).parents)


def test_parents_that_cannot_be_told_apart_get_no_number():
    with pytest.raises(InputError) as caught:
        combining_abilities(simulate([("A", "B"), ("C", "D"), ("E", "F")])[0])
    assert caught.value.message.id == "combining.only_pairs"
    parents = combining_abilities(simulate([*random_crosses(7, 20, 1), ("X", "Y")])[0]).parents
    assert parents.loc[parents["gca"].isna(), "parent"].tolist() == ["X", "Y"]


def test_one_tester_gives_no_sca_and_has_no_gca():
    fit = combining_abilities(simulate([(f"P{number}", "T") for number in range(10)])[0])
    assert [note.id for note in fit.notes] == ["combining.not_told_apart", "combining.sca_within_gca"]
    assert fit.crosses["sca"].isna().all()
    assert fit.parents.loc[fit.parents["gca"].isna(), "parent"].tolist() == ["T"]
