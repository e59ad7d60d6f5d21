import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_example_of_adding_a_model_runs(tmp_path, monkeypatch):
    code = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/adding-a-member.md").read_text(), re.DOTALL
    )[1]
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    exec(code, names)
    run = names["run"]
    assert run.stack["members"] == ["tfidf", "averaged"]
    aucs = {name: scores["roc_auc"] for name, scores in run.metrics["members"].items()}
    assert min(aucs.values()) > 0.6, aucs
    assert "<td>svm</td>" in (run.path / "report.html").read_text()


@pytest.mark.parametrize(
    "page",
    sorted(p for f in ("docs", "data") for p in (ROOT / f).glob("*.md")) + [ROOT / "README.md"],
    ids=lambda p: p.name,
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+)[)#]", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
