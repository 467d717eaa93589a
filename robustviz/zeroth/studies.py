"""Experiments on descent. The generators yield what they have so far; the last item is the full result.

How often they yield depends on the clock, but the last item depends on the seed alone.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray, SeedLike
from robustviz._utils.validation import check_finite_array, check_integer, check_rng, check_scalar
from robustviz.zeroth import bounds
from robustviz.zeroth.descent import EstimatedMove, Method, State, descend, take_step
from robustviz.zeroth.noise import GAUSSIAN, Noise
from robustviz.zeroth.objectives import Objective

FIRST_FRAME_SECONDS = 0.006  # of work before the first result
NEXT_FRAME_SECONDS = 0.015  # and between later ones
STEP_SIZE_RATIO = 1.8  # between the step sizes that `calls_needed` tries
CHECK_INTERVAL_RATIO = 1.02  # so its counts are accurate to 2%


def final[T](results: Iterable[T]) -> T:
    """Run a study to its end."""
    return deque(results, maxlen=1)[0]


def _mark_due_items[T](items: Iterable[T]) -> Iterator[tuple[T, bool]]:
    """Yield each item, and whether it is time to yield a result. The consumer's time does not count."""
    deadline = perf_counter() + FIRST_FRAME_SECONDS
    for item in items:
        is_due = perf_counter() > deadline
        yield item, is_due
        if is_due:
            deadline = perf_counter() + NEXT_FRAME_SECONDS


@dataclass(frozen=True, eq=False)
class ErrorCurves:
    """Descent at log-spaced checkpoints, from the first iteration to the latest."""

    iterations: FloatArray  # (checkpoints,)
    calls: FloatArray  # (checkpoints,)
    errors: FloatArray  # (checkpoints, *settings, seeds): f - f* at the method's answer
    iterates: FloatArray  # (checkpoints, d, *settings): the first seed's x
    answers: FloatArray  # (checkpoints, d, *settings): the first seed's running average
    progress: float  # 1 when finished


def error_curves(
    objective: Objective,
    method: Method,
    iteration_count: int,
    *,
    noise: Noise = GAUSSIAN,
    noise_level: ArrayLike = 0.0,
    seeds: int = 8,
    checkpoints: int = 60,
    rng: SeedLike = None,
) -> Iterator[ErrorCurves]:
    """Yield error against oracle calls, for every seed and setting (see `descend`), as the runs lengthen.

    Parameters
    ----------
    objective : Objective
    method : Method
    iteration_count : int
        The number of iterations.
    noise : Noise, default: GAUSSIAN
    noise_level : float or array_like, default: 0
    seeds : int, default: 8
    checkpoints : int, default: 60
        The largest number of points on a curve.
    rng : int or numpy.random.Generator, optional

    Yields
    ------
    ErrorCurves

    Examples
    --------
    >>> from robustviz.zeroth.objectives import pinball
    >>> curves = final(error_curves(pinball(2), Method(0.05, 0.05), 500, noise_level=[0, 0.01], rng=0))
    >>> int(curves.calls[-1]), curves.errors[-1].shape, bool(curves.errors[-1].max() < 0.1)
    (1000, (2, 8), True)
    """
    iteration_count = check_integer("iteration_count", iteration_count, 1)
    checkpoints = check_integer("checkpoints", checkpoints, 2)
    checkpoint_iterations = set(np.geomspace(1, iteration_count, checkpoints).round().tolist())
    states = descend(objective, method, noise=noise, noise_level=noise_level, seeds=seeds, rng=rng)

    def create_row(state: State) -> tuple[ArrayLike, ...]:
        answer = state.average
        first_run = state.x[..., 0].copy(), answer[..., 0].copy()
        return state.iteration, method.count_calls(state.iteration), objective.error(answer), *first_run

    rows: list[tuple[ArrayLike, ...]] = []
    for state, is_due in _mark_due_items(islice(states, iteration_count)):
        if is_due or state.iteration == iteration_count:
            columns = zip(*rows, create_row(state), strict=True)
            iterations, calls, errors, iterates, answers = map(np.array, columns)
            yield ErrorCurves(iterations, calls, errors, iterates, answers, state.iteration / iteration_count)
        if state.iteration in checkpoint_iterations:
            rows.append(create_row(state))


