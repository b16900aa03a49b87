"""HTML: all that an uploaded file shows, or the main content of a fetched page."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from organisms.documents.readers.faults import Unreadable
from organisms.documents.readers.numbering import numeral
from organisms.documents.readers.tables import Row, table

UNSEEN = {"head", "script", "style", "template", "svg", "noscript", "select"}
HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "details", "div", "dl", "fieldset", "figcaption"),
    *("figure", "footer", "form", "header", "hr", "main", "nav", "ol", "p", "section", "summary", "table", "ul"),
}
LINES = {"br", "dd", "dt", "td", "th", "tr"}
NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
WIDEST_SPAN = 1000
SPACE = re.compile(r"\s+")
# Preformatted text keeps its spaces as this character until the rest has been squeezed.
KEPT_SPACE = "\x01"
MARK = "Mark"  # the parser leaves no capitals in a page's own attributes


def read_html(markup: str) -> str:
    root = _parsed(markup)
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r" ?\n ?", "\n", re.sub("  +", " ", _text(root)))).strip()
    if not text and root.find(".//script") is not None:
        raise Unreadable("It shows nothing without JavaScript.", code="needs_javascript")
    return _titled(root, text.replace(KEPT_SPACE, " "))


def read_web_page(markup: str, url: str) -> str:
    import trafilatura

    main = trafilatura.extract(markup, url, output_format="markdown", include_links=True, favor_recall=True)
    return _titled(_parsed(markup), main) if main else read_html(markup)


def _parsed(markup: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    try:
        return document_fromstring(markup.encode(), parser)
    except etree.ParserError:
        raise Unreadable("It holds no text.", code="empty") from None


def _titled(root: HtmlElement, text: str) -> str:
    title = " ".join((root.findtext("head/title") or "").split())
    return f"# {title}\n\n{text}" if text and title not in text[:500] else text


def _text(element: HtmlElement) -> str:
    tag = element.tag
    if tag in UNSEEN:
        return ""
    if tag == "pre":
        return "\n\n```\n" + element.text_content().strip("\n").replace(" ", KEPT_SPACE) + "\n```\n\n"
    if tag == "table" and element.find(".//table") is None:  # one that holds another only lays the page out
        return "\n\n" + "".join(map(_text, element.findall("caption"))) + table(_rows(element)) + "\n\n"
    if tag == "ol":
        _number_items(element)
    parts = [SPACE.sub(" ", element.text or "")]
    for child in element:
        parts += (_text(child), SPACE.sub(" ", child.tail or ""))
    inner = "".join(parts)
    if tag in HEADINGS:
        return f"\n\n{HEADINGS[tag]} {SPACE.sub(' ', inner)}\n\n"
    if tag == "li":
        return f"\n{element.get(MARK, '-')} {inner.strip()}"
    if tag == "sup" and inner.strip():  # or 10<sup>6</sup> would read as 106
        return f"^{inner}"
    return f"\n\n{inner}\n\n" if tag in BLOCKS else f"\n{inner}" if tag in LINES else inner


def _number_items(listing: HtmlElement) -> None:
    items, step = listing.findall("li"), -1 if "reversed" in listing.attrib else 1
    number = _whole(listing, "start", 1 if step > 0 else len(items))
    for item in items:
        number = _whole(item, "value", number)
        item.set(MARK, numeral(number, NUMERALS.get(listing.get("type"), "") if 0 < number < 400 else "") + ".")
        number += step


def _whole(element: HtmlElement, name: str, usual: int) -> int:
    given = element.get(name, "").strip()
    return int(given) if given.isdecimal() and len(given) < 10 else usual


def _rows(element: HtmlElement) -> Iterator[Row]:
    """A cell that spans rows is repeated in each, so that a row can be read by itself."""
    hanging: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(element.iter("tr")):
        cells = {column: text for column, (text, end) in hanging.items() if end > number}
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in cells:
                column += 1
            text, down = _text(cell), _span(cell, "rowspan")
            for _ in range(_span(cell, "colspan")):
                cells[column], text = text, ""
                if down > 1:
                    hanging[column] = cells[column], number + down
                column += 1
        yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _span(cell: HtmlElement, name: str) -> int:
    return min(max(_whole(cell, name, 1), 1), WIDEST_SPAN)
