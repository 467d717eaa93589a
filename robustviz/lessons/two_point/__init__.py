"""Two values of f give an unbiased estimate of the smoothed gradient, with a large variance."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from robustviz.authoring import Choice, Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons import plane
from robustviz.lessons.descent_runs import NOISE_HELP, RADIUS_HELP, SPHERE, bind_view
from robustviz.lessons.two_point import estimates, moments
from robustviz.zeroth.function_objective import FunctionObjective

SIZE = Slider("size", "estimates", log_range(1, estimates.MAX_COUNT), help="How many estimates are averaged.")
NOISE_LEVEL = Slider("noise_level", "Δ noise level", linear_range(0, 0.25, 0.005), 0.02, NOISE_HELP)
RADIUS = Slider("smoothing_radius", "γ smoothing", linear_range(0.02, 0.7, 0.01), 0.6, RADIUS_HELP)


def create_function_lesson(function: Callable[[Any], Any], **options: Any) -> Lesson:
    """Return the estimates view of a user's function at `x0`."""
    adapter = FunctionObjective(function, **options)
    return LESSON.derive(
        [bind_view(estimates.VIEW, adapter, estimates.compute_function)],
        replace(SIZE, default=100),
        replace(NOISE_LEVEL, values=(0.0, *log_range(0.001, 100.0))),  # the units of f are unknown
        RADIUS.rescale(plane.get_length_scale(adapter, estimates.MAP_HALF_WIDTH)),
        omit=["dimension"],
        summary="Gradient estimates of your function at x0, shown by their first two coordinates.",
    )


def _is_unbiased(result: estimates.EstimateCloud) -> bool:
    """Return whether the mean is within three standard errors of ∇f_γ."""
    return result.mean_error < 3 * result.rms_error / np.sqrt(result.estimates.shape[1])


LESSON: Lesson = Lesson(
    name="two_point",
    title="Two-point gradients",
    summary="Two noisy values give a rough estimate of the gradient, which is right on average.",
    controls=(
        SIZE,
        NOISE_LEVEL,
        RADIUS,
        Slider("dimension", "d dimension", range(2, 51), help="The maps show the first two coordinates."),
        SPHERE,
        Choice(
            "calls", "calls", ("two", "one"), help="The two-point estimate, or Section 4's one-point one."
        ),
        Choice(
            "p",
            "norm",
            {"2": "p = 2", "1": "p = 1"},
            help="For p = 2 a gradient's size is its length, and for p = 1 its largest entry.",
        ),
        Seed(),
    ),
    views=(estimates.VIEW, moments.VIEW),
    from_function=create_function_lesson,
    presets=(
        Preset(
            "one",
            "Just one",
            "One estimate lies along its random direction e, wherever the true gradient points.",
            claim=lambda result: abs(np.linalg.det([result.estimates[:, 0], result.direction])) < 1e-9,
        ),
        Preset(
            "cloud",
            "A thousand",
            "The estimates have a large variance. Their mean is the gradient of the smoothed function, not "
            "that of f.",
            {"size": 1000},
            lambda result: (
                _is_unbiased(result)
                and np.linalg.norm(result.estimates.mean(axis=1) - result.gradient) > 4 * result.mean_error
            ),
        ),
        Preset(
            "close",
            "Too close",
            "Calls close together magnify the noise by 1/γ. The cloud grows, but stays centred on the "
            "gradient.",
            {"size": 1000, "noise_level": 0.1, "smoothing_radius": 0.03},
            lambda result: _is_unbiased(result) and result.rms_error > 4,
        ),
        Preset(
            "one_point",
            "One call",
            "One call is unbiased too. But the value of f acts as noise, even when the oracle is exact.",
            {"size": 1000, "noise_level": 0.0, "smoothing_radius": 0.1, "calls": "one"},
            lambda result: _is_unbiased(result) and result.rms_error > 10,
        ),
        Preset(
            "moments",
            "Signal and noise",
            "The signal grows as d and the noise as d². Here they cross at d = 8, and beyond it the noise is "
            "the larger.",
            {"view": "moments", "noise_level": 0.1, "smoothing_radius": 0.2, "dimension": 8},
            lambda result: (
                np.allclose(result.exact, [moments.DIMENSIONS, moments.DIMENSIONS**2 / 8])
                and np.allclose(result.measured[:, -1], 8, rtol=0.1)
            ),
        ),
    ),
    questions=(
        Question(
            "Each estimate lies along its own random direction. Where does the mean of 1,000 of them land?",
            {
                "Near zero": "The directions do cancel, but each is multiplied by its slope. A downhill "
                "direction has a negative slope, which turns its estimate uphill.",
                "On the gradient of f": "The calls are γ away from x, and some lie across the kink. They "
                "depend on the whole ball, and not on its centre.",
                "On the smoothed gradient": "Moving the ball gains volume on one side and loses it on the "
                "other. The two calls sample exactly that exchange.",
            },
            "On the smoothed gradient",
            "cloud",
        ),
        Question(
            "In calculus, closer points give a better slope. With noise Δ = 0.1, what does shrinking γ "
            "to 0.03 do to the cloud?",
            {
                "It shrinks": "The true difference between the two values shrinks with γ, but the noise in "
                "them does not. Dividing by γ magnifies it.",
                "It grows": "The noise is divided by γ. The centre stays right, but it takes far more "
                "estimates to find it.",
                "It drifts off target": "The noise is independent of the direction, so it acts in every "
                "direction alike. It adds variance and no bias.",
            },
            "It grows",
            "close",
        ),
    ),
)
