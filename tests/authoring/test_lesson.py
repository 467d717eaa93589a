"""Writing a lesson: what works, and the message for each way to get it wrong."""

from typing import NamedTuple

import numpy as np
import pytest

import robustviz as rv
from robustviz.authoring import (
    Drag,
    Guesses,
    Shape,
    cache_result,
    cache_simulation,
    linear_range,
    log_range,
    merge_simulations,
)

SLIDER = rv.Slider("n", "n draws", range(1, 11), 3)


def create_lesson(**overrides):
    arguments = {
        "name": "ramp",
        "title": "Ramp",
        "controls": [SLIDER],
        "compute": lambda settings: np.arange(settings.n),
        "draw": lambda axes: axes.plot,
    }
    return rv.Lesson(**arguments | overrides)


def get_drag_changes(drag, panel=0):
    lesson = create_lesson(drag=drag)
    return lesson.views[0].drag(Drag(panel, 4.0, 0.0, lesson.settings()))


def simulate(settings):
    yield rv.Progress(0.1, None)
    yield rv.Progress(0.5, [settings.n])


def test_settings_apply_the_defaults_then_the_preset_then_the_keywords():
    lesson = create_lesson(
        controls=[SLIDER, rv.Slider("k", "k", np.arange(1, 11), 2, at_most="n"), rv.Seed()],
        presets=[rv.Preset("large", "Large", "", {"n": 9, "k": 8})],
    )
    assert lesson.settings() == {"n": 3, "k": 2, "seed": 0}
    assert lesson.settings("large", n=5, seed="4") == {"n": 5, "k": 5, "seed": 4}
    assert type(lesson.settings()["k"]) is int


def test_each_view_has_its_own_computation_and_panels():
    views = [
        rv.View("one", "one", lambda settings: 1, lambda axes: axes.plot, caption=str),
        rv.View("two", "two", lambda settings: 2, lambda axes: axes[1].plot, panels=(1, 3)),
    ]
    lesson = create_lesson(compute=None, draw=None, views=views)
    assert [len(lesson.figure(**changes).axes) for changes in ({}, {"view": "two"})] == [1, 2]
    assert lesson.figure(view="two").axes[1].lines[0].get_ydata().tolist() == [2]
    assert [view.format_caption(1) for view in views] == ["1", ""]


def create_view(name, *controls):
    return rv.View(name, name, lambda settings: [settings.n], lambda axes: axes.plot, controls=controls)


def create_lesson_with_views():
    controls = [SLIDER, rv.Slider("k", "k", [1, 2], visible_when={"n": [3]}), rv.Seed()]
    return rv.Lesson(
        "a", "A", controls, views=[create_view("one", "n", "k"), create_view("two", "n", "seed")]
    )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, ["n", "k", "view"]), ({"n": 4}, ["n", "view"]), ({"view": "two"}, ["n", "seed", "view"])],
)
def test_a_view_shows_only_the_controls_that_it_lists(changes, expected):
    lesson = create_lesson_with_views()
    settings = lesson.settings(**changes)
    assert [control.name for control in lesson.controls if control.is_visible(settings)] == expected


def test_a_derived_lesson_has_the_controls_of_its_views():
    lesson = create_lesson_with_views()
    assert lesson.derive(lesson.views[1:], SLIDER.rescale(0.1, 5)).settings() == {"n": 5.3, "seed": 0}
    assert lesson.derive(lesson.views, omit=["k"]).settings() == {"n": 3, "seed": 0, "view": "one"}


def test_a_simulation_that_stops_short_of_one_is_completed():
    lesson = create_lesson(compute=simulate)
    assert list(lesson.iterate_results(lesson.settings())) == [(0.1, None), (0.5, [3]), (1, [3])]


def test_a_game_outlasts_only_the_settings_that_do_not_reset_it():
    game = Guesses("guesses", "guess", {"0": "heads", "1": "tails"}, reset_by=["n"])
    lesson = create_lesson(controls=[SLIDER, rv.Choice("show", "show", ["a", "b"]), game])
    settings = lesson.settings(guesses="011", n=4)
    assert lesson.apply_changes(settings, {"show": "b"})["guesses"] == "011"
    assert lesson.apply_changes(settings, {"n": 5})["guesses"] == ""


