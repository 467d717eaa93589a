"""The lesson on tables of every shape, and its tutorial's claims about the example."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.font_manager import fontManager

import robustviz as rv
from robustviz.cli import main
from robustviz.lessons.your_trials import axis_scales, panel, validation
from robustviz.plotting import Display, export, series
from robustviz.plotting.layout import get_legend_entries
from tests.lessons.layout_checks import find_layout_faults, render_layout
from tests.lessons.test_contract import INVALID_NUMBER, MAX_LENGTHS
from tests.trials.recommend.tables import create_cone, create_noise

pytestmark = pytest.mark.filterwarnings("error")

LESSON = rv.LESSONS["your_trials"]
[VIEW] = LESSON.views
EXAMPLE = rv.trials.read(rv.trials.EXAMPLE)
x, y, noise = np.random.default_rng(0).random((3, 40))
EDGE_CASES = {
    "two rows": {"rate": [0.1, 0.2], "loss": [1, 2]},
    "one score": {"rate": x, "depth": y, "loss": 3},
    "penalties": {"rate": x, "depth": y, "loss": np.where(x > 0.5, np.finfo(float).max, -noise * 1e-7)},
    "diverged": {"rate": x, "depth": y, "loss": np.where(x > 0.6, np.inf, noise)},
    "mostly diverged": {"rate": x, "loss": np.where(x > 0.05, np.inf, 1)},
    "close numbers": {"rate": 1e9 + x, "depth": 1e-12 * (1 + y), "loss": 0.99995 + noise * 1e-7},
    "wide numbers": {"rate": 10 ** (60 * x - 30), "depth": -1e15 * y, "loss": -123456789 * noise},
    "blanks": {"rate": np.where(x > 0.3, x, np.nan), "depth": np.where(y > 0.3, y, np.nan), "loss": noise},
    "markup": {r"_$\frac$ \$ <b>": x, "学习率\t": ["$a$", r"$\b", "_c", "优化"] * 10, "$loss$": noise},
    "long": {"W" * 500: x, "M" * 90: ["W" * 300 + str(i) for i in range(8)] * 5, "loss_" + "W" * 90: noise},
}


def compute_result(**settings):
    return LESSON.compute_result(LESSON.settings(**settings))


def read_columns(columns):
    *parameters, score = columns
    return rv.trials.read(pd.DataFrame(columns), score, "min", parameters, source="W" * 300)


def create_validation(trials, k=None):
    result = rv.trials.recommend(trials, k)
    halves = [rv.trials.recommend(half) for half in validation.iterate_halves(result)]
    return result, halves, validation.Validation(result, halves, k)


@pytest.fixture(autouse=True)
def use_few_radii(monkeypatch, request):
    """Tables other than the example are swept over three radii, to keep the tests fast."""
    if "example" not in request.node.name:
        monkeypatch.setattr("robustviz.lessons.your_trials.study.RADII", (0.02, 0.3, 3.0))


@pytest.mark.parametrize("columns", EDGE_CASES.values(), ids=EDGE_CASES)
def test_an_edge_case_is_drawn_legibly_with_its_picks_in_view(columns):
    trials = read_columns(columns)
    for radius, stacked in ((0.02, False), (3, True)):
        settings = LESSON.settings(trials=trials, radius=radius)
        result = LESSON.compute_result(settings)
        layout = render_layout(LESSON, result, settings, Display(stacked=stacked))
        assert not list(find_layout_faults(layout))
        caption = VIEW.format_caption(result)
        assert len(caption) <= MAX_LENGTHS["caption"] and "$" not in caption.replace(r"\$", "")
        assert not INVALID_NUMBER.search(caption + panel.TrialsPanel().render_parts(result)["picks"])
        for axes in layout.cells:
            for line in axes.lines:
                points = line.get_xydata()
                if line.get_gid() == "ε":  # its heights are fractions of the axes
                    points = np.array([[points[0, 0], axes.viewLim.y0]])
                assert all(axes.viewLim.contains(*point) for point in points if not np.isnan(point).any())
    assert export.encode_figure(layout.figure, "svg") and export.encode_figure(layout.figure, "csv")


def test_diverged_runs_are_drawn_and_only_then_named():
    for name, count in ("diverged", (x > 0.6).sum()), ("penalties", 0):
        figure = LESSON.figure(trials=read_columns(EDGE_CASES[name]))
        points = [row.x for row in series.iterate_rows(figure) if row.series == "diverged"]
        assert len(points) == count and all(value > 0.6 for value in points)
        names = [entry.get_label() for entry in get_legend_entries(figure.axes[0])]
        ticks = [tick.get_text() for tick in figure.axes[1].get_yticklabels()]
        assert ("diverged" in names) == ("diverged" in ticks) == bool(count)


@pytest.mark.parametrize("has_fonts", [True, False])
def test_a_cjk_name_is_drawn_with_real_glyphs_or_replaced(monkeypatch, has_fonts):
    if not has_fonts:
        monkeypatch.setattr(fontManager, "ttflist", [e for e in fontManager.ttflist if "mpl-data" in e.fname])
    axis_scales.find_font_families.cache_clear()
    figure = LESSON.figure(trials=read_columns({"学习率": x, "损失": x + noise}))
    export.encode_figure(figure, "png")  # a missing glyph is a warning, and so an error
    axis_scales.find_font_families.cache_clear()
    has_glyphs = any(e.name.startswith(("Droid Sans Fallback", "Noto Sans CJK")) for e in fontManager.ttflist)
    drawn, label = figure.axes[0].get_xlabel(), figure.axes[0].xaxis.label
    assert drawn == "学习率" if has_glyphs else has_fonts or drawn == "parameter 1"
    assert not any("Last Resort" in family for family in label.get_fontfamily())


@pytest.mark.parametrize(("k", "radius"), [(None, None), (7, 0.2), (None, 0.02)])
def test_the_example_shows_what_recommend_returns(k, radius):
    shown, expected = compute_result(k=k, radius=radius), rv.trials.recommend(EXAMPLE, k, radius)
    for name in ("raw", "smoothed", "robust", "k", "radius", "notes"):
        assert getattr(shown.picks, name) == getattr(expected, name)
    assert shown.robust_picks == expected.by_radius(shown.robust_picks)
    for rule, stability in rv.trials.measure_stability(expected).items():
        assert astuple(shown.stability[rule]) == pytest.approx(astuple(stability))


def test_each_fold_picks_on_one_half_and_is_scored_on_the_other():
    trials, _ = create_cone(0)
    _, halves, folds = create_validation(trials, k=1)
    X, radii = trials.frame[["a", "b"]], (0.18, 0.2, 0.25, 0.3, 0.4)
    X, worst_cases = (X - X.min()) / (X.max() - X.min()), []
    for half in halves:
        held_out = trials.frame.drop(half.trials.frame.index)
        assert len(held_out) == 60
        distances = np.linalg.norm(X.loc[held_out.index] - X.loc[half.trials.frame.y.idxmax()], axis=1)
        worst_cases.append([held_out.y[distances <= radius].min() for radius in radii])
    assert [folds.compute_worst_cases(radius).raw for radius in radii] == np.sort(worst_cases, axis=0)[
        3
    ].tolist()


def test_pure_noise_shows_a_gain_in_sample_but_none_on_held_out_trials():
    gains = []
    for seed in range(10):
        result, _, folds = create_validation(create_noise(seed, n=60), k=1)
        picks, held_out = result.recompute(1, 0.25), folds.compute_worst_cases(0.25)
        gains.append(
            [picks.robust.worst_case_score - picks.raw.worst_case_score, held_out.robust - held_out.raw]
        )
    in_sample, held_out = np.mean(gains, axis=0)
    assert in_sample > 0.015 and abs(held_out) < in_sample / 3


@pytest.mark.parametrize("sign", [1, -1])
def test_the_score_axis_is_linear_and_a_penalty_does_not_compress_it(sign):
    typical = -sign * np.linspace(1, 2, 21)
    for outliers, fraction in ([], 1), ([-sign * 1e4], 0.85), ([-sign * np.inf] * 30, 0.85):
        scale = axis_scales.create_score_scale("score", np.append(typical, outliers), sign)
        assert abs(np.diff(scale.to_positions(typical))) == pytest.approx(fraction / 20)


def test_k_may_exceed_the_table():
    assert compute_result(k=1000, trials=read_columns(EDGE_CASES["two rows"])).picks.k == 2


def test_a_large_table_is_sampled_for_drawing_and_smoothed_only_once_the_slider_rests():
    rate, depth = np.random.default_rng(0).random((2, 3_000))
    trials = read_columns({"depth": depth, "rate": rate, "loss": abs(rate - 0.3)})
    steps = LESSON.iterate_results(LESSON.settings(trials=trials))
    first, second = next(steps).result, next(steps).result
    assert first.picks is None and len(first.projection.points) == 2_000
    assert first.projection.parameter_names == ("rate", "depth")
    assert second.picks.raw.score == trials.frame.loss.min()
    assert "sampled trials" in export.encode_figure(LESSON.render_figure(second, {}), "csv").decode()


def test_the_command_draws_a_file_and_names_a_missing_choice(tmp_path):
    def run_command(score):
        pd.DataFrame({"rate": x, score: noise}).to_csv(path := tmp_path / "runs.csv", index=False)
        arguments = ["figure", "your_trials", f"trials={path}", "k=auto", "-o", f"{path}.png"]
        return CliRunner().invoke(main, arguments)

    assert "In runs.csv the robust pick" in run_command("loss").output
    assert "direction" in run_command("value").output
    with pytest.raises(ValueError, match="got int"):
        LESSON.settings(trials=3)


def test_the_tutorials_claims_about_the_example():
    frame, default, wide = EXAMPLE.frame, compute_result(), compute_result(preset="wide")
    assert (len(frame), frame.val_accuracy.max()) == (250, 0.99)
    assert frame.val_accuracy[frame.learning_rate > 1.5].median() < 0.2
    picks = default.picks
    assert (
        picks.radius == 0.1 and round(picks.reach[0].amount) == 2 and round(wide.picks.reach[0].amount) == 11
    )
    assert np.round(picks.raw.interval, 2).tolist() == [0.93, 0.98] and not picks.is_better_than_raw
    assert wide.picks.robust.kwargs["learning_rate"] < picks.raw.kwargs["learning_rate"] / 2
    assert max(wide.held_out[0.35][:2]) < 0.2 < 0.5 < wide.held_out[0.35].robust
    assert min(wide.held_out[0.18]) > 0.9 > wide.held_out[0.22].smoothed
    assert default.stability["robust"].shift < min(
        default.stability[rule].shift for rule in ("raw", "smoothed")
    )

    shuffled = replace(
        EXAMPLE, frame=frame.assign(val_accuracy=np.random.default_rng(0).permutation(frame.val_accuracy))
    )
    result, _, folds = create_validation(shuffled)
    result, held_out = result.recompute(radius=0.2), folds.compute_worst_cases(0.2)
    assert not result.has_effect and held_out.robust <= held_out.raw
    assert result.robust.worst_case_score > result.raw.worst_case_score

    linear = rv.trials.recommend(
        rv.trials.read(rv.trials.EXAMPLE, scales={"learning_rate": "linear"}), radius=0.1
    )
    assert round(linear.reach[0].amount, 1) == 0.3 and (frame.learning_rate < 0.3).mean() > 0.6
    assert linear.robust.kwargs["learning_rate"] > 2 * picks.robust.kwargs["learning_rate"]


def test_the_sandbox_answers_about_the_example():
    picks = rv.trials.recommend(EXAMPLE)
    assert picks.recompute(k=2).smoothed.score < 0.99
    assert picks.recompute(k=250).scores.smoothed == pytest.approx(0.65, abs=0.005)
    tripled = picks.recompute(radius=0.16)
    assert [round(reach.amount, 2) for reach in tripled.reach] == [3.0, 0.16]
    assert tripled.robust.worst_case_score > 0.9
