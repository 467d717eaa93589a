"""The oracle calls that descent needs, measured and predicted."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from robustviz.authoring import FloatArray, Progress
from robustviz.lessons.descent_runs import FUNCTION_RUN_COUNT
from robustviz.zeroth import bounds
from robustviz.zeroth.objectives import Objective, create_linear
from robustviz.zeroth.studies import Cost, calls_needed

MAX_CALLS, MAX_FUNCTION_CALLS = 16_000, 4_000  # per run; a user's function costs a Python call per point
COORDINATE_COUNT = 128  # the dimension times the number of runs; a high dimension varies less
MIN_STEP_FACTOR = 1 / 6  # of ε/d; small enough for twelve times the noiseless cost
MAX_STEP_FACTORS = {"linear": 5, "pinball": 14}  # twice the largest that is ever best on these objectives
MEAN_SLOPE = 1 / 3  # gives the random linear function the pinball's initial error


def create_random_linear(dimension: int) -> Objective:
    """Return f(x, ξ) = ⟨a + ξ, x⟩ on the unit ball with E‖a + ξ‖² = 1: its signal is dM² at every point."""
    objective = create_linear(np.full(dimension, MEAN_SLOPE / math.sqrt(dimension)))
    return replace(objective, xi_std=math.sqrt((1 - MEAN_SLOPE**2) / dimension))


def predict_calls(sphere: str, d: int, radius: float, noise_level: Any, accuracy: Any) -> FloatArray:
    """Return E‖g‖²/ε² for M = R = 1, which has no fitted constant. Δ and ε may be arrays."""
    unit_moment = bounds.second_moment(sphere, d, radius, 1.0)
    return (unit_moment.signal + unit_moment.noise * noise_level**2) / accuracy**2


def measure_calls(
    objective: Objective, accuracy: float, levels: FloatArray, **options: Any
) -> Iterator[Progress[Cost]]:
    """Yield the calls needed at each noise level. The `options` are those of `calls_needed`."""
    run_count, max_calls = COORDINATE_COUNT // objective.dimension, MAX_CALLS
    if objective.name == "function":
        run_count, max_calls = FUNCTION_RUN_COUNT, MAX_FUNCTION_CALLS
    options |= {"smallest_step": MIN_STEP_FACTOR, "largest_step": MAX_STEP_FACTORS.get(objective.name)}
    yield Progress(0.0, Cost(levels, np.full(len(levels), np.nan), 0))
    for cost in calls_needed(objective, accuracy, levels, seeds=run_count, max_calls=max_calls, **options):
        yield Progress(cost.spent / max_calls if np.isnan(cost.calls).any() else 1.0, cost)
