"""One sample fitted with one k, and a theorem's bound beside the measured loss at every k."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from robustviz import knn
from robustviz.authoring import Progress, Settings, cache_result, cache_simulation
from robustviz.lessons.problem import Problem, create_problem, create_shape_control, run_repeats

# A peak and a lower plateau. On one symmetric peak, bias would never move the maximiser.
BUMPS = (
    knn.Bump(center=0.25, half_width=0, slope_width=0.25, height=1),
    knn.Bump(center=0.75, half_width=0.075, slope_width=0.175, height=0.7),
)
SHAPE = create_shape_control(knn.Landscape(BUMPS, 1))
SHARED_CONTROLS = "n", "smoothness", "noise_std", "shape", "seed"
MAX_N = 10_000
MEASURED_K = (1, 4, 10, 20, 30, 50, 70, 100, 150, 200, 300, 500, 800, 1500, 2500)
REPEAT_COUNT = 100
PREVIEW_STRIDE = 4  # the first frame measures every fourth k, on one sample
REGRET_TOLERANCE = 1.5  # the regret is so flat in k that every k within this factor counts as best


class SampleFit:
    """The kNN fit on the first sample, whose positions `X` increase."""

    def __init__(self, settings: Settings, problem: Problem) -> None:
        self.X, self.y = X, y = _draw_sample(problem, settings.n, (settings.seed, 0))
        self.truth, self.estimate = problem.f(X), knn.regress(X, y, settings.k)
        self.errors = abs(self.estimate - self.truth)
        self.maximizer_index = knn.maximize(X, y, settings.k).index
        weights = knn.compute_neighbor_weights(X, settings.k, settings.probe)
        self.probe_neighbors, self.probe_average = np.flatnonzero(weights), weights @ y


class BoundCurves:
    """A theorem's `bound` at the current k, and its two terms at each of `ks`."""

    def __init__(self, settings: Settings, problem: Problem) -> None:
        n, constants = settings.n, problem.get_constants(settings.theorem)
        self.ks, self.admissible = list_measured_k(n), knn.admissible_k(n, theorem=settings.theorem)
        self.bound, *bounds = (knn.upper_bound(n, k, **constants) for k in (settings.k, *self.ks))
        self.noise_terms, self.bias_terms = np.transpose(
            [(each.noise_term, each.bias_term) for each in bounds]
        )
        best_k = knn.best_k(n, **constants)  # None if no k is admissible
        self.best = {best_k: knn.upper_bound(n, best_k, **constants).value} if best_k else {}


class LossStudy(NamedTuple):
    settings: Settings
    problem: Problem
    fit: SampleFit
    theory: BoundCurves | None  # None if Assumption 2.2 fails
    measured: Mapping[int, float]  # each k mapped to the 90% quantile of the loss
    best: Mapping[int, float]  # the lowest part of `measured`; empty until the last repeat


def list_measured_k(n: int) -> list[int]:
    return [*(k for k in MEASURED_K if k < n), n]


def measure_losses(problem: Problem, n: int, ks: Sequence[int], theorem: str, seed: Any) -> Any:
    """Return, for each k on one sample, the largest error (Theorem 3.1) or the regret (Theorem 4.1)."""
    X, y = _draw_sample(problem, n, seed)
    if theorem == "4.1":
        return problem.f.regret(X[[knn.maximize(X, y, k).index for k in ks]])
    truth = problem.f(X)
    return [abs(knn.regress(X, y, k) - truth).max() for k in ks]


@cache_simulation  # independent of k and the probe
def simulate_losses(problem: Problem, n: int, theorem: str, seed: int) -> Iterator[Progress[dict[int, Any]]]:
    ks = list_measured_k(n)
    preview = measure_losses(problem, n, ks[::PREVIEW_STRIDE], theorem, (seed, 0))
    yield Progress(0.0, dict(zip(ks[::PREVIEW_STRIDE], preview, strict=True)))
    repeats = run_repeats(lambda i: measure_losses(problem, n, ks, theorem, (seed, i)), REPEAT_COUNT)
    yield from (Progress(fraction, dict(zip(ks, losses, strict=True))) for fraction, losses in repeats)


def compute(settings: Settings, problem: Problem | None = None) -> Iterator[Progress[LossStudy]]:
    problem = problem or create_problem(settings, knn.Landscape(BUMPS, settings.smoothness))
    fit, theory = SampleFit(settings, problem), None if problem.violation else BoundCurves(settings, problem)
    for fraction, measured in simulate_losses(problem, settings.n, settings.theorem, settings.seed):
        limit = min(measured.values()) * (REGRET_TOLERANCE if settings.theorem == "4.1" else 1)
        best = {k: loss for k, loss in measured.items() if loss <= limit and fraction == 1}
        yield Progress(fraction, LossStudy(settings, problem, fit, theory, measured, best))


_draw_sample = cache_result()(Problem.draw_sample)
