import math

from engine.evaluation.report import Row
from engine.evaluation.tables import as_latex, as_markdown, score_table

ROWS = [
    Row(None, "[a|b]_*<i>\n", None, 2.5, 30.001, 0.9, 0, "screen", dataset="x^2--y"),
    Row(None, r"\input{~}$#", None, 2.5, 30.004, 0.8, 0, "screen", "x4, resampled to x2.5", "x^2--y"),
    Row(None, "[a|b]_*<i>\n", None, 4, math.inf, math.nan, 0, "screen", dataset="x^2--y"),
    Row(None, r"\input{~}$#", None, 4, 20, math.nan, 0, "screen", dataset="x^2--y"),
]


def test_markdown_marks_ties_and_resampling_and_keeps_labels_as_text():
    *table, _, caption = as_markdown(score_table(ROWS)).splitlines()
    assert table == [
        "| Method | x^2--y ×2.5 | x^2--y ×4 |",
        "| --- | ---: | ---: |",
        r"| \[a\|b\]\_\*\<i\>\\n | **30.00** / **0.9000** | **∞** / - |",
        r"| \\input{\~}\$# | **30.00** / 0.8000† | 20.00 / - |",
    ]
    assert "screen protocol" in caption
    assert "† The method's result was resampled" in caption


def test_latex_is_ascii_with_every_special_letter_escaped():
    text = as_latex(score_table(ROWS))
    assert text.isascii()
    assert r"\multicolumn{2}{c}{x\textasciicircum{}2-{}-y}" in text
    assert r"{[}a\textbar{}b{]}\_{*}\textless{}i\textgreater{}\textbackslash{}n & " in text
    assert r"\textbackslash{}input\{\textasciitilde{}\}\$\# & \textbf{30.00} / 0.8000$^\dagger$ & " in text
