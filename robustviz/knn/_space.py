"""Validate the samples and sort them canonically, so that no result depends on the order of the rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray, IndexArray
from robustviz._utils.validation import check_finite_array
from robustviz.knn._metrics import Metric, MetricLike, resolve_metric
from robustviz.knn.ties import EPSILON, expand_radius

MAX_COORDINATE = 1e150  # the squares of larger ones overflow
MAX_REFERENCE_COUNT = 33  # points against which centrality is measured where there is no norm, and so no mean


@dataclass(frozen=True)
class Space:
    """The sample points in lexicographic order, in the coordinates that their metric uses."""

    points: FloatArray  # (n, d)
    rows: IndexArray  # the row of X that each point came from
    metric: Metric
    column_errors: FloatArray  # relative; 0 for a column of integers, which were never rounded
    column_names: tuple[object, ...]  # empty unless X is a DataFrame

    @property
    def is_line(self) -> bool:
        return self.points.shape[1] == 1 and self.metric.norm_order is not None

    def embed_queries(self, at: ArrayLike) -> FloatArray:
        """Validate the points `at`, and return them as rows in the coordinates of `points`."""
        names, d = tuple(getattr(at, "columns", ())), self.points.shape[1]
        if self.column_names and names and names != self.column_names:
            raise ValueError(
                f"at must have the columns of X in their order, {self.column_names}; got {names}"
            )
        queries = check_finite_array("at", at)
        if queries.ndim < 2 and (d == 1 or queries.size == d):
            queries = queries.reshape(-1, d)
        if queries.shape[1:] != (d,):
            raise ValueError(f"at must have shape (m, {d}), to match X; got {queries.shape}")
        queries = self.metric.embed("at", queries)
        if self.metric.norm_order == 2 and np.abs(queries).max(initial=0) > MAX_COORDINATE:
            raise ValueError("at is too far from X for squared distances to fit in a float")
        return queries

    def compute_rounding(self, queries: FloatArray) -> FloatArray:
        """Return the error that rounding of the coordinates can cause in a distance from each query."""
        return np.dot(np.abs(queries), self.column_errors)

    def restore_order(self, values: FloatArray) -> FloatArray:
        """Reorder one value per point into the order of the rows of X."""
        result = np.empty_like(values)
        result[self.rows] = values
        return result

    def find_most_central(self, indices: IndexArray) -> int:
        """Return the first position in `indices` whose point is nearest to the centre of all of them."""
        if len(indices) == 1:
            return 0
        points = self.points[indices]
        if self.metric.norm_order:
            offsets = points - points[0]
            distances = self.metric.compute_distances(offsets.mean(axis=0)[None], offsets)[0]
        else:
            references = np.linspace(0, len(points) - 1, min(len(points), MAX_REFERENCE_COUNT)).round()
            distances = self.metric.compute_distances(points, points[references.astype(int)])
            distances = np.hypot.reduce(distances, axis=1)
        nearest = distances.argmin()
        limit = expand_radius(distances[nearest], self.compute_rounding(points[nearest]))
        return int((distances <= limit).argmax())


def create_space(X: ArrayLike, metric: MetricLike, name: str, values: ArrayLike) -> tuple[Space, FloatArray]:
    """Return the `Space` of X, and the argument `values`, called `name` in messages, in its order."""
    points = check_finite_array("X", X)
    if points.ndim not in (1, 2) or not points.size:
        raise ValueError(f"X must have shape (n,) or (n, d) and not be empty; got {points.shape}")
    points, values = points.reshape(len(points), -1), check_finite_array(name, values)
    if values.shape != (len(points),):
        raise ValueError(f"{name} must have shape ({len(points)},), one per row of X; got {values.shape}")
    rows = _argsort_rows(points, values)
    points = points.take(rows, axis=0)
    resolved = resolve_metric(metric, points)
    points = resolved.embed("X", points)
    errors = np.full(points.shape[1], 2 * EPSILON if resolved.norm_order else 0.0)
    for column in np.flatnonzero(points[0] % 1 == 0):
        errors[column] *= (points[:, column] != np.rint(points[:, column])).any()
    return Space(points, rows, resolved, errors, tuple(getattr(X, "columns", ()))), values[rows]


def _argsort_rows(points: FloatArray, values: FloatArray) -> IndexArray:
    """Return the lexicographic order of `points`, with duplicates in decreasing order of `values`."""
    column = points[:, 0]
    if (column[1:] > column[:-1]).all():
        return np.arange(len(column))
    order = column.argsort()
    column = column[order]
    return order if (column[1:] > column[:-1]).all() else np.lexsort((-values, *points.T[::-1]))
