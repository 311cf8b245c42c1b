"""Formulas are drawn, and what a student types in one stays text."""

import re
from xml.etree import ElementTree

import pytest

from grader.report.listing import prose
from grader.report.page import templates

with_math = templates().filters["with_math"]
BOMB = r"\def\a{xx}" + "".join(
    rf"\def\{b}{{\{a}\{a}\{a}\{a}}}"
    for a, b in zip("abcdefghijklmno", "bcdefghijklmnop", strict=True)
)


@pytest.mark.parametrize("render", [prose, with_math])
@pytest.mark.parametrize(
    ("typed", "drawn"),
    [
        (r"So $\frac{a_1}{b_1} * c * d$ grows.", "<mfrac>"),
        (r"So $ x^2 $ grows.", "<msup>"),
        ("$$\n\\sum_i x_i\n- y\n$$", 'display="block"'),
        (r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$", "<mtable"),
        ("$\alpha \times \frac{1}{\theta} \nabla \beta$", "<mi>α</mi><mo>×</mo><mfrac>"),
        (r"$\begin{bmatrix} 1 & 2 \end{bmatrix}^T$", "<mo>]</mo></mrow><mi>T</mi></msup>"),
        ("$a < b$", "<mo>&lt;</mo>"),
    ],
)
def test_a_formula_is_drawn(render, typed, drawn):
    assert drawn in render(typed)


@pytest.mark.parametrize("render", [prose, with_math])
@pytest.mark.parametrize(
    ("typed", "formulas"),
    [
        ("It costs $5 to run and $10 to rerun, and $a > 2$ diverges.", ["a &gt; 2"]),
        ("Pay $5.50 ($n$ times), or $2n$.", ["n", "2n"]),
        ("Both $2x $ and $1 + x $.", ["2x", "1 + x"]),
    ],
)
def test_a_price_opens_no_formula(render, typed, formulas):
    assert re.findall('title="(.*?)"', render(typed)) == formulas


def test_other_ways_to_open_a_formula():
    assert "<msup>" in with_math(r"So \(x^2\) grows.")
    assert "<mtable" in prose("\\begin{align}\na &= b\n\\end{align}")


@pytest.mark.parametrize("render", [prose, with_math])
@pytest.mark.parametrize(
    "typed",
    [
        "It costs $5 and not $10.",
        "Type `$x$` there.",
        r"$\frac{1}$ and $x^$",
        f"${BOMB}\\p$",
        "$" + "{" * 900 + "x" + "}" * 900 + "$",
        "$" + r"\sqrt{" * 50 + "x" + "}" * 50 + "$",
        "$" + "x+" * 2000 + "x$",
        "$x$ " * 2000,
    ],
    ids=range(8),
)
def test_what_is_no_formula_or_too_much_of_one_stays_as_typed(render, typed):
    shown = render(typed)
    assert "<math" not in shown
    assert shown.count("$") == typed.count("$")


@pytest.mark.parametrize("render", [prose, with_math])
@pytest.mark.parametrize(
    "tex",
    [
        r"\text{<script>alert(1)</script><img/src=x>}",
        r"\text{&#x3c;b&#x3e; &lt;b&gt;}",
        r"\unicode{x3c}b\unicode{x3e}",
        r"\href{javascript:alert(1)}{x}",
        r"\style{position:fixed}{x} \class{banner}{x} \color{red} x",
        r'\hspace{1em" onclick="x} \hspace{9999em} \rule{999em}{999em}',
        r"\operatorname{</math><a>}",
    ],
)
def test_a_formula_brings_no_markup_of_its_own(render, tex):
    page = ElementTree.fromstring(f"<p>{render(f'${tex}$')}</p>")
    [drawn] = page.iter("math")
    for element in drawn.iter():
        assert re.fullmatch("m(ath|row|i|n|o|text|space|style)", element.tag)
        assert element.attrib in ({}, {"display": "inline"}, {"width": "1em"})
