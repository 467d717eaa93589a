"""Random search, alone and in executors."""

import asyncio
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from robustviz.trials import Integer, Log, random_search, read

TIMEOUT_SECONDS = 30
SPACE = {"x": (-1, 1), "lr": Log(1e-4, 1), "depth": Integer(1, 3), "layers": [None, (8, 4), "=cmd"]}


def objective(x, lr, depth, layers):
    assert type(depth) is int and layers in SPACE["layers"]
    if x > 0.6:
        raise RuntimeError("=too far")
    return math.nan if x < -0.6 else x * lr - depth


def run_search(n=40, f=objective, **options):
    return random_search(f, SPACE, n, direction="max", rng=1, **options)


def assert_same(trials, expected):
    pd.testing.assert_frame_equal(trials.frame, expected.frame)
    pd.testing.assert_frame_equal(trials.failures, expected.failures)


def test_ranges_are_sampled_evenly_on_their_scales():
    from scipy import stats  # here, since every worker process imports this file

    space = SPACE | {"width": Integer(1, 999, log=True)}
    trials = random_search(lambda **point: 0, space, 5000, direction="min", rng=0)
    frame = trials.frame
    assert [each.scale for each in trials.parameters] == ["linear", "log", "linear", "categorical", "log"]
    assert stats.kstest(frame["x"], stats.uniform(-1, 2).cdf).pvalue > 1e-6
    assert stats.kstest(frame["lr"], stats.loguniform(1e-4, 1).cdf).pvalue > 1e-6
    for thirds in (frame["depth"], frame["layers"], np.floor(np.log10(frame["width"]))):
        assert list(thirds.value_counts(normalize=True)) == pytest.approx([1 / 3] * 3, abs=0.035)
    assert set(frame["depth"]) == {1, 2, 3}


def test_failures_keep_their_point_and_message_and_settings_can_be_run_again(capsys):
    trials = run_search()
    assert "40/40" in capsys.readouterr().err
    assert sorted([*trials.frame.index, *trials.left_out["failed"]]) == list(range(40))
    assert set(trials.failures["trial_error"]) == {"RuntimeError: =too far"}
    assert (trials.failures["x"] > 0.6).all() and trials.frame["score"].isna().any()
    for row, score in trials.frame["score"].items():
        assert objective(**trials.get_kwargs(row)) == pytest.approx(score, nan_ok=True)


def test_a_search_in_which_everything_fails_says_why():
    with pytest.warns(UserWarning, match="every evaluation failed.*TypeError"):
        trials = run_search(3, f=lambda: 0)
    assert "0 of 3 rows" in repr(trials)


def test_more_trials_add_to_the_same_points():
    pd.testing.assert_frame_equal(run_search(40).frame.loc[:19], run_search(20).frame)


def test_saved_trials_read_back_unchanged(tmp_path):
    trials = run_search()
    text = trials.to_csv(path := tmp_path / "runs.csv")
    assert '"\'=cmd"' in text and '"=' not in text and "too far" in text
    restored = read(path)
    assert (restored.score, restored.direction, restored.parameters) == ("score", "max", trials.parameters)
    pd.testing.assert_frame_equal(restored.frame, trials.frame.set_axis(trials.frame.index + 2))
    assert len(restored.left_out["state FAILED"]) == len(trials.failures)
    assert read(path, direction="min", parameters=["x"]).direction == "min"


def exit_process(x):
    os._exit(1)


def test_a_process_pool_gives_the_same_trials_and_a_dead_worker_is_a_failure():
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        assert_same(run_search(executor=pool), run_search())
        with pytest.warns(UserWarning, match="BrokenProcessPool"):
            crashed = random_search(exit_process, {"x": (0, 1)}, 5, direction="min", executor=pool)
    assert len(crashed.failures) == 5


def test_a_dask_cluster_gives_the_same_trials_and_runs_every_repeat():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        executor = client.get_executor()
        assert_same(run_search(executor=executor), run_search())
        repeats = random_search(lambda x: uuid.uuid4().int, {"x": [1]}, 8, direction="min", executor=executor)
    assert repeats.frame["score"].nunique() == 8


