"""Using the course with a keyboard, a screen reader or a finger."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import robustviz as rv
from robustviz.lessons import NAMES

TAB_STOPS = (
    '.rv-root :is(button:enabled, select, input, a, summary, [role=slider]:not([tabindex="-1"])):visible'
)
PHONE = {"width": 390, "height": 844, "device_scale_factor": 2, "has_touch": True, "is_mobile": True}


def find_serious_violations(tab):
    violations = Axe().run(tab.page, context=".rv-root").response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    return [(violation["id"], node["html"]) for violation in serious for node in violation["nodes"]]


def swipe_screen(tab, x, y, dx, dy):
    session = tab.context.new_cdp_session(tab.page)
    for step in range(11):
        points = [{"x": x + dx * step / 10, "y": y + dy * step / 10}]
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_axe_finds_nothing_serious_and_every_slider_has_its_name(tab):
    assert find_serious_violations(tab) == []
    for name in NAMES:
        tab.visit(f"lesson={name}")
        lesson = rv.LESSONS[name]
        for slider in lesson.get_visible_sliders(lesson.settings()):
            expect(tab.page.get_by_role("slider", name=slider.label, exact=True)).to_be_visible()
        assert find_serious_violations(tab) == [], name


def test_axe_finds_nothing_serious_in_the_dark_with_a_question_and_an_alert(tab):
    tab.visit("lesson=robust_peak&k=0")
    with tab.expect_new_frame():
        tab.get_button("Switch between light and dark").click()
    tab.get_button("Predict").click()
    tab.get_button("Reveal").wait_for()
    expect(tab.alert).to_be_visible()
    assert find_serious_violations(tab) == []


def test_tab_reaches_every_control_and_a_pressed_button_keeps_the_focus(tab):
    tab.visit("lesson=convergence")
    controls = tab.page.locator(TAB_STOPS)
    tab.page.evaluate("addEventListener('focusin', (event) => (event.target.dataset.reached = 1))")
    for _ in range(controls.count() + 5):
        tab.page.keyboard.press("Tab")
    list_unreached = "all => all.filter((each) => !each.dataset.reached).map((each) => each.outerHTML)"
    assert controls.evaluate_all(list_unreached) == []
    button = tab.get_button(rv.LESSONS["convergence"].presets[1].label)
    button.press("Enter")
    expect(button).to_have_attribute("aria-pressed", "true")
    expect(button).to_be_focused()


def test_a_phone_stacks_the_panels_scrolls_on_a_swipe_and_shows_the_question(course_server, open_tab):
    tab = open_tab(course_server.url + "?lesson=choosing_k", **PHONE)
    tab.wait_for_final_frame()
    expect(tab.page).to_have_url(re.compile("seed=0"))
    box, url = tab.image.bounding_box(), tab.page.url
    assert box["height"] > 1.5 * box["width"] > 520
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 390
    buttons = [button.bounding_box() for button in tab.page.locator(".rv-lesson button:visible").all()]
    assert max(button["x"] + button["width"] for button in buttons) <= 390
    expect(tab.get_slider("k ")).to_be_in_viewport()
    handle = tab.get_slider("k ").bounding_box()
    assert min(handle["width"], handle["height"]) >= 44

    def move_last_panel_to_top():
        tab.image.evaluate("image => image.scrollIntoView({ block: 'end' })")
        tab.image.evaluate(
            "image => { image.style.scrollMarginBottom = '400px'; image.scrollIntoView(false) }"
        )
        box = tab.image.bounding_box()
        return box["y"] + box["height"]

    bottom = move_last_panel_to_top()
    swipe_screen(tab, 300, bottom - 150, 5, -100)
    tab.page.wait_for_function(
        f"document.querySelector('.rv-stage').getBoundingClientRect().bottom < {bottom - 40}"
    )
    tab.get_button("Predict").tap()
    expect(tab.page.locator(".rv-prompt")).to_be_in_viewport(ratio=1)
    assert tab.page.url == url  # the kernel has answered a later message, so the swipe sent no drag
    with tab.expect_new_frame():
        swipe_screen(tab, 150, move_last_panel_to_top() - 200, 150, 5)
    tab.get_button("Next ›").tap()
    expect(tab.page.locator(".rv-feedback")).to_be_in_viewport()

    tab.page.set_viewport_size({"width": 844, "height": 390})
    tab.visit("lesson=your_trials")
    assert tab.image.bounding_box()["width"] > 750
    picks = tab.page.locator(".rv-picks")
    assert picks.evaluate("picks => picks.scrollHeight <= picks.clientHeight + 1")
