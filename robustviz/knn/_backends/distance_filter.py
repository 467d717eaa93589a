"""Fast estimates of many distances, with a guaranteed error bound.

Euclidean distances from a single-precision matrix product are many times faster than exact ones, but are
unreliable near a tie. So they only exclude samples, and ambiguous cases are recomputed exactly.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.knn._metrics import Metric

MIN_PRODUCT_QUERY_COUNT = 8  # preparing a product costs as much as several exact rows
MAX_EXACT_NORM = 2**11  # squared distances between shorter integer vectors are exact in float32
SCALED_EXPONENT = 40  # coordinates are scaled to about 2^40, so that their squares fit in float32
MAX_SCALED_DISTANCE = 2.0**60  # beyond every scaled sample, yet its square is finite in float32
MAX_GATHER_SIZE = 2**15  # coordinates gathered at once, which fit in the L2 cache
MIN_SQUARE = 1e-30  # smaller squares may underflow in float32
# OpenBLAS uses one thread for a product of at most MAX_TILE_WORK multiplications. In few dimensions its own
# threads gain little, and on a busy machine waiting for them is over ten times slower.
MAX_TILE_WORK, MAX_TILED_DIMENSION = 2**19 - 1, 14


@dataclass
class DistanceFilter:
    """The filter for metrics with no fast estimate: its estimates are the exact distances."""

    metric: Metric
    queries: FloatArray
    samples: FloatArray
    buffer: FloatArray  # scratch memory for one block of float64, or two of float32
    is_exact: bool = True  # whether `bound_distance` returns the distance itself

    def get_buffer(self, index: int, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Return an uninitialised array that is block `index` of the scratch memory."""
        return np.ndarray((index + 1, *shape), dtype, self.buffer)[index]

    def compute_exact(self, rows: IndexArray, columns: slice = slice(None)) -> FloatArray:
        """Return the distances between `queries[rows]` and `samples[columns]`."""
        return self.metric.compute_distances(self.queries[rows], self.samples[columns])

    def estimate_distances(self, rows: IndexArray, columns: slice = slice(None)) -> FloatArray:
        """Return an increasing function of those distances, up to rounding, valid until the next call."""
        return self.compute_exact(rows, columns)

    def bound_estimate(self, rows: IndexArray, distances: FloatArray) -> FloatArray:
        """Return the largest estimate that a sample within `distances` can have."""
        return distances

    def bound_distance(self, rows: IndexArray, estimates: FloatArray) -> FloatArray:
        """Return the largest distance that a sample with `estimates` can have."""
        return estimates

    def refine_estimates(self, rows: IndexArray, columns: IndexArray, estimates: FloatArray) -> FloatArray:
        """Return the exact distance from each query in `rows` to the samples in its row of `columns`."""
        return estimates


class ProductFilter(DistanceFilter):
    """Estimates |q - s|² = |q|² - 2 q·s + |s|², with the origin among the queries.

    The error is at most c (|q| + |s|)², and |s| ≤ |q| + |q - s|, so it is at most 8c |q|² + 2c |q - s|².
    Small integers, such as one-hot columns, multiply without error.
    """

    def __init__(self, metric: Metric, queries: FloatArray, samples: FloatArray, buffer: FloatArray) -> None:
        query_count, d = queries.shape
        # The first query decides this for most data, without a pass over the samples.
        is_integer = all((rows == np.rint(rows)).all() for rows in (queries[0], queries, samples))
        origin = (queries[0] if is_integer else np.einsum("ij->j", queries) / query_count)[:, None]
        centered = np.empty((d, query_count + len(samples)))
        np.subtract(queries.T, origin, out=centered[:, :query_count])
        np.subtract(samples.T, origin, out=centered[:, query_count:])
        extent = max(centered.max(), -centered.min())
        super().__init__(metric, queries, samples, buffer, is_integer and extent * d**0.5 < MAX_EXACT_NORM)
        self.scale = 2.0 ** min(SCALED_EXPONENT - math.frexp(extent)[1], 1000)
        table = np.ones((d + 2, centered.shape[1]), np.float32)
        np.multiply(centered, self.scale, out=table[:d], casting="same_kind")
        table[d] = np.einsum("ij,ij->j", table[:d], table[:d])
        self.left, self.right = table[[*range(d), d + 1, d], :query_count].T.copy(), table[:, query_count:]
        self.left[:, :d] *= -2
        c = 0.0 if self.is_exact else (d + 4) * float(np.finfo(np.float32).eps)
        self.relative_error = 2 * c
        self.absolute_error = 8 * c * self.left[:, -1].astype(float) + (0 if self.is_exact else MIN_SQUARE)

    def estimate_distances(self, rows: IndexArray, columns: slice = slice(None)) -> FloatArray:
        left, right = self.left[rows], self.right[:, columns]
        estimates = self.get_buffer(1, (len(rows), right.shape[1]), np.float32)
        is_tiled = self.queries.shape[1] <= MAX_TILED_DIMENSION
        step = max(MAX_TILE_WORK // left.size, 1) if is_tiled else right.shape[1]
        for start in range(0, right.shape[1], step):
            np.matmul(left, right[:, start : start + step], estimates[:, start : start + step])
        return estimates

    def bound_estimate(self, rows: IndexArray, distances: FloatArray) -> FloatArray:
        scaled = np.minimum(distances, MAX_SCALED_DISTANCE / self.scale) * self.scale
        return (scaled**2 * (1 + self.relative_error) + self.absolute_error[rows]).astype(np.float32)

    def bound_distance(self, rows: IndexArray, estimates: FloatArray) -> FloatArray:
        return np.sqrt((estimates + self.absolute_error[rows]) / (1 - self.relative_error)) / self.scale

    def refine_estimates(self, rows: IndexArray, columns: IndexArray, estimates: FloatArray) -> FloatArray:
        if self.is_exact:
            return np.sqrt(estimates, dtype=float) / self.scale
        # Nanoseconds per row, to gather its columns and to compute all of it.
        n, d = self.samples.shape
        if columns.shape[1] * (8 + 2 * d) > n * (1 + d / 2):
            return np.take_along_axis(self.compute_exact(rows), columns, axis=1)
        # A flat list of pairs, because broadcasting would loop over each short row of d coordinates.
        pair_rows, pair_columns = rows.repeat(columns.shape[1]), columns.ravel()
        squares, step = np.empty(columns.size), MAX_GATHER_SIZE // d + 1
        for pairs in (slice(start, start + step) for start in range(0, columns.size, step)):
            differences = self.samples.take(pair_columns[pairs], axis=0)
            differences -= self.queries.take(pair_rows[pairs], axis=0)
            squares[pairs] = np.square(differences, out=differences).dot(np.ones(d))
        return np.sqrt(squares).reshape(columns.shape)


def create_filter(
    metric: Metric, queries: FloatArray, samples: FloatArray, buffer: FloatArray
) -> DistanceFilter:
    """Return the faster filter for the distances between `queries` and `samples`."""
    use_product = metric.norm_order == 2 and len(queries) >= MIN_PRODUCT_QUERY_COUNT
    return (ProductFilter if use_product else DistanceFilter)(metric, queries, samples, buffer)
