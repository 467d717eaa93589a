"""Load one sheet of an Excel workbook as a grid of text.

calamine allocates every cell of the rectangle around a sheet's values, so the sheet's XML is measured first.
"""

import functools
import io
import posixpath
import re
import zipfile
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook

from robustviz.trials._io import grid
from robustviz.trials._io.grid import MAX_BYTES
from robustviz.trials._schema.choices import ChoiceNeeded

MAX_DATA_BYTES = 4 * MAX_BYTES  # of XML in the rows that hold values, and in each other part that is parsed
MAX_SHEET_BYTES = 16 * MAX_BYTES  # of XML in a sheet, including empty formatted rows
MAX_INSPECTED_BYTES = 2**20  # a larger sheet is assumed to hold a table, and parsed only if it is chosen
MAX_SPANNED_CELLS = 5_000_000  # more than MAX_DATA_BYTES can fill; each takes about 45 bytes, even if empty
BLOCK_BYTES = 2**20
_PREFIXED_TAG = re.compile(rb"(</?)\w+:")
_VALUE = re.compile(rb"<(?:v|t)\b[^<>]*(?<!/)>[^<]")
_CELL_REFERENCE = re.compile(rb'<c\b[^<>]*?\br="([A-Z]+)(\d+)"')


def read_sheet(data: bytes, name: str, sheet: str | None) -> pd.DataFrame:
    """Return the table on `sheet`, or on the only sheet that holds one."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        parts = _find_sheet_parts(archive, name)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))

        def load_rows(title: str) -> list[list[str]]:
            _check_sheet_size(archive, parts[title], f"{name} (sheet {title!r})")
            return _format_rows(workbook.get_sheet_by_name(title, load_merged_cells=True))

        def holds_table(title: str) -> bool:
            if parts[title].file_size > MAX_INSPECTED_BYTES:
                return True
            try:
                head = grid.read_head(load_rows(title))
            except ValueError:  # reported if this sheet is chosen
                return True
            return any(
                grid.has_number(head[number]) for number in head if number > grid.find_header(head) > 0
            )

        if sheet not in parts:
            titles = list(filter(holds_table, parts))
            if not titles:
                raise ValueError(f"{name} has no sheet with column names and numbers below them")
            if sheet is not None or len(titles) > 1:
                problem = "several sheets" if sheet is None else f"no sheet {sheet!r}"
                raise ChoiceNeeded(f"{name} has {problem}.", "sheet", titles, likely=titles[0])
            [sheet] = titles
        rows = load_rows(sheet)
        header_number = grid.check_header(head := grid.read_head(rows), name)
        body = pd.DataFrame(rows, dtype=object)[header_number:].reset_index(drop=True)
        return grid.apply_header(body, head[header_number], header_number, name)
    except ValueError:
        raise
    except Exception as error:  # the zip, XML and calamine layers each have their own exception types
        raise ValueError(f"{name} is not a readable .xlsx workbook ({error})") from error


def _find_sheet_parts(archive: zipfile.ZipFile, name: str) -> dict[str, zipfile.ZipInfo]:
    """Return the archive member of each worksheet, by title."""
    for part in archive.infolist():
        if re.fullmatch(r"xl/(_rels/)?[^/]+\.(xml|rels)", part.filename) and "calcChain" not in part.filename:
            _check_bytes(name, part.file_size, MAX_DATA_BYTES)
    paths = {
        relationship.get("Id"): posixpath.normpath(posixpath.join("/xl", relationship.attrib["Target"]))[1:]
        for relationship in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        if relationship.attrib["Type"].endswith("/worksheet")
    }
    return {
        sheet.attrib["name"]: archive.getinfo(paths[value])
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in paths
    }


def _check_bytes(name: str, byte_count: int, limit: int) -> None:
    if byte_count > limit:
        raise ValueError(
            f"{name} unpacks to more than {limit // 2**20} MB, which is the limit; save it as CSV"
        )


def _check_sheet_size(archive: zipfile.ZipFile, part: zipfile.ZipInfo, name: str) -> None:
    """Raise a ValueError as soon as the cells that hold values exceed a limit."""
    _check_bytes(name, part.file_size, MAX_SHEET_BYTES)
    row_count = column_count = data_bytes = 0
    unfinished_row = b""
    with archive.open(part) as xml:
        while block := xml.read(BLOCK_BYTES):
            block = unfinished_row + block
            if re.search(rb":(?:row|c|sheetData)[ >]", block):
                block = _PREFIXED_TAG.sub(rb"\1", block)
            *rows, unfinished_row = re.split(rb"<(?:row\b|/sheetData>)", block)
            # A full row of 16,384 cells is smaller than a block, apart from long inline text.
            grid.check_size(name, columns=unfinished_row.count(b"</c>"))
            _check_bytes(name, len(unfinished_row), MAX_BYTES)
            for row in rows:
                if (end := max(row.rfind(b"</v>"), row.rfind(b"</is>"))) < 0:
                    continue
                if _VALUE.search(row):  # not only formulas whose result is empty
                    row_count, data_bytes = row_count + 1, data_bytes + len(row)
                last_row, last_column = _locate_last_cell(row[:end], row_count)
                column_count = max(column_count, last_column)
                grid.check_size(name, rows=row_count - grid.HEADER_SEARCH_ROWS, columns=column_count)
                if last_row * column_count > MAX_SPANNED_CELLS:
                    problem = (
                        f"has a value in row {last_row:,}, so spans more than {MAX_SPANNED_CELLS:,} cells"
                    )
                    raise ValueError(f"{name} {problem}, which is the limit")
            _check_bytes(name, data_bytes, MAX_DATA_BYTES)


def _locate_last_cell(row: bytes, row_count: int) -> tuple[int, int]:
    """Return the one-based row and column of the last cell in the XML `row`. References are optional."""
    if not (reference := _CELL_REFERENCE.match(row, max(row.rfind(b"<c "), row.rfind(b"<c>")))):
        return row_count, row.count(b"<c")
    column = functools.reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, reference[1], 0)
    return int(reference[2]), column


def _format_rows(sheet: CalamineSheet) -> list[list[str]]:
    """Return the rows as text. A cell that is merged downwards, as in a pandas index, repeats in each row."""
    rows = [list(map(_format_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(row):
                row[left] = rows[top][left]
    return rows


def _format_cell(cell: object) -> str:
    text = str(cell).strip()
    if not isinstance(cell, float):
        return text
    # The exponent stops 1.234 from being read as a thousand beside text cells that have decimal commas.
    return text + "e0" if text[-4:-3] == "." and "e" not in text else text.removesuffix(".0")
