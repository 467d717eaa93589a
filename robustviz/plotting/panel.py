"""Draw each frame from scratch, in the style of the course, while the artists are reused for speed."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from numpy.typing import ArrayLike

from robustviz.plotting.artists import Band
from robustviz.plotting.scales import set_log_scale
from robustviz.plotting.styles import SMALL_FONT_SIZE, Theme, get_style


class _Slot(NamedTuple):
    signature: object  # the factory and the property names; a call with the same ones reuses the artist
    artist: Any
    snapshots: dict[str, object]


class Panel:
    """An Axes with drawing methods for a function that `use_panels` decorates.

    Each `draw_*` method takes a key of `SERIES_STYLES`, the data, a label and further matplotlib properties.
    An artist with a `label` enters the legend, the readout and the CSV; one with only a `gid` enters the last
    two. An artist with `zorder=0` is cached with the background until it changes.

    Parameters
    ----------
    axes : matplotlib.axes.Axes

    Attributes
    ----------
    axes : matplotlib.axes.Axes
        For anything that the methods lack. Artists created on it last for one frame.
    theme : Theme
        The light or dark colours of the figure.
    """

    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        # A figure that is not a lesson's has neither attribute.
        self.theme: Theme = getattr(axes.figure, "theme", Theme())
        self._figure_artists: set[object] = getattr(axes.figure, "panel_artists", set())
        self._figure_artists.add(axes)
        self._slots: list[_Slot] = []
        self._drawn_count = 0
        self._configuration: dict[str, Any] = {}

    def configure(self, **properties: Any) -> None:
        """Like `Axes.set`, but skip unchanged values, and give a "log" scale plain tick labels."""
        previous = self._configuration
        changed = {
            name: value
            for name, value in properties.items()
            if name not in previous or _take_snapshot(value) != _take_snapshot(previous[name])
        }
        previous |= changed
        if any(name.endswith(("scale", "ticks")) for name in changed):
            changed = previous  # a scale resets the ticks, and ticks widen the limits
        for name in sorted(changed, key=lambda name: name.endswith("lim") - name.endswith("scale")):
            if name.endswith("scale") and changed[name] == "log":
                set_log_scale(getattr(self.axes, f"{name[0]}axis"))
            else:
                self.axes.update({name: changed[name]})

    def draw_curve(self, style: str, x: ArrayLike, y: ArrayLike, label: str = "", **properties: Any) -> None:
        """Draw a line through `x` and `y`, which broadcast together and are flattened. NaN breaks it."""
        get_style(style)  # first, because without a style the data are in the wrong arguments
        self._draw_line(_create_line, style, label, {"data": _broadcast_rows(x, y)} | properties)

    def draw_markers(
        self, style: str, x: ArrayLike, y: ArrayLike, label: str = "", hollow: bool = False, **properties: Any
    ) -> None:
        """Draw one or a few large markers, such as an optimum; only their outlines if `hollow`."""
        defaults = {"linestyle": "none", "marker": get_style(style).marker, "markersize": 13, "zorder": 5}
        ring = {"fillstyle": "none", "markeredgewidth": 2}
        edge = ring if hollow else {"markeredgecolor": self.theme.background}
        self.draw_curve(style, x, y, label, **defaults | edge | properties)

    def draw_points(self, style: str, x: ArrayLike, y: ArrayLike, label: str = "", **properties: Any) -> None:
        """Draw a scatter of small points."""
        defaults = {"linestyle": "none", "marker": get_style(style).marker, "markeredgewidth": 0}
        self.draw_curve(style, x, y, label, **defaults | {"markersize": 3.5, "zorder": 1} | properties)

    def draw_vertical_line(self, style: str, x: float, label: str = "", **properties: Any) -> None:
        """Draw a line at `x` across the full height, with `Axes.axvline`."""
        self._draw_line(Axes.axvline, style, label, {"xdata": [x, x]} | properties)

    def draw_horizontal_line(self, style: str, y: float, label: str = "", **properties: Any) -> None:
        """Draw a line at `y` across the full width, with `Axes.axhline`."""
        self._draw_line(Axes.axhline, style, label, {"ydata": [y, y]} | properties)

    def draw_band(
        self, style: str, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, label: str = "", **properties: Any
    ) -> None:
        """Shade the region between `lower` and `upper`, which are finite and broadcast against `x`."""
        data = _broadcast_rows(x, lower, upper), properties.pop("bar_width", 0)
        self._draw_patch(_create_band, style, label, {"data": data} | properties)

    def draw_span(self, style: str, left: float, right: float, label: str = "", **properties: Any) -> None:
        """Shade the full height from `left` to `right`."""
        self.draw_band(
            style, [left, right], 0, 1, label, transform=self.axes.get_xaxis_transform(), **properties
        )

    def draw_polygon(
        self, style: str, x: ArrayLike, y: ArrayLike, label: str = "", **properties: Any
    ) -> None:
        """Shade the polygon with vertices `x` and `y`, of shape (n,)."""
        self._draw_patch(_create_polygon, style, label, {"xy": _broadcast_rows(x, y).T} | properties)

    def draw_bars(
        self, style: str, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, label: str = "", **properties: Any
    ) -> None:
        """Draw one bar from `lower` to `upper` at each centre in `x`. Their `width` is 0.8 by default."""
        defaults = {"alpha": 1, "bar_width": properties.pop("width", 0.8)}
        self.draw_band(style, x, lower, upper, label, **defaults | properties)

    def draw_text(
        self, style: str, x: float, y: float, text: str, boxed: bool = False, **properties: Any
    ) -> None:
        """Draw `text`, which is not parsed as mathematics. If `boxed`, it masks the curves behind it."""
        box = {"facecolor": self.theme.background, "alpha": 0.8, "linewidth": 0, "pad": 1} if boxed else None
        defaults = {"text": text, "position": (x, y), "color": self.theme.get_color(style), "bbox": box}
        self.draw_artist(_create_text, **defaults | properties)

    def draw_artist[T: Artist](self, create: Callable[[Axes], T], /, **properties: Any) -> T:
        """Draw the artist that the module-level function `create(axes)` adds, with `properties` set."""
        index, signature = self._drawn_count, (create, tuple(properties))
        if index >= len(self._slots) or self._slots[index].signature != signature:
            self._remove_undrawn()  # all later artists too, so that the order is that of the calls
            self._slots.append(_Slot(signature, create(self.axes), {}))
            self._figure_artists.add(self._slots[index].artist)
        self._drawn_count += 1
        _, artist, previous = self._slots[index]
        snapshots = {name: _take_snapshot(value) for name, value in properties.items()}
        changed = [name for name in properties if name not in previous or previous[name] != snapshots[name]]
        artist.update({name: properties[name] for name in changed})
        previous.update(snapshots)
        return artist

    def end_frame(self) -> None:
        """Remove the artists that this frame did not draw."""
        self._remove_undrawn()
        self._drawn_count = 0

    def _remove_undrawn(self) -> None:
        while len(self._slots) > self._drawn_count:
            artist = self._slots.pop().artist
            self._figure_artists.discard(artist)
            artist.remove()

    def _draw_line(self, create: Any, style: str, label: str, properties: dict[str, Any]) -> None:
        color, linestyle = self.theme.get_color(style), get_style(style).linestyle
        defaults = {"label": label, "color": color, "linestyle": linestyle, "linewidth": 2.4}
        self.draw_artist(create, **defaults | properties)

    def _draw_patch(self, create: Any, style: str, label: str, properties: dict[str, Any]) -> None:
        color = self.theme.get_color(style)
        defaults = {"label": label, "facecolor": color, "alpha": 0.2, "linewidth": 0, "zorder": 0.5}
        self.draw_artist(create, **defaults | properties)


def use_panels(draw_frame: Callable[..., object]) -> Callable[[Axes | Sequence[Axes]], Callable[[Any], None]]:
    """Turn `draw_frame(result, *panels)`, which draws one whole frame, into a lesson's `draw` function.

    Parameters
    ----------
    draw_frame : callable
        It receives the result and one `Panel` for each Axes. What it does not draw in a frame disappears.

    Returns
    -------
    callable
        The `draw` argument of `Lesson` or `View`.

    Examples
    --------
    >>> import robustviz as rv
    >>> @use_panels
    ... def draw(p, panel):
    ...     panel.configure(title="Powers", xlim=(0, 3), ylim=(0, 9))
    ...     panel.draw_curve("truth", [0, 1, 3], [0, 1, 3**p], "power")
    >>> lesson = rv.Lesson("powers", "Powers", [rv.Slider("p", "p", [1, 2])], lambda s: s.p, draw)
    >>> lesson.figure(p=2).axes[0].lines[0].get_ydata().tolist()
    [0.0, 1.0, 9.0]
    """

    def draw(axes: Axes | Sequence[Axes]) -> Callable[[Any], None]:
        panels = [Panel(each) for each in ([axes] if isinstance(axes, Axes) else axes)]
        try:
            inspect.signature(draw_frame, annotation_format=Format.STRING).bind(None, *panels)
        except TypeError as error:
            raise TypeError(
                f"a function under use_panels must take the result and {len(panels)} Panel(s) ({error}); "
                "the argument panels of Lesson or View sets their number"
            ) from None

        def update(result: Any) -> None:
            try:
                draw_frame(result, *panels)
            finally:
                for panel in panels:
                    panel.end_frame()

        return update

    return draw


def _broadcast_rows(*rows: ArrayLike) -> Any:
    """Return a float array with one row each. No data becomes one NaN point, which has no legend entry."""
    data = np.array(np.broadcast_arrays(*rows), dtype=float).reshape(len(rows), -1)
    return data if data.size else np.full((len(rows), 1), np.nan)


def _take_snapshot(value: Any) -> object:
    """Return an immutable value that compares equal only for an equal `value`."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    return tuple(map(_take_snapshot, value)) if isinstance(value, list | tuple) else value


def _create_line(axes: Axes) -> Artist:
    return axes.add_line(Line2D([], []))


def _create_band(axes: Axes) -> Artist:
    return axes.add_patch(Band([[0, 0]]))


def _create_polygon(axes: Axes) -> Artist:
    return axes.add_patch(Polygon([[0, 0]]))


def _create_text(axes: Axes) -> Text:
    return axes.text(0, 0, "", fontsize=SMALL_FONT_SIZE, zorder=6, parse_math=False)
