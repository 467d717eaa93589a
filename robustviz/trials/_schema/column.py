"""One column of a table: its cells as numbers, categories and blanks, and its role."""

import math
import re
import unicodedata
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from robustviz._utils.types import IndexArray
from robustviz.trials import _values
from robustviz.trials._schema.choices import ChoiceNeeded
from robustviz.trials._schema.names import normalize_name
from robustviz.trials._schema.numbers import ASCII_SIGNS, parse_numbers

type Mask = NDArray[np.bool_]

_INACTIVE_TEXTS = {"", "nan", "NaN", "<NA>", "NaT"}
# Among numbers these are blanks, in any case. Among text, "none" and "na" are categories.
_PLACEHOLDERS = {"", "none", "nan", "null", "na", "<na>", "nat", "n/a", "#n/a", "-", "--", "–", "—", "?"}
_PADDED_NUMBER = re.compile(r"0\d+|\d+\.\d+0")
MAX_SMALL_PERCENTAGE = 0.02  # beside percentages this small, a bare 0.8 may be a percentage too


class Role(StrEnum):
    """The values are the reasons that a reading gives for ignoring a column."""

    PARAMETER = "not chosen as a parameter"
    METRIC = "other metrics"
    MEASURED = "measured on a complete grid"
    AMBIGUOUS = "probably outcomes"
    OUTCOME = "outcomes"
    STATE = "the state of each trial"
    REPLICATE = "seeds"
    GROUP = "the data set"
    BOOKKEEPING = "ids, times and bookkeeping"
    UNMARKED = "not marked as parameters by the file"
    CONSTANT = "the same in every row used"
    DICT = "dicts"
    CHOSEN = "the score, or a parameter that was named"


