"""Values computed independently, by quadrature and root finding."""

import numpy as np
import pytest
from scipy.optimize import brentq

from robustviz.zeroth import bounds, plans
from robustviz.zeroth.objectives import move_to_ball, move_to_simplex, pinball
from robustviz.zeroth.spheres import L1, L2


@pytest.mark.parametrize(
    ("sphere", "p", "d", "level", "difference_square", "exact", "printed"),
    [
        ("l2", 2, 2, 0, 0, 2.0, 1.9605162869370945),
        ("l2", 2, 10, 0.05, 2, 22.5, 78.28427124746189),
        ("l2", 2, 10, 0.05, 4, 35.0, 78.28427124746189),
        ("l2", 1, 2, 0, 0, 1.6366197723675813, 0.9802581434685472),
        ("l2", 1, 10, 0, 0, 3.7996208556729907, 3.256347067030294),
        ("l2", 1, 10, 0.05, 2, 8.549146925264228, 9.012809799515408),
        ("l1", 2, 2, 0.05, 2, 3.6666666666666665, 567.5290039756342),
        ("l1", 2, 10, 0.05, 2, 143.1818181818182, 3797.645019878171),
        ("l1", 1, 10, 0.05, 4, 26.818181818181817, 379.7645019878171),
    ],
)
def test_lemmas_4_and_8_values(sphere, p, d, level, difference_square, exact, printed):
    moment = bounds.second_moment(sphere, d, 0.1, level, p=p, difference_square=difference_square)
    assert moment.total == pytest.approx(exact, rel=1e-8)
    assert bounds.printed_second_moment(sphere, d, 0.1, level, p=p).total == pytest.approx(printed, rel=1e-8)


def test_lemma_7_sharp_constants():
    assert [L2.smoothness(2), L2.smoothness(10)] == pytest.approx(
        [1.2732395447351628, 2.586899392477791], 1e-9
    )


def test_mean_square_norm_in_the_l1_ball():
    assert L1.ball_square(10) == pytest.approx(0.15151515151515152, rel=1e-9)


@pytest.mark.parametrize(
    ("sphere", "radius", "printed", "independent", "opposite"),
    [
        ("l1", 0.2, 0.10453851375880138, 0.024253562503633298, 0.017149858514250885),
        ("l2", 0.05, 0.014865088937534014, 0.01767766952966369, 0.0125),
    ],
)
def test_theorem_1_thresholds(sphere, radius, printed, independent, opposite):
    assert bounds.smoothing_radius_for(sphere, 16, 0.1) == pytest.approx(radius)
    assert bounds.threshold(sphere, 16, radius, printed=True) == pytest.approx(printed, rel=1e-9)
    assert bounds.threshold(sphere, 16, radius) == pytest.approx(independent, rel=1e-9)
    assert bounds.threshold(sphere, 16, radius, difference_square=4) == pytest.approx(opposite, rel=1e-9)


def test_remark_1_threshold_and_bias():
    radius = bounds.smoothing_radius_for("l2", 16, 0.01, curvature=1)
    assert bounds.threshold("l2", 16, radius) == pytest.approx(0.03535533905932738, rel=1e-9)
    assert bounds.smooth_bias("l2", 4, 1, curvature=0.1) == pytest.approx(0.03333333333333333, rel=1e-9)


def test_smoothing_moves_the_pinball_minimiser():
    objective = pinball(16)
    root = brentq(lambda t: objective.smoothed_gradient(np.full(16, t), 1, "l2")[0], -1, 1, xtol=1e-14)
    assert objective.error(np.full(16, root)) == pytest.approx(0.21982264840842777, rel=1e-9)


@pytest.mark.parametrize(
    ("constrain", "sphere", "level", "iteration_count", "batch"),
    [
        (move_to_ball, "l2", 0, 96, 686),
        (move_to_ball, "l2", 0.1 / 8**0.5, 96, 1886),
        (move_to_ball, "l1", 0.1 / 8**0.5, 114, 2920),
        (move_to_simplex, "l1", 0.1 / 8**0.5, 231, 749),
        (move_to_simplex, "l2", 0.1 / 8**0.5, 195, 1593),
    ],
)
def test_accelerated_plans(constrain, sphere, level, iteration_count, batch):
    plan = plans.guaranteed(constrain(pinball(8)), 0.1, sphere=sphere, noise_level=level, accelerated=True)
    assert (plan.rounds, plan.method.batch, plan.calls) == (
        iteration_count,
        batch,
        2 * iteration_count * batch,
    )


@pytest.mark.parametrize(("sphere", "iteration_count"), [("l2", 10058), ("l1", 18489)])
def test_plain_plans(sphere, iteration_count):
    assert (
        plans.guaranteed(move_to_ball(pinball(8)), 0.1, sphere=sphere, noise_level=0.1 / 8**0.5).rounds
        == iteration_count
    )
