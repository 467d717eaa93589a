"""The function of one variable that a kNN lesson shows: its own, a drawn one, or the user's."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robustviz import knn
from robustviz.authoring import (
    Drag,
    FloatArray,
    Progress,
    Settings,
    Shape,
    Slider,
    View,
    cache_result,
    linear_range,
)
from robustviz.plotting import Panel

CONTROL_POINTS = np.arange(21) / 20  # the positions of a drawn function's heights
GRID_SIZE = 501  # points per curve; about one per pixel of a panel
AUTO_NOISE, AUTO_NOISE_FRACTION = -1e-99, 0.1  # "auto" is this fraction of the range of f
MAGNITUDES = tuple(float(f"{digits}e{power}") for power in range(-6, 7) for digits in (1, 1.5, 2, 3, 5, 7))
QUANTILE = 0.9  # the theorems hold with probability 1 - δ, and the figures use δ = 0.1
SECONDS_PER_STEP = 0.012  # a simulation yields this often, so that the page stays responsive
MAX_DECIMALS = 4  # beyond this, captions use significant digits


@dataclass(frozen=True)
class Problem:
    """A function with its noise level, its λ, and the limits that the axes follow."""

    f: knn.Landscape | knn.InterpolatedLandscape
    noise_std: float
    smoothness: float
    domain: tuple[float, float] = (0, 1)
    value_range: tuple[float, float] = (0, 1)

    @property
    def span(self) -> float:
        """The length of `value_range`. A bound of this size is vacuous."""
        return self.value_range[1] - self.value_range[0]

    @property
    def omega(self) -> float:
        """The least ω of Assumption 2.2 under the uniform design, or infinity."""
        return self.f.omega if isinstance(self.f, knn.Landscape) else self.f.compute_omega(self.smoothness)

    @property
    def violation(self) -> str | None:
        """Why Assumption 2.2 fails, or None if it holds."""
        return None if isinstance(self.f, knn.Landscape) else self.f.describe_violation(self.smoothness)

    @property
    def is_drawn(self) -> bool:
        """Whether f is the learner's drawing."""
        return type(self.f) is knn.InterpolatedLandscape

    def create_grid(self, size: int = GRID_SIZE) -> FloatArray:
        """Return the positions at which to draw f. A tabulated function keeps its narrow features."""
        if isinstance(self.f, knn.FunctionLandscape):
            return self.f.knots
        return self.to_position(np.arange(size) / (size - 1))

    def to_position(self, fractions: ArrayLike) -> FloatArray:
        """Map 0 and 1 to the ends of `domain`."""
        return self.domain[0] + (self.domain[1] - self.domain[0]) * np.asarray(fractions)

    def to_value(self, fractions: ArrayLike) -> FloatArray:
        """Map 0 and 1 to the ends of `value_range`."""
        return self.value_range[0] + self.span * np.asarray(fractions)

    def draw_sample(self, n: int, seed: Any) -> tuple[FloatArray, FloatArray]:
        """Return n uniform positions in increasing order, and their noisy measurements."""
        fractions, noise = knn.sample(np.zeros_like, n, self.noise_std, seed)
        order = fractions.argsort()
        X = self.to_position(fractions[order])
        return X, self.f(X) + noise[order]

    def get_constants(self, theorem: str) -> dict[str, Any]:
        """Return the keywords of `knn.upper_bound` and `knn.best_k`."""
        constants = {name: getattr(self, name) for name in ("smoothness", "omega", "noise_std")}
        return {"theorem": theorem} | constants

    def format_position(self, x: float) -> str:
        """Format `x` to about a hundredth of the domain."""
        return _format_fixed(x, self.domain[1] - self.domain[0])

    def format_value(self, value: float) -> str:
        """Format `value` to about a hundredth of `span`."""
        return _format_fixed(value, self.span)


@dataclass(frozen=True)
class _NoiseSlider(Slider):
    """A slider whose "auto" position is just below 0, so that 0 still means no noise."""

    def encode(self, value: float) -> str:
        return "auto" if value == AUTO_NOISE else str(value)

    def to_python(self, value: float) -> str:
        return '"auto"' if value == AUTO_NOISE else repr(value)


# For a user's function, whose range and smoothness are unknown until it has been evaluated.
NOISE_SLIDER = _NoiseSlider(
    "noise_std",
    "σ noise",
    (AUTO_NOISE, 0.0, *MAGNITUDES),
    help="The standard deviation of the noise, in the units of f. Auto is a tenth of the range of f.",
    automatic=True,
)
SMOOTHNESS_SLIDER = Slider(
    "smoothness",
    "λ smoothness",
    (0.0, *linear_range(0.05, 1, 0.01)),
    help="The exponent in Assumption 2.2. Auto is the estimated Hölder exponent of f.",
    automatic=True,
)


