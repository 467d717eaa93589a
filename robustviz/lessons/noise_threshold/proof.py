"""The proof of Theorem 1 for the L2 sphere, with each side of each inequality measured on the pinball."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from robustviz.authoring import FloatArray, Progress, Settings, View, cache_simulation, log_range
from robustviz.lessons.descent_runs import FIRST_FRAME_ESTIMATES, LOG_SCALES
from robustviz.lessons.noise_threshold.measurement import COORDINATE_COUNT
from robustviz.plotting import Panel, draw_proof_steps, expand_log_limits, use_panels
from robustviz.zeroth.descent import iterate_descent
from robustviz.zeroth.gradient import create_pair, two_point
from robustviz.zeroth.objectives import pinball
from robustviz.zeroth.piecewise_linear import evaluate_kink
from robustviz.zeroth.spheres import L2

LINES = (
    r"$\mathbb{E}f(\bar x) - f^*$",
    r"$\leq \mathrm{mean}_t\,\mathbb{E}f(x_t) - f^*$",
    r"$\leq \gamma M + \mathrm{mean}_t\,\mathbb{E}f_\gamma(x_t) - f_\gamma(x^*)$",
    r"$\leq \gamma M + R^2/(2\eta T) + (\eta/2)\,\mathrm{mean}_t\,\mathbb{E}\Vert g_t\Vert^2$",
    r"$\leq \gamma M + R^2/(2\eta T) + (\eta/2)(2dM^2 + d^2\Delta^2/\gamma^2)$",
    r"$\leq \varepsilon/2 + 2MR\sqrt{d/T}\quad$ if $\Delta \leq \Delta^*$",
)
# For each inequality, the title of the two curves that illustrate it, and its reason.
STEPS = (
    ("Error of the mean ≤ mean error", "Convexity: f at the average is at most the average of f."),
    ("Mean error ≤ smoothed error + γM", r"Lemma 5: $f \le f_\gamma \le f + \gamma M$."),
    (
        "Squared distance to x* ≤ its bound",
        "The estimates are unbiased, so each iteration pays for its error in squared distance to the "
        "minimiser, which cannot go below 0.",
    ),
    (
        "Mean of ‖g‖² ≤ Lemma 8",
        "Lemma 8 assumes slope M and the worst noise; the pinball is mostly shallower.",
    ),
    ("Is noise d²Δ²/γ² ≤ signal 2dM²?", "The noise term is at most the signal term when Δ ≤ Δ*."),
)
ITERATION_COUNTS = log_range(200, 5000)
CHUNK_SIZE = 256  # iterations between two results; about 10 ms
CHECKPOINT_COUNT = 60
MIN_PLOTTED_VALUE = 1e-3  # sampling error can make a small measured bound negative
TABLE_POINTS = 3 * np.linspace(-1, 1, 401) ** 3  # covers the box, and is densest at the kink
CONTROLS = "noise_level", "accuracy", "dimension", "iterations", "proof_step", "seed"


class ThresholdProof:
    """The `values` of the lines so far, and the two `curves` of the selected step at the `iterations`."""

    def __init__(self, settings: Settings, history: FloatArray, step_size: float) -> None:
        d, radius, t = settings.dimension, settings.accuracy / 2, np.arange(1, history.shape[1] + 1)
        self.step, self.iteration_count = settings.proof_step, settings.iterations
        self.noise_ratio = settings.noise_level * math.sqrt(2 * d) / settings.accuracy  # Δ/Δ*
        average_error, _, _, squared_distance, _ = history
        _, error, excess, _, moment = history.cumsum(axis=1) / t
        signal, noise = np.full((len(t), 2), [2 * d, (d * settings.noise_level / radius) ** 2]).T
        moments = np.array([moment, signal + noise, 2 * signal])
        bounds = radius + 1 / (2 * step_size * t) + step_size / 2 * moments
        lines = np.array([average_error, error, radius + excess, *bounds])
        # The bound on the squared distance before iteration t sums over the earlier iterations only.
        distance_bound = np.append(1, 1 - 2 * step_size * t * excess + step_size**2 * t * moment)[:-1]
        distances = squared_distance, distance_bound.clip(MIN_PLOTTED_VALUE)
        sides = lines[:2], lines[1:3], distances, moments[:2], (noise, signal)
        self.iterations = np.unique(np.geomspace(1, len(t), CHECKPOINT_COUNT).round().astype(int))
        self.values, self.curves = lines[:, -1], np.array(sides[self.step - 1])[:, self.iterations - 1]


def compute(settings: Settings) -> Iterator[Progress[ThresholdProof]]:
    """Run descent with M = R = 1, γ = ε/2 and η = 1/(2√(dT)), which does not depend on Δ."""
    d, count = settings.dimension, settings.iterations
    step_size = 1 / (2 * math.sqrt(d * count))
    runs = _simulate_runs(d, settings.accuracy / 2, settings.noise_level, step_size, count, settings.seed)
    for fraction, history in runs:
        yield Progress(fraction, ThresholdProof(settings, history, step_size))


@cache_simulation
def _simulate_runs(
    d: int, radius: float, noise_level: float, step_size: float, count: int, seed: int
) -> Iterator[Progress[FloatArray]]:
    """Yield rows of means over runs, for each t: f(x̄), f(x), f_γ(x) - f_γ(x*), ‖x - x*‖² and ‖g‖²."""
    objective, rng, run_count = pinball(d), np.random.default_rng(seed), COORDINATE_COUNT // d
    table = evaluate_kink(TABLE_POINTS, d, radius, "l2").smoothed
    excess_table = (table - np.interp(0, TABLE_POINTS, table)) / math.sqrt(d)  # one term of f_γ(x) - f_γ(x*)
    directions = L2.iterate_samples(rng, d, run_count)
    chunk: list[tuple[FloatArray, FloatArray]] = []

    def compute_move(x: FloatArray) -> FloatArray:
        e, noise = next(directions), rng.normal(0, noise_level, (2, run_count))
        estimate = two_point(objective.f(create_pair(x, e, radius)) + noise, e, radius, L2)
        chunk.append((x, estimate))
        return step_size * estimate

    states = iterate_descent(
        compute_move, objective.start[:, None].repeat(run_count, 1), objective.constraint
    )
    history, total = np.empty((5, 0)), np.zeros((d, 1, run_count))
    while (done := history.shape[1]) < count:
        chunk.clear()
        size = len(list(islice(states, min(CHUNK_SIZE if done else FIRST_FRAME_ESTIMATES, count - done))))
        x, estimates = np.transpose(chunk, (1, 2, 0, 3))  # each (d, iterations, runs)
        total = total[:, -1:] + x.cumsum(axis=1)
        averages = total / np.arange(done + 1, done + size + 1)[:, None]
        terms = np.interp(x, TABLE_POINTS, excess_table), x**2, estimates**2
        rows = [objective.error(averages), objective.error(x), *np.sum(terms, axis=1)]
        history = np.hstack([history, np.mean(rows, axis=2)])
        yield Progress((done + size) / count, history)


@use_panels
def draw(result: ThresholdProof, chain_panel: Panel, curve_panel: Panel) -> None:
    chain_panel.configure(title="From the measured error to Theorem 1", xlabel="value (log scale)")
    draw_proof_steps(chain_panel, LINES, result.values, result.step, (0.005, 10))
    low, high = (MIN_PLOTTED_VALUE, 2) if result.step <= 3 else (0.1, 100)
    limits = expand_log_limits(low, high, 1.2 * result.curves.max(), result.curves.min())
    curve_panel.configure(title=STEPS[result.step - 1][0], xlabel="iteration t", **LOG_SCALES)
    curve_panel.configure(xlim=(1, ITERATION_COUNTS[-1]), ylim=limits)
    curve_panel.draw_curve("estimate", result.iterations, result.curves[0], "left side", linewidth=3)
    curve_panel.draw_curve("bound", result.iterations, result.curves[1], "right side", linewidth=3)
    curve_panel.draw_band("adversary", result.iterations, *result.curves, alpha=0.12)


def format_caption(result: ThresholdProof) -> str:
    values, step, count = result.values, result.step, int(result.iterations[-1])
    reason = f"Step {step}. {STEPS[step - 1][1]}"
    if count < result.iteration_count:
        return f"{reason} Measuring: {count:,} of {result.iteration_count:,} iterations."
    summary = f"The theorem's {values[-1]:.2g} is {values[-1] / values[0]:.1f} times the measured error."
    if result.noise_ratio > 1:
        summary = f"Δ is {result.noise_ratio:.3g} times Δ*, so step 5 fails."
    return f"{reason} It goes from {values[step - 1]:.3g} to {values[step]:.3g}. {summary}"


VIEW = View("proof", "the proof", compute, draw, format_caption, (7, 5), controls=CONTROLS)
