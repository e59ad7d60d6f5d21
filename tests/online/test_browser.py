"""Needs Chromium on the PATH. Run by ``make test-online``, not by ``make test``."""

import shutil

from playwright.sync_api import sync_playwright

import a2text
from tests import toy

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
QUIET += ["--disable-quic", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]


def test_the_report_fits_wide_and_narrow_windows_and_runs_nothing(tmp_path):
    run = a2text.train(toy.corpus_with_markup(), tmp_path, a2text.Settings(preset="fast", folds=2))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for width in (1280, 360):
            page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
            page.goto((run.path / "report.html").as_uri())
            assert page.title().startswith("a2text")
            assert "<script>document.title" in page.inner_text("body")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 4
