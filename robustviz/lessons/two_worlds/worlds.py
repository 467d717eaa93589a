"""What all views share: the two functions, and the panel with their worst cases and the threshold."""

import math

import numpy as np

from robustviz import knn
from robustviz.authoring import FloatArray, Settings
from robustviz.plotting import Panel, format_number

STYLES = ("world 0", "world 1")
SHARED_CONTROLS = "n", "smoothness", "omega", "radius"
MIN_AXIS_LIMIT = 1 / 64


def create_pair(settings: Settings, bump_height: float) -> tuple[knn.HardPair, str]:
    """Return the pair with `bump_height` (0 for the paper's), and a notice if ω limits that height."""
    problem = {"smoothness": settings.smoothness, "omega": settings.omega}
    max_height = knn.compute_max_bump_height(**problem)
    height = min(bump_height, max_height) or None
    pair = knn.hard_pair(settings.n, radius=settings.radius, bump_height=height, **problem)
    return pair, f"ω allows no Δ above {max_height:.2g}. " if bump_height > max_height else ""


def compute_knots(pair: knn.HardPair) -> FloatArray:
    """Return the increasing positions between which both functions and both worst cases are linear."""
    offsets = np.array([0, pair.radius, 1 / pair.q, pair.radius + 1 / pair.q])
    knots = np.add.outer([pair.get_optimum(0), pair.get_optimum(1)], np.r_[-offsets, offsets])
    return np.unique(np.r_[0, knots.ravel(), 1].clip(0, 1))


def _round_up_limit(value: float) -> float:
    """Round up to a power of two, so that an axis rarely moves during a drag."""
    return 2.0 ** math.ceil(math.log2(max(value, MIN_AXIS_LIMIT)))


def draw_worlds(panel: Panel, pair: knn.HardPair) -> None:
    side, height, x = 1 / pair.q, pair.bump_height, compute_knots(pair)
    right, top = min(_round_up_limit(3 * side + 2 * pair.radius), 1), _round_up_limit(1.25 * height)
    panel.configure(title="No answer suits both worlds", xlabel="x", ylabel="value (worst case shaded)")
    panel.configure(xlim=(-0.05 * right, 1.08 * right), ylim=(-0.2 * top, top))
    for world, style in enumerate(STYLES):
        panel.draw_curve(style, x, pair.g(world, x), style, linewidth=3)
        panel.draw_band(style, x, 0, pair.worst_case(world, x), alpha=0.4, gid=f"worst case in {style}")
    panel.draw_vertical_line("guide", pair.threshold, "threshold", linewidth=1.8)
    below, above, label_height = -0.05 * top, height + 0.05 * top, height + 0.07 * top
    widths = [0, side, np.nan, side, side + 2 * pair.radius], [below] * 3 + [above] * 2
    panel.draw_curve("truth", *widths, linewidth=1.2, marker="|", markersize=8)
    panel.draw_curve("truth", 1.04 * right, [0, height], linewidth=1.2, marker="_", markersize=8)
    panel.draw_text(
        "truth", 0, 1.8 * below, f"1/q = 1/{format_number(round(pair.q, 1))}", boxed=True, va="top"
    )
    panel.draw_text("truth", 1.08 * right, label_height, f"Δ = {height:.2g}", ha="right", va="bottom")
    if pair.radius:
        panel.draw_text("truth", side + 0.6 * pair.radius, label_height, "2ε", ha="center", va="bottom")
