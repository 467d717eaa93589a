"""`minimize` as a user meets it. The comparison with other solvers is in tests/benchmarks."""

import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction
from functools import cache
from itertools import cycle
from multiprocessing import get_context

import numpy as np
import pytest
import scipy.optimize

from robustviz.zeroth import minimize
from robustviz.zeroth._adaptive import evaluator

ZEROS, ONES = np.zeros(4), np.ones(4)


def sum_squares(u):
    return (u * u).sum(axis=0)


def sum_pinball(u):
    return np.maximum(u, -u / 3).sum(axis=0)


def measure_errors(f, x0, noise=0.01, budget=3000, seed_count=3, **options):
    """The noise-free value at the answer, for several seeds."""
    errors = []
    for seed in range(seed_count):
        rng = np.random.default_rng([seed, 1])

        def measure(points, rng=rng):
            return f(points) + noise * rng.standard_normal(points.shape[1])

        result = minimize(measure, x0, budget=budget, rng=seed, vectorized=True, **options)
        errors.append(f(result.x[:, None]).item())
    return np.array(errors)


def to_column(*values):
    return np.array(values, dtype=float).reshape(-1, 1)


SCALES = to_column(1e-3, 0.1, 10, 1e3)
MIXING = np.diag([1, 3, 10, 30]) @ np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]


@pytest.mark.parametrize("shape", [sum_squares, sum_pinball])
@pytest.mark.parametrize(
    ("offset", "x0"),
    [
        pytest.param(lambda x: x - 1, ZEROS, id="unit scale"),
        pytest.param(lambda x: x - 1, 0, id="one dimension"),
        pytest.param(lambda x: x, ZEROS, id="start at the minimum"),
        pytest.param(lambda x: 1e9 * x - 1, ZEROS, id="tiny x"),
        pytest.param(lambda x: x / 1e9 - 1, ZEROS, id="huge x"),
        pytest.param(lambda x: x - 1e6 - 1, ZEROS + 1e6, id="far origin"),
        pytest.param(lambda x: x / SCALES - 1, ZEROS, id="mixed scales"),
        pytest.param(lambda x: x / SCALES**1.5 - 1, ZEROS, id="scales nine decades apart"),
        pytest.param(lambda x: x / SCALES**2 - 1, 3 * SCALES[:, 0] ** 2, id="scales shown by x0"),
        pytest.param(lambda x: x - 2, [1, 1e-12, 1, 1], id="x0 almost zero"),
        pytest.param(lambda x: MIXING @ (x - 1), ZEROS, id="ill-conditioned"),
        pytest.param(lambda x: x[:2] - 1, ZEROS, id="ignored coordinates"),
        pytest.param(lambda x: np.diff(x, axis=0) - 1, ZEROS, id="a line of minima"),
    ],
)
def test_error_falls_to_the_noise_of_one_call(shape, offset, x0):
    errors = measure_errors(lambda x: shape(offset(x)), x0, budget=4000)
    assert np.median(errors) < (1e-4 if shape is sum_squares else 0.015)
    assert errors.max() < 0.05


@pytest.mark.parametrize(("shape", "max_error"), [(sum_squares, 5e-4), (sum_pinball, 0.015)])
def test_it_reaches_a_far_minimum(shape, max_error):
    assert np.median(measure_errors(lambda x: shape(x - 1e4), ZEROS, budget=4000, seed_count=7)) < max_error


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_minimum_just_inside_a_bound_is_not_moved_onto_it(noise):
    errors = measure_errors(
        lambda x: sum_squares(x - 0.1), 50, noise, 1500, seed_count=12, bounds=[(0, None)]
    )
    assert errors.max() < noise + 1e-6  # on the bound, the error would be 0.01


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_the_scale_of_f_does_not_matter(size):
    assert measure_errors(lambda x: size * sum_pinball(x - 1), ZEROS, noise=0.01 * size).max() < 0.015 * size


