"""One descent on a map, the error against oracle calls, and the final error against the noise level."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from robustviz.authoring import Drag, Progress, Settings, View, cache_result, cache_simulation, log_range
from robustviz.lessons import plane
from robustviz.lessons.descent_runs import (
    LOG_SCALES,
    MAX_ERROR,
    draw_errors,
    format_rounded,
    simulate_descents,
)
from robustviz.plotting import Panel, use_panels
from robustviz.zeroth import bounds, plans
from robustviz.zeroth.function_objective import FunctionObjective
from robustviz.zeroth.objectives import Objective, pinball
from robustviz.zeroth.studies import ErrorCurves

# All positions of the Δ slider are simulated at once, so that moving it is free, unless that is slow.
NOISE_LEVELS = log_range(0.002, 1.0)
MAX_FULL_SWEEP_DIMENSION = 5
COARSE_NOISE_LEVELS, FUNCTION_NOISE_LEVELS = NOISE_LEVELS[::8], (0.002, 0.01, 0.03, 0.1, 1.0)
MIN_ERROR = 0.0007  # the bottom of the error axes
CALL_LIMITS = 3_000, 30_000, 150_000  # few, so that the axis seldom moves
# A map's centre as a fraction of the way from the minimiser to the start, and its half-width in units of
# the largest coordinate of that distance.
CLOSE_UP, WHOLE_BOX = (0.4, 1.1), (1.0, 2.1)

# An Objective is hashed by identity, so the cache of simulations needs the same object each time.
_get_pinball, _simulate_descents = cache_result(64)(pinball), cache_simulation(simulate_descents)


class DescentSweep:
    """Descent at the increasing noise `levels`, which start at 0 and include the selected one."""

    def __init__(
        self,
        settings: Settings,
        adapter: FunctionObjective | None,
        plan: plans.Plan,
        levels: tuple[float, ...],
        curves: ErrorCurves,
    ) -> None:
        objective = adapter.normalized if adapter else _get_pinball(settings.dimension)
        d, radius, sphere = objective.dimension, settings.smoothing_radius, settings.sphere
        self.noise_level, self.accuracy = settings.noise_level, settings.accuracy
        self.plan, self.levels, self.curves, self.is_relative = plan, levels, curves, bool(adapter)
        index = levels.index(self.noise_level)
        self.errors, self.noiseless_errors = curves.errors[:, index], curves.errors[:, 0].mean(axis=1)
        self.error, self.threshold = float(self.errors[-1].mean()), bounds.threshold(sphere, d, radius)
        # The map is in a user's own coordinates, or scales the pinball so that it starts at (-1, -1).
        if adapter:
            minimizer, scale = adapter.constants.minimizer, adapter.constants.distance
            prefix = "x0 already meets ε. " if objective.error(objective.start) <= self.accuracy else ""
            self.bias_floor, self.note = math.nan, prefix + adapter.format_constants()
        else:
            minimizer, scale = objective.minimizer, math.sqrt(d)
            self.bias_floor = radius * _find_unit_bias_floor(objective, sphere)
            self.note = f"The bias floor is {self.bias_floor:.2g}. Bands run from the best run to the worst."
        self.minimizer = plane.project_points(minimizer)
        self.iterates, self.averages = (
            self.minimizer[:, None] + scale * plane.project_points(np.c_[objective.start, path[..., index].T])
            for path in (curves.iterates, curves.answers)
        )
        self.ball = plane.make_ball_outline(self.averages[:, -1], scale * radius, sphere)
        self.map, points = _make_map(adapter, *CLOSE_UP), np.hstack([self.iterates, self.ball]).T
        if (points != points.clip(*self.map.limits.T)).any():
            self.map = _make_map(adapter, *WHOLE_BOX)


def compute(settings: Settings, adapter: FunctionObjective | None = None) -> Iterator[Progress[DescentSweep]]:
    objective = adapter.normalized if adapter else _get_pinball(settings.dimension)
    sweep = NOISE_LEVELS if objective.dimension <= MAX_FULL_SWEEP_DIMENSION else COARSE_NOISE_LEVELS
    levels = tuple(sorted({0.0, settings.noise_level, *(FUNCTION_NOISE_LEVELS if adapter else sweep)}))
    accelerated = settings.method == "accelerated"
    plan = plans.create_practical(
        objective, settings.accuracy, sphere=settings.sphere, accelerated=accelerated
    )
    method = replace(plan.method, smoothing_radius=settings.smoothing_radius)
    for fraction, curves in _simulate_descents(
        objective, method, plan.rounds, settings.seed, noise_level=levels
    ):
        yield Progress(fraction, DescentSweep(settings, adapter, plan, levels, curves))


@cache_result(64)
def _find_unit_bias_floor(objective: Objective, sphere: str) -> float:
    """Return the pinball's error at the minimiser of f_γ for γ = 1, which lies on the diagonal."""
    diagonal = np.outer(np.ones(objective.dimension), -np.geomspace(0.5, 0.01, 24))
    assert objective.smoothed_gradient
    root = np.interp(0, objective.smoothed_gradient(diagonal, 1.0, sphere)[0], diagonal[0])
    return float(objective.error(np.full(objective.dimension, root)))


