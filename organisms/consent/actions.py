import re

from accounts.errors import Invalid, NotFound
from accounts.models import User
from organisms.access import Need, require, require_payer
from organisms.actions.checks import checked_text
from organisms.consent.access import approvals_of, load_tool_fingerprint, open_requests
from organisms.consent.models import Approval
from organisms.consent.shapes import ALWAYS, ANSWERED, MAX_STANDING, ONCE, QUESTION, REFUSED
from organisms.log import changing
from organisms.models import Organism, Prompt

TOOL_NAME = re.compile(r"[\w.:/-]{1,200}", re.ASCII)
DECISIONS = {"once": ONCE, "always": ALWAYS, "refuse": REFUSED}


def answer_request(user: User, prompt: Prompt, request_id: str, text: str = "", decision: str | None = None) -> None:
    """A question takes `text`, an approval a `decision`. Either can be refused, with `text` as the reason."""
    with changing(prompt.organism_id) as log:
        require(user, log.organism, Need.PROMPT)
        require_payer(user, prompt, "answer")
        request = next((each for each in open_requests(prompt) if each.id == request_id), None)
        if request is None:
            raise NotFound
        if request.kind == QUESTION and decision != "refuse":
            if decision:
                raise Invalid.field("decision", "A question is answered with text, or refused.")
            outcome = ANSWERED
        elif not (outcome := DECISIONS.get(decision or "", "")):
            raise Invalid.field("decision", "An approval needs one of: once, always, refuse.")
        text = checked_text("text", text) if text.strip() or outcome == ANSWERED else ""
        tool = request.tool or ""
        if outcome == ALWAYS and "__" in tool and not load_tool_fingerprint(user.pk, tool):
            outcome = ONCE  # its server was removed, and the next one of that name must not inherit the approval
        if outcome == ALWAYS:
            approve_tool(user, log.organism, tool)
        log.command("answer", prompt=prompt.id, request=request_id, outcome=outcome, text=text)


def approve_tool(user: User, organism: Organism, tool: str) -> None:
    require(user, organism, Need.PROMPT)
    if not TOOL_NAME.fullmatch(tool):
        raise Invalid.field("tool", "Give a tool's name, such as browser_fetch or SERVER__TOOL.")
    if approvals_of(user, organism).count() >= MAX_STANDING:
        raise Invalid.field("tool", f"You can approve at most {MAX_STANDING} tools in one organism.")
    binding = {"server_fingerprint": load_tool_fingerprint(user.pk, tool)}
    Approval.objects.update_or_create(binding, organism=organism, user=user, tool=tool)


def withdraw_approval(user: User, organism: Organism, tool: str) -> None:
    if not (TOOL_NAME.fullmatch(tool) and approvals_of(user, organism).filter(tool=tool).delete()[0]):
        raise NotFound
