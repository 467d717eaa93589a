"""The frame player, with a source whose loads the test completes by hand."""

import pytest

from robustviz.publishing.website.build import STATIC_DIRECTORY

SETUP_SCRIPT = """
const shown = [], errors = [], loads = new Map();
let isStale = false;
const player = new FramePlayer({
  loadFrame: ({ k }) => new Promise((resolve, reject) => loads.set(k, { resolve, reject })),
  showFrame: (frame, { k }) => shown.push(frame.k === k ? k : "mismatch"),
  setStale: (value) => (isStale = value),
  showError: (error) => errors.push(error),
  ...options,
});
const settle = async (k, method, value) => {
  const load = loads.get(k);
  loads.delete(k);
  load[method](value);
  await new Promise((resolve) => setTimeout(resolve));
};
const complete = (k) => settle(k, "resolve", { k });
const show = (k) => player.show({ k });
"""


@pytest.fixture(scope="module")
def run_script(browser):
    page = browser.new_page()
    page.add_script_tag(path=STATIC_DIRECTORY / "frame-player.js")

    def run_script(script, **options):
        state = "return { shown, isStale, errors, pending: [...loads.keys()] };"
        return page.evaluate(f"async (options) => {{ {SETUP_SCRIPT} {script}; {state} }}", options)

    return run_script


def test_drag_skips_to_latest_settings_and_marks_earlier_frame_stale(run_script):
    state = run_script("show(1); show(2); show(3); await complete(1)")
    assert state == {"shown": [1], "isStale": True, "errors": [], "pending": [3]}


def test_late_frame_never_replaces_newer_frame(run_script):
    state = run_script("show(1); show(2); await complete(2); await complete(1)", maxRequests=2)
    assert (state["shown"], state["isStale"]) == ([2], False)


def test_prefetch_waits_for_request_and_makes_step_synchronous(run_script):
    start = "show(5); player.prefetch(getNeighborSettings({ k: 5 }, 'k', [3, 4, 5, 6, 7]));"
    assert run_script(start)["pending"] == [5]
    state = run_script(f"{start} await complete(5); await complete(6); show(6)")
    assert state == {"shown": [5, 6], "isStale": False, "errors": [], "pending": [4]}


def test_failed_prefetch_is_requested_again_and_failed_request_is_reported(run_script):
    script = (
        "player.prefetch([{ k: 1 }]); show(1); await settle(1, 'reject', 'a'); await settle(1, 'reject', 'b')"
    )
    assert run_script(script) == {"shown": [], "isStale": True, "errors": ["b"], "pending": []}


def test_cache_evicts_least_recently_used_frame(run_script):
    script = "for (const k of [1, 2, 1, 3]) if (!show(k)) await complete(k); show(1); show(2)"
    state = run_script(script, maxCachedFrames=2)
    assert (state["shown"], state["pending"]) == ([1, 2, 1, 3, 1], [2])


def test_pushed_frame_is_shown_only_if_slider_passed_it_after_frame_on_screen(run_script):
    script = "[1, 2, 3, 4].forEach(show); for (const k of [9, 2, 1, 3, 2]) player.addFrame({ k }, { k })"
    state = run_script(script)
    assert (state["shown"], state["isStale"]) == ([2, 3], True)


def test_frames_from_before_clear_are_not_cached(run_script):
    state = run_script("show(1); player.clear(); await complete(1); show(1)")
    assert (state["shown"], state["pending"]) == ([], [1])
