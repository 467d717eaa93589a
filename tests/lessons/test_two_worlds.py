"""The game, the choice of Δ and the live proof."""

from itertools import product

import numpy as np
import pytest

import robustviz as rv
from robustviz import exercises, knn
from robustviz.authoring import links
from robustviz.lessons.two_worlds import chain, game
from robustviz.plotting import series
from tests.lessons.layout_checks import render_layout

LESSON = rv.LESSONS["two_worlds"]


def compute_result(preset=None, **changes):
    return LESSON.compute_result(LESSON.settings(preset, **changes))


def test_the_controls_of_the_construction_are_visible_by_default():
    names = *game.PROBLEM_SETTINGS, "guesses"
    assert all(LESSON.get_control(name).is_visible(LESSON.settings()) for name in names)


def test_a_guess_is_scored_against_the_visible_sample_which_stays_until_the_next_round():
    for count in range(12):
        before, judged, repeated, after = (
            compute_result(guesses="an" * count + presses, show="samples")
            for presses in ("", "b", "ba", "bn")
        )
        assert [each.is_judged for each in (before, judged, repeated, after)] == [False, True, True, False]
        np.testing.assert_array_equal(before.samples, judged.samples)
        np.testing.assert_array_equal(before.samples, repeated.samples)
        assert not np.array_equal(before.samples, after.samples)
        assert judged.rounds == repeated.rounds == after.rounds and len(after.rounds) == count + 1
        assert judged.rounds[-1].test_guess == before.pair.decide(*before.samples)
        assert judged.scores[0] - before.scores[0] == (judged.rounds[-1].world == 1)


def test_next_round_without_a_guess_keeps_the_round():
    np.testing.assert_array_equal(
        compute_result(guesses="nannn").averages, compute_result(guesses="an").averages
    )


def test_switching_show_keeps_the_game_and_moving_a_slider_starts_another():
    settings = LESSON.settings(guesses="anb")
    assert LESSON.apply_changes(settings, {"show": "samples"})["guesses"] == "anb"
    assert LESSON.apply_changes(settings, {"n": 900})["guesses"] == ""


@pytest.mark.parametrize(
    "change",
    [{"n": 900}, {"smoothness": 0.9}, {"omega": 1.02}, {"radius": 0.104}, {"bump_height": 0.08}, {"seed": 1}],
)
def test_other_settings_sample_independent_worlds(change):
    first, second = (
        [each.world for each in compute_result(guesses="an" * 100, **changes).rounds]
        for changes in ({}, change)
    )
    assert 0.3 < np.mean(np.equal(first, second)) < 0.7


@pytest.mark.parametrize(
    ("query", "expected"),
    [({"guesses": "01"}, (1, 1)), ({"guesses": "0110100111010001", "n": "200", "seed": "3"}, (9, 13))],
)
def test_a_link_with_digits_restores_its_score(query, expected):
    settings, messages = links.from_query(LESSON, LESSON.settings(), None, query)
    result = LESSON.compute_result(settings)
    assert (messages, result.scores, result.is_judged) == ([], expected, False)
    assert LESSON.compute_result(settings | {"guesses": query["guesses"] + "a"}).rounds[:-1] == result.rounds


def test_the_rounds_do_not_depend_on_the_guesses():
    zeros, ones = compute_result(guesses="an" * 30), compute_result(guesses="bn" * 30)
    assert zeros.scores[0] + ones.scores[0] == 30 and zeros.scores[1] == ones.scores[1]
    np.testing.assert_array_equal(zeros.averages, ones.averages)


def test_the_coin_is_fair_and_the_test_scores_as_the_caption_says():
    results = [compute_result(guesses="an" * 500, n=200, seed=seed) for seed in range(6)]
    player, test = np.mean([each.scores for each in results], axis=0) / 500
    assert player == pytest.approx(0.5, abs=0.035)  # four standard errors
    assert test == pytest.approx(results[0].best_accuracy, abs=0.035)


def test_only_the_sample_depends_on_the_hidden_world(monkeypatch):
    settings, (X, y), outputs = LESSON.settings(), compute_result(show="samples").samples, set()
    for world in (0, 1):
        monkeypatch.setattr(game, "sample_round", lambda *_, world=world: (world, X, y))
        result = LESSON.compute_result(settings)
        outputs.add(
            (bytes(render_layout(LESSON, result, settings).canvas.buffer_rgba()), game.format_caption(result))
        )
    assert len(outputs) == 1


