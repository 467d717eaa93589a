"""The figure that a lesson draws on: styled Axes at fixed positions, each with a legend below it."""

import copy
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.category import UnitData
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator
from matplotlib.transforms import Bbox

from robustviz.plotting.scales import TickFormatter
from robustviz.plotting.styles import COLOR_CYCLE, LABEL_FONT_SIZE, SMALL_FONT_SIZE, TITLE_FONT_SIZE, Theme

# Inches. Margins are fixed because a layout engine is slow and moves the Axes between frames.
FIGURE_WIDTH, FIGURE_HEIGHT = 12.4, 4.6
STACKED_WIDTH, STACKED_PANEL_HEIGHT = 5.4, 4.9
LEFT_MARGIN, RIGHT_MARGIN, TOP_MARGIN, AXES_HEIGHT, LEGEND_OFFSET = 0.92, 0.2, 0.4, 3.0, 0.62


@dataclass(frozen=True)
class Display:
    """The output device: its theme, whether panels are stacked vertically, and the width in pixels."""

    theme: Theme = field(default_factory=Theme)
    stacked: bool = False
    pixel_width: int | None = None


class CourseFigure(Figure):
    """A Figure that has a theme and displays in a notebook without pyplot."""

    theme: Theme
    panel_artists: set[object]  # those that a `Panel` manages, including its Axes

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=80)
        return file.getvalue()


