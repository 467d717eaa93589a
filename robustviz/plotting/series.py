"""The numbers in a figure, read from its named artists: as a table, and under the pointer."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from robustviz._utils.types import FloatArray
from robustviz.plotting.artists import Band
from robustviz.plotting.layout import get_contents, is_reference_line
from robustviz.plotting.scales import format_number

MARKER_HIT_RADIUS = 8  # points; the readout names a marker within this distance of the pointer


class Row(NamedTuple):
    """One point, bar, map cell or annotation. `value` is a map's value, `text` a bar's category or a text."""

    panel: str
    series: str
    x: float
    y: float
    value: float | None = None
    text: str | None = None


def iterate_rows(figure: Figure) -> Iterator[Row]:
    """Yield every number that `figure` shows."""
    for axes in figure.axes:
        title = axes.get_title()
        for name, artist in _get_named_artists(axes):
            if isinstance(artist, BarContainer) or (isinstance(artist, Band) and artist.bar_width):
                bars = _get_points(artist).tolist()
                yield from (Row(title, name, x, height, text=_get_category(axes, x)) for x, height in bars)
            elif isinstance(artist, Band):
                xs, *edges = artist.edges
                if artist.get_data_transform() is axes.get_xaxis_transform():  # it spans the full height
                    edges = [np.full_like(xs, limit) for limit in axes.get_ylim()]
                for edge, heights in zip(("lower", "upper"), edges, strict=True):
                    points = _drop_nonfinite(np.c_[xs, heights]).tolist()
                    yield from (Row(title, f"{name} ({edge} edge)", x, y) for x, y in points)
            else:
                yield from (Row(title, name, x, y) for x, y in _get_points(artist).tolist())
        for image in _get_maps(axes):
            xs, ys, values = _get_image_grid(image)
            for (row, column), value in np.ndenumerate(values):
                yield Row(title, "map", float(xs[column]), float(ys[row]), value)
        for text in axes.texts:
            if text.get_visible() and re.search(r"\d", text.get_text()):
                x, y = (text.get_transform() - axes.transData).transform(text.get_unitless_position())
                yield Row(title, text.get_gid() or "annotation", x, y, text=" ".join(text.get_text().split()))


def find_axes(figure: Figure, x_fraction: float, y_fraction: float) -> Axes | None:
    """Return the Axes at a fraction of the figure's width and height, measured from the top left."""
    return next(
        (axes for axes in figure.axes if axes.get_position().contains(x_fraction, 1 - y_fraction)), None
    )


def to_data_coordinates(axes: Axes, x_fraction: float, y_fraction: float) -> tuple[float, float]:
    """Convert a position as in `find_axes` to the data coordinates of `axes`."""
    x, y = (axes.figure.transFigure - axes.transData).transform((x_fraction, 1 - y_fraction))
    return float(x), float(y)


def format_readout(axes: Axes, x: float, y: float) -> str:
    """Describe the position (x, y), with one line for each curve, marker or map there."""
    x_name, y_name = _strip_math(axes.get_xlabel()) or "x", _strip_math(axes.get_ylabel()) or "y"
    lines = [f"{x_name} = {format_number(x)}, {y_name} = {format_number(y)}"]
    pointer = axes.transData.transform((x, y))
    for name, artist in _get_named_artists(axes):
        if not isinstance(artist, Line2D | PathCollection) or not len(points := _get_points(artist)):
            continue
        pixels = axes.transData.transform(points)
        distances = np.hypot(*(pixels - pointer).T)
        is_curve = isinstance(artist, Line2D) and artist.get_linestyle() != "None"
        if is_curve and (np.diff(points[:, 0]) >= 0).all() and points[0, 0] < x < points[-1, 0]:
            # Interpolate in pixels, so that the value matches the drawn line on log axes too.
            crossing = pointer[0], np.interp(pointer[0], *pixels.T)
            lines.append(f"{name}: {format_number(axes.transData.inverted().transform(crossing)[1])}")
        elif distances.min() < MARKER_HIT_RADIUS * axes.figure.dpi / 72:
            lines.append(f"{name}: ({', '.join(map(format_number, points[distances.argmin()]))})")
    for image in _get_maps(axes):
        xs, ys, values = _get_image_grid(image)
        lines.append(f"map: {format_number(values[abs(ys - y).argmin(), abs(xs - x).argmin()])}")
    return "\n".join(lines)


