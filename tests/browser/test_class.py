"""Load tests of one server."""

import re

from playwright.sync_api import expect

import robustviz as rv
from robustviz.authoring import links
from robustviz.publishing.markdown import to_plain_text
from tests.browser.harness import run_server
from tests.browser.test_voila_and_lab import get_radius

CLIENT_COUNT = 30
# One machine runs the server, every client and other tests.
MAX_CONCURRENT_LOADS = 3


def test_thirty_clients_load_respond_and_are_isolated(open_tab, tmp_path):
    lesson = rv.LESSONS["robust_peak"]
    with run_server(tmp_path, "robustviz") as server:
        tabs = []
        for seed in range(CLIENT_COUNT):
            # The first two clients have their own cookies. The others share the second's script cache.
            context = tabs[1].context if seed > 1 else None
            tabs.append(open_tab(f"{server.url}?lesson=robust_peak&seed={seed}", wait=False, context=context))
            if len(tabs) >= MAX_CONCURRENT_LOADS:
                tabs[-MAX_CONCURRENT_LOADS].wait_for_final_frame()
        for seed, tab in enumerate(tabs):
            tab.wait_for_final_frame()
            tab.step_slider("ε")
            settings = lesson.settings(radius=get_radius(1), seed=seed)
            expected = lesson.get_view(settings).format_caption(lesson.compute_result(settings))
            assert tab.read_caption() == to_plain_text(expected)

        uploading_tab, other_tab = tabs[:2]
        uploading_tab.visit("lesson=your_trials")
        rows = "".join(f"{i / 50},{(i / 50 - 0.4) ** 2}\n" for i in range(50))
        uploading_tab.upload("secret.csv", f"rate,loss\n{rows}".encode())
        expect(uploading_tab.page.locator(".rv-lesson")).to_contain_text("secret.csv")
        other_tab.visit("lesson=your_trials")
        expect(other_tab.page.locator(".rv-lesson")).to_contain_text("example.csv")
        assert "secret" not in other_tab.page.locator(".rv-root").inner_html() + uploading_tab.page.url
        for tab in tabs:
            tab.page.close()


def test_kernel_memory_is_bounded_in_every_lesson_and_over_many_steps(course_server, open_tab):
    tab = open_tab(course_server.url)
    kernel = course_server.find_kernel(tab)
    for lesson in rv.LESSONS.values():
        views = {
            lesson.get_view(each).name: each for each in (lesson.settings(p.name) for p in lesson.presets)
        }
        for settings in views.values():
            largest = {slider.name: slider.values[-1] for slider in lesson.get_visible_sliders(settings)}
            tab.visit(links.to_query(lesson, lesson.apply_changes(settings, largest)))
            assert kernel.memory_info().rss < 350e6, lesson.name

    def sweep_slider(seed):
        """Step right 50 times. Each seed has other frames, so the browser's cache answers none."""
        tab.visit(f"lesson=robust_peak&seed={seed}")
        tab.page.evaluate(
            """async () => {
                const image = document.querySelector('.rv-stage img');
                const handle = document.querySelector('[role=slider]');
                for (let i = 0; i < 50; i++) {
                    const shown = new Promise((resolve) => (image.onload = resolve));
                    handle.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight', bubbles: true }));
                    await shown;
                }
            }"""
        )

    tab.page.set_viewport_size({"width": 700, "height": 500})  # smaller frames render faster
    for seed in range(2):
        sweep_slider(seed)
    initial_rss = kernel.memory_info().rss
    for seed in range(2, 22):
        sweep_slider(seed)
    expect(tab.page).to_have_url(re.compile(f"radius={get_radius(50)}&"))
    assert kernel.memory_info().rss - initial_rss < 5e6
