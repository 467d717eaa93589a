"""Averaging over a ball removes the kinks of a convex function, at the cost of a bias."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from robustviz.authoring import Choice, Lesson, Preset, Question, Slider, linear_range, log_range
from robustviz.lessons.descent_runs import bind_view
from robustviz.lessons.smoothing import bias, contours, curve
from robustviz.lessons.smoothing.section import MAX_RADIUS, locate_section
from robustviz.zeroth.function_objective import FunctionObjective

RADIUS = Slider(
    "smoothing_radius", "γ smoothing", linear_range(0.02, MAX_RADIUS, 0.01), 0.5, "The ball's radius."
)
CENTER = Slider("x", "x₁ ball's centre", linear_range(-0.6, 0.6, 0.02), 0.1, "You can also drag the ball.")


def create_function_lesson(function: Callable[[Any], Any], x0: Any = 0.0, **options: Any) -> Lesson:
    """Return the curve view of a user's function, along the first coordinate through `x0`."""
    adapter = FunctionObjective(function, x0, **options)
    center, scale = locate_section(adapter)
    position = replace(CENTER, values=linear_range(-1.2, 1.2, 0.02), default=0.0).rescale(scale, center)
    views = [bind_view(curve.VIEW, adapter, curve.compute_function)]
    summary = "Your function and its average over a ball, along the first coordinate."
    return LESSON.derive(views, RADIUS.rescale(scale), position, omit=("dimension", "shape"), summary=summary)


LESSON: Lesson = Lesson(
    name="smoothing",
    title="Smoothing a kink",
    summary="Average a function over a ball and its kinks are gone. What does that cost?",
    controls=(
        RADIUS,
        CENTER,
        Slider("y", "x₂ ball's centre", CENTER.values, 0.4, CENTER.help),
        Slider("dimension", "d dimension", range(1, 51), help="The dimension of the ball."),
        Slider("curvature", "L curvature", log_range(0.1, 2.0), 1.0, "The quadratic is L‖x‖²/2."),
        Choice("sphere", "ball", {"l1": "L1", "l2": "L2"}, "l2", "An L1 ball is a diamond; L2 is round."),
        curve.SHAPE,
    ),
    views=(curve.VIEW, contours.VIEW, bias.VIEW),
    from_function=create_function_lesson,
    presets=(
        Preset(
            "kink",
            "A kink",
            "The average never dips below f, and equals it wherever the ball misses the kink.",
            claim=lambda result: np.array_equal(np.sign(result.biases), abs(result.section.x) < 0.5),
        ),
        Preset(
            "many_dimensions",
            "25 dimensions",
            "Most of the ball now lies near its middle. The same γ smooths less: the slope turns four times "
            "as fast.",
            {"dimension": 25},
            lambda result: (
                round(result.max_curvature / LESSON.compute_result(LESSON.settings()).max_curvature) == 4
            ),
        ),
        Preset(
            "drawn",
            "Draw",
            "Drag the control points. Where f is not convex, the average dips below it; the other bounds "
            "still hold.",
            {"shape": (0.9, 0.6, 0.3, 0.3, 0.6, 0.3, 0.0, 0.3, 0.6), "smoothing_radius": 0.3},
            lambda result: (
                result.biases.min() < 0 < result.biases.max() <= result.bias_bound
                and result.max_curvature <= result.curvature_bound * (1 + 1e-6)
            ),
        ),
        Preset(
            "map",
            "On a map",
            "The corners become arcs, and the lowest point slides towards the shallow side.",
            {"view": "map"},
            lambda result: (result.minimizer < -0.15).all(),
        ),
        Preset(
            "bowl",
            "No kink",
            "Half the radius leaves half the bias at a kink, but only a quarter on a quadratic.",
            {"view": "bias", "dimension": 4},
            lambda result: (
                np.isclose(result.quadratic_bias, 1 / 3) and 0 < result.kink_bias < result.kink_bound
            ),
        ),
        Preset(
            "shallow_bowl",
            "Low curvature",
            "With L = 0.1 the bias is over three times what Remark 1 allows as printed. The order γ² is "
            "right.",
            {"view": "bias", "dimension": 4, "curvature": 0.1},
            lambda result: result.quadratic_bias > 3 * result.printed_bound,
        ),
    ),
    questions=(
        Question(
            "The ball keeps its radius but gains 24 more dimensions, which f ignores. What happens to the "
            "rounded corner?",
            {
                "Nothing: f ignores them": "f does, but the ball does not. Its volume concentrates near the "
                "middle of every coordinate, so the average covers a shorter range.",
                "It gets rounder": "The ball reaches no further than γ, and its volume now concentrates near "
                "the middle. The average covers a shorter range.",
                "It gets sharper": r"A typical point of the ball has a first coordinate of only about "
                r"$\gamma/\sqrt d$, so the same γ smooths less.",
            },
            "It gets sharper",
            "many_dimensions",
        ),
        Question(
            "At a kink, halving γ halves the bias. What does halving γ do to the bias on a quadratic?",
            {
                "Halves it too": "The slope's gains on one side of the ball cancel its losses on the other. "
                "Only the curvature is left, and that acts on γ².",
                "Quarters it": "The slope cancels across the ball, which leaves the curvature times γ².",
                "There is no bias to halve": "Only a linear function has none. A convex quadratic curves up "
                "on every side, so its average is too high, by an amount of order γ².",
            },
            "Quarters it",
            "bowl",
        ),
    ),
)
