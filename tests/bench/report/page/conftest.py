import shutil

import pytest
from playwright.sync_api import sync_playwright

from bench.report.page import page as page_text
from bench.report.reading import read_results


@pytest.fixture(scope="module")
def tab():
    """A phone with no network. Any error, alert or request fails the module."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        tab, trouble = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
        tab.on("pageerror", lambda error: trouble.append(error.stack))
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or trouble.append(r.url))
        yield tab
        browser.close()
    assert trouble == []


@pytest.fixture(scope="module")
def page_of(tmp_path_factory):
    """The address of the page of some records."""

    def address(records):
        path = tmp_path_factory.mktemp("page") / "index.html"
        path.write_text(page_text(read_results(records), {}, {}), "utf-8")
        return path.as_uri()

    return address
