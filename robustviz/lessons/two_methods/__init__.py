"""The two papers side by side: what each does with a ball, and when each method wins."""

from robustviz.authoring import Lesson, Preset, Question, Seed, Slider, linear_range
from robustviz.lessons.descent_runs import NOISE_HELP
from robustviz.lessons.two_methods import balls, race

LESSON = Lesson(
    name="two_methods",
    title="Two methods",
    summary="Worst case or average? Search everywhere at once, or step by step? Each wins somewhere.",
    controls=(
        Slider("radius", "ε or γ radius", linear_range(0, 0.2, 0.002), 0.03, "ε in paper 1; γ in paper 2."),
        Slider("probe", "x your point", linear_range(0, 1, 0.005), 0.55, "You can also drag the ball."),
        Slider("dimension", "d dimension", range(2, 17), help="The map shows the first two coordinates."),
        Slider("peaks", "peaks", range(1, 10), help="The highest has height 1, and every other one 0.5."),
        Slider("noise_std", "σ or Δ noise", linear_range(0, 1, 0.02), 0.1, NOISE_HELP),
        Seed(),
    ),
    views=(balls.VIEW, race.VIEW),
    presets=(
        Preset(
            "small_ball",
            "A small ball",
            "The worst case never exceeds the average. With a small ball, both are highest on the peak.",
            claim=lambda result: (
                (result.worst.curve <= result.average.curve).all()
                and result.worst.region == result.average.region == "the peak"
            ),
        ),
        Preset(
            "wider_ball",
            "A wider ball",
            "The worst case leaves the peak at radius 0.045. The average falls more slowly, and stays "
            "until 0.09.",
            {"radius": 0.07, "probe": 0.25},
            lambda result: (result.worst.region, result.average.region) == ("the plateau", "the peak"),
        ),
        Preset(
            "one_peak",
            "One peak",
            "With a single peak, every slope leads to the maximum. Descent spends its calls there, and wins.",
            {"view": "race"},
            lambda result: result.latest.winner == "descent",
        ),
        Preset(
            "many_peaks",
            "Nine peaks",
            "Descent mostly climbs a lower peak and stays there. Search looks everywhere, and wins.",
            {"view": "race", "peaks": 9},
            lambda result: (
                result.latest.winner == "search" and (result.latest.descent.regrets >= 0.5).mean() > 0.5
            ),
        ),
        Preset(
            "many_dimensions",
            "12 dimensions",
            "In 12 dimensions random samples land far from every peak. Even a lower peak is better, and "
            "descent wins.",
            {"view": "race", "peaks": 9, "dimension": 12},
            lambda result: result.latest.winner == "descent" and result.latest.search.regrets.mean() > 0.8,
        ),
    ),
    questions=(
        Question(
            "At radius 0.07 the worst case is highest on the plateau. Where is the average over the same "
            "ball highest?",
            {
                "On the plateau too": "The worst case on the peak is its value at the ball's edge, 0.53. The "
                "average also counts the high middle, and is 0.77 against the plateau's 0.7.",
                "Still on the peak": "The average falls half as fast as the worst case. It is 0.77 on the "
                "peak, against the plateau's 0.7.",
                "In between": "The ball is far too small to touch both, and f between them is low.",
            },
            "Still on the peak",
            "wider_ball",
        ),
        Question(
            "Random search wins among nine peaks in 2 dimensions. With the same peaks and calls, who wins "
            "in 12?",
            {
                "Search, by more": "A higher dimension hurts search most. To halve the gaps between its "
                "samples now takes $2^{12}$ times as many.",
                "Neither: both are lost": "Search is. But descent's cost grows only as a power of d, and it "
                "still gets most of the way up a peak.",
                "Descent": "It often climbs the wrong peak, which costs 0.5. But random samples land far "
                "from every peak, which costs more.",
            },
            "Descent",
            "many_dimensions",
        ),
    ),
)
