"""Theorem 6.1: two worlds whose samples look alike, and no answer that is good in both."""

from robustviz.authoring import Choice, Lesson, Preset, Question, Seed, Slider, linear_range, log_range
from robustviz.lessons.two_worlds import chain, game, proof

HEIGHTS = 0.0, *log_range(proof.MIN_HEIGHT, proof.MAX_HEIGHT)


def compute_bound_fraction(result: proof.HeightSweep) -> float:
    """Return the lower bound at the chosen Δ, as a fraction of its maximum over Δ."""
    return result.pair.risk_bound / result.curves.risk_bound.max()


LESSON = Lesson(
    name="two_worlds",
    title="Two worlds",
    summary="No method can guarantee a faster rate, since none can reliably tell two worlds apart.",
    controls=(
        Slider("n", "n samples", log_range(30, 10_000), 1000, "The number of noisy measurements."),
        Slider(
            "smoothness", "λ smoothness", linear_range(0.25, 1, 0.01), 1.0, "A lower λ narrows the sides."
        ),
        Slider("omega", "ω steepness", linear_range(0.5, 2, 0.02), 1.0, "How far f may rise over a width."),
        Slider("radius", "ε attack radius", linear_range(0, 0.2, 0.004), 0.1, "The largest perturbation."),
        Slider("bump_height", "Δ bump height", HEIGHTS, help="Auto is the paper's choice.", automatic=True),
        Slider("proof_step", "proof step", range(1, len(chain.STEPS)), help="The inequality to highlight."),
        Choice("show", "show", {"averages": "averages", "samples": "all"}, help="Local averages or samples."),
        game.GameButtons(
            "guesses",
            "your guess",
            {"a": "world 0", "b": "world 1", "n": "next round"},
            "Which world gave the sample? Each choice of the sliders has its own game.",
            max_length=game.MAX_PRESS_COUNT,
            reset_by=(*game.PROBLEM_SETTINGS, "seed"),
        ),
        Seed(),
    ),
    views=(game.VIEW, proof.VIEW, chain.VIEW),
    presets=(
        Preset(
            "game",
            "The game",
            "A coin chose the world. With 1,000 samples, even the best test names it in only two rounds "
            "out of three.",
            claim=lambda result: abs(result.best_accuracy - 2 / 3) < 0.03,
        ),
        Preset(
            "more_data",
            "More data",
            "With ten times the data the bumps are chosen lower and narrower, and the game is just as hard.",
            {"n": 10_000},
            lambda result: abs(result.best_accuracy - 2 / 3) < 0.03 and result.pair.bump_height < 0.04,
        ),
        Preset(
            "balance",
            "Balance",
            "The paper's Δ nearly maximises the lower bound: low enough to hide, and tall enough to cost "
            "regret.",
            {"view": "proof"},
            lambda result: compute_bound_fraction(result) > 0.75,
        ),
        Preset(
            "too_low",
            "Too low",
            "These bumps are all but invisible, but missing them costs almost nothing, so the lower bound "
            "falls.",
            {"view": "proof", "bump_height": 0.012},
            lambda result: result.pair.error > 0.95 and compute_bound_fraction(result) < 0.35,
        ),
        Preset(
            "too_tall",
            "Too tall",
            "Missing these bumps would cost more, but the best test seldom misses, and the lower bound "
            "collapses.",
            {"view": "proof", "bump_height": 0.2},
            lambda result: result.pair.error < 0.2 and compute_bound_fraction(result) < 0.01,
        ),
        Preset(
            "chain",
            "The proof",
            "Step through the proof. Its five inequalities together lose a factor of 23, but no power of n.",
            {"view": "chain"},
            lambda result: round(result.values[0] / result.values[-1]) == 23,
        ),
    ),
    questions=(
        Question(
            "With 1,000 samples the best test is right 65% of the time. How often is it right in the game "
            "that the proof sets for 10,000?",
            {
                "Nearly always": "That would be so if the worlds stayed as they are. But the proof chooses "
                "them after it knows n.",
                "About 80%": "More data would help against the same worlds. But the proof shrinks the "
                "bumps until the help is gone.",
                "Still about 65%": "The proof chooses new worlds for each n, and keeps the game as hard as "
                "before. What more data buys is a smaller regret when you are wrong.",
            },
            "Still about 65%",
            "more_data",
        ),
        Question(
            "You want to force a large regret on every method. How tall should you make the bumps?",
            {
                "As tall as allowed": "A mistake would cost a lot, but the samples would reveal the world.",
                "As low as possible": "Nobody could tell the worlds apart, but nobody would need to: every "
                "answer would be nearly optimal.",
                "Just too low to see": "The mean regret is the cost of a mistake times its probability. The "
                "product peaks where the bumps become detectable.",
            },
            "Just too low to see",
            "balance",
        ),
    ),
)
