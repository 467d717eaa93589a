"""On a sorted line, neighbourhoods and balls are ranges of consecutive samples: O(n log n) in total.

Ranges are combined by doubling (lengths 1, 2, 4, ...) instead of as differences of prefix sums, so a value
outside a range causes no rounding error in it.
"""

import numpy as np

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.knn._space import Space
from robustviz.knn.ties import compute_tolerance, expand_radius


def sum_neighbors(space: Space, y: FloatArray, k: int, queries: FloatArray) -> FloatArray:
    """Return the sum of `y` over the k nearest samples of each query."""
    x, at = space.points[:, 0], queries[:, 0]
    # The window of k samples advances by one whenever the query passes the midpoint of x[i] and x[i + k].
    midpoints = (x[:-k] + x[k:]) / 2
    if queries is space.points:  # a stable sort merges two sorted arrays, in half the time of a search
        is_query = np.concatenate((midpoints, at)).argsort(kind="stable") >= len(midpoints)
        starts = is_query.nonzero()[0] - np.arange(len(at))
    else:
        starts = midpoints.searchsorted(at, "right")
    sums = _sum_windows(y, k)[starts]

    padded = np.concatenate(([-np.inf], x, [np.inf]))
    kth_distances = np.maximum(at - x[starts], x[k - 1 :][starts] - at)
    next_distances = np.minimum(at - padded[starts], padded[k + 1 :][starts] - at)
    tolerances = compute_tolerance(kth_distances, space.compute_rounding(queries))
    if (tied := np.flatnonzero(next_distances <= kth_distances + tolerances)).size:
        sums[tied] = _sum_with_ties(x, y, k, at[tied], kth_distances[tied], tolerances[tied])
    return sums


def compute_ball_minima(space: Space, values: FloatArray, radius: float, queries: FloatArray) -> FloatArray:
    """Return the minimum of `values` in each query's closed ball; infinity if the ball is empty."""
    x, at, radii = space.points[:, 0], queries[:, 0], expand_radius(radius, space.compute_rounding(queries))
    starts, stops = x.searchsorted(at - radii), x.searchsorted(at + radii, "right")
    offset = starts.min()
    values, starts, stops = values[offset : stops.max()], starts - offset, stops - offset
    levels = np.frexp(stops - starts)[1]  # two ranges of length 2^(j-1) cover a range of level j
    minima = np.full(len(at), np.inf)
    for exponent, count in enumerate(np.bincount(levels)[1:].tolist()):
        length = 1 << exponent
        if count:
            rows = (levels == exponent + 1).nonzero()[0]
            minima[rows] = np.minimum(values[starts[rows]], values[stops[rows] - length])
        values = np.minimum(values[:-length], values[length:])
    return minima


def _sum_with_ties(
    x: FloatArray, y: FloatArray, k: int, at: FloatArray, kth_distances: FloatArray, tolerances: FloatArray
) -> FloatArray:
    """Apply `ties.compute_tie_weights` to three ranges: tied on the left, closer, and tied on the right."""
    inner, outer = kth_distances - tolerances, kth_distances + tolerances
    starts = x.searchsorted(at - np.maximum(inner, 0), "right")
    stops = np.maximum(starts, x.searchsorted(at + inner))
    edges = np.stack([x.searchsorted(at - outer), starts, stops, x.searchsorted(at + outer, "right")])
    lengths = np.diff(edges, axis=0)
    sums = _sum_ranges(y[edges.min() : edges.max()], edges[:-1] - edges.min(), lengths)
    return sums[1] + (sums[0] + sums[2]) * (k - lengths[1]) / (lengths[0] + lengths[2])


def _sum_windows(y: FloatArray, k: int) -> FloatArray:
    """Return the sum of every k consecutive values."""
    sums = np.zeros(len(y) - k + 1)
    for bit in range(k.bit_length()):
        length = 1 << bit
        if k & length:
            sums += y[k % length :][: len(sums)]
        y = y[:-length] + y[length:]
    return sums


def _sum_ranges(y: FloatArray, starts: IndexArray, lengths: IndexArray) -> FloatArray:
    """Return the sum of y[start : start + length] for each start and length."""
    sums = np.zeros(starts.shape)
    for bit in range(int(lengths.max()).bit_length()):
        length = 1 << bit
        sums += y.take(starts + (lengths & (length - 1)), mode="clip") * (lengths & length > 0)
        y = y[:-length] + y[length:]
    return sums
