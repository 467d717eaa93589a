"""The dashboard over a slow link, beside `interact` over the same link, under Voilà and in JupyterLab."""

from statistics import median

import robustviz as rv
from tests.benchmarks.browser_timing import (
    close_tab,
    list_keys,
    open_browser_and_directory,
    open_peer_tab,
    open_timed_tab,
    run_peer_server,
    time_drag_frame,
    time_peer,
    time_steps,
)
from tests.benchmarks.measure import Row
from tests.browser.harness import run_server, write_notebook
from tests.browser.slow_link import run_slow_link

FOCUS_SECONDS = 1  # before a step that may have been prefetched


def measure_slow_link(label, tab, peer_times, step_count):
    """Yield medians over the lessons, of each one's first slider. Each measurement has an empty cache."""
    (peer_step, peer_frame), first_steps, steps, frames = peer_times, [], [], []
    for index, lesson in enumerate(rv.LESSONS.values()):
        settings = lesson.settings()
        slider, last_slider = (lesson.get_visible_sliders(settings)[i] for i in (0, -1))
        tab.page.get_by_role("link", name="Lessons").click()
        tab.page.locator(".rv-gallery a").nth(index).click()
        tab.page.mouse.move(0, 0)
        handle = tab.get_slider(slider.label)
        handle.wait_for()
        tab.wait_for_final_frame()
        first_key, *keys = list_keys(slider, settings[slider.name], 1 + step_count)
        first_steps.append(time_steps(tab.page, handle, [first_key]))
        tab.page.wait_for_timeout(1000 * FOCUS_SECONDS)
        steps.append(time_steps(tab.page, handle, keys))
        tab.step_slider(last_slider.label, list_keys(last_slider, settings[last_slider.name], 1)[0])
        handle.hover()
        tab.page.wait_for_timeout(1000 * FOCUS_SECONDS)
        frames.append(time_drag_frame(tab.page, handle))
    close_tab(tab)
    for what, seconds, peer_seconds, target in [
        ("a step after 1 s of focus", steps, peer_step, 10),
        ("a slider's first step", first_steps, peer_step, 3),
        ("a frame of a 2 s drag after 1 s of hovering", frames, peer_frame, 10),
    ]:
        name = f"{label}, 50 ms and 10 Mbit/s: {what}"
        yield Row(name, "interact", median(seconds), peer_seconds, target, None)


def measure_voila(browser, directory, step_count):
    with run_peer_server(directory) as server, run_slow_link(server.url) as url:
        peer_times = time_peer(open_peer_tab(browser, url))
    with run_server(directory, "robustviz") as server, run_slow_link(server.url) as url:
        tab = open_timed_tab(browser, url + "?lesson=robust_peak")
        yield from measure_slow_link("Voilà", tab, peer_times, step_count)


def measure_lab(browser, directory, step_count):
    write_notebook(
        directory / "course.ipynb",
        "import robustviz as rv\nboard = rv.dashboard()\nboard.move_step(1)\nboard",
    )
    with run_server(directory, "robustviz", "lab", ".") as server, run_slow_link(server.url) as url:
        # A workspace each, so that only one notebook is open.
        peer_url, course_url = (
            f"{url}lab/workspaces/{name}/tree/{name}.ipynb?token={server.read_token()}"
            for name in ("peer", "course")
        )
        peer_times = time_peer(open_peer_tab(browser, peer_url, is_lab=True))
        tab = open_timed_tab(browser, course_url, is_lab=True)
        yield from measure_slow_link("JupyterLab", tab, peer_times, step_count)


def iterate_rows(quick):
    with open_browser_and_directory() as (browser, directory):
        for measure_server in (measure_voila, measure_lab):
            yield from measure_server(browser, directory, 5 if quick else 9)
