"""Estimate each setting's true score, its standard error, and which parameters affect it."""

import numpy as np
from scipy.special import ndtri, stdtrit

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.trials._recommend.encoding import DIVERGED_UTILITY, Coordinate, EncodedTrials
from robustviz.trials._recommend.gaussian_process import BLOCK_SIZE, MAX_EXACT_COUNT, GaussianProcess
from robustviz.trials._recommend.ranks import RankTransform
from robustviz.trials._recommend.space import SettingSpace
from robustviz.trials._recommend.trend import Trend, analyze_variance, compute_bins

CONFIDENCE = 0.9
MIN_INTERVAL_TRIALS = 5  # fewer cannot separate signal from noise
MAX_KERNEL_COORDINATES = 16  # one block cannot identify more relevances, so wider tables are screened first
MIN_REPEAT_DOF = 4  # degrees of freedom that repeats need before their variance is used
ROUNDING_VARIANCE = 1e-8  # of the ranks' variance; repeats that vary by less are identical
OUTLIER_MARGINS = 0.5, 1.5  # standard deviations beyond luck, over which a score becomes credible
MAX_OUTLIER_COUNT = 3  # more form a region that the regression can resolve
# Together these report an effect in about 1% of tables of pure noise.
SIGNIFICANCE_LEVEL, MIN_EVIDENCE = 0.005, 2.5
# These were chosen on the TUNING_PROBLEMS of tests/benchmarks/tuning_problems.py.
NOISE_INFLATION = 4.0  # a shared validation set makes noise look like signal, so smooth more than estimated
MIN_NUGGET_FRACTION = 0.15  # of the residual variance, assumed to be a real effect of the individual setting
# These were chosen for the coverage of the intervals on synthetic functions.
LEADER_COUNT = 12  # best settings, whose residuals measure the noise near the optimum
TREND_MISFIT = 0.15  # of the residual variance: the squared bias of an additive fit, which no sample reduces
KERNEL_MISFIT = 0.05  # of the ranks' variance: smaller residuals may be detail that the regression missed


