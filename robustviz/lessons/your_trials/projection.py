"""Project the trials onto the two most influential parameters, or onto the only parameter and the score."""

import numpy as np
import pandas as pd

from robustviz.lessons.your_trials.axis_scales import (
    clip_magnitude,
    create_parameter_scale,
    create_score_scale,
)
from robustviz.trials import Trials

MAX_POINT_COUNT = 2_000  # more slow a frame down and hide each other
QUANTILE_COUNT = 5  # groups of values among which a parameter's influence is measured


class Projection:
    """The left panel's content, with a sample of at most `MAX_POINT_COUNT` trials of each kind.

    Attributes
    ----------
    parameter_names : tuple of str
        The most influential first.
    scales : tuple of AxisScale
        Of x, y and the score.
    coordinates : DataFrame
        x and y of every row.
    points : ndarray of shape (n, 3)
        x, y and quality of the drawn trials with a finite score. Quality runs from 0 to 1, for the best.
    diverged_points : ndarray of shape (m, 2)
    """

    def __init__(self, trials: Trials) -> None:
        frame, sign = trials.frame, 1 if trials.direction == "max" else -1
        is_finite = np.isfinite(frame[trials.score].to_numpy(float))
        scores = np.where(is_finite, frame[trials.score], -sign * np.inf)
        ranks = pd.Series(-sign * scores).rank().to_numpy(float)
        qualities = 1 - np.sqrt((ranks - 1) / len(scores))  # the square root separates the best few
        shuffled = np.random.default_rng(0).permutation(len(frame))
        sample = shuffled[:MAX_POINT_COUNT]
        ranked = sorted(
            enumerate(trials.parameters, 1),
            key=lambda item: -_measure_influence(frame[item[1].name].iloc[sample], qualities[sample]),
        )
        self.parameter_names = tuple(each.name for _, each in ranked)
        axes = [create_parameter_scale(each, number, frame[each.name]) for number, each in ranked[:2]]
        score_scale = create_score_scale(trials.score, scores, sign)
        (x_scale, x), (y_scale, y) = [*axes, (score_scale, clip_magnitude(scores))][:2]
        self.scales = x_scale, y_scale, score_scale
        self.coordinates = pd.DataFrame({"x": x, "y": y}, index=frame.index)
        finite, diverged = (shuffled[mask[shuffled]][:MAX_POINT_COUNT] for mask in (is_finite, ~is_finite))
        # On a grid, many trials project to one point, which shows the best of them.
        points = self.coordinates.assign(quality=qualities).iloc[finite].sort_values("quality")
        self.points = points.drop_duplicates(["x", "y"], keep="last").to_numpy()
        self.diverged_points = self.coordinates.iloc[diverged].to_numpy()


def _measure_influence(column: pd.Series, qualities: np.ndarray) -> float:
    """Return the variance of the mean quality between quantiles of `column`; -1 if it has blanks."""
    if column.isna().any():
        return -1.0
    _, groups = np.unique(np.ceil(column.rank(pct=True) * QUANTILE_COUNT), return_inverse=True)
    return float(np.var((np.bincount(groups, qualities) / np.bincount(groups))[groups]))
