"""Which noise descent survives: any of finite variance that is independent of the fresh direction."""

from robustviz.authoring import Choice, Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.adversaries import thresholds, walk
from robustviz.lessons.descent_runs import RADIUS_HELP, create_relative_lesson

LESSON: Lesson = Lesson(
    name="adversaries",
    title="Adversaries",
    summary="Descent survives adversarial noise, unless the noise depends on where you measure.",
    controls=(
        Slider("noise_level", "Δ noise level", log_range(0.0005, 0.05), 0.02, "The size of the noise."),
        Slider(
            "position",
            "jump position",
            linear_range(0, 1.25, 0.01),
            1.2,
            "Where the step function jumps. The minimiser is at 1. You can also drag it.",
            visible_when={"noise": ["step"]},
        ),
        Slider("smoothing_radius", "γ smoothing", log_range(0.03, 0.3), 0.05, RADIUS_HELP),
        Slider(
            "accuracy", "ε accuracy", linear_range(0.025, 0.1, 0.001), 0.03, "γ is ε/2, and the slope 3ε."
        ),
        Slider("dimension", "d dimension", range(2, 13), 6, "How many coordinates x has."),
        Choice(
            "noise",
            "noise",
            {
                "gaussian": "Gaussian",
                "constant": "constant: +Δ, then −Δ",
                "history": "chosen from the past",
                "spikes": "rare spikes of 10Δ",
                "rounding": "rounding",
                "ripple": "a ripple",
                "step": "a step function",
                "heavy_tailed": "heavy tails (Cauchy)",
            },
            help="The first four obey Assumption 4. The next three depend on the point measured, and the "
            "last has infinite variance.",
        ),
        Choice(
            "clip",
            "clip differences",
            ["off", "on"],
            help="Beyond the paper: limit each pair's difference to ±2γM, the most that f itself can change.",
        ),
        Seed(),
    ),
    views=(walk.VIEW, thresholds.VIEW),
    from_function=lambda function, **options: create_relative_lesson(LESSON, function, **options),
    presets=(
        Preset(
            "gaussian",
            "Gaussian",
            "The values vary, but the drift is unchanged, and descent converges.",
            claim=lambda result: (
                result.error < 0.05 and abs(result.drift - result.noiseless_drift).max() < 0.05
            ),
        ),
        Preset(
            "constant",
            "Constant",
            "The first call is always too high and the second too low. A random direction turns that into "
            "variance, with no bias.",
            {"noise": "constant"},
            lambda result: result.error < 0.05,
        ),
        Preset(
            "rounding",
            "Rounding",
            "Rounding errors are no larger, but they make f piecewise constant, and descent stops on the "
            "first piece.",
            {"noise": "rounding"},
            lambda result: result.error > 0.28,
        ),
        Preset(
            "step",
            "Step",
            "Beyond the minimiser the jump is harmless. Drag it to where it blocks the path.",
            {"noise": "step"},
            lambda result: result.error < 1.2 * result.noiseless_errors[-1],
        ),
        Preset(
            "thresholds",
            "Thresholds",
            "On a gentle slope, a step function stops descent at less than a fifth of the level that is "
            "harmless for Gaussian noise.",
            {"view": "thresholds", "noise_level": 0.002, "dimension": 4},
            lambda result: 0 < result.tolerated_levels[1] < result.tolerated_levels[0] / 5,
        ),
        Preset(
            "heavy_tails",
            "Cauchy",
            "Beyond the paper: Cauchy noise is independent of the direction, but its variance is infinite, "
            "and descent fails.",
            {"noise": "heavy_tailed", "noise_level": 0.01},
            lambda result: result.error > 0.1,
        ),
        Preset(
            "clipped",
            "Clipped",
            "Beyond the paper: clipping cuts off the rare huge differences and no true one, and descent "
            "converges again.",
            {"noise": "heavy_tailed", "noise_level": 0.01, "clip": "on"},
            lambda result: result.error < 0.06,
        ),
    ),
    questions=(
        Question(
            "The oracle always adds Δ to the first call and subtracts Δ from the second. What does descent "
            "do?",
            {
                "It drifts off course": "The difference is always 2Δ too high, but it multiplies a random "
                "direction e, and −e is just as likely. The errors cancel.",
                "It stalls": "To stall, the drift must vanish. The error 2Δ multiplies a random "
                "direction, so it adds nothing to the mean.",
                "It still converges": "The error 2Δ multiplies a fresh random direction whose mean is zero. "
                "The noise need not be centred, because the direction is.",
            },
            "It still converges",
            "constant",
        ),
        Question(
            "Now the oracle just rounds f to the nearest 0.04, so it errs by at most Δ = 0.02. What does "
            "descent do?",
            {
                "It converges, as before": "The errors are small, but they depend on the point measured. "
                "Where the rounded f is flat, both calls return the same number.",
                "It gets within 0.04 of the minimum": "The values are that accurate, but the slopes are not. "
                "On a flat piece wider than the ball, every estimate is zero.",
                "It stalls near the start": "On a flat piece wider than the ball, both calls return the "
                "same number. Every estimate is zero, and no averaging can help.",
            },
            "It stalls near the start",
            "rounding",
        ),
    ),
)
