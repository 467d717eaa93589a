"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable

import pandas as pd

ENCODING = "utf-8-sig"  # the byte-order mark is what makes Excel read other alphabets rightly

# Text that a spreadsheet would run: it starts like a formula and is not just a signed number. Leading
# apostrophes are skipped over, so that adding one can always be undone.
_FORMULA = r"(?![+-](?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?\Z)['\s]*[=+\-@\t\r]"
_NEEDS_GUARD = re.compile(_FORMULA)
_GUARDED = re.compile("'" + _FORMULA)


def to_csv(frame: pd.DataFrame) -> str:
    """Return `frame`, without its index, as CSV with an apostrophe before any text that looks like a formula.

    >>> to_csv(pd.DataFrame({"name": ["=cmd"], "score": [-1.5]})).split()
    ['"name","score"', '"\\'=cmd",-1.5']
    """
    return format_rows([map(str, frame), *frame.itertuples(index=False, name=None)])


def format_rows(rows: Iterable[Iterable[object]]) -> str:
    """Return `rows` as lines of CSV, guarded as in `to_csv`."""
    # All text is quoted, or a spreadsheet that splits at semicolons would find a formula in "a;=cmd".
    writer = csv.writer(text := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_guard_cell, row) for row in rows)
    return text.getvalue()


def encode_csv(frame: pd.DataFrame) -> bytes:
    """Return the content of a CSV file of `frame`, in which no text can run as a spreadsheet formula."""
    return to_csv(frame).encode(ENCODING, "backslashreplace")


def unguard_text(text: str) -> str:
    """Remove the apostrophe that `to_csv` adds."""
    return text[1:] if _GUARDED.match(text) else text


def _guard_cell(cell: object) -> object:
    if pd.isna(cell) is True:
        return ""
    if pd.api.types.is_number(cell):
        return cell
    text = str(cell)
    return "'" + text if _NEEDS_GUARD.match(text) else text
