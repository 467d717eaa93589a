"""The static site beside its budgets: build time, size, and pages over a link of 50 ms and 10 Mbit/s.

The site is built in a temporary directory, or in WEBSITE_DIRECTORY if that is set. If that already holds a
site, it is only brought up to date, and the row of the full build is omitted.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from robustviz.publishing.website.execution import RECORD_NAME
from tests.benchmarks.measure import Row
from tests.browser.harness import launch_browser
from tests.browser.slow_link import run_slow_link
from tests.browser.static_host import serve_directory

BUILD_SECONDS, REBUILD_SECONDS, FIRST_PICTURE_SECONDS, STEP_SECONDS, MEGABYTES = 600, 60, 1, 0.05, 200
FOCUS_MILLISECONDS, STEP_INTERVAL_MILLISECONDS, STEP_COUNT = 1000, 250, 4

# As in the browser group, a picture counts as painted just after the next animation frame.
TIMING_SCRIPT = """
const waitForPaint = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
document.addEventListener("load", async ({ target }) => {
    const images = [...document.querySelectorAll("#figure-1 img")];
    if (!images.includes(target) || !images.every((image) => image.complete)) return;
    await waitForPaint();
    window.firstPictureTime ??= performance.now();
}, true);
addEventListener("keydown", ({ target, timeStamp }) => {
    const figure = target.closest("figure");
    const observer = new MutationObserver(async () => {
        if (figure.ariaBusy === "true") return;
        observer.disconnect();
        await waitForPaint();
        window.stepDuration = performance.now() - timeStamp;
    });
    observer.observe(figure.querySelector(".caption"), { childList: true });
    observer.observe(figure, { attributeFilter: ["aria-busy"] });
}, true);
"""


def create_row(name, seconds, budget):
    return Row(name, "its budget", seconds, budget, 1, None)


def time_build(directory):
    start = time.perf_counter()
    subprocess.run(
        [Path(sys.executable).with_name("robustviz"), "html", directory], check=True, stdout=sys.stderr
    )
    return time.perf_counter() - start


def measure_builds(directory, rebuild_count):
    is_new, seconds = not (directory / "index.html").exists(), time_build(directory)
    if is_new:
        yield create_row("a full build", seconds, BUILD_SECONDS)
    byte_count = sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
    yield create_row("size (MB, not ms)", byte_count / 1e9, MEGABYTES / 1e3)
    records = directory.glob(f"assets/*/{RECORD_NAME}")
    for path in sorted(records, key=lambda path: -json.loads(path.read_bytes())["duration"])[:rebuild_count]:
        shutil.rmtree(path.parent)  # the worst case: a change that alters every frame
        yield create_row(f"a rebuild of {path.parent.name}", time_build(directory), REBUILD_SECONDS)


def time_steps(page, slider):
    """Return the seconds from each of a few key presses to its frame, after a second of focus."""
    slider.focus()
    page.wait_for_timeout(FOCUS_MILLISECONDS)
    index, last_index = int(slider.input_value()), int(slider.get_attribute("max"))
    key, distance = ("ArrowLeft", index) if 2 * index > last_index else ("ArrowRight", last_index - index)
    seconds = []
    for _ in range(min(STEP_COUNT, distance)):
        page.evaluate("window.stepDuration = null")
        page.keyboard.press(key)
        page.wait_for_timeout(STEP_INTERVAL_MILLISECONDS)  # polling now would slow what is being timed
        seconds.append(page.wait_for_function("window.stepDuration").json_value() / 1000)
    return seconds


def time_page(browser, url, figure_count):
    """Return the seconds to the first picture with an empty cache, and the median of the figures' steps."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.add_init_script(TIMING_SCRIPT)
        page.goto(url)
        first_picture = page.wait_for_function("window.firstPictureTime").json_value() / 1000
        page.wait_for_function("!document.querySelector('figure.lesson:not([aria-busy])')")
        figures = page.locator("figure.lesson:has([type=range]:enabled)").all()[:figure_count]
        steps = [time_steps(page, figure.locator("[type=range]:enabled").first) for figure in figures]
    return first_picture, statistics.median(seconds for each in steps for seconds in each)


def measure_pages(directory, figure_count):
    names = sorted(path.stem for path in directory.glob("[0-9][0-9]_*.html"))
    with sync_playwright() as playwright, serve_directory(directory) as host, run_slow_link(host) as url:
        browser = launch_browser(playwright)
        time_page(browser, f"{url}{names[0]}.html", 1)  # a visitor's browser has already started
        times = [time_page(browser, f"{url}{name}.html", figure_count) for name in names]
    for what, seconds, budget in zip(
        ("the first picture", "a step after 1 s of focus"),
        zip(*times, strict=True),
        (FIRST_PICTURE_SECONDS, STEP_SECONDS),
        strict=True,
    ):
        yield create_row(f"{what}, median of {len(names)} pages", statistics.median(seconds), budget)
        yield create_row(f"{what}, worst page ({names[seconds.index(max(seconds))]})", max(seconds), budget)


def iterate_rows(quick):
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(os.environ.get("WEBSITE_DIRECTORY") or temporary_directory)
        yield from measure_builds(directory, rebuild_count=1 if quick else 3)
        yield from measure_pages(directory, figure_count=1 if quick else 3)
