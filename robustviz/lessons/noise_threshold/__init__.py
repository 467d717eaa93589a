"""Theorem 1: noise of order ε/√d changes the guaranteed number of oracle calls by a constant factor."""

import numpy as np

from robustviz.authoring import Choice, Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.descent_runs import NOISE_HELP, SPHERE, create_relative_lesson
from robustviz.lessons.noise_threshold import criteria, knee, price, proof

LESSON: Lesson = Lesson(
    name="noise_threshold",
    title="The noise threshold",
    summary=r"Noise of order $\varepsilon/\sqrt d$ costs a constant factor in the guaranteed calls.",
    controls=(
        Slider("noise_level", "Δ noise level", log_range(0.001, 0.2), 0.01, NOISE_HELP),
        Slider("accuracy", "ε accuracy", linear_range(0.01, 0.1, 0.002), 0.05, "The mean error to reach."),
        Slider("dimension", "d dimension", range(2, 17), 8, "How many coordinates x has."),
        Slider("smoothing_factor", "γ ÷ paper's γ", log_range(0.25, 4.0), 1.0, "The paper ties its γ to ε."),
        Slider("iterations", "T iterations", proof.ITERATION_COUNTS, 3200, "The theorem asks for 16d/ε²."),
        Slider("proof_step", "proof step", range(1, len(proof.LINES)), help="Which inequality to inspect."),
        Choice(
            "objective",
            "objective",
            {name: family.label for name, family in knee.FAMILIES.items()},
            help="A random linear term ⟨ξ, x⟩ keeps the slope that an estimate sees from vanishing.",
        ),
        SPHERE,
        Seed(),
    ),
    views=(knee.VIEW, proof.VIEW, price.VIEW, criteria.VIEW),
    from_function=lambda function, **options: create_relative_lesson(LESSON, function, **options),
    presets=(
        Preset(
            "collapse",
            "One knee",
            r"Where the slope is M throughout, measurement meets prediction: the cost doubles near "
            r"$\Delta^* = \varepsilon/\sqrt{2d}$.",
            claim=lambda result: np.allclose(result.knee_ratios, 1, atol=0.3),
        ),
        Preset(
            "gap",
            "The gap",
            "The pinball is mostly shallower than M. It is cheaper without noise, so about half the noise "
            "doubles its cost.",
            {"objective": "kinked"},
            lambda result: (
                np.allclose(result.knee_ratios, 0.46, atol=0.16)
                and result.own.cost.calls[0] < result.own.predict_calls(0) / 2
            ),
        ),
        Preset(
            "proof",
            "Proof",
            "Five inequalities lead from the measured error to ε. Move the proof step to see what each one "
            "loses.",
            {"view": "proof", "dimension": 2, "accuracy": 0.1, "noise_level": 0.04},
            lambda result: (np.diff(result.values) > 0).all() and np.isclose(result.values[-1], 0.1),
        ),
        Preset(
            "beyond",
            "Beyond",
            "Without noise, halving ε takes about 4 times the calls. Far above the threshold it takes nearly "
            "16 times.",
            {"view": "price", "noise_level": 0.08, "dimension": 2},
            lambda result: -2.5 < result.slopes[0] < -1.7 and -4.3 < result.slopes[1] < -3.3,
        ),
        Preset(
            "smooth",
            "Smooth",
            r"A smooth f allows a wider ball. With a random linear term, the knees move out to about "
            r"$\sqrt{\varepsilon/d}$.",
            {"objective": "smooth_random", "accuracy": 0.03, "dimension": 12, "noise_level": 0.03},
            lambda result: all(0.6 < curve.cost.knee / curve.unit < 2.5 for curve in result.curves),
        ),
        Preset(
            "fading",
            "Easy f",
            "A quadratic has an early knee, yet stays far below the predicted cost. Remark 1 bounds the "
            "cost, not the ratio.",
            {"objective": "smooth", "accuracy": 0.01, "dimension": 4},
            lambda result: (
                result.knee_ratios[0] < 0.3
                and (result.own.cost.calls < result.own.predict_calls(result.own.cost.noise_levels)).all()
            ),
        ),
        Preset(
            "criteria",
            "Criteria",
            "The accelerated plan has 18 times the calls and under a hundredth of the iterations. Noise adds "
            "no iterations to it.",
            {"view": "criteria"},
            lambda result: (
                round(result.costs[0, 1] / result.costs[0, 0]) == 18
                and result.costs[1, 1] < result.costs[1, 0] / 100
                and np.ptp(result.curves[1, 1]) == 0
            ),
        ),
    ),
    questions=(
        Question(
            "The noise is far above the threshold, and you halve the target ε. What happens to the calls "
            "needed?",
            {
                "The target is out of reach": "The estimates are still unbiased, so averaging enough of them "
                "reaches any target. Above the threshold it only costs more.",
                "They grow about 4-fold": "That is the cost without noise. But γ halves with ε, which "
                "doubles the noise Δ/γ in every estimate.",
                "They grow about 16-fold": "One factor of 4 pays for the smaller error. The other pays for "
                "the smaller γ, which doubles the noise Δ/γ in every estimate.",
            },
            "They grow about 16-fold",
            "beyond",
        ),
        Question(
            "Above the threshold, plain descent needs ever more iterations. What does that noise do to the "
            "accelerated method?",
            {
                "More calls and more iterations": "It does need more calls. But they go into larger batches, "
                "whose calls can run in parallel.",
                "More calls, the same iterations": "Larger batches average the noise away. The iterations "
                "depend on the curvature of the smoothed function, and not on the noise.",
                "Nothing: it tolerates more noise": "Both methods use the same estimate, so noise overtakes "
                "signal at the same Δ, and both pay for it in calls.",
            },
            "More calls, the same iterations",
            "criteria",
        ),
    ),
)
