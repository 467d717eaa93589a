import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from robustviz import knn
from robustviz.trials import measure_stability, recommend, report
from robustviz.trials._recommend import ranking
from tests.trials.recommend.tables import create_cone, create_trials

pytestmark = pytest.mark.filterwarnings("error")


def create_spike_and_plateau(seed, n, dimension=2):
    """A fifth of the trials lie on a spike at 0.2, and all of them beat the plateau around 0.7."""
    rng = np.random.default_rng(seed)
    X = rng.random((n, dimension))
    X[: n // 5, :2] = 0.2 + 0.06 * (X[: n // 5, :2] - 0.5)
    y = 2.0 * (abs(X[:, :2] - 0.2).max(axis=1) < 0.03) + (abs(X[:, :2] - 0.7).max(axis=1) < 0.25)
    return create_trials(y + 0.05 * rng.normal(size=n), **{f"x{i}": x for i, x in enumerate(X.T)})


def create_categorical_trials(scores, codes):
    columns = {f"c{i}": column for i, column in enumerate(codes)}
    return create_trials(scores, scales=dict.fromkeys(columns, "categorical"), **columns)


def create_mixed_grid(seed, n=700):
    """Categories and a grid, so that many settings lie exactly on the boundary of a ball."""
    rng = np.random.default_rng(seed)
    a, b, c, x = rng.integers(6, size=(4, n))
    y = 1.0 * (a == 1) + (b == 2) + (c == 3) - abs(x - 3) / 3 + 0.3 * rng.normal(size=n)
    return create_trials(y, scales=dict.fromkeys("abc", "categorical"), a=a, b=b, c=c, x=x)


@pytest.mark.parametrize("trials", [create_mixed_grid(0), create_cone(0, n=1_100)[0]], ids=["grid", "cone"])
@pytest.mark.parametrize("k", [None, 1, 12])
def test_branch_and_bound_finds_the_best_worst_case(trials, k):
    result = recommend(trials, k)
    assert not any(reach.is_ignored for reach in result.reach)
    distances, smoothed = cdist(result.settings.points, result.settings.points), result.scores.smoothed
    for radius, pick in result.by_radius([0.01, 0.03, 0.2, 0.4, 1, 1.5, 9]).items():
        is_inside = distances <= radius + 1e-9
        worst_cases = np.where(is_inside, smoothed, np.inf).min(axis=1)
        is_populated = is_inside.sum(axis=1) >= 3
        assert (pick is None) == (not is_populated.any())
        if pick:
            assert pick.worst_case_score == worst_cases[pick.index] == worst_cases[is_populated].max()
            assert pick.ball_count == is_inside[pick.index].sum() >= 3


@pytest.mark.parametrize("k", [None, 20])
def test_a_large_table_keeps_both_its_spike_and_its_plateau(k):
    result = recommend(create_spike_and_plateau(0, 4_000), k)
    assert result.smoothed.score > 1.5 > result.robust.score > 0.7
    assert result.robust.worst_case_score > 0.8
    if k:
        best = knn.maximize(result.settings.points, result.scores.raw, k, result.radius)
        assert result.robust.worst_case_score == pytest.approx(best.value)
    assert measure_stability(result, 2)["robust"].shift < 0.45


def test_a_peak_too_narrow_for_the_trend_is_found():
    a, b, noise = np.random.default_rng(0).random((3, 5_000))
    peak = np.exp(-((np.hypot(a - 0.3, b - 0.3) / 0.02) ** 2))
    assert peak[recommend(create_trials(3 * peak + a + 0.3 * noise, a=a, b=b)).smoothed.rows[0]] > 0.5


def test_the_top_of_a_peak_far_above_the_other_scores_is_still_smoothed():
    biases = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        a, b = rng.random((2, 1_000))
        truth = 20 * np.maximum(0, 1 - (np.hypot(a - 0.3, b - 0.3) / 0.15) ** 2).clip(max=0.5)
        result = recommend(create_trials(rng.normal(truth, 1), a=a, b=b))
        biases.append([pick.smoothed_score - truth[pick.rows[0]] for pick in (result.raw, result.smoothed)])
    assert np.mean(biases) < 1.2  # the best of the 35 trials on the top is about 2.1 too high


@pytest.mark.parametrize("noise_std", [0.0005, 0.01])
@pytest.mark.parametrize("shape", ["cone", "categories"])
def test_intervals_cover_a_sharp_optimum_with_little_noise(shape, noise_std):
    is_covered, widths = [], []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        if shape == "cone":
            trials, truth = create_cone(seed, 400 + 40 * seed, noise_std)
        else:
            codes = rng.integers(6, size=(6, 400))
            truth = np.take_along_axis(rng.normal(0, 0.1, (6, 6)), codes, axis=1).sum(axis=0)
            trials = create_categorical_trials(rng.normal(truth, noise_std), codes)
        pick = recommend(trials).smoothed
        is_covered.append(pick.interval[0] <= truth[pick.rows[0]] <= pick.interval[1])
        widths.append(np.ptp(pick.interval) / truth.std())
    assert np.mean(is_covered) >= 0.85 and np.median(widths) < 0.75


def test_many_categorical_parameters_pool_their_effects_over_the_whole_table():
    rng = np.random.default_rng(0)
    codes = rng.integers(12, size=(20, 4_000))
    truth = np.take_along_axis(rng.normal(size=(20, 12)), codes, axis=1).sum(axis=0)
    result = recommend(create_categorical_trials(rng.normal(truth, 5), codes))
    assert np.corrcoef(result.scores.smoothed, truth[result.scores.rows])[0, 1] > 0.9  # raw scores: 0.66
    leaders = [result.smoothing.create_pick(index, 0) for index in result.smoothing.order[:20]]
    assert np.mean([pick.interval[0] < truth[pick.rows[0]] < pick.interval[1] for pick in leaders]) >= 0.85


def test_two_relevant_parameters_are_found_among_hundreds():
    trials, truth = create_cone(0, n=400, noise_std=0.05, irrelevant_count=300)
    result = recommend(trials)
    assert [reach.name for reach in result.reach if not reach.is_ignored] == ["a", "b"]
    assert truth[result.smoothed.rows[0]] > -0.1


def test_a_search_that_stops_early_is_reported(monkeypatch):
    monkeypatch.setattr(ranking, "MAX_DISTANCE_COUNT", 120 * 2)
    result = recommend(create_cone(0)[0], radius=0.3)
    assert any("stopped early" in note for note in result.notes)
    assert json.loads(report.as_json(result))["by_radius"][2]["skipped"]
