"""From a target accuracy to a method and a number of iterations. The constants are ours, not the paper's."""

import math
from dataclasses import dataclass
from typing import Any

from robustviz.zeroth import bounds
from robustviz.zeroth.descent import Method
from robustviz.zeroth.noise import GAUSSIAN, Noise
from robustviz.zeroth.objectives import Objective


@dataclass(frozen=True)
class Plan:
    """Two of the paper's three criteria: sequential iterations (`rounds`) and oracle calls."""

    method: Method
    rounds: int

    @property
    def calls(self) -> int:
        """The number of oracle calls."""
        return self.method.count_calls(self.rounds)


def guaranteed(
    objective: Objective,
    accuracy: float,
    *,
    sphere: str = "l2",
    noise: Noise = GAUSSIAN,
    noise_level: float = 0.0,
    accelerated: bool = False,
) -> Plan:
    """Plan for E f(answer) - f* ≤ ε at a known noise level, spending half of ε on the bias of smoothing.

    With σ² the second moment of one estimate, L the smoothness of f_γ and D² the divergence bound of Q:

    - plain descent takes 8D²σ²/ε² iterations;
    - accelerated descent takes N = √(32LD²/ε) iterations, each of 144D²σ²/(Nε²) estimates.

    This is proved for L2 with p = 2 and an M-Lipschitz f. Otherwise σ² is that of a linear f, and the plan
    is only tested.

    Parameters
    ----------
    objective : Objective
    accuracy : float
        ε.
    sphere : {"l1", "l2"}, default: "l2"
    noise : Noise, default: GAUSSIAN
    noise_level : float, default: 0
        Δ.
    accelerated : bool, default: False

    Returns
    -------
    Plan

    Examples
    --------
    >>> from robustviz.zeroth.objectives import move_to_ball, pinball
    >>> plan = guaranteed(move_to_ball(pinball(8)), 0.1, accelerated=True)
    >>> plan.rounds, plan.method.batch
    (96, 686)
    """
    if math.isinf(noise.difference_square):
        raise ValueError(f"noise must have a finite variance for a guarantee; got {noise.name!r}")
    d, p, lipschitz = objective.dimension, objective.constraint.p, objective.lipschitz
    radius = bounds.smoothing_radius_for(sphere, d, accuracy, lipschitz=lipschitz)
    if sphere == "l1":
        radius /= math.sqrt(2)  # the paper's γ could spend more than half of ε on bias
    slope = math.hypot(lipschitz, objective.xi_std * math.sqrt(d))
    options: dict[str, Any] = {"lipschitz": slope, "difference_square": noise.difference_square}
    if sphere == "l2" and p == 2:
        moment = bounds.compute_corrected_lemma_8(d, radius, noise_level, **options)
    else:
        moment = bounds.second_moment(sphere, d, radius, noise_level, p=p, **options)
    divergence, variance = objective.constraint.compute_divergence_bound(d), moment.total

    if not accelerated:
        iterations = math.ceil(8 * divergence * variance / accuracy**2)
        return Plan(Method(math.sqrt(2 * divergence / (variance * iterations)), radius, sphere), iterations)
    smoothness = bounds.smoothness(sphere, d, radius, lipschitz=lipschitz, printed=True)
    iterations = math.ceil(math.sqrt(32 * smoothness * divergence / accuracy))
    batch = math.ceil(144 * divergence * variance / (iterations * accuracy**2))
    step = min(1 / (2 * smoothness), math.sqrt(12 * batch * divergence / (variance * (iterations + 2) ** 3)))
    return Plan(Method(step, radius, sphere, batch, accelerated=True), iterations)


def create_practical(
    objective: Objective, accuracy: float, *, sphere: str = "l2", accelerated: bool = False
) -> Plan:
    """Plan with the same orders in d and ε and small constants, for a start one unit from the minimiser.

    It ignores the noise, so a knee in its error against Δ belongs to the problem and not to the
    plan. For L2 it takes d/ε² steps of size 2ε/d. Acceleration makes the same calls in 2·d^¼/ε
    iterations.

    Parameters
    ----------
    objective : Objective
    accuracy : float
        ε.
    sphere : {"l1", "l2"}, default: "l2"
    accelerated : bool, default: False

    Returns
    -------
    Plan

    Examples
    --------
    >>> from robustviz.zeroth.objectives import pinball
    >>> [create_practical(pinball(16), 0.125, accelerated=choice).rounds for choice in (False, True)]
    [1024, 32]
    """
    d, lipschitz, curvature = objective.dimension, objective.lipschitz, objective.curvature
    radius = bounds.smoothing_radius_for(sphere, d, accuracy, lipschitz=lipschitz, curvature=curvature)
    signal = bounds.second_moment(sphere, d, radius, 0, lipschitz=lipschitz).signal
    estimate_count, step = math.ceil(round(signal / accuracy**2, 6)), 2 * accuracy / signal
    if not accelerated:
        return Plan(Method(step, radius, sphere), estimate_count)
    iterations = math.ceil(2 * d**0.25 * lipschitz / accuracy)
    # The growing steps η(t + 1)/2 add up to the same length as the plain ones.
    step *= 4 * estimate_count / (iterations * (iterations + 3))
    return Plan(
        Method(step, radius, sphere, math.ceil(estimate_count / iterations), accelerated=True), iterations
    )
