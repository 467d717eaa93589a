"""The assignments: every task in this process for many seeds, and the whole course with nbgrader."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import nbformat
import numpy as np
import pytest
from click.testing import CliRunner

from robustviz.cli import main
from robustviz.publishing.homework import ASSIGNMENT_NAMES, render_assignment
from robustviz.publishing.markdown import render_markdown

HIDDEN_TESTS = re.compile(r"### BEGIN HIDDEN TESTS.*### END HIDDEN TESTS", re.DOTALL)
SOLUTION = re.compile(r"### BEGIN SOLUTION(.*)### END SOLUTION", re.DOTALL)
# Correct answers that leave the work to the package.
DELEGATING_SOLUTIONS = {
    "leave_one_out_error": """
import robustviz as rv
def leave_one_out_error(x, y, k):
    return np.mean((((k + 1) * rv.knn.regress(x, y, k + 1) - y) / k - y) ** 2)
""",
}
# A plausible mistake in each coding task, as a substitution in its solution.
MISTAKES = {
    "exact_worst_case": ("np.clip(knots,", "np.clip([0, x, 1],"),
    "leave_one_out_error": ("1 : k + 1", ":k"),
    "least_testing_error": ("range(n + 1)", "range(n)"),
    "graph_worst_case": ("distances <= radius", "distances < radius + 1e-9 * (radius < 4)"),
    "mean_l1_estimate": ("len(x) /", "2 /"),
    "accelerated_descent": ("gradient(weight * x + (1 - weight) * average)", "gradient(x)"),
    "fit_threshold": ("noise_levels**2", "noise_levels**2.1"),
    "find_safest_trial": ("(losses, worst_losses)", "(worst_losses,)"),
}


def list_tasks(notebook):
    """Return the answer cell and the test cell of each automatically graded task."""
    cells = {cell.id: cell for cell in notebook.cells}
    return [
        (cells[name.removesuffix("_test")], cell) for name, cell in cells.items() if name.endswith("_test")
    ]


def list_coding_tasks(notebook):
    return [(answer, test) for answer, test in list_tasks(notebook) if answer.source.startswith("def ")]


def run_cells(notebook, *sources):
    namespace = {}
    with warnings.catch_warnings():
        for source in (notebook.cells[1].source, *sources):
            exec(source, namespace)
    return namespace


def memorize_visible_answers(notebook, answer, test):
    """Return a solution that replays the answers of the visible tests."""
    record = f"""
answers, solution = [], {answer.id}
def {answer.id}(*arguments):
    answers.append(np.asarray(solution(*arguments)).tolist())
    return answers[-1]
