"""Choose the score column, and whether lower or higher is better."""

import re

import numpy as np
import pandas as pd

from robustviz._utils.validation import check_choice
from robustviz.trials._schema import names
from robustviz.trials._schema.choices import ChoiceNeeded
from robustviz.trials._schema.column import Column, Role
from robustviz.trials._schema.parsing import ParsedTable
from robustviz.trials._schema.roles import is_sequence
from robustviz.trials._schema.rows import describe_states, get_states
from robustviz.trials.table import DIRECTIONS, Direction, format_list

MIN_TREND_Z = 2.0  # standard errors by which a study's scores must drift to suggest its direction
_MEASUREMENT_ROLES = (Role.METRIC, Role.MEASURED, Role.AMBIGUOUS)
_OTHER_ROLES = (Role.OUTCOME, Role.UNMARKED, Role.PARAMETER, Role.BOOKKEEPING, Role.STATE)


def get_score_options(table: ParsedTable) -> list[Column]:
    """Return the columns that could be the score, likeliest first."""
    columns = table.get_columns(*_MEASUREMENT_ROLES, *_OTHER_ROLES)
    return [column for column in columns if column.is_mostly_numeric and not column.is_marked]


def choose_score(table: ParsedTable, name: str | None) -> Column:
    """Return the column to optimise: as given, as recorded, or the only one that the evidence supports."""
    if (name := table.recorded.get("score") if name is None else name) is not None:
        return _remove_empty(table, [table.find_column("score", name)], [])[0]
    keys, *others = table
    is_two_columns = len(others) == 1 and not table.has_marks
    if (
        is_two_columns
        and others[0].normalized_name in ("value", "values")
        and keys.level_count == keys.is_text.sum() == len(keys.codes)
    ):
        raise ValueError(
            f"{table.source} is not a table of trials: it lists one {others[0].name!r} per {keys.name!r}. "
            "A table needs one row per trial and one column per parameter. If this is one, give score."
        )
    options = get_score_options(table)
    measurements = [column for column in options if column.role in _MEASUREMENT_ROLES]
    if likeliest := _remove_empty(table, _find_likeliest_scores(table), measurements):
        rivals = [] if table.recorded else _find_rival_scores(table, likeliest[0])
        if len(likeliest) == 1 and not rivals:
            return likeliest[0]
        likeliest.sort(key=lambda column: column.is_balanced)  # such a column was probably set
        choices = [column.name for column in likeliest + measurements + rivals]
        raise ChoiceNeeded("Several columns could be the score.", "score", choices, likely=choices[0])
    if not options:
        raise ValueError(f"there is no column of numbers to be the score among {format_list(table.columns)}")
    continuous = [each for each in table if each.is_continuous and each in (measurements or options)]
    outcomes = [each.name for each in continuous if not is_sequence(np.sort(each.numbers))]
    choices, likely = [column.name for column in options], outcomes and outcomes[-1]  # they usually come last
    raise ChoiceNeeded("No column is clearly the score.", "score", choices, likely=likely)


def _remove_empty(table: ParsedTable, scores: list[Column], alternatives: list[Column]) -> list[Column]:
    """Return the `scores` that have a finite number. If there are scores but none has one, raise."""
    if (filled := [score for score in scores if np.isfinite(score.numbers).any()]) or not scores:
        return filled
    cells = [cell for cell in scores[0].cells if str(cell) not in ("", "<NA>")]
    content = f"has no finite numbers, only {format_list(cells, 3)}" if cells else "is empty"
    problem = f"The score {format_list([scores[0].name])} {content}{describe_states(get_states(table))}."
    if choices := [column.name for column in alternatives]:
        raise ChoiceNeeded(problem, "score", choices, likely=choices[0])
    raise ValueError(problem)


def _find_likeliest_scores(table: ParsedTable) -> list[Column]:
    """Return the tuner's objectives, or else the metrics on validation data, test data or training data."""
    if "directions" in table.recorded:
        return [table.columns[name] for name in table.recorded["directions"]]
    metrics, unclear = table.get_columns(Role.METRIC), table.get_columns(Role.MEASURED, Role.AMBIGUOUS)
    if not metrics and len(unclear) == 1:
        return unclear if unclear[0].matches(names.GENERIC_VALUE) or unclear[0].role is Role.MEASURED else []
    held_out = [column for column in metrics if not column.matches(names.TRAINING)]
    if validation := [column for column in held_out if column.matches(names.VALIDATION)]:
        # As in Keras, loss beside val_loss is the training loss.
        unqualified = {names.VALIDATION.sub("_", each.normalized_name).strip("_") for each in validation}
        held_out = [each for each in held_out if each.normalized_name not in unqualified]
        held_out = [each for each in held_out if each in validation or not each.matches(names.TEST)]
    return [column for column in metrics if column.matches(names.OBJECTIVE)] or held_out or metrics


def _find_rival_scores(table: ParsedTable, score: Column) -> list[Column]:
    """Return the unfamiliar measurements that may be the real score, if `score` is only a fallback."""
    if table.has_marks and score.matches(names.OBJECTIVE):
        return []
    unclear = [column for column in table.get_columns(Role.MEASURED, Role.AMBIGUOUS) if column is not score]
    if not score.matches(names.FALLBACK_SCORE):
        return [column for column in unclear if column.matches(names.OBJECTIVE)]
    later = list(table)[list(table).index(score) + 1 :]
    unclear += [each for each in later if each.role in (Role.UNMARKED, Role.PARAMETER) and not each.is_marked]
    return [column for column in unclear if column.is_continuous]


def choose_direction(table: ParsedTable, score: Column, direction: str | None) -> Direction:
    """Return the direction: as given, as the table states, or as the score's name unambiguously implies."""
    stated = table.recorded.get("directions", {table.recorded.get("score"): table.recorded.get("direction")})
    if (direction := stated.get(score.name) if direction is None else direction) is not None:
        return check_choice("direction", direction, DIRECTIONS)
    columns, name = {column.normalized_name: column for column in table}, score.normalized_name
    if "direction" in columns and score.matches(names.OBJECTIVE):
        words = {
            re.sub(r"^studydirection\.|imi[sz]e$", "", str(c).lower()) for c in columns["direction"].cells
        }
        if words in ({"min"}, {"max"}):
            return DIRECTIONS[words.pop()]
    if name == "mean_test_score" or (name.startswith("mean_test_") and "rank" + name[4:] in columns):
        return "max"  # every scikit-learn scorer is maximised
    finite = score.numbers[np.isfinite(score.numbers)]
    likely, is_firm = names.infer_direction(score.name, bool(finite.max() <= 0 and finite.min() < 0))
    if likely and is_firm:
        return likely
    if not likely and "number" in columns and score.matches(names.OBJECTIVE):
        # Optuna does not export the direction, but its samplers improve the score over time.
        pairs = pd.DataFrame({"number": columns["number"].numbers, "score": score.numbers})
        z_score = pairs.corr("spearman").to_numpy()[0, 1] * np.sqrt(len(finite))
        likely = "max" if z_score > MIN_TREND_Z else "min" if z_score < -MIN_TREND_Z else None
    problem = f"The table does not say whether a lower or a higher {score.name} is better."
    raise ChoiceNeeded(problem, "direction", ("min", "max"), likely=likely)
