"""Random search. Every point is drawn before any is evaluated, so all can run in parallel."""

import contextlib
import os
import queue
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from robustviz._utils.types import FloatArray, SeedLike
from robustviz._utils.validation import check_callable, check_choice, check_integer, check_rng, check_scalar
from robustviz.trials._checkpoint import INDEX_COLUMN, Checkpoint
from robustviz.trials._io.grid import MAX_ROWS
from robustviz.trials._values import format_labels, holds_only_text
from robustviz.trials.table import (
    DIRECTIONS,
    ERROR_COLUMN,
    SAVED_COLUMNS,
    Parameter,
    Scale,
    Trials,
    escape_control_characters,
)

SCORE_COLUMN = "score"
MAX_EXACT_INTEGER = 2**53  # in a float
MAX_MESSAGE_LENGTH = 2_000  # characters of an error; `read` rejects a cell above 131,072
MAX_NOTED_FAILURES = 3


@dataclass(frozen=True)
class Log:
    """The log-uniform distribution from `low` to `high`, which must be positive."""

    low: float
    high: float


@dataclass(frozen=True)
class Integer:
    """The integers from `low` to `high` inclusive: uniform, or log-uniform with `log`."""

    low: int
    high: int
    log: bool = False


type Range = tuple[float, float] | Log | Integer | list[Any]
type Outcome = float | str  # a score, or an error message
type Point = dict[str, Any]


