"""The trials panel, driven by the messages that its page sends. tests/browser drives the page itself."""

import html
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from markupsafe import escape

import robustviz as rv
from robustviz.authoring import links
from robustviz.trials import MAX_BYTES, MAX_ROWS
from robustviz.ui.upload import CHUNK_BYTES

RATES = np.arange(1, 13) / 100
QUADRATIC = pd.DataFrame({"rate": RATES, "loss": (RATES - 0.05) ** 2})


def to_bytes(content):
    return content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content


class Page:
    """Stands in for upload.js."""

    def __init__(self, view=None):
        self.view = view or rv.explore("your_trials").view
        self.widget, self.messages = self.view.panel.widgets["trials"], []
        self.widget.send = lambda message, buffers=None: self.messages.append((message, buffers))

    def start_transfer(self, name, size, transfer_id=1):
        self.widget.handle_message({"type": "start", "id": transfer_id, "name": name, "size": size}, [])

    def upload(self, name, content):
        self.messages.clear()
        self.start_transfer(name, len(to_bytes(content)))
        return self.send_chunks(to_bytes(content))

    def send_chunks(self, content):
        chunk_count = 0
        while self.messages and self.messages[-1][0]["type"] == "request":
            request, chunk_count = self.messages.pop()[0], chunk_count + 1
            chunk = content[request["start"] : request["end"]]
            self.widget.handle_message({"type": "chunk", "id": request["id"]}, [chunk])
        return chunk_count

    def send_action(self, *action):
        """Operate a control, which must be on the page."""
        is_button = action[0] in ("example", "back", "download", "accept")
        assert f'data-action="{escape(json.dumps(action if is_button else action[:-1]))}"' in self.html
        self.messages.clear()
        self.widget.handle_message({"type": "action", "action": list(action)}, [])
        assert self.view.notice.widget.value == ""

    @property
    def html(self):
        return "".join(getattr(self.widget, f"{name}_html") for name in self.widget.panel.part_names)

    @property
    def trials(self):
        return self.view.player.result.picks.trials

    @property
    def focused_action(self):
        """The action of the control that has the focus in the dialog that has just opened."""
        assert self.messages[-1][0] == {"type": "open", "name": "reading"}
        assert self.view.player.result.picks is None
        action = re.search(r'data-action="([^"]*)"[^>]* autofocus', self.widget.reading_html)[1]
        return json.loads(html.unescape(action))


@pytest.fixture(autouse=True)
def shorten_the_analysis(monkeypatch):
    """test_your_trials.py checks the full sweep over radii and folds."""
    monkeypatch.setattr("robustviz.lessons.your_trials.study.RADII", (0.3,))
    monkeypatch.setattr("robustviz.lessons.your_trials.validation.SPLIT_COUNT", 1)


@pytest.fixture
def page():
    return Page()


def create_workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return file.getvalue()


def test_an_upload_shows_its_name_reading_and_picks_and_outlasts_presets(page):
    assert "example.csv" in page.widget.status_html
    page.upload("runs.csv", QUADRATIC.assign(state=np.where(RATES < 0.12, "COMPLETE", "PRUNED")))
    page.view.apply_preset("no_smoothing")
    page.view.set_settings(page.view.lesson.settings())
    assert "runs.csv</b>: loss, lower is better; 11 rows used, 1 left out" in page.widget.status_html
    assert "Left out, state PRUNED: row 13" in page.widget.reading_html
    assert "<td>0.05</td>" in page.widget.picks_html and "runs.csv" in page.view.picture.caption
    page.send_action("example")
    assert page.view.settings["trials"] is None and "example.csv" in page.view.picture.caption
    page.send_action("back")
    assert page.trials.source == "runs.csv"


