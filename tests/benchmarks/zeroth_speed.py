"""Paper 2's methods against noisyopt's SPSA, and `estimate_gradient` against a loop over directions."""

from itertools import islice

import noisyopt
import numpy as np

from robustviz import zeroth
from robustviz.zeroth.descent import Method, descend
from robustviz.zeroth.objectives import pinball
from robustviz.zeroth.studies import final
from tests.benchmarks.measure import Row, measure_best_time, measure_peak_mb


def create_noisy_pinball(d):
    """The function that batched descent minimises, written as a user would write it."""
    rng, scale = np.random.default_rng(0), d**-0.5
    return lambda x: scale * np.maximum(x, -x / 3).sum() + 0.01 * rng.standard_normal()


def time_spsa(d, calls, bounds=None):
    f = create_noisy_pinball(d)
    return measure_best_time(
        lambda: noisyopt.minimizeSPSA(f, np.ones(d), bounds=bounds, niter=calls // 2, paired=False), 5
    )


def measure_descent(d, levels, seeds, iteration_count, target):
    def run():
        states = descend(
            pinball(d), Method(0.01, 0.05), noise_level=np.linspace(0, 0.1, levels), seeds=seeds, rng=0
        )
        final(islice(states, iteration_count))

    label = f"batched descent, per million calls, d = {d}, {levels * seeds:,} runs side by side"
    ours = measure_best_time(run, 5) / (2 * iteration_count * levels * seeds)
    return Row(label, "noisyopt", ours * 1e6, time_spsa(d, 2000) / 2000 * 1e6, target, measure_peak_mb(run))


def measure_gradient(d, size):
    f, x, rng = create_noisy_pinball(d), np.ones(d), np.random.default_rng(0)

    def run():
        zeroth.estimate_gradient(f, x, smoothing_radius=0.1, size=size, rng=rng)

    def loop():
        directions = (z / np.linalg.norm(z) for z in rng.standard_normal((size, d)))
        return np.array([d / 0.2 * (f(x + 0.1 * e) - f(x - 0.1 * e)) * e for e in directions])

    label = f"zeroth.estimate_gradient, d = {d}, {size:,} estimates"
    return Row(
        label,
        "a numpy loop",
        measure_best_time(run, 5),
        measure_best_time(loop, 5),
        None,
        measure_peak_mb(run),
    )


def measure_minimize(d, budget, bounded=False):
    f, bounds = create_noisy_pinball(d), [(-2, 2)] * d if bounded else None

    def run():
        zeroth.minimize(f, np.ones(d), budget=budget, bounds=bounds, rng=0, disp=False)

    label = f"zeroth.minimize, d = {d}, {budget:,} calls{', with bounds' * bounded}"
    return Row(
        label, "noisyopt", measure_best_time(run, 5), time_spsa(d, budget, bounds), 1, measure_peak_mb(run)
    )


def iterate_rows(quick: bool):
    yield measure_descent(16, 12, 32, 200 if quick else 2000, target=150)
    # One small batch is dominated by numpy's cost per call, so no ratio is asked of it.
    yield measure_descent(2, 1, 8, 200 if quick else 2000, target=None)
    yield measure_gradient(5, 100)
    yield measure_minimize(10, 10_000)
    if not quick:
        yield measure_descent(2, 12, 128, 1000, target=150)
        yield measure_descent(64, 12, 32, 500, target=150)
        yield measure_gradient(100, 10_000)
        yield measure_minimize(2, 1000)
        yield measure_minimize(10, 10_000, bounded=True)
        yield measure_minimize(50, 10_000)
        yield measure_minimize(500, 50_000)
