import json
import re

from experiments import readme
from experiments.readme import ROOT


def test_the_readmes_tables_are_what_the_results_files_say():
    page = (ROOT / "README.md").read_text()
    assert readme.with_tables(page) == page


def test_each_results_file_names_its_commit():
    for path in ROOT.glob("experiments/results/*/results.json"):
        commit = json.loads(path.read_text())["commit"]
        assert re.fullmatch("[0-9a-f]{7,}", commit), path
        assert f"commit {commit}" in path.with_name("README.md").read_text()


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                titles = re.findall(r"^#+ (.+)", target.read_text(), re.M)
                slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in titles]
                assert anchor in slugs, (page.name, name, anchor)
