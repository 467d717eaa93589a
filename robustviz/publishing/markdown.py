"""Markdown and `$...$` to HTML with MathML, which browsers typeset without a script or a network."""

import functools
import html
import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from markupsafe import Markup

MATHML_STYLESHEET = Path(__file__).with_name("mathml.css")
MAX_CACHED_FORMULAS = 1024  # captions contain numbers, so the set of formulas is unbounded

_DISPLAY_PATTERN = r"\\\$|\$\$(?P<display>(?:\\.|[^$\\])+)\$\$"
_INLINE_PATTERN = r"(?P<inline>(?:\\.|(?!\n\n)[^$\\])+)"
# In Markdown any two dollar signs delimit a formula, as in Jupyter. Other text follows Pandoc's rule (no
# space just inside them, no digit after them), so that "$5 or $10" and "cost ($)" stay text.
_MARKDOWN_MATH_PATTERN = rf"{_DISPLAY_PATTERN}|\${_INLINE_PATTERN}\$"
_MATH_PATTERN = rf"{_DISPLAY_PATTERN}|\$(?![\s)]){_INLINE_PATTERN}(?<!\s)\$(?!\d)"
_CODE_PATTERN = r"(?P<code>(?P<backticks>`+).+?(?P=backticks))"
_PLACEHOLDER_PATTERN = "\ue000(\\d+)\ue001"  # private-use characters, which Markdown leaves alone

# Chromium ignores `mathvariant`, so these become the characters of Unicode's mathematical alphabets.
_ALPHABETS = ("bold", "bold-italic", "double-struck", "script", "fraktur", "sans-serif", "monospace")
_UNSPACED_OPERATORS = ("|", "‖", "/")  # TeX sets them as ordinary symbols; MathML as binary operators
_CLOSING_OPERATORS = (")", "]", "}", "⟩", "⌋", "⌉", "|", "‖", "!", "′", "∞", "%")
_LIMIT_OPERATORS = ("min", "max", "inf", "sup", "lim")
_SPACED_OPERATORS = "=<>≤≥≈≠∝∼≲≳≪≫→∈+−"
_COMBINING_ACCENTS = {"^": "\u0302", "~": "\u0303", "¯": "\u0304", "―": "\u0304"}


def render_markdown(text: str, resolve_link: Callable[[str], str | None] | None = None) -> Markup:
    """Convert a notebook's Markdown to HTML. Raw HTML passes through, so `text` must be the author's own.

    Parameters
    ----------
    text : str
        Markdown with tables, fenced code, `$...$` and `$$...$$`.
    resolve_link : callable, optional
        Maps each link's target to its URL, or to None to keep only the link's text.

    Examples
    --------
    >>> print(render_markdown("**Bias** and `$x$`"), end="")
    <p><strong>Bias</strong> and <code>$x$</code></p>
    """
    import mistune  # 10 ms that the first picture does not need

    formulas: list[re.Match[str]] = []

    def insert_placeholder(match: re.Match[str]) -> str:
        formulas.append(match)
        return match["code"] or f"\ue000{len(formulas) - 1}\ue001"

    class Renderer(mistune.HTMLRenderer):
        def link(self, text: str, url: str, title: str | None = None) -> str:
            resolved = resolve_link(url) if resolve_link else url
            return text if resolved is None else super().link(text, resolved, title)

        def heading(self, text: str, level: int, **attributes: object) -> str:
            source = re.sub(_PLACEHOLDER_PATTERN, lambda match: formulas[int(match[1])][0], text)
            anchor = Markup(source).striptags().replace(" ", "-")  # as in JupyterLab
            return f'<h{level} id="{html.escape(anchor)}">{text}</h{level}>\n'

    # Formulas are removed first, because Markdown would interpret their `|`, `_`, `*` and `\\`.
    protected = re.sub(f"{_CODE_PATTERN}|{_MARKDOWN_MATH_PATTERN}", insert_placeholder, text, flags=re.DOTALL)
    plugins = ["table", "mistune.plugins.table.table_in_quote", "mistune.plugins.table.table_in_list"]
    page = mistune.create_markdown(renderer=Renderer(escape=False), plugins=plugins)(protected)
    return _attach_punctuation(
        re.sub(_PLACEHOLDER_PATTERN, lambda m: _render_match(formulas[int(m[1])]), str(page))
    )


def render_text(text: str) -> Markup:
    r"""Convert one line of a lesson to HTML: `$...$` is typeset, `\$` is a dollar sign and the rest is text.

    >>> print(render_text(r"<b> costs \$5"))
    &lt;b&gt; costs $5
    """
    return _attach_punctuation(_substitute_math(text, _render_match, html.escape))


def to_plain_text(text: str) -> str:
    r"""Replace each formula in `text` with Unicode, for alt text, tooltips and terminals.

    >>> to_plain_text(r"The regret is $\omega n^{-1/3} \le \frac{\sqrt{d}}{2k}$.")
    'The regret is ωn^(−1/3) ≤ √d/(2k).'
    """

    def format_match(match: re.Match[str]) -> str:
        latex = match["display"] or match["inline"]
        return " ".join(_linearize_mathml(_parse_latex(latex, False)).split()) if latex else "$"

    return _substitute_math(text, format_match, str)


