"""The pinball function in two dimensions, before and after smoothing."""

import numpy as np

from robustviz.authoring import Drag, FloatArray, Settings, View, cache_result
from robustviz.lessons import plane
from robustviz.plotting import Panel, use_panels
from robustviz.zeroth import bounds
from robustviz.zeroth.objectives import pinball
from robustviz.zeroth.piecewise_linear import evaluate_kink

PINBALL = pinball(2)
LEVELS = 0.15 * np.arange(1, 17)
HALF_WIDTHS = 2.25, 1.35
PINBALL_MAP = plane.make_map(PINBALL.f, (0, 0), HALF_WIDTHS, LEVELS)
GRID_SIZE = 61  # per axis; the contours of f_γ are traced again whenever γ moves
TABLE_POINTS = HALF_WIDTHS[0] * np.linspace(-1, 1, 201) ** 3  # densest at the kink
CONTROLS = "smoothing_radius", "x", "y", "sphere"


class SmoothedMap:
    """The values and ∇f_γ at `center`; the contours and the minimiser of f_γ, and the `error` of f there."""

    def __init__(self, settings: Settings) -> None:
        radius, sphere = settings.smoothing_radius, settings.sphere
        self.center = np.array([settings.x, settings.y])
        self.ball = plane.make_ball_outline(self.center, radius, sphere)
        terms = evaluate_kink(self.center, 2, radius, sphere)  # the pinball is their sum, divided by √2
        self.value, self.smoothed_value = terms.f.sum() / np.sqrt(2), terms.smoothed.sum() / np.sqrt(2)
        self.gradient = terms.slope / np.sqrt(2)
        self.bias_bound = bounds.bias(sphere, 2, radius, printed=True)
        self.contours, self.minimizer = _trace_smoothed(radius, sphere)
        self.error = float(PINBALL.error(self.minimizer))


@cache_result(4)
def _trace_smoothed(smoothing_radius: float, sphere: str) -> tuple[FloatArray, FloatArray]:
    """Return the contours and the minimiser of f_γ."""
    table = evaluate_kink(TABLE_POINTS, 2, smoothing_radius, sphere)

    def evaluate_smoothed(points: FloatArray) -> FloatArray:
        return np.interp(points, TABLE_POINTS, table.smoothed).sum(axis=0) / np.sqrt(2)

    contours = plane.make_map(evaluate_smoothed, (0, 0), HALF_WIDTHS, LEVELS, GRID_SIZE).contours
    return contours, np.full(2, np.interp(0, table.slope, TABLE_POINTS))


@use_panels
def draw(result: SmoothedMap, original: Panel, smoothed: Panel) -> None:
    xlim, ylim = PINBALL_MAP.limits
    for panel, title in (original, "The contours of f have corners"), (smoothed, "Averaging rounds them"):
        panel.configure(title=title, xlabel="x₁", ylabel="x₂", xlim=xlim, ylim=ylim, aspect=1)
        panel.draw_markers("truth", 0, 0, "minimiser of f", marker="*", markersize=17)
        panel.draw_markers("truth", *result.center, markersize=9, gid="centre")
    plane.draw_map(original, PINBALL_MAP, "truth", 0.9)
    original.draw_polygon("guide", result.ball[0], result.ball[1], "your γ-ball", alpha=0.35)
    smoothed.draw_curve("estimate", *result.contours, linewidth=1.1, gid="contours of the average")
    x, y = result.minimizer
    smoothed.draw_markers("estimate", x, y, "of its average", marker="*", markersize=17)
    arrow = plane.make_arrow(result.center, result.gradient, 0.13)
    smoothed.draw_curve("truth", arrow[0], arrow[1], r"gradient $\nabla f_\gamma$")


def format_caption(result: SmoothedMap) -> str:
    return (
        f"Drag the ball: at its centre f is {result.value:.2f} and the average is "
        f"{result.smoothed_value:.2f}, within the {result.bias_bound:.2g} that the lemma allows. The average "
        f"is least at ({result.minimizer[0]:.2g}, {result.minimizer[1]:.2g}), where f is {result.error:.2g} "
        f"above its minimum."
    ).replace("-", "−")


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"x": pointer.x, "y": pointer.y}


VIEW = View("map", "map", SmoothedMap, draw, format_caption, 2, handle_drag, CONTROLS)
