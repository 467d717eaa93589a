"""How fast the regret decreases with n: the measured slope against the minimax rate."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from robustviz import knn
from robustviz.authoring import Choice, Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.problem import NOISE_SLIDER, SMOOTHNESS_SLIDER, bind_view
from robustviz.lessons.rates.figure import VIEWS, RateStudy

K_RULES = {
    "rate": "n^(2λ/(2λ+1))",
    "bound": "the bound's best",
    "fixed": "a fixed number",
    "quarter": "n / 4",
}
K_RULE = Choice("k_rule", "k follows", K_RULES, "rate", "How the number of neighbours grows with n.")
RADIUS = Slider(
    "radius", "ε attack radius", linear_range(0.01, 0.15, 0.002), 0.1, "The largest perturbation."
)


def has_minimax_slope(result: RateStudy) -> bool:
    return abs(result.study.slope - result.minimax_slope) < 0.04


def create_function_lesson(
    function: Callable[..., Any], domain: Any = (0, 1), vectorized: bool = False
) -> Lesson:
    """Return the lesson for the user's function, with ε and σ in its units."""
    f = knn.FunctionLandscape(function, domain, vectorized=vectorized)
    radius = RADIUS.rescale(f.domain[1] - f.domain[0], values=linear_range(0, 0.5, 0.002))
    # The bound has no best k where Assumption 2.2 fails.
    k_rule = replace(K_RULE, options={name: label for name, label in K_RULES.items() if name != "bound"})
    views = [bind_view(view, f) for view in VIEWS]
    return LESSON.derive(views, SMOOTHNESS_SLIDER, NOISE_SLIDER, radius, k_rule, omit=["shape"])


LESSON = Lesson(
    name="rates",
    title="Rates",
    summary="How much more data does it take to halve the regret?",
    controls=(
        Slider(
            "smoothness",
            "λ smoothness",
            linear_range(0.2, 1, 0.01),
            1.0,
            "Lower values sharpen the cusp. The parabola keeps its shape, and is only assumed rougher.",
        ),
        Slider("noise_std", "σ noise", linear_range(0.2, 1, 0.01), 0.5, "Its standard deviation."),
        RADIUS,
        Choice("shape", "shape", ("cusp", "parabola"), help="A sharp maximum, or a smooth one."),
        K_RULE,
        Slider("k", "k neighbours", log_range(1, 120), 3, "For every n.", visible_when={"k_rule": ["fixed"]}),
        Choice("bound", "upper bound", ("hide", "show"), help="Add the 90% quantile and the bound on it."),
        Seed(),
    ),
    views=VIEWS,
    view_setting="rule",
    from_function=create_function_lesson,
    presets=(
        Preset(
            "cusp",
            "A cusp",
            "With λ = 1 the regret falls as $n^{-1/3}$: it takes eight times the data to halve it.",
            claim=has_minimax_slope,
        ),
        Preset(
            "rough",
            "Rougher",
            "With λ = 0.25 the slope is only −1/6: now it takes 64 times the data to halve the regret.",
            {"smoothness": 0.25},
            has_minimax_slope,
        ),
        Preset(
            "robust",
            "Under attack",
            "The robust regret falls at about the same rate as the plain regret, here with slope −1/4. "
            "Robustness costs no power of n.",
            {"rule": "robust", "smoothness": 0.5},
            has_minimax_slope,
        ),
        Preset(
            "bound",
            "The bound",
            "Theorem 4.1's bound has nearly the right slope, but is about 25 times the quantile that it "
            "bounds.",
            {"bound": "show"},
            lambda result: 18 < result.bounds[-1] / result.study.compute_quantile()[-1] < 32,
        ),
        Preset(
            "stalled",
            "Fixed k",
            "With k held at 3 the variance of each fit never shrinks, and the regret all but stalls, at "
            "several times that of a growing k.",
            {"k_rule": "fixed"},
            lambda result: result.study.slope > -0.17 and result.study.mean[-1] > 0.06,
        ),
        Preset(
            "parabola",
            "A parabola",
            "On a parabola, k = n/4 doubles the minimax slope. The lower bound is about the worst function "
            "for each method and n, not this one.",
            {"shape": "parabola", "k_rule": "quarter"},
            lambda result: abs(result.study.slope - 2 * result.minimax_slope) < 0.08,
        ),
    ),
    questions=(
        Question(
            "A growing k cuts the regret fivefold from n = 128 to 16,384. What does k = 3 do over the same "
            "range?",
            {
                "Cuts it more": "Three neighbours do have almost no bias. But their mean keeps a standard "
                "deviation of σ/√3, and more samples give more chances of a large error.",
                "Cuts it fivefold too": "More samples bring the neighbours closer, which reduces the bias. "
                "Only a larger k reduces the variance.",
                "Does not even halve it": "The variance of each fit never shrinks, so the estimated "
                "maximiser remains the sample near the maximum whose fit has the largest error.",
            },
            "Does not even halve it",
            "stalled",
        ),
        Question(
            "No method can guarantee a slope steeper than −1/3 for λ = 1. Can a measured slope be −2/3?",
            {
                "No, never": "The lower bound says that for each method and n some function is hard. It does "
                "not say that every function is.",
                "Only by chance": "The slope comes from hundreds of repeats, and sampling error moves it "
                "by a few hundredths.",
                "Yes, on some functions": "A guarantee must cover every function of this smoothness. On a "
                "parabola the regret is only the square of the distance from the maximiser.",
            },
            "Yes, on some functions",
            "parabola",
        ),
    ),
)
