"""Few neighbours in few dimensions under a norm: scipy's KD-tree, queried for enough extra to detect ties."""

import numpy as np
import scipy

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.knn._backends import brute_force
from robustviz.knn._space import Space
from robustviz.knn.ties import compute_tie_weights, expand_radius

PROBE_FRACTIONS = np.arange(32) * 5**0.5 % 1  # evenly spread in [0, 1), and aligned with no grid
MAX_EXTRA_NEIGHBORS = 48  # beyond 2k; with more ties than this, brute force is faster
ARRAYS_PER_BLOCK = 16  # makes each array that many times smaller than a block, so that it fits the L2 cache


def sum_neighbors(space: Space, y: FloatArray, k: int, queries: FloatArray) -> FloatArray:
    """Return the sum of `y` over the k nearest samples of each query. Requires k < n."""
    points, rounding = space.points, space.compute_rounding(queries)
    # In more dimensions a query visits more leaves, so larger ones are faster. Points that share a
    # coordinate keep scipy's size, since the leaves decide the order in which tied neighbours are summed.
    leaf_size = 8 * points.shape[1] if np.diff(points[:, 0]).all() else 16
    tree = scipy.spatial.cKDTree(points, leaf_size, balanced_tree=False, compact_nodes=False)

    def query_tree(rows: IndexArray, count: int, limit: float) -> tuple[FloatArray, IndexArray, FloatArray]:
        distances, neighbors = tree.query(
            queries.take(rows, axis=0), count, 0, space.metric.norm_order, limit
        )
        return distances, neighbors, expand_radius(distances[:, k - 1], rounding[rows])

    # The probes estimate how many neighbours a query needs. On a grid, where nearly all queries have ties,
    # they also share one k-th distance, which then limits the search.
    max_count = min(len(points), 2 * k + MAX_EXTRA_NEIGHBORS)
    distances, _, radii = query_tree((PROBE_FRACTIONS * len(queries)).astype(np.intp), max_count, np.inf)
    typical_count = np.sort((distances <= radii[:, None]).sum(axis=1))[-4]  # enough for all but three probes
    low_radius, high_radius = np.sort(radii)[[4, -8]]
    attempts = [
        (typical_count + 1, 1.01 * high_radius if high_radius < 1.001 * low_radius else np.inf),
        (min(2 * typical_count + 2, max_count), np.inf),
    ]

    sums = np.empty(len(queries))
    pending = tree.indices if queries is points else np.arange(len(queries))  # tree order is cache-friendly
    for count, max_distance in attempts if typical_count < max_count else []:
        incomplete = [pending[:0]]
        for rows in brute_force.split_rows(pending, ARRAYS_PER_BLOCK * count):
            distances, neighbors, radii = query_tree(rows, count, max_distance)
            values = y.take(neighbors, mode="clip")  # the tree returns index n for a missing neighbour
            sums[rows] = values[:, :k].sum(axis=1)
            is_complete = radii < np.minimum(distances[:, -1], max_distance)
            tied = np.flatnonzero(is_complete & (distances[:, k] <= radii))
            distances = np.asfortranarray(distances.take(tied, axis=0))  # reducing short C rows is slow
            weights = compute_tie_weights(distances, k, rounding[rows[tied]], distances[:, k - 1])
            sums[rows[tied]] = (values.take(tied, axis=0) * np.ascontiguousarray(weights)).sum(axis=1)
            incomplete.append(rows[~is_complete])
        pending = np.concatenate(incomplete)
    if pending.size:
        sums[pending] = brute_force.sum_neighbors(space, y, k, queries[pending])
    return sums
