"""A small network of logistic units, trained by Levenberg-Marquardt with MacKay's (1992) Bayesian regularisation.

It minimises −log likelihood + alpha × Σ weight² / 2. Each step moves alpha towards gamma / Σ weight², where gamma =
Σ c / (c + alpha), over the eigenvalues c of the Gauss-Newton curvature, is the effective number of parameters.
On noisy decisions that alone ends in a hard boundary around the noise, so each start also sets a fifth of the plants
aside, and keeps the step that predicts them best.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, pairwise

import numpy as np
from scipy.special import expit, log_expit

from gs_core.domain.errors import InputError
from gs_core.methods.mixed.threads import threads_for

MAX_WEIGHTS, MAX_STEPS, MAX_STARTS = 1500, 500, 20
# Set from an untrained network, alpha would drive every weight to zero. So it is held for the first steps.
FIRST_ALPHA, HELD_STEPS, ALPHA_RANGE = 0.1, 10, (1e-4, 1e4)
PARTS, PATIENCE = 5, 60


@dataclass(frozen=True)
class NetworkSettings:
    hidden: tuple[int, ...] = (6, 6, 6)
    steps: int = MAX_STEPS
    starts: int = 5

    def __post_init__(self) -> None:
        if not (self.hidden and min(self.hidden) > 0 and 0 < self.steps <= MAX_STEPS and 0 < self.starts <= MAX_STARTS):
            raise InputError(f"A network needs hidden units, 1 to {MAX_STEPS} steps and 1 to {MAX_STARTS} starts.")

    def sizes(self, n_inputs: int) -> tuple[int, ...]:
        sizes = (n_inputs, *self.hidden, 1)
        if (n_weights := sum((before + 1) * after for before, after in pairwise(sizes))) > MAX_WEIGHTS:
            raise InputError(
                f"The network would have {n_weights:,} weights, and the limit is {MAX_WEIGHTS:,}. "
                "Use fewer traits, layers or units."
            )
        return sizes


@dataclass(frozen=True)
class Start:
    weights: tuple[float, ...]
    effective_parameters: float
    steps: int


@dataclass(frozen=True)
class Network:
    """Its probability is the mean over its starts."""

    sizes: tuple[int, ...]
    starts: tuple[Start, ...]

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        return np.mean([expit(log_odds(X, np.array(start.weights), self.sizes)) for start in self.starts], axis=0)

    @property
    def effective_parameters(self) -> float:
        return float(np.mean([start.effective_parameters for start in self.starts]))


def fit_network(
    X: np.ndarray,
    y: np.ndarray,
    settings: NetworkSettings,
    seed: int,
    progress: Callable[[float], None] = lambda _: None,
) -> Network:
    """X is plants × inputs in [-1, 1], and y is 1 for select and 0 for discard."""
    sizes, generator, starts = settings.sizes(X.shape[1]), np.random.default_rng(seed), []
    fifths = np.argsort(np.lexsort([generator.random(len(y)), y])) % PARTS
    with threads_for(0):
        for at in range(settings.starts):
            progress(at / settings.starts)
            aside, best = fifths == at % PARTS, (np.inf, Start((), 0, 0))
            path = training_steps(X[~aside], y[~aside], first_weights(sizes, generator), sizes)
            for step, (weights, gamma) in enumerate(islice(path, settings.steps + 1)):
                if (loss := np.sum((expit(log_odds(X[aside], weights, sizes)) - y[aside]) ** 2)) < best[0]:
                    best = loss, Start(tuple(weights.tolist()), gamma, step)
                elif step - best[1].steps >= PATIENCE:
                    break
            starts.append(best[1])
    return Network(sizes, tuple(starts))


def _layers(weights: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """Each is (inputs + 1) × units, with the biases last."""
    shapes = [(before + 1, after) for before, after in pairwise(sizes)]
    ends = np.cumsum([rows * columns for rows, columns in shapes])
    return [part.reshape(shape) for part, shape in zip(np.split(weights, ends[:-1]), shapes, strict=True)]


def first_weights(sizes: Sequence[int], generator: np.random.Generator) -> np.ndarray:
    return np.concatenate(
        [generator.normal(0, before**-0.5, (before + 1) * after) for before, after in pairwise(sizes)]
    )


def _activations(X: np.ndarray, layers: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The inputs, the hidden layers and the log odds. Hidden units are scaled to [-1, 1], as the inputs are."""
    found = [X]
    for layer in layers[:-1]:
        found.append(2 * expit(found[-1] @ layer[:-1] + layer[-1]) - 1)
    return [*found, found[-1] @ layers[-1][:-1, 0] + layers[-1][-1, 0]]


def log_odds(X: np.ndarray, weights: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    return _activations(X, _layers(weights, sizes))[-1]


def jacobian(X: np.ndarray, weights: np.ndarray, sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The log odds, and plants × weights of their derivatives."""
    layers = _layers(weights, sizes)
    *inputs, odds = _activations(X, layers)
    slopes, parts = np.ones((len(X), 1)), []
    for layer, below in zip(reversed(layers), reversed(inputs), strict=True):
        parts += [slopes, (below[:, :, None] * slopes[:, None, :]).reshape(len(X), -1)]
        slopes = slopes @ layer[:-1].T * (1 - below**2) / 2
    return odds, np.hstack(parts[::-1])


def training_steps(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, sizes: Sequence[int]
) -> Iterator[tuple[np.ndarray, float]]:
    """The weights and gamma, first as given and then after each step, until no step helps."""
    alpha, damping = FIRST_ALPHA, 1.0

    def cost(weights: np.ndarray) -> float:
        return alpha * weights @ weights / 2 - log_expit((2 * y - 1) * log_odds(X, weights, sizes)).sum()

    for step in count():
        odds, J = jacobian(X, weights, sizes)
        p = expit(odds)
        scaled = J * np.sqrt(p * (1 - p))[:, None]
        curvatures, axes = np.linalg.eigh(scaled.T @ scaled)
        curvatures = np.maximum(curvatures, 0)
        gamma = float(np.sum(curvatures / (curvatures + alpha)))
        yield weights, gamma
        if step >= HELD_STEPS:
            alpha = np.clip(np.sqrt(alpha * gamma / (weights @ weights + 1e-12)), *ALPHA_RANGE)
        before, pull = cost(weights), axes.T @ (J.T @ (y - p) - alpha * weights)
        while cost(tried := weights + axes @ (pull / (curvatures + alpha + damping))) >= before:
            if (damping := damping * 5) > 1e10:
                return
        weights, damping = tried, max(damping / 5, 1e-9)
