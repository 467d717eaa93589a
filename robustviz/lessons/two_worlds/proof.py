"""The lower bound as a function of the bump height Δ: exact values beside Lemmas 6.2 and 6.3."""

import math
from typing import NamedTuple

import numpy as np

from robustviz import knn
from robustviz.authoring import Drag, FloatArray, Settings, View, cache_result
from robustviz.lessons.two_worlds import worlds
from robustviz.plotting import Panel, use_panels

MIN_HEIGHT, MAX_HEIGHT = 0.01, 1.0
HEIGHT_COUNT = 28  # points per curve; each costs one quadrature


class HeightCurves(NamedTuple):
    heights: FloatArray
    error: FloatArray
    error_bound: FloatArray
    risk: FloatArray
    risk_bound: FloatArray


class HeightSweep:
    """The chosen `pair`, and the `curves` up to the largest Δ that ω allows."""

    def __init__(self, settings: Settings) -> None:
        self.pair, self.notice = worlds.create_pair(settings, settings.bump_height)
        self.curves = _sweep_heights(
            settings.n, settings.radius, smoothness=settings.smoothness, omega=settings.omega
        )


def _tabulate_pairs(*pairs: knn.HardPair) -> HeightCurves:
    rows = [(p.bump_height, p.error, math.exp(-p.kl_bound) / 2, p.risk, p.risk_bound) for p in pairs]
    return HeightCurves(*np.transpose(rows))


@cache_result()  # moving Δ does not change the curves
def _sweep_heights(n: int, radius: float, **problem: float) -> HeightCurves:
    heights = np.geomspace(MIN_HEIGHT, knn.compute_max_bump_height(**problem), HEIGHT_COUNT)
    return _tabulate_pairs(*(knn.hard_pair(n, radius=radius, bump_height=h, **problem) for h in heights))


@use_panels
def draw(result: HeightSweep, left: Panel, middle: Panel, right: Panel) -> None:
    worlds.draw_worlds(left, result.pair)
    middle.configure(
        title="Tall bumps are easy to see", ylabel="sum of the two error rates", ylim=(-0.02, 1.05)
    )
    right.configure(
        title="Low bumps cost little", ylabel="mean robust regret", yscale="log", ylim=(2e-4, 0.5)
    )
    current = _tabulate_pairs(result.pair)
    for panel, field, exact_label in (middle, "error", "best test"), (right, "risk", "best method"):
        panel.configure(xlabel="Δ bump height", xscale="log", xlim=(0.85 * MIN_HEIGHT, 1.15 * MAX_HEIGHT))
        for style, name, label in ("truth", field, exact_label), ("bound", f"{field}_bound", "lower bound"):
            panel.draw_curve(style, result.curves.heights, getattr(result.curves, name), label, linewidth=3)
            panel.draw_markers(style, current.heights, getattr(current, name), gid=f"{label} at your Δ")
        panel.draw_vertical_line("guide", result.pair.bump_height, linewidth=1.3)


def format_caption(result: HeightSweep) -> str:
    pair = result.pair
    return (
        f"{result.notice}The best test is wrong {pair.error / 2:.0%} of the time in each world, so its two "
        f"error rates sum to {pair.error:.2f}. The best method's mean robust regret is {pair.risk:.2g}; "
        f"Lemmas 6.2 and 6.3 prove at least {pair.risk_bound:.2g}."
    ).replace("-", "−")


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"bump_height": max(pointer.x, MIN_HEIGHT)} if pointer.panel else {}


CONTROLS = *worlds.SHARED_CONTROLS, "bump_height"
VIEW = View("proof", "choosing Δ", HeightSweep, draw, format_caption, (4.2, 4.2, 4), handle_drag, CONTROLS)
