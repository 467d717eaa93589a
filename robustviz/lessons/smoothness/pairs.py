"""Assumption 2.2: between two points, f may change by at most ω times a ball's mass to the power λ.

The designs are defined on [0, 1], so positions are converted to fractions of the domain.
"""

import math
from dataclasses import replace

import numpy as np
from matplotlib.ticker import MaxNLocator

from robustviz import knn
from robustviz.authoring import Drag, FloatArray, Settings, View, cache_result
from robustviz.lessons.problem import Problem
from robustviz.plotting import Panel, format_number, use_panels

GRID = np.arange(-40, 441) / 400
DESIGNS = {
    "uniform": knn.UNIFORM,
    "uneven": knn.Design(
        support=(0.0, 1.0),
        density=lambda x: 3 * np.exp(3 * x) / math.expm1(3) * ((x >= 0) & (x <= 1)),
        cdf=lambda x: np.expm1(3 * np.clip(x, 0, 1)) / math.expm1(3),
        quantile=lambda mass: np.log1p(mass * math.expm1(3)) / 3,
    ),
    "unbounded": knn.Design(
        support=(-math.inf, math.inf),
        density=lambda x: knn.GAUSSIAN.density((x - 0.5) / 0.15) / 0.15,
        cdf=lambda x: knn.GAUSSIAN.cdf((x - 0.5) / 0.15),
        quantile=lambda mass: 0.5 + 0.15 * knn.GAUSSIAN.quantile(mass),
    ),
}
CENTERS = np.arange(101) / 100
DISTANCES = np.r_[np.geomspace(1e-5, 0.009, 15), np.arange(1, 101) / 100]
MASS_LIMITS = np.array([1e-4, 1])
DENSITY_BASELINE, DENSITY_SCALE = -0.5, 0.13  # the density is drawn below f, in fractions of the range of f
DRAWN_SAMPLE_COUNT = 80
AUTO_OMEGA_MARGIN = 1.1  # "auto" exceeds the least ω under the uniform design by this factor
ROUNDING_TOLERANCE = 1e-9  # relative; a pair for which the assumption is an equality must pass


class PairCheck:
    """Assumption 2.2 for the learner's two `points`, and whether it `holds` for every pair."""

    def __init__(self, settings: Settings, problem: Problem | None = None) -> None:
        self.problem = problem or Problem(knn.cusp(settings.holder_exponent), 0, settings.smoothness)
        self.violation = self.problem.violation  # why no ω suffices
        if not problem and settings.smoothness > settings.holder_exponent:  # change / mass^λ is unbounded
            self.violation = "Assumption 2.2 fails: the cusp needs λ ≤ α"
        problem, design, smoothness = self.problem, DESIGNS[settings.design], self.problem.smoothness
        self.points = np.array([settings.x0, settings.x1])
        self.omega = settings.omega or _choose_omega(problem)
        self.values, self.density = problem.f(self.points), design.density(GRID)
        self.X = problem.to_position(design.draw(np.random.default_rng(settings.seed), DRAWN_SAMPLE_COUNT))

        x0, x1 = np.interp(self.points, problem.domain, (0, 1))
        radius, distance = settings.radius / np.ptp(problem.domain), abs(x1 - x0)
        centers = np.clip([x0 - radius, x0 + radius], *design.support)
        center = centers[design.ball_mass(centers, distance).round(12).argmin()]
        self.ball = center + np.array([-distance, distance])  # the ends of the ball of least mass
        self.mass, self.change = float(design.ball_mass(center, distance)), float(np.ptp(self.values))
        self.allowed_change = self.omega * self.mass**smoothness
        self.envelope = self.omega * design.compute_min_ball_mass(x0, abs(GRID - x0), radius) ** smoothness

        self.masses, self.changes = compute_frontier(replace(problem, smoothness=1), settings.design, radius)
        # A keyword can put the learner's pair between those of the frontier.
        pair_omega = self.change / self.mass**smoothness if self.mass else 0
        least_omega = (self.changes / self.masses**smoothness).max(initial=pair_omega)
        self.least_omega = math.inf if self.violation else float(least_omega)
        self.holds = self.least_omega <= self.omega * (1 + ROUNDING_TOLERANCE)