def _substitute_math(
    text: str, convert_math: Callable[[re.Match[str]], str], convert_text: Callable[[str], str]
) -> str:
    parts, start = [], 0
    for match in re.finditer(_MATH_PATTERN, text, re.DOTALL):
        parts += [convert_text(text[start : match.start()]), convert_math(match)]
        start = match.end()
    return "".join([*parts, convert_text(text[start:])])


def _attach_punctuation(page: str) -> Markup:
    """Prevent a line break between an inline formula and the punctuation after it."""
    pattern = r'<math [^>]*display="inline">(?:(?!</math>).)*</math>[,.;:?)]+'
    return Markup(re.sub(pattern, r'<span style="white-space: nowrap">\g<0></span>', page))


def _render_match(match: re.Match[str]) -> str:
    latex = match["display"] or match["inline"]
    return tostring(_parse_latex(latex, bool(match["display"])), encoding="unicode") if latex else "$"


@functools.lru_cache(MAX_CACHED_FORMULAS)
def _parse_latex(latex: str, is_display: bool) -> Element:
    """Return the `math` element. Invalid LaTeX gives an `merror` element with its source."""
    from latex2mathml.converter import convert_to_element  # 40 ms, and many pages have no formula

    source = re.sub(r"(\\begin|\\end)\{aligned\}", r"\1{split}", latex)  # it knows only this equivalent
    try:
        math = convert_to_element(source, display="block" if is_display else "inline")
    except Exception:  # its errors share no base class
        math = Element("merror")
        math.text = latex
        return math
    for element in math.iter():
        _normalize_element(element)
        _space_function_names(element)
    return math


def _normalize_element(element: Element) -> None:
    """Adapt latex2mathml's output to MathML Core, the subset that all browsers implement."""
    element.text = element.text and html.unescape(element.text)  # it stores character references as text
    element.attrib.pop("href", None)
    if element.tag == "msub" and element[0].text in _LIMIT_OPERATORS:
        element.tag = "munder"
        element[0].set("movablelimits", "true")  # below it in a display, and beside it inline
    if (alphabet := element.get("mathvariant")) in _ALPHABETS and element.text:
        element.text = "".join(_to_alphabet(character, alphabet) for character in element.text)
    if element.tag == "mo" and element.text in _UNSPACED_OPERATORS:
        element.attrib |= {"lspace": "0", "rspace": "0"}
    if [child.text for child in element] == ["&#x0002C;"]:  # {,} groups digits
        element[0].attrib |= {"lspace": "0", "rspace": "0"}
    for previous, child in pairwise([Element("mo"), *element] if element.tag == "mrow" else []):
        is_sign = child.tag == "mo" and html.unescape(child.text or "") in ("−", "+", "±")
        if is_sign and previous.tag == "mo" and html.unescape(previous.text or "") not in _CLOSING_OPERATORS:
            child.set("form", "prefix")


def _space_function_names(row: Element) -> None:
    """Put thin spaces around a name such as ln, as TeX does, except beside operators and brackets."""
    for index, child in enumerate(row if row.tag in ("mrow", "mtd") else ()):
        if child.tag == "mi" and re.fullmatch("[a-z]{2,}", child.text or ""):
            child.tag = "mo"
            for side, neighbors in (("lspace", row[:index][-1:]), ("rspace", row[index + 1 :][:1])):
                child.set(side, "0.167em" if any(each.tag != "mo" for each in neighbors) else "0")


def _to_alphabet(character: str, alphabet: str) -> str:
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    alphabet = alphabet.upper().replace("BOLD-", "BOLD ")
    for prefix in (f"MATHEMATICAL {alphabet}", alphabet):  # ℝ and a few others predate those alphabets
        try:
            return unicodedata.lookup(f"{prefix} {name}")
        except KeyError:
            continue
    return character


def _linearize_mathml(element: Element) -> str:
    """Write MathML on one line."""
    parts, text = [_linearize_mathml(child) for child in element], element.text or ""
    match element.tag:
        case "msub" | "munder" if element[0].tag == "mo" and parts[0].strip().isalpha():  # max, min, lim
            return f"{parts[0].rstrip()}_{_parenthesize_term(parts[1])} "
        case "mover" if parts[1] in _COMBINING_ACCENTS:
            return parts[0] + _COMBINING_ACCENTS[parts[1]]
        case "msup" if set(parts[1]) <= set("′*∗"):
            return "".join(parts)
        case "msup" | "mover":
            return f"{parts[0].rstrip()}^{_parenthesize_term(parts[1])}"
        case "msub" | "munder":
            return f"{parts[0].rstrip()}_{_parenthesize_term(parts[1])}"
        case "msubsup" | "munderover":
            return f"{parts[0].rstrip()}_{_parenthesize_term(parts[1])}^{_parenthesize_term(parts[2])}"
        case "mfrac":
            return "/".join(map(_parenthesize_term, parts))
        case "msqrt":
            return f"√{_parenthesize_term(''.join(parts))}"
        case "mspace":
            return " "
        case "mo" if text == "," and "rspace" not in element.attrib:
            return ", "
        case "mo" if text.isalpha() and "rspace" in element.attrib:
            return " " * (element.get("lspace") != "0") + text + " " * (element.get("rspace") != "0")
        case "mo" if text.isalpha() or (text in _SPACED_OPERATORS and element.get("form") != "prefix"):
            return f" {text} "
    return text + "".join(parts)


def _parenthesize_term(text: str) -> str:
    text = "".join(text.split())
    return text if re.fullmatch(r"√?(.|[\d.]+)", text) else f"({text})"
