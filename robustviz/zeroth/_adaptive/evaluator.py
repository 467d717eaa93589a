"""The solver's access to f: reflection into the bounds, bad values, and the progress bar."""

import math
from bisect import bisect_left
from time import perf_counter
from typing import Any

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz.zeroth._adaptive.reflection import Reflection
from robustviz.zeroth.blackbox import BlackBox

NON_FINITE_VALUE = 1e300  # replaces NaN and ±infinity: it ranks last, and sums of it do not overflow
PENALTY_FACTOR = 1e4  # a value this many times the usual magnitude of f is counted as a penalty
MAX_INITIAL_FAILURES = 32  # calls without any finite value
MAX_FAILED_BATCHES = 10  # in a row; the radius has then grown 1000-fold without reaching a finite value
CENTER_JITTER = 1e-8  # of the radius, for calls at x: equal points would let a cache in f hide the noise
PROGRESS_DELAY_SECONDS = 2.0


class Evaluator:
    """Maps the solver's points, of shape (free coordinates, n), to n finite values."""

    def __init__(self, box: BlackBox, reflect: Reflection, budget: int, show_progress: bool) -> None:
        self.box, self.reflect, self.budget = box, reflect, budget
        self.bad_count = 0
        self.penalty_threshold = NON_FINITE_VALUE  # of the latest batch
        self._initial_magnitude: float | None = None
        self._failed_batch_count = 0
        self._progress_bar: Any = None
        self._progress_time = perf_counter() + PROGRESS_DELAY_SECONDS if show_progress else np.inf

    @property
    def remaining_calls(self) -> int:
        return self.budget - self.box.call_count

    def __call__(self, points: FloatArray) -> FloatArray:
        return self.evaluate_feasible(self.reflect(points))

    def evaluate_feasible(self, points: FloatArray) -> FloatArray:
        """Evaluate arguments of f, of shape (d, n), that are already within the bounds."""
        raw_values = values = self.box(points)
        if perf_counter() > self._progress_time:
            self._update_progress_bar()
        ordered = sorted(values.tolist())
        if not math.hypot(*ordered) < NON_FINITE_VALUE:
            values = np.where(np.abs(raw_values) < NON_FINITE_VALUE, raw_values, NON_FINITE_VALUE)
            ordered = sorted(values.tolist())
        if ordered[0] < NON_FINITE_VALUE:
            self._failed_batch_count = 0
            lower_quartile = ordered[bisect_left(ordered, NON_FINITE_VALUE) // 4]
            magnitude = max(abs(ordered[0]), abs(lower_quartile), self._initial_magnitude or 0)
            self._initial_magnitude = self._initial_magnitude or magnitude
            self.penalty_threshold = min(PENALTY_FACTOR * magnitude or np.inf, NON_FINITE_VALUE)
        else:
            self._failed_batch_count += 1
        self.bad_count += len(ordered) - bisect_left(ordered, self.penalty_threshold)
        never_finite = self._initial_magnitude is None
        if self._failed_batch_count == MAX_FAILED_BATCHES or (
            never_finite and self.box.call_count >= min(MAX_INITIAL_FAILURES, self.budget)
        ):
            raise ValueError(
                f"f returned {raw_values[-1]} at x = {points[:, -1]}, and no finite number near that point"
            )
        return values

    def close(self) -> None:
        """Remove the progress bar."""
        if self._progress_bar is not None:
            self._progress_bar.close()

    def _update_progress_bar(self) -> None:
        if self._progress_bar is None:
            from tqdm.auto import tqdm  # imported late: in Jupyter it loads the widgets

            self._progress_bar = tqdm(
                desc="minimize", total=self.budget, initial=self.box.call_count, unit="call", leave=False
            )
        self._progress_bar.update(self.box.call_count - self._progress_bar.n)
