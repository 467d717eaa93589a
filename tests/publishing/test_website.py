"""The site's grids, pages and rebuilds. tests/browser/test_website.py drives a built site."""

import _thread
import base64
import itertools
import re
import shlex
import sys
import threading
import time
from pathlib import Path

import nbformat
import numpy as np
import pytest
import zmq
from click.testing import CliRunner
from PIL import Image

import robustviz as rv
from robustviz.authoring import Progress, View
from robustviz.cli import main
from robustviz.cli.html import write_html
from robustviz.plotting import Display
from robustviz.publishing.website.axes import GridAxis
from robustviz.publishing.website.build import list_course_notebooks, read_pages
from robustviz.publishing.website.capture import count_library_threads
from robustviz.publishing.website.frames import BYTES_PER_SECOND, PANEL_WIDTH, FrameWriter
from robustviz.publishing.website.pages import Site
from robustviz.publishing.website.scenes import create_grids, render_grids

LESSON = rv.Lesson(
    name="powers",
    title="Powers",
    controls=[
        rv.Slider("n", "n points", range(2, 60), default=10),
        rv.Slider("k", "k power", range(1, 30), default=3, at_most="n"),
        rv.Choice("sign", "sign", {1: "up", -1: "down"}),
    ],
    compute=lambda settings: settings,
    draw=lambda axes: lambda s: axes.plot(s.sign * np.linspace(0, 1, s.n) ** s.k),
    caption=lambda s: f"n={s.n} k={s.k} sign={s.sign} <b>",
    presets=[rv.Preset("steep", "Steep", "It is $x^9$.", {"k": 9})],
)


def write_notebook(path, *cells):
    nbformat.write(nbformat.v4.new_notebook(cells=list(cells)), path)
    return path


def write_text_notebook(path, text, **options):
    return write_notebook(path, nbformat.v4.new_markdown_cell(text, **options))


def run_html(output_directory, *arguments):
    return CliRunner().invoke(main, ["html", str(output_directory), "--no-course", *map(str, arguments)])


def render_scenes(directory, control_names, budget, lesson=LESSON, **changes):
    grids = create_grids(FrameWriter(lesson, directory), lesson.settings(**changes), control_names)
    render_grids(grids, budget)
    return [grid.describe_scene() for grid in grids]


def list_points(scene):
    """Return the encoded settings and the frame of each point."""
    return [
        (
            {
                axis["name"]: axis["values"][int(i)]
                for axis, i in zip(scene["axes"], key.split(","), strict=True)
            },
            frame,
        )
        for key, frame in scene["frames"].items()
    ]


def count_values(scene):
    return {axis["name"]: len(axis["values"]) for axis in scene["axes"]}


class StubWriter:
    """Draws nothing. A frame is its settings, and costs `get_cost(settings, previous settings)` seconds."""

    def __init__(self, get_cost=lambda settings, previous: 1, lesson=LESSON):
        self.lesson, self.get_cost, self.previous, self.total_cost = lesson, get_cost, {}, 0

    def render_frame(self, settings, is_final=True):
        cost, self.previous = self.get_cost(settings, self.previous), settings
        self.total_cost += cost
        return dict(settings), cost

    def render_scenes(self, control_lists, budget):
        grids = [
            grid for names in control_lists for grid in create_grids(self, self.lesson.settings(), names)
        ]
        render_grids(grids, budget)
        return [grid.describe_scene() for grid in grids]


def test_frame_has_pixels_and_caption_of_its_point(tmp_path):
    [scene] = render_scenes(tmp_path, ["n"], 0, k=9)
    for values, frame in list_points(scene):
        assert frame["caption"] == f"n={values['n']} k={min(int(values['n']), 9)} sign=1 &lt;b&gt;"
    settings = LESSON.settings(n=59, k=9)
    display = Display(stacked=True, pixel_width=PANEL_WIDTH)
    figure = LESSON.render_figure(LESSON.compute_result(settings), settings, display)
    figure.canvas.draw()
    actual = np.asarray(Image.open(tmp_path / scene["frames"]["6"]["images"][0]).convert("RGB"), dtype=int)
    assert abs(actual - np.asarray(figure.canvas.buffer_rgba())[..., :3]).mean() < 0.2
    assert actual[0, 0].tolist() == [255, 255, 255] and scene["frames"]["6"]["className"] == "frame"


