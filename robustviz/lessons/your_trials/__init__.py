"""Paper 1's rules on a table of real tuning runs: the learner's own, or the example.

The other modules of this package import pandas, so they are imported only when the lesson is opened.
"""

import pkgutil
from collections.abc import Callable
from typing import Any

from robustviz.authoring import Lesson, Preset, Question, Slider, Upload, log_range

RADII = log_range(0.02, 3.0)


def _import_on_call(name: str) -> Callable[..., Any]:
    return lambda *arguments: pkgutil.resolve_name(f"{__name__}.{name}")(*arguments)


LESSON = Lesson(
    name="your_trials",
    title="Your own trials",
    summary="Upload your tuning runs, and compare the raw, smoothed and robust picks.",
    controls=(
        Slider(
            "radius",
            "ε attack radius",
            (0.0, *RADII),
            0.0,
            "A share of each parameter's range. The first stop adapts it to the table.",
            automatic=True,
        ),
        Slider(
            "k",
            "k neighbours",
            (0, *log_range(1, 1000)),
            0,
            "How many settings each score is averaged over. The first stop fits a Gaussian process.",
            automatic=True,
        ),
        Upload(
            "trials",
            "your trials",
            _import_on_call("table:to_table"),
            lambda table: table.to_python(),
            _import_on_call("panel:TrialsPanel"),
            "A CSV, TSV or Excel table of runs.",
        ),
    ),
    compute=_import_on_call("study:analyze_table"),
    draw=_import_on_call("figure:draw"),
    panels=(5.6, 6.8),
    caption=_import_on_call("captions:format_caption"),
    presets=(
        Preset(
            "three_picks",
            "Three picks",
            "In the example, all three rules are safe within this ε. As ε grows, the raw and smoothed rules "
            "reach the failed runs first.",
            {},
            lambda result: (
                min(result.held_out[result.picks.radius]) > 0.9
                and max(result.held_out[0.3][:2]) < result.held_out[0.3].robust - 0.3
            ),
        ),
        Preset(
            "wide",
            "A wide ball",
            "In the example, a wide ball around the smoothed pick reaches runs that failed. The robust "
            "pick moves away from them.",
            {"radius": 0.35},
            lambda result: result.held_out[0.35].robust > result.held_out[0.35].smoothed + 0.2,
        ),
        Preset(
            "tiny",
            "A tiny ball",
            "In the example, most balls this small hold under three trials. Nothing tests such a setting, "
            "so it cannot win as robust.",
            {"radius": 0.025},
            lambda result: result.sparse_fraction > 0.5 and result.picks.robust.ball_count >= 3,
        ),
        Preset(
            "no_smoothing",
            "No smoothing",
            "With k = 1 nothing is averaged, so the smoothed pick is just a setting with the best raw score.",
            {"k": 1},
            lambda result: result.picks.smoothed.smoothed_score == result.picks.raw.score,
        ),
    ),
    questions=(
        Question(
            "In the example, training fails at high learning rates. Where does the robust pick go as ε "
            "grows to 0.35?",
            {
                "It stays among the best scores": "The best scores lie close to the cliff. A wide ball "
                "around them reaches over its edge, and one failure is enough.",
                "It backs away from the failures": "Only the worst setting in the ball counts. The pick "
                "gives up a little accuracy to keep the failures out of reach.",
                "It finds the best average": "The robust rule takes the worst score in the ball, not the "
                "mean. Many fine runs cannot make up for one failure.",
            },
            "It backs away from the failures",
            "wide",
        ),
        Question(
            "One trial has the best smoothed score, and no other trial lies within ε of it. Is it the "
            "robust pick?",
            {
                "Yes: nothing near it is worse": "Nothing near it was tried. The paper's rule would choose "
                "it, which is safe only when samples are dense. Here it is set aside.",
                "No: nothing near it was tried": "An empty ball is no evidence of safety. A setting needs "
                "at least two others in its ball before it can win.",
            },
            "No: nothing near it was tried",
            "tiny",
        ),
    ),
)
