import json
import re

from experiments import readme
from experiments.readme import ROOT


def test_the_readmes_table_is_what_the_results_files_say():
    page = (ROOT / "README.md").read_text()
    assert readme.with_table(page) == page


def test_each_results_file_names_its_commit():
    for path in ROOT.glob("experiments/results/*/results.json"):
        commit = json.loads(path.read_text())["commit"]
        assert re.fullmatch("[0-9a-f]{7,}", commit), path
        assert f"commit {commit}" in path.with_name("README.md").read_text()
