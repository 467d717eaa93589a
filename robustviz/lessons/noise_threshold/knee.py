"""The cost of descent against the noise level: measured and predicted, then rescaled."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from robustviz.authoring import (
    FloatArray,
    Progress,
    Settings,
    View,
    cache_result,
    cache_simulation,
    merge_simulations,
)
from robustviz.lessons.descent_runs import LOG_SCALES, format_rounded
from robustviz.lessons.noise_threshold import measurement
from robustviz.lessons.plane import join_polylines
from robustviz.plotting import Panel, expand_log_limits, use_panels
from robustviz.zeroth import bounds
from robustviz.zeroth.function_objective import FunctionObjective
from robustviz.zeroth.objectives import Objective, create_smooth, pinball
from robustviz.zeroth.studies import Cost

LABEL_SPACING, LABEL_WIDTH = 1.8, 7  # factors on the logarithmic axes
MIN_CALLS = 10  # the bottom of the axis
CONTROLS = "noise_level", "accuracy", "dimension", "smoothing_factor", "objective", "sphere", "seed"


class ObjectiveFamily(NamedTuple):
    """A kind of objective, with the problems and the noise levels at which its cost is measured."""

    label: str
    create_objective: Callable[[int], Objective]
    references: tuple[tuple[int, float], ...]  # the (d, ε) that are always drawn
    levels: tuple[float, float, int]  # the arguments of `geomspace`, in units of the threshold


FAMILIES = {
    "linear": ObjectiveFamily(
        "random linear", measurement.create_random_linear, ((2, 0.1), (4, 0.1), (2, 0.05)), (0.2, 1.5, 5)
    ),
    "kinked": ObjectiveFamily("pinball", pinball, ((2, 0.1), (8, 0.1), (2, 0.04)), (0.07, 1.4, 7)),
    "smooth_random": ObjectiveFamily(
        "quadratic + random linear",
        partial(create_smooth, stochastic=True),
        ((2, 0.04), (4, 0.04), (2, 0.01)),
        (0.11, 2.2, 7),
    ),
    "smooth": ObjectiveFamily("quadratic", create_smooth, ((2, 0.04), (8, 0.04), (2, 0.004)), (0.03, 0.6, 7)),
}


class KneeCurve(NamedTuple):
    """The measured `cost` of one problem, and its prediction."""

    label: str
    unit: float  # of Δ
    unit_label: str
    threshold: float
    predict_calls: Callable[[Any], FloatArray]  # from Δ
    cost: Cost


class KneeComparison:
    """The curves of several problems. The learner's comes first."""

    def __init__(self, noise_level: float, curves: list[KneeCurve], is_complete: bool, note: str) -> None:
        self.noise_level, self.curves, self.own = noise_level, curves, curves[0]
        self.is_complete, self.note = is_complete, note  # the caption's sentence on a user's function
        self.knee_ratios = np.array([curve.cost.knee / curve.threshold for curve in curves])


def compute(
    settings: Settings, adapter: FunctionObjective | None = None
) -> Iterator[Progress[KneeComparison]]:
    """Yield the learner's curve beside references: for a user's function, those of the random linear one."""
    family, note = (
        FAMILIES[settings.get("objective", "linear")],
        adapter.format_constants() if adapter else "",
    )
    own = (_create_function_family(adapter), adapter.dimension) if adapter else (family, settings.dimension)
    problems = [(*own, settings.accuracy, settings.smoothing_factor)]
    problems += [(family, d, accuracy, 1.0) for d, accuracy in family.references]
    simulations = (_measure_curve(settings.sphere, settings.seed, *problem) for problem in problems)
    for fraction, curves in merge_simulations(*simulations):
        yield Progress(fraction, KneeComparison(settings.noise_level, curves, fraction == 1, note))


@cache_result(4)
def _create_function_family(adapter: FunctionObjective) -> ObjectiveFamily:
    """Return the family of a user's function: few levels, over a range that suits an early knee too."""
    return ObjectiveFamily("your function", lambda _dimension: adapter.normalized, (), (0.06, 1.5, 5))


@cache_simulation
def _measure_curve(
    sphere: str, seed: int, family: ObjectiveFamily, d: int, accuracy: float, radius_factor: float
) -> Iterator[Progress[KneeCurve]]:
    objective = family.create_objective(d)
    radius = radius_factor * bounds.smoothing_radius_for(sphere, d, accuracy, curvature=objective.curvature)
    threshold = bounds.threshold(sphere, d, radius)
    levels = threshold * np.append(0, np.geomspace(*family.levels))
    unit = (math.sqrt(accuracy / d), "√(ε/d)") if objective.curvature else (accuracy / math.sqrt(d), "ε/√d")
    predict = partial(measurement.predict_calls, sphere, d, radius, accuracy=accuracy)
    options = {"sphere": sphere, "smoothing_radius": radius, "rng": seed}
    for fraction, cost in measurement.measure_calls(objective, accuracy, levels, **options):
        yield Progress(fraction, KneeCurve(f"d={d}, ε={accuracy}", *unit, threshold, predict, cost))


