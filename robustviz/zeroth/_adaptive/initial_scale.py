"""Selection of the initial smoothing radius of each coordinate, from evaluations around x0."""

from statistics import median

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz.zeroth._adaptive.evaluator import CENTER_JITTER, NON_FINITE_VALUE, Evaluator
from robustviz.zeroth.spheres import L2

SEARCH_FACTOR = 4.0  # between successive radii
TARGET_SUCCESS_RATE = 0.25  # of probes below f(x): it is 1/2 while f looks linear or flat, and 0 far out
RESPONSE_FACTOR = 4.0  # a change this many times the median change is not noise
MAX_BACKOFF_LEVELS = 2  # heavy noise inflates the search's result, and a small radius is the cheaper error
MAX_BUDGET_FRACTION = 0.15  # for each of the two searches
MAX_AXIS_CALLS = 1000  # for the second search, whose cost grows with d
MAX_KINK_LEVEL = -2  # a search that falls this low may be on a kink
MIN_BOUND_LEVEL = -4  # the solver soon corrects a radius that is up to 4⁴ times too large
MIN_RELATIVE_CHANGE = 1e-9  # of f; smaller changes are close to its rounding error


def guess_scale(x: FloatArray) -> FloatArray:
    """Guess each coordinate's scale from x alone. One that is far smaller than the others gets its own."""
    size = np.hypot.reduce(np.abs(x)) / 2 if x.any() else np.sqrt(len(x)) / 2
    return np.where(x == 0, size, np.clip(100 * np.abs(x), 1e-12 * size, size))


def select_initial_scale(
    evaluate: Evaluator,
    x: FloatArray,
    max_scale: FloatArray,
    pair_count: int,
    budget: int,
    rng: np.random.Generator,
) -> FloatArray:
    """Return the radius in each coordinate at which the curvature of f dominates its slope and its noise."""
    guess, levels = np.minimum(guess_scale(x), max_scale), [0]
    center_values: list[float] = []
    is_near_bound = False
    # A staircase search, which ends on its third visit to a level, so that one misjudgement cannot end it.
    for _ in range(int(MAX_BUDGET_FRACTION * budget) // (3 * pair_count)):
        scale = np.minimum(guess * SEARCH_FACTOR ** levels[-1], max_scale)
        offsets = scale[:, None] * L2.sample(rng, len(x), pair_count)
        values = evaluate(x[:, None] + np.hstack([CENTER_JITTER * offsets, offsets, -offsets]))
        is_near_bound |= evaluate.reflect.was_applied
        center_values.extend(values[:pair_count].tolist())
        center_value, probe_values = median(center_values), values[pair_count:]
        change = median(np.abs(probe_values - center_value).tolist())
        # On a kink no probe succeeds at any radius, and the search would shrink to the rounding error.
        is_rounding = levels[-1] <= MAX_KINK_LEVEL and change < MIN_RELATIVE_CHANGE * abs(center_value)
        if is_rounding or center_value >= NON_FINITE_VALUE / 2:
            return guess
        is_small = np.mean(probe_values <= center_value) > TARGET_SUCCESS_RATE and (scale < max_scale).any()
        levels.append(levels[-1] + (1 if is_small else -1))
        if levels.count(levels[-1]) == 3:
            break
    if not center_values:
        return guess
    level, noise = (levels[-2] + levels[-1]) / 2, median([abs(each - center_value) for each in center_values])
    # Reflection makes a bound a kink, on which the search falls until the probes miss it or noise hides it.
    # Only a deep fall to a clear signal shows that the guess was too large.
    is_conclusive = level < MIN_BOUND_LEVEL and change > RESPONSE_FACTOR * SEARCH_FACTOR * noise
    if is_near_bound and level < 0 and not is_conclusive:
        return guess
    scale = np.minimum(guess * SEARCH_FACTOR**level, max_scale)

    # Enlarge each coordinate by powers of ten until f responds to it. One that f ignores keeps its scale.
    axes, remaining_calls = np.arange(len(x)), min(MAX_BUDGET_FRACTION * budget, MAX_AXIS_CALLS)
    for factor in 10.0 ** np.arange(1, 15):
        axes = axes[factor * scale[axes] < max_scale[axes]]
        remaining_calls -= 2 * len(axes)
        if not len(axes) or remaining_calls < 0:
            break
        offsets = (np.arange(len(x))[:, None] == axes) * (factor * scale[axes])
        values = evaluate(x[:, None] + np.hstack([offsets, -offsets])).reshape(2, -1)
        responds = np.abs(values - center_value).max(axis=0) > RESPONSE_FACTOR * change
        scale[axes[responds]] *= max(1, factor / 100)  # one missed response may be due to noise
        axes = axes[~responds]
    return scale / SEARCH_FACTOR ** min(max(level, 0), MAX_BACKOFF_LEVELS)