@cache_result()
def list_pairs(problem: Problem) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the centres and the distances of the pairs to search, and the change in f over each."""

    def compute_changes(centers: FloatArray) -> FloatArray:
        ends = problem.f(problem.to_position([centers - DISTANCES, centers + DISTANCES]))
        return abs(ends - problem.f(problem.to_position(centers))).max(axis=0)

    centers = np.broadcast_to(CENTERS[:, None], (len(CENTERS), len(DISTANCES)))
    if isinstance(problem.f, knn.FunctionLandscape):  # add the steepest knots between each two centres
        knots = np.interp(problem.f.knots, problem.domain, (0, 1))
        groups = np.split(knots, knots.searchsorted(CENTERS[1:-1]))
        centers = np.vstack(
            [centers, *(each[compute_changes(each[:, None]).argmax(axis=0)] for each in groups)]
        )
    changes = compute_changes(centers)
    # A pair is redundant if a shorter one in its row changes f as much.
    is_needed = np.diff(np.maximum.accumulate(changes, axis=1), prepend=0) > 0
    return centers[is_needed], np.broadcast_to(DISTANCES, centers.shape)[is_needed], changes[is_needed]


@cache_result(max_size=8)
def compute_frontier(problem: Problem, design: str, radius: float) -> tuple[FloatArray, FloatArray]:
    """Return the masses and changes in f of the pairs that change f more than any with less mass.

    They do not depend on λ, so callers pass λ = 1 to share the cache.
    """
    centers, distances, changes = list_pairs(problem)
    if not changes.size:
        return MASS_LIMITS, np.zeros(2)
    masses = DESIGNS[design].compute_min_ball_mass(centers, distances, radius)
    order = masses.argsort()
    records, first_indices = np.unique(np.maximum.accumulate(changes[order]), return_index=True)
    masses = masses[order[first_indices]]
    flat_part = np.geomspace(masses[-1], 1, 40)  # f has made its whole change by masses[-1]
    return np.r_[masses, flat_part], np.r_[records, np.full(len(flat_part), records[-1])]


def _choose_omega(problem: Problem) -> float:
    """Return an ω that just suffices under the uniform design, or twice the range of f if none does."""
    masses, changes = compute_frontier(replace(problem, smoothness=1), "uniform", 0.0)
    least_omega = 0 if problem.violation else (changes / masses**problem.smoothness).max()
    return float(f"{AUTO_OMEGA_MARGIN * least_omega or 2 * problem.span:.2g}")


@use_panels
def draw(result: PairCheck, left: Panel, right: Panel) -> None:
    _draw_envelope(left, result)
    span, masses, changes = result.problem.span, result.masses, result.changes
    allowed, limit = (result.omega * each**result.problem.smoothness for each in (masses, MASS_LIMITS))
    right.configure(title="ω is the height, and λ the slope", xlabel="mass of the ball", ylabel="change in f")
    right.configure(xscale="log", yscale="log", xlim=(MASS_LIMITS[0], 1.15), ylim=(0.002 * span, 20 * span))
    right.draw_band("sample", masses, 1e-9 * span, changes, "all pairs", alpha=0.45)
    right.draw_curve("bound", MASS_LIMITS, limit, r"allowed $\omega \cdot \mathrm{mass}^\lambda$")
    if any(changes > allowed * (1 + ROUNDING_TOLERANCE)):
        right.draw_band("adversary", masses, np.minimum(allowed, changes), changes, "too steep", alpha=0.8)
    right.draw_markers("truth", result.mass, result.change or np.nan, "your pair", markersize=12)


def _draw_envelope(panel: Panel, result: PairCheck) -> None:
    problem, grid, in_support = result.problem, result.problem.to_position(GRID), result.density > 0
    bottom, rug, baseline = problem.to_value(DENSITY_BASELINE - np.array([0.06, 0.03, 0]))
    label_height, top = problem.to_value([1.02, 1.18])
    ticks = MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(*problem.value_range)
    ticks = ticks[(ticks >= problem.to_value(-0.05)) & (ticks <= top)]  # none beside the density
    panel.configure(title="f must stay inside the envelope from x₀", xlabel="x", ylabel="value")
    panel.configure(yticks=ticks, xlim=grid[[0, -1]], ylim=(bottom, top))
    f = np.where(in_support, problem.f(grid), np.nan)
    panel.draw_curve("truth", grid, f, "true f")
    lower, upper = np.clip(result.values[0] + np.outer([-1, 1], result.envelope), *problem.value_range)
    panel.draw_band("bound", grid[in_support], lower[in_support], upper[in_support], "allowed")
    is_outside = abs(f - result.values[0]) > result.envelope + ROUNDING_TOLERANCE * problem.span
    panel.draw_curve(
        "adversary", grid, np.where(is_outside, f, np.nan), "too steep", linestyle="-", linewidth=5
    )
    heights, in_ball = baseline + DENSITY_SCALE * problem.span * result.density, np.clip(GRID, *result.ball)
    panel.draw_band("sample", grid, baseline, heights, "density of μ", alpha=0.45)
    panel.draw_points("guide", result.X, rug, "samples", marker="|", markersize=7, markeredgewidth=1)
    panel.draw_curve("guide", result.points[:, None], [baseline, top, np.nan], linewidth=1.2)
    panel.draw_markers("truth", result.points, result.values, gid="your points")
    for index, side in zip(result.points.argsort(), ("right", "left"), strict=True):
        name = (" x₀ ", " x₁ ")[index]
        panel.draw_text("truth", result.points[index], label_height, name, size=15, ha=side, va="bottom")
    if result.mass > 0:
        x, y = problem.to_position(in_ball), np.interp(in_ball, GRID, heights)
        panel.draw_band("estimate", x, baseline, y, "the ball's mass", alpha=0.85)


def format_caption(result: PairCheck) -> str:
    problem = result.problem
    least_omega = format_number(float(f"{result.least_omega:.3g}"))
    is_allowed = result.change <= result.allowed_change + ROUNDING_TOLERANCE * problem.span
    verdict = (
        f"{result.violation}, so no ω covers every pair"
        if result.violation
        else f"Assumption 2.2 {'holds' if result.holds else 'fails'} with ω = {result.omega:g} and λ = "
        f"{problem.smoothness:g}: the least ω that covers every pair is about {least_omega}"
    )
    return (
        f"Between your points f changes by {problem.format_value(result.change)}, "
        f"{'which is allowed' if is_allowed else 'too much'}: the ball has mass {result.mass:.2g}, which "
        f"allows {problem.format_value(result.allowed_change)}"
        f"{' (vacuous)' * (result.allowed_change >= problem.span)}. {verdict}."
    )


def handle_drag(pointer: Drag) -> dict[str, float]:
    """Move the nearer of the two points."""
    nearer = min(("x1", "x0"), key=lambda name: abs(pointer.settings[name] - pointer.x))
    return {} if pointer.panel else {nearer: pointer.x}


CONTROLS = "design", "smoothness", "omega", "x0", "x1", "radius", "holder_exponent", "seed"
VIEW = View("pairs", "two points", PairCheck, draw, format_caption, (7, 5.4), handle_drag, CONTROLS)
