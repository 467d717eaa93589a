"""The upload panel: load a table, change how it is read, and show and download the picks."""

import io
import json
from collections.abc import Sequence
from typing import Any

import jinja2

from robustviz.authoring import PanelUpdate
from robustviz.lessons.your_trials import form
from robustviz.lessons.your_trials.captions import format_score, format_value
from robustviz.lessons.your_trials.projection import MAX_POINT_COUNT
from robustviz.lessons.your_trials.study import Result
from robustviz.lessons.your_trials.table import Table, load_example
from robustviz.trials import MAX_BYTES, MIN_BALL_COUNT, RULES, encode_csv, get_default_resamples, report

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("robustviz.lessons.your_trials"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# Jinja's `tojson` is not escaped for attributes in double quotes. The result of `json` is.
_ENVIRONMENT.filters |= {"shorten": format_value, "score": format_score, "json": json.dumps}
_ENVIRONMENT.globals.update(RULES=RULES, MIN_BALL_COUNT=MIN_BALL_COUNT, MAX_POINT_COUNT=MAX_POINT_COUNT)
_PANEL: Any = _ENVIRONMENT.get_template("panel.html").module
_PICKS: Any = _ENVIRONMENT.get_template("picks.html").module


class TrialsPanel:
    """An `UploadPanel` whose value is a `Table`, or None for the example."""

    max_bytes = MAX_BYTES
    part_names: Sequence[str] = ("status", "picks", "reading", "details")

    def __init__(self) -> None:
        self._result: Result | None = None
        self._last_valid_table: Table | None = None  # what "Back" restores, such as after a refused file

    def render_layout(self) -> str:
        return str(_PANEL.render_layout())

    def render_parts(self, result: Result) -> dict[str, str]:
        table, previous, self._result = result.table, self._result, result
        is_example, picks = table is load_example(), result.picks
        parts = {
            "picks": _PICKS.render_picks(result, is_example) if picks else _PANEL.render_problem(table),
            "details": _PICKS.render_details(result, picks and get_default_resamples(picks)),
        }
        if previous is None or previous.table is not table:
            if table.trials and not is_example:
                self._last_valid_table = table
            parts["status"] = _PANEL.render_status(table, is_example, self._last_valid_table)
            parts["reading"] = _PANEL.render_form(table, None, *form.create_fields(table))
        return parts

    def create_placeholder(self, name: str, error: Exception | None = None) -> Table:
        return Table(name, problem=error)

    def load_file(self, name: str, content: bytes) -> PanelUpdate:
        file = io.BytesIO(content)
        file.name = name
        table = Table(name, file=file).apply_choices()
        return PanelUpdate(table, dialog="reading" if table.question else None)

    def handle_action(self, value: Table | None, action: str, *arguments: Any) -> PanelUpdate:
        if action in ("example", "back"):
            return PanelUpdate(self._last_valid_table if action == "back" else None)
        if action == "download":
            return PanelUpdate(value, download=self._create_download(*arguments))
        current = value or load_example()
        table = current.apply_choices(**form.get_changes(current, action, *arguments))
        if table.trials or table.question or table.cells is not current.cells:
            return PanelUpdate(table, dialog="reading" if table.question else None)
        html = _PANEL.render_form(current, table.problem, *form.create_fields(current))
        return PanelUpdate(value, {"reading": html})

    def _create_download(self, kind: str) -> tuple[str, bytes] | None:
        if not (picks := self._result and self._result.picks):
            return None
        if kind == "report":
            return "report.txt", report.as_text(picks, verbose=True).encode("utf-8-sig")
        return "picks.csv", encode_csv(report.as_frame(picks))
