"""Files as people save them, and the limits."""

import csv
import io
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from robustviz._utils import spreadsheet
from robustviz.trials import MAX_BYTES, MAX_ROWS, ChoiceNeeded, load, read

PLAIN = "lr,units,rule,accuracy\n0.001,64,légère,0.915\n0.01,4096,adam,0.5\n0.1,,adam,0.75\n"
EXPECTED = pd.DataFrame(
    {
        "lr": [0.001, 0.01, 0.1],
        "units": [64, 4096, None],
        "rule": ["légère", "adam", "adam"],
        "accuracy": [0.915, 0.5, 0.75],
    }
)


def create_workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file


SAVED = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "decimal comma": PLAIN.replace(",", ";").replace(".", ","),
    "thousands point": PLAIN.replace(",", ";").replace(".", ",").replace("4096", "4.096"),
    "thousands comma": PLAIN.replace("4096", '"4,096"'),
    "spaces": PLAIN.replace(",", " , "),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "empty rows": "\n" + PLAIN.replace("\n", "\n,,,\n\n"),
    "title": "My runs, second attempt\n\n" + PLAIN,
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "header repeated": PLAIN + PLAIN.splitlines()[0],
    "percent": PLAIN.replace("0.915", "91.5%").replace("0.75", "75 %"),
    "tensor": PLAIN.replace("0.915", "tensor(0.915)"),
    "plus or minus": PLAIN.replace("0.915", "0.915 ± 0.01").replace("0.75", "75% +/- 2%"),
    "currency": PLAIN.replace("4096", '"$4,096.00"').replace("64", "64 €"),
    "None": PLAIN.replace(",,", ",None,"),
}
ENCODED = {name: text.encode() for name, text in SAVED.items()} | {
    encoding: PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")
}


@pytest.mark.parametrize("name", ENCODED)
def test_every_way_of_saving_reads_alike(name):
    trials = read(io.BytesIO(ENCODED[name]))
    pd.testing.assert_frame_equal(trials.frame.reset_index(drop=True), EXPECTED)


@pytest.mark.parametrize(
    "last_rows", ["", "\n,,\nrate,kind,loss\n1,1,0,,\nMean,,0.5"], ids=["floats", "text"]
)
def test_a_long_table_keeps_every_digit_and_type(last_rows):
    """pandas parses a column that starts with distinct fractions, unless a later cell holds text."""
    rates, kinds = (10 ** np.random.default_rng(0).uniform(-9, 0, 90)).tolist(), [0.5] * 60 + [1.0, 3] * 15
    lines = [f"{rate},{kind},{rate}" for rate, kind in zip(rates, kinds, strict=True)]
    text = ',"My\nruns"\nrate,kind,loss\n' + "\n".join(lines) + last_rows
    assert (load(io.BytesIO(text.encode()))["rate"].dtype == float) == (not last_rows)
    trials = read(io.BytesIO(text.encode()), scales={"kind": "categorical"})
    settings = [trials.get_kwargs(row) for row in range(3, 93)]
    assert repr(settings) == repr([{"rate": r, "kind": k} for r, k in zip(rates, kinds, strict=True)])
    assert list(trials.frame.index[90:]) == [95] * bool(last_rows)


def test_rows_are_numbered_as_in_a_spreadsheet_and_an_upload_can_be_read_twice():
    upload = io.BytesIO(ENCODED["title"])
    upload.name = "directory/runs.csv"
    for trials in (read(upload), read(upload)):
        assert (trials.source, list(trials.frame.index)) == ("runs.csv", [4, 5, 6])


def test_workbooks():
    rows = [["My runs"], [], ["x", "loss"], [1.234, "0,5"], [2, "0,25"]]
    trials = read(create_workbook(notes=[["about", "this"]], runs=rows))
    assert trials.frame.to_dict() == {"x": {4: 1.234, 5: 2}, "loss": {4: 0.5, 5: 0.25}}
    two = create_workbook(first=rows, second=[*rows, [3, 1]])
    with pytest.raises(ChoiceNeeded, match="sheet from: first, second"):
        read(two)
    assert len(read(two, sheet="second").frame) == 3


def test_merged_cells_count_in_every_row_that_they_span():
    grid = pd.MultiIndex.from_product([[0.1, 0.2], ["adam", "sgd"], [8, 16]], names=["lr", "rule", "units"])
    frame = pd.DataFrame({"depth": [3, None] * 4, "loss": range(8)}, grid)
    frame.to_excel(file := io.BytesIO())
    pd.testing.assert_frame_equal(read(file).frame.reset_index(drop=True), read(frame).frame)


def test_an_ambiguous_comma_needs_a_choice():
    file = io.BytesIO(b"x;loss\n1;1,500\n2;2,250")
    with pytest.raises(ChoiceNeeded, match="1,500"):
        read(file)
    assert list(read(file, decimal=",").frame["loss"]) == [1.5, 2.25]
    assert list(read(file, decimal=".").frame["loss"]) == [1500, 2250]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"x,loss\n", "no rows"),
        (b"1,0.5\n2,0.7\n", "row of column names"),
        (b"x,loss,loss\n1,2,3\n2,3,4", r"score from: loss, loss \(2\)"),
        (b"x,loss\n1,2\n1,0,5\n3,4", "row 3: more cells than the 2"),
        (b'x,loss\n1,2\n"2,3\n4,5\n', "row 3: a stray quotation mark"),
        (b'x,loss\n1,"2\n3,4\n5,"6\n', "row 2: a stray quotation mark"),
        pytest.param(b"x,loss\n" + b"1,2\n" * 60 + b"1,0,5", "row 62: more cells", id="late wide row"),
        pytest.param(b"x,loss\n" + b"\n" * 2**21 + b"1,2", "1,048,576 lines", id="empty lines"),
        pytest.param(b"x,loss" + b"," * 1_900 + b"\n1" * 9_000, "13,107,200 cells", id="padded cells"),
        (b'[{"x": 1, "loss": 2}]', "JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "neither text"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, message):
    with pytest.raises(ValueError, match=message):
        read(io.BytesIO(data))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"cannot open .*absent\.csv"):
        read(tmp_path / "absent.csv")


