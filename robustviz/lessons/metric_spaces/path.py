"""Lemmas 5.1 and 5.2 for f(x) = 1 - x on [0, 1], from which an open gap may be removed just left of x1."""

import math

import numpy as np
from matplotlib.markers import CARETDOWN
from numpy.typing import ArrayLike

from robustviz.authoring import Drag, FloatArray, Settings, View
from robustviz.plotting import Panel, use_panels

START, END = 0.35, 0.7  # x0, and its worst perturbation x1 at distance ε
OMEGA = 2  # with λ = 1: for any gap up to 0.3, a ball of radius r has mass at least r / 2
FAILURE_PROB = 0.1
TOLERANCE = 1e-12  # a centre at the edge of the gap is in the space, despite rounding


class PathBalls:
    """The learner's `center`, and the `target_center` x* of the ball of mass p; each is NaN in the gap."""

    def __init__(self, settings: Settings) -> None:
        self.gap, self.target_mass = gap, mass = settings.gap, settings.mass
        centers = START + settings.along * (END - START), END - (mass * (1 - gap) + gap) / 2
        self.center, self.target_center = _mask_gap(centers, gap)
        X = (1 - gap) * np.random.default_rng(settings.seed).random(math.ceil(-math.log(FAILURE_PROB) / mass))
        self.X = X + gap * (END - gap < X)
        self.sample_minimum = 1 - self.X[self.X <= END].max(initial=0)  # of f, within ε of x0
        self.bound = 1 - END + 2 * OMEGA * mass  # of Lemma 5.2


def compute_ball_mass(center: ArrayLike, gap: float) -> FloatArray:
    """Return the mass of the open ball from a centre outside the gap to x1."""
    return np.maximum(2 * (END - np.asarray(center)) - gap, 0) / (1 - gap)


def _mask_gap(center: ArrayLike, gap: float) -> FloatArray:
    return np.where((np.asarray(center) > END - gap + TOLERANCE) & (np.asarray(center) < END), np.nan, center)


def _to_fraction(center: ArrayLike) -> FloatArray:
    """Return t, the fraction of the path from x0 to x1."""
    return (np.asarray(center, dtype=float) - START) / (END - START)


@use_panels
def draw(result: PathBalls, left: Panel, middle: Panel, right: Panel) -> None:
    left.configure(title="Each ball lies inside the last", xlabel="x", ylabel="t along the path")
    left.configure(xlim=(-0.02, 0.75), ylim=(1.08, -0.08))
    middle.configure(title="Does its mass pass p?", xlabel="centre of the ball", ylabel="mass")
    middle.configure(xlim=(START - 0.02, END + 0.02), ylim=(-0.04, 0.75))
    right.configure(
        title="Is the worst case seen?", xlabel="x", ylabel="f", xlim=(0.2, 0.8), ylim=(0.18, 0.85)
    )
    gap, edge = result.gap, END - result.gap
    for panel in left, middle, right:
        panel.configure(xticks=[START, END], xticklabels=["x₀", "x₁"])
        if gap:
            panel.draw_span("adversary", edge, END, "gap" * (panel is left), alpha=0.12)

    for style, centers, label, width in (
        ("sample", _mask_gap(np.linspace(START, END, 11), gap), "", 7),
        ("bound", result.target_center, "mass p", 12),
        ("estimate", result.center, "your ball", 12),
    ):  # each ball is a horizontal segment at height t
        x, t = np.minimum(2 * np.c_[centers] - END + [0, np.inf, np.nan], edge), _to_fraction(np.c_[centers])
        left.draw_curve(style, x, t, label, linestyle="-", linewidth=width, solid_capstyle="butt")
    path = np.array([START, edge, np.nan, END])
    left.draw_curve("truth", path, _to_fraction(path), "centres", linewidth=1.5, zorder=3)
    left.draw_markers("truth", result.center, _to_fraction(result.center), markersize=11, gid="your centre")

    middle.draw_curve("truth", path, compute_ball_mass(path, gap), gid="mass", marker="o", markevery=[1, 3])
    middle.draw_horizontal_line("bound", result.target_mass, "p", linewidth=1.6)
    middle.draw_markers("bound", result.target_center, result.target_mass, "x*", markersize=11)
    middle.draw_markers("estimate", result.center, compute_ball_mass(result.center, gap), gid="your ball")

    lowest = 1 - result.sample_minimum, result.sample_minimum
    right.draw_points("sample", result.X, 1 - result.X, markersize=6, gid="samples")
    right.draw_markers("estimate", *lowest, "lowest sample", markersize=16, marker=CARETDOWN, zorder=6)
    right.draw_markers("adversary", END, 1 - END, "worst case")
    right.draw_horizontal_line("bound", result.bound, "Lemma 5.2", linewidth=1.6)


def format_caption(result: PathBalls) -> str:
    mass, edge_mass = compute_ball_mass([result.center, END - result.gap], result.gap)
    ball = "Your centre is in the gap" if math.isnan(mass) else f"Your ball has mass {mass:.3f}"
    target = f"The ball at x* = {result.target_center:.3f} has mass p = {result.target_mass:g}"
    if math.isnan(result.target_center):
        target = f"No inner ball has mass p = {result.target_mass:g}: it jumps from {edge_mass:.3f} to 0"
    lemma = "the gap voids Lemma 5.2's" if result.gap else "in at least 90% of draws it is under Lemma 5.2's"
    return (
        f"{ball}. {target}. The worst case is {1 - END:.2f}. Of {len(result.X)} samples, the lowest within "
        f"ε of x₀ is {result.sample_minimum:.2f}; {lemma} bound of {result.bound:.2f}"
        f"{', no lower than f(x₀)' if result.bound >= 1 - START else ''}."
    )


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"along": float(_to_fraction(pointer.x)) if pointer.panel else pointer.y}


CONTROLS = "along", "gap", "mass", "seed"
VIEW = View("path", "path", PathBalls, draw, format_caption, (4.4, 4, 4), handle_drag, CONTROLS)
