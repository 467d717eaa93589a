"""Descent for live figures: an immediate first frame, error bands, and a user's own function."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from robustviz.authoring import Choice, FloatArray, Lesson, Progress, Settings, View
from robustviz.plotting import Panel
from robustviz.zeroth.descent import Method
from robustviz.zeroth.function_objective import FunctionObjective
from robustviz.zeroth.objectives import Objective
from robustviz.zeroth.studies import ErrorCurves, error_curves, final

RUN_COUNT = 12
FUNCTION_RUN_COUNT = 4  # a user's function costs a Python call per point
FIRST_FRAME_ESTIMATES = 32  # a count instead of a time limit, so that frames do not jitter during a drag
MAX_ERROR = 1.3  # the top of an error axis; the built-in problems start at 1/3
LOG_SCALES = {"xscale": "log", "yscale": "log"}
RELATIVE_LABELS = {"noise_level": "Δ ÷ MR", "smoothing_radius": "γ ÷ R", "accuracy": "ε ÷ MR"}

NOISE_HELP = "The standard deviation of the oracle's error."
RADIUS_HELP = "How far from the current point the two calls are made."
SPHERE = Choice("sphere", "sphere", {"l1": "L1", "l2": "L2"}, "l2", "Where the random directions come from.")


def simulate_descents(
    objective: Objective, method: Method, iteration_count: int, seed: int, **options: Any
) -> Iterator[Progress[ErrorCurves]]:
    """Yield the error curves of several descents: the first few iterations, then longer and longer."""
    run_count = FUNCTION_RUN_COUNT if objective.name == "function" else RUN_COUNT
    options |= {"seeds": run_count, "rng": seed}
    estimate_count = FIRST_FRAME_ESTIMATES * run_count // RUN_COUNT
    first_length = min(iteration_count - 1, max(1, estimate_count // method.batch))
    first_curves = final(error_curves(objective, method, first_length, checkpoints=16, **options))
    yield Progress(first_length / iteration_count, first_curves)
    for curves in error_curves(objective, method, iteration_count, checkpoints=100, **options):
        if curves.iterations[-1] > first_length:
            yield Progress(curves.progress, curves)


def draw_errors(panel: Panel, style: str, x: ArrayLike, errors: FloatArray, label: str = "") -> None:
    """Draw the mean and the range over runs of `errors`, which has shape (len(x), runs)."""
    label = label or f"mean of {errors.shape[1]} runs"
    panel.draw_band(style, x, errors.min(axis=1), errors.max(axis=1), gid=f"{label}, range of runs")
    panel.draw_curve(style, x, errors.mean(axis=1), label, linestyle="-", zorder=3)


def format_rounded(value: float) -> str:
    """Format `value` with two significant digits, which is all that a few runs can measure.

    >>> format_rounded(3852), format_rounded(0.0612), format_rounded(4.26e6)
    ('3,900', '0.061', '4,300,000')
    """
    return f"{float(f'{value:.2g}'):,.10g}"


def bind_view(view: View, adapter: FunctionObjective, simulate: Callable[..., Iterator[Any]]) -> View:
    """Return `view` with the results of `simulate(settings, adapter)`, and progress while f is slow."""

    def compute(settings: Settings) -> Iterator[Progress[Any]]:
        fraction = 0.0
        for step in adapter.run(simulate(settings, adapter)):
            fraction, result = step or (fraction, None)
            yield Progress(fraction, result)
            if fraction == 1:
                return

    return replace(view, compute=compute)


def create_relative_lesson(lesson: Lesson, function: Callable[[Any], Any], /, **options: Any) -> Lesson:
    """Return the first view of `lesson` for a user's function, in the units of its normalised objective."""
    view = bind_view(lesson.views[0], FunctionObjective(function, **options), lesson.views[0].compute)
    controls = [
        replace(c, label=RELATIVE_LABELS[c.name]) for c in lesson.controls if c.name in RELATIVE_LABELS
    ]
    summary = "Descent on your function. R is the distance to its minimiser, and M its steepest slope."
    return lesson.derive([view], *controls, omit=("dimension", "objective"), summary=summary)
