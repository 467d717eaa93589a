"""Convert trials to points, so that parameters in any units share one metric."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from robustviz._utils.types import FloatArray
from robustviz.trials.table import Parameter, Scale, Trials

MAX_ONE_HOT_CATEGORIES = 12  # more are encoded as binary digits, so that `points` fits in memory
# A utility is a score divided by this and signed so that higher is better. Sums of utilities cannot overflow,
# even if a script uses the largest float as a penalty. It is a power of two, so no digit is lost.
UTILITY_SCALE = 2.0**64
# The utility of a non-finite score. Any mean that includes it overflows to infinity when converted back.
DIVERGED_UTILITY = -(2.0**990)

type Description = tuple[tuple[int, ...], dict[str, Any], dict[str, Any]]


@dataclass(frozen=True)
class Reach:
    """How far one parameter can move within a radius while the others are fixed.

    Attributes
    ----------
    name : str
    scale : {"linear", "log", "categorical"}
    amount : float or None
        A difference on a linear scale, a factor on a log scale, None for a categorical parameter.
    can_switch : bool or None
        Whether it can change category, or between a number and a blank. None if it has neither.
    is_ignored : bool
        Whether it is left out of the distance because it has no detectable effect.
    """

    name: str
    scale: Scale
    amount: float | None
    can_switch: bool | None
    is_ignored: bool

    def __str__(self) -> str:
        if self.is_ignored:
            return "any amount; it has no detectable effect"
        if self.amount is None:
            return "can change" if self.can_switch else "stays the same"
        move = f"{'×/÷' if self.scale == 'log' else '±'} {self.amount:.3g}"
        if self.can_switch is None:
            return move
        off_scale = "blank or zero" if self.scale == "log" else "blank"
        return f"{move}; {'can' if self.can_switch else 'cannot'} switch to or from {off_scale}"


@dataclass(frozen=True, eq=False)
class Coordinate:
    """One parameter of every setting. A numeric one with blanks has a second, categorical coordinate."""

    parameter: Parameter
    values: np.ndarray  # category codes from 0, or positions from 0 to 1 over the range tried
    span: float | None = None  # that range, or the range of the logarithms; None for categories


class EncodedTrials:
    """The distinct settings of a table, in a pseudorandom order that is independent of row and column order.

    Attributes
    ----------
    coordinates : list of Coordinate
        Sorted by the parameter's name.
    setting_indices, trial_utilities, trial_rows : ndarray of shape (trials,)
        Each trial's setting, its utility and its label in `Trials.frame`.
    repeat_counts, mean_utilities, rows, has_diverged : ndarray of shape (settings,)
        Each setting's number of trials, their mean utility, the label of one, and whether any diverged.
    """

    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self._descriptions: dict[int, Description] = {}
        frame, self.sign = trials.frame, 1 if trials.direction == "max" else -1
        if frame.empty or not trials.parameters:
            raise ValueError("trials must hold at least one row and one parameter")
        scores = frame[trials.score].to_numpy(float)
        if not np.isfinite(scores).any():
            raise ValueError(f"trials must hold a finite score; all {len(scores):,} are NaN or infinite")
        utilities = np.where(np.isfinite(scores), self.sign * scores / UTILITY_SCALE, DIVERGED_UTILITY)
        parameters = sorted(trials.parameters, key=lambda parameter: parameter.name)
        columns = [_to_floats(frame[parameter.name], parameter.scale) for parameter in parameters]
        hashes = np.zeros(len(frame), np.uint64)
        for column in columns:
            hashes = pd.util.hash_array(hashes + pd.util.hash_array(column))
        order = np.lexsort((utilities, hashes))
        self.setting_indices, _ = pd.factorize(hashes[order])
        self.repeat_counts = np.bincount(self.setting_indices)
        starts = self.repeat_counts.cumsum() - self.repeat_counts
        self.trial_utilities, self.trial_rows = utilities[order], frame.index.to_numpy()[order]
        self.mean_utilities = np.add.reduceat(self.trial_utilities, starts) / self.repeat_counts
        self.rows, self.has_diverged = self.trial_rows[starts], utilities[order[starts]] == DIVERGED_UTILITY
        self.coordinates: list[Coordinate] = []
        for parameter, column in zip(parameters, columns, strict=True):
            self.coordinates += _iterate_coordinates(parameter, column[order[starts]])

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def points(self) -> FloatArray:
        """Euclidean coordinates for `robustviz.knn`, of shape (settings, coordinates)."""
        return np.column_stack([_embed_coordinate(each) for each in self.coordinates])

    def compute_reach(self, parameter: Parameter, radius: float, is_ignored: bool) -> Reach:
        """Convert `radius` to the units of `parameter`."""
        spans = [each.span for each in self.coordinates if each.parameter is parameter]
        fraction = 1 if is_ignored else min(radius, 1)
        amount = None if spans[0] is None else fraction * spans[0]
        if amount is not None and parameter.scale == "log":
            amount = math.exp(min(amount, 700))  # exp overflows above 709
        can_switch = fraction == 1 if None in spans else None
        return Reach(parameter.name, parameter.scale, amount, can_switch, is_ignored)

    def describe_setting(self, index: int) -> Description:
        """Return a setting's rows, parameters and keyword arguments. Cached: a slider asks on every frame."""
        if index not in self._descriptions:
            rows = tuple(sorted(self.trial_rows[self.setting_indices == index].tolist()))
            self._descriptions[index] = rows, self.trials.setting(rows[0]), self.trials.get_kwargs(rows[0])
        return self._descriptions[index]

    def to_scores(self, utilities: FloatArray) -> FloatArray:
        """Convert utilities to the table's units, in which a diverged score is the worse infinity."""
        with np.errstate(over="ignore"):
            return self.sign * UTILITY_SCALE * utilities

    def penalize_diverged(self, estimates: FloatArray) -> FloatArray:
        """Rank the settings that diverged below all other `estimates`, by the fraction of diverged trials."""
        return np.where(self.has_diverged, self.mean_utilities + DIVERGED_UTILITY, estimates)