def create_interrupted_objective(call_limit, error=KeyboardInterrupt):
    def interrupted(**point):
        if len(interrupted.points) == call_limit:
            raise error
        interrupted.points.append(point)
        return point["x"]

    interrupted.points = []
    return interrupted


@pytest.mark.filterwarnings("ignore:the search was stopped by CancelledError")
@pytest.mark.parametrize("error", [KeyboardInterrupt, asyncio.CancelledError])
@pytest.mark.parametrize("is_parallel", [False, True])
def test_an_interrupt_returns_what_has_finished(error, is_parallel):
    f = create_interrupted_objective(3, error)
    with ThreadPoolExecutor(1) as pool:
        trials = run_search(10, f, executor=pool if is_parallel else None)
    assert [trials.setting(row) for row in trials.frame.index] == f.points
    assert trials.left_out == {"interrupted": tuple(range(3, 10))}


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_cancels_queued_trials_and_keeps_the_running_one():
    futures, all_submitted, next_cancelled = [], threading.Event(), threading.Event()

    class RecordingExecutor(ThreadPoolExecutor):
        def submit(self, *arguments):
            futures.append(future := super().submit(*arguments))
            if len(futures) == 5:
                future.add_done_callback(lambda _: next_cancelled.set())
            if len(futures) == 20:
                threading.Timer(0.2, all_submitted.set).start()
            return future

    def f(**point):
        all_submitted.wait(TIMEOUT_SECONDS)
        if futures[3].running():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            next_cancelled.wait(TIMEOUT_SECONDS)
        return 1

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored in a background job
    try:
        with RecordingExecutor(1) as pool:
            trials = run_search(20, f, executor=pool)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert list(trials.frame.index) == [0, 1, 2, 3]
    assert all(future.cancelled() for future in futures[4:])


def test_shutting_the_executor_down_ends_the_search():
    with ThreadPoolExecutor(1) as pool:

        def f(**point):
            threading.Event().wait(0.2)
            pool.shutdown(wait=False, cancel_futures=True)
            return 1

        assert list(run_search(3, f, executor=pool).frame.index) == [0]


CATEGORIES = {
    "version": ["1.10", "1.1", "007", "5%", "True", "nan", "mean", "MEAN"],
    "text": ["", " a", "a", "None", None, "'a'", "=1", "'=1", "two\nlines", "caf\udce9", "a,b;c"],
    "mixed": [1, 1.0, "1", True, "sqrt", -2, math.inf, (8,), [8], "[8]", {0: 2.0}, None],
    "single": [0.5],
    "many versions": [f"1.{minor}" for minor in range(1, 31)],
}


def get_reprs(trials):
    return [repr(trials.get_kwargs(row)) for row in trials.frame.index]


def test_every_literal_category_survives_saving(tmp_path):
    space, path = CATEGORIES | {"param_depth": Integer(0, 1)}, tmp_path / "runs.csv"
    trials = random_search(lambda **point: 0, space, 200, direction="min", rng=0)
    assert [trials.frame[name].nunique() for name in CATEGORIES] == list(map(len, CATEGORIES.values()))
    trials.to_csv(path)
    for restored in (
        read(path),
        read(pd.read_csv(path, dtype=str, keep_default_na=False)),
        read(trials.to_frame()),
    ):
        assert get_reprs(restored) == get_reprs(trials)
        assert (restored.frame.to_numpy() == trials.frame.to_numpy()).all()


