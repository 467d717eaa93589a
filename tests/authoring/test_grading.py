"""Feedback on exercises."""

import numpy as np
import pytest

import robustviz as rv


def overwrite_input(x, fit, radius):
    fit[:] = 0
    return fit


def compute_scores(x, fit, radius):
    return [min(value for z, value in zip(x, fit, strict=True) if abs(z - centre) <= radius) for centre in x]


@pytest.mark.parametrize(
    ("attempt", "expected_text"),
    [
        (lambda x, fit, radius: None, "`return` missing"),
        (lambda x, fit: fit, "takes 2 positional arguments"),
        (lambda x, fit, radius: "text", "but got  'text'"),
        (lambda x, fit, radius: [[1], [2, 3]], "expected [1, 1, 3, 2, 2]"),
        (lambda x, fit, radius: [fit[abs(x - c) < radius].min() for c in x], "ball is open"),
        (overwrite_input, "but got  [0, 0, 0, 0, 0]"),
    ],
)
def test_a_wrong_answer_is_explained_and_leaves_the_cases_unchanged(attempt, expected_text):
    feedback = rv.check("robust_score", attempt)
    assert not feedback and expected_text in repr(feedback)
    assert rv.check("robust_score", compute_scores)


def test_a_near_miss_shows_enough_digits_to_differ():
    feedback = rv.check("noise_crossover", lambda d, radius, lipschitz: 1.414 * lipschitz * radius / d**0.5)
    assert feedback.message.endswith("expected 0.05\nbut got  0.04999")
    feedback = rv.check(rv.Exercise(lambda x: x, [(1e-3,)]), lambda x: x + 4e-9)
    assert feedback.message.endswith("expected 0.001\nbut got  0.001000004")


def test_a_difference_in_the_abbreviated_part_of_an_array_is_located():
    feedback = rv.check(rv.Exercise(np.zeros, [(100,)]), lambda n: np.eye(n)[50])
    assert feedback.message.endswith("at index 50\nexpected 0\nbut got  1")


def test_a_crash_names_the_line_of_the_attempt_and_not_of_a_library():
    def attempt(x, fit, radius):
        scores = np.stack([x, fit[1:]])
        return scores

    message = rv.check("robust_score", attempt).message
    line_number = attempt.__code__.co_firstlineno + 1
    assert (
        "raised ValueError" in message and f"line {line_number}: scores = np.stack([x, fit[1:]])" in message
    )


def test_an_exercise_of_ones_own_may_return_any_type():
    exercise = rv.Exercise(
        solution=lambda word: (word.upper(), len(word), np.ones(2)),
        cases=[("ab",), ("c",)],
        mistakes={"Use capitals.": lambda word: (word, len(word), np.ones(2))},
    )
    assert rv.check(exercise, lambda word: (word.upper(), len(word), [1, 1]))
    assert "Use capitals." in rv.check(exercise, lambda word: (word, len(word), [1, 1])).message
    assert not rv.check(exercise, lambda word: (word.upper(), len(word)))
    assert not rv.check(rv.Exercise(lambda: "a", [()]), lambda: np.array([]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((abs, [1, 2]), "cases must be a list of tuple"),
        ((abs, []), "at least one"),
        ((1, [(1,)]), "solution"),
    ],
)
def test_a_malformed_exercise_is_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rv.Exercise(*arguments)


@pytest.mark.parametrize("exercise", ["robust_score", rv.Exercise(abs, [(1,)])])
def test_swapped_arguments_are_named_as_the_cause(exercise):
    with pytest.raises(TypeError, match="swapped"):
        rv.check(compute_scores, exercise)
