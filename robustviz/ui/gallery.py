"""The page of lessons that a dashboard opens on."""

import base64
import contextlib
import io
from collections.abc import Sequence
from itertools import accumulate
from urllib.parse import urlencode

from PIL import Image

from robustviz.plotting import export
from robustviz.plotting.layout import AXES_HEIGHT, FIGURE_WIDTH, LEFT_MARGIN, TOP_MARGIN
from robustviz.publishing import tutorials
from robustviz.ui.elements import render_template
from robustviz.ui.sequence import Scene, Slide

THUMBNAIL_SIZE = 480, 180  # pixels; a little more than a card at 1920x1080
THUMBNAIL_WIDTH_FRACTION = 0.75  # of the figure; this much has about the proportions of a card


def render_gallery(title: str, entries: Sequence[Scene | Slide]) -> str:
    """Return the HTML of one card per entry."""
    cards = [_create_card(number, entry) for number, entry in enumerate(entries, 1)]
    return render_template("gallery", title=title, cards=cards)


def _create_card(number: int, entry: Scene | Slide) -> dict[str, str]:
    if isinstance(entry, Slide):
        return {"query": f"slide={number}", "title": entry.title, "summary": "", "thumbnail": ""}
    lesson, png = entry.lesson, _get_image(entry)
    return {
        "query": urlencode({"lesson": lesson.name, "slide": number}),
        "title": lesson.title,
        "summary": lesson.summary,
        "thumbnail": _encode_thumbnail(png, lesson.get_view(entry.initial_settings).panel_widths)
        if png
        else "",
    }


def _get_image(scene: Scene) -> bytes | None:
    """Return a PNG. A course lesson's comes from its tutorial, as computing all would delay the page."""
    lesson, settings = scene.lesson, scene.initial_settings
    if scene.is_course_lesson and not lesson.function_arguments:
        return tutorials.read_first_image(lesson.name)
    with contextlib.suppress(Exception):  # the lesson's own page shows the error
        if (result := next(lesson.iterate_results(settings)).result) is not None:
            return export.encode_small_png(lesson.render_figure(result, settings))
    return None


def _encode_thumbnail(png: bytes, panel_widths: Sequence[float]) -> str:
    """Return a base64 JPEG of the data, without titles, ticks and legends, which would be illegible."""
    image, file = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    dpi = image.width / FIGURE_WIDTH
    edges = [edge / sum(panel_widths) for edge in accumulate(panel_widths)]  # crop only between panels
    right = image.width * min(reversed(edges), key=lambda edge: abs(edge - THUMBNAIL_WIDTH_FRACTION))
    box = LEFT_MARGIN * dpi, TOP_MARGIN * dpi, right, (TOP_MARGIN + AXES_HEIGHT) * dpi
    image.resize(THUMBNAIL_SIZE, box=box).save(file, "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()