@pytest.mark.parametrize("message", ["z" * 140_000, "caf\udce9\0"], ids=["long", "unencodable"])
def test_any_error_message_can_be_saved(tmp_path, message):
    def f(x):
        if x > 0.5:
            raise RuntimeError(message)
        return x

    trials = random_search(f, {"x": (0, 1)}, 9, direction="min", rng=0)
    trials.to_csv(tmp_path / "runs.csv")
    assert len(read(tmp_path / "runs.csv").left_out["state FAILED"]) == len(trials.failures) > 0


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail_midway(path, content):
        path.write_text("partial")
        raise OSError("No space left on device")

    (path := tmp_path / "runs.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fail_midway)
    with pytest.raises(OSError, match="No space"):
        run_search(3).to_csv(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_search_saved_in_format_1_opens_whole():
    def f(x, lr, depth, layers):
        return objective(x, lr, depth, layers) if x > 0.6 else math.nan if x < -0.8 else x * lr - depth

    expected, restored = run_search(12, f), read(Path(__file__).parent / "fixtures" / "saved_format_1.csv")
    assert (restored.direction, restored.parameters) == ("max", expected.parameters)
    pd.testing.assert_frame_equal(restored.frame, expected.frame.set_axis(expected.frame.index + 2))
    assert list(map(type, restored.get_kwargs(3).values())) == [float, float, int, tuple]
    assert restored.left_out == {"state FAILED": (8, 13)}


def test_a_checkpoint_resumes_without_repeating_a_call_and_can_be_read(tmp_path):
    path, points = tmp_path / "runs.csv", []

    def f(**point):
        points.append(point)
        return objective(**point)

    run_search(15, f, checkpoint=path)
    with ThreadPoolExecutor(2) as pool:
        assert_same(run_search(40, f, checkpoint=path, executor=pool), run_search(40))
    assert_same(run_search(5, f, checkpoint=path), run_search(40))
    assert len(points) == 40
    assert sorted(get_reprs(read(path))) == sorted(get_reprs(run_search(40)))


def test_a_checkpoint_cut_at_any_byte_loses_only_its_partial_line(tmp_path):
    path, space = (
        tmp_path / "runs.csv",
        {"x": (0, 1), "text": CATEGORIES["text"], "mixed": CATEGORIES["mixed"]},
    )
    original = random_search(lambda x, **_: x, space, 3, direction="min", checkpoint=path)
    content = path.read_bytes()
    for length in [*range(0, len(content), 37), len(content) - 1, len(content)]:
        path.write_bytes(content[:length])
        f, saved_count = create_interrupted_objective(None), max(0, content[:length].count(b"\n") - 1)
        resumed = random_search(f, space, 3, direction="min", checkpoint=path)
        assert len(f.points) == 3 - saved_count
        assert get_reprs(resumed)[:saved_count] == get_reprs(original)[:saved_count]
        assert get_reprs(read(path)) == get_reprs(resumed)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_a_checkpoint_survives_sigkill(tmp_path):
    script = """
import os, signal, sys
from robustviz.trials import random_search
calls = iter(range(9))
def f(x):
    return x if next(calls) < 4 else os.kill(os.getpid(), signal.SIGKILL)
random_search(f, {"x": (0, 1)}, 9, direction="min", checkpoint=sys.argv[1])
"""
    path, f = tmp_path / "runs.csv", create_interrupted_objective(None)
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    trials = random_search(f, {"x": (0, 1)}, 9, direction="min", checkpoint=path)
    assert (len(f.points), trials.frame["x"].nunique()) == (5, 9)


def test_a_checkpoint_never_changes_another_file(tmp_path):
    path = tmp_path / "runs.csv"
    random_search(lambda x: x, {"x": (0, 1)}, 2, direction="min", checkpoint=path)
    saved = path.read_bytes()
    for content, high, direction in [(saved, 2, "min"), (saved, 1, "max"), (b"my notes", 1, "min")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not from a search with this space"):
            random_search(pytest.fail, {"x": (0, high)}, 4, direction=direction, checkpoint=path)
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": {"x": (1, 0)}}, r"high end of space\['x'\]"),
        ({"space": {"x": Log(0, 1)}}, "low end.*above 0"),
        ({"space": {"x": Integer(0.5, 3)}}, "whole number"),
        ({"space": {"x": ("a", "b")}}, "list of categories"),
        ({"space": {"x": []}}, "list of categories"),
        ({"space": {"score": (0, 1)}}, "called score"),
        ({"space": {}}, "space must"),
        ({"checkpoint": "absent/runs.csv"}, "checkpoint: cannot write"),
        ({"n": 0}, "n must"),
        ({"direction": None}, "direction must"),
        ({"executor": 4}, "executor must"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        random_search(**{"f": abs, "space": {"x": (0, 1)}, "n": 3, "direction": "min"} | change)