class Column:
    """A column, stored as its distinct `cells` so that each is parsed once.

    Attributes
    ----------
    codes, numbers, is_text, is_blank : ndarray of shape (rows,)
        Each row's index in `cells`, its number or NaN, and whether it holds text or nothing.
    is_typed : bool
        Whether strings are the user's values, as opposed to text to be parsed.
    is_marked : bool
        Whether the table itself calls the column a parameter.
    path : tuple of str
        Its entry in `Trials.argument_paths`, or ().
    number_type : type or None
        The type of all its numbers. None keeps each as it is written.
    """

    def __init__(self, name: str, cells: np.ndarray, decimal: str = ".", *, is_typed: bool = False) -> None:
        self.name, self.decimal, self.is_typed = name, decimal, is_typed
        self.role, self.is_marked = Role.PARAMETER, False
        self.path: tuple[str, ...] = ()
        self.set_cells(cells)

    def set_cells(self, cells: np.ndarray) -> None:
        """Parse one cell for each row, from a numeric or object array."""
        if cells.dtype != object:
            codes, self.cells = pd.factorize(cells, use_na_sentinel=False)
            self.cell_numbers = self.cells.astype(float)
        else:
            if self.is_typed:
                codes, self.cells = _values.factorize_values(cells)
            elif pd.api.types.infer_dtype(cells, skipna=False) == "string":
                codes, self.cells = pd.factorize(_values.to_object_array(map(str.strip, cells)))
            else:
                stripped = (cell.strip() if isinstance(cell, str) else cell for cell in cells)
                codes, self.cells = _values.factorize_values(stripped)
            self.cell_numbers = parse_numbers(self.cells, self.decimal)
        self.is_text_cell = np.isnan(self.cell_numbers)
        self.is_text_cell[self.is_text_cell] = [
            not _values.is_missing(cell) and (self.is_typed or str(cell).lower() not in _PLACEHOLDERS)
            for cell in self.cells[self.is_text_cell].tolist()
        ]
        self.set_codes(codes)
        self.number_type = self._infer_number_type() if self.is_numeric and not self.is_typed else None

    def set_codes(self, codes: IndexArray) -> None:
        """Replace the rows, and recompute the statistics that describe them."""
        self.codes, self.numbers, self.is_text = codes, self.cell_numbers[codes], self.is_text_cell[codes]
        self.is_blank = np.isnan(self.numbers) & ~self.is_text
        self.used_codes, counts = np.unique(codes, return_counts=True)
        numbers, text_count = self.cell_numbers[self.used_codes], self.is_text_cell[self.used_codes].sum()
        # A score is mostly numeric: some of its cells may say "diverged".
        self.is_mostly_numeric = bool(np.isfinite(numbers).sum() >= max(1, text_count))
        self.is_numeric = self.is_mostly_numeric and not (text_count or np.isinf(numbers).any())
        self.level_count = len(np.unique(numbers) if self.is_numeric and not self.is_typed else numbers)
        # A factor of a design is discrete: its average value occurs twice. A measurement or a draw is not.
        self.is_discrete = 2 * self.level_count <= len(codes)
        self.is_continuous = self.is_mostly_numeric and not (text_count or self.is_discrete)
        self.is_balanced = bool(len(counts) > 1 and counts.min() == counts.max() > 1)

    @cached_property
    def normalized_name(self) -> str:
        """The name in snake case."""
        return normalize_name(self.name)

    def matches(self, *patterns: re.Pattern[str]) -> bool:
        """Return whether the normalised name matches any of `patterns`."""
        return any(pattern.search(self.normalized_name) for pattern in patterns)

    @property
    def values(self) -> NDArray[np.object_]:
        """Each row's value, with `pandas.NA` for an inactive parameter."""
        return self._convert_cells()[self.codes]

    @property
    def labels(self) -> NDArray[np.object_]:
        """Each row's category label."""
        return _values.format_labels(self._convert_cells())[self.codes]

    def resolve_case(self, case: str | None) -> None:
        """Merge the categories that differ only in case into their commonest spelling, if `case` says so."""
        if self.is_typed or self.is_numeric or case == "match":
            return
        values, merged, commonest = self._convert_cells(), np.arange(len(self.cells)), dict[str, int]()
        for code in pd.Series(self.codes).value_counts().index:
            if isinstance(value := values[code], str):
                merged[code] = commonest.setdefault(value.casefold(), code)
                if case is None and value != values[merged[code]]:
                    problem = (
                        f"{self.name} holds {values[merged[code]]} and {value}, which differ only in case."
                    )
                    raise ChoiceNeeded(problem, "case", ("ignore", "match"), likely="ignore")
        self.set_codes(merged[self.codes])

    def resolve_percentages(self, bare_numbers: str | None) -> None:
        """Put the numbers without a percent sign on the scale of those with one."""
        if self.is_typed or self.cells.dtype != object:
            return
        has_sign = np.array(["%" in str(cell) for cell in self.cells])[self.codes]
        is_number = np.isfinite(self.numbers) & (self.numbers != 0)
        percentages, bare = abs(self.numbers[is_number & has_sign]), abs(self.numbers[is_number & ~has_sign])
        if not (len(percentages) and len(bare)):
            return
        if bare_numbers == "percent":
            cells = self.cells[self.codes]
            cells[is_number & ~has_sign] = [f"{cell}%" for cell in cells[is_number & ~has_sign]]
            self.set_cells(cells)
        elif bare_numbers is None and (bare.max() > 1 or percentages.min() <= MAX_SMALL_PERCENTAGE):
            problem = (
                f"{self.name} mixes percentages with numbers that have no % sign, such as {bare.max():g}."
            )
            likely = "percent" if 10 < np.median(bare) / np.median(percentages) < 1000 else "fraction"
            raise ChoiceNeeded(problem, "bare_numbers", ("percent", "fraction"), likely=likely)

    def _convert_cells(self) -> NDArray[np.object_]:
        numbers, values = self.cell_numbers, self.cell_numbers.astype(object)
        is_fraction = (np.floor(numbers) < numbers) & (self.is_numeric and not self.is_typed)
        is_duplicate = pd.Index(numbers).duplicated(keep=False)
        for code in np.flatnonzero(~is_fraction).tolist():
            values[code] = self._convert_cell(self.cells.item(code), values[code], is_duplicate[code])
        return values

    def _convert_cell(self, cell: Any, number: float, is_duplicate: bool) -> Any:
        if not isinstance(cell, str) or self.is_typed:
            if _values.is_missing(cell):
                return None if cell is None else pd.NA
            return int(cell) if self.number_type is int and isinstance(cell, float) else cell
        if math.isnan(number):
            if cell in ("None", "null", "NULL") or (self.is_numeric and cell.lower() == "none"):
                return None
            if cell in _INACTIVE_TEXTS or self.is_numeric:
                return pd.NA
            text = unicodedata.normalize("NFC", cell)
            return _values.parse_literal(text) if text[0] in "([{" else _values.BOOLEANS.get(text, text)
        if not self.is_numeric and _PADDED_NUMBER.fullmatch(cell) and (is_duplicate or "." not in cell):
            return cell  # an id such as 007, or version 1.10 beside 1.1
        number_type = self.number_type or (float if self._is_written_as_float(cell) else int)
        if number_type is float or not number.is_integer():
            return number
        return int(cell if cell.isdecimal() else number)  # exact above 2**53

    def _infer_number_type(self) -> type | None:
        """Undo the changes of type that pandas and spreadsheets make when they write a numeric column."""
        numbers, is_whole = self.cell_numbers, np.floor(self.cell_numbers) == self.cell_numbers
        if (is_whole | np.isnan(numbers)).all():
            # pandas writes integers as floats beside a blank. 1.0 alone stays a float: it may be a fraction.
            has_blank = any(str(cell) != "None" for cell in self.cells[~is_whole])
            return int if has_blank and np.nanmax(abs(numbers)) > 1 else None
        # A spreadsheet writes 1.0 as 1. If any whole number has decimals, the writer kept the types.
        texts = [cell for cell in self.cells[is_whole] if isinstance(cell, str)]
        return None if any(map(self._is_written_as_float, texts)) else float

    def _is_written_as_float(self, text: str) -> bool:
        return bool(re.search(rf"\d[eE]|[%{self.decimal}]", text.removeprefix("np.").translate(ASCII_SIGNS)))
