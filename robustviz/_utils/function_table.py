"""Call a user's deterministic function once per point, and accept only finite real numbers from it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from robustviz._utils.interruptible import MAX_BUSY_SECONDS, run_in_caller
from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_callable

MAX_VALUE_COUNT = 200_000  # about 30 MB in low dimensions
REPEAT_COUNT = 5  # the first calls are made twice, to detect a random function
REPEAT_TOLERANCE = 1e-9  # relative; a multithreaded sum may differ in its last digits between calls


@dataclass
class FunctionTable:
    """The values of `function` at the points evaluated so far. An interrupted evaluation resumes from them.

    `function` receives one point of shape (d,), or if it is `vectorized` m points of shape (d, m). With
    `unpack`, each coordinate is an argument of its own. Messages call it `name`.

    >>> table = FunctionTable(math.hypot, unpack=True)
    >>> table.evaluate(np.array([[3.0, 4.0], [5.0, 12.0], [3.0, 4.0]])), len(table.values)
    (array([ 5., 13.,  5.]), 2)
    """

    function: Callable[..., Any]
    vectorized: bool = False
    unpack: bool = False
    name: str = "function"
    repeat_count: int = REPEAT_COUNT  # of the calls that remain to be made twice
    values: dict[bytes, float] = field(default_factory=dict, repr=False)
    _batch_size: int = 1
    _min_call_seconds: float = math.inf

    def __post_init__(self) -> None:
        check_callable(self.name, self.function)
        if not isinstance(self.vectorized, bool | np.bool_):
            raise TypeError(f"vectorized must be True or False; got {self.vectorized!r}")

    def evaluate(self, points: FloatArray) -> FloatArray:
        """Return the values at `points`, of shape (n, d). `run_interruptibly` can pause it between calls."""
        if len(self.values) > MAX_VALUE_COUNT:
            self.values = {}
        values, keys = self.values, [point.tobytes() for point in points]
        if missing := {key: index for index, key in enumerate(keys) if key not in values}:
            run_in_caller(self._fill(values, list(missing), points[list(missing.values())]))
        return np.array([values[key] for key in keys])

    def _fill(self, values: dict[bytes, float], keys: list[bytes], points: FloatArray) -> Iterator[None]:
        """Store the value at each point under its key, and yield after each call."""
        stop = 0
        while stop < len(keys):
            start, stop = stop, stop + self._batch_size
            if keys[start] in values and not self.vectorized:  # another consumer stored it during a pause
                continue
            outputs = self._call_function(points[start:stop])
            if self.repeat_count > 0:
                yield
                self._check_deterministic(points[start:stop], outputs)
                self.repeat_count -= 1
            values.update(zip(keys[start:stop], outputs, strict=True))
            yield

    def _call_function(self, points: FloatArray) -> list[float]:
        """Return the validated values at `points`, which hold one point unless the function is vectorised."""
        argument = points.T.copy() if self.vectorized else points[0].copy()
        coordinates, start_time = argument if self.vectorized else argument.tolist(), perf_counter()
        try:
            output = self.function(*coordinates) if self.unpack else self.function(argument)
        except Exception as error:
            for point in points if len(points) > 1 else []:  # name the first point that also fails alone
                self._call_function(point[None])
            hint = ". With vectorized=True it receives an array of points" if self.vectorized else ""
            raise self._create_error(f"raised {error!r}", points[0], hint) from error
        if not self.vectorized:
            return [self._check_output(output, points[0])]

        # Batches grow while they delay a progress report no more than the fixed cost of a call does.
        seconds = perf_counter() - start_time
        self._min_call_seconds = min(self._min_call_seconds, seconds)
        if 2 * seconds < max(MAX_BUSY_SECONDS, 4 * self._min_call_seconds):
            self._batch_size = max(self._batch_size, 2 * len(points))
        if np.shape(np.asarray(output, dtype=object)) != (len(points),):
            expected = f"; expected one number per point, of shape ({len(points)},)"
            raise self._create_error(f"returned {output!r:.80}", points[0], expected)
        return [self._check_output(value, point) for value, point in zip(output, points, strict=True)]

    def _check_output(self, output: object, point: FloatArray) -> float:
        number = to_float(output)
        if number is None or not math.isfinite(number):
            text = f"returned {output if number is None else number!r:.80}"
            raise self._create_error(text, point, "; expected one finite number")
        return number

    def _check_deterministic(self, points: FloatArray, outputs: list[float]) -> None:
        for point, first, second in zip(points, outputs, self._call_function(points), strict=True):
            if not math.isclose(first, second, rel_tol=REPEAT_TOLERANCE):
                advice = ". It must be deterministic, because the noise is a setting: remove its own noise"
                raise self._create_error(f"returned {first:.10g} and then {second:.10g}", point, advice)

    def _create_error(self, event: str, point: FloatArray, advice: str) -> ValueError:
        return ValueError(f"{self.name} {event} at x = {format_point(point)}{advice}")


def to_float(output: Any) -> float | None:
    """Convert a real number, or an array that holds one, to a float. Anything else gives None."""
    try:
        return float(output) if isinstance(output, float) else np.asarray(output).item().__float__()
    except AttributeError, ValueError, OverflowError:
        return None


def format_point(point: FloatArray) -> str:
    """Format a point of shape (d,) for a message: as a number if d = 1, and otherwise as a list."""
    text = ", ".join(f"{coordinate + 0.0:.10g}" for coordinate in point)
    return text if len(point) == 1 else f"[{text}]"