@pytest.mark.parametrize(
    ("content", "field", "answer", "check"),
    [
        (QUADRATIC.assign(accuracy=1 - RATES), ["score"], "accuracy", lambda t: t.direction == "max"),
        (QUADRATIC.rename(columns={"loss": "value"}), ["direction"], "max", lambda t: t.direction == "max"),
        (
            QUADRATIC.rename(columns={"rate": "time"}),
            ["parameters", "time"],
            "log",
            lambda t: t.parameters[0].scale == "log",
        ),
        (QUADRATIC.assign(state=["ODD", "EVEN"] * 6), ["states", "ODD"], True, lambda t: len(t.frame) == 6),
        (
            QUADRATIC.assign(dataset=["a", "b", "b"] * 4),
            ["where", "dataset"],
            "a",
            lambda t: len(t.frame) == 4,
        ),
        (
            QUADRATIC.assign(dataset=["a", "b", "b"] * 4),
            ["where", "dataset"],
            True,
            lambda t: len(t.frame) == 12,
        ),
        (
            QUADRATIC.assign(rule=["a", "A"] * 6)[["rule", "loss"]],
            ["case"],
            "match",
            lambda t: t.frame["rule"].nunique() == 2,
        ),
        (b"x,acc\n1,80\n2,85%", ["bare_numbers"], "percent", lambda t: t.frame["acc"].max() == 0.85),
        (b"x,acc\n1,\n2,3\n3,4", ["blank_scores"], "skip", lambda t: len(t.frame) == 2),
        (b"size;loss\n1,500;3\n2,500;1\n3,500;2\n", ["decimal"], ",", lambda t: t.frame["size"].max() == 3.5),
        (create_workbook(one=QUADRATIC, two=QUADRATIC[:5]), ["sheet"], "two", lambda t: len(t.frame) == 5),
    ],
    ids=[
        "score",
        "direction",
        "parameters",
        "states",
        "where",
        "pool",
        "case",
        "percent",
        "blank",
        "decimal",
        "sheet",
    ],
)
def test_each_question_opens_the_dialog_and_its_answer_can_be_copied(
    page, content, field, answer, check, tmp_path, monkeypatch
):
    content = to_bytes(content)
    name = "it's runs.csv"
    page.upload(name, content)
    assert page.focused_action in (field, ["accept"]) and "needs a choice" in page.view.picture.caption
    page.send_action(*field, answer)
    assert check(page.trials)

    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert eval(page.widget.value.to_python()).describe() == page.trials.describe()
    exec(links.to_python(page.view.lesson, page.view.settings, "rv.LESSONS['your_trials']"), {"rv": rv})


def test_each_part_of_a_reading_can_be_changed(page):
    states, sets = ["COMPLETE", "COMPLETE", "PRUNED"] * 4, ["a", "b"] * 6
    page.upload(
        "runs.csv", QUADRATIC.assign(depth=np.arange(12) % 5, value=RATES, state=states, dataset=sets)
    )
    page.send_action("score", "value")
    page.send_action("direction", "min")
    page.send_action("where", "dataset", True)
    page.send_action("accept")  # loss, between the parameters, is not one of them
    assert len(page.trials.frame) == 8 and "pooled" in page.widget.status_html
    page.send_action("states", "PRUNED", True)
    page.send_action("where", "dataset", "b")
    assert len(page.trials.frame) == 6 and "only b" in page.widget.status_html
    page.send_action("parameters", "rate", "log")
    page.send_action("parameters", "depth", False)
    page.send_action("parameters", "loss", "auto")
    assert [each.name for each in page.trials.parameters] == ["rate", "loss"]
    page.send_action("score", "loss")
    assert page.trials.parameters == (rv.trials.Parameter("rate", "log"),)
    page.send_action("score", "value")
    assert page.focused_action == ["direction"]  # the one chosen for another score is not carried over


def test_one_click_accepts_each_likely_reading(page):
    page.upload("runs.csv", b"kd_loss_mix,rate,f1_negative\n0.3,1,0.5\n0.7,2,0.6\n0.2,4,0.4")
    for likely in ("score=&#39;f1_negative&#39;", "direction=&#39;max&#39;", "parameters=["):
        assert page.focused_action == ["accept"] and f"The likely reading is {likely}" in page.html
        page.send_action("accept")
    assert page.view.player.result.picks.raw.parameters == {"kd_loss_mix": 0.7, "rate": 2}


