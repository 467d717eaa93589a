"""A challenge: draw a function that is as hard for the plain rule as the construction of Theorem 6.1."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from robustviz import authoring, knn
from robustviz.authoring import Drag, FloatArray, Progress, Settings, View
from robustviz.lessons.choosing_k import study
from robustviz.lessons.problem import Problem, create_problem, draw_control_points, run_repeats
from robustviz.plotting import Panel, round_up, use_panels

MIN_Q = 5  # as in the proof of Theorem 6.1
OMEGA_DIGITS = 6  # ω is rounded, so that equally steep drawings share one simulation of the construction


class ChallengeScore(NamedTuple):
    problem: Problem
    construction: knn.InterpolatedLandscape
    ks: tuple[int, ...]
    regrets: FloatArray  # the mean regret at each of `ks`
    construction_regrets: FloatArray

    @property
    def score(self) -> float:
        """The ratio of the two mean regrets, each at its best k; 0 for a constant function."""
        return self.regrets.min() / self.construction_regrets.min() if self.regrets.min() else 0.0


@authoring.cache_result()
def create_construction(
    n: int, noise_std: float, smoothness: float, omega: float
) -> knn.InterpolatedLandscape:
    """Return the bump g₀ of Theorem 6.1, of half-width 1/q and height ω q^(-λ).

    q makes the bound of Lemma 6.3 on the KL divergence, 2 n Δ² / (q σ²), equal to 1.
    """
    q = max(MIN_Q, (2 * n * (omega / noise_std) ** 2) ** (1 / (2 * smoothness + 1)))
    return knn.InterpolatedLandscape([0, 1 / q, 2 / q, 1], [0, omega / q**smoothness, 0, 0])


@authoring.cache_simulation
def _simulate_regrets(problem: Problem, n: int, ks: tuple[int, ...], seed: int) -> Iterator[Progress[Any]]:
    return run_repeats(
        lambda i: study.measure_losses(problem, n, ks, "4.1", (seed, i)), study.REPEAT_COUNT, np.mean
    )


def compute(settings: Settings) -> Iterator[Progress[ChallengeScore]]:
    problem, n = create_problem(settings, knn.Landscape(study.BUMPS, settings.smoothness)), settings.n
    omega = float(f"{problem.omega:.{OMEGA_DIGITS}g}")
    construction = create_construction(n, problem.noise_std, problem.smoothness, omega)
    problems = problem, Problem(construction, problem.noise_std, problem.smoothness)
    ks = tuple(study.list_measured_k(n // 2))  # near k = n the rule ignores the data, and returns the centre
    simulations = (_simulate_regrets(each, n, ks, settings.seed) for each in problems)
    for fraction, regrets in authoring.merge_simulations(*simulations):
        yield Progress(fraction, ChallengeScore(problem, construction, ks, *regrets))


@use_panels
def draw(result: ChallengeScore, left: Panel, right: Panel) -> None:
    grid, construction = result.problem.create_grid(), result.construction
    left.configure(title="Draw a function that hides its maximum", xlabel="x", ylabel="value")
    left.configure(xlim=(-0.02, 1.02), ylim=(-0.06, 1.06))
    left.draw_curve("truth", grid, result.problem.f(grid), "your f")
    left.draw_curve(
        "bound", construction.knots, construction(construction.knots), "the construction", zorder=6
    )
    draw_control_points(left, result.problem)

    top = round_up(max(1.5 * construction.value_range[1], 1.1 * result.regrets.min(), 0.1))
    right.configure(title="Raise the lowest point of your curve", xlabel="k neighbours", ylabel="mean regret")
    right.configure(xscale="log", xlim=(0.9, 1.1 * round_up(result.ks[-1])), ylim=(0, top))
    curves = ("truth", result.regrets, "your f"), ("bound", result.construction_regrets, "the construction")
    for style, regrets, label in curves:
        right.draw_curve(style, result.ks, regrets, label)
        right.draw_markers(style, result.ks[regrets.argmin()], regrets.min(), gid=f"best k ({label})")


def format_caption(result: ChallengeScore) -> str:
    if np.ptp(result.problem.f(result.problem.create_grid())) == 0:
        return "Every point maximises a constant function, so the regret is 0. Drag a square up or down."
    return (
        f"At its best k, the plain rule has a mean regret of {result.regrets.min():.3f} on your f, and of "
        f"{result.construction_regrets.min():.3f} on the lower-bound construction with the same "
        f"ω = {result.problem.omega:.3g}. Your score is {result.score:.0%}."
    )


def handle_drag(pointer: Drag) -> dict[str, Any]:
    """Move a control point, starting a drawing if there is none."""
    heights = study.SHAPE.move_point(pointer.settings.shape, pointer.x, pointer.y)
    return {} if pointer.panel else {"shape": heights}


VIEW = View("6.1", "6.1 challenge", compute, draw, format_caption, 2, handle_drag, study.SHARED_CONTROLS)
