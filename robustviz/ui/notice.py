"""Show errors on the page. Jupyter and Voilà discard an exception in a widget's callback."""

import os
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from robustviz.ui.elements import create_widget, render_template
from robustviz.ui.tasks import LOCK

_LIBRARY_DIRECTORIES = (
    f"{Path(__file__).parents[1]}{os.sep}",
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    "<frozen ",
)


class Notice:
    """An alert with a Close button."""

    def __init__(self) -> None:
        self.message = ""
        self.widget = create_widget(widgets.HTML, "rv-notice")

    def show_message(self, message: str = "") -> None:
        """Show `message` as text, or hide the alert if it is empty."""
        self.message = message
        self.widget.value = message and render_template("alert", message=message)

    def catch_errors(self, callback: Callable[..., object]) -> Callable[..., None]:
        """Wrap `callback`, so that it holds `LOCK` and its exception is shown."""

        def run_callback(*arguments: Any) -> None:
            try:
                with LOCK:
                    callback(*arguments)
            except Exception as error:
                self.show_message(format_error(error))

        return run_callback


def format_error(error: BaseException) -> str:
    """Describe `error`, with the innermost line of the user's own code that it or its cause came from."""
    frames = [
        frame
        for exception in filter(None, (error, error.__cause__))
        for frame in traceback.extract_tb(exception.__traceback__)[1:]
        # Compiled extensions report relative paths, such as numpy/random/_generator.pyx.
        if not (frame.filename.startswith(_LIBRARY_DIRECTORIES) or frame.filename.endswith(".pyx"))
    ]
    is_validation_error = isinstance(error, ValueError) and (error.__cause__ or not frames)
    message = str(error) if is_validation_error else f"{type(error).__name__}: {error}"
    if not frames:
        return message
    return f"{message}\nin {frames[-1].name}, line {frames[-1].lineno}: {frames[-1].line}".removesuffix(": ")
