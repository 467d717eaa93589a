"""Functions to maximise whose smoothness and optima are known in closed form, so that regret is exact."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_finite_array, check_scalar

OVERLAP_TOLERANCE = 1e-12  # supports that touch may overlap by rounding
POLYNOMIAL_DOMAIN = ((-0.95, 3.2), (-0.45, 4.4))


@dataclass(frozen=True)
class Bump:
    """One component of a `Landscape`.

    Parameters
    ----------
    center, half_width : float
        The bump is constant on center ± half_width.
    slope_width : float
        The distance over which it then decreases to 0 on each side.
    height : float
        Its maximum, in (0, 1].

    Examples
    --------
    >>> Bump(0.5, half_width=0.125, slope_width=0.25, height=1).support
    (0.125, 0.875)
    """

    center: float
    half_width: float
    slope_width: float
    height: float

    def __post_init__(self) -> None:
        check_scalar("center", self.center)
        check_scalar("half_width", self.half_width, 0)
        check_scalar("slope_width", self.slope_width, 0, strict=True)
        check_scalar("height", self.height, 0, 1, strict=True)

    @property
    def support(self) -> tuple[float, float]:
        """The interval outside which the bump is 0."""
        extent = self.half_width + self.slope_width
        return self.center - extent, self.center + extent


@dataclass(frozen=True)
class Landscape:
    """A sum of disjoint bumps on [0, 1], each of the form H (1 - u^λ)₊ with u = (|x - c| - w)₊ / s.

    Parameters
    ----------
    bumps : tuple of Bump
    smoothness : float
        λ in (0, 1].
    rounded : bool, default: False
        Whether to use u² in place of u^λ. `smoothness` is then only the λ for which `omega` is stated.

    Examples
    --------
    >>> f = peak_and_plateau(smoothness=1)
    >>> f.robust_optimum(0), f.robust_optimum(0.08)
    ((0.2, 1.0), (0.7, 0.7))
    >>> print(f"{f.regret(0.2, radius=0.08):.3f}")
    0.233
    """

    bumps: tuple[Bump, ...]
    smoothness: float
    rounded: bool = False

    def __post_init__(self) -> None:
        check_scalar("smoothness", self.smoothness, 0, 1, strict=True)
        ends = [end for support in sorted(bump.support for bump in self.bumps) for end in support]
        if not ends or any(left > right + OVERLAP_TOLERANCE for left, right in pairwise([0, *ends, 1])):
            raise ValueError(f"bumps must be one or more bumps inside [0, 1] that do not overlap; got {ends}")

    def __call__(self, x: ArrayLike) -> FloatArray:
        return self.worst_case(x, 0.0)

    def worst_case(self, x: ArrayLike, radius: float) -> FloatArray:
        """Return f^ε(x), the minimum of f within `radius` of x, with the shape of `x`."""
        x, radius = check_finite_array("x", x), check_scalar("radius", radius, 0)
        exponent = 2 if self.rounded else self.smoothness
        values = np.float64(0) * x
        # The worst perturbation points away from the centre. A ball that leaves the support contains a zero
        # of f, so neither another bump nor the boundary of [0, 1] affects the minimum.
        for bump in self.bumps:
            u = (np.abs(x - bump.center) + (radius - bump.half_width)) / bump.slope_width
            values += bump.height * (1 - np.clip(u, 0, 1) ** exponent)
        return values

    def robust_optimum(self, radius: float) -> tuple[float, float]:
        """Return a maximiser of f^ε, which is the centre of a bump, and the maximum."""
        values = self.worst_case([bump.center for bump in self.bumps], radius)
        return self.bumps[values.argmax()].center, float(values.max())

    def regret(self, x: ArrayLike, radius: float = 0.0) -> FloatArray:
        """Return max f^ε - f^ε(x), with the shape of `x`. Radius 0 gives the plain regret."""
        return self.robust_optimum(radius)[1] - self.worst_case(x, radius)

    @property
    def omega(self) -> float:
        """The least ω with |f(a) - f(b)| ≤ ω |a - b|^λ.

        Under the uniform design a ball of radius r ≤ 1 has mass at least r, so this ω satisfies
        Assumption 2.2 for every ε.
        """
        omega = max(bump.height / bump.slope_width**self.smoothness for bump in self.bumps)
        if not self.rounded:
            return omega
        # On [1 - t, 1], 1 - u² decreases by t (2 - t). This t maximises that decrease divided by t^λ.
        t = 2 * (1 - self.smoothness) / (2 - self.smoothness)
        return omega * (2 - t) * t ** (1 - self.smoothness)


def peak_and_plateau(
    smoothness: float, plateau_height: float = 0.7, plateau_half_width: float = 0.1
) -> Landscape:
    """Return a cusp of height 1 at 0.2, beside a plateau at 0.7.

    Parameters
    ----------
    smoothness : float
        λ in (0, 1].
    plateau_height : float, default: 0.7
    plateau_half_width : float, default: 0.1

    Returns
    -------
    Landscape
        With the defaults, its robust optimum moves to the plateau at ε = 0.15 · 0.3^(1/λ).

    Examples
    --------
    >>> peak_and_plateau(1)([0.2, 0.7])
    array([1. , 0.7])
    """
    peak, plateau = Bump(0.2, 0.0, 0.15, 1.0), Bump(0.7, plateau_half_width, 0.15, plateau_height)
    return Landscape((peak, plateau), smoothness)


def cusp(smoothness: float) -> Landscape:
    """Return (1 - (|x - 0.5| / 0.35)^λ)₊.

    It is self-similar, so the kNN rule shows the minimax rate on it at every n. Other methods can be faster.

    Parameters
    ----------
    smoothness : float
        λ in (0, 1].

    Returns
    -------
    Landscape

    Examples
    --------
    >>> cusp(0.5).robust_optimum(0)
    (0.5, 1.0)
    """
    return Landscape((Bump(0.5, 0.0, 0.35, 1.0),), smoothness)


def mesa(smoothness: float, half_width: float = 0.1) -> Landscape:
    """Return a plateau on 0.5 ± `half_width`, whose worst case at that radius is the `cusp`.

    Parameters
    ----------
    smoothness : float
        λ in (0, 1].
    half_width : float, default: 0.1
        At most 0.15.

    Returns
    -------
    Landscape

    Examples
    --------
    >>> print(mesa(1)(0.45), mesa(1).worst_case(0.5, radius=0.1))
    1.0 1.0
    """
    return Landscape((Bump(0.5, half_width, 0.35, 1.0),), smoothness)


def parabola(smoothness: float = 1.0) -> Landscape:
    """Return (1 - ((x - 0.5) / 0.35)²)₊, on which the regret is quadratic in the distance from the maximiser.

    Parameters
    ----------
    smoothness : float, default: 1
        The λ for which `omega` is stated. It does not change the function.

    Returns
    -------
    Landscape

    Examples
    --------
    >>> print(f"{parabola().regret(0.535):.2f}")
    0.01
    """
    return Landscape(cusp(smoothness).bumps, smoothness, rounded=True)


def polynomial(points: ArrayLike) -> FloatArray:
    """Evaluate the robust optimisation benchmark of Bertsimas, Nohadani and Teo, negated for maximisation.

    Parameters
    ----------
    points : array_like of shape (..., 2)
        Within `POLYNOMIAL_DOMAIN`. The usual attack radius there is 0.5.

    Returns
    -------
    ndarray of shape (...)
        From about -68 to 21, so rescale the values to [0, 1] before comparing with a theorem.

    Examples
    --------
    >>> print(f"{polynomial([2.8153, 4.0089]):.2f}")
    20.83
    """
    points = check_finite_array("points", points)
    if points.shape[-1:] != (2,):
        raise ValueError(f"points must have shape (..., 2); got {points.shape}")
    x, y = points[..., 0], points[..., 1]
    x_terms = np.polyval([-2, 12.2, -21.2, 6.4, 4.7, -6.2, 0], x)
    y_terms = np.polyval([-1, 11, -43.3, 74.8, -56.9, 10, 0], y)
    return x_terms + y_terms + x * y * (4.1 + 0.1 * x * y - 0.4 * y - 0.4 * x)
