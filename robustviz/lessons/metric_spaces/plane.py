"""The worst case in the plane: the metric determines the ball, and the ball determines the optimum."""

import numpy as np

from robustviz import knn
from robustviz.authoring import Drag, Settings, View
from robustviz.lessons.metric_spaces import maps
from robustviz.plotting import Panel, use_panels

SAMPLE_COUNT = 500  # about twenty fall in the default ball
SECTION_LIMITS = (0.2, 0.52)  # fractions of the domain's shorter side; the first that holds the ball is used


class Attack:
    """A grid `point`, its `worst_point` at `distance`, and the `section` of f on the line through both."""

    def __init__(self, plane: maps.Plane, index: np.intp) -> None:
        points, values = plane.surface.points, plane.surface.values.ravel()
        self.point, self.value = points[index], values[index]
        self.worst = plane.compute_worst_case().flat[index]
        minimizers = points[values == self.worst]
        self.worst_point = minimizers[plane.compute_norms(minimizers - self.point).argmin()]
        self.distance = float(plane.compute_norms(self.worst_point - self.point))
        limits = np.ptp(plane.surface.domain, axis=1).min() * np.array(SECTION_LIMITS)
        distances = np.linspace(-1.05, 1.05, 127) * limits[int(plane.radius > limits[0])]
        direction = (self.worst_point - self.point) / self.distance if self.distance else (1, 0)
        clipped = plane.clip(line := self.point + np.outer(distances, direction))
        self.section = distances, np.where((clipped == line).all(axis=1), plane.evaluate(clipped), np.nan)


class MapAttacks:
    """The `Attack` on the `plain` and `robust` optima and on the `probe`, and the `samples` in its ball."""

    def __init__(self, settings: Settings, surface: knn.FunctionSurface = maps.POLYNOMIAL) -> None:
        self.plane = plane = maps.Plane(surface, settings.metric, settings.radius)
        column, row = np.round(((settings.x, settings.y) - surface.points[0]) / surface.spacing).astype(int)
        self.probe = Attack(plane, row * surface.grid_size + column)
        self.plain = Attack(plane, surface.values.argmax())
        self.robust = Attack(plane, plane.compute_worst_case().argmax())
        X = knn.Box(surface.domain).draw(np.random.default_rng(settings.seed), SAMPLE_COUNT)
        self.samples = X[plane.compute_norms(X - self.probe.point) <= plane.radius]


@use_panels
def draw(result: MapAttacks, left: Panel, middle: Panel, right: Panel) -> None:
    plane, probe, robust = result.plane, result.probe, result.robust
    maps.draw_map(left, plane, "f, and your point's ball", plane.surface.values)
    maps.draw_ball(left, plane, "truth", probe.point)
    left.draw_points("truth", *result.samples.T, gid="samples in the ball")
    maps.draw_point(left, "truth", probe.point, "your point", markersize=10)
    left.draw_curve("adversary", *np.c_[probe.point, probe.worst_point], linestyle="-", linewidth=3)
    maps.draw_point(left, "adversary", probe.worst_point, "its worst case", markersize=16, zorder=6)

    low, high = plane.value_limits
    low = low if probe.worst > low else plane.surface.values.min() - 0.08 * (high - low)
    middle.configure(title="Is there a cliff within ε?", xlabel="distance along the attack", ylabel="f")
    middle.configure(xlim=probe.section[0][[0, -1]], ylim=(low, high))
    middle.draw_span("guide", -plane.radius, plane.radius, gid="within ε", alpha=0.12)
    for style, attack, label in ("truth", probe, "your point"), ("robust", robust, "robust optimum"):
        middle.draw_curve(style, *attack.section, label, linewidth=3.5)
        middle.draw_markers(style, 0, attack.value, gid=f"{label}: value")
        middle.draw_markers(
            "adversary", attack.distance, attack.worst, markersize=16, zorder=6, gid="worst case"
        )

    maps.draw_map(right, plane, "The worst case of every point", plane.compute_worst_case(), zorder=0.2)
    maps.draw_point(right, "plain", result.plain.point, "plain optimum", markersize=18, markeredgewidth=2)
    maps.draw_point(right, "robust", robust.point, "robust optimum", markeredgewidth=2)


def format_caption(result: MapAttacks) -> str:
    format_point, format_value = result.plane.format_point, result.plane.format_value
    plain, robust, probe = (
        f"{format_point(each.point)} goes from {format_value(each.value)} to {format_value(each.worst)}"
        for each in (result.plain, result.robust, result.probe)
    )
    return f"On the grid, the plain optimum {plain}; the robust optimum {robust}; your point {probe}."


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"radius": abs(pointer.x)} if pointer.panel == 1 else {"x": pointer.x, "y": pointer.y}


CONTROLS = "metric", "radius", "x", "y", "seed"
VIEW = View("map", "map", MapAttacks, draw, format_caption, (4.1, 4.2, 4.1), handle_drag, CONTROLS)
