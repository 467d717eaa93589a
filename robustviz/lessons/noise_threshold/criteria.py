"""The paper's three criteria, for the plans that guarantee a target with plain and accelerated descent."""

import numpy as np

from robustviz.authoring import FloatArray, Settings, View, cache_result
from robustviz.lessons.descent_runs import LOG_SCALES
from robustviz.plotting import Panel, use_panels
from robustviz.zeroth import plans
from robustviz.zeroth.objectives import move_to_ball, pinball

NOISE_LEVELS = tuple(np.geomspace(5e-4, 0.3, 20))
TITLES = "Calls: both bend at the same noise", "Iterations: batches absorb the noise"
CONTROLS = "noise_level", "accuracy", "dimension", "sphere"


class PlanCosts:
    """`costs` at the learner's Δ, indexed by (calls or iterations, plain or accelerated), and `curves`."""

    def __init__(self, settings: Settings) -> None:
        self.noise_level, self.sphere = settings.noise_level, settings.sphere
        problem = settings.accuracy, settings.dimension, settings.sphere
        self.curves = _count_plan_costs(NOISE_LEVELS, *problem)
        self.costs, noiseless, noisy = np.moveaxis(
            _count_plan_costs((self.noise_level, 0.0, 1.0), *problem), 2, 0
        )
        # Each plan's calls are those without noise times 1 + (Δ/Δ*)².
        self.threshold = (noisy[0, 0] / noiseless[0, 0] - 1) ** -0.5


@use_panels
def draw(result: PlanCosts, *panels: Panel) -> None:
    xlim, ylim = (NOISE_LEVELS[0], NOISE_LEVELS[-1]), (20, 2e9 if result.curves.max() < 2e9 else 2e13)
    for i, (panel, name) in enumerate(zip(panels, ("oracle calls", "iterations"), strict=True)):
        panel.configure(title=TITLES[i], xlabel="Δ noise level", ylabel=f"guaranteed {name}")
        panel.configure(xlim=xlim, ylim=ylim, **LOG_SCALES)
        panel.draw_curve("plain", NOISE_LEVELS, result.curves[i, 0], "plain")
        panel.draw_curve("robust", NOISE_LEVELS, result.curves[i, 1], "accelerated (our choice)")
        panel.draw_vertical_line("bound", result.threshold, "noise threshold")
        panel.draw_markers("adversary", result.noise_level, result.costs[i], "your Δ")


def format_caption(result: PlanCosts) -> str:
    (plain_calls, accelerated_calls), (plain_iterations, accelerated_iterations) = result.costs
    status = "proved" if result.sphere == "l2" else "tested but not proved"
    return (
        f"Plans that are {status} to reach ε: plain descent takes {plain_calls:,} calls in "
        f"{plain_iterations:,} iterations, and accelerated descent {accelerated_calls:,} calls in "
        f"{accelerated_iterations:,}. For both, Δ = {result.threshold:.2g} doubles the calls."
    )


@cache_result(4)
def _count_plan_costs(levels: tuple[float, ...], accuracy: float, dimension: int, sphere: str) -> FloatArray:
    objective = move_to_ball(pinball(dimension))
    all_plans = [
        plans.guaranteed(objective, accuracy, sphere=sphere, noise_level=level, accelerated=accelerated)
        for accelerated in (False, True)
        for level in levels
    ]
    return np.transpose([(plan.calls, plan.rounds) for plan in all_plans]).reshape(2, 2, -1)


VIEW = View("criteria", "three criteria", PlanCosts, draw, format_caption, 2, controls=CONTROLS)
