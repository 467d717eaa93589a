"""Reference implementations of the definitions, for a matrix of exact distances and with no tolerance."""

from fractions import Fraction

import numpy as np


def compute_weights(distances, k):
    kth = float(np.sort(distances)[k - 1])
    closer_count, tied_count = int(np.sum(distances < kth)), int(np.sum(distances == kth))
    full, shared = Fraction(1, k), Fraction(k - closer_count, k * tied_count)
    return [full if d < kth else shared if d == kth else 0 for d in distances.tolist()]


def compute_fits(matrix, y, k):
    """Return exact fractions for whole numbers `y`, so that equal fits compare equal."""
    y, fits = np.array([int(value) for value in y], dtype=object), []
    for row in matrix:
        kth = np.sort(row)[k - 1]
        closer, tied = y[row < kth], y[row == kth]
        fits.append((closer.sum() + Fraction(k - len(closer), len(tied)) * tied.sum()) / k)
    return fits


def compute_worst_cases(matrix, values, radius):
    ordered = sorted(range(len(values)), key=values.__getitem__)
    return [values[ordered[row.argmax()]] if row.any() else np.nan for row in matrix[:, ordered] <= radius]


def find_maximizers(matrix, y, k, radius):
    worst = compute_worst_cases(matrix, compute_fits(matrix, y, k), radius)
    best = max(worst)
    return [i for i, value in enumerate(worst) if value == best], float(best)
