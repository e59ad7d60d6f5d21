import re

import a2text
from tests import toy


def test_the_report_names_the_cue_and_needs_no_other_file(toy_run):
    page = (toy_run.path / "report.html").read_text()
    heaviest = re.search(r'for sarcastic</th>.*?class="text">(.*?)<', page, re.DOTALL)[1]
    assert heaviest in ("totally", "!!", "totally !!")
    assert "<td>run !!</td>" in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="(.*?)"', page)} == {"data:"}


def test_users_text_stays_text(tmp_path):
    settings = a2text.Settings(members=("tfidf",), folds=2)
    run = a2text.train(toy.corpus_with_markup(), tmp_path, settings, jobs=1)
    page = (run.path / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "Label: &lt;b&gt;" in page
    assert "<script" not in page
