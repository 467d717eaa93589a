import itertools
import math
import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy.ndimage import minimum_filter1d

from robustviz import knn
from robustviz._utils import function_table, interruptible
from robustviz.knn.function_landscape import FunctionLandscape, FunctionSurface, InterpolatedLandscape

POINTS = np.random.default_rng(0).random(500)
COUNTER = itertools.count()
SHIFT = math.pi / 100  # moves every kink off the initial grid


@pytest.mark.parametrize("family", [knn.peak_and_plateau, knn.cusp, knn.mesa])
@pytest.mark.parametrize("smoothness", [0.25, 0.5, 0.8, 1])
@pytest.mark.parametrize("shift", [0, SHIFT])
def test_worst_case_optimum_and_omega_match_the_closed_forms(family, smoothness, shift):
    exact = family(smoothness)
    landscape = FunctionLandscape(lambda x: exact(x - shift), vectorized=True)
    tolerance = 0.015 if smoothness < 0.5 else 0.002  # the error scales as (cell width)^λ beside a cusp
    for radius in (0, 0.01, 0.08, 0.12):
        assert landscape.worst_case(POINTS, radius) == pytest.approx(
            exact.worst_case(POINTS - shift, radius), abs=tolerance
        )
        x, value = landscape.robust_optimum(radius)
        assert value == pytest.approx(exact.robust_optimum(radius)[1], abs=tolerance)
        assert exact.regret(x - shift, radius) < tolerance
        assert landscape.regret(POINTS, radius) == pytest.approx(
            exact.regret(POINTS - shift, radius), abs=tolerance
        )
    assert landscape.smoothness == pytest.approx(smoothness, abs=0.011)
    assert landscape.compute_omega(smoothness) == pytest.approx(exact.omega, rel=0.01)


@pytest.mark.parametrize("smoothness", [0.3, 0.7, 1])
def test_omega_of_a_parabola_matches_the_closed_form_below_its_holder_exponent(smoothness):
    exact = knn.parabola(smoothness)
    assert FunctionLandscape(exact, vectorized=True).compute_omega(smoothness) == pytest.approx(
        exact.omega, rel=1e-3
    )


