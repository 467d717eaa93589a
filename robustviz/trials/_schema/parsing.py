"""Parse all columns of a table, expand its dicts, and apply the reading that it records."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from robustviz._utils.spreadsheet import unguard_text
from robustviz.trials._io.grid import check_size
from robustviz.trials._schema import names
from robustviz.trials._schema.column import Column, Mask, Role
from robustviz.trials._schema.numbers import detect_decimal_mark
from robustviz.trials._schema.roles import assign_roles
from robustviz.trials._values import is_missing, parse_label, parse_literal, to_object_array
from robustviz.trials.table import ERROR_COLUMN, READING_COLUMN, SAVED_FORMAT, STATE_COLUMN, format_list

MAX_LISTED_COLUMNS = 40
SEED_NAMES = "seed", "random_state"  # of the arguments in a tuner's object, all others were tuned
_OPTIONAL_PREFIX = "((params?|config|metrics|user_attrs)[_./])?"


class ParsedTable:
    """A table whose cells are parsed, but whose score, rows and parameters are not chosen yet.

    Attributes
    ----------
    recorded : dict
        The reading that a saved search ("format") or a tuner's object ("directions") states.
    unreadable : dict
        For a column that was expanded from dicts, the numbers of the rows whose dict cannot be parsed.
    left_out, group
        As in `Trials`.
    """

    def __init__(self, frame: pd.DataFrame, source: str, decimal: str | None) -> None:
        check_size(source, rows=len(frame), columns=frame.shape[1], cells=frame.size)
        if frame.empty:
            raise ValueError(f"{source} has no rows of trials")
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        is_numbered = pd.api.types.is_integer_dtype(frame.index) and frame.index.is_unique
        self.row_numbers = frame.index.to_numpy(np.int64) if is_numbered else np.arange(len(frame))
        self.source, self.group = source, dict[str, str]()
        self.left_out: dict[str, tuple[int, ...]] = {}
        self.unreadable: dict[str, np.ndarray] = {}

        cells = _get_cells(frame)
        record: Any = next((cell for cell in cells.pop(READING_COLUMN, ()) if str(cell).startswith("{")), {})
        self.recorded = _parse_record(record, source) if isinstance(record, str) else record
        if isinstance(record, str):
            columns = list(_parse_saved_columns(cells, self.recorded, decimal))
        else:
            decimal = decimal or ("." if record else detect_decimal_mark(cells.values()))
            columns = [Column(name, cells[name], decimal, is_typed=bool(record)) for name in cells]
        self.columns = {column.name: column for column in columns}
        paths = self.recorded["arguments"] if "arguments" in self.recorded else self._find_prefixed_paths()
        for column in columns:
            column.path, column.is_marked = tuple(paths.get(column.name, ())), column.name in paths
        for column in columns:
            if not (record or column.is_marked) and self._expand_dicts(column):
                column.role = Role.DICT
        self.has_marks = any(column.is_marked for column in self)
        assign_roles(list(self), self.has_marks)
        for column in self:
            if column.name in self.recorded.get("replicates", ()):
                column.role = Role.REPLICATE
            elif "directions" in self.recorded and column.is_marked and not column.name.endswith(SEED_NAMES):
                column.role = Role.PARAMETER

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns.values())

    def get_columns(self, *roles: Role) -> list[Column]:
        """Return the columns that have one of `roles`, in the order of `roles`."""
        return [column for role in roles for column in self if column.role is role]

    def find_column(self, argument: str, name: object) -> Column:
        """Return the column that `name` refers to. It may omit a prefix or differ in case."""
        if (text := str(name).strip()) in self.columns:
            return self.columns[text]
        pattern = re.compile(_OPTIONAL_PREFIX + re.escape(text), re.IGNORECASE)
        if len(matches := list(filter(pattern.fullmatch, self.columns))) != 1:
            available = format_list(self.columns, MAX_LISTED_COLUMNS)
            raise ValueError(f"{argument}: there is no column {name!r}; there are {available}")
        return self.columns[matches[0]]

    def drop_rows(self, rows: Mask, reason: str) -> None:
        """Remove `rows` from every column, and list them in `left_out`."""
        if rows.any():
            self.left_out[reason] = self.left_out.get(reason, ()) + tuple(self.row_numbers[rows].tolist())
            self.row_numbers = self.row_numbers[~rows]
            for column in self:
                column.set_codes(column.codes[~rows])
        if rows.all():
            raise ValueError(f"{self.source} has no usable rows: {format_list(self.left_out)}")

    def _find_prefixed_paths(self) -> Mapping[str, list[str]]:
        paths = {
            # Ray Tune writes nested dicts as config/net/width.
            name: name[match.end() :].split("/") if match[0].endswith("/") else [name[match.end() :]]
            for name in self.columns
            if (match := names.PARAMETER_PREFIX.match(name))
        }
        is_from_tuner = self.recorded or any(column.matches(names.OBJECTIVE) for column in self)
        # A single param_count in a hand-written table is not a tuner's prefix.
        return {} if len(paths) == 1 and not re.search("[./:]", min(paths)) and not is_from_tuner else paths

    def _expand_dicts(self, column: Column) -> bool:
        """If `column` holds dicts of named entries, add a column for each entry and return True."""
        dict_codes = [i for i in np.flatnonzero(column.is_text_cell) if str(column.cells[i]).startswith("{")]
        if 2 * np.isin(column.codes, dict_codes).sum() <= (~column.is_blank).sum():
            return False
        if column.matches(names.BOOKKEEPING):
            return True
        dicts = to_object_array(map(_parse_dict, column.cells, column.is_text_cell, strict=True))
        keys = {key for each in dicts for key in each or ()}
        if not all(isinstance(key, str) for key in keys):  # a value in itself, such as class weights
            return False
        prefixed = [each for each in self if each.is_marked and each.name.lower().startswith("param_")]
        if repeated := [each for each in prefixed if each.path[0] in keys]:
            for each in repeated:
                _restore_types(each, dicts[column.codes])
            return True
        entries = [dict(_flatten_dict(each or {}, ())) for each in dicts]
        paths = dict.fromkeys(path for each in entries for path in each)
        column_count = len(self.columns) + len(paths)
        check_size(self.source, columns=column_count, cells=column_count * len(column.codes))
        is_marked = column.matches(names.PARAMETER_DICT) and not column.matches(names.USER_ATTRIBUTE)
        unreadable = self.row_numbers[pd.isna(dicts)[column.codes]]
        for path in paths:
            values = to_object_array(each.get(path, pd.NA) for each in entries)[column.codes]
            entry = Column(".".join(path), values, is_typed=True)
            # A key may duplicate a column, or only share its name, as loss="huber" does with a score "loss".
            other = self.columns.get(entry.name)
            if other and ((other.numbers == entry.numbers) | (other.labels == entry.labels)).all():
                entry = other
            else:
                entry.name = entry.name if is_marked and not other else f"{column.name}.{entry.name}"
                entry.path, self.unreadable[entry.name] = (column.name, *path), unreadable
                entry = self.columns.setdefault(entry.name, entry)
            if is_marked:
                entry.path, entry.is_marked = path, True
        return True


def _get_cells(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return each column as a numeric or object array, under a unique name."""
    cells: dict[str, np.ndarray] = {}
    for index, (label, series) in enumerate(frame.items()):
        levels = label if isinstance(label, tuple) else (label,)
        name = base = "_".join(filter(None, map(str, levels))).strip() or f"Unnamed: {index}"
        count = 1
        while name in cells:
            name = f"{base} ({(count := count + 1)})"
        is_numeric = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf"
        cells[name] = series.to_numpy(None if is_numeric else object)
    return cells


