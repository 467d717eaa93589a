"""Assign each column a role, from the tuner's format, the column's name and the shape of the design."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

import numpy as np
import pandas as pd

from robustviz.trials._schema import names
from robustviz.trials._schema.column import Column, Mask, Role

# Below these row counts, a pattern in the values is too likely to be a coincidence.
MIN_ROWS_FOR_SHAPE = 6  # a complete grid, or a permutation of 1..n
MIN_ROWS_FOR_COUNTER = 11  # consecutive integers, or a distinct name in each row of an id column
MIN_ROWS_FOR_LABEL = 21  # distinct text in each row of a column with any name
MAX_INSPECTED_CELLS = 50  # of a column that may list metrics
FLOAT_WIDTHS = {4, 8, 16, 32, 64}  # the values of "precision" as a parameter
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}|(\d+ days?,? )?\d+:\d\d:\d\d")


def assign_roles(columns: list[Column], has_marks: bool) -> None:
    """Set the role of each column that does not hold dicts."""
    is_from_ax = {"trial_index", "arm_name"} <= {column.normalized_name for column in columns}
    stem_counts = Counter(names.SPLIT_WORD.sub("*", column.normalized_name) for column in columns)
    for column in (column for column in columns if column.role is not Role.DICT):
        role = _get_named_role(column, has_marks)
        is_unknown = role in (Role.PARAMETER, Role.AMBIGUOUS, Role.UNMARKED) and not column.is_marked
        stem = names.SPLIT_WORD.sub("*", column.normalized_name)
        if is_from_ax and column.matches(names.AX_BOOKKEEPING):
            role = Role.BOOKKEEPING
        elif is_unknown and "*" in stem and stem_counts[stem] > 1 and column.is_continuous:
            # One quantity measured on several splits, such as train_bal and val_bal, is a metric.
            role = role if column.matches(names.HYPERPARAMETER) else Role.METRIC
        elif not has_marks and column.is_numeric and column.is_balanced:  # an SVM's cost, or runs 1 to 3
            is_factor = role is Role.AMBIGUOUS or column.matches(names.PARAMETER_IF_BALANCED)
            role = (
                Role.PARAMETER if is_factor else Role.REPLICATE if column.matches(names.RUN_INDEX) else role
            )
        column.role = role
    if has_marks:
        return
    varied = [column for column in columns if column.level_count > 1]
    parameters = [column for column in varied if column.role is Role.PARAMETER]
    for column in filter(_is_counter, parameters if len(parameters) > 1 else ()):
        column.role = Role.BOOKKEEPING
    if get_grid_coverage(columns) == 1:
        unknown = [column for column in varied if column.role in (Role.PARAMETER, Role.AMBIGUOUS)]
        # Before an axis of the grid, a continuous column may be a random draw that completes it by chance.
        for column in takewhile(lambda column: column.is_continuous, reversed(unknown)):
            column.role = Role.MEASURED


def get_grid_coverage(columns: list[Column]) -> float:
    """Return the share of the discrete columns' grid that the rows cover, or 0 if a grid point repeats."""
    axes = [column for column in columns if column.role is Role.PARAMETER and not column.is_continuous]
    if not any(axis.level_count > 1 and axis.is_discrete for axis in axes):
        return 0
    axes += [column for column in columns if column.role in (Role.REPLICATE, Role.GROUP)]
    if (row_count := len(axes[0].codes)) < MIN_ROWS_FOR_SHAPE or count_combinations(axes) < row_count:
        return 0
    return row_count / math.prod(axis.level_count for axis in axes)


def count_combinations(columns: Iterable[Column]) -> int:
    """Return the number of distinct rows in `columns`."""
    keys = np.zeros(1, np.intp)
    for column in columns:
        keys = pd.factorize(keys * len(column.cells) + column.codes)[0]
        if keys[-1] + 1 == len(keys):  # every row is distinct already
            break
    return int(keys.max()) + 1


def is_sequence(numbers: np.ndarray, min_length: int = MIN_ROWS_FOR_SHAPE) -> bool:
    """Return whether `numbers` count up from 0 or 1."""
    offsets = numbers - np.arange(len(numbers))
    return len(numbers) >= min_length and bool((offsets == 0).all() or (offsets == 1).all())


