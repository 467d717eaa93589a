"""Assumption 2.1, through what the proofs take from it: an average of k errors is rarely large."""

import math

import numpy as np

from robustviz import knn
from robustviz.authoring import FloatArray, Settings, View, cache_result
from robustviz.plotting import Panel, use_panels

REPEAT_COUNT, MAX_K = 2000, 40
ALLOWED_OUTLIER_COUNT = 4  # the band is where the tail bound limits the expected number outside it to this
MAX_DRAWN_ERROR = 2.0  # larger errors are clipped to it
THRESHOLDS = np.linspace(0, MAX_DRAWN_ERROR, 401)


class NoiseAverages:
    """Averages of k errors, with the fraction that exceed each of THRESHOLDS (`tail`) and its bound."""

    def __init__(self, settings: Settings) -> None:
        self.noise, self.k, noise_std = settings.noise, settings.k, settings.noise_std
        self.errors = noise_std * _draw_cumulative_sums(self.noise, settings.seed)[self.k - 1] / self.k
        self.tail = 1 - np.sort(abs(self.errors)).searchsorted(THRESHOLDS, side="right") / REPEAT_COUNT
        self.tail_bound = 2 * np.exp(-self.k * THRESHOLDS**2 / (2 * noise_std**2))
        self.half_width = noise_std * math.sqrt(
            2 * math.log(2 * REPEAT_COUNT / ALLOWED_OUTLIER_COUNT) / self.k
        )
        self.is_outlier = abs(self.errors) > self.half_width


@cache_result(max_size=len(knn.NOISES))
def _draw_cumulative_sums(noise: str, seed: int) -> FloatArray:
    draws = knn.NOISES[noise](np.random.default_rng(seed), MAX_K * REPEAT_COUNT)
    return draws.reshape(MAX_K, REPEAT_COUNT).cumsum(axis=0)


@use_panels
def draw(result: NoiseAverages, left: Panel, right: Panel) -> None:
    left.configure(title="Only a few may leave the band", xlabel="repeat", ylabel="average of k errors")
    left.configure(xlim=(-20, REPEAT_COUNT + 20), ylim=(-1.05 * MAX_DRAWN_ERROR, 1.05 * MAX_DRAWN_ERROR))
    x, y = np.arange(REPEAT_COUNT), result.errors.clip(-MAX_DRAWN_ERROR, MAX_DRAWN_ERROR)
    is_outlier = result.is_outlier
    left.draw_points("estimate", x[~is_outlier], y[~is_outlier], "errors", markersize=3)
    left.draw_band("bound", [0, REPEAT_COUNT], -result.half_width, result.half_width, "99.8% band")
    left.draw_markers("adversary", x[is_outlier], y[is_outlier], "outside it", markersize=10)

    right.configure(
        title="The tail must stay under the bound", xlabel="size s", ylabel="fraction larger than s"
    )
    right.configure(yscale="log", xlim=(0, MAX_DRAWN_ERROR), ylim=(0.6 / REPEAT_COUNT, 2.5))
    right.draw_curve("estimate", THRESHOLDS, result.tail, "measured")
    right.draw_curve("bound", THRESHOLDS, result.tail_bound, "from Assumption 2.1 (vacuous above 1)")


def format_caption(result: NoiseAverages) -> str:
    status = (
        "Heavy tails satisfy it for no σ, so that guarantee does not apply"
        if result.noise == "heavy-tailed"
        else f"{result.noise.capitalize()} noise satisfies it"
    )
    return (
        f"Of {REPEAT_COUNT:,} averages of k = {result.k} errors, the number beyond ±{result.half_width:.2f} "
        f"is {result.is_outlier.sum()}, and the largest has size {abs(result.errors).max():.2f}. Assumption "
        f"2.1 guarantees at most {ALLOWED_OUTLIER_COUNT} on average. {status}."
    )


CONTROLS = "noise", "k", "noise_std", "seed"
VIEW = View("noise", "noise", NoiseAverages, draw, format_caption, 2, controls=CONTROLS)
