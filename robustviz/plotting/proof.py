"""A panel that steps through a chain of inequalities and shows the value of each side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robustviz.plotting.panel import Panel
from robustviz.plotting.scales import expand_log_limits, format_number

# Fractions of a row's height, measured from its top.
TEXT_OFFSET, BAR_OFFSET, NOTE_OFFSET = 0.38, 0.85, 0.92
NOTE_OVERHANG = 0.2  # a note in the last row extends this far below it


def draw_proof_steps(
    panel: Panel,
    lines: Sequence[str],
    values: ArrayLike,
    step: int,
    limits: tuple[float, float] = (0.01, 10),
    note: str = "not valid here",
) -> None:
    """Draw a chain of inequalities, one per row, each above a bar that shows its value on a log scale.

    Parameters
    ----------
    panel : Panel
        At least half the figure's width. Set its title and `xlabel` yourself.
    lines : sequence of str
        At most six rows of text with ``$mathematics$``: the quantity, then each bound with its sign.
    values : array_like of shape (len(lines),)
        The value of each row, or NaN where its bound does not apply.
    step : int
        Highlights the inequality between the rows ``step - 1`` and ``step``, with the factor that it loses.
    limits : (float, float), default: (0.01, 10)
        The range of the bars. It expands to hold larger values.
    note : str, default: "not valid here"
        The text in place of the bar of a NaN value.
    """
    values, previous = np.asarray(values, dtype=float), max(step - 1, 0)
    ends = np.maximum(values, limits[0])
    bottom = len(lines) + NOTE_OVERHANG * np.isnan(values[-1])
    panel.configure(xscale="log", xlim=expand_log_limits(*limits, ends), ylim=(bottom, 0), yticks=[])
    panel.axes.spines["left"].set_visible(False)
    in_row: dict[str, Any] = {"transform": panel.axes.get_yaxis_transform(), "clip_on": False}
    panel.draw_band("estimate", [-0.11, 1.01], previous, step + 1, alpha=0.15, **in_row)
    bar: dict[str, Any] = {"linestyle": "-", "linewidth": 6, "solid_capstyle": "butt"}
    segments = np.c_[np.full(len(lines), limits[0]), ends, np.full(len(lines), np.nan)]
    panel.draw_curve("sample", segments, np.arange(len(lines))[:, None] + BAR_OFFSET, "value", **bar)
    if not np.isnan(gap := ends[[previous, step]]).any():
        panel.draw_curve("adversary", gap, step + BAR_OFFSET, "lost in this step", **bar)
    text: dict[str, Any] = in_row | {"va": "center"}
    # Mathematics is too slow to typeset in every frame, so it is static.
    typeset: dict[str, Any] = text | {"parse_math": True, "gid": "inequality", "zorder": 0}
    for row, (line, value) in enumerate(zip(lines, values, strict=True)):
        panel.draw_text("truth", -0.1, row + TEXT_OFFSET, line, **typeset)
        if np.isnan(value):
            panel.draw_text("adversary", 0, row + NOTE_OFFSET, note, ha="left", **text)
        else:
            factor = _format_factor(values[previous], value) if row == step > 0 else ""
            label = format_number(float(f"{value:.3g}")) + factor
            panel.draw_text("truth", 1, row + TEXT_OFFSET, label, ha="right", **text)


def _format_factor(before: float, after: float) -> str:
    if not (before > 0 and after > 0):
        return ""
    return f" (×{after / before:.1f})" if after >= before else f" (÷{before / after:.1f})"