@pytest.mark.parametrize("initial_value", [1, 2, 14, 15.5, 100])
def test_slider_positions_include_ends_and_initial_value_and_bisect_gaps(initial_value):
    axis = GridAxis(rv.Slider("x", "x", np.arange(1.0, 101)), initial_value)
    assert axis.min_count in (7, 8) and len(set(axis.values)) == 41
    for count in range(axis.min_count, 42):
        values = sorted(axis.values[:count])
        assert {1, initial_value, 100} <= set(values) and np.diff(values).max() <= 2 * 99 / (count - 1) + 1


@pytest.mark.parametrize(
    ("budget", "expected_counts", "is_combined"),
    [
        (0, {"n": 7, "k": 8}, False),
        (30, {"n": 19, "k": 9, "sign": 2}, False),
        (100, {"n": 10, "k": 8, "sign": 2}, True),
        (10_000, {"n": 41, "k": 29, "sign": 2}, True),
    ],
)
def test_budget_buys_lines_then_combinations_then_positions(budget, expected_counts, is_combined):
    writer = StubWriter()
    [scene] = writer.render_scenes([["n", "k", "sign"]], budget)
    assert count_values(scene) == expected_counts and bool(scene["combinedCount"]) == is_combined
    assert writer.total_cost == len(scene["frames"]) <= max(budget, 14)
    for values, frame in list_points(scene):
        n, k, sign = int(values["n"]), int(values["k"]), int(values.get("sign", 1))
        assert (frame["n"], frame["k"], frame["sign"], frame["texts"]["k"]) == (
            n,
            min(n, k),
            sign,
            str(min(n, k)),
        )


def test_budget_holds_when_lines_understate_cost():
    writer = StubWriter(lambda settings, _: 1 if settings["n"] == 10 or settings["k"] <= 3 else 20)
    scenes = writer.render_scenes([["n", "k"], ["k", "n"]], 300)
    assert 280 < writer.total_cost <= 320
    assert all(min(count_values(scene).values()) >= 7 for scene in scenes)


def test_cached_axis_varies_fastest():
    """A new k costs 10 s and a new n almost nothing, so a full grid costs little more than the line of k."""
    lesson = rv.Lesson("a", "A", [rv.Slider(name, name, range(50)) for name in "nk"], print, print)
    writer = StubWriter(lambda settings, previous: 0.01 if settings["k"] == previous.get("k") else 10, lesson)
    [scene] = writer.render_scenes([["n", "k"]], 200)
    assert scene["combinedCount"] and count_values(scene)["n"] > 20 and writer.total_cost <= 200


def test_cheap_figure_leaves_its_share_to_others():
    costly, cheap = StubWriter().render_scenes([["n"], ["sign"]], 40)
    assert count_values(cheap) == {"sign": 2} and count_values(costly)["n"] > 30


def test_slow_figure_leaves_quick_figure_some_budget():
    slow = StubWriter(lambda settings, previous: 100)
    grids = [
        *create_grids(slow, LESSON.settings(), ["n"]),
        *create_grids(StubWriter(), LESSON.settings(), None),
    ]
    render_grids(grids, 100)
    assert [list(count_values(grid.describe_scene())) for grid in grids] == [["n"], ["n"], ["k"]]
    assert slow.total_cost == 100 * len(grids[0].frames) <= 800


def test_hidden_slider_is_rendered_once():
    controls = [
        rv.Choice("rule", "rule", ["fixed", "auto"]),
        rv.Slider("k", "k", range(9), visible_when={"rule": ["fixed"]}),
    ]
    writer = StubWriter(lesson=rv.Lesson("a", "A", controls, print, print))
    [scene] = writer.render_scenes([["rule", "k"]], 100)
    assert writer.total_cost == 10 and len(scene["frames"]) == 18
    assert scene["frames"]["1,8"] == {"rule": "auto", "k": 0, "texts": {"rule": "auto"}}


@pytest.mark.parametrize(("budget", "expected_names"), [(0, []), (20, ["k"])])
def test_figure_without_controls_argument_has_scene_per_preset(budget, expected_names):
    start, steep = StubWriter().render_scenes([None], budget)
    assert (start["label"], start["isInitial"], steep["isInitial"]) == ("Start", True, False)
    assert count_values(start)["n"] >= 7 and list(count_values(steep)) == expected_names
    assert steep["frames"][",".join(str(axis["initialIndex"]) for axis in steep["axes"])]["k"] == 9
    assert "<math" in steep["description"]


def test_budget_bounds_size(tmp_path, monkeypatch):
    monkeypatch.setattr("time.process_time", lambda: 0)
    render_scenes(tmp_path, ["n"], 120_000 / BYTES_PER_SECOND)
    assert 80_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) < 130_000


