"""The two papers' summaries of a ball: its least value and its mean."""

import numpy as np

from robustviz.authoring import Exercise, FloatArray


def worst_and_average(
    X: FloatArray, values: FloatArray, centre: FloatArray, radius: float, *, order: float = 2
) -> tuple[float, float]:
    inside = values[np.linalg.norm(X - centre, order, axis=1) <= radius]
    return float(inside.min()), float(inside.mean())


_rng = np.random.default_rng(0)
_X = _rng.random((60, 3))

EXERCISE = Exercise(
    solution=worst_and_average,
    cases=[
        # (3, 4) lies exactly on the edge of the ball, and (4, 4) just outside.
        (np.array([[0.0, 0], [1, 0], [3, 4], [4, 4]]), np.array([8.0, 5, 2, 0]), np.zeros(2), 5.0),
        (_X, _rng.normal(size=60), _X[0], 0.5),
    ],
    mistakes={
        "Your ball is open. A point at distance exactly `radius` belongs to it: use <=.": (
            lambda X, values, centre, radius: worst_and_average(X, values, centre, radius * (1 - 1e-9))
        ),
        "The two are swapped. Return the worst value first.": lambda *case: worst_and_average(*case)[::-1],
        "You took the highest value. We are maximising, so the worst is the lowest.": (
            lambda X, values, *ball: np.multiply(worst_and_average(X, -values, *ball), -1)
        ),
        "You compared the squared distance with the radius. Take its square root.": (
            lambda X, values, centre, radius: worst_and_average(X, values, centre, radius**0.5)
        ),
        "Your ball is a diamond. Square the differences before you add them, then take the root.": (
            lambda *case: worst_and_average(*case, order=1)
        ),
        "Your ball is centred on the origin. Subtract `centre` from X.": (
            lambda X, values, centre, radius: worst_and_average(X, values, 0 * centre, radius)
        ),
        "Your ball is a cube. Use the Euclidean distance over all the coordinates together.": (
            lambda *case: worst_and_average(*case, order=np.inf)
        ),
    },
    hint="Keep the values whose row of X is within `radius` of the centre. Return their least and mean.",
)