@pytest.mark.parametrize("x0", [0, ZEROS])
@pytest.mark.parametrize(
    "f", [lambda x: sum_squares(x - 1), lambda x: sum_pinball(x - 1), sum_squares, sum_pinball]
)
def test_without_noise_it_converges_to_many_digits(f, x0):
    assert measure_errors(f, x0, noise=0, seed_count=2).max() < 1e-6


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("rotation", [np.eye(4), np.linalg.qr(MIXING)[0]])
def test_it_follows_a_kink_from_a_start_on_it(noise, rotation):
    def f(x):
        z = rotation @ x
        return abs(z[0] - 5) + 5 * abs(z[1:]).sum(axis=0)

    assert measure_errors(f, ZEROS, noise, 4000).max() < 0.01


@pytest.mark.parametrize("start", [-20, 5])
def test_it_survives_exponential_growth(start):
    assert (
        measure_errors(lambda x: (np.expm1(x) - x).sum(axis=0), start * ONES, budget=4000, seed_count=5).max()
        < 0.01
    )


@pytest.mark.parametrize(
    "loss", [lambda x: np.maximum(x + 1, 0) ** 4 / 4 - x - 0.25, lambda x: np.expm1(x.clip(max=200)) - x]
)
def test_heavy_noise_in_many_dimensions_does_not_drive_it_away_from_a_steep_side(loss):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 40)))[0]
    x0 = np.resize([1.0, -1.0], 40)
    initial_error = loss(rotation @ x0).sum()
    errors = measure_errors(
        lambda x: loss(rotation @ x).sum(axis=0) / initial_error, x0, noise=0.1, budget=10_000, seed_count=5
    )
    assert errors.max() <= 1, "it ended above its start"
    assert np.median(errors) < 0.4


def test_many_dimensions():
    assert (
        measure_errors(lambda x: sum_squares(x - 1) / 250, np.zeros(250), budget=8000, seed_count=1).max()
        < 0.01
    )


def test_a_cache_does_not_hide_the_noise():
    rng = np.random.default_rng(0)
    cached = cache(lambda *x: sum_squares(np.array(x) - 1) + rng.normal(0, 0.1))
    result = minimize(lambda x: cached(*x), ZEROS, budget=2000, rng=0)
    assert result.noise_std == pytest.approx(0.1, rel=0.5)
    assert sum_squares(result.x - 1) < 0.01


@pytest.mark.parametrize("d", [1, 3, 30])
def test_the_budget_is_spent_exactly(d):
    rng = np.random.default_rng(0)
    for budget in [*range(1, 20), 61, 99, 130, 201, 777]:
        calls = []

        def f(x, calls=calls):
            calls.append(x)
            return sum_pinball(x - 1) + rng.normal()

        result = minimize(f, np.geomspace(1, 1e-6, d), budget=budget, rng=budget)
        assert result.nfev == len(calls) == budget
        assert np.isfinite([*result.x, result.fun]).all()
        assert result.history.x.shape == (result.nit, d)


