"""One estimate in three steps, and the cloud of the earlier estimates."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from robustviz.authoring import FloatArray, Progress, Settings, View, cache_result, cache_simulation
from robustviz.lessons import plane
from robustviz.lessons.descent_runs import format_rounded
from robustviz.plotting import Panel, round_up, use_panels
from robustviz.zeroth.function_objective import FunctionObjective
from robustviz.zeroth.gradient import create_pair, one_point, two_point
from robustviz.zeroth.objectives import pinball
from robustviz.zeroth.spheres import SPHERES

MAX_COUNT, PREVIEW_COUNT = 1000, 64  # of estimates; the second is for the first frame of a user's function
MAP_HALF_WIDTH = 1.05  # this and the next are in units of the length scale
DISTANCES = np.linspace(-0.9, 0.9, 91)
DIFFERENCE_STEP = 1e-4  # of γ, for the gradients of a user's function
PINBALL_MAP = plane.make_map(pinball(2).f, (0, 0.45), MAP_HALF_WIDTH, 0.15 * np.arange(1, 12))
CONTROLS = "size", "noise_level", "smoothing_radius", "dimension", "sphere", "calls", "seed"


class Neighborhood(NamedTuple):
    """A function near the point x."""

    f: Callable[[FloatArray], FloatArray]
    x: FloatArray
    map: plane.ContourMap
    value_range: tuple[float, float]
    distances: FloatArray = DISTANCES  # from x, at which f is drawn along a direction
    note: str = ""  # the caption's sentence on a user's function


class EstimateCloud:
    """`estimates` (d, size) from noiseless `values` (2, n) at x ± γe, and the steps of the last estimate."""

    def __init__(
        self, settings: Settings, near: Neighborhood, values: FloatArray, gradients: FloatArray
    ) -> None:
        self.settings, self.near, (self.gradient, self.smoothed_gradient) = settings, near, gradients
        radius, sphere, count = settings.smoothing_radius, SPHERES[settings.sphere], values.shape[1]
        e, noise = (each[:, :count] for each in _sample_inputs(len(near.x), settings.sphere, settings.seed))
        answers, size = values + settings.noise_level * noise, min(settings.size, count)
        if settings.calls == "two":
            estimates, self.distances = two_point(answers, e, radius, sphere), np.array([radius, -radius])
        else:
            estimates, self.distances = one_point(answers[0], e, radius, sphere), np.array([radius])
        self.estimates, self.direction = estimates[:, :size], e[:, size - 1]
        self.answers = answers[: len(self.distances), size - 1]
        self.slope = float(np.mean(self.answers / self.distances))
        self.line_values = near.f(near.x[:, None] + np.outer(self.direction, near.distances))
        # The largest coordinate for any size, so that the axes hold still.
        self.extent = float(abs(np.c_[estimates, self.gradient][:2]).max())
        errors = self.estimates - self.smoothed_gradient[:, None]
        self.mean_error = float(np.linalg.norm(errors.mean(axis=1)))
        self.rms_error = float(np.sqrt((errors**2).sum(axis=0).mean()))


def compute(settings: Settings) -> EstimateCloud:
    d, radius, objective = settings.dimension, settings.smoothing_radius, pinball(settings.dimension)
    x = np.append(0.1, np.ones(d - 1)) / np.sqrt(d)  # near a kink, so that ∇f_γ is not ∇f
    values = objective.f(
        create_pair(x[:, None], _sample_inputs(d, settings.sphere, settings.seed)[0], radius)
    )
    assert objective.smoothed_gradient
    gradients = np.array([np.full(d, d**-0.5), objective.smoothed_gradient(x, radius, settings.sphere)])
    return EstimateCloud(settings, Neighborhood(objective.f, x, PINBALL_MAP, (0.1, 1.5)), values, gradients)


def compute_function(settings: Settings, adapter: FunctionObjective) -> Iterator[Progress[EstimateCloud]]:
    """Yield results for a user's function at x0."""
    near = _inspect_function(adapter)
    for fraction, sample in _sample_function(
        adapter, settings.smoothing_radius, settings.sphere, settings.seed
    ):
        yield Progress(fraction, EstimateCloud(settings, near, *sample))


@cache_result(2)
def _sample_inputs(dimension: int, sphere: str, seed: int) -> tuple[FloatArray, FloatArray]:
    """Return the directions (d, n) and the standard normal noise (2, n) of all estimates."""
    direction_rng, noise_rng = np.random.default_rng(seed).spawn(2)
    return SPHERES[sphere].sample(direction_rng, dimension, MAX_COUNT), noise_rng.normal(size=(2, MAX_COUNT))


@cache_result(4)
def _inspect_function(adapter: FunctionObjective) -> Neighborhood:
    x, scale = adapter.x0, plane.get_length_scale(adapter, MAP_HALF_WIDTH)
    distances, directions = scale * DISTANCES, _sample_inputs(len(x), "l2", 0)[0][:, :PREVIEW_COUNT]
    values = adapter.evaluate(np.c_[x, x[:, None] + distances[-1] * directions])
    contour_map = plane.make_function_map(adapter, x, plane.project_points(x), MAP_HALF_WIDTH * scale)
    note = adapter.format_region(adapter.inspect_region(x, distances[-1]))
    return Neighborhood(adapter.evaluate, x, contour_map, (values.min(), values.max()), distances, note)


