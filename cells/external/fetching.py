"""From an address to a page's clean text."""

import asyncio
import codecs
import mimetypes
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import responses
from urllib.parse import urldefrag, urlsplit

from yarl import URL

from accounts.errors import Refusal
from accounts.outbound import Download, download, guard
from organisms.artifacts import MAX_CHARACTERS
from organisms.text import clean, preview

MAX_BYTES = 25 << 20
SECONDS = 45
ACCEPT = "text/html, application/xhtml+xml, application/pdf, application/json, text/*;q=0.9, */*;q=0.1"
REFUSING = (401, 402, 403, 407, 429, 451, 999)
UNREADABLE_TYPES = ("image/", "audio/", "video/", "font/")
SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}
MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
SHELL_CHARACTERS = 300
SHELL = re.compile(
    r"(enable|turn on|need|require|without)\b.{0,40}\b(javascript|js)\b|javascript is (req|dis)|loading\W*$", re.I
)
"""What a page says in place of the content that its script would bring."""

# Threads of their own, or slow pages would hold up every look-up of a host name.
_readers = ThreadPoolExecutor(4, "zygote-pages")


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    text: str
    title: str


async def fetch(url: URL) -> Page:
    reply = await download(guard(), str(url), limit=MAX_BYTES, seconds=SECONDS, headers={"Accept": ACCEPT})
    status = f"HTTP {reply.status} {responses.get(reply.status, '')}".strip()
    if reply.status in REFUSING or "cf-mitigated" in reply.headers:
        raise Refusal(f"The site refused the request ({status}). Try another source.", code="page_refused")
    if not 200 <= reply.status < 300:
        raise Refusal(f"The site answered {status}.", code="page_failed")
    return await asyncio.get_running_loop().run_in_executor(_readers, read_page, reply)


def read_page(reply: Download) -> Page:
    from organisms.documents import readers

    url, suffix, encoding = urldefrag(reply.url).url, _suffix(reply), _encoding(reply)
    text = clean(readers.read(reply.body, f"page{suffix}", url=url, encoding=encoding, seconds=SECONDS))
    if suffix == ".html" and len(text) < SHELL_CHARACTERS and SHELL.search(text) and b"<script" in reply.body.lower():
        raise Refusal("It shows nothing without JavaScript.", code="needs_javascript")
    if len(text) > MAX_CHARACTERS:
        text = text[: MAX_CHARACTERS - 50] + "\n[The rest of this page is left out.]"
    title = preview(text[2:300].partition("\n")[0], 200) if text.startswith("# ") else ""
    return Page(url, text, title)


def _suffix(reply: Download) -> str:
    """Names the reader. Servers label many a download as mere bytes."""
    kind = reply.media_type.lower()
    if reply.body.startswith(b"%PDF-"):
        return ".pdf"
    if kind.endswith("/octet-stream"):
        is_html = re.match(rb"\s*<(!doctype )?html", reply.body, re.IGNORECASE)
        kind = "text/html" if is_html else mimetypes.guess_type(urlsplit(reply.url).path)[0] or ""
    if kind.startswith(UNREADABLE_TYPES):
        raise Refusal(f"It is {preview(clean(kind), 60)}, which has no text to read.", code="unsupported")
    return SUFFIXES.get(kind, ".json" if kind.endswith("json") else ".txt")


def _encoding(reply: Download) -> str:
    """The header's charset as browsers take it. Without one, the reader tells the encoding by itself."""
    try:
        "a".encode(name := codecs.lookup(reply.charset or "").name)  # refuses codecs such as base64
    except LookupError, ValueError:
        return ""
    return "" if reply.body.startswith(MARKS) else "cp1252" if name in ("ascii", "iso8859-1") else name
