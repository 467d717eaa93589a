"""Helpers for plain ipywidgets and HTML. Their styles are in static/course.css."""

import functools
from typing import Any

import ipywidgets as widgets
from jinja2 import Environment, PackageLoader, StrictUndefined

from robustviz.publishing.markdown import render_text, to_plain_text


def render_template(macro: str, **arguments: Any) -> str:
    """Return the HTML of a macro in templates/widgets.html.j2."""
    return str(getattr(_load_macros(), macro)(**arguments))


class TemplateWidget(widgets.HTML):
    """HTML from one macro, which runs only when its arguments change, as it would add 1 ms to each step."""

    _arguments: dict[str, Any] | None = None

    def __init__(self, macro: str, **state: Any) -> None:
        super().__init__(**state)
        self._macro = macro

    def set_arguments(self, **arguments: Any) -> None:
        """Show the macro's output for `arguments`."""
        if arguments != self._arguments:
            self.value, self._arguments = render_template(self._macro, **arguments), arguments


def create_widget[W: widgets.DOMWidget](widget_type: type[W], classes: str = "", **state: Any) -> W:
    """Create a widget with CSS classes. All share one layout and style, as each is a model to load."""
    traits = {name: trait for name in ("layout", "style") if (trait := getattr(widget_type, name, None))}
    widget = widget_type(**{name: _get_shared(trait.klass) for name, trait in traits.items()}, **state)
    add_classes(widget, classes)
    return widget


def add_classes(widget: widgets.DOMWidget, classes: str) -> None:
    """Add space-separated CSS classes in one message."""
    with widget.hold_sync():
        for name in classes.split():
            widget.add_class(name)


def toggle_class(widget: widgets.DOMWidget, name: str, is_present: bool) -> None:
    """Add or remove a CSS class."""
    (widget.add_class if is_present else widget.remove_class)(name)


@functools.cache
def _get_shared(widget_type: type) -> Any:
    return widget_type()


@functools.cache
def _load_macros() -> Any:
    environment = Environment(
        loader=PackageLoader("robustviz.ui"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(typeset=render_text, plain=to_plain_text)
    return environment.get_template("widgets.html.j2").module
