"""The method needs only distances. Its guarantee also needs a shortest path between any two points."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from robustviz import knn
from robustviz.authoring import Choice, Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.metric_spaces import circle, estimation, path, plane
from robustviz.lessons.problem import NOISE_SLIDER, bind_view

PROBE_HELP = "A point to attack. You can also drag it."
RADIUS = Slider("radius", "ε attack radius", linear_range(0, 0.8, 0.01), 0.5, "The largest perturbation.")


def create_function_lesson(
    function: Callable[..., Any], domain: Any = ((0, 1), (0, 1)), vectorized: bool = False
) -> Lesson:
    """Return the two maps for the user's function. The arguments are those of `knn.FunctionSurface`."""
    surface = knn.FunctionSurface(function, domain, vectorized=vectorized)
    x, y = (
        Slider(name, f"{name} your point", linear_range(0, 1, 0.01), 0.5, PROBE_HELP).rescale(high - low, low)
        for name, (low, high) in zip("xy", surface.domain, strict=True)
    )
    shorter_side = min(high - low for low, high in surface.domain)
    radius = replace(RADIUS, values=linear_range(0, 0.5, 0.01), default=0.1).rescale(shorter_side)
    noisy_view = replace(estimation.VIEW, controls=(*estimation.CONTROLS, "noise_std"))
    views = [bind_view(view, surface) for view in (plane.VIEW, noisy_view)]
    summary = "The robust rule on your function of two variables."
    return LESSON.derive(views, radius, x, y, NOISE_SLIDER, summary=summary)


LESSON = Lesson(
    name="metric_spaces",
    title="Metric spaces",
    summary="The same rule on a map and on a circle, and why the space must have no gaps.",
    controls=(
        Choice(
            "metric",
            "metric",
            {"cityblock": "L1", "euclidean": "L2", "chebyshev": "L∞"},
            "euclidean",
            "The sum of the two coordinate differences, the straight distance, or the larger difference.",
        ),
        Slider("k", "k neighbours", range(1, 101), 57, "The measurements per fit."),
        RADIUS,
        Slider("n", "n samples", log_range(1000, 10_000), 10_000, "The number of noisy measurements."),
        Slider("x", "x your point", linear_range(-0.95, 3.2, 0.05), 2.8, PROBE_HELP),
        Slider("y", "y your point", linear_range(-0.45, 4.4, 0.05), 4.0, PROBE_HELP),
        Slider("angle", "your angle", linear_range(0, 6.28, 0.04), 0.2, PROBE_HELP),
        Slider(
            "along", "t along the path", linear_range(0, 1, 0.01), 0.4, "The ball's centre, from x₀ to x₁."
        ),
        Slider("gap", "width of gap", linear_range(0, 0.3, 0.005), 0.0, "The length removed beside x₁."),
        Slider(
            "mass",
            "p target mass",
            linear_range(0.004, 0.12, 0.002),
            0.06,
            "It sets n = ln(10)/p, so that a ball of this mass holds a sample in 90% of draws.",
        ),
        Seed(),
    ),
    views=(plane.VIEW, estimation.VIEW, circle.VIEW, path.VIEW),
    from_function=create_function_lesson,
    presets=(
        Preset(
            "map",
            "A map",
            "The plain optimum stands beside a cliff, so at ε = 0.5 the robust optimum is in the opposite "
            "corner.",
            claim=lambda result: (
                result.plain.point[0] > 2
                and result.robust.point.max() < 1
                and result.plain.worst < result.robust.worst - 15
            ),
        ),
        Preset(
            "theorem_k",
            "The theorem's k",
            "At k = 57, the least that Theorem 5.1 admits, the rule selects the corner by the cliff, with a "
            "large robust regret. Try k = 10.",
            {"view": "picks"},
            lambda result: (
                result.estimate.x.min() > 2.5 and result.worst < result.plane.compute_worst_case().max() - 10
            ),
        ),
        Preset(
            "circle",
            "A circle",
            "Angles 0 and 2π are one point. A rule that does not know it misses the drop beyond 0, and "
            "selects a worse point.",
            {"view": "circle"},
            lambda result: result.linear.angle < 0.5 and result.linear.worst < result.geodesic.worst - 0.1,
        ),
        Preset(
            "path",
            "A path",
            "Slide the centre from x₀ to x₁. The balls are nested and their mass falls continuously to 0, so "
            "one of them has mass p.",
            {"view": "path"},
            lambda result: math.isclose(path.compute_ball_mass(result.target_center, 0), result.target_mass),
        ),
        Preset(
            "gap",
            "A gap",
            "The adversary can jump the gap, but no sample in the ball lies beyond it. The mass skips p, "
            "and Lemma 5.2 fails.",
            {"view": "path", "gap": 0.2, "mass": 0.03},
            lambda result: math.isnan(result.target_center) and result.sample_minimum > result.bound,
        ),
    ),
    questions=(
        Question(
            "With 10,000 nearly noiseless samples of this map, Theorem 5.1 needs k ≥ 57. Which k finds the "
            "robust optimum more often?",
            {
                "k = 57": "The theorem holds at k = 57, but its bound is vacuous here. The bias of so wide "
                "an average hides the cliff at the edge.",
                "k = 10": "There is little noise to average away, and a narrow average still shows the "
                "cliff. The theorem's range is sufficient for its bound, not necessary for success.",
                "Both: n is large": "In two dimensions 57 neighbours reach about 0.2, and further at an "
                "edge. Near the cliff f changes by tens over that distance.",
            },
            "k = 10",
            "theorem_k",
        ),
        Question(
            "Cut a gap in the space, so that the adversary can just reach its far side. Will enough "
            "samples reveal that worst case?",
            {
                "Yes: samples fall everywhere": "They do fall on the far side, but outside the ball. The "
                "ball holds a single point of that side, which has no mass.",
                "No, however many there are": "The ball meets the far side in a single point, which no "
                "sample hits. Without a path there, nothing in the ball is close to it.",
            },
            "No, however many there are",
            "gap",
        ),
    ),
)
