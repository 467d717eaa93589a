"""What the smoothing lesson draws, against brute force, and the numbers in its tutorial."""

import numpy as np
import pytest

from robustviz.authoring import Drag, Settings
from robustviz.lessons.smoothing import LESSON, contours, curve
from robustviz.zeroth.objectives import pinball
from robustviz.zeroth.piecewise_linear import evaluate_kink
from robustviz.zeroth.spheres import SPHERES

both_spheres = pytest.mark.parametrize("sphere", SPHERES)


def compute(preset=None, **changes):
    return LESSON.compute_result(LESSON.settings(preset, **changes))


@both_spheres
@pytest.mark.parametrize("d", [1, 2, 25])
def test_a_drawn_function_is_averaged_over_the_ball(sphere, d):
    rng = np.random.default_rng(d)
    heights = rng.uniform(0, 1.2, 9)
    result = compute(shape=heights, dimension=d, sphere=sphere, smoothing_radius=0.5)
    x, slopes = np.linspace(-0.6, 0.6, 7), np.diff(heights) / 0.3
    points = x[:, None] + 0.5 * SPHERES[sphere].sample_ball(rng, d, 40_000)[0]
    expected_values = np.interp(points, curve.SHAPE_KNOTS, heights).mean(axis=1)
    expected_slopes = slopes[np.searchsorted(curve.SHAPE_KNOTS, points) - 1].mean(axis=1)
    section = result.section
    assert np.interp(x, section.x, section.smoothed_values) == pytest.approx(expected_values, abs=0.005)
    assert np.interp(x, section.x, section.smoothed_slopes) == pytest.approx(expected_slopes, abs=0.04)
    assert result.lipschitz == pytest.approx(abs(slopes).max()) and "not convex" in result.assumptions


@both_spheres
@pytest.mark.parametrize("d", [1, 2, 25, 50])
@pytest.mark.parametrize("radius", [0.02, 0.6])
def test_the_largest_bias_and_curvature_match_the_closed_form_and_obey_the_lemmas(sphere, d, radius):
    result, x = compute(smoothing_radius=radius, dimension=d, sphere=sphere), radius * np.linspace(0, 1e-5, 2)
    exact = evaluate_kink(x, d, radius, sphere)
    assert result.biases.max() == pytest.approx(exact.smoothed[0])
    assert result.curvatures.max() == pytest.approx(np.diff(exact.slope)[0] / x[1], rel=0.01)
    assert result.biases.max() <= result.bias_bound and result.curvatures.max() <= result.curvature_bound


def test_dragging_moves_a_control_point_only_while_drawing():
    drawing = Settings(LESSON.settings(shape=curve.SHAPE.initial_heights))
    assert curve.handle_drag(Drag(0, 0.32, 0.9, drawing)) == {
        "shape": (0.4, 0.3, 0.2, 0.1, 0, 0.9, 0.6, 0.9, 1.2)
    }
    assert curve.handle_drag(Drag(1, 0.32, 0.9, drawing)) == {"x": 0.32}
    assert curve.handle_drag(Drag(0, 0.32, 0.9, Settings(LESSON.settings()))) == {"x": 0.32}
    assert curve.format_caption(compute(**drawing)) == curve.format_caption(compute())
    assert "M = 0." in curve.format_caption(compute(shape=[0.5] * 9)) and LESSON.figure(shape=[0.5] * 9)


@both_spheres
@pytest.mark.parametrize("radius", [0.02, 0.6])
def test_the_map_shows_the_smoothed_pinball(sphere, radius):
    result, objective = compute("map", smoothing_radius=radius, x=0.01, y=-0.3, sphere=sphere), pinball(2)
    assert result.smoothed_value == pytest.approx(objective.smoothed(result.center, radius, sphere))
    assert result.gradient == pytest.approx(objective.smoothed_gradient(result.center, radius, sphere))
    assert abs(objective.smoothed_gradient(result.minimizer, radius, sphere)).max() < 0.005
    assert 0 < result.error <= result.bias_bound
    values = objective.smoothed(result.contours[:, np.isfinite(result.contours[0])], radius, sphere)
    assert abs(values[:, None] - contours.LEVELS).min(axis=1).max() < 0.01


@both_spheres
def test_the_drawn_biases_match_sample_means_and_remark_1_fails_below_a_curvature(sphere):
    offsets = 0.3 * SPHERES[sphere].sample_ball(np.random.default_rng(0), 4, 200_000)
    figure = LESSON.figure("bowl", smoothing_radius=0.3, sphere=sphere, curvature=0.7)
    kink, quadratic = (np.interp(0.3, *axes.lines[0].get_data()) for axes in figure.axes)
    assert kink == pytest.approx(np.maximum(offsets[0], -offsets[0] / 3).mean(), rel=0.01)
    assert quadratic == pytest.approx(0.7 / 2 * (offsets**2).sum(axis=0).mean(), rel=0.01)
    crossing = compute("bowl", sphere=sphere, curvature={"l1": 4 / 15, "l2": 1 / 3}[sphere])
    assert crossing.quadratic_bias == pytest.approx(crossing.printed_bound)


def test_sandbox_answers():
    balls = [compute(dimension=25, smoothing_radius=r, sphere=name) for name, r in (("l2", 0.1), ("l1", 0.5))]
    assert [(round(b.biases.max(), 3), round(b.curvatures.max())) for b in balls] == [(0.01, 27), (0.013, 33)]
    linear_part = compute("map", smoothing_radius=0.2, x=0.3, y=0.4)
    assert linear_part.smoothed_value == linear_part.value
    remarks = {d: compute("shallow_bowl", sphere="l1", dimension=d) for d in range(1, 51)}
    assert [d for d, each in remarks.items() if each.quadratic_bias <= each.printed_bound] == [1]
    symmetric = compute(shape=abs(curve.SHAPE_KNOTS))
    assert symmetric.biases.max() == pytest.approx(symmetric.bias_bound / 2)
    assert symmetric.curvatures.max() == pytest.approx(symmetric.curvature_bound)
