"""Convert utilities to ranks and back, so that the size of a penalty has no influence."""

import numpy as np
from scipy.special import ndtri

from robustviz._utils.types import FloatArray
from robustviz.trials._recommend.encoding import DIVERGED_UTILITY, UTILITY_SCALE

# Normal scores with this many virtual trials at each end are almost plain ranks, which had the least regret.
VIRTUAL_TRIAL_COUNT = 25
SMALL_TRIAL_COUNT = 300  # a larger table gets one virtual trial, since plain ranks compress its best trials


class RankTransform:
    """An increasing, piecewise linear map from the trials' utilities to centred ranks. Ties share a rank."""

    def __init__(self, utilities: FloatArray) -> None:
        self._levels, self._counts = np.unique(utilities, return_counts=True)
        midranks = self._counts.cumsum() - self._counts / 2
        virtual_count = VIRTUAL_TRIAL_COUNT if len(utilities) <= SMALL_TRIAL_COUNT else 1
        self._ranks = ndtri((midranks + virtual_count) / (len(utilities) + 2 * virtual_count))

    def to_ranks(self, utilities: FloatArray) -> FloatArray:
        """Return the rank of each utility."""
        # Scaled, because the slope between two subnormal utilities would overflow.
        return UTILITY_SCALE * _interpolate_sorted(utilities, self._levels, self._ranks / UTILITY_SCALE)

    def to_utilities(self, ranks: FloatArray) -> FloatArray:
        """Invert `to_ranks`, within the range of the finite scores."""
        is_finite = self._levels > DIVERGED_UTILITY
        return _interpolate_sorted(ranks, self._ranks[is_finite], self._levels[is_finite])

    def extrapolate_utilities(self, ranks: FloatArray) -> FloatArray:
        """Continue `to_utilities` above the best score by reflection, unless a tie suggests a ceiling."""
        reflected = 2 * self._levels[-1] - self.to_utilities(2 * self._ranks[-1] - ranks)
        return np.where(
            (ranks > self._ranks[-1]) & (self._counts[-1] == 1), reflected, self.to_utilities(ranks)
        )


def _interpolate_sorted(x: FloatArray, knots: FloatArray, values: FloatArray) -> FloatArray:
    """Call `np.interp` on sorted `x`, which with the sort takes a third of the time on a large table."""
    flat = np.ravel(x)
    order, result = flat.argsort(), np.empty(len(flat))
    result[order] = np.interp(flat[order], knots, values)
    return result.reshape(np.shape(x))
