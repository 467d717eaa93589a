"""A small static site, from file:// and from a host under a path prefix."""

import re

import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe
from click.testing import CliRunner
from playwright.sync_api import expect

import robustviz as rv
from robustviz.cli import main
from robustviz.publishing.markdown import to_plain_text
from robustviz.publishing.tutorials import NOTEBOOK_DIRECTORY
from tests.browser.harness import Tab
from tests.browser.static_host import serve_directory

TEXT = r"""# Week 1

Run the cell, then move $\varepsilon$. The regret is $n^{-1/3}$.

<details><summary>Proof</summary>

It follows that $$\sum_{i=1}^{n} i = 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10 + 11 + 12 + 13 + \dots + n.$$

</details>"""
# The budget covers every frame, so no grid depends on the speed of the machine.
CODE_CELLS = [
    """import robustviz as rv
from dataclasses import replace

def replace_control(name, control_name, **changes):
    lesson = rv.LESSONS[name]
    return lesson.derive(lesson.views, replace(lesson.get_control(control_name), **changes))""",
    'rv.explore(replace_control("robust_peak", "radius", values=(0.02, 0.08, 0.15)), controls=["radius"])',
    """letter = "p"
sign, offset = rv.Choice("sign", "sign", ["up", "down"]), rv.Slider("c", "offset", [0, 1])
lesson = rv.Lesson(
    "powers", "Powers", [rv.Slider("p", "exponent", range(1, 6)), sign, offset],
    lambda settings: settings, lambda axes: lambda s: axes.plot([x**s.p for x in range(9)]),
    caption=lambda s: f"{letter} is {s.p}, {s.sign}" + ", raised" * s.c,
    presets=[rv.Preset("line", "Line"), rv.Preset("cubic", "Cubic", "It grows fast.", {"p": 3})],
    questions=[rv.Question("Convex?", {"Yes": "It bends up.", "No": "Look again."}, "Yes")],
)
rv.explore(lesson)""",
    'rv.explore(lesson, controls=["p", "sign", "c"])',
    'rv.explore(replace_control("two_worlds", "guesses", max_length=3), controls=["guesses", "show"], n=100)',
    "rv.dashboard([lesson])",
    'letter = "rebound after its figures"\nrv.predict(lesson)',
    'def knn_fit(x, y, k, at):\n    raise NotImplementedError\n\nrv.check("knn_fit", knn_fit)',
]


def compute_caption(lesson_name, **changes):
    lesson = rv.LESSONS[lesson_name]
    settings = lesson.settings(**changes)
    return to_plain_text(lesson.get_view(settings).format_caption(lesson.compute_result(settings)))


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("website")
    cells = [nbformat.v4.new_markdown_cell(TEXT), *map(nbformat.v4.new_code_cell, CODE_CELLS)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), directory / "week.ipynb")
    (directory / ".git").mkdir()
    notebooks = directory / "week.ipynb", NOTEBOOK_DIRECTORY / "problems" / "07_smoothing.ipynb"
    options = "--no-course", "--seconds=1000", "--repository=https://github.com/owner/name"
    result = CliRunner().invoke(main, ["html", str(directory / "course"), *map(str, notebooks), *options])
    assert result.exit_code == 0, result.output
    return directory / "course"


@pytest.fixture(scope="module")
def hosted_url(site_directory):
    with serve_directory(site_directory.parent) as url:
        yield f"{url}course"


@pytest.fixture
def open_page(browser, site_directory):
    """A function that opens a page. The test fails if the page requests another host or throws."""
    tabs = []

    def open_page(name="week.html", base_url=None, **options):
        tabs.append(tab := Tab(browser, **options))
        tab.page.goto(f"{base_url or site_directory.as_uri()}/{name}")
        if options.get("java_script_enabled", True):
            expect(tab.page.locator("figure:not([aria-busy=false])")).to_have_count(0)
        return tab.page

    yield open_page
    for tab in tabs:
        tab.context.close()
        assert tab.external_requests + tab.page_errors == []


def get_image_sources(figure):
    return figure.locator("img").evaluate_all("images => images.map((each) => each.naturalWidth && each.src)")


@pytest.mark.parametrize("is_hosted", [False, True])
def test_slider_shows_frame_of_its_value_and_link_restores_it(open_page, hosted_url, is_hosted):
    page = open_page("index.html", hosted_url if is_hosted else None)
    page.get_by_role("link", name="Week 1").click()
    figure, radius = page.locator("#figure-1"), 0.15
    initial_sources = get_image_sources(figure)
    figure.get_by_role("slider").press("End")
    expect(figure.locator(".panels")).to_have_accessible_name(compute_caption("robust_peak", radius=radius))
    sources = get_image_sources(figure)
    assert all(sources) and sources != initial_sources
    expect(page).to_have_url(re.compile(f"#figure-1&radius={radius}$"))
    page.reload()
    expect(figure).to_have_attribute("aria-busy", "false")
    assert get_image_sources(figure) == sources


