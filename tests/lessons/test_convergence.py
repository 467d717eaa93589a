"""The claims of the convergence tutorial that no preset covers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import robustviz as rv
from robustviz.zeroth.objectives import pinball
from robustviz.zeroth.studies import error_curves, final

LESSON = rv.LESSONS["convergence"]


def compute(**changes):
    return LESSON.compute_result(LESSON.settings(**changes))


def compute_first_frame(lesson=LESSON, **changes):
    return next(lesson.iterate_results(lesson.settings(**changes)))


@pytest.mark.parametrize("seed", range(5))
def test_only_an_intermediate_radius_meets_the_target_at_a_high_noise_level(seed):
    narrow, medium, wide = (
        compute(noise_level=0.1, smoothing_radius=r, seed=seed) for r in (0.025, 0.15, 0.6)
    )
    assert medium.error < 0.05 < min(narrow.error, wide.error)


@pytest.mark.parametrize(("sphere", "d"), [("l2", 2), ("l2", 32), ("l1", 2), ("l1", 32)])
def test_the_bias_floor_is_the_error_at_the_smoothed_minimizer(sphere, d):
    objective = pinball(d)
    best = minimize_scalar(lambda t: objective.smoothed(np.full(d, t), 0.3, sphere), bounds=(-0.3, 0))
    result = compute_first_frame(sphere=sphere, dimension=d, smoothing_radius=0.3).result
    assert result.bias_floor == pytest.approx(objective.error(np.full(d, best.x)), rel=0.01)


def test_the_map_starts_at_minus_one_and_holds_every_iterate():
    assert compute_first_frame(dimension=9).result.iterates[:, 0] == pytest.approx([-1, -1])
    for result in compute(), compute(noise_level=1):
        low, high = result.map.limits.T
        assert ((low < result.iterates.T) & (high > result.iterates.T)).all()


@pytest.mark.parametrize("name", ["convergence", "noise_threshold", "adversaries"])
def test_the_first_frame_does_not_depend_on_the_clock(name):
    lesson = rv.LESSONS[name]
    steps = [compute_first_frame(lesson, seed=12345) for _ in range(3)]
    assert len({(step.fraction, lesson.views[0].format_caption(step.result)) for step in steps}) == 1
    assert steps[0].fraction < 0.05


def test_moving_the_noise_level_shows_a_finished_picture_at_once():
    compute(seed=77)
    fraction, result = compute_first_frame(seed=77, noise_level=0.02)
    assert fraction == 1
    assert result.error == pytest.approx(compute(seed=77, noise_level=0.0200001).error, rel=0.02)


def test_sandbox_answers():
    l1 = compute_first_frame(dimension=25, sphere="l1", smoothing_radius=0.12).result
    l2 = compute_first_frame(dimension=25).result
    assert [(each.plan.calls, round(each.threshold, 4)) for each in (l1, l2)] == [
        (38_462, 0.0094),
        (20_000, 0.0071),
    ]
    runs = [
        error_curves(
            pinball(25),
            replace(r.plan.method, smoothing_radius=radius),
            r.plan.rounds,
            noise_level=0.01,
            seeds=2,
            rng=0,
        )
        for r, radius in ((l1, 0.12), (l2, 0.025))
    ]
    assert [final(run).errors[-1].mean() for run in runs] == pytest.approx([0.06, 0.09], rel=0.15)
    doubled = compute(accuracy=0.1, smoothing_radius=0.05)
    assert (doubled.plan.calls, doubled.threshold) == (400, pytest.approx(0.05))
    results = {
        radius: compute(noise_level=1, smoothing_radius=radius) for radius in (0.05, 0.15, 0.3, 0.5, 0.8)
    }
    assert all(each.error > 0.05 and round(each.bias_floor / r, 2) == 0.19 for r, each in results.items())
