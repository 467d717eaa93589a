"""The metric on settings: Euclidean in the unit coordinates, with a step of 1 for a change of category."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.trials._recommend.encoding import Coordinate

RADIUS_TOLERANCE = 1e-9  # relative; on the grid i/100, 0.4 - 0.3 exceeds 0.1 in floating point
MAX_CACHED_SETTINGS = 1_000  # all their distances take 8 MB


class SettingSpace:
    """Distances over some of a table's parameters. Categories are compared by code, not one-hot encoded."""

    def __init__(self, coordinates: Sequence[Coordinate]) -> None:
        self.parameters, setting_count = {each.parameter for each in coordinates}, len(coordinates[0].values)
        positions = [each.values for each in coordinates if each.span is not None]
        codes = [each.values for each in coordinates if each.span is None]
        self.positions = np.reshape(positions, (-1, setting_count)).T.copy()
        code_type = np.min_scalar_type(max((each.max() for each in codes), default=0))
        self._codes = np.array(codes, code_type).reshape(-1, setting_count)
        self._cache: dict[int, FloatArray] = {}

    def compute_distances(self, index: int) -> FloatArray:
        """Return the distance from the setting `index` to every setting."""
        return np.sqrt(self._compute_squared_distances(index), dtype=float)

    def find_ball(self, index: int, radius: float) -> IndexArray:
        """Return the indices of the settings in the closed ball around the setting `index`."""
        limit = radius * (1 + RADIUS_TOLERANCE)
        return np.flatnonzero(self._compute_squared_distances(index) <= limit * limit)

    def _compute_squared_distances(self, index: int) -> FloatArray:
        if index in self._cache:
            return self._cache[index]
        # Summing bytes is ten times faster than summing booleans, which are cast to int64.
        differs = (self._codes != self._codes[:, [index]]).view(np.uint8)
        squares = differs.sum(axis=0, dtype=np.min_scalar_type(len(differs)))
        if self.positions.size:
            squares = cdist(self.positions[[index]], self.positions, "sqeuclidean")[0] + squares
        if len(squares) <= MAX_CACHED_SETTINGS:
            self._cache[index] = squares
        return squares
