"""Figures drawn with plain matplotlib or with the helpers: live frames, legends and their numbers."""

import csv
import io

import numpy as np
import pytest
from matplotlib.colors import to_hex

from robustviz.plotting import Display, Theme, series
from robustviz.plotting.blit import BlitRenderer
from robustviz.plotting.export import encode_figure
from robustviz.plotting.layout import FigureLayout

pytestmark = pytest.mark.filterwarnings("error")
X = np.linspace(0, 1, 5)


def render_layout(draw, result, display=None):
    layout = FigureLayout(draw, [1], display or Display(pixel_width=600))
    layout.update(result)
    layout.render_figure()
    return layout


def read_csv(layout):
    return list(csv.DictReader(io.StringIO(encode_figure(layout.figure, "csv").decode("utf-8-sig"))))


def draw_moved_line(axes):
    (line,) = axes.plot([], [], label="line")
    return lambda scale: line.set_data(X, scale * X**scale)


def draw_after_clearing(axes):
    def update(scale):
        axes.clear()
        axes.plot(X, X**scale, label=f"power {scale}")
        axes.legend()

    return update


def draw_twin_axis(axes):
    twin = axes.twinx()
    return lambda scale: twin.plot(X, X**scale)


def draw_moved_arrow(axes):
    axes.plot(X, X, label="fixed")
    arrow = axes.annotate("", (0.5, 0.5), (0.9, 0.1), arrowprops={})
    return lambda scale: setattr(arrow, "xy", (scale / 10, 0.8))  # this does not mark the arrow as stale


def draw_beside_a_fixed_curve(axes):
    axes.plot(X, X, label="fixed")
    return lambda scale: axes.plot(X, X**scale, label="moving")


@pytest.mark.parametrize(
    "draw",
    [
        draw_moved_line,
        draw_after_clearing,
        draw_twin_axis,
        draw_moved_arrow,
        draw_beside_a_fixed_curve,
        lambda axes: lambda scale: axes.scatter(X, scale * X, label="points"),
        lambda axes: lambda scale: axes.bar(["a", "b"], [1, scale], label="bars"),
        lambda axes: lambda scale: axes.hist(X**scale * scale, label="counts"),
        lambda axes: lambda scale: axes.fill_between(X, 0, scale * X, label="band"),
        lambda axes: lambda scale: axes.errorbar(X, X, scale / 10, label="errors"),
        lambda axes: lambda scale: axes.contourf(np.outer(X, X) ** scale),
        lambda axes: lambda scale: axes.imshow(np.outer(X, X) ** scale),
        lambda axes: lambda scale: axes.figure.colorbar(axes.imshow(np.outer(X, X) * scale)),
        lambda axes: lambda scale: axes.loglog(X + 1, (X + 1) ** scale),
    ],
)
def test_a_live_frame_equals_a_fresh_figure_whatever_was_drawn_before(draw):
    renderer = BlitRenderer(FigureLayout(draw, [1], Display(pixel_width=600)))
    first, _, last = (np.array(renderer.render_image(scale))[..., :3].astype(int) for scale in (5, 3, 2))
    fresh = render_layout(draw, 2)
    fresh.canvas.draw()
    expected = np.asarray(fresh.canvas.buffer_rgba())[..., :3]
    assert (first != last).any()
    inside = fresh.figure.axes[0].bbox.padded(-2)  # live frames draw the data over the spines
    rows, columns = np.nonzero((abs(last - expected) > 30).any(axis=2))
    points = np.c_[columns, len(last) - rows]
    assert fresh.figure.axes[0].bbox.padded(3).count_contains(points) == len(points)
    assert not inside.count_contains(points)
    assert read_csv(fresh)


def test_a_curve_created_per_frame_does_not_take_the_color_of_a_fixed_one():
    renderer = BlitRenderer(FigureLayout(draw_beside_a_fixed_curve, [1], Display()))
    colors = []
    for scale in (1, 2, 3):
        renderer.render_image(scale)
        colors.append([line.get_color() for line in renderer.layout.figure.axes[0].lines])
    assert colors[0] == colors[2] and len(set(colors[2])) == 2


def test_default_text_is_legible_in_the_dark_theme():
    layout = render_layout(lambda axes: lambda text: axes.text(0, 0, text), "note", Display(Theme(dark=True)))
    assert layout.figure.axes[0].texts[0].get_color() == Theme(dark=True).foreground


@pytest.mark.parametrize(
    ("limits", "expected_labels", "expected_offset"),
    [
        ((0, 40_000), {"0", "20k"}, ""),
        ((-0.004, 0.004), {"−0.002"}, ""),
        ((1000.1, 1000.5), {"0.2", "0.3"}, "+1e3"),
        ((0, 4e-14), {"1", "2"}, "1e−14"),
    ],
)
def test_tick_labels_are_short_and_distinct_at_any_magnitude(limits, expected_labels, expected_offset):
    layout = render_layout(lambda axes: axes.set_ylim, limits)
    layout.canvas.draw()
    (axes,) = layout.figure.axes
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert expected_labels <= set(labels) and len(set(labels)) == len(labels)
    assert axes.yaxis.get_offset_text().get_text() == expected_offset


def test_matplotlibs_own_bars_give_one_row_each_without_a_label():
    rows = read_csv(render_layout(lambda axes: lambda heights: axes.bar(["heads", "tails"], heights), [3, 7]))
    assert [(row["text"], float(row["y"])) for row in rows] == [("heads", 3), ("tails", 7)]


def test_the_readout_interpolates_as_drawn_on_log_axes():
    axes = render_layout(
        lambda axes: lambda y: axes.loglog([1, 100], y, label=r"cost $c$"), [1, 10_000]
    ).figure.axes[0]
    assert series.format_readout(axes, 10, 3) == "x = 10, y = 3\ncost: 100"


@pytest.mark.parametrize(("dark", "expected"), [(False, "#000000"), (True, "#f2f2f2")])
def test_black_lines_are_visible_in_both_themes(dark, expected):
    def draw(axes):
        axes.axhline(0, color="k")
        axes.plot(X, X, color="red")
        return lambda heights: axes.bar(X, heights, yerr=0.1)

    (axes,) = render_layout(draw, X, Display(Theme(dark))).figure.axes
    assert [to_hex(line.get_color()) for line in axes.lines] == [expected, "#ff0000"]
    assert to_hex(axes.collections[0].get_color()[0]) == expected
