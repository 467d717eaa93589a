"""The second moment of an estimate on a linear function: measured, exact, and as Lemmas 4 and 8 bound it."""

import numpy as np

from robustviz.authoring import FloatArray, Settings, View, cache_result
from robustviz.lessons.descent_runs import format_rounded
from robustviz.plotting import Panel, use_panels
from robustviz.zeroth import bounds
from robustviz.zeroth.objectives import create_linear
from robustviz.zeroth.oracle import sample_estimates

DIMENSIONS = np.arange(2, 51)
MEASURED_DIMENSIONS = 2, 4, 8, 16, 32
ESTIMATE_COUNT = 2000
X_LIMITS = 1.8, 55
TERMS = ("estimate", "signal", "-"), ("adversary", "noise", "-.")  # style, name and line style
CONTROLS = "noise_level", "smoothing_radius", "dimension", "sphere", "p", "seed"


class MomentTerms:
    """Each array has a row for the signal term and a row for the noise term."""

    def __init__(self, settings: Settings) -> None:
        sphere, p = settings.sphere, int(settings.p)
        self.dimension, self.lemma = settings.dimension, 4 if sphere == "l1" else 8
        # For a linear f the signal depends on neither Δ nor γ, and the noise only on their ratio.
        scale = np.array([[1], [(settings.noise_level / settings.smoothing_radius) ** 2]])
        exact, printed = _evaluate_formulas(sphere, p)
        self.exact, self.ratios = scale * exact, printed / exact  # at DIMENSIONS
        self.dimensions = [*MEASURED_DIMENSIONS, self.dimension]
        self.measured = scale * np.transpose(
            [_measure_terms(sphere, p, d, settings.seed) for d in self.dimensions]
        )


@use_panels
def draw(result: MomentTerms, percent_panel: Panel, ratio_panel: Panel) -> None:
    ticks = [1, 10, 100, 1000] if result.lemma == 4 else [0.5, 1, 2, 5]
    percent_panel.configure(title="Any noise gains on the signal as d rises", ylabel="% of the second moment")
    percent_panel.configure(ylim=(-4, 112), yticks=[0, 50, 100])
    ratio_panel.configure(title="A true bound stays out of the shaded area", ylabel="lemma ÷ exact")
    ratio_panel.configure(yscale="log", ylim=(0.4, ticks[-1]), yticks=ticks)
    for panel in percent_panel, ratio_panel:
        panel.configure(xlabel="d dimension", xscale="log", xticks=MEASURED_DIMENSIONS, xlim=X_LIMITS)
        panel.draw_vertical_line("guide", result.dimension, linewidth=1.6, gid="your d")
    percent_panel.draw_horizontal_line("guide", 50, linewidth=1, zorder=0)
    percent = 100 / result.exact.sum(axis=0)
    measured = result.measured * np.interp(result.dimensions, DIMENSIONS, percent)
    for i, (style, name, line) in enumerate(TERMS):
        percent_panel.draw_curve(
            style, DIMENSIONS, percent * result.exact[i], name, linestyle=line, linewidth=3.2
        )
        percent_panel.draw_markers(style, result.dimensions, measured[i], f"{name}, measured", markersize=11)
        ratio_panel.draw_curve(style, DIMENSIONS, result.ratios[i], f"{name} term", linestyle=line)
    ratio_panel.draw_band("adversary", X_LIMITS, 0.1, 1, "below the exact value", alpha=0.15, zorder=0)


def format_caption(result: MomentTerms) -> str:
    exact, ratios = (terms[:, result.dimension - DIMENSIONS[0]] for terms in (result.exact, result.ratios))
    total_ratio = np.average(ratios, weights=exact)
    if total_ratio < 1:
        verdict = "so it fails here"
    elif ratios[0] < 1:
        verdict = "but only its noise term saves it: it fails when Δ = 0"
    else:
        verdict = "so it holds here"
    predicted, measured = (" + ".join(map(format_rounded, each)) for each in (exact, result.measured[:, -1]))
    return (
        f"For a linear f of slope M = 1 with d = {result.dimension}, signal + noise is {predicted}; "
        f"{ESTIMATE_COUNT:,} estimates measure {measured}. Lemma {result.lemma} as printed allows "
        f"{total_ratio:.3g} times the exact sum, {verdict}."
    )


@cache_result(4)
def _evaluate_formulas(sphere: str, p: int) -> FloatArray:
    """Return the exact and the printed terms at Δ = γ, with shape (2, 2, DIMENSIONS)."""
    formulas = bounds.second_moment, bounds.printed_second_moment
    table = [[formula(sphere, d, 1, 1, p=p) for d in DIMENSIONS.tolist()] for formula in formulas]
    return np.swapaxes(table, 1, 2)


@cache_result(256)
def _measure_terms(sphere: str, p: int, d: int, seed: int) -> FloatArray:
    """Return the mean square of noiseless estimates, and of what noise with Δ = γ adds to them."""
    objective, x = create_linear(np.ones(d) / np.sqrt(d)), np.zeros(d)
    noiseless, noisy = (
        sample_estimates(
            objective, x, size=ESTIMATE_COUNT, smoothing_radius=1, sphere=sphere, noise_level=level, rng=seed
        ).two_point
        for level in (0, 1)
    )
    return (np.linalg.norm([noiseless, noisy - noiseless], 2 if p == 2 else np.inf, axis=1) ** 2).mean(axis=1)


VIEW = View("moments", "second moment", MomentTerms, draw, format_caption, 2, controls=CONTROLS)