@use_panels
def draw(result: KneeComparison, call_panel: Panel, ratio_panel: Panel) -> None:
    own, references = result.own, result.curves[1:]
    levels = np.hstack([curve.cost.noise_levels[1:] for curve in result.curves])
    xlim = expand_log_limits(5e-4, 0.5, levels, [LABEL_WIDTH * c.cost.noise_levels[-1] for c in references])
    ylim = expand_log_limits(MIN_CALLS, 2 * measurement.MAX_CALLS, 2 * own.predict_calls(0))
    xlabel = "Δ ÷ MR" if result.note else "Δ noise level"
    call_panel.configure(title="Each problem has its own knee", xlabel=xlabel, ylabel="calls to reach ε")
    call_panel.configure(xlim=xlim, ylim=expand_log_limits(*ylim, *(c.cost.calls for c in result.curves)))
    names = ("your function", "random linear f") if result.note else ("your d and ε", "other problems")
    labels = (*names, "predicted at slope M", "knee: cost doubled", "")
    _draw_curves(result, call_panel, np.ones((len(result.curves), 2)), 1, labels)
    unfinished = own.cost.noise_levels[1:][np.isnan(own.cost.calls[1:])]
    spent = max(own.cost.spent, MIN_CALLS)
    call_panel.draw_markers("estimate", unfinished, spent, "not yet at ε", marker="^", alpha=0.5)
    height = math.inf  # from the top down, each label is clear of the previous one
    for curve in sorted((c for c in references if c.cost.calls[-1] > 0), key=lambda c: -c.cost.calls[-1]):
        level, height = 1.15 * curve.cost.noise_levels[-1], min(curve.cost.calls[-1], height / LABEL_SPACING)
        call_panel.draw_text("guide", level, height, curve.label, boxed=True, va="center")

    scales = np.array([[curve.unit, curve.cost.calls[0]] for curve in result.curves])
    levels, ratios = np.hstack(_rescale_curves(result, scales))
    unit = own.unit_label
    ratio_panel.configure(title=f"The same curves in units of {unit}", xlabel=f"Δ in units of {unit}")
    ratio_panel.configure(xlim=expand_log_limits(0.02, 5, levels), ylabel="calls ÷ noiseless calls")
    ratio_panel.configure(ylim=expand_log_limits(0.7, 20, 1.1 * ratios))
    labels = "", "", "predicted: 1 + (Δ/Δ*)²", "", "your Δ"
    _draw_curves(result, ratio_panel, scales, own.predict_calls(0), labels)


def _rescale_curves(result: KneeComparison, scales: FloatArray) -> list[FloatArray]:
    """Return each curve's (Δ, calls) with Δ > 0, divided by its row of `scales`."""
    points = [np.array([curve.cost.noise_levels[1:], curve.cost.calls[1:]]) for curve in result.curves]
    return [each / scale[:, None] for each, scale in zip(points, scales, strict=True)]


def _draw_curves(
    result: KneeComparison, panel: Panel, scales: FloatArray, prediction_scale: Any, labels: Sequence[str]
) -> None:
    """Draw the lines that both panels have, with one of `labels` each."""
    own, *references = _rescale_curves(result, scales)
    others = join_polylines(references)
    knees = np.array([[curve.cost.knee, 2 * curve.cost.calls[0]] for curve in result.curves]) / scales
    levels, unit = np.geomspace(*panel.axes.get_xlim(), 50), scales[0, 0]
    predicted = result.own.predict_calls(unit * levels) / prediction_scale
    bold: dict[str, Any] = {"marker": "o", "markersize": 8, "linewidth": 3, "zorder": 4}
    faint: dict[str, Any] = {"marker": "o", "markersize": 4, "linewidth": 1.3, "linestyle": "-", "zorder": 1}
    panel.configure(**LOG_SCALES)
    panel.draw_curve("estimate", own[0], own[1], labels[0], gid="your problem", **bold)
    panel.draw_curve("guide", others[0], others[1], labels[1], gid="other problems", **faint)
    panel.draw_curve("bound", levels, predicted, labels[2], linewidth=3, zorder=3, gid="predicted")
    panel.draw_markers("truth", knees[:, 0], knees[:, 1], labels[3], hollow=True, gid="knee")
    panel.draw_vertical_line("adversary", result.noise_level / unit, labels[4], linewidth=2, gid="your Δ")


def format_caption(result: KneeComparison) -> str:
    cost, prediction = result.own.cost, f"Δ* = {result.own.threshold:.2g}"
    if not result.is_complete:
        text = f"Measuring: {cost.spent:,} calls so far. The predicted knee is {prediction}."
    elif cost.calls[0] <= 2:
        text = "One iteration already meets the target, so there is no cost to compare. Lower ε."
    elif math.isnan(cost.knee):
        reason = (
            f"runs stop at {cost.spent:,} calls" if np.isnan(cost.calls[-1]) else "the cost never doubles"
        )
        text = f"No knee was found at these levels, because {reason}. The prediction is {prediction}."
    else:
        # Between two measured levels, the cost is linear in Δ².
        calls = np.interp(result.noise_level**2, cost.noise_levels**2, cost.calls, right=np.nan)
        selected = "" if np.isnan(calls) else f" and {format_rounded(calls)} at your Δ"
        text = (
            f"It takes {format_rounded(cost.calls[0])} calls without noise (predicted: "
            f"{format_rounded(float(result.own.predict_calls(0)))}){selected}. The knee is at "
            f"Δ = {cost.knee:.2g}, which is {result.knee_ratios[0]:.2f} times the predicted {prediction}."
        )
    return f"{text} {result.note}".strip()


VIEW = View("knee", "the knee", compute, draw, format_caption, 2, controls=CONTROLS)