def find_failures(column: Column) -> Mask | None:
    """Return the rows that a flag, error message or exit code marks as failed, or None for other columns."""
    if column.matches(names.EXIT_CODE) and column.is_numeric:
        return np.nan_to_num(column.numbers) != 0
    if not column.matches(names.FAILURE_FLAG, names.SUCCESS_FLAG):
        return None
    labels = pd.Index(column.labels).str.lower()
    is_true, is_false = labels.isin(["true", "1", "1.0", "yes"]), labels.isin(["false", "0", "0.0", "no"])
    is_flag = (is_true | is_false | column.is_blank).all()
    if column.matches(names.SUCCESS_FLAG):
        return is_false if is_flag else None
    is_message = (
        column.normalized_name.endswith("error") and column.is_blank.any() and np.isnan(column.numbers).all()
    )
    return ~(is_false | column.is_blank) if is_flag or is_message else None


def _get_named_role(column: Column, has_marks: bool) -> Role:
    prefix = names.PARAMETER_PREFIX.match(column.name) if column.is_marked else None
    name, row_count = names.normalize_name(column.name[prefix.end() if prefix else 0 :]), len(column.codes)
    is_unique_text = len(column.cells) == row_count and not column.is_mostly_numeric
    is_identifier = is_unique_text and names.IDENTIFIER.search(name)
    if names.DATA_SET.search(name.removeprefix("tags_")):
        return Role.GROUP
    if names.USER_ATTRIBUTE.search(name):
        return Role.OUTCOME
    if names.REPLICATE.search(name):
        return Role.REPLICATE
    if column.is_marked:
        return Role.BOOKKEEPING if is_identifier and row_count >= MIN_ROWS_FOR_COUNTER else Role.PARAMETER
    if column.matches(names.STATE) or find_failures(column) is not None:
        return Role.STATE
    is_experiment = column.matches(names.EXPERIMENT) and column.is_discrete
    if is_experiment or name == names.HALVING_RESOURCES or _lists_metrics(column):
        return Role.GROUP
    if column.matches(names.MODEL_ID) and column.is_discrete:
        return Role.PARAMETER
    if column.name.startswith(("_", "#")) or column.matches(names.BOOKKEEPING, names.RUN_TIME):
        return Role.BOOKKEEPING
    if column.matches(names.FOLD_DETAIL):
        return Role.OUTCOME
    can_be_score = column.is_mostly_numeric or not column.is_text.any()  # an empty val_loss is still a metric
    can_be_score &= not (name == "precision" and set(column.cell_numbers) <= FLOAT_WIDTHS)
    is_held_out = (names.VALIDATION.match(name) or names.TEST.match(name)) and column.is_continuous
    if can_be_score and (names.is_metric(name) or (is_held_out and not column.matches(names.HYPERPARAMETER))):
        return Role.OUTCOME if column.matches(names.DISPERSION) else Role.METRIC
    if can_be_score and column.matches(names.OBJECTIVE) and has_marks:
        return Role.METRIC
    if column.matches(names.OUTCOME) or names.LOGGED_PREFIX.match(column.name):
        return Role.OUTCOME
    if can_be_score and names.may_be_metric(name):
        return Role.AMBIGUOUS
    if has_marks:
        return Role.UNMARKED
    text = str(column.cells[column.is_text_cell][0]) if column.is_text.any() else ""
    is_label = is_identifier or (is_unique_text and row_count >= MIN_ROWS_FOR_LABEL)
    is_bookkeeping = (is_label and not text.startswith(("[", "(", "{"))) or _DATE.match(text)
    return Role.BOOKKEEPING if is_bookkeeping else Role.PARAMETER


def _lists_metrics(column: Column) -> bool:
    """Return whether the cells name metrics or data splits, as in a table with one measurement per row."""
    cells = column.cells[:MAX_INSPECTED_CELLS] if column.matches(names.METRIC_KEY) else ()
    labels = (names.normalize_name(str(cell)) for cell in cells)
    return any(names.is_metric(label) or names.SPLIT_WORD.fullmatch(label) for label in labels)


def _is_counter(column: Column) -> bool:
    """Return whether the column is a row number or a ranking."""
    is_ranking = column.normalized_name == "rank" and 1 in column.numbers and column.is_continuous
    return is_ranking or is_sequence(column.numbers, MIN_ROWS_FOR_COUNTER)
