"""`minimize`: scipy's interface to the adaptive solver, and the final comparison of its answer with x0."""

import inspect
import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray, SeedLike
from robustviz._utils.validation import check_callable, check_integer, check_rng, check_scalar
from robustviz.zeroth._adaptive.adaptive_solver import AdaptiveSolver
from robustviz.zeroth._adaptive.ellipsoid import Ellipsoid
from robustviz.zeroth._adaptive.evaluator import NON_FINITE_VALUE, Evaluator
from robustviz.zeroth._adaptive.initial_scale import select_initial_scale
from robustviz.zeroth._adaptive.reflection import Reflection
from robustviz.zeroth.blackbox import BlackBox, check_point

if TYPE_CHECKING:
    from robustviz.zeroth._adaptive.result import MinimizeResult

MAX_MAGNITUDE = 1e13  # relative to x0; beyond it, x0 is lost in the rounding error of x
COMPARISON_CALLS = 4, 32  # the least and the most at each of x and x0; between them, 1% of the budget
MIN_PAIR_COUNT, PAIR_COUNT_DIVISOR = 3, 11  # a longer run affords more pairs, and so less overhead per call
CRITICAL_Z_SCORE = 1.645  # of the rank-sum test, one-sided at 5%


class Status(NamedTuple):
    """Why a run ended. Only codes 0 and 1 count as success."""

    code: int
    message: str


IMPROVED = Status(0, "Finished: f is measurably lower at x than at x0.")
INDISTINGUISHABLE = Status(
    1, "Finished, with no measurable change in f: x0 may be near the minimum, or the noise too high."
)
WORSE = Status(2, "The search ended above f(x0), so x is x0: it may be the minimum, or f may not be convex.")
DIVERGED = Status(3, "Diverged: x grew without limit. f may be flat or unbounded below; pass bounds.")
BUDGET_TOO_SMALL = Status(4, "The budget is too small for one iteration, so x is x0.")
INTERRUPTED = Status(5, "Interrupted; x is the answer so far.")
ERROR = Status(6, "Ended by an exception; x is the answer so far.")
STOPPED = Status(99, "Stopped by the callback; x is the answer so far.")  # the code is scipy's