class FigureLayout:
    """One Axes per entry of `panel_widths`, with the artists that `draw` adds.

    `draw` receives the Axes, or a list of them if there are several, and returns the update function.
    """

    def __init__(
        self, draw: Callable[[Any], Callable[[Any], object]], panel_widths: Sequence[float], display: Display
    ) -> None:
        self.theme, count = display.theme, len(panel_widths)
        if display.stacked:
            size = STACKED_WIDTH, STACKED_PANEL_HEIGHT * count
            cells = [Bbox.from_bounds(0, 1 - (i + 1) / count, 1, 1 / count) for i in range(count)]
        else:
            size, edges = (FIGURE_WIDTH, FIGURE_HEIGHT), np.cumsum([0, *panel_widths]) / sum(panel_widths)
            cells = [Bbox.from_extents(edges[i], 0, edges[i + 1], 1) for i in range(count)]
        # The extra half pixel prevents rounding from dropping a column.
        dpi = (display.pixel_width + 0.5) / size[0] if display.pixel_width else 100
        self.figure = CourseFigure(size, dpi, facecolor=self.theme.background)
        self.figure.set_layout_engine("none")
        self.figure.theme, self.figure.panel_artists = self.theme, set()
        self._persistent: set[object] = set()
        self.canvas = FigureCanvasAgg(self.figure)
        self.cells = {self._add_axes(cell): cell for cell in cells}  # in figure coordinates
        self._update = draw(list(self.cells) if count > 1 else next(iter(self.cells)))
        if not callable(self._update):
            raise TypeError(
                "draw(axes) must return a function update(result) that draws one result; "
                f"it returned {self._update!r}"
            )
        self._positions = {axes: axes.get_position(original=True) for axes in self.figure.axes}
        self._ticks = {
            axis: (axis.units, copy.copy(axis.get_major_locator()), copy.copy(axis.get_major_formatter()))
            for axes in self._positions
            for axis in (axes.xaxis, axes.yaxis)
        }
        for axes in self._positions:
            self._persistent.update(get_contents(axes), axes.containers)
            self._reset_color_cycle(axes)

    def update(self, result: Any) -> None:
        """Draw `result`. Artists that the update function itself creates last for one frame."""
        for axes in self.figure.axes:
            if axes not in self._positions:  # a twin axis or a colour bar
                self.figure.delaxes(axes)
            elif temporary := set(get_contents(axes)) - self._persistent - self.figure.panel_artists:
                for artist in temporary:
                    artist.remove()
                axes.containers[:] = [each for each in axes.containers if each in self._persistent]
                axes.set_position(self._positions[axes])  # a colour bar narrows its Axes
                self._reset_color_cycle(axes)
                if axes not in self.figure.panel_artists:
                    self._reset_ticks(axes)
        self._update(result)
        for axes in self._positions:
            if axes.get_autoscalex_on() or axes.get_autoscaley_on():
                axes.relim(visible_only=True)
                axes.autoscale_view()
            if self.theme.dark:
                self._recolor_black_artists(axes)

    def render_figure(self) -> Figure:
        """Style the titles, add the legends and return the Figure."""
        for axes in self.cells:
            self.style_labels(axes)
            self.add_legend(axes)
        return self.figure

    def style_labels(self, axes: Axes) -> None:
        """Set the font of the title and axis labels, which matplotlib resets whenever they change."""
        axes.set_title(axes.get_title(), y=1, pad=8, fontsize=TITLE_FONT_SIZE, color=self.theme.foreground)
        for axis in (axes.xaxis, axes.yaxis):
            axis.label.set(fontsize=LABEL_FONT_SIZE, color=self.theme.foreground)

    def get_legend_top(self, axes: Axes) -> float:
        """Return the top of the strip reserved for the legend, in figure coordinates."""
        return self.cells[axes].y1 - (TOP_MARGIN + AXES_HEIGHT + LEGEND_OFFSET) / self.figure.get_figheight()

    def add_legend(self, axes: Axes) -> None:
        """Add a legend below `axes`, with as few rows as fit."""
        entries, cell = get_legend_entries(axes), self.cells[axes]
        if not entries:
            return
        legend = axes.legend(
            handles=entries,
            ncols=self._count_legend_columns(entries, cell.width * self.figure.get_figwidth()),
            loc="upper center",
            bbox_to_anchor=((cell.x0 + cell.x1) / 2, self.get_legend_top(axes)),
            bbox_transform=self.figure.transFigure,
            fontsize=SMALL_FONT_SIZE,
            labelcolor=self.theme.foreground,
            frameon=False,
            borderpad=0,
            borderaxespad=0.2,
            handlelength=1.6,
            handletextpad=0.4,
            columnspacing=1,
            labelspacing=0.25,
        )
        for handle in legend.legend_handles:
            if isinstance(handle, Line2D):
                handle.set_markersize(np.clip(handle.get_markersize(), 6, 11))

    def _count_legend_columns(self, entries: list[Any], inches: float) -> int:
        texts = [Text(text=str(e.get_label()), fontsize=SMALL_FONT_SIZE, figure=self.figure) for e in entries]
        handle_width = 3 * SMALL_FONT_SIZE / 72  # handlelength + handletextpad + columnspacing
        widths = [text.get_window_extent().width / self.figure.dpi + handle_width for text in texts]
        for row_count in range(1, len(entries)):
            column_count = -(-len(entries) // row_count)
            if sum(column.max() for column in np.array_split(widths, column_count)) <= inches:
                return column_count
        return 1

    def _add_axes(self, cell: Bbox) -> Axes:
        width, height = self.figure.get_size_inches()
        left, bottom = cell.x0 + LEFT_MARGIN / width, cell.y1 - (TOP_MARGIN + AXES_HEIGHT) / height
        bounds = left, bottom, cell.width - (LEFT_MARGIN + RIGHT_MARGIN) / width, AXES_HEIGHT / height
        axes, color = self.figure.add_axes(bounds, facecolor="none"), self.theme.get_color("guide")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_color(color)
        axes.tick_params(
            which="both", labelsize=SMALL_FONT_SIZE, color=color, labelcolor=self.theme.foreground
        )
        axes.grid(False)
        self._reset_color_cycle(axes)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(TickFormatter())
            axis.get_offset_text().set_horizontalalignment("right")  # clear of the title
            axis.isDefault_majloc = axis.isDefault_majfmt = True  # categories and dates bring their own ticks
        return axes

    def _recolor_black_artists(self, axes: Axes) -> None:
        """Give black lines and text the foreground colour. Box plots and bars' error bars are black."""
        for artist in (*axes.lines, *axes.texts, *axes.collections):
            if isinstance(artist, Line2D | Text | LineCollection):
                colors = to_rgba_array(artist.get_color())
                if len(colors) == 1 and colors[0, 3] and not colors[0, :3].any():
                    artist.set_color(self.theme.foreground)

    def _reset_ticks(self, axes: Axes) -> None:
        """Discard the ticks of the last frame, to which `boxplot` and plots of categories would add."""
        for axis in (axes.xaxis, axes.yaxis):
            units, locator, formatter = self._ticks[axis]
            if units is None and isinstance(axis.units, UnitData):
                axis.set_units(UnitData())
            elif isinstance(axis.get_major_locator(), FixedLocator):
                axis.set(major_locator=copy.copy(locator), major_formatter=copy.copy(formatter))

    def _reset_color_cycle(self, axes: Axes) -> None:
        """Restart the automatic colours, with those of existing lines last."""
        used = [str(line.get_color()) for line in axes.lines]
        axes.set_prop_cycle(color=sorted(map(self.theme.get_color, COLOR_CYCLE), key=used.__contains__))


def get_contents(axes: Axes) -> list[Artist]:
    """Return the artists that the lesson added to `axes`, in insertion order."""
    children = axes.get_children()
    # matplotlib lists them first. Then come the spines, axes, titles, inset Axes, legend and patch.
    return children[: children.index(axes.spines["left"])] + axes.child_axes


def get_legend_entries(axes: Axes) -> list[Any]:
    """Return the labelled artists and containers, except lines that show nothing."""
    artists: list[Any] = [artist for artist in get_contents(axes) if artist.get_visible()]
    labelled = [each for each in (*artists, *axes.containers) if str(each.get_label())[:1] not in ("", "_")]
    return [each for each in labelled if not (isinstance(each, Line2D) and _is_blank(each, axes))]


def is_reference_line(line: Line2D, axes: Axes) -> bool:
    """Return whether `line` spans `axes`, as one from `axvline` or `axhline` does."""
    transforms = axes.get_xaxis_transform(), axes.get_yaxis_transform()
    return np.shape(line.get_xydata()) == (2, 2) and any(line.get_transform() is each for each in transforms)


def _is_blank(line: Line2D, axes: Axes) -> bool:
    """Return whether `line` has no finite point, or is markers or a reference line outside the limits."""
    points = np.asarray(line.get_xydata())
    if not points.size:  # matplotlib's idiom for an entry that exists only in the legend
        return False
    if line.get_linestyle() == "None" or is_reference_line(line, axes):
        return not axes.bbox.padded(1).count_contains(line.get_transform().transform(points))
    return not np.isfinite(points).all(axis=1).any()
