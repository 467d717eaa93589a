"""Section 3.3's unbiasedness, and the second moments of Lemmas 4 and 8."""

import numpy as np
import pytest

from robustviz.zeroth import bounds, estimate_gradient
from robustviz.zeroth.noise import NOISES, create_step_noise
from robustviz.zeroth.objectives import create_cone, create_linear, create_smooth, pinball
from robustviz.zeroth.oracle import sample_estimates
from robustviz.zeroth.spheres import SPHERES

both_spheres = pytest.mark.parametrize("sphere", SPHERES)
INDEPENDENT_NOISES = ["none", "gaussian", "constant", "history", "spikes"]
DEPENDENT_NOISES = ["step", "ripple", "rounding", "peeking"]


def count_standard_errors(truth, estimates):
    return (
        np.max(np.abs(estimates.mean(axis=1) - truth) / (estimates.std(axis=1) + 1e-12))
        * estimates.shape[1] ** 0.5
    )


def measure_moment(estimates, p=2):
    return np.mean(np.linalg.norm(estimates, 2 if p == 2 else np.inf, axis=0) ** 2)


@both_spheres
@pytest.mark.parametrize("name", [name for name in NOISES if name != "heavy_tailed"])  # it has no mean
def test_assumption_4_decides_whether_the_estimate_is_unbiased(sphere, name):
    objective, noise = pinball(4), NOISES[name]
    x = objective.start + 0.1 * objective.heading
    sample = sample_estimates(
        objective, x, size=40_000, smoothing_radius=0.1, sphere=sphere, noise=noise, noise_level=0.05, rng=0
    )
    distance = count_standard_errors(objective.smoothed_gradient(x, 0.1, sphere), sample.two_point)
    assert noise.obeys_assumption_4 == (name in INDEPENDENT_NOISES) != (name in DEPENDENT_NOISES)
    assert distance < 4.5 if name in INDEPENDENT_NOISES else distance > 15
    # All are of the same size, so size is not what separates them.
    delta = (sample.values - objective.f(sample.points)) / 0.05
    assert np.mean(delta**2) < 1.15
    if name in INDEPENDENT_NOISES:
        assert np.mean((delta[0] - delta[1]) ** 2) == pytest.approx(noise.difference_square, rel=0.15)


@both_spheres
@pytest.mark.parametrize(
    "objective", [pinball(3), create_smooth(3, stochastic=True)], ids=["kink", "shared xi"]
)
def test_equations_3_and_5_estimate_the_smoothed_gradient(sphere, objective):
    x = np.array([0.05, -0.1, 0.3])
    sample = sample_estimates(
        objective, x, size=80_000, smoothing_radius=1, sphere=sphere, noise_level=0.05, rng=0
    )
    for estimates in sample.two_point, sample.one_point:
        assert count_standard_errors(objective.smoothed_gradient(x, 1, sphere), estimates) < 4.5
    assert count_standard_errors(objective.smoothed_gradient(x, 1e-9, sphere), sample.two_point) > 4.5


def test_xi_is_shared_by_both_calls():
    """At a small γ an unshared ξ would dominate the estimate; a shared one adds a slope of size 1."""
    objective, x = create_smooth(4, stochastic=True), np.full(4, 0.5)
    sample = sample_estimates(objective, x, size=40_000, smoothing_radius=1e-4, rng=0)
    assert measure_moment(sample.two_point) == pytest.approx(4 * (x @ x + 1), rel=0.05)


@both_spheres
@pytest.mark.parametrize("d", [1, 2, 10])
@pytest.mark.parametrize("name", ["none", "gaussian", "constant"])
def test_lemmas_4_and_8_exact_moments(sphere, d, name):
    objective, noise = create_linear(np.linspace(0.5, -1, d)), NOISES[name]
    sample = sample_estimates(
        objective,
        np.zeros(d),
        size=50_000,
        smoothing_radius=0.1,
        sphere=sphere,
        noise=noise,
        noise_level=0.05,
        rng=0,
    )
    for p in 1, 2:
        exact = bounds.second_moment(
            sphere,
            d,
            0.1,
            0.05,
            lipschitz=objective.lipschitz,
            p=p,
            difference_square=noise.difference_square,
        )
        assert measure_moment(sample.two_point, p) == pytest.approx(exact.total, rel=0.03)


