"""Two-point descent that adapts its step size, smoothing radius and metric, using only ranks and medians.

Each iteration evaluates f at n pairs x ± γe, and twice at x. The difference within a pair measures the slope
along e, the sum measures the curvature along e, and the difference at x measures the local noise. The
constants were chosen on the tuning set of tests/benchmarks/minimize_quality.py.
"""

import math
from collections import deque
from itertools import pairwise
from operator import add, sub
from statistics import median

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz.zeroth._adaptive.ellipsoid import Ellipsoid
from robustviz.zeroth._adaptive.evaluator import CENTER_JITTER, NON_FINITE_VALUE, Evaluator
from robustviz.zeroth.spheres import L2

CLIP_FACTOR = 1.5  # times the median |difference|: about one standard deviation of normal noise
INITIAL_STEP_SIZE = 0.5  # a step that is too short costs less to correct than one that is too long
STEP_ADAPTATION_RATE = 0.2
STEP_DECAY_EXPONENT, STEP_DECAY_OFFSET = 0.5, 4  # without evidence, the step size falls as 1/√(iteration + 4)
PATH_LENGTH = 6  # the path remembers about this many times √d pairs
MAX_LOG_STEP_CHANGE = 0.5  # per iteration
MIN_STEP_SIZE = 1e-100  # keeps the averaging weight 1/step_size² finite
TARGET_SIGNAL_RATE = 0.62  # of pairs whose difference exceeds the one at x; pure noise gives 1/2
RADIUS_ADAPTATION_RATE = 0.6
MAX_SHRINK_RATE = 0.4  # times n/(n + d); a radius that shrinks faster than x can follow stalls on a kink
REFINEMENT_START = 0.6  # the fraction of the budget after which the smoothing bias is reduced
REFINEMENT_FACTOR = 8.0  # by which it is reduced
REFINEMENT_SHRINK_RATE = 0.08  # per iteration
MIN_MEASURABLE_BIAS = 0.25  # times the noise
AVERAGING_START = 0.7  # the fraction of the budget after which the iterates are averaged
MIN_LEARNING_RATE = 0.1  # the ellipsoid keeps adapting slowly when its measurements are mostly noise
MEMORY = 20  # iterations, for the estimates of the noise, the bias and the reliability


