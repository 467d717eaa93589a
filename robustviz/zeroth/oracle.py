"""Definition 1's oracle for a test problem, f(x, ξ) + δ, and gradient estimates sampled from it."""

from dataclasses import dataclass, field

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
from robustviz.zeroth.gradient import create_pair, one_point, two_point
from robustviz.zeroth.noise import GAUSSIAN, Noise, Query
from robustviz.zeroth.objectives import Objective
from robustviz.zeroth.spheres import SPHERES


@dataclass
class Oracle:
    """Measures f at x ± γe. The two calls share ξ, and get their own δ₁ and δ₂."""

    objective: Objective
    noise: Noise
    noise_level: float | FloatArray
    smoothing_radius: float | FloatArray
    rng: np.random.Generator
    # Reused between calls: a large new array for each call would cost page faults.
    _points_by_shape: dict[object, FloatArray] = field(default_factory=dict, init=False, repr=False)

    def __call__(self, x: FloatArray, e: FloatArray, previous_e: FloatArray) -> FloatArray:
        objective, rng, buffers, shapes = self.objective, self.rng, self._points_by_shape, (x.shape, e.shape)
        points = buffers[shapes] = create_pair(x, e, self.smoothing_radius, buffers.get(shapes))
        values = objective.f(points)
        if objective.xi_std:
            xi = rng.normal(0, objective.xi_std, e.shape)
            values += np.einsum("i...,i...->...", xi[:, None], points)
        permitted = objective, self.noise_level, self.smoothing_radius, rng, (2, *e.shape[1:]), x, previous_e
        return values + self.noise.draw(Query(*permitted, e, points, values))


@dataclass(frozen=True, eq=False)
class EstimateSample:
    """Independent estimates of ∇f_γ, with their inputs. The last axis counts the estimates."""

    e: FloatArray  # (d, size)
    points: FloatArray  # (d, 2, size): x + γe and x - γe
    values: FloatArray  # (2, size): the oracle's values
    two_point: FloatArray  # (d, size)
    one_point: FloatArray  # (d, size), from the first call alone


def sample_estimates(
    objective: Objective,
    x: ArrayLike,
    *,
    size: int,
    smoothing_radius: float,
    sphere: str = "l2",
    noise: Noise = GAUSSIAN,
    noise_level: float = 0.0,
    rng: SeedLike = None,
) -> EstimateSample:
    """Draw `size` independent estimates of ∇f_γ(x).

    Parameters
    ----------
    objective : Objective
    x : array_like of shape (d,) or (d, size)
        One point, or a point for each estimate.
    size : int
    smoothing_radius : float
        γ.
    sphere : {"l1", "l2"}, default: "l2"
    noise : Noise, default: GAUSSIAN
    noise_level : float, default: 0
        Δ.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    EstimateSample

    Examples
    --------
    >>> from robustviz.zeroth.objectives import create_linear
    >>> sample = sample_estimates(create_linear([3, 4]), [0, 0], size=9000, smoothing_radius=0.1, rng=0)
    >>> sample.two_point.mean(axis=1).round()
    array([3., 4.])
    """
    d, size = objective.dimension, check_integer("size", size, 1)
    center = check_finite_array("x", x)
    if center.shape not in ((d,), (d, size)):
        raise ValueError(f"x must have shape ({d},) or ({d}, {size}); got {center.shape}")
    center = center.reshape(d, -1)
    radius = check_scalar("smoothing_radius", smoothing_radius, 0, strict=True)
    scheme = check_choice("sphere", sphere, SPHERES)
    direction_rng, noise_rng = check_rng("rng", rng).spawn(2)
    e = scheme.sample(direction_rng, d, size)
    oracle = Oracle(objective, noise, check_scalar("noise_level", noise_level, 0), radius, noise_rng)
    values = oracle(center, e, np.roll(e, 1, axis=1))
    estimates = two_point(values, e, radius, scheme), one_point(values[0], e, radius, scheme)
    return EstimateSample(e, create_pair(center, e, radius), values, *estimates)
