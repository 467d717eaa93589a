"""Estimates of ∇f_γ from values of f alone: equations (3) and (5)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray, SeedLike
from robustviz._utils.validation import check_choice, check_integer, check_rng, check_scalar
from robustviz.zeroth.blackbox import BlackBox, check_point
from robustviz.zeroth.spheres import SPHERES, Sphere


def create_pair(
    x: FloatArray, e: FloatArray, smoothing_radius: float | FloatArray, out: FloatArray | None = None
) -> FloatArray:
    """Return the two points to measure, x + γe and x - γe, with shape (d, 2, ...); in `out` if given."""
    offset = smoothing_radius * e
    points = np.empty((len(x), 2, *np.broadcast(x, offset).shape[1:])) if out is None else out
    np.add(x, offset, out=points[:, 0])
    np.subtract(x, offset, out=points[:, 1])
    return points


def two_point(
    values: FloatArray, e: FloatArray, smoothing_radius: float | FloatArray, sphere: Sphere
) -> FloatArray:
    """g = d/(2γ) · (f(x + γe) - f(x - γe)) · v, where v = sign(e) for L1 and v = e for L2.

    >>> two_point(np.array([1.5, 1.0]), np.array([0.6, -0.8]), 0.5, SPHERES["l2"])
    array([ 0.6, -0.8])
    """
    return len(e) / (2 * smoothing_radius) * (values[0] - values[1]) * sphere.compute_normal(e)


def clip_difference(values: FloatArray, limit: float | None) -> FloatArray:
    """Move the first value of each pair to within `limit` of the second, unless `limit` is None.

    >>> clip_difference(np.array([[9.0, 1.25], [1.0, 1.0]]), 0.5)
    array([[1.5 , 1.25],
           [1.  , 1.  ]])
    """
    if limit is None:
        return values
    return np.array([values[1] + (values[0] - values[1]).clip(-limit, limit), values[1]])


def one_point(
    value: FloatArray, e: FloatArray, smoothing_radius: float | FloatArray, sphere: Sphere
) -> FloatArray:
    """g = d/γ · f(x + γe) · v (Section 4). It has the same mean, but the value of f acts as noise.

    >>> one_point(np.array(1.5), np.array([0.6, -0.8]), 0.5, SPHERES["l2"])
    array([ 3.6, -4.8])
    """
    return len(e) / smoothing_radius * value * sphere.compute_normal(e)


def estimate_gradient(
    f: Callable[[FloatArray], ArrayLike],
    x: ArrayLike,
    *,
    smoothing_radius: float,
    sphere: str = "l2",
    size: int = 1,
    rng: SeedLike = None,
    vectorized: bool = False,
) -> FloatArray:
    """Return `size` independent two-point estimates of ∇f_γ(x).

    Parameters
    ----------
    f : callable
        `f(x) -> float`. Each estimate costs two calls.
    x : array_like of shape (d,)
    smoothing_radius : float
        γ.
    sphere : {"l1", "l2"}, default: "l2"
    size : int, default: 1
    rng : int or numpy.random.Generator, optional
    vectorized : bool, default: False
        Whether to call f once, on an array of shape (d, 2·size), for one value per column.

    Returns
    -------
    ndarray of shape (size, d)

    Examples
    --------
    >>> estimates = estimate_gradient(lambda x: x @ x, [1, -2], smoothing_radius=0.1, size=4000, rng=0)
    >>> estimates.mean(axis=0).round()
    array([ 2., -4.])
    """
    center = check_point("x", x)
    radius = check_scalar("smoothing_radius", smoothing_radius, 0, strict=True)
    scheme = check_choice("sphere", sphere, SPHERES)
    e = scheme.sample(check_rng("rng", rng), len(center), check_integer("size", size, 1))
    points = create_pair(center[:, None], e, radius).reshape(len(center), -1)
    values = BlackBox(f, vectorized=vectorized)(points)
    if not np.isfinite(values).all():
        index = np.isfinite(values).argmin()
        raise ValueError(f"f returned {values[index]} at x = {points[:, index]}; expected a finite number")
    return two_point(values.reshape(2, -1), e, radius, scheme).T
