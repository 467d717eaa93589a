"""Matplotlib's own plot types in an update function."""

import pytest

from robustviz.plotting import Display, series
from robustviz.plotting.blit import BlitRenderer
from robustviz.plotting.layout import FigureLayout

PLOTS = {
    "boxplot": lambda axes, label: axes.boxplot([[1, 2, 3], [2, 3, 5]], tick_labels=[label, "other"]),
    "categories": lambda axes, label: axes.bar([label, "other"], [1, 2]),
}


def create_renderer(plot):
    return BlitRenderer(FigureLayout(lambda axes: lambda result: plot(axes, result), [1], Display()))


@pytest.mark.parametrize("name", PLOTS)
def test_ticks_last_for_one_frame_and_equal_ones_reuse_the_background(name, monkeypatch):
    renderer = create_renderer(PLOTS[name])
    first, second = (renderer.render_image(label).tobytes() for label in ("first", "second"))
    assert first != second == create_renderer(PLOTS[name]).render_image("second").tobytes()
    assert [tick.get_text() for tick in renderer.layout.figure.axes[0].get_xticklabels()] == [
        "second",
        "other",
    ]
    monkeypatch.setattr(
        renderer.layout, "style_labels", lambda axes: pytest.fail("the background was redrawn")
    )
    assert renderer.render_image("second").tobytes() == second


def test_a_labelled_histogram_reaches_the_table():
    def plot(axes, values):
        axes.hist(values, bins=2, label="counts")
        axes.axvline(0.2, label="cut")

    layout = create_renderer(plot).layout
    layout.update([0, 0, 1])
    rows = [(row.x, row.y) for row in series.iterate_rows(layout.figure) if row.series == "counts"]
    assert rows == [(0.25, 2), (0.75, 1)]
