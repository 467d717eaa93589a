"""The exponent of a rate: the least-squares slope of log mean regret against log n."""

import numpy as np

from robustviz.authoring import Exercise, FloatArray


def fitted_slope(sizes: FloatArray, regrets: FloatArray) -> float:
    return _fit_slope(np.log(sizes), np.log(regrets.mean(axis=0)))


def _fit_slope(x: FloatArray, y: FloatArray) -> float:
    return np.polyfit(x, y, 1)[0]


_sizes = np.array([100, 300, 1000, 3000, 10_000])

EXERCISE = Exercise(
    solution=fitted_slope,
    cases=[
        (
            np.array([10, 100, 10_000]),
            np.array([[0.9, 0.2, 0.1], [0.7, 0.4, 0.02], [0.2, 0.1, 0.03], [0.8, 0.3, 0.01]]),
        ),
        (_sizes, np.random.default_rng(0).exponential(size=(20, 5)) * _sizes**-0.25),
    ],
    mistakes={
        "You fitted the raw numbers. A power of n is straight only after taking logs of both.": (
            lambda sizes, regrets: _fit_slope(sizes, regrets.mean(axis=0))
        ),
        "You took the log of the regret but not of n.": (
            lambda sizes, regrets: _fit_slope(sizes, np.log(regrets.mean(axis=0)))
        ),
        "You averaged the logs. Average first: one regret near 0 would dominate a mean of logs.": (
            lambda sizes, regrets: _fit_slope(np.log(sizes), np.log(regrets).mean(axis=0))
        ),
        "You returned the intercept. polyfit gives the slope first.": (
            lambda sizes, regrets: np.polyfit(np.log(sizes), np.log(regrets.mean(axis=0)), 1)[1]
        ),
        "You used only the first and last size. Fit a line through all of them.": (
            lambda sizes, regrets: fitted_slope(sizes[[0, -1]], regrets[:, [0, -1]])
        ),
        "The sign is wrong: regret falls, so the slope is negative.": lambda *case: -fitted_slope(*case),
        "You returned the slope and the intercept. Return the slope alone.": (
            lambda sizes, regrets: np.polyfit(np.log(sizes), np.log(regrets.mean(axis=0)), 1)
        ),
        "You swapped the axes. polyfit takes log n first.": (
            lambda sizes, regrets: _fit_slope(np.log(regrets.mean(axis=0)), np.log(sizes))
        ),
        "You mixed log and log10. Use the same one on both axes.": (
            lambda sizes, regrets: np.log(10) * fitted_slope(sizes, regrets)
        ),
        "You took the median of each column. Take its mean.": (
            lambda sizes, regrets: _fit_slope(np.log(sizes), np.log(np.median(regrets, axis=0)))
        ),
    },
    hint="Average each column, take logs of the means and the sizes, and fit a line with np.polyfit.",
)
