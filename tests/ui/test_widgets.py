"""The widgets driven from Python. nbval cannot see a callback that never fires or fails silently."""

import asyncio
import html
import io
import sys

import ipywidgets
import nbformat
import numpy as np
import pytest
from PIL import Image

import robustviz as rv
from robustviz.authoring import Guesses, Shape
from robustviz.lessons import NAMES
from robustviz.plotting import Display
from robustviz.publishing.markdown import to_plain_text
from robustviz.ui import player

PEAK = rv.LESSONS["robust_peak"]


def create_lesson(compute=lambda settings: settings.level, controls=(), name="levels", **options):
    """Return a lesson that draws its result as a line and has it as its caption."""

    def draw(axes):
        axes.set(xlim=(0, 1), ylim=(0, 4))
        return lambda result: axes.plot([0, 1], [result, result], label="result")

    controls = [rv.Slider("level", "level", range(4)), *controls]
    return rv.Lesson(name, "Levels", controls, compute, draw, **{"caption": str} | options)


def create_question(preset=None):
    return rv.Question(f"Is $x^2$ {preset}?", {"<Yes>": "It is.", "No": "Look again."}, "<Yes>", preset)


QUIZ = create_lesson(
    presets=[
        rv.Preset(name, name, f"At {name}.", {"level": i}) for i, name in enumerate(["zero", "one", "two"])
    ],
    questions=[create_question("two"), create_question()],
)


def create_simulation(log):
    def compute(settings):
        for step in range(1, 6):
            log.append((settings.level, step))
            if (settings.level, step) == (3, 2):
                raise ZeroDivisionError("half way")
            yield rv.Progress(step / 5, settings.level + step / 10)

    return create_lesson(compute)


def create_slow_lesson(is_ready):
    """Return a lesson whose bound version has nothing to draw until `is_ready(level)`."""

    def bind(function):
        def compute(settings):
            while not is_ready(settings.level):
                yield rv.Progress(0.5, None)
            yield rv.Progress(1, function(settings.level))

        return create_lesson(compute)

    return create_lesson(from_function=bind)


def read_notice(view):
    return html.unescape(view.notice.widget.value)


def record_messages(view):
    messages = []
    view.picture.send = lambda message, buffers=None: messages.append((message, buffers))
    return messages


def get_state(board):
    return board.entry_index, board.step_index, board.view.picture.query, board.card.widget.value


