"""The plain and the robust maximiser of the kNN estimate (Sections 4 and 5)."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_integer, check_scalar
from robustviz.knn._backends import compute_ball_minima, find_maximizers
from robustviz.knn._metrics import MetricLike
from robustviz.knn._space import create_space


@dataclass(frozen=True)
class Optimum:
    """The result of `maximize`.

    Attributes
    ----------
    index : int
        The row of X that was selected.
    x : float or ndarray of shape (d,)
        The point X[index].
    value : float
        Its estimated worst-case value.
    """

    index: int
    x: float | FloatArray = field(compare=False)
    value: float


def worst_case(
    X: ArrayLike,
    values: ArrayLike,
    radius: float,
    metric: MetricLike = "euclidean",
    *,
    at: ArrayLike | None = None,
) -> FloatArray:
    """Return the lowest value that an adversary can reach by perturbing each point by at most ε.

        v^ε(x) = min { v_j : ρ(x, X_j) ≤ ε }

    Parameters
    ----------
    X, metric, at
        As for `regress`.
    values : array_like of shape (n,)
        The value v_j at each sample.
    radius : float
        ε. The ball is closed, and includes a point that misses it only by rounding.

    Returns
    -------
    ndarray of shape (m,)
        NaN where a ball contains no sample.

    Examples
    --------
    >>> worst_case([0.1, 0.2, 0.3, 0.4], [5, 9, 7, 1], radius=0.1)
    array([5., 5., 1., 1.])
    """
    space, values = create_space(X, metric, "values", values)
    radius = space.metric.transform_radius(check_scalar("radius", radius, 0))
    if at is None:
        # A sample is in its own ball, even under a metric that rounds ρ(x, x) to more than 0.
        minima = compute_ball_minima(space, values, radius, space.points)
        return space.restore_order(np.minimum(values, minima))
    minima = compute_ball_minima(space, values, radius, space.embed_queries(at))
    return np.where(minima < np.inf, minima, np.nan)


def maximize(
    X: ArrayLike, y: ArrayLike, k: int, radius: float = 0.0, metric: MetricLike = "euclidean"
) -> Optimum:
    """Select the sample whose lowest kNN estimate within distance ε is highest.

        x̂ = argmax over X_i of  min { f̂(X_j) : ρ(X_i, X_j) ≤ ε }

    This is the argmax of `worst_case(X, regress(X, y, k), radius)`. Several samples usually tie, and the
    most central of them is selected.

    Parameters
    ----------
    X, y, k, metric
        As for `regress`.
    radius : float, default: 0
        ε. Radius 0 gives the plain rule of Section 4, the argmax of f̂.

    Returns
    -------
    Optimum

    Examples
    --------
    >>> X, y = range(7), [0, 9, 0, 5, 5, 5, 0]
    >>> maximize(X, y, k=1)
    Optimum(index=1, x=1.0, value=9.0)
    >>> maximize(X, y, k=1, radius=1)
    Optimum(index=4, x=4.0, value=5.0)
    """
    space, y = create_space(X, metric, "y", y)
    k = check_integer("k", k, 1, len(y))
    radius = space.metric.transform_radius(check_scalar("radius", radius, 0))
    maximizers, values = find_maximizers(space, y, k, radius)
    position = space.find_most_central(maximizers)
    index = int(space.rows[maximizers[position]])
    x = np.asarray(X, dtype=float)[index]
    return Optimum(index, x.copy() if x.ndim else float(x), float(values[position]))