def random_search(
    f: Callable[..., float],
    space: Mapping[str, Range],
    n: int,
    *,
    direction: str,
    executor: Executor | None = None,
    rng: SeedLike = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Trials:
    """Evaluate `f(**point)` at `n` random points of `space`.

    An evaluation that raises goes to the result's `failures`. One that returns NaN or infinity is a diverged
    trial. An interrupt cancels the evaluations that have not started, waits for those that have, and returns
    all that finished; a second interrupt stops the wait.

    Parameters
    ----------
    f : callable
        Takes the parameters as keyword arguments, and returns the score.
    space : mapping
        For each parameter a `(low, high)` tuple of reals, a `Log`, an `Integer` or a list of categories.
    n : int
        The number of points. With the same `rng`, a larger `n` extends the same sequence.
    direction : {"min", "max", "minimize", "maximize"}
    executor : concurrent.futures.Executor, default: evaluate in the calling thread
    rng : int or numpy.random.Generator, optional
    checkpoint : path, optional
        A CSV file to which each trial is appended as it ends. The trials already in it are not run again.

    Returns
    -------
    Trials
        Indexed by the number of each point, from 0.

    Examples
    --------
    >>> trials = random_search(lambda x: x**2, {"x": (-1, 1)}, 20, direction="min", rng=0)
    >>> len(trials.frame)
    20
    """
    check_callable("f", f)
    if not isinstance(space, Mapping) or not space or not all(isinstance(name, str) for name in space):
        raise ValueError(f"space must map names to ranges, as in {{'x': (0, 1)}}; got {space!r}")
    if reserved := set(space) & {SCORE_COLUMN, *SAVED_COLUMNS, *[INDEX_COLUMN] * (checkpoint is not None)}:
        raise ValueError(f"space cannot have a parameter called {reserved.pop()}, which the result uses")
    if executor is not None and not isinstance(executor, Executor):
        raise ValueError("executor must be a concurrent.futures one; for Dask, pass client.get_executor()")
    n = check_integer("n", n, 1, MAX_ROWS)
    direction = check_choice("direction", direction, DIRECTIONS)

    # A cell is a number or a category's label, as in `Trials.frame`.
    lists = {name: options for name, options in space.items() if isinstance(options, list)}
    categories = {name: dict(zip(format_labels(each), each, strict=True)) for name, each in lists.items()}
    scales, columns = dict[str, Scale](), []
    for name, uniform in zip(space, check_rng("rng", rng).random((n, len(space))).T, strict=True):
        scales[name], column = _sample_range(name, space[name], uniform)
        columns.append(column)
    cells = {
        index: dict(zip(space, row, strict=True)) for index, row in enumerate(zip(*columns, strict=True))
    }
    outcomes: dict[int, Outcome] = {}

    log = None
    if checkpoint is not None:
        text_columns = [name for name in lists if holds_only_text(lists[name])]
        reading = {"score": SCORE_COLUMN, "direction": direction, "scales": scales, "text": text_columns}
        ranges = [list(categories.get(name, ())) or _get_bounds(space[name]) for name in space]
        log = Checkpoint(checkpoint, reading, repr(ranges))
        for index, texts, outcome in log.iterate_trials():  # saved points replace drawn ones: no seed needed
            cells[index] = {name: type(cell)(texts[name]) for name, cell in cells[0].items()}
            outcomes[index] = outcome

    def record_outcome(index: int, outcome: Outcome, was_evaluated: bool = True) -> None:
        outcomes[index] = outcome
        if log and was_evaluated:
            log.append_trial(index, cells[index].values(), outcome)
        progress.update()

    points = {i: row | {name: categories[name][row[name]] for name in lists} for i, row in cells.items()}
    pending = {index: point for index, point in points.items() if index not in outcomes}
    with tqdm(total=len(points), initial=len(outcomes), unit="trial") as progress:
        try:
            if executor is None:
                for index, point in pending.items():
                    record_outcome(index, _evaluate_point(f, point, index))
            else:
                _evaluate_in_executor(f, pending, executor, record_outcome)
        except KeyboardInterrupt:
            pass
        except BaseException as error:  # such as asyncio.CancelledError or a full disk
            warnings.warn(f"the search was stopped by {_format_error(error)}", stacklevel=2)

    frame = pd.DataFrame.from_dict(cells, "index").astype(dict.fromkeys(space.keys() - lists.keys(), float))
    errors = {index: outcome for index, outcome in sorted(outcomes.items()) if isinstance(outcome, str)}
    scores = {index: outcome for index, outcome in sorted(outcomes.items()) if index not in errors}
    left_out = {"failed": tuple(errors), "interrupted": tuple(sorted(cells.keys() - outcomes.keys()))}
    notes = [f"row {index} failed with {errors[index]}" for index in list(errors)[:MAX_NOTED_FAILURES]]
    if errors and not scores:
        warnings.warn(f"every evaluation failed; {notes[0]}", stacklevel=2)
    return Trials(
        frame=frame.loc[list(scores)].assign(**{SCORE_COLUMN: np.array(list(scores.values()), dtype=float)}),
        score=SCORE_COLUMN,
        direction=direction,
        parameters=tuple(Parameter(name, scale) for name, scale in scales.items()),
        source="random search",
        left_out={reason: rows for reason, rows in left_out.items() if rows},
        notes=tuple(notes),
        original_values=dict(pd.DataFrame(list(points.values()), list(points), dtype=object)),
        failures=frame.loc[list(errors)].assign(**{ERROR_COLUMN: list(errors.values())}),
    )


def _get_bounds(bounds: Any) -> list[float]:
    ends = bounds if isinstance(bounds, tuple) else (bounds.low, bounds.high, isinstance(bounds, Integer))
    return list(map(float, ends))


def _sample_range(name: str, bounds: Range, uniform: FloatArray) -> tuple[Scale, list[Any]]:
    """Map uniform numbers in [0, 1) to numbers in the range, or to labels of its categories."""
    low_name, high_name = (f"the {end} end of space[{name!r}]" for end in ("low", "high"))
    match bounds:
        case list() if bounds:
            return "categorical", format_labels(bounds)[(uniform * len(bounds)).astype(int)].tolist()
        case Integer(first, last, log):
            first = check_integer(low_name, first, 1 if log else -MAX_EXACT_INTEGER)
            last = check_integer(high_name, last, first, MAX_EXACT_INTEGER)
            reals = first * ((last + 1) / first) ** uniform if log else first + (last + 1 - first) * uniform
            return "log" if log else "linear", np.floor(reals).clip(first, last).astype(np.int64).tolist()
        case Log(low, high):
            low = check_scalar(low_name, low, 0, strict=True)
            high = check_scalar(high_name, high, low, strict=True)
            return "log", (low ** (1 - uniform) * high**uniform).clip(low, high).tolist()
        case tuple((low, high)) if not isinstance(low, str):
            low = check_scalar(low_name, low)
            high = check_scalar(high_name, high, low, strict=True)
            return "linear", (low * (1 - uniform) + high * uniform).clip(low, high).tolist()
    raise ValueError(
        f"space[{name!r}] must be a (low, high) tuple, Log, Integer or list of categories; got {bounds!r}"
    )


def _evaluate_in_executor(
    f: Callable[..., float], points: dict[int, Point], executor: Executor, record_outcome: Callable[..., None]
) -> None:
    """Record each outcome as it arrives. On an exception, wait for the running evaluations and re-raise."""
    indices: dict[Future[Outcome], int] = {}  # of the futures that are not recorded yet
    completed: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()

    def record_future(future: Future[Outcome]) -> None:
        index = indices.pop(future, None)
        if index is None or future.cancelled():
            return
        if (error := future.exception()) is None:
            record_outcome(index, future.result())
        elif isinstance(error, Exception):  # from the executor, as when a worker dies; retried on resuming
            record_outcome(index, _format_error(error), was_evaluated=False)
        else:
            raise error

    try:
        for index, point in points.items():
            try:
                future = executor.submit(partial(_evaluate_point, f, point), index)
            except BrokenExecutor as error:
                record_outcome(index, _format_error(error), was_evaluated=False)
                continue
            indices[future] = index
            future.add_done_callback(completed.put)  # unlike as_completed, this also reports cancellation
            while not completed.empty():
                record_future(completed.get())
        while indices:
            record_future(completed.get())
    finally:
        for future in reversed(indices):  # last first, so that no worker starts the next one in the queue
            future.cancel()
        for future in [future for future in indices if future.done()] + list(indices):
            if future in indices and not future.cancelled() and future.exception() is None:
                with contextlib.suppress(OSError):  # the checkpoint has failed; the outcome is kept in memory
                    record_future(future)


def _evaluate_point(f: Callable[..., float], point: Point, index: int) -> Outcome:
    """`index` makes each call distinct. Dask runs equal calls once, so repeats would share their noise."""
    try:
        return float(f(**point))
    except (Exception, SystemExit) as error:
        return _format_error(error)


def _format_error(error: BaseException) -> str:
    return escape_control_characters(f"{type(error).__name__}: {error}"[:MAX_MESSAGE_LENGTH])
