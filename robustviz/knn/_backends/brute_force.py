"""Neighbours and balls under any metric, one block of distances at a time, so memory is linear in n."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.knn._backends.distance_filter import DistanceFilter, create_filter
from robustviz.knn._space import Space
from robustviz.knn.ties import compute_tie_weights, expand_radius

BLOCK_SIZE = 2**19  # distances held at once: enough to amortise the calls of numpy, and within the L3 cache
MIN_ROW_COUNT = 16  # a thinner matrix product is limited by memory bandwidth
HIGH_DIMENSION_ROW_COUNT = 64  # in many dimensions that limit lasts up to this many rows
MIN_COLUMN_COUNT = 512  # on shorter rows the overhead per row dominates
SETS_PER_NEIGHBOR, MIN_SET_SIZE = 6, 4  # with fewer or smaller sets, a preselection costs more than it saves
PRUNING_MARGIN = 1e-6  # relative; larger than any tie tolerance


def sum_neighbors(space: Space, y: FloatArray, k: int, queries: FloatArray) -> FloatArray:
    """Return the sum of `y` over the k nearest samples of each query."""
    rounding, sums = space.compute_rounding(queries), np.empty(len(queries))

    def bound_radius(group: IndexArray, center_distances: FloatArray, group_radius: float) -> float:
        # The centre's k neighbours are within this distance of every query, so the query's own are too.
        return np.partition(center_distances, k - 1)[k - 1] + group_radius + rounding[group].max()

    for group, nearby, distance_filter in _iterate_groups(space, space.points, queries, bound_radius):
        nearby_y, group_rounding = y[nearby], rounding[group]
        # A preselection makes no block of keys, so its block of estimates can be twice as large.
        column_count = len(nearby) // (2 if len(nearby) >= MIN_SET_SIZE * _count_sets(k) else 1)
        for rows in split_rows(np.arange(len(group)), column_count, _compute_min_row_count(space)):
            sums[group[rows]] = _sum_block(distance_filter, rows, nearby_y, k, group_rounding[rows])
    return sums


def compute_ball_minima(space: Space, values: FloatArray, radius: float, queries: FloatArray) -> FloatArray:
    """Return the minimum of `values` in each ball. Samples are scanned by value, so the first hit is it."""
    radii, order = expand_radius(radius, space.compute_rounding(queries)), values.argsort()
    points, values = space.points.take(order, axis=0), values[order]
    minima = np.full(len(queries), np.inf)
    groups = _iterate_groups(space, points, queries, lambda group, *_: radii[group].max())
    for group, nearby, distance_filter in groups:
        pending, start = np.arange(len(group)), 0
        while pending.size and start < len(nearby):
            columns = slice(start, min(len(nearby), 4 * start + MIN_COLUMN_COUNT))
            blocks = split_rows(pending, columns.stop - start, _compute_min_row_count(space))
            first = np.concatenate(
                [_find_first_hits(distance_filter, rows, columns, radii[group[rows]]) for rows in blocks]
            )
            is_hit = first >= 0
            minima[group[pending[is_hit]]] = values[nearby[start + first[is_hit]]]
            pending, start = pending[~is_hit], columns.stop
    return minima


def split_rows(rows: IndexArray, column_count: int, min_row_count: int = 1) -> Iterator[IndexArray]:
    """Yield consecutive parts of `rows`, each of about one block."""
    step = max(min_row_count, BLOCK_SIZE // column_count)
    return (rows[start : start + step] for start in range(0, len(rows), step))


def _compute_min_row_count(space: Space) -> int:
    return max(MIN_ROW_COUNT, min(space.points.shape[1] // 2, HIGH_DIMENSION_ROW_COUNT))


def _iterate_groups(
    space: Space,
    points: FloatArray,
    queries: FloatArray,
    bound_radius: Callable[[IndexArray, FloatArray, float], float],
) -> Iterator[tuple[IndexArray, IndexArray, DistanceFilter]]:
    """Bisect `queries` into compact groups, and yield each with the `points` within `bound_radius` of it.

    Pruning relies on the triangle inequality, so it is limited to norms.
    """
    metric, stack = space.metric, [(np.arange(len(queries)), np.arange(len(points)), points, 0)]
    # Shared by all blocks: a new array for each would spend a third of the time on page faults.
    max_size = 2 * BLOCK_SIZE + _compute_min_row_count(space) * len(points)
    buffer = np.empty(min(len(queries) * len(points), max_size))
    while stack:
        group, nearby, samples, axis = stack.pop()
        members = queries.take(group, axis=0)
        if metric.norm_order and len(group) > 1:
            coordinates = members.T.copy()
            low, high = coordinates.min(axis=1), coordinates.max(axis=1)
            center = (low + high)[None] / 2
            group_radius = metric.compute_distances(center, members).max()
            distances = metric.compute_distances(center, samples)[0]
            radius = bound_radius(group, distances, group_radius)
            radius += PRUNING_MARGIN * (radius + group_radius)
            is_kept = (samples[:, axis] >= low[axis] - radius) & (samples[:, axis] <= high[axis] + radius)
            is_kept &= distances <= group_radius + radius
            if not is_kept.all():
                kept = is_kept.nonzero()[0]
                nearby, samples = nearby[kept], samples.take(kept, axis=0)
            # A group must amortise its filter, above all where bisection has pruned few samples.
            min_size = MIN_ROW_COUNT * len(low) * (1 + 6 * len(nearby) / len(points))
            is_large = len(group) > min_size and len(group) * len(nearby) > BLOCK_SIZE
            if is_large and 4 * group_radius > radius:
                axis, half = int((high - low).argmax()), len(group) // 2
                group = group[coordinates[axis].argpartition(half)]
                stack += [(group[:half], nearby, samples, axis), (group[half:], nearby, samples, axis)]
                continue
        if nearby.size:
            yield group, nearby, create_filter(metric, members, samples, buffer)


def _sum_block(
    distance_filter: DistanceFilter, rows: IndexArray, y: FloatArray, k: int, rounding: FloatArray
) -> FloatArray:
    """Return the sum of `y` over the k nearest samples of each query in `rows`."""
    estimates, column_mask = distance_filter.estimate_distances(rows), _get_column_mask(len(y))
    keys, low, high = _partition_estimates(distance_filter, rows, estimates, k, rounding)
    values = y.take(keys[:, :k] & column_mask)
    is_ambiguous = keys[:, k:].min(axis=1, initial=np.iinfo(keys.dtype).max) <= high[:, 0]
    if not is_ambiguous.any():
        return values.sum(axis=1)

    # Where a later key could tie with the k-th, all the samples close to it need exact distances.
    ambiguous = slice(None) if is_ambiguous.mean() > 0.5 else np.flatnonzero(is_ambiguous)  # saves a copy
    keys, row_offsets = keys[ambiguous], len(y) * np.arange(len(rows))[ambiguous, None]
    is_close = keys <= high[ambiguous]
    is_close[:, :k] = keys[:, :k] >= low[ambiguous]
    indices, is_padding = _compress_rows(is_close)
    keys, kth_keys = keys.take(indices), keys[:, k - 1, None]
    columns, remaining_k = keys & column_mask, ((keys <= kth_keys) & ~is_padding).sum(axis=1)
    distances = distance_filter.refine_estimates(
        rows[ambiguous], columns, estimates.take(columns + row_offsets)
    )
    distances[is_padding] = np.inf
    kth_distances = np.sort(distances)[np.arange(len(keys)), remaining_k - 1]
    weights = compute_tie_weights(distances, remaining_k, rounding[ambiguous], kth_distances)
    # Their weighted sum replaces those of them that were among the first k.
    values[ambiguous] *= ~is_close[:, :k]
    values[ambiguous, k - 1] = (weights * y.take(columns)).sum(axis=1)
    return values.sum(axis=1)


def _partition_estimates(
    distance_filter: DistanceFilter, rows: IndexArray, estimates: FloatArray, k: int, rounding: FloatArray
) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return each row's keys with the k lowest first, and the range of keys that can tie with the k-th.

    Non-negative floats are ordered as their bits are. So a sample's key is its estimate read as an integer,
    with the lowest bits replaced by its column, and a partition of the keys serves as a fast argpartition.
    """
    bits, n = estimates.view(f"i{estimates.itemsize}"), estimates.shape[1]
    column_mask, max_key = _get_column_mask(n), np.iinfo(bits.dtype).max
    estimate_mask = max_key - column_mask  # without the sign: an estimate of 0 can round to below 0

    def partition_keys(keys: IndexArray) -> tuple[IndexArray, IndexArray, IndexArray]:
        keys.partition(k - 1, axis=1)
        kth = keys[:, k - 1] & estimate_mask
        kth_low, kth_high = kth.view(estimates.dtype), (kth | column_mask).view(estimates.dtype)
        radii = expand_radius(distance_filter.bound_distance(rows, kth_high), rounding)
        high = distance_filter.bound_estimate(rows, radii)
        low = np.fmax(kth_low - (high - kth_low), 0)  # errors grow with the distance, so this margin suffices
        low_key, high_key = low.view(bits.dtype) & estimate_mask, high.view(bits.dtype) | column_mask
        return keys, low_key[:, None], high_key[:, None]

    set_count = _count_sets(k)
    if (set_size := n // set_count) >= MIN_SET_SIZE:
        # The k-th smallest of the minima of interleaved sets is a close upper bound, which few samples meet.
        set_minima = bits[:, : set_size * set_count].reshape(-1, set_size, set_count).min(axis=1)
        indices, is_padding = _compress_rows(bits <= partition_keys(set_minima)[2])
        columns = (indices - n * np.arange(len(rows))[:, None]).astype(bits.dtype)
        return partition_keys(np.where(is_padding, max_key, bits.take(indices) & estimate_mask | columns))
    keys = np.bitwise_and(bits, estimate_mask, out=distance_filter.get_buffer(0, bits.shape, bits.dtype))
    keys |= np.arange(n, dtype=bits.dtype)
    return partition_keys(keys)


def _get_column_mask(column_count: int) -> int:
    """Return the bits of a key that hold its column. There are at least two, to cover rounding of a limit."""
    return (1 << (column_count + 1).bit_length()) - 1


def _count_sets(k: int) -> int:
    return max(MIN_COLUMN_COUNT, SETS_PER_NEIGHBOR * k)


def _compress_rows(mask: NDArray[np.bool_]) -> tuple[IndexArray, NDArray[np.bool_]]:
    """Return the flat indices of each row's true entries, padded with the last, and the padding mask."""
    indices = np.flatnonzero(mask)
    offsets = indices.searchsorted(np.arange(len(mask) + 1) * mask.shape[1])[:, None]
    positions = offsets[:-1] + np.arange((offsets[1:] - offsets[:-1]).max())
    return indices.take(np.minimum(positions, offsets[1:] - 1)), positions >= offsets[1:]


def _find_first_hits(
    distance_filter: DistanceFilter, rows: IndexArray, columns: slice, radii: FloatArray
) -> IndexArray:
    """Return the offset in `columns` of the first sample in each row's ball, or -1."""
    estimates = distance_filter.estimate_distances(rows, columns)
    is_inside = estimates <= distance_filter.bound_estimate(rows, radii)[:, None]
    indices, first = np.arange(len(rows)), is_inside.argmax(axis=1)
    bounds = distance_filter.bound_distance(rows, estimates[indices, first])
    if (ambiguous := np.flatnonzero(is_inside[indices, first] & (bounds > radii))).size:
        hits = first[ambiguous, None]
        distances = distance_filter.refine_estimates(
            rows[ambiguous], columns.start + hits, estimates[ambiguous[:, None], hits]
        )
        missed = ambiguous[distances[:, 0] > radii[ambiguous]]
        is_inside[missed] = distance_filter.compute_exact(rows[missed], columns) <= radii[missed, None]
        first[missed] = is_inside[missed].argmax(axis=1)
    return np.where(is_inside[indices, first], first, -1)