class ScoreModel:
    """A regression on ranks: trend + Gaussian process + an effect of each setting (the nugget) + noise.

    Attributes
    ----------
    estimates, standard_errors : ndarray of shape (settings,)
        Of each setting's true rank.
    noise_variances : ndarray of shape (settings,)
        The sampling variance of each setting's observed rank.
    process : GaussianProcess
    own_weight : float
        The mean weight of a setting's own rank in its estimate.
    has_effect : bool
        Whether the ranks depend on the parameters more than pure noise would.
    relevant_coordinates : list of Coordinate
        Those of the parameters with a detectable effect, or all if none has one.
    """

    def __init__(self, settings: EncodedTrials) -> None:
        self.settings, self.transform = settings, RankTransform(settings.trial_utilities)
        self.ranks, coordinates = self.transform.to_ranks(settings.mean_utilities), settings.coordinates
        p_values = [analyze_variance(compute_bins(each).astype(int), self.ranks)[0] for each in coordinates]
        # Bonferroni-adjusted, so that `adjusted < 1` admits one irrelevant coordinate on average.
        adjusted = len(coordinates) * np.array(p_values)
        screened = [coordinates[i] for i in adjusted.argsort(kind="stable")[: max(1, (adjusted < 1).sum())]]
        significant = screened[: (adjusted < SIGNIFICANCE_LEVEL).sum()]
        is_wide = len(coordinates) > MAX_KERNEL_COORDINATES
        kernel_coordinates = screened[:MAX_KERNEL_COORDINATES] if is_wide else coordinates

        # The trend pools what the blocks of a large table cannot share.
        self._trend = Trend(screened) if len(settings) > MAX_EXACT_COUNT else None
        trend = self._fit_trend(self.ranks[None])
        sample = self._select_sample(kernel_coordinates)
        self.process = process = GaussianProcess(kernel_coordinates, self.ranks - trend[0], sample)
        self.noise_variances, repeat_p_value = self._estimate_noise(variance := process.residual_variance)
        nugget = max(MIN_NUGGET_FRACTION * variance, variance - self.noise_variances.mean())
        self._total_variances = nugget + self.noise_variances
        self._nugget_weights = np.maximum(nugget / self._total_variances, _compute_outlier_weights(settings))
        [self.estimates], leverages = self._smooth_around(trend, self.ranks[None])
        own_weights = leverages + self._nugget_weights * (1 - leverages)
        self.own_weight = float(own_weights.mean())
        variances = self._compute_variances(leverages, own_weights)

        # Screening selects on the same ranks, which would inflate the evidence.
        has_evidence = not is_wide and np.ptp(self.ranks) > 0 and process.evidence > MIN_EVIDENCE
        self.has_effect = bool(significant or has_evidence or repeat_p_value < SIGNIFICANCE_LEVEL)
        # Without an effect, average with the hypothesis that all true scores are equal.
        shrinkage = 0 if self.has_effect else (self.estimates - self.ranks.mean()) / 2
        self.estimates, self.standard_errors = self.estimates - shrinkage, np.sqrt(variances + shrinkage**2)
        relevant = significant + process.relevant_coordinates if self.has_effect else []
        parameters = {each.parameter for each in relevant or coordinates}
        self.relevant_coordinates = [each for each in coordinates if each.parameter in parameters]
        dof = len(settings.trial_rows) - 1
        self._quantile = stdtrit(dof, (1 + CONFIDENCE) / 2) if dof + 1 >= MIN_INTERVAL_TRIALS else np.inf

    def smooth_ranks(self, ranks: FloatArray) -> FloatArray:
        """Return the estimates for each row of `ranks`, of shape (resamples, settings)."""
        return self._smooth_around(self._fit_trend(ranks), ranks)[0]

    def compute_interval(self, index: int) -> tuple[float, float]:
        """Return the posterior interval for the true score of the setting `index`, in the table's units."""
        if self.settings.has_diverged[index]:
            return (-self.settings.sign * np.inf,) * 2
        if self._quantile == np.inf:
            return -np.inf, np.inf
        center = min(self.estimates[index], self.ranks.max())  # a regression can overshoot the best rank
        ends = center + np.array([-1, 1]) * self._quantile * self.standard_errors[index]
        low, high = sorted(self.settings.to_scores(self.transform.extrapolate_utilities(ends)).tolist())
        return low, high

    def compute_separations(self, index: int) -> FloatArray:
        """Return the lead of the setting `index` over each setting. A lead above 1 is measurable."""
        errors = np.hypot(self.standard_errors[index], self.standard_errors)
        separations = (self.estimates[index] - self.estimates) / (self._quantile * errors)
        return np.where(self.settings.has_diverged, np.inf, separations)

    def _fit_trend(self, ranks: FloatArray) -> FloatArray:
        return np.array([self._trend.fit(row) for row in ranks]) if self._trend else np.zeros_like(ranks)

    def _smooth_around(self, trend: FloatArray, ranks: FloatArray) -> tuple[FloatArray, FloatArray]:
        means, leverages = self.process.smooth_values(ranks - trend, NOISE_INFLATION * self._total_variances)
        return self._nugget_weights * ranks + (1 - self._nugget_weights) * (trend + means), leverages

    def _select_sample(self, coordinates: list[Coordinate]) -> IndexArray:
        """Return the settings to fit the kernel on: half at random, half near the best, for a narrow peak."""
        if len(self.ranks) <= MAX_EXACT_COUNT:
            return np.arange(len(self.ranks))
        distances = SettingSpace(coordinates).compute_distances(int(self.ranks.argmax()))
        distances[: BLOCK_SIZE // 2] = 0  # the order of the settings is pseudorandom
        return distances.argsort(kind="stable")[:BLOCK_SIZE]

    def _estimate_noise(self, residual_variance: float) -> tuple[FloatArray, float]:
        """Return each setting's sampling variance, and the p-value of an F-test between repeated settings."""
        counts = self.settings.repeat_counts
        if counts.sum() - len(counts) >= MIN_REPEAT_DOF:
            ranks = self.transform.to_ranks(self.settings.trial_utilities)
            p_value, variance = analyze_variance(self.settings.setting_indices, ranks)
            # Identical repeats come from a deterministic script, and say nothing about the luck of its seed.
            if variance > ROUNDING_VARIANCE * ranks.var():
                return variance / counts, p_value
        return np.full(len(counts), (1 - MIN_NUGGET_FRACTION) * residual_variance), 1.0

    def _compute_variances(self, leverages: FloatArray, own_weights: FloatArray) -> FloatArray:
        """Return the posterior variances, widened for what one stationary model misses at an optimum."""
        weights, totals = self._nugget_weights, self._total_variances
        residuals = self.ranks - np.minimum(self.estimates, self.ranks.max())
        # The variance of the shared part, relative to one observation's, without the inflation.
        shared = NOISE_INFLATION * leverages / (1 + (NOISE_INFLATION - 1) * leverages)
        shared += self._trend.leverage + TREND_MISFIT if self._trend else 0
        variances = (1 - weights) ** 2 * shared * totals + weights * self.noise_variances
        # Ranks are noisiest where the scores are dense, as on a flat optimum.
        leaders = self.estimates.argsort()[-LEADER_COUNT:]
        expected = (1 - own_weights[leaders]) @ totals[leaders]
        variances *= max(1, residuals[leaders] @ residuals[leaders] / (expected or 1))
        # With little noise, a residual at a sharp optimum is the regression's error rather than luck.
        misfit = (KERNEL_MISFIT * self.ranks.var()) ** 2
        return variances + (residuals * misfit / (misfit + totals.mean() ** 2)) ** 2


def _compute_outlier_weights(settings: EncodedTrials) -> FloatArray:
    """Return the least weight of each setting's own rank: up to 1 if it leads by more than luck explains.

    Ranks hide how far a setting leads, so the regression would mistake a narrow peak for luck.
    """
    median, high = np.quantile(settings.trial_utilities, [0.5, 0.9], method="nearest")
    if not DIVERGED_UTILITY < median < high:
        return np.zeros(len(settings))
    z_scores = np.maximum(settings.mean_utilities - median, 0) / (high - median) * ndtri(0.9)
    max_lucky_z_score = np.sqrt(2 * np.log(len(settings.trial_rows)))
    weights = np.interp(z_scores - max_lucky_z_score, OUTLIER_MARGINS, (0, 1))
    return weights / max(1, weights.sum() / MAX_OUTLIER_COUNT)
