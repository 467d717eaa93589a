"""The feasible set Q. Each kind takes a proximal step, which stays within it.

`compute_divergence_bound` is D², the largest Bregman distance from the centre of Q to a point of Q.
`p` names the norm in which the set is measured.
"""

import math
from dataclasses import dataclass

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_scalar
from robustviz.zeroth.spheres import L2


@dataclass(frozen=True)
class BoxConstraint:
    """low ≤ xᵢ ≤ high. The limits are numbers, or arrays of shape (d,).

    >>> BoxConstraint(0, 1).step(np.array([0.5, 0.5]), np.array([0.25, -2.0]))
    array([0.25, 1.  ])
    """

    low: float | FloatArray
    high: float | FloatArray
    p = 2

    def __post_init__(self) -> None:
        if not np.all(self.low <= self.high):
            raise ValueError(f"low must not exceed high; got {self.low} and {self.high}")

    def step(self, x: FloatArray, move: FloatArray) -> FloatArray:
        """Return the point of the box nearest to x - move."""
        rows = (x - move).T
        return rows.clip(self.low, self.high, rows).T

    def compute_divergence_bound(self, dimension: int) -> float:
        return dimension * float(np.mean((self.high - self.low) ** 2)) / 8


@dataclass(frozen=True)
class BallConstraint:
    """‖x - c‖₂ ≤ radius, where every coordinate of c is `center`.

    >>> BallConstraint(1.0).step(np.zeros(2), np.array([-3.0, -4.0]))
    array([0.6, 0.8])
    """

    radius: float
    center: float = 0.0
    p = 2

    def __post_init__(self) -> None:
        check_scalar("radius", self.radius, 0, strict=True)

    def step(self, x: FloatArray, move: FloatArray) -> FloatArray:
        """Return the point of the ball nearest to x - move."""
        offset = x - move - self.center
        return self.center + offset * (self.radius / np.maximum(L2.norm(offset), self.radius))

    def compute_divergence_bound(self, dimension: int) -> float:
        return self.radius**2 / 2


@dataclass(frozen=True)
class SimplexConstraint:
    """xᵢ ≥ 0 and Σxᵢ = 1: the paper's case p = 1.

    >>> SimplexConstraint().step(np.array([0.5, 0.5]), np.log([3.0, 1.0]))
    array([0.25, 0.75])
    """

    p = 1

    def step(self, x: FloatArray, move: FloatArray) -> FloatArray:
        """Take the entropy step: the new xᵢ is proportional to xᵢ·exp(-moveᵢ)."""
        # A weight that underflowed to zero could never grow again.
        log_weights = np.log(np.maximum(x, 1e-300)) - move
        weights = np.exp(log_weights - log_weights.max(axis=0))
        return weights / weights.sum(axis=0)

    def compute_divergence_bound(self, dimension: int) -> float:
        return math.log(dimension)


type Constraint = BoxConstraint | BallConstraint | SimplexConstraint
