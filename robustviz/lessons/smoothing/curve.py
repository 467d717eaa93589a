"""A function along its first coordinate: f, its average over the ball, their slopes and the bounds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from robustviz.authoring import Drag, Progress, Settings, Shape, View, cache_result
from robustviz.lessons.smoothing import section as sections
from robustviz.lessons.smoothing.section import HALF_WIDTH, TABLE_OFFSETS, Section
from robustviz.plotting import Panel, round_up, use_panels
from robustviz.zeroth import bounds
from robustviz.zeroth.function_objective import FunctionObjective, Region

KINK_KNOTS, KINK_HEIGHTS = np.array([[-HALF_WIDTH, 0, HALF_WIDTH], [HALF_WIDTH / 3, 0, HALF_WIDTH]])
SHAPE_KNOTS = np.linspace(-HALF_WIDTH, HALF_WIDTH, 9)
SHAPE_HEIGHTS = np.interp(SHAPE_KNOTS, KINK_KNOTS, KINK_HEIGHTS).round(2).tolist()
SHAPE_HELP = "Drag the control points in the left panel. The ball then moves in the right panel."
SHAPE = Shape("shape", "your function", SHAPE_HEIGHTS, SHAPE_HELP, high=HALF_WIDTH)
SLICE_EDGES = np.linspace(-1, 1, 62)  # of slices through the unit ball
SLOPE_TOLERANCE = 1e-9  # collinear control points have slopes that differ by rounding
CONTROLS = "smoothing_radius", "x", "dimension", "sphere", "shape"


class SmoothedCurve:
    """A `Section` with the lemmas' bounds. `assumptions` is the caption's last sentence."""

    def __init__(
        self, settings: Settings, section: Section, d: int, lipschitz: float, assumptions: str
    ) -> None:
        self.settings, self.section = settings, section
        self.lipschitz, self.assumptions = lipschitz, assumptions
        radius, sphere = settings.smoothing_radius, settings.sphere
        self.value, self.smoothed_value, self.slope = (
            np.interp(settings.x, section.x, y) for y in section[1:]
        )
        self.biases = section.smoothed_values - section.values
        self.curvatures = np.diff(section.smoothed_slopes) / np.diff(section.x)
        self.max_curvature = round(abs(self.curvatures).max(), 9)
        self.bias_bound = lipschitz * bounds.bias(sphere, d, radius, printed=True)
        self.curvature_bound = lipschitz * bounds.smoothness(sphere, d, radius, printed=True)
        self.volumes = np.diff(np.interp(SLICE_EDGES, TABLE_OFFSETS, sections.tabulate_kink(d, sphere)[1]))


def compute(settings: Settings) -> SmoothedCurve:
    radius, d = settings.smoothing_radius, settings.dimension
    knots, heights = (SHAPE_KNOTS, np.array(settings.shape)) if settings.shape else (KINK_KNOTS, KINK_HEIGHTS)
    near_kinks = np.append(knots[1:-1, None] + radius * TABLE_OFFSETS[::10], knots)
    x = np.unique(near_kinks.clip(-HALF_WIDTH, HALF_WIDTH).round(9))
    section = sections.smooth_polyline(x, knots, heights, d, radius, settings.sphere)
    slopes = np.diff(heights) / np.diff(knots)
    lipschitz = round(float(abs(slopes).max()), 9)
    assumptions = f"Their conditions hold, with M = {lipschitz:.3g}."
    if np.diff(slopes).min() < -SLOPE_TOLERANCE:
        assumptions = f"M = {lipschitz:.3g}. f is not convex: Assumption 2 fails."
    return SmoothedCurve(settings, section, d, lipschitz, assumptions)


def compute_function(settings: Settings, adapter: FunctionObjective) -> Iterator[Progress[SmoothedCurve]]:
    """Yield results for a user's function."""
    region, prefix = _inspect_region(adapter), "" if adapter.smoothed else "The average is an estimate. "
    for fraction, section in sections.smooth_function(adapter, settings.smoothing_radius, settings.sphere):
        lipschitz = adapter.given_lipschitz or max(region.lipschitz, float(abs(section.slopes).max()))
        assumptions = prefix + adapter.format_region(region._replace(lipschitz=lipschitz))
        yield Progress(fraction, SmoothedCurve(settings, section, adapter.dimension, lipschitz, assumptions))


@cache_result(4)
def _inspect_region(adapter: FunctionObjective) -> Region:
    center, scale = sections.locate_section(adapter)
    return adapter.inspect_region(np.r_[center, adapter.x0[1:]], sections.DOMAIN_RADIUS * scale)


