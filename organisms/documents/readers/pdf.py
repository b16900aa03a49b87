"""PDF, through PDFium. Each page begins with a line such as `[Page 3]`."""

import re
import unicodedata
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

from organisms.documents.readers.capped import Progress
from organisms.documents.readers.faults import Unreadable, check_length

PICTURE = "[This page is a picture, perhaps a scan. It was not read.]"
BROKEN = "[This page is damaged. It was not read.]"
PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]+")
"""Ligatures, joined Arabic letters and radicals, which fonts give in place of the letters that people type."""


def read_pdf(data: bytes, progress: Progress) -> str:
    pages, length = [], 0
    with closing(_open(data)) as document:
        document.init_forms()
        for index in range(len(document)):
            pages.append(_page(document, index))
            check_length(length := length + len(pages[-1]))
            progress((index + 1) / len(document))
    if set(pages) <= {"", PICTURE, BROKEN}:
        if BROKEN in pages:
            raise Unreadable("It is damaged: none of its pages can be read.")
        raise Unreadable("Its pages hold no text, as in a scan. Run text recognition (OCR) on it.", code="scanned")
    return "\n\n".join(f"[Page {number}]\n{text}" for number, text in enumerate(pages, 1) if text)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise Unreadable("It is locked with a password. Save a copy without one.", code="locked") from None
        raise Unreadable("It is damaged, perhaps by a download that stopped early.") from None


def _page(document: pdfium.PdfDocument, index: int) -> str:
    try:
        with closing(_flattened(document, index)) as page:
            if text := page.get_textpage().get_text_range().strip():
                return PRESENTATION_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
            return PICTURE if any(page.get_objects([FPDF_PAGEOBJ_IMAGE])) else ""
    except pdfium.PdfiumError:
        return BROKEN


def _flattened(document: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """What was typed into a form's fields is no part of the page's text until it is drawn into the page."""
    page = document[index]
    if not document.formenv:
        return page
    with closing(page):
        page.flatten()
    return document[index]
