"""Create a grid for each scene of a figure, and divide a page's budget among the grids.

Every grid first gets the lines that its text asks for. The remaining budget goes to further lines, then to
every combination of the first two axes, and then to more positions.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from robustviz.authoring import Choice, Control, Guesses, Preset, Seed, Slider
from robustviz.publishing.markdown import render_text
from robustviz.publishing.website.frames import FrameWriter
from robustviz.publishing.website.game import GameGrid
from robustviz.publishing.website.grid import COMBINED_AXIS_COUNT, Grid

MIN_OPTIONAL_FRACTION = (
    0.15  # of a budget, so that one slow figure leaves its page's quick ones their controls
)


def create_grids(
    writer: FrameWriter, settings: Mapping[str, Any], control_names: Sequence[str] | None
) -> list[Grid]:
    """Return the grids of `explore`: one over `control_names`, or for None one for each preset."""
    lesson = writer.lesson
    if control_names is not None:
        controls = [lesson.get_control(name) for name in control_names]
        return [_create_grid(writer, settings, controls, len(controls), COMBINED_AXIS_COUNT)]
    kept = {each.name: settings[each.name] for each in lesson.controls if each.is_kept_by_presets}
    scenes = [(preset, lesson.settings(preset.name) | kept) for preset in lesson.presets]
    if all(scene_settings != settings for _, scene_settings in scenes):
        scenes.insert(0, (Preset("", "Start"), dict(settings)))
    grids = []
    for preset, scene_settings in scenes:
        # A preset's point is usually made by the sliders that it moves.
        controls = sorted(
            (control for control in lesson.controls if control.name != lesson.view_setting),
            key=lambda c: (
                not isinstance(c, Guesses),
                not isinstance(c, Slider),
                c.name not in preset.settings,
            ),
        )
        moved_count = sum(each.name in preset.settings for each in lesson.get_visible_sliders(scene_settings))
        axis_count = min(max(moved_count, 1), COMBINED_AXIS_COUNT) if lesson.presets else COMBINED_AXIS_COUNT
        is_initial = scene_settings == settings
        grids.append(grid := _create_grid(writer, scene_settings, controls, axis_count, int(is_initial)))
        grid.properties |= {"preset": preset.name, "label": preset.label, "isInitial": is_initial}
        grid.properties["description"] = render_text(preset.description)
    return grids


def _create_grid(
    writer: FrameWriter,
    settings: Mapping[str, Any],
    controls: Sequence[Control],
    axis_count: int,
    required_count: int,
) -> Grid:
    """Return a grid over the first `axis_count` of `controls` that a page can offer."""
    visible = [control for control in controls if control.is_visible(settings)]
    chosen = [each for each in visible if isinstance(each, Slider | Choice | Guesses | Seed)][:axis_count]
    others = [control for control in chosen if not isinstance(control, Guesses)]
    if game := next((control for control in chosen if isinstance(control, Guesses)), None):
        grid: Grid = GameGrid(
            writer, settings, others, game, is_main=game is chosen[0] and required_count > 1
        )
    else:
        grid = Grid(writer, settings, others, required_count)
    grid.properties = {"isInitial": True, "labels": {control.name: control.label for control in visible}}
    return grid


def render_grids(grids: Iterable[Grid], budget: float) -> list[Grid]:
    """Render and return `grids`, at a total cost of `budget`, or more if their required lines need it."""
    started = []
    for grid in grids:
        grid.render_required_lines()
        started.append(grid)
    budget = max(budget, sum(grid.cost for grid in started) + MIN_OPTIONAL_FRACTION * budget)

    def get_remaining_budget() -> float:
        return budget - sum(grid.cost for grid in started)

    for grid in sorted(started, key=lambda grid: grid.cost / len(grid.frames)):
        grid.render_optional_lines(get_remaining_budget())
    # Cheap grids come first, and leave to the others what they do not use.
    started.sort(key=lambda grid: grid.estimate_full_cost() / grid.weight)
    for index, grid in enumerate(started):
        remaining = get_remaining_budget()
        grid.spend_share(remaining * grid.weight / sum(each.weight for each in started[index:]), remaining)
    return started
