"""The Bayesian alphabet: each letter is a prior for the one sampler."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.keys import seed_for
from gs_core.domain.messages import Message
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.mixed.threads import usable_cores
from gs_core.methods.models.bayes.design import Design
from gs_core.methods.models.bayes.diagnostics import r_hat_and_size
from gs_core.methods.models.bayes.sampler import TRACED, Chain, Prior
from gs_core.methods.models.choices import YesOrNo
from gs_core.methods.models.contract import FitReport, State
from gs_core.methods.models.linear import Linear

BURN_IN, STEPS_AT_ONCE, WORST_R_HAT, TRACE_POINTS = 0.25, 50, 1.1, 500
# Draws of all effects are kept for the error variances, within a limit on their cells.
MOST_DRAWS, FEWEST_DRAWS, MOST_CELLS = 500, 100, 50_000_000


class _Run:
    """A chain with its running sums."""

    def __init__(self, chain: Chain, iterations: int, n_draws: int) -> None:
        self.chain, self.first = chain, int(BURN_IN * iterations)
        self.kept_at = set(np.linspace(self.first, iterations - 1, n_draws).astype(int))
        self.trace, self.draws = list[tuple[float, float, float]](), list[np.ndarray]()
        self.effects, self.included = np.zeros((2, len(chain.effects)))

    def advance(self, until: int) -> None:
        for at in range(len(self.trace), until):
            self.trace.append(self.chain.step())
            if at >= self.first:
                self.effects += self.chain.effects
                self.included += self.chain.parts > 0
            if at in self.kept_at:
                self.draws.append(self.chain.design.in_units(self.chain.effects).astype(np.float32))


class Sampled(Linear):
    prior: Prior

    def __init__(
        self, *, iterations: int, chains: int, included: float | None = None, fixed_share: YesOrNo = "no"
    ) -> None:
        self.iterations, self.n_chains = iterations, chains
        if included is not None:
            certainty = None if fixed_share == "yes" else self.prior.certainty
            self.prior = replace(self.prior, shares=(1 - included, included), certainty=certainty)

    def estimate(self, lines: MarkerRows, values: np.ndarray, weights: np.ndarray, context: Context) -> None:
        design, n_draws = (
            Design(lines, values, weights),
            min(MOST_DRAWS, MOST_CELLS // lines.n_markers) // self.n_chains,
        )
        chains = (Chain(design, self.prior, seed_for(context.seed, at)) for at in range(self.n_chains))
        runs = [_Run(chain, self.iterations, n_draws) for chain in chains]
        with ThreadPoolExecutor(min(self.n_chains, usable_cores())) as pool:
            for done in range(0, self.iterations, STEPS_AT_ONCE):
                context.progress(done / self.iterations)
                list(pool.map(_Run.advance, runs, [min(done + STEPS_AT_ONCE, self.iterations)] * len(runs)))
        first, n_kept = runs[0].first, len(runs) * (self.iterations - runs[0].first)
        effects, self.included = (
            np.sum([getattr(run, name) for run in runs], axis=0) / n_kept for name in ("effects", "included")
        )
        self.effects = design.in_units(effects)
        self.draws = np.array([draw for run in runs for draw in run.draws], np.float32).reshape(-1, lines.n_markers)
        self.trace = np.array([run.trace for run in runs]) * [design.sd**2, design.sd**2 * design.mean_weight, 1]
        kept = self.trace[:, first:].transpose(2, 0, 1)
        rows = [(name, own.mean(), own.std(), *r_hat_and_size(own)) for name, own in zip(TRACED, kept, strict=True)]
        self.diagnostics = pd.DataFrame(rows, columns=["figure", "mean", "sd", "r_hat", "effective_draws"]).dropna()
        notes = []
        if (worst := self.diagnostics["r_hat"][:2].max()) > WORST_R_HAT:
            notes.append(Message("model.chains_disagree", r_hat=worst))
        variances = {"genetic": float(kept[0].mean()), "residual": float(kept[1].mean())}
        self.report = FitReport(design.mean_with(effects), variances, tuple(notes), {"burn_in": first})

    def for_lines(self, lines: MarkerRows) -> pd.DataFrame:
        table = super().for_lines(lines)
        if len(self.draws) < FEWEST_DRAWS:
            return table
        errors = lines.times(self.draws.T).var(axis=1, ddof=1)
        prior = lines.squared_lengths * np.square(self.draws).mean(dtype=float)
        return table.assign(
            error_variance=errors, reliability=np.clip(1 - errors / np.where(prior > 0, prior, np.nan), 0, 1)
        )

    def marker_effects(self) -> pd.DataFrame:
        table = super().marker_effects()
        return table.assign(inclusion=self.included) if len(self.prior.multiples) > 1 else table

    def tables(self) -> dict[str, pd.DataFrame]:
        shown = np.arange(0, self.iterations, -(-self.iterations // TRACE_POINTS))
        chains = [
            pd.DataFrame(own[shown], columns=TRACED).assign(chain=at + 1, iteration=shown + 1)
            for at, own in enumerate(self.trace)
        ]
        trace = pd.concat(chains).melt(["chain", "iteration"], list(self.diagnostics["figure"]), "figure")
        return {"chains": self.diagnostics, "trace": trace}

    def state(self) -> State:
        return super().state() | State({}, {"draws": self.draws})

    def restore(self, state: State) -> None:
        super().restore(state)
        self.draws = state.arrays["draws"]


class Ridge(Sampled):
    prior = Prior("common")


class BayesA(Sampled):
    prior = Prior("student")


class BayesB(Sampled):
    prior = Prior("student", (0.0, 1.0))


class BayesC(Sampled):
    prior = Prior("common", (0.0, 1.0))


class Lasso(Sampled):
    prior = Prior("laplace")


class BayesR(Sampled):
    prior = Prior("common", (0.0, 0.01, 0.1, 1.0), (0.25, 0.25, 0.25, 0.25), 4)


class SSVS(Sampled):
    prior = Prior("student", (0.01, 1.0))
