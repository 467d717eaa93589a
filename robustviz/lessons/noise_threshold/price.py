"""The cost of descent against the target accuracy, without noise and with it."""

from collections.abc import Iterator

import numpy as np

from robustviz.authoring import FloatArray, Progress, Settings, View, cache_simulation
from robustviz.lessons.descent_runs import LOG_SCALES
from robustviz.lessons.noise_threshold import measurement
from robustviz.plotting import Panel, use_panels
from robustviz.zeroth import bounds

ACCURACIES = np.array([0.14, 0.1, 0.07, 0.05])  # measured in this order, cheapest first
PREDICTED_ACCURACIES = np.geomspace(0.03, 0.2, 16)
Y_LIMITS = 2e5, 2e7, 2e10  # few, so that the axis seldom moves
CONTROLS = "noise_level", "dimension", "sphere", "seed"


class AccuracyCost:
    """`calls` at ACCURACIES, and their prediction. Each has a row without noise and a row with it."""

    def __init__(self, settings: Settings, calls: FloatArray, is_complete: bool) -> None:
        self.noise_level, self.calls, self.is_complete = settings.noise_level, calls, is_complete
        # The paper's γ is proportional to ε, and only Δ/γ matters.
        sphere, d = settings.sphere, settings.dimension
        unit_radius = bounds.smoothing_radius_for(sphere, d, 1.0)
        levels = np.array([[0], [self.noise_level]]) / PREDICTED_ACCURACIES
        self.predicted_calls = measurement.predict_calls(sphere, d, unit_radius, levels, PREDICTED_ACCURACIES)
        self.crossover = self.noise_level / bounds.threshold(sphere, d, unit_radius)  # the ε with Δ* = Δ

    @property
    def slopes(self) -> list[float]:
        """The slopes of log calls against log ε, through the targets that were reached."""
        points = [np.log([ACCURACIES, calls])[:, calls > 0] for calls in self.calls]
        return [np.polyfit(x, y, 1)[0] if len(x) > 1 else np.nan for x, y in points]


def compute(settings: Settings) -> Iterator[Progress[AccuracyCost]]:
    problem = settings.noise_level, settings.dimension, settings.sphere, settings.seed
    for fraction, calls in _measure_costs(*problem):
        yield Progress(fraction, AccuracyCost(settings, calls, fraction == 1))


@cache_simulation
def _measure_costs(noise_level: float, d: int, sphere: str, seed: int) -> Iterator[Progress[FloatArray]]:
    objective, calls = measurement.create_random_linear(d), np.full((2, len(ACCURACIES)), np.nan)
    for i, accuracy in enumerate(ACCURACIES):
        # A harder target needs more calls, so a level that has run out of calls is not measured again.
        levels = np.array([0, noise_level] if i == 0 or calls[1, i - 1] > 0 else [0])
        for fraction, cost in measurement.measure_calls(objective, accuracy, levels, sphere=sphere, rng=seed):
            calls[: len(levels), i] = cost.calls
            yield Progress((i + fraction) / len(ACCURACIES), calls.copy())


@use_panels
def draw(result: AccuracyCost, panel: Panel) -> None:
    left, right = PREDICTED_ACCURACIES[[0, -1]]
    top = next(limit for limit in Y_LIMITS if limit > result.predicted_calls.max())
    panel.configure(
        title="Beyond the threshold, the slope doubles", xlabel="ε accuracy", ylabel="calls to reach ε"
    )
    panel.configure(xticks=[left, *ACCURACIES, right], xlim=(left, right), ylim=(30, top), **LOG_SCALES)
    for row, (style, name) in enumerate([("truth", "no noise"), ("adversary", "your Δ")]):
        predicted = result.predicted_calls[row]
        panel.draw_curve(style, PREDICTED_ACCURACIES, predicted, f"{name}: predicted", linestyle="--")
        panel.draw_markers(style, ACCURACIES, result.calls[row], f"{name}: measured")
    if result.crossover > left:
        panel.draw_span("bound", left, min(result.crossover, right), "your Δ is above Δ*", alpha=0.12)


def format_caption(result: AccuracyCost) -> str:
    crossover = f"Δ = {result.noise_level:g} is above the threshold for every ε below {result.crossover:.2g}."
    if not result.is_complete:
        return f"Measuring, from the easiest target to the hardest. {crossover}"
    noiseless, noisy = (f"{slope:.1f}".replace("-", "−") for slope in result.slopes)
    noisy = "" if np.isnan(result.slopes[1]) else f", and {noisy} with it"
    count = np.isnan(result.calls[1]).sum()
    missed = (
        f" With noise, {count} of the targets took over {measurement.MAX_CALLS:,} calls." if count else ""
    )
    return f"For a random linear f, the slope is {noiseless} without noise{noisy}.{missed} {crossover}"


VIEW = View("price", "cost against ε", compute, draw, format_caption, controls=CONTROLS)
