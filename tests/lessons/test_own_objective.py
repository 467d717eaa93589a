"""Lessons 7 to 10 with a user's function."""

import itertools

import numpy as np
import pytest

import robustviz as rv
from robustviz._utils import interruptible
from robustviz.plotting import Display
from robustviz.zeroth.objectives import pinball
from tests.lessons.layout_checks import find_layout_faults, render_layout

pytestmark = pytest.mark.filterwarnings("error")

each_lesson = pytest.mark.parametrize("name", ["smoothing", "two_point", "convergence", "noise_threshold"])
CHEAP_SETTINGS = {"convergence": {"accuracy": 0.15}, "noise_threshold": {"accuracy": 0.1}}
MAX_CAPTION_LENGTH = 240


def bind_function(name, function, **keywords):
    lesson, changes = rv.LESSONS[name].bind(
        {"function": function, **CHEAP_SETTINGS.get(name, {}), **keywords}
    )
    return lesson, lesson.settings(**changes)


def compute(name, function, **keywords):
    lesson, settings = bind_function(name, function, **keywords)
    return lesson.compute_result(settings)


@each_lesson
@pytest.mark.parametrize(
    ("function", "x0", "is_convex"),
    [(lambda x: 300 * x @ x - 5e3, [10, -20, 5], True), (lambda x: abs(x) ** 0.5, 0.3, False)],
    ids=["quadratic", "root"],
)
def test_the_figure_is_legible_and_the_caption_marks_estimates_and_nonconvexity(
    name, function, x0, is_convex
):
    lesson, settings = bind_function(name, function, x0=x0)
    result = lesson.compute_result(settings)
    caption = lesson.get_view(settings).format_caption(result)
    assert "estimated" in caption and ("not convex" not in caption) == is_convex
    assert len(caption) <= MAX_CAPTION_LENGTH
    assert not list(
        find_layout_faults(render_layout(lesson, result, settings, Display(stacked=not is_convex)))
    )


@pytest.mark.parametrize("sphere", ["l1", "l2"])
def test_smoothing_matches_the_closed_form_of_the_pinball(sphere):
    for d, tolerance in (1, 1e-4), (3, 0.015):
        objective = pinball(d)
        result = compute("smoothing", objective.f, x0=np.zeros(d), sphere=sphere, vectorized=True)
        points = np.eye(d, 1) * result.section.x
        assert result.section.smoothed_values == pytest.approx(
            objective.smoothed(points, 0.5, sphere), abs=tolerance
        )
    given = compute(
        "smoothing", objective.f, x0=np.zeros(3), sphere=sphere, smoothed=objective.smoothed, lipschitz=2
    )
    assert given.section.smoothed_values == pytest.approx(objective.smoothed(points, 0.5, sphere))
    assert given.assumptions == "M = 2."


def test_smoothing_stays_within_bounds():
    result = compute("smoothing", lambda x: -np.log(x), x0=0.02, bounds=(0.01, 0.1), smoothing_radius=0.012)
    assert (result.biases > 0).all() and "not convex" not in result.assumptions


def test_two_point_estimates_both_gradients_of_the_pinball():
    expected = rv.LESSONS["two_point"].compute_result(rv.LESSONS["two_point"].settings("cloud"))
    actual = compute("two_point", pinball(2).f, x0=expected.near.x, size=1000)
    assert actual.estimates == pytest.approx(expected.estimates)
    assert actual.gradient == pytest.approx(expected.gradient)
    assert actual.smoothed_gradient == pytest.approx(expected.smoothed_gradient, abs=0.03)


def test_convergence_says_when_the_start_already_meets_the_target():
    notes = [compute("convergence", abs, x0=1, lipschitz=lipschitz).note for lipschitz in (1, 10)]
    assert [note.startswith("x0 already meets ε") for note in notes] == [False, True]


def test_convergence_draws_a_shifted_pinball_in_its_own_coordinates():
    objective, shift = pinball(2), np.array([5, -3])
    result = compute(
        "convergence",
        lambda x: 7 * objective.f((x.T - shift).T),
        x0=shift - 2,
        accuracy=0.05,
        vectorized=True,
    )
    expected = rv.LESSONS["convergence"].compute_result(rv.LESSONS["convergence"].settings())
    assert result.error == pytest.approx(expected.error, rel=0.25)
    assert result.minimizer == pytest.approx(shift, abs=0.01)
    assert pytest.approx(np.array([shift - 2, shift]), abs=0.3) == result.averages[:, [0, -1]].T


@pytest.mark.parametrize(
    ("name", "x0", "changes"),
    [
        ("smoothing", 0.0, {"smoothing_radius": 0.1, "x": 0.3, "sphere": "l1"}),
        ("two_point", [1, 2], {"noise_level": 0.5, "calls": "one"}),
        ("convergence", [1, 2], {"noise_level": 0.002}),
        ("noise_threshold", [1, 2], {"noise_level": 0.1}),
    ],
)
def test_a_slider_that_needs_no_new_point_makes_no_call(name, x0, changes):
    points = []
    lesson, settings = bind_function(name, lambda x: points.append(x) or np.dot(x, x), x0=x0)
    lesson.compute_result(settings)
    points.clear()
    lesson.compute_result(settings | changes)
    assert not points


@each_lesson
def test_a_slow_function_reports_progress_every_few_calls_and_can_be_stopped(name, monkeypatch):
    points = []
    monkeypatch.setattr(interruptible, "perf_counter", lambda: 0.01 * len(points))  # 10 ms a call
    lesson, settings = bind_function(name, lambda x: points.append(x) or x @ x, x0=[1, 2])
    steps = lesson.iterate_results(settings)
    history = [(len(points), step) for step in itertools.islice(steps, 1500)]
    steps.close()
    assert np.diff([0, *(count for count, _ in history)]).max() <= 4 and len(points) == history[-1][0]
    assert history[0][1].result is None and any(step.result for _, step in history)


@each_lesson
def test_a_bad_value_is_reported_with_its_point_when_computing(name):
    lesson, settings = bind_function(name, lambda x: x @ x if x[0] > 0.8 else np.nan, x0=[1, 2])
    with pytest.raises(ValueError, match=r"function returned nan at x = \["):
        lesson.compute_result(settings)
