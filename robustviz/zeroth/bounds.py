"""The paper's lemmas and thresholds: as printed, and exact or corrected.

Throughout, M is `lipschitz`, L is `curvature`, γ is `smoothing_radius`, Δ is `noise_level` and ε is
`accuracy`. Gradients are measured in the norm dual to p: Euclidean for p = 2, the largest entry for p = 1.
The paper allows any p ≥ 1, but Lemmas 3 and 7 are false for p = ∞, so only p ≤ 2 is accepted.
`difference_square` is E(δ₁ - δ₂)²/Δ²: 2 for independent centred noise, and 4 at worst.
"""

import math
from functools import cache
from typing import NamedTuple

import scipy

from robustviz._utils.validation import check_choice, check_integer, check_scalar
from robustviz.zeroth.spheres import L1, SPHERES, Sphere


class Moment(NamedTuple):
    """E‖g‖², split into the part due to the slope of f and the part due to the noise."""

    signal: float
    noise: float

    @property
    def total(self) -> float:
        """The sum of both parts."""
        return self.signal + self.noise


def bias(
    sphere: str, dimension: int, smoothing_radius: float, *, lipschitz: float = 1.0, printed: bool = False
) -> float:
    """Lemmas 1 and 5: 0 ≤ f_γ - f ≤ γM·E‖ẽ‖₂ ≤ this. The printed constants are true but looser.

    Parameters
    ----------
    sphere : {"l1", "l2"}
    dimension : int
    smoothing_radius : float
        γ.
    lipschitz : float, default: 1
        M.
    printed : bool, default: False
        Whether to use the paper's constant instead of the sharp one.

    Returns
    -------
    float

    Examples
    --------
    >>> bias("l2", 3, 0.5), bias("l2", 3, 0.5, printed=True)
    (0.375, 0.5)
    """
    scheme, d, radius = _check_scheme(sphere, dimension, smoothing_radius)
    return (scheme.printed_bias if printed else scheme.bias)(d) * radius * lipschitz


def smooth_bias(
    sphere: str, dimension: int, smoothing_radius: float, *, curvature: float = 1.0, printed: bool = False
) -> float:
    """Remark 1, corrected: f_γ - f ≤ (Lγ²/2)·E‖ẽ‖₂², with equality for f = L‖x‖²/2.

    The printed bound has L² in place of L, and fails when L is small.

    Parameters
    ----------
    sphere : {"l1", "l2"}
    dimension : int
    smoothing_radius : float
        γ.
    curvature : float, default: 1
        L.
    printed : bool, default: False
        Whether to use the paper's constant instead of the sharp one.

    Returns
    -------
    float

    Examples
    --------
    >>> [round(smooth_bias("l2", 4, 1, curvature=0.1, printed=printed), 3) for printed in (False, True)]
    [0.033, 0.01]
    """
    scheme, d, radius = _check_scheme(sphere, dimension, smoothing_radius)
    if printed:
        return scheme.printed_smooth_bias(d) * (radius * curvature) ** 2
    return curvature * radius**2 * scheme.ball_square(d) / 2


def smoothness(
    sphere: str,
    dimension: int,
    smoothing_radius: float,
    *,
    lipschitz: float = 1.0,
    p: float = 2,
    printed: bool = False,
) -> float:
    """Lemmas 3 and 7, for p ≤ 2: the Lipschitz constant of ∇f_γ. f = M|x₁| attains the sharp one.

    Both lemmas fail for p = ∞: there, f = |mean(x)| has M = 1 and exceeds the printed constants.

    Parameters
    ----------
    sphere : {"l1", "l2"}
    dimension : int
    smoothing_radius : float
        γ.
    lipschitz : float, default: 1
        M.
    p : float, default: 2
        The norm of x, from 1 to 2. The constant is the same for all of them.
    printed : bool, default: False
        Whether to use the paper's constant instead of the sharp one.

    Returns
    -------
    float

    Examples
    --------
    >>> smoothness("l1", 4, 0.5), smoothness("l2", 4, 0.5, printed=True)
    (8.0, 4.0)
    """
    scheme, d, radius = _check_scheme(sphere, dimension, smoothing_radius)
    check_scalar("p", p, 1, 2)
    return (scheme.printed_smoothness if printed else scheme.smoothness)(d) * lipschitz / radius


