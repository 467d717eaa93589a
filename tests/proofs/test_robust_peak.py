"""Every displayed line in the proof of Theorem 5.1."""

import math

import numpy as np
import pytest
import sympy as sp

from robustviz import knn
from robustviz.lessons.problem import Problem
from robustviz.lessons.robust_peak.proof import SampleChain


def create_random_problem(rng):
    return Problem(knn.InterpolatedLandscape(np.linspace(0, 1, 7), rng.random(7)), rng.uniform(0, 0.5), 1)


def compute_terms(problem, n, k, radius, seed):
    """Return the robust regret, e at X⋆ and at the winner, and max e, N, B, G and D, by their definitions."""
    f, (X, y) = problem.f, problem.draw_sample(n, seed)
    distances = abs(X[:, None] - X)
    neighbors, in_ball, worst = distances.argsort(axis=1)[:, :k], distances <= radius, f.worst_case(X, radius)
    fit, noiseless_fit = y[neighbors].mean(axis=1), f(X)[neighbors].mean(axis=1)
    scores, ball_minima = (np.where(in_ball, values, np.inf).min(axis=1) for values in (fit, f(X)))
    optimum, best = f.robust_optimum(radius)
    nearest, winner, errors = (
        abs(X - optimum).argmin(),
        knn.maximize(X, y, k, radius).index,
        abs(scores - worst),
    )
    N, B = abs(fit - noiseless_fit).max(), abs(noiseless_fit - f(X)).max()
    assert (abs(scores - ball_minima) <= N + B + 1e-12).all() and (ball_minima >= worst - 1e-12).all()
    G, D = (ball_minima - worst).max(), best - worst[nearest]
    return best - worst[winner], errors[nearest], errors[winner], errors.max(), N, B, G, D


def test_the_identity_of_step_1():
    optimum, nearest, winner, nearest_score, winner_score = sp.symbols("a b c s t")
    brackets = (nearest - nearest_score) + (nearest_score - winner_score) + (winner_score - winner)
    assert sp.expand(optimum - nearest + brackets) == optimum - winner


def test_steps_1_to_3_hold_on_every_data_set_and_the_live_proof_shows_their_values():
    rng = np.random.default_rng(0)
    for seed in range(100):
        n = int(rng.integers(5, 80))
        experiment = create_random_problem(rng), n, int(rng.integers(1, n)), rng.uniform(0, 0.3), seed
        regret, nearest_error, winner_error, max_error, N, B, G, D = compute_terms(*experiment)
        lines = [regret, D + nearest_error + winner_error, D + 2 * max_error, D + 2 * (G + B + N)]
        assert (np.diff(lines) >= -1e-8).all()
        assert SampleChain(*experiment).values[:4] == pytest.approx(lines, abs=1e-8)


def test_the_four_statements_of_steps_4_and_5_fail_no_more_often_than_allowed():
    rng, n, delta, failures = np.random.default_rng(0), 150, 0.1, []
    k = knn.admissible_k(n, theorem="5.1")[0]
    for seed in range(100):
        problem = create_random_problem(rng)
        *_, N, B, G, D = compute_terms(problem, n, k, 0.1, seed)
        masses = np.array([2 * k, 2 * math.log(3 * n / delta), math.log(3 / delta)]) / n
        noise_limit = problem.noise_std * math.sqrt(2 * math.log(12 * n / delta) / k)
        failures.append(np.greater([N, B, G, D], [noise_limit, *(problem.omega * masses * [1, 2, 1])]))
    assert (np.mean(failures, axis=0) <= delta / np.array([6, 6, 3, 3])).all()


@pytest.mark.parametrize("delta", [1e-6, 0.1, 0.999])
@pytest.mark.parametrize("n", [200, 10**4, 10**8])
def test_the_terms_add_up_to_the_theorem(n, delta):
    k = knn.admissible_k(n, theorem="5.1", failure_prob=delta)[0]
    assert math.log(3 / delta) <= math.log(3 * n / delta) <= k == math.ceil(4 * math.log(n / (delta / 6))) + 1
    b, noise = 3 * (2 * k / n) ** 0.7, 0.5 * math.sqrt(2 * math.log(2 * n / (delta / 6)) / k)
    bound = knn.regret_bound(n, k, smoothness=0.7, omega=3, noise_std=0.5, failure_prob=delta, robust=True)
    assert bound.value == pytest.approx(b + 4 * b + 2 * b + 2 * noise)
