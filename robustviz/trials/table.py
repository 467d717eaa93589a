"""A table of trials, together with how it was read."""

import copy
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from robustviz._utils import spreadsheet
from robustviz._utils.files import write_atomically
from robustviz._utils.spreadsheet import encode_csv as encode_csv
from robustviz.trials._values import BLANK_LABEL, format_labels, holds_only_text, is_missing, to_object_array

type Scale = Literal["linear", "log", "categorical"]
type Direction = Literal["min", "max"]

EXAMPLE = Path(__file__).with_name("example.csv")  # 250 runs of a small neural network
DIRECTIONS: dict[str, Direction] = {"min": "min", "max": "max", "minimize": "min", "maximize": "max"}
DIRECTION_LABELS = {"min": "lower is better", "max": "higher is better"}
SAVED_COLUMNS = STATE_COLUMN, ERROR_COLUMN, READING_COLUMN = "trial_state", "trial_error", "robustviz_reading"
SAVED_FORMAT = 2  # format 1 recorded no version, and wrote integers as floats
MAX_ITEM_LENGTH = 80  # characters of one item in a message


@dataclass(frozen=True)
class Parameter:
    """A tuned column, and the scale on which distances between its values are measured."""

    name: str
    scale: Scale


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """The finished runs of a tuning study. Printing it shows how the table was read.

    Attributes
    ----------
    frame : DataFrame
        One column per parameter and replicate, and the score. Numeric parameters are floats, NaN where
        blank. Categorical ones are labels, "None" where blank. A score that is not finite marks a diverged
        run. The index is the row number in the spreadsheet or DataFrame, or Optuna's trial number.
    score : str
    direction : {"min", "max"}
    parameters : tuple of Parameter
    source : str
    left_out : mapping
        The row numbers that are not in `frame`, by reason.
    ignored : mapping
        The reason for each column that is not in `frame`.
    replicates : tuple of str
        The seed and fold columns.
    group : mapping
        The value of each column by which the rows were filtered.
    notes : tuple of str
    original_values : mapping of str to Series
        The user's values, indexed like `frame`, for the columns where `frame` does not hold them.
    argument_paths : mapping of str to tuple of str
        A column's key in `get_kwargs`, followed by its keys in any nested dicts. It also lists the tuner's
        constant parameters and seeds.
    failures : DataFrame
        The points at which the function of a random search raised, with the message in "trial_error".

    Examples
    --------
    >>> from robustviz.trials import read
    >>> runs = read(pd.DataFrame({"param_depth": [2, 4], "param_gamma": [0.5, None], "loss": [0.3, 0.2]}))
    >>> runs.setting(1), runs.get_kwargs(1)
    ({'param_depth': 4, 'param_gamma': None}, {'depth': 4})
    """

    frame: pd.DataFrame
    score: str
    direction: Direction
    parameters: tuple[Parameter, ...]
    source: str = "table"
    left_out: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    ignored: Mapping[str, str] = field(default_factory=dict)
    replicates: tuple[str, ...] = ()
    group: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    original_values: Mapping[str, pd.Series] = field(default_factory=dict)
    argument_paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)

    def setting(self, row: int) -> dict[str, Any]:
        """Return the parameters of `row` by column name, with their original types and None for a blank."""
        values = self._get_values(row, [parameter.name for parameter in self.parameters])
        return {name: None if is_missing(value) else value for name, value in values.items()}

    def get_kwargs(self, row: int) -> dict[str, Any]:
        """Return the arguments with which `row` was run: original names, and no inactive parameters."""
        kwargs: dict[str, Any] = {}
        for name, value in self._get_values(row, self._get_argument_columns()).items():
            if value is None or not is_missing(value):
                *parents, key = self.argument_paths.get(name, (name,))
                target = kwargs
                for parent in parents:
                    if not isinstance(target.get(parent), dict):
                        target[parent] = {}
                    target = target[parent]
                target[key] = value
        return kwargs

    def describe(self) -> str:
        """Return a plain-text account of how the table was read."""
        total_count = len(self.frame) + sum(map(len, self.left_out.values()))
        setting_count = len(self.frame[[parameter.name for parameter in self.parameters]].drop_duplicates())
        counts = f"{len(self.frame):,} of {total_count:,} rows used, {setting_count:,} distinct settings"
        sections = {
            "Score": [f"{self.score} ({DIRECTION_LABELS[self.direction]})"],
            "Parameters": [f"{each.name} ({each.scale})" for each in self.parameters],
            "Only rows with": [f"{name} = {value}" for name, value in self.group.items()],
            "Repeats by": self.replicates,
        }
        lines = [f"{self.source}: {counts}"]
        lines += [f"{title}: {', '.join(items)}" for title, items in sections.items() if items]
        diverged = tuple(self.frame.index[~np.isfinite(self.frame[self.score])])
        row_lists = {f"Left out, {reason}": rows for reason, rows in self.left_out.items()}
        row_lists["Diverged, so counted as the worst"] = diverged
        for title, rows in row_lists.items():
            if rows:
                lines.append(f"{title}: {'row' if len(rows) == 1 else 'rows'} {format_list(rows)}")
        for reason in dict.fromkeys(self.ignored.values()):
            names = [name for name in self.ignored if self.ignored[name] == reason]
            lines.append(f"Ignored, {reason}: {format_list(names, 30)}")
        return "\n".join(map(escape_control_characters, [*lines, *(f"Note: {note}" for note in self.notes)]))

    def to_frame(self) -> pd.DataFrame:
        """Return the trials and failures with their original values. `read` restores this reading from it."""
        stored = pd.concat([self.frame, self.failures]).sort_index() if len(self.failures) else self.frame
        columns = dict.fromkeys(self._get_argument_columns()) | dict(stored) | dict(self.original_values)
        scales = {parameter.name: parameter.scale for parameter in self.parameters}
        reading = {"score": self.score, "direction": self.direction, "scales": scales, "format": SAVED_FORMAT}
        reading |= {"replicates": list(self.replicates), "arguments": dict(self.argument_paths)}
        index = stored.index
        columns[STATE_COLUMN] = np.where(index.isin(self.frame.index), "COMPLETE", "FAILED")
        columns[READING_COLUMN] = pd.Series([reading][: len(index)], index[:1], object)
        return pd.DataFrame(columns, index)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return `to_frame` as CSV, and write it atomically to `path` if one is given.

        `read` restores every value that is a Python literal. Any other object comes back as its label.
        """
        table = self.to_frame()
        numeric = [self.score, *(each.name for each in self.parameters if each.scale != "categorical")]
        categorical = table.columns.difference([*numeric, *SAVED_COLUMNS])
        text_columns = [name for name in categorical if holds_only_text(table[name])]
        for name in categorical:
            table[name] = np.where([each is pd.NA for each in table[name]], "", format_labels(table[name]))
        for name in numeric:
            table[name] = to_object_array(BLANK_LABEL if each is None else each for each in table[name])
        records = table[READING_COLUMN].dropna()
        table[READING_COLUMN] = records.map(lambda reading: json.dumps(reading | {"text": text_columns}))
        text = spreadsheet.to_csv(table)
        if path is not None:
            write_atomically(path, text.encode(spreadsheet.ENCODING, "backslashreplace"))
        return text

    def _get_argument_columns(self) -> list[str]:
        return list(dict.fromkeys([*(parameter.name for parameter in self.parameters), *self.argument_paths]))

    def _get_values(self, row: int, names: list[str]) -> dict[str, Any]:
        values: dict[Any, Any] = self.frame.loc[row].to_dict()
        for name in self.original_values.keys() & names:
            value = self.original_values[name].at[row]
            # A copy, so that a caller who edits a dict or list does not change the other rows.
            values[name] = copy.copy(value) if isinstance(value, dict | list) else value
        return {name: values[name] for name in names}

    def __repr__(self) -> str:
        return self.describe()


def escape_control_characters(text: str) -> str:
    r"""Replace the characters that a terminal would interpret with their escape sequences.

    >>> print(escape_control_characters("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def format_list(items: Iterable[object], max_count: int = 10) -> str:
    """Join the first `max_count` items for a message.

    >>> format_list(range(100), 3)
    '0, 1, 2 and 97 more'
    """
    items = list(items)
    text = escape_control_characters(", ".join(str(item)[:MAX_ITEM_LENGTH] for item in items[:max_count]))
    return text + (f" and {len(items) - max_count:,} more" if len(items) > max_count else "")
