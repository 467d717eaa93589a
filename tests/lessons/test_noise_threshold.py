"""The claims of the noise threshold tutorial that no preset covers."""

import numpy as np
import pytest

from robustviz.lessons.noise_threshold import LESSON, price
from robustviz.lessons.noise_threshold.measurement import create_random_linear, predict_calls
from robustviz.zeroth.oracle import sample_estimates


def compute(preset=None, **changes):
    return LESSON.compute_result(LESSON.settings(preset, **changes))


@pytest.mark.parametrize("sphere", ["l1", "l2"])
def test_the_random_linear_function_has_the_predicted_second_moment(sphere):
    estimates = sample_estimates(
        create_random_linear(5),
        np.full(5, 0.3),
        size=40_000,
        smoothing_radius=0.1,
        sphere=sphere,
        noise_level=0.04,
        rng=0,
    ).two_point
    assert (estimates**2).sum(axis=0).mean() == pytest.approx(
        predict_calls(sphere, 5, 0.1, 0.04, 1), rel=0.03
    )


@pytest.mark.parametrize("sphere", ["l1", "l2"])
def test_measured_calls_meet_the_prediction_without_a_fitted_constant(sphere):
    result = compute(sphere=sphere, accuracy=0.1)
    for curve in result.curves:
        predicted = curve.predict_calls(0) * (1 + (curve.cost.noise_levels / curve.threshold) ** 2)
        assert curve.cost.calls == pytest.approx(predicted, rel={"l1": 0.5, "l2": 0.3}[sphere])
    assert result.knee_ratios == pytest.approx(np.ones(4), abs=0.25)
    assert result.curves[0].threshold == pytest.approx({"l1": 0.1 / 3, "l2": 0.1 / 4}[sphere])


def test_measured_calls_meet_the_prediction_at_each_accuracy():
    result = compute("beyond")
    for calls, predicted in zip(result.calls, result.predicted_calls, strict=True):
        assert calls == pytest.approx(
            np.interp(price.ACCURACIES, price.PREDICTED_ACCURACIES, predicted), rel=0.45
        )


def test_a_wider_ball_moves_the_knee_in_proportion():
    usual, wide = (compute(accuracy=0.1, smoothing_factor=factor).curves[0] for factor in (1, 4))
    assert wide.cost.knee / usual.cost.knee == pytest.approx(4, rel=0.05)


def test_the_legend_lists_only_what_is_drawn():
    def get_labels(**changes):
        figure = LESSON.figure(accuracy=0.1, **changes)
        return {text.get_text() for axes in figure.axes for text in axes.get_legend().get_texts()}

    assert "your Δ" in get_labels() and "not yet at ε" not in get_labels()
    assert "your Δ" not in get_labels(noise_level=0.2)


@pytest.mark.parametrize("d", [2, 16])
@pytest.mark.parametrize("noise_level", [0.001, 0.2])
@pytest.mark.parametrize(("accuracy", "iterations"), [(0.01, 200), (0.1, 600)])
def test_each_step_of_the_live_proof_holds_exactly_when_its_hypothesis_does(
    d, noise_level, accuracy, iterations
):
    result = compute(
        "proof", dimension=d, noise_level=noise_level, accuracy=accuracy, iterations=iterations, proof_step=4
    )
    values, radius, step_size = result.values, accuracy / 2, 1 / (2 * np.sqrt(d * iterations))
    assert (np.diff(values[:-1]) > -1e-12).all()
    assert (
        (values[-2] <= values[-1]) == (noise_level <= accuracy / np.sqrt(2 * d)) == (result.noise_ratio <= 1)
    )
    moment_bound = 2 * d + (d * noise_level / radius) ** 2
    assert values[-2] == pytest.approx(
        radius + 1 / (2 * step_size * iterations) + step_size / 2 * moment_bound
    )
    assert values[-1] == pytest.approx(accuracy / 2 + 2 * np.sqrt(d / iterations))
    # The first iterations stay where the pinball is linear with slope 1/3, unless the noise is high.
    if noise_level == 0.001 and accuracy == 0.1:
        assert result.curves[0, 20] == pytest.approx(d / 9 + (d * noise_level / radius) ** 2 / 2, rel=0.4)


def test_the_second_step_of_the_live_proof_loses_the_most():
    values = compute("proof").values
    factors = values[1:] / values[:-1]
    assert factors.argmax() == 1 and factors[1] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("sphere", ["l1", "l2"])
def test_the_threshold_doubles_the_calls_of_both_plans(sphere):
    low = compute("criteria", sphere=sphere, noise_level=0.001, accuracy=0.1)
    high = compute("criteria", sphere=sphere, noise_level=low.threshold, accuracy=0.1)
    assert high.costs[0] / low.costs[0] == pytest.approx([2, 2], rel=0.01)
    assert high.costs[1, 1] == low.costs[1, 1]


@pytest.mark.parametrize(
    ("change", "powers"), [({"accuracy": 0.05}, [2, 1]), ({"dimension": 16}, [1, 0.25])], ids=["ε", "d"]
)
def test_the_orders_of_the_iterations(change, powers):
    settings = {"noise_level": 0.001, "accuracy": 0.1, "dimension": 8}
    before, after = compute("criteria", **settings), compute("criteria", **settings | change)
    assert np.log2(after.costs[1] / before.costs[1]) == pytest.approx(powers, abs=0.1)
