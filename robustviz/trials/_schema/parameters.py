"""Choose the parameters and their scales."""

from collections.abc import Iterator, Mapping

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz._utils.validation import check_choice
from robustviz.trials._schema import names
from robustviz.trials._schema.choices import ChoiceNeeded
from robustviz.trials._schema.column import Column, Role
from robustviz.trials._schema.parsing import MAX_LISTED_COLUMNS, ParsedTable
from robustviz.trials._schema.roles import count_combinations, get_grid_coverage, is_sequence
from robustviz.trials.table import Scale, format_list

# A column whose name, position and values disagree: the reason, and whether it is likelier to be a parameter.
type Conflict = tuple[Column, tuple[str, bool]]

SCALES: dict[str, Scale] = {"linear": "linear", "log": "log", "categorical": "categorical"}
MIN_GRID_COVERAGE = 0.5  # random draws rarely fill this share of a grid without repeating a point
MIN_SORTED_COLUMNS = 5  # fewer names are too often in alphabetical order by chance
MAX_GRID_LEVELS = 12  # a parameter with more distinct values was sampled, not listed
OPTUNA_RANDOM_TRIALS = 10  # its default sampler draws this many at random before it adapts
MIN_RANDOM_DRAWS = 8
# Over a narrower range the two scales differ little, and an adaptive sampler can mimic either.
MIN_LOG_DECADES, MIN_GRID_LOG_DECADES = 1.0, 0.6
MIN_DECADES_BESIDE_ZERO = 2.0


def get_parameter_options(table: ParsedTable) -> list[str]:
    """Return the names of the columns that could be parameters, likeliest first."""
    roles = [role for role in Role if role not in (Role.DICT, Role.CHOSEN)]
    return [column.name for column in table.get_columns(*roles)]


def choose_parameters(table: ParsedTable, score: Column) -> list[Column]:
    """Return the parameters, or raise ChoiceNeeded if any is in doubt."""
    parameters = table.get_columns(Role.PARAMETER)
    conflicts = dict(_find_misplaced_columns(table, score) if parameters and not table.has_marks else ())
    conflicts |= _find_merging_columns(table, parameters)
    if parameters and not conflicts:
        return parameters
    if len(table.columns) == 1:
        raise ValueError(f"{table.source} has no column apart from the score")
    likely = [each.name for each in table if conflicts.get(each, ("", each.role is Role.PARAMETER))[1]]
    problem = f"No column of {table.source} looks like a parameter that varies."
    if reasons := [f"{column.name} {conflicts[column][0]}" for column in table if column in conflicts]:
        problem = f"It is unclear which columns are parameters: {'; '.join(reasons[:3])}."
    raise ChoiceNeeded(problem, "parameters", get_parameter_options(table), likely=likely)


def _find_merging_columns(table: ParsedTable, parameters: list[Column]) -> Iterator[Conflict]:
    """Yield the ignored columns that look like factors of the design and tell repeated settings apart."""
    key = parameters + [each for each in table.get_columns(Role.GROUP, Role.REPLICATE) if each.is_discrete]
    setting_count = count_combinations(key)
    for column in table:
        if column.role in (Role.UNMARKED, Role.AMBIGUOUS):
            is_factor = column.is_discrete
        else:  # a tuner's own metrics and bookkeeping are firm evidence
            is_balanced_metric = column.role is Role.METRIC and column.is_balanced
            is_factor = not table.has_marks and (is_balanced_metric or _is_discrete_bookkeeping(column))
        if is_factor and count_combinations([*key, column]) > setting_count:
            yield column, ("separates rows that would otherwise be one setting", not column.is_blank.any())


def _find_misplaced_columns(table: ParsedTable, score: Column) -> Iterator[Conflict]:
    """Yield the columns of an unmarked table whose position or values contradict their names.

    People write the parameters side by side, and the outcomes after them.
    """
    columns = [column for column in table if column.role is not Role.CONSTANT]
    indices = [index for index, column in enumerate(columns) if column.role is Role.PARAMETER]
    first, last, score_index = indices[0], indices[-1], columns.index(score)
    first_outcome = next(i for i, each in enumerate(columns) if each.role in (Role.CHOSEN, Role.METRIC))
    last_factor = max((index for index in indices if not columns[index].is_continuous), default=-1)
    named = [each.name.lower() for each in columns if each.role in (Role.CHOSEN, Role.PARAMETER, Role.METRIC)]
    is_ordered = len(named) < MIN_SORTED_COLUMNS or named != sorted(named)
    is_grid = get_grid_coverage(columns) >= MIN_GRID_COVERAGE
    for index, column in enumerate(columns):
        if column.role is Role.AMBIGUOUS and not (column.is_continuous and index > first_outcome):
            yield (
                column,
                ("is named like both a parameter and an outcome", column.is_discrete or index < last),
            )
        elif column.role is Role.METRIC or _is_discrete_bookkeeping(column):
            if is_ordered and first < index < last < score_index:
                yield column, ("stands among the parameters but is not named like one", column.is_discrete)
        elif column.role is Role.PARAMETER and column.is_continuous and first < last:
            is_unfamiliar = not column.matches(names.HYPERPARAMETER)
            if is_sequence(np.sort(column.numbers)):
                yield column, ("looks like a run order", False)
            elif is_unfamiliar and is_ordered and first < score_index < index:
                yield column, ("follows the score, like an outcome", False)
            elif is_unfamiliar and is_grid:
                yield column, ("varies freely on a grid, like an outcome", index < last_factor)


