"""Frames drawn through `Panel`: reuse of artists, the cached background, legends and the CSV."""

import numpy as np
import pytest

from robustviz.plotting import Display, draw_proof_steps, series, use_panels
from robustviz.plotting.blit import BlitRenderer
from robustviz.plotting.layout import FigureLayout, get_legend_entries

pytestmark = pytest.mark.filterwarnings("error")
X = np.linspace(1, 2, 5)


def create_layout(draw_frame, *results):
    layout = FigureLayout(use_panels(draw_frame), [1], Display(pixel_width=600))
    for result in results:
        layout.update(result)
    return layout


def list_labels(layout):
    return [entry.get_label() for entry in get_legend_entries(layout.figure.axes[0])]


def draw_everything(power, panel):
    panel.configure(title=f"{power}", yscale="log", xticks=[1, power], xlim=(1, 2), ylim=(1, 40))
    panel.draw_curve("guide", X, X, "static", zorder=0)
    if power > 2:
        panel.draw_markers("robust", 1.5, power, "sometimes")
    panel.draw_curve("truth", X, X**power, "always")
    panel.draw_markers("truth", 1.7, 9, hollow=power > 3, markersize=4 * power)
    panel.draw_points("sample", X, 3 * power)
    panel.draw_band("bound", X, 1, X**power)
    panel.draw_span("guide", 1, 1 + power / 10)
    panel.draw_polygon("plain", [1.2, 1.3, 1.4], [5, 5 * power, 5])
    panel.draw_bars("estimate", [1.6, 1.8], 1, power, width=0.1)
    panel.draw_vertical_line("guide", 1 + power / 10)
    panel.draw_horizontal_line("guide", power)
    panel.draw_text("truth", 1.1, 4 * power, f"p = {power}", boxed=power > 2)
    panel.axes.plot(X, power * X)


@pytest.mark.parametrize("powers", [(5, 3, 2), (2, 5, 3), (3, 2, 4)])
def test_a_frame_does_not_depend_on_the_frames_before_it(powers):
    renderer = BlitRenderer(create_layout(draw_everything))
    first, _, last = (renderer.render_image(power).tobytes() for power in powers)
    assert first != last == BlitRenderer(create_layout(draw_everything)).render_image(powers[-1]).tobytes()


def test_moving_data_reuses_the_artists_and_the_background(monkeypatch):
    def draw_frame(height, panel):
        panel.configure(title="fixed", xscale="log", xticks=[1, 2], xlim=np.array([1, 2]), ylim=(0, 9))
        panel.draw_curve("guide", X, X.copy(), zorder=0)
        panel.draw_text("guide", 1, 1, "static", boxed=True, zorder=0)
        panel.draw_curve("truth", X, height * X, "moving")

    renderer = BlitRenderer(create_layout(draw_frame))
    first, (axes,) = renderer.render_image(1).tobytes(), renderer.layout.figure.axes
    lines = list(axes.lines)
    monkeypatch.setattr(axes, "draw", lambda renderer: pytest.fail("the background was redrawn"))
    assert renderer.render_image(2).tobytes() != first and list(axes.lines) == lines


def test_only_the_panel_that_changed_is_redrawn_and_earlier_limits_reuse_their_background(monkeypatch):
    def draw_frame(top, fixed, moving):
        fixed.configure(xlim=(1, 2), ylim=(0, 9))
        fixed.draw_curve("truth", X, X.copy(), "fixed")
        moving.configure(xlim=(1, 2), ylim=(0, top))
        moving.draw_curve("truth", X, X, "moving")
        moving.draw_text("truth", 1, 1, "crosses into the fixed panel" * 2, ha="right")

    renderer = BlitRenderer(FigureLayout(use_panels(draw_frame), [1, 1], Display(pixel_width=600)))
    expected = [renderer.render_image(top).tobytes() for top in (3, 5)]
    fixed_axes, moving_axes = renderer.layout.figure.axes
    for artist in fixed_axes, fixed_axes.lines[0], moving_axes:
        monkeypatch.setattr(artist, "draw", lambda renderer: pytest.fail("a cached artist was redrawn"))
    assert [renderer.render_image(top).tobytes() for top in (3, 5)] == expected != expected[::-1]


def test_a_changed_static_artist_invalidates_the_backgrounds_of_other_limits():
    def draw_frame(result, panel):
        panel.configure(xlim=(1, 2), ylim=(0, result[0]))
        panel.draw_curve("truth", X, result[1], zorder=0)

    renderer = BlitRenderer(create_layout(draw_frame))
    *_, last = (renderer.render_image(result).tobytes() for result in [(3, 1), (5, 1), (5, 2), (3, 2)])
    assert last == BlitRenderer(create_layout(draw_frame)).render_image((3, 2)).tobytes()


def test_ticks_outside_the_limits_do_not_widen_them():
    layout = create_layout(lambda tick, panel: panel.configure(xlim=(0, 1), xticks=[0, tick]), 1, 5)
    assert layout.figure.axes[0].get_xlim() == (0, 1)


