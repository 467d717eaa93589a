"""The picture on a gallery card."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

import robustviz as rv
from robustviz.plotting import export
from robustviz.ui import gallery


@pytest.mark.parametrize(("panels", "is_last_shown"), [((1, 1), True), ((7, 5), False), ((4, 4, 4), False)])
def test_a_thumbnail_shows_all_or_none_of_the_last_panel(panels, is_last_shown):
    def draw(axes):
        axes[-1].set_facecolor("red")
        return lambda result: None

    figure = rv.Lesson("red", "Red", [], lambda settings: 0, draw, panels=panels).figure()
    jpeg = base64.b64decode(gallery._encode_thumbnail(export.encode_small_png(figure), panels))
    red, green, _ = np.asarray(Image.open(io.BytesIO(jpeg)), dtype=int)[90].T
    expected = figure.axes[-1].get_position().width if is_last_shown else 0
    assert np.mean(red - green > 200) == pytest.approx(expected, abs=0.05)
