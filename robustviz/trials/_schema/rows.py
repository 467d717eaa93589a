"""Keep the rows that are finished trials. Each function leaves out the others, with the reason."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from robustviz._utils.validation import to_list
from robustviz.trials._schema import names
from robustviz.trials._schema.choices import ChoiceNeeded
from robustviz.trials._schema.column import Column, Role
from robustviz.trials._schema.parsing import ParsedTable
from robustviz.trials._schema.roles import find_failures
from robustviz.trials._values import to_object_array
from robustviz.trials.table import format_list

MAX_FOOTER_ROWS = 8
MAX_LISTED_STATES = 10  # further states share one entry of `left_out`
_SUMMARY_LABEL = re.compile(
    r"(?i)(grand )?(total|sum|count|mean|average|avg|median|best|worst|min(imum)?|max(imum)?|sem|variance"
    r"|(st|std|standard)\.? ?dev(iation)?|std|sd)s?[.:]?( ?(±|\+/-).*)?"
)
# What a run that finished without a finite score leaves in its cell. Other text, such as "running" or
# "n/a", says that the run did not finish.
_DIVERGED_SCORE = re.compile(r"(?i)\b(nan|inf(inity)?|null)\b|^None$|∞|diverg|overflow|#num|#div")


def drop_footer(table: ParsedTable, parameters: list[Column]) -> None:
    """Leave out closing Total, Mean or Std rows, but not a trial whose pooling method is "mean"."""
    filled = [column for column in table if not column.is_blank.all()]
    first, is_footer = filled[0], np.zeros(len(table.row_numbers), bool)
    blanks = np.array([column.is_blank for column in parameters if not column.is_blank.all()])
    for row in range(2, len(is_footer))[: -MAX_FOOTER_ROWS - 1 : -1]:
        code = first.codes[row]
        if _SUMMARY_LABEL.fullmatch(str(first.cells[code])) and (first.codes == code).sum() == 1:
            has_blank = any(column.is_blank[row] for column in filled)
            is_footer[row] = first.is_mostly_numeric or has_blank or first.role is Role.BOOKKEEPING
        elif len(blanks) > 1 and blanks[:, row].all():
            # An unlabelled footer, unless the rows above show that all parameters can be None.
            has_value = ~blanks.all(axis=0)
            is_footer[row] = has_value[:-MAX_FOOTER_ROWS].all() and not blanks[:, has_value].any(axis=1).all()
        else:
            break
    table.drop_rows(is_footer, "a summary of other rows")
    for column in table if is_footer.any() else ():  # a mean of 4.5 must not make floats of its column
        column.set_cells(column.cells[column.codes])


def keep_where(table: ParsedTable, where: Mapping[str, object]) -> None:
    """Keep the rows that have these values."""
    if not isinstance(where, Mapping):
        raise ValueError(f"where must map columns to values, as in {{'dataset': 'iris'}}; got {where!r}")
    for name, value in where.items():
        column, target = table.find_column("where", name), Column("", to_object_array([value]))
        labels = column.labels
        is_match = (labels == target.labels) | (labels == str(value))
        is_match = is_match if is_match.any() else column.numbers == target.numbers
        if not is_match.any():
            raise ChoiceNeeded(f"No row has {column.name} = {value}.", "where", labels, column.name)
        table.group[column.name] = labels[is_match][0]
        table.drop_rows(~is_match, f"another {column.name}")


def get_states(table: ParsedTable) -> pd.Series:
    """Return the state by row number: as written, or FAILED where a flag or an exit code says so."""
    states = pd.Series("COMPLETE", table.row_numbers, object)
    failures = {column: find_failures(column) for column in table.get_columns(Role.STATE)}
    written = [column for column, is_failed in failures.items() if is_failed is None]
    if written and not written[0].is_blank.all():
        states = pd.Series(written[0].labels, table.row_numbers).map(functools.cache(_normalize_state))
    for is_failed in failures.values():
        states = states if is_failed is None else states.mask(is_failed, "FAILED")
    return states


def is_finished(state: str) -> bool:
    """Return whether a trial in `state` ran to its end."""
    return bool(names.FINISHED_STATE.search(state.lower()))


def describe_states(states: pd.Series) -> str:
    """Return a clause that counts the trials in each state if none has finished, or else ""."""
    if any(map(is_finished, counts := Counter(states))):
        return ""
    if len(counts) == 1:
        return f": all {len(states):,} trials have state {format_list(counts)}"
    return ": the states are " + format_list(f"{state} ({count:,})" for state, count in counts.items())


def keep_states(table: ParsedTable, states: pd.Series, requested: Sequence[str] | None) -> None:
    """Keep the rows whose entry in `states` is `requested`, by default the finished ones."""
    if requested and not table.get_columns(Role.STATE):
        raise ValueError("states: the table has no State or Status column")
    present = dict.fromkeys(states)
    finished = filter(is_finished, present)
    if not (kept := list(finished if requested is None else map(_normalize_state, to_list(requested)))):
        raise ChoiceNeeded(f"No trial is marked as finished{describe_states(states)}.", "states", present)
    if unknown := [state for state in kept if state not in present]:
        raise ChoiceNeeded(f"No row has the state {format_list(unknown)}.", "states", present)
    for state in [state for state in present if state not in kept][:MAX_LISTED_STATES]:
        table.drop_rows(states[table.row_numbers].to_numpy() == state, f"state {state}")
    table.drop_rows(~states[table.row_numbers].isin(kept).to_numpy(), "another state")


def get_step_columns(table: ParsedTable) -> list[Column]:
    """Return the columns that count the epochs or steps of a run."""
    return [column for column in table.get_columns(Role.BOOKKEEPING) if column.matches(names.PROGRESS)]


def keep_last_steps(table: ParsedTable, score: Column, parameters: list[Column]) -> None:
    """In a log with a row per epoch or step, keep the last row of each run."""
    run_columns = parameters + table.get_columns(Role.REPLICATE, Role.GROUP)
    for column in get_step_columns(table) if run_columns else ():
        steps, keys = pd.Series(column.numbers), [each.codes for each in run_columns]
        # Logs start at the same step. Trial numbers do not, nor do repeats that record where they stopped.
        if steps.dropna().is_unique or (steps.groupby(keys).min().dropna() == steps.min()).mean() <= 0.5:
            continue
        is_nan = np.array([isinstance(cell, str) and cell.lower() == "nan" for cell in score.cells])
        is_blank = score.is_blank & ~is_nan[score.codes]
        last_scored = steps.where(~is_blank).groupby(keys).transform("max")
        if (is_blank & (steps < last_scored)).any():  # the score is not logged at every step
            steps = steps.where(~is_blank | last_scored.isna())
        is_last = (steps == steps.groupby(keys).transform("max")) | np.isnan(column.numbers)
        table.drop_rows(~is_last.to_numpy(), f"not the last {column.name} of its run")


def drop_unscored(
    table: ParsedTable, score: Column, parameters: list[Column], blank_scores: str | None
) -> None:
    """Leave out the runs that have no score because they did not finish. Diverged runs stay."""
    is_empty, is_unfinished = np.zeros((2, len(score.codes)), bool)
    for row in np.flatnonzero(np.isnan(score.numbers)):
        cell = score.cells.item(score.codes[row])
        is_empty[row] = (
            cell in ("", "None", "null") if isinstance(cell, str) else cell is None or cell is pd.NA
        )
        is_unfinished[row] = not (is_empty[row] or _DIVERGED_SCORE.search(str(cell)))
    has_no_parameters = np.logical_and.reduce([column.is_blank for column in parameters])
    is_unfinished |= is_empty & (has_no_parameters | (blank_scores == "skip"))
    unclear_rows = table.row_numbers[is_empty & ~is_unfinished]
    table.drop_rows(is_unfinished, "no score")
    if not np.isfinite(score.numbers).any():
        table.drop_rows(~np.isfinite(score.numbers), "no finite score")  # raises, as no row is left
    # scikit-learn exports only finished runs, and pandas writes their NaN as a blank.
    are_finished = table.get_columns(Role.STATE) or score.name.startswith("mean_test_")
    if len(unclear_rows) and blank_scores is None and not are_finished:
        problem = f"{score.name} is blank in row {format_list(unclear_rows)}. Such a run may have diverged"
        raise ChoiceNeeded(
            f"{problem}, or not finished.", "blank_scores", ("diverged", "skip"), likely="diverged"
        )


def _normalize_state(state: object) -> str:
    """Convert TrialState.COMPLETE or "complete." to COMPLETE."""
    return re.sub(r"^\w+\.(?=[A-Z])|[.!]$", "", unicodedata.normalize("NFKC", str(state))).upper()
