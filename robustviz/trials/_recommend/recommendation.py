"""The best raw, smoothed and robust settings of a table (paper 1, Sections 4 and 5)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from robustviz import knn
from robustviz._utils.types import FloatArray, IndexArray
from robustviz._utils.validation import check_integer, check_scalar
from robustviz.trials._recommend.encoding import EncodedTrials, Reach
from robustviz.trials._recommend.model import ScoreModel
from robustviz.trials._recommend.ranking import MIN_BALL_COUNT, Ranking
from robustviz.trials._recommend.space import SettingSpace
from robustviz.trials.table import Trials

RULES = ("raw", "smoothed", "robust")
RADIUS_FACTORS = (0.5, 0.75, 1, 1.5, 2)  # the default of `by_radius`
MAX_RERUN_COUNT = 3
MIN_USEFUL_SETTINGS = 10  # fewer get a note
WIDE_RADIUS = 0.5  # a default radius this large gets a note


@dataclass(frozen=True)
class Pick:
    """A recommended setting. Scores are in the table's units, and a diverged one is the worse infinity.

    Attributes
    ----------
    parameters : dict
        Each parameter column's value, with its original type; None for a blank.
    kwargs : dict
        The tuner's own names and values, without inactive parameters, for `set_params(**pick.kwargs)`.
    score : float
        The measured score, averaged over repeats.
    smoothed_score : float
    interval : tuple of float
        A 90% interval (low, high) for the true score, which allows for the setting having been selected.
    worst_case_score : float
        The worst smoothed score in its ball.
    ball_count : int
        The number of settings in its ball, including itself.
    rows : tuple of int
        The labels of its trials in `Trials.frame`.
    index : int
        Its index in the arrays of `Recommendation.scores`.
    """

    parameters: dict[str, Any]
    kwargs: dict[str, Any] = field(repr=False)
    score: float
    smoothed_score: float
    interval: tuple[float, float]
    worst_case_score: float
    ball_count: int
    rows: tuple[int, ...] = field(compare=False)
    index: int = field(repr=False)


class Smoothing(Ranking):
    """The smoothed scores for one `k`, which all radii share."""

    def __init__(self, model: ScoreModel, k: int | None) -> None:
        self.model, settings = model, model.settings
        self.k = None if k is None else check_integer("k", k, 1, len(settings))
        if self.k is None:
            coordinates, ordering = model.relevant_coordinates, model.estimates
            estimates = model.transform.to_utilities(ordering)
        else:
            coordinates = settings.coordinates
            ordering = estimates = knn.regress(settings.points, settings.mean_utilities, self.k)
        super().__init__(SettingSpace(coordinates), settings.penalize_diverged(ordering))
        self.smoothed = settings.to_scores(settings.penalize_diverged(estimates))

    def create_pick(self, index: int, radius: float) -> Pick:
        """Describe the setting `index`, with its ball of `radius`."""
        settings, (worst_index, ball_count) = self.model.settings, self.find_worst_setting(index, radius)
        rows, parameters, kwargs = settings.describe_setting(index)
        return Pick(
            parameters=dict(parameters),
            kwargs=dict(kwargs),
            score=float(settings.to_scores(settings.mean_utilities[index])),
            smoothed_score=float(self.smoothed[index]),
            interval=self.model.compute_interval(index),
            worst_case_score=float(self.smoothed[worst_index]),
            ball_count=ball_count,
            rows=rows,
            index=int(index),
        )


class Scores:
    """Arrays of shape (settings,) in the table's units. A diverged score is the worse infinity.

    Attributes
    ----------
    rows : ndarray
        A row of `Trials.frame` for each setting.
    raw, smoothed : ndarray
        The mean score of each setting's trials, and its smoothed score.
    """

    def __init__(self, smoothing: Smoothing, radius: float) -> None:
        self._smoothing, self.space, self.radius = smoothing, smoothing.space, radius
        settings, self.smoothed = smoothing.model.settings, smoothing.smoothed
        self.rows, self.raw = settings.rows, settings.to_scores(settings.mean_utilities)

    @property
    def worst_case(self) -> FloatArray:
        """The worst smoothed score in each ball. The first use compares all pairs of settings."""
        return self.smoothed[self._balls[:, 0]]

    @property
    def ball_count(self) -> IndexArray:
        """The number of settings in each ball, including its centre."""
        return self._balls[:, 1]

    @cached_property
    def _balls(self) -> IndexArray:
        return np.array([self._smoothing.find_worst_setting(i, self.radius) for i in range(len(self.rows))])


class Recommendation:
    """The result of `recommend`.

    Attributes
    ----------
    raw, smoothed, robust : Pick
        The best measured score, the best smoothed score (the recommendation), and the best worst case.
    k : int
        The `k` that was given, or else the effective number of settings in a smoothed score.
    radius : float
        The radius used. The default replaces a radius at which no ball is populated.
    notes : tuple of str
        Reasons for caution.
    own_weight : float or None
        The mean weight of a setting's own rank in the default smoothing. None if `k` was given.
    has_effect : bool
        Whether any parameter has a detectable effect on the score.
    scores : Scores
        The scores of every setting.
    settings : EncodedTrials
        The distinct settings. `settings.points` has their coordinates.
    """

    def __init__(self, smoothing: Smoothing, radius: float | None) -> None:
        self.smoothing, self.requested_radius, model = smoothing, radius, smoothing.model
        self.settings, self.trials, self.has_effect = model.settings, model.settings.trials, model.has_effect
        self.k = smoothing.k or round(1 / model.own_weight)
        self.own_weight = None if smoothing.k else model.own_weight
        radius = None if radius is None else check_scalar("radius", radius, 0)
        if radius is None or smoothing.find_robust_setting(radius) is None:
            radius = smoothing.default_radius
        self.radius, self.scores = radius, Scores(smoothing, radius)
        self.raw = smoothing.create_pick(int(self.settings.mean_utilities.argmax()), radius)
        self.smoothed = smoothing.create_pick(smoothing.order[0], radius)
        self.robust = self.by_radius([radius])[radius] or self.smoothed
        self.notes = tuple(_iterate_notes(self))

    def __repr__(self) -> str:
        names = *RULES, "k", "radius", "has_effect", "notes"
        return f"Recommendation({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def reach(self) -> tuple[Reach, ...]:
        """What the radius means for each parameter, in the order of `trials.parameters`."""
        used, compute_reach = self.smoothing.space.parameters, self.settings.compute_reach
        return tuple(compute_reach(each, self.radius, each not in used) for each in self.trials.parameters)

    @property
    def is_better_than_raw(self) -> bool:
        """Whether the true score of the smoothed pick is measurably better than that of the raw pick."""
        separations = self.smoothing.model.compute_separations(self.smoothed.index)
        return self.has_effect and bool(separations[self.raw.index] > 1)

    @property
    def reruns(self) -> tuple[Pick, ...]:
        """The smoothed pick and its closest rivals, to run again. Empty if it has none, or all are rivals."""
        separations = self.smoothing.model.compute_separations(self.smoothed.index)
        candidates = dict.fromkeys(
            [self.smoothed.index, self.raw.index, *separations.argsort()[:MAX_RERUN_COUNT]]
        )
        rivals = [index for index in candidates if separations[index] <= 1][:MAX_RERUN_COUNT]
        if len(rivals) < 2 or not self.has_effect:
            return ()
        return tuple(self.smoothing.create_pick(index, self.radius) for index in rivals)

    def recompute(self, k: int | None = None, radius: float | None = None) -> Recommendation:
        """Return `recommend(self.trials, k, radius)`, without fitting the model again."""
        smoothing = self.smoothing if k == self.smoothing.k else Smoothing(self.smoothing.model, k)
        return Recommendation(smoothing, radius)

    def by_radius(self, radii: Iterable[float] | None = None) -> dict[float, Pick | None]:
        """Return the robust pick at each radius, or None where no populated ball is found.

        Parameters
        ----------
        radii : iterable of float, optional
            The default is 0.5, 0.75, 1, 1.5 and 2 times `radius`.
        """
        picks: dict[float, Pick | None] = {}
        for radius in (self.radius * factor for factor in RADIUS_FACTORS) if radii is None else radii:
            index = self.smoothing.find_robust_setting(check_scalar("radius", radius, 0))
            picks[radius] = None if index is None else self.smoothing.create_pick(index, radius)
        return picks


def recommend(trials: Trials, k: int | None = None, radius: float | None = None) -> Recommendation:
    """Find the settings with the best score, the best smoothed score and the best worst case.

    Repeats of a setting are averaged first. A NaN or infinite score counts as the worst possible outcome.

    Parameters
    ----------
    trials : Trials
        The result of `read` or `random_search`.
    k : int, optional
        Smooth by the mean score of the k nearest settings, as the paper does. The default is a Gaussian
        process on ranks, which weights each parameter by its measured relevance.
    radius : float, optional
        The size of the perturbation, as a fraction of each parameter's range; a change of category counts
        as 1. A robust pick needs three settings in its ball. The default is 0.1, or more in a sparse table.

    Returns
    -------
    Recommendation

    Examples
    --------
    >>> from robustviz import trials
    >>> result = recommend(trials.read(trials.EXAMPLE))
    >>> result.raw.score, sorted(result.smoothed.kwargs)
    (0.99, ['learning_rate', 'momentum'])
    >>> low, high = result.raw.interval  # the best of 250 noisy scores was lucky
    >>> high < result.raw.score
    True
    """
    if not isinstance(trials, Trials):
        raise ValueError(
            f"trials must be the result of read() or random_search(); got {type(trials).__name__}"
        )
    return Recommendation(Smoothing(ScoreModel(EncodedTrials(trials)), k), radius)


def _iterate_notes(result: Recommendation) -> Iterator[str]:
    settings, radius, requested = result.settings, result.radius, result.requested_radius
    setting_count = len(settings)
    tie_count = int((settings.mean_utilities == settings.mean_utilities.max()).sum())
    if setting_count < MIN_USEFUL_SETTINGS:
        yield f"Too few distinct settings ({setting_count}) for the smoothed and robust picks to mean much."
    if tie_count == setting_count > 1:
        yield "Every setting has the same score, so no pick is better than another."
    elif not result.has_effect:
        yield "No parameter has a detectable effect, so the best trial may be only the luckiest."
    elif tie_count > 1:
        yield f"{tie_count:,} settings tie for the best raw score; the raw pick is an arbitrary one of them."
    if diverged_count := int(settings.has_diverged.sum()):
        yield (
            f"{diverged_count:,} of {setting_count:,} settings diverged (a NaN or infinite score), "
            "which counts as the worst possible outcome."
        )
    if not np.isfinite(result.robust.worst_case_score):
        yield f"A diverged run affects every populated ball of radius {radius:g}, so none is safe."
    elif not np.isfinite(result.smoothed.worst_case_score):
        yield "A diverged run affects the ball of the smoothed pick. The robust pick is clear of them."
    if requested not in (None, radius):
        yield (
            f"No ball of radius {requested:g} was found to hold {MIN_BALL_COUNT} settings, "
            f"so the robust pick uses the default radius, {radius:g}."
        )
    if result.smoothed.ball_count < min(MIN_BALL_COUNT, setting_count):
        yield f"The smoothed pick has under {MIN_BALL_COUNT} settings in its ball, so it cannot be robust."
    if radius in result.smoothing.incomplete_radii:
        yield "The search for the robust pick stopped early, so a better one may exist."
    if result.robust.ball_count == setting_count > tie_count:
        yield "The ball of the robust pick holds every setting, so its worst case is that of the table."
    elif requested != radius and radius >= WIDE_RADIUS:
        yield f"The trials lie far apart: populating a ball takes radius {radius:g}, a large change."
