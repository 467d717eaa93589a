"""Proposition 2.1 on the unit ball of d dimensions, with a peak f = 1 - |x|^α at its centre."""

import numpy as np

from robustviz import knn
from robustviz.authoring import Settings, View
from robustviz.plotting import Panel, format_number, use_panels

NEIGHBOR_COUNT = 20
MASS_LIMITS = np.array([2e-4, 1])
UNIT_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 120))


class BallSample:
    """Uniform samples at increasing `distances` from the peak, and the λ and ω of Proposition 2.1."""

    def __init__(self, settings: Settings) -> None:
        self.dimension, self.holder_exponent = settings.dimension, settings.holder_exponent
        masses, turns = np.random.default_rng(settings.seed).random((settings.n, 2)).T
        self.distances = np.sort(masses) ** (1 / self.dimension)
        self.points = self.distances * np.exp(2j * np.pi * turns[masses.argsort()])  # the angle is arbitrary
        self.neighbor_radius = float(self.distances[NEIGHBOR_COUNT - 1])
        # Even at the boundary, the part of a ball that lies in the space contains a ball of half its radius.
        self.smoothness, self.omega = knn.measure_smoothness(
            self.holder_exponent, 1, dimension=self.dimension, mass_constant=0.5**self.dimension
        )


@use_panels
def draw(result: BallSample, left: Panel, right: Panel) -> None:
    left.configure(title="As d grows, the neighbours move away", aspect=1, xticks=[0, 0.5, 1], yticks=[])
    left.configure(
        xlabel="distance from the peak (angle is arbitrary)", xlim=(-1.04, 1.04), ylim=(-1.04, 1.04)
    )
    left.axes.spines["left"].set_visible(False)
    (near, far), label = np.split(result.points, [NEIGHBOR_COUNT]), f"the {NEIGHBOR_COUNT} nearest"
    left.draw_curve("guide", UNIT_CIRCLE.real, UNIT_CIRCLE.imag, linewidth=1, zorder=0)
    left.draw_markers("truth", 0, 0, "the peak", marker="*", markersize=14, zorder=0)
    left.draw_points("sample", far.real, far.imag, "samples")
    ball = result.neighbor_radius * UNIT_CIRCLE
    left.draw_polygon("estimate", ball.real, ball.imag)
    left.draw_points("estimate", near.real, near.imag, label, markersize=7, zorder=2)

    right.configure(
        title="The slope is λ = α/d", xlabel="mass of the ball around the peak", ylabel="change in f"
    )
    right.configure(xscale="log", yscale="log", xlim=(MASS_LIMITS[0], 1.15), ylim=(1.5e-4, 3))
    right.draw_curve("guide", MASS_LIMITS, MASS_LIMITS**result.holder_exponent, "if d were 1", linewidth=1.6)
    right.draw_curve("truth", MASS_LIMITS, MASS_LIMITS**result.smoothness, "true change")
    right.draw_curve("bound", MASS_LIMITS, result.omega * MASS_LIMITS**result.smoothness, "Proposition 2.1")
    masses = result.distances[:NEIGHBOR_COUNT] ** result.dimension
    right.draw_points("estimate", masses, masses**result.smoothness, label, markersize=9, zorder=3)


def format_caption(result: BallSample) -> str:
    change = result.neighbor_radius**result.holder_exponent
    return (
        f"With d = {result.dimension}, the {NEIGHBOR_COUNT} samples nearest the peak reach out to "
        f"{result.neighbor_radius:.2g}, where f is {change:.2g} lower. Proposition 2.1 gives "
        f"λ = α/d = {result.smoothness:.3g} and allows {result.omega * change:.2g}"
        f"{' (vacuous)' * (result.omega * change >= 1)}. Halving that takes "
        f"{format_number(2 ** (1 / result.smoothness))} times the samples."
    )


CONTROLS = "dimension", "n", "holder_exponent", "seed"
VIEW = View("dimension", "dimension", BallSample, draw, format_caption, (5.4, 7), controls=CONTROLS)
