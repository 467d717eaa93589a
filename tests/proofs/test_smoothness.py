"""Every displayed line in the proof of Proposition 2.1, and the claims around Assumption 2.1."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

from robustviz import knn


@pytest.mark.parametrize("dimension", [1, 2.5])
@pytest.mark.parametrize("exponent", [0.3, 1])
@pytest.mark.parametrize("constant", [0.2, 3])
def test_both_cases_of_proposition_2_1(dimension, exponent, constant):
    length, design = 4, knn.create_uneven_design(dimension)  # on [0, 4], so that distances exceed 1
    c = length**-dimension
    smoothness, omega = knn.measure_smoothness(exponent, constant, dimension=dimension, mass_constant=c)
    x0, x1, z = length * np.random.default_rng(0).random((3, 5000)) ** 2
    r, values = abs(x1 - x0), np.minimum(constant * np.array([x0, x1]) ** exponent, 1)
    mass, change = design.ball_mass(z / length, r / length), abs(values[0] - values[1])
    near = [change, constant * r**exponent, constant * (mass / c) ** smoothness, omega * mass**smoothness]
    far = [change, np.ones(len(r)), (mass / c) ** smoothness, omega * mass**smoothness]
    assert 1000 < (r < 1).sum() < 4000
    assert (np.diff(np.where(r < 1, near, far), axis=0) >= -1e-12).all()


def test_a_curve_in_100_dimensions_is_one_dimensional_only_on_the_curve():
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 1, 4001)[:, None] * rng.uniform(1, 20, 50)
    curve = np.c_[np.cos(angles), np.sin(angles)] / 20  # constant speed, so the density is 1 / length
    length = np.linalg.norm(np.diff(curve, axis=0), axis=1).sum()
    scattered = curve + 0.02 * rng.normal(size=curve.shape)
    for center in curve[::500]:
        for radius in (0.02, 0.1, 0.9):
            assert np.mean(np.linalg.norm(curve - center, axis=1) < radius) >= 0.99 * radius / length
        assert not (np.linalg.norm(scattered - center, axis=1) < 0.1).any()
    assert knn.create_uneven_design(2).ball_mass(0, 0.1) == pytest.approx(0.1**2)


@pytest.mark.parametrize("t", [-3, 0.1, 1, 5])
def test_gaussian_and_uniform_noise_are_sub_gaussian_at_their_standard_deviation(t):
    gaussian = integrate.quad(lambda z: math.exp(t * z) * stats.norm.pdf(z), -20, 20)[0]
    assert gaussian == pytest.approx(math.exp(t**2 / 2))
    assert math.sinh(t * math.sqrt(3)) / (t * math.sqrt(3)) <= math.exp(t**2 / 2)
