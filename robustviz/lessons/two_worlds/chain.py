"""The proof of Theorem 6.1: each inequality, the value of both sides, and its object in the figure."""

import math
from typing import Any

import numpy as np

from robustviz import knn
from robustviz.authoring import Drag, Settings, View
from robustviz.lessons.two_worlds import worlds
from robustviz.plotting import Panel, draw_proof_steps, use_panels

# Each row of the chain, with the reason for the step that leads to it and the name of the step's object.
STEPS = (
    ("mean regret of the best method", "", ""),
    (
        r"$\geq (\Delta/4)\,(P_0[T=1] + P_1[T=0])$",
        "A method is a test T: on the wrong side of the threshold, its regret is at least Δ/2.",
        "regret ≥ Δ/2 in world 0",
    ),
    (
        r"$\geq (\Delta/8)\,\exp(-\mathrm{KL})$",
        "Lemma 6.2: the two error rates sum to at least exp(−KL)/2, where KL = (n/2) ∫ (g₀ − g₁)².",
        "g₀ − g₁",
    ),
    (
        r"$\geq (\Delta/8)\,\exp(-2n\Delta^2/q)$",
        "Lemma 6.3: the worlds differ by at most Δ, on a set of length at most 4/q.",
        "bound on |g₀ − g₁|",
    ),
    (r"$\geq (\Delta/8)\,\exp(-\omega^2)$", "q is rounded up so that 2nΔ²/q is at most ω².", "width 1/q"),
    (
        r"$\geq \omega\,2^{-3-2\lambda}\,e^{-\omega^2} n^{-\lambda/(2\lambda+1)}$",
        "q is at most 4 times the (2λ + 1)-th root of n, which bounds Δ from below.",
        "bound on Δ",
    ),
)


class LowerBoundChain:
    """The paper's `pair`, and the `values` of the rows of STEPS."""

    def __init__(self, settings: Settings) -> None:
        pair, _ = worlds.create_pair(settings, bump_height=0)
        self.pair, self.step = pair, settings.proof_step
        self.values = (
            pair.risk,
            pair.bump_height / 4 * pair.error,
            pair.bump_height / 4 * pair.error_bound,
            pair.risk_bound,
            pair.bump_height / 8 * math.exp(-(settings.omega**2)),
            knn.minimax_bound(pair.n, smoothness=settings.smoothness, omega=settings.omega),
        )


@use_panels
def draw(result: LowerBoundChain, left: Panel, right: Panel) -> None:
    pair, x = result.pair, worlds.compute_knots(result.pair)
    side, height, top_end = 1 / pair.q, pair.bump_height, 1 / pair.q + 2 * pair.radius
    wrong_side = np.r_[pair.threshold, x[x > pair.threshold]]
    box_edges = np.repeat([0, 2 * side, max(top_end, 2 * side), top_end + 2 * side], 2)
    regions: tuple[Any, ...] = (
        (wrong_side, pair.worst_case(0, wrong_side), height),
        (x, pair.g(0, x), pair.g(1, x)),
        (box_edges, 0, height * np.tile([0, 1, 1, 0], 2)),
        ([0, side], 0, height),
        ([0, top_end + 2 * side], 0, height * result.values[5] / result.values[4]),
    )
    worlds.draw_worlds(left, pair)
    x, lower, upper = regions[result.step - 1]
    left.draw_band("adversary", x, lower, upper, STEPS[result.step][2], alpha=0.45, zorder=0.7)
    right.configure(title="What each step gives away", xlabel="value (log scale)")
    draw_proof_steps(right, [line for line, _, _ in STEPS], result.values, result.step, (1e-5, 1))


def format_caption(result: LowerBoundChain) -> str:
    step, values = result.step, result.values
    return (
        f"Step {step}. {STEPS[step][1]} This loses a factor of {values[step - 1] / values[step]:.1f}; all "
        f"five steps together lose {values[0] / values[-1]:.0f}."
    )


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"proof_step": math.floor(pointer.y)} if pointer.panel else {}


CONTROLS = *worlds.SHARED_CONTROLS, "proof_step"
VIEW = View("chain", "the proof", LowerBoundChain, draw, format_caption, (5, 7.4), handle_drag, CONTROLS)
