"""Axis scales, limits and tick labels."""

import math
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullLocator, ScalarFormatter
from numpy.typing import ArrayLike

MAX_TICK_LENGTH = 6  # characters; a longer label collides with the axis label
PLAIN_TICK_POWERS = -2, 4  # outside these powers of ten, the ticks of `ScalarFormatter` share a factor


class TickFormatter(ScalarFormatter):
    """Labels from `format_number`; where those would be long or inexact, a shared offset and factor."""

    def format_ticks(self, values: Any) -> list[str]:
        tolerance = 1e-6 * abs(np.diff(values)).min(initial=1)
        rounded = [float(f"{round(value, 12):z.4g}") for value in values]
        labels = [format_number(value).replace("-", "−") for value in rounded]
        if np.allclose(rounded, values, 0, tolerance) and max(map(len, labels), default=0) <= MAX_TICK_LENGTH:
            self.set_locs([])  # clears the offset
            return labels
        self.set_powerlimits(PLAIN_TICK_POWERS)
        return super().format_ticks(values)


def round_up(value: float) -> float:
    """Round up to 1, 2 or 5 times a power of ten, for an axis limit that rarely changes during a drag.

    >>> round_up(0.031), round_up(2.0), round_up(700)
    (0.05, 2.0, 1000.0)
    """
    if value <= 0:
        return 1.0
    power = math.floor(math.log10(value))
    return next(limit for mantissa in (1, 2, 5, 10) if (limit := float(f"{mantissa}e{power}")) >= value)


def format_number(value: float) -> str:
    """Format `value` with four significant digits, as ticks and readouts show it.

    >>> [format_number(value) for value in (0.00123456, 2500, 30_000, 2e6, 1e-6)]
    ['0.001235', '2500', '30k', '2M', '1e-6']
    """
    if 1e6 <= abs(value) < 1e9:
        return f"{value / 1e6:.4g}M"
    if 1e4 <= abs(value) < 1e6:
        return f"{value / 1e3:.4g}k"
    return f"{value:.4g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")


def set_log_scale(axis: Axis) -> None:
    """Make `axes.xaxis` or `axes.yaxis` logarithmic, with plain tick labels, which draw faster than TeX."""
    axes = axis.axes
    (axes.set_xscale if axis is axes.xaxis else axes.set_yscale)("log")
    axis.set_major_locator(LogLocator(numticks=6))
    axis.set_major_formatter(lambda value, _: "1e-4" if math.isclose(value, 1e-4) else format_number(value))
    axis.set_minor_locator(NullLocator())


def expand_log_limits(low: float, high: float, *values: ArrayLike) -> tuple[float, float]:
    """Return the limits `low` and `high` of a log axis, expanded in steps to contain `values`.

    >>> expand_log_limits(0.1, 10, [0.03, 4])
    (0.02, 10)
    """
    all_values = np.hstack([low, high, *values])
    minimum, maximum = np.nanmin(all_values), np.nanmax(all_values)
    return 1 / round_up(1 / minimum) if minimum < low else low, round_up(maximum) if maximum > high else high
