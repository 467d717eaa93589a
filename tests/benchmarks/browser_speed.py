"""The dashboard on loopback, beside `interact` under plain Voilà."""

import time
from statistics import median

import robustviz as rv
from robustviz.authoring import links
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

FUNCTION_CELL = """import math
import robustviz as rv
rv.dashboard([
    ("robust_peak", {"function": lambda x: math.sin(7 * x)}),
    ("convergence", {"function": lambda x: abs(x).sum(), "x0": [1, -2, 0.5]}),
])"""
LOAD_COUNT, LOAD_INTERVAL_SECONDS = 5, 6  # visitors arrive one by one


def time_first_picture(browser, url, open_tab):
    time.sleep(LOAD_INTERVAL_SECONDS)
    tab = open_tab(browser, url)
    seconds = tab.page.evaluate("paintTimes[0]") / 1000
    close_tab(tab)
    return seconds


def measure_first_picture(browser, server, peer_server):
    """Alternate between the two servers, so that a change in the machine's speed affects both."""
    targets = (server.url + "?lesson=robust_peak", open_timed_tab), (peer_server.url, open_peer_tab)
    pairs = [[time_first_picture(browser, *target) for target in targets] for _ in range(LOAD_COUNT)]
    return Row("address to first picture", "interact", *map(median, zip(*pairs, strict=True)), 1.5, None)


def time_sliders(tab, lesson, step_count):
    """Return the step time of each slider in each view, at the first preset that shows it."""
    seconds = {}
    for settings in (lesson.settings(preset.name) for preset in lesson.presets):
        for slider in lesson.get_visible_sliders(settings):
            if (name := f"{slider.name} {lesson.get_view(settings).name}") not in seconds:
                tab.visit(links.to_query(lesson, settings))
                keys = list_keys(slider, settings[slider.name], step_count)
                seconds[name] = time_steps(tab.page, tab.get_slider(slider.label), keys)
    return seconds


def measure_lessons(browser, server, peer_step, peer_frame, step_count):
    tab, steps, frames = open_timed_tab(browser, server.url + "?lesson=robust_peak&k=1"), [], []
    kernel = server.find_kernel(tab)
    for lesson in rv.LESSONS.values():
        seconds = time_sliders(tab, lesson, step_count)
        steps += seconds.values()
        slowest, memory = max(seconds, key=seconds.get), kernel.memory_info().rss / 1e6
        yield Row(
            f"{lesson.name}: slowest slider ({slowest})", "interact", seconds[slowest], peer_step, 2, memory
        )
        tab.visit(f"lesson={lesson.name}")
        frames.append(
            time_drag_frame(tab.page, tab.get_slider(lesson.get_visible_sliders(lesson.settings())[0].label))
        )
        yield Row(f"{lesson.name}: a frame of a 2 s drag", "interact", frames[-1], peer_frame, None, None)
    close_tab(tab)
    yield Row(
        f"slider to pixels, median of {len(steps)} sliders", "interact", median(steps), peer_step, 4, None
    )
    yield Row("a frame of a 2 s drag, median over lessons", "interact", median(frames), peer_frame, 5, None)


def measure_own_function(browser, server, peer_step, step_count):
    tab = open_timed_tab(browser, server.url + "?lesson=robust_peak")
    for name in ("robust_peak", "convergence"):
        seconds = []
        for handle in tab.visit(f"lesson={name}").page.locator(".noUi-handle:visible").all():
            is_last = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
            keys = ("ArrowLeft", "ArrowRight") if is_last else ("ArrowRight", "ArrowLeft")
            seconds.append(time_steps(tab.page, handle, (keys * step_count)[:step_count]))
        yield Row(
            f"{name} with a cheap function, median slider", "interact", median(seconds), peer_step, 4, None
        )
    close_tab(tab)


def iterate_rows(quick):
    step_count = 3 if quick else 9
    with open_browser_and_directory() as (browser, directory):
        with run_server(directory, "robustviz") as server:
            with run_peer_server(directory) as peer_server:
                peer_step, peer_frame = time_peer(open_peer_tab(browser, peer_server.url))
                yield measure_first_picture(browser, server, peer_server)
            yield from measure_lessons(browser, server, peer_step, peer_frame, step_count)
        write_notebook(directory / "function.ipynb", FUNCTION_CELL)
        with run_server(directory, "robustviz", "function.ipynb") as server:
            yield from measure_own_function(browser, server, peer_step, step_count)
