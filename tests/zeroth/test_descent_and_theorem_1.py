"""The descent loop, the plans, and Theorem 1 as a knee in cost."""

import subprocess
import sys
from functools import partial
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize

from robustviz.zeroth import bounds, plans, studies
from robustviz.zeroth.constraints import BallConstraint, BoxConstraint, SimplexConstraint
from robustviz.zeroth.descent import Method, descend, iterate_descent
from robustviz.zeroth.noise import NOISES, create_step_noise
from robustviz.zeroth.objectives import (
    create_cone,
    create_linear,
    create_smooth,
    move_to_ball,
    move_to_simplex,
    pinball,
)
from robustviz.zeroth.oracle import sample_estimates
from robustviz.zeroth.studies import calls_needed, error_curves, final


def measure_mean_error(objective, method, iteration_count, **settings):
    return final(error_curves(objective, method, iteration_count, rng=0, **settings)).errors[-1].mean(axis=-1)


@pytest.mark.parametrize(
    ("constraint", "distance", "feasible"),
    [
        (
            BoxConstraint(0.1, 0.4),
            lambda y, x: (y - x) @ (y - x) / 2,
            ("ineq", lambda y: 0.15 - abs(y - 0.25)),
        ),
        (
            BallConstraint(0.5, 0.2),
            lambda y, x: (y - x) @ (y - x) / 2,
            ("ineq", lambda y: 0.25 - (y - 0.2) @ (y - 0.2)),
        ),
        (SimplexConstraint(), lambda y, x: y @ np.log(abs(y / x)), ("eq", lambda y: y.sum() - 1)),
    ],
)
def test_each_step_solves_its_proximal_problem(constraint, distance, feasible):
    x = np.array([0.25, 0.35, 0.4])
    for move in np.random.default_rng(0).normal(0, 0.3, (5, 3)):
        solved = minimize(
            lambda y, move=move: move @ y + distance(y, x),
            x,
            constraints={"type": feasible[0], "fun": feasible[1]},
            tol=1e-12,
        )
        assert constraint.step(x, move) == pytest.approx(solved.x, abs=1e-4)


def test_entropy_step_recovers_from_a_huge_move():
    vertex = SimplexConstraint().step(np.array([0.5, 0.5]), np.array([1e6, 0]))
    assert SimplexConstraint().step(vertex, np.array([0, 1e3])) == pytest.approx([1, 0])


def test_accelerated_loop_is_the_textbook_recursion():
    x = answer = np.array([1.0, -2.0])
    curvature = np.array([1, 0.1])
    for t, state in enumerate(
        islice(iterate_descent(lambda y: 0.3 * curvature * y, x, BoxConstraint(-1.5, 3), True), 20), 1
    ):
        weight = 2 / (t + 1)
        x = np.clip(x - 0.3 * (t + 1) / 2 * curvature * (weight * x + (1 - weight) * answer), -1.5, 3)
        answer = weight * x + (1 - weight) * answer
        assert state.average == pytest.approx(answer)


@pytest.mark.parametrize("name", NOISES)
def test_a_batch_of_settings_equals_separate_runs(name):
    def run(size, radius, level):
        method = Method(size, radius, batch=2)
        states = descend(
            create_smooth(3, stochastic=True), method, noise=NOISES[name], noise_level=level, seeds=2, rng=0
        )
        return final(islice(states, 30)).average

    batched = run([0.01, 0.02], [0.1, 0.3], [[0], [0.01], [0.05]])
    assert batched.shape == (3, 3, 2, 2)
    assert batched[:, 2, 1] == pytest.approx(run(0.02, 0.3, 0.05))
    assert batched[:, 0, 0] == pytest.approx(run(0.01, 0.1, 0))


def test_curves_refine_and_the_last_does_not_depend_on_the_clock(monkeypatch):
    study = partial(error_curves, pinball(2), Method(0.01, 0.05), 200, noise_level=0.01, rng=0)
    expected = final(study())
    monkeypatch.setattr(studies, "FIRST_FRAME_SECONDS", -1)
    monkeypatch.setattr(studies, "NEXT_FRAME_SECONDS", -1)
    frames = list(study())
    assert [frame.calls[-1] for frame in frames] == list(range(2, 401, 2))
    assert frames[-1].progress == 1
    np.testing.assert_array_equal(frames[-1].errors, expected.errors)
    assert pinball(2).error(expected.answers.T) == pytest.approx(expected.errors[:, 0])