def minimize(
    f: Callable[..., Any],
    x0: ArrayLike,
    *,
    budget: int,
    bounds: Any = None,
    rng: SeedLike = None,
    args: tuple[Any, ...] = (),
    callback: Callable[..., Any] | None = None,
    executor: Executor | None = None,
    vectorized: bool = False,
    tol: float | None = None,
    disp: bool | None = None,
    **unused: Any,
) -> MinimizeResult:
    """Minimise a noisy convex function, without a step size or a smoothing radius to choose.

    It also serves as `method=` in `scipy.optimize.minimize`, with the budget in `options`.

    Parameters
    ----------
    f : callable
        `f(x, *args) -> float`, for x of shape (d,). NaN and ±infinity count as the worst possible value.
    x0 : array_like of shape (d,)
    budget : int
        The number of calls of f.
    bounds : sequence of (low, high) or scipy.optimize.Bounds, optional
        f is never called outside them. None leaves a side open, and equal bounds fix a coordinate.
    rng : int or numpy.random.Generator, optional
    args : tuple, default: ()
    callback : callable, optional
        `callback(x)` or `callback(intermediate_result)` runs after each iteration, and may raise
        StopIteration.
    executor : concurrent.futures.Executor, optional
        Runs the calls of each iteration concurrently.
    vectorized : bool, default: False
        Whether f takes an array of shape (d, n) and returns n values.
    tol : float, optional
        Stop early once the step size is below `tol` in every coordinate.
    disp : bool, optional
        By default a progress bar appears after two seconds. True also prints the outcome, and False
        shows neither.

    Returns
    -------
    scipy.optimize.OptimizeResult
        With `x`, `fun` (a robust mean of fresh calls at x), `noise_std`, `nfev`, `nbad` (non-finite values
        and penalties), `nit`, `success`, `status`, `message`, `history` and a `plot` method. If the search
        ends above x0 on fresh calls, `x` is x0. An interrupt returns the result so far, and an exception
        carries it as its attribute `result`.

    Raises
    ------
    ValueError
        If f returns something other than a number, or only non-finite values.

    Examples
    --------
    >>> noise = np.random.default_rng(0)
    >>> f = lambda x: abs(x - [3, -1]).sum() + noise.normal(0, 0.1)
    >>> minimize(f, [0, 0], budget=2000, rng=1).x.round(1)
    array([ 3., -1.])
    """
    from robustviz.zeroth._adaptive.result import History, MinimizeResult  # scipy.optimize is slow to import

    # scipy passes every method its jac, hess, hessp and constraints, even when they are empty.
    empty = [name for name, value in unused.items() if isinstance(value, tuple | list) and not value]
    if given := [name for name, value in unused.items() if value is not None and name not in empty]:
        raise ValueError(f"minimize does not use {', '.join(given)}: it needs only f, x0 and a budget")
    if vectorized and executor is not None:
        raise ValueError("give either executor or vectorized=True, not both")
    check_callable("f", f)
    budget, tol = check_integer("budget", budget, 1), check_scalar("tol", 0 if tol is None else tol, 0)
    x0 = check_point("x0", x0).copy()
    box = BlackBox(f, args if isinstance(args, tuple) else (args,), vectorized, executor)
    evaluate = Evaluator(box, Reflection(bounds, x0), budget, show_progress=disp is None or bool(disp))
    notify, generator = callback and _wrap_callback(callback), check_rng("rng", rng)
    comparison_calls = int(np.clip(budget // 100, *COMPARISON_CALLS))
    records: list[tuple[int, float, FloatArray]] = []
    x, fun, solver = None, math.nan, None

    def create_result(status: Status) -> MinimizeResult:
        calls, values, answers = zip(*records, strict=True) if records else ((), (), ())
        points = evaluate.reflect(np.transpose(answers)).T if records else np.empty((0, len(x0)))
        return MinimizeResult(
            x=np.vstack([x0, points])[-1] if x is None else x,
            fun=fun,
            noise_std=solver.noise_std if solver else math.nan,
            nfev=box.call_count,
            nbad=evaluate.bad_count,
            nit=len(records),
            success=status in (IMPROVED, INDISTINGUISHABLE),
            status=status.code,
            message=status.message,
            history=History(np.array(calls), np.array(values), points),
        )

    try:
        for solver in _iterate_solver(evaluate, 2 * comparison_calls, generator):
            fun = solver.value if solver.value < NON_FINITE_VALUE else math.nan
            records.append((box.call_count, fun, solver.answer))
            if notify:
                notify(evaluate.reflect(solver.answer), fun)
            if tol and solver.step_size * solver.ellipsoid.scale.max() < tol:
                break
        else:  # the calls that are too few for an iteration are not wasted
            comparison_calls = 4 * COMPARISON_CALLS[1]
        answer = evaluate.reflect(solver.answer) if solver else x0
        status, x, fun = _compare_with_start(evaluate, answer, 2 * comparison_calls)
        if not records and evaluate.reflect.is_free.any():
            status = BUDGET_TOO_SMALL
    except KeyboardInterrupt:
        status = INTERRUPTED
    except StopIteration:
        status = STOPPED
    except Exception as error:
        vars(error)["result"] = create_result(ERROR)
        error.add_note("The run so far is in this error's `result`: sys.last_value.result in a notebook.")
        raise
    finally:
        evaluate.close()
    if disp:
        print(f"{status.message} f(x) = {fun:.6g} after {box.call_count} calls, {evaluate.bad_count} bad.")
    return create_result(status)


def _iterate_solver(
    evaluate: Evaluator, reserved_calls: int, rng: np.random.Generator
) -> Iterator[AdaptiveSolver]:
    """Initialise the solver, and yield it after each iteration until only `reserved_calls` remain."""
    reflect, budget = evaluate.reflect, evaluate.budget
    x = reflect.x0[reflect.is_free]
    if not x.size:
        return
    pair_count = round(MIN_PAIR_COUNT + math.sqrt(budget) / PAIR_COUNT_DIVISOR)
    # A typical probe is offset by scale/√d in each coordinate, and should cross at most a quarter of the box.
    max_offset = np.minimum((reflect.high - reflect.low) / 4, 100 * MAX_MAGNITUDE * max(1, np.abs(x).max()))
    max_scale = max_offset * math.sqrt(len(x))
    scale = select_initial_scale(evaluate, x, max_scale, pair_count, budget, rng)
    # Start inside the bounds: reflection makes both probes equal on a bound, so the gradient would be 0.
    margin = scale / math.sqrt(len(x))
    x = x.clip(reflect.low + margin, reflect.high - margin)
    solver = AdaptiveSolver(evaluate, x, Ellipsoid(scale, max_scale), pair_count, rng)
    while evaluate.remaining_calls >= reserved_calls + 2 * pair_count + 2:
        solver.step(1 - evaluate.remaining_calls / budget)
        yield solver


def _compare_with_start(
    evaluate: Evaluator, x: FloatArray, call_count: int
) -> tuple[Status, FloatArray, float]:
    """Evaluate x and x0 alternately. Return the status, the point that ranks lower, and its robust mean."""
    x0, call_count = evaluate.reflect.x0, min(call_count, evaluate.remaining_calls)
    values = evaluate.evaluate_feasible(np.column_stack([x, x0])[:, np.arange(call_count) % 2])
    at_x, at_x0 = values[::2], values[1::2]
    # The Mann-Whitney statistic, standardised; it is positive if f tends to be higher at x.
    signs = np.sign(np.subtract.outer(at_x, at_x0))
    z_score = signs.sum() / math.sqrt(max(signs.size, 1) * (call_count + 1) / 3)
    if np.abs(x).max() > MAX_MAGNITUDE * max(1, np.abs(x0).max()):
        status = DIVERGED
    elif abs(z_score) < CRITICAL_Z_SCORE:
        status = INDISTINGUISHABLE
    else:
        status = WORSE if z_score > 0 else IMPROVED
    x, values = (x0, at_x0) if z_score > 0 else (x, at_x)
    values = np.sort(values[values < evaluate.penalty_threshold])
    trimmed = values[len(values) // 5 : len(values) - len(values) // 5]
    return status, x, float(trimmed.mean()) if trimmed.size else math.nan


def _wrap_callback(callback: Callable[..., Any]) -> Callable[[FloatArray, float], object]:
    """Adapt a callback in either of scipy's two styles."""
    if set(inspect.signature(callback).parameters) == {"intermediate_result"}:
        return lambda x, fun: callback(intermediate_result=scipy.optimize.OptimizeResult(x=x.copy(), fun=fun))
    return lambda x, fun: callback(x.copy())
