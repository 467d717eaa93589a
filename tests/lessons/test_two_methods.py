"""The closing lesson: its two summaries of a ball, and that its race is fair."""

import re

import nbformat
import numpy as np
import pytest

import robustviz as rv
from robustviz.authoring import Settings
from robustviz.lessons.two_methods import LESSON, balls, contest
from robustviz.publishing import tutorials
from robustviz.zeroth.studies import final


def compute(**changes):
    return LESSON.compute_result(LESSON.settings(**changes))


def run_to_end(dimension, peaks, noise_std=0.1, seed=0, checkpoints=(contest.BUDGET,)):
    return final(contest.run_race(dimension, peaks, noise_std, seed, checkpoints))[1][-1]


@pytest.mark.parametrize("radius", [0, 0.03, 0.07, 0.12, 0.2])
def test_worst_case_and_average_against_brute_force(radius):
    result = compute(radius=radius, probe=0.25)
    values = np.interp(
        balls.GRID[:, None] + np.linspace(-radius, radius, 2001), balls.GRID, balls.F(balls.GRID)
    )
    for summary, expected in (result.worst, values.min(axis=1)), (result.average, values.mean(axis=1)):
        assert summary.curve == pytest.approx(expected, abs=1e-3)
        assert summary.at_probe == pytest.approx(expected[125], abs=1e-3)
        assert summary.maximum == pytest.approx(expected.max(), abs=1e-3)


@pytest.mark.parametrize(("summary", "radius"), [("worst", 0.045), ("average", 0.09)])
def test_where_each_summary_leaves_the_peak(summary, radius):
    regions = [
        getattr(balls.BallComparison(Settings({"radius": radius + change, "probe": 0.5})), summary).region
        for change in (-0.001, 0.001)
    ]
    assert regions == ["the peak", "the plateau"]


def test_every_cone_is_a_local_peak_and_the_first_is_the_highest():
    peak_points = np.vstack([contest.PEAK_X, contest.PEAK_Y, np.full((2, 9), 0.3)])
    assert contest.evaluate_landscape(peak_points, 9) == pytest.approx(contest.HEIGHTS)
    nearby = peak_points[:, :, None] + np.random.default_rng(0).uniform(-0.02, 0.02, (4, 9, 200))
    assert (contest.evaluate_landscape(nearby, 9) < contest.HEIGHTS[:, None]).all()


def test_each_run_of_each_method_makes_the_same_number_of_calls(monkeypatch):
    calls, evaluate_landscape = {"search": 0, "descent": 0}, contest.evaluate_landscape

    def count_calls(x, peaks):
        calls["descent" if x.ndim == 4 else "search"] += x[0].size
        return evaluate_landscape(x, peaks)

    monkeypatch.setattr(contest, "evaluate_landscape", count_calls)
    monkeypatch.setattr(
        contest, "_select_best_setting", lambda answers, peaks: contest.RaceOutcome(0, answers, answers)
    )  # scoring the answers is not part of the budget
    run_to_end(3, 2, checkpoints=(16, 64, contest.BUDGET))
    assert calls["search"] == calls["descent"] / len(contest.STEP_SIZES) == contest.BUDGET * contest.RUN_COUNT
    assert len(contest.STEP_SIZES) == len(contest.NEIGHBOR_COUNTS)


def test_the_race_shows_no_dimension_above_the_chosen_one():
    assert list(LESSON.compute_result(LESSON.settings("many_peaks", dimension=3)).by_dimension) == [2, 3]


def test_checkpoints_do_not_change_the_final_result():
    with_checkpoints, without_checkpoints = (
        LESSON.compute_result(LESSON.settings("many_peaks", dimension=4)).latest,
        run_to_end(4, 9),
    )
    for method in ("search", "descent"):
        assert with_checkpoints.get_regret(method) == without_checkpoints.get_regret(method)


@pytest.mark.parametrize(("d", "peaks", "winner"), [(2, 1, "descent"), (2, 9, "search"), (12, 9, "descent")])
def test_more_tuning_does_not_change_the_winner(monkeypatch, d, peaks, winner):
    if winner == "search":
        steps, radii = np.meshgrid(np.geomspace(0.01, 3, 7), np.geomspace(0.02, 0.6, 5))
        monkeypatch.setattr(contest, "STEP_SIZES", steps.reshape(-1, 1))
        monkeypatch.setattr(contest, "RADII", radii.reshape(-1, 1))
    else:
        monkeypatch.setattr(contest, "NEIGHBOR_COUNTS", (1, 2, 4, 8, 16, 32, 64, 128))
    ends = [run_to_end(d, peaks, seed=seed) for seed in range(3)]
    regrets = {method: np.mean([end.get_regret(method) for end in ends]) for method in ("search", "descent")}
    assert 1.3 * regrets[winner] < max(regrets.values())


@pytest.mark.parametrize(
    ("d", "peaks", "noise_std", "low", "high"),
    [
        (3, 9, 0.1, 0.5, 0.85),
        (4, 9, 0.1, 0.85, 1.15),
        (6, 9, 0.1, 1.1, 1.5),
        (3, 9, 0.6, 0.85, 1.15),
        (6, 9, 0.6, 1.1, 1.5),
        (2, 2, 0.1, 0.3, 0.55),
    ],
)
def test_the_sandbox_answers(d, peaks, noise_std, low, high):
    ends = [run_to_end(d, peaks, noise_std, seed) for seed in range(2)]
    search, descent = (np.mean([end.get_regret(method) for end in ends]) for method in ("search", "descent"))
    assert low < search / descent < high
    if peaks == 2:
        assert (search, descent) == pytest.approx((0.12, 0.3), abs=0.03)


def test_the_closing_example_ends_in_the_valleys_that_the_tutorial_names():
    cells = nbformat.read(tutorials.get_tutorial_path("two_methods"), as_version=4).cells
    code = "\n".join([cell.source for cell in cells if cell.cell_type == "code"][-4:-1])
    code, seeded = re.subn(r"(rng=|default_rng\()(\d)", r"\1[seed, \2]", code)
    assert seeded == 3
    in_narrow_valley = []
    for seed in range(10):
        names = {"np": np, "rv": rv, "seed": seed}
        exec(code, names)
        in_narrow_valley.append([answer["a"] > 0.6 for answer in names["answers"].values()])
        assert min(abs(names["result"].x - floor).max() for floor in (0.3, 0.8)) < 0.1
    raw, smoothed, robust, _ = np.mean(in_narrow_valley, axis=0)
    assert raw >= 0.9 and smoothed >= 0.5 and robust <= 0.1
