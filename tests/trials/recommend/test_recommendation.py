import itertools
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from robustviz.trials import measure_stability, read, recommend
from tests.trials.recommend.tables import create_cone, create_trials, get_picks

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("seed", "direction", "sign"), [(0, "max", 1), (1, "min", -1), (2, "min", -1)])
def test_a_given_k_is_the_papers_rule(seed, direction, sign):
    trials = replace(create_cone(seed)[0], direction=direction)
    X, y = trials.frame[["a", "b"]].to_numpy(), trials.frame.y.to_numpy()
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    distances = cdist(X, X)
    fit, ball_counts = y[distances.argsort(axis=1)[:, :7]].mean(axis=1), (distances <= 0.25).sum(axis=1)
    worst_cases = sign * np.where(distances <= 0.25, sign * fit, np.inf).min(axis=1)

    result = recommend(trials, k=7, radius=0.25)
    rows = result.scores.rows
    assert result.scores.raw == pytest.approx(y[rows])
    assert result.scores.smoothed == pytest.approx(fit[rows])
    assert result.scores.worst_case == pytest.approx(worst_cases[rows])
    assert (result.scores.ball_count == ball_counts[rows]).all()
    assert result.raw.rows == ((sign * y).argmax(),)
    assert sign * result.smoothed.smoothed_score == pytest.approx((sign * fit).max())
    assert sign * result.robust.worst_case_score == pytest.approx(
        (sign * worst_cases)[ball_counts >= 3].max()
    )


@pytest.mark.parametrize("penalty", [-1e4, -1e18, -sys.float_info.max])
def test_the_size_of_a_penalty_does_not_move_the_default_picks(penalty):
    for seed in range(2):
        trials, _ = create_cone(seed)
        has_failed = np.random.default_rng([seed, 1]).random(120) < 0.3
        small, large = (
            recommend(replace(trials, frame=trials.frame.assign(y=trials.frame.y.mask(has_failed, value))))
            for value in (-5, penalty)
        )
        assert [pick.rows for pick in get_picks(large)] == [pick.rows for pick in get_picks(small)]
        assert np.isfinite(large.recompute(k=9).scores.smoothed).all()


@pytest.mark.parametrize("k", [None, 1, 3])
@pytest.mark.parametrize("nonfinite", [np.nan, np.inf, -np.inf])
def test_the_robust_ball_is_clear_of_diverged_runs_as_it_is_of_penalties(k, nonfinite):
    rate = np.linspace(0, 1, 41)
    diverged, penalized = (
        recommend(create_trials(np.where(rate > 0.81, value, 1 - rate / 2), "min", rate=rate), k, 0.15)
        for value in (nonfinite, 1e9)
    )
    assert diverged.robust.parameters == penalized.robust.parameters
    assert diverged.robust.parameters["rate"] == pytest.approx(0.625 if k == 3 else 0.65)
    assert diverged.robust.worst_case_score == pytest.approx(0.7625 if k == 3 else 0.75, abs=0.01)
    assert diverged.raw.parameters == {"rate": 0.8} and diverged.raw.worst_case_score == np.inf
    assert "8 of 41 settings diverged" in " ".join(diverged.notes)


@pytest.mark.parametrize("k", [None, 1, 2])
def test_a_setting_that_diverges_on_one_seed_wins_under_no_rule(k):
    result = recommend(
        create_trials([0.3, 0.31, 0.32, 0.29, 0.28, np.inf], "min", rate=[0.1] * 3 + [1] * 3), k
    )
    assert [pick.parameters for pick in get_picks(result)] == [{"rate": 0.1}] * 3
    assert any("so none is safe" in note for note in result.notes)


