"""What the two views of the plane share: a function on a grid, its balls, and its map."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from robustviz import knn
from robustviz.authoring import FloatArray, cache_result
from robustviz.lessons.problem import compute_limits
from robustviz.plotting import Panel

NORM_ORDERS = {"cityblock": 1, "euclidean": 2, "chebyshev": math.inf}
POLYNOMIAL = knn.FunctionSurface(knn.polynomial, knn.POLYNOMIAL_DOMAIN, vectorized=True, grid_size=100)
POLYNOMIAL_COLOR_LIMITS = (-40, 20)  # only two corners are lower
COLORS = colormaps["viridis"].resampled(12)  # discrete levels, so that contours are visible
MAX_ASPECT_RATIO = 2.5  # a more elongated domain is stretched to fill the panel
KEY_LEVELS = (np.arange(COLORS.N)[:, None] + 0.5) / COLORS.N
UNIT_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 65))[:, None].view(float)


@dataclass(frozen=True)
class Plane:
    """A function of two variables, with the metric and the radius of the adversary."""

    surface: knn.FunctionSurface
    metric: str
    radius: float

    def evaluate(self, points: FloatArray) -> FloatArray:
        """Return f at `points`: exactly for the polynomial, and by interpolation for a user's function."""
        return knn.polynomial(points) if self.surface is POLYNOMIAL else self.surface(points)

    def compute_norms(self, vectors: FloatArray) -> FloatArray:
        return np.linalg.norm(vectors, NORM_ORDERS[self.metric], axis=-1)

    def clip(self, points: FloatArray) -> FloatArray:
        return points.clip(*np.transpose(self.surface.domain))

    def compute_boundary(self, center: FloatArray) -> FloatArray:
        """Return the boundary of the ball around `center`, clipped to the domain."""
        return self.clip(center + self.radius * UNIT_CIRCLE / self.compute_norms(UNIT_CIRCLE)[:, None])

    @cache_result(4)
    def compute_worst_case(self) -> FloatArray:
        """Return f^ε at each grid point, with the shape of `surface.values`."""
        return self.surface.compute_grid_worst_case(self.radius, NORM_ORDERS[self.metric])

    @property
    def color_limits(self) -> tuple[float, float]:
        if self.surface is POLYNOMIAL:
            return POLYNOMIAL_COLOR_LIMITS
        return compute_limits(self.surface.values.min(), self.surface.values.max())

    @property
    def value_limits(self) -> tuple[float, float]:
        """The limits of an axis that shows f."""
        low, high = self.color_limits
        return low - 0.08 * (high - low), high + 0.08 * (high - low)

    def format_value(self, value: float) -> str:
        return _format_rounded(value, np.ptp(self.color_limits))

    def format_point(self, point: FloatArray) -> str:
        return f"({', '.join(map(_format_rounded, point, np.ptp(self.surface.domain, axis=1), strict=True))})"


def _format_rounded(value: float, scale: float) -> str:
    """Format `value` to a hundredth or a thousandth of `scale`."""
    return f"{round(value, 2 - math.floor(math.log10(scale))):z.8g}".replace("-", "−")


def draw_map(panel: Panel, plane: Plane, title: str, values: FloatArray, zorder: float = 0) -> None:
    """Draw `values` on the grid, with a colour key on the right. A `zorder` above 0 suits a changing map."""
    surface = plane.surface
    (left, right), (bottom, top) = np.array(surface.domain) + np.outer(surface.spacing, [-0.5, 0.5])
    width, height, key_width = right - left, top - bottom, 0.28 if surface is POLYNOMIAL else 0.45
    extent, limits = (left, right, bottom, top), plane.color_limits
    panel.draw_artist(_create_image, data=values, clim=limits, extent=extent, zorder=zorder)
    heights = bottom + height * np.linspace(0.04, 0.96, 4)
    key_extent = right + 0.05 * width, right + 0.1 * width, heights[0], heights[-1]
    panel.draw_artist(_create_image, data=KEY_LEVELS, clim=(0, 1), extent=key_extent, zorder=0, gid="_key")
    for y, label in zip(heights, map(plane.format_value, np.linspace(*limits, 4)), strict=True):
        panel.draw_text("truth", right + 0.11 * width, y, label, va="center", zorder=0, gid="colour key")
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(left, right)
    ticks = ticks[(left <= ticks) & (ticks <= right)]  # none below the colour key
    aspect = "auto" if max(width / height, height / width) > MAX_ASPECT_RATIO else "equal"
    panel.configure(title=title, xlabel="x", ylabel="y", xticks=ticks, aspect=aspect)
    panel.configure(xlim=(left - 0.03 * width, right + key_width * width))
    panel.configure(ylim=(bottom - 0.03 * height, top + 0.03 * height))


def draw_point(panel: Panel, style: str, point: FloatArray, label: str, **properties: Any) -> None:
    panel.draw_markers(style, point[0], point[1], label, **properties)


def draw_ball(panel: Panel, plane: Plane, style: str, center: FloatArray) -> None:
    """Draw the ball around `center` as an outlined, nearly transparent region."""
    x, y = plane.compute_boundary(center).T
    face, edge = (panel.theme.background, 0.15), panel.theme.get_color(style)
    panel.draw_polygon(style, x, y, linewidth=2.5, zorder=2, alpha=None, facecolor=face, edgecolor=edge)


def _create_image(axes: Axes) -> AxesImage:
    # Interpolating the data is three times as fast as interpolating the colours.
    image = AxesImage(axes, cmap=COLORS, origin="lower", interpolation="nearest", interpolation_stage="data")
    return axes.add_image(image)
