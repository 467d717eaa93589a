"""Landscapes for a user's function, whose worst case, optima and ω are computed numerically.

The function is tabulated once. Everything else, including every sample, uses the linear interpolant of that
table. A feature that falls between two points of the initial grid is therefore missed.
"""

import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.function_table import REPEAT_COUNT, FunctionTable
from robustviz._utils.interruptible import run_interruptibly
from robustviz._utils.types import FloatArray, IndexArray
from robustviz._utils.validation import check_callable, check_finite_array, check_integer, check_scalar
from robustviz.knn._backends.regular_grid import compute_grid_worst_case
from robustviz.knn.optimum import worst_case

GRID_SIZE, SURFACE_GRID_SIZE = 1001, 101  # a function that takes 10 ms is tabulated in 10 s, or 100 s
BISECTION_COUNT = 36  # they locate a cusp or a jump to 1e-14 of the domain
KNOTS_PER_BISECTION = 12  # with BISECTION_COUNT, this limits the refinement to about 1000 more calls
INTERPOLATION_TOLERANCE = 1e-4  # as a fraction of the range of f; far below one pixel
ZOOM_COUNT, ZOOM_SIZE = 4, 129  # each zoom locates the robust optimum 64 times more precisely
# Distances, as fractions of the domain. The Hölder exponent is the slope between the first two on log axes.
FINE_DISTANCE, COARSE_DISTANCE = 1e-6, 1e-4
DISTANCES = np.r_[np.geomspace(FINE_DISTANCE, 0.02, 60), np.arange(11, 501) / 500]
EXPONENT_TOLERANCE = 0.02  # the error of that slope on cusps with exponents from 0.2 to 1
MIN_EXPONENT = 0.05  # a lower slope is reported as a discontinuity
MAX_BLOCK_SIZE = 2**15  # pairs of points per array, which then fits the processor's cache
MIN_OMEGA = 1e-100  # the bounds require ω > 0, also for a constant function