def test_a_single_diverged_run_beside_the_optimum_moves_the_robust_pick():
    for seed in range(10):
        trials, truth = create_cone(seed, noise_std=0.02)
        row = truth.argmax()
        trials.frame.loc[row, "y"] = np.nan
        result = recommend(trials, radius=0.15)
        points = result.settings.points
        assert np.linalg.norm(points[result.robust.index] - points[result.scores.rows == row]) > 0.15
        assert np.isfinite(result.robust.worst_case_score)


def test_if_every_setting_diverged_sometimes_the_one_that_did_so_least_wins():
    result = recommend(create_trials([9, np.nan, np.nan, 1, 1, np.nan], x=[0, 0, 0, 1, 1, 1]))
    assert [(pick.parameters, pick.score) for pick in get_picks(result)] == [({"x": 1}, -np.inf)] * 3
    with pytest.raises(ValueError, match="all 2 are NaN or infinite"):
        recommend(create_trials([np.nan, np.inf], x=[0, 1]))


def test_a_narrow_peak_loses_to_a_plateau_as_the_radius_grows():
    x = np.linspace(0, 1, 101)
    y = np.where(abs(x - 0.2) < 0.035, 2, np.where(abs(x - 0.7) < 0.205, 1, 0))
    result = recommend(create_trials(y, x=x), k=1, radius=0.1)
    assert result.smoothed.parameters["x"] == pytest.approx(0.2)
    assert result.robust.parameters["x"] == pytest.approx(0.7)
    empty, narrow, wide = result.by_radius([0.001, 0.02, 0.1]).values()
    assert empty is None
    assert (narrow.parameters["x"], narrow.ball_count) == (pytest.approx(0.2), 5)
    assert wide == result.robust


@pytest.mark.parametrize("k", [None, 1, 2])
@pytest.mark.parametrize("radius", [None, 0, 1e-6, 0.02, 0.3])
def test_an_isolated_trial_is_never_the_robust_pick(k, radius):
    x = np.r_[np.linspace(0, 0.4, 41), 1]
    result = recommend(create_trials(np.r_[x[:-1], 9], x=x), k, radius)
    assert result.raw.parameters == {"x": 1}
    assert result.robust.parameters["x"] <= 0.4 and result.robust.ball_count >= 3
    assert any("cannot be robust" in note for note in result.notes) == (result.smoothed.ball_count < 3)
    is_replaced = radius in (0, 1e-6)
    assert any("uses the default radius" in note for note in result.notes) == is_replaced
    assert result.radius == (0.1 if radius is None or is_replaced else radius)


def test_the_default_radius_spans_a_grid_step_of_the_relevant_parameter():
    a, irrelevant = np.array(list(itertools.product(range(5), range(6)))).T
    result = recommend(create_trials(np.choose(a, [0, 9, 1, 5, 6]), a=a, irrelevant=irrelevant))
    assert [reach.is_ignored for reach in result.reach] == [False, True]
    assert (result.radius, result.smoothed.parameters["a"], result.robust.parameters["a"]) == (0.25, 1, 4)


def test_the_default_radius_populates_the_ball_of_a_best_setting_in_a_corner():
    for seed in range(5):
        x = np.random.default_rng(seed).random((3, 35))
        x[:, 0] = 1
        result = recommend(create_trials(x.sum(axis=0) ** 3, a=x[0], b=x[1], c=x[2]), k=1)
        assert result.smoothed.rows == (0,) and result.smoothed.ball_count >= 3


def test_repeats_are_averaged_and_do_not_populate_a_ball():
    x = [0, 0, 0, 1, 1, 1, 2, 3, 40, 40, 40]
    result = recommend(create_trials([9, 0, 0, 4, 5, 6, 1, 1, 4, 4, 4], x=x), k=1, radius=0.1)
    assert (result.raw.parameters, result.raw.score, result.raw.rows) == ({"x": 1}, 5, (3, 4, 5))
    assert result.robust.parameters["x"] < 40


