"""What the theorems assume: a function that is smooth where samples are rare, and sub-Gaussian noise."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from robustviz import knn
from robustviz.authoring import Choice, Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.problem import MAGNITUDES, SMOOTHNESS_SLIDER, bind_view
from robustviz.lessons.smoothness import dimensions, pairs, tails

DESIGN_LABELS = {"uniform": "uniform", "uneven": "uneven", "unbounded": "unbounded (Gaussian)"}
NOISE_LABELS = {"gaussian": "Gaussian", "bounded": "bounded", "heavy-tailed": "heavy-tailed"}
DESIGN = Choice("design", "μ design", DESIGN_LABELS, help="The distribution of the samples.")
X0 = Slider("x0", "x₀ first point", linear_range(0, 1, 0.01), 0.3, "The ball's centre. You can drag it.")
X1 = Slider("x1", "x₁ second point", linear_range(0, 1, 0.01), 0.42, "The other point. You can drag it.")
RADIUS = Slider("radius", "ε attack radius", linear_range(0, 0.1, 0.002), 0.0, "How far the ball may move.")
EXPONENTS = linear_range(0.25, 1, 0.01)


def create_function_lesson(
    function: Callable[..., Any], domain: Any = (0, 1), vectorized: bool = False
) -> Lesson:
    """Return the view of Assumption 2.2 for the user's function. The other views do not depend on f."""
    f = knn.FunctionLandscape(function, domain, vectorized=vectorized)
    low, width = f.domain[0], f.domain[1] - f.domain[0]
    design = replace(DESIGN, options=("uniform", "uneven"))  # f is undefined outside its domain
    omega_help = "In the units of f. Auto just suffices under the uniform design."
    omega = Slider("omega", "ω constant", (0.0, *MAGNITUDES), help=omega_help, automatic=True)
    sliders = SMOOTHNESS_SLIDER, omega, X0.rescale(width, low), X1.rescale(width, low), RADIUS.rescale(width)
    return LESSON.derive([bind_view(pairs.VIEW, f)], design, *sliders, omit=["holder_exponent"])


LESSON = Lesson(
    name="smoothness",
    title="Smoothness",
    summary="What λ and ω mean, where the dimension hides, and what the noise may do.",
    controls=(
        DESIGN,
        Slider("smoothness", "λ smoothness", EXPONENTS, 1.0, "The exponent of the mass."),
        Slider("omega", "ω constant", log_range(1.0, 100.0), 2.2, "The width of the envelope."),
        X0,
        X1,
        RADIUS,
        Slider("dimension", "d dimension", range(1, 31), 8, "The dimension of the space."),
        Slider("n", "n samples", log_range(30, 4000), 1000, "The number of points."),
        Choice("noise", "kind of noise", NOISE_LABELS, help="All three have standard deviation σ."),
        Slider("k", "k neighbours", range(1, tails.MAX_K + 1), 1, "How many errors are averaged."),
        Slider("noise_std", "σ noise", linear_range(0.1, 0.5, 0.01), 0.3, "Its standard deviation."),
        Slider(
            "holder_exponent", "α exponent", EXPONENTS, 1.0, "The Hölder exponent: f falls as distance^α."
        ),
        Seed(),
    ),
    views=(pairs.VIEW, dimensions.VIEW, tails.VIEW),
    from_function=create_function_lesson,
    presets=(
        Preset(
            "uniform",
            "Uniform",
            "Drag either point. With uniform samples, f never leaves the envelope: ω = 2.2 and λ = 1 cover "
            "every pair.",
            claim=lambda result: result.holds,
        ),
        Preset(
            "uneven",
            "Uneven",
            "The same f and the same two points now fail. Samples are rare here, so the ball has little mass "
            "and the envelope is narrow.",
            {"design": "uneven"},
            lambda result: result.change > result.allowed_change and not result.holds,
        ),
        Preset(
            "unbounded",
            "Unbounded",
            "The Gaussian density tends to 0, but f is flat in the tails. So a finite ω still covers every "
            "pair.",
            {"design": "unbounded", "omega": 9.0, "x0": 0.18, "x1": 0.3},
            lambda result: result.holds,
        ),
        Preset(
            "dimension",
            "Dimension",
            "In 8 dimensions the nearest 2% of the samples reach over halfway to the boundary. A plain cone "
            "has only λ = 1/8.",
            {"view": "dimension"},
            lambda result: result.neighbor_radius > 0.5 and result.smoothness == 1 / 8,
        ),
        Preset(
            "tails",
            "Heavy tails",
            "This noise has the same σ as the Gaussian, yet leaves the band too often. Compare the other "
            "two kinds.",
            {"view": "noise", "noise": "heavy-tailed"},
            lambda result: result.is_outlier.sum() > tails.ALLOWED_OUTLIER_COUNT,
        ),
    ),
    questions=(
        Question(
            "Keep f, ω and λ, but draw most samples on the right. Where does f now break the assumption?",
            {
                "Nowhere: f has not changed": "The assumption is about f and the design together. It "
                "measures distance by the probability of a ball.",
                "On the left, where samples are rare": "A ball there has little mass, so it allows little "
                "change. The nearest samples are far away, so f must change slowly.",
                "On the right, where they crowd": "A ball there has more mass than before, so it allows "
                "more change. Close neighbours can follow a steep slope.",
            },
            "On the left, where samples are rare",
            "uneven",
        ),
        Question(
            "On a line, twice the samples halve the change in f among the nearest 20. How many times the "
            "samples does that take in 8 dimensions?",
            {
                "2: the bounds never mention d": "They do not, but λ = α/d does. A ball of half the radius "
                "holds $2^{-8}$ of the mass.",
                "16: twice for each dimension": "The factors multiply rather than add: each of the 8 "
                "directions costs a factor of 2.",
                "256": "A ball of half the radius holds $2^{-8}$ of the mass. In the bounds this appears "
                "as λ = 1/8.",
            },
            "256",
            "dimension",
        ),
    ),
)