@cache_simulation
def _sample_function(
    adapter: FunctionObjective, radius: float, sphere: str, seed: int
) -> Iterator[Progress[tuple[FloatArray, FloatArray]]]:
    """Yield the values at x0 ± γe, and forward differences for ∇f and ∇f_γ."""
    x, d, step = adapter.x0[:, None], adapter.dimension, DIFFERENCE_STEP * radius
    offsets = SPHERES[sphere].sample_ball(np.random.default_rng(0), d, MAX_COUNT)
    stencil = x + step * np.eye(d, d + 1, 1)
    for count in PREVIEW_COUNT, MAX_COUNT:
        values = adapter.evaluate(create_pair(x, _sample_inputs(d, sphere, seed)[0][:, :count], radius))
        smoothed = adapter.evaluate_smoothed(stencil, radius, sphere, offsets[:, : max(1, count // d)])
        heights = np.array([adapter.evaluate(stencil), smoothed])
        yield Progress(count / MAX_COUNT, (values, (heights[:, 1:] - heights[:, :1]) / step))


@use_panels
def draw(result: EstimateCloud, map_panel: Panel, slope_panel: Panel, cloud_panel: Panel) -> None:
    settings, near, distances = result.settings, result.near, result.distances
    x, e = plane.project_points(near.x), plane.project_points(result.direction)
    map_panel.configure(title="1. Draw a direction e", xlabel="x₁", ylabel="x₂")
    plane.draw_map(map_panel, near.map)
    outline = plane.make_ball_outline(x, settings.smoothing_radius, settings.sphere)
    map_panel.draw_curve("guide", outline[0], outline[1], "sphere", linestyle="-", linewidth=1.6)
    map_panel.draw_curve("estimate", *x[:, None] + np.outer(e, [0, *distances]))
    map_panel.draw_markers("truth", x[0], x[1], "x", markersize=9)

    ends, (low, high) = near.distances[[0, -1]], near.value_range
    margin = round_up(max((high - low) / 8, 4 * settings.noise_level))
    slope_panel.configure(title="2. Measure the slope", xlabel="distance from x", ylabel="value")
    slope_panel.configure(xlim=ends, ylim=(low - margin, high + margin))
    slope_panel.draw_curve("truth", near.distances, result.line_values, "f", linewidth=1.8)
    secant = result.answers[0] + result.slope * (ends - distances[0])
    slope_panel.draw_curve("estimate", ends, secant, "measured slope", linewidth=1.8)
    for distance, answer in zip(distances, result.answers, strict=True):
        marker, label = ("^", "x + γe") if distance > 0 else ("v", "x − γe")
        map_panel.draw_markers(
            "estimate", x[0] + distance * e[0], x[1] + distance * e[1], label, marker=marker
        )
        slope_panel.draw_markers("estimate", distance, answer, marker=marker, gid="oracle's answer")
    _draw_cloud(result, cloud_panel)


def _draw_cloud(result: EstimateCloud, panel: Panel) -> None:
    limit, points = 1.05 * round_up(result.extent), plane.project_points(result.estimates)
    prefix = "≈" if result.near.note else "true"
    panel.configure(title="3. Scale it up, and average", xlabel="g₁", ylabel="g₂", aspect=1)
    panel.configure(xlim=(-limit, limit), ylim=(-limit, limit))
    panel.draw_horizontal_line("sample", 0, linewidth=0.8, zorder=0)
    panel.draw_vertical_line("sample", 0, linewidth=0.8, zorder=0)
    arrow = plane.make_arrow((0, 0), points[:, -1], limit / 10)
    panel.draw_curve("estimate", arrow[0], arrow[1], "latest g", zorder=3)
    panel.draw_points("guide", points[0], points[1], "estimates", marker="o", alpha=0.4)
    if points.shape[1] > 1:  # the mean of one would hide the arrow's head
        panel.draw_markers("estimate", points[0].mean(), points[1].mean(), "mean", markersize=12)
    gradient, smoothed = map(plane.project_points, (result.gradient, result.smoothed_gradient))
    label = rf"{prefix} $\nabla f_\gamma$"
    panel.draw_markers(
        "truth", smoothed[0], smoothed[1], label, hollow=True, markersize=17, gid="smoothed gradient"
    )
    panel.draw_markers("truth", gradient[0], gradient[1], f"{prefix} ∇f", marker="X", markersize=11, zorder=4)
    if limit > 5 and not result.near.note:  # shows the scale once the axes have zoomed out
        panel.draw_curve("truth", [2, -2, -2, 2, 2], [2, 2, -2, -2, 2], "±2 square", linewidth=1.6, zorder=3)


def format_caption(result: EstimateCloud) -> str:
    size, answers = result.estimates.shape[1], " and ".join(f"{answer:.4g}" for answer in result.answers)
    reading = ": a slope of" if len(result.answers) == 2 else ". Alone, that value stands for a slope of"
    measurement = f"The oracle answers {answers}{reading} {result.slope:.3g} along e.".replace(" -", " −")
    outcome = (
        f"A typical estimate misses the smoothed gradient by {format_rounded(result.rms_error)}, and the "
        f"mean of {size:,} by {format_rounded(result.mean_error)}."
        if size > 1
        else "The arrow is the estimate that this slope gives."
    )
    return f"{measurement} {outcome} {result.near.note}".strip()


VIEW = View("estimates", "estimates", compute, draw, format_caption, (4.12, 3.96, 4.32), controls=CONTROLS)
