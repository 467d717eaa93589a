"""The states of a guessing game, at each point of a grid."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from robustviz.authoring import Control, Guesses
from robustviz.publishing.website.frames import Frame, FrameWriter
from robustviz.publishing.website.grid import Grid, Point

MIN_STATE_COUNT, MAX_STATE_COUNT = 15, 230  # 3 and 12 rounds of the course's game
MAIN_GAME_STATE_COUNT, MAIN_GAME_WEIGHT = 40, 10  # where the text asks first for the game: 5 rounds or more


class GameGrid(Grid):
    """A grid with at most one axis and a game at each point, whose frame lists the game's `states`.

    All games are equally long, so that changing a display option keeps the presses.
    """

    def __init__(
        self,
        writer: FrameWriter,
        settings: Mapping[str, Any],
        controls: Sequence[Control],
        game: Guesses,
        is_main: bool,
    ) -> None:
        super().__init__(writer, settings, controls[:1], required_count=1)
        self.game, self._min_state_count = game, MAIN_GAME_STATE_COUNT if is_main else MIN_STATE_COUNT
        self.weight = MAIN_GAME_WEIGHT if is_main else 1
        self._searches: dict[Point, Iterator[list[Frame]]] = {}
        self._level_size = 1

    def render_required_lines(self) -> None:
        super().render_required_lines()
        self._searches = {point: self._search_states(point) for point in self.frames}
        self.frames = {point: frame | {"states": []} for point, frame in self.frames.items()}
        self._extend_games(self._min_state_count, math.inf)

    def estimate_full_cost(self) -> float:
        return self.cost * MAX_STATE_COUNT / len(self.frames[self.origin]["states"])

    def spend_share(self, share: float, budget: float) -> None:
        self._extend_games(MAX_STATE_COUNT, self.cost + share)

    def describe_scene(self) -> dict[str, Any]:
        game = self.game
        options = {"options": [*game.options.items()], "resetBy": game.reset_by}
        return super().describe_scene() | {"game": {"name": game.name, "label": game.label} | options}

    def _extend_games(self, state_count: float, max_cost: float) -> None:
        """Add presses until a game has `state_count` states, or the next round would exceed `max_cost`."""
        states, round_cost = self.frames[self.origin]["states"], self.cost / 2
        while len(states) < state_count and self.cost + round_cost < max_cost:
            start_cost = self.cost
            # End on a level that grew if one comes, which in the course's game is after a guess is judged.
            for _ in range(2):
                previous_count, previous_size = len(states), self._level_size
                for point, search in self._searches.items():
                    self.frames[point]["states"] += next(search, [])
                self._level_size = len(states) - previous_count
                if self._level_size > previous_size:
                    break
            if not self._level_size:
                return
            round_cost = self.cost - start_cost

    def _search_states(self, point: Point) -> Iterator[list[Frame]]:
        """Yield the states of a game breadth first. A state's `next` maps each press to a state's index.

        Sequences of presses with equal frames are one state; otherwise their number is exponential.
        """
        settings, game = self._apply_point(point), self.game
        indices: dict[str, int] = {}

        def add_state(presses: str, level: dict[str, Frame]) -> int:
            frame = self._render_frame({**settings, game.name: presses})
            if (key := repr(frame)) not in indices:
                indices[key], level[presses] = len(indices), frame | {"next": {}}
            return indices[key]

        level: dict[str, Frame] = {}
        add_state(settings[game.name], level)
        while level:
            yield list(level.values())
            parents, level = level, {}
            for presses, state in parents.items():
                if len(presses) < game.max_length:
                    state["next"] = {option: add_state(presses + option, level) for option in game.options}
