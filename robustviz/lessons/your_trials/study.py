"""The lesson's computation: first the picks, then their held-out worst cases, then their stability."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property

import numpy as np

from robustviz.authoring import Progress, Settings, cache_result
from robustviz.lessons.your_trials import RADII
from robustviz.lessons.your_trials.projection import Projection
from robustviz.lessons.your_trials.table import Table, load_example
from robustviz.lessons.your_trials.validation import SPLIT_COUNT, Validation, WorstCases, iterate_halves
from robustviz.trials import (
    MIN_BALL_COUNT,
    RULES,
    Pick,
    Recommendation,
    Stability,
    Trials,
    get_default_resamples,
    measure_stability,
    recommend,
)

LARGE_TRIAL_COUNT = 2_000  # above this the picks take more than a frame, so they wait until the slider rests
BALL_SAMPLE_SIZE = 250  # balls from which the fraction of sparse ones is estimated
RESAMPLES_PER_STEP = 2


@dataclass(frozen=True, eq=False)
class Result:
    """What is known so far. `held_out` and `robust_picks` are indexed by radius, and empty until complete."""

    table: Table
    projection: Projection | None = None  # None while the table cannot be read
    picks: Recommendation | None = None  # None until a large table has been smoothed
    held_out: dict[float, WorstCases | None] = field(default_factory=dict)
    robust_picks: dict[float, Pick | None] = field(default_factory=dict)
    stability: dict[str, Stability] = field(default_factory=dict)

    @cached_property
    def sparse_fraction(self) -> float:
        """The fraction of balls with too few settings for a robust pick."""
        assert self.picks
        scores, count = self.picks.scores, min(BALL_SAMPLE_SIZE, len(self.picks.settings))
        sizes = [len(scores.space.find_ball(index, scores.radius)) for index in range(count)]
        return sum(size < MIN_BALL_COUNT for size in sizes) / count

    @property
    def changes(self) -> dict[float, Pick]:
        """The robust pick at each radius where it becomes another setting."""
        changes, previous_index = {}, None
        for radius, pick in self.robust_picks.items():
            if pick and pick.index != previous_index:
                changes[radius], previous_index = pick, pick.index
        return changes


class _TableAnalysis:
    """The part of the computation that depends on the table alone."""

    def __init__(self, trials: Trials) -> None:
        self.trials, self.projection = trials, Projection(trials)
        self.halves: dict[int, Recommendation] = {}

    @cached_property
    def default_picks(self) -> Recommendation:
        return recommend(self.trials)


class _RadiusSweep:
    """The part that depends on the table and k, which a change of the radius reuses."""

    def __init__(self, analysis: _TableAnalysis, k: int) -> None:
        self.analysis, self.k = analysis, min(k, len(analysis.default_picks.settings)) or None
        self.picks = analysis.default_picks.recompute(self.k)
        self.held_out: dict[float, WorstCases | None] = {}
        self.robust_picks: dict[float, Pick | None] = {}

    def iterate_steps(self, radius: float, min_radius: float) -> Iterator[float]:
        """Fill in every radius, and yield the completed fraction before each step that is not cached."""
        halves = self.analysis.halves
        for index, half in enumerate(() if self.held_out else iterate_halves(self.picks)):
            if index not in halves:
                yield index / (4 * SPLIT_COUNT)
                halves[index] = recommend(half)
        radii = sorted({*RADII, radius} - self.held_out.keys())
        for index, each in enumerate(radii):
            yield 0.5 + index / (2 * len(radii))
            self.held_out[each] = self._validation.compute_worst_cases(each)
            self.robust_picks |= self.picks.by_radius([each] * (each >= min_radius))

    @cached_property
    def _validation(self) -> Validation:
        return Validation(self.picks, list(self.analysis.halves.values()), self.k)


_get_analysis, _get_sweep = cache_result(2)(_TableAnalysis), cache_result(2)(_RadiusSweep)


def analyze_table(settings: Settings) -> Iterator[Progress[Result]]:
    """Yield more and more complete results. A `k` or `radius` of 0 selects the default."""
    table = settings.trials or load_example()
    if table.trials is None:
        yield Progress(1.0, Result(table))
        return
    analysis, is_large = _get_analysis(table.trials), len(table.trials.frame) > LARGE_TRIAL_COUNT
    result = Result(table, analysis.projection)
    if is_large:
        yield Progress(0.0, result)
    sweep = _get_sweep(analysis, settings.k)
    picks = sweep.picks.recompute(sweep.k, settings.radius) if settings.radius else sweep.picks
    result = replace(result, picks=picks)
    # In a large table, establishing that no small ball is populated takes seconds for each radius.
    for fraction in sweep.iterate_steps(picks.radius, min_radius=sweep.picks.radius if is_large else 0):
        yield Progress(fraction / 2, result)
    held_out, robust_picks = dict(sorted(sweep.held_out.items())), dict(sorted(sweep.robust_picks.items()))
    result = replace(result, held_out=held_out, robust_picks=robust_picks)

    rng, batches, resample_count = np.random.default_rng(0), [], get_default_resamples(picks)
    for start in range(0, resample_count, RESAMPLES_PER_STEP):
        yield Progress(0.5 + start / (2 * resample_count), result)
        batches.append(measure_stability(picks, RESAMPLES_PER_STEP, rng))
    means = {rule: np.mean([astuple(batch[rule]) for batch in batches], axis=0).tolist() for rule in RULES}
    yield Progress(1.0, replace(result, stability={rule: Stability(*mean) for rule, mean in means.items()}))
