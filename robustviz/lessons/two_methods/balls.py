"""Both papers look at a ball around each point. One takes its worst value and the other its average."""

import numpy as np

from robustviz.authoring import Drag, FloatArray, Settings, View
from robustviz.knn.landscapes import peak_and_plateau
from robustviz.plotting import Panel, use_panels

F = peak_and_plateau(smoothness=1)
GRID = np.arange(501) / 500
REGIONS, CENTERS = ("the peak", "the plateau"), (0.2, 0.7)  # each summary is highest at one of the centres
# Points of the unit ball, for the midpoint rule. Beyond the ends of [0, 1], f is 0.
OFFSETS = (np.arange(100) - 49.5) / 50


class BallSummary:
    """One way of turning a ball into a number, from its `values` on GRID, at the probe and at CENTERS."""

    def __init__(self, values: FloatArray) -> None:
        self.curve, self.at_probe, index = values[:-3], values[-3], int(values[-2:].round(9).argmax())
        self.region, self.maximizer, self.maximum = REGIONS[index], CENTERS[index], values[-2:].max()


class BallComparison:
    """The worst case and the average over balls of one radius."""

    def __init__(self, settings: Settings) -> None:
        self.radius, self.probe, x = settings.radius, settings.probe, np.r_[GRID, settings.probe, CENTERS]
        self.worst = BallSummary(F.worst_case(x, self.radius))
        self.average = BallSummary(F(x[:, None] + self.radius * OFFSETS).mean(axis=1))


@use_panels
def draw(result: BallComparison, left: Panel, right: Panel) -> None:
    ball = result.probe + result.radius * np.linspace(-1, 1, 101)
    for panel, paper, summary, style, label in (
        (left, 1, result.worst, "robust", "worst case"),
        (right, 2, result.average, "estimate", "average"),
    ):
        title = f"Paper {paper}: the {label} over a ball"
        panel.configure(title=title, xlabel="x", ylabel="value", xlim=(0, 1), ylim=(-0.04, 1.08))
        panel.draw_curve("truth", GRID, F(GRID), "f", linewidth=1.5)
        panel.draw_curve(style, GRID, summary.curve, label, linewidth=3.2)
        panel.draw_markers(
            style, summary.maximizer, summary.maximum, "its maximum", marker="*", markersize=24
        )
        panel.draw_band("guide", ball, -1, F(ball), "your ball")
        panel.draw_curve(style, ball[[0, -1]], summary.at_probe, linewidth=1.6, linestyle="--")
        panel.draw_markers(style, result.probe, summary.at_probe, marker="o", gid=f"{label} over your ball")


def format_caption(result: BallComparison) -> str:
    return (
        f"With radius {result.radius:g} the worst case is highest on {result.worst.region} "
        f"({result.worst.maximum:.2f}), and the average on {result.average.region} "
        f"({result.average.maximum:.2f}). Drag the ball: around {result.probe:g}, the worst value "
        f"is {result.worst.at_probe:.2f} and the average is {result.average.at_probe:.2f}."
    )


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"probe": pointer.x}


VIEW = View("balls", "two balls", BallComparison, draw, format_caption, 2, handle_drag, ("radius", "probe"))
