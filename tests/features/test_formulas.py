"""Formulas as breeders type them."""

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.errors import InputError
from gs_core.domain.formulas import Formula
from tests.refusals import refused

PLOT = {
    "Cane yield (t/ha)": 80.0,
    "Brix%": 20.0,
    "Produção": 6.0,
    "pl.height": 3.0,
    "1000 grain weight": 40.0,
    "a": 2.0,
    "b": 5.0,
    "a/b ratio": 7.0,
    'spike "length"': 9.0,
    "max": 11.0,
    "Oil|CO_322:1": 4.0,
    "Stand (m)": 1.0,
    "Stand (n)": 1.0,
}


def value_of(typed):
    return Formula.read(typed, list(PLOT)).worked_out(pd.DataFrame([PLOT])).item()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Cane yield (t/ha) × Brix% / 100", 16),
        ("=cane_yield x BRIX% ÷ 100", 16),
        ("producao * 0,5 + pl.height²", 12),
        ("1000 grain weight / 1000", 0.04),
        ("a/b ratio - a/b", 6.6),
        ("“Produção” \u2212 `a`", 4),
        ('spike "length" ^ .5', 3),
        ("max(a; 2,5) + min(a, b, max) + max", 15.5),
        ("-a^2 + 2**a^-1 + a*-b", -14 + 2**0.5),
        ("LOG(exp(a)) + log10(1e3) + sqrt(abs(-Oil))", 7),
        ("a * 0,125 + 007", 7.25),
    ],
)
def test_a_formula_as_typed_and_as_stored_gives_the_value(typed, expected):
    stored = str(Formula.read(typed, list(PLOT)))
    assert value_of(typed) == pytest.approx(expected)
    assert Formula.read(stored) == Formula.read(typed, list(PLOT))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("a * bb", "unknown_name"),
        ("round(a)", "unknown_name"),
        ("a.real", "unknown_sign"),
        ("a * 13%", "unknown_sign"),
        ("Stand * 2", "several_traits"),
        ("max(0,5*a)", "comma_in_list"),
        ("a / 1,000", "thousands"),
        ("a / 10.000", "thousands"),
        ("2 + 3", "no_trait"),
        ("(a + b", "brackets"),
        ("2 a", "sign_missing"),
        ("a(b)", "sign_missing"),
        ("a +", "malformed"),
        ("a, b", "malformed"),
        ("max(*a, b)", "malformed"),
        ("a // b", "malformed"),
        ("a ^ 9^9^9", "power_too_high"),
        ("log(a; 10)", "takes_one"),
        ("max(a)", "takes_several"),
        ("a" + "+a" * 400, "too_long"),
        ("a" + " " * 1000, "too_long"),
    ],
)
def test_a_faulty_formula_is_refused_with_its_cause(typed, cause):
    with refused(f"formula.{cause}"):
        value_of(typed)


@pytest.mark.parametrize("typed", ["1/(1/(a-2))", "min(a/0; 1)", "ln(a-2)", "sqrt(a-b)^0", "exp(exp(exp(b)))"])
def test_a_step_without_a_result_gives_a_missing_value(typed):
    assert np.isnan(value_of(typed))


def test_random_strings_of_words_are_refused_or_survive_being_stored():
    generator = np.random.default_rng(0)
    pieces = ["a", "b", "a", "b", "2", "0.5", "+", "-", "*", "/", "^", "(", ")", ";", "max(", "ln(", '"']
    n_read = 0
    for _ in range(3000):
        typed = " ".join(generator.choice(pieces, generator.integers(1, 7)))
        try:
            formula = Formula.read(typed, ["a", "b"])
        except InputError:
            continue
        n_read += 1
        assert Formula.read(str(formula)) == formula
    assert n_read > 100