def create_shape_control(initial_function: knn.Landscape) -> Shape:
    """Return the control `shape`, which starts from the heights of `initial_function`."""
    heights = initial_function(CONTROL_POINTS).round(2).tolist()
    return Shape("shape", "f your drawing", heights, "Drag the squares in the left panel.")


def draw_control_points(panel: Panel, problem: Problem) -> None:
    """Draw the handles of a drawn function; nothing for any other."""
    if problem.is_drawn:
        colors = {"markerfacecolor": panel.theme.background, "markeredgecolor": panel.theme.foreground}
        style: dict[str, Any] = colors | {"marker": "s", "ms": 9, "markeredgewidth": 2, "clip_on": False}
        panel.draw_markers("truth", CONTROL_POINTS, problem.f(CONTROL_POINTS), gid="control points", **style)


def drag_control_point(shape: Shape, pointer: Drag) -> dict[str, Any]:
    """Return the new `shape` if `pointer` is in the first panel and f is drawn, and otherwise {}."""
    heights = None if pointer.panel else pointer.settings.get("shape")
    return {"shape": shape.move_point(heights, pointer.x, pointer.y)} if heights else {}


def create_problem(settings: Settings, default_function: knn.Landscape) -> Problem:
    """Return the problem for the drawn function `settings.shape`, or for `default_function` if it is None."""
    f = default_function if settings.shape is None else _interpolate_shape(settings.shape)
    return Problem(f, settings.noise_std, f.smoothness)


def compute_limits(low: float, high: float) -> tuple[float, float]:
    """Return the range of f as axis limits, which must differ even for a constant function."""
    return low, high if high > low else low + (abs(low) or 1)


def resolve_noise_std(noise_std: float, span: float) -> float:
    """Return the value of `NOISE_SLIDER` as a number, for a function whose range has length `span`."""
    return float(f"{AUTO_NOISE_FRACTION * span:.2g}") if noise_std == AUTO_NOISE else noise_std


def bind_view(view: View, f: knn.FunctionLandscape | knn.FunctionSurface) -> View:
    """Return `view` for the user's `f`. Its `compute` also receives the surface, or else a `Problem`."""
    compute: Callable[..., Any] = view.compute

    def compute_for_function(settings: Settings) -> Iterator[Progress[Any]]:
        yield from (Progress(fraction, None) for fraction in f.evaluate_steps())
        outcome = compute(settings, f if isinstance(f, knn.FunctionSurface) else _adapt_function(settings, f))
        yield from outcome if isinstance(outcome, Iterator) else [Progress(1.0, outcome)]

    return replace(view, compute=compute_for_function)


def run_repeats(
    measure: Callable[[int], Any], repeat_count: int, summarize: Callable[..., Any] | None = None
) -> Iterator[Progress[Any]]:
    """Yield the `QUANTILE` of `measure(repeat)` over the repeats so far, or else `summarize` along axis 0."""
    rows, deadline = [], -math.inf
    for repeat in range(repeat_count):
        rows.append(measure(repeat))
        if len(rows) == repeat_count or time.perf_counter() >= deadline:
            summary = summarize(rows, axis=0) if summarize else np.quantile(rows, QUANTILE, axis=0)
            yield Progress(len(rows) / repeat_count, summary)
            deadline = time.perf_counter() + SECONDS_PER_STEP


def _adapt_function(settings: Settings, f: knn.FunctionLandscape) -> Problem:
    low, high = compute_limits(*f.value_range)
    noise_std = resolve_noise_std(settings.get("noise_std", 0.0), high - low)
    return Problem(f, noise_std, settings.smoothness or f.smoothness, f.domain, (low, high))


@cache_result()
def _interpolate_shape(heights: tuple[float, ...]) -> knn.InterpolatedLandscape:
    return knn.InterpolatedLandscape(CONTROL_POINTS, heights)


def _format_fixed(value: float, scale: float) -> str:
    decimals = max(0, 2 - round(math.log10(scale)))
    if decimals <= MAX_DECIMALS and scale < 10**MAX_DECIMALS:
        return f"{value:z.{decimals}f}".replace("-", "−")
    digit_count = 3 + int(math.log10(max(abs(value) / scale, 1)))  # more for a value far from 0
    return f"{value:z.{digit_count}g}".replace("-", "−")