def test_presets_choices_and_edited_links(open_page):
    page = open_page("week.html#figure-2&preset=cubic&p=4.2&utm_source=x")
    presets, grid = page.locator("#figure-2"), page.locator("#figure-3")
    expect(presets.locator(".caption")).to_have_text("p is 4, up")
    expect(presets).to_contain_text("To change offset or sign, you need Python")
    expect(page.locator("#figure-5").get_by_role("button")).to_have_text(["Line", "Cubic"])  # the dashboard
    presets.get_by_role("button", name="Line").click()
    expect(presets.locator(".caption")).to_have_text("p is 1, up")
    grid.get_by_label("exponent").press("ArrowRight")
    grid.get_by_role("combobox").select_option("down")
    expect(grid.locator(".caption")).to_have_text("p is 2, down")
    expect(grid).to_contain_text("Changing offset resets the other controls.")
    grid.get_by_label("offset").press("End")
    expect(grid.locator(".caption")).to_have_text("p is 1, up, raised")
    expect(grid.get_by_label("exponent")).to_have_attribute("aria-valuetext", "1")
    grid.get_by_label("exponent").press("End")
    expect(grid.locator(".caption")).to_have_text("p is 5, up")
    page.evaluate("location.hash = '#figure-3&p=<b>&sign=sideways'")
    expect(grid.locator(".caption")).to_have_text("p is 1, up")


def test_game_matches_python_and_survives_change_of_display(open_page):
    figure = open_page().locator("#figure-4")
    options = rv.LESSONS["two_worlds"].get_control("guesses").options
    buttons = {
        press: figure.get_by_role("button", name=label, exact=True) for press, label in options.items()
    }
    expect(buttons["n"]).to_be_disabled()
    for press in "an":
        buttons[press].click()
    figure.get_by_role("combobox").select_option(index=1)
    expected = compute_caption("two_worlds", n=100, guesses="an", show="samples")
    expect(figure.locator(".panels")).to_have_accessible_name(expected)
    expect(figure.page).to_have_url(re.compile("guesses=an"))
    figure.page.reload()
    expect(figure.locator(".panels")).to_have_accessible_name(expected)
    buttons["b"].click()
    expected = compute_caption("two_worlds", n=100, guesses="anb", show="samples")
    expect(figure.locator(".panels")).to_have_accessible_name(expected)
    expect(figure).to_contain_text("More rounds need Python")
    figure.get_by_role("button", name="Start again").click()
    expect(figure.locator(".panels")).to_have_accessible_name(
        compute_caption("two_worlds", n=100, show="samples")
    )


def test_focused_slider_steps_without_network_and_missing_frame_is_reported(open_page, hosted_url):
    page = open_page(base_url=hosted_url)
    figure = page.locator("#figure-3")
    figure.get_by_label("exponent").focus()
    page.wait_for_load_state("networkidle")
    page.wait_for_function("""() => new Set(performance.getEntriesByType("resource")
        .map((entry) => entry.name).filter((name) => name.endsWith(".png"))).size >= 11""")
    page.route("**/*.png", lambda route: route.abort())
    figure.get_by_label("exponent").press("ArrowRight")
    expect(figure.locator(".caption")).to_have_text("p is 2, up")
    other = page.locator("#figure-1")
    other.get_by_role("slider").press("End")
    expect(other.get_by_role("alert")).to_contain_text("could not be loaded")
    expect(other).to_have_attribute("aria-busy", "true")


def test_text_pictures_and_predictions_need_no_javascript(open_page, site_directory):
    page = open_page(java_script_enabled=False)
    assert all(get_image_sources(page.locator("main"))) and page.locator("msup").first.is_visible()
    assert "Run the cell" not in page.inner_text("main") and page.title().startswith("Week 1")
    assert re.search(r"lesson = rv.Lesson\(.+To edit this code", page.inner_text("main"), re.DOTALL)
    question = page.locator(".question")
    question.get_by_label("No").check()
    assert "Look again" not in question.inner_text()
    question.get_by_text("Reveal").click()
    assert re.search("Not quite. Look again.+Yes. It bends up", question.inner_text(), re.DOTALL)
    assert "Right" not in question.inner_text()
    notice = page.locator("p", has_text="This step needs Python")
    binder_url = "https://mybinder.org/v2/gh/owner/name/HEAD?urlpath=lab%2Ftree%2Fweek.ipynb"
    assert notice.get_by_role("link").last.get_attribute("href") == binder_url
    assert nbformat.read(site_directory / notice.get_by_role("link").first.get_attribute("href"), 4).cells


def test_phone_stacks_panels_and_print_opens_folds_in_light_theme(open_page):
    page = open_page(width=390, height=844, color_scheme="dark")
    first, second = (image.bounding_box() for image in page.locator("#figure-1 img").all()[:2])
    assert first["width"] > 340 and second["y"] >= first["y"] + first["height"] - 1
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 17, 17)")
    proof = page.get_by_text("It follows that")
    assert not proof.evaluate("element => element.checkVisibility()")
    page.emulate_media(media="print")
    assert proof.evaluate("element => element.checkVisibility()")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("nav").first).to_be_hidden()


@pytest.mark.parametrize("name", ["index.html", "week.html", "problems/07_smoothing.html"])
def test_axe_finds_no_serious_violation_in_either_theme(open_page, name):
    page = open_page(name, width=390, height=844)
    page.locator("details").evaluate_all("folds => folds.forEach((fold) => (fold.open = true))")
    for background in ("rgb(17, 17, 17)", "rgb(255, 255, 255)"):
        page.get_by_role("button", name="Switch between light and dark").click()
        expect(page.locator("body")).to_have_css("background-color", background)
        violations = Axe().run(page).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], node["html"][:200]) for each in serious for node in each["nodes"]] == []
