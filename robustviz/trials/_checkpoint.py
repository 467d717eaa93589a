"""An append-only record of a random search, in the CSV format of `Trials.to_csv`."""

import csv
import hashlib
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from robustviz._utils import spreadsheet
from robustviz.trials.table import SAVED_COLUMNS, SAVED_FORMAT

INDEX_COLUMN = "trial_index"


class Checkpoint:
    """A CSV file with one line per finished trial. No cell contains a line break."""

    def __init__(self, path: str | os.PathLike[str], reading: Mapping[str, Any], space_description: str):
        self._path, self._names = Path(path).expanduser(), list(reading["scales"])
        columns = [INDEX_COLUMN, *self._names, reading["score"], *SAVED_COLUMNS]
        header = spreadsheet.format_rows([columns]).encode(spreadsheet.ENCODING, "backslashreplace")
        space_hash = hashlib.sha256(space_description.encode(errors="backslashreplace")).hexdigest()
        record = json.dumps({**reading, "format": SAVED_FORMAT, "arguments": {}, "space": space_hash})
        try:
            self._write_bytes(b"")
            content = self._path.read_bytes()
        except OSError as error:
            raise ValueError(f"checkpoint: cannot write {path}: {error.strerror}") from error
        size = content.rfind(b"\n") + 1  # a killed process can leave a partial last line
        self._rows = list(csv.reader(io.StringIO(content[len(header) : size].decode(errors="replace"))))
        is_same_search = all(
            row[len(columns) - 1 :] == ["" if index else record] for index, row in enumerate(self._rows)
        )
        if not (is_same_search and header.startswith(content[: len(header)])):
            problem = "is not from a search with this space and direction, or has been edited"
            raise ValueError(f"checkpoint: {path} {problem}; give another path")
        os.truncate(self._path, size if self._rows else 0)
        self._write_bytes(b"" if self._rows else header)
        self._unwritten_record = "" if self._rows else record

    def iterate_trials(self) -> Iterator[tuple[int, dict[str, str], float | str]]:
        """Yield the index, the cells, and the score or error message of each trial that was saved earlier."""
        for row in self._rows:
            index, *cells, score, state, error, _ = map(spreadsheet.unguard_text, row)
            outcome = error if state == "FAILED" else float(score or "nan")
            yield int(index), dict(zip(self._names, cells, strict=True)), outcome

    def append_trial(self, index: int, cells: Iterable[Any], outcome: float | str) -> None:
        """Write one trial, and flush it to the disk. `outcome` is the score or an error message."""
        result = ["", "FAILED", outcome] if isinstance(outcome, str) else [outcome, "COMPLETE", ""]
        line = spreadsheet.format_rows([[index, *cells, *result, self._unwritten_record]])
        self._write_bytes(line.encode(errors="backslashreplace"))
        self._unwritten_record = ""

    def _write_bytes(self, content: bytes) -> None:
        with self._path.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
