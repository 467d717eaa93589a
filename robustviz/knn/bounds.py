"""The error bounds of Reeve and Kabán: three upper bounds of one form, and a lower bound.

With probability at least 1 - δ, and for every k in `admissible_k`,

    error ≤ m σ √(2 log(a n / δ) / k)  +  c ω (2k / n)^λ.

The first term is noise, which decreases with k. The second is bias, which increases with k.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from robustviz._utils.validation import check_choice, check_integer, check_scalar


class _Constants(NamedTuple):
    """The constants in the formula of `upper_bound`."""

    noise: int  # m
    union: int  # a
    bias: int  # c


_THEOREMS = {
    "3.1": _Constants(noise=1, union=4, bias=1),  # the largest error of the estimate at a sample
    "4.1": _Constants(noise=2, union=8, bias=3),  # the regret of the plain rule
    "5.1": _Constants(noise=2, union=12, bias=7),  # the robust regret of the robust rule
}


@dataclass(frozen=True)
class Bound:
    """An upper bound and its validity.

    Attributes
    ----------
    value, noise_term, bias_term : float
        The bound, and the two terms whose sum it is.
    applies : bool
        Whether k is admissible.
    vacuous : bool
        Whether `value` is at least 1, which is trivially true of an f with values in [0, 1].
    """

    value: float
    noise_term: float
    bias_term: float
    applies: bool
    vacuous: bool


def upper_bound(
    n: int,
    k: int,
    *,
    theorem: str,
    smoothness: float,
    omega: float,
    noise_std: float,
    failure_prob: float = 0.1,
) -> Bound:
    """Return the bound of Theorem 3.1, 4.1 or 5.1.

        m σ √(2 log(a n / δ) / k)  +  c ω (2k / n)^λ

    The constants (m, a, c) are (1, 4, 1), (2, 8, 3) and (2, 12, 7), in the order of the theorems.

    Parameters
    ----------
    n, k : int
        The numbers of samples and of neighbours.
    theorem : {"3.1", "4.1", "5.1"}
        They bound the error of `regress` at the samples, the regret, and the robust regret.
    smoothness, omega : float
        λ in (0, 1] and ω > 0, of Assumption 2.2.
    noise_std : float
        σ, of Assumption 2.1.
    failure_prob : float, default: 0.1
        δ, the probability with which the bound may fail.

    Returns
    -------
    Bound

    Examples
    --------
    >>> bound = upper_bound(1000, 100, theorem="3.1", smoothness=1, omega=1, noise_std=0.5)
    >>> print(f"{bound.noise_term:.2f} + {bound.bias_term:.2f}")
    0.23 + 0.20
    """
    admissible = admissible_k(n, theorem=theorem, failure_prob=failure_prob)
    k = check_integer("k", k, 1, n)
    _check_problem(smoothness, omega, noise_std)
    constants = _THEOREMS[theorem]
    log_term = math.log(constants.union * n / failure_prob)
    noise = float(constants.noise * noise_std * math.sqrt(2 * log_term / k))
    bias = float(constants.bias * omega * (2 * k / n) ** smoothness)
    return Bound(noise + bias, noise, bias, applies=k in admissible, vacuous=noise + bias >= 1)


def regret_bound(
    n: int,
    k: int,
    *,
    smoothness: float,
    omega: float,
    noise_std: float,
    failure_prob: float = 0.1,
    robust: bool = False,
) -> Bound:
    """Return the bound on the regret of `maximize`.

    Parameters
    ----------
    n, k, smoothness, omega, noise_std, failure_prob
        As for `upper_bound`.
    robust : bool, default: False
        Whether to bound the robust regret (Theorem 5.1) instead of the regret (Theorem 4.1).

    Returns
    -------
    Bound

    Examples
    --------
    >>> bound = regret_bound(10_000, 266, smoothness=1, omega=1, noise_std=0.5)
    >>> round(bound.value, 3), bound.applies, bound.vacuous
    (0.479, True, False)
    """
    problem: dict[str, Any] = {"smoothness": smoothness, "omega": omega, "noise_std": noise_std}
    return upper_bound(n, k, theorem="5.1" if robust else "4.1", failure_prob=failure_prob, **problem)


def admissible_k(n: int, *, theorem: str, failure_prob: float = 0.1) -> range:
    """Return the k that a theorem covers: ⌈4 log(a n / 2δ)⌉ + 1 ≤ k ≤ ⌊n / 2⌋.

    Parameters
    ----------
    n, theorem, failure_prob
        As for `upper_bound`.

    Returns
    -------
    range
        Empty for small n.

    Examples
    --------
    >>> admissible_k(10_000, theorem="4.1")
    range(53, 5001)
    """
    n, constants = check_integer("n", n, 1), check_choice("theorem", theorem, _THEOREMS)
    if not 0 < check_scalar("failure_prob", failure_prob) < 1:
        raise ValueError(f"failure_prob must be above 0 and below 1; got {failure_prob!r}")
    return range(math.ceil(4 * math.log(constants.union * n / (2 * failure_prob))) + 1, n // 2 + 1)


def best_k(
    n: int, *, theorem: str, smoothness: float, omega: float, noise_std: float, failure_prob: float = 0.1
) -> int | None:
    """Return the admissible k that minimises `upper_bound`.

    The unconstrained minimum is where noise term = 2λ · bias term. The best k for the bound need not be best
    in practice: for the robust rule it is usually too small.

    Parameters
    ----------
    n, theorem, smoothness, omega, noise_std, failure_prob
        As for `upper_bound`.

    Returns
    -------
    int or None
        None if no k is admissible.

    Examples
    --------
    >>> best_k(10_000, theorem="4.1", smoothness=1, omega=1, noise_std=0.5)
    266
    """
    problem: dict[str, Any] = {"smoothness": smoothness, "omega": omega, "noise_std": noise_std}
    compute_bound = partial(upper_bound, n=n, theorem=theorem, failure_prob=failure_prob, **problem)
    at_one, admissible = compute_bound(k=1), admissible_k(n, theorem=theorem, failure_prob=failure_prob)
    if not admissible:
        return None
    # Relative to k = 1, the noise term scales as k^(-1/2) and the bias term as k^λ.
    minimizer = (at_one.noise_term / (2 * smoothness * at_one.bias_term)) ** (1 / (smoothness + 0.5))
    minimizer = min(max(minimizer, admissible[0]), admissible[-1])
    return min(math.floor(minimizer), math.ceil(minimizer), key=lambda k: compute_bound(k=k).value)


def rate(smoothness: float) -> float:
    """Return the exponent λ / (2λ + 1). Up to logarithms, the minimax regret is of order n^(-rate).

    Parameters
    ----------
    smoothness : float
        λ in (0, 1].

    Returns
    -------
    float

    Examples
    --------
    >>> rate(0.5)
    0.25
    """
    smoothness = check_scalar("smoothness", smoothness, 0, 1, strict=True)
    return smoothness / (2 * smoothness + 1)


def compute_rate_k(n: int, smoothness: float) -> int:
    """Return k = n^(2λ / (2λ + 1)), rounded, which attains the minimax `rate`.

    Parameters
    ----------
    n, smoothness
        As for `upper_bound`.

    Returns
    -------
    int

    Examples
    --------
    >>> compute_rate_k(1000, smoothness=1)
    100
    """
    return round(check_integer("n", n, 1) ** (2 * rate(smoothness)))


def minimax_bound(n: int, *, smoothness: float, omega: float, noise_std: float = 1.0) -> float:
    """Return Theorem 6.1's lower bound on the mean regret of any method, on that method's worst f.

        ω / (2^(3 + 2λ) exp(ω² / σ²)) · n^(-λ / (2λ + 1))

    The bound is highest at ω = σ / √2. That value also holds for every larger ω, which only admits more
    functions. The regret on one particular f may be lower.

    Parameters
    ----------
    n, smoothness, omega
        As for `upper_bound`.
    noise_std : float, default: 1
        σ. The paper takes 1; other values follow by rescaling f.

    Returns
    -------
    float

    Examples
    --------
    >>> print(f"{minimax_bound(1000, smoothness=1, omega=1):.5f}")
    0.00115
    """
    n = check_integer("n", n, 1)
    _check_problem(smoothness, omega, noise_std)
    if noise_std == 0:
        return 0.0
    omega = min(omega, (2 * n) ** rate(smoothness))  # keeps the values of the proof's functions in [0, 1]
    constant = omega * math.exp(-((omega / noise_std) ** 2)) / 2 ** (3 + 2 * smoothness)
    return constant * n ** -rate(smoothness)


def measure_smoothness(
    holder_exponent: float, holder_constant: float, *, dimension: float, mass_constant: float = 1.0
) -> tuple[float, float]:
    """Return Proposition 2.1's λ = α / d and ω = max(C, 1) / c^λ, for an f with values in [0, 1].

    Parameters
    ----------
    holder_exponent, holder_constant : float
        α in (0, 1] and C > 0 with |f(x0) - f(x1)| ≤ C ρ(x0, x1)^α.
    dimension : float
        d such that every ball of radius r < 1 has mass at least c r^d.
    mass_constant : float, default: 1
        That c.

    Returns
    -------
    smoothness, omega : float

    Examples
    --------
    >>> measure_smoothness(1, 3, dimension=2, mass_constant=0.25)
    (0.5, 6.0)
    """
    holder_exponent = check_scalar("holder_exponent", holder_exponent, 0, 1, strict=True)
    holder_constant = check_scalar("holder_constant", holder_constant, 0, strict=True)
    smoothness = holder_exponent / check_scalar("dimension", dimension, 0, strict=True)
    mass_constant = check_scalar("mass_constant", mass_constant, 0, strict=True)
    return smoothness, max(holder_constant, 1) / mass_constant**smoothness


def _check_problem(smoothness: float, omega: float, noise_std: float) -> None:
    check_scalar("smoothness", smoothness, 0, 1, strict=True)
    check_scalar("omega", omega, 0, strict=True)
    check_scalar("noise_std", noise_std, 0)
