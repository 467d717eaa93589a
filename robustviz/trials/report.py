"""Format a recommendation as text, as JSON and as a table to download."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from robustviz.trials._recommend.model import CONFIDENCE
from robustviz.trials._recommend.recommendation import RULES, Pick, Recommendation
from robustviz.trials._recommend.stability import get_default_resamples, measure_stability
from robustviz.trials.table import escape_control_characters

TITLES = {"raw": "Best raw trial", "smoothed": "Smoothed best", "robust": "Robust best"}
SCORE_FIELDS = ("score", "smoothed_score", "worst_case_score", "ball_count")


def as_text(result: Recommendation, verbose: bool = False) -> str:
    """Give one recommendation, how certain it is, what to run again, and how the table was read.

    Parameters
    ----------
    result : Recommendation
    verbose : bool, default: False
        Add all three picks with their stability, the meaning of the radius and the robust pick at others.

    Returns
    -------
    str
        Text without control characters, apart from its line breaks.

    Examples
    --------
    >>> from robustviz import trials
    >>> print(as_text(trials.recommend(trials.read(trials.EXAMPLE))))  # doctest: +ELLIPSIS
    Recommended: learning_rate=...
    """
    lines = [*_iterate_summary(result), *(f"Note: {note}" for note in result.notes)]
    lines += ["", *result.trials.describe().split("\n"), *(_iterate_details(result) if verbose else ())]
    return "\n".join(map(escape_control_characters, lines))


def as_json(result: Recommendation) -> str:
    """Return the content of the verbose report as strict JSON.

    Parameters
    ----------
    result : Recommendation

    Returns
    -------
    str
        A value that JSON lacks, such as infinity or a class, is converted to a string.

    Examples
    --------
    >>> from robustviz import trials
    >>> json.loads(as_json(trials.recommend(trials.read(trials.EXAMPLE))))["raw"]["score"]
    0.99
    """
    trials, stability = result.trials, measure_stability(result)
    incomplete_radii = result.smoothing.incomplete_radii
    content = {
        "source": trials.source,
        "score": trials.score,
        "direction": trials.direction,
        "parameters": [parameter.name for parameter in trials.parameters],
        "scales": {parameter.name: parameter.scale for parameter in trials.parameters},
        "rows_used": len(trials.frame),
        "rows_left_out": dict(trials.left_out),
        "ignored": dict(trials.ignored),
        "replicates": trials.replicates,
        "group": dict(trials.group),
        "distinct_settings": len(result.settings),
        "k": result.k,
        "own_weight": result.own_weight,
        "radius": result.radius,
        "resamples": get_default_resamples(result),
        "reach": [asdict(reach) for reach in result.reach],
        **{rule: _to_dict(getattr(result, rule)) | {"stability": asdict(stability[rule])} for rule in RULES},
        "has_effect": result.has_effect,
        "is_better_than_raw": result.is_better_than_raw,
        "reruns": [_to_dict(pick) for pick in result.reruns],
        "by_radius": [
            {"radius": radius, "robust": pick and _to_dict(pick), "skipped": radius in incomplete_radii}
            for radius, pick in result.by_radius().items()
        ],
        "notes": [*trials.notes, *result.notes],
    }
    return json.dumps(_to_json_value(content), indent=2, allow_nan=False)


def as_frame(result: Recommendation) -> pd.DataFrame:
    """Return one row per pick, with the file, rows, direction and filter that it came from.

    Parameters
    ----------
    result : Recommendation

    Returns
    -------
    pandas.DataFrame
        Save it with `trials.encode_csv`, so that a spreadsheet does not evaluate text as a formula.

    Examples
    --------
    >>> from robustviz import trials
    >>> as_frame(trials.recommend(trials.read(trials.EXAMPLE))).loc[0, ["pick", "file", "direction"]].tolist()
    ['raw', 'example.csv', 'max']
    """
    trials, rows = result.trials, []
    user_columns = {trials.score, *(parameter.name for parameter in trials.parameters)}
    for rule in RULES:
        pick = getattr(result, rule)
        fields = {
            "pick": rule,
            **{name: getattr(pick, name) for name in SCORE_FIELDS[1:]},
            **dict(zip(("interval_low", "interval_high"), pick.interval, strict=True)),
            "k": result.k,
            "radius": result.radius,
            "file": trials.source,
            "row": " ".join(map(str, pick.rows)),
            "direction": trials.direction,
            "filter": ", ".join(f"{column} = {value}" for column, value in trials.group.items()),
            "notes": " ".join(result.notes),
        }
        # The user's columns keep their names, even one called "k" or "file".
        first, *rest = ((name + " (robustviz)" * (name in user_columns), v) for name, v in fields.items())
        rows.append(dict([first, *pick.parameters.items(), (trials.score, pick.score), *rest]))
    return pd.DataFrame(rows, dtype=object)


def _iterate_summary(result: Recommendation) -> Iterator[str]:
    best, raw = result.smoothed, result.raw
    if not result.has_effect:
        yield "No setting is measurably better than another. Run more trials, or repeat them with new seeds."
    yield f"{'Recommended' if result.has_effect else 'Best guess'}: {_format_setting(best)}"
    yield f"  {result.trials.score}: {_format_scores(best)}"
    if best.index == raw.index:
        yield "It is also the best raw trial."
    else:
        verdict = "is" if result.is_better_than_raw else "is not"
        yield f"It {verdict} measurably better than the best raw trial: {_format_setting(raw)}"
        yield f"  {result.trials.score}: {_format_scores(raw)}"
    if reruns := result.reruns:
        yield "To settle it, run these a few more times with new seeds, and add the rows to the table:"
        yield from (f"  {_format_setting(pick)}" for pick in reruns)
    if result.requested_radius is not None or not math.isfinite(best.worst_case_score):
        yield f"If the parameters may drift by radius {result.radius:g}: {_format_setting(result.robust)}"
        worst_cases = (_format_score(pick.worst_case_score) for pick in (result.robust, best))
        yield "  worst case {}, against {}".format(*worst_cases)


def _iterate_details(result: Recommendation) -> Iterator[str]:
    yield ""
    if result.own_weight is None:
        yield f"Smoothing: the mean score of the k = {result.k} nearest settings"
    else:
        yield f"Smoothing: a Gaussian process on ranks, {result.own_weight:.0%} of it a setting's own rank"
    for rule, stability in measure_stability(result).items():
        pick = getattr(result, rule)
        yield from ("", f"{TITLES[rule]}: {_format_setting(pick)}", f"  {_format_scores(pick)}")
        yield f"  worst case {_format_score(pick.worst_case_score)} among the {pick.ball_count:,} in its ball"
        yield (
            f"  resampled {get_default_resamples(result)} times: the same in {stability.same:.0%}, "
            f"within the radius in {stability.nearby:.0%}, mean shift {stability.shift:.2f}"
        )
    yield from ("", f"Radius {result.radius:g} lets one parameter move this far, or several move less:")
    yield from (f"  {reach.name}: {reach}" for reach in result.reach)
    yield from ("", "Robust best by radius:")
    for radius, pick in result.by_radius().items():
        found = pick and f"{_format_setting(pick)}, worst case {_format_score(pick.worst_case_score)}"
        caveat = " (the search stopped early)" if radius in result.smoothing.incomplete_radii else ""
        yield f"  {radius:<6.3g} {found or 'no populated ball'}{caveat}"


def _format_score(score: float) -> str:
    return f"{score:z.6g}" if math.isfinite(score) else "diverged"


def _format_scores(pick: Pick) -> str:
    text = f"measured {_format_score(pick.score)}, smoothed {_format_score(pick.smoothed_score)}"
    if not all(map(math.isfinite, pick.interval)):
        return f"{text}, no interval"
    low, high = map(_format_score, pick.interval)
    return f"{text}, {CONFIDENCE:.0%} interval {low} to {high}"


def _format_setting(pick: Pick) -> str:
    values = ", ".join(f"{name}={value!r}" for name, value in pick.kwargs.items())
    return f"{values} (row {pick.rows[0]})"


def _to_dict(pick: Pick) -> dict[str, Any]:
    return {name: getattr(pick, name) for name in ("parameters", "kwargs", *SCORE_FIELDS, "interval", "rows")}


def _to_json_value(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(value)
