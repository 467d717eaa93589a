"""Axes for arbitrary columns: penalties of -10,000, diverged scores, blanks, and names in any alphabet."""

from collections.abc import Collection

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from robustviz.authoring import FloatArray, cache_result
from robustviz.plotting import LABEL_FONT_SIZE, SMALL_FONT_SIZE
from robustviz.trials import Parameter
from robustviz.trials.table import escape_control_characters

MARGIN = 0.06  # of an axis, at each end
MAX_MAGNITUDE = 1e290  # drawing and rounding overflow on larger floats; a diverged score is drawn here
AXIS_POINTS = 200  # the width available to an axis label, or to all its category labels
OUTLIER_RATIO = 25  # an outlier is this many times as far from the best score as the median is
OUTLIER_FRACTION = 0.15  # of the axis, shared by all outliers
MAX_CATEGORY_TICKS = 4
MAX_TICK_LENGTH = 8  # characters
MAX_END_LENGTH = 30  # characters kept at each end of a long text; more never fit a panel
CHARACTER_WIDTH = 0.04  # as a fraction of an axis


class AxisScale:
    """A piecewise linear map from the values `knots` to `positions`, which run from 0 to 1 over the data.

    `is_metric` says whether a difference of positions is a distance between settings.
    """

    def __init__(self, label: str, knots: ArrayLike, positions: ArrayLike, is_metric: bool = False) -> None:
        self.label, self.ticks, self.is_metric = label, dict[float, str](), is_metric
        self.knots, self.positions = np.asarray(knots, float), np.asarray(positions, float)

    def to_positions(self, values: ArrayLike) -> FloatArray:
        """Convert values to positions."""
        return np.interp(np.asarray(values, float), self.knots, self.positions)

    def to_values(self, positions: ArrayLike) -> FloatArray:
        """Convert positions to values."""
        return np.interp(np.asarray(positions, float), self.positions, self.knots)

    def apply_to(self, axis: Axis) -> None:
        """Set the scale, limits, label and ticks of `axis`, unless it has them already."""
        if getattr(axis.get_major_formatter(), "func", None) == self._get_tick_label:
            return
        name = "x" if axis is axis.axes.xaxis else "y"
        getattr(axis.axes, f"set_{name}scale")("function", functions=(self.to_positions, self.to_values))
        axis.axes.set(**{f"{name}lim": self.knots[[0, -1]]})
        families = list(find_font_families("".join([self.label, *self.ticks.values()])))
        axis.label.set(text=self.label, fontfamily=families)
        axis.set_tick_params(labelfontfamily=families)
        axis.set(major_locator=FixedLocator(list(self.ticks)), minor_locator=NullLocator())
        axis.set_major_formatter(self._get_tick_label)

    def _get_tick_label(self, value: float, _position: float) -> str:
        return self.ticks.get(value, "")


def clip_magnitude(values: ArrayLike) -> FloatArray:
    """Clip `values` to the range that matplotlib can draw."""
    return np.clip(np.asarray(values, float), -MAX_MAGNITUDE, MAX_MAGNITUDE)


def create_score_scale(name: str, scores: FloatArray, sign: int) -> AxisScale:
    """Return a linear scale with one strip for outliers and infinities. `sign` is 1 if higher is better."""
    finite, scores = clip_magnitude(scores[np.isfinite(scores)]), clip_magnitude(scores)
    gaps = (sign * finite).max() - sign * finite
    typical = finite[gaps <= OUTLIER_RATIO * np.median(gaps)]
    knots = np.unique([scores.min(), typical.min(), typical.max(), scores.max()])
    has_strip, strip_end = len(knots) == 3, OUTLIER_FRACTION if sign > 0 else 1 - OUTLIER_FRACTION
    positions = np.array([0, strip_end, 1]) if has_strip else np.linspace(0, 1, len(knots))
    round_ticks = () if has_strip else _find_round_ticks(knots, integer=False)
    scale = _create_numeric_scale(fit_text(name, "score"), knots, positions, round_ticks, is_metric=False)
    if len(finite) < len(scores):
        scale.ticks = {tick: text for tick, text in scale.ticks.items() if -sign * tick < MAX_MAGNITUDE / 100}
        scale.ticks[-sign * MAX_MAGNITUDE] = "diverged"
    return scale


def create_parameter_scale(
    parameter: Parameter, number: int, column: pd.Series
) -> tuple[AxisScale, FloatArray]:
    """Return the scale of the `number`-th parameter and each row's value. Numbers with blanks are ordinal."""
    label = fit_text(parameter.name, f"parameter {number}")
    if parameter.scale == "categorical" or column.isna().any():
        codes, levels = pd.factorize(column, sort=True, use_na_sentinel=False)
        scale = AxisScale(label, [-0.5, len(levels) - 0.5], [0, 1])
        ticks = np.unique(np.linspace(0, len(levels) - 1, MAX_CATEGORY_TICKS).round().astype(int)).tolist()
        width = 0.96 * AXIS_POINTS / max(3.4, len(ticks))  # at most that of the left margin
        for code in ticks:
            text = _format_level(levels[code])
            scale.ticks[code] = fit_text(text, f"no. {code + 1}", SMALL_FONT_SIZE, width)
        return scale, codes.astype(float)
    values, positions, is_log = clip_magnitude(column), np.linspace(0, 1, 101), parameter.scale == "log"
    ends = values.min(), values.max(), len(positions)
    knots, indices = np.unique(np.geomspace(*ends) if is_log else np.linspace(*ends), return_index=True)
    round_ticks = _find_round_ticks(np.log10(knots) if is_log else knots, is_log or not (values % 1).any())
    round_ticks = 10.0**round_ticks if is_log else round_ticks
    return _create_numeric_scale(label, knots, positions[indices], round_ticks, is_metric=True), values


