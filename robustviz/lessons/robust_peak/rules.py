"""The plain and the robust rule on one sample, with their regrets."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Transform, offset_copy

from robustviz import knn
from robustviz.authoring import Drag, FloatArray, Settings, View, cache_result
from robustviz.lessons.problem import (
    Problem,
    create_problem,
    create_shape_control,
    drag_control_point,
    draw_control_points,
)
from robustviz.plotting import Panel, use_panels

SHAPE = create_shape_control(knn.peak_and_plateau(1))
BAR_POSITIONS = np.array([[-0.23, 0.77], [0.23, 1.23]])  # one row per rule: unperturbed, worst case
MAX_BAR_LABEL_LENGTH = 4  # characters that fit above a bar; the caption gives longer numbers
MARGIN_STEP = 0.35  # of the range of f; the vertical limits move in such steps, so they rarely change
TIE_DECIMALS = 12  # two samples at equal distances from their mean must compare as equal


class Evaluation(NamedTuple):
    """The true f and f^ε at `x`, and the regret under each."""

    x: float
    value: float
    worst_case: float
    regret: float
    robust_regret: float


class RuleComparison:
    """One sample, its kNN fit, and the `Evaluation` of the `plain` and `robust` maximisers and `probe`."""

    def __init__(self, settings: Settings, problem: Problem | None = None) -> None:
        self.problem = problem or create_problem(settings, knn.peak_and_plateau(settings.smoothness))
        f, radius, probe = self.problem.f, settings.radius, settings.probe
        self.radius, self.grid = radius, self.problem.create_grid()
        self.values, self.worst_case = f(self.grid), f.worst_case(self.grid, radius)
        self.X, self.y, self.fit = _fit_sample(self.problem, settings.n, settings.k, settings.seed)
        self.scores = knn.worst_case(self.X, self.fit, radius)
        x = np.r_[self.X[[find_maximizer(self.X, self.fit), find_maximizer(self.X, self.scores)]], probe]
        columns = x, f(x), f.worst_case(x, radius), f.regret(x), f.regret(x, radius)
        self.plain, self.robust, self.probe = map(Evaluation._make, np.transpose(columns).tolist())
        ends = np.clip([probe, probe - radius, probe + radius], *self.problem.domain)
        ball = np.r_[ends, self.grid[abs(self.grid - probe) <= radius]]
        # Of the minimisers of f in the ball, this is the nearest.
        self.perturbed_probe = float(ball[np.lexsort((abs(ball - probe), f(ball)))[0]])


@cache_result()  # independent of ε and the probe
def _fit_sample(problem: Problem, n: int, k: int, seed: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    X, y = problem.draw_sample(n, seed)
    return X, y, knn.regress(X, y, k)


def find_maximizer(X: FloatArray, scores: FloatArray) -> int:
    """Return the index that `knn.maximize` chooses, the most central of the tied ones, without a new fit."""
    tied = np.flatnonzero(scores == scores.max())
    distances = abs(X[tied] - X[tied].mean()) / (X[-1] - X[0])
    return int(tied[distances.round(TIE_DECIMALS).argmin()])


@use_panels
def draw(result: RuleComparison, left: Panel, middle: Panel, right: Panel) -> None:
    problem, fit, probe = result.problem, result.fit, result.probe
    # The limits contain the whole fit, but not every sample, since an outlier would flatten f.
    overshoot = max(problem.value_range[0] - fit.min(), fit.max() - problem.value_range[1])
    excess = max(min(2 * problem.noise_std / problem.span, 2 * MARGIN_STEP), overshoot / problem.span)
    margin = MARGIN_STEP * max(1, math.ceil(excess / MARGIN_STEP))
    shared = {"xlabel": "x", "ylabel": "value", "xlim": problem.domain}
    ylim = problem.to_value([-margin, 1 + margin])

    left.configure(title="The plain rule uses the fit", ylim=ylim, **shared)
    left.draw_points("sample", result.X, result.y, "samples")
    left.draw_curve("truth", result.grid, result.values, "true f", linewidth=1.5, zorder=3)
    width = np.interp(abs(np.diff(fit)).sum() / problem.span, [15, 60], [2.6, 0.7])  # noise must not hide f
    left.draw_curve("estimate", result.X, fit, "kNN fit", linewidth=width)
    draw_control_points(left, problem)
    _draw_maximizer(left, "plain", result.plain.x, result.plain.value, "plain rule")
    _draw_maximizer(left, "robust", result.robust.x, result.robust.value, "robust rule")

    middle.configure(title="The robust rule uses the worst case", ylim=ylim, **shared)
    middle.draw_curve("truth", result.grid, result.values, linewidth=1, gid="true f")
    middle.draw_band("robust", result.grid, problem.value_range[0], result.worst_case)
    # The label avoids mathtext, whose parser would delay the first picture of the course.
    middle.draw_curve("robust", result.grid, result.worst_case, "worst case fᵋ", gid="worst case")
    middle.draw_curve("estimate", result.X, result.scores, "its estimate", linewidth=1.8)
    if result.radius:
        middle.draw_span("guide", probe.x - result.radius, probe.x + result.radius, "ε-ball", alpha=0.15)
    middle.draw_markers("truth", probe.x, probe.value, "your point", markersize=10, zorder=6, clip_on=False)
    x, y = result.perturbed_probe, probe.worst_case
    middle.draw_curve("adversary", [probe.x, probe.x, x], [probe.value, y, y], linewidth=2)
    middle.draw_markers("adversary", x, y, "perturbed", zorder=7, clip_on=False)
    _draw_maximizer(middle, "plain", result.plain.x, result.plain.worst_case)
    _draw_maximizer(middle, "robust", result.robust.x, result.robust.worst_case)
    _draw_regrets(right, problem, result.plain, result.robust)


def _draw_maximizer(panel: Panel, rule: str, x: float, y: float, label: str = "") -> None:
    """Draw a marker below (plain) or above (robust) its point, so that neither hides the other."""
    size, offset = (15, -8) if rule == "plain" else (12, 9)
    transform = _shift_transform(panel.axes, offset)
    panel.draw_markers(rule, x, y, label, markersize=size, transform=transform, gid=f"{rule} maximiser")


@cache_result(4)  # a new transform would make an unchanged panel redraw
def _shift_transform(axes: Axes, points: float) -> Transform:
    return offset_copy(axes.transData, axes.get_figure(root=True), y=points, units="points")


def _draw_regrets(panel: Panel, problem: Problem, *maximizers: Evaluation) -> None:
    floor, edge = problem.value_range[0], panel.theme.background
    panel.configure(title="Value and regret", xticks=[0, 1], xticklabels=["no\nattack", "under\nattack"])
    panel.configure(
        ylabel="value" + " above min f" * bool(floor), xlim=(-0.55, 1.55), ylim=(0, 1.1 * problem.span)
    )
    values = np.array([(each.value, each.worst_case) for each in maximizers]) - floor
    regrets = np.array([(each.regret, each.robust_regret) for each in maximizers])
    panel.draw_bars("plain", BAR_POSITIONS[0], 0, values[0], "plain", width=0.4, hatch="//", edgecolor=edge)
    panel.draw_bars("robust", BAR_POSITIONS[1], 0, values[1], "robust", width=0.4)
    panel.draw_bars("adversary", BAR_POSITIONS, values, values + regrets, "regret", width=0.4, alpha=0.3)
    for x, top, regret in zip(BAR_POSITIONS.flat, (values + regrets).flat, regrets.flat, strict=True):
        if len(text := problem.format_value(regret)) <= MAX_BAR_LABEL_LENGTH:
            panel.draw_text("adversary", x, top + problem.span / 100, text, ha="center", va="bottom", size=11)


def describe_region(x: float, smoothness: float) -> str:
    """Name the part of `knn.peak_and_plateau` that contains `x`."""
    f = knn.peak_and_plateau(smoothness)
    peak, plateau = f.bumps
    if f(x) == 0:
        return "in a valley"
    if abs(x - peak.center) < peak.slope_width:
        return "on the peak" if f(x) > plateau.height else "beside the peak"
    return "on the plateau" if abs(x - plateau.center) <= plateau.half_width else "beside the plateau"


def format_caption(result: RuleComparison) -> str:
    problem, probe = result.problem, result.probe

    def describe_point(point: Evaluation) -> str:
        is_default = isinstance(problem.f, knn.Landscape)
        region = f", {describe_region(point.x, problem.smoothness)}" if is_default else ""
        value, worst = map(problem.format_value, (point.value, point.worst_case))
        return f"(x = {problem.format_position(point.x)}{region}) goes from {value} to {worst}"

    if isinstance(problem.f, knn.FunctionLandscape):
        x, best = problem.f.robust_optimum(result.radius)
        ending = (
            f"The best possible is {problem.format_value(best)}, at x = {problem.format_position(x)}. "
            f"The noise has σ = {problem.noise_std:g}."
        )
    else:
        ending = f"Drag in the figure: x = {probe.x:g} goes from {probe.value:.2f} to {probe.worst_case:.2f}."
    return (
        f"Under an attack of ε = {result.radius:g}, the plain maximiser {describe_point(result.plain)}; the "
        f"robust one {describe_point(result.robust)}. {ending}"
    )


def handle_drag(pointer: Drag) -> dict[str, Any]:
    """Move a control point of a drawn function in the first panel, and otherwise the probe."""
    return drag_control_point(SHAPE, pointer) or ({"probe": pointer.x} if pointer.panel < 2 else {})


SHARED_CONTROLS = "radius", "n", "k", "smoothness", "noise_std", "shape", "seed"
CONTROLS = "probe", *SHARED_CONTROLS
VIEW = View("rules", "rules", RuleComparison, draw, format_caption, (4.5, 4.85, 3.05), handle_drag, CONTROLS)