def _get_named_artists(axes: Axes) -> list[tuple[str, Any]]:
    """Return the visible artists with a gid or label; if there is none, all of them, numbered."""
    containers = [each for each in axes.containers if isinstance(each, BarContainer)]
    bars = {bar for container in containers for bar in container}
    artists = [each for each in get_contents(axes) if each.get_visible() and each not in bars]
    names = {each: each.get_gid() or each.get_label() for each in artists}
    pairs: list[tuple[str, Any]] = [(str(name), each) for each, name in names.items()]
    pairs += [(_get_container_label(each), each) for each in containers]
    named = [(_strip_math(name) or name, each) for name, each in pairs if name and not name.startswith("_")]
    return named or [(f"series {number}", each) for number, (_, each) in enumerate(pairs, 1)]


def _get_container_label(container: BarContainer) -> str:
    """`bar` labels the container, but `hist` labels its first bar."""
    labels = (str(each.get_label()) for each in (container, *container[:1]))
    return next((label for label in labels if not label.startswith("_")), "")


def _get_maps(axes: Axes) -> list[AxesImage]:
    """Return the images, except those whose gid starts with an underscore, such as a colour key."""
    return [image for image in axes.images if not str(image.get_gid()).startswith("_")]


def _get_points(artist: object) -> FloatArray:
    points: Any = []
    match artist:
        case Line2D(axes=Axes() as axes) if is_reference_line(artist, axes):
            x, y = np.transpose(artist.get_xydata())  # one of them is in fractions of the Axes
            is_vertical = artist.get_transform() is axes.get_xaxis_transform()
            points = np.c_[x, axes.get_ylim()] if is_vertical else np.c_[axes.get_xlim(), y]
        case Line2D():
            points = artist.get_xydata()
        case Band():
            points = np.c_[artist.edges[0], artist.edges[2] - artist.edges[1]]
        case BarContainer():
            centres = [bar.get_center()[int(artist.orientation == "horizontal")] for bar in artist]
            points = np.c_[centres, artist.datavalues]
        case Patch():
            points = artist.get_patch_transform().transform(artist.get_path().vertices)
        case PathCollection():
            points = artist.get_offsets()
        case Collection():
            points = [vertex for path in artist.get_paths() for vertex in np.asarray(path.vertices)]
    return _drop_nonfinite(np.asarray(points, dtype=float).reshape(-1, 2))


def _drop_nonfinite(points: FloatArray) -> FloatArray:
    return points[np.isfinite(points).all(axis=1)]


def _get_category(axes: Axes, x: float) -> str | None:
    """Return the tick label nearest to `x`, unless it is only a number."""
    ticks = axes.get_xticklabels()
    label = min(ticks, key=lambda tick: abs(tick.get_position()[0] - x)).get_text() if ticks else ""
    return " ".join(label.split()) if re.search(r"[^\W\d_]{2}", label) else None


def _get_image_grid(image: AxesImage) -> tuple[FloatArray, FloatArray, FloatArray]:
    values = np.ma.filled(np.ma.asarray(image.get_array(), dtype=float), np.nan)
    values = values.mean(axis=2) if values.ndim == 3 else values  # the brightness of an RGB image
    left, right, bottom, top = image.get_extent()
    xs = np.linspace(left, right, 2 * values.shape[1] + 1)[1::2]
    ys = np.linspace(bottom, top, 2 * values.shape[0] + 1)[1::2]
    return xs, ys if image.origin == "lower" else ys[::-1], values


def _strip_math(label: object) -> str:
    """Remove typeset mathematics from a label. An escaped dollar sign is text."""
    return re.sub(r"\s*(?<!\\)\$.*?(?<!\\)\$", "", str(label)).replace(r"\$", "$").strip()
