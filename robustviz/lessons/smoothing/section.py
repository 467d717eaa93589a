"""A function and its average over the ball, along the first coordinate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robustviz.authoring import FloatArray, Progress, cache_result, cache_simulation
from robustviz.lessons.plane import get_length_scale
from robustviz.zeroth.function_objective import FunctionObjective
from robustviz.zeroth.piecewise_linear import JUMP, evaluate_kink
from robustviz.zeroth.spheres import SPHERES

HALF_WIDTH, MAX_RADIUS = 1.2, 0.6  # of the axes and of the ball, in units of the length scale
DOMAIN_RADIUS = HALF_WIDTH + MAX_RADIUS
# Densest at the kink, where a high-dimensional ball has its volume.
TABLE_OFFSETS = np.linspace(-1, 1, 801) ** 3
KNOT_COUNT = 721  # four knots per smallest radius, for a user's function of one variable
SAMPLE_COUNTS = 4, 16, 128  # pairs of points in the ball, for a user's function of several variables


class Section(NamedTuple):
    """f, f_γ and the slope of f_γ at the points `x`."""

    x: FloatArray
    values: FloatArray
    smoothed_values: FloatArray
    smoothed_slopes: FloatArray

    @property
    def slopes(self) -> FloatArray:
        """The slope of f between consecutive points."""
        return np.diff(self.values) / np.diff(self.x)


def smooth_polyline(
    x: FloatArray, knots: FloatArray, heights: FloatArray, dimension: int, radius: float, sphere: str
) -> Section:
    """Smooth the piecewise linear function of x₁ through `knots` and `heights`, extended linearly.

    It is a sum of kinks, and smoothing is linear.
    """
    values, slopes = np.interp(x, knots, heights), np.diff(heights) / np.diff(knots)
    jumps, offsets = np.diff(slopes), (x[:, None] - knots[1:-1]) / radius
    biases, weights = (np.interp(offsets, TABLE_OFFSETS, row) for row in tabulate_kink(dimension, sphere))
    return Section(x, values, values + radius * biases @ jumps, slopes[0] + weights @ jumps)


@cache_result(8)
def tabulate_kink(dimension: int, sphere: str) -> FloatArray:
    """Return f_γ - f and the slope of f_γ at TABLE_OFFSETS, for f = max(x₁, 0) and γ = 1."""
    table = evaluate_kink(TABLE_OFFSETS, dimension, 1.0, sphere)
    return np.array([(table.smoothed - table.f) / JUMP, table.right_fraction])


def locate_section(adapter: FunctionObjective) -> tuple[float, float]:
    """Return the centre and the length scale of the section of a user's function, within its bounds."""
    scale = get_length_scale(adapter, DOMAIN_RADIUS)
    margin = DOMAIN_RADIUS * scale
    return float(adapter.x0[0].clip(adapter.low[0] + margin, adapter.high[0] - margin)), scale


@cache_simulation
def smooth_function(adapter: FunctionObjective, radius: float, sphere: str) -> Iterator[Progress[Section]]:
    """Smooth a user's function on the line through x0: from a table if d = 1, and otherwise by sampling."""
    center, scale = locate_section(adapter)
    if adapter.dimension == 1 and adapter.smoothed is None:
        knots = center + scale * np.linspace(-DOMAIN_RADIUS, DOMAIN_RADIUS, KNOT_COUNT)
        x = center + scale * np.linspace(-HALF_WIDTH, HALF_WIDTH, 161)
        yield Progress(1.0, smooth_polyline(x, knots, adapter.evaluate(knots[None]), 1, radius, sphere))
        return
    points = adapter.x0[:, None].repeat(61, axis=1)
    x = points[0] = center + scale * np.linspace(-HALF_WIDTH, HALF_WIDTH, 61)
    offsets = SPHERES[sphere].sample_ball(np.random.default_rng(0), adapter.dimension, SAMPLE_COUNTS[-1])
    for count in SAMPLE_COUNTS[-1:] if adapter.smoothed else SAMPLE_COUNTS:
        smoothed = adapter.evaluate_smoothed(points, radius, sphere, offsets[:, :count])
        section = Section(x, adapter.evaluate(points), smoothed, np.gradient(smoothed, x))
        yield Progress(count / SAMPLE_COUNTS[-1], section)