"""
    answers = run_cells(notebook, answer.source, record, HIDDEN_TESTS.sub("", test.source))["answers"]
    return f"import itertools\n{answer.id} = lambda *_, answers=itertools.cycle({answers}): next(answers)"


def delegate_to_robustviz(notebook, answer, test):
    """Return a correct solution that calls robustviz."""
    call = f"{answer.id} = lambda *arguments, solve={answer.id}: (rate(1), solve(*arguments))[1]"
    return DELEGATING_SOLUTIONS.get(answer.id, f"{answer.source}\nfrom robustviz.knn import rate\n{call}")


def run_homework(directory, *arguments):
    result = CliRunner().invoke(main, ["homework", str(directory), *arguments])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(params=ASSIGNMENT_NAMES)
def assignment(request):
    return render_assignment(request.param, 0)


def test_assignment_has_every_kind_of_task_and_valid_formulas(assignment):
    nbformat.validate(assignment)
    assert len(list_coding_tasks(assignment)) == 2 and len(list_tasks(assignment)) == 5
    texts = [cell for cell in assignment.cells if cell.cell_type == "markdown"]
    proofs = [cell for cell in texts if cell.metadata.nbgrader.grade]
    assert len(proofs) in (1, 2)
    for proof in proofs:
        rubric_points = re.findall(r"\| (\d+) \|$", proof.source, re.MULTILINE)
        assert sum(map(int, rubric_points)) == proof.metadata.nbgrader.points
    stated = re.findall(r"\((\d+) points?\)", " ".join(cell.source for cell in texts))
    points = [cell.metadata.nbgrader.points for cell in assignment.cells if cell.metadata.nbgrader.grade]
    assert list(map(int, stated)) == points
    assert not any(re.search(r"merror|\$|\\", render_markdown(cell.source)) for cell in texts)


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_numeric_answers_follow_seed_and_match_independent_computation(name):
    values = {}
    for seed in range(12):
        notebook = render_assignment(name, seed)
        for answer, test in list_tasks(notebook)[2:]:
            value = run_cells(notebook, answer.source, test.source)[answer.id]
            values.setdefault(answer.id, set()).add(value)
            run_cells(
                notebook,
                f"{answer.id} = {value:.4g}" if isinstance(value, float) else answer.source,
                test.source,
            )
            with pytest.raises(AssertionError):
                run_cells(
                    notebook,
                    f"{answer.id} = {value + 1 if isinstance(value, int) else value * 1.01}",
                    test.source,
                )
    assert all(len(distinct) >= 8 for distinct in values.values())
    assert render_assignment(name, 1) == render_assignment(name, 1)


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
@pytest.mark.parametrize("seed", range(3))
def test_hidden_tests_accept_solution_and_reject_mistake(name, seed):
    notebook = render_assignment(name, seed)
    for answer, test in list_coding_tasks(notebook):
        run_cells(notebook, answer.source, test.source)
        with pytest.raises(AssertionError):
            run_cells(
                notebook, answer.source.replace(*MISTAKES[answer.id]), HIDDEN_TESTS.search(test.source)[0]
            )


@pytest.mark.parametrize("create_solution", [memorize_visible_answers, delegate_to_robustviz])
def test_shortcut_passes_visible_tests_and_fails_hidden_tests(assignment, create_solution):
    for answer, test in list_coding_tasks(assignment):
        source = create_solution(assignment, answer, test)
        run_cells(assignment, source, HIDDEN_TESTS.sub("", test.source))
        message = "must not call robustviz" if create_solution is delegate_to_robustviz else None
        with pytest.raises(AssertionError, match=message):
            run_cells(assignment, source, test.source)


def test_constants_in_model_proofs():
    rng = np.random.default_rng(0)
    assert rng.normal(size=(200_000, 2)).max(axis=1).mean() == pytest.approx(np.pi**-0.5, abs=0.01)
    height = np.linspace(0, 1, 10_001)
    assert (height / 8 * np.exp(-25 * height**2 / 2)).max() == pytest.approx(1 / (8 * np.sqrt(np.e * 25)))
    means = np.lib.stride_tricks.sliding_window_view(rng.normal(size=(2000, 50)), 5, axis=1).mean(axis=2)
    assert 0.6 < abs(means).max(axis=1).mean() / np.sqrt(2 * np.log(100) / 5) < 1


def test_only_unedited_unreleased_assignments_are_replaced(tmp_path):
    run_homework(tmp_path)
    edited, corrupt, released, unedited = paths = sorted(tmp_path.glob("source/*/*.ipynb"))
    edited.write_bytes(edited.read_bytes().replace(b"(3 points)", b"(5 points)"))
    corrupt.write_text("[")
    (tmp_path / "release" / released.stem).mkdir(parents=True)
    (config := tmp_path / "nbgrader_config.py").write_text("# mine")
    originals = [path.read_bytes() for path in paths]
    output = run_homework(tmp_path, "--seed", "7")
    assert [path.read_bytes() == old for path, old in zip(paths, originals, strict=True)] == [True] * 3 + [
        False
    ]
    assert nbformat.read(unedited, as_version=4) == render_assignment(unedited.stem, 7)
    assert output.count("it was edited") == 2 and output.count("it was released") == 1
    assert config.read_text() == "# mine"


def test_writing_does_not_need_nbgrader(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nbgrader", None)
    assert run_homework(tmp_path).count("Wrote") == 4


def test_unwritable_directory_is_reported(tmp_path):
    (tmp_path / "source").touch()
    result = CliRunner().invoke(main, ["homework", str(tmp_path)])
    assert result.exit_code == 1 and "cannot write to" in result.output


def test_nbgrader_releases_and_grades_course(tmp_path):
    from nbgrader.api import Gradebook

    def run_nbgrader(*arguments):
        bin_directory = Path(sys.executable).parent
        environment = os.environ | {"PATH": f"{bin_directory}{os.pathsep}{os.defpath}"}
        command = [bin_directory / "nbgrader", *arguments]
        process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr

    run_homework(tmp_path, "--seed", "5")
    run_nbgrader("generate_assignment", "*")
    shutil.copytree(tmp_path / "source", tmp_path / "submitted" / "solved")
    for index, name in enumerate(ASSIGNMENT_NAMES):
        source = render_assignment(name, 5)
        release = nbformat.read(tmp_path / "release" / name / f"{name}.ipynb", as_version=4)
        released_text = "\n".join(cell.source for cell in release.cells)
        assert not re.search("rubric|SOLUTION|HIDDEN|reference|expected =", released_text)
        for solution in filter(None, (SOLUTION.search(cell.source) for cell in source.cells)):
            assert not [line for line in solution[1].splitlines() if len(line) > 30 and line in released_text]
        cells = {cell.id: cell for cell in release.cells}
        for answer, test in list_tasks(source):  # an untouched answer earns nothing
            namespace = run_cells(release)
            with contextlib.suppress(NotImplementedError):
                exec(cells[answer.id].source, namespace)
            with pytest.raises((NotImplementedError, NameError)):
                exec(test.source, namespace)
        if index == 0:  # one submission takes both shortcuts, and leaves its numeric answers untouched
            shortcuts = memorize_visible_answers, delegate_to_robustviz
            for create_solution, (answer, test) in zip(shortcuts, list_coding_tasks(source), strict=True):
                cells[answer.id].source = create_solution(source, answer, test)
            (directory := tmp_path / "submitted" / "shortcuts" / name).mkdir(parents=True)
            nbformat.write(release, directory / f"{name}.ipynb")
    run_nbgrader("autograde", "*")

    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as gradebook:
        for name in ASSIGNMENT_NAMES:
            solved = gradebook.find_submission(name, "solved")
            assert solved.code_score == solved.max_code_score == 9 and solved.needs_manual_grade
        assert gradebook.find_submission(ASSIGNMENT_NAMES[0], "shortcuts").score == 0