@cache_result(4)
def _make_map(adapter: FunctionObjective | None, fraction: float, half_width: float) -> plane.ContourMap:
    if not adapter:
        return plane.make_map(pinball(2).f, (-fraction, -fraction), half_width, np.arange(1, 13) / 8)
    minimizer = adapter.constants.minimizer
    center = plane.project_points(minimizer + fraction * (adapter.x0 - minimizer))
    return plane.make_function_map(adapter, minimizer, center, half_width * abs(adapter.x0 - minimizer).max())


@use_panels
def draw(result: DescentSweep, map_panel: Panel, call_panel: Panel, noise_panel: Panel) -> None:
    _draw_run(result, map_panel)
    calls, unit = result.curves.calls, " ÷ MR" if result.is_relative else ""
    for panel in call_panel, noise_panel:
        panel.configure(ylabel=f"error{unit}", ylim=(MIN_ERROR, MAX_ERROR), **LOG_SCALES)
        panel.draw_horizontal_line("guide", result.accuracy, "target ε", linewidth=2)
    max_calls = next((limit for limit in CALL_LIMITS if limit >= result.plan.calls), result.plan.calls)
    call_panel.configure(title="Does the error get below ε?", xlabel="oracle calls", xlim=(2, max_calls))
    draw_errors(call_panel, "estimate", calls, result.errors)
    call_panel.draw_curve("truth", calls, result.noiseless_errors, "without noise", linewidth=1.2)
    call_panel.draw_horizontal_line("truth", result.bias_floor, "bias floor", linewidth=1.4, linestyle="-.")

    limits = NOISE_LEVELS[0] / 1.3, NOISE_LEVELS[-1] * 1.3
    noise_panel.configure(title="Low noise changes little", xlabel=f"Δ{unit or ' noise level'}", xlim=limits)
    draw_errors(noise_panel, "estimate", result.levels[1:], result.curves.errors[-1, 1:], "final error")
    noise_panel.draw_markers("adversary", result.noise_level, result.error, "your Δ")
    noise_panel.draw_vertical_line("bound", result.threshold, "threshold Δ*")


def _draw_run(result: DescentSweep, panel: Panel) -> None:
    unit = "" if result.is_relative else " × √d"
    panel.configure(title="One run, from its start", xlabel=f"x₁{unit}", ylabel=f"x₂{unit}")
    plane.draw_map(panel, result.map)
    iterates, averages, (x, y) = result.iterates, result.averages, result.minimizer
    panel.draw_points("guide", iterates[0], iterates[1], "iterates", marker="o", markersize=4.5, alpha=0.6)
    panel.draw_curve("estimate", averages[0], averages[1], "their average", zorder=4)
    panel.draw_polygon("guide", result.ball[0], result.ball[1], "γ-ball", alpha=0.3, zorder=2)
    panel.draw_markers("truth", iterates[0, 0], iterates[1, 0], "start", marker="s", markersize=9)
    panel.draw_markers("truth", x, y, "minimiser", marker="*", markersize=17, zorder=3)


def format_caption(result: DescentSweep) -> str:
    count, error = result.curves.iterations[-1], f"the mean error is {result.error:.2g}"
    progress = (
        f"So far, {count:,} of {result.plan.rounds:,} iterations: {error}."
        if count < result.plan.rounds
        else f"After {result.plan.calls:,} calls in {count:,} iterations {error}, which "
        f"{'meets' if result.error <= result.accuracy else 'misses'} ε = {result.accuracy:g}."
    )
    ratio = format_rounded(result.noise_level / result.threshold)
    return f"{progress} The noise is {ratio} times the threshold Δ* = {result.threshold:.2g}. {result.note}"


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"noise_level": pointer.x} if pointer.panel == 2 else {}


VIEW = View("convergence", "descent", compute, draw, format_caption, (4.12, 4.2, 4.08), handle_drag)
