"""The robust rule on noisy samples in the plane, and the bias of its fit along a line."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robustviz import knn
from robustviz.authoring import FloatArray, Progress, Settings, View
from robustviz.lessons.metric_spaces import maps
from robustviz.lessons.problem import resolve_noise_std
from robustviz.plotting import Panel, use_panels

FAILURE_PROB = 0.05
POLYNOMIAL_NOISE_STD = 0.1
LINE_SIZE = 41
CLIFF = np.linspace((3.2, 3.2), (3.2, 4.4), LINE_SIZE)  # the polynomial's right edge, up to the corner


class MapEstimate(NamedTuple):
    plane: maps.Plane
    n: int
    k: int
    optimum: FloatArray  # the robust optimum on the grid
    line: FloatArray  # of shape (LINE_SIZE, 2), with constant x
    fit: FloatArray  # along `line`
    estimate: knn.Optimum | None = None  # None until the rule has run
    worst: float = np.nan  # the true worst case of `estimate`


def compute(
    settings: Settings, surface: knn.FunctionSurface = maps.POLYNOMIAL
) -> Iterator[Progress[MapEstimate]]:
    plane, k = maps.Plane(surface, settings.metric, settings.radius), settings.k
    noise_std = resolve_noise_std(settings.get("noise_std", POLYNOMIAL_NOISE_STD), np.ptp(plane.color_limits))
    X, y = knn.sample(plane.evaluate, settings.n, noise_std, settings.seed, design=knn.Box(surface.domain))
    optimum = surface.points[plane.compute_worst_case().argmax()]
    bottom, top = surface.domain[1]
    line = np.column_stack([np.full(LINE_SIZE, optimum[0]), np.linspace(bottom, top, LINE_SIZE)])
    line = CLIFF if surface is maps.POLYNOMIAL else line
    result = MapEstimate(plane, settings.n, k, optimum, line, knn.regress(X, y, k, line, plane.metric))
    yield Progress(0.2, result)

    estimate = knn.maximize(X, y, k, plane.radius, plane.metric)
    is_inside = plane.compute_norms(surface.points - estimate.x) <= plane.radius
    on_boundary = plane.evaluate(plane.compute_boundary(X[estimate.index])).min()
    worst = surface.values.ravel()[is_inside].min(initial=on_boundary)
    yield Progress(1.0, result._replace(estimate=estimate, worst=worst))


@use_panels
def draw(result: MapEstimate, left: Panel, right: Panel) -> None:
    plane, (x, y), values = result.plane, result.line.T, result.plane.evaluate(result.line)
    maps.draw_map(left, plane, "Does the rule find the optimum?", plane.surface.values)
    left.draw_curve("adversary", x, y, "cross-section", linestyle="-", linewidth=5)
    maps.draw_point(left, "robust", result.optimum, "robust optimum", markeredgewidth=2)
    maps.draw_ball(left, plane, "robust", result.optimum)
    # A line without data keeps the legend entry while the rule runs; a changing legend is slow to draw.
    point = np.reshape(result.estimate.x, (2, 1)) if result.estimate else np.empty((2, 0))
    left.draw_markers("estimate", 0, 0, "estimated", markeredgewidth=2, zorder=6, data=point)
    if result.estimate:
        maps.draw_ball(left, plane, "estimate", point[:, 0])

    is_cliff = plane.surface is maps.POLYNOMIAL
    right.configure(title="A larger k hides more of the cliff" if is_cliff else "The fit through the optimum")
    right.configure(
        xlabel="y, along the cross-section", ylabel="value", xlim=y[[0, -1]], ylim=plane.value_limits
    )
    right.draw_curve("truth", y, values, "true f", linewidth=3)
    right.draw_curve("estimate", y, result.fit, "kNN fit", linewidth=3)
    right.draw_band("adversary", y, values, result.fit)
    right.draw_horizontal_line("robust", plane.compute_worst_case().max(), "best worst case", linewidth=1.8)


def format_caption(result: MapEstimate) -> str:
    admissible = knn.admissible_k(result.n, theorem="5.1", failure_prob=FAILURE_PROB)
    status = "holds but is vacuous" if result.plane.surface is maps.POLYNOMIAL else "admits this k"
    theorem = (
        f"Theorem 5.1 (δ = {FAILURE_PROB}, k from {admissible[0]} to {admissible[-1]}) "
        f"{status if result.k in admissible else 'does not apply'}."
    )
    if result.estimate is None:
        return f"Running the robust rule on {result.n:,} samples with k = {result.k}. {theorem}"
    values = result.estimate.value, result.worst, result.plane.compute_worst_case().max()
    estimated, true, best = map(result.plane.format_value, values)
    return (
        f"With k = {result.k} the rule selects {result.plane.format_point(np.asarray(result.estimate.x))}. "
        f"Its worst case is estimated as {estimated} and is truly {true}; the best on the grid is {best}. "
        f"{theorem}"
    )


CONTROLS = "metric", "k", "radius", "n", "seed"
VIEW = View("picks", "map, from samples", compute, draw, format_caption, (5, 7.4), controls=CONTROLS)
