from a2text.files.markup import latex, markdown, with_margin

ROWS = [{"model": "a|b_<i>", "f1": with_margin(0.9014, 0.0042), "p": 1e-9, "rows": 12345}]


def test_markdown_keeps_text_as_text_and_never_rounds_p_to_zero():
    cells = markdown(ROWS).splitlines()[-1].strip("| ").split(" | ")
    assert [cell.strip() for cell in cells] == [r"a\|b_\<i>", "0.901 ±0.004", r"\<0.001", "12,345"]


def test_latex_is_escaped():
    table = latex(ROWS)
    assert r"0.901 $\pm$0.004" in table
    assert r"b\_" in table
    assert table.isascii()
