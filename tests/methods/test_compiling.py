"""The run that compiles a loop gives the same numbers as the runs that load it from numba's cache."""

import ast
import os
import subprocess
import sys

from tests.support import ROOT

PASSES = """
import numpy as np
from gs_core.methods.models.bayes.gibbs import draw_effects, products_in_runs

draw, m, n = np.random.default_rng(0), 200, 599
calls = draw.integers(0, 3, (m, n)).astype(np.int8)
centres, weights, residuals = calls.mean(axis=1).astype("f"), np.ones(n, "f"), draw.normal(size=n).astype("f")
squares, effects = ((calls - centres[:, None]) ** 2).sum(axis=1).astype(float), np.zeros(m)
state = (calls, centres, squares, weights, residuals, effects, products_in_runs(calls, centres, weights))
prior = (np.zeros(m, np.int8), np.full(m, 0.001), np.array([0, 1.0]), np.array([0.5, 0.5]), 1.0)
for _ in range(20):
    draw_effects(*state, *prior, draw.random(m), draw.normal(size=m))
print(effects.tolist())
"""


def test_the_sampler_draws_the_same_on_its_first_run_and_its_second(tmp_path):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", PASSES], cwd=ROOT, env=cold) for _ in range(2))
    assert first == second and len(first) > 1000


def test_each_fastmath_loop_that_another_compiled_loop_calls_is_inlined():
    inlined = []
    for path in ROOT.glob("gs_core/methods/**/*.py"):
        functions = [node for node in ast.parse(path.read_text(encoding="utf-8")).body if hasattr(node, "args")]
        options = {own: "".join(map(ast.unparse, own.decorator_list)) for own in functions}
        compiled = [own for own in functions if "njit" in options[own]]
        used = {node.id for own in compiled for node in ast.walk(own) if isinstance(node, ast.Name)}
        for helper in compiled:
            if helper.name in used and "fastmath" in options[helper]:
                assert "inline" in options[helper], f"{path.name}: {helper.name}"
                inlined.append(helper.name)
    assert "_fill_dots" in inlined