@dataclass(frozen=True, eq=False)
class Cost:
    """Oracle calls until the mean error over seeds is first at most ε; NaN where it is not yet."""

    noise_levels: FloatArray
    calls: FloatArray
    spent: int  # calls made so far by each run

    @property
    def knee(self) -> float:
        """The Δ that doubles the calls of the first level, or NaN until two measured levels bracket it."""
        ratio = self.calls / self.calls[0]
        doubled = np.flatnonzero(ratio >= 2)
        if not doubled.size:
            return math.nan
        bracket = slice(doubled[0] - 1, doubled[0] + 1)
        # The second moment, and so the cost, is linear in Δ².
        return math.sqrt(np.interp(2, ratio[bracket], self.noise_levels[bracket] ** 2))


def calls_needed(
    objective: Objective,
    accuracy: float,
    noise_levels: ArrayLike,
    *,
    sphere: str = "l2",
    smoothing_radius: float | None = None,
    noise: Noise = GAUSSIAN,
    seeds: int = 8,
    smallest_step: float = 1 / 32,
    largest_step: float | None = None,
    max_calls: int = 200_000,
    rng: SeedLike = None,
) -> Iterator[Cost]:
    """Yield the cost of plain descent at each noise level, taking the best of many constant steps.

    Every level tries the same step sizes: one computed from Δ would build Theorem 1's knee into the
    result. They run from 2/d down to `smallest_step`·ε/d, which suits costs up to about 1/`smallest_step`
    times the noiseless one. γ is the paper's unless given. It ends when every level has reached ε, or at
    `max_calls`.

    Parameters
    ----------
    objective : Objective
    accuracy : float
        ε.
    noise_levels : array_like of shape (levels,)
        Increasing values of Δ.
    sphere : {"l1", "l2"}, default: "l2"
    smoothing_radius : float, optional
    noise : Noise, default: GAUSSIAN
    seeds : int, default: 8
    smallest_step : float, default: 1/32
    largest_step : float, optional
        Omit the step sizes above this many times ε/d, to save time.
    max_calls : int, default: 200,000
    rng : int or numpy.random.Generator, optional

    Yields
    ------
    Cost

    Examples
    --------
    >>> from robustviz.zeroth.objectives import pinball
    >>> cost = final(calls_needed(pinball(4), 0.1, [0, 0.05], rng=0))
    >>> bool(cost.calls[1] > 2 * cost.calls[0])
    True
    """
    levels, d = check_finite_array("noise_levels", noise_levels), objective.dimension
    if levels.ndim != 1 or not levels.size or (np.diff(levels) <= 0).any():
        raise ValueError(f"noise_levels must be an increasing list; got {noise_levels!r}")
    default_radius = bounds.smoothing_radius_for(sphere, d, accuracy, curvature=objective.curvature)
    radius = default_radius if smoothing_radius is None else smoothing_radius
    signal = bounds.second_moment(sphere, d, radius, 0).signal
    smallest = accuracy * check_scalar("smallest_step", smallest_step, 0, strict=True)
    step_count = max(1, math.log(2 / smallest, STEP_SIZE_RATIO) + 1)
    step_sizes = 2 / signal / STEP_SIZE_RATIO ** np.arange(step_count)
    if largest_step is not None:
        largest = accuracy * check_scalar("largest_step", largest_step, smallest_step)
        step_sizes = step_sizes[step_sizes <= max(largest / signal, step_sizes[-1])]
    method = Method(step_sizes, radius, sphere)
    iteration_count = check_integer("max_calls", max_calls, 2) // 2
    move = EstimatedMove(objective, method, noise, levels[:, None], seeds, rng)
    state = State(0, move.start, np.zeros_like(move.start), 0)

    calls, next_check = np.full(len(levels), np.nan), 1.0
    for iteration, is_due in _mark_due_items(range(1, iteration_count + 1)):
        state = take_step(state, move, objective.constraint)
        spent, finished = method.count_calls(iteration), iteration == iteration_count
        if iteration >= next_check or finished:
            next_check = CHECK_INTERVAL_RATIO * iteration
            is_done = objective.error(state.average).mean(axis=-1).min(axis=-1) <= accuracy
            if is_done.any():  # drop those levels; all share their random numbers, so the rest are unaffected
                calls[np.flatnonzero(np.isnan(calls))[is_done]] = spent
                x, total = (array.compress(~is_done, axis=1) for array in (state.x, state.total))
                state = state._replace(x=x, total=total)
                move.oracle.noise_level = levels[np.isnan(calls), None, None]
                finished |= bool(is_done.all())
        if is_due or finished:
            yield Cost(levels, calls.copy(), spent)
        if finished:
            return