class InterpolatedLandscape:
    """The piecewise linear function through given knots, with the interface of `Landscape`.

    Parameters
    ----------
    knots : array_like of shape (m,)
        Two or more increasing positions. The first and the last are the ends of `domain`.
    values : array_like of shape (m,)

    Examples
    --------
    >>> f = InterpolatedLandscape([0, 0.25, 0.5, 1], [0, 1, 0.5, 0.5])
    >>> print(f.worst_case(0.25, radius=0.125), round(f.omega, 6))
    0.5 4.0
    """

    def __init__(self, knots: ArrayLike, values: ArrayLike) -> None:
        knots, values = check_finite_array("knots", knots), check_finite_array("values", values)
        if knots.ndim != 1 or len(knots) < 2 or (np.diff(knots) <= 0).any() or values.shape != knots.shape:
            raise ValueError(
                f"knots must be two or more increasing numbers with one value each; got {knots} and {values}"
            )
        self.domain, self._table = (float(knots[0]), float(knots[-1])), (knots.copy(), values.copy())

    def __call__(self, x: ArrayLike) -> FloatArray:
        return np.interp(check_finite_array("x", x), *self._table)

    @property
    def knots(self) -> FloatArray:
        """The increasing positions between which f is linear."""
        return self._table[0].copy()

    @property
    def value_range(self) -> tuple[float, float]:
        """The minimum and the maximum of f. A bound is vacuous from their difference upwards."""
        return float(self._table[1].min()), float(self._table[1].max())

    def to_domain(self, fractions: ArrayLike) -> FloatArray:
        """Map [0, 1] linearly onto `domain`."""
        return np.interp(check_finite_array("fractions", fractions), (0, 1), self.domain)

    def worst_case(self, x: ArrayLike, radius: float) -> FloatArray:
        """Return f^ε(x), the minimum of f within `radius` of x and inside `domain`, with the shape of `x`."""
        x, radius = check_finite_array("x", x), check_scalar("radius", radius, 0)
        # The minimum is at an end of the ball, or at a local minimum inside it.
        at_ends = np.minimum(self(x - radius), self(x + radius))
        if radius == 0 or not x.size:
            return at_ends
        return np.fmin(at_ends, worst_case(*self._local_minima, radius, at=x.ravel()).reshape(x.shape))

    def robust_optimum(self, radius: float) -> tuple[float, float]:
        """Return a maximiser of f^ε and the maximum. Radius 0 gives those of f."""
        return _find_robust_optimum(self, check_scalar("radius", radius, 0))

    def regret(self, x: ArrayLike, radius: float = 0.0) -> FloatArray:
        """Return max f^ε - f^ε(x), with the shape of `x`. Radius 0 gives the plain regret."""
        return np.maximum(self.robust_optimum(radius)[1] - self.worst_case(x, radius), 0)

    @cached_property
    def holder_exponent(self) -> float:
        """An estimate of the largest α ≤ 1 for which f is α-Hölder, to two decimals; 0 if f has a jump."""
        fine, coarse = self._compute_modulus(np.array([FINE_DISTANCE, COARSE_DISTANCE]))
        exponent = math.log(coarse / fine, COARSE_DISTANCE / FINE_DISTANCE) if fine else 1.0
        if exponent > 1 - EXPONENT_TOLERANCE:
            return 1.0
        return round(exponent, 2) if exponent >= MIN_EXPONENT else 0.0

    @property
    def smoothness(self) -> float:
        """The λ for which `omega` is stated: `holder_exponent`, or 1 if f has a jump."""
        return self.holder_exponent or 1.0

    @property
    def omega(self) -> float:
        """The result of `compute_omega` at `smoothness`."""
        return self.compute_omega(self.smoothness)

    def compute_omega(self, smoothness: float) -> float:
        """Return the least ω with |f(a) - f(b)| ≤ ω (|a - b| / width)^λ, or infinity if there is none.

        `width` is that of `domain`. Under the uniform design this ω satisfies Assumption 2.2 for every ε.
        """
        if self.describe_violation(smoothness):
            return math.inf
        return float((self._modulus / DISTANCES**smoothness).max(initial=MIN_OMEGA))

    def describe_violation(self, smoothness: float) -> str | None:
        """Return why no ω satisfies Assumption 2.2 at λ = `smoothness`, or None if one does."""
        smoothness = check_scalar("smoothness", smoothness, 0, 1, strict=True)
        if self.holder_exponent and smoothness <= self.holder_exponent + EXPONENT_TOLERANCE:
            return None
        knots, values = self._table
        location = f"x = {round(knots[abs(np.diff(values) / np.diff(knots)).argmax()], 12) + 0.0:.4g}"
        if self.holder_exponent:
            return f"Assumption 2.2 fails: the cusp at {location} needs λ ≤ {self.holder_exponent:g}"
        return f"Assumption 2.2 fails: f jumps at {location}"

    @cached_property
    def _local_minima(self) -> tuple[FloatArray, FloatArray]:
        knots, values = self._table
        left, right = np.r_[math.inf, values[:-1]], np.r_[values[1:], math.inf]
        is_minimum = (values < left) & (values <= right)  # the first knot of a flat stretch represents it
        return knots[is_minimum], values[is_minimum]

    @cached_property
    def _modulus(self) -> FloatArray:
        block_count = 1 + len(DISTANCES) * len(self._table[0]) // MAX_BLOCK_SIZE
        return np.hstack([self._compute_modulus(block) for block in np.array_split(DISTANCES, block_count)])

    def _compute_modulus(self, distances: FloatArray) -> FloatArray:
        """Return the largest change of f over each fraction of the domain. One end is always at a knot."""
        (knots, values), steps = self._table, distances[:, None] * (self.domain[1] - self.domain[0])
        shifted_values = np.interp([knots - steps, knots + steps], knots, values)
        return abs(shifted_values - values).max(axis=(0, 2), initial=0)


