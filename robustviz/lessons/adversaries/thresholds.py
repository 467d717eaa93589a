"""Section 4's two thresholds side by side: ε/√d for random noise, and ε²/√d for noise that depends on x."""

from collections.abc import Iterator

import numpy as np

from robustviz.authoring import (
    Drag,
    FloatArray,
    Progress,
    Settings,
    View,
    cache_simulation,
    merge_simulations,
)
from robustviz.lessons.descent_runs import LOG_SCALES, MAX_ERROR, draw_errors, simulate_descents
from robustviz.plotting import Panel, use_panels
from robustviz.zeroth import bounds, plans
from robustviz.zeroth.noise import NOISES
from robustviz.zeroth.objectives import pinball

LEVELS = np.geomspace(1e-4, 0.1, 19)
ACCURACIES = np.array([0.01, 0.12])  # both thresholds are straight lines on log axes
START_ERROR = 3  # in units of ε. The start is one unit away, so this sets the slope too.
# For each noise: its style, and the labels of its threshold and of its errors.
SERIES = {
    "gaussian": ("estimate", "random: order ε/√d", "Gaussian noise"),
    "step": ("adversary", "step: order ε²/√d", "step function"),
}
CONTROLS = "noise_level", "accuracy", "dimension", "seed"


class ThresholdComparison:
    """For each of `SERIES`: its predicted threshold, and its `errors` of shape (LEVELS, runs)."""

    def __init__(self, settings: Settings, errors: list[FloatArray], is_complete: bool) -> None:
        self.noise_level, self.accuracy = settings.noise_level, settings.accuracy
        self.errors, self.is_complete = errors, is_complete
        self.thresholds = _compute_thresholds(self.accuracy, settings.dimension)
        self.lines = np.transpose([_compute_thresholds(each, settings.dimension) for each in ACCURACIES])
        # The level up to which the mean error is at most ε; 0 if there is none.
        is_tolerated = np.maximum.accumulate(np.mean(errors, axis=2), axis=1) <= self.accuracy
        self.tolerated_levels = (LEVELS * is_tolerated).max(axis=1)


def _compute_thresholds(accuracy: float, dimension: int) -> FloatArray:
    radius = bounds.smoothing_radius_for("l2", dimension, accuracy)
    blocking = bounds.blocking_level(dimension, radius, START_ERROR * accuracy)
    return np.array([bounds.threshold("l2", dimension, radius), blocking])


@cache_simulation
def _sweep_noise_levels(noise: str, accuracy: float, d: int, seed: int) -> Iterator[Progress[FloatArray]]:
    objective = pinball(d, slope=START_ERROR * accuracy)
    plan = plans.create_practical(objective, accuracy)
    runs = simulate_descents(
        objective, plan.method, plan.rounds, seed, noise=NOISES[noise], noise_level=LEVELS
    )
    return (Progress(fraction, curves.errors[-1]) for fraction, curves in runs)


def compute(settings: Settings) -> Iterator[Progress[ThresholdComparison]]:
    sweeps = (
        _sweep_noise_levels(noise, settings.accuracy, settings.dimension, settings.seed) for noise in SERIES
    )
    for fraction, errors in merge_simulations(*sweeps):
        yield Progress(fraction, ThresholdComparison(settings, errors, fraction == 1))


@use_panels
def draw(result: ThresholdComparison, predicted: Panel, measured: Panel) -> None:
    predicted.configure(title="Predicted: the gap widens as ε shrinks", ylabel="ε accuracy")
    predicted.configure(ylim=ACCURACIES, yticks=[0.01, 0.02, 0.05, 0.1])
    measured.configure(title="Measured: the step does harm sooner", ylabel="error", ylim=(0.004, MAX_ERROR))
    for panel in predicted, measured:
        panel.configure(xlabel="Δ noise level", xlim=(3e-5, 0.15), **LOG_SCALES)
    gap = np.r_[result.lines[0], result.lines[1, ::-1]], np.r_[ACCURACIES, ACCURACIES[::-1]]
    predicted.draw_polygon("adversary", *gap, "only the step harms", alpha=0.12)
    for i, (style, threshold_label, label) in enumerate(SERIES.values()):
        predicted.draw_curve(style, result.lines[i], ACCURACIES, threshold_label, linestyle="--")
        draw_errors(measured, style, LEVELS, result.errors[i], label)
        measured.draw_vertical_line(
            style, result.thresholds[i], linestyle="--", linewidth=1.6, gid=threshold_label
        )
    predicted.draw_markers("truth", result.noise_level, result.accuracy, "your Δ and ε")
    measured.draw_horizontal_line("guide", result.accuracy, "target ε", linewidth=2)
    measured.draw_vertical_line("truth", result.noise_level, "your Δ", linewidth=1.2)


def format_caption(result: ThresholdComparison) -> str:
    random, blocking = result.thresholds
    errors = [np.interp(np.log(result.noise_level), np.log(LEVELS), e.mean(axis=1)) for e in result.errors]
    return (
        f"On a slope of {START_ERROR}ε, the predicted thresholds are {random:.2g} for random noise and "
        f"{blocking:.2g} for step-function noise, {random / blocking:.1f} times lower. "
        f"At Δ = {result.noise_level:g} the mean error {'is' if result.is_complete else 'so far is'} about "
        f"{errors[0]:.3f} with Gaussian noise and {errors[1]:.3f} with the step."
    )


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"noise_level": pointer.x} | ({"accuracy": pointer.y} if pointer.panel == 0 else {})


VIEW = View("thresholds", "two thresholds", compute, draw, format_caption, 2, handle_drag, CONTROLS)
