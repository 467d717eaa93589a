"""The best setting by its own utility, and by the least utility in its ball (paper 1, Sections 4 and 5)."""

import math
from functools import cached_property

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz.trials._recommend.space import RADIUS_TOLERANCE, SettingSpace

MIN_BALL_COUNT = 3  # settings in the ball of a robust pick, including itself; fewer are no evidence of safety
MIN_DEFAULT_RADIUS = 0.1
CANDIDATE_COUNT = 10  # best settings whose smallest populated ball may set the default radius
MAX_DISTANCE_COUNT = 400_000_000  # per robust search: a few seconds, and all pairs of 20,000 settings
MIN_PRUNING_COUNT = 10  # a smaller ball rules out too few candidates to repay one more row of distances


class Ranking:
    """The settings in the order of `utilities`, which are finite and higher for a better setting.

    Attributes
    ----------
    order : ndarray of shape (settings,)
        From best to worst. Among equal utilities, the most central setting comes first.
    incomplete_radii : set of float
        Those at which `find_robust_setting` stopped early.
    """

    def __init__(self, space: SettingSpace, utilities: FloatArray) -> None:
        self.space, self.utilities = space, utilities
        self.incomplete_radii: set[float] = set()
        self._robust_indices: dict[float, int | None] = {}
        self.order = np.argsort(-utilities)
        if not np.diff(utilities[self.order]).all():
            _, levels, counts = np.unique(utilities, return_inverse=True, return_counts=True)
            offsets = [
                column - (np.bincount(levels, column) / counts)[levels] for column in space.positions.T
            ]
            self.order = np.lexsort((sum(map(np.square, offsets), np.zeros(len(levels))), -utilities))

    @cached_property
    def default_radius(self) -> float:
        """The radius of the best barely populated ball, by the sum of its central and worst utility."""
        rank, candidates = min(MIN_BALL_COUNT, len(self.order)) - 1, self.order[:CANDIDATE_COUNT]
        radii = []
        for index in candidates:
            distances = self.space.compute_distances(index)
            # On a grid, settings that differ only in ignored parameters coincide. Then take one grid step,
            # but not a change of category.
            radius = np.partition(distances, rank)[rank] or distances[distances > 0].min(initial=1) % 1
            radii.append(max(MIN_DEFAULT_RADIUS, math.ceil(100 * radius * (1 - RADIUS_TOLERANCE / 2)) / 100))
        worst_indices = [self.find_worst_setting(*pair)[0] for pair in zip(candidates, radii, strict=True)]
        values = self.utilities[candidates] + self.utilities[worst_indices]
        # An isolated setting must not set the radius. One in a corner needs twice the usual distance.
        return radii[np.where(radii <= 2 * np.median(radii), values, -np.inf).argmax()]

    def find_worst_setting(self, index: int, radius: float) -> tuple[int, int]:
        """Return the index of the worst setting in the ball of the setting `index`, and the ball's size."""
        ball = self.space.find_ball(index, radius)
        return ball[self.utilities[ball].argmin()], len(ball)

    def find_robust_setting(self, radius: float) -> int | None:
        """Return the index of the setting with the best worst case, or None if no ball is populated."""
        if radius not in self._robust_indices:
            self._robust_indices[radius] = self._search_balls(radius)
        return self._robust_indices[radius]

    def _search_balls(self, radius: float) -> int | None:
        """Branch and bound: a worst case is at most the utility of any setting in the ball."""
        utilities, bounds, best_index, best_value = self.utilities, self.utilities.copy(), None, -np.inf
        remaining_balls = MAX_DISTANCE_COUNT // len(utilities)
        for index in self.order:
            if utilities[index] <= best_value:
                break
            if bounds[index] <= best_value:
                continue
            if (remaining_balls := remaining_balls - 1) < 0:
                self.incomplete_radii.add(radius)
                break
            worst, ball_count = self.find_worst_setting(index, radius)
            if utilities[worst] > best_value and ball_count >= min(MIN_BALL_COUNT, len(utilities)):
                best_index, best_value = int(index), utilities[worst]
            if ball_count >= MIN_PRUNING_COUNT:
                affected = self.space.find_ball(worst, radius)
                bounds[affected] = np.minimum(bounds[affected], utilities[worst])
        return best_index
