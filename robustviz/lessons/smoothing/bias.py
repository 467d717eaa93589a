"""The bias of smoothing against γ: at a kink (Lemmas 1 and 5), and on a quadratic (Remark 1)."""

import numpy as np

from robustviz.authoring import Drag, Settings, View
from robustviz.plotting import Panel, round_up, use_panels
from robustviz.zeroth import bounds
from robustviz.zeroth.piecewise_linear import evaluate_kink

RADII = np.linspace(0, 0.64, 33)
CONTROLS = "smoothing_radius", "dimension", "curvature", "sphere"


class SmoothingBias:
    """Each bias or bound at γ = 1. At a kink it scales as γ, and on the quadratic as γ²."""

    def __init__(self, settings: Settings) -> None:
        self.radius, self.curvature = settings.smoothing_radius, settings.curvature
        sphere, d = settings.sphere, settings.dimension
        self.kink_bias = float(evaluate_kink(0, d, 1.0, sphere).smoothed)
        self.kink_bound = bounds.bias(sphere, d, 1.0, printed=True)
        self.quadratic_bias = bounds.smooth_bias(sphere, d, 1.0, curvature=self.curvature)
        self.printed_bound = bounds.smooth_bias(sphere, d, 1.0, curvature=self.curvature, printed=True)


@use_panels
def draw(result: SmoothingBias, kink_panel: Panel, quadratic_panel: Panel) -> None:
    kink_panel.configure(title="At a kink, the bias grows as γ")
    quadratic_panel.configure(title="On a quadratic, it grows as γ²")
    for panel, power, bias, bound, label in (
        (kink_panel, 1, result.kink_bias, result.kink_bound, "Lemmas 1, 5"),
        (quadratic_panel, 2, result.quadratic_bias, result.printed_bound, "Remark 1 as printed"),
    ):
        top = round_up(max(bias, bound) * RADII[-1] ** power)
        panel.configure(xlabel="γ smoothing", ylabel="bias", xlim=(0, RADII[-1]), ylim=(0, top))
        panel.draw_curve("estimate", RADII, bias * RADII**power, "exact", linewidth=3.2)
        panel.draw_curve("bound", RADII, bound * RADII**power, label)
        panel.draw_markers("estimate", result.radius, bias * result.radius**power, gid="your γ")


def format_caption(result: SmoothingBias) -> str:
    radius, holds = result.radius, result.quadratic_bias <= result.printed_bound * (1 + 1e-9)
    verdict = "holds here" if holds else "fails: it has L² in place of L"
    return (
        f"At γ = {radius:g} the bias at the kink is {radius * result.kink_bias:.2g}, and the lemma's "
        f"{radius * result.kink_bound:.2g} holds. On a quadratic of curvature L = {result.curvature:g} the "
        f"bias is {radius**2 * result.quadratic_bias:.2g}; Remark 1 as printed allows "
        f"{radius**2 * result.printed_bound:.2g}, and {verdict}."
    )


def handle_drag(pointer: Drag) -> dict[str, float]:
    return {"smoothing_radius": pointer.x}


VIEW = View("bias", "bias", SmoothingBias, draw, format_caption, 2, handle_drag, CONTROLS)