def _find_round_ticks(knots: FloatArray, integer: bool) -> FloatArray:
    low, high = knots[[0, -1]]
    ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10], integer=integer).tick_values(low, high))
    padding = (high - low) * MARGIN / 2
    return ticks[(low - padding <= ticks) & (ticks <= high + padding) & ((ticks % 1 == 0) | (not integer))]


def _create_numeric_scale(
    label: str, knots: FloatArray, positions: FloatArray, round_ticks: Collection[float], is_metric: bool
) -> AxisScale:
    """Add margins and ticks. Without three `round_ticks`, use short numbers near evenly spaced positions."""
    if len(knots) == 1:
        knots, positions = knots + np.array([-1, 1]) * max(1, abs(knots[0])), np.array([0.0, 1.0])
    # The margins extrapolate the outer segments, so that a point drawn there keeps its true value.
    low, high = knots[[0, -1]] + (np.diff(knots) / np.diff(positions))[[0, -1]] * [-MARGIN, MARGIN]
    scale = AxisScale(label, [low, *knots, high], [-MARGIN, *positions, 1 + MARGIN], is_metric)
    is_round, last_position = len(round_ticks) > 2, -np.inf
    for value in round_ticks if is_round else scale.to_values(np.linspace(0, 1, 4 if is_metric else 5)):
        position, tolerance = float(scale.to_positions(value)), 1e-6 if is_round else CHARACTER_WIDTH
        for tick in (float(f"{value:.{digit_count}g}") for digit_count in range(1, MAX_TICK_LENGTH + 1)):
            if low < tick < high and abs(scale.to_positions(tick) - position) <= tolerance:
                text = _format_tick(tick)
                has_space = position - last_position > CHARACTER_WIDTH * len(text) * is_metric
                if len(text) <= MAX_TICK_LENGTH and has_space:
                    scale.ticks[tick], last_position = text, position
                break
    return scale


def _format_tick(tick: float) -> str:
    fixed = f"{tick:.10g}"
    scientific = np.format_float_scientific(tick, trim="-", exp_digits=1).replace("+", "")
    return (fixed if len(fixed) <= max(6, len(scientific)) else scientific).replace("-", "−")


def _format_level(level: object) -> str:
    """Format a category. A class keeps only its own name, because its module is usually shared.

    >>> _format_level("<class 'torch.nn.ReLU'>"), _format_level(0.12345), _format_level(float("nan"))
    ('ReLU', '0.123', 'blank')
    """
    if isinstance(level, float):
        return "blank" if np.isnan(level) else f"{level:.3g}"
    name = str(level)
    return name.removesuffix("'>").rpartition(".")[2] if name.startswith("<class '") else name


def fit_text(text: str, substitute: str, size: float = LABEL_FONT_SIZE, width: float = AXIS_POINTS) -> str:
    r"""Return `text` within `width` points and never as mathematics, or `substitute` if no font can draw it.

    >>> print(fit_text("$x$\n", ""), fit_text("abcdefghijwxyz", "", 12, 43))
    \$x\$\n ab…yz
    """
    text = escape_control_characters(text[:MAX_END_LENGTH] + text[MAX_END_LENGTH:][-MAX_END_LENGTH - 1 :])
    text = text if find_font_families(text) else substitute
    font = FontProperties(family=list(find_font_families(text)), size=size)
    shortened, end_length = text, min(len(text) // 2, MAX_END_LENGTH)
    while end_length and text_to_path.get_text_width_height_descent(shortened, font, False)[0] > width:
        shortened, end_length = f"{text[:end_length]}…{text[-end_length:]}", end_length - 1
    return shortened.replace("$", r"\$")


@cache_result(64)
def find_font_families(text: str) -> tuple[str, ...]:
    """Return the default family and those that supply the glyphs that it lacks; () if a glyph has none."""
    families = list(FontProperties().get_family())
    missing = _find_missing_glyphs(findfont(FontProperties()), text)
    for entry in fontManager.ttflist if missing else ():
        # matplotlib's own fonts include Last Resort, whose glyph for every character is a box.
        is_candidate = entry.weight == 400 and not entry.fname.startswith(matplotlib.get_data_path())
        if is_candidate and _find_missing_glyphs(entry.fname, missing) != missing:
            families.append(entry.name)
            missing = _find_missing_glyphs(findfont(FontProperties(family=[entry.name])), missing)
    return () if missing else tuple(families)


def _find_missing_glyphs(font_path: str, text: str) -> str:
    return "".join(character for character in text if not get_font(font_path).get_char_index(ord(character)))