@pytest.mark.parametrize("name", NAMES)
def test_each_slider_widget_redraws_the_picture(name):
    async def run_scenario():  # in an event loop, as in a kernel, a simulation pauses after its first frame
        lesson, view = rv.LESSONS[name], rv.explore(name).view
        for slider in lesson.get_visible_sliders(view.settings):
            previous_frame, widget = view.picture.frame, view.panel.widgets[slider.name]
            # Several positions, as one may leave every estimated maximiser where it was.
            distance = max(len(widget.options) // 10, 1)
            widget.index += distance if widget.index + distance < len(widget.options) else -distance
            assert view.settings[slider.name] == widget.value
            assert view.picture.frame != previous_frame and read_notice(view) == "", slider.name
        view.player.finish()
        caption = lesson.get_view(view.settings).format_caption(lesson.compute_result(view.settings))
        assert view.picture.caption == to_plain_text(caption)

    asyncio.run(run_scenario())


def test_the_widgets_nest_in_other_widgets():
    children = rv.predict(QUIZ), rv.explore(QUIZ), rv.dashboard(QUIZ)
    assert ipywidgets.VBox(children).children == children


def test_k_stays_at_most_n_whichever_is_moved():
    view = rv.explore("robust_peak", k=300).view
    view.panel.widgets["n"].value = 100
    assert view.settings["k"] == view.panel.widgets["k"].value == 100
    view.panel.widgets["k"].value = 500
    assert view.settings["k"] == view.panel.widgets["k"].value == 100


def test_a_value_between_two_positions_is_kept_exactly():
    view = rv.explore(create_lesson(controls=[rv.Slider("x", "x", [0.0, 1.0])]), x=0.123).view
    view.panel.widgets["level"].value = 2
    assert view.settings["x"] == view.panel.widgets["x"].value == 0.123


def test_the_live_frame_matches_the_exported_figure():
    view = rv.explore("robust_peak").view
    view.picture.display = {"pixel_width": 1240}
    view.apply_preset(PEAK.presets[1].name)
    live = Image.open(io.BytesIO(view.picture.frame)).convert("L")
    figure = PEAK.render_figure(view.player.result, view.settings, Display(pixel_width=1240))
    figure.canvas.draw()
    exported = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("L")
    assert np.abs(np.asarray(live.reduce(4), float) - np.asarray(exported.reduce(4))).mean() < 1


def test_an_error_names_its_line_clears_the_picture_and_the_next_step_works():
    def compute(settings):
        return [0, 1, 2][settings.level] + np.zeros(1 - 2 * (settings.level == 1))[0]  # <b>

    view = rv.explore(create_lesson(compute)).view
    location = f"in compute, line {compute.__code__.co_firstlineno + 1}: return [0, 1, 2]"
    for level, message in (3, "IndexError: list index"), (1, "ValueError: negative dimensions"):
        view.panel.widgets["level"].value = level
        assert message in read_notice(view) and location in read_notice(view)
        assert (
            "<b>" not in view.notice.widget.value
            and view.picture.frame == b"" == view.picture.caption.encode()
        )
    view.picture.run_action("download", "png")
    assert "there is no figure" in read_notice(view)
    view.picture.run_action("dismiss")
    assert read_notice(view) == ""
    view.panel.widgets["level"].value = 2
    assert view.picture.caption == "2.0" and view.picture.frame


def test_an_error_in_draw_is_raised_by_explore_and_shown_by_a_dashboard():
    def draw(axes):
        axes.plott()

    lesson = rv.Lesson("broken", "Broken", [], lambda settings: 1, draw)
    with pytest.raises(AttributeError, match="plott"):
        rv.explore(lesson)
    board = rv.dashboard([lesson, QUIZ])
    board.view.picture.run_action("next")
    assert f"in draw, line {draw.__code__.co_firstlineno + 1}: axes.plott()" in read_notice(board.view)
    board.view.picture.run_action("next")
    assert board.view.picture.caption == "0" and read_notice(board.view) == ""


def test_a_new_step_cancels_the_old_simulation_and_a_later_error_is_shown():
    async def run_scenario():
        log = []
        view = rv.explore(create_simulation(log)).view
        view.panel.widgets["level"].value = 1
        assert (view.picture.caption, view.picture.progress) == ("1.1", 0.2)
        await view.player.task
        assert (view.picture.caption, view.picture.progress) == ("1.5", 1)
        assert [step for level, step in log if level == 0] == [1]
        view.panel.widgets["level"].value = 3
        await view.player.task
        assert "half way" in read_notice(view) and (view.picture.frame, view.picture.progress) == (b"", 1)

    asyncio.run(run_scenario())


def test_a_slow_function_shows_no_other_picture_and_can_be_stopped_and_continued(monkeypatch):
    monkeypatch.setattr(player, "STATIC_OUTPUT_TIMEOUT_SECONDS", 0.01)

    async def run_scenario():
        ready, polls = set(), []
        lesson = create_slow_lesson(lambda level: polls.append(level) or level in ready)
        explorer = rv.explore(lesson, function=lambda level: level + 1)
        view, picture = explorer.view, explorer.view.picture
        assert "image/png" not in explorer._repr_mimebundle_()  # and neither call has waited for the function
        ready.add(0)
        await view.player.task
        assert picture.caption == "1" and picture.frame
        view.panel.widgets["level"].value = 2
        assert (picture.frame, picture.caption, picture.progress) == (b"", "", 0.5)
        task, poll_count = view.player.task, len(polls)
        picture.run_action("stop")
        await task
        assert picture.is_stopped and len(polls) == poll_count
        messages = record_messages(view)
        picture.run_action("download", "csv")  # this continues the computation, and waits for it
        assert not picture.is_stopped and not messages
        ready.add(2)
        await view.player.task
        assert picture.caption == "3" and b",1.0,3.0" in messages[0][1][0]

    asyncio.run(run_scenario())


def test_displaying_a_long_simulation_does_not_wait_for_its_end(monkeypatch):
    monkeypatch.setattr(player, "OWN_SIMULATION_TIMEOUT_SECONDS", 0)

    async def run_scenario():
        explorer = rv.explore(create_simulation([]))
        assert explorer._repr_mimebundle_()["image/png"] and explorer.view.picture.progress == 0.2
        await explorer.view.player.task
        assert explorer.view.picture.caption == "0.5"

    asyncio.run(run_scenario())


def test_a_failing_function_leaves_a_working_widget():
    explorer = rv.explore(create_slow_lesson(lambda level: True), function=lambda level: 1 / level)
    view = explorer.view
    assert explorer._repr_mimebundle_()["text/plain"].startswith("ZeroDivisionError")
    assert "ZeroDivisionError" in read_notice(view) and "1 / level" in read_notice(view)
    view.panel.widgets["level"].value = 2
    assert view.picture.caption == "0.5" and read_notice(view) == ""


def test_the_python_line_names_the_variable_and_the_function(monkeypatch):
    lesson = create_slow_lesson(lambda level: True)
    assert rv.explore(lesson, level=2).view.to_python() == "lesson.figure(level=2)"
    monkeypatch.setattr(sys.modules["__main__"], "mine", lesson, raising=False)
    board = rv.dashboard([(lesson, {"function": abs, "level": 1})])
    board.move_step(1)
    assert board.view.to_python() == "mine.figure(function=abs, level=1)"
    assert "LESSONS" not in rv.explore(create_lesson(name="rates")).view.to_python()


def test_a_minimal_lesson_has_a_static_output_a_thumbnail_and_no_predict_button():
    lesson = create_lesson(caption=None)
    bundle = rv.explore(lesson)._repr_mimebundle_()
    assert bundle["text/plain"] == "Levels" and bundle["image/png"]
    board = rv.dashboard(lesson)
    assert "data:image/jpeg" in board.gallery.value
    board.move_step(1)
    assert board.view.picture.query == "lesson=levels&level=0" and "Predict" not in board._navigation.value
    board.move_step(1)
    assert board.entry_index is None


def test_two_lessons_with_one_name_have_their_own_links_and_controls():
    other = create_lesson(lambda settings: settings.level + settings.x, [rv.Slider("x", "x", [1, 2])])
    board = rv.dashboard([create_lesson(), other])
    board.open_query("lesson=levels&slide=2&level=2")
    assert (board.view.picture.caption, list(board.view.panel.widgets)) == ("3", ["level", "x"])
    assert board.view.picture.query == "lesson=levels&slide=2&level=2&x=1"
    board.open_query("lesson=levels")
    assert (board.view.picture.caption, list(board.view.panel.widgets)) == ("0", ["level"])


def test_formulas_are_typeset_and_alt_text_is_plain():
    lesson = create_lesson(caption=lambda result: rf"<i>\$a\$ is $n^{{-{result}}}$", summary="$x_1$")
    explorer = rv.explore(lesson, level=2)
    assert explorer._repr_mimebundle_()["text/plain"] == explorer.view.picture.caption == "<i>$a$ is n^(−2)"
    assert explorer.view.picture.caption_html.startswith("&lt;i&gt;$a$ is <math")
    assert "<msub>" in explorer.view.description.value and "<msub>" in rv.dashboard(lesson).gallery.value


def test_returning_to_a_lesson_creates_no_more_widgets():
    board = rv.dashboard([QUIZ, create_lesson(name="other")])
    for query in ("lesson=levels", "lesson=other"):
        board.open_query(query)
    created = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ipywidgets.Widget, "open", created.append)
        board.open_query("lesson=levels")
    assert not created


