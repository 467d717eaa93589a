"""What noise that depends on the point measured adds to the mean of the L2 estimate."""

from collections.abc import Callable

import numpy as np

from robustviz.authoring import Exercise, FloatArray
from robustviz.zeroth.spheres import L2

type PointNoise = Callable[[FloatArray], float]


def mean_shift(
    noise: PointNoise, x: FloatArray, directions: FloatArray, smoothing_radius: float, *, sign: int = -1
) -> FloatArray:
    differences = [noise(x + offset) + sign * noise(x - offset) for offset in smoothing_radius * directions]
    return len(x) / (2 * smoothing_radius) * np.dot(differences, directions) / len(directions)


def step_noise(x: FloatArray) -> float:
    return 0.02 * np.sign(x[0])


def ripple_noise(x: FloatArray) -> float:
    return 0.01 * np.sin(20 * x.sum())


_rng = np.random.default_rng(0)

EXERCISE = Exercise(
    solution=mean_shift,
    cases=[
        (step_noise, np.array([0.01, 0.5]), np.array([[0.6, 0.8], [-0.8, 0.6], [0.0, 1.0]]), 0.1),
        (ripple_noise, _rng.random(5), L2.sample(_rng, 5, 40).T, 0.05),
    ],
    mistakes={
        "The factor d is missing.": lambda noise, x, *rest: mean_shift(noise, x, *rest) / len(x),
        "The two points are 2γ apart, so divide by 2γ.": lambda *case: 2 * mean_shift(*case),
        "Your sign is reversed: subtract the noise at x − γe from that at x + γe.": (
            lambda *case: -mean_shift(*case)
        ),
        "You multiplied by γ instead of dividing. Python reads d / 2 * γ as (d / 2) * γ, so add brackets.": (
            lambda *case: case[3] ** 2 * mean_shift(*case)
        ),
        "You took d to be the number of directions. It is len(x).": (
            lambda noise, x, *rest: len(rest[0]) / len(x) * mean_shift(noise, x, *rest)
        ),
        "You averaged the coordinates too. Average over the directions only, with axis=0.": (
            lambda *case: mean_shift(*case).mean()
        ),
        "You added the two calls' noise. The estimate takes their difference.": lambda *case: mean_shift(
            *case, sign=1
        ),
        "You summed over the directions. Take their mean.": lambda *case: len(case[2]) * mean_shift(*case),
        "You measured the noise at x both times. This noise depends on the point: use x + γe and x − γe.": (
            lambda noise, x, *rest: np.zeros_like(x)
        ),
    },
    hint="For each row e, take d/(2γ) · (noise(x + γe) − noise(x − γe)) · e. Return their mean.",
)