@pytest.mark.parametrize("accelerated", [False, True])
@pytest.mark.parametrize("sphere", ["l1", "l2"])
@pytest.mark.parametrize("constrain", [move_to_ball, move_to_simplex])
def test_guaranteed_plans_reach_their_target(constrain, sphere, accelerated):
    objective, level = constrain(pinball(4)), 0.05
    plan = plans.guaranteed(objective, 0.1, sphere=sphere, noise_level=level, accelerated=accelerated)
    assert measure_mean_error(objective, plan.method, plan.rounds, noise_level=level, seeds=4) < 0.1
    assert objective.error(objective.start) > 0.25


@pytest.mark.parametrize("accelerated", [False, True])
@pytest.mark.parametrize("sphere", ["l1", "l2"])
@pytest.mark.parametrize(
    "objective", [pinball(2), pinball(16), create_cone(4), create_linear([3, -4])], ids=lambda o: o.name
)
def test_practical_plans_reach_their_target_below_the_threshold(objective, sphere, accelerated):
    accuracy = 0.1 * objective.lipschitz
    plan = plans.create_practical(objective, accuracy, sphere=sphere, accelerated=accelerated)
    level = 0.2 * accuracy / objective.dimension**0.5
    assert measure_mean_error(objective, plan.method, plan.rounds, noise_level=level) < accuracy


@pytest.mark.parametrize("sphere", ["l1", "l2"])
def test_theorem_1_errors_collapse_when_noise_is_scaled_by_root_d_over_accuracy(sphere):
    curves = []
    for d, accuracy in (4, 0.08), (4, 0.04), (16, 0.08):
        plan = plans.create_practical(pinball(d), accuracy, sphere=sphere)
        levels = np.array([0, 0.1, 0.8]) * accuracy / d**0.5
        curves.append(
            measure_mean_error(pinball(d), plan.method, plan.rounds, noise_level=levels, seeds=24) / accuracy
        )
    assert (np.max(curves, axis=0) < 1.3 * np.min(curves, axis=0)).all()
    noiseless, below, beyond = np.mean(curves, axis=0)
    assert below < 1.15 * noiseless
    assert beyond > 2 * noiseless


@pytest.mark.parametrize(
    ("problem", "accuracies", "exponent"),
    [
        (pinball, (0.1, 0.05), 1),
        (create_smooth, (0.02, 0.005), 1),
        (partial(create_smooth, stochastic=True), (0.02, 0.005), 0.5),
    ],
    ids=["theorem 1", "remark 1 without its condition", "remark 1"],
)
def test_exponents_of_the_knee(problem, accuracies, exponent):
    law = studies.knee_law(problem, (2, 4, 8), accuracies, seeds=32, rng=0, progress=False)
    assert law.dimension_exponent.value == pytest.approx(-0.5, abs=0.2)
    assert law.accuracy_exponent.value == pytest.approx(exponent, abs=0.22)
    assert law.accuracy_exponent.low < law.accuracy_exponent.value < law.accuracy_exponent.high


def test_section_4_calls_grow_as_the_fourth_power_beyond_the_knee():
    coarse, fine = (
        final(calls_needed(pinball(2), eps, [0.05], seeds=64, rng=0)).calls[0] for eps in (0.08, 0.04)
    )
    assert np.log2(fine / coarse) == pytest.approx(4, abs=0.6)


def test_the_cost_of_a_level_depends_neither_on_the_other_levels_nor_on_steps_that_never_win():
    levels, objective = [0, 0.02, 0.04], create_smooth(2, stochastic=True)
    separate = [final(calls_needed(objective, 0.05, [level], rng=0)).calls[0] for level in levels]
    assert final(calls_needed(objective, 0.05, levels, rng=0)).calls.tolist() == separate
    assert final(calls_needed(objective, 0.05, levels, largest_step=25, rng=0)).calls.tolist() == separate
    assert final(calls_needed(objective, 0.05, levels, largest_step=0.5, rng=0)).calls[0] > 2 * separate[0]