def test_merged_game_states_match_every_sequence_of_guesses():
    lesson = rv.LESSONS["two_worlds"]

    class CaptionWriter(StubWriter):
        def render_frame(self, settings, is_final=True):
            result = lesson.compute_result(settings)
            shown = (
                result.is_judged,
                len(result.rounds),
                result.is_judged and result.rounds[-1],
                result.scores,
            )
            return {"shown": shown, "caption": lesson.get_view(settings).format_caption(result)}, 1

    writer = CaptionWriter(lesson=lesson)
    [scene] = writer.render_scenes([["guesses"]], 0)
    states = scene["frames"][""]["states"]
    assert len(states) == 45
    for presses in map("n".join, itertools.product("ab", repeat=5)):
        state = states[0]
        for press in presses:
            state = states[state["next"][press]]
        assert state.items() >= writer.render_frame(lesson.settings(guesses=presses))[0].items()
    [scene] = writer.render_scenes([["n", "guesses"]], 1000)
    [state_count] = {len(frame["states"]) for frame in scene["frames"].values()}
    assert count_values(scene)["n"] >= 7 and state_count > 18


def test_trials_frame_has_table_of_picks(tmp_path):
    [scene] = render_scenes(tmp_path, [], 0, rv.LESSONS["your_trials"])
    assert re.search(r"<table.*learning_rate.*robust", scene["frames"][""]["table"], re.DOTALL)


def test_color_map_is_not_inverted(tmp_path):
    lesson = rv.Lesson("a", "A", [], lambda settings: np.eye(2), lambda axes: axes[0].imshow, panels=2)
    assert render_scenes(tmp_path, [], 0, lesson)[0]["frames"][""]["className"] == "color-mapped"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_only_native_threads_prevent_fork():
    event, initial_count = threading.Event(), count_library_threads()
    threading.Thread(target=event.wait, daemon=True).start()
    with zmq.Context() as context, context.socket(zmq.PAIR):
        _thread.start_new_thread(event.wait, ())  # unknown to `threading`, like a thread of OpenMP
        time.sleep(0.2)  # a ZeroMQ thread sets its name after it starts
        count = count_library_threads()
    event.set()
    assert count == initial_count + 1


def test_simulation_stops_at_usable_fraction_except_at_opening_settings(tmp_path):
    def compute(settings):
        yield from [Progress(0.4, None), Progress(0.5, 5), Progress(1, 10)]

    view = View("a", "a", compute, lambda axes: axes.plot, "{} repeats".format, usable_fraction=0.3)
    lesson = rv.Lesson("a", "A", [rv.Slider("n", "n", range(3), 1)], views=[view])
    [scene] = render_scenes(tmp_path, ["n"], 0, lesson)
    assert [scene["frames"][key]["alt"] for key in "012"] == ["5 repeats", "10 repeats", "5 repeats"]


def test_course_pages_have_titles_typeset_formulas_and_valid_links():
    pages = read_pages(list_course_notebooks())
    names = {f"{page.name}.html" for page in pages}
    assert {
        "00_start.html",
        "07_smoothing.html",
        "problems/07_smoothing.html",
        "writing_a_lesson.html",
    } < names
    site = Site("Course", pages, "owner/name", "main")
    for page in pages:
        page.outputs = [[] for cell in page.notebook.cells if cell.cell_type == "code"]
        text = re.sub(r"<(code|script)\b.*?</\1>", "", site.render_page(page), flags=re.DOTALL)
        assert page.heading and not re.search(r"<merror|[$\\]|Run the cell|\|:?--", text), page.name
        assert f"main?urlpath=lab%2Ftree%2Fnotebooks%2F{page.name.replace('/', '%2F')}.ipynb" in text
        for link in re.findall(r'href="([^":#]+\.html)', text):
            assert Path("/", page.directory, link).resolve().as_posix()[1:] in {*names, "index.html"}
        assert "00_start.html#Notation" in text
        if page.name == "02_choosing_k":
            assert (
                'rel="prev" href="01_robust_peak.html"' in text
                and 'rel="next" href="03_smoothness.html"' in text
            )
    assert 'id="Notation"' in site.render_page(pages[0])
    assert all(f'href="{name}"' in site.render_index() for name in names)


