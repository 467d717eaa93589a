"""Find the samples with the highest worst-case fit, without fitting every sample.

Any fit in a sample's ball is an upper bound on its worst case. Fitting a subsample gives every candidate such
a bound, and fitting the whole ball of the best candidate gives a lower bound on the maximum. Candidates below
it are pruned, and the next iteration fits more densely around the rest.
"""

import numpy as np

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.knn._backends.dispatch import compute_ball_minima, compute_fits
from robustviz.knn._space import Space
from robustviz.knn.ties import EPSILON, expand_radius

SUM_ERROR = 4 * EPSILON  # of a fit, relative to the mean of |y| over its neighbours
MIN_SAMPLE_COUNT = 1000  # fewer samples are faster to fit all at once
LINE_STRIDE = 32  # on a line, the balls of every 32nd sample give a lower bound near the maximum
MAX_FITS_PER_BALL = 10  # the first subsample has d + 2 in each ball, up to this; fewer select poor candidates
MIN_SUBSAMPLING_WORK = 1000  # k times the size of a ball; below it, iterations cost more than they save
MAX_LOCAL_FRACTION = 1 / 8  # the balls of a larger fraction of the samples contain nearly all of them
FINAL_CANDIDATE_COUNT = 64  # scored exactly before the last pruning, to raise the lower bound


def find_maximizers(space: Space, y: FloatArray, k: int, radius: float) -> tuple[IndexArray, FloatArray]:
    """Return the samples whose worst case is highest, up to rounding, and their worst cases."""
    y_max = float(y.max())
    if radius and space.metric.norm_order and len(y) >= MIN_SAMPLE_COUNT:
        fits, worst = (_search_line if space.is_line else _search_space)(space, y, k, radius, y_max)
    else:
        fits = worst = compute_fits(space, y, k, space.points)
        if radius:
            worst = np.minimum(fits, compute_ball_minima(space, fits, radius, space.points))

    best = worst.max()
    tied = np.flatnonzero(worst >= _compute_tie_threshold(best, y_max))
    if worst[tied].min() < _compute_tie_threshold(best, 0):
        tied = _resolve_near_ties(space, y, k, radius, fits, tied)
    return tied, worst[tied]


def _compute_tie_threshold(best: float, y_max: float) -> float:
    """Return the lowest fit that could equal `best` but for rounding, given that y ≤ `y_max`."""
    # Both fits are rounded, and the mean of |y| over their neighbours is at most |best| + 2 y_max.
    return float(best) - 2 * SUM_ERROR * abs(float(best)) - 4 * SUM_ERROR * max(y_max, 0)


def _search_line(
    space: Space, y: FloatArray, k: int, radius: float, y_max: float
) -> tuple[FloatArray, FloatArray]:
    """Like `_search_space`. On a line the fits are cheap, so only the ball minima are pruned."""
    x, fits = space.points[:, 0], compute_fits(space, y, k, space.points)
    best = compute_ball_minima(space, fits, radius, space.points[::LINE_STRIDE]).max()
    is_low = fits < _compute_tie_threshold(best, y_max)
    # A maximiser's ball lies in a gap between two low fits.
    edges = np.concatenate(([-np.inf], x[is_low], [np.inf]))
    gaps = np.flatnonzero(edges[1:] - edges[:-1] >= 2 * radius)
    start, stop = (
        x.searchsorted(edges[gaps[0]] + radius),
        x.searchsorted(edges[gaps[-1] + 1] - radius, "right"),
    )
    candidates, bounds = start + np.flatnonzero(~is_low[start:stop]), np.full(len(x), -np.inf)
    bounds[candidates] = compute_ball_minima(space, fits, radius, space.points[candidates])
    return fits, bounds


def _search_space(
    space: Space, y: FloatArray, k: int, radius: float, y_max: float
) -> tuple[FloatArray, FloatArray]:
    """Return the fits (infinite where not computed) and upper bounds that are exact near the maximum."""
    points, n = space.points, len(y)
    radii = expand_radius(radius, space.compute_rounding(points))
    fits, bounds = np.full(n, np.inf), np.full(n, np.inf)
    candidates = pending = np.arange(n)
    best = -np.inf

    def find_ball(center: int) -> IndexArray:
        return np.flatnonzero(space.metric.compute_distances(points[center, None], points) <= radii[center])

    def fit_missing(indices: IndexArray) -> IndexArray:
        indices = indices[fits[indices] == np.inf]
        fits[indices] = compute_fits(space, y, k, points if len(indices) == n else points[indices])
        bounds[indices] = np.minimum(bounds[indices], fits[indices])
        return indices

    def prune_candidates(fitted: IndexArray) -> IndexArray:
        threshold = _compute_tie_threshold(best, y_max)
        kept = candidates[bounds[candidates] >= threshold]
        minima = compute_ball_minima(space, fits, radius, points.take(kept, axis=0), fitted)
        bounds[kept] = np.minimum(bounds[kept], minima)
        return kept[bounds[kept] >= threshold]

    def select_relevant(indices: IndexArray) -> IndexArray:
        if len(candidates) >= int(MAX_LOCAL_FRACTION * n):
            return indices
        queries = points.take(indices, axis=0)
        return indices[compute_ball_minima(space, y, radii[candidates].max(), queries, candidates) < np.inf]

    ball_size = sum(len(find_ball(n * quartile // 4)) for quartile in (1, 2, 3)) // 3
    fits_per_ball = min(points.shape[1] + 2, MAX_FITS_PER_BALL)
    stride = ball_size // fits_per_ball if k * ball_size >= MIN_SUBSAMPLING_WORK else 1
    while stride > 1 and pending.size:
        candidates = prune_candidates(fit_missing(select_relevant(pending[::stride])))
        ball = find_ball(_select_highest(fits, _select_highest(bounds, candidates))[0])
        fitted = fit_missing(ball)
        best = max(best, fits[ball].min())
        candidates = prune_candidates(fitted)
        pending = pending[fits[pending] == np.inf]
        if len(candidates) <= FINAL_CANDIDATE_COUNT:  # with more, filtering each subsample is cheaper
            pending = select_relevant(pending)
        stride //= 2

    fitted = fit_missing(select_relevant(pending))
    top = candidates[bounds[candidates].argsort()[-FINAL_CANDIDATE_COUNT:]]
    minima = compute_ball_minima(space, fits, radius, points[top], fitted)
    best = max(best, np.minimum(minima, bounds[top]).max())
    prune_candidates(fitted)
    return fits, bounds


def _select_highest(values: FloatArray, indices: IndexArray) -> IndexArray:
    """Return those of `indices` with the highest finite value, or all of them if none is finite."""
    finite = np.where(values[indices] < np.inf, values[indices], -np.inf)
    return indices[finite == finite.max()]


def _resolve_near_ties(
    space: Space, y: FloatArray, k: int, radius: float, fits: FloatArray, indices: IndexArray
) -> IndexArray:
    """Return those of `indices` that tie within each fit's own error, which is large where terms cancel."""
    fitted = np.flatnonzero(fits < np.inf)
    errors = np.zeros(len(y))
    errors[fitted] = SUM_ERROR * compute_fits(space, np.abs(y), k, space.points[fitted])
    lower, upper = (
        np.minimum(limits[indices], compute_ball_minima(space, limits, radius, space.points[indices], fitted))
        for limits in (fits - errors, fits + errors)
    )
    return indices[upper >= lower.max()]
