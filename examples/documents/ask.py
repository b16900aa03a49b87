"""Puts each argument as a question to one organism, which holds the two sample files."""

import sys
from pathlib import Path

from zygote_site import ask


def show_citations(event: dict) -> None:
    if event["type"] == "citations":
        for citation in event["data"]["citations"]:
            print("found:" if citation["found"] else "NOT FOUND:", citation["slug"], repr(citation["quote"]))


folder = Path(__file__).parent
where = {"root": "clerk", "files": [folder / "lease.md", folder / "suppliers.csv"]}
for question in sys.argv[1:]:
    prompt = ask(question, on_event=show_citations, **where)
    print(prompt["answer"] or prompt["error"])
    where = {"organism": prompt["organism"]}