@pytest.mark.parametrize("d", [1, 2, 10])
@pytest.mark.parametrize("problem", [pinball, create_cone])
@pytest.mark.parametrize("level", [0, 0.2])
def test_lemma_4_and_corrected_lemma_8_hold_for_kinked_functions(d, problem, level):
    worst = {
        "size": 20_000,
        "smoothing_radius": 0.1,
        "noise": NOISES["constant"],
        "noise_level": level,
        "rng": 0,
    }
    for x in np.full(d, 0.02), np.ones(d):
        l1, l2 = (
            sample_estimates(problem(d), x, sphere=sphere, **worst).two_point for sphere in ("l1", "l2")
        )
        assert measure_moment(l2) <= 1.02 * bounds.compute_corrected_lemma_8(d, 0.1, level).total
        assert all(
            measure_moment(l1, p) <= bounds.printed_second_moment("l1", d, 0.1, level, p=p).total
            for p in (1, 2)
        )


@pytest.mark.parametrize(
    ("p", "d", "holds"),
    [(2, 1, False), (2, 2, False), (2, 3, True), (2, 30, True), (1, 2, False), (1, 30, False)],
)
def test_lemma_8_as_printed_fails_for_p_1_and_in_low_dimension(p, d, holds):
    sample = sample_estimates(
        create_linear(np.eye(d)[0]), np.zeros(d), size=200_000 // d * 2, smoothing_radius=0.1, rng=0
    )
    assert (
        measure_moment(sample.two_point, p) <= bounds.printed_second_moment("l2", d, 0.1, 0, p=p).total
    ) == holds


def test_one_point_estimate_grows_with_the_value_of_f():
    sample = sample_estimates(create_linear([1, 0, 0]), [2, 0, 0], size=20_000, smoothing_radius=0.1, rng=0)
    assert measure_moment(sample.one_point) == pytest.approx((3 * 2 / 0.1) ** 2 + 3, rel=0.01)
    assert measure_moment(sample.two_point) == pytest.approx(3, rel=0.05)


def test_a_step_shifts_the_mean_estimate_by_the_most_that_bounded_noise_can():
    objective = pinball(8)
    x = objective.start + 0.3 * objective.heading
    sample = sample_estimates(
        objective,
        x,
        size=50_000,
        smoothing_radius=0.05,
        noise=create_step_noise(0.3),
        noise_level=0.02,
        rng=0,
    )
    shift = objective.heading @ (sample.two_point.mean(axis=1) - objective.smoothed_gradient(x, 0.05, "l2"))
    assert shift == pytest.approx(0.02 * bounds.smoothness("l2", 8, 0.05), rel=0.03)


@both_spheres
def test_estimate_gradient_on_a_plain_function(sphere):
    objective, x, calls = pinball(3), np.array([0.05, -0.1, 0.3]), []

    def f(point):
        calls.append(point.shape)
        return float(objective.f(point))

    settings = {"smoothing_radius": 0.5, "sphere": sphere, "size": 5000, "rng": 1}
    estimates = estimate_gradient(f, x, **settings)
    assert estimates.shape == (5000, 3)
    assert calls == [(3,)] * 10_000
    assert count_standard_errors(objective.smoothed_gradient(x, 0.5, sphere), estimates.T) < 4.5
    assert estimate_gradient(objective.f, x, vectorized=True, **settings) == pytest.approx(estimates)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [0, np.nan]}, "x must be finite"),
        ({"x": [[0, 1]]}, "x must be one point"),
        ({"x": []}, "x must be one point"),
        ({"smoothing_radius": 0}, "smoothing_radius"),
        ({"sphere": "l3"}, "sphere must be one of l1, l2"),
        ({"size": 0}, "size"),
        ({"f": lambda x: np.nan}, "NaN|nan"),
        ({"f": lambda x: x}, "one number"),
        ({"f": np.sum, "vectorized": True}, "one number"),
    ],
)
def test_estimate_gradient_names_a_bad_argument(change, message):
    with pytest.raises(ValueError, match=message):
        estimate_gradient(**{"f": np.sum, "x": [0, 1], "smoothing_radius": 0.1} | change)
