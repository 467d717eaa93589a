"""Turn settings into frames: a first one at once, then better ones until the settings change."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from robustviz.authoring import Lesson, Progress
from robustviz.lessons import LESSONS
from robustviz.ui.frames import FrameRenderer, get_frame_key
from robustviz.ui.picture import Picture
from robustviz.ui.tasks import start_task

REFINEMENT_DELAY_SECONDS = 0.08  # longer than the gap between the steps of a drag, which it would slow
FRAME_INTERVAL_SECONDS = 0.12  # between the frames of a running simulation
MESSAGE_WINDOW_SECONDS = 0.002  # between its steps, for the kernel to handle messages
FIRST_RESULT_TIMEOUT_SECONDS = 0.05  # the picture is cleared only if the first result takes longer
STATIC_OUTPUT_TIMEOUT_SECONDS = 0.3  # how long a slow function may delay the end of a cell
OWN_SIMULATION_TIMEOUT_SECONDS = 2  # the same for a user's lesson; most finish, and so save a final picture


class Player:
    """Computes and renders one lesson's settings at a time. `picture` never shows any other settings."""

    lesson: Lesson
    settings: Mapping[str, Any]

    def __init__(self, picture: Picture, on_render: Callable[[Any], None]) -> None:
        self.picture, self._on_render = picture, on_render
        self.result: Any = None  # None until there is something to draw
        self.renderer = FrameRenderer()
        self.task: asyncio.Task[None] | None = None  # a task ends when it is no longer this one
        self._steps: Iterator[Progress[Any]] = iter(())
        self._fraction = 1.0
        self._on_finish: Callable[[], object] | None = None

    def show_settings(self, lesson: Lesson, settings: Mapping[str, Any]) -> None:
        """Render the first result for `settings`, and compute the rest in the background."""
        self.lesson, self.settings, self._steps = lesson, settings, lesson.iterate_results(settings)
        self.result = self.task = self._on_finish = None
        self._fraction, deadline = 0.0, time.perf_counter() + FIRST_RESULT_TIMEOUT_SECONDS
        self._compute_next_step()
        while self.result is None and time.perf_counter() < deadline:
            self._compute_next_step()
        self.send_frame()
        self.resume()

    def stop(self) -> None:
        """Suspend the computation."""
        self.task = self._on_finish = None
        self.picture.is_stopped = self._fraction < 1

    def resume(self) -> None:
        """Continue the computation in the background, or now if there is no event loop."""
        self.picture.is_stopped = False
        if self._fraction < 1 and self.task is None:
            self.task = start_task(self._refine_result())
            if self.task is None:
                self.finish_unless_slow()

    def finish(self, timeout: float = math.inf) -> None:
        """Compute now, until the final result or for `timeout` seconds."""
        if self._fraction < 1:
            deadline = time.perf_counter() + timeout
            while self._fraction < 1 and time.perf_counter() < deadline:
                self._compute_next_step()
            self.send_frame()

    def finish_unless_slow(self) -> None:
        """Call `finish`, with a short timeout if the time depends on the user's own code."""
        if LESSONS.get(self.lesson.name) is self.lesson:
            self.finish()
        elif self.lesson.function_arguments or self.result is None:
            self.finish(STATIC_OUTPUT_TIMEOUT_SECONDS)
        else:
            self.finish(OWN_SIMULATION_TIMEOUT_SECONDS)

    def call_when_finished(self, callback: Callable[[], object]) -> None:
        """Call `callback` once the result is final, unless the computation is stopped or replaced first."""
        self.resume()
        if self.task and self._fraction < 1:
            self._on_finish = callback
        else:
            callback()

    def send_frame(self) -> None:
        """Send the current result's frame and caption, or empty ones if there is no result."""
        frame: dict[str, Any] = {"frame": b"", "caption": "", "caption_html": ""}
        if self.result is not None:
            with self._clear_on_error():
                frame = self.renderer.render(
                    self.lesson.get_view(self.settings), self.result, self.picture.display
                )
        with self.picture.hold_sync():
            for name, value in (frame | {"progress": self._fraction}).items():
                self.picture.set_trait(name, value)
            self.picture.frame_key = get_frame_key(self.lesson, self.settings, self.picture.display)
        self._on_render(self.result)

    def _compute_next_step(self) -> None:
        with self._clear_on_error():
            self._fraction, result = next(self._steps)
        self.result = self.result if result is None else result

    @contextlib.contextmanager
    def _clear_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:  # also an interrupt, which ends the generator
            self.result, self.renderer, self.task, self._fraction = None, FrameRenderer(), None, 1.0
            self.send_frame()
            raise

    async def _refine_result(self) -> None:
        task, render_time = asyncio.current_task(), time.perf_counter() + REFINEMENT_DELAY_SECONDS

        def run_step() -> None:
            nonlocal render_time
            if self.task is task and self._fraction < 1:
                self._compute_next_step()
                if self._fraction < 1 and time.perf_counter() - render_time < FRAME_INTERVAL_SECONDS:
                    return
                self.send_frame()
                render_time = time.perf_counter()
            if self.task is task and self._fraction == 1:
                on_finish, self._on_finish, self.task = self._on_finish, None, None
                if on_finish:
                    on_finish()

        await asyncio.sleep(REFINEMENT_DELAY_SECONDS)
        while self.task is task:
            self.picture.notice.catch_errors(run_step)()
            await asyncio.sleep(MESSAGE_WINDOW_SECONDS)