def _parse_dict(cell: Any, is_text: np.bool_) -> dict[Any, Any] | None:
    """Return the dict in a cell, {} for a blank, or None if it cannot be parsed."""
    value = parse_literal(cell, keep_source=True) if isinstance(cell, str) else cell
    return value if isinstance(value, dict) else None if is_text else {}


def _flatten_dict(entries: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in entries.items():
        if isinstance(value, dict) and value and all(isinstance(each, str) for each in value):
            yield from _flatten_dict(value, (*path, key))
        else:
            yield (*path, key), value


def _restore_types(column: Column, dicts: np.ndarray) -> None:
    """Take values from scikit-learn's `params` dicts, because its `param_` columns lose types and None.

    Where the two disagree, the table was edited and the column's value stays.
    """
    values = column.values
    for row, (entries, number) in enumerate(zip(dicts, column.numbers, strict=True)):
        original = values[row] if entries is None else entries.get(column.path[0], pd.NA)
        is_same_number = isinstance(original, int | float) and original == number
        are_both_missing = is_missing(original) and is_missing(values[row])
        if is_same_number or are_both_missing or str(original) == str(values[row]):
            values[row] = original
    column.is_typed = True
    column.set_cells(values)


def _parse_record(text: str, source: str) -> dict[str, Any]:
    """Parse and validate the JSON in which `Trials.to_csv` records the reading."""
    types = {"score": str, "direction": str, "scales": dict, "format": int, "replicates": list, "text": list}
    try:
        record = {"format": 1, "replicates": [], "text": []} | json.loads(text)
        recorded: dict[str, Any] = {key: convert(record[key]) for key, convert in types.items()}
        if "arguments" in record:
            recorded["arguments"] = {name: list(map(str, path)) for name, path in record["arguments"].items()}
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise ValueError(f"the {READING_COLUMN} column of {source} is damaged; delete it") from None
    if recorded["format"] > SAVED_FORMAT:
        raise ValueError(f"{source} was saved in format {recorded['format']}; upgrade robustviz to read it")
    return recorded


def _parse_saved_columns(
    cells: dict[str, np.ndarray], recorded: dict[str, Any], decimal: str | None
) -> Iterator[Column]:
    """Parse the numeric columns of `Trials.to_csv` as numbers, and the others as category labels."""
    texts = {
        unguard_text(name): to_object_array(
            "" if is_missing(cell) else unguard_text(str(cell)) for cell in column
        )
        for name, column in cells.items()
    }
    scales = recorded["scales"] | {recorded["score"]: "linear"}
    numeric = {name: texts[name] for name in texts if scales.get(name) in ("linear", "log")}
    decimal, is_format_1 = decimal or detect_decimal_mark(numeric.values()), recorded["format"] == 1
    if is_format_1 and {ERROR_COLUMN, STATE_COLUMN} <= texts.keys():  # it listed diverged runs as failures
        is_diverged = [text.startswith("a score of ") for text in texts[ERROR_COLUMN]]
        texts[STATE_COLUMN][is_diverged], texts[ERROR_COLUMN][is_diverged] = "COMPLETE", ""
    for name, labels in texts.items():
        if name in numeric:
            column = Column(name, labels, decimal)
            is_integer = is_format_1 and not (np.floor(column.numbers) < column.numbers).any()
            column.number_type = int if is_integer else None
            yield column
        else:
            values = {label: parse_label(label, name in recorded["text"]) for label in set(labels)}
            yield Column(name, to_object_array(map(values.get, labels)), is_typed=True)
