"""The smoothed function of equations (2) and (4), from points of the unit ball."""

from collections.abc import Callable

import numpy as np

from robustviz.authoring import Exercise, FloatArray

type Function = Callable[[FloatArray], float]


def ball_average(f: Function, x: FloatArray, smoothing_radius: float, offsets: FloatArray) -> float:
    return float(_evaluate_ball(f, x, smoothing_radius, offsets).mean())


def sum_of_absolute_values(x: FloatArray) -> float:
    return float(np.abs(x).sum())


def _evaluate_ball(f: Function, x: FloatArray, smoothing_radius: float, offsets: FloatArray) -> FloatArray:
    return np.array([f(point) for point in x + smoothing_radius * offsets])


_rng = np.random.default_rng(0)
_BALLS = [
    (np.array([0.3]), 0.5, np.array([[0.8], [0.2]])),
    (np.array([0.1, -0.2]), 0.8, _rng.uniform(-0.7, 0.7, (3, 2))),
    (_rng.normal(size=4), 2.0, _rng.uniform(-0.5, 0.5, (15, 4))),
]

EXERCISE = Exercise(
    solution=ball_average,
    # The offsets are symmetric, because x - γ·offset is as correct as x + γ·offset.
    cases=[
        (sum_of_absolute_values, x, radius, np.vstack([offsets, -offsets])) for x, radius, offsets in _BALLS
    ],
    mistakes={
        "The offsets lie in the unit ball. Multiply them by γ.": (
            lambda f, x, radius, offsets: ball_average(f, x, 1.0, offsets)
        ),
        "Your ball is centred on the origin. Add x to each point.": lambda f, x, *ball: ball_average(
            f, 0 * x, *ball
        ),
        "You took f of the average point. Take the average of the values of f.": (
            lambda f, x, radius, offsets: f(x + radius * offsets.mean(axis=0))
        ),
        "You took the sum. Divide by the number of offsets, or call f on one point at a time.": (
            lambda *case: _evaluate_ball(*case).sum()
        ),
        "You divided by the dimension. Divide by the number of offsets.": (
            lambda *case: _evaluate_ball(*case).sum() / len(case[1])
        ),
        "You scaled x too. Only the offsets are multiplied by γ.": (
            lambda f, x, radius, offsets: ball_average(f, radius * x, radius, offsets)
        ),
        "You returned every value. Return their mean.": _evaluate_ball,
        "You took the least value in the ball, as lesson 1 did. Take the mean.": (
            lambda *case: _evaluate_ball(*case).min()
        ),
    },
    hint="Evaluate f at x + γ · offset for each row of `offsets`, and return the mean of those values.",
)