def test_the_csv_has_one_row_per_bar_and_both_scores():
    guesses = "anbnanb"
    player, test = compute_result(guesses=guesses).scores
    rows = list(series.iterate_rows(LESSON.figure(guesses=guesses)))
    assert [(row.text, row.y) for row in rows if row.series == "fraction right"] == [
        ("you", player / 4),
        ("the test", test / 4),
    ]
    assert [row.text for row in rows if row.series == "score"] == [f"{player}/4", f"{test}/4"]


def test_a_height_that_omega_forbids_is_lowered_and_the_caption_says_so():
    result = compute_result(bump_height=0.5)
    assert result.pair.bump_height == 0.2 and "no Δ above 0.2" in game.format_caption(result)
    assert "no Δ above" not in game.format_caption(compute_result(bump_height=0.2))


def test_the_caption_says_that_the_error_sums_two_rates():
    caption = LESSON.get_view({"view": "proof"}).format_caption(compute_result("balance"))
    assert "wrong 35% of the time in each world, so its two error rates sum to 0.70" in caption


def test_a_fixed_pair_becomes_easy_as_n_grows():
    assert compute_result(bump_height=0.08, n=10_000).best_accuracy == pytest.approx(0.9, abs=0.015)


def test_each_lower_bound_lies_below_its_exact_curve():
    curves = compute_result("balance").curves
    assert (curves.error_bound < curves.error).all() and (curves.risk_bound < curves.risk).all()
    assert all(0 < curve.argmax() < len(curve) - 1 for curve in (curves.risk, curves.risk_bound))


def test_every_inequality_of_the_live_proof_holds_over_the_sliders():
    for n, smoothness, omega, radius in product(
        [30, 500, 10_000], [0.25, 0.6, 1], [0.5, 1, 2], [0, 0.02, 0.2]
    ):
        values = compute_result("chain", n=n, smoothness=smoothness, omega=omega, radius=radius).values
        assert len(values) == len(chain.STEPS) and (np.diff(values) <= 1e-15).all() and values[-1] > 1e-5
    assert compute_result("chain").values == pytest.approx(
        [0.0268, 0.0134, 0.0071, 0.00387, 0.00354, 0.00115], rel=2e-3
    )


def test_the_region_of_lemma_6_3_covers_the_difference_of_the_worlds():
    pair, rows = compute_result("chain").pair, series.iterate_rows(LESSON.figure("chain", proof_step=3))
    x, heights = np.transpose([(row.x, row.y) for row in rows if row.series.endswith("g₁| (upper edge)")])
    grid = np.linspace(0, 1, 1001)
    assert (abs(pair.g(0, grid) - pair.g(1, grid)) <= np.interp(grid, x, heights) + 1e-12).all()
    assert np.trapezoid(heights, x) == pytest.approx(4 / pair.q * pair.bump_height)


def test_sandbox_answers():
    assert round(100 * compute_result(omega=2).best_accuracy) == 78
    small, large = (compute_result("balance", n=n) for n in (100, 10_000))
    assert [each.pair.bump_height for each in (small, large)] == pytest.approx([0.17, 0.036], rel=0.03)
    for each in (small, large):
        assert 1 < each.pair.bump_height / each.curves.heights[each.curves.risk_bound.argmax()] < 1.5
    robust, plain = (compute_result("balance", radius=radius).pair for radius in (0.1, 0))
    assert (robust.risk_bound, round(robust.risk, 3), round(plain.risk, 3)) == (
        plain.risk_bound,
        0.027,
        0.028,
    )
    rough = compute_result(smoothness=0.25)
    assert (rough.pair.q, round(rough.pair.bump_height, 2), round(100 * rough.best_accuracy)) == (
        159,
        0.28,
        66,
    )


def test_the_solution_of_the_exercise_is_the_test_of_the_game():
    pair = knn.hard_pair(50, smoothness=1, omega=1)
    X, y = pair.sample(0, 0)
    solution = exercises.get_exercise("likelihood_ratio").solution
    assert solution(y, pair.g(0, X), pair.g(1, X)) == pytest.approx(pair.log_likelihood_ratio(X, y))
