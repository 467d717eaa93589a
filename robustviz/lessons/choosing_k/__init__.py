"""The bias-variance trade-off in k: Theorems 3.1 and 4.1 against the measured loss."""

from collections.abc import Callable
from typing import Any

from robustviz import knn
from robustviz.authoring import Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.choosing_k import challenge, figure
from robustviz.lessons.choosing_k.study import MAX_N, SHAPE, LossStudy
from robustviz.lessons.problem import CONTROL_POINTS, NOISE_SLIDER, SMOOTHNESS_SLIDER, bind_view

PROBE = Slider("probe", "x your point", linear_range(0, 1, 0.005), 0.15, "Drag it to see its neighbours.")
HILL = tuple((1 - (2 * CONTROL_POINTS - 1) ** 2).round(2).tolist())  # an easy start for the challenge


def create_function_lesson(
    function: Callable[..., Any], domain: Any = (0, 1), vectorized: bool = False
) -> Lesson:
    """Return the lesson for the user's function, with x and σ in its units."""
    f = knn.FunctionLandscape(function, domain, vectorized=vectorized)
    probe = PROBE.rescale(f.domain[1] - f.domain[0], f.domain[0])
    views = [bind_view(view, f) for view in figure.VIEWS]
    return LESSON.derive(views, probe, SMOOTHNESS_SLIDER, NOISE_SLIDER, omit=["shape"])


def is_best_for_bound(result: LossStudy) -> bool:
    """Return whether k is admissible, and its bound is within 1% of the least."""
    theory = result.theory
    return bool(theory and theory.bound.applies and theory.bound.value < 1.01 * min(theory.best.values()))


LESSON = Lesson(
    name="choosing_k",
    title="Choosing k",
    summary="Few neighbours give high variance, and many give high bias. Where is the balance?",
    controls=(
        Slider("k", "k neighbours", log_range(1, MAX_N), 60, "The measurements per fit.", at_most="n"),
        PROBE,
        Slider("n", "n samples", log_range(30, MAX_N), 4000, "The number of noisy measurements."),
        Slider(
            "smoothness",
            "λ smoothness",
            linear_range(0.2, 1, 0.01),
            1.0,
            "Lower values sharpen the peak.",
            visible_when={"shape": (None,)},
        ),
        Slider("noise_std", "σ noise", linear_range(0.1, 1, 0.01), 0.4, "Its standard deviation."),
        SHAPE,
        Seed(),
    ),
    views=(*figure.VIEWS, challenge.VIEW),
    view_setting="theorem",
    from_function=create_function_lesson,
    presets=(
        Preset(
            "balance",
            "Balance",
            "Near k = 60 the band is narrowest, and the fit stays inside it. In practice a larger k is "
            "better still.",
            claim=lambda result: (
                is_best_for_bound(result)
                and result.fit.errors.max() < result.theory.bound.value
                and min(result.best) >= 100
            ),
        ),
        Preset(
            "blurred",
            "Large k",
            "With k = 800 the variance is gone, but the peak's neighbours reach far down its sides, and the "
            "fit is biased.",
            {"k": 800, "probe": 0.25},
            lambda result: (
                result.fit.probe_average < 0.85 and result.fit.errors.max() > 2 * min(result.best.values())
            ),
        ),
        Preset(
            "scarce",
            "Less data",
            "With a tenth of the samples the best measured k falls from 150 to 30: fewer neighbours, but a "
            "larger fraction.",
            {"n": 400, "k": 30},
            lambda result: [*result.best] == [30],
        ),
        Preset(
            "raw",
            "Best sample",
            "With k = 1 the rule takes the highest measurement. Half of that is noise, and its regret is "
            "several times that of a good k.",
            {"theorem": "4.1", "k": 1},
            lambda result: (
                (result.fit.y - result.fit.truth)[result.fit.y.argmax()] > 2 * result.problem.noise_std
                and result.measured[1] > 3 * min(result.best.values())
            ),
        ),
        Preset(
            "averaged",
            "Best fit",
            "Theorem 4.1 is at its best near k = 50. The measured regret is about a tenth of it, and stays "
            "low for far larger k.",
            {"theorem": "4.1", "k": 50},
            lambda result: (
                is_best_for_bound(result)
                and max(result.measured[50], result.measured[800]) < result.theory.bound.value / 8
            ),
        ),
        Preset(
            "challenge",
            "Challenge",
            "Drag the squares to make the plain rule's regret large at every k. Can you match the "
            "lower-bound construction?",
            {"theorem": "6.1", "n": 400, "shape": HILL},
            lambda result: 0 < result.score < 0.8,
        ),
    ),
    questions=(
        Question(
            "With 4,000 samples the fit is best near k = 150. Which k is best with only 400 samples?",
            {
                "Still 150": "That would average over a third of the interval. The variance depends on k "
                "alone, but the bias depends on the fraction k/n.",
                "About 30": "The best k grows as $n^{2/3}$ here, so a tenth of the data calls for about a "
                "fifth of the neighbours.",
                "About 15": "The same fraction keeps the bias as it was, but triples the noise term. It pays "
                "to accept some more bias.",
            },
            "About 30",
            "scarce",
        ),
        Question(
            "f is at most 1, and the noise has σ = 0.4. How high is the highest of 4,000 measurements?",
            {
                "About 1": "That is the maximum of f. But hundreds of samples lie near it, and the one with "
                "the largest noise wins.",
                "About 1.4": "That is one σ of noise, which one sample in six exceeds. The winner is the "
                "most extreme of hundreds.",
                "About 2": "The winner has some 3σ of noise. It was selected as much for its noise as for "
                "its position.",
            },
            "About 2",
            "raw",
        ),
    ),
)
