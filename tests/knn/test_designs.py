import numpy as np
import pytest
from scipy import integrate, stats

from robustviz import knn

DESIGNS = [knn.UNIFORM, knn.create_uneven_design(2), knn.create_uneven_design(3.5), knn.GAUSSIAN]


@pytest.mark.parametrize("design", [*DESIGNS, knn.Box(knn.POLYNOMIAL_DOMAIN)])
@pytest.mark.parametrize("noise", knn.NOISES)
def test_draws_stay_fixed_while_n_and_the_noise_level_move(design, noise):
    def f(X):
        return X.reshape(len(X), -1).sum(axis=1)

    few_X, few_y = knn.sample(f, 30, 0.1, 7, noise=noise, design=design)
    X, y = knn.sample(f, 100, 0.3, 7, noise=noise, design=design)
    assert np.array_equal(few_X, X[:30])
    assert np.allclose(3 * (few_y - f(few_X)), (y - f(X))[:30])
    assert not np.array_equal(X, knn.sample(f, 100, 0.3, 8, noise=noise, design=design)[0])


def test_a_box_is_filled_to_its_sides():
    X = knn.Box(((-1, 0), (2, 5))).draw(np.random.default_rng(0), 20_000)
    assert np.allclose([X.min(axis=0), X.max(axis=0)], [[-1, 2], [0, 5]], atol=0.01)


@pytest.mark.parametrize(("noise", "holds"), [("gaussian", True), ("bounded", True), ("heavy-tailed", False)])
def test_assumption_2_1(noise, holds):
    _, y = knn.sample(np.zeros_like, 200_000, 0.5, 0, noise=noise)
    ratios = [np.exp(t * y).mean() / np.exp(0.5**2 * t**2 / 2) for t in (-2, -1, 1, 2)]
    assert (max(ratios) < 1.02) == holds
    assert y.std() == pytest.approx(0.5, rel=0.01 if holds else 0.3)


@pytest.mark.parametrize("design", DESIGNS)
def test_ball_mass_matches_the_draws_and_the_density(design):
    X = design.draw(np.random.default_rng(0), 100_000)
    for center, distance in [(0.1, 0.3), (0.5, 0.1), (0.9, 0.4), (0.5, 2)]:
        mass = design.ball_mass(center, distance)
        area, _ = integrate.quad(design.density, center - distance, center + distance, points=[0, 1])
        assert mass == pytest.approx(np.mean(np.abs(X - center) < distance), abs=0.008)
        assert mass == pytest.approx(area)


@pytest.mark.parametrize("design", DESIGNS)
def test_least_ball_mass_matches_a_search_over_centers(design):
    for center, distance, radius in np.random.default_rng(0).random((100, 3)):
        centers = np.linspace(*np.clip([center - radius, center + radius], *design.support), 201)
        expected = design.ball_mass(centers, distance).min()
        assert design.compute_min_ball_mass(center, distance, radius) == pytest.approx(expected)


def test_needed_omega_matches_a_loop_over_pairs():
    design, x = knn.create_uneven_design(2), np.random.default_rng(0).random(300)
    ratios = [
        np.abs(np.sin(others) - np.sin(x0))
        / design.compute_min_ball_mass(x0, np.abs(others - x0), 0.1) ** 0.7
        for x0 in x
        for others in [x[x != x0]]
    ]
    assert design.needed_omega(np.sin, x, 0.7, 0.1) == pytest.approx(np.max(ratios))


@pytest.mark.parametrize("dimension", [1, 2, 4])
@pytest.mark.parametrize("exponent", [0.5, 1])
def test_proposition_2_1_holds_and_no_larger_smoothness_does(dimension, exponent):
    design, x = knn.create_uneven_design(dimension), np.append(0, np.geomspace(1e-6, 1, 100))
    smoothness, omega = knn.measure_smoothness(exponent, 1, dimension=dimension)
    assert design.needed_omega(lambda x: x**exponent, x, smoothness, 0.3) == pytest.approx(omega)
    assert design.needed_omega(lambda x: x**exponent, x, 1.5 * smoothness, 0.3) > 10 * omega
    f = knn.peak_and_plateau(exponent)
    smoothness, omega = knn.measure_smoothness(exponent, f.omega, dimension=dimension)
    assert design.needed_omega(f, np.linspace(0, 1, 101), smoothness, 0.3) <= omega * (1 + 1e-9)


def test_gaussian_warp_is_its_integral():
    assert knn.gaussian_warp(1, 0.5) == pytest.approx(0.5502678761831157, rel=1e-9)
    for x in (-2, 0, 0.3):
        area, _ = integrate.quad(lambda t: stats.norm.pdf(abs(t) + 0.2), -12, x, points=[0])
        assert knn.gaussian_warp(x, 0.2) == pytest.approx(area)


def test_assumption_2_2_on_an_unbounded_design_needs_the_warp():
    def compute_omega(f, limit, radius):
        return knn.GAUSSIAN.needed_omega(f, np.linspace(-limit, limit, 301), 1, radius)

    assert compute_omega(knn.GAUSSIAN.cdf, 6, radius=0) <= 1
    assert (
        2
        < compute_omega(knn.GAUSSIAN.cdf, 3, radius=0.5)
        < 10
        < compute_omega(knn.GAUSSIAN.cdf, 6, radius=0.5)
    )
    for radius in (0, 0.2, 0.5):
        assert compute_omega(lambda x: knn.gaussian_warp(x, 0.5), 6, radius) <= 1


def test_ball_mass_keeps_its_precision_in_both_gaussian_tails():
    exact = stats.norm.sf(17.9) - stats.norm.sf(18.1)
    assert knn.GAUSSIAN.ball_mass([-18, 18], 0.1) == pytest.approx([exact, exact], rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: knn.sample(np.sin, 0, 1, 0), "n"),
        (lambda: knn.sample(np.sin, 5, -1, 0), "noise_std"),
        (lambda: knn.sample(np.sin, 5, 1, -1), "seed"),
        (lambda: knn.sample(np.sin, 5, 1, 0, noise="pink"), "noise"),
        (lambda: knn.create_uneven_design(0.5), "dimension"),
        (lambda: knn.UNIFORM.ball_mass(0.5, -1), "distance"),
        (lambda: knn.UNIFORM.compute_min_ball_mass(0.5, 1, -1), "radius"),
    ],
)
def test_bad_arguments_are_named(call, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call()
