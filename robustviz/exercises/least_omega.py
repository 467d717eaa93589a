"""The least ω for which Assumption 2.2 holds, with ε = 0, between every two of some points."""

from collections.abc import Callable
from typing import Any

import numpy as np

from robustviz.authoring import Exercise, FloatArray

type Cdf = Callable[[FloatArray], FloatArray]


class _OrderedPairs:
    """Every ordered pair (x0, x1) of the points, from the arguments of the exercise."""

    def __init__(self, x: FloatArray, values: FloatArray, cdf: Cdf, smoothness: float) -> None:
        first, second = np.nonzero(~np.eye(len(x), dtype=bool))
        self.x0, self.x1, self.cdf, self.smoothness = x[first], x[second], cdf, smoothness
        self.change, distance = values[first] - values[second], abs(self.x1 - self.x0)
        self.mass = cdf(self.x0 + distance) - cdf(self.x0 - distance)
        self.ratios = self.divide_change(self.mass)

    def divide_change(self, size: FloatArray) -> FloatArray:
        return abs(self.change) / abs(size) ** self.smoothness


def least_omega(x: FloatArray, values: FloatArray, cdf: Cdf, smoothness: float) -> float:
    return float(_OrderedPairs(x, values, cdf, smoothness).ratios.max())


def _create_attempt(compute_ratios: Callable[[_OrderedPairs], Any]) -> Callable[..., float]:
    """Return a function of the exercise's arguments that maximises `compute_ratios` over all pairs."""
    return lambda *case: float(np.max(compute_ratios(_OrderedPairs(*case))))


def _compare_adjacent(x: FloatArray, values: FloatArray, cdf: Cdf, smoothness: float) -> float:
    return max(least_omega(x[i : i + 2], values[i : i + 2], cdf, smoothness) for i in range(len(x) - 1))


def uniform_cdf(x: FloatArray) -> FloatArray:
    return np.clip(x, 0, 1)


def uneven_cdf(x: FloatArray) -> FloatArray:
    return np.clip(x, 0, 1) ** 2


_WRONG_RATIOS: dict[str, Callable[[_OrderedPairs], Any]] = {
    "You divided by the distance. The assumption uses the mass of a ball with that radius.": (
        lambda pairs: pairs.divide_change(pairs.x1 - pairs.x0)
    ),
    "You took the mass between the points. The ball reaches as far on the other side of x0.": (
        lambda pairs: pairs.divide_change(pairs.cdf(pairs.x1) - pairs.cdf(pairs.x0))
    ),
    "You left out λ: raise the mass to the power `smoothness`.": lambda pairs: abs(pairs.change) / pairs.mass,
    "Only the mass is raised to the power λ, not the change.": (
        lambda pairs: (abs(pairs.change) / pairs.mass) ** pairs.smoothness
    ),
    "You tried each pair in one order only. The ball is centred on x0, so the order matters.": (
        lambda pairs: pairs.ratios[pairs.x0 < pairs.x1]
    ),
    "A rise counts as much as a fall: take the absolute value of the change.": (
        lambda pairs: pairs.ratios * np.sign(pairs.change)
    ),
    "You tried only x1 to the left of x0. The ball is centred on x0, so try both orders.": (
        lambda pairs: pairs.ratios[pairs.x0 > pairs.x1]
    ),
    "You used the ball's width. Its mass depends on the design: use `cdf`.": (
        lambda pairs: pairs.divide_change(2 * (pairs.x1 - pairs.x0))
    ),
    "You kept the smallest ratio. The least ω that covers every pair is the largest ratio.": (
        lambda pairs: pairs.ratios.min()
    ),
    "NaN usually comes from pairing a point with itself, which gives 0/0. Skip those pairs.": (
        lambda _: np.nan
    ),
}

EXERCISE = Exercise(
    solution=least_omega,
    cases=[
        (np.array([0.25, 0.5]), np.array([0.0, 1.0]), uniform_cdf, 1.0),
        (np.array([0.5, 0.9]), np.array([0.8, 0.1]), uniform_cdf, 0.5),
        (np.array([0.1, 0.3, 0.4, 0.8]), np.array([0.0, 0.5, 0.9, 0.7]), uneven_cdf, 0.5),
        (np.array([0.2, 0.5, 0.6]), np.array([0.9, 0.3, 0.4]), uneven_cdf, 0.25),
    ],
    mistakes={
        **{hint: _create_attempt(compute_ratios) for hint, compute_ratios in _WRONG_RATIOS.items()},
        "You compared only adjacent points. A distant pair may need a larger ω.": _compare_adjacent,
    },
    hint="For every ordered pair, divide the change by the ball's mass to the power λ. Keep the largest.",
)
