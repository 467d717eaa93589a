"""The exercises of the tutorials. Each has a module of the same name."""

import importlib
from collections.abc import Callable
from typing import Any

from robustviz.authoring.grading import Exercise, Feedback, grade

NAMES = (
    "robust_score",
    "knn_fit",
    "least_omega",
    "fitted_slope",
    "likelihood_ratio",
    "geodesic_ball",
    "ball_average",
    "two_point_estimate",
    "projected_descent",
    "noise_crossover",
    "mean_shift",
    "unit_coordinates",
    "worst_and_average",
)


def get_exercise(name: str | Exercise) -> Exercise:
    """Return the course's exercise called `name`. An `Exercise` is returned unchanged."""
    if isinstance(name, Exercise):
        return name
    if name not in NAMES:
        raise ValueError(f"name must be one of {', '.join(NAMES)}, or an Exercise; got {name!r}")
    return importlib.import_module(f"{__name__}.{name}").EXERCISE


def check(name: str | Exercise, function: Callable[..., Any]) -> Feedback:
    """Run `function` on an exercise's cases. If it makes a known mistake, the feedback says which.

    Parameters
    ----------
    name : str or Exercise
        The name of one of the course's exercises, or an exercise of your own.
    function : callable
        The attempt.

    Returns
    -------
    Feedback
        It displays as its message, and is true if every case passed.

    Examples
    --------
    >>> check("noise_crossover", lambda d, gamma, lipschitz: lipschitz * gamma * (2 / d) ** 0.5)
    Correct on all 3 cases.
    """
    if callable(name) and isinstance(function, str | Exercise):
        raise TypeError("the arguments are swapped: the exercise comes first, as in check(name, function)")
    if not callable(function):
        raise ValueError(
            f"function must be the function itself, without brackets after its name; got {function!r:.80}"
        )
    return grade(get_exercise(name), function)
