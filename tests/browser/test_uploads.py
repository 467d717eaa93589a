"""A researcher brings their own table to the dashboard."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from robustviz.trials import MAX_BYTES, MAX_ROWS
from tests.browser.harness import run_server, write_notebook


def create_table(header="rate,loss", best=0.4):
    return "\n".join([header, *(f"{i / 50},{(i / 50 - best) ** 2}" for i in range(50))]).encode()


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("uploads")
    write_notebook(directory / "trials.ipynb", 'import robustviz as rv\nrv.dashboard(["your_trials"])')
    with run_server(directory, "robustviz", "trials.ipynb", environment={"TMPDIR": str(directory)}) as server:
        yield server


@pytest.fixture
def tab(server, open_tab):
    tab = open_tab(server.url + "?lesson=your_trials")
    tab.status, tab.picks, tab.caption_element = map(
        tab.page.locator, (".rv-status", ".rv-picks", ".rv-caption")
    )
    tab.dialog = tab.page.get_by_role("dialog")
    expect(tab.status).to_contain_text("example.csv")
    return tab


def find_accessibility_violations(tab):
    violations = Axe().run(tab.page, context=".rv-root").response["violations"]
    return [(violation["id"], node["html"]) for violation in violations for node in violation["nodes"]]


def assert_page_fits(tab):
    tab.wait_for_final_frame()
    assert tab.image.bounding_box()["width"] > 1000
    assert tab.page.evaluate(
        "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    ) == [1280, 720]
    tools = tab.page.locator(".rv-tools").bounding_box()
    assert tools["y"] + tools["height"] <= 720


def assert_picks_fit(tab):
    """The table spans the page, and neither it nor a cell needs a scroll."""
    assert tab.picks.bounding_box()["width"] > 0.9 * tab.page.viewport_size["width"]
    overflows = tab.page.locator(".rv-picks, .rv-picks :is(th, td)").evaluate_all(
        "boxes => boxes.flatMap(b => [b.scrollWidth - b.clientWidth, b.scrollHeight - b.clientHeight])"
    )
    assert max(overflows) <= 1


def test_upload_twice_download_and_go_back_to_the_example(server, tab):
    assert_page_fits(tab)
    assert_picks_fit(tab)
    for best in (0.4, 0.72):
        tab.upload("runs.csv", create_table("my_private_rate,loss", best))
        expect(tab.picks.locator("tbody tr").first.locator("td").last).to_have_text(str(best))
    expect(tab.status).to_contain_text("runs.csv: loss, lower is better; 50 rows used, 0 left out")
    tab.get_button("No smoothing").click()
    expect(tab.picks).to_contain_text("k = 1.")
    picks = pd.read_csv(io.BytesIO(tab.download("Download picks")))
    assert list(picks.my_private_rate) == [0.72] * 3 and "runs" not in tab.page.url
    files = [path for path in server.log.parent.rglob("*") if path.is_file()]
    assert not [path for path in files if b"my_private_rate" in path.read_bytes()]
    tab.get_button("Example").click()
    expect(tab.caption_element).to_contain_text("example.csv")

    tab.page.set_viewport_size({"width": 390, "height": 844})
    tab.wait_for_final_frame()
    assert_picks_fit(tab)
    name, value = tab.picks.get_by_text("momentum"), tab.picks.locator(".rv-robust td").last
    assert name.bounding_box()["y"] == value.bounding_box()["y"]  # a phone has a row for each parameter


def test_a_question_opens_the_dialog_and_the_keyboard_answers_it(tab):
    assert find_accessibility_violations(tab) == []
    tab.upload("study.csv", create_table("rate,value"))
    expect(tab.dialog).to_contain_text("lower or a higher value")
    expect(tab.caption_element).to_contain_text("No result: study.csv")
    direction = tab.dialog.get_by_label("Direction")
    expect(direction).to_be_focused()
    assert find_accessibility_violations(tab) == []
    for better in ("lower", "higher"):
        tab.page.keyboard.press("ArrowDown")
        expect(tab.dialog).to_contain_text(f"Score: value ({better} is better)")
        expect(direction).to_be_focused()
    tab.dialog.get_by_label("rate", exact=True).select_option(label="log")
    expect(tab.alert).to_contain_text("cannot be log")
    expect(tab.dialog.get_by_label("rate", exact=True)).to_have_value('"linear"')
    assert find_accessibility_violations(tab) == []
    tab.page.keyboard.press("Escape")
    expect(tab.dialog).to_be_hidden()
    expect(tab.alert).to_have_count(0)
    tab.get_button("Details").press("Enter")
    expect(tab.dialog).to_contain_text("within ε of it")
    assert find_accessibility_violations(tab) == [] and b"Robust best" in tab.download("Download report")


def test_the_largest_table_works_and_one_beyond_a_limit_is_refused(tab, tmp_path):
    def upload_from_disk(name, content):  # Playwright takes far longer to send a buffer to the page
        (tmp_path / name).write_bytes(content)
        tab.page.locator(".rv-root input[type=file]").set_input_files(tmp_path / name)

    rate, depth, noise = np.random.default_rng(0).random((3, MAX_ROWS))
    frame = pd.DataFrame({"rate": rate, "depth": depth, "loss": abs(rate - 0.3) + noise, "notes": "x" * 200})
    content = frame.to_csv(index=False).encode().ljust(MAX_BYTES, b"\n")
    assert len(content) == MAX_BYTES
    upload_from_disk("full.csv", content)
    expect(tab.status).to_contain_text("100,000 rows used, 0 left out; 2,000 drawn")
    tab.get_slider("ε").press("End")
    expect(tab.caption_element).to_contain_text(re.compile(r"ε = 3\b"))

    too_many = b"rate,loss\n" + b"1,2\n" * (MAX_ROWS + 1)
    for name, oversized, limit in (
        ("big.csv", content + b"\n", "25 MB"),
        ("long.csv", too_many, "100,000 rows"),
    ):
        upload_from_disk(name, oversized)
        expect(tab.alert).to_contain_text(limit)
        expect(tab.caption_element).to_have_text(f"No result: {name} was refused.")
        expect(tab.picks.locator("table")).to_have_count(0)
    assert find_accessibility_violations(tab) == []
    tab.get_button("Back to full.csv").click()
    expect(tab.caption_element).to_contain_text("In full.csv")


def test_markup_and_long_names_stay_text_and_the_page_still_fits(tab):
    column = "<img src=x onerror=a()>"
    tab.upload(f"<i>{'W' * 200}.csv", create_table(f"{column},$x$_{'W' * 180}_loss"))
    expect(tab.picks).to_contain_text(column)
    expect(tab.status).to_contain_text("<i>WWW")
    assert_page_fits(tab)
    assert tab.page.locator(".rv-trials :is(img, i), mjx-container").count() == 0


def test_a_reload_reports_the_discarded_upload_once_and_one_click_accepts_a_reading(tab):
    tab.upload("runs.csv", create_table("rate,score"))
    tab.dialog.get_by_role("button", name="Accept").click()
    expect(tab.status).to_contain_text("runs.csv: score, higher is better")
    tab.page.reload()
    expect(tab.alert).to_contain_text("reloading discarded runs.csv")
    expect(tab.status).to_contain_text("runs.csv is no longer in memory")
    expect(tab.picks.locator("table")).to_have_count(0)
    assert tab.page.evaluate("Object.values(sessionStorage).join()").count("runs.csv") == 0