@pytest.mark.parametrize(
    ("bounds", "x0", "low", "high"),
    [
        ([(0, 1)] * 3, [0, 1, 0.5], 0, 1),
        ([(0, None), (None, 0.1), (None, None)], [0, 0.1, 5], [0, -np.inf, -np.inf], [np.inf, 0.1, np.inf]),
        ([(0.3, 0.3), (-5, 5), (0.7, 0.7 + 1e-9)], [0.3, 5, 0.7], [0.3, -5, 0.7], [0.3, 5, 0.7 + 1e-9]),
        ([(1, 1)] * 3, [1, 1, 1], 1, 1),
        (scipy.optimize.Bounds(0, np.inf), [0, 0, 0], 0, np.inf),
        (scipy.optimize.Bounds([-3, 0, 0], [3, 1e9, 2]), [3, 0, 2], [-3, 0, 0], [3, 1e9, 2]),
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_f_is_called_only_within_the_bounds_and_the_minimum_there_is_found(bounds, x0, low, high, seed):
    rng, center, visited = np.random.default_rng(seed + 10), np.array([-1, 2, 0.1]), []

    def f(x):
        visited.append(x)
        return sum_squares(x - center) + rng.normal(0, 0.01)

    result = minimize(f, x0, budget=2000, bounds=bounds, rng=seed)
    points = np.vstack([visited, result.x, result.history.x])
    assert ((low <= points) & (points <= high)).all()
    assert sum_squares(result.x - center) - sum_squares(center.clip(low, high) - center) < 0.01


@pytest.mark.parametrize("distance", [0, 0.01])
def test_a_start_at_the_right_bounds_does_not_stall_the_other_coordinates(distance):
    errors = measure_errors(
        lambda x: 10 * (x[0] + x[1]) + (x[2] - 0.2) ** 2,
        [distance, distance, 0.8],
        budget=2000,
        seed_count=10,
        bounds=[(0, 1)] * 3,
    )
    assert errors.max() < 0.05  # at the start, the third coordinate costs 0.36


def test_a_tiny_scale_is_found_from_a_start_on_a_bound():
    assert measure_errors(lambda x: sum_squares(1e9 * x - 1), ZEROS, bounds=[(0, None)] * 4).max() < 0.01


def test_history_and_result_describe_the_run():
    rng = np.random.default_rng(1)
    result = minimize(lambda x: 7 + sum_squares(x - 1) + rng.normal(0, 0.1), ZEROS, budget=3000, rng=0)
    history = result.history
    assert result.success
    assert result.fun == pytest.approx(7, abs=0.08)
    assert (np.diff(history.calls) > 0).all()
    assert len(history.calls) == len(history.fun) == result.nit
    assert (history.fun[0], history.fun[-20:].mean()) == pytest.approx((11, 7), abs=0.3)
    np.testing.assert_array_equal(history.x[-1], result.x)
    assert (result.status, result.nbad) == (0, 0)


def test_the_result_plots_its_history_on_new_or_given_axes():
    result = minimize(lambda x: sum_squares(x - 1), ZEROS, budget=500, rng=0)
    (axes,) = result.plot().axes
    lines = {line.get_label(): line.get_xydata() for line in axes.lines}
    np.testing.assert_array_equal(
        lines["measured at the iterate"].T, [result.history.calls, result.history.fun]
    )
    assert lines["result"].tolist() == [[500, result.fun]]
    assert axes.get_yscale() == "log"
    assert minimize(sum_squares, ONES, budget=3).plot(axes) is axes.figure
    assert pickle.loads(pickle.dumps(result)).plot().axes


def test_tol_ends_the_run_early_through_scipy():
    options = {"budget": 50_000, "rng": 0}
    result = scipy.optimize.minimize(
        lambda x: sum_squares(x - 1), ZEROS, method=minimize, tol=1e-4, options=options
    )
    assert result.success
    assert result.nfev < 5000
    assert 1e-8 < abs(result.x - 1).max() < 1e-3


@pytest.mark.parametrize(
    ("disp", "delay", "has_bar", "has_message"),
    [(None, 1e9, False, False), (None, -1, True, False), (False, -1, False, False), (True, -1, True, True)],
)
def test_a_long_run_shows_progress_and_disp_prints_the_outcome(
    monkeypatch, capsys, disp, delay, has_bar, has_message
):
    monkeypatch.setattr(evaluator, "PROGRESS_DELAY_SECONDS", delay)
    result = minimize(sum_squares, ONES, budget=200, rng=0, disp=disp)
    output = capsys.readouterr()
    assert ("/200" in output.err, result.message in output.out) == (has_bar, has_message)


@pytest.mark.parametrize(
    "add_noise",
    [
        pytest.param(lambda f, rng: f + 0.01 * rng.standard_cauchy(f.shape), id="Cauchy"),
        pytest.param(lambda f, rng: f * np.exp(rng.standard_normal(f.shape)), id="log-normal"),
        pytest.param(lambda f, rng: f * (1 + 0.3 * rng.standard_normal(f.shape)), id="proportional"),
        pytest.param(lambda f, rng: np.round(f, 2), id="rounding"),
    ],
)
def test_it_converges_under_noise_that_is_not_gaussian(add_noise):
    rng = np.random.default_rng(1)
    for seed in range(4):
        result = minimize(
            lambda x: add_noise(sum_squares(x - 1), rng), ZEROS, budget=3000, rng=seed, vectorized=True
        )
        assert result.success
        assert sum_squares(result.x - 1) < 2e-3


@pytest.mark.parametrize(
    ("bad_value", "rate"),
    [(1e10, 0.01), (1e10, 0.1), (np.nan, 0.01), (np.nan, 0.3), (-np.inf, 0.05), (np.finfo(float).max, 0.05)],
)
def test_bad_values_are_counted_and_do_not_end_the_run(bad_value, rate):
    for seed in range(5):
        rng, counts = np.random.default_rng([seed, 1]), []

        def f(x, rng=rng, counts=counts):
            is_bad = rng.random(x.shape[1]) < rate
            counts.append(is_bad.sum())
            return np.where(is_bad, bad_value, sum_squares(x - 1) + rng.normal(0, 0.01, x.shape[1]))

        result = minimize(f, np.zeros(3), budget=2000, rng=seed, vectorized=True)
        assert result.success
        assert result.nbad == sum(counts) > 0
        assert sum_squares(result.x - 1) < 0.01
        assert abs(result.fun) < 0.03


@pytest.mark.parametrize("x0", [[3.0, 0.01], [0.0, 1.0]])
def test_it_stays_in_the_region_where_f_is_defined(x0):
    def f(x):
        return np.nan if x.min() <= 0 else (x - 0.1 * np.log(x)).sum()

    for seed in range(3):
        assert minimize(f, x0, budget=1500, rng=seed).x == pytest.approx([0.1, 0.1], abs=1e-3)


@pytest.mark.parametrize("budget", [1, 5, 20, 5000])
def test_a_function_with_no_finite_value_is_reported_early(budget):
    with pytest.raises(ValueError, match=r"f returned nan at x = \[") as caught:
        minimize(lambda x: np.nan, ZEROS, budget=budget, rng=0)
    assert caught.value.result.nbad == caught.value.result.nfev < 60


def test_a_search_that_ends_above_the_start_returns_the_start():
    def f(x):  # no probe can find the narrow well at x0
        return -1.0 if not x.any() else sum_squares(x - 1)

    result = minimize(f, ZEROS, budget=500, rng=0)
    assert (result.success, result.status, result.fun) == (False, 2, -1)
    np.testing.assert_array_equal(result.x, ZEROS)
    assert result.history.x[-1] == pytest.approx(ONES, abs=0.1)


def test_pure_noise_is_rarely_called_an_improvement():
    rng = np.random.default_rng(0)
    statuses = [minimize(lambda x: rng.normal(), [0], budget=100, rng=seed).status for seed in range(60)]
    assert statuses.count(0) <= 8
    assert statuses.count(1) >= 45


def test_a_budget_too_small_for_one_iteration_is_not_a_success():
    result = minimize(sum_squares, ONES, budget=10, rng=0)
    assert (result.success, result.status, result.nit, result.fun) == (False, 4, 0, 4)
    np.testing.assert_array_equal(result.x, ONES)


def test_executors_and_vectorising_give_the_same_answer():
    settings = {"x0": [1.0, 2.0], "budget": 120, "rng": 3}
    serial = minimize(scipy.optimize.rosen, **settings)
    np.testing.assert_array_equal(minimize(scipy.optimize.rosen, vectorized=True, **settings).x, serial.x)
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(minimize(scipy.optimize.rosen, executor=pool, **settings).x, serial.x)
    # A process pool must be able to pickle the function and its extra arguments.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pooled = minimize(np.linalg.norm, args=(1,), executor=pool, **settings)
    np.testing.assert_array_equal(pooled.x, minimize(np.linalg.norm, args=(1,), **settings).x)


def test_f_may_change_its_argument():
    def modify_argument(x):
        x -= 1
        return sum_squares(x)

    assert minimize(modify_argument, ZEROS, budget=1000, rng=0).x == pytest.approx(ONES, abs=1e-3)


def test_as_a_method_of_scipy_with_args_bounds_and_callback():
    visited = []
    result = scipy.optimize.minimize(
        lambda x, center: sum_squares(x - center),
        [0, 0],
        args=([0.5, 3],),
        method=minimize,
        bounds=[(0, 1), (0, 2)],
        callback=visited.append,
        options={"budget": 1500, "rng": 0},
    )
    assert isinstance(result, scipy.optimize.OptimizeResult)
    assert result.x == pytest.approx([0.5, 2], abs=1e-2)
    np.testing.assert_array_equal(visited, result.history.x)


def test_a_callback_can_stop_the_run():
    def stop(intermediate_result):
        if intermediate_result.fun < 0.1:
            raise StopIteration

    result = minimize(lambda x: sum_squares(x - 1), ZEROS, budget=5000, callback=stop, rng=0)
    assert not result.success
    assert result.fun < 0.1
    assert result.nfev < 1000


@pytest.mark.parametrize("after", [0, 3, 700, 995])
def test_an_interrupt_or_an_error_loses_nothing(after):
    def fail_with(failure):
        calls = iter(range(1000))
        return lambda x: sum_squares(x - 1) if next(calls) < after else failure()

    def interrupt():
        raise KeyboardInterrupt

    complete = minimize(lambda x: sum_squares(x - 1), ZEROS, budget=1000, rng=0).history
    interrupted = minimize(fail_with(interrupt), ZEROS, budget=1000, rng=0)
    with pytest.raises(ValueError, match=r"f returned 'oops' at x = \[") as caught:
        minimize(fail_with(lambda: "oops"), ZEROS, budget=1000, rng=0)
    with pytest.raises(ZeroDivisionError) as crashed:
        minimize(fail_with(lambda: 1 / 0), ZEROS, budget=1000, rng=0)
    assert interrupted.nfev == after
    for result in interrupted, caught.value.result, crashed.value.result:
        assert not result.success
        np.testing.assert_array_equal(result.history.x, complete.x[complete.calls <= after])
        np.testing.assert_array_equal(result.x, [ZEROS, *result.history.x][-1])


def test_a_function_that_stops_giving_numbers_ends_the_run_and_keeps_it():
    calls = iter(range(5000))
    with pytest.raises(ValueError, match="no finite number near") as caught:
        minimize(lambda x: sum_squares(x - 1) if next(calls) < 1500 else np.nan, ZEROS, budget=5000, rng=0)
    assert caught.value.result.x == pytest.approx(ONES, abs=0.01)


def test_f_may_return_any_kind_of_number():
    kinds = cycle([float, np.float32, Fraction, lambda value: np.array([value])])
    assert minimize(lambda x: next(kinds)(sum_squares(x)), ONES, budget=500, rng=0).fun < 0.01


def test_a_forgotten_return_is_named():
    with pytest.raises(ValueError, match="f returned None"):
        minimize(lambda x: None, ZEROS, budget=100)


@pytest.mark.parametrize("f", [np.sum, lambda x: x[0]])
def test_a_function_with_no_minimum_is_not_called_a_success(f):
    result = minimize(f, ZEROS, budget=3000, rng=0)
    assert not result.success
    assert "unbounded" in result.message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budget": 0}, "budget"),
        ({"budget": 10.5}, "budget"),
        ({"tol": -1}, "tol"),
        ({"rng": -1}, "rng must be"),
        ({"rng": 1.5}, "rng must be"),
        ({"x0": [0, np.inf]}, "x0"),
        ({"x0": [[0, 0]]}, "x0"),
        ({"bounds": [(1, 2), (0, 1)]}, "x0 must lie within"),
        ({"bounds": [(0, 1)] * 3}, "bounds must be 2 pairs"),
        ({"bounds": [(0, 1), (0,)]}, "bounds must be 2 pairs"),
        ({"bounds": 3}, "bounds must be 2 pairs"),
        ({"bounds": [(1, 0), (0, np.nan)]}, "low <= high"),
        ({"constraints": [{"type": "eq", "fun": np.sum}]}, "constraints"),
        ({"vectorized": True, "executor": object()}, "executor"),
        ({"f": lambda x: x}, "one number"),
        ({"f": lambda x: np.inf}, "returned inf"),
    ],
)
def test_a_bad_argument_to_minimize_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        minimize(**{"f": sum_squares, "x0": [0, 0], "budget": 100} | change)


def test_an_unused_array_option_is_named():
    with pytest.raises(ValueError, match="does not use initial_simplex"):
        minimize(np.sum, [1.0, 2.0], budget=50, initial_simplex=np.eye(3, 2))