def test_the_limits():
    full = b"x,loss\n" + b"1,2\n2,3\n" * (MAX_ROWS // 2)
    assert len(read(io.BytesIO(full)).frame) == MAX_ROWS
    for too_long in (io.BytesIO(full + b"3,4"), pd.DataFrame({"x": range(MAX_ROWS + 1), "loss": 1})):
        with pytest.raises(ValueError, match="more than 100,000 rows"):
            read(too_long)
    with pytest.raises(ValueError, match="larger than 25 MB"):
        load(io.BytesIO(b"x" * (MAX_BYTES + 1)))
    with pytest.raises(ValueError, match="more than 2,000 columns"):
        read(pd.DataFrame({"loss": 1, "params": [f"{{'key{i}': 1}}" for i in range(3000)]}))


TRIALS = [["x", "loss"], *([x, x / 100] for x in range(30))]


def append_sheet_xml(file, sheet_number, xml):
    """Return the workbook with `xml` after the last row of a sheet."""
    result = io.BytesIO()
    with (
        zipfile.ZipFile(file) as source,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name == f"xl/worksheets/sheet{sheet_number}.xml":
                content = content.replace(b"</sheetData>", xml + b"</sheetData>")
            target.writestr(name, content)
    return result


CELL = b"<c><v>1</v></c>"


@pytest.mark.parametrize(
    ("create_xml", "message"),
    [
        (lambda: b"<row>" + CELL * 500_000 + b"</row>", "2,000 columns"),
        (lambda: b"<row>" + CELL * 2_001 + b"</row>", "2,000 columns"),
        (lambda: b'<row r="40"><c r="XFD40"><v>1</v></c></row>', "2,000 columns"),
        (lambda: b'<row r="999999"><c r="ALL999999"><v>1</v></c></row>', "a value in row 999,999"),
        (lambda: (b"<row>" + CELL + b"</row>") * (MAX_ROWS + 99), "100,000 rows"),
        (lambda: (b"<row>" + CELL + b" " * 2**16 + b"</row>") * 1_700, "unpacks to more than 100 MB"),
    ],
    ids=["huge row", "wide row", "far column", "far corner", "rows", "bytes"],
)
def test_an_oversized_sheet_is_refused_before_it_is_parsed(create_xml, message, monkeypatch):
    # A workbook without get_sheet_by_name, so that any attempt to parse the sheet gives another message.
    monkeypatch.setattr(
        sys.modules["robustviz.trials._io.workbook"], "CalamineWorkbook", SimpleNamespace(from_filelike=id)
    )
    with pytest.raises(ValueError, match=message):
        load(append_sheet_xml(create_workbook(runs=TRIALS), 1, create_xml()))


def test_limits_count_only_the_data_in_the_chosen_sheet():
    formatted = b"".join(b'<row r="%d"><c r="A%d" s="0"/></row>' % (row, row) for row in range(40, 150_040))
    assert len(load(append_sheet_xml(create_workbook(runs=TRIALS), 1, formatted))) == 30
    rows = (b"<row>" + CELL + b"</row>") * (MAX_ROWS + 99)
    file = append_sheet_xml(create_workbook(runs=TRIALS, log=TRIALS), 2, rows)
    with pytest.raises(ChoiceNeeded, match="runs, log"):
        load(file)
    assert len(load(file, sheet="runs")) == 30


def test_a_workbook_saved_by_libreoffice():
    """It has a sheet of notes, a title, merged cells, formulas, an error and empty formatted rows."""
    trials = read(Path(__file__).parent / "fixtures" / "libreoffice.xlsx", blank_scores="diverged")
    assert repr(trials.setting(6)) == "{'optimiser': 'adam', 'max_features': 1.0}"
    assert list(trials.frame.index) == [5, 6, 7, 8]
    np.testing.assert_array_equal(trials.frame["val_loss"], [0.41, 0.35, 0.52, np.nan])


def test_utf_8_is_never_taken_for_windows_1252():
    scores = np.random.default_rng(0).normal(size=30).round(4)
    frame = pd.DataFrame({"units": range(1000, 1030), "val_loss": scores, "state": "COMPLETE"})
    file = io.BytesIO(frame.to_csv(index=False).replace("-", "−").encode())
    np.testing.assert_array_equal(read(file).frame["val_loss"], scores)


def test_another_encoding_can_be_named():
    file = io.BytesIO("počet vrstev;dokładność\n2;0,5".encode("cp1250"))
    assert list(load(file, encoding="cp1250")) == ["počet vrstev", "dokładność"]
    with pytest.raises(ValueError, match="neither text in cp0"):
        load(file, encoding="cp0")


def test_text_stays_text_in_a_spreadsheet():
    formulas = ["=cmd", "+A1", "-1+A1", "@SUM(A1)", " =1", "\t=1", "'=1"]
    harmless = ["-1.5", "a;=cmd", "it's"]
    text = spreadsheet.to_csv(pd.DataFrame({"=name": formulas + harmless, "score": -2.5}))
    header, *rows = csv.reader(io.StringIO(text), quoting=csv.QUOTE_NONNUMERIC)
    assert header == ["'=name", "score"]
    assert rows == [["'" + cell, -2.5] for cell in formulas] + [[cell, -2.5] for cell in harmless]
    assert [spreadsheet.unguard_text(cell) for cell, _ in rows] == formulas + harmless
