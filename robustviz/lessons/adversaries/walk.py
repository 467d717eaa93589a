"""One noise model along the path to the minimiser: the oracle's values, the drift, and the error of descent.

The drift is minus the mean gradient estimate, projected on the path.
"""

from collections.abc import Iterator

import numpy as np

from robustviz.authoring import Drag, FloatArray, Progress, Settings, View, merge_simulations
from robustviz.lessons.descent_runs import LOG_SCALES, MAX_ERROR, draw_errors, simulate_descents
from robustviz.plotting import Panel, round_up, use_panels
from robustviz.zeroth import FunctionObjective, bounds
from robustviz.zeroth.descent import Method
from robustviz.zeroth.gradient import clip_difference, create_pair, two_point
from robustviz.zeroth.noise import NOISES, create_step_noise
from robustviz.zeroth.objectives import compute_dot, pinball
from robustviz.zeroth.oracle import Oracle
from robustviz.zeroth.spheres import L2
from robustviz.zeroth.studies import ErrorCurves

PATH_LIMITS = -0.1, 1.3  # distances from the start; the minimiser is at 1
SLOPE = 1 / 3  # of the pinball function, from the start to the minimiser
STEP_SIZE = 0.04  # divided by d and scaled to the mean slope, so that a step seldom jumps over the γ-ball
ITERATION_COUNT, FUNCTION_ITERATION_COUNT = 6000, 2000  # a user's function costs a Python call per point
# The points on the path, the directions in one batch of estimates, and the batches.
PROFILE_SIZES, FUNCTION_PROFILE_SIZES = (201, 24, 100), (57, 4, 50)
CONTROLS = "noise_level", "position", "smoothing_radius", "dimension", "noise", "clip", "seed"


class DriftStudy:
    """A `profile` along the path, and descent's `curves` without and with the noise of `oracle`."""

    def __init__(
        self, settings: Settings, oracle: Oracle, curves: ErrorCurves, profile: FloatArray, constants: str
    ) -> None:
        objective, self.noise = oracle.objective, oracle.noise
        self.settings, self.constants = settings, constants  # of a user's function; otherwise empty
        self.path, self.f, self.noiseless_drift, self.drift = profile[:4]
        self.measured = profile[4:]  # by the first call of a pair and by the second
        self.calls, self.errors = curves.calls, curves.errors[:, 1]
        self.error, self.noiseless_errors = float(self.errors[-1].mean()), curves.errors[:, 0].mean(axis=1)
        self.answer_distance = objective.heading @ (curves.answers[-1, :, 1] - objective.start)  # first run
        # Step-function noise of this size cancels the slope of the pinball function.
        self.blocking_level = bounds.blocking_level(objective.dimension, settings.smoothing_radius, SLOPE)


def compute(settings: Settings, adapter: FunctionObjective | None = None) -> Iterator[Progress[DriftStudy]]:
    objective = adapter.normalized if adapter else pinball(settings.dimension)
    count = FUNCTION_ITERATION_COUNT if adapter else ITERATION_COUNT
    noise = create_step_noise(settings.position) if settings.noise == "step" else NOISES[settings.noise]
    level, radius = settings.noise_level, settings.smoothing_radius
    # No noiseless difference exceeds 2γM, so this limit removes only noise.
    clip = 2 * radius * objective.lipschitz if settings.clip == "on" else None
    mean_slope = max(SLOPE, float(objective.error(objective.start)))  # the start is at distance 1
    method = Method(STEP_SIZE / objective.dimension * SLOPE / mean_slope, radius, clip=clip)
    runs = simulate_descents(objective, method, count, settings.seed, noise=noise, noise_level=[0, level])
    oracle = Oracle(objective, noise, level, radius, np.random.default_rng(settings.seed))
    profiles = _simulate_profile(oracle, clip, *FUNCTION_PROFILE_SIZES if adapter else PROFILE_SIZES)
    constants = adapter.format_constants() if adapter else ""
    for fraction, (curves, profile) in merge_simulations(runs, profiles):
        yield Progress(fraction, DriftStudy(settings, oracle, curves, profile, constants))


def _simulate_profile(
    oracle: Oracle, clip: float | None, point_count: int, direction_count: int, batch_count: int
) -> Iterator[Progress[FloatArray]]:
    """Yield rows: the distance, f, the mean drift so far without and with noise, and two measurements."""
    objective, radius, d = oracle.objective, oracle.smoothing_radius, oracle.objective.dimension
    path, totals = np.linspace(*PATH_LIMITS, point_count), np.zeros((2, point_count))
    x = objective.start[:, None] + np.outer(objective.heading, path)
    f, measured = objective.f(x), oracle(x, np.zeros_like(x), L2.sample(oracle.rng, d, point_count))
    for batch in range(1, batch_count + 1):
        # All points share their directions, so the curves are smooth from the first batch.
        e, previous_e = L2.sample(oracle.rng, d, 2, 1, direction_count).swapaxes(0, 1)
        noiseless = objective.f(create_pair(x[..., None], e, radius))
        noisy = clip_difference(oracle(x[..., None], e, previous_e), clip)
        for total, values in zip(totals, (noiseless, noisy), strict=True):
            total -= compute_dot(objective.heading, two_point(values, e, radius, L2)).mean(axis=1)
        yield Progress(batch / batch_count, np.vstack([path, f, totals / batch, measured]))


