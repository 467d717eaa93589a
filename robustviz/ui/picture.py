"""The two widgets that run our JavaScript: the one that serves a root element, and the picture."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from robustviz.publishing.markdown import MATHML_STYLESHEET
from robustviz.ui.notice import Notice

STATIC_DIRECTORY = Path(__file__).with_name("static")
SCRIPT_NAMES = ("dom", "page", "navigation", "prefetch", "picture", "widget")
FRAME_PLAYER_SCRIPT = Path(__file__).parents[1] / "publishing" / "static" / "frame-player.js"


def join_sources(*paths: Path) -> str:
    """Join source files. anywidget loads one module from a string, so imports among them are removed."""
    return re.sub(r"(?m)^import .*\n", "", "\n".join(path.read_text(encoding="utf-8") for path in paths))


class RootWidget(anywidget.AnyWidget):
    """Serves the enclosing `.rv-root` element: its styles, its buttons, downloads and the clipboard."""

    _esm = join_sources(FRAME_PLAYER_SCRIPT, *(STATIC_DIRECTORY / f"{name}.js" for name in SCRIPT_NAMES))
    _css = join_sources(MATHML_STYLESHEET, STATIC_DIRECTORY / "course.css")

    def __init__(self, **state: Any) -> None:
        super().__init__(**state)
        self.notice = Notice()
        self.actions: dict[str, Callable[..., object]] = {"dismiss": self.notice.show_message}
        self.on_msg(lambda _widget, message, _buffers: self.run_action(*message["action"]))

    def run_action(self, name: str, *arguments: Any) -> None:
        """Call `actions[name]`, as a click on an element with that `data-page-action` does."""
        self.notice.catch_errors(lambda: self.actions[name](*arguments))()

    def send_download(self, file_name: str, content: bytes) -> None:
        """Make the browser save a file."""
        self.send({"type": "download", "name": file_name}, [content])

    def copy_text(self, text: str) -> None:
        """Put `text` on the browser's clipboard."""
        self.send({"type": "copy", "text": text})


class Picture(RootWidget):
    """A root widget with a frame, its caption and a progress bar."""

    # To the browser. They change together, so that a slider step costs one message.
    frame = traitlets.Bytes().tag(sync=True)  # JPEG; empty while there is nothing to draw
    frame_key = traitlets.Dict().tag(sync=True)  # see frames.get_frame_key
    caption = traitlets.Unicode().tag(sync=True)  # plain text, which is also the alt text
    caption_html = traitlets.Unicode().tag(sync=True)
    progress = traitlets.Float(1.0).tag(sync=True)
    is_stopped = traitlets.Bool().tag(sync=True)
    is_draggable = traitlets.Bool().tag(sync=True)
    sliders = traitlets.List[dict[str, Any]]().tag(sync=True)  # the name, label, values and model id of each
    readout = traitlets.Unicode().tag(sync=True)
    query = traitlets.Unicode(None, allow_none=True).tag(sync=True)  # None outside a dashboard

    # From the browser. These are state and not messages, so that ipywidgets drops all but the latest.
    # A position is a pair of fractions of the image's size, measured from its top left.
    display = traitlets.Dict().tag(sync=True, echo_update=False)  # pixel_width, dark, stacked, is_slow_link
    hover = traitlets.List[float]().tag(sync=True, echo_update=False)  # a position, or empty
    drag = traitlets.Dict().tag(sync=True, echo_update=False)  # start, position
