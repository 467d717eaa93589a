"""How far each pick moves when the noise in the scores is drawn again (a parametric bootstrap)."""

from dataclasses import dataclass

import numpy as np

from robustviz import knn
from robustviz._utils.types import FloatArray, SeedLike
from robustviz._utils.validation import check_integer, check_rng
from robustviz.trials._recommend.ranking import Ranking
from robustviz.trials._recommend.recommendation import RULES, Recommendation
from robustviz.trials._recommend.space import RADIUS_TOLERANCE

LARGE_SETTING_COUNT = 20_000  # above this a resample takes about half a second, so fewer are drawn
MAX_KNN_PAIRS = 3_000_000  # per resample; with a given k, only the best settings are smoothed again
MIN_KNN_QUERIES = 20


@dataclass(frozen=True)
class Stability:
    """Where a rule's pick landed in the resamples.

    Attributes
    ----------
    same : float
        The fraction of resamples that chose the same setting.
    nearby : float
        The fraction that chose a setting within the radius of it.
    shift : float
        The mean distance moved, in the units of the radius.
    """

    same: float
    nearby: float
    shift: float


def get_default_resamples(result: Recommendation) -> int:
    """Return the number of resamples that `measure_stability` draws by default."""
    return 30 if len(result.settings) <= LARGE_SETTING_COUNT else 10


def measure_stability(
    result: Recommendation, resamples: int | None = None, rng: SeedLike = 0
) -> dict[str, Stability]:
    """Simulate the same trials with new noise, and apply each rule again with the same k and radius.

    A resample is the estimated true scores plus noise of the estimated size, so a lucky trial does not keep
    its luck. If no parameter has a detectable effect, all true scores are taken to be equal.

    Parameters
    ----------
    result : Recommendation
    resamples : int, optional
        The default is 30, or 10 above 20,000 settings.
    rng : int or numpy.random.Generator, default: 0

    Returns
    -------
    dict of str to Stability
        One entry for each of "raw", "smoothed" and "robust".

    Examples
    --------
    >>> from robustviz import trials
    >>> stability = measure_stability(trials.recommend(trials.read(trials.EXAMPLE)))
    >>> stability["robust"].shift < stability["raw"].shift
    True
    """
    count = get_default_resamples(result) if resamples is None else check_integer("resamples", resamples, 1)
    model, settings, space = result.smoothing.model, result.settings, result.smoothing.space
    noise = check_rng("rng", rng).normal(0, np.sqrt(model.noise_variances), (count, len(settings)))
    true_ranks = model.estimates if model.has_effect else model.ranks.mean()
    ranks = np.where(settings.has_diverged, model.ranks, true_ranks + noise)
    smoothed = (
        [_smooth_knn(result, row) for row in ranks] if result.smoothing.k else model.smooth_ranks(ranks)
    )
    indices = []
    for raw, utilities in zip(ranks, smoothed, strict=True):
        ranking = Ranking(space, settings.penalize_diverged(utilities))
        best, robust = ranking.order[0], ranking.find_robust_setting(result.radius)
        indices.append([settings.penalize_diverged(raw).argmax(), best, best if robust is None else robust])
    stability = {}
    for rule, chosen in zip(RULES, np.array(indices).T, strict=True):
        index = getattr(result, rule).index
        distances = space.compute_distances(index)[chosen]
        is_nearby = distances <= result.radius * (1 + RADIUS_TOLERANCE)
        stability[rule] = Stability(*np.mean([chosen == index, is_nearby, distances], axis=1).tolist())
    return stability


def _smooth_knn(result: Recommendation, ranks: FloatArray) -> FloatArray:
    """Return the kNN estimates for resampled `ranks`. In a large table, all but the best are unchanged."""
    settings, utilities = result.settings, result.smoothing.utilities.copy()
    values = result.smoothing.model.transform.to_utilities(ranks)
    values = np.where(settings.has_diverged, settings.mean_utilities, values)
    leaders = result.smoothing.order[: max(MIN_KNN_QUERIES, MAX_KNN_PAIRS // len(settings))]
    utilities[leaders] = knn.regress(settings.points, values, result.k, at=settings.points[leaders])
    return utilities
