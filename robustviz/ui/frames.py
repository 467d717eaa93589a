"""Render frames: the current one, and its neighbours for the cache of a browser on a slow link."""

import io
from collections.abc import Mapping
from typing import Any

from robustviz.authoring import Lesson, Slider, View
from robustviz.plotting import Display, Theme
from robustviz.plotting.blit import BlitRenderer
from robustviz.publishing.markdown import render_text, to_plain_text
from robustviz.ui.picture import Picture

MIN_PIXEL_WIDTH, DEFAULT_PIXEL_WIDTH, MAX_PIXEL_WIDTH = 300, 1000, 2600
# Without chroma subsampling a JPEG looks like a PNG, and encodes five times as fast.
JPEG_OPTIONS = {"quality": 90, "subsampling": 0}
SLOW_LINK_JPEG_OPTIONS = {"quality": 70, "optimize": True}  # half the bytes: 40 ms a frame at 10 Mbit/s


class FrameRenderer:
    """Keeps one figure for as long as the view and the display stay the same."""

    def __init__(self) -> None:
        self.blitter: BlitRenderer | None = None
        self._key: object = None

    def render(self, view: View, result: Any, display: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values of the traits `frame`, `caption` and `caption_html` of a `Picture`."""
        width = min(
            max(int(display.get("pixel_width", DEFAULT_PIXEL_WIDTH)), MIN_PIXEL_WIDTH), MAX_PIXEL_WIDTH
        )
        device = Display(Theme(bool(display.get("dark"))), bool(display.get("stacked")), width)
        if self.blitter is None or self._key != (view, device):
            self.blitter, self._key = BlitRenderer(view.create_layout(device)), (view, device)
        options: dict[str, Any] = SLOW_LINK_JPEG_OPTIONS if display.get("is_slow_link") else JPEG_OPTIONS
        self.blitter.render_image(result).save(file := io.BytesIO(), "JPEG", **options)
        jpeg, caption = file.getvalue(), view.format_caption(result)
        return {"frame": jpeg, "caption": to_plain_text(caption), "caption_html": str(render_text(caption))}


def get_frame_key(lesson: Lesson, settings: Mapping[str, Any], display: Mapping[str, Any]) -> dict[str, Any]:
    """Return everything that a frame depends on, or {} if it must be neither cached nor prefetched.

    That is so on a fast link, for an upload, and for the user's function, which may have side effects.
    """
    if not display.get("is_slow_link") or lesson.function_arguments or has_own_data(lesson, settings):
        return {}
    values = {
        control.name: value if isinstance(control, Slider) else control.encode(value)
        for control in lesson.controls
        if control.is_in_link
        for value in [settings[control.name]]
    }
    return values | {"lesson": f"{id(lesson)} {sorted(display.items())}"}  # no control has this name


def has_own_data(lesson: Lesson, settings: Mapping[str, Any]) -> bool:
    """Return whether a control that links omit, such as an upload, has a value."""
    return any(not c.is_in_link and settings[c.name] is not c.default for c in lesson.controls)


class Prefetcher:
    """Answers the browser's requests. It has its own figure, as the readout and drags use the player's."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._renderer = picture, FrameRenderer()

    def send_frame(
        self, request_id: int, key: dict[str, Any], lesson: Lesson, current: Mapping[str, Any]
    ) -> None:
        """Send the first frame for `key`, or no frame unless `key` differs from `current` only in sliders."""
        reply: dict[str, Any] = {"type": "reply", "id": request_id}
        buffers, display = [], self._picture.display
        try:
            changes = {
                slider.name: slider.parse(key[slider.name]) for slider in lesson.get_visible_sliders(current)
            }
            settings = lesson.apply_changes(current, changes)
            if key and get_frame_key(lesson, settings, display) == key:
                fraction, result = next(lesson.iterate_results(settings))
                if result is not None:
                    frame = self._renderer.render(lesson.get_view(settings), result, display)
                    buffers = [frame.pop("frame")]
                    reply |= frame | {"progress": fraction}
        except Exception:  # the learner sees the error on moving the slider there
            self._renderer = FrameRenderer()
        self._picture.send(reply, buffers)
