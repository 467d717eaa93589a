"""The Play button, which moves a slider through its range."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any

from robustviz.authoring import Slider
from robustviz.ui.player import Player
from robustviz.ui.tasks import start_task

MAX_POSITION_COUNT = 60  # so that a sweep lasts about 6 s
POSITION_SECONDS = 0.09
SIMULATION_TIMEOUT_SECONDS = 0.35  # how long a position waits for a better frame


class Sweep:
    """Calls `apply_changes` with each position of a slider in turn, and `on_end` after the last."""

    def __init__(
        self, player: Player, apply_changes: Callable[[Mapping[str, Any]], None], on_end: Callable[[], None]
    ) -> None:
        self.task: asyncio.Task[None] | None = None  # a task ends when it is no longer this one
        self._player, self._apply_changes, self._on_end = player, apply_changes, on_end

    def start(self, slider: Slider, value: float) -> None:
        """Sweep upwards from `value`, or from the first position if `value` is the last."""
        positions = slider.subsample(MAX_POSITION_COUNT)
        self.task = start_task(
            self._visit_positions(slider.name, [p for p in positions if p > value] or positions)
        )

    def pause(self) -> None:
        """End the sweep, if there is one."""
        if self.task:
            self.task = None
            self._on_end()

    async def _visit_positions(self, name: str, positions: list[float]) -> None:
        task, player = asyncio.current_task(), self._player

        def move_to(position: float | None) -> None:
            if self.task is task and (position is None or player.picture.notice.message):
                self.pause()
            elif self.task is task:
                self._apply_changes({name: position})

        player.picture.notice.show_message()  # from here on, a notice is an error of this sweep and ends it
        for position in (*positions, None):
            player.picture.notice.catch_errors(move_to)(position)
            if self.task is not task:
                return
            deadline = time.perf_counter() + SIMULATION_TIMEOUT_SECONDS
            await asyncio.sleep(POSITION_SECONDS)
            while player.task and (player.result is None or time.perf_counter() < deadline):
                await asyncio.sleep(POSITION_SECONDS)
