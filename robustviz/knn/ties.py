"""When two distances count as equal, and how neighbours at equal distances share their weight."""

import numpy as np

from robustviz._utils.types import FloatArray, IndexArray

EPSILON = float(np.finfo(np.float64).eps)
RELATIVE_TOLERANCE = 1e-9  # on the grid i/100, 0.4 - 0.3 exceeds 0.1 in floating point


def compute_tolerance(distance: FloatArray | float, rounding: FloatArray | float) -> FloatArray:
    """Return the largest difference from `distance` that counts as a tie."""
    return np.add(RELATIVE_TOLERANCE * distance, rounding)


def expand_radius(distance: FloatArray | float, rounding: FloatArray | float) -> FloatArray:
    """Return the largest distance that ties with `distance`, which is the effective radius of a closed ball.

    Parameters
    ----------
    distance : float or ndarray
    rounding : float or ndarray
        The absolute error that rounding of the coordinates can cause. It matters at a large offset.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> print(0.4 - 0.3 <= 0.1, 0.4 - 0.3 <= expand_radius(0.1, 0))
    False True
    """
    return distance + compute_tolerance(distance, rounding)


def compute_tie_weights(
    distances: FloatArray, k: int | IndexArray, rounding: FloatArray, kth_distances: FloatArray | None = None
) -> FloatArray:
    """Weight each sample closer than the k-th by 1, and share the rest of k equally among those tied with it.

    Parameters
    ----------
    distances : ndarray of shape (m, n)
        From each query to each sample.
    k : int, or ndarray of shape (m,) if `kth_distances` is given
    rounding : ndarray of shape (m,)
        As for `expand_radius`.
    kth_distances : ndarray of shape (m,), optional
        The k-th smallest distance of each row, if it is already known.

    Returns
    -------
    ndarray of shape (m, n)
        Each row sums to k.

    Examples
    --------
    >>> compute_tie_weights(np.array([[0.0, 1.0, 1.0, 2.0]]), 2, np.zeros(1))
    array([[1. , 0.5, 0.5, 0. ]])
    """
    if kth_distances is None:
        kth_distances = np.partition(distances, k - 1, axis=1)[:, k - 1]
    kth = kth_distances[:, None]
    tolerances = compute_tolerance(kth, rounding[:, None])
    is_closer = distances < kth - tolerances
    is_tied = (distances <= kth + tolerances) & ~is_closer
    return is_closer + is_tied * ((k - is_closer.sum(axis=1)) / is_tied.sum(axis=1))[:, None]
