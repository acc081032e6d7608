import shutil

import pytest

from tests.bench.report.synthetic import AWKWARD

COLLAB = '.board[data-task="detection"][data-scenario="collab"][data-ratio="0.3"]'


@pytest.fixture(scope="module")
def page(report):
    """The page on a phone with no network. Any error, alert or request fails the module."""
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
        address, trouble = (report / "index.html").as_uri(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))
        page.goto(address)
        yield page
        browser.close()
    assert trouble == []


def test_it_fits_a_phone_and_carries_its_figures(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert set(page.evaluate("[...document.images].map(image => image.naturalWidth > 900)")) == {True}


def test_filters(page):
    for name, value in {"task": "detection", "scenario": "collab", "ratio": "0.3"}.items():
        page.select_option(f"[name={name}]", value)
    assert page.locator(".board:visible h2").all_inner_texts() == [
        "Detection on collab, biased ratio 0.3, 2 seeds"
    ]
    page.select_option("[name=scenario]", "spmotif")
    assert page.locator("#nothing").is_visible()
    for name in ("task", "scenario", "ratio"):
        page.select_option(f"[name={name}]", "")
    assert page.locator(".board[hidden]").count() == 0


def test_sorting_keeps_gaps_last(page):
    for descending in (False, True):
        page.locator(COLLAB).get_by_role("button", name="AUROC").first.click()
        *keys, gap = page.locator(f"{COLLAB} tbody td:nth-child(2)").evaluate_all(
            "c => c.map(e => e.dataset.key)"
        )
        assert gap == ""
        assert keys == sorted(keys, key=float, reverse=descending)


def test_a_cell_shows_its_seeds_and_commands_as_text(page):
    board = page.locator(COLLAB)
    board.get_by_role("button", name="91.0 ± 1.4").click()
    assert page.inner_text("dialog h2") == AWKWARD
    assert page.locator("dialog li").all_inner_texts() == [
        f"Seed {seed}: {value}\ngraphde run toy --method mine # {AWKWARD}"
        for seed, value in enumerate(["90.00", "92.00"])
    ]
    page.get_by_role("button", name="Close").click()
    board.get_by_role("button", name="2 failed").first.click()
    assert f"Seed 1: failed: {AWKWARD}" in page.inner_text("dialog")
    page.keyboard.press("Escape")


def test_charts_have_a_mark_for_each_method_with_data(page, records):
    here = [
        r for r in records if (r.scenario, r.ratio, r.seed) == ("collab", 0.3, 0) and "auroc" in r.metrics
    ]
    page.locator(f"{COLLAB} .charts").evaluate("details => details.open = true")
    page.wait_for_selector(f"{COLLAB} svg.time")
    assert page.locator(f"{COLLAB} svg.roc polyline").count() == sum("roc" in r.details for r in here)
    assert page.locator(f"{COLLAB} svg.time circle").count() == len(here)
