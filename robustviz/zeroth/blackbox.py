"""Evaluation of a user's function on a batch of points."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.function_table import to_float
from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_finite_array


def check_point(name: str, value: ArrayLike) -> FloatArray:
    """Return `value` as a finite vector of shape (d,); a scalar is a point in one dimension."""
    x = np.atleast_1d(check_finite_array(name, value))
    if x.ndim != 1 or not x.size:
        raise ValueError(f"{name} must be one point, of shape (d,); got shape {x.shape}")
    return x


def check_bounds(bounds: Any, x0: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the lower and the upper limits, of shape (d,), from any of scipy's forms of `bounds`."""
    pairs = np.column_stack([bounds.lb, bounds.ub]) if hasattr(bounds, "lb") else bounds
    try:
        pairs = np.array((None, None) if pairs is None else pairs, dtype=object, ndmin=2)
        sides = [(-np.inf if a is None else a, np.inf if b is None else b) for a, b in pairs]
        low, high = np.broadcast_to(np.array(sides, dtype=np.float64), (len(x0), 2)).T.copy()
    except TypeError, ValueError:
        raise ValueError(f"bounds must be {len(x0)} pairs (low, high), or one; got {bounds!r}") from None
    if not (low <= high).all():
        raise ValueError(f"bounds must have low <= high, with None for no bound; got {bounds!r}")
    if ((x0 < low) | (x0 > high)).any():
        raise ValueError(f"x0 must lie within the bounds; got {x0}")
    return low, high


@dataclass
class BlackBox:
    """Maps points of shape (d, n) to the n values of `f(x, *args)`, which may be NaN, and counts calls."""

    f: Callable[..., Any]
    args: tuple[Any, ...] = ()
    vectorized: bool = False
    executor: Executor | None = None
    call_count: int = 0

    def __call__(self, points: FloatArray) -> FloatArray:
        outputs = self._call_function(points)
        try:
            return np.array(outputs).astype(np.float64, casting="same_kind").reshape(points.shape[1])
        except TypeError, ValueError:
            if self.vectorized:
                message = (
                    f"f must return one number for each of {points.shape[1]} columns; got {outputs!r:.80}"
                )
                raise ValueError(message) from None
        values = [
            to_float(output) for output in outputs
        ]  # of mixed types, such as floats and arrays of size 1
        if None in values:
            output, x = outputs[values.index(None)], points[:, values.index(None)]
            raise ValueError(f"f returned {output!r:.80} at x = {x}; it must return one number")
        return np.array(values)

    def _call_function(self, points: FloatArray) -> Any:
        # f receives copies, so that it may store or modify its argument.
        point_count = points.shape[1]
        if self.vectorized:
            self.call_count += point_count
            return self.f(points.copy(), *self.args)
        outputs: list[Any] = []
        apply: Callable[..., Any] = map if self.executor is None else self.executor.map
        try:
            outputs.extend(apply(self.f, points.T.copy(), *map(repeat, self.args)))
        finally:
            self.call_count += len(outputs)
        if len(outputs) < point_count:  # `map` takes a StopIteration from f for the end of its input
            raise RuntimeError("f raised StopIteration")
        return outputs
