"""The L2 two-point estimate of equation (5), for one direction."""

from collections.abc import Callable

import numpy as np

from robustviz.authoring import Exercise, FloatArray

type Function = Callable[[FloatArray], float]


def two_point_estimate(f: Function, x: FloatArray, smoothing_radius: float, e: FloatArray) -> FloatArray:
    difference = f(x + smoothing_radius * e) - f(x - smoothing_radius * e)
    return len(x) / (2 * smoothing_radius) * difference * e


def sum_of_squares(x: FloatArray) -> float:
    return float(x @ x)


def largest_entry(x: FloatArray) -> float:
    return float(x.max())


_MISTAKES: dict[str, Callable[..., object]] = {
    "The factor d is missing. One direction sees only 1/d of the gradient on average.": (
        lambda f, x, radius, e: two_point_estimate(f, x, radius, e) / len(x)
    ),
    "Your estimate is too long by a factor of 2. The two calls are 2γ apart.": (
        lambda *case: 2 * two_point_estimate(*case)
    ),
    "Your estimate points downhill. Subtract f(x - γe) from f(x + γe).": (
        lambda *case: -two_point_estimate(*case)
    ),
    "You returned a number. Multiply it by the direction e.": (
        lambda f, x, radius, e: two_point_estimate(f, x, radius, e) @ e
    ),
    "You multiplied by sign(e), which belongs to the L1 sphere. Here it is e itself.": (
        lambda f, x, radius, e: two_point_estimate(f, x, radius, e) / abs(e)
    ),
    "You multiplied by γ instead of dividing. Python reads d / 2 * γ as (d / 2) * γ, so add brackets.": (
        lambda f, x, radius, e: radius**2 * two_point_estimate(f, x, radius, e)
    ),
    "You took d to be 2. The dimension is len(x).": (
        lambda f, x, radius, e: 2 / len(x) * two_point_estimate(f, x, radius, e)
    ),
    "Your calls are at x + e and x - e. They belong a distance γ from x.": (
        lambda f, x, radius, e: two_point_estimate(f, x, 1, e) / radius
    ),
    "Your second call is at x itself. It belongs at x - γe.": (
        lambda f, x, radius, e: len(x) / radius * (f(x + radius * e) - f(x)) * e
    ),
    "You multiplied by γe. The last factor is the unit direction e.": (
        lambda f, x, radius, e: radius * two_point_estimate(f, x, radius, e)
    ),
}

EXERCISE = Exercise(
    solution=two_point_estimate,
    cases=[
        (sum_of_squares, np.array([1.0, 2.0]), 0.25, np.array([0.6, 0.8])),
        (largest_entry, np.array([0.1, 0.0, 0.2]), 0.9, np.array([2, -2, 1]) / 3),
        (largest_entry, np.array([0.3, 0.1, 0.2, -1.0]), 2.0, np.array([1, -1, -1, -1]) / 2),
    ],
    mistakes=_MISTAKES,
    hint="Find the slope between x - γe and x + γe, then multiply it by the dimension and by e.",
)
