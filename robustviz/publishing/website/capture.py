"""Runs inside a notebook's kernel: collects the displayed figures, and renders them after the last cell."""

import contextlib
import dataclasses
import json
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import publish_display_data

from robustviz._utils.files import write_atomically
from robustviz.authoring import Lesson, Question
from robustviz.publishing.website import SITE_MIME_TYPE
from robustviz.publishing.website.frames import FrameWriter, create_file_name
from robustviz.publishing.website.grid import Grid
from robustviz.publishing.website.scenes import create_grids, render_grids

WORKER_COUNT = 2  # for one page; the build also runs several pages at once

_figures: list[list[Grid]] = []
_opened_paths: set[str] = set()
_grid_indices: multiprocessing.SimpleQueue[int | None]  # of the grids that no worker has taken


def start_capture(asset_directory: str) -> None:
    """Make a question display as its description, and a figure as its index in `_figures`."""

    def add_figure(lesson: Lesson, settings: dict[str, Any], control_names: list[str] | None) -> int:
        _figures.append(create_grids(FrameWriter(lesson, Path(asset_directory)), settings, control_names))
        return len(_figures) - 1

    def format_widget(widget: Any) -> dict[str, Any]:
        # By attribute, because the widgets are in a layer above this one.
        if isinstance(question := getattr(widget, "question", None), Question):
            return {SITE_MIME_TYPE: {"question": dataclasses.asdict(question)}}
        if isinstance(lesson := getattr(widget, "lesson", None), Lesson):
            return {SITE_MIME_TYPE: {"figures": [add_figure(lesson, widget.settings, widget.control_names)]}}
        if isinstance(lessons := getattr(widget, "lessons", None), list) and hasattr(widget, "view"):
            return {
                SITE_MIME_TYPE: {"figures": [add_figure(each, each.settings(), None) for each in lessons]}
            }
        return widget._repr_mimebundle_()

    formatter = get_ipython().display_formatter.mimebundle_formatter  # type: ignore[union-attr]
    formatter.for_type_by_name("ipywidgets.widgets.widget", "Widget", format_widget)
    sys.addaudithook(_record_open)


def finish_capture(seconds: float) -> None:
    """Render the figures in `seconds` of CPU time. Display their descriptions and the input files."""
    global _grid_indices
    _grid_indices, grid_count = multiprocessing.SimpleQueue(), sum(map(len, _figures))
    # Workers must be forked, because a notebook's lessons cannot be pickled.
    can_fork = sys.platform == "linux" and not count_library_threads()
    worker_count = WORKER_COUNT if can_fork and grid_count > 1 else 1
    for index in (*range(grid_count), *[None] * worker_count):
        _grid_indices.put(index)
    if worker_count == 1:
        results = [_render_share(seconds)]
    else:
        context = multiprocessing.get_context("fork")
        with ProcessPoolExecutor(worker_count, context, _exit_with_kernel) as executor:
            results = list(executor.map(_render_share, [seconds / worker_count] * worker_count))
    scenes = {grid_id: scene for share, _ in results for grid_id, scene in share.items()}
    figures = [_write_script(grids[0].writer, [scenes[id(grid)] for grid in grids]) for grids in _figures]
    input_paths = [path for _, paths in results for path in paths]
    publish_display_data({SITE_MIME_TYPE: {"figures": figures, "inputs": input_paths}})


def _render_share(seconds: float) -> tuple[dict[int, dict[str, Any]], list[str]]:
    """Render grids until none is left. Return their scenes by `id`, and the files that this process read."""
    all_grids = [grid for grids in _figures for grid in grids]
    grids = render_grids((all_grids[index] for index in iter(_grid_indices.get, None)), seconds)
    modules = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    paths = [str(Path(path).absolute()) for path in {*modules, *_opened_paths} if isinstance(path, str)]
    return {id(grid): grid.describe_scene() for grid in grids}, paths


def count_library_threads() -> int:
    """Return the number of native threads on Linux, other than the kernel's own. A fork would lack them."""
    python_ids, count = {str(thread.native_id) for thread in threading.enumerate()}, 0
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # the thread has just ended
            count += task.name not in python_ids and not (task / "comm").read_text().startswith("ZMQbg")
    return count


def _exit_with_kernel() -> None:
    """End this worker if the kernel is killed; otherwise it would wait for another task for ever."""
    kernel: Any = multiprocessing.parent_process()
    threading.Thread(target=lambda: kernel.join() or os._exit(1), daemon=True).start()


def _record_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | Path):
        _opened_paths.add(str(arguments[0]))


def _write_script(writer: FrameWriter, scenes: list[dict[str, Any]]) -> dict[str, Any]:
    """Write a figure's script, and return what the page shows before it loads."""
    # A script, because a page that is opened from file:// cannot fetch JSON.
    script = f"registerScenes({json.dumps(scenes, separators=(',', ':'))});\n".encode()
    script_name = create_file_name(script, ".js")
    write_atomically(writer.output_directory / script_name, script)
    initial = next(scene for scene in scenes if scene["isInitial"])
    initial_frame = initial["frames"][",".join(str(axis["initialIndex"]) for axis in initial["axes"])]
    frames = [frame for scene in scenes for frame in scene["frames"].values()]
    images = {name for frame in frames for state in frame.get("states", [frame]) for name in state["images"]}
    return {
        "title": writer.lesson.title,
        "script": script_name,
        "frame": {key: value for key, value in initial_frame.items() if key != "states"},
        "files": sorted({script_name, *images}),
    }
