"""The race drawn: where the runs end, regret against calls, and the final regret against dimension."""

from collections.abc import Iterator

import numpy as np

from robustviz.authoring import (
    FloatArray,
    Progress,
    Settings,
    View,
    cache_result,
    cache_simulation,
    merge_simulations,
)
from robustviz.lessons import plane
from robustviz.lessons.descent_runs import LOG_SCALES
from robustviz.lessons.two_methods import contest
from robustviz.lessons.two_methods.contest import BUDGET, HEIGHTS, PEAK_X, PEAK_Y, RaceStanding
from robustviz.plotting import Panel, use_panels

CHECKPOINTS = 16, 32, 64, 128, 256, BUDGET
DIMENSIONS = 2, 4, 8
MIN_REGRET = 0.01  # smaller regrets are drawn here
REGRET_LABELS = {MIN_REGRET: f"≤{MIN_REGRET}", 0.1: "0.1", 1: "1"}
VERDICTS = {"search": "Search is ahead", "descent": "Descent is ahead", "neither": "It is too close to call"}
CONTROLS = "dimension", "peaks", "noise_std", "seed"

_run_race = cache_simulation(contest.run_race)


class RaceProgress:
    """The standings so far `by_calls`, and the final ones `by_dimension` up to the selected dimension."""

    def __init__(self, settings: Settings, races: dict[int, tuple[RaceStanding, ...]]) -> None:
        self.dimension, self.contours = settings.dimension, _trace_contours(settings.peaks)
        self.by_calls = {standing.calls: standing for standing in races[self.dimension]}
        self.by_dimension = {
            d: races[d][-1] for d in sorted(races) if races[d] and races[d][-1].calls == BUDGET
        }
        self.latest = races[self.dimension][-1]


def compute(settings: Settings) -> Iterator[Progress[RaceProgress]]:
    # Higher dimensions are not shown, because a question asks the learner to predict them.
    checkpoints = {settings.dimension: CHECKPOINTS} | {
        d: (BUDGET,) for d in DIMENSIONS if d < settings.dimension
    }
    problem = settings.peaks, settings.noise_std, settings.seed
    for fraction, races in merge_simulations(*(_run_race(d, *problem, checkpoints[d]) for d in checkpoints)):
        yield Progress(fraction, RaceProgress(settings, dict(zip(checkpoints, races, strict=True))))


@cache_result(len(HEIGHTS))
def _trace_contours(peak_count: int) -> FloatArray:
    """Return rings around each peak, without the parts where another cone is higher."""
    rings = []
    for center, height in zip(np.c_[PEAK_X, PEAK_Y][:peak_count], HEIGHTS, strict=False):
        for level in np.arange(0.7, -3.6, -0.4):
            ring = plane.make_ball_outline(center, contest.CONE_RADIUS * abs(1 - level / height), "l2")
            if (is_visible := np.isclose(contest.evaluate_landscape(ring, peak_count), level)).any():
                rings.append(np.where(is_visible, ring, np.nan))
    return plane.join_polylines(rings)


@use_panels
def draw(result: RaceProgress, map_panel: Panel, call_panel: Panel, dimension_panel: Panel) -> None:
    latest, limits = result.latest, (-0.03, 1.03)
    map_panel.configure(
        title="Where the runs end", xlabel="x₁", ylabel="x₂", aspect=1, xlim=limits, ylim=limits
    )
    map_panel.draw_curve("sample", *result.contours, linewidth=0.8, zorder=1, gid="contours")
    map_panel.draw_markers("truth", PEAK_X[0], PEAK_Y[0], "maximum", hollow=True, markersize=30, zorder=6)
    x, y = latest.samples
    map_panel.draw_points("plain", x, y, "samples", marker="o", markersize=2.5, alpha=0.45)
    map_panel.draw_curve("estimate", latest.path[0], latest.path[1], "one path", linewidth=1)
    call_panel.configure(title="Equal calls: lower wins", xlabel="oracle calls", ylabel="regret")
    call_panel.configure(xlim=(13, 630), xticks=CHECKPOINTS[1::2])
    dimension_panel.configure(title="Regret grows with d", xlabel="d dimension", xlim=(1.8, 18))
    dimension_panel.configure(ylabel=f"regret after {BUDGET} calls", xticks=[*DIMENSIONS, 16])
    dimension_panel.draw_vertical_line("guide", result.dimension, linewidth=1.6, gid="your d")
    for panel in call_panel, dimension_panel:
        panel.configure(ylim=(0.8 * MIN_REGRET, 4), yticks=list(REGRET_LABELS), **LOG_SCALES)
        panel.configure(yticklabels=list(REGRET_LABELS.values()))
    for name, style, marker in ("search", "plain", "^"), ("descent", "estimate", "o"):
        answers = getattr(latest, name).answers[:2]
        map_panel.draw_markers(style, *answers, markersize=10, gid=f"{name}, answers")
        for panel, standings in (call_panel, result.by_calls), (dimension_panel, result.by_dimension):
            regrets = [max(MIN_REGRET, standing.get_regret(name)) for standing in standings.values()]
            panel.draw_curve(style, list(standings), regrets, f"{name}, mean", marker=marker, markersize=7)


def format_caption(result: RaceProgress) -> str:
    latest = result.latest
    return (
        f"After {latest.calls} calls each in {result.dimension} dimensions, the mean regret is "
        f"{latest.get_regret('search'):.2f} for random search and {latest.get_regret('descent'):.2f} for "
        f"descent. {VERDICTS[latest.winner]}. Search can make all its calls at once; descent needs "
        f"{latest.calls // 2} iterations."
    )


VIEW = View("race", "the race", compute, draw, format_caption, (4.12, 4.2, 4.08), controls=CONTROLS)
