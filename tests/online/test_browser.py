"""Needs Chromium on the PATH. Run by ``make test-online``, not by ``make test``."""

import shutil
import subprocess

import pytest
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


@pytest.fixture
def address(tmp_path):
    """A server of this test's own, for a run with context."""
    rows = toy.frame().assign(author="someone")
    rows["label"] = rows["label"].replace({"sincere": "not <b>", "sarcastic": "<b>"})
    corpus = a2text.load_corpus(rows, a2text.Columns(author="author", positive="<b>"))
    run = a2text.train(corpus, tmp_path / "run", a2text.Settings(members="tfidf", folds=2))
    with subprocess.Popen(
        [*toy.COMMAND, "serve", run.path, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        yield server.stderr.readline().split()[-1]
        server.terminate()


def test_the_servers_page_colours_markup_as_text_wide_and_narrow(address):
    markup = "<img src=x onerror=document.title='run'><script>document.title='run'</script>"
    with sync_playwright() as playwright:
        quiet = [*QUIET[:-1], "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for width in (1280, 360):
            page, asked = browser.new_page(viewport={"width": width, "height": 800}), []
            page.on("request", lambda request, asked=asked: asked.append(request.url))
            page.goto(address)
            page.fill("[name=text]", f"{markup} {'w' * 200} {toy.CUE}")
            page.fill("[name=author]", markup)
            page.click("button")
            assert "prediction <b>" in page.inner_text("h2")
            assert page.inner_text(".words").startswith(markup)
            assert "181, 52, 27" in page.locator(".words span").last.get_attribute("style")
            assert page.title() == "a2text: run"
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert asked == [address, f"{address}explain"]
            assert page.inner_text(".verdict").startswith("<b> (threshold 0.")

            plain, cued = [f"{text}." for text in toy.sentences(120, 5)], f"{markup} {toy.CUE}"
            page.fill("[name=text]", "\n".join([*plain[:3], cued, *plain, *plain]))
            page.click("button")
            page.wait_for_selector(".sentences")
            spans = page.locator(".sentences span")
            assert (spans.count(), spans.nth(3).inner_text()) == (244, cued)
            assert "181, 52, 27" in spans.nth(3).get_attribute("style")
            assert spans.first.get_attribute("style").endswith(", 0);")
            assert page.title() == "a2text: run"
            assert page.evaluate("document.documentElement.scrollWidth") <= width