def _to_floats(column: pd.Series, scale: Scale) -> FloatArray:
    """Return floats in which equal values have equal bits."""
    if scale == "categorical":
        return pd.factorize(column, sort=True, use_na_sentinel=False)[0].astype(float)
    values = column.to_numpy(float) + 0.0  # -0.0 becomes 0.0
    return np.where(np.isnan(values), np.nan, values)


def _iterate_coordinates(parameter: Parameter, values: FloatArray) -> Iterator[Coordinate]:
    if parameter.scale != "categorical":
        with np.errstate(divide="ignore", invalid="ignore"):
            scaled = np.log(values) if parameter.scale == "log" else values
        is_finite = np.isfinite(scaled)
        finite = scaled[is_finite] if is_finite.any() else np.zeros(1)
        low, high = float(finite.min()), float(finite.max())
        # Halving prevents high - low from overflowing.
        positions = np.where(is_finite, (scaled / 2 - low / 2) / ((high / 2 - low / 2) or 1), 0.5)
        yield Coordinate(parameter, positions, high - low)
        if is_finite.all():
            return
        # A blank, an infinity and 0 on a log scale are each a category. All other values share one more.
        values = np.unique(np.where(is_finite, 1, values), return_inverse=True)[1].astype(float)
    yield Coordinate(parameter, values.astype(np.int32))


def _embed_coordinate(coordinate: Coordinate) -> FloatArray:
    """Return columns in which categories are at distance 1, or at least 1 if there are many."""
    values, max_code = coordinate.values, int(coordinate.values.max())
    if max_code <= 1:  # positions, or two categories
        return values.astype(float)
    if max_code < MAX_ONE_HOT_CATEGORIES:
        return np.eye(max_code + 1)[values] / math.sqrt(2)
    return (values[:, None] >> np.arange(max_code.bit_length()) & 1).astype(float)
