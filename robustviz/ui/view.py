"""One scene at a time: its picture, controls, presets and tools."""

import sys
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import ipywidgets as widgets
from matplotlib.figure import Figure

from robustviz.authoring import Control, Drag, Lesson, Preset, Settings, Slider, links
from robustviz.authoring.controls import MAX_SEED
from robustviz.plotting import export, series
from robustviz.publishing.markdown import render_text
from robustviz.ui.controls import ControlPanel
from robustviz.ui.elements import TemplateWidget, create_widget
from robustviz.ui.frames import Prefetcher, has_own_data
from robustviz.ui.picture import Picture
from robustviz.ui.player import Player
from robustviz.ui.sequence import Scene
from robustviz.ui.sweep import Sweep


class LessonView:
    """The widgets and the state that `explore` and `dashboard` share. `control_names` limits the controls."""

    scene: Scene
    lesson: Lesson
    settings: dict[str, Any]
    panel: ControlPanel

    def __init__(self, control_names: Sequence[str] | None = None) -> None:
        self.picture = picture = create_widget(Picture)
        self.notice = picture.notice
        self.player = Player(picture, self._on_render)
        self.sweep = Sweep(self.player, self.apply_changes, self._update_tools)
        self.presets = create_widget(TemplateWidget, "rv-inline", macro="preset_buttons")
        self.description = create_widget(widgets.HTML, "rv-description")
        self.controls = create_widget(widgets.VBox, "rv-dock")
        self.tools = create_widget(TemplateWidget, "rv-inline", macro="tools")
        self.query_parameters: dict[str, object] = {}  # what a link holds besides the settings
        self.active_preset: str | None = None
        self.on_preset: Callable[[str], None] = lambda name: None  # called when a preset becomes active
        self._control_names, self._last_moved = control_names, ""
        self._panels: dict[Lesson, ControlPanel] = {}
        self._saved_values: dict[tuple[Lesson, str, Hashable], Any] = {}  # uploads and games
        prefetcher = Prefetcher(picture)
        picture.actions |= {
            "prefetch": lambda request_id, key: prefetcher.send_frame(
                request_id, key, self.lesson, self.settings
            ),
            "preset": self.apply_preset,
            "play": self.toggle_sweep,
            "resample": self.increment_seed,
            "reset": lambda: self.set_settings(self.scene.initial_settings),
            "download": self.download_figure,
            "copy": lambda: picture.copy_text(self.to_python()),
            "stop": self.stop,
            "resume": self.player.resume,
        }
        picture.observe(self.notice.catch_errors(self._on_display), "display")
        picture.observe(self.notice.catch_errors(lambda _change: self._update_readout()), "hover")
        picture.observe(self.notice.catch_errors(lambda change: self._on_drag(**change.new)), "drag")

    def open_scene(
        self, scene: Scene, settings: Mapping[str, Any], explicit_names: Collection[str] = ()
    ) -> None:
        """Show `scene` at `settings`. Saved values replace those that are not in `explicit_names`."""
        self.sweep.pause()
        lesson = scene.lesson
        if lesson not in self._panels:
            self.picture.progress = 0.05  # a lesson's first frame may have to import a library
            shown = [
                c for c in lesson.controls if self._control_names is None or c.name in self._control_names
            ]
            self._panels[lesson] = ControlPanel(
                shown, self.notice.catch_errors(partial(self._on_change, lesson))
            )
        self.scene, self.lesson, self.panel, self.active_preset = scene, lesson, self._panels[lesson], None
        self._last_moved = next(iter(self._control_names or ()), "")
        self._preset_settings = {
            preset.name: _get_determined_settings(lesson, preset) for preset in lesson.presets
        }
        try:
            self._show_settings(settings, explicit_names)
        finally:
            self.controls.children = [self.panel.widget]

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        """Go to other settings, keeping uploads and games."""
        self.sweep.pause()
        self._show_settings(settings)

    def apply_preset(self, name: str) -> None:
        """Go to a preset. Controls such as the seed keep their values, unless the preset sets them."""
        self.sweep.pause()
        explicit_names = self.lesson.get_preset(name).settings
        self._show_settings(
            self.lesson.apply_changes(self.settings, self._preset_settings[name]), explicit_names
        )

    def apply_changes(self, changes: Mapping[str, Any]) -> None:
        """Change some settings."""
        self._show_settings(self.lesson.apply_changes(self.settings, changes), changes)

    def increment_seed(self) -> None:
        """Draw a new sample."""
        self.apply_changes({"seed": (self.settings["seed"] + 1) % (MAX_SEED + 1)})

    def toggle_sweep(self) -> None:
        """Start or pause the sweep of the slider that was moved last."""
        if self.sweep.task:
            self.sweep.pause()
        elif slider := self._get_sweep_slider():
            self.sweep.start(slider, self.settings[slider.name])
            self._update_tools()

    def stop(self) -> None:
        """Suspend the sweep and the computation."""
        self.sweep.pause()
        self.player.stop()

    def render_figure(self) -> Figure:
        """Render the current settings as a light-theme Figure, after completing any running simulation."""
        self.player.finish()
        if self.player.result is None:
            raise ValueError("there is no figure, because the computation failed at these settings")
        return self.lesson.render_figure(self.player.result, self.settings)

    def download_figure(self, extension: str) -> None:
        """Send the final figure to the browser, in one of `export.FORMATS`."""
        self.sweep.pause()
        file_name = f"{self.lesson.name}.{extension}"
        self.player.call_when_finished(
            lambda: self.picture.send_download(
                file_name, export.encode_figure(self.render_figure(), extension)
            )
        )

    def to_python(self) -> str:
        """Return the line that redraws the figure. The user's own lesson is named by its variable."""
        expression = f'import robustviz as rv; rv.LESSONS["{self.lesson.name}"]'
        if not self.scene.is_course_lesson:
            variables = vars(sys.modules["__main__"]).items()
            names = (name for name, value in variables if value is self.scene.unbound_lesson)
            expression = next((name for name in names if not name.startswith("_")), "lesson")
        return links.to_python(self.lesson, self.settings, expression)

    def _show_settings(self, settings: Mapping[str, Any], explicit_names: Collection[str] = ()) -> None:
        lesson, self.settings = self.lesson, dict(settings)
        for control in lesson.controls:
            if (state_key := control.get_state_key(settings)) is not None:
                key, value = (lesson, control.name, state_key), settings[control.name]
                if control.name in explicit_names:
                    self._saved_values[key] = value
                self.settings[control.name] = self._saved_values.get(key, value)
        try:
            with self.picture.hold_sync():
                if self.picture.query is not None:
                    self.picture.query = links.to_query(lesson, self.settings, **self.query_parameters)
                self.picture.is_draggable = lesson.get_view(settings).drag is not None
                self.player.show_settings(lesson, self.settings)
            self.notice.show_message()
        finally:
            # After the picture, which is what the learner is waiting for.
            self.panel.show_settings(self.settings)
            self.picture.sliders = self.panel.describe_sliders()
            self._update_presets()
            self._update_tools()

    def _update_presets(self) -> None:
        lesson, previous = self.lesson, self.active_preset
        matches = (
            p for p in lesson.presets if self._preset_settings[p.name].items() <= self.settings.items()
        )
        preset = next(matches, None)
        self.active_preset = preset.name if preset else None
        self.presets.set_arguments(presets=lesson.presets, active=self.active_preset)
        # A preset's description is about the built-in data.
        description = preset.description if preset and not has_own_data(lesson, self.settings) else ""
        self.description.value = render_text(description or lesson.summary)
        if preset and preset.name != previous:
            self.on_preset(preset.name)

    def _update_tools(self) -> None:
        self.tools.set_arguments(
            slider=self._get_sweep_slider(),
            is_playing=self.sweep.task is not None,
            is_random=self.lesson.is_random(self.settings),
            formats=export.FORMATS,
        )

    def _get_sweep_slider(self) -> Slider | None:
        sliders = [s for s in self.lesson.get_visible_sliders(self.settings) if s.name in self.panel.widgets]
        return min(sliders, key=lambda slider: slider.name != self._last_moved, default=None)

    def _on_change(self, lesson: Lesson, control: Control, value: Any) -> None:
        if lesson is not self.lesson:  # an upload can finish after the learner has moved on
            if not control.is_in_link:
                self._saved_values[lesson, control.name, control.get_state_key({})] = value
        elif not hasattr(control, "max_length") or len(value) <= control.max_length:
            self._apply_user_changes({control.name: value})
        elif "seed" in self.settings:  # the game is over, and its rounds are known
            self.increment_seed()
        else:
            self.apply_changes({control.name: control.default})

    def _apply_user_changes(self, changes: Mapping[str, Any]) -> None:
        self.sweep.pause()
        sliders = self.lesson.get_visible_sliders(self.settings)
        self._last_moved = next((s.name for s in sliders if s.name in changes), self._last_moved)
        self.apply_changes(changes)

    def _on_display(self, _change: object) -> None:
        if self.picture.frame:
            self.player.send_frame()

    def _on_render(self, result: Any) -> None:
        if result is not None:
            self.panel.show_result(result)
        self._update_readout()

    def _find_axes(self, position: Sequence[float]) -> Any:
        renderer = self.player.renderer.blitter if self.picture.frame and position else None
        return renderer and series.find_axes(renderer.layout.figure, *position)

    def _update_readout(self) -> None:
        axes, position = self._find_axes(self.picture.hover), self.picture.hover
        self.picture.readout = (
            series.format_readout(axes, *series.to_data_coordinates(axes, *position)) if axes else ""
        )

    def _on_drag(self, start: Sequence[float], position: Sequence[float], **_: object) -> None:
        # A drag belongs to the panel where it started, even after it has left that panel.
        axes, drag = self._find_axes(start), self.lesson.get_view(self.settings).drag
        if axes and drag:
            x, y = series.to_data_coordinates(axes, *position)
            values = drag(Drag(axes.figure.axes.index(axes), x, y, Settings(self.settings)))
            controls = [c for c in map(self.lesson.get_control, values) if c.is_visible(self.settings)]
            snapped = {control.name: control.snap(values[control.name]) for control in controls}
            if changes := {name: value for name, value in snapped.items() if value != self.settings[name]}:
                self._apply_user_changes(changes)


def _get_determined_settings(lesson: Lesson, preset: Preset) -> dict[str, Any]:
    """Return the preset's settings, without the controls that keep their values."""
    kept = {control.name for control in lesson.controls if control.is_kept_by_presets} - set(preset.settings)
    return {name: value for name, value in lesson.settings(preset.name).items() if name not in kept}