def measure_knee(
    objective: Objective, accuracy: float, *, sphere: str = "l2", seeds: int = 16, rng: SeedLike = None
) -> Cost:
    """Measure costs over a 32-fold range of Δ, for just long enough to find the knee."""
    d = objective.dimension
    radius = bounds.smoothing_radius_for(sphere, d, accuracy, curvature=objective.curvature)
    levels = bounds.threshold(sphere, d, radius) * np.append(0, np.geomspace(1 / 16, 2, 9))
    for cost in calls_needed(
        objective, accuracy, levels, sphere=sphere, seeds=seeds, smallest_step=1, rng=rng
    ):
        if not math.isnan(cost.knee):
            return cost
    raise ValueError(f"accuracy {accuracy} shows no knee within {cost.spent} calls in dimension {d}")


class Exponent(NamedTuple):
    """A fitted exponent with its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} (95% interval {self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True, eq=False)
class KneeLaw:
    """The fit knee ∝ d^a·ε^b. Theorem 1 has a = -1/2 and b = 1; Remark 1 has b = 1/2."""

    dimensions: FloatArray  # these three hold one entry for each problem
    accuracies: FloatArray
    knees: FloatArray
    dimension_exponent: Exponent
    accuracy_exponent: Exponent


def knee_law(
    problem: Callable[[int], Objective],
    dimensions: Sequence[int] = (4, 8, 16, 32),
    accuracies: Sequence[float] = (0.08, 0.057, 0.04),
    *,
    sphere: str = "l2",
    seeds: int = 16,
    rng: SeedLike = None,
    progress: bool = True,
) -> KneeLaw:
    """Measure the knee of `problem(d)` at every d and ε, and fit its exponents by least squares.

    The defaults suit `pinball`. `create_smooth` starts nearer its minimum and, if stochastic, needs many more
    calls: try dimensions (2, 4, 8) and accuracies (0.02, 0.01, 0.005).

    Parameters
    ----------
    problem : callable
        Maps a dimension to an Objective.
    dimensions : sequence of int, default: (4, 8, 16, 32)
    accuracies : sequence of float, default: (0.08, 0.057, 0.04)
    sphere : {"l1", "l2"}, default: "l2"
    seeds : int, default: 16
    rng : int or numpy.random.Generator, optional
    progress : bool, default: True
        Whether to show a progress bar.

    Returns
    -------
    KneeLaw

    Examples
    --------
    >>> from robustviz.zeroth.objectives import pinball
    >>> law = knee_law(pinball, (2, 4), (0.15, 0.1), rng=0, progress=False)
    >>> law.knees.shape
    (4,)
    """
    from tqdm.auto import tqdm  # imported late: in Jupyter it loads the widgets

    for name, values in ("dimensions", dimensions), ("accuracies", accuracies):
        if len(set(values)) < 2:
            raise ValueError(f"{name} must hold at least two different values; got {values!r}")
    grid, generator = list(product(dimensions, accuracies)), check_rng("rng", rng)
    progress_bar = tqdm(grid, "Finding knees", disable=not progress, leave=False)
    options: dict[str, Any] = {"sphere": sphere, "seeds": seeds, "rng": generator}
    knees = np.array([measure_knee(problem(d), accuracy, **options).knee for d, accuracy in progress_bar])
    design, degrees_of_freedom = np.column_stack([np.log(grid), np.ones(len(grid))]), len(grid) - 3
    fit, (residual,), *_ = np.linalg.lstsq(design, np.log(knees))
    errors = np.sqrt(residual / degrees_of_freedom * np.diag(np.linalg.inv(design.T @ design)))
    margins = scipy.special.stdtrit(degrees_of_freedom, 0.975) * errors
    in_d, in_accuracy, _ = map(Exponent._make, np.transpose([fit, fit - margins, fit + margins]).tolist())
    all_d, all_accuracies = np.transpose(grid)
    return KneeLaw(all_d, all_accuracies, knees, in_d, in_accuracy)
