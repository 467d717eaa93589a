"""Each lesson through Python: a widget's first frame, a finished figure, and the command line."""

import asyncio
import io
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import matplotlib.pyplot as plt

import robustviz as rv
from robustviz.plotting import export
from tests.benchmarks import pyplot_peer
from tests.benchmarks.measure import Row, measure_best_time, measure_peak_mb
from tests.browser.harness import BIN_DIRECTORY
from tests.lessons.layout_checks import clear_lesson_caches


def render_peer_frame():
    figure = pyplot_peer.create_figure(20)
    figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")  # as Jupyter's inline backend does
    plt.close(figure)


async def time_slowest_slider(lesson, settings):
    """Inside an event loop, as in a kernel, so that a simulation pauses after its first frame."""
    view = rv.explore(lesson.name, **{k: v for k, v in settings.items() if v is not None}).view
    view.picture.display = {"pixel_width": 1240}
    medians = []
    for slider in lesson.get_visible_sliders(settings):
        widget, times = view.panel.widgets[slider.name], []
        step = -1 if widget.index > len(widget.options) / 2 else 1
        for _ in range(min(5, len(widget.options) // 2)):
            start = time.perf_counter()
            widget.index += step
            times.append(time.perf_counter() - start)
        medians.append(statistics.median(times))
        view.set_settings(settings)
    view.player.stop()
    return max(medians)


def render_png(lesson):
    clear_lesson_caches()
    return export.encode_figure(lesson.figure(), "png")


def iterate_rows(quick):
    plt.switch_backend("agg")
    frame = measure_best_time(render_peer_frame, 5)
    for lesson in rv.LESSONS.values():
        defaults = lesson.settings()
        largest = lesson.apply_changes(
            defaults, {slider.name: slider.values[-1] for slider in lesson.get_visible_sliders(defaults)}
        )
        for size, settings in [("defaults", defaults), ("largest settings", largest)][: 1 if quick else 2]:
            ours = asyncio.run(time_slowest_slider(lesson, settings))
            memory = measure_peak_mb(partial(lesson.compute_result, settings))
            yield Row(f"{lesson.name}: slowest slider, {size}", "a pyplot frame", ours, frame, None, memory)
        yield Row(
            f"{lesson.name}: finished PNG",
            "a pyplot frame",
            measure_best_time(partial(render_png, lesson), 1),
            frame,
            None,
            None,
        )

    with tempfile.TemporaryDirectory() as directory:

        def time_command(*arguments):
            return measure_best_time(
                partial(subprocess.run, arguments, cwd=directory, check=True, capture_output=True), 2
            )

        script = time_command(sys.executable, pyplot_peer.__file__)
        for arguments in ["robust_peak -o a.png", "convergence -o a.pdf", "robust_peak -o a.gif"]:
            ours = time_command(BIN_DIRECTORY / "robustviz", "figure", *arguments.split())
            yield Row(f"robustviz figure {arguments}", "a pyplot script", ours, script, None, None)
