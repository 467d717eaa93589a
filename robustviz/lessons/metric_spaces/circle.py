"""The robust rule on a circle, beside the same rule with the angle treated as a point of a line."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from numpy.typing import ArrayLike

from robustviz import knn
from robustviz.authoring import Drag, FloatArray, Settings, View, cache_result
from robustviz.plotting import Panel, use_panels

ANGLES = np.linspace(0, math.tau, 401)
SAMPLE_COUNT, NEIGHBOR_COUNT, NOISE_STD = 400, 5, 0.02  # so little noise that only the metric matters
LANDSCAPE = knn.peak_and_plateau(1, plateau_height=0.6)
OFFSET = 0.16  # the point of LANDSCAPE at angle 0, just before the peak
BALL_RING = 1.25  # the ball is drawn at this distance from the centre, outside the coloured circle


class AngleEstimate(NamedTuple):
    angle: float
    value: float  # the estimated worst case
    worst: float  # the true worst case
    sample_angles: FloatArray
    sample_values: FloatArray  # the estimated worst case of each sample


class CircleComparison:
    """The probe's ball (`arc`) with its `worst_angle`, and the `geodesic` and `linear` estimates."""

    def __init__(self, settings: Settings) -> None:
        self.radius, self.angle = settings.radius, settings.angle
        self.arc = arc = self.angle + np.linspace(-self.radius, self.radius, 61)
        self.worst_angle = arc[np.lexsort((abs(arc - self.angle), compute_worst_case(arc)))[0]]  # the nearest
        self.geodesic = _estimate_optimum("geodesic", self.radius, settings.seed)
        self.linear = _estimate_optimum("euclidean", self.radius, settings.seed)


def compute_worst_case(angle: ArrayLike, radius: float = 0.0) -> FloatArray:
    """Return f^ε on the circle. LANDSCAPE is 0 at both ends, so joining them does not change it."""
    return LANDSCAPE.worst_case((np.divide(angle, math.tau) + OFFSET) % 1, radius / math.tau)


def to_cartesian(angle: FloatArray | float, length: float = 1.0) -> tuple[Any, Any]:
    return length * np.cos(angle), length * np.sin(angle)


@cache_result(2)
def _estimate_optimum(metric: str, radius: float, seed: int) -> AngleEstimate:
    turns, y = knn.sample(lambda turns: compute_worst_case(math.tau * turns), SAMPLE_COUNT, NOISE_STD, seed)
    angles, y = math.tau * np.sort(turns), y[turns.argsort()]
    X = np.c_[to_cartesian(angles)] if metric == "geodesic" else angles
    values = knn.worst_case(X, knn.regress(X, y, NEIGHBOR_COUNT, metric=metric), radius, metric)
    angle = angles[knn.maximize(X, y, NEIGHBOR_COUNT, radius, metric).index]
    return AngleEstimate(angle, values.max(), float(compute_worst_case(angle, radius)), angles, values)


def _create_ring(axes: Axes) -> PathCollection:
    axes.set_axis_off()
    return axes.scatter(*to_cartesian(ANGLES), s=200, c=compute_worst_case(ANGLES), linewidths=0, zorder=0)


@use_panels
def draw(result: CircleComparison, left: Panel, right: Panel) -> None:
    left.configure(
        title="A ball is an arc, and may cross 0", xlim=(-1.45, 1.45), ylim=(-1.45, 1.45), aspect=1
    )
    left.draw_artist(_create_ring)
    left.draw_curve("guide", [0.6, 1.45], 0, zorder=0)
    left.draw_text("guide", 0.55, 0, "angle 0", ha="right", va="center", zorder=0)
    left.draw_text("truth", 0, -0.4, "brighter is\nhigher f", ha="center", va="center", zorder=0)
    arc, probe, worst = (
        to_cartesian(each, BALL_RING) for each in (result.arc, result.angle, result.worst_angle)
    )
    left.draw_curve("guide", *arc, "your ε-ball", linestyle="-", linewidth=6, solid_capstyle="butt")
    left.draw_markers("truth", *probe, "your point")
    left.draw_markers("adversary", *worst, "its worst case", markersize=16, zorder=6)

    right.configure(
        title="On a line, a ball stops at the ends", xlabel="angle", ylabel="value", ylim=(-0.1, 1.05)
    )
    right.configure(
        xlim=(-0.15, math.tau + 0.15), xticks=[0, math.pi, math.tau], xticklabels=["0", "π", "2π"]
    )
    right.draw_curve("truth", ANGLES, compute_worst_case(ANGLES), "true f", linewidth=1.2, zorder=0)
    right.draw_band("robust", ANGLES, 0, compute_worst_case(ANGLES, result.radius), "true worst case")
    for style, each, label, marker in (
        ("estimate", result.geodesic, "estimated on the circle", "o"),
        ("adversary", result.linear, "estimated on a line", "v"),
    ):
        right.draw_curve(style, each.sample_angles, each.sample_values, label, linewidth=3)
        right.draw_markers(
            style, each.angle, each.value, marker=marker, markersize=16, gid=f"maximiser {label}"
        )


def format_caption(result: CircleComparison) -> str:
    geodesic, linear = (
        f"selects angle {each.angle:.2f}, whose worst case is estimated as {each.value:z.2f} and is truly "
        f"{each.worst:.2f}"
        for each in (result.geodesic, result.linear)
    )
    return f"On the circle the rule {geodesic}. On a line from 0 to 2π it {linear}.".replace("-", "−")


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"angle": pointer.x if pointer.panel else math.atan2(pointer.y, pointer.x) % math.tau}


CONTROLS = "radius", "angle", "seed"
VIEW = View("circle", "circle", CircleComparison, draw, format_caption, (5, 7.4), handle_drag, CONTROLS)
