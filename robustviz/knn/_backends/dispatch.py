"""Select the fastest backend for a computation. All backends return the same values."""

from dataclasses import replace
from types import ModuleType

import numpy as np

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.knn._backends import brute_force, kd_tree, sorted_line
from robustviz.knn._space import Space
from robustviz.knn.ties import EPSILON

MAX_SUMMAND, RESCALE_FACTOR = 2.0**960, 2.0**64  # sums of larger values could overflow; rescaling is exact
MAX_TREE_DIMENSION = 20  # above it a KD-tree prunes almost nothing
MIN_TREE_QUERY_COUNT = 100  # fewer queries do not amortise the construction of a tree


def select_backend(space: Space, k: int, query_count: int) -> ModuleType:
    """Return the module whose `sum_neighbors` has the lowest estimated cost."""
    n, d = space.points.shape
    if space.is_line:
        return sorted_line
    if not space.metric.norm_order or k >= n or d > MAX_TREE_DIMENSION or query_count < MIN_TREE_QUERY_COUNT:
        return brute_force
    # Nanoseconds per query, fitted to timings on uniform samples.
    tree_cost = 50 * (k + 2) * 1.55**d
    brute_force_cost = 3000 + min(n, (k + 100) * 2.3**d) * (1 if space.metric.norm_order == 2 else d)
    return kd_tree if tree_cost < brute_force_cost else brute_force


def compute_fits(space: Space, y: FloatArray, k: int, queries: FloatArray) -> FloatArray:
    """Return the kNN estimate at each query."""
    if not len(queries):
        return np.empty(0)
    if max(y.max(), -y.min()) > MAX_SUMMAND:
        return compute_fits(space, y / RESCALE_FACTOR, k, queries) * RESCALE_FACTOR
    if k == 1 and queries is space.points and space.metric.norm_order and not space.is_line:
        fits, duplicates = y.copy(), _find_possible_duplicates(queries)  # the rest are their own neighbours
        fits[duplicates] = compute_fits(space, y, k, queries[duplicates])
        return fits
    queries, inverse = _collapse_duplicates(space, queries)
    return select_backend(space, k, len(queries)).sum_neighbors(space, y, k, queries)[inverse] / k


def compute_ball_minima(
    space: Space, values: FloatArray, radius: float, queries: FloatArray, subset: IndexArray | None = None
) -> FloatArray:
    """Return the minimum of `values[subset]` in each query's closed ball; infinity if the ball is empty."""
    if subset is not None:
        space, values = replace(space, points=space.points.take(subset, axis=0)), values[subset]
    if not len(queries) or not len(values):
        return np.full(len(queries), np.inf)
    queries, inverse = _collapse_duplicates(space, queries)
    backend = sorted_line if space.is_line else brute_force  # a scan's early exit beats a tree's ball query
    return backend.compute_ball_minima(space, values, radius, queries)[inverse]


def _collapse_duplicates(space: Space, queries: FloatArray) -> tuple[FloatArray, IndexArray | slice]:
    """Merge runs of equal rows, and return the index that restores them. On a line it would save nothing."""
    if not space.is_line and (queries[1:, 0] == queries[:-1, 0]).any():
        is_first = np.append(True, (queries[1:] != queries[:-1]) @ np.ones(queries.shape[1], bool))
        if not is_first.all():
            return queries.compress(is_first, axis=0), is_first.cumsum() - 1
    return queries, slice(None)


def _find_possible_duplicates(points: FloatArray) -> IndexArray:
    """Return the indices of the points whose projection on a line equals another's, up to rounding."""
    d = points.shape[1]
    direction = np.sqrt(np.arange(d) + np.pi)  # irrational ratios, so that no grid is aligned with it
    projections = points @ (direction / direction.sum())
    order = projections.argsort()
    is_close = np.diff(projections[order]) <= 4 * (d + 1) * EPSILON * np.abs(points).max()
    return np.sort(order[np.append(is_close, False) | np.append(False, is_close)])