def _is_discrete_bookkeeping(column: Column) -> bool:
    is_discrete = column.role is Role.BOOKKEEPING and column.is_discrete
    return is_discrete and not column.matches(names.RUN_TIME, names.RUN_INDEX)


def choose_scales(
    table: ParsedTable, parameters: list[Column], scales: Mapping[str, str]
) -> dict[str, Scale]:
    """Return the scale of each parameter: as given, as recorded, or as its values suggest."""
    if not isinstance(scales, Mapping):
        raise ValueError(f"scales must map parameters to scales, as in {{'lr': 'log'}}; got {scales!r}")
    given = {table.find_column("scales", name).name: scale for name, scale in scales.items()}
    stated, result = table.recorded.get("scales", {}) | given, {}
    for column in parameters:
        name, numbers = column.name, column.numbers
        scale = stated[name] if name in stated else _infer_scale(table, column, given)
        result[name] = check_choice(f"scales[{name!r}]", scale, SCALES)
        is_invalid = column.is_text | np.isinf(numbers) | ((numbers <= 0) & (scale == "log"))
        if scale != "categorical" and is_invalid.any():
            if name in given or "format" in table.recorded:
                invalid = format_list(column.cells[np.unique(column.codes[is_invalid])], 3)
                raise ValueError(f"scales: {name!r} cannot be {scale}, since it holds {invalid}")
            result[name] = "categorical"  # another of the search's spaces lists other values
    if unknown := [name for name in given if name not in result]:
        available = format_list(result, MAX_LISTED_COLUMNS)
        raise ValueError(f"scales: {format_list(unknown)} is not among the parameters ({available})")
    return result


def _infer_scale(table: ParsedTable, column: Column, given: Mapping[str, str]) -> Scale:
    if not column.is_numeric:
        return "categorical"
    draws = None
    if "number" in table.columns and column.name.startswith("params_"):
        draws = column.numbers[table.columns["number"].numbers < OPTUNA_RANDOM_TRIALS]
    scale, seen = infer_scale_from_values(column.numbers, draws), dict[float, str]()
    if len(np.unique(column.numbers)) == len(column.used_codes):
        return scale
    for number, label in zip(column.numbers.tolist(), column.labels, strict=True):
        if number != 0 and seen.setdefault(number, label) != label:  # 1 and 1.0, but not 0 and 0.0
            if column.is_typed or not all(isinstance(cell, str) for cell in column.cells):
                return "categorical"
            problem = f"{column.name} holds {seen[number]} and {label}, which differ if their type matters."
            likely = {**given, column.name: "categorical" if column.is_marked else scale}
            raise ChoiceNeeded(problem, "scales", SCALES, column.name, likely)
    return scale


def infer_scale_from_values(numbers: FloatArray, draws: FloatArray | None = None) -> Scale:
    """Return the scale on which the random `draws` are likeliest, or else `numbers` are spaced most evenly.

    >>> infer_scale_from_values(np.array([32.0, 64, 128])), infer_scale_from_values(np.arange(1.0, 1000))
    ('log', 'linear')
    """
    values = np.unique(numbers[np.isfinite(numbers)])
    positive = values[values > 0]
    if len(positive) < 3 or values[0] < 0:
        return "linear"
    is_grid = len(values) <= MAX_GRID_LEVELS
    low, high = positive[[0, -1]]
    decades = np.log10(high) - np.log10(low)
    if draws is not None and not is_grid and values[0] > 0 and np.isfinite(draws).sum() >= MIN_RANDOM_DRAWS:
        log_odds = np.nansum(np.log((high - low) / (draws * np.log(high / low))))
        return "log" if log_odds > 0 and decades >= MIN_LOG_DECADES else "linear"
    if _measure_unevenness(np.log(positive)) >= _measure_unevenness(positive):
        return "linear"
    if values[0] == 0:
        # In 0, 1e-5, 1e-4, 1e-3, zero has no logarithm, and a linear scale would merge all but the last.
        return "categorical" if is_grid and decades >= MIN_DECADES_BESIDE_ZERO else "linear"
    return "log" if decades >= (MIN_GRID_LOG_DECADES if is_grid else MIN_LOG_DECADES) else "linear"


def _measure_unevenness(ordered: FloatArray) -> float:
    """Return the mean distance of sorted values from an even spacing, as a share of their range."""
    if ordered[-1] == ordered[0]:
        return np.inf
    positions = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    return float(np.abs(positions - np.linspace(0, 1, len(ordered))).mean())
