"""The three picks among the trials, and each rule's held-out worst case as the radius grows."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from robustviz.authoring import FloatArray
from robustviz.lessons.your_trials import RADII
from robustviz.lessons.your_trials.axis_scales import AxisScale, clip_magnitude
from robustviz.lessons.your_trials.projection import MAX_POINT_COUNT, Projection
from robustviz.lessons.your_trials.study import Result
from robustviz.plotting import Panel, use_panels
from robustviz.trials import Recommendation

# Each rule's series style, marker and line. Each marker fits inside the hollow one before it, and each line
# is thinner than the one below it, so that all three remain visible where they coincide.
RULE_STYLES: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "raw": ("truth", {"marker": "s", "markersize": 22, "hollow": True}, {"linewidth": 1.8, "zorder": 4}),
    "smoothed": ("plain", {"markersize": 17, "hollow": True}, {"linewidth": 3, "zorder": 3}),
    "robust": ("robust", {"markersize": 9.5, "markeredgewidth": 0}, {"linewidth": 5.5, "zorder": 2}),
}
EXTRA_MARGIN = 0.3  # inches, because a user's tick labels are longer than the course's
WORST_QUALITY = 0.1  # about a fifth of the trials lie below this
ANGLES = np.linspace(0, 2 * np.pi, 61)
# Of an outline, as a fraction of the axis: within one category, and along a parameter that it does not bound.
CATEGORY_HALF_WIDTH, UNBOUNDED_HALF_WIDTH = 0.05, 100
EMPTY_SCALES = (AxisScale("", [0, 1], [0, 1]),) * 3


def draw(panels: list[Axes]) -> Callable[[Result], None]:
    """Widen the left margin of both panels, and return the function that draws a frame."""
    for axes in panels:
        box, margin = axes.get_position(), EXTRA_MARGIN / axes.figure.figure.get_figwidth()
        axes.set_position((box.x0 + margin, box.y0, box.width - margin, box.height))
    return use_panels(_draw_frame)(panels)


def _draw_frame(result: Result, left: Panel, right: Panel) -> None:
    projection, picks = result.projection, result.picks
    left.configure(title="Bigger dots scored better")
    right.configure(title="Worst case on held-out trials", xlabel="ε attack radius", xscale="log")
    right.configure(xticks=[0.03, 0.1, 0.3, 1, 3], xlim=(RADII[0] / 1.15, RADII[-1] * 1.15))
    axes = left.axes.xaxis, left.axes.yaxis, right.axes.yaxis
    for scale, axis in zip(projection.scales if projection else EMPTY_SCALES, axes, strict=True):
        scale.apply_to(axis)
    if projection:
        _draw_trials(left, projection)
    right.draw_vertical_line("guide", picks.radius if picks else np.nan, linewidth=1.6, gid="ε")
    held_out = {radius: values for radius, values in result.held_out.items() if values}
    for rule, (style, marker, line) in RULE_STYLES.items():
        worst_cases = clip_magnitude([getattr(values, rule) for values in held_out.values()])
        right.draw_curve(style, list(held_out), worst_cases, f"{rule} rule", **line)
        if projection and picks:
            center = projection.coordinates.loc[getattr(picks, rule).rows[0]].to_numpy()
            left.draw_markers(style, center[0], center[1], f"{rule} pick", **marker)
            x, y = _iterate_outline(projection, picks, center)
            left.draw_curve(style, x, y, linewidth=1.3)
    if not held_out:
        status = "Too few settings to hold any out" if result.held_out else "Working…"
        text = status if projection else "No result"
        right.draw_text("guide", 0.5, 0.5, text, ha="center", transform=right.axes.transAxes)


def _draw_trials(panel: Panel, projection: Projection) -> None:
    x, y, quality = projection.points.T
    sizes = (7 + 75 * quality**3) * (300 / max(300, len(x))) ** 0.6
    label = "sampled trials" if len(projection.coordinates) > MAX_POINT_COUNT else "trials"
    color, offsets = panel.theme.get_color("sample"), projection.points[:, :2]
    panel.draw_artist(_create_dots, offsets=offsets, sizes=sizes, color=color, label=label)
    is_worst, size = quality < WORST_QUALITY, 5 if len(x) < 500 else 2.5
    cross: dict[str, Any] = {"marker": "x", "markersize": size, "markeredgewidth": 1.2, "zorder": -1}
    panel.draw_points("adversary", x[is_worst], y[is_worst], "worst trials", **cross)
    x, y = projection.diverged_points.T
    panel.draw_points("adversary", x, y, "diverged", marker="v", markersize=size)


def _create_dots(axes: Axes) -> PathCollection:
    return axes.scatter([], [], linewidths=0, zorder=0)


def _iterate_outline(
    projection: Projection, picks: Recommendation, center: FloatArray
) -> Iterator[FloatArray]:
    """Yield x and y of the projected ball around `center`. Below radius 1 it stays within a category."""
    bounded = {each.name for each in picks.scores.space.parameters}
    names = (*projection.parameter_names, None)  # None is the score, which a ball does not bound
    for scale, name, value, offset in zip(projection.scales, names, center, (np.cos, np.sin), strict=False):
        is_unbounded = name not in bounded or (picks.radius >= 1 and not scale.is_metric)
        half_width = picks.radius if scale.is_metric else CATEGORY_HALF_WIDTH
        half_width = UNBOUNDED_HALF_WIDTH if is_unbounded else half_width
        positions = scale.to_positions(value) + half_width * offset(ANGLES)
        is_visible = (scale.positions[0] <= positions) & (positions <= scale.positions[-1])
        yield np.where(is_visible | is_unbounded, scale.to_values(positions), np.nan)
