"""Main effects: a test for each coordinate, and an additive fit. Both take linear time."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
from scipy.special import fdtrc

from robustviz._utils.types import FloatArray
from robustviz.trials._recommend.encoding import Coordinate

RIDGE_PENALTY = 3.0  # in settings; shrinks the effect of a category that only a few settings have
SOLVER_TOLERANCE = 1e-4  # relative; far below the sampling error of an effect


def analyze_variance(groups: np.ndarray, values: FloatArray) -> tuple[float, float]:
    """Return the p-value of a one-way ANOVA of `values` by `groups`, and the variance within the groups."""
    centered = values - values.mean()
    counts, sums = np.bincount(groups), np.bincount(groups, centered)
    group_count, explained = np.count_nonzero(counts), (sums**2 / np.maximum(counts, 1)).sum()
    if not (1 < group_count < len(values) and np.ptp(values)):
        return 1.0, 0.0
    between_dof, within_dof = group_count - 1, len(values) - group_count
    within = max(centered @ centered - explained, 1e-14 * explained) / within_dof  # positive after rounding
    return float(fdtrc(between_dof, within_dof, explained / between_dof / within)), within


def compute_bins(coordinate: Coordinate) -> np.ndarray:
    """Return the category codes, or the positions scaled so that the integer part is one of n^(1/3) bins."""
    bin_count = round(len(coordinate.values) ** (1 / 3))
    return coordinate.values if coordinate.span is None else coordinate.values * np.nextafter(bin_count, 0)


class Trend:
    """A ridge regression on each category, and on a piecewise linear function of each numeric coordinate."""

    def __init__(self, coordinates: Sequence[Coordinate]) -> None:
        columns, weights, column_count = [], [], 0
        for coordinate in coordinates:
            bins = compute_bins(coordinate)
            columns.append(column_count + bins.astype(np.int32))
            weights.append(np.ones(len(bins)) if coordinate.span is None else 1 - bins % 1)
            if coordinate.span is not None:  # interpolate between the two ends of the bin
                columns.append(columns[-1] + 1)
                weights.append(1 - weights[-1])
            column_count = int(columns[-1].max()) + 1
        row_starts = np.arange(len(bins) + 1) * len(columns)
        entries = np.column_stack(weights).ravel(), np.column_stack(columns).ravel()
        self._design = sparse.csr_array((*entries, row_starts))
        self.leverage = min(1, column_count / len(bins))  # approximate, for any setting

    def fit(self, ranks: FloatArray) -> FloatArray:
        """Return the fitted value of each setting."""
        mean, tolerance = ranks.mean(), SOLVER_TOLERANCE
        effects = lsqr(self._design, ranks - mean, RIDGE_PENALTY**0.5, tolerance, tolerance)[0]
        return mean + self._design @ effects
