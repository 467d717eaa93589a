"""The claims of the adversaries tutorial that no preset covers."""

import numpy as np
import pytest

import robustviz as rv
from tests.lessons.layout_checks import find_layout_faults, render_layout

LESSON = rv.LESSONS["adversaries"]


def compute(preset=None, **changes):
    return LESSON.compute_result(LESSON.settings(preset, **changes))


@pytest.mark.parametrize("noise", ["history", "spikes"])
def test_independent_noise_leaves_the_drift_unchanged(noise):
    result = compute(noise=noise)
    assert result.error < 0.05 and abs(result.drift - result.noiseless_drift).max() < 0.06
    assert result.noiseless_drift[result.path < 0.8] == pytest.approx(1 / 3, abs=0.03)


def test_the_drift_axis_widens_only_for_noise_that_can_bias_the_drift():
    def get_limits(**changes):
        settings = LESSON.settings(**changes)
        first_result = next(LESSON.iterate_results(settings)).result
        return LESSON.render_figure(first_result, settings).axes[1].get_ylim()

    assert get_limits() == get_limits(noise_level=0.05) != get_limits(noise_level=0.05, noise="step")


def test_a_ripple_stalls_descent():
    assert compute(noise="ripple").error > 0.3


def test_a_wider_ball_escapes_the_flat_pieces():
    assert compute("rounding", smoothing_radius=0.1).error < 0.06
    assert compute("rounding", noise_level=0.01).error < 0.06


def test_clipping_keeps_the_noiseless_run_and_repairs_only_heavy_tails():
    clipped, unclipped = compute("clipped"), compute("heavy_tails")
    assert clipped.noiseless_errors == pytest.approx(unclipped.noiseless_errors)
    drift = clipped.drift[clipped.path < 0.8]
    assert drift.min() > 0.1 and drift.max() < 1 / 3
    assert compute("rounding", clip="on").error > 0.28


def test_a_user_function_gives_the_same_picture_in_relative_units():
    def f(x):
        return 7 + 50 * np.abs(x - [3, -1]).sum()

    lesson, _ = LESSON.bind({"function": f, "x0": [0, 2]})
    assert not lesson.presets and "dimension" not in lesson.settings()
    free, blocked = (
        lesson.compute_result(
            lesson.settings(noise="step", position=0.5, noise_level=0.05, smoothing_radius=radius)
        )
        for radius in (0.1, 0.03)
    )
    assert free.f == pytest.approx(abs(1 - free.path), abs=0.01)
    assert free.error < 0.1 and blocked.error == pytest.approx(0.5, abs=0.05)
    assert "R ≈ 4.24, M ≈ 70.7, f* ≈ 7" in lesson.views[0].format_caption(free)
    assert not list(find_layout_faults(render_layout(lesson, blocked, blocked.settings)))


def test_a_bad_user_function_is_named():
    with pytest.raises(ValueError, match=r"returned nan at x = \[1, 2\]"):
        LESSON.figure(function=lambda x: np.nan, x0=[1, 2])


@pytest.mark.parametrize(
    ("changes", "blocked"),
    [
        ({}, True),
        ({"noise_level": 0.006}, False),
        ({"smoothing_radius": 0.16}, False),
        ({"noise_level": 0.01}, True),
        ({"noise_level": 0.01, "dimension": 2}, False),
    ],
)
def test_a_step_blocks_when_the_formula_and_the_drift_say_so(changes, blocked):
    result = compute("step", position=0.5, **changes)
    assert (result.settings.noise_level > result.blocking_level) == blocked
    assert (result.drift[result.path < 0.7].min() < 0) == blocked
    assert result.error > 0.15 if blocked else result.error < 0.08


@pytest.mark.parametrize(("accuracy", "dimension"), [(0.03, 4), (0.06, 12)])
def test_the_measured_thresholds_are_the_predicted_ones(accuracy, dimension):
    result = compute("thresholds", accuracy=accuracy, dimension=dimension)
    # The measured levels are a factor of 1.47 apart, and the last one that passes is reported.
    assert all(0.55 < ratio < 1.3 for ratio in result.tolerated_levels / result.thresholds)
    assert np.diff(np.log(result.lines))[:, 0] / np.log(12) == pytest.approx([1, 2])
