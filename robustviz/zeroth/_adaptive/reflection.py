"""Bound constraints, enforced by reflection.

Projection would keep the iterate within the bounds, but not the probes around it. So the solver is
unconstrained, and a point beyond a bound is evaluated at its reflection. A minimum on a bound becomes a
symmetric kink, which smoothing does not displace.
"""

from typing import Any

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz.zeroth.blackbox import check_bounds


class Reflection:
    """Maps the solver's points into `bounds`. A coordinate with equal bounds is hidden from the solver.

    >>> reflect = Reflection([(0, 1), (2, 2), (None, 0)], np.array([0.5, 2, -1]))
    >>> reflect(np.array([1.25, 3.0]))
    array([ 0.75,  2.  , -3.  ])
    """

    def __init__(self, bounds: Any, x0: FloatArray) -> None:
        low, high = check_bounds(bounds, x0)
        self.x0, self.is_free = x0, low < high
        self.low, self.high = low[self.is_free], high[self.is_free]
        self.was_applied = False  # whether any point of the latest call was beyond a bound
        self._period = 2 * (self.high - self.low)
        self._has_fixed = not self.is_free.all()
        self._has_bounds = bool(np.isfinite(self.low).any() or np.isfinite(self.high).any())

    def __call__(self, points: FloatArray) -> FloatArray:
        """Convert points of shape (free coordinates, ...) to arguments of f, of shape (d, ...)."""
        rows = points.T
        if self._has_bounds:
            projection = np.minimum(np.maximum(rows, self.low), self.high)
            excess = rows - projection
            self.was_applied = bool(np.count_nonzero(excess))
            if self.was_applied:
                distance = np.fmod(np.abs(excess), self._period)
                reflected = projection - np.copysign(np.minimum(distance, self._period - distance), excess)
                rows = np.minimum(np.maximum(reflected, self.low), self.high)  # against rounding errors
        if self._has_fixed:
            full_rows = np.tile(self.x0, (*rows.shape[:-1], 1))
            full_rows[..., self.is_free] = rows
            rows = full_rows
        return rows.T
