import numpy as np
import pytest

import robustviz as rv
from robustviz import knn
from robustviz.lessons.choosing_k import challenge, figure, study
from robustviz.plotting.series import iterate_rows

LESSON = rv.LESSONS["choosing_k"]


def compute_result(preset=None, **changes):
    return LESSON.compute_result(LESSON.settings(preset, **changes))


def compute_preview(preset=None, **changes):
    return next(LESSON.iterate_results(LESSON.settings(preset, **changes))).result


def get_drawn_series(**changes):
    rows, series = (
        iterate_rows(LESSON.render_figure(compute_preview(**changes), LESSON.settings(**changes))),
        {},
    )
    for row in rows:
        series.setdefault(row.series, []).append((row.x, row.y))
    return {name: np.transpose(points) for name, points in series.items()}


@pytest.mark.parametrize("k", [1, 7, 200])
def test_the_highlighted_samples_are_the_nearest_and_the_marker_is_their_average(k):
    fit, series = compute_preview(n=200, k=k, probe=0.4).fit, get_drawn_series(n=200, k=k, probe=0.4)
    nearest = np.argsort(abs(fit.X - 0.4))[:k]
    assert set(series["k neighbours"][0]) == set(fit.X[nearest])
    assert series["their average"].ravel() == pytest.approx([0.4, fit.y[nearest].mean()])


def test_the_subsampled_curve_includes_the_error_in_the_caption():
    x, values = get_drawn_series(k=3)["kNN fit"]
    assert len(x) < 400
    assert abs(values - knn.Landscape(study.BUMPS, 1)(x)).max() == pytest.approx(
        compute_preview(k=3).fit.errors.max()
    )


def test_with_one_neighbor_the_maximizer_is_the_highest_measurement():
    fit = compute_preview("raw").fit
    assert fit.maximizer_index == fit.y.argmax()


@pytest.mark.parametrize("theorem", ["3.1", "4.1"])
def test_the_measured_curve_lies_below_the_bound(theorem):
    result = compute_result(theorem=theorem)
    bounds = result.theory.noise_terms + result.theory.bias_terms
    is_informative = np.isin(result.theory.ks, result.theory.admissible) & (bounds < 1)
    assert is_informative.sum() >= 2 and ([*result.measured.values()] < bounds)[is_informative].all()


def test_the_regrets_that_the_tutorial_quotes():
    results = [compute_result("raw", seed=seed) for seed in range(3)]
    regrets = {k: np.mean([result.measured[k] for result in results]) for k in (1, 50)}
    assert regrets[1] == pytest.approx(0.3, abs=0.07) and regrets[50] < 0.1
    assert max(results[0].best) >= 3 * min(results[0].best) > 3
    assert min(results[0].theory.best.values()) == pytest.approx(0.87, abs=0.005)


def test_moving_k_reuses_a_completed_study():
    study.simulate_losses.cache_clear()
    assert not compute_preview(n=100).best
    expected = compute_result(n=100).measured
    assert compute_preview(n=100, k=5).measured == expected


@pytest.mark.parametrize(
    ("changes", "status"),
    [({"n": 50}, "admits no k"), ({"k": 10}, "does not cover this k"), ({"k": 800}, "vacuous")],
)
def test_the_caption_says_when_the_theorem_is_uninformative(changes, status):
    assert status in figure.format_caption(compute_preview(**{"k": 20} | changes))
    assert status not in figure.format_caption(compute_preview())


def test_the_band_is_drawn_only_for_an_admissible_k():
    assert ["f ± the bound (upper edge)" in get_drawn_series(k=k) for k in (10, 60)] == [False, True]


def test_the_sandbox_answers():
    assert compute_preview().theory.best == pytest.approx({62: 0.37}, abs=0.005)
    assert [*compute_preview(noise_std=1).theory.best] == [114]
    theory = compute_preview(smoothness=0.5).theory
    assert theory.best == pytest.approx({47: 0.59}, abs=0.005) and theory.admissible[0] == 47
    for k, is_at_peak in ((1800, True), (2200, False)):
        fits = [compute_preview("raw", k=k, seed=seed).fit for seed in range(10)]
        assert all((abs(fit.X[fit.maximizer_index] - 0.25) < 0.05) == is_at_peak for fit in fits)


@pytest.mark.parametrize(("height", "expected"), [(0.05, 0.85), (0.2, 1.5), (0.5, 0.85)])
def test_the_scores_that_the_challenge_answer_quotes(height, expected):
    shape = np.eye(21)[6] * height
    assert compute_result("challenge", shape=shape).score == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("smoothness", "omega"), [(1, 4), (0.5, 2)])
def test_the_construction_is_that_of_the_lower_bound(smoothness, omega):
    f = challenge.create_construction(400, 0.4, smoothness, omega)
    pair = knn.hard_pair(400, smoothness=smoothness, omega=omega / 0.4, bump_height=f.value_range[1] / 0.4)
    x = np.linspace(0, 1, 2001)
    assert f(x) == pytest.approx(0.4 * pair.g(0, x)) and pair.kl_bound == pytest.approx(1)


def test_a_constant_drawing_scores_nothing():
    result = compute_result("challenge", shape=[0.5] * 21, n=30)
    assert result.score == 0 and "constant" in challenge.format_caption(result)
