"""The settings at which one scene is rendered.

A *point* has a value for each axis of a grid. A *line* varies one axis, with the others at their initial
values. Costs and budgets are in `FrameWriter`'s seconds.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from robustviz.authoring import Control
from robustviz.publishing.website.axes import GridAxis
from robustviz.publishing.website.frames import Frame, FrameWriter

COMBINED_AXIS_COUNT = 2  # a third would leave each slider about four positions
PLANNED_FRACTION = 0.9  # of a grid's share; the rest absorbs the error of its estimated costs

type Point = tuple[Any, ...]


class Grid:
    """The frames of one scene. The lines of the first `required_count` of `controls` ignore the budget."""

    def __init__(
        self,
        writer: FrameWriter,
        settings: Mapping[str, Any],
        controls: Sequence[Control],
        required_count: int,
    ) -> None:
        self.writer, self.settings, self.required_count = writer, settings, required_count
        self.axes = [GridAxis(control, settings[control.name]) for control in controls]
        self.origin = tuple(axis.initial_value for axis in self.axes)
        self.frames: dict[Point, Frame] = {}
        self.cost, self.weight = 0.0, 1 + required_count  # a grid's share of a budget is proportional to it
        self.step_costs: dict[int, float] = {}  # the mean cost of a frame, by the index of each rendered line
        self.properties: dict[str, Any] = {}  # further items of the description

    def render_required_lines(self) -> None:
        """Render the origin and the required lines."""
        self._render_points([self.origin], math.inf)
        for index in range(len(self.axes))[: self.required_count]:
            self._render_line(index, math.inf)

    def render_optional_lines(self, budget: float) -> None:
        """Render the other lines, as far as `budget` allows."""
        max_cost = self.cost + budget
        for index in range(self.required_count, len(self.axes)):
            self._render_line(index, max_cost)

    def estimate_full_cost(self) -> float:
        """Return the cost of the finest grid."""
        return self._estimate_product_cost([len(axis.values) for axis in self.axes[:COMBINED_AXIS_COUNT]])

    def spend_share(self, share: float, budget: float) -> None:
        """Add the points that are estimated to cost `share`, and stop if they have cost `budget`."""
        axes, max_cost = self.axes[:COMBINED_AXIS_COUNT], self.cost + budget
        if not (axes and self.step_costs.keys() >= set(range(len(axes)))):
            return
        minima = [axis.min_count for axis in axes]
        # The rendered lines are part of a finer grid, but each new row must fill a lesson's cache again.
        line_costs = [(count - 1) * self.step_costs[i] for i, count in enumerate(minima)]
        is_combined = self._estimate_product_cost(minima) <= PLANNED_FRACTION * share + min(line_costs)
        allowed = PLANNED_FRACTION * share + (min(line_costs) if is_combined else sum(line_costs))
        estimate_cost = self._estimate_product_cost if is_combined else self._estimate_line_cost
        counts = choose_counts(minima, [len(a.values) for a in axes], lambda c: estimate_cost(c) <= allowed)
        # The costlier axis changes once a row, so that a lesson's cache serves the rest of the row.
        indices = sorted(range(len(axes)), key=self.step_costs.__getitem__, reverse=True)
        for outer in indices[:1] if is_combined else indices:
            for value in axes[outer].values[: counts[outer]]:
                row = [_replace_item(self.origin, outer, value)]
                for inner in indices[1:] if is_combined else ():
                    row = [_replace_item(row[0], inner, each) for each in axes[inner].values[: counts[inner]]]
                self._render_points(row, max_cost)

    def describe_scene(self) -> dict[str, Any]:
        """Return the scene for site.js. The key of a frame lists the index of its value on each axis."""
        indices = sorted(self.step_costs)
        axes = [self.axes[i] for i in indices]
        values = [self.axes[i].sort_values({point[i] for point in self.frames}) for i in indices]
        frames = {
            ",".join(str(each.index(point[i])) for i, each in zip(indices, values, strict=True)): frame
            for point, frame in self.frames.items()
        }
        pairs = {tuple(point[i] for i in indices[:COMBINED_AXIS_COUNT]) for point in self.frames}
        is_combined = len(pairs) == math.prod(map(len, values[:COMBINED_AXIS_COUNT]))
        return {
            "axes": [axis.describe_control(each) for axis, each in zip(axes, values, strict=True)],
            "frames": frames,
            "combinedCount": COMBINED_AXIS_COUNT if is_combined else 0,
        } | self.properties

    def _render_line(self, index: int, max_cost: float) -> None:
        axis, start_cost = self.axes[index], self.cost
        points = [_replace_item(self.origin, index, value) for value in axis.values[: axis.min_count]]
        if self._render_points(points, max_cost):
            self.step_costs[index] = (self.cost - start_cost) / max(len(points) - 1, 1)

    def _render_points(self, points: Sequence[Point], max_cost: float) -> bool:
        """Add the frames of all `points`, or none if `max_cost` is reached first. Return whether it did."""
        frames = self.frames.copy()
        for point in points:
            # A hidden control returns to its initial value, so that all its positions share one frame.
            settings = self._apply_point(point)
            canonical = tuple(
                value if axis.control.is_visible(settings) else axis.initial_value
                for axis, value in zip(self.axes, point, strict=True)
            )
            if canonical not in frames:
                if self.cost >= max_cost:
                    return False
                frames[canonical] = self._render_frame(self._apply_point(canonical))
            frames[point] = frames[canonical]
        self.frames = frames
        return True

    def _apply_point(self, point: Point) -> dict[str, Any]:
        changes = {axis.control.name: value for axis, value in zip(self.axes, point, strict=True)}
        return self.writer.lesson.apply_changes(self.settings, changes)

    def _render_frame(self, settings: Mapping[str, Any]) -> Frame:
        try:
            frame, cost = self.writer.render_frame(settings, is_final=self.origin not in self.frames)
        except Exception as error:
            changes = {axis.control.name: settings[axis.control.name] for axis in self.axes}
            error.add_note(f"While rendering lesson {self.writer.lesson.name} with {changes}.")
            raise
        self.cost += cost
        # These differ from the axes' own texts where one control limits another. A hidden control has none.
        visible = [axis for axis in self.axes if axis.control.is_visible(settings)]
        return frame | {"texts": {a.control.name: a.format_value(settings[a.control.name]) for a in visible}}

    def _estimate_line_cost(self, counts: Sequence[int]) -> float:
        return sum((count - 1) * self.step_costs[i] for i, count in enumerate(counts))

    def _estimate_product_cost(self, counts: Sequence[int]) -> float:
        """The costlier axis takes a step for each row, and the other for each further point of a row."""
        row_count, cost = 1, 0.0
        for index in sorted(range(len(counts)), key=lambda i: -self.step_costs.get(i, 0)):
            cost += row_count * (counts[index] - 1) * self.step_costs.get(index, 0)
            row_count *= counts[index]
        return cost


def choose_counts(
    minima: Sequence[int], maxima: Sequence[int], is_affordable: Callable[[list[int]], bool]
) -> list[int]:
    """Increase `minima` towards `maxima` for as long as the counts are affordable.

    The first axis gets about twice the count of the second, since the text usually asks for it first.

    >>> choose_counts([7, 7], [41, 41], lambda counts: math.prod(counts) <= 200)
    [20, 10]
    """
    counts = list(minima)
    while extendable := [
        i
        for i, count in enumerate(counts)
        if count < maxima[i] and is_affordable([*counts[:i], count + 1, *counts[i + 1 :]])
    ]:
        counts[min(extendable, key=lambda i: counts[i] * (i + 1))] += 1
    return counts


def _replace_item(point: Point, index: int, value: Any) -> Point:
    return (*point[:index], value, *point[index + 1 :])
