"""A user's deterministic function as an objective: validated, cached, and with its constants estimated."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from robustviz._utils.function_table import FunctionTable, format_point
from robustviz._utils.interruptible import run_interruptibly
from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_callable, check_scalar
from robustviz.zeroth.blackbox import check_bounds, check_point
from robustviz.zeroth.constraints import BoxConstraint
from robustviz.zeroth.objectives import Objective
from robustviz.zeroth.spheres import L2

ROUNDING_TOLERANCE = 1e-9  # relative; a smaller difference between values may be a rounding error
MAX_SEARCH_DISTANCE = 1e6  # times the size of x0; a search that goes further has found no minimum
SEARCH_BOX_GROWTH, MAX_SEARCH_RESTARTS = 4, 12  # enough restarts to reach that distance
SEARCH_CALLS_PER_DIMENSION = 200  # scipy's default for the simplex search
SEARCH_TOLERANCE = 1e-3  # of f(x0) - f*; smaller errors are below the axes of the figures
SIMPLEX_TOLERANCE = 1e-6  # times the size of x0; a smaller simplex changes no figure
PROBE_COUNT, SEGMENT_POINT_COUNT = 24, 9  # about 250 calls for the slope and the convexity test
MAX_PROBE_MOVES, PROBE_MOVE_FRACTION = 20, 0.2  # together they bring a probe 99% of the way to the centre
DIFFERENCE_STEP = 1e-4  # of the region's radius; large enough for a function in single precision
CONCAVITY_TOLERANCE = 1e-4  # of the range of f; less is not visible, and may be rounding


class Region(NamedTuple):
    """The Lipschitz constant M in a ball, and whether f lay on or below every chord that was tested."""

    lipschitz: float
    is_convex: bool


class Constants(NamedTuple):
    """The minimiser x*, the minimum f*, R = ‖x0 - x*‖, and the `Region` within R of x*."""

    minimizer: FloatArray
    minimum: float
    distance: float
    region: Region


class FunctionObjective:
    """Adapt a deterministic function to the figures of paper 2. Construction does not call it.

    Parameters
    ----------
    function : callable
        `function(x)` returns one number. x is a float if `x0` is a number, and otherwise has shape (d,).
    x0 : float or array_like of shape (d,)
        The starting point.
    bounds : (low, high) or array_like of shape (d, 2), optional
        The domain. A point outside it is moved to the nearest point inside before `function` is called.
    minimizer : array_like of shape (d,), optional
        x*. The default is the result of a local search from `x0`.
    minimum : float, optional
        f*. The default is the value at the minimiser.
    lipschitz : float, optional
        M. The default is the largest slope at a sample of points; for descent, of points no higher than `x0`.
    smoothed : callable, optional
        `smoothed(x, smoothing_radius, sphere)` returns f_γ at one point. The default is a sample mean.
    vectorized : bool, default: False
        Whether `function` takes n points as shape (d, n), or (n,) if `x0` is a number, and returns n values.

    Examples
    --------
    >>> adapter = FunctionObjective(lambda x: abs(x[0] - 3) + abs(x[1] + 4) + 7, x0=[0, 0])
    >>> adapter.format_constants()
    'R ≈ 5, M ≈ 1.41, f* ≈ 7 (≈: estimated).'
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        x0: ArrayLike | None = None,
        *,
        bounds: ArrayLike | None = None,
        minimizer: ArrayLike | None = None,
        minimum: float | None = None,
        lipschitz: float | None = None,
        smoothed: Callable[[Any, float, str], float] | None = None,
        vectorized: bool = False,
    ) -> None:
        if smoothed is not None:
            check_callable("smoothed", smoothed)
        if x0 is None:
            raise TypeError("function= needs a starting point too, such as x0=[1, -2, 0.5]")
        self.x0, self.smoothed = check_point("x0", x0).copy(), smoothed
        self.dimension, self._table = len(self.x0), FunctionTable(function, vectorized, np.ndim(x0) == 0)
        self.low, self.high = check_bounds(bounds, self.x0)
        self._minimizer = None if minimizer is None else check_point("minimizer", minimizer).copy()
        if (point := self._minimizer) is not None and (
            point.shape != self.x0.shape or (point != point.clip(self.low, self.high)).any()
        ):
            raise ValueError(f"minimizer must be a point of shape {self.x0.shape} within bounds; got {point}")
        self._minimum = None if minimum is None else check_scalar("minimum", minimum)
        self.given_lipschitz = (
            None if lipschitz is None else check_scalar("lipschitz", lipschitz, 0, strict=True)
        )

    run = staticmethod(run_interruptibly)

    def evaluate(self, points: FloatArray) -> FloatArray:
        """Return f at `points` of shape (d, ...). Only points that are not in the cache cost a call."""
        rows = points.reshape(self.dimension, -1).T.clip(self.low, self.high)
        return self._table.evaluate(rows).reshape(points.shape[1:])

    def evaluate_smoothed(
        self, points: FloatArray, smoothing_radius: float, sphere: str, offsets: FloatArray
    ) -> FloatArray:
        """Return f_γ at `points` (d, n): as given, or the mean of f at ±γ times the `offsets` (d, m)."""
        if (smoothed := self.smoothed) is None:
            shifts = smoothing_radius * np.hstack([offsets, -offsets])
            return self.evaluate(points[:, :, None] + shifts[:, None]).mean(axis=1)

        def evaluate_given(x: Any) -> float:
            return smoothed(x, smoothing_radius, sphere)

        # No call is repeated, because `smoothed` may itself be a sample mean.
        table = FunctionTable(evaluate_given, unpack=self._table.unpack, name="smoothed", repeat_count=0)
        return table.evaluate(points.T)

    def inspect_region(self, center: FloatArray, radius: float, max_value: float = math.inf) -> Region:
        """Test convexity within `radius` of `center`, and estimate M there where f ≤ `max_value`."""
        offsets = L2.sample_ball(np.random.default_rng(0), self.dimension, PROBE_COUNT)
        offsets[:, ::2] /= L2.norm(offsets[:, ::2])  # a convex function is steepest on the boundary
        probes = np.vstack([self.x0, center + radius * offsets.T]).clip(self.low, self.high).T
        segments = np.linspace(probes[:, :-1], probes[:, 1:], SEGMENT_POINT_COUNT, axis=-1)
        values = self.evaluate(segments)
        tolerance = CONCAVITY_TOLERANCE * np.ptp(values) + ROUNDING_TOLERANCE * abs(values).max()
        is_convex = bool(np.diff(values, 2).min() >= -tolerance)
        if self.given_lipschitz is not None:
            return Region(self.given_lipschitz, is_convex)
        for _ in range(MAX_PROBE_MOVES):
            too_high = self.evaluate(probes) > max_value
            probes[:, too_high] += PROBE_MOVE_FRACTION * (center[:, None] - probes[:, too_high])
        step = DIFFERENCE_STEP * radius
        steps = np.where(probes + step <= self.high[:, None], step, -step)
        shifted = probes[:, None] + np.eye(self.dimension)[:, :, None] * steps
        gradients = (self.evaluate(shifted) - self.evaluate(probes)) / steps
        return Region(float(L2.norm(gradients).max()), is_convex)

    @cached_property
    def constants(self) -> Constants:
        """The constants of the problem, estimated on first use unless they were given."""
        minimizer = self._find_minimizer() if self._minimizer is None else self._minimizer
        start_value, lowest = self.evaluate(np.column_stack([self.x0, minimizer])).tolist()
        if start_value - lowest <= ROUNDING_TOLERANCE * abs(start_value):
            raise ValueError(
                f"function is no lower at {format_point(minimizer)}, the best point known, than at x0 "
                f"({start_value:g}), so descent has nothing to do; choose another x0 or pass minimizer="
            )
        minimum = lowest if self._minimum is None else self._minimum
        if minimum - lowest > SEARCH_TOLERANCE * (start_value - lowest):
            raise ValueError(
                f"minimum is {minimum:g}, but function is {lowest:g} at {format_point(minimizer)}"
            )
        distance = math.dist(self.x0, minimizer)
        # Descent stays mostly below f(x0). Above it, a steep wall would set M and make every target trivial.
        lipschitz, is_convex = self.inspect_region(minimizer, distance, start_value)
        mean_slope = (start_value - lowest) / distance  # the probes miss a narrow step
        region = Region(self.given_lipschitz or max(lipschitz, mean_slope), is_convex)
        return Constants(minimizer, minimum, distance, region)

    @cached_property
    def normalized(self) -> Objective:
        """u ↦ (f(x* + R·u) - f*)/(MR), which has x* = 0, f* = 0 and M = R = 1, like the built-in problems."""
        minimizer, minimum, distance, (lipschitz, _) = self.constants
        start, low, high = (np.array([self.x0, self.low, self.high]) - minimizer) / distance
        half_width = 2 * abs(start).max()

        def evaluate_normalized(u: FloatArray) -> FloatArray:
            return (self.evaluate((minimizer + distance * u.T).T) - minimum) / (lipschitz * distance)

        box = BoxConstraint(np.maximum(low, start - half_width), np.minimum(high, start + half_width))
        return _ZeroMinimumObjective("function", evaluate_normalized, start, np.zeros(self.dimension), box)

    def format_constants(self) -> str:
        """Return R, M and f* for a caption, with estimates marked, and any evidence against convexity."""
        _, minimum, distance, region = self.constants
        decimals = 3 - math.floor(math.log10(region.lipschitz * distance))
        given_minimum = self._minimizer if self._minimum is None else self._minimum
        items = [
            ("R", f"{distance:.3g}", self._minimizer),
            ("M", f"{region.lipschitz:.3g}", self.given_lipschitz),
            ("f*", f"{round(minimum, decimals) + 0.0:.6g}", given_minimum),
        ]
        text = ", ".join(f"{name} {'≈' if given is None else '='} {value}" for name, value, given in items)
        return f"{text}{' (≈: estimated)' * ('≈' in text)}.{_format_convexity(region)}"

    def format_region(self, region: Region) -> str:
        """Return M for a caption, marked if it is an estimate, and any evidence against convexity."""
        text = "M ≈ {:.3g} (estimated)." if self.given_lipschitz is None else "M = {:.3g}."
        return text.format(region.lipschitz) + _format_convexity(region)

    def _find_minimizer(self) -> FloatArray:
        """Alternate a quasi-Newton search with a simplex search, which gets past kinks, in a growing box."""
        x, scale = self.x0, max(abs(self.x0).max(), 1)
        start_value = value = self.evaluate(x).item()
        half_width, tolerance, max_calls = (
            scale,
            SIMPLEX_TOLERANCE * scale,
            SEARCH_CALLS_PER_DIMENSION * len(x),
        )
        searches = {
            "L-BFGS-B": {"maxfun": max_calls, "gtol": 0, "ftol": 0},
            "Nelder-Mead": {"maxfev": max_calls, "xatol": tolerance, "fatol": np.inf, "adaptive": len(x) > 1},
        }
        for _ in range(MAX_SEARCH_RESTARTS):
            # Without the box, a step from a kink can be so long that the function overflows.
            box = np.clip([x - half_width, x + half_width], self.low, self.high).T
            previous_x, previous_value = x, value
            for method, options in searches.items():
                found = scipy.optimize.minimize(self.evaluate, x, method=method, bounds=box, options=options)
                x = min(x, found.x, key=lambda point: self.evaluate(point).item())
            value = self.evaluate(x).item()
            if previous_value - value <= SEARCH_TOLERANCE * (start_value - value):
                break
            half_width = max(half_width, SEARCH_BOX_GROWTH * abs(x - previous_x).max())
            if half_width > MAX_SEARCH_DISTANCE * scale:
                raise ValueError(
                    f"function seems to have no minimum: it is {value:g} at x = {format_point(x)} and still "
                    "falling; pass bounds= or minimizer="
                )
        return x


class _ZeroMinimumObjective(Objective):
    """An objective whose errors are measured from 0, since a given f* may lie below the minimiser found."""

    minimum = 0.0


def _format_convexity(region: Region) -> str:
    return "" if region.is_convex else " f is not convex: Assumption 2 fails."
