"""Resolve the argument `metric`.

Most metrics order distances exactly as a norm does after a change of coordinates, and reach the backends in
that form. Any other metric is evaluated pair by pair.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy  # scipy.spatial then loads on first use: it is slow to import, and a line never needs it

from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_choice

type MetricLike = str | Callable[[FloatArray, FloatArray], float]

MIN_DISTANCE = -1e-12  # 1 - cos can round to below 0
MAX_DISTANCE = 1e300  # a tolerance needs a finite distance
MAX_UNSCALED_EXPONENT = 300  # of 2; the squares of coordinates beyond it would overflow or underflow
UNIT_NORM_TOLERANCE = 1e-5  # accepts unit vectors that were stored in single precision
NORM_NAMES = "euclidean", "cityblock", "chebyshev"
PAIRWISE_NAMES = (
    "braycurtis", "canberra", "dice", "hamming", "jaccard", "jensenshannon", "matching", "rogerstanimoto",
    "russellrao", "sokalsneath", "yule",
)  # fmt: skip


def _compute_distances(
    queries: FloatArray, samples: FloatArray, metric: MetricLike = "euclidean"
) -> FloatArray:
    if queries.shape[1] == 1 and metric in NORM_NAMES:
        return np.abs(queries - samples.T)
    return scipy.spatial.distance.cdist(queries, samples, metric)


@dataclass(frozen=True)
class Metric:
    """Distances between rows transformed by `embed`, to be compared with `transform_radius(radius)`."""

    compute_distances: Callable[[FloatArray, FloatArray], FloatArray] = _compute_distances
    norm_order: float | None = 2  # the p of the L-p norm that `compute_distances` is, if it is one
    embed: Callable[[str, FloatArray], FloatArray] = lambda name, rows: rows
    transform_radius: Callable[[float], float] = float


def resolve_metric(metric: MetricLike, X: FloatArray) -> Metric:
    """Return the `Metric` for a name or a function. Any parameters are estimated once, from X."""
    if callable(metric):
        return _create_pairwise(lambda a, b: _check_distance(metric(a, b)), X)
    return check_choice("metric (unless a function of two points)", metric, _FACTORIES)(X)


def _check_distance(distance: object) -> float:
    array = np.asarray(distance, dtype=float)  # on a line, abs(a - b) has shape (1,)
    if array.size != 1:
        raise ValueError(f"metric must give one number for two points, but gave {distance!r}")
    return array.item()


def _create_pairwise(metric: MetricLike, X: FloatArray) -> Metric:
    def compute_distances(queries: FloatArray, samples: FloatArray) -> FloatArray:
        distances = _compute_distances(queries, samples, metric)
        if not distances.min() > MIN_DISTANCE:
            raise ValueError(f"metric must give distances of at least 0, but gave {distances.min()}")
        return distances.clip(0, MAX_DISTANCE, out=distances)

    return Metric(compute_distances, norm_order=None)


def _create_euclidean(X: FloatArray) -> Metric:
    exponent = math.frexp(max(X.max(), -X.min()))[1]
    if abs(exponent) < MAX_UNSCALED_EXPONENT:
        return Metric()
    factor = 2.0 ** min(400 - exponent, 1000)  # scaling by a power of two is exact
    return Metric(embed=lambda name, rows: rows * factor, transform_radius=lambda radius: radius * factor)


def _create_squared_euclidean(X: FloatArray) -> Metric:
    euclidean = _create_euclidean(X)
    return replace(euclidean, transform_radius=lambda radius: euclidean.transform_radius(math.sqrt(radius)))


def _create_standardized(X: FloatArray) -> Metric:
    if not np.ptp(X, axis=0).all():
        raise ValueError("metric 'seuclidean' needs every column of X to vary")
    deviations = X.std(axis=0, ddof=1)
    return Metric(embed=lambda name, rows: rows / deviations)


def _create_mahalanobis(X: FloatArray) -> Metric:
    mean = X.mean(axis=0)
    if not np.ptp(X, axis=0).all() or np.linalg.matrix_rank((X - mean) / X.std(axis=0)) < X.shape[1]:
        raise ValueError("metric 'mahalanobis' needs the covariance of X to be invertible")
    whitening = np.linalg.inv(np.linalg.cholesky(np.atleast_2d(np.cov(X.T))))
    return Metric(embed=lambda name, rows: np.einsum("ij,kj->ik", rows - mean, whitening))


def _normalize_rows(name: str, rows: FloatArray) -> FloatArray:
    norms = np.hypot.reduce(rows, axis=1, keepdims=True, initial=0)
    if not norms.all():
        raise ValueError(f"{name} has a zero or constant row, which has no direction under this metric")
    return rows / norms


def _standardize_rows(name: str, rows: FloatArray) -> FloatArray:
    shifted = rows - rows[:, :1]  # so that a constant row becomes exactly zero
    return _normalize_rows(name, shifted - shifted.mean(axis=1, keepdims=True))


def _check_unit_vectors(name: str, rows: FloatArray) -> FloatArray:
    if rows.shape[1] < 2 or (abs(np.linalg.norm(rows, axis=1) - 1) > UNIT_NORM_TOLERANCE).any():
        raise ValueError(f"with metric 'geodesic', each row of {name} must be a unit vector, such as (0, 1)")
    return _normalize_rows(name, rows)


# Angles and cosine distances are increasing functions of the chord between unit vectors.
_GEODESIC = Metric(
    embed=_check_unit_vectors, transform_radius=lambda angle: 2 * math.sin(min(angle, math.pi) / 2)
)
_COSINE = Metric(embed=_normalize_rows, transform_radius=lambda distance: math.sqrt(2 * distance))
_FACTORIES: dict[str, Callable[[FloatArray], Metric]] = {
    "euclidean": _create_euclidean,
    "cityblock": lambda X: Metric(partial(_compute_distances, metric="cityblock"), norm_order=1),
    "chebyshev": lambda X: Metric(partial(_compute_distances, metric="chebyshev"), norm_order=math.inf),
    "geodesic": lambda X: _GEODESIC,
    "minkowski": _create_euclidean,  # scipy's default is p = 2
    "sqeuclidean": _create_squared_euclidean,
    "seuclidean": _create_standardized,
    "mahalanobis": _create_mahalanobis,
    "cosine": lambda X: _COSINE,
    "correlation": lambda X: replace(_COSINE, embed=_standardize_rows),
} | {name: partial(_create_pairwise, name) for name in PAIRWISE_NAMES}