def test_the_clicker_goes_back_through_the_same_states():
    board = rv.dashboard([QUIZ, rv.Slide("## Break"), (QUIZ, {"level": 3})])
    states = []
    while board.move_step(1) or board.entry_index is not None:
        states.append(get_state(board))
    levels = [query.removeprefix("lesson=levels&slide=1&level=") for _, _, query, _ in states]
    assert levels == [*"011222", "slide=2", "lesson=levels&slide=3&level=3"]
    assert ["✓" in card if card else None for *_, card in states[:6]] == [
        None,
        None,
        False,
        True,
        False,
        True,
    ]
    for _ in states:
        board.move_step(1)
    for expected in reversed(states):
        assert get_state(board) == expected
        board.move_step(-1)
    assert board.entry_index is None


def test_next_answers_a_question_that_predict_opened_and_keeps_the_vote():
    board = rv.dashboard(QUIZ)
    for action in ("next",), ("predict",), ("choose", "1"), ("next",):
        board.view.picture.run_action(*action)
    assert "Not quite" in board.card.widget.value and board.view.active_preset == "two"
    board.move_step(1)
    assert board.card.question is QUIZ.questions[1] and not board.card.is_revealed


def test_back_closes_a_question_that_predict_opened():
    board = rv.dashboard(QUIZ)
    for action in ("next", "next", "predict", "back"):
        board.view.picture.run_action(action)
    assert board.card.question is None and board.view.active_preset == "one"