def test_positions_and_values_are_in_the_units_of_the_function():
    exact = knn.peak_and_plateau(1)
    landscape = FunctionLandscape(lambda x: 50 * exact((x + 4) / 10) - 7, (-4, 6), vectorized=True)
    assert landscape.value_range == pytest.approx((-7, 43))
    assert landscape.robust_optimum(0.2) == pytest.approx((-2, 50 * exact.robust_optimum(0.02)[1] - 7))
    assert landscape.omega == pytest.approx(50 * exact.omega, rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_worst_case_of_an_interpolant_matches_a_sliding_minimum(seed):
    values = np.random.default_rng(seed).integers(0, 4, 21)  # integers give flat stretches
    landscape, grid = InterpolatedLandscape(np.linspace(0, 1, 21), values), np.linspace(0, 1, 4001)
    for radius in (0, 0.013, 0.11, 2):
        expected = minimum_filter1d(landscape(grid), 2 * round(4000 * radius) + 1, mode="nearest")
        assert landscape.worst_case(grid, radius) == pytest.approx(expected, abs=1e-9)
        assert -1e-9 < landscape.robust_optimum(radius)[1] - expected.max() < 60 / 4000


@pytest.mark.parametrize(
    ("function", "smoothness", "expected"),
    [
        (lambda x: x + (x > 0.4321), 0.2, "Assumption 2.2 fails: f jumps at x = 0.4321"),
        (lambda x: x + 0.01 * (x > 0.4321), 1, "Assumption 2.2 fails: f jumps at x = 0.4321"),
        (lambda x: math.floor(40 * x), 0.5, "Assumption 2.2 fails: f jumps at x = "),
        (
            lambda x: -(abs(x - 0.4321) ** 0.5),
            0.6,
            "Assumption 2.2 fails: the cusp at x = 0.4321 needs λ ≤ 0.5",
        ),
        (math.sqrt, 1, "Assumption 2.2 fails: the cusp at x = 0 needs λ ≤ 0.5"),
    ],
)
def test_a_jump_or_a_cusp_is_reported_and_has_no_omega(function, smoothness, expected):
    landscape = FunctionLandscape(function)
    assert landscape.describe_violation(smoothness).startswith(expected)
    assert landscape.compute_omega(smoothness) == math.inf


@pytest.mark.parametrize(
    ("function", "omega"),
    [
        (lambda x: math.tanh(2000 * (x - 0.4321)), 2000),
        (lambda x: math.sin(200 * x), 200),
        (lambda x: 1e6 + x, 1),
        (lambda x: np.float32(3 * x), 3),
        (lambda x: Fraction(1, 3), 0),
    ],
)
def test_steep_rounded_and_constant_functions_are_lipschitz(function, omega):
    landscape = FunctionLandscape(function)
    assert landscape.smoothness == 1 and landscape.omega > 0
    assert landscape.omega == pytest.approx(omega, rel=0.1)


@pytest.mark.parametrize("adapter", [FunctionLandscape, lambda f: FunctionSurface(f, grid_size=11)])
def test_each_point_is_evaluated_once_despite_interruptions(adapter, monkeypatch):
    monkeypatch.setattr(interruptible, "MAX_BUSY_SECONDS", 0)
    calls = Counter()

    def function(x, *, exponent=0.5):
        calls[tuple(np.ravel(x))] += 1
        return abs(np.sum(x) - SHIFT) ** exponent

    landscape = adapter(function)
    suspended = landscape.evaluate_steps()
    assert not calls
    first_fractions = list(itertools.islice(suspended, 30))
    assert 20 < len(calls) <= 30
    fractions = first_fractions + list(landscape.evaluate_steps())
    list(suspended)
    landscape.robust_optimum(0.1)
    assert fractions == sorted(fractions) and 0.5 < fractions[-1] < 1
    assert Counter(calls.values()) == {1: len(calls) - 5, 2: 5} and len(calls) < 2000
    assert not list(landscape.evaluate_steps())


def raise_above_half(x):
    if np.any(x > 0.5):
        raise KeyError("no model")
    return x


@pytest.mark.parametrize(
    ("function", "vectorized", "message"),
    [
        (raise_above_half, False, "function raised KeyError('no model') at x = 0.7"),
        (lambda x: 1 / (x - 0.25), False, "raised ZeroDivisionError('division by zero') at x = 0.25"),
        (lambda x: math.nan if x == 0.25 else x, False, "function returned nan at x = 0.25"),
        (lambda x: np.where(x == 0.25, -np.inf, x), True, "function returned -inf at x = 0.25"),
        (lambda x: raise_above_half(x == 0.25), True, "function raised KeyError('no model') at x = 0.25"),
        (lambda x: "0.5", False, "function returned '0.5' at x = 0.1; expected one finite number"),
        (lambda x: None, False, "function returned None at x = 0.1"),
        (lambda x: (x - 1) ** 0.5, False, "j) at x = 0.1"),
        (lambda x: np.array([1, 2]), False, "returned array([1, 2]) at"),
        (lambda x: [1, [2]], False, "returned [1, [2]]"),
        (lambda x: 10**400, False, "returned 1000"),
        (lambda x: x.sum(), True, "one number per point"),
        (math.sin, True, "With vectorized=True it receives an array"),
        (lambda x: next(COUNTER), False, "must be deterministic"),
        (lambda x: next(COUNTER) if x > 0.8 else 0, False, "at x = 0.9. It must be deterministic"),
    ],
)
def test_a_bad_function_gets_a_message_with_the_point_and_the_value(function, vectorized, message):
    landscape = FunctionLandscape(function, vectorized=vectorized)
    with pytest.raises(ValueError, match=re.escape(message)):
        landscape(0.5)
    with pytest.raises(ValueError, match="function"):  # a failed evaluation leaves no partial table
        list(landscape.evaluate_steps())


@pytest.mark.parametrize("domain", [(1, 0), (0, 0), (0, math.inf), 3, (0, 1, 2), ((0, 1), (0, 1)), "ab"])
def test_a_bad_domain_is_rejected(domain):
    with pytest.raises(ValueError, match="domain must be"):
        FunctionLandscape(abs, domain)


def test_a_surface_finds_the_published_optima_of_the_polynomial():
    surface = FunctionSurface(knn.polynomial, knn.POLYNOMIAL_DOMAIN, vectorized=True, grid_size=100)
    for radius, expected in ((0, [2.8227, 4.0081, 20.822]), (0.5, [-0.1955, 0.2848, -4.333])):
        assert np.hstack(surface.robust_optimum(radius)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("function", [lambda x, y: x * y + 3 * x, lambda p: p[..., 0] * (p[..., 1] + 3)])
def test_a_surface_interpolates_a_bilinear_function_exactly(function, vectorized):
    surface = FunctionSurface(function, ((0, 1), (-2, 5)), vectorized=vectorized, grid_size=7)
    x, y = POINTS.reshape(2, -1)
    assert surface(np.c_[x, y]) == pytest.approx(x * y + 3 * x)


def test_progress_is_reported_at_a_fixed_interval_of_time_spent_in_the_function(monkeypatch):
    calls = []
    monkeypatch.setattr(interruptible, "perf_counter", lambda: 0.006 * len(calls))
    landscape = FunctionLandscape(lambda x: calls.append(x) or x)
    call_counts = [0, *(len(calls) for _ in landscape.evaluate_steps()), len(calls)]
    assert np.diff(call_counts).max() == np.diff(call_counts)[:-1].min() == 5


@pytest.mark.parametrize(
    ("call_seconds", "point_seconds", "max_batch_size"), [(0, 0.001, 16), (0, 1, 2), (1, 0.01, 128)]
)
def test_batches_grow_until_a_call_delays_a_progress_report(
    monkeypatch, call_seconds, point_seconds, max_batch_size
):
    sizes = []
    monkeypatch.setattr(
        function_table, "perf_counter", lambda: call_seconds * len(sizes) + point_seconds * sum(sizes)
    )
    FunctionLandscape(lambda x: sizes.append(len(x)) or x, vectorized=True)(0.5)
    assert max(sizes) == max_batch_size
