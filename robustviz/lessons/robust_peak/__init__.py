"""A sharp peak beside a broad plateau: the attack radius ε decides which of them is optimal."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from robustviz import knn
from robustviz.authoring import Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.problem import NOISE_SLIDER, SMOOTHNESS_SLIDER, bind_view
from robustviz.lessons.robust_peak import proof, rules

RADIUS = Slider("radius", "ε attack radius", linear_range(0, 0.2, 0.002), 0.08, "The largest perturbation.")
PROBE = Slider("probe", "x your point", linear_range(0, 1, 0.005), 0.2, "A point to attack. You can drag it.")
SMALL_RADIUS = {"radius": 0.02, "probe": 0.27}


def create_function_lesson(
    function: Callable[..., Any], domain: Any = (0, 1), vectorized: bool = False
) -> Lesson:
    """Return the lesson for the user's function, with ε, x and σ in its units."""
    f = knn.FunctionLandscape(function, domain, vectorized=vectorized)
    low, width = f.domain[0], f.domain[1] - f.domain[0]
    sliders = RADIUS.rescale(width, values=linear_range(0, 0.5, 0.004)), PROBE.rescale(width, low)
    smoothness = replace(SMOOTHNESS_SLIDER, visible_when={"view": ["proof"]})
    views = [bind_view(view, f) for view in LESSON.views]
    return LESSON.derive(views, *sliders, smoothness, NOISE_SLIDER, omit=["shape"])


def get_regions(result: rules.RuleComparison) -> list[str]:
    """Return the regions that contain the plain and the robust maximiser."""
    return [
        rules.describe_region(point.x, result.problem.smoothness) for point in (result.plain, result.robust)
    ]


LESSON = Lesson(
    name="robust_peak",
    title="The robust peak",
    summary="A sharp peak or a broad plateau? It depends on how far your point may be perturbed.",
    controls=(
        RADIUS,
        PROBE,
        Slider("proof_step", "step of the proof", range(1, 6), 1, "The inequality to show."),
        Slider("n", "n samples", log_range(10, 5000), 1000, "The number of noisy measurements."),
        Slider("k", "k neighbours", log_range(1, 1000), 20, "The measurements per fit.", at_most="n"),
        Slider(
            "smoothness",
            "λ smoothness",
            linear_range(0.2, 1, 0.01),
            1.0,
            "Lower values sharpen the peak and the edges.",
            visible_when={"shape": (None,)},
        ),
        Slider("noise_std", "σ noise", linear_range(0, 0.6, 0.01), 0.1, "Its standard deviation."),
        rules.SHAPE,
        Seed(),
    ),
    views=(rules.VIEW, proof.VIEW),
    from_function=create_function_lesson,
    presets=(
        Preset(
            "shove",
            "Large ε",
            "The plain rule finds the peak, and an attack halves its value. The robust rule finds the "
            "plateau, and loses nothing.",
            claim=lambda result: (
                get_regions(result) == ["on the peak", "on the plateau"]
                and result.plain.worst_case < 0.5
                and result.robust.worst_case > 0.65
            ),
        ),
        Preset(
            "nudge",
            "Small ε",
            "Below ε = 0.045 the peak is also the robust optimum. Both rules choose it, and both regrets are "
            "near zero.",
            SMALL_RADIUS,
            lambda result: (
                get_regions(result) == ["on the peak"] * 2
                and max(result.plain.robust_regret, result.robust.robust_regret) < 0.1
            ),
        ),
        Preset(
            "no_averaging",
            "No averaging",
            "With k = 1 the score of a ball is its lowest measurement, far below the true worst case.",
            {"probe": 0.7, "n": 200, "k": 1, "noise_std": 0.25},
            lambda result: result.scores.max() < result.worst_case.max() - 0.2,
        ),
        Preset(
            "blurred",
            "Large k",
            "With k = 300 each fit spans the whole peak and flattens it, so even the plain rule chooses the "
            "plateau.",
            SMALL_RADIUS | {"k": 300},
            lambda result: get_regions(result)[0] == "on the plateau",
        ),
        Preset(
            "proof",
            "The proof",
            "Step through Theorem 5.1 on a single hill. Five small factors multiply to a bound of over ten "
            "times the regret.",
            {"view": "proof", "n": 5000, "k": 60, "noise_std": 0.3},
            lambda result: 1 < result.factors.min() < result.factors.max() < 5 and result.factors.prod() > 10,
        ),
        Preset(
            "draw",
            "Draw f",
            "Drag the squares to reshape f. Can you make the plain maximiser lose everything under attack?",
            {"shape": rules.SHAPE.initial_heights},
            lambda result: result.problem.is_drawn and result.plain.worst_case > 0,
        ),
    ),
    questions=(
        Question(
            "As the attack radius ε shrinks from 0.08 to 0.02, what does the robust maximiser do?",
            {
                "It stays on the plateau": "The plateau's worst case stays at 0.7. But a perturbation of "
                "0.02 lowers the peak only to 0.87.",
                "It slides towards the peak": "The valley between them is lower than either, so the "
                "maximiser cannot move continuously across it.",
                "It jumps to the peak": "The peak's worst case rises steadily while the plateau's stays at "
                "0.7. They cross at ε = 0.045, and the optimum changes all at once.",
            },
            "It jumps to the peak",
            "nudge",
        ),
        Question(
            "Averaging removes noise. What happens to the plain maximiser if each fit averages 300 of the "
            "1,000 samples?",
            {
                "It finds the peak more exactly": "The variance does shrink, but 300 samples span the whole "
                "peak, whose average height is only 0.5.",
                "It moves to the plateau": "300 samples span the whole peak, which averages 0.5. "
                "The same window on the plateau averages almost 0.7.",
            },
            "It moves to the plateau",
            "blurred",
        ),
    ),
)