@pytest.mark.parametrize("method", ["draw_curve", "draw_markers", "draw_points", "draw_span"])
def test_an_unknown_style_is_reported_with_the_known_ones(method):
    with pytest.raises(ValueError, match=r"style.*truth.*"):
        create_layout(lambda style, panel: getattr(panel, method)(style, 0, 1), "red")


def test_a_frame_after_an_error_is_complete():
    def draw_frame(divisor, panel):
        panel.draw_curve("truth", X, X, "first")
        panel.draw_curve("estimate", X, 1 / divisor, "second")

    layout = create_layout(draw_frame, 1)
    with pytest.raises(ZeroDivisionError):
        layout.update(0)
    layout.update(2)
    assert list_labels(layout) == ["first", "second"]


def test_the_legend_omits_lines_that_show_nothing_but_keeps_a_proxy():
    def draw_frame(x, panel):
        panel.configure(xlim=(0, 1), ylim=(0, 1))
        panel.draw_markers("robust", x, 0.5, "marker")
        panel.draw_vertical_line("guide", x, "vertical")
        panel.draw_horizontal_line("guide", x, "horizontal")
        panel.draw_curve("truth", [0, 1], x if x < 1 else np.nan, "curve")
        panel.draw_points("sample", [x] * (x < 1), 0.5, "points")
        panel.axes.plot([], [], label="proxy")

    assert len(list_labels(create_layout(draw_frame, 0.5))) == 6
    assert list_labels(create_layout(draw_frame, 0.5, 2)) == ["proxy"]


def test_the_csv_has_bars_band_edges_reference_lines_and_annotated_numbers():
    def draw_frame(_, panel):
        panel.configure(xticks=[0, 1], xticklabels=["left\nalone", "attacked"], xlim=(-1, 3), ylim=(-4, 4))
        panel.draw_bars("plain", [0, 1], [0.5, 0.25], 1, "regret")
        panel.draw_band("estimate", 0, -1, 2, gid="interval")
        panel.draw_vertical_line("guide", 0.5, "cut")
        panel.draw_text("truth", 0.5, 0.25, "3/4", gid="score")
        panel.draw_text("truth", 0, 0, "no number")

    rows = series.iterate_rows(create_layout(draw_frame, None).figure)
    assert [(row.series, row.x, row.y, row.text) for row in rows] == [
        ("regret", 0, 0.5, "left alone"),
        ("regret", 1, 0.75, "attacked"),
        ("interval (lower edge)", 0, -1, None),
        ("interval (upper edge)", 0, 2, None),
        ("cut", 0.5, -4, None),
        ("cut", 0.5, 4, None),
        ("score", 0.5, 0.25, "3/4"),
    ]


def test_a_proof_step_shows_both_sides_their_ratio_and_an_invalid_bound():
    lines, values = ["$a$", r"$\leq b$", r"$\leq c$", r"$\leq d$"], [0.1, 0.5, 40, np.nan]
    (axes,) = create_layout(lambda step, panel: draw_proof_steps(panel, lines, values, step), 2).figure.axes
    assert [text.get_text() for text in axes.texts[1::2]] == ["0.1", "0.5", "40 (×80.0)", "not valid here"]
    assert axes.lines[1].get_xdata().tolist() == [0.5, 40] and axes.get_xlim()[1] >= 40


def test_a_step_to_a_lower_bound_shows_the_divisor():
    layout = create_layout(lambda values, panel: draw_proof_steps(panel, ["a", "b"], values, 1), [6e-5, 2e-5])
    assert layout.figure.axes[0].texts[-1].get_text() == "2e-5 (÷3.0)"


@pytest.mark.parametrize("method", ["draw_bars", "draw_band"])
def test_limits_that_are_not_set_include_shaded_regions(method):
    layout = create_layout(lambda top, panel: getattr(panel, method)("bound", X, 0, top * X), 50, 15)
    (left, right), (_, top) = layout.figure.axes[0].get_xlim(), layout.figure.axes[0].get_ylim()
    assert 0.5 < left <= 1 and 2 <= right < 2.5 and 30 <= top < 33


def test_a_span_has_the_full_height_of_limits_that_follow_the_data():
    def draw_frame(_, panel):
        panel.draw_span("bound", 1, 1.5, "span")
        panel.draw_curve("truth", X, 100 * X)

    figure = create_layout(draw_frame, None).figure
    axes = figure.axes[0]
    assert axes.get_ylim()[0] > 90
    assert axes.patches[0].get_window_extent().intervaly == pytest.approx(axes.bbox.intervaly)
    assert {row.y for row in series.iterate_rows(figure)} == set(axes.get_ylim())


def test_a_missing_panel_or_style_is_named():
    with pytest.raises(TypeError, match=r"the result and 1 Panel.*argument panels"):
        create_layout(lambda result, left, right: None)
    with pytest.raises(ValueError, match="style must be one of"):
        create_layout(lambda _, panel: panel.draw_curve(X, X, "label"), None)
