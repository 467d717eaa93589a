"""The two smoothing schemes, L1 (Section 3.1) and L2 (Section 3.2), as two values of one type.

Both replace f by its average over a ball, f_γ(x) = E f(x + γẽ) with ẽ uniform in the unit ball, and
estimate ∇f_γ from a direction e uniform on the unit sphere.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from robustviz._utils.types import FloatArray

SAMPLE_BLOCK_SIZE = 8192  # numbers drawn at once, which amortises numpy's cost per call


@dataclass(frozen=True, repr=False)
class Sphere:
    """A unit sphere with the constants of its lemmas, each a function of the dimension d."""

    order: int
    norm: Callable[[FloatArray], FloatArray]  # of each point of a batch
    # Vectors whose density depends only on their norm, which `sample` scales onto the sphere.
    draw_unnormalized: Callable[[np.random.Generator, tuple[int, ...]], FloatArray]
    compute_normal: Callable[[FloatArray], FloatArray]  # v of (3) and (5): the outward normal at e
    normal_square: Callable[[int], float]  # E‖v‖₂²
    coordinate_square: Callable[[int], float]  # E e₁²
    ball_square: Callable[[int], float]  # E‖ẽ‖₂²
    ball_tail: Callable[[int, FloatArray, int], FloatArray]  # E (ẽ₁ - s)₊^k for s in [0, 1] and k = 0, 1, 2
    bias: Callable[[int], float]  # f_γ - f ≤ bias · γM
    printed_bias: Callable[[int], float]  # Lemmas 1 and 5
    printed_smooth_bias: Callable[[int], float]  # Remark 1: f_γ - f ≤ this · γ²L²
    smoothness: Callable[[int], float]  # ∇f_γ is (smoothness · M/γ)-Lipschitz, for p ≤ 2
    printed_smoothness: Callable[[int], float]  # Lemmas 3 and 7

    def __repr__(self) -> str:
        return f"L{self.order}"

    def sample(self, rng: np.random.Generator, dimension: int, *shape: int) -> FloatArray:
        """Draw e uniformly from the unit sphere; the result has shape (d, *shape).

        The paper writes a sphere of radius γ, but its estimates are unbiased only with radius 1.

        >>> np.abs(L1.sample(np.random.default_rng(0), 5, 3)).sum(axis=0).round(12)
        array([1., 1., 1.])
        """
        z = self.draw_unnormalized(rng, (dimension, *shape))
        return z / self.norm(z)

    def iterate_samples(self, rng: np.random.Generator, dimension: int, *shape: int) -> Iterator[FloatArray]:
        """Yield independent results of `sample` without end, drawing many at a time."""
        sample_count = max(1, SAMPLE_BLOCK_SIZE // (dimension * math.prod(shape)))
        while True:
            yield from np.ascontiguousarray(self.sample(rng, dimension, sample_count, *shape).swapaxes(0, 1))

    def sample_ball(self, rng: np.random.Generator, dimension: int, *shape: int) -> FloatArray:
        """Draw ẽ uniformly from the unit ball, in which P(‖ẽ‖ ≤ r) = r^d."""
        return self.sample(rng, dimension, *shape) * rng.random(shape) ** (1 / dimension)


def _compute_l1_tail(d: int, s: FloatArray, k: int) -> FloatArray:
    # One coordinate of the L1 ball has density d/2 · (1 - |t|)^(d-1).
    return (1 - s) ** (d + k) / (2 * math.comb(d + k, k))


def _compute_l2_tail(d: int, s: FloatArray, k: int) -> FloatArray:
    # One coordinate of the L2 ball is 2·Beta(a, a) - 1.
    a = (d + 1) / 2
    mass = scipy.special.betainc(a, a, (1 - s) / 2)
    first = _compute_l2_smoothness(d) * (1 - s**2) ** a / (2 * (d + 1))
    second = s * first + scipy.special.betainc(a + 1, a + 1, (1 - s) / 2) / (d + 2)
    return (mass, first - s * mass, second - 2 * s * first + s**2 * mass)[k]


def _compute_l2_smoothness(d: int) -> float:
    """c_d = d·E|e₁|, which is close to √(2d/π)."""
    return 2 * math.exp(math.lgamma(d / 2 + 1) - math.lgamma((d + 1) / 2)) / math.sqrt(math.pi)


L1 = Sphere(
    order=1,
    norm=lambda z: np.abs(z).sum(axis=0),
    draw_unnormalized=lambda rng, shape: rng.laplace(size=shape),
    compute_normal=np.sign,
    normal_square=lambda d: d,
    coordinate_square=lambda d: 2 / (d * (d + 1)),
    ball_square=lambda d: 2 * d / ((d + 1) * (d + 2)),
    ball_tail=_compute_l1_tail,
    bias=lambda d: math.sqrt(2 * d / ((d + 1) * (d + 2))),
    printed_bias=lambda d: 2 / math.sqrt(d),
    printed_smooth_bias=lambda d: 2 / d,
    smoothness=lambda d: d,
    printed_smoothness=lambda d: d,
)

L2 = Sphere(
    order=2,
    norm=lambda z: np.sqrt(np.einsum("i...,i...->...", z, z)),
    draw_unnormalized=lambda rng, shape: rng.standard_normal(shape),
    compute_normal=lambda e: e,
    normal_square=lambda d: 1,
    coordinate_square=lambda d: 1 / d,
    ball_square=lambda d: d / (d + 2),
    ball_tail=_compute_l2_tail,
    bias=lambda d: d / (d + 1),
    printed_bias=lambda d: 1,
    printed_smooth_bias=lambda d: 1,
    smoothness=_compute_l2_smoothness,
    printed_smoothness=math.sqrt,
)

SPHERES = {"l1": L1, "l2": L2}
