"""One call of `ask`: whom it acts as, which organism and model it uses, and the runner that it brings."""

import asyncio
import json
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from channels.db import database_sync_to_async

from accounts.actions import first_admin
from accounts.errors import Conflict, Invalid, NotFound, Refusal
from accounts.models import User
from accounts.offers import offers_for
from accounts.operator import KEY_VARIABLES, operator_model, operator_provider
from cells.runner import running
from cells.snapshot import snapshot
from organisms import actions
from organisms.access import Need, organism_for, prompt_for
from organisms.actions.checks import checked_text
from organisms.consent.access import open_requests
from organisms.consent.actions import answer_request, approve_tool
from organisms.consent.shapes import KINDS
from organisms.feed import follow
from organisms.models import Organism, Prompt, Status
from organisms.shapes import Json
from zygote_site.attachments import attach

NAME_LENGTH = 60
NO_MODEL = """There is no model to use. Do one of these, and ask again:
  - Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or GROQ_API_KEY, in the environment or in .env.
  - Start Ollama (https://ollama.com) and pull a model that can use tools: ollama pull qwen3
  - Run `zygote serve`, and add a provider and a model in the web app."""


@dataclass
class Wish:
    """The arguments of `ask`."""

    text: str
    model: str
    limits: Mapping[str, float | None]
    root: str | None
    params: Mapping[str, Any] | None
    files: Sequence[Path]
    approve: Sequence[str]
    organism: str | None


@dataclass
class Errand:
    user: User
    organism: Organism
    begin: Callable[[], Prompt]
    seq: int = 0
    cells: list[Json] = field(default_factory=list)
    requests: dict[str, Json] = field(default_factory=dict)
    """The prompt's open questions and approvals, by id."""
    prompt: Prompt = field(init=False)

    @classmethod
    def new(cls, wish: Wish, say: Callable[[str], object]) -> Self:
        user, text = first_admin(), checked_text("text", wish.text)
        existing = _continued(user, wish.organism, wish.root) if wish.organism else None
        model, note = model_for(user, wish.model, existing)
        if note:
            say(note)
        name = textwrap.shorten(text[:1000], NAME_LENGTH, placeholder="...").removeprefix("...") or text[:NAME_LENGTH]
        organism = existing or actions.create_organism(user, name, wish.root or "stem", wish.model)

        @contextmanager
        def leaving_nothing_behind() -> Iterator[None]:
            try:
                yield
            except Refusal as fault:
                if not existing:
                    actions.decompose(user, organism)
                raise Conflict(NO_MODEL, code=fault.code) if fault.code == "no_model" and not model else fault from None

        with leaving_nothing_behind():
            for tool in wish.approve:
                approve_tool(user, organism, tool)
            attach(user, organism, wish.files, say)

        @leaving_nothing_behind()
        def begin() -> Prompt:
            return actions.send_prompt(user, organism, text, model, wish.params, "", **wish.limits)

        return cls(user, organism, begin)._from_now()

    @classmethod
    def resumed(cls, prompt_id: str) -> Self:
        user = first_admin()
        try:
            prompt = prompt_for(user, prompt_id, Need.PROMPT)
        except NotFound:
            raise Invalid.field("prompt", f"The first admin has no prompt with the id {prompt_id}.") from None

        def begin() -> Prompt:
            actions.resume_prompt(user, prompt)
            return prompt

        errand = cls(user, prompt.organism, begin)._from_now()
        errand.requests = {request.id: dict(request) for request in open_requests(prompt)}
        return errand

    def _from_now(self) -> Self:
        state = snapshot(self.organism)
        self.seq, self.cells = state["seq"], state["cells"]
        return self

    async def run(self, tell: Callable[[list[Json]], None], cancel: asyncio.Event) -> Json:
        async def cancel_when_told() -> None:
            await cancel.wait()
            await database_sync_to_async(actions.cancel_prompt)(self.user, self.prompt)

        # The lease comes first, so that a server beside us, which may lack our keys, does not take the prompt.
        async with running(only=self.organism.pk), follow(self.organism.pk, self.seq) as feed:
            self.prompt = await database_sync_to_async(self.begin)()
            canceller = asyncio.create_task(cancel_when_told())
            tell([])  # A resumed prompt may have requests already.
            async for frame in feed:
                if events := json.loads(frame).get("events"):
                    ended = self._hear(events, cancel.is_set())
                    tell(events)
                    if ended:
                        break
            self.requests.clear()
            canceller.cancel()
        return await database_sync_to_async(self._outcome)()

    def _hear(self, events: list[Json], cancelling: bool) -> bool:
        """Notes the prompt's requests, and says whether it has got as far as it can."""
        ended = False
        for event in events:
            kind, data = event["type"], event["data"]
            if event["prompt"] != str(self.prompt.pk):
                continue
            if kind == "request_opened":
                self.requests[data["id"]] = data | {"cell": event["cell"]}
            elif kind == "request_closed":
                self.requests.pop(data["id"], None)
            elif kind in ("prompt_finished", "prompt_resumed"):
                ended = kind == "prompt_finished"
            elif kind == "prompt_paused":
                ended = not cancelling and data["reason"] not in KINDS
        return ended

    async def answer(self, request: Json, answer: Json) -> None:
        with suppress(NotFound):  # answered elsewhere meanwhile
            await database_sync_to_async(answer_request)(self.user, self.prompt, request["id"], **answer)
        always = answer.get("decision") == "always"
        for other in list(self.requests.values()):
            if other is request or (always and other["tool"] == request["tool"]):
                del self.requests[other["id"]]

    def _outcome(self) -> Json:
        try:
            return actions.prompt_json(prompt_for(self.user, self.prompt.pk))
        except NotFound:
            raise Conflict("The organism was decomposed before it answered.") from None


def _continued(user: User, organism_id: str, root: str | None) -> Organism:
    try:
        organism = organism_for(user, organism_id, Need.PROMPT)
    except NotFound:
        raise Invalid.field("organism", f"The first admin has no organism with the id {organism_id}.") from None
    if root not in (None, organism.root):
        raise Invalid.field("root", f"This organism's root is {organism.root}. Only a new one can have another.")
    if paused := organism.prompts.filter(status=Status.PAUSED).first():
        raise Conflict(
            "A new prompt would wait behind one that is paused. Cancel that one in the web app, "
            f"or go on with it: zygote ask --resume {paused.pk}"
        )
    return organism


def model_for(user: User, named: str, organism: Organism | None) -> tuple[str, str]:
    """The model that the prompt names, if any, and what to tell the user about it."""
    offers = offers_for([user.pk])[user.pk]
    if named and not offers.get(named) and (variable := KEY_VARIABLES.get(named.partition(":")[0])):
        raise Invalid.field("model", f"For {named}, give kind:id, and set {variable} in the environment or in .env.")
    if named or offers.default or (organism and organism.model and offers.get(organism.model)):
        return named, ""
    if not (found := operator_model()):
        return "", ""
    provider = operator_provider(found.partition(":")[0])
    source = provider and (provider.variable if provider.api_key else provider.base_url)
    return found, f"Using {found}, from {source}. Choose another with --model."