def test_a_drag_that_returns_none_changes_no_setting():
    def drag(pointer):
        return {"n": pointer.x} if pointer.panel == 1 else None

    assert [get_drag_changes(drag, panel) for panel in (0, 1)] == [{}, {"n": 4}]


def test_slider_positions_have_no_rounding_error():
    values = np.arange(-2, 2.01, 0.1)
    slider = rv.Slider("x", "x", values, default=values[-1])
    assert list(map(repr, slider.values)) == [repr(tenths / 10) for tenths in range(-20, 21)]
    assert (slider.default, slider.parse("0.123")) == (2, 0.123)


@pytest.mark.parametrize("values", [np.linspace(0, np.pi, 7).tolist(), [1e-20, 1e-10, 1.0], [0, 10**6]])
def test_exact_slider_positions_are_unchanged(values):
    assert repr(rv.Slider("x", "x", values).values) == repr(tuple(values))


def test_a_choice_accepts_any_number_that_equals_an_option():
    choice = rv.Choice("c", "c", np.array([0.5, 1.0]), default=1)
    assert [repr(each) for each in (choice.default, choice.parse(np.float32(0.5)))] == ["1.0", "0.5"]
    assert repr(rv.Choice("c", "c", np.arange(3)).parse(np.int64(2))) == "2"


def test_linear_range_does_not_exceed_high():
    assert linear_range(0, 1, 0.35) == (0, 0.35, 0.7)
    assert linear_range(0.2, 0.3, 0.1) == (0.2, 0.3)