@pytest.mark.parametrize("k", [None, 4])
@pytest.mark.parametrize("repeat_count", [1, 3])
def test_row_order_and_column_order_change_nothing_despite_ties(k, repeat_count):
    a, b, c = zip(*list(itertools.product(range(5), [1, 2, np.nan], "uvw")) * repeat_count, strict=True)
    scores = np.random.default_rng(0).integers(3, size=len(a)) / 10
    trials = create_trials(scores, scales={"c": "categorical"}, a=a, b=b, c=c)
    expected = recommend(trials, k)
    for seed, parameters in enumerate(itertools.permutations(trials.parameters)):
        frame = trials.frame.sample(frac=1, random_state=seed).reset_index(drop=True)
        shuffled = recommend(replace(trials, frame=frame, parameters=parameters), k)
        assert get_picks(shuffled) == get_picks(expected)
        assert measure_stability(shuffled, 2) == measure_stability(expected, 2)


def test_a_pick_holds_the_users_own_values_and_names():
    table = {
        "param_max_features": ["sqrt", 0.5, 1, 1.0],
        "param_class_weight": [None, None, {0: 2, 1: 1}, {0: 2, 1: 1}],
        "mean_test_score": [0.90, 0.91, 0.70, 0.99],
    }
    raw = recommend(read(pd.DataFrame(table))).raw
    assert repr(raw.parameters) == "{'param_max_features': 1.0, 'param_class_weight': {0: 2, 1: 1}}"
    assert repr(raw.kwargs) == "{'max_features': 1.0, 'class_weight': {0: 2, 1: 1}}"


@pytest.mark.parametrize("n", range(1, 6))
@pytest.mark.parametrize("radius", [None, 0, 1e300])
def test_tiny_tables_get_a_note_and_no_false_certainty(n, radius):
    result = recommend(create_trials(range(n), x=range(n)), radius=radius)
    assert result.raw.parameters == {"x": n - 1}
    assert f"Too few distinct settings ({n})" in result.notes[0]
    assert (result.raw.interval == (-np.inf, np.inf)) == (n < 5)
    assert not result.is_better_than_raw
    assert 0 <= measure_stability(result, 5)["robust"].same <= 1


def test_the_unit_of_the_scores_does_not_move_the_picks():
    x, noise = np.repeat(np.arange(20), 3), np.random.default_rng(0).normal(size=60)
    usual, tiny = (recommend(create_trials(unit * (noise - abs(x - 7)), x=x)) for unit in (1, 1e-296))
    assert [pick.rows for pick in get_picks(tiny)] == [pick.rows for pick in get_picks(usual)]


def test_constant_scores_get_a_note():
    result = recommend(create_trials(np.full(30, 0.1), x=range(30)))
    assert (result.robust.worst_case_score, result.smoothed.interval) == (0.1, (0.1, 0.1))
    assert "same score" in result.notes[0] and not result.has_effect


def test_a_table_of_categories_alone():
    a, b = zip(*itertools.product("pqrs", "wxyz"), strict=True)
    scores = np.equal(a, "q") * 1.0 + np.equal(b, "y")
    result = recommend(create_trials(scores, scales={"a": "categorical", "b": "categorical"}, a=a, b=b))
    assert result.radius == 1
    assert result.smoothed.parameters == result.robust.parameters == {"a": "q", "b": "y"}


@pytest.mark.parametrize(("k", "radius"), [(None, 0.3), (5, None), (5, 0.01)])
def test_recompute_equals_recommend(k, radius):
    trials, _ = create_cone(0)
    recomputed, expected = recommend(trials, 5, 2).recompute(k, radius), recommend(trials, k, radius)
    assert (get_picks(recomputed), recomputed.notes) == (get_picks(expected), expected.notes)


@pytest.mark.parametrize(
    ("name", "value"),
    [("k", 0), ("k", 121), ("k", 2.5), ("radius", -1), ("radius", np.nan), ("trials", "a.csv")],
)
def test_an_invalid_argument_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        recommend(**{"trials": create_cone(0)[0], name: value})
