"""Random search against two-point descent: the same landscape, noise and number of calls.

Both maximise. Each runs with four settings and is judged by its best, so neither loses by bad tuning.
"""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from robustviz import knn
from robustviz.authoring import FloatArray, Progress
from robustviz.zeroth.constraints import BoxConstraint
from robustviz.zeroth.descent import State, iterate_descent
from robustviz.zeroth.gradient import create_pair, two_point
from robustviz.zeroth.spheres import L2

BUDGET, RUN_COUNT = 512, 24
NEIGHBOR_COUNTS = 1, 4, 16, 64  # the search's four settings
STEP_SIZES = np.array([[0.04], [0.06], [0.15], [0.3]])  # the descent's four: a step size,
RADII = np.array([[0.2], [0.06], [0.1], [0.15]])  # with its γ
ITERATIONS_PER_YIELD, SAMPLES_PER_YIELD = 64, 2048  # a few milliseconds of work

PEAK_X = 0.8, 0.2, 0.84, 0.14, 0.49, 0.52, 0.12, 0.46, 0.88
PEAK_Y = 0.82, 0.16, 0.14, 0.84, 0.51, 0.12, 0.5, 0.88, 0.47
HEIGHTS = np.array([1.0] + 8 * [0.5])
CONE_RADIUS = 0.25  # every cone falls to 0 at this distance from its peak
OTHER_COORDINATES = 0.3  # of every peak, beyond the first two


def evaluate_landscape(x: FloatArray, peak_count: int) -> FloatArray:
    """Cones over the first two coordinates, less a distance in the others. One cone is concave."""
    distances = np.hypot(x[0, ..., None] - PEAK_X[:peak_count], x[1, ..., None] - PEAK_Y[:peak_count])
    cones = HEIGHTS[:peak_count] * (1 - distances / CONE_RADIUS)
    return cones.max(axis=-1) - np.linalg.norm(x[2:] - OTHER_COORDINATES, axis=0)


class RaceOutcome(NamedTuple):
    """A method's answers under its best setting."""

    setting_index: int
    answers: FloatArray  # (d, RUN_COUNT)
    regrets: FloatArray  # (RUN_COUNT,)


class RaceStanding(NamedTuple):
    """Both methods after the same number of calls."""

    calls: int
    search: RaceOutcome
    descent: RaceOutcome
    samples: FloatArray  # these two are (2, points): what the first run of each method has visited
    path: FloatArray

    def get_regret(self, method: str) -> float:
        """Return the mean over the runs of "search" or "descent"."""
        return float(getattr(self, method).regrets.mean())

    @property
    def winner(self) -> str:
        """Either "search" or "descent", or "neither" if they are within two standard errors."""
        differences = self.descent.regrets - self.search.regrets
        if abs(differences.mean()) <= 2 * differences.std(ddof=1) / np.sqrt(RUN_COUNT):
            return "neither"
        return "search" if differences.mean() > 0 else "descent"


def run_race(
    dimension: int, peak_count: int, noise_std: float, seed: int, checkpoints: Sequence[int]
) -> Iterator[Progress[tuple[RaceStanding, ...]]]:
    """Yield the standings so far, after each small piece of work. Only the last has fraction 1."""
    states = _iterate_descent(dimension, peak_count, noise_std, np.random.default_rng([seed, 0]))
    design_rng, noise_rng = np.random.default_rng([seed, 1]), np.random.default_rng([seed, 2])
    history: list[State] = []
    X, y = np.empty((0, RUN_COUNT, dimension)), np.empty((0, RUN_COUNT))
    standings: tuple[RaceStanding, ...] = ()

    for calls in checkpoints:
        fraction = len(y) / sum(checkpoints)
        while (remaining := calls // 2 - len(history)) > 0:  # an iteration costs two calls
            if calls > 2 * ITERATIONS_PER_YIELD:
                yield Progress(fraction, standings)
            history += islice(states, min(remaining, ITERATIONS_PER_YIELD))
        # The answer is the mean of the later half of the path, which excludes the transient.
        halfway, last = history[len(history) // 2 - 1], history[-1]
        averages = (last.total - halfway.total) / (last.weight - halfway.weight)

        new_points = design_rng.random((calls - len(X), RUN_COUNT, dimension))
        noise = noise_rng.normal(0, noise_std, new_points.shape[:2])
        measured = evaluate_landscape(new_points.T, peak_count).T + noise
        X, y = np.concatenate([X, new_points]), np.concatenate([y, measured])
        maximizers = [X[y.argmax(axis=0), range(RUN_COUNT)]]  # k = 1
        for k in (k for k in NEIGHBOR_COUNTS[1:] if k <= calls / 4):
            maximizers.append(np.empty((RUN_COUNT, dimension)))
            for run in range(RUN_COUNT):
                maximizers[-1][run] = knn.maximize(X[:, run], y[:, run], k).x
                if (run + 1) * calls % SAMPLES_PER_YIELD == 0:
                    yield Progress(fraction, standings)

        search = _select_best_setting(np.transpose(maximizers, (2, 0, 1)), peak_count)
        descent = _select_best_setting(averages, peak_count)
        path = np.transpose([state.x[:2, descent.setting_index, 0] for state in history])
        standings += (RaceStanding(calls, search, descent, X[:, 0, :2].T, path),)
        yield Progress(1.0 if calls == checkpoints[-1] else calls / sum(checkpoints), standings)


def _iterate_descent(
    dimension: int, peak_count: int, noise_std: float, rng: np.random.Generator
) -> Iterator[State]:
    """Descend on -f from random starts, with shrinking steps. Points have shape (d, settings, runs)."""
    iterations = count(1)

    def compute_move(x: FloatArray) -> FloatArray:
        e = L2.sample(rng, dimension, 1, RUN_COUNT)
        noise = rng.normal(0, noise_std, (2, 1, RUN_COUNT))
        values = evaluate_landscape(create_pair(x, e, RADII), peak_count) + noise
        return STEP_SIZES / np.sqrt(dimension * next(iterations)) * two_point(-values, e, RADII, L2)

    starts = rng.random((dimension, 1, RUN_COUNT)).repeat(len(STEP_SIZES), axis=1)
    return iterate_descent(compute_move, starts, BoxConstraint(0, 1))


def _select_best_setting(answers: FloatArray, peak_count: int) -> RaceOutcome:
    regrets = HEIGHTS[0] - evaluate_landscape(answers, peak_count)
    index = int(regrets.mean(axis=1).argmin())
    return RaceOutcome(index, answers[:, index], regrets[index])
