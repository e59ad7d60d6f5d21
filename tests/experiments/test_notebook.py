import shutil
from pathlib import Path

import nbclient
import nbformat

ROOT = Path(__file__).parents[2]


def test_the_notebook_goes_from_a_file_to_latex(tmp_path):
    for folder in ("data", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    notebook = nbformat.read(ROOT / "notebooks/paper.ipynb", 4)
    nbclient.execute(notebook, cwd=str(tmp_path / "notebooks"), timeout=900)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert "<td>a2text" in shown
    assert '">great,</span>' in shown
    assert "spread across seeds" in shown
    assert "with the signal" in shown
    assert "Slices, worst first" in shown
    assert r"\begin{tabular}" in (tmp_path / "runs/notebook/table.tex").read_text()
