"""Lemmas 1 to 3 and 5 to 7 and Remark 1, against Monte Carlo."""

import numpy as np
import pytest
from scipy.stats import ks_2samp

from robustviz.zeroth import bounds
from robustviz.zeroth.objectives import (
    create_cone,
    create_linear,
    create_smooth,
    move_to_ball,
    move_to_simplex,
    pinball,
)
from robustviz.zeroth.spheres import SPHERES

both_spheres = pytest.mark.parametrize("sphere", SPHERES)
dimensions = pytest.mark.parametrize("d", [1, 2, 10])


def average_over_ball(f, x, radius, sphere, size=40_000):
    """Return the Monte Carlo f_γ(x) and a margin of five standard errors."""
    values = f(x[:, None] + radius * SPHERES[sphere].sample_ball(np.random.default_rng(0), len(x), size))
    return values.mean(), 5 * values.std() / size**0.5 + 1e-12


@both_spheres
def test_samples_match_rejection_from_a_cube(sphere):
    scheme, rng = SPHERES[sphere], np.random.default_rng(0)
    cube = rng.uniform(-1, 1, (3, 60_000))
    inside = cube[:, np.linalg.norm(cube, scheme.order, axis=0) <= 1]
    surface = inside / np.linalg.norm(inside, scheme.order, axis=0)
    for sampled, expected in (
        (scheme.sample_ball(rng, 3, 20_000), inside),
        (scheme.sample(rng, 3, 20_000), surface),
    ):
        assert ks_2samp(sampled[0], expected[0]).pvalue > 1e-4
        assert ks_2samp(sampled.prod(axis=0), expected.prod(axis=0)).pvalue > 1e-4


@both_spheres
@dimensions
@pytest.mark.parametrize("problem", [pinball, create_smooth, lambda d: create_linear(np.arange(1, d + 1))])
def test_closed_forms_of_the_smoothed_function_and_its_gradient(sphere, d, problem):
    objective = problem(d)
    for x in np.random.default_rng(d).normal(0, 0.3, (3, d)):
        mean, margin = average_over_ball(objective.f, x, 0.5, sphere)
        assert objective.smoothed(x, 0.5, sphere) == pytest.approx(mean, abs=margin)
        above, below = (objective.smoothed(x[:, None] + h * np.eye(d), 0.5, sphere) for h in (1e-6, -1e-6))
        assert objective.smoothed_gradient(x, 0.5, sphere) == pytest.approx((above - below) / 2e-6, abs=1e-6)


@both_spheres
@dimensions
def test_lemmas_1_and_5_sandwich(sphere, d):
    x, objective = np.random.default_rng(0).normal(0, 0.2, (d, 500)), pinball(d)
    gap = objective.smoothed(x, 0.3, sphere) - objective.f(x)
    assert gap.min() >= -1e-12
    assert gap.max() <= bounds.bias(sphere, d, 0.3) <= bounds.bias(sphere, d, 0.3, printed=True)
    # The tip of a cone is the worst case, and comes close to the sharper bound.
    tip, margin = average_over_ball(create_cone(d).f, np.zeros(d), 0.3, sphere)
    assert 0.85 * bounds.bias(sphere, d, 0.3) <= tip <= bounds.bias(sphere, d, 0.3) + margin


@both_spheres
@dimensions
def test_lemmas_2_and_6_smoothing_keeps_the_lipschitz_constant(sphere, d):
    x = np.random.default_rng(0).normal(0, 0.3, (d, 500)) + np.linspace(-1, 2, 500)
    assert np.linalg.norm(pinball(d).smoothed_gradient(x, 0.3, sphere), axis=0).max() == pytest.approx(1)


@both_spheres
@dimensions
def test_lemmas_3_and_7_smoothness_holds_and_is_attained(sphere, d):
    rng, objective, sharp = np.random.default_rng(0), pinball(d), bounds.smoothness(sphere, d, 0.3)
    x, y = rng.normal(0, 0.05, (2, d, 500))
    change = objective.smoothed_gradient(x, 0.3, sphere) - objective.smoothed_gradient(y, 0.3, sphere)
    for p, dual in (1, np.inf), (1.5, 3), (2, 2):
        limit = bounds.smoothness(sphere, d, 0.3, p=p) * np.linalg.norm(x - y, p, axis=0)
        assert (np.linalg.norm(change, dual, axis=0) <= limit).all()
    assert sharp <= bounds.smoothness(sphere, d, 0.3, printed=True) * (1 + 1e-12)
    # For f = |x₁| the slope of f_γ at x₁ = h is P(|γẽ₁| < h).
    h = 0.05 / sharp
    slope = np.mean(np.abs(0.3 * SPHERES[sphere].sample_ball(rng, d, 200_000)[0]) < h)
    assert slope / h == pytest.approx(sharp, rel=0.07)


@both_spheres
@pytest.mark.parametrize("d", [8, 32])
def test_lemmas_3_and_7_fail_for_p_infinity(sphere, d):
    """f = |mean(x)| is 1-Lipschitz in the maximum norm, and ‖∇f_γ(h·1)‖₁ = P(|γ·mean(ẽ)| < h)."""
    means = SPHERES[sphere].sample_ball(np.random.default_rng(0), d, 20_000).mean(axis=0)
    h = means.std() / 5
    assert np.mean(np.abs(means) < h) / h > 1.3 * bounds.smoothness(sphere, d, 1, printed=True)
    with pytest.raises(ValueError, match="p must be"):
        bounds.smoothness(sphere, d, 1, p=np.inf)


@both_spheres
@dimensions
def test_remark_1_fails_as_printed_and_is_exact_when_corrected(sphere, d):
    gap, margin = average_over_ball(lambda x: 0.1 / 2 * (x * x).sum(axis=0), np.zeros(d), 2.0, sphere)
    assert bounds.smooth_bias(sphere, d, 2, curvature=0.1) == pytest.approx(gap, abs=margin)
    assert bounds.smooth_bias(sphere, d, 2, curvature=0.05, printed=True) < gap / 2 - margin


@pytest.mark.parametrize("problem", [pinball, create_smooth, create_cone])
@pytest.mark.parametrize("constrain", [lambda objective: objective, move_to_ball, move_to_simplex])
def test_no_feasible_point_beats_the_stated_minimum(problem, constrain):
    objective = constrain(problem(3))
    for x in objective.start, objective.minimizer:
        assert objective.constraint.step(x, 0 * x) == pytest.approx(x)
    points = objective.constraint.step(
        objective.start[:, None], np.random.default_rng(0).normal(size=(3, 9000))
    )
    assert 0 <= objective.error(points).min() < 0.1
    if objective.smoothed:
        assert objective.smoothed(points, 1e-9, "l2") == pytest.approx(objective.f(points), abs=1e-8)
