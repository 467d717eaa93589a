"""The caption, and the formatting of a user's names and values."""

import math

from robustviz.lessons.your_trials.study import Result
from robustviz.trials import MIN_BALL_COUNT, Pick
from robustviz.trials.table import escape_control_characters

MAX_SETTING_LENGTH = 58  # characters; with the other sentences, the caption then fits the dashboard
MAX_NAMED_PARAMETERS = 3


def format_value(value: object, max_length: int = 200, digit_count: int = 4) -> str:
    """Format a cell or a name, shortened in the middle to `max_length`.

    >>> format_value(0.0123456), format_value(12345.6), format_value(None), format_value("abcdnop", 5)
    ('0.01235', '12346', 'blank', 'ab…op')
    """
    if isinstance(value, float):
        return f"{value:.0f}" if 10**digit_count <= abs(value) < 1e7 else f"{value:z.{digit_count}g}"
    text = "blank" if value is None else escape_control_characters(str(value))
    return text if len(text) <= max_length else f"{text[: max_length // 2]}…{text[-(max_length // 2) :]}"


def format_score(score: float, digit_count: int = 4) -> str:
    """Format a score, which is infinite if the run diverged."""
    text = format_value(score, digit_count=digit_count)
    return text.replace("-", "−") if math.isfinite(score) else "diverged"


def format_caption(result: Result) -> str:
    """Name the robust pick, compare its rule with the raw one on held-out trials, and add any warning."""
    name, picks = format_value(result.table.name, 21), result.picks
    if result.projection is None:
        sentences = [f"No result: {name} {result.table.status}."]
    elif picks is None:
        sentences = [f"No result yet: {name} is being scored."]
    else:
        setting = _format_setting(picks.robust, result.projection.parameter_names)
        sentences = [f"In {name} the robust pick is {setting}."]
        if held_out := result.held_out.get(picks.radius):
            robust, raw = format_score(held_out.robust, 3), format_score(held_out.raw, 3)
            comparison = f"{robust}, against {raw} for the raw rule"
            sentences.append(f"Held-out worst case at ε = {picks.radius:g}: {comparison}.")
        if not picks.has_effect:
            sentences.append("No parameter has a detectable effect.")
        elif picks.requested_radius not in (None, picks.radius):
            sentences.append(f"No ball of ε = {picks.requested_radius:g} holds {MIN_BALL_COUNT} settings.")
        elif picks.radius < picks.smoothing.default_radius and result.sparse_fraction >= 0.5:
            sentences.append(f"{result.sparse_fraction:.0%} of the balls hold too few settings to count.")
        elif result.stability:
            sentences.append(f"It stays within ε in {result.stability['robust'].nearby:.0%} of resamples.")
    return " ".join(sentences).replace("$", r"\$")  # captions are typeset, and names are the user's


def _format_setting(pick: Pick, names: tuple[str, ...]) -> str:
    """Give as many of the most influential parameters as fit, or else the row."""
    shown = names[:MAX_NAMED_PARAMETERS]
    values = [f"{format_value(name, 25)} = {format_value(pick.parameters[name], 15, 3)}" for name in shown]
    for count in range(len(values), 0, -1):
        text = ", ".join(values[:count]) + f" and {len(names) - count} more" * (count < len(names))
        if len(text) <= MAX_SETTING_LENGTH:
            return text
    return f"row {pick.rows[0]}"
