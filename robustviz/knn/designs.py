"""The distribution μ of the sample points, the noise models, and sampling."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import scipy  # scipy.special then loads on first use, which shortens start-up
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray, SeedLike
from robustviz._utils.validation import (
    check_choice,
    check_finite_array,
    check_integer,
    check_rng,
    check_scalar,
)

type ArrayFunction = Callable[[FloatArray], FloatArray]

MAX_PAIR_COUNT = 2**16  # pairs of points that `needed_omega` holds in memory at once

# Each has variance 1. The first two satisfy Assumption 2.1 with σ = 1; the third does for no σ.
NOISES: dict[str, Callable[[np.random.Generator, int], FloatArray]] = {
    "gaussian": lambda rng, n: rng.standard_normal(n),
    "bounded": lambda rng, n: rng.uniform(-math.sqrt(3), math.sqrt(3), n),
    "heavy-tailed": lambda rng, n: rng.standard_t(3, n) / math.sqrt(3),
}


@dataclass(frozen=True)
class Design:
    """A unimodal distribution μ on an interval of the line.

    Parameters
    ----------
    support : (float, float)
        The ends of the interval, which may be infinite.
    density, cdf, quantile : callable
        Each maps an array to an array of the same shape.
    symmetric : bool, default: False
        Whether μ is symmetric about 0. Masses in the right tail then keep their precision.

    Examples
    --------
    >>> print(UNIFORM.ball_mass(0.25, 0.125), UNIFORM.compute_min_ball_mass(0.25, 0.125, radius=0.25))
    0.25 0.125
    """

    support: tuple[float, float]
    density: ArrayFunction = field(repr=False)
    cdf: ArrayFunction = field(repr=False)
    quantile: ArrayFunction = field(repr=False)
    symmetric: bool = field(default=False, repr=False)

    def draw(self, rng: np.random.Generator, n: int) -> FloatArray:
        """Return n independent points, of shape (n,)."""
        return self.quantile(rng.random(n))

    def ball_mass(self, center: ArrayLike, distance: ArrayLike) -> FloatArray:
        """Return μ(B_r(center)) for r = `distance`. The arguments broadcast."""
        center, distance = check_finite_array("center", center), check_finite_array("distance", distance)
        if (distance < 0).any():
            raise ValueError(f"distance must be at least 0; got {distance.min()}")
        if self.symmetric:
            center = -np.abs(center)  # in the right tail, both values of the cdf would round to 1
        return self.cdf(center + distance) - self.cdf(center - distance)

    def compute_min_ball_mass(self, center: ArrayLike, distance: ArrayLike, radius: float) -> FloatArray:
        """Return the minimum of `ball_mass(z, distance)` over z within `radius` of `center`."""
        center, radius = check_finite_array("center", center), check_scalar("radius", radius, 0)
        # The mass is unimodal in z, so its minimum is at one of the two ends.
        left, right = (np.clip(center + shift, *self.support) for shift in (-radius, radius))
        return np.minimum(self.ball_mass(left, distance), self.ball_mass(right, distance))

    def needed_omega(
        self, f: ArrayFunction, points: ArrayLike, smoothness: float, radius: float = 0.0
    ) -> float:
        """Return the least ω for which Assumption 2.2 holds between every two of `points`.

            |f(x0) - f(x1)| ≤ ω · min { μ(B_r(z))^λ : |z - x0| ≤ ε },   r = |x0 - x1|

        Parameters
        ----------
        f : callable
            It maps `points` to an array of the same shape.
        points : array_like of shape (n,)
        smoothness : float
            λ.
        radius : float, default: 0
            ε.

        Returns
        -------
        float

        Examples
        --------
        >>> round(UNIFORM.needed_omega(lambda x: 3 * x, [0, 0.5, 1], smoothness=1), 6)
        3.0
        """
        points = check_finite_array("points", points)
        smoothness = check_scalar("smoothness", smoothness, 0, strict=True)
        values, omega = f(points), 0.0
        for rows in np.array_split(np.arange(len(points)), 1 + len(points) ** 2 // MAX_PAIR_COUNT):
            centers, changes = points[rows, None], np.abs(values - values[rows, None])
            masses = self.compute_min_ball_mass(centers, np.abs(points - centers), radius)
            with np.errstate(divide="ignore"):
                omega = float((changes[changes > 0] / masses[changes > 0] ** smoothness).max(initial=omega))
        return omega


def create_uneven_design(dimension: float = 2.0) -> Design:
    """Return the design on [0, 1] with μ[0, x] = x^d: the norm of a uniform point of the unit d-ball.

    Parameters
    ----------
    dimension : float, default: 2
        d ≥ 1. Every ball has mass at least r^d, as Proposition 2.1 requires.

    Returns
    -------
    Design

    Examples
    --------
    >>> print(create_uneven_design(2).ball_mass(0, 0.5))
    0.25
    """
    dimension = check_scalar("dimension", dimension, 1)
    return Design(
        support=(0.0, 1.0),
        density=lambda x: dimension * np.clip(x, 0, 1) ** (dimension - 1) * ((x >= 0) & (x <= 1)),
        cdf=lambda x: np.clip(x, 0, 1) ** dimension,
        quantile=lambda mass: mass ** (1 / dimension),
    )


UNIFORM = create_uneven_design(dimension=1)
GAUSSIAN = Design(
    support=(-math.inf, math.inf),
    density=lambda x: np.exp(-(x**2) / 2) / math.sqrt(2 * math.pi),
    cdf=lambda x: scipy.special.ndtr(x),
    quantile=lambda mass: scipy.special.ndtri(mass),
    symmetric=True,
)


def gaussian_warp(x: ArrayLike, radius: float) -> FloatArray:
    """Return G(x), the integral of φ(|t| + ε) up to x, which increases from 0 to 2 Φ(-ε).

    Under the `GAUSSIAN` design, f = h(G(x)) satisfies Assumption 2.2 with the λ and ω of h, because a shift
    by ε cannot take the density below φ(|t| + ε). h(Φ(x)) does so only for ε = 0.

    Parameters
    ----------
    x : array_like
    radius : float
        The largest ε for which the assumption must hold.

    Returns
    -------
    ndarray with the shape of `x`

    Examples
    --------
    >>> print(f"{gaussian_warp(1, radius=0.5):.4f}")
    0.5503
    """
    x, radius = check_finite_array("x", x), check_scalar("radius", radius, 0)
    tail = scipy.special.ndtr(-np.abs(x) - radius)
    return np.where(x <= 0, tail, 2 * scipy.special.ndtr(-radius) - tail)


@dataclass(frozen=True)
class Box:
    """The uniform design on a box.

    Parameters
    ----------
    sides : tuple of (float, float)
        The limits of each of the d coordinates.

    Examples
    --------
    >>> Box(((0, 1), (-2, 2))).draw(np.random.default_rng(0), 5).shape
    (5, 2)
    """

    sides: tuple[tuple[float, float], ...]

    def draw(self, rng: np.random.Generator, n: int) -> FloatArray:
        """Return n independent points, of shape (n, d)."""
        low, high = np.transpose(self.sides)
        return rng.uniform(low, high, (n, len(self.sides)))


def sample(
    landscape: ArrayFunction,
    n: int,
    noise_std: float,
    seed: SeedLike,
    *,
    noise: str = "gaussian",
    design: Design | Box = UNIFORM,
) -> tuple[FloatArray, FloatArray]:
    """Draw points X from `design`, and measure y = landscape(X) + noise.

    Parameters
    ----------
    landscape : callable
        It maps X to an array of shape (n,).
    n : int
    noise_std : float
    seed : int, Generator or None
        Points and noise have separate streams. So for one seed, a larger n only adds points, and
        `noise_std` only scales the same noise.
    noise : {"gaussian", "bounded", "heavy-tailed"}, default: "gaussian"
    design : Design or Box, default: uniform on [0, 1]

    Returns
    -------
    X : ndarray of shape (n,), or (n, d) for a `Box`
    y : ndarray of shape (n,)

    Examples
    --------
    >>> few, _ = sample(np.sin, 5, noise_std=0.1, seed=0)
    >>> many, _ = sample(np.sin, 50, noise_std=0.3, seed=0)
    >>> np.array_equal(few, many[:5])
    True
    """
    n, noise_std = check_integer("n", n, 1), check_scalar("noise_std", noise_std, 0)
    draw_noise = check_choice("noise", noise, NOISES)
    point_rng, noise_rng = check_rng("seed", seed).spawn(2)
    X = design.draw(point_rng, n)
    return X, landscape(X) + noise_std * draw_noise(noise_rng, n)
