"""A live figure for a notebook cell."""

import base64
from collections.abc import Sequence
from typing import Any

import ipywidgets as widgets

from robustviz._utils.validation import to_list
from robustviz.authoring import Lesson
from robustviz.plotting import export
from robustviz.ui.elements import add_classes, create_widget
from robustviz.ui.sequence import Scene
from robustviz.ui.view import LessonView


class Explorer(widgets.VBox):
    """What `explore` returns. Where widgets cannot run, it displays as a picture and its caption."""

    def __init__(self, scene: Scene, control_names: list[str] | None) -> None:
        self.lesson, self.control_names = scene.lesson, control_names
        self.view = view = LessonView(control_names)
        # An error in the user's function is shown in the widget; an error in a lesson gets its traceback.
        open_scene = (
            view.notice.catch_errors(view.open_scene) if self.lesson.function_arguments else view.open_scene
        )
        open_scene(scene, scene.initial_settings)
        parts = [
            view.picture,
            view.controls,
            create_widget(widgets.HBox, "rv-row rv-tools", children=[view.tools]),
        ]
        if control_names is None:
            parts[:0] = [create_widget(widgets.HBox, "rv-row", children=[view.presets]), view.description]
        super().__init__([*parts, view.notice.widget])
        add_classes(self, "rv-root rv-lesson")

    @property
    def settings(self) -> dict[str, Any]:
        """The current value of every control."""
        return dict(self.view.settings)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        view, bundle = self.view, super()._repr_mimebundle_(**options)
        view.notice.catch_errors(view.player.finish_unless_slow)()
        if view.player.result is not None:
            figure = self.lesson.render_figure(view.player.result, view.settings)
            bundle["image/png"] = base64.b64encode(export.encode_small_png(figure)).decode()
        # How far the user's function has got depends on timing, which a saved output should not.
        text = (
            f"{self.lesson.title}, for your function"
            if self.lesson.function_arguments
            else view.picture.caption
        )
        return bundle | {"text/plain": view.notice.message or text or self.lesson.title}


def explore(
    lesson: str | Lesson, preset: str | None = None, controls: Sequence[str] | None = None, **settings: Any
) -> Explorer:
    """Create a lesson's live figure.

    Parameters
    ----------
    lesson : str or Lesson
        A name in `LESSONS`, or your own lesson.
    preset : str, optional
        The preset to open at, instead of the defaults.
    controls : sequence of str, optional
        The names of the controls to show. By default all appear, together with the presets.
    **settings
        Settings by name, and `function=` with its options where the lesson accepts one.

    Returns
    -------
    Explorer
        A widget. Its attribute `settings` has the current values of the controls.

    Examples
    --------
    >>> explore("robust_peak", controls=["radius"], k=17).settings["k"]
    17
    """
    scene = Scene(lesson, settings | {"preset": preset})
    names = None if controls is None else [scene.lesson.get_control(name).name for name in to_list(controls)]
    return Explorer(scene, names)
