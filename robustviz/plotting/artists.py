"""A shaded region as one polygon, which draws twice as fast as matplotlib's `fill_between`."""

import numpy as np
from matplotlib.patches import Polygon

from robustviz._utils.types import FloatArray


class Band(Polygon):
    """The region between two curves, or a row of vertical bars. It keeps its data for the CSV."""

    edges: FloatArray  # the rows x, lower and upper, of shape (3, n)
    bar_width: float  # 0 for the region between two curves

    def set_data(self, data: tuple[FloatArray, float]) -> None:
        """Set `edges` and `bar_width`. For bars, x holds the centres."""
        self.edges, self.bar_width = data
        x, lower, upper = self.edges
        if self.bar_width:
            x = np.add.outer(x, self.bar_width * np.array([-0.5, -0.5, 0.5, 0.5])).ravel()
            lower, upper = lower.repeat(4), np.column_stack([lower, upper, upper, lower]).ravel()
        self.set_xy(np.column_stack([np.r_[x, x[::-1]], np.r_[lower, upper[::-1]]]))
