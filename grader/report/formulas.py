"""TeX formulas as MathML, which a browser draws with no script and nothing fetched.

latex2mathml trusts its input: it passes on markup in `\\text`, and obeys `\\href` and `\\style`. So
we take only its tree, and write the page's markup ourselves from what is listed here. A formula
that does not fit is shown as it was typed.
"""

import html
import re
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.model.text import printable

MAX_FORMULA_CHARACTERS = 2000
MAX_DEPTH = 40
MAX_ELEMENTS_PER_CHARACTER = 2
_TAGS = re.compile(
    r"m(ath|row|i|n|o|text|space|frac|sqrt|root|style|padded|phantom|enclose|table|tr|td"
    r"|sub|sup|subsup|under|over|underover)"
)
_PARTS = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "msubsup": 3}
_SWITCH, _WORD, _SMALL_LENGTH = "true|false", "[a-z-]+", r"-?[0-3]?(\.\d+)?(em|ex)|0"
_ATTRIBUTES = {
    **dict.fromkeys(("stretchy", "fence", "accent", "largeop", "movablelimits"), _SWITCH),
    **dict.fromkeys(("display", "form", "mathvariant", "columnalign", "notation"), _WORD),
    **dict.fromkeys(("width", "minsize", "maxsize", "linethickness"), _SMALL_LENGTH),
    "displaystyle": _SWITCH,
    "scriptlevel": "[012]",
}
# A macro that uses another twice, and so on, takes exponential time.
_DEFINITION = re.compile(r"\\(def|(re)?newcommand|newenvironment|DeclareMathOperator)")
_CHARACTER_CODE = re.compile(r"&#x[0-9A-Fa-f]{1,6};")
_ENVIRONMENT = re.compile(r"\\(begin|end)\{(aligned|eqnarray\*?|gather\*?|gathered)\}")
_NOT_SHOWN = re.compile(r"\\(begin|end)\{equation\*?\}|\\label\{[^{}]*\}")
_BRACKETED = re.compile(r"`[^`\n]{1,500}`|\\\((.{1,500}?)\\\)|(?<!\\)\\\[(.{1,500}?)\\\]")
# A dollar before a digit, where the next dollar stands as one that opens a formula does.
_PRICE = re.compile(r"\$\d[^$]*[\s(]\$[^\s.,;:!?)]")
# What Python makes of \alpha, \beta, \frac, \vec, \theta and \nabla in a string that is not raw.
_ESCAPES = {
    r"\x07|\\x07": r"\\a",
    r"\x08|\\x08": r"\\b",
    r"\x0c|\\x0c": r"\\f",
    r"\x0b|\\x0b": r"\\v",
    r"\t(?=heta|imes|ext|au|ilde|anh?\b|op\b|o\b)": r"\\t",
    r"\n(?=abla|eq\b)": r"\\n",
    r"\n(?=ight|ho\b)": r"\\r",
}


def formula(typed: str, *, display: bool = False) -> Markup:
    """One formula, without its dollars. Its tooltip has what was typed."""
    tex = typed
    for damaged, meant in _ESCAPES.items():
        tex = re.sub(damaged, meant, tex)
    tex = printable(tex)
    drawn = _mathml(tex, display)
    if drawn is None:
        return Markup("<code>{0}{1}{0}</code>").format("$$" if display else "$", tex)
    classes = "formula display" if display else "formula"
    return Markup('<span class="{}" title="{}">{}</span>').format(classes, tex, Markup(drawn))


def _mathml(tex: str, display: bool) -> str | None:
    if len(tex) > MAX_FORMULA_CHARACTERS or _DEFINITION.search(tex):
        return None
    known = _ENVIRONMENT.sub(r"\\\1{align*}", _NOT_SHOWN.sub("", tex))
    try:
        tree = convert_to_element(known, display="block" if display else "inline")
        if len(list(tree.iter())) > MAX_ELEMENTS_PER_CHARACTER * len(tex) + 10:
            return None
        return _written(tree, 0)
    except Exception:  # It has no common class for what it raises on a faulty formula.
        return None


def _written(element: Element, depth: int) -> str:
    """Raises ValueError for an element that is not listed, lies too deep or lacks a part."""
    if depth > MAX_DEPTH or not _TAGS.fullmatch(element.tag):
        raise ValueError(element.tag)
    attributes = ""
    for name, value in element.attrib.items():
        if name in _ATTRIBUTES and re.fullmatch(_ATTRIBUTES[name], value):
            attributes += f' {name}="{value}"'
    text = _CHARACTER_CODE.sub(lambda code: html.unescape(code[0]), element.text or "")
    text = "".join(c for c in text if c.isprintable() or c.isspace())
    parts = [_written(child, depth + 1) for child in element]
    extra = len(parts) - _PARTS.get(element.tag, len(parts))
    if extra < 0:
        raise ValueError(element.tag)
    if extra:  # A matrix and its two brackets come as three parts, where one is expected.
        parts[: extra + 1] = [f"<mrow>{''.join(parts[: extra + 1])}</mrow>"]
    return f"<{element.tag}{attributes}>{escape(text)}{''.join(parts)}</{element.tag}>"


def _render(_: Any, tokens: Any, at: int, *__: Any) -> str:
    return str(formula(tokens[at].content.strip(), display=tokens[at].type != "math_inline"))


def _price(state: StateInline, silent: bool) -> bool:
    """Take the dollar of a price as text, so that it does not pair with a later formula's."""
    if not _PRICE.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "$"
    state.pos += 1
    return True


def add_formulas(parser: MarkdownIt) -> MarkdownIt:
    """Let the parser draw formulas. "From $5 to $10" is none."""
    options = {"allow_labels": False, "allow_digits": False, "allow_blank_lines": False}
    parser.use(dollarmath_plugin, double_inline=True, **options)
    parser.inline.ruler.before("math_inline", "price", _price)
    parser.use(amsmath_plugin)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _render)
    return parser


@cache
def _plain_parser() -> MarkdownIt:
    return add_formulas(MarkdownIt("zero").enable("backticks"))


def _with_dollars(found: re.Match[str]) -> str:
    inline, displayed = found.groups()
    if inline:
        return f"${inline}$"
    return f"$${displayed}$$" if displayed else found[0]


def with_formulas(text: str) -> Markup:
    """Plain text as HTML, with its formulas drawn and what is between backticks set as code."""
    text = _BRACKETED.sub(_with_dollars, text)
    return Markup(_plain_parser().renderInline(text))