def test_a_preset_button_moves_the_clicker():
    board = rv.dashboard(QUIZ)
    for action in ("next",), ("preset", "one"), ("next",):
        board.view.picture.run_action(*action)
    assert board.card.question is QUIZ.questions[0]


def test_a_tutorials_slides_are_steps_with_links(monkeypatch, tmp_path):
    sources = {
        "## A": "statement",
        "## Proof": "proof",
        "## B [one](01_robust_peak.ipynb)": "statement",
        "## C": "recap",
    }
    cells = [nbformat.v4.new_markdown_cell(text, metadata={"tags": [tag]}) for text, tag in sources.items()]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "tutorial.ipynb")
    monkeypatch.setattr(
        "robustviz.publishing.tutorials.get_tutorial_path", lambda _: tmp_path / "tutorial.ipynb"
    )
    board = rv.dashboard("robust_peak")
    names = [step.slide_name for step in board.entries[0].steps]
    assert list(filter(None, names)) == ["statement", "statement2", "recap"] and names[-1] == "recap"
    board.open_query("lesson=robust_peak&slide=statement2")
    assert '<a href="?lesson=robust_peak">one</a>' in board.slide.value
    board.move_step(-1)
    assert board.view.picture.query == "lesson=robust_peak&slide=statement"
    board.move_step(-1)
    assert board.view.active_preset == board.entries[0].steps[names.index("statement") - 1].preset
    board.open_query("lesson=robust_peak&slide=lemma")
    assert "no slide 'lemma'" in read_notice(board.view)


@pytest.mark.parametrize("query", ["utm_source=x", "lesson=levels&utm_source=x&fbclid=1", "slide=9"])
def test_unknown_parameters_are_ignored(query):
    board = rv.dashboard(QUIZ)
    board.open_query(query)
    assert read_notice(board.view) == "" and (board.entry_index == 0) == ("levels" in query)


def test_a_game_outlasts_presets_paging_and_other_games_and_a_full_one_gets_a_new_seed():
    guesses = Guesses("guesses", "guess", {"0": "a", "1": "b"}, max_length=3, reset_by=("level", "seed"))
    board = rv.dashboard([create_lesson(controls=[guesses, rv.Seed()], presets=QUIZ.presets[:2]), QUIZ])
    view = board.view
    board.move_step(1)
    view.increment_seed()
    buttons = view.panel.widgets["guesses"].children[1:]
    for index in (1, 0):
        buttons[index].click()
    board.move_step(1)
    assert view.settings == {"level": 1, "guesses": "", "seed": 1}
    buttons[0].click()
    for direction in (1, -1):
        board.move_step(direction)
    assert view.settings == {"level": 1, "guesses": "0", "seed": 1}
    view.panel.widgets["level"].value = 0
    buttons[1].click()
    assert view.settings == {"level": 0, "guesses": "101", "seed": 1}
    buttons[1].click()
    assert view.settings == {"level": 0, "guesses": "", "seed": 2}


def test_a_shape_follows_its_widget_and_the_pointer():
    shape = Shape("shape", "shape", [0, 1, 0])

    def drag(pointer):
        return {"shape": shape.move_point(pointer.settings.shape, pointer.x, pointer.y / 4)}

    view = rv.explore(create_lesson(controls=[shape], drag=drag)).view
    view.panel.widgets["shape"].set_state({"value": [0, 0.5, 0]})
    assert view.settings["shape"] == (0, 0.5, 0)
    view.picture.drag = {"start": (0.5, 0.4), "position": (1, 0)}
    assert view.settings["shape"] == view.panel.widgets["shape"].value == (0, 0.5, 1)
    assert view.to_python() == "lesson.figure(level=0, shape=(0.0, 0.5, 1.0))"