def test_an_impossible_change_is_explained_and_costs_nothing(page):
    page.upload("runs.csv", QUADRATIC.assign(rate=RATES - 0.01))
    before = page.trials
    page.send_action("parameters", "rate", "log")
    assert 'role="alert"' in page.widget.reading_html and "cannot be log" in page.widget.reading_html
    assert page.trials is before


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"0" * (MAX_BYTES + 1), "larger than 25 MB"),
        (b"rate,loss\n" + b"1,2\n" * (MAX_ROWS + 1), "more than 100,000 rows"),
        (b"", "is empty"),
        (b"\x89PNG\x00\x00\x01", "neither text"),
    ],
    ids=["bytes", "rows", "empty", "picture"],
)
def test_a_refused_file_leaves_no_old_result_and_loses_no_work(page, content, reason):
    page.upload("good.csv", QUADRATIC)
    chunk_count = page.upload("bad.csv", content)
    assert chunk_count == 0 or len(content) <= MAX_BYTES
    assert 'role="alert"' in page.widget.picks_html and reason in page.widget.picks_html
    assert page.view.picture.caption == "No result: bad.csv was refused."
    assert "<table" not in page.html and "Download" not in page.html
    page.view.render_figure().draw_without_rendering()
    page.send_action("back")
    assert page.trials.source == "good.csv" and "alert" not in page.html


def test_a_file_arrives_in_chunks_and_shows_no_result_until_it_is_whole(page):
    content = QUADRATIC.assign(notes="x" * 100_000).to_csv(index=False).encode()
    page.start_transfer("long.csv", len(content))
    assert page.view.picture.caption == "No result: long.csv is loading." and page.widget.picks_html == ""
    assert page.send_chunks(content) == -(-len(content) // CHUNK_BYTES) == 2
    assert len(page.trials.frame) == 12


def test_a_later_file_cancels_a_transfer(page):
    content = QUADRATIC.to_csv(index=False).encode()
    page.start_transfer("first.csv", 100, transfer_id=1)
    page.start_transfer("second.csv", len(content), transfer_id=2)
    page.widget.handle_message({"type": "chunk", "id": 1}, [b"x" * 100])
    page.send_chunks(content)
    assert page.trials.source == "second.csv" and page.trials.parameters[0].name == "rate"


def test_a_file_that_ends_early_is_refused(page):
    page.start_transfer("short.csv", 10_000)
    page.send_chunks(QUADRATIC.to_csv(index=False).encode())
    assert "upload it again" in page.widget.picks_html


def test_an_upload_that_ends_in_another_lesson_is_kept():
    dashboard = rv.dashboard(["your_trials", "robust_peak"])
    dashboard.open_query("lesson=your_trials")
    page, content = Page(dashboard.view), QUADRATIC.to_csv(index=False).encode()
    page.start_transfer("runs.csv", len(content))
    dashboard.open_query("lesson=robust_peak")
    page.send_chunks(content)
    assert "runs.csv" not in page.view.picture.caption and page.view.notice.widget.value == ""
    dashboard.open_query("lesson=your_trials")
    assert "runs.csv" in page.widget.status_html and "runs" not in page.view.picture.query


def test_a_users_text_stays_text_on_the_page_and_in_the_download(page):
    frame = QUADRATIC.assign(**{'<b>"kind': ["=cmd()", "=1+<b>"] * 6}).rename(columns={"rate": "=rate"})
    page.upload('<b>"x.csv', frame)
    assert (
        not re.search(r'<b>(?:"|&#34;|</td>)', page.html) and "&lt;b&gt;&#34;kind" in page.widget.picks_html
    )
    page.send_action("download", "picks")
    picks = pd.read_csv(io.BytesIO(page.messages[-1][1][0]))
    assert list(picks["pick"]) == ["raw", "smoothed", "robust"] and picks["'=rate"][0] == 0.05
    assert picks['<b>"kind'].str.startswith("'=").all()
    page.send_action("download", "report")
    assert "Robust best by radius" in page.messages[-1][1][0].decode()


def test_a_table_given_in_python_can_be_read_another_way():
    page = Page(rv.explore("your_trials", trials=rv.trials.read(QUADRATIC, source="mine")).view)
    assert "mine</b>: loss, lower" in page.widget.status_html
    page.send_action("direction", "max")
    assert page.view.player.result.picks.raw.parameters == {"rate": 0.12}


def test_the_readers_notes_are_shown_beside_the_picks():
    page = Page()
    page.upload("runs.csv", QUADRATIC)
    assert "check that none of these is an outcome" in page.widget.picks_html


def test_a_reload_reports_the_discarded_file_but_never_replaces_a_loaded_one(page):
    page.widget.handle_message({"type": "reload", "name": "runs.csv"}, [])
    assert "reloading discarded runs.csv" in page.widget.picks_html and "<table" not in page.html
    page.upload("runs.csv", QUADRATIC)
    page.widget.handle_message({"type": "reload", "name": "runs.csv"}, [])
    assert page.trials.source == "runs.csv"
