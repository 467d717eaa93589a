import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.harness import CHROMIUM, Tab, launch_browser, run_server


# Playwright keeps an event loop running, which must stop before nbval or a widget test starts its own.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        reason = "no Chromium: put `chromium` on the PATH, or name the program in CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield launch_browser(playwright)


@pytest.fixture(scope="module")
def course_server(browser, tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("course"), "robustviz") as server:
        yield server


@pytest.fixture
def open_tab(browser):
    """A function that opens a tab. The test fails if a tab requests another host or throws."""
    tabs = []

    def open_tab(url, wait=True, **options):
        tabs.append(Tab(browser, **options))
        return tabs[-1].open(url, wait)

    yield open_tab
    for tab in tabs:
        if not tab.page.is_closed():
            tab.page.goto("about:blank")
    for context in {tab.context for tab in tabs}:
        context.close()
    assert not [problem for tab in tabs for problem in tab.external_requests + tab.page_errors]


@pytest.fixture(scope="module")
def _module_tab(browser, course_server):
    tab = Tab(browser).open(course_server.url)
    yield tab
    tab.context.close()


@pytest.fixture
def tab(_module_tab):
    """One tab for all tests of a module that do not reload or resize it. A new tab costs seconds."""
    _module_tab.page_errors.clear()
    yield _module_tab
    assert not _module_tab.external_requests + _module_tab.page_errors