class FunctionLandscape(InterpolatedLandscape):
    """A function of one variable, with the interface of `Landscape`.

    `function` is evaluated on first use, at 1001 evenly spaced points and at up to about 1000 more near its
    kinks, cusps and jumps. Five points are evaluated twice to detect randomness, and all others once.

    Parameters
    ----------
    function : callable
        `function(x) -> float`, deterministic and finite on all of `domain`.
    domain : (float, float), default: (0, 1)
        Positions and radii are in these units, and values in those of `function`.
    vectorized : bool, default: False
        Whether `function` maps an array of shape (m,) to one of shape (m,).

    Raises
    ------
    ValueError
        On first use, if `function` raises, returns anything but a finite number, or returns two values at one
        point. The message names the point and the value.

    Examples
    --------
    >>> f = FunctionLandscape(math.sin, domain=(0, 6))
    >>> x, value = f.robust_optimum(radius=1)
    >>> print(f"{x:.3f} {value:.3f} {f.omega:.2f}")
    1.571 0.540 6.00
    """

    def __init__(
        self, function: Callable[..., Any], domain: ArrayLike = (0, 1), *, vectorized: bool = False
    ) -> None:
        low, high = _check_domain(domain, (2,), "(low, high)").tolist()
        self.domain, self._function_table = (low, high), FunctionTable(function, vectorized, unpack=True)

    def evaluate_steps(self) -> Iterator[float]:
        """Tabulate the function, and yield the fraction that is done, below 1, about every 25 ms.

        It resumes an abandoned evaluation, and yields nothing once the table is complete.
        """
        max_count = GRID_SIZE + BISECTION_COUNT * (2 * KNOTS_PER_BISECTION + 3)
        return _iterate_progress(self, "_table", max_count)

    @cached_property
    def _table(self) -> tuple[FloatArray, FloatArray]:  # type: ignore[override]
        knots = np.unique(self.to_domain(np.arange(GRID_SIZE) / (GRID_SIZE - 1)))
        values = _tabulate_grid(self._function_table, knots[:, None])
        for _ in range(BISECTION_COUNT):
            cells = _select_cells(knots, values)
            midpoints = np.setdiff1d((knots[cells] + knots[cells + 1]) / 2, knots)
            indices, added = knots.searchsorted(midpoints), self._function_table.evaluate(midpoints[:, None])
            knots, values = np.insert(knots, indices, midpoints), np.insert(values, indices, added)
        return knots, values


class FunctionSurface:
    """A function of two variables, tabulated on first use on a regular grid and interpolated bilinearly.

    Parameters
    ----------
    function : callable
        `function(x, y) -> float`, or `function(point) -> float` with `point` of shape (2,).
    domain : ((float, float), (float, float)), default: the unit square
        The limits of x, and those of y.
    vectorized : bool, default: False
        Whether `function` accepts x and y of shape (m,), or points of shape (m, 2), and returns shape (m,).
    grid_size : int, default: 101
        The number of grid points along each axis.

    Examples
    --------
    >>> f = FunctionSurface(lambda x, y: -abs(x - 0.25) - abs(y - 0.5))
    >>> point, value = f.robust_optimum(radius=0.1, norm_order=math.inf)
    >>> print(point, round(value, 6))
    [0.25 0.5 ] -0.2
    """

    def __init__(
        self,
        function: Callable[..., Any],
        domain: ArrayLike = ((0, 1), (0, 1)),
        *,
        vectorized: bool = False,
        grid_size: int = SURFACE_GRID_SIZE,
    ) -> None:
        limits = _check_domain(domain, (2, 2), "((x_low, x_high), (y_low, y_high))")
        self.domain = tuple(map(tuple, limits.tolist()))
        self.grid_size = check_integer("grid_size", grid_size, 3)
        self.spacing = np.diff(limits).ravel() / (self.grid_size - 1)
        grid = np.meshgrid(*np.linspace(limits[:, 0], limits[:, 1], self.grid_size).T)
        self.points = np.stack(grid, axis=-1).reshape(-1, 2)  # row by row: x varies fastest
        check_callable("function", function)
        unpack = not _accepts_one_argument(function)
        self._function_table = FunctionTable(
            function if unpack else lambda x: function(x.T), vectorized, unpack
        )

    def __call__(self, points: ArrayLike) -> FloatArray:
        from scipy.ndimage import map_coordinates  # slow to import

        points = check_finite_array("points", points)
        if points.shape[-1:] != (2,):
            raise ValueError(f"points must have shape (..., 2); got {points.shape}")
        columns, rows = ((points.reshape(-1, 2) - self.points[0]) / self.spacing).T
        values = map_coordinates(self.values, [rows, columns], order=1, mode="nearest")
        return values.reshape(points.shape[:-1])

    def evaluate_steps(self) -> Iterator[float]:
        """As `FunctionLandscape.evaluate_steps`."""
        return _iterate_progress(self, "values", len(self.points))

    @cached_property
    def values(self) -> FloatArray:
        """f at `points`, read-only, of shape (grid_size, grid_size): one row for each y."""
        values = _tabulate_grid(self._function_table, self.points).reshape(self.grid_size, self.grid_size)
        values.flags.writeable = False
        return values

    def compute_grid_worst_case(self, radius: float, norm_order: float = 2) -> FloatArray:
        """Return f^ε at `points` under the L-`norm_order` norm, with the shape of `values`."""
        radius = check_scalar("radius", radius, 0)
        return compute_grid_worst_case(self.values, (self.spacing[0], self.spacing[1]), radius, norm_order)

    def robust_optimum(self, radius: float, norm_order: float = 2) -> tuple[FloatArray, float]:
        """Return the grid point, of shape (2,), that maximises f^ε, and the maximum."""
        worst = self.compute_grid_worst_case(radius, norm_order)
        return self.points[worst.argmax()].copy(), float(worst.max())