class AdaptiveSolver:
    """The state of one run.

    Attributes
    ----------
    x : ndarray of shape (d,)
        The iterate.
    answer : ndarray of shape (d,)
        The iterate, or in the last part of the run the weighted mean of the iterates.
    value : float
        The latest measurement of f at the iterate.
    step_size, radius : float
        The scale of a step and the smoothing radius γ, in units of the ellipsoid; step_size ≤ radius.
    path : ndarray of shape (d,)
        A moving average of the gradient's direction, of length 1 if successive directions are independent.
    reliability : float
        A moving estimate of how far the variation between the pairs' sums exceeds the noise, from 0 to 1.
    max_bias : float
        The limit on the smoothing bias f_γ(x) - f(x); infinite until the refinement starts.
    """

    def __init__(
        self,
        evaluate: Evaluator,
        x: FloatArray,
        ellipsoid: Ellipsoid,
        pair_count: int,
        rng: np.random.Generator,
    ) -> None:
        self.evaluate, self.ellipsoid, self.pair_count = evaluate, ellipsoid, pair_count
        self.x = self.answer = x
        self.value, self.iteration, self.total_weight = math.nan, 0, 0.0
        self.step_size, self.radius, self.max_bias = INITIAL_STEP_SIZE, 1.0, math.inf
        self.path, self.reliability = np.zeros(len(x)), 0.5
        self.noises: deque[float] = deque(maxlen=MEMORY)
        self.biases: deque[float] = deque(maxlen=MEMORY)
        self._directions = L2.iterate_samples(rng, len(x), pair_count + 1)
        ranks = np.arange(pair_count)
        self._rank_scores = np.append((ranks - ranks.mean()) / ranks.std(), 0)  # 0 for the pair at x

    @property
    def noise_std(self) -> float:
        """The standard deviation of one call near x: for normal noise, the median |δ₁ - δ₂| is 0.954σ."""
        return median(self.noises) / 0.954 if self.noises else math.nan

    def step(self, budget_fraction: float) -> None:
        """Run one iteration of 2·pair_count + 2 calls, with `budget_fraction` of the budget already spent."""
        d, n = len(self.x), self.pair_count
        e = np.asfortranarray(next(self._directions))  # so that each point is contiguous
        e[:, n] *= CENTER_JITTER  # this pair stands for x
        shaped_e = self.ellipsoid.apply_shape(e)
        offsets = shaped_e * (self.radius * self.ellipsoid.scale)[:, None]
        points = np.concatenate([offsets, -offsets], axis=1)
        points += self.x[:, None]
        values = self.evaluate(points).tolist()  # at this size, lists are faster than arrays
        lower, higher = sorted([values.pop(), values.pop(n)])
        noise = higher - lower if higher < NON_FINITE_VALUE else math.nan
        self.value = lower if math.isnan(noise) else lower + noise / 2
        sides = values[:n], values[n:]
        differences, sums = list(map(sub, *sides, strict=True)), list(map(add, *sides, strict=True))

        weights = _compute_weights(values, differences)
        direction = e.dot(weights)
        gradient_norm = math.sqrt(direction.dot(direction)) or 1.0
        # A step stays within the ellipsoid: a longer one would cross kinks that the probes never reach.
        step_length = self.step_size / self.radius * min(n / d, 1)
        self.x = self.x - offsets.dot(weights) * (step_length / gradient_norm)
        self.iteration += 1
        if budget_fraction < AVERAGING_START:
            self.answer = self.x
        else:  # the variance of an iterate grows with its step size
            self.total_weight += self.step_size**-2
            self.answer = self.answer + (self.x - self.answer) * (self.step_size**-2 / self.total_weight)

        self._adapt_step_size(direction, gradient_norm)
        if not math.isnan(noise):
            self.noises.append(noise)
            self._adapt_radius(differences, sums, budget_fraction)
            # Under pure noise, half of the gaps between two sums exceed √2 times the difference at x.
            exceedance = sum([abs(a - b) > 1.414 * noise for a, b in pairwise([sums[-1], *sums])]) / n
            self.reliability += (2 * exceedance - 1 - self.reliability) / (MEMORY / 2)
        elif min(sums) >= 2 * NON_FINITE_VALUE:  # x has left the domain of f: search further
            self.radius *= 2
        learning_rate = MIN_LEARNING_RATE + (1 - MIN_LEARNING_RATE) * max(self.reliability, 0)
        scores = self._rank_scores[np.array([*sums, math.inf]).argsort().argsort()]
        self.ellipsoid.update(e, shaped_e, scores, learning_rate)
        self.radius = self.ellipsoid.limit_radius(max(self.radius, self.step_size))
        self.step_size = min(self.step_size, self.radius)

    def _adapt_step_size(self, direction: FloatArray, length: float) -> None:
        """Lengthen the step if successive gradients agree, and shorten it if they oppose each other."""
        rate = self.pair_count / (self.pair_count + PATH_LENGTH * math.sqrt(len(self.x)))
        self.path = (1 - rate) * self.path + math.sqrt(rate * (2 - rate)) / length * direction
        log_change = min(STEP_ADAPTATION_RATE * (float(self.path.dot(self.path)) - 1), MAX_LOG_STEP_CHANGE)
        decay = STEP_DECAY_EXPONENT / (self.iteration + STEP_DECAY_OFFSET)
        self.step_size = max(self.step_size * math.exp(log_change - decay), MIN_STEP_SIZE)

    def _adapt_radius(self, differences: list[float], sums: list[float], budget_fraction: float) -> None:
        """Keep the pairs' differences just above the noise, and the smoothing bias below `max_bias`.

        Near the minimiser of a symmetric f the differences vanish, so the radius grows and the noise matters
        less and less. Asymmetry, or noise that grows with f, enlarges the differences and stops the growth.
        """
        noise, bias = self.noises[-1], median(sums) / 2 - self.value
        self.biases.append(bias)
        if budget_fraction > REFINEMENT_START and self.max_bias == math.inf:
            self.max_bias = median(self.biases) / REFINEMENT_FACTOR
        pairs = zip(differences, sums, strict=True)
        signals = [abs(difference) > noise for difference, total in pairs if total < NON_FINITE_VALUE / 2]
        signal_rate = sum(signals) / len(signals) if signals else 1
        log_change = RADIUS_ADAPTATION_RATE * (TARGET_SIGNAL_RATE - signal_rate)
        # Reflection makes any f symmetric about a bound, which would hide a minimum just inside it.
        max_bias = 0 if self.evaluate.reflect.was_applied else self.max_bias
        if bias > max(max_bias, MIN_MEASURABLE_BIAS * noise):
            log_change = min(log_change, 0) - REFINEMENT_SHRINK_RATE
        min_log_change = -MAX_SHRINK_RATE * self.pair_count / (self.pair_count + len(self.x))
        self.radius *= math.exp(max(log_change, min_log_change))


def _compute_weights(values: list[float], differences: list[float]) -> FloatArray:
    """Return robust weights, of arbitrary scale, in place of the pairs' differences, and 0 for the pair at x.

    It blends the differences of ranks, which are efficient under multiplicative noise, with the clipped
    differences, which are efficient under additive noise.
    """
    ranks, limit = np.array(values).argsort().argsort().tolist(), CLIP_FACTOR * median(map(abs, differences))
    pairs = zip(ranks, ranks[len(differences) :], differences, strict=False)
    rank_differences = [first - second if difference else 0 for first, second, difference in pairs]
    clipped = [limit if each > limit else -limit if each < -limit else each for each in differences]
    rank_norm, clipped_norm = math.hypot(*rank_differences) or 1.0, math.hypot(*clipped) or 1.0
    weights = [a / rank_norm + b / clipped_norm for a, b in zip(rank_differences, clipped, strict=True)]
    return np.array([*weights, 0.0])
