import io
import json
import shlex
import subprocess
import sys
from importlib.resources import files

import pandas as pd
import pytest
from click.testing import CliRunner

from robustviz._utils.spreadsheet import to_csv
from robustviz.cli.trials import recommend_setting
from robustviz.trials import read, recommend, report

EXAMPLE = str(files("robustviz.trials") / "example.csv")


@pytest.fixture
def run_command(tmp_path):
    def run_command(columns, *options):
        pd.DataFrame(columns).to_csv(tmp_path / "runs.csv", index=False)
        return CliRunner().invoke(recommend_setting, [str(tmp_path / "runs.csv"), *options])

    return run_command


def parse_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.mark.parametrize("is_verbose", [False, True])
def test_the_text_is_the_librarys_report(run_command, is_verbose):
    columns = {"x": [1, 2, 3, 4], "loss": [0.4, 0.2, 0.3, 0.5]}
    result = recommend(
        read(io.BytesIO(pd.DataFrame(columns).to_csv(index=False).encode()), source="runs.csv")
    )
    output = run_command(columns, *["--verbose"] * is_verbose).output
    assert output == report.as_text(result, verbose=is_verbose) + "\n"
    assert output != report.as_text(result, verbose=not is_verbose) + "\n"


def test_json_agrees_with_the_library():
    content = parse_json(
        CliRunner().invoke(recommend_setting, [EXAMPLE, "--json", "--k", "7", "--radius", "0.2"]).output
    )
    result = recommend(read(EXAMPLE), 7, 0.2)
    assert (content["score"], content["direction"], content["rows_used"]) == ("val_accuracy", "max", 250)
    assert content["scales"] == {"learning_rate": "log", "momentum": "linear"}
    assert content["parameters"] == list(content["scales"])
    assert content["raw"]["score"] == pd.read_csv(EXAMPLE).val_accuracy.max()
    for rule in ("raw", "smoothed", "robust"):
        assert content[rule]["parameters"] == getattr(result, rule).parameters
        assert content[rule]["worst_case_score"] == getattr(result, rule).worst_case_score


@pytest.mark.parametrize("depth, expected", [(None, None), (float("inf"), "inf")])
def test_json_is_strict_with_blanks_infinities_and_penalties(run_command, depth, expected):
    columns = {"depth": [depth, 2, 3, 4], "loss": [0.1, 0.2, sys.float_info.max, sys.float_info.max]}
    assert parse_json(run_command(columns, "--json").output)["raw"]["parameters"] == {"depth": expected}


def test_a_choice_names_its_option_and_the_option_settles_it(run_command):
    columns = {"params_x": [1, 2, 3, 4], "value": [4.0, 1.5, 2.5, 3.5]}
    refused = run_command(columns)
    assert refused.exit_code == 1
    assert "Pass --direction, choosing from: min, max" in refused.stderr
    assert parse_json(run_command(columns, "--direction", "min", "--json").output)["raw"]["parameters"] == {
        "params_x": 2
    }


def test_the_likely_reading_can_be_pasted_or_accepted(run_command):
    columns = {"my rate": [0.1, 0.2, 0.3], "loss": [3, 1, 2], "size in $HOME": [7.5, 8.1, 9.9]}
    likely = run_command(columns).stderr.rpartition("is: ")[2]
    accepted = run_command(columns, "--accept", "--json")
    assert shlex.split(likely) == ["--parameters", "my rate"] and likely in accepted.stderr
    assert parse_json(accepted.stdout) == parse_json(
        run_command(columns, *shlex.split(likely), "--json").output
    )


def test_accept_does_not_guess_without_evidence(run_command):
    result = run_command({"params_x": [1, 2], "value": [4.0, 1.5]}, "--accept")
    assert result.exit_code == 1 and "Pass --direction" in result.stderr


def test_the_encoding_can_be_named(tmp_path):
    (path := tmp_path / "runs.csv").write_bytes("počet,loss\n1,2\n2,3".encode("cp1250"))
    output = CliRunner().invoke(recommend_setting, [str(path), "--encoding", "cp1250", "--json"]).output
    assert parse_json(output)["parameters"] == ["počet"]


def test_the_readers_choices_are_passed_on(run_command):
    columns = {"dataset": list("aaabbb"), "x": [1, 2, 3] * 2, "z": [5, 7, 6] * 2, "loss": [3, 2, 1, 4, 5, 6]}
    assert "--where dataset=VALUE" in run_command(columns).stderr
    assert parse_json(run_command(columns, "--pool", "--json").output)["rows_used"] == 6
    options = ["--where", "dataset=b", "--parameters", "x", "--scale", "x=log", "--score", "loss", "--json"]
    content = parse_json(run_command(columns, *options).output)
    assert (content["scales"], content["raw"]["score"]) == ({"x": "log"}, 4)


@pytest.mark.parametrize(
    "options, message",
    [
        (["--k", "9"], "k must be"),
        (["--radius", "nan"], "radius must be"),
        (["--where", "x"], "COLUMN=VALUE"),
    ],
)
def test_bad_options_get_a_message_and_no_traceback(run_command, options, message):
    result = run_command({"x": [1, 2, 3], "loss": [0.3, 0.2, 0.1]}, *options)
    assert isinstance(result.exception, SystemExit)
    assert message in result.stderr


@pytest.mark.parametrize(
    "options", [[], ["--verbose"], ["--json"], ["--score", "missing"], ["--where", "x=9"]]
)
def test_control_characters_do_not_reach_the_terminal(run_command, options):
    columns = {"kind\x07": ["a\x1b]0;title\x07", "b\x9b2J"] * 2, "x\x1b]": [1, 2, 3, 4], "loss": [1, 2, 3, 4]}
    output = run_command(columns, *options).output
    assert output.replace("\n", "").isprintable()
    assert "loss" in output


def test_the_download_keeps_names_apart_and_text_as_text():
    frame = pd.DataFrame({"k": [1, 2, 3, 4], "kind": ["=cmd", "b"] * 2, "loss": [0.1, 0.2, 0.3, 0.4]})
    download = report.as_frame(recommend(read(frame, parameters=["k", "kind"]), k=2))
    assert download["pick"].tolist() == ["raw", "smoothed", "robust"]
    assert download.loc[0, ["k", "kind", "loss", "k (robustviz)"]].tolist() == [1, "=cmd", 0.1, 2]
    assert '"\'=cmd"' in to_csv(download)


def test_help_does_not_load_the_numerical_libraries():
    code = "import sys, robustviz.cli.trials; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