def _tabulate_grid(table: FunctionTable, points: FloatArray) -> FloatArray:
    """Evaluate `points`, starting with a few from all over the grid, which the table tests for randomness."""
    stride = len(points) // REPEAT_COUNT or 1
    table.evaluate(points[stride // 2 :: stride])
    return table.evaluate(points)


def _iterate_progress(
    owner: FunctionLandscape | FunctionSurface, name: str, max_count: int
) -> Iterator[float]:
    """Compute the cached property `name`, and meanwhile yield the table's size relative to `max_count`."""
    if name not in vars(owner):
        for step in run_interruptibly(getattr(owner, each) for each in [name]):
            if step is None:
                yield len(owner._function_table.values) / (max_count + 1)


def _accepts_one_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function, annotation_format=Format.STRING).bind(None)
    except TypeError, ValueError:  # ValueError: a built-in function without a signature, such as math.hypot
        return False
    return True


def _check_domain(domain: ArrayLike, shape: tuple[int, ...], form: str) -> FloatArray:
    limits = check_finite_array("domain", domain)
    if limits.shape != shape or (np.diff(limits) <= 0).any():
        raise ValueError(f"domain must be {form} with low < high; got {domain!r}")
    return limits


def _select_cells(knots: FloatArray, values: FloatArray) -> IndexArray:
    """Return the cells to bisect: those beside the worst interpolated knots, and around the steepest cell."""
    widths = np.diff(knots)
    slopes = np.diff(values) / widths
    # The distance of each interior knot from the chord between its two neighbours.
    errors = abs(np.diff(slopes)) / (1 / widths[:-1] + 1 / widths[1:])
    worst = errors.argsort(kind="stable")[-KNOTS_PER_BISECTION:]
    worst = worst[errors[worst] > INTERPOLATION_TOLERANCE * np.ptp(values)]
    around_steepest = abs(slopes).argmax() + np.arange(-1, 2)  # a cusp lies in one of these three
    return np.r_[worst, worst + 1, around_steepest].clip(0, len(widths) - 1)


@lru_cache(maxsize=16)  # a study asks for the same optimum in every repeat
def _find_robust_optimum(landscape: InterpolatedLandscape, radius: float) -> tuple[float, float]:
    candidates = np.union1d(landscape.knots, landscape.to_domain(np.linspace(0, 1, 2 * GRID_SIZE - 1)))
    for _ in range(ZOOM_COUNT + 1):
        values = landscape.worst_case(candidates, radius)
        tied = np.flatnonzero(values == values.max())
        index = tied[len(tied) // 2]
        left, best, right = candidates.take([index - 1, index, index + 1], mode="clip")
        candidates = np.union1d(np.linspace(left, right, ZOOM_SIZE), best)
    return float(best), float(values[index])
