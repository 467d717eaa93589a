"""Parameter values as text and back. Text is parsed as a literal, and never evaluated.

`pandas.NA` stands for an inactive parameter, which differs from a parameter whose value is None.
"""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

BLANK_LABEL = "None"  # the category of None and of an inactive parameter
# Larger literals are left as text, because the parsers' time and recursion depth grow with them.
MAX_LITERAL_LENGTH = 20_000
MAX_LITERAL_BRACKETS = 100
BOOLEANS = {"True": True, "TRUE": True, "true": True, "False": False, "FALSE": False, "false": False}
_PYTHON_CONSTANT = re.compile(r"(?<=': )(None|True|False)(?=[,}])")


def to_object_array(items: Iterable[Any]) -> np.ndarray:
    """Return a one-dimensional array, even if the items are sequences."""
    return np.fromiter(items, object)


def factorize_values(values: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Return codes and distinct values, like `pandas.factorize`, but keep 1, 1.0 and True apart."""
    seen: dict[object, tuple[int, Any]] = {}
    codes = []
    for value in values:
        if isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        key = value if isinstance(value, str) else (type(value), repr(value))
        codes.append(seen.setdefault(key, (len(seen), value))[0])
    return np.array(codes, np.intp), to_object_array(value for _, value in seen.values())


def is_missing(value: object) -> bool:
    """Return whether `value` is None, inactive or NaN."""
    return value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value)


def holds_only_text(values: Iterable[Any]) -> bool:
    """Return whether every value is a string or missing."""
    return all(isinstance(value, str) or is_missing(value) for value in values)


def format_labels(values: Iterable[Any]) -> np.ndarray:
    """Return a category label for each value. `parse_label` restores any literal from its label.

    >>> format_labels([1, 1.0, "1", "sqrt", (8, 4), None]).tolist()
    ['1', '1.0', "'1'", 'sqrt', '(8, 4)', 'None']
    """
    codes, distinct = factorize_values(values)
    is_text_column = holds_only_text(distinct)
    labels: list[str] = []
    counts: dict[str, int] = {}
    for value in distinct:
        label = _format_label(value, is_text_column)
        counts[label] = 1 if is_missing(value) else counts.get(label, 0) + 1
        labels.append(label if counts[label] == 1 else f"{label} ({counts[label]})")  # as for two lambdas
    return to_object_array(labels)[codes]


def _format_label(value: Any, is_text_column: bool) -> str:
    if is_missing(value):
        return BLANK_LABEL
    if isinstance(value, str):
        is_printable = value == value.strip() and value.isprintable()
        return value if is_printable and parse_label(value, is_text_column) is value else repr(value)
    # Without its address, an object has the same label in every process.
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+(?=>)|(?<=\n) *|\n", "", repr(value))


def parse_label(label: str, is_text_column: bool) -> Any:
    """Invert `format_labels`. An empty label is an inactive parameter, and a non-literal stays text."""
    if label in ("", BLANK_LABEL):
        return None if label else pd.NA
    if label[0] not in ("'\"" if is_text_column else "'\"([{+-0123456789i"):
        return label if is_text_column else BOOLEANS.get(label, label)
    value = parse_literal(label)
    return label if type(value) in (int, float, complex) and repr(value) != label else value


def parse_literal(text: str, keep_source: bool = False) -> Any:
    """Return the Python literal or the JSON object in `text`, or else `text`.

    With `keep_source`, an item that is not a literal becomes a string.

    >>> parse_literal("{'lr': np.float64(0.1), 'activation': ReLU()}", keep_source=True)
    {'lr': 0.1, 'activation': 'ReLU()'}
    """
    if len(text) > MAX_LITERAL_LENGTH or sum(map(text.count, "{[(")) > MAX_LITERAL_BRACKETS:
        return text
    if text.startswith("{"):
        # Most Python dicts differ from JSON only in quotes and constants, and JSON parses many times faster.
        as_json = _PYTHON_CONSTANT.sub(lambda match: match[0].lower().replace("none", "null"), text)
        with contextlib.suppress(ValueError):
            return json.loads(text if '"' in text else as_json.replace("'", '"'))
    try:
        with warnings.catch_warnings(action="ignore"):  # invalid escape sequences, as in Windows paths
            return _convert_node(ast.parse(text, mode="eval").body, keep_source)
    except ValueError, TypeError, SyntaxError, RecursionError, MemoryError:
        return text


def _convert_node(node: ast.expr, keep_source: bool) -> Any:
    """`ast.literal_eval`, plus NumPy scalars and inf. With `keep_source`, other expressions become text."""
    match node:
        case ast.Dict(keys, values):
            items = zip(keys, values, strict=True)
            return {_convert_node(k, keep_source): _convert_node(v, keep_source) for k, v in items if k}
        case ast.List(items) | ast.Tuple(items):
            converted = [_convert_node(each, keep_source) for each in items]
            return converted if isinstance(node, ast.List) else tuple(converted)
        case ast.Call(ast.Attribute(ast.Name("np"), name), [argument]) if name != "array":
            return _convert_node(argument, keep_source)
        case ast.Name("inf") | ast.UnaryOp(ast.USub(), ast.Name("inf")):
            return float(ast.unparse(node))
    try:
        return ast.literal_eval(node)
    except ValueError:
        if keep_source:
            return ast.unparse(node)
        raise
