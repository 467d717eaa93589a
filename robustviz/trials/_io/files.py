"""Load the cells of a CSV, TSV or Excel file."""

import csv
import io
import math
import os
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pandas as pd

from robustviz.trials._io import grid
from robustviz.trials._io.grid import MAX_BYTES
from robustviz.trials._io.workbook import read_sheet
from robustviz.trials.table import READING_COLUMN, escape_control_characters

type File = str | os.PathLike[str] | IO[bytes]

# Without cp1250: the decoder cannot tell it from cp1252 in a table, and would prefer it for Western text too.
DEFAULT_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
SEPARATORS = ",;\t|"
HEAD_LENGTH = 2**20  # characters; holds the header of any table within the limits
# pandas parses a column as floats if its first rows hold this many distinct fractions. Such a column was
# sampled or measured, so the way in which a whole number is written in it carries no information.
MIN_DISTINCT_FRACTIONS = 20
_FRACTION = re.compile(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))(e[+-]\d+)?")  # 1.500 may be in thousands
# pandas 3.1 rounds correctly by default, and deprecates this option.
_EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}


def load(file: File, *, sheet: str | None = None, encoding: str | None = None) -> pd.DataFrame:
    r"""Load the cells of a file, so that `read` can interpret them several times.

    Parameters
    ----------
    file : path or binary file
        CSV, TSV or .xlsx.
    sheet : str, default: the only sheet that holds a table
    encoding : str, default: UTF-8, UTF-16 or Windows-1252
        The encoding of a text file, such as "cp1250".

    Returns
    -------
    DataFrame
        Strings, or floats in a column of measurements. The index holds the spreadsheet's row numbers, and
        `attrs["source"]` the file's name.

    Examples
    --------
    >>> load(io.BytesIO(b"lr;loss\n0,1;2")).to_dict("index")
    {2: {'lr': '0,1', 'loss': '2'}}
    """
    name, data = _read_bytes(file)
    if data.startswith(b"PK\x03\x04"):
        frame = read_sheet(data, name, sheet)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError(f"{name} is an old or password-protected Excel file; save it as .xlsx or CSV")
    else:
        frame = _read_delimited(data, name, [encoding] if encoding else DEFAULT_ENCODINGS)
    frame.attrs["source"] = name
    return frame


def _read_bytes(file: File) -> tuple[str, bytes]:
    if isinstance(file, str | os.PathLike):
        try:
            with Path(file).expanduser().open("rb") as opened:
                return _read_bytes(opened)
        except OSError as error:
            raise ValueError(f"cannot open {file}: {error.strerror}") from error
    if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
        raise ValueError(
            "the table must be a path, a binary file, a DataFrame, an Optuna study or a fitted scikit-learn "
            f"search; got {type(file).__name__}"
        )
    name = escape_control_characters(Path(str(getattr(file, "name", "table"))).name)
    if file.seekable():
        file.seek(0)  # a caller passes the same file again after ChoiceNeeded
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{name} is larger than {MAX_BYTES // 2**20} MB, which is the limit")
    return name, data


def _read_delimited(data: bytes, name: str, encodings: list[str]) -> pd.DataFrame:
    matches = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=math.inf)
    # Not `best`, which ranks by resemblance to prose and so reads a UTF-8 minus sign as three letters.
    decoded = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise ValueError(f"{name} is neither text in {', '.join(encodings)} nor .xlsx; save it in UTF-8")
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        raise ValueError(f"{name} looks like JSON; save it as CSV, or load it with pandas first")
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    grid.check_size(name, lines=text.count("\n"))
    heads = {separator: _read_head(text, separator) for separator in SEPARATORS}
    separator = max(heads, key=lambda separator: _score_separator(heads[separator]))
    head, widths = heads[separator], _count_cells(text, separator, name)
    header_number = grid.check_header(head, name)
    columns = range(max(widths[header_number - 1 :]))
    grid.check_size(name, columns=len(columns), cells=len(columns) * len(widths))
    fractions = {cell for row in head.values() for cell in enumerate(row) if _FRACTION.fullmatch(cell[1])}
    is_saved = READING_COLUMN in head[header_number]  # then "1.10" may be a category's label
    counts = Counter(column for column, _ in fractions if not is_saved)
    # csv finds where the body starts, because pandas' skiprows misses some quoted line breaks.
    lines = io.StringIO(text[:HEAD_LENGTH])
    list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), header_number))
    body = pd.read_csv(
        io.BytesIO(text[lines.tell() :].encode()),
        sep=separator,
        names=columns,
        dtype={column: object for column in columns if counts[column] < MIN_DISTINCT_FRACTIONS},
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        **_EXACT_FLOATS,
    )
    return grid.apply_header(body, head[header_number], header_number, name)


def _read_head(text: str, separator: str) -> grid.Head:
    try:
        lines = io.StringIO(text[:HEAD_LENGTH])
        return grid.read_head(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # reported by _count_cells if this separator is chosen
        return {}


def _score_separator(head: grid.Head) -> tuple[bool, int]:
    """Return whether most rows are as wide as the header, and the number of column names."""
    header = head.get(header_number := grid.find_header(head), [])
    is_as_wide = [len(row) == len(header) for number, row in head.items() if number > header_number]
    return 2 * sum(is_as_wide) > len(is_as_wide), len(set(header) - {""})


def _count_cells(text: str, separator: str, name: str) -> list[int]:
    """Return the width of each row. Reject a stray quotation mark, at which pandas would merge rows."""
    if '"' not in text:
        return [line.count(separator) + 1 for line in text.split("\n")]
    widths: list[int] = []
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        widths.extend(map(len, rows))
    except csv.Error as error:
        problem = f"a stray quotation mark or an overlong cell ({error})"
        raise ValueError(f"{name}, row {len(widths) + 1}: {problem}") from None
    return widths
