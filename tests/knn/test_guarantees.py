"""The paper's lemmas and upper bounds, checked by simulation on settings where they are not vacuous."""

import math

import numpy as np
import pytest
from scipy.stats import binom

from robustviz import knn

FAILURE_PROB = 0.1
DESIGNS = [knn.UNIFORM, knn.create_uneven_design(2), knn.GAUSSIAN]


def create_tent(smoothness):
    """Return the landscape of height 1 with the least ω, so that the bounds fall below 1 at a modest n."""
    return knn.Landscape((knn.Bump(0.5, 0, 0.5, 1),), smoothness)


def assert_rarely_fails(failures):
    """For claims so nearly tight that the observed frequency can exceed δ by chance."""
    assert np.sum(failures) <= binom.isf(1e-5, len(failures), FAILURE_PROB)


def compute_best_bound(theorem, f, n, noise_std):
    problem = {"theorem": theorem, "smoothness": f.smoothness, "omega": f.omega, "noise_std": noise_std}
    k = knn.best_k(n, failure_prob=FAILURE_PROB, **problem)
    bound = knn.upper_bound(n, k, failure_prob=FAILURE_PROB, **problem)
    assert bound.applies
    assert not bound.vacuous
    return k, bound.value


@pytest.mark.parametrize("noise", ["gaussian", "bounded"])
@pytest.mark.parametrize("smoothness", [0.5, 1])
def test_theorem_3_1(noise, smoothness):
    f = create_tent(smoothness)
    k, bound = compute_best_bound("3.1", f, 2000, 0.5)
    samples = (knn.sample(f, 2000, 0.5, seed, noise=noise) for seed in range(100))
    errors = [np.abs(knn.regress(X, y, k) - f(X)).max() for X, y in samples]
    assert bound / 4 < np.quantile(errors, 1 - FAILURE_PROB) <= bound


@pytest.mark.parametrize(
    ("theorem", "radius", "smoothness", "n"),
    [("4.1", 0, 1, 2000), ("4.1", 0, 0.5, 5000), ("5.1", 0.05, 1, 5000), ("5.1", 0.01, 0.5, 40_000)],
)
def test_theorems_4_1_and_5_1(theorem, radius, smoothness, n):
    f = create_tent(smoothness)
    k, bound = compute_best_bound(theorem, f, n, 0.15)
    study = knn.regret_study(f, [n], 100, noise_std=0.15, radius=radius, k=k, rng=0)
    assert study.compute_quantile(FAILURE_PROB)[0] <= bound < f.regret(0, radius)


def compute_neighborhood_mass(design, X, k, center):
    """Return the mass of the ball from `center` to the farthest sample that the kNN estimate uses."""
    return design.ball_mass(center, np.abs(X - center)[knn.compute_neighbor_weights(X, k, center) > 0].max())


@pytest.mark.parametrize("design", DESIGNS)
def test_lemma_4_1_the_nearest_sample_is_close_in_mass(design):
    samples = design.draw(np.random.default_rng(0), 500 * 100).reshape(500, 100)
    masses = np.array([compute_neighborhood_mass(design, X, 1, 0.3) for X in samples])
    failures = masses > math.log(1 / FAILURE_PROB) / 100
    assert_rarely_fails(failures)
    assert failures.mean() > FAILURE_PROB / 2  # the lemma is nearly tight


@pytest.mark.parametrize("design", DESIGNS)
def test_lemma_a_1_the_k_th_neighbor_is_close_in_mass(design):
    n, k = 200, math.ceil(4 * math.log(1 / FAILURE_PROB))
    samples = design.draw(np.random.default_rng(0), 300 * n).reshape(300, n)
    masses = [compute_neighborhood_mass(design, X, k, 0.3) for X in samples]
    assert np.quantile(masses, 1 - FAILURE_PROB) <= 2 * k / n
    assert np.mean(masses) == pytest.approx(k / (n + 1), rel=0.08)  # the mean of Beta(k, n + 1 - k)


