"""The three steps that the two-point lesson draws, and the numbers in its tutorial."""

import numpy as np
import pytest

from robustviz.lessons.two_point import LESSON, moments


def compute(preset, **changes):
    return LESSON.compute_result(LESSON.settings(preset, **changes))


@pytest.mark.parametrize("calls", ["one", "two"])
@pytest.mark.parametrize("sphere", ["l1", "l2"])
@pytest.mark.parametrize("d", [2, 7])
def test_the_arrow_is_the_drawn_slope_times_the_drawn_direction(calls, sphere, d):
    result = compute(
        "one", size=5, calls=calls, sphere=sphere, dimension=d, smoothing_radius=0.3, noise_level=0
    )
    e = result.direction[:2]
    assert result.estimates[:2, -1] == pytest.approx(d * result.slope * (np.sign(e) if sphere == "l1" else e))
    assert result.answers == pytest.approx(
        np.interp(result.distances, result.near.distances, result.line_values)
    )


def test_the_answers_carry_noise_of_the_chosen_level():
    results = [compute("one", size=size, noise_level=0.2) for size in range(1, 201)]
    errors = [
        each.answers - np.interp(each.distances, each.near.distances, each.line_values) for each in results
    ]
    assert np.cov(errors, rowvar=False) == pytest.approx(0.04 * np.eye(2), abs=0.01)


def test_more_estimates_keep_the_earlier_ones():
    assert np.array_equal(compute("cloud").estimates[:, :10], compute("cloud", size=10).estimates)


@pytest.mark.parametrize("p", ["1", "2"])
@pytest.mark.parametrize("sphere", ["l1", "l2"])
def test_measured_signal_and_noise_agree_with_the_formulas(sphere, p):
    results = [compute("moments", sphere=sphere, p=p, dimension=13, seed=seed) for seed in range(8)]
    exact = results[0].exact[:, np.array([*moments.MEASURED_DIMENSIONS, 13]) - 2]
    assert np.mean([result.measured for result in results], axis=0) == pytest.approx(exact, rel=0.05)


def test_the_verdicts_on_the_printed_lemmas():
    for p in "12":
        assert compute("moments", sphere="l1", p=p).ratios[0].min() >= 140
    assert compute("moments", p="1").ratios[0].max() < 1
    assert moments.DIMENSIONS[compute("moments").ratios[0] < 1].tolist() == [2]
    assert "so it fails" in moments.format_caption(compute("moments", dimension=2, noise_level=0))
    assert "only its noise term" in moments.format_caption(compute("moments", dimension=2))
    assert "so it holds" in moments.format_caption(compute("moments", dimension=3, noise_level=0))


def test_sandbox_answers():
    results = [compute("cloud", dimension=d) for d in (2, 32)]
    assert [result.rms_error for result in results] == pytest.approx([0.8, 5.6], rel=0.05)
    lengths = [np.linalg.norm(result.smoothed_gradient) for result in results]
    assert lengths == pytest.approx([0.77, 0.93], abs=0.01)
    few, many = (
        [compute("cloud", size=size, seed=seed).mean_error for seed in range(40)] for size in (10, 1000)
    )
    assert np.mean(few) / np.mean(many) == pytest.approx(10, rel=0.25)
    signal, noise = compute("moments", smoothing_radius=0.4, noise_level=0.2).exact[:, 8 - 2]
    assert signal == pytest.approx(noise)
