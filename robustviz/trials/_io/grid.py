"""Find the header of a table and the rows below it, within the size limits."""

import re
from collections.abc import Iterable
from itertools import accumulate, islice, pairwise, zip_longest

import pandas as pd

MAX_BYTES = 25 * 2**20
MAX_ROWS = 100_000
LIMITS = {
    "rows": MAX_ROWS,
    "columns": 2_000,
    "cells": MAX_BYTES // 2,  # the most that a CSV file of MAX_BYTES can hold
    "lines": 2**20,  # including empty ones; a spreadsheet exports at most this many
}
HEADER_SEARCH_ROWS = 50
NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?\s*%?", re.IGNORECASE)

type Head = dict[int, list[str]]  # the first non-empty rows, by one-based row number


def check_size(name: str, **counts: int) -> None:
    """Raise a ValueError if a count of the table `name` exceeds its entry in `LIMITS`."""
    for unit, count in counts.items():
        if count > LIMITS[unit]:
            raise ValueError(f"{name} has more than {LIMITS[unit]:,} {unit}, which is the limit")


def read_head(records: Iterable[list[str]]) -> Head:
    """Return the rows among which the header is searched for."""
    stripped = ((number, list(map(str.strip, row))) for number, row in enumerate(records, start=1))
    head = dict(islice(((number, row) for number, row in stripped if any(row)), HEADER_SEARCH_ROWS))
    for (upper_number, upper), (number, lower) in pairwise(head.items()):
        if has_number(upper):
            break
        if names := _join_header_levels(upper, lower):
            return head | {upper_number: [], number: names}
    return head


def find_header(head: Head) -> int:
    """Return the number of the row with the most names and no number, or 0. A title has fewer names."""
    counts = {0: 1} | {number: len(set(row) - {""}) for number, row in head.items() if not has_number(row)}
    return max(counts, key=counts.__getitem__)


def check_header(head: Head, name: str) -> int:
    """Return `find_header(head)`, or raise a ValueError if there is none."""
    if not head:
        raise ValueError(f"{name} is empty")
    header_number = find_header(head)
    counts = [sum(map(bool, row)) for number, row in head.items() if number <= header_number]
    if not counts or max(counts) > counts[-1]:
        raise ValueError(
            f"{name} needs a row of column names (not numbers) above the trials, "
            "with at least two columns separated by commas, semicolons or tabs"
        )
    return header_number


def apply_header(body: pd.DataFrame, header: list[str], header_number: int, name: str) -> pd.DataFrame:
    """Name and number the rows below the header. Drop empty ones, and the header's repeats in a log."""
    body.index += header_number + 1
    starts = [isinstance(cell, str) and cell.strip() in ("", header[0]) for cell in body.iloc[:, 0].tolist()]
    rows = ([str(cell).strip() for cell in row] for row in body.loc[starts].to_numpy())
    body = body.drop(body.index[starts][[not any(row) or row[: len(header)] == header for row in rows]])
    check_size(name, rows=len(body))
    if (is_wide := body.iloc[:, len(header) :].ne("").any(axis=1)).any():
        raise ValueError(
            f"{name}, row {is_wide.idxmax()}: more cells than the {len(header)} column names. "
            "Name every column, and quote any cell that contains the separator"
        )
    return body.iloc[:, : len(header)].set_axis(header, axis=1)


def has_number(row: list[str]) -> bool:
    """Return whether any cell looks like a number, under either decimal mark."""
    return any(map(NUMBER.fullmatch, row))


def _join_header_levels(upper: list[str], lower: list[str]) -> list[str]:
    """Join the two header rows of pandas' MultiIndex columns, as params_x. Return [] for other rows."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    groups = [group for group, key in pairs if group and key]
    is_optuna = ("number", "") in pairs and "params" in groups
    is_grouped = len(set(groups)) < len(groups) and len(set(upper) - {""}) > 1 and not has_number(lower)
    # In a workbook, only the first cell of a merged group has text.
    filled = accumulate(pairs, lambda previous, pair: (pair[0] or previous[0], pair[1]))
    names = [f"{group}_{key}".lstrip("_") if key else group for group, key in filled]
    return names if is_optuna or is_grouped else []
