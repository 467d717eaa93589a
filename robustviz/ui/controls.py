"""The widgets of a lesson's controls, chosen by `Control.widget_type`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from robustviz._utils.validation import check_choice
from robustviz.authoring import Control
from robustviz.ui.elements import add_classes, create_widget, toggle_class
from robustviz.ui.picture import STATIC_DIRECTORY
from robustviz.ui.upload import UploadWidget


class _SliderWidget(widgets.SelectionSlider):
    """A slider that gains a position for a value from a keyword or link that lies between two of its own."""

    def __init__(self, control: Any, **state: Any) -> None:
        self.control = control
        super().__init__(options=self._list_options(control.default), value=control.default, **state)

    def show_value(self, value: float) -> None:
        if all(position != value for _, position in self.options):
            self.set_trait("options", self._list_options(value))
        self.value = value

    def _list_options(self, value: float) -> list[tuple[str, float]]:
        return [(self.control.format_value(each), each) for each in sorted({*self.control.values, value})]


class _GuessWidget(widgets.HBox):
    """One button per option. A press appends the option's key to `value`."""

    value = traitlets.Unicode()

    def __init__(self, control: Any, **state: Any) -> None:
        buttons = []
        for key, label in control.options.items():
            buttons.append(create_widget(widgets.Button, description=label, tooltip=control.help))
            buttons[-1].on_click(lambda _button, key=key: setattr(self, "value", self.value + key))
        super().__init__([create_widget(widgets.Label, value=control.label), *buttons], **state)


class _ShapeWidget(anywidget.AnyWidget):
    """A button that starts or ends drawing, and one keyboard-operated bar per control point."""

    _esm = (STATIC_DIRECTORY / "shape.js").read_text(encoding="utf-8")

    value = traitlets.Any().tag(sync=True)
    fields = traitlets.Dict().tag(sync=True)

    def __init__(self, control: Any, **state: Any) -> None:
        self.control = control
        fields = {name: getattr(control, name) for name in ("label", "help", "low", "high")}
        super().__init__(fields=fields | {"heights": control.snap(control.initial_heights)}, **state)

    @traitlets.validate("value")
    def _parse_value(self, proposal: Any) -> Any:
        return self.control.parse(proposal["value"])


def _create_slider(control: Any) -> widgets.DOMWidget:
    return create_widget(_SliderWidget, control=control, description=control.label, tooltip=control.help)


def _create_selection(widget_type: type[widgets.DOMWidget], control: Any) -> widgets.DOMWidget:
    options = [(label, value) for value, label in control.labels.items()]
    return create_widget(
        widget_type, options=options, value=control.default, description=control.label, tooltip=control.help
    )


def _create_upload(control: Any) -> widgets.DOMWidget:
    widget = UploadWidget(control)
    add_classes(widget, "rv-data-control")
    return widget


# Each widget has a `value` trait. It may also have the methods `show_value(value)` and `show_result(result)`.
WIDGET_FACTORIES: Mapping[str, Callable[[Any], widgets.DOMWidget]] = {
    "slider": _create_slider,
    "toggle_buttons": lambda control: _create_selection(widgets.ToggleButtons, control),
    "dropdown": lambda control: _create_selection(widgets.Dropdown, control),
    "buttons": lambda control: create_widget(_GuessWidget, "rv-guesses", control=control),
    "shape": lambda control: create_widget(_ShapeWidget, control=control),
    "upload": _create_upload,
}


class ControlPanel:
    """Calls `on_change(control, value)` when the learner changes a widget, but not in `show_settings`."""

    def __init__(self, controls: Sequence[Control], on_change: Callable[[Control, Any], None]) -> None:
        self._on_change, self._is_updating = on_change, False
        # The same order in every lesson: the sliders, then the others as the lesson lists them.
        self._controls = sorted(
            (c for c in controls if c.widget_type), key=lambda c: c.widget_type != "slider"
        )
        self.widgets = {control.name: self._create_widget(control) for control in self._controls}
        self.widget = create_widget(widgets.Box, "rv-controls", children=list(self.widgets.values()))

    def show_settings(self, settings: Mapping[str, Any]) -> None:
        """Set each widget's value and visibility."""
        self._is_updating = True
        try:
            for control in self._controls:
                widget, value = self.widgets[control.name], settings[control.name]
                toggle_class(widget, "rv-hidden", not control.is_visible(settings))
                if hasattr(widget, "show_value"):
                    widget.show_value(value)
                else:
                    widget.value = value
        finally:
            self._is_updating = False

    def describe_sliders(self) -> list[dict[str, Any]]:
        """Return what the browser needs to read the sliders' values from their models."""
        return [
            {
                "name": name,
                "label": w.description,
                "values": [value for _, value in w.options],
                "id": w.model_id,
            }
            for name, w in self.widgets.items()
            if isinstance(w, _SliderWidget)
        ]

    def show_result(self, result: Any) -> None:
        """Pass `result` to the widgets that describe it."""
        for widget in self.widgets.values():
            if hasattr(widget, "show_result"):
                widget.show_result(result)

    def _create_widget(self, control: Control) -> widgets.DOMWidget:
        widget = check_choice(f"the widget_type of {control.name}", control.widget_type, WIDGET_FACTORIES)(
            control
        )
        widget.observe(lambda change: self._is_updating or self._on_change(control, change.new), "value")
        return widget