def second_moment(
    sphere: str,
    dimension: int,
    smoothing_radius: float,
    noise_level: float,
    *,
    lipschitz: float = 1.0,
    p: int = 2,
    difference_square: float = 2.0,
) -> Moment:
    """E‖g‖² = d²·E‖v‖²·(M²·E e₁² + E(δ₁ - δ₂)²/(4γ²)), exactly, for a linear f of slope M.

    The noise term is exact for every f. For L2 with p = 1, the signal is exact because ⟨∇f, e⟩² and ‖e‖∞²
    are uncorrelated, by the symmetry between coordinates.

    Parameters
    ----------
    sphere : {"l1", "l2"}
    dimension : int
    smoothing_radius : float
        γ.
    noise_level : float
        Δ.
    lipschitz : float, default: 1
        M.
    p : {1, 2}, default: 2
        The gradient is measured in the norm dual to p.
    difference_square : float, default: 2
        E(δ₁ - δ₂)²/Δ².

    Returns
    -------
    Moment

    Examples
    --------
    >>> round(second_moment("l2", 10, 0.1, 0.05).total, 6)
    22.5
    """
    scheme, d, radius = _check_scheme(sphere, dimension, smoothing_radius)
    if check_integer("p", p, 1, 2) == 2:
        factor = d**2 * scheme.normal_square(d)
    else:
        factor = d**2 * (1.0 if scheme is L1 else _compute_max_coordinate_square(d))
    noise = difference_square * (check_scalar("noise_level", noise_level, 0) / (2 * radius)) ** 2
    return Moment(factor * lipschitz**2 * scheme.coordinate_square(d), factor * noise)


def printed_second_moment(
    sphere: str,
    dimension: int,
    smoothing_radius: float,
    noise_level: float,
    *,
    lipschitz: float = 1.0,
    p: int = 2,
) -> Moment:
    """Lemma 4 (L1) and Lemma 8 (L2) as printed.

    Lemma 4 holds, and is loose. Without noise, Lemma 8 falls below the exact moment for p = 1, and
    for p = 2 when d ≤ 2.

    Parameters
    ----------
    sphere : {"l1", "l2"}
    dimension : int
    smoothing_radius : float
        γ.
    noise_level : float
        Δ.
    lipschitz : float, default: 1
        M.
    p : {1, 2}, default: 2
        The gradient is measured in the norm dual to p.

    Returns
    -------
    Moment

    Examples
    --------
    >>> round(printed_second_moment("l2", 2, 0.1, 0).total, 2), second_moment("l2", 2, 0.1, 0).total
    (1.96, 2.0)
    """
    scheme, d, radius = _check_scheme(sphere, dimension, smoothing_radius)
    p, noise = check_integer("p", p, 1, 2), (d * check_scalar("noise_level", noise_level, 0) / radius) ** 2
    if scheme is L1:
        kappa = 48 * (1 + math.sqrt(2)) ** 2 * d ** (2 - 2 / p)
        return Moment(kappa * lipschitz**2, kappa * noise / (12 * (1 + math.sqrt(2)) ** 2))
    kappa = math.sqrt(2) * min(2 if p == 2 else math.inf, math.log(d)) * d ** (1 - 2 / p)
    return Moment(kappa * d * lipschitz**2, kappa * noise / math.sqrt(2))


def compute_corrected_lemma_8(
    dimension: int,
    smoothing_radius: float,
    noise_level: float,
    *,
    lipschitz: float = 1.0,
    difference_square: float = 4.0,
) -> Moment:
    """E‖g‖₂² ≤ d²M²/(d - 1) + d²Δ²/γ² for L2 and every M-Lipschitz f, by Poincaré's inequality.

    In one dimension the sphere is two points, and the signal is at most M².

    Parameters
    ----------
    dimension : int
    smoothing_radius : float
        γ.
    noise_level : float
        Δ.
    lipschitz : float, default: 1
        M.
    difference_square : float, default: 4
        E(δ₁ - δ₂)²/Δ².

    Returns
    -------
    Moment

    Examples
    --------
    >>> compute_corrected_lemma_8(2, 0.1, 0).total
    4.0
    """
    arguments = "l2", dimension, smoothing_radius, noise_level
    linear = second_moment(*arguments, lipschitz=lipschitz, difference_square=difference_square)
    return Moment(linear.signal * dimension / max(dimension - 1, 1), linear.noise)


