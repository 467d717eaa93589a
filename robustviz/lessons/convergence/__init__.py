"""Descent from noisy values alone: how the error falls, and how much noise it takes to spoil it."""

import math

from robustviz.authoring import Choice, Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.convergence import figure
from robustviz.lessons.descent_runs import NOISE_HELP, RADIUS_HELP, SPHERE, create_relative_lesson

LESSON: Lesson = Lesson(
    name="convergence",
    title="Descent in the dark",
    summary="Two noisy values an iteration are enough to reach the minimum, if the noise is low.",
    controls=(
        Slider("noise_level", "Δ noise level", figure.NOISE_LEVELS, 0.01, NOISE_HELP),
        Slider(
            "smoothing_radius",
            "γ smoothing",
            log_range(0.005, 0.8),
            0.025,
            f"{RADIUS_HELP} For L2 the paper takes ε/2.",
        ),
        Slider(
            "accuracy",
            "ε accuracy",
            linear_range(0.04, 0.15, 0.002),
            0.05,
            "The target error. It sets the step size and the number of calls.",
        ),
        Slider("dimension", "d dimension", range(2, 33), help="The map shows the first two coordinates."),
        SPHERE,
        Choice(
            "method",
            "method",
            {"plain": "plain", "accelerated": "accelerated (our choice)"},
            help="The paper names no method. Ours are averaged descent and accelerated descent (AC-SA).",
        ),
        Seed(),
    ),
    views=[figure.VIEW],
    from_function=lambda function, **options: create_relative_lesson(LESSON, function, **options),
    presets=(
        Preset(
            "quiet",
            "Low noise",
            "Below the noise threshold, descent meets its target and stays close to the run without any "
            "noise.",
            claim=lambda result: (
                result.noise_level < result.threshold
                and result.error < min(result.accuracy, 1.8 * result.noiseless_errors[-1])
            ),
        ),
        Preset(
            "loud",
            "High noise",
            "At four times the threshold the iterates spread out, and the same number of calls misses the "
            "target.",
            {"noise_level": 0.1},
            lambda result: (
                math.isclose(result.noise_level, 4 * result.threshold) and result.error > 2 * result.accuracy
            ),
        ),
        Preset(
            "wide",
            "A wide ball",
            "A large γ suppresses the noise, but leads to the wrong point: the error settles on the bias "
            "floor.",
            {"noise_level": 0.1, "smoothing_radius": 0.6},
            lambda result: (
                result.error > result.accuracy and math.isclose(result.error, result.bias_floor, rel_tol=0.15)
            ),
        ),
        Preset(
            "many_dimensions",
            "25 dimensions",
            r"The threshold falls as $1/\sqrt d$. Noise that was harmless in two dimensions now spoils the "
            r"result.",
            {"dimension": 25},
            lambda result: (
                result.noiseless_errors[-1] < result.accuracy < result.error
                and result.threshold < result.noise_level
            ),
        ),
        Preset(
            "accelerated",
            "Accelerated",
            "Batches and momentum meet the target with about the same calls, in 48 iterations instead of "
            "800.",
            {"method": "accelerated"},
            lambda result: (
                result.error < result.accuracy and result.plan.rounds == 48 and result.plan.calls < 1680
            ),
        ),
    ),
    questions=(
        Question(
            "The noise in each estimate is of size Δ/γ. With Δ = 0.1, what happens if γ grows from 0.025 "
            "to 0.6?",
            {
                "The error all but vanishes": "The noise does. But descent minimises the smoothed function, "
                "and a wide ball moves its minimiser away from the true one.",
                "The runs agree on a wrong answer": "They all find the minimiser of the smoothed function, "
                "whose true error is 0.11. Variance has been traded for bias.",
                "The runs vary even more": "The two calls are further apart, so the slope between them "
                "stands out better from the noise. The runs vary less.",
            },
            "The runs agree on a wrong answer",
            "wide",
        ),
        Question(
            "Δ = 0.01 is harmless in 2 dimensions. In 25, the plan makes 12.5 times the calls. Is that "
            "enough?",
            {
                "Yes: the cost grows as d": "That pays for the slope's share of an estimate's variance, "
                "which grows as d. The noise's share grows as d².",
                "Only without the noise": "The slope's share of the variance grows as d and the noise's as "
                "d², so the threshold has fallen below 0.01.",
                "No, not even without noise": "Without noise, a number of calls in proportion to d is "
                "enough. Watch the thin line.",
            },
            "Only without the noise",
            "many_dimensions",
        ),
    ),
)
