"""Regret as a function of n, estimated by repeating the whole experiment on independent samples."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray, SeedLike
from robustviz._utils.validation import check_callable, check_integer, check_rng, check_scalar
from robustviz.knn.bounds import compute_rate_k
from robustviz.knn.function_landscape import FunctionLandscape, InterpolatedLandscape
from robustviz.knn.landscapes import Landscape
from robustviz.knn.optimum import maximize

type KRule = int | Callable[[int], int] | None

SECONDS_PER_STEP = 0.012  # the time budget of one frame
NORMAL_QUANTILE = 1.96  # for a two-sided 95% interval


@dataclass(frozen=True, eq=False)
class RegretStudy:
    """The result of `regret_study`.

    Attributes
    ----------
    sizes, ks : tuple of int
        Each n, and the k that was used at it.
    repeats : int
    mean : ndarray of shape (len(sizes),)
        The mean regret at each size.
    slope : float
        That of the least-squares line through log mean against log n. NaN for one size, or a mean of 0.
    slope_interval : (float, float)
        A 95% confidence interval for `slope`, reliable from some tens of repeats. NaN after one repeat.
    fitted : ndarray of shape (len(sizes),)
        That line at each size.
    regrets : ndarray of shape (repeats, len(sizes))
    """

    sizes: tuple[int, ...]
    ks: tuple[int, ...]
    repeats: int
    mean: FloatArray
    slope: float
    slope_interval: tuple[float, float]
    fitted: FloatArray = field(repr=False)
    regrets: FloatArray = field(repr=False)

    def compute_quantile(self, failure_prob: float = 0.1) -> FloatArray:
        """Return the 1 - `failure_prob` quantile at each size, which Theorems 4.1 and 5.1 bound."""
        return np.quantile(self.regrets, 1 - check_scalar("failure_prob", failure_prob, 0, 1), axis=0)


def regret_study(
    landscape: Callable[..., Any],
    sizes: Sequence[int],
    repeats: int,
    *,
    noise_std: float,
    radius: float = 0.0,
    k: KRule = None,
    rng: SeedLike = None,
    progress: bool = False,
    domain: ArrayLike | None = None,
    vectorized: bool = False,
) -> RegretStudy:
    """Measure the regret of `maximize` at each sample size, under the uniform design with Gaussian noise.

    Parameters
    ----------
    landscape : Landscape or callable
        A `Landscape`, or any deterministic function of one number, which is wrapped in a `FunctionLandscape`.
    sizes : sequence of int
    repeats : int
        The number of independent samples at each size.
    noise_std : float
    radius : float, default: 0
        ε, of both the rule and the regret.
    k : int or callable, optional
        A constant or a function of n. The default is `compute_rate_k` at the landscape's smoothness.
    rng : int or Generator, optional
    progress : bool, default: False
        Whether to show a progress bar.
    domain : (float, float), default: (0, 1)
    vectorized : bool, default: False
        The arguments of `FunctionLandscape`, for a plain function.

    Returns
    -------
    RegretStudy

    Examples
    --------
    >>> study = regret_study(lambda x: -abs(x), [100, 1000], 200, noise_std=0.5, rng=0, domain=(-1, 2))
    >>> study.ks, -0.5 < study.slope < -0.2
    ((22, 100), True)
    """
    from tqdm.auto import tqdm  # slow to import, and `iterate_regret_study` does not need it

    check_callable("landscape", landscape)
    if not isinstance(landscape, Landscape | InterpolatedLandscape):
        landscape = FunctionLandscape(landscape, (0, 1) if domain is None else domain, vectorized=vectorized)
    elif domain is not None:
        raise ValueError(f"domain must be omitted for a {type(landscape).__name__}, which has its own")
    steps = iterate_regret_study(landscape, sizes, repeats, noise_std=noise_std, radius=radius, k=k, rng=rng)
    study = next(steps)  # validates the arguments before a bar appears
    with tqdm(total=repeats, initial=study.repeats, unit="repeat", disable=not progress) as bar:
        for study in steps:
            bar.update(study.repeats - bar.n)
    return study


def iterate_regret_study(
    landscape: Landscape | InterpolatedLandscape,
    sizes: Sequence[int],
    repeats: int,
    *,
    noise_std: float,
    radius: float = 0.0,
    k: KRule = None,
    rng: SeedLike = None,
) -> Iterator[RegretStudy]:
    """Run `regret_study` incrementally.

    Parameters
    ----------
    landscape : Landscape or InterpolatedLandscape
    sizes, repeats, noise_std, radius, k, rng
        As for `regret_study`.

    Yields
    ------
    RegretStudy
        After one repeat, then about every 12 ms. The last depends on the arguments alone.

    Examples
    --------
    >>> from robustviz.knn import cusp
    >>> next(iterate_regret_study(cusp(1), [100, 1000], repeats=200, noise_std=0.5)).repeats
    1
    """
    if np.ndim(sizes) != 1 or len(sizes) == 0:
        raise ValueError(f"sizes must be a list of one or more sample sizes; got {sizes!r}")
    sizes = tuple(check_integer("each of sizes", n, 1) for n in sizes)
    repeats, noise_std = check_integer("repeats", repeats, 1), check_scalar("noise_std", noise_std, 0)
    rule = (lambda n: compute_rate_k(n, landscape.smoothness)) if k is None else k
    ks = tuple(check_integer("k", rule(n) if callable(rule) else rule, 1, n) for n in sizes)
    rng, regrets, deadline = check_rng("rng", rng), np.empty((repeats, len(sizes))), -math.inf
    for count in range(1, repeats + 1):
        maximizers = []
        for n, neighbor_count in zip(sizes, ks, strict=True):
            # Normalised cumulative sums of exponential variables are a sorted uniform sample.
            X = rng.standard_exponential(n + 1).cumsum()
            X = X[:-1] / X[-1] if isinstance(landscape, Landscape) else landscape.to_domain(X[:-1] / X[-1])
            y = landscape(X) + noise_std * rng.standard_normal(n)
            maximizers.append(X[maximize(X, y, neighbor_count, radius).index])
        regrets[count - 1] = landscape.regret(maximizers, radius)
        if count == repeats or time.perf_counter() >= deadline:
            yield _summarize_regrets(sizes, ks, regrets[:count])
            deadline = time.perf_counter() + SECONDS_PER_STEP


def _summarize_regrets(sizes: tuple[int, ...], ks: tuple[int, ...], regrets: FloatArray) -> RegretStudy:
    repeats, mean = len(regrets), regrets.mean(axis=0)
    slope, margin, fitted = math.nan, math.nan, np.full(len(sizes), math.nan)
    if len(set(sizes)) > 1 and (mean > 0).all():
        log_n = np.log(sizes) - np.log(sizes).mean()
        weights = log_n / (log_n @ log_n)
        slope = float(weights @ np.log(mean))
        fitted = np.exp(np.log(mean).mean() + slope * log_n)
        if repeats > 1:
            # The sizes are independent, and the error of a log mean is the relative error of the mean.
            variances = regrets.var(axis=0, ddof=1) / (repeats * mean**2)
            margin = NORMAL_QUANTILE * math.sqrt(weights**2 @ variances)
    return RegretStudy(sizes, ks, repeats, mean, slope, (slope - margin, slope + margin), fitted, regrets)