@pytest.mark.parametrize("design", DESIGNS)
def test_corollary_a_1_at_every_sample_at_once(design):
    n, k = 150, math.ceil(4 * math.log(150 / FAILURE_PROB)) + 1
    samples = design.draw(np.random.default_rng(0), 100 * n).reshape(100, n)
    masses = [design.ball_mass(X, np.sort(np.abs(X - X[:, None]))[:, k - 1]).max() for X in samples]
    assert (k - 1) / n < np.quantile(masses, 1 - FAILURE_PROB) <= 2 * k / n < 1


@pytest.mark.parametrize("noise", ["gaussian", "bounded"])
@pytest.mark.parametrize("k", [1, 30])
def test_lemma_a_2_averaging_reduces_the_noise(noise, k):
    f, n = create_tent(1), 500
    samples = (knn.sample(f, n, 0.2, seed, noise=noise) for seed in range(100))
    errors = [np.abs(knn.regress(X, y, k) - knn.regress(X, f(X), k)).max() for X, y in samples]
    assert np.quantile(errors, 1 - FAILURE_PROB) <= 0.2 * math.sqrt(2 * math.log(2 * n / FAILURE_PROB) / k)


@pytest.mark.parametrize("design", DESIGNS)
def test_lemma_5_1_nested_balls_along_a_path_take_every_mass(design):
    path = np.linspace(0.4, 0.9, 2001)
    masses = design.ball_mass(path, path[-1] - path)
    assert masses[-1] == 0
    assert ((np.diff(masses) > -0.002) & (np.diff(masses) <= 1e-12)).all()
    # The balls are nested, so the minimum of any values over them can only increase.
    X, values = knn.sample(np.zeros_like, 5000, 1, 0, design=design)
    minima = [knn.worst_case(X, values, path[-1] - center, at=center)[0] for center in path[:-1:50]]
    assert (np.diff(minima) >= 0).all() and minima[0] < minima[-1]


@pytest.mark.parametrize("smoothness", [0.5, 1])
def test_lemma_5_2_some_sample_in_the_ball_is_nearly_the_worst(smoothness):
    f, n, center, radius = create_tent(smoothness), 500, 0.5, 0.2
    tolerance = 2 * f.omega * (math.log(1 / FAILURE_PROB) / n) ** smoothness
    worst = f.worst_case(center, radius)
    assert f(center) > worst + tolerance
    samples = np.random.default_rng(0).random((300, n))
    gaps = np.array([knn.worst_case(X, f(X), radius, at=center)[0] for X in samples]) - worst
    assert gaps.min() >= 0 and np.mean(gaps > tolerance) <= FAILURE_PROB


@pytest.mark.parametrize("smoothness", [0.5, 1])
def test_lemma_5_3_in_every_ball_at_once(smoothness):
    f, n, radius = create_tent(smoothness), 2000, 0.2
    tolerance = 2 * f.omega * (2 * math.log(n / FAILURE_PROB) / n) ** smoothness
    assert tolerance < f(0.5) - f.worst_case(0.5, radius)
    samples = np.random.default_rng(0).random((100, n))
    gaps = np.array([knn.worst_case(X, f(X), radius) - f.worst_case(X, radius) for X in samples])
    assert gaps.min() > -1e-6
    assert np.quantile(gaps.max(axis=1), 1 - FAILURE_PROB) <= tolerance


@pytest.mark.parametrize("family", [knn.peak_and_plateau, knn.mesa, knn.parabola, create_tent])
@pytest.mark.parametrize("smoothness", [0.25, 1])
def test_lemma_5_4_the_worst_case_is_as_smooth_as_f(family, smoothness):
    f, x = family(smoothness), np.linspace(0, 1, 201)
    bounds = f.omega * knn.UNIFORM.ball_mass(x[:, None], np.abs(x - x[:, None])) ** smoothness
    for radius in (0.01, 0.1, 0.3):
        worst = f.worst_case(x, radius)
        assert (worst[:, None] - worst <= bounds).all()