def smoothing_radius_for(
    sphere: str, dimension: int, accuracy: float, *, lipschitz: float = 1.0, curvature: float | None = None
) -> float:
    """The paper's γ: ε/(2M) for L2 and √d·ε/(2M) for L1. Given L, it is √(ε/L) and √(dε/(2L)).

    Parameters
    ----------
    sphere : {"l1", "l2"}
    dimension : int
    accuracy : float
        ε.
    lipschitz : float, default: 1
        M.
    curvature : float, optional
        L, for a smooth f.

    Returns
    -------
    float

    Examples
    --------
    >>> smoothing_radius_for("l1", 16, 0.1), smoothing_radius_for("l2", 16, 0.01, curvature=1)
    (0.2, 0.1)
    """
    scheme, d = check_choice("sphere", sphere, SPHERES), check_integer("dimension", dimension, 1)
    accuracy = check_scalar("accuracy", accuracy, 0, strict=True)
    if curvature is None:
        return math.sqrt(d if scheme is L1 else 1) * accuracy / (2 * lipschitz)
    return math.sqrt((d / 2 if scheme is L1 else 1) * accuracy / curvature)


def threshold(
    sphere: str,
    dimension: int,
    smoothing_radius: float,
    *,
    lipschitz: float = 1.0,
    difference_square: float = 2.0,
    printed: bool = False,
) -> float:
    """Theorem 1: the Δ at which noise and signal contribute equally to E‖g‖₂².

    With the paper's γ this is of order ε/√d for both spheres, and √(ε/d) in the smooth setting. Descent
    still converges beyond it, at a cost that grows as Δ². With `printed`, the terms are those of
    Lemmas 4 and 8.

    Parameters
    ----------
    sphere : {"l1", "l2"}
    dimension : int
    smoothing_radius : float
        γ.
    lipschitz : float, default: 1
        M.
    difference_square : float, default: 2
        E(δ₁ - δ₂)²/Δ².
    printed : bool, default: False
        Whether to use the paper's constant instead of the sharp one.

    Returns
    -------
    float

    Examples
    --------
    >>> round(threshold("l2", 16, smoothing_radius_for("l2", 16, 0.1), difference_square=4), 6)
    0.0125
    """
    arguments = sphere, dimension, smoothing_radius, 1.0
    if printed:
        moment = printed_second_moment(*arguments, lipschitz=lipschitz)
    else:
        moment = second_moment(*arguments, lipschitz=lipschitz, difference_square=difference_square)
    return math.sqrt(moment.signal / moment.noise) if moment.noise else math.inf


def blocking_level(dimension: int, smoothing_radius: float, slope: float) -> float:
    """The Δ above which step-function noise stops L2 descent on a slope: slope·γ/c_d.

    Noise bounded by Δ shifts the mean estimate by at most c_d·Δ/γ, and a step function attains it. With
    γ ~ ε/M and a slope of ε/R this is Section 4's deterministic threshold, ε²/(MR√d).

    Parameters
    ----------
    dimension : int
    smoothing_radius : float
        γ.
    slope : float
        Of f along the path of descent.

    Returns
    -------
    float

    Examples
    --------
    >>> round(blocking_level(8, 0.05, 1 / 3), 4)
    0.0072
    """
    return slope / smoothness("l2", dimension, smoothing_radius)


def _check_scheme(sphere: str, dimension: int, smoothing_radius: float) -> tuple[Sphere, int, float]:
    return (
        check_choice("sphere", sphere, SPHERES),
        check_integer("dimension", dimension, 1),
        check_scalar("smoothing_radius", smoothing_radius, 0, strict=True),
    )


@cache
def _compute_max_coordinate_square(d: int) -> float:
    """E‖e‖∞² on the L2 sphere: (1/d) ∫ 2t·(1 - erf(t/√2)^d) dt."""
    return float(scipy.integrate.quad(lambda t: 2 * t * (1 - math.erf(t / math.sqrt(2)) ** d), 0, 10)[0]) / d
