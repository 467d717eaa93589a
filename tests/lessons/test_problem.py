"""The user's own function in the first three lessons."""

import math
from urllib.parse import parse_qsl

import numpy as np
import pytest

import robustviz as rv
from robustviz import knn
from robustviz._utils import interruptible
from robustviz.authoring import links
from robustviz.lessons.problem import Problem
from robustviz.plotting.layout import get_legend_entries
from tests.lessons.layout_checks import find_layout_faults, render_layout

pytestmark = pytest.mark.filterwarnings("error")

VIEWS = [
    ("robust_peak", {}),
    ("robust_peak", {"view": "proof", "n": 300, "k": 50, "proof_step": 5}),
    ("choosing_k", {"n": 100, "k": 40}),
    ("choosing_k", {"theorem": "4.1", "n": 100, "k": 40}),
    ("smoothness", {}),
]


def compute_scene(name, **keywords):
    """Return the lesson, the settings, the first result and its caption."""
    lesson, changes = rv.LESSONS[name].bind(keywords)
    settings = lesson.settings(**changes)
    result = next(step.result for step in lesson.iterate_results(settings) if step.result is not None)
    return lesson, settings, result, lesson.get_view(settings).format_caption(result)


@pytest.mark.parametrize(("name", "changes"), VIEWS)
@pytest.mark.parametrize(
    ("function", "domain"),
    [
        (lambda x: 500 * math.sin(x) - 2000, (-3, 7)),
        (lambda x: 1e-3 * abs(x) ** 0.5, (-0.01, 0.02)),
        (lambda x: 3, (0, 1)),
    ],
)
def test_the_axes_follow_the_function(name, changes, function, domain):
    lesson, settings, result, caption = compute_scene(name, function=function, domain=domain, **changes)
    layout = render_layout(lesson, result, settings)
    assert not list(find_layout_faults(layout)) and "nan" not in caption and "inf" not in caption
    axes, values = layout.figure.axes[0], [function(x) for x in np.linspace(*domain, 301)]
    assert axes.get_xlim() == pytest.approx(domain, abs=0.11 * np.ptp(domain))
    bottom, top = axes.get_ylim()
    assert bottom < min(values) and max(values) < top and top - bottom < 4 * (np.ptp(values) or 3)


def test_a_rescaled_function_gives_the_rescaled_result():
    exact = knn.peak_and_plateau(1)
    expected = compute_scene("robust_peak")[2]
    keywords = {"function": lambda x: 50 * exact((x - 2) / 10) - 7, "domain": (2, 12), "vectorized": True}
    result = compute_scene("robust_peak", **keywords)[2]
    assert (result.radius, result.problem.noise_std) == (0.8, 5)
    for rule in ("plain", "robust"):
        scaled = np.multiply(getattr(expected, rule), [10, 50, 50, 50, 50]) + np.array([2, -7, -7, 0, 0])
        assert getattr(result, rule) == pytest.approx(scaled, abs=1e-6)


def test_the_bound_is_in_the_units_of_the_function():
    theory = compute_scene("choosing_k", function=lambda x: 5 * x, domain=(0, 4), n=100, k=40, noise_std=2)[
        2
    ].theory
    expected = knn.upper_bound(100, 40, theorem="3.1", smoothness=1, omega=20, noise_std=2)
    assert theory.bound.value == pytest.approx(expected.value)


@pytest.mark.parametrize(("name", "changes"), VIEWS[1:])
def test_a_jump_is_named_and_gets_no_bound(name, changes):
    lesson, settings, result, caption = compute_scene(name, function=lambda x: x + (x > 0.3), **changes)
    assert "Assumption 2.2 fails: f jumps at x = 0.3" in caption
    axes = lesson.render_figure(result, settings).axes
    labels = [entry.get_label() for each in axes for entry in get_legend_entries(each)]
    assert not [label for label in labels if "bound" in label or "Theorem" in label]


@pytest.mark.parametrize("name", ["robust_peak", "choosing_k", "smoothness"])
def test_evaluation_reports_progress_and_no_slider_repeats_it(name, monkeypatch):
    monkeypatch.setattr(interruptible, "MAX_BUSY_SECONDS", 0)
    calls = []
    lesson, _ = rv.LESSONS[name].bind({"function": lambda x: calls.append(x) or x})
    assert not calls
    settings = lesson.settings()
    steps = lesson.iterate_results(settings)
    assert next(steps).result is None and len(calls) == 1
    assert next(step for step in steps if step.result is not None)
    call_count = len(calls)
    for slider in lesson.get_visible_sliders(settings):
        changed = lesson.apply_changes(settings, {slider.name: slider.values[-1]})
        assert next(lesson.iterate_results(changed)).result is not None
    assert len(calls) == call_count


@pytest.mark.parametrize(("noise_std", "expected"), [("auto", 0.4), (0, 0), (2.5, 2.5)])
def test_the_noise_level_survives_a_link_and_copy_python(noise_std, expected):
    def f(x):
        return 4 * x

    lesson, settings, result, _ = compute_scene("robust_peak", function=f, noise_std=noise_std)
    assert result.problem.noise_std == expected
    query = dict(parse_qsl(links.to_query(lesson, settings)))
    assert links.from_query(lesson, lesson.settings(), None, query) == (settings, [])
    source = links.to_python(lesson, settings, "lesson")
    samples = eval(source, {"lesson": rv.LESSONS["robust_peak"], "f": f}).axes[0].lines[0]
    assert samples.get_ydata() == pytest.approx(result.y)


@pytest.mark.parametrize("noise_std", [-0.5, -1, -2])
def test_a_negative_noise_level_is_rejected(noise_std):
    with pytest.raises(ValueError, match="noise_std must be"):
        rv.LESSONS["robust_peak"].figure(function=abs, noise_std=noise_std)


@pytest.mark.parametrize(
    ("value", "value_range", "expected"),
    [
        (-0.001, (0, 1), "0.00"),
        (1e6 + 0.25, (1e6, 1e6 + 1), "1000000.25"),
        (1.234e8, (0, 1e9), "1.23e+08"),
        (1 + 5e-7, (1, 1 + 1e-6), "1.0000005"),
    ],
)
def test_captions_resolve_a_hundredth_of_the_range(value, value_range, expected):
    assert Problem(knn.cusp(1), 0, 1, value_range=value_range).format_value(value) == expected
