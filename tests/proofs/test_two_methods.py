"""The inequalities in the corollary of lesson 13."""

import math
from dataclasses import replace

import numpy as np
import pytest

from robustviz.zeroth import plans
from robustviz.zeroth.constraints import BallConstraint
from robustviz.zeroth.objectives import create_cone


@pytest.mark.parametrize("d", [2, 3, 5])
def test_a_ball_in_the_cube_has_at_least_the_mass_of_the_inscribed_cube(d):
    points = np.random.default_rng(0).random((40_000, d))
    for center in np.zeros(d), points[0]:
        for radius in 0.5, 1, math.sqrt(d):
            assert np.mean(np.linalg.norm(points - center, axis=1) <= radius) >= (radius / math.sqrt(d)) ** d


def test_theorem_4_1_gives_the_rate_of_search():
    rng = np.random.default_rng(0)
    for _ in range(500):
        d, n, (level, omega, delta) = rng.integers(2, 20), int(10 ** rng.uniform(1, 9)), rng.random(3)
        k, logarithm = math.ceil(n ** (2 / (d + 2))), math.log(8 * n / delta)
        bound = 2 * level * math.sqrt(2 * logarithm / k) + 3 * omega * (2 * k / n) ** (1 / d)
        assert bound <= (2 * math.sqrt(2) * level + 6 * omega) * math.sqrt(logarithm) * n ** (-1 / (d + 2))


def test_the_guaranteed_plan_stays_within_the_calls_of_the_corollary():
    rng = np.random.default_rng(0)
    for _ in range(200):
        d, (lipschitz, distance, level, t) = int(rng.integers(2, 20)), rng.uniform(0.05, 2, 4)
        objective = replace(create_cone(d), lipschitz=lipschitz, constraint=BallConstraint(distance))
        bound = (lipschitz * distance) ** 2 * (16 * d / t**2 + 32 * (d * level) ** 2 / t**4) + 2
        assert bound / 2 - 1 <= plans.guaranteed(objective, t, noise_level=level).calls <= bound
