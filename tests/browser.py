"""Headless Chromium for tests. Import both fixtures: `from tests.browser import browser, page`."""

import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright is open, its event loop keeps `asyncio.run` from working."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on the PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A test fails if its page throws, or breaks its own Content Security Policy."""
    problems = []

    def heard(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: problems.append(str(error)))
        opened.on("console", heard)
        yield opened
    assert not problems
