"""Parse numbers as people and programs write them, under either decimal mark."""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np

from robustviz._utils.types import FloatArray
from robustviz.trials._schema.choices import ChoiceNeeded

OTHER_MARK = {".": ",", ",": "."}
ASCII_SIGNS = str.maketrans("−－＋．，", "--+.,")
# No letter but an exponent's. The length bounds the time that the patterns below can take.
_POSSIBLE_NUMBER = re.compile(r"[^a-df-zA-DF-Z]{1,100}")
_WRAPPED_SCALAR = re.compile(r"(?:np\.\w+|tensor|array)\(([^(),]*)(?:,.*)?\)")
# A currency sign, an error margin, or the apostrophe with which an export escapes a minus sign.
_DECORATION = re.compile(r"[$€£¥] ?(?=[+-]?\d)|(?<=\d) ?[$€£¥]|(?<=[\d%]) ?(±|\+/-) ?[\d.,e+-]+|^'(?=[+-])")
_ACCOUNTING_NEGATIVE = re.compile(r"^\((\d+[.,]\d+)\)$|^(\d[\d.,]*)-$")  # (8) may be a layer size
_INTEGER_LIST = re.compile(r"[1-9]\d*(,[1-9]\d*)+")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}([{other} \xa0\u202f'’]\d{{3}})+([{mark}]\d*)?"
        rf"|(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?)[\s%]*"
    )
    for mark, other in OTHER_MARK.items()
}


def parse_numbers(cells: Iterable[object], decimal: str) -> FloatArray:
    """Return the number in each cell, or NaN. The other mark applies to a cell in which `decimal` fails.

    >>> parse_numbers(["$1,317.65", "91.5%", "0,5", "tensor(0.25)", "adam"], ".").tolist()
    [1317.65, 0.915, 0.5, 0.25, nan]
    """
    pairs = [(str(cell), decimal if isinstance(cell, str) else ".") for cell in cells]
    numbers = np.array([_parse_number(text, mark) for text, mark in pairs], float)
    failed = [pairs[index][0] for index in np.flatnonzero(np.isnan(numbers))]
    numbers[np.isnan(numbers)] = [_parse_number(text, OTHER_MARK[decimal]) for text in failed]
    if any(map(_INTEGER_LIST.fullmatch, failed)):  # 64,32 lists layer sizes, and beside it so does 256,128
        numbers[[bool(_INTEGER_LIST.fullmatch(text)) for text, _ in pairs]] = math.nan
    return numbers


def detect_decimal_mark(columns: Collection[np.ndarray]) -> str:
    """Decide from the whole table whether 1,500 is 1.5 or 1500."""
    texts = {cell for cells in columns if cells.dtype == object for cell in cells if isinstance(cell, str)}
    if not (with_comma := [text.strip() for text in texts if "," in text]):
        return "."
    has_point = any(cells.dtype.kind == "f" for cells in columns)
    has_point = has_point or any(_requires_mark(text.strip(), ".") for text in texts if "." in text)
    unlisted = (text for text in with_comma if not (has_point and _INTEGER_LIST.fullmatch(text)))
    if has_point != any(_requires_mark(text, ",") for text in unlisted):
        return "." if has_point else ","
    if ambiguous := [
        text for text in with_comma if abs(_parse_number(text, ".")) > abs(_parse_number(text, ","))
    ]:
        problem = f"{min(ambiguous)} may be in thousands (.) or have decimals (,)."
        raise ChoiceNeeded(f"The decimal mark is unclear: {problem}", "decimal", ".,")
    return "."


def _requires_mark(text: str, decimal: str) -> bool:
    return not math.isnan(_parse_number(text, decimal)) and math.isnan(
        _parse_number(text, OTHER_MARK[decimal])
    )


def _parse_number(text: str, decimal: str) -> float:
    if OTHER_MARK[decimal] not in text and "_" not in text:  # float() would accept 64_32
        try:
            return float(text.replace(decimal, "."))
        except ValueError:
            pass
    if not _POSSIBLE_NUMBER.fullmatch(text):
        return _parse_number(wrapped[1], ".") if (wrapped := _WRAPPED_SCALAR.fullmatch(text)) else math.nan
    text = _ACCOUNTING_NEGATIVE.sub(r"-\1\2", _DECORATION.sub("", text.translate(ASCII_SIGNS)))
    if not _NUMBER[decimal].fullmatch(text):
        return math.nan
    number = float(re.sub(rf"[^\deE{decimal}+-]", "", text).replace(",", "."))
    return float(f"{number / 100:.15g}") if "%" in text else number  # 91.5% is exactly 0.915