def test_a_prefetched_frame_equals_the_real_one_and_changes_nothing():
    lesson = create_lesson(
        lambda s: s.level / s.limit, [rv.Slider("limit", "limit", range(4), 2, at_most="level")]
    )
    view = rv.explore(lesson, level=2).view
    picture, messages = view.picture, record_messages(view)
    assert picture.frame_key == {}  # a fast link has no cache
    picture.display = {"is_slow_link": True}
    key, frame = picture.frame_key, picture.frame
    # A valid step; one that another slider limits; one whose computation fails; another lesson's.
    for request_id, changes in enumerate([{"level": 3}, {"level": 1}, {"limit": 0}, {"lesson": "other"}]):
        picture.run_action("prefetch", request_id, key | changes)
    assert [(reply["id"], len(buffers)) for reply, buffers in messages] == [(0, 1), (1, 0), (2, 0), (3, 0)]
    assert (picture.frame, view.settings["level"], read_notice(view)) == (frame, 2, "")
    view.panel.widgets["level"].value = 3
    assert (picture.frame_key, picture.caption) == (key | {"level": 3}, messages[0][0]["caption"])
    assert [picture.frame] == messages[0][1] != [frame]


def test_the_users_function_is_never_called_speculatively():
    levels = []
    view = rv.explore(create_slow_lesson(lambda level: True), function=lambda x: levels.append(x) or x).view
    view.picture.display = {"is_slow_link": True}
    view.picture.run_action("prefetch", 0, view.picture.frame_key | {"level": 1})
    view.picture.run_action("prefetch", 1, {})
    assert levels == [0]


def test_the_readout_follows_the_frame():
    view = rv.explore(QUIZ).view
    view.picture.hover = [0.5, 0.4]
    view.apply_preset("two")
    assert view.picture.readout.endswith("result: 2")
    view.picture.hover = []
    assert view.picture.readout == ""


def test_play_sweeps_the_dragged_slider_and_a_question_pauses_it():
    async def run_scenario():
        controls = [rv.Slider("x", "position", [0, 0.5, 1])]
        board = rv.dashboard(
            create_lesson(controls=controls, drag=lambda p: {"x": p.x}, questions=[create_question()])
        )
        view = board.view
        board.move_step(1)
        view.picture.drag = {"start": (0.5, 0.4), "position": (0.5, 0.4)}
        assert view.settings["x"] == 0.5 and "Play position" in view.tools.value
        view.toggle_sweep()
        await view.sweep.task
        assert view.settings == {"level": 0, "x": 1}
        view.toggle_sweep()
        assert "Pause" in view.tools.value
        board.toggle_question()
        assert view.sweep.task is None and "Play position" in view.tools.value

    asyncio.run(run_scenario())


def test_a_prediction_gives_nothing_away_until_it_is_revealed():
    prediction = rv.predict(QUIZ)
    prediction.root.run_action("choose", "1")
    card = prediction.card.widget
    assert "<msup>" in card.value and not any(text in card.value for text in ("✓", "Look again", "rv-answer"))
    prediction.root.run_action("reveal")
    assert "✓ &lt;Yes&gt;" in card.value and "<b>Not quite.</b> Look again." in card.value


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rv.explore("peak"), "lesson must be one of robust_peak"),
        (lambda: rv.explore(QUIZ, "steep"), "preset must be one of zero"),
        (lambda: rv.explore(QUIZ, controls=["epsilon"]), "level.*got 'epsilon'"),
        (lambda: rv.explore(QUIZ, controls=5), "got 5"),
        (lambda: rv.explore(QUIZ, level=1.5), "level must be"),
        (lambda: rv.explore(QUIZ, function=abs), "does not take a function"),
        (lambda: rv.explore("robust_peak", n=10, k=11), "k must be at most n = 10"),
        (lambda: rv.dashboard([]), "at least one lesson"),
        (lambda: rv.dashboard(None), "got None"),
        (lambda: rv.dashboard([(QUIZ, 3)]), "dict of settings"),
        (lambda: rv.Slide(" "), "markdown must be text"),
        (lambda: rv.predict(QUIZ, 9), "number must be"),
        (lambda: rv.predict(create_lesson()), "has no questions"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