def test_a_level_that_never_reaches_the_target_has_no_cost_and_no_knee():
    cost = final(calls_needed(pinball(4), 0.1, [0, 5], max_calls=1000, rng=0))
    assert cost.calls[0] < cost.spent == 1000
    assert np.isnan([cost.calls[1], cost.knee]).all()


@pytest.mark.parametrize("name", NOISES)
def test_descent_converges_exactly_when_assumption_4_holds(name):
    error = measure_mean_error(
        move_to_ball(pinball(8)), Method(0.004, 0.05), 3000, noise=NOISES[name], noise_level=0.02
    )
    assert error < 0.06 if NOISES[name].obeys_assumption_4 else error > 0.2


def test_clipping_repairs_heavy_tailed_noise_but_not_a_step():
    def run(name, clip):
        method = Method(0.004, 0.05, clip=clip)
        return measure_mean_error(pinball(8), method, 3000, noise=NOISES[name], noise_level=0.012)

    assert run("heavy_tailed", 0.1) < 0.1 < 0.2 < run("heavy_tailed", None)
    assert run("step", 0.1) > 0.2


def test_a_step_blocks_above_its_predicted_level_and_only_on_the_path():
    run = partial(measure_mean_error, pinball(8), Method(0.002, 0.05), 5000)
    levels = bounds.blocking_level(8, 0.05, 1 / 3) * np.array([0.6, 1.5])
    free, blocked = run(noise=create_step_noise(0.3), noise_level=levels)
    assert free < 0.08
    assert blocked == pytest.approx(0.7 / 3, abs=0.02)
    assert run(noise=create_step_noise(-0.3), noise_level=levels[1]) < 0.08


def test_smoothing_radius_has_a_trade_off_only_on_an_asymmetric_kink():
    def measure_late_error(objective):
        states = descend(objective, Method(0.004, [0.005, 0.05, 1]), noise_level=0.02, seeds=8, rng=0)
        half, end = islice(states, 1999, 4000, 2000)
        return objective.error((end.total - half.total) / 2000).mean(axis=-1)

    small, middle, large = measure_late_error(pinball(8))
    assert 3 * middle < min(small, large)
    assert measure_late_error(create_cone(8))[-1] < middle


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: Method(0, 0.1), "step"),
        (lambda: Method(0.1, [0.1, np.nan]), "smoothing_radius"),
        (lambda: Method(0.1, 0.1, "l3"), "sphere"),
        (lambda: Method(0.1, 0.1, batch=0), "batch"),
        (lambda: Method(0.1, 0.1, clip=0), "clip"),
        (lambda: plans.guaranteed(pinball(2), 0.1, noise=NOISES["heavy_tailed"]), "finite variance"),
        (lambda: bounds.smoothness("l2", 2, 0.1, p=3), "p must"),
        (lambda: descend(pinball(2), Method(0.1, 0.1), noise_level=-1), "noise_level"),
        (lambda: descend(pinball(2), Method(0.1, 0.1), seeds=0), "seeds"),
        (lambda: next(error_curves(pinball(2), Method(0.1, 0.1), 0)), "iteration_count"),
        (lambda: next(calls_needed(pinball(2), 0.1, [0.1, 0])), "noise_levels"),
        (lambda: studies.knee_law(pinball, [4]), "dimensions"),
        (lambda: plans.create_practical(pinball(2), 0), "accuracy"),
        (lambda: sample_estimates(pinball(2), [0, 0, 0], size=5, smoothing_radius=0.1), "x must have shape"),
        (lambda: bounds.second_moment("l2", 2, 0.1, 0, p=3), "p must"),
        (lambda: bounds.bias("l2", 2, -1), "smoothing_radius"),
        (lambda: pinball(0), "dimension"),
        (lambda: create_linear([0, 0]), "slope"),
        (lambda: BoxConstraint(1, 0), "low"),
        (lambda: BallConstraint(0), "radius"),
    ],
)
def test_a_bad_argument_is_named(call, name):
    with pytest.raises(ValueError, match=name):
        call()


def test_the_modules_load_on_first_use_and_import_nothing_heavy():
    code = "import sys, robustviz.zeroth as z; z.plans, z.studies, z.minimize; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"scipy.optimize", "scipy.special", "scipy.stats", "tqdm", "robustviz.knn"}