@use_panels
def draw(result: DriftStudy, value_panel: Panel, drift_panel: Panel, error_panel: Panel) -> None:
    settings, path, f, is_relative = result.settings, result.path, result.f, bool(result.constants)
    # Heavy-tailed values beyond 10Δ fall outside the panel, and would otherwise flatten f.
    margin = round_up(max(0.1, min(np.abs(result.measured - f).max(), 10 * settings.noise_level)))
    ylabel = "(f − f*) ÷ MR" if is_relative else "value"
    value_panel.configure(title="What the oracle returns", ylabel=ylabel, ylim=(-margin, f.max() + margin))
    value_panel.draw_curve("truth", path, f, "true f", linewidth=1.8)
    value_panel.draw_points("adversary", path, result.measured, "measured", marker="o")
    answer, radius = np.clip(result.answer_distance, *PATH_LIMITS), settings.smoothing_radius
    value_panel.draw_markers("estimate", answer, np.interp(answer, path, f), "one run's answer")

    max_bias = 0 if result.noise.obeys_assumption_4 else SLOPE * settings.noise_level / result.blocking_level
    limit = round_up(max(2, 1 + max_bias))
    ylabel = "drift to the right" + " ÷ M" * is_relative
    drift_panel.configure(title="Descent follows the drift", ylabel=ylabel, ylim=(-limit, 0.7 * limit))
    drift_panel.draw_horizontal_line("guide", 0, linewidth=1.2, zorder=0)
    drift_panel.draw_curve("truth", path, result.noiseless_drift, "without noise", linewidth=1.8, zorder=3)
    drift_panel.draw_curve("adversary", path, result.drift, "with it", linestyle="-", linewidth=3)
    for panel, ball_label, jump_label in (value_panel, "its γ-ball", ""), (drift_panel, "", "the jump"):
        panel.configure(xlabel="distance from the start" + " ÷ R" * is_relative, xlim=PATH_LIMITS)
        panel.draw_span("guide", answer - radius, answer + radius, ball_label)
        if settings.noise == "step":
            panel.draw_vertical_line("adversary", settings.position, jump_label, linewidth=2)

    title = f"Assumption 4 {'holds' if result.noise.obeys_assumption_4 else 'is broken'}"
    count, min_error = (FUNCTION_ITERATION_COUNT, 5e-4) if is_relative else (ITERATION_COUNT, 0.005)
    error_panel.configure(title=title, xlabel="oracle calls", ylabel="error" + " ÷ MR" * is_relative)
    error_panel.configure(xlim=(10, 3 * count), ylim=(min_error, MAX_ERROR), **LOG_SCALES)
    draw_errors(error_panel, "estimate", result.calls, result.errors)
    error_panel.draw_curve("truth", result.calls, result.noiseless_errors, "without noise", linewidth=1.2)


def format_caption(result: DriftStudy) -> str:
    settings = result.settings
    if result.constants:
        explanation = result.constants
    elif result.noise.obeys_assumption_4:
        explanation = "This noise is independent of the direction, so it averages out of the drift."
    elif result.noise.name == "step":
        explanation = (
            f"On the slope, the jump should block descent once Δ exceeds {result.blocking_level:.2g}. "
            f"Yours has Δ = {settings.noise_level:g} and is at {settings.position:g}."
        )
    elif result.noise.name != "heavy_tailed":
        explanation = "This noise depends on where f is measured, so it can bias the drift."
    elif settings.clip == "on":
        explanation = (
            f"Beyond the paper: clipping each difference to ±{2 * settings.smoothing_radius:.2g} makes the "
            "variance finite, and the drift keeps its sign."
        )
    else:
        explanation = "Beyond the paper: this noise has infinite variance, so one call can undo all progress."
    return (
        f"After {result.calls[-1]:,} calls the mean error is {result.error:#.2g}, against "
        f"{result.noiseless_errors[-1]:#.2g} without noise. {explanation}"
    )


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"position": pointer.x} if pointer.panel < 2 and pointer.settings.noise == "step" else {}


VIEW = View("walk", "along the path", compute, draw, format_caption, (4.15, 4.15, 4.1), handle_drag, CONTROLS)
