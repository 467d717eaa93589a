"""The proof of Theorem 5.1 as a chain of five inequalities, each side measured on repeated samples."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from robustviz import knn
from robustviz.authoring import Drag, FloatArray, Progress, Settings, View, cache_simulation
from robustviz.lessons.problem import (
    Problem,
    create_problem,
    drag_control_point,
    draw_control_points,
    run_repeats,
)
from robustviz.lessons.robust_peak.rules import SHAPE, SHARED_CONTROLS, find_maximizer
from robustviz.plotting import Panel, draw_proof_steps, use_panels

REPEAT_COUNT = 50  # enough to rank the factors that the steps lose
MAX_DRAWN_SAMPLES = 700  # per curve; more cost time and add no visible detail
LINES = (
    r"robust regret $f^\varepsilon(x_\star) - f^\varepsilon(\hat x)$",
    r"$\leq D + e(X_\star) + e(\hat x)$",
    r"$\leq D + 2\,\mathrm{max}_i\, e(X_i)$",
    r"$\leq D + 2G + 2B + 2N$",
    r"$\leq D + 2G + 2B + 2\sigma\sqrt{2\ln(12n/\delta)/k}$",
    r"$\leq 7\omega\,(2k/n)^\lambda + 2\sigma\sqrt{2\ln(12n/\delta)/k}$",
)
# The title of each step, and its explanation in the caption.
STEPS = {
    "1. Two errors decide": r"e is the error of a score. The robust maximiser outscores $X_\star$, the "
    "sample nearest to the optimum, whose robust regret is D",
    "2. Any sample could win": "Which sample wins depends on the noise, so the largest error replaces both",
    "3. Scores inherit fits' errors": "Every e is at most N + B + G: the largest noise and bias of any fit, "
    "and the most that a ball's samples miss its minimum by",
    "4. Bound the noise": "Lemma A.2 replaces N, through a Chernoff bound and a union bound over all n fits",
    "5. Bound the bias": "B, G and D are bounded as if f rose at its steepest across a ball of mass 2k/n",
}


class StepErrors(NamedTuple):
    """The object of one step: a signed error at each sample, the indices that count, and their bound."""

    label: str
    errors: FloatArray
    marked_label: str
    limit: float
    marked: Sequence[Any] = ()  # by default, the index of the largest error


class SampleChain:
    """The `values` of `LINES` on one sample, and the object of each of its `steps`."""

    def __init__(self, problem: Problem, n: int, k: int, radius: float, seed: Any) -> None:
        f, (X, y) = problem.f, problem.draw_sample(n, seed)
        truth, worst = f(X), f.worst_case(X, radius)
        fit, noiseless_fit = knn.regress(X, y, k), knn.regress(X, truth, k)
        scores, (optimum, best_value) = knn.worst_case(X, fit, radius), f.robust_optimum(radius)
        nearest, winner = abs(X - optimum).argmin(), find_maximizer(X, scores)
        errors, noise, bias = abs(scores - worst), abs(fit - noiseless_fit), abs(noiseless_fit - truth)
        nearest_regret = max(best_value - worst[nearest], 0)  # D
        ball_gap = (knn.worst_case(X, truth, radius) - worst).max()  # G
        # The bias term is proportional to ω, which may be infinite.
        constants: dict[str, Any] = problem.get_constants("5.1") | {"omega": 1}
        bound = knn.upper_bound(n, k, **constants)
        bias_term = problem.omega * bound.bias_term if bound.applies and not problem.violation else np.nan
        design_terms = nearest_regret + 2 * ball_gap + 2 * bias.max()
        self.X, self.truth, self.worst_case, self.scores, self.winner = X, truth, worst, scores, winner
        self.values = (
            max(best_value - worst[winner], 0),
            nearest_regret + errors[nearest] + errors[winner],
            nearest_regret + 2 * errors.max(),
            design_terms + 2 * noise.max(),
            design_terms + bound.noise_term,
            bias_term + bound.noise_term,
        )
        signed, label = scores - worst, "score − worst case"
        self.steps = (
            StepErrors(label, signed, "e at two samples", np.nan, [nearest, winner]),
            StepErrors(label, signed, "the largest e", errors.max()),
            StepErrors("fit − f", fit - truth, "the largest error", noise.max() + bias.max()),
            StepErrors("noise of the fit", fit - noiseless_fit, "the largest, N", bound.noise_term / 2),
            StepErrors("bias of the fit", noiseless_fit - truth, "the largest, B", bias_term / 7),
        )


class MeasuredProof(NamedTuple):
    problem: Problem
    step: int  # from 1
    chain: SampleChain  # on the first sample
    quantiles: FloatArray  # of each of `LINES`; the last is NaN if the theorem does not apply
    violation: str  # why it would not apply

    @property
    def factors(self) -> FloatArray:
        """The ratio between the two sides of each step; NaN where the left side is 0."""
        return self.quantiles[1:] / np.where(self.quantiles[:-1] > 0, self.quantiles[:-1], np.nan)


@cache_simulation  # independent of the step
def _simulate_quantiles(problem: Problem, n: int, k: int, radius: float, seed: int) -> Iterator[Any]:
    return run_repeats(lambda repeat: SampleChain(problem, n, k, radius, (seed, repeat)).values, REPEAT_COUNT)


def compute(settings: Settings, problem: Problem | None = None) -> Iterator[Progress[MeasuredProof]]:
    # The peak and plateau is so steep that the bound is vacuous at every n on the slider.
    problem = problem or create_problem(settings, knn.cusp(settings.smoothness))
    experiment = problem, settings.n, settings.k, settings.radius
    chain, ks = SampleChain(*experiment, (settings.seed, 0)), knn.admissible_k(settings.n, theorem="5.1")
    requirement = f"k from {ks[0]} to {ks[-1]}" if ks else "a larger n"
    violation = problem.violation or f"Theorem 5.1 needs {requirement}"
    for fraction, quantiles in _simulate_quantiles(*experiment, settings.seed):
        yield Progress(fraction, MeasuredProof(problem, settings.proof_step, chain, quantiles, violation))


@use_panels
def draw(result: MeasuredProof, left: Panel, middle: Panel, right: Panel) -> None:
    problem, chain, step = result.problem, result.chain, result.chain.steps[result.step - 1]
    marked = step.marked or [abs(step.errors).argmax()]
    subset = np.union1d(np.arange(0, len(chain.X), 1 + len(chain.X) // MAX_DRAWN_SAMPLES), marked)
    X, shared = chain.X[subset], {"xlabel": "x", "xlim": problem.domain}
    left.configure(title="One data set", ylabel="value", ylim=problem.to_value([-0.35, 1.35]), **shared)
    left.configure(xticks=problem.domain)
    left.draw_curve("truth", X, chain.truth[subset], linewidth=1, gid="true f")
    left.draw_curve("robust", X, chain.worst_case[subset], "worst case")
    left.draw_curve("estimate", X, chain.scores[subset], "score", linewidth=1.5)
    winner = chain.X[chain.winner], chain.worst_case[chain.winner]
    left.draw_markers("robust", *winner, markersize=11, gid="robust maximiser")
    draw_control_points(left, problem)

    # The same in every step, and a power of 2, so that it rarely changes during a drag.
    extent = np.nanmax([1e-3 * problem.span, *(each.limit for each in chain.steps[:-1])])
    limit = 2 ** np.ceil(np.log2(1.1 * extent))
    middle.configure(title=[*STEPS][result.step - 1], ylabel="error", ylim=(-limit, limit), **shared)
    middle.draw_curve("estimate", X, step.errors[subset], step.label, linewidth=1.2)
    stems = chain.X.take(marked)[:, None], np.outer(step.errors.take(marked), [1, 0, np.nan])
    tips = slice(0, None, 3)
    middle.draw_markers("adversary", *stems, step.marked_label, linestyle="-", linewidth=3, markevery=tips)
    if step.limit > 0:
        middle.draw_band("bound", problem.domain, -step.limit, step.limit, "the bound")

    unit = " / range of f" * (problem.span != 1)
    right.configure(title="The 90% quantile of each line", xlabel=f"value{unit} (log scale)")
    note = "Assumption 2.2 fails" if problem.violation else result.violation
    draw_proof_steps(right, LINES, result.quantiles / problem.span, result.step, (0.01, 2), note)


def format_caption(result: MeasuredProof) -> str:
    regret, bound, factors = result.quantiles[0], result.quantiles[-1], result.factors
    if np.isnan(bound):
        summary = f"{result.violation}, so the last line has no value"
    elif np.isnan(factors).any():
        summary = f"The measured regret is 0, and the bound is {bound:.3g}"
    else:
        summary = (
            f"The bound, {bound:.3g}{' (vacuous)' * bool(bound >= result.problem.span)}, is "
            f"{bound / regret:,.1f} times the measured regret; step {factors.argmax() + 1} loses most "
            f"(×{factors.max():.1f})"
        )
    return f"{[*STEPS.values()][result.step - 1]}. {summary}."


def handle_drag(pointer: Drag) -> dict[str, Any]:
    """Select the step under the pointer, or move a control point of a drawn function."""
    return {"proof_step": int(pointer.y)} if pointer.panel == 2 else drag_control_point(SHAPE, pointer)


CONTROLS = "proof_step", *SHARED_CONTROLS
VIEW = View("proof", "proof", compute, draw, format_caption, (2.7, 4.1, 5.6), handle_drag, CONTROLS)
