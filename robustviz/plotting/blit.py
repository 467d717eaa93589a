"""Fast frames: cache each panel's background as pixels, and redraw only the data."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryLocator
from matplotlib.patches import Rectangle
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox
from PIL import Image

from robustviz.plotting.layout import FigureLayout, get_contents, get_legend_entries

MAX_BACKGROUND_COUNT = 4  # per panel, at about 1 MB each; a drag steps through a few sets of axis limits


class BlitRenderer:
    """Renders results on one layout repeatedly. A `Panel` in which nothing changed is not redrawn.

    Artists with `zorder <= 0` are static: they are cached with the background until one of them changes.
    """

    def __init__(self, layout: FigureLayout) -> None:
        self.layout = layout
        self._panels = [_PanelCache(layout, axes) for axes in layout.cells]

    def render_image(self, result: Any) -> Image.Image:
        """Draw `result`. The image shares the canvas buffer, so the next call overwrites it."""
        layout = self.layout
        layout.update(result)
        if len(layout.figure.axes) > len(self._panels):  # a twin axis or a colour bar has no cache
            layout.render_figure().canvas.draw()
        else:
            for panel in self._panels:
                panel.draw()
        size = layout.canvas.get_width_height()
        return Image.frombuffer("RGBX", size, layout.canvas.buffer_rgba(), "raw", "RGBX", 0, 1)


class _PanelCache:
    """The pixels of one Axes' cell: its last frame, and its recent backgrounds."""

    def __init__(self, layout: FigureLayout, axes: Axes) -> None:
        self.layout, self.axes, self.cell = layout, axes, layout.cells[axes]
        self._frame_key: object = None
        self._frame: Any = None
        self._backgrounds: dict[tuple[object, object], Any] = {}  # by axes key and legend key, oldest first

    def draw(self) -> None:
        axes, artists = self.axes, sorted(get_contents(self.axes), key=Artist.get_zorder)
        static = tuple(artist for artist in artists if artist.get_zorder() <= 0)
        axes_key = axes.get_title(), static, _get_axis_key(axes.xaxis), _get_axis_key(axes.yaxis)
        # Other artists can change without becoming stale, as in `annotation.xy = ...`.
        is_current = all(
            artist in self.layout.figure.panel_artists and not artist.stale for artist in artists
        )
        if is_current and self._frame_key == (axes_key, artists):
            # A neighbour's text may have crossed into the cell.
            self.layout.canvas.restore_region(self._frame)
            return
        dynamic = artists[len(static) :]
        self._restore_background(axes_key, dynamic, is_stale=any(artist.stale for artist in static))
        for artist in dynamic:
            axes.draw_artist(artist)
        for artist in artists:
            artist.stale = False  # drawing does not clear this flag on a hidden artist
        self._frame_key, self._frame = (axes_key, artists), self._copy_pixels()

    def _restore_background(self, axes_key: object, dynamic: list[Artist], is_stale: bool) -> None:
        # Not the artists themselves: those that an update function creates are new in every frame.
        legend_key = tuple(
            (type(each), each.get_label(), _get_color(each)) for each in get_legend_entries(self.axes)
        )
        key, backgrounds = (axes_key, legend_key), self._backgrounds
        if key in backgrounds and not is_stale:
            self.layout.canvas.restore_region(pixels := backgrounds.pop(key))
        else:
            same_legend = next((pixels for old, pixels in backgrounds.items() if old[1] == legend_key), None)
            self._draw_background(dynamic, same_legend)
            pixels = self._copy_pixels()
        if is_stale:
            backgrounds.clear()
        backgrounds[key] = pixels
        if len(backgrounds) > MAX_BACKGROUND_COUNT:
            del backgrounds[next(iter(backgrounds))]

    def _draw_background(self, dynamic: list[Artist], legend_pixels: Any) -> None:
        layout, axes, cleared = self.layout, self.axes, self.cell
        if legend_pixels is None:
            layout.add_legend(axes)
        else:  # the legend is half the cost, so keep it
            layout.canvas.restore_region(legend_pixels)
            cleared = Bbox.from_extents(cleared.x0, layout.get_legend_top(axes), cleared.x1, cleared.y1)
            _remove_legend(axes)
        x, y, width, height = self._to_pixels(cleared).bounds
        eraser = Rectangle((x, y), width, height, facecolor=layout.theme.background, linewidth=0)
        eraser.draw(layout.canvas.get_renderer())
        layout.style_labels(axes)
        visible = [artist for artist in dynamic if artist.get_visible()]
        for artist in visible:
            artist.set_visible(False)
        layout.figure.draw_artist(axes)
        for artist in visible:
            artist.set_visible(True)
        _remove_legend(axes)

    def _copy_pixels(self) -> Any:
        return self.layout.canvas.copy_from_bbox(self._to_pixels(self.cell))

    def _to_pixels(self, box: Bbox) -> Bbox:
        return Bbox(box.transformed(self.layout.figure.transFigure).get_points().round())


def _get_axis_key(axis: Axis) -> object:
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    ticks: object = locator, formatter
    if isinstance(locator, FixedLocator | StrCategoryLocator):  # an update function creates these anew
        ticks = tuple(positions := list(locator())), tuple(formatter.format_ticks(positions))
    return tuple(axis.get_view_interval()), axis.get_scale(), axis.get_label_text(), ticks


def _get_color(entry: object) -> str:
    getter = getattr(entry, "get_color", None) or getattr(entry, "get_facecolor", str)
    color = getter()
    return str(color[:1] if hasattr(color, "ndim") else color)  # a collection's handle has its first colour


def _remove_legend(axes: Axes) -> None:
    if legend := axes.get_legend():
        legend.remove()