def test_a_drag_moves_the_nearest_control_point_within_its_range():
    shape = Shape("shape", "shape", [0, 0, 0, 0, 0])
    assert shape.move_point((1, 1, 1, 1, 1), 0.3, -4) == (1, 0, 1, 1, 1)
    assert shape.move_point(None, 7, 0.5) == (0, 0, 0, 0, 0.5)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: create_lesson(name="a b"), "name must consist of letters"),
        (
            lambda: create_lesson(controls=["n"]),
            "controls must be a list of Control objects; got the item 'n'",
        ),
        (lambda: create_lesson(controls=[SLIDER, SLIDER]), "'n' is used twice"),
        (lambda: create_lesson(draw=None), "needs either compute and draw"),
        (lambda: create_lesson(compute=5), "compute must be a function"),
        (lambda: create_lesson(compute=lambda n, seed: n), r"as in compute\(settings\); got \(n, seed\)"),
        (lambda: create_lesson(draw=lambda axes, result: None), r"as in draw\(axes\)"),
        (
            lambda: rv.Lesson("a", "A", [SLIDER], views=[create_view("v", "n", "m")]),
            "setting of a .* got 'm'",
        ),
        (lambda: rv.Lesson("a", "A", [SLIDER], views=[create_view("v")]), "no view of a lists 'n'"),
        (lambda: rv.View("v", "v", str, str, usable_fraction=2), "usable_fraction must be .* at most 1"),
        (lambda: create_lesson(panels=4), "panels must be .* at most 3"),
        (lambda: create_lesson(presets=[rv.Preset("p", "P", "", {"m": 1})]), "in preset 'p', .* got 'm'"),
        (lambda: create_lesson(presets=[rv.Preset("p", "P", {"n": 1})]), "description .* then settings"),
        (
            lambda: create_lesson(questions=[rv.Question("?", {"a": "", "b": ""}, "a", "p")]),
            "no presets; got preset='p'",
        ),
        (lambda: create_lesson(controls=[rv.Slider("k", "k", [1, 2], at_most="m")]), "got 'm'"),
        (lambda: create_lesson(compute=lambda settings: None).figure(), "returned None"),
        (lambda: create_lesson(compute=lambda settings: settings.m).figure(), "no setting 'm'; .* are n"),
        (lambda: create_lesson(compute=lambda settings: iter([1])).figure(), "must yield Progress"),
        (lambda: create_lesson(compute=lambda settings: iter([])).figure(), "without yielding a result"),
        (lambda: create_lesson(draw=lambda axes: None).figure(), r"must return a function update\(result\)"),
        (lambda: create_lesson().figure(function=abs), "does not take a function"),
        (lambda: rv.Question("?", {"a": "", "b": ""}, "c"), "answer must be one of the choices"),
        (lambda: rv.Question("?", ["a", "b"], "a"), "feedback must map 2 to 4 choices"),
        (lambda: rv.Slider("n", 1, 10), "label of n, its second argument, must be text"),
        (lambda: rv.Slider("n", "n", 10), "two or more numbers in increasing order"),
        (lambda: rv.Slider("n", "n", [3, 2]), "two or more numbers in increasing order"),
        (
            lambda: rv.Slider("n", "n", [1, 2], default=3),
            "n must be a whole number, at least 1 and at most 2",
        ),
        (lambda: rv.Slider("lambda", "λ", [1, 2]), "must be a Python identifier"),
        (lambda: rv.Slider("items", "items", [1, 2]), "'items' is reserved"),
        (lambda: rv.Choice("c", "c", ["a"], default="b"), "c must be one of a; got 'b'"),
        (lambda: rv.Choice("c", "c", [abs]), "must be strings or numbers"),
        (lambda: Shape("s", "s", [0, 0]).parse("0,2"), "s must be 2 heights from 0 to 1"),
        (lambda: log_range(0, 1), "0 < low < high"),
        (lambda: linear_range(0, 1, 20), "0 < step <= high - low"),
        (lambda: rv.Choice("c", "c", {"abs": abs}), "map each value to a text label"),
        (lambda: create_lesson(compute=cache_result()(len)).figure(), "such as settings.n, not settings"),
        (lambda: create_lesson(draw=lambda result, panel: None), "add @rv.plotting.use_panels"),
        (lambda: create_lesson().figure(["n"]), "has no presets"),
        (
            lambda: rv.Lesson("a", "A", [], views=create_lesson().views, panels=2),
            "panels and drag to each View",
        ),
        (
            lambda: create_lesson(
                controls=[rv.Choice("c", "c", {"a": "A"}), rv.Seed(visible_when={"c": "A"})]
            ),
            r"values of c, which are \['a'\]; got \['A'\]",
        ),
        (lambda: cache_result(abs), r"as in @cache_result\(\)"),
        (lambda: create_lesson(compute=lambda settings: rv.Progress(1, [1])).figure(), "must yield it"),
        (lambda: create_lesson(draw=lambda axes: axes[0].plot).figure(), "pass panels=2"),
        (lambda: create_lesson(draw=list).figure(), "pass panels=2"),
        (lambda: get_drag_changes(lambda pointer: pointer.x), "must return a dict of settings or None"),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(action, message):
    with pytest.raises((ValueError, TypeError, AttributeError), match=message):
        action()


class NestedResult(NamedTuple):
    array: np.ndarray
    items: list
    table: dict


def test_a_cached_result_cannot_be_mutated():
    compute = cache_result()(lambda: NestedResult(np.zeros(2), [np.ones(2)], {"a": 1}))
    result = compute()
    assert compute() is result
    for container, key in ((result.array, 0), (result.items, 0), (result.items[0], 0), (result.table, "a")):
        with pytest.raises((ValueError, TypeError)):
            container[key] = 5


def test_only_the_most_recent_completed_simulations_are_cached():
    @cache_simulation
    def simulate_twice(key):
        yield rv.Progress(0.5, "half")
        yield rv.Progress(1, "whole")

    assert next(simulate_twice(0)) == (0.5, "half")
    assert len(list(simulate_twice(0))) == 2
    assert list(simulate_twice(0)) == [(1, "whole")]
    for key in range(1, 9):
        list(simulate_twice(key))
    assert [len(list(simulate_twice(key))) for key in (8, 0)] == [1, 2]


def test_merged_simulations_start_together_and_finish_in_turn():
    merged = merge_simulations(iter([(0, "a"), (1, "A")]), iter([(0.5, "b"), (1, "B")]))
    assert list(merged) == [(0.25, ["a", "b"]), (0.75, ["A", "b"]), (1, ["A", "B"])]
