"""Descent on f_γ with estimated gradients.

The paper asks for "an accelerated batched first-order method" and names none. Our choices are projected
stochastic gradient descent with averaging, and accelerated stochastic approximation (AC-SA).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray, SeedLike
from robustviz._utils.validation import (
    check_choice,
    check_finite_array,
    check_integer,
    check_rng,
    check_scalar,
)
from robustviz.zeroth.constraints import Constraint
from robustviz.zeroth.gradient import clip_difference, two_point
from robustviz.zeroth.noise import GAUSSIAN, Noise
from robustviz.zeroth.objectives import Objective
from robustviz.zeroth.oracle import Oracle
from robustviz.zeroth.spheres import SPHERES


class State(NamedTuple):
    """The state of descent after an iteration."""

    iteration: int  # 0 at the start
    x: FloatArray
    total: FloatArray  # the weighted sum of the iterates so far
    weight: float  # the sum of their weights

    @property
    def average(self) -> FloatArray:
        """The method's answer."""
        return self.total / self.weight


def take_step(
    state: State, move: Callable[[FloatArray], FloatArray], constraint: Constraint, accelerated: bool = False
) -> State:
    """Return the state after one more iteration. The other arguments are those of `iterate_descent`.

    Plain descent steps from x_t to x_t - η·g(x_t), and answers with the mean of the iterates. Acceleration
    changes three things: iterate t has weight t, the step grows as η(t + 1)/2, and the gradient is taken
    where the answer would be if x did not move.
    """
    iteration, x, total, weight = state
    t = iteration + 1
    if accelerated:
        x = constraint.step(x, (t + 1) / 2 * move((total + t * x) / (weight + t)))
        return State(t, x, total + t * x, weight + t)
    x = constraint.step(x, move(x))
    return State(t, x, total + x, weight + 1)


def iterate_descent(
    move: Callable[[FloatArray], FloatArray], x: FloatArray, constraint: Constraint, accelerated: bool = False
) -> Iterator[State]:
    """Repeat `take_step`, for one run or many side by side. `move(x)` is the step size η times a gradient.

    Parameters
    ----------
    move : callable
        Maps points of the shape of `x` to the step to subtract from them.
    x : ndarray of shape (d, ...)
        The starting points.
    constraint : BoxConstraint, BallConstraint or SimplexConstraint
    accelerated : bool, default: False

    Yields
    ------
    State
        After every iteration, without end.

    Examples
    --------
    >>> from robustviz.zeroth.constraints import BoxConstraint
    >>> states = iterate_descent(lambda x: 0.25 * 2 * x, np.array([8.0]), BoxConstraint(-10, 10))
    >>> [next(states).x.item() for _ in range(3)]
    [4.0, 2.0, 1.0]
    """
    state = State(0, x, np.zeros_like(x), 0)
    while True:
        state = take_step(state, move, constraint, accelerated)
        yield state


@dataclass(frozen=True)
class Method:
    """The parameters of descent.

    Parameters
    ----------
    step, smoothing_radius : float or array_like
        The step size η, and γ. An array requests one run with each value.
    sphere : {"l1", "l2"}, default: "l2"
    batch : int, default: 1
        The number of estimates averaged in one iteration; each costs two oracle calls.
    accelerated : bool, default: False
    clip : float, optional
        The limit on each pair's difference of values, for heavy-tailed noise. It is not in the paper.

    Examples
    --------
    >>> Method(step=0.01, smoothing_radius=0.05, batch=4).count_calls(100)
    800
    """

    step: ArrayLike
    smoothing_radius: ArrayLike
    sphere: str = "l2"
    batch: int = 1
    accelerated: bool = False
    clip: float | None = None

    def __post_init__(self) -> None:
        for name in ("step", "smoothing_radius"):
            if (check_finite_array(name, getattr(self, name)) <= 0).any():
                raise ValueError(f"{name} must be above 0; got {getattr(self, name)!r}")
        check_choice("sphere", self.sphere, SPHERES)
        check_integer("batch", self.batch, 1)
        if self.clip is not None:
            check_scalar("clip", self.clip, 0, strict=True)

    def count_calls(self, iteration_count: int) -> int:
        """Return the number of oracle calls in `iteration_count` iterations."""
        return 2 * self.batch * iteration_count


class EstimatedMove:
    """x ↦ η times the mean of a batch of two-point estimates at x. The arguments are those of `descend`."""

    def __init__(
        self,
        objective: Objective,
        method: Method,
        noise: Noise,
        noise_level: ArrayLike,
        seeds: int,
        rng: SeedLike,
    ) -> None:
        if (check_finite_array("noise_level", noise_level) < 0).any():
            raise ValueError(f"noise_level must be at least 0; got {noise_level!r}")
        arrays = [np.asarray(value, float) for value in (noise_level, method.step, method.smoothing_radius)]
        settings = np.broadcast_shapes(*(value.shape for value in arrays))
        level, step, radius = (value[..., None] if value.ndim else float(value) for value in arrays)
        seeds, batch = check_integer("seeds", seeds, 1), int(method.batch)
        direction_rng, noise_rng = check_rng("rng", rng).spawn(2)
        self.start = np.multiply.outer(objective.start, np.ones((*settings, seeds)))
        self.oracle = Oracle(objective, noise, level, radius, noise_rng)
        self._sphere, self._clip, self._weight = SPHERES[method.sphere], method.clip, step / batch
        shape = (objective.dimension, batch, *(1 for _ in settings), seeds)
        self._directions = pairwise(self._sphere.iterate_samples(direction_rng, *shape))

    def __call__(self, x: FloatArray) -> FloatArray:
        previous_e, e = next(self._directions)
        values = clip_difference(self.oracle(x[:, None], e, previous_e), self._clip)
        # The estimate is linear in the values, and scaling those is d times cheaper than scaling it.
        moves = two_point(self._weight * values, e, self.oracle.smoothing_radius, self._sphere)
        return moves.sum(axis=1) if e.shape[1] > 1 else moves[:, 0]


def descend(
    objective: Objective,
    method: Method,
    *,
    noise: Noise = GAUSSIAN,
    noise_level: ArrayLike = 0.0,
    seeds: int = 1,
    rng: SeedLike = None,
) -> Iterator[State]:
    """Yield the state after every iteration, without end. Its points have shape (d, *settings, seeds).

    `settings` is the shape to which the noise level, the step and the smoothing radius broadcast. All the
    settings of one seed see the same random numbers, so their differences have low variance.

    Parameters
    ----------
    objective : Objective
    method : Method
    noise : Noise, default: GAUSSIAN
    noise_level : float or array_like, default: 0
        Δ. An array requests one run with each value.
    seeds : int, default: 1
        The number of independent runs of each setting.
    rng : int or numpy.random.Generator, optional

    Yields
    ------
    State

    Examples
    --------
    >>> from robustviz.zeroth.objectives import pinball
    >>> next(descend(pinball(4), Method(0.01, 0.05), noise_level=[0, 0.01, 0.1], seeds=8)).x.shape
    (4, 3, 8)
    """
    move = EstimatedMove(objective, method, noise, noise_level, seeds, rng)
    return iterate_descent(move, move.start, objective.constraint, method.accelerated)
