"""Render one frame of a lesson as PNG files and JSON."""

import contextlib
import hashlib
import io
import pickle
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image

from robustviz._utils.files import write_atomically
from robustviz.authoring import Guesses, Lesson, Upload, View
from robustviz.plotting import Display
from robustviz.plotting.blit import BlitRenderer
from robustviz.publishing.markdown import render_text, to_plain_text

PANEL_WIDTH = 648  # pixels; about twice the width of a phone's column
PALETTE_SIZE = 255  # a palette PNG is a quarter of the size of a JPEG that looks as sharp
BYTES_PER_SECOND = 250_000  # charged against a time budget, so that it also bounds the size of the site
RESULT_PART = "picks"  # the part of an upload panel that displays the result and has no buttons

type Frame = dict[str, Any]  # the JSON that site.js displays


class FrameWriter:
    """Renders one figure's frames. Each panel is a PNG named by its pixels, so equal panels share a file."""

    def __init__(self, lesson: Lesson, output_directory: Path) -> None:
        self.lesson, self.output_directory = lesson, output_directory
        self._renderers: dict[str, BlitRenderer] = {}
        self._file_sizes: dict[str, int] = {}
        self._frames: dict[
            str, Frame
        ] = {}  # of a lesson with a game, by the digest of the view and the result
        # Frames are rendered after the last cell, which may have rebound a global that the lesson reads.
        self._notebook_globals = vars(sys.modules["__main__"]).copy()

    def render_frame(self, settings: Mapping[str, Any], is_final: bool) -> tuple[Frame, float]:
        """Return the frame and its cost: its CPU time, or the seconds charged for its new files if more.

        Unless `is_final`, a simulation stops at the view's `usable_fraction`.
        """
        start_time, start_size = time.process_time(), sum(self._file_sizes.values())
        vars(sys.modules["__main__"]).update(self._notebook_globals)
        view, key = self.lesson.get_view(settings), ""
        min_fraction = 1 if is_final else view.usable_fraction
        steps = view.iterate_results(settings)
        result = next(
            step.result for step in steps if step.fraction >= min_fraction and step.result is not None
        )
        # Half of a game's presses change nothing. A result that cannot be pickled is simply drawn again.
        if any(isinstance(control, Guesses) for control in self.lesson.controls):
            with contextlib.suppress(pickle.PicklingError, TypeError):
                key = create_file_name(pickle.dumps(result), view.name)
        if not key or key not in self._frames:
            self._frames[key] = self._draw_frame(view, result)
        byte_count = sum(self._file_sizes.values()) - start_size
        return self._frames[key], max(time.process_time() - start_time, byte_count / BYTES_PER_SECOND)

    def _draw_frame(self, view: View, result: Any) -> Frame:
        if view.name not in self._renderers:
            # The page places the stacked panels side by side where they fit, so one frame suits every screen.
            display = Display(stacked=True, pixel_width=PANEL_WIDTH)
            self._renderers[view.name] = BlitRenderer(view.create_layout(display))
        lesson, renderer = self.lesson, self._renderers[view.name]
        image, caption = renderer.render_image(result), view.format_caption(result)
        height = image.height // len(view.panel_widths)
        boxes = [(0, i * height, image.width, (i + 1) * height) for i in range(len(view.panel_widths))]
        panels = [control.create_panel() for control in lesson.controls if isinstance(control, Upload)]
        mappables = [each for axes in renderer.layout.cells for each in (*axes.images, *axes.collections)]
        return {
            "images": [self._write_image(image.crop(box)) for box in boxes],
            "size": [image.width, height],
            # The dark theme inverts a "frame", which would reverse the meaning of a colour map.
            "className": "color-mapped"
            if any(each.get_array() is not None for each in mappables)
            else "frame",
            "caption": render_text(caption),
            "alt": to_plain_text(caption) or lesson.title,
            "table": "".join(panel.render_parts(result).get(RESULT_PART, "") for panel in panels),
        }

    def _write_image(self, image: Image.Image) -> str:
        name = create_file_name(image.tobytes(), ".png")
        if not (path := self.output_directory / name).exists():
            quantized = image.convert("RGB").quantize(PALETTE_SIZE, Image.Quantize.FASTOCTREE)
            # This method averages similar colours, so pure white must be restored.
            quantized.putpalette([255 if level > 250 else level for level in quantized.getpalette() or ()])
            quantized.save(file := io.BytesIO(), "PNG")
            write_atomically(path, file.getvalue())
        self._file_sizes[name] = path.stat().st_size
        return name


def create_file_name(content: bytes, suffix: str) -> str:
    """Return 64 bits of the digest of `content`, in hexadecimal, followed by `suffix`."""
    return hashlib.sha1(content, usedforsecurity=False).hexdigest()[:16] + suffix
