"""The manual's pages, as their fenced blocks, links and anchors."""

import re

from markdown_it import MarkdownIt

from tests.support.served import REPOSITORY

PAGES = [
    str(path.relative_to(REPOSITORY))
    for pattern in ("README.md", "CHANGELOG.md", "docs/*.md", "examples/**/README.md")
    for path in sorted(REPOSITORY.glob(pattern))
]


def text_of(page):
    return (REPOSITORY / page).read_text()


def tokens(page):
    return MarkdownIt().enable("table").parse(text_of(page))


def blocks(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


def everywhere(language):
    return [(page, block) for page in PAGES for block in blocks(page, language)]


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    return [address for child in inline if (address := child.attrs.get("href") or child.attrs.get("src"))]


def anchors(page):
    found = tokens(page)
    headings = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
