"""The views of Theorems 3.1 and 4.1: the fit or its maximiser on one sample, beside the loss at every k."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from robustviz.authoring import Drag, View
from robustviz.lessons.choosing_k.study import MAX_N, SHAPE, SHARED_CONTROLS, LossStudy, compute
from robustviz.lessons.problem import drag_control_point, draw_control_points
from robustviz.plotting import Panel, use_panels

LOSS_LIMITS = np.array([0.005, 20])  # as fractions of the range of f
MARGIN_STEP = 0.9  # likewise; the vertical limits move in such steps, so they rarely change
GRID_SIZE = 201
MAX_DRAWN_SAMPLES = 250  # more hide the curves


@use_panels
def draw(result: LossStudy, left: Panel, right: Panel) -> None:
    problem, fit, shows_fit = result.problem, result.fit, result.settings.theorem == "3.1"
    step_count = math.ceil((2 if shows_fit else 4) * problem.noise_std / problem.span / MARGIN_STEP)
    margin, grid = MARGIN_STEP * (step_count or 0.25), problem.create_grid(GRID_SIZE)
    ylim, values = problem.to_value([-margin if shows_fit else -0.7 * margin, 1 + margin]), problem.f(grid)
    title = "Each fit averages its k neighbours" if shows_fit else "The highest measurement overestimates f"
    left.configure(title=title, xlabel="x", ylabel="value", xlim=problem.domain, ylim=ylim)
    # The subset includes the samples that the caption describes.
    subset = np.arange(0, len(fit.X), 1 + len(fit.X) // MAX_DRAWN_SAMPLES)
    subset = np.union1d(subset, [fit.errors.argmax(), fit.maximizer_index, len(fit.X) - 1])
    X, estimates = fit.X[subset], fit.estimate[subset]
    left.draw_points("sample", X, fit.y[subset], "some samples" * shows_fit, alpha=0.6, gid="some samples")
    left.draw_curve("truth", grid, values, "true f", linewidth=1.6, zorder=4)
    draw_control_points(left, problem)
    if shows_fit:
        left.draw_curve("estimate", X, estimates, "kNN fit", zorder=3)
        if result.theory and (bound := result.theory.bound).applies:
            left.draw_band(
                "bound", grid, values - bound.value, values + bound.value, "f ± the bound", alpha=0.17
            )
        X, y = fit.X[fit.probe_neighbors], fit.y[fit.probe_neighbors]
        left.draw_span("guide", X[0], X[-1], alpha=0.15)
        left.draw_points("guide", X, y, "k neighbours", marker="o", markersize=4, alpha=0.7, zorder=2)
        average = result.settings.probe, fit.probe_average
        left.draw_markers("estimate", *average, "their average", markersize=15, clip_on=False)
    else:
        left.draw_points("estimate", X, estimates, "kNN fits of some samples", markersize=4, zorder=3)
        x, y, value = (array[fit.y.argmax()] for array in (fit.X, fit.y, fit.truth))
        left.draw_markers("adversary", x, [y, value], "highest measurement", linestyle="-", markevery=[0])
        best = fit.maximizer_index
        left.draw_markers("plain", fit.X[best], fit.truth[best], "plain maximiser", markersize=17, zorder=6)
        if problem.noise_std:
            side, offset = ("left", 0.03) if x < problem.to_position(0.8) else ("right", -0.03)
            x, y = x + offset * np.ptp(problem.domain), 0.75 * y + 0.25 * value
            left.draw_text(
                "adversary", x, y, "noise", boxed=True, size=15, weight="bold", ha=side, va="center"
            )
    _draw_losses(right, result)


def _draw_losses(panel: Panel, result: LossStudy) -> None:
    span, theory, theorem = result.problem.span, result.theory, result.settings.theorem
    limits, ylabel = span * LOSS_LIMITS, "largest error" if theorem == "3.1" else "regret"
    panel.configure(title="Variance falls with k, and bias grows", xlabel="k neighbours", ylabel=ylabel)
    panel.configure(xscale="log", yscale="log", xlim=(0.9, MAX_N), ylim=limits)
    panel.draw_horizontal_line("guide", span, linewidth=1, zorder=0)
    panel.draw_text("guide", MAX_N, 1.02 * span, "vacuous ↑", ha="right", va="bottom", zorder=0)
    if theory:
        for label, values, linewidth, linestyle in (
            ("noise term", theory.noise_terms, 1.3, ":"),
            ("bias term", theory.bias_terms, 1.3, "-."),
            (f"Theorem {theorem}", theory.noise_terms + theory.bias_terms, 2.8, "--"),
        ):
            if values.max() > limits[0]:
                panel.draw_curve("bound", theory.ks, values, label, linewidth=linewidth, linestyle=linestyle)
    if max(result.measured.values()) > limits[0]:
        panel.draw_curve("estimate", [*result.measured], [*result.measured.values()], "measured (90%)")
    if theory and theory.admissible:
        panel.draw_span("bound", theory.admissible[0], theory.admissible[-1], "admissible k", alpha=0.1)
        _draw_best_k(panel, "bound", theory.best)
    panel.draw_vertical_line("truth", result.settings.k, "your k", linewidth=1.3)
    if result.best:
        _draw_best_k(panel, "estimate", result.best)


def _draw_best_k(panel: Panel, style: str, best: Mapping[int, float]) -> None:
    """Mark the best k, with a label above the bound or below the measured curve."""
    name, side, factor = ("the bound", "bottom", 1.4) if style == "bound" else ("measured", "top", 0.72)
    panel.draw_markers(style, [*best], [*best.values()], markersize=10, gid=f"best k ({name})")
    (bottom, top), low, high = panel.axes.get_ylim(), min(best), max(best)
    x, y = math.sqrt(low * high), factor * min(best.values())
    if 2 * bottom < y < top / 2:
        text = f"best: {low}" + f" to {high}" * (high > low)
        alignment = "left" if x < 3 else "right" if x > MAX_N / 3 else "center"
        panel.draw_text(style, x, y, text, boxed=True, ha=alignment, va=side)


def _describe_bound(result: LossStudy) -> str:
    """Give the theorem's bound at the current k, or the reason that there is none."""
    name, format_value = f"Theorem {result.settings.theorem}", result.problem.format_value
    if not result.theory:
        return str(result.problem.violation)
    if not (bound := result.theory.bound).applies:
        return f"{name} {'does not cover this k' if result.theory.admissible else 'admits no k at this n'}"
    terms = f"{format_value(bound.noise_term)} noise + {format_value(bound.bias_term)} bias"
    verdict = ", which is vacuous" if bound.value >= result.problem.span else ""
    return f"{name} allows {format_value(bound.value)} ({terms}){verdict}"


