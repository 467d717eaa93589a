"""Geometry for maps of the plane. Every polyline has shape (2, points), with NaN between its parts."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike

from robustviz.authoring import FloatArray
from robustviz.plotting import Panel, round_up
from robustviz.zeroth.function_objective import FunctionObjective
from robustviz.zeroth.spheres import SPHERES

FINE_GRID_SIZE, COARSE_GRID_SIZE = 181, 25  # per axis: for a vectorised function, and for a user's
LEVEL_FRACTIONS = np.linspace(0.1, 0.95, 11) ** 1.5  # of the range of f; denser near the minimum

_ANGLES = np.linspace(0, 2 * np.pi, 97)
_CIRCLE = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


class ContourMap(NamedTuple):
    """The limits of a map, as rows (low, high) for x and y, and the contours within them."""

    limits: FloatArray
    contours: FloatArray


def make_ball_outline(center: FloatArray, radius: float, sphere: str) -> FloatArray:
    """Return the boundary of the L1 or L2 ball."""
    return center[:, None] + radius * _CIRCLE / np.linalg.norm(_CIRCLE, SPHERES[sphere].order, axis=0)


def make_arrow(tail: ArrayLike, vector: FloatArray, max_head_length: float) -> FloatArray:
    """Return an arrow as one polyline, which draws much faster than matplotlib's arrows."""
    start, shaft = complex(*np.asarray(tail)), complex(*vector)
    tip, head = start + shaft, shaft * max_head_length / max(abs(shaft), 2 * max_head_length)
    vertices = np.array([start, tip, tip - head * (1 + 0.5j), tip, tip - head * (1 - 0.5j)])
    return np.array([vertices.real, vertices.imag])


def join_polylines(polylines: Iterable[FloatArray]) -> FloatArray:
    """Concatenate `polylines` into one, separated by NaN."""
    return np.hstack([part for polyline in polylines for part in (polyline, np.full((2, 1), np.nan))])


def project_points(points: FloatArray) -> FloatArray:
    """Return the first two coordinates of `points` (d, ...); the second is 0 if d = 1."""
    return points[:2] if len(points) > 1 else np.concatenate([points, np.zeros_like(points)])


def make_map(
    f: Callable[[FloatArray], FloatArray],
    center: ArrayLike,
    half_width: ArrayLike,
    levels: FloatArray | None = None,
    grid_size: int = FINE_GRID_SIZE,
) -> ContourMap:
    """Trace the contours of `f`, which takes points of shape (2, ...), around `center`."""
    middle, offset = np.asarray(center, dtype=float), np.asarray(half_width, dtype=float)
    limits = np.column_stack([middle - offset, middle + offset])
    x, y = (np.linspace(low, high, grid_size) for low, high in limits.tolist())
    values = f(np.array(np.meshgrid(x, y)))
    levels = values.min() + np.ptp(values) * LEVEL_FRACTIONS if levels is None else levels
    parts = [part.T for lines in contour_generator(x, y, values).multi_lines(levels) for part in lines]  # type: ignore[union-attr]
    return ContourMap(limits, join_polylines([np.empty((2, 0)), *parts]))


def make_function_map(
    adapter: FunctionObjective, base: FloatArray, center: FloatArray, half_width: float
) -> ContourMap:
    """Return the map of a user's function in the plane of the first two coordinates through `base`."""

    def evaluate_slice(plane_points: FloatArray) -> FloatArray:
        points = np.multiply.outer(base, np.ones(plane_points.shape[1:]))
        points[:2] = plane_points[: len(base)]
        return adapter.evaluate(points)

    return make_map(evaluate_slice, center, half_width, grid_size=COARSE_GRID_SIZE)


def draw_map(panel: Panel, contour_map: ContourMap, style: str = "sample", linewidth: float = 0.8) -> None:
    """Set the limits of `panel` to those of `contour_map`, and draw its contours in the background."""
    panel.configure(xlim=contour_map.limits[0], ylim=contour_map.limits[1], aspect=1)
    panel.draw_curve(style, *contour_map.contours, linewidth=linewidth, zorder=0, gid="contours of f")


def get_length_scale(adapter: FunctionObjective, radius: float) -> float:
    """Return a round length for a view near x0, such that `radius` times it fits within the bounds."""
    scale, half_width = round_up(max(1, abs(adapter.x0).max())), (adapter.high - adapter.low).min() / 2
    return 1 / round_up(radius / half_width) if np.isfinite(half_width) else scale
