"""Convex test problems whose minimum, and mostly whose smoothing f_γ, are known exactly.

Each has its minimiser at the origin and starts one unit away, in a box centred on the start. A minimiser
at the centre of the box would favour the method, since pure noise averages to the centre.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_choice, check_finite_array, check_integer, check_scalar
from robustviz.zeroth.constraints import BallConstraint, BoxConstraint, Constraint, SimplexConstraint
from robustviz.zeroth.spheres import L2, SPHERES

type SmoothedFunction = Callable[[FloatArray, float, str], FloatArray]  # (x, smoothing_radius, sphere)


@dataclass(frozen=True, eq=False)
class Objective:
    """Problem (1): minimise f(x) = E f(x, ξ) over `constraint`. Every x has shape (d, ...)."""

    name: str
    f: Callable[[FloatArray], FloatArray] = field(repr=False)
    start: FloatArray
    minimizer: FloatArray
    constraint: Constraint
    smoothed: SmoothedFunction | None = field(default=None, repr=False)  # exact f_γ
    smoothed_gradient: SmoothedFunction | None = field(default=None, repr=False)  # exact ∇f_γ
    lipschitz: float = 1.0  # M, in the Euclidean norm
    curvature: float | None = None  # L of Assumption 3; None if f has a kink
    xi_std: float = 0.0  # f(x, ξ) = f(x) + ⟨ξ, x⟩, with independent normal ξᵢ of this size

    @property
    def dimension(self) -> int:
        """d."""
        return len(self.start)

    @cached_property
    def minimum(self) -> float:
        """f*."""
        return float(self.f(self.minimizer))

    @cached_property
    def heading(self) -> FloatArray:
        """The unit vector from the start towards the minimiser."""
        return (self.minimizer - self.start) / np.linalg.norm(self.minimizer - self.start)

    def error(self, x: FloatArray) -> FloatArray:
        """f(x) - f*."""
        return self.f(x) - self.minimum


def compute_dot(vector: FloatArray, x: FloatArray) -> FloatArray:
    """⟨vector, x⟩ for every point of a batch x."""
    return vector.dot(x.reshape(len(vector), -1)).reshape(x.shape[1:])


def pinball(dimension: int, *, slope: float = 1 / 3) -> Objective:
    """f(x) = Σ max(xᵢ, -xᵢ/3) / √d, started on its shallow side.

    The kink is asymmetric, so smoothing displaces the minimiser and a large γ causes bias.

    Parameters
    ----------
    dimension : int
    slope : float, default: 1/3
        Of the shallow side, from 0 to 1.

    Returns
    -------
    Objective

    Examples
    --------
    >>> pinball(4).f(np.array([1.0, 0.0, -3.0, 0.0])).round(9).item()
    1.0
    """
    d = check_integer("dimension", dimension, 1)
    right, left = 1 / math.sqrt(d), check_scalar("slope", slope, 0, 1) / math.sqrt(d)
    linear_weights, absolute_weights = np.full(d, (right - left) / 2), np.full(d, (right + left) / 2)

    def evaluate(x: FloatArray) -> FloatArray:  # max(a, b) = (a + b + |a - b|)/2
        return compute_dot(linear_weights, x) + compute_dot(absolute_weights, np.abs(x))

    return _create_in_box("pinball", d, evaluate, *_create_smoothed_hinges(power=1, right=right, left=left))


def create_smooth(dimension: int, *, stochastic: bool = False) -> Objective:
    """f(x) = Σ (max(xᵢ, 0)² + min(xᵢ, 0)²/4) / 2, whose gradient is 1-Lipschitz.

    With `stochastic`, both calls of a pair add the same ⟨ξ, x⟩ with ξ ~ N(0, I/d). That keeps the signal
    in the estimate of size 1 near the minimiser, which Remark 1's threshold √(ε/d) needs.

    Parameters
    ----------
    dimension : int
    stochastic : bool, default: False

    Returns
    -------
    Objective

    Examples
    --------
    >>> float(create_smooth(2).f(np.array([1.0, -2.0])))
    1.0
    """
    d = check_integer("dimension", dimension, 1)
    half = np.full(d, 0.5)
    smoothed = _create_smoothed_hinges(power=2, right=1 / 2, left=1 / 8)
    objective = _create_in_box(
        "smooth", d, lambda x: compute_dot(half, np.maximum(x, -0.5 * x) ** 2), *smoothed
    )
    return replace(objective, curvature=1.0, xi_std=1 / math.sqrt(d) if stochastic else 0.0)


def create_cone(dimension: int) -> Objective:
    """f(x) = ‖x‖₂. It is symmetric, so no γ, however large, displaces the minimiser."""
    return _create_in_box("cone", check_integer("dimension", dimension, 1), L2.norm)


def create_linear(slope: ArrayLike) -> Objective:
    """f(x) = ⟨slope, x⟩ on the unit ball. Here f_γ = f, and the estimate's moments are known exactly.

    Parameters
    ----------
    slope : array_like of shape (d,)

    Returns
    -------
    Objective

    Examples
    --------
    >>> create_linear([3, 4]).minimum
    -5.0
    """
    a = check_finite_array("slope", slope)
    if a.ndim != 1 or not a.any():
        raise ValueError(f"slope must be a non-zero vector; got {slope!r}")
    length = float(np.linalg.norm(a))
    return Objective(
        "linear",
        lambda x: compute_dot(a, x),
        start=np.zeros(len(a)),
        minimizer=-a / length,
        constraint=BallConstraint(1.0),
        smoothed=lambda x, smoothing_radius, sphere: compute_dot(a, x),
        smoothed_gradient=lambda x, smoothing_radius, sphere: (a + np.zeros_like(x.T)).T,
        lipschitz=length,
    )


def move_to_ball(objective: Objective) -> Objective:
    """Move a problem from its box into a unit ball centred on a start 0.8 from the minimiser."""
    start = 0.8 * objective.start
    return replace(objective, start=start, constraint=BallConstraint(1.0, center=float(start[0])))


def move_to_simplex(objective: Objective) -> Objective:
    """Shift a problem so that its minimiser is near a corner of the simplex; start at the centre."""
    d = check_integer("dimension", objective.dimension, 2)
    center = np.full(d, 1 / d)
    minimizer = 0.2 * center + 0.8 * np.eye(1, d)[0]

    def shift(function: Callable[..., FloatArray]) -> Callable[..., FloatArray]:
        return lambda x, *smoothing: function((x.T - minimizer).T, *smoothing)

    return replace(
        objective,
        f=shift(objective.f),
        smoothed=objective.smoothed and shift(objective.smoothed),
        smoothed_gradient=objective.smoothed_gradient and shift(objective.smoothed_gradient),
        start=center,
        minimizer=minimizer,
        constraint=SimplexConstraint(),
    )


def _create_in_box(
    name: str,
    d: int,
    f: Callable[[FloatArray], FloatArray],
    value: SmoothedFunction | None = None,
    gradient: SmoothedFunction | None = None,
) -> Objective:
    unit = 1 / math.sqrt(d)
    return Objective(name, f, np.full(d, -unit), np.zeros(d), BoxConstraint(-3 * unit, unit), value, gradient)


def _create_smoothed_hinges(
    power: int, right: float, left: float
) -> tuple[SmoothedFunction, SmoothedFunction]:
    """Return f_γ and ∇f_γ for f(x) = Σ right·(xᵢ)₊^power + left·(-xᵢ)₊^power."""

    def compute_value(x: FloatArray, smoothing_radius: float, sphere: str) -> FloatArray:
        above, below = (_compute_mean_hinge(side, power, smoothing_radius, sphere) for side in (x, -x))
        return (right * above + left * below).sum(axis=0)

    def compute_gradient(x: FloatArray, smoothing_radius: float, sphere: str) -> FloatArray:
        above, below = (_compute_mean_hinge(side, power - 1, smoothing_radius, sphere) for side in (x, -x))
        return power * (right * above - left * below)

    return compute_value, compute_gradient


def _compute_mean_hinge(x: FloatArray, power: int, smoothing_radius: float, sphere: str) -> FloatArray:
    """E (xᵢ + γẽᵢ)₊^power. For xᵢ > 0 this is the whole moment less the part beyond the kink."""
    d, ball = len(x), check_choice("sphere", sphere, SPHERES)
    radius = check_scalar("smoothing_radius", smoothing_radius, 0, strict=True)
    tail = radius**power * ball.ball_tail(d, np.minimum(np.abs(x) / radius, 1), power)
    moment = x**power + (power == 2) * radius**2 * ball.ball_square(d) / d
    return np.where(x > 0, moment - (-1) ** power * tail, tail)
