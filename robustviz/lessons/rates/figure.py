"""Mean regret against n on log axes, beside the minimax slope and, on request, the upper bound."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from robustviz import knn
from robustviz.authoring import Drag, FloatArray, Progress, Settings, View, cache_simulation
from robustviz.lessons.problem import Problem
from robustviz.plotting import Panel, expand_log_limits, use_panels

SIZES = 128 * 2 ** np.arange(8)
REPEAT_COUNT = 200  # the 95% interval of the slope is then about ±0.02
THEOREMS = {"plain": "4.1", "robust": "5.1"}
MIN_REGRET, MIN_PARABOLA_REGRET = 0.005, 1.1e-4  # the bottom of the axis, as a fraction of the range of f
SMOOTHNESS_GRID = np.linspace(0.01, 1, 100)


class RateStudy(NamedTuple):
    settings: Settings
    problem: Problem
    curves: FloatArray  # x, f(x) and its worst case
    optimum: float
    bounds: FloatArray  # at SIZES; NaN where the theorem does not apply
    study: knn.RegretStudy

    @property
    def minimax_slope(self) -> float:
        return -knn.rate(self.problem.smoothness)


def compute(settings: Settings, problem: Problem | None = None) -> Iterator[Progress[RateStudy]]:
    radius = settings.radius if settings.rule == "robust" else 0.0
    if problem is None:
        # The worst case of a plateau of half-width ε is the cusp, so both rules maximise the same shape.
        bumps, is_rounded = knn.mesa(settings.smoothness, radius).bumps, settings.shape == "parabola"
        problem = Problem(
            knn.Landscape(bumps, settings.smoothness, is_rounded), settings.noise_std, settings.smoothness
        )
    f, x, constants = problem.f, problem.create_grid(), problem.get_constants(THEOREMS[settings.rule])
    k_rules: dict[str, Callable[[int], Any]] = {
        "rate": partial(knn.compute_rate_k, smoothness=problem.smoothness),
        "bound": partial(knn.best_k, **constants),
        "fixed": lambda n: settings.k,
        "quarter": lambda n: n // 4,
    }
    ks, bounds = tuple(map(k_rules[settings.k_rule], SIZES.tolist())), np.full(len(SIZES), np.nan)
    for index, n in enumerate([] if problem.violation else SIZES.tolist()):
        bound = knn.upper_bound(n, ks[index], **constants)
        bounds[index] = bound.value if bound.applies else np.nan
    curves, optimum = np.array([x, f(x), f.worst_case(x, radius)]), f.robust_optimum(radius)[0]
    for fraction, study in _run_study(f, problem.noise_std, radius, ks, settings.seed):
        yield Progress(fraction, RateStudy(settings, problem, curves, optimum, bounds, study))


@cache_simulation  # showing the bound does not repeat the study
def _run_study(f: Any, noise_std: float, radius: float, ks: Any, seed: int) -> Iterator[Progress[Any]]:
    k_by_size = dict(zip(SIZES.tolist(), ks, strict=True))
    for study in knn.iterate_regret_study(
        f, [*k_by_size], REPEAT_COUNT, noise_std=noise_std, radius=radius, k=k_by_size.__getitem__, rng=seed
    ):
        yield Progress(study.repeats / REPEAT_COUNT, study)


@use_panels
def draw(result: RateStudy, left: Panel, middle: Panel, right: Panel) -> None:
    problem, study, rule = result.problem, result.study, result.settings.rule
    left.configure(title="What a fit averages", xlabel="x", ylabel="value")
    left.configure(xlim=problem.domain, ylim=problem.to_value([-0.05, 1.58]))
    left.draw_curve("truth", result.curves[0], result.curves[1], "true f", linewidth=1.8)
    if rule == "robust":
        left.draw_curve("robust", result.curves[0], result.curves[2], "worst case")
    for index, height, alpha in (0, 1.37, 0.35), (-1, 1.09, 1):  # the smallest n, then the largest
        k, n, y = study.ks[index], study.sizes[index], problem.to_value([height, height + 0.07])
        start = np.clip(np.interp(result.optimum, problem.domain, (0, 1)) - k / n / 2, 0, 1 - k / n)
        x = problem.to_position(start + np.linspace(0, k / n, 41))
        left.draw_band(
            "estimate", x, problem.value_range[0], problem.f(x), "averaged" * (not index), alpha=alpha
        )
        left.draw_curve(
            "estimate", x[[0, -1]], y[0], linewidth=6, solid_capstyle="butt", marker="|", alpha=alpha
        )
        left.draw_text(
            "estimate", sum(problem.domain) / 2, y[1], f"n = {n:,}, k = {k}", ha="center", va="bottom"
        )

    _draw_regrets(middle, result)

    right.configure(title="Slope and theory", xlabel="λ smoothness", ylabel="slope")
    right.configure(xlim=(0, 1.08), ylim=(-1.1, 0.2), xticks=[0, 0.5, 1], yticks=[-1, -0.5, 0])
    slopes, smoothness = -SMOOTHNESS_GRID / (2 * SMOOTHNESS_GRID + 1), problem.smoothness
    right.draw_curve("truth", SMOOTHNESS_GRID, slopes, "−λ / (2λ + 1)", linestyle="--", linewidth=2, zorder=0)
    right.draw_curve(
        rule, smoothness, study.slope_interval, linestyle="-", marker="_", ms=18, mew=2, gid="95% interval"
    )
    right.draw_markers(
        rule, smoothness, study.slope, "fitted, 95% interval", markersize=9, gid="fitted slope"
    )


def _draw_regrets(panel: Panel, result: RateStudy) -> None:
    study, problem, rule = result.study, result.problem, result.settings.rule
    means, quantiles = (np.where(each > 0, each, np.nan) for each in (study.mean, study.compute_quantile()))
    shows_bound = result.settings.bound == "show"
    bounds = result.bounds if shows_bound else np.nan
    low = MIN_PARABOLA_REGRET if result.settings.get("shape") == "parabola" else MIN_REGRET
    # Early means are noisy, and would move the axis in every frame.
    extremes = np.r_[0.7 * means, 1.1 * means] if study.repeats == REPEAT_COUNT else np.nan
    ylim = expand_log_limits(
        problem.span * low, problem.span * (10 if shows_bound else 0.5), extremes, 1.1 * bounds
    )
    ylabel = "regret" if rule == "plain" else "robust regret"
    panel.configure(title="A straight line is a power of n", xlabel="n samples", ylabel=ylabel)
    panel.configure(xscale="log", yscale="log", xlim=(100, 20_000), ylim=ylim)
    panel.draw_markers(rule, SIZES, means, "mean regret")
    panel.draw_curve(rule, SIZES, study.fitted, "fitted line", linestyle="-", linewidth=3.5)
    if np.isfinite(study.slope) and not problem.violation:
        start, factor = study.fitted[0], 2 ** (-1 / result.minimax_slope)
        minimax = start * (SIZES / SIZES[0]) ** result.minimax_slope
        panel.draw_curve("truth", SIZES, minimax, "minimax slope", linestyle="--", linewidth=2, zorder=3)
        if not shows_bound and factor <= SIZES[-1] / SIZES[0] + 1e-9 and start > 4 * ylim[0]:
            panel.draw_curve("truth", SIZES[0] * np.r_[1, 1, factor], start / np.r_[1, 2, 2], linewidth=1.2)
            text = f"{factor:.0f}× the data halves it"
            panel.draw_text(
                "truth", SIZES.item(0), 0.44 * start, text, va="top", gid="data to halve the regret"
            )
    if shows_bound:
        panel.draw_curve(rule, SIZES, quantiles, "90% quantile", linestyle=":")
    if np.isfinite(bounds).any():
        panel.draw_curve("bound", SIZES, bounds, f"Theorem {THEOREMS[rule]}", marker="s", markersize=5)
        panel.draw_band("guide", panel.axes.get_xlim(), problem.span, ylim[1], "vacuous", alpha=0.12)


def format_caption(result: RateStudy) -> str:
    study, bound, theorem = result.study, result.bounds[-1], f"Theorem {THEOREMS[result.settings.rule]}"
    if study.repeats == 1:
        measured = "One repeat is too few to fit a slope"
    elif np.isnan(study.slope):
        measured = "A mean regret is 0, so there is no slope"
    else:
        low, high = study.slope_interval
        measured = f"Over {study.repeats} repeats the slope is {study.slope:z.2f} ({low:z.2f} to {high:z.2f})"
    if violation := result.problem.violation:
        return f"{measured}. No rate or bound applies. {violation}.".replace("-", "−")
    guarantee = f"allows {bound:.2g}{', which is vacuous' if bound >= result.problem.span else ''}"
    return (
        f"{measured}; the minimax slope is {result.minimax_slope:.2f}. At n = {study.sizes[-1]:,}, 90% of "
        f"regrets are at most {study.compute_quantile()[-1]:.2g}; {theorem} "
        f"{f'does not cover k = {study.ks[-1]}' if np.isnan(bound) else guarantee}."
    ).replace("-", "−")


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"smoothness": pointer.x} if pointer.panel == 2 else {}


CONTROLS = "smoothness", "noise_std", "shape", "k_rule", "k", "bound", "seed"
VIEWS = [
    View(
        rule, rule, compute, draw, format_caption, (3.2, 6, 3.2), handle_drag, controls, usable_fraction=0.35
    )
    for rule, controls in (("plain", CONTROLS), ("robust", ("radius", *CONTROLS)))
]