def format_caption(result: LossStudy) -> str:
    settings, problem, fit = result.settings, result.problem, result.fit
    format_value = problem.format_value
    if settings.theorem == "3.1":
        error, average = map(format_value, (fit.errors.max(), fit.probe_average))
        return (
            f"With k = {settings.k} and σ = {problem.noise_std:g} this fit's largest error is {error}; "
            f"{_describe_bound(result)}. Drag in the figure: the neighbours of "
            f"x = {problem.format_position(settings.probe)} average {average}."
        )
    highest = int(fit.y.argmax())
    raw_regret, regret = map(format_value, problem.f.regret(fit.X[[highest, fit.maximizer_index]]))
    return (
        f"The highest measurement is {format_value(fit.y[highest])} where f is "
        f"{format_value(fit.truth[highest])}, a regret of {raw_regret}. With k = {settings.k} the plain "
        f"rule's regret is {regret}; {_describe_bound(result)}."
    )


def handle_drag(pointer: Drag) -> dict[str, Any]:
    """Set k in the right panel. In the left one, move a control point of a drawn function, or the probe."""
    probe = {"probe": pointer.x} if pointer.settings.theorem == "3.1" else {}
    return {"k": pointer.x} if pointer.panel else drag_control_point(SHAPE, pointer) or probe


VIEWS = (
    View("3.1", "3.1 fit", compute, draw, format_caption, 2, handle_drag, ("k", "probe", *SHARED_CONTROLS)),
    View("4.1", "4.1 maximiser", compute, draw, format_caption, 2, handle_drag, ("k", *SHARED_CONTROLS)),
)
