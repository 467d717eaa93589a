"""Claims of the rates lesson and its tutorial that its presets do not test."""

import math

import numpy as np
import pytest

import robustviz as rv
from robustviz import knn
from robustviz.lessons.rates import figure
from robustviz.plotting import series
from robustviz.plotting.layout import get_legend_entries
from tests.lessons.layout_checks import clear_lesson_caches, find_layout_faults, render_layout

pytestmark = pytest.mark.filterwarnings("error")

LESSON = rv.LESSONS["rates"]


def compute_first_result(**changes):
    return next(LESSON.iterate_results(LESSON.settings(**changes))).result


def render_scene(**keywords):
    """Return the result, the caption, the rows of the CSV by series, and the legend of the middle panel."""
    lesson, changes = LESSON.bind(keywords)
    settings = lesson.settings(**changes)
    result = lesson.compute_result(settings)
    layout, rows = render_layout(lesson, result, settings), {}
    assert not list(find_layout_faults(layout))
    for row in series.iterate_rows(layout.figure):
        rows.setdefault(row.series, []).append((row.x, row.y))
    legend = [entry.get_label() for entry in get_legend_entries(layout.figure.axes[1])]
    return result, lesson.get_view(settings).format_caption(result), rows, legend


@pytest.fixture
def few_repeats(monkeypatch):
    monkeypatch.setattr(figure, "REPEAT_COUNT", 10)
    clear_lesson_caches()
    yield
    clear_lesson_caches()


@pytest.mark.parametrize("radius", [0.01, 0.15])
def test_both_rules_maximize_the_same_cusp(radius):
    result = compute_first_result(rule="robust", radius=radius, smoothness=0.5)
    np.testing.assert_allclose(result.curves[2], knn.cusp(0.5)(result.curves[0]), atol=1e-7)
    assert result.problem.omega == knn.cusp(0.5).omega


@pytest.mark.parametrize("k_rule", LESSON.get_control("k_rule").options)
@pytest.mark.parametrize(("rule", "union", "bias"), [("plain", 8, 3), ("robust", 12, 7)])
def test_the_bound_is_that_of_the_rule_and_exists_only_for_admissible_k(k_rule, rule, union, bias):
    result = compute_first_result(rule=rule, k_rule=k_rule)
    n, k = figure.SIZES, np.array(result.study.ks)
    expected = np.sqrt(2 * np.log(union * n / 0.1) / k) + bias / 0.35 * 2 * k / n
    is_admissible = k >= 4 * np.log(union * n / 0.2) + 1
    np.testing.assert_allclose(result.bounds, np.where(is_admissible, expected, np.nan))


def test_the_csv_has_the_slope_its_interval_and_a_minimax_line_anchored_on_the_data(few_repeats):
    result, _, rows, legend = render_scene(smoothness=0.5)
    assert rows["fitted slope"] == [(0.5, result.study.slope)]
    assert rows["95% interval"] == [(0.5, limit) for limit in result.study.slope_interval]
    np.testing.assert_allclose(np.diff(np.log2(rows["minimax slope"])[:, 1]), -1 / 4)
    assert rows["minimax slope"][0] == rows["fitted line"][0]
    assert legend == ["mean regret", "fitted line", "minimax slope"]


def test_a_quarter_of_the_samples_never_finds_a_narrow_peak():
    study = knn.regret_study(knn.peak_and_plateau(1), [16_000], 50, noise_std=0.5, k=4000, rng=0)
    assert study.regrets.min() > 0.29


def test_a_wide_kernel_beats_the_minimax_rate_on_the_cusp():
    """So the cusp is not a hardest function. The tutorial gives these slopes."""
    rng, sizes, grid = np.random.default_rng(0), [1000, 16_000], np.linspace(0.44, 0.56, 241)
    edges, means = np.linspace(0, 1, 2001), []
    weights = (1 - abs(grid[:, None] - (edges[1:] + edges[:-1]) / 2) / 0.2).clip(0)
    for n in sizes:
        samples = [knn.sample(knn.cusp(1), n, 0.5, rng) for _ in range(300)]
        sums, counts = np.transpose(
            [[np.bincount((X * 2000).astype(int), w, 2000) for w in (y, None)] for X, y in samples], (1, 2, 0)
        )
        means.append(knn.cusp(1).regret(grid[(weights @ sums / (weights @ counts)).argmax(axis=0)]).mean())
    assert np.log(means[1] / means[0]) / np.log(16) == pytest.approx(-0.5, abs=0.08)


def test_sandbox_answers():
    def run_study(noise_std=0.5, radius=0.0, **options):
        return knn.regret_study(
            knn.mesa(1, radius), [256, 4096], 400, noise_std=noise_std, radius=radius, rng=0, **options
        )

    low_noise, high_noise = run_study(noise_std=0.25), run_study(noise_std=1)
    assert abs(low_noise.slope - high_noise.slope) < 0.08
    assert high_noise.mean[-1] / low_noise.mean[-1] == pytest.approx(2.7, abs=0.2)
    for theorem, radius, expected_k, expected_ratio in (("4.1", 0, 71, 1.2), ("5.1", 0.1, 51, 1.8)):
        k = knn.best_k(4096, theorem=theorem, smoothness=1, omega=1 / 0.35, noise_std=0.5)
        ratio = run_study(radius=radius, k=k).mean[-1] / run_study(radius=radius).mean[-1]
        assert (k, ratio) == (expected_k, pytest.approx(expected_ratio, abs=0.1))
    assert np.ptp(LESSON.compute_result(LESSON.settings()).study.slope_interval) / 2 == pytest.approx(
        0.02, abs=0.005
    )


def test_a_user_function_sets_the_axes_the_smoothness_and_the_bound(few_repeats):
    result, caption, rows, legend = render_scene(
        function=lambda x: 50 - 10 * math.sqrt(abs(x - 3)), domain=(2, 6), bound="show", rule="robust"
    )
    assert result.problem.smoothness == 0.5 and "the minimax slope is −0.25" in caption
    assert np.ptp(rows["true f"], axis=0) == pytest.approx([4, 10 * math.sqrt(3)], rel=1e-3)
    problem = {"smoothness": 0.5, "omega": 10 * math.sqrt(4), "noise_std": 1.7, "robust": True}
    assert result.bounds[-1] == pytest.approx(knn.regret_bound(16_384, 128, **problem).value, rel=0.01)
    assert "Theorem 5.1" in legend


def test_no_bound_or_rate_is_drawn_for_a_function_with_a_jump(few_repeats):
    _, caption, _, legend = render_scene(function=lambda x: x * (x < 0.5), bound="show")
    assert "Assumption 2.2 fails: f jumps at x = 0.5" in caption
    assert legend == ["mean regret", "fitted line", "90% quantile"]


def test_a_constant_function_has_no_slope(few_repeats):
    _, caption, _, legend = render_scene(function=lambda x: 3.0)
    assert caption.startswith("A mean regret is 0, so there is no slope") and not legend
