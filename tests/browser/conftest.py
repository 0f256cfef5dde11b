"""The system's Chromium. Screenshots go to each test's folder: pytest --basetemp DIR keeps them there."""

import importlib
import os
import re
import shutil

import pytest

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
EXPECTED = re.compile("status of 400|net::ERR_(CONNECTION|EMPTY)")
"""The console calls a refused order an error, and a request that crosses the command's end."""


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright keeps an event loop running that other tests would meet."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if os.environ.get("CI"):
        assert program, "CI installs chromium"
    elif not program:
        pytest.skip("chromium is not installed")
    else:
        pytest.importorskip("playwright")
    api = importlib.import_module("playwright.sync_api")
    api.expect.set_options(timeout=90_000)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE, timeout=120_000)


@pytest.fixture
def expect(browser):
    return importlib.import_module("playwright.sync_api").expect


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if that logs an error, or asks for anything from elsewhere."""
    context = browser.new_context(viewport={"width": 1440, "height": 960}, reduced_motion="reduce")
    context.set_default_timeout(90_000)
    problems = []

    def visit(url):
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda line: EXPECTED.search(line.text) or problems.append(line.text))
        page.on("request", lambda asked: asked.url.startswith((url, "data:")) or problems.append(asked.url))
        page.goto(url)
        return page

    yield visit
    context.close()
    assert problems == []


@pytest.fixture
def look(tmp_path):
    """Takes a screenshot, and checks that every picture has loaded and nothing overflows, on a phone too."""

    def look(page, name):
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
        assert page.evaluate("[...document.images].every(image => image.hidden || image.naturalWidth > 0)")
        assert page.locator("x-mine").count() == 0, "a user's text became markup"
        for width in (400, 1440):
            page.set_viewport_size({"width": width, "height": 960})
            assert page.evaluate("document.documentElement.scrollWidth") <= width

    return look
