"""Convert a table to trials: choose the score, its direction, the rows and the parameters."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from robustviz._utils.validation import check_choice, to_list
from robustviz.trials._io.files import load
from robustviz.trials._io.tuners import convert_tuner_result
from robustviz.trials._schema import names, rows
from robustviz.trials._schema.choices import ChoiceNeeded
from robustviz.trials._schema.column import Column, Role
from robustviz.trials._schema.parameters import choose_parameters, choose_scales, get_parameter_options
from robustviz.trials._schema.parsing import ParsedTable
from robustviz.trials._schema.score import choose_direction, choose_score, get_score_options
from robustviz.trials.table import Direction, Parameter, Scale, Trials, format_list


@dataclass(frozen=True)
class Candidates:
    """The values that the arguments of `read` can take for one table, likeliest first."""

    scores: tuple[str, ...]
    parameters: tuple[str, ...]
    states: tuple[str, ...]
    groups: Mapping[str, tuple[str, ...]]  # column -> the data sets in it
    finished_states: tuple[str, ...]  # the default of `states`


def read(
    path_or_frame: Any,
    score: str | None = None,
    direction: str | None = None,
    parameters: Sequence[str] | None = None,
    *,
    scales: Mapping[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    pool: bool = False,
    states: Sequence[str] | None = None,
    blank_scores: str | None = None,
    case: str | None = None,
    bare_numbers: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    source: str | None = None,
) -> Trials:
    """Read the trials of a tuning study. Print the result to see how they were read.

    An omitted argument is inferred where the evidence is firm: the tuner's own format, an unambiguous name,
    or the shape of the design. Otherwise `ChoiceNeeded` is raised, with the likely reading.

    Parameters
    ----------
    path_or_frame : path, binary file, DataFrame, Optuna study, fitted scikit-learn search or `cv_results_`
    score : str, optional
        The column to optimise.
    direction : {"min", "max", "minimize", "maximize"}, optional
    parameters : sequence of str, optional
        The columns that were tuned.
    scales : mapping, optional
        "linear", "log" or "categorical" for any parameter.
    where : mapping, optional
        Keep only the rows that have these values.
    pool : bool, default: False
        Treat the rows of several data sets as one table.
    states : sequence of str, default: the finished states
    blank_scores : {"diverged", "skip"}, optional
        Whether a run with an empty score counts as the worst outcome, or is left out.
    case : {"ignore", "match"}, optional
        Whether "Adam" and "adam" are one category or two.
    bare_numbers : {"percent", "fraction"}, optional
        The unit of a number without a percent sign in a column of percentages.
    decimal : {".", ","}, optional
    sheet : str, optional
        The sheet of a workbook.
    source : str, default: the file's name
        The name to show.

    Returns
    -------
    Trials

    Examples
    --------
    >>> read(pd.DataFrame({"lr": [0.001, 0.01, 0.1], "loss": [0.4, 0.2, float("inf")]}))
    table: 3 of 3 rows used, 3 distinct settings
    Score: loss (lower is better)
    Parameters: lr (log)
    Diverged, so counted as the worst: row 2
    Note: the table does not mark its parameters, so check that none of these is an outcome
    """
    _check_option("blank_scores", blank_scores, "diverged", "skip")
    _check_option("case", case, "ignore", "match")
    _check_option("bare_numbers", bare_numbers, "percent", "fraction")
    table = _open_table(path_or_frame, decimal, sheet, source)
    score_column = choose_score(table, score)
    named = _find_named_parameters(table, parameters, score_column)
    direction = choose_direction(table, score_column, direction)
    for column in table:
        column.role = Role.CHOSEN if column is score_column or column in named else column.role
        if case == "ignore":  # before any rows are compared
            column.resolve_case(case)

    likely = named or table.get_columns(Role.PARAMETER)
    unreadable = [number for column in likely for number in table.unreadable.get(column.name, ())]
    table.drop_rows(np.isin(table.row_numbers, unreadable), "a dict that cannot be read")
    if not table.recorded:
        rows.drop_footer(table, likely)
    row_states = rows.get_states(table)
    rows.keep_where(table, where or {})
    rows.keep_states(table, row_states, states)
    rows.keep_last_steps(table, score_column, likely)
    rows.drop_unscored(table, score_column, likely, blank_scores)
    for column in table:
        if column.level_count == 1 and column.role not in (Role.STATE, Role.CHOSEN):
            column.role = Role.CONSTANT

    if not pool:
        _check_single_group(table, where or {})
    tuned = named or choose_parameters(table, score_column)
    for column in (score_column, *tuned):
        column.resolve_percentages(bare_numbers)
    for column in tuned:
        column.resolve_case(case)
    return _create_trials(table, score_column, direction, choose_scales(table, tuned, scales or {}))


def candidates(path_or_frame: Any, *, decimal: str | None = None, sheet: str | None = None) -> Candidates:
    """List what `read` can be told to use, even while it still needs a choice.

    Parameters
    ----------
    path_or_frame, decimal, sheet
        As for `read`.

    Returns
    -------
    Candidates

    Examples
    --------
    >>> candidates(pd.DataFrame({"lr": [0.1, 0.2], "auc": [0.7, 0.8], "latency": [9, 5]})).scores
    ('auc', 'latency', 'lr')
    """
    table = _open_table(path_or_frame, decimal or ".", sheet, None)
    states = tuple(dict.fromkeys(rows.get_states(table))) if table.get_columns(Role.STATE) else ()
    groups = [column for column in table.get_columns(Role.GROUP) if column.level_count > 1]
    return Candidates(
        scores=tuple(column.name for column in get_score_options(table)),
        parameters=tuple(get_parameter_options(table)),
        states=states,
        groups={column.name: tuple(dict.fromkeys(column.labels)) for column in groups},
        finished_states=tuple(filter(rows.is_finished, states)),
    )


def _check_option(name: str, value: str | None, *options: str) -> None:
    if value is not None:
        check_choice(name, value, dict.fromkeys(options))


def _open_table(data: Any, decimal: str | None, sheet: str | None, source: str | None) -> ParsedTable:
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ','; got {decimal!r}")
    frame = data if isinstance(data, pd.DataFrame) else convert_tuner_result(data)
    frame = load(data, sheet=sheet) if frame is None else frame
    return ParsedTable(frame, source or str(frame.attrs.get("source", "table")), decimal)


def _find_named_parameters(
    table: ParsedTable, parameters: Sequence[str] | None, score: Column
) -> list[Column]:
    """Return the parameters that the caller or a saved search names, or [] to infer them."""
    if parameters is None:
        saved = table.recorded["scales"] if "format" in table.recorded else ()
        return [table.columns[name] for name in saved if name in table.columns and name != score.name]
    named = list(dict.fromkeys(table.find_column("parameters", name) for name in to_list(parameters)))
    if not named or score in named:
        raise ValueError(f"parameters must name at least one column, and not the score, {score.name!r}")
    return named


def _check_single_group(table: ParsedTable, where: Mapping[str, object]) -> None:
    """Raise ChoiceNeeded if the rows come from several data sets."""
    for column in table.get_columns(Role.GROUP):
        name, counts = column.name, Counter(column.labels)
        # The last round of a halving search with several candidates, or else the validation split.
        likely = [each for each in reversed(counts) if name == names.HALVING_RESOURCES and counts[each] > 1]
        likely += [each for each in counts if names.VALIDATION.search(names.normalize_name(each))]
        problem = f"The rows differ in {name}, so pool them only if their scores are comparable."
        raise ChoiceNeeded(problem, "where", counts, name, likely and {**where, name: likely[0]})


def _create_trials(
    table: ParsedTable, score: Column, direction: Direction, scales: dict[str, Scale]
) -> Trials:
    index, parameters = pd.Index(table.row_numbers), [table.columns[name] for name in scales]
    replicates = [column for column in table.get_columns(Role.REPLICATE) if column.name not in scales]
    fixed = [each for each in table.get_columns(Role.CONSTANT, Role.REPLICATE, Role.GROUP) if each.is_marked]
    numeric = {name for name, scale in scales.items() if scale != "categorical"} | {score.name}
    data = {c.name: c.numbers if c.name in numeric else c.labels for c in (*parameters, *replicates, score)}
    original_values = {
        column.name: pd.Series(column.values, index, object)
        for column in parameters + fixed + replicates
        # Floats are in the frame already, which saves time and memory in a wide table.
        if column.name not in numeric or column.cells.dtype != float or column.number_type is int
    }
    return Trials(
        frame=pd.DataFrame(data, index),
        score=score.name,
        direction=direction,
        parameters=tuple(Parameter(name, scale) for name, scale in scales.items()),
        source=table.source,
        left_out=table.left_out,
        ignored={c.name: c.role.value for c in table if c.name not in data and c.name not in table.group},
        replicates=tuple(column.name for column in replicates),
        group=table.group,
        notes=tuple(_iterate_notes(table, parameters, score)),
        original_values=original_values,
        argument_paths={column.name: column.path for column in parameters + fixed if column.path},
    )


def _iterate_notes(table: ParsedTable, parameters: list[Column], score: Column) -> Iterator[str]:
    for column in table.get_columns(Role.GROUP):
        yield f"rows from {column.level_count} values of {column.name} are pooled"
    if "state FAIL" in table.left_out:
        yield "Optuna gives state FAIL to a trial that returns NaN; add it to states to count it as diverged"
    if parameters[0].role is not Role.CHOSEN and not table.has_marks:
        yield "the table does not mark its parameters, so check that none of these is an outcome"
    if score.decimal == ",":
        yield "a comma marks decimals"
    for column in parameters:
        if column.is_mostly_numeric and column.is_text.any() and not column.is_typed:
            texts = format_list(column.cells[np.unique(column.codes[column.is_text])], 3)
            yield f"{column.name} is categorical because it holds {texts} among its numbers"
    for column in rows.get_step_columns(table):
        if column.level_count < len(table.row_numbers):
            yield f"trials stopped at different values of {column.name}; where can pick one"
