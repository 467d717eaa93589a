"""From a parameter's own units to [0, 1], where one radius means the same for every parameter."""

import numpy as np

from robustviz.authoring import Exercise, FloatArray


def unit_coordinates(values: FloatArray, log: bool) -> FloatArray:
    scaled = _apply_log(values, log)
    return (scaled - scaled.min()) / np.ptp(scaled)


def _apply_log(values: FloatArray, log: bool) -> FloatArray:
    return np.log(values) if log else values


_rng = np.random.default_rng(0)

EXERCISE = Exercise(
    solution=unit_coordinates,
    cases=[
        (np.array([4.0, 2.0, 10.0]), False),
        (np.array([0.001, 0.1, 0.01, 10.0]), True),
        (_rng.uniform(1, 5, 20), False),
        (10 ** _rng.uniform(-5, 1, 20), True),
    ],
    mistakes={
        "You ignored `log`. On a log scale, take logarithms first: equal ratios must be equal steps.": (
            lambda values, log: unit_coordinates(values, False)
        ),
        "You took logarithms of every parameter. Take them only if `log` is true.": (
            lambda values, log: unit_coordinates(values, True)
        ),
        "You divided by the largest value. Divide by the range: the largest minus the smallest.": (
            lambda values, log: ((scaled := _apply_log(values, log)) - scaled.min()) / scaled.max()
        ),
        "You divided by the range but did not subtract the smallest value, which must land on 0.": (
            lambda values, log: _apply_log(values, log) / np.ptp(_apply_log(values, log))
        ),
        "You divided by the standard deviation. ε is a fraction of the range, so divide by that.": (
            lambda values, log: ((scaled := _apply_log(values, log)) - scaled.mean()) / scaled.std()
        ),
        "You took logarithms of the values, but not of the smallest and the largest.": (
            lambda values, log: (_apply_log(values, log) - values.min()) / np.ptp(values)
        ),
        "You used ranks. They keep the order but lose the distances, which the ball needs.": (
            lambda values, log: values.argsort().argsort() / (len(values) - 1)
        ),
    },
    hint="Take logarithms if `log` is true. Then shift the smallest to 0, and scale the largest to 1.",
)