def test_own_notebook_has_embedded_images_escaped_title_and_no_dead_links(tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "dot.png")
    data = base64.b64encode((tmp_path / "dot.png").read_bytes()).decode()
    text = "![a](dot.png) ![b](attachment:b.png) [next](week%202.ipynb#Top) [private](answers.ipynb)"
    first = write_text_notebook(tmp_path / "week 1.ipynb", text, attachments={"b.png": {"image/png": data}})
    second = write_text_notebook(tmp_path / "week 2.ipynb", "# Top")
    assert run_html(tmp_path / "site", first, second, "--title", "<i>A & B").exit_code == 0
    page = (tmp_path / "site" / "week 1.html").read_text()
    assert page.count(f'src="data:image/png;base64,{data}"') == 2 and "<h1>week 1</h1>" in page
    assert 'href="week%202.html#Top"' in page and "answers.ipynb" not in page and "binder" not in page.lower()
    assert "<h1>&lt;i&gt;A &amp; B</h1>" in (tmp_path / "site" / "index.html").read_text()


def test_rebuild_executes_only_changed_notebooks_and_deletes_only_own_files(tmp_path):
    output_directory, log = tmp_path / "site", tmp_path / ".runs"
    code = nbformat.v4.new_code_cell("import helper\nopen('.runs', 'a').write('x')\nprint(helper.VALUE)")
    code.outputs = [nbformat.v4.new_output("stream", text="saved answer")]
    notebook, other = (
        write_notebook(tmp_path / "a.ipynb", code),
        write_text_notebook(tmp_path / "b.ipynb", "# B"),
    )
    (tmp_path / "helper.py").write_text("VALUE = 'first'")
    assert run_html(output_directory, notebook, other).exit_code == 0
    assert str(tmp_path) not in "".join(path.read_text() for path in output_directory.rglob("*.json"))

    (output_directory / "CNAME").write_text("mine")
    write_notebook(notebook, nbformat.v4.new_markdown_cell("New prose"), code)
    assert run_html(output_directory, notebook).exit_code == 0
    page = (output_directory / "a.html").read_text()
    assert log.read_text() == "x" and "New prose" in page and "first" in page and "saved answer" not in page
    assert (output_directory / "CNAME").exists() and not list(output_directory.rglob("b.*"))

    (tmp_path / "helper.py").write_text("VALUE = 'second value'")
    assert run_html(output_directory, notebook).exit_code == 0
    assert log.read_text() == "xx" and "second value" in (output_directory / "a.html").read_text()


def test_lesson_that_fails_at_some_setting_fails_build(tmp_path):
    code = """
import robustviz as rv
lesson = rv.Lesson("a", "A", [rv.Slider("n", "n", [0, 1], 1)], lambda s: [1 / s.n], lambda axes: axes.plot)
display(rv.explore(lesson, controls=[]), rv.explore(lesson))
"""
    result = run_html(
        tmp_path / "site", write_notebook(tmp_path / "a.ipynb", nbformat.v4.new_code_cell(code))
    )
    assert result.exit_code == 1 and "ZeroDivisionError" in result.output and "{'n': 0}" in result.output
    assert ("_RemoteTraceback" in result.output) == (sys.platform == "linux"), (
        "a worker must have rendered it"
    )
    assert not (tmp_path / "site" / "index.html").exists()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "needs at least one notebook"),
        (["a.ipynb", "other/a.ipynb"], "which is another page"),
        (["index.ipynb"], "which is another page"),
        (["invalid.ipynb"], "not a valid notebook"),
        (["image.ipynb"], "no such image file"),
        (["a.ipynb", "--repository", "javascript:alert(1)"], "expected OWNER/NAME"),
    ],
)
def test_invalid_input_is_reported(tmp_path, monkeypatch, arguments, expected_message):
    monkeypatch.chdir(tmp_path)
    Path("other").mkdir()
    for name in ("a", "other/a", "index"):
        write_text_notebook(f"{name}.ipynb", "# A")
    write_text_notebook("image.ipynb", "![](invalid.ipynb)")
    Path("invalid.ipynb").write_text("{")
    result = run_html("site", *arguments)
    assert result.exit_code in (1, 2) and expected_message in result.output


def test_existing_front_page_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("my home page")
    result = run_html(tmp_path, write_text_notebook(tmp_path / "a.ipynb", "# A"))
    assert (
        "choose another directory" in result.output
        and (tmp_path / "index.html").read_text() == "my home page"
    )


def test_pages_workflow_runs_valid_command_and_uploads_its_directory():
    workflow = (Path(__file__).parents[2] / ".github" / "workflows" / "pages.yml").read_text()
    command = re.search(r"run: robustviz html (.+)", workflow)[1].replace("$GITHUB_REPOSITORY", "owner/name")
    parameters = write_html.make_context("html", shlex.split(command)).params
    assert (
        parameters["repository"] == "owner/name" and f"path: {parameters['output_directory']}\n" in workflow
    )
