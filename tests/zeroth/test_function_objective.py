"""The adapter from a user's function to an objective."""

import itertools
import math
import threading

import numpy as np
import pytest

from robustviz._utils import interruptible
from robustviz.zeroth.descent import Method, descend
from robustviz.zeroth.function_objective import FunctionObjective
from robustviz.zeroth.objectives import pinball
from robustviz.zeroth.spheres import SPHERES

CENTER = np.array([3.0, -1.0, 0.5, 2.0])
COUNTER = itertools.count()


@pytest.mark.parametrize(
    ("function", "minimum", "lipschitz"),
    [
        (lambda x: 5 * np.linalg.norm(x - CENTER) - 2, -2, 5),
        (lambda x: 1e-6 * abs(x - CENTER).sum(), 0, 2e-6),
        (lambda x: abs(x - CENTER).max(), 0, 1),
        (lambda x: 1e6 * ((x - CENTER) ** 2).sum() + 40, 40, 2e6 * np.linalg.norm(CENTER)),
    ],
)
def test_estimated_constants_match_closed_forms(function, minimum, lipschitz):
    constants = FunctionObjective(function, np.zeros(4)).constants
    assert constants.minimizer == pytest.approx(CENTER, abs=0.01)
    assert constants.minimum == pytest.approx(minimum, abs=0.005 * lipschitz)
    assert constants.region == (pytest.approx(lipschitz, rel=0.01), True)


@pytest.mark.parametrize("vectorized", [False, True])
def test_descent_on_a_rescaled_pinball_equals_descent_on_the_pinball(vectorized):
    builtin = pinball(4)
    adapter = FunctionObjective(
        lambda x: 30 * builtin.f((x.T - CENTER).T / 10) + 7,
        CENTER + 10 * builtin.start,
        minimizer=CENTER,
        lipschitz=3,
        vectorized=vectorized,
    )
    actual, expected = (
        next(itertools.islice(descend(objective, Method(0.3, 0.05), noise_level=[0, 0.3], rng=0), 20, None))
        for objective in (adapter.normalized, builtin)
    )
    assert actual.x == pytest.approx(expected.x)
    assert adapter.format_constants() == "R = 10, M = 3, f* = 7."


def test_a_given_minimum_is_the_origin_of_errors_and_must_be_possible():
    objective = FunctionObjective(abs, 2, minimum=-1).normalized
    assert objective.error(objective.minimizer) == pytest.approx(0.5, abs=1e-3)
    with pytest.raises(ValueError, match="minimum is 1, but function is"):
        FunctionObjective(abs, 2, minimum=1).format_constants()


def test_the_lipschitz_estimate_ignores_a_wall_above_the_start():
    constants = FunctionObjective(lambda x: math.exp(x) + math.exp(-2 * x), 5).constants
    assert constants.minimizer == pytest.approx([math.log(2) / 3], abs=1e-4)
    assert math.exp(5) * 0.99 < constants.region.lipschitz < 2 * math.exp(5)


def test_a_nonconvex_function_is_reported():
    assert "not convex" in FunctionObjective(lambda x: math.sqrt(abs(x)), 1).format_constants()
    assert "not convex" not in FunctionObjective(lambda x: 1e6 + abs(x), 1).format_constants()


def test_the_function_is_called_within_bounds_and_once_per_point():
    points = []
    adapter = FunctionObjective(lambda x: points.append(x) or -math.log(x), 0.5, bounds=(0.1, 2))
    assert adapter.constants.minimizer == pytest.approx([2])
    for _ in range(2):
        adapter.evaluate(np.linspace(-5, 5, 50)[None])
    assert min(points) >= 0.1 and max(points) <= 2
    assert len(points) == len(set(points)) + 5  # the determinism check repeats five calls


@pytest.mark.parametrize("sphere", SPHERES)
def test_the_smoothed_function_is_estimated_or_given(sphere):
    builtin, points = pinball(2), np.array([[0.0, 0.1, -0.3], [0.2, 0.0, 0.1]])
    offsets = SPHERES[sphere].sample_ball(np.random.default_rng(0), 2, 3000)
    expected = builtin.smoothed(points, 0.5, sphere)
    estimated = FunctionObjective(builtin.f, [0, 0], vectorized=True)
    given = FunctionObjective(builtin.f, [0, 0], smoothed=builtin.smoothed)
    assert estimated.evaluate_smoothed(points, 0.5, sphere, offsets) == pytest.approx(expected, abs=0.005)
    assert given.evaluate_smoothed(points, 0.5, sphere, offsets) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: 1 / 0, r"raised ZeroDivisionError\(.*\) at x = \[1, -2\]"),
        (lambda x: next(iter(())), r"raised StopIteration\(\) at x = \[1, -2\]"),
        (lambda x: math.nan, r"returned nan at x = \[1, -2\]"),
        (lambda x: "1.5", r"returned '1.5' at x = \[1, -2\]"),
        (lambda x: None, r"returned None at x = \[1, -2\]"),
        (lambda x: 1j, r"returned 1j at x = \[1, -2\]"),
        (lambda x: x, r"returned array\(\[ 1., -2.\]\) at x = \[1, -2\]"),
        (lambda x: next(COUNTER), r"returned \d and then \d at x = \[1, -2\]"),
        (lambda x: x[0], "seems to have no minimum"),
        (lambda x: 4, "descent has nothing to do"),
    ],
)
def test_a_bad_function_gets_the_same_message_every_time(function, message):
    adapter = FunctionObjective(function, [1, -2])
    for _ in range(2):
        with pytest.raises(ValueError, match=message):
            list(adapter.run(adapter.constants for _ in range(1)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a starting point"),
        ({"x0": [[1, 2]]}, "x0 must be one point"),
        ({"x0": [1, 2], "bounds": (0, 1)}, "x0 must lie within the bounds"),
        ({"x0": [1, 2], "bounds": [(0, 3)] * 3}, "bounds must be"),
        ({"x0": [1, 2], "minimizer": [0]}, "minimizer must be a point of shape"),
        ({"x0": 1, "lipschitz": 0}, "lipschitz must be"),
    ],
)
def test_invalid_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        FunctionObjective(abs, **options)


def test_a_slow_function_yields_between_calls_in_the_callers_thread_and_stops_when_closed(monkeypatch):
    threads = []
    monkeypatch.setattr(interruptible, "perf_counter", lambda: 0.01 * len(threads))  # 10 ms a call
    adapter = FunctionObjective(lambda x: threads.append(threading.current_thread()) or x @ x, [1, 2, 3])
    existing_threads = set(threading.enumerate())
    steps = adapter.run(adapter.constants for _ in range(1))
    call_counts = [len(threads) for step in itertools.islice(steps, 10) if step is None]
    (worker,) = set(threading.enumerate()) - existing_threads
    steps.close()
    worker.join(60)
    assert call_counts == list(range(3, 31, 3))
    assert not worker.is_alive() and threads == [threading.current_thread()] * 30
    assert list(adapter.run(adapter.constants.distance for _ in range(1)))[-1] == pytest.approx(14**0.5)
