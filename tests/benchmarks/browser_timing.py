"""Time a picture in Chromium, from a key press or a drag to its painting."""

import contextlib
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import TimeoutError as PageTimeout
from playwright.sync_api import sync_playwright

from tests.benchmarks import pyplot_peer
from tests.browser.harness import Tab, launch_browser, run_server, write_notebook

PEER_CELL = "%matplotlib inline\nimport pyplot_peer\npyplot_peer.run_interact()"
DRAG_SECONDS = 2

# A picture counts as painted just after the first animation frame that follows its load event.
TIMING_SCRIPT = """
window.paintTimes = [];
window.paintedSources = new Set();
addEventListener("keydown", (event) => (window.pressTime = event.timeStamp), true);
document.addEventListener("load", ({ target }) => {
    if (!(target.naturalWidth > 500)) return;
    paintedSources.add(target.src);
    requestAnimationFrame(() => setTimeout(() => paintTimes.push(performance.now())));
}, true);
"""
DRAG_SCRIPT = """async ([startX, endX, y, milliseconds]) => {
    const startTime = performance.now();
    paintedSources.clear();
    for (let fraction = 0; fraction < 1; fraction = (performance.now() - startTime) / milliseconds) {
        const clientX = startX + (endX - startX) * fraction;
        const options = { clientX, clientY: y, buttons: 1, bubbles: true };
        document.body.dispatchEvent(new MouseEvent("mousemove", options));
        await new Promise(requestAnimationFrame);
    }
    return paintedSources.size;
}"""


@contextlib.contextmanager
def open_browser_and_directory():
    """Yield a browser, and a temporary directory that holds the peer's notebook."""
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        shutil.copy(pyplot_peer.__file__, directory)
        write_notebook(Path(directory, "peer.ipynb"), PEER_CELL)
        yield launch_browser(playwright), Path(directory)


def run_peer_server(directory):
    return run_server(directory, "voila", "peer.ipynb", "--Voila.ip=127.0.0.1")


def open_timed_tab(browser, url, is_lab=False):
    """Return a tab whose first picture has been painted. In JupyterLab this runs the first cell."""
    tab = Tab(browser, height=900 if is_lab else 720)
    tab.page.add_init_script(TIMING_SCRIPT)
    tab.page.goto(url)
    if is_lab:
        tab.page.get_by_text("| Idle").wait_for()
        tab.page.locator(".jp-Notebook .cm-content:visible").first.click()
        tab.page.keyboard.press("Control+Enter")
    tab.page.wait_for_function("paintTimes.length")
    return tab


def open_peer_tab(browser, url, is_lab=False):
    """Plain Voilà occasionally hangs on `interact`. That load is repeated, and not counted against it."""
    with contextlib.suppress(PageTimeout):
        return open_timed_tab(browser, url, is_lab)
    return open_timed_tab(browser, url, is_lab)


def close_tab(tab):
    tab.page.goto("about:blank")
    tab.context.close()


def time_steps(page, handle, keys):
    """Return the median seconds from a key press on `handle` to the next painted picture."""
    seconds = []
    for key in keys:
        page.wait_for_timeout(250)
        page.evaluate("paintTimes = []")
        handle.press(key)
        page.wait_for_timeout(60)  # polling now would take processor time from what is being timed
        page.wait_for_function("paintTimes.some((time) => time > pressTime)", polling=50)
        seconds.append(page.evaluate("paintTimes.find((time) => time > pressTime) - pressTime") / 1000)
    return statistics.median(seconds)


def time_drag_frame(page, handle):
    """Return the seconds per distinct frame of a drag to the farther end, at 60 mouse events a second."""
    box = handle.bounding_box()
    start, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    rail = handle.evaluate("handle => handle.closest('.noUi-base').getBoundingClientRect().toJSON()")
    end = rail["right"] if start < rail["x"] + rail["width"] / 2 else rail["left"]
    page.mouse.move(start, y)
    page.mouse.down()
    frame_count = page.evaluate(DRAG_SCRIPT, [start, end, y, 1000 * DRAG_SECONDS])
    page.mouse.up()
    return DRAG_SECONDS / max(frame_count, 1)


def list_keys(slider, value, count):
    """Return `count` arrow keys that move `slider` towards its farther end, and back if it is short."""
    is_high = slider.values.index(slider.snap(value)) >= len(slider.values) / 2
    outward, back = ("ArrowLeft", "ArrowRight") if is_high else ("ArrowRight", "ArrowLeft")
    distance = min(count, len(slider.values) // 2)
    return (([outward] * distance + [back] * distance) * count)[:count]


def time_peer(tab):
    """Return the seconds per step and per frame of a drag, and close the tab."""
    handle = tab.page.get_by_role("slider")
    seconds = time_steps(tab.page, handle, ["ArrowRight"] * 20), time_drag_frame(tab.page, handle)
    close_tab(tab)
    return seconds