@use_panels
def draw(result: SmoothedCurve, value_panel: Panel, slope_panel: Panel) -> None:
    _draw_values(result, value_panel)
    _draw_slopes(result, slope_panel)
    center, radius = result.settings.x, result.settings.smoothing_radius
    for panel in value_panel, slope_panel:
        panel.configure(xlabel="x₁", xlim=result.section.x[[0, -1]])
        panel.draw_span("guide", center - radius, center + radius, alpha=0.13, gid="ball")


def _draw_values(result: SmoothedCurve, panel: Panel) -> None:
    settings, (x, values, smoothed_values, _) = result.settings, result.section
    low, high = (0, HALF_WIDTH) if "shape" in settings else (values.min(), values.max())
    span = high - low or 1
    bottom, top = low - 0.2 * span, high + 0.12 * span
    panel.configure(title="The average rounds off a kink", ylabel="value", ylim=(bottom, top))
    panel.draw_curve("truth", x, values, "f", linewidth=1.5, zorder=3)
    panel.draw_curve("estimate", x, smoothed_values, r"its average $f_\gamma$", linewidth=3.2)
    if values.min() + result.bias_bound < top:
        panel.draw_curve("bound", x, values + result.bias_bound, "upper bound (Lemmas 1, 5)", linewidth=1.8)
    slice_centers = settings.x + settings.smoothing_radius * (SLICE_EDGES[1:] + SLICE_EDGES[:-1]) / 2
    slice_tops = bottom + 0.16 * span * result.volumes / result.volumes.max()
    panel.draw_band("guide", slice_centers, bottom, slice_tops, "the ball's volume", alpha=0.45)
    panel.draw_markers("estimate", settings.x, result.smoothed_value, gid="average at the centre")
    if heights := settings.get("shape"):
        panel.draw_markers(
            "truth", SHAPE_KNOTS, heights, "control points", marker="s", markersize=10, clip_on=False
        )


def _draw_slopes(result: SmoothedCurve, panel: Panel) -> None:
    section, ends = result.section, result.lipschitz * np.array([-1, 1])
    limit = 1.2 * round_up(result.lipschitz)
    panel.configure(title="The slope turns instead of jumping", ylabel="slope", ylim=(-limit, limit))
    panel.draw_curve(
        "truth", section.x.repeat(2)[1:-1], section.slopes.repeat(2), "slope of f", linewidth=1.5
    )
    panel.draw_curve("estimate", section.x, section.smoothed_slopes, "slope of the average", linewidth=3.2)
    for end, label in zip(ends, ("", "±M (Lemmas 2, 6)"), strict=True):
        panel.draw_horizontal_line("bound", end, label, linewidth=1.8, linestyle=":")
    # The line passes through the middle of the interval where the slope turns fastest.
    steepest = np.flatnonzero(abs(result.curvatures) >= 0.999 * abs(result.curvatures).max())
    index = steepest[len(steepest) // 2]
    rate = np.copysign(result.curvature_bound or 1, result.curvatures[index])
    x = section.x[index] + (ends - section.smoothed_slopes[index]) / rate
    panel.draw_curve("bound", x, ends, "fastest turn (Lemmas 3, 7)", linewidth=1.8)
    panel.draw_markers("estimate", result.settings.x, result.slope, gid="slope at the centre")


def format_caption(result: SmoothedCurve) -> str:
    bias_lemma, curvature_lemma = (1, 3) if result.settings.sphere == "l1" else (5, 7)
    return (
        f"At {result.settings.x:g}, f is {result.value:.4g} and its average is {result.smoothed_value:.4g}. "
        f"The largest bias is {round(abs(result.biases).max(), 12):.2g} (Lemma {bias_lemma} allows "
        f"{result.bias_bound:.2g}), and the largest curvature is {result.max_curvature:.3g} (Lemma "
        f"{curvature_lemma} allows {result.curvature_bound:.3g}). "
    ).replace(" -", " −") + result.assumptions


def handle_drag(pointer: Drag) -> dict[str, Any]:
    """Move a control point of a drawn function in the left panel, and otherwise the ball."""
    if pointer.panel == 0 and (heights := pointer.settings.get("shape")):
        return {"shape": SHAPE.move_point(heights, (pointer.x / HALF_WIDTH + 1) / 2, pointer.y)}
    return {"x": pointer.x}


VIEW = View("curve", "curve", compute, draw, format_caption, 2, handle_drag, CONTROLS)
