"""Convert a tuner's own objects to a DataFrame that records its reading. No tuner is imported."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from robustviz.trials._values import to_object_array
from robustviz.trials.table import READING_COLUMN

_SCIPY_SCALES = {"loguniform": "log", "reciprocal": "log", "uniform": "linear", "randint": "linear"}


def convert_tuner_result(result: Any) -> pd.DataFrame | None:
    """Convert an Optuna study, a scikit-learn search or its `cv_results_`. Return None for anything else."""
    if hasattr(result, "get_trials") and hasattr(result, "directions"):
        return _convert_study(result)
    if hasattr(result, "cv_results_"):
        # A halving search keeps only its last round, often one candidate, in cv_results_.
        return _convert_cv_results(getattr(result, "all_cv_results_", result.cv_results_), result)
    if hasattr(result, "param_grid") or hasattr(result, "param_distributions"):
        raise ValueError(f"the {type(result).__name__} has no cv_results_; call its fit method first")
    if isinstance(result, Mapping) and "params" in result:
        return _convert_cv_results(result, None)
    return None


def _convert_study(study: Any) -> pd.DataFrame:
    count = len(study.directions)
    objectives = study.metric_names or (["value"] if count == 1 else [f"values_{i}" for i in range(count)])
    directions = {name: each.name.lower() for name, each in zip(objectives, study.directions, strict=True)}
    rows, scales = {}, dict[str, str]()
    for trial in study.get_trials(deepcopy=False):
        rows[trial.number] = dict(zip(objectives, trial.values or [pd.NA] * count, strict=True))
        rows[trial.number] |= _add_prefix("params_", trial.params) | {"state": trial.state.name}
        rows[trial.number] |= _add_prefix("user_attrs_", trial.user_attrs)
        for name, each in _add_prefix("params_", trial.distributions).items():
            scale = "categorical" if hasattr(each, "choices") else "log" if each.log else "linear"
            # If a distribution changed during the study, the alphabetically first scale fits all its values.
            scales[name] = min(scale, scales.get(name, scale))
    return _create_frame(rows, "Optuna study", directions=directions, scales=scales)


def _convert_cv_results(results: Mapping[str, Any], search: Any) -> pd.DataFrame:
    outcomes = [name for name in results if not name.startswith("param")]
    rows = {
        index: _add_prefix("param_", setting) | {name: results[name][index] for name in outcomes}
        for index, setting in enumerate(results["params"])
    }
    directions = {name: "max" for name in results if name.startswith("mean_test_")}
    score = refit if (refit := f"mean_test_{getattr(search, 'refit', '')}") in directions else None
    spaces = getattr(search, "param_distributions", [])
    scales = {
        f"param_{name}": scale
        for space in ([spaces] if isinstance(spaces, Mapping) else spaces)
        for name, values in space.items()
        if (scale := _SCIPY_SCALES.get(getattr(getattr(values, "dist", None), "name", "")))
    }
    source = "cv_results_" if search is None else type(search).__name__
    return _create_frame(rows, source, score=score, directions=directions, scales=scales)


def _add_prefix(prefix: str, entries: Mapping[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in entries.items()}


def _create_frame(rows: dict[int, dict[str, Any]], source: str, **reading: Any) -> pd.DataFrame:
    names = dict.fromkeys(name for row in rows.values() for name in row)
    columns = {name: to_object_array(row.get(name, pd.NA) for row in rows.values()) for name in names}
    # As objects, or pandas would convert None among strings to NaN.
    frame = pd.DataFrame(columns | {READING_COLUMN: [reading] * len(rows)}, list(rows), dtype=object)
    frame.attrs["source"] = source
    return frame
