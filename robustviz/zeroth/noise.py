"""Noise models: what the oracle adds, δ₁ and δ₂, to the two values of a pair.

Assumption 4 asks that E δ² ≤ Δ² and that δ₁ and δ₂ be independent of the fresh direction e. The noise need
not be centred or even random, and may depend on the whole past. It may not depend on the points
x ± γe, because they reveal e.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_scalar
from robustviz.zeroth.objectives import Objective, compute_dot


class Query(NamedTuple):
    """Everything that a noise model can depend on. The last three fields are forbidden by Assumption 4."""

    objective: Objective
    level: float | FloatArray  # Δ
    smoothing_radius: float | FloatArray
    rng: np.random.Generator
    pair_shape: tuple[int, ...]  # (2, ...): one independent draw for each call
    x: FloatArray
    previous_e: FloatArray
    e: FloatArray
    points: FloatArray  # x ± γe, shape (d, 2, ...)
    values: FloatArray  # f at the points, shape (2, ...)


@dataclass(frozen=True)
class Noise:
    """A rule for (δ₁, δ₂), stacked on the first axis."""

    name: str
    draw: Callable[[Query], FloatArray] = field(repr=False)
    obeys_assumption_4: bool
    difference_square: float = 4.0  # E(δ₁ - δ₂)²/Δ² if it obeys; otherwise an upper bound, or infinity


def _stack_opposite(query: Query, sign: FloatArray) -> FloatArray:
    return np.array([query.level * sign, -query.level * sign])


def _project_on_path(query: Query) -> FloatArray:
    """Return the coordinate of each queried point on the line from the start to the minimiser."""
    heading = query.objective.heading
    return compute_dot(heading, query.points) - heading @ query.objective.start


def _draw_spikes(query: Query) -> FloatArray:
    """±10Δ on one call in a hundred, so that E δ² = Δ² although δ is not bounded by Δ."""
    uniform = query.rng.random(query.pair_shape)
    return query.level * np.where(uniform < 0.01, np.copysign(10, uniform - 0.005), 0)


def _draw_from_history(query: Query) -> FloatArray:
    """Opposite signs, chosen from the current point and the previous direction."""
    alignment = ((query.x.T - query.objective.minimizer).T * query.previous_e).sum(axis=0)
    return _stack_opposite(query, np.copysign(1, -alignment))


def _draw_from_direction(query: Query) -> FloatArray:
    """Opposite signs, chosen from the current direction so that f seems to rise towards the minimiser."""
    return _stack_opposite(query, np.sign(compute_dot(query.objective.heading, query.e)))


def _compute_ripple(query: Query) -> FloatArray:
    """Δ·sin(√d·s/γ) at distance s along the path: its period is too long for the ball to average out."""
    return query.level * np.sin(math.sqrt(len(query.x)) * _project_on_path(query) / query.smoothing_radius)


def _compute_rounding_error(query: Query) -> FloatArray:
    """The error of rounding f to a multiple of 2Δ."""
    spacing = np.maximum(2 * query.level, 1e-100)
    return np.rint(query.values / spacing) * spacing - query.values


def _draw_heavy_tailed(query: Query) -> FloatArray:
    """Δ times a Cauchy variable, which is symmetric but has no mean and no variance."""
    return query.level * query.rng.standard_cauchy(query.pair_shape)


def create_step_noise(position: float = 0.1) -> Noise:
    """Step-function noise: δ = -Δ before the jump, and +Δ beyond it.

    Parameters
    ----------
    position : float, default: 0.1
        The distance of the jump from the start, along the line to the minimiser.

    Returns
    -------
    Noise

    Examples
    --------
    >>> create_step_noise(0.3).obeys_assumption_4
    False
    """
    position = check_scalar("position", position)
    return Noise("step", lambda query: query.level * np.sign(_project_on_path(query) - position), False)


GAUSSIAN = Noise("gaussian", lambda query: query.level * query.rng.standard_normal(query.pair_shape), True, 2)

NOISES = {
    noise.name: noise
    for noise in (
        Noise("none", lambda query: np.zeros(query.pair_shape), True, 0),
        GAUSSIAN,
        Noise("constant", lambda query: _stack_opposite(query, np.ones(query.pair_shape[1:])), True),
        Noise("history", _draw_from_history, True),
        Noise("spikes", _draw_spikes, True, 2),
        Noise("heavy_tailed", _draw_heavy_tailed, False, math.inf),
        create_step_noise(),
        Noise("ripple", _compute_ripple, False),
        Noise("rounding", _compute_rounding_error, False),
        Noise("peeking", _draw_from_direction, False),
    )
}
