"""One agent: its code is written, checked and run, and mended once if either goes wrong."""

import re

from accounts.errors import Refusal
from cells.life.closing import CUT_OFF
from cells.scripts.checks import SCRIPT_NAMES, check_code
from cells.scripts.genesis.roles import Role
from cells.scripts.script import Script
from cells.tools.base import TOOLS
from cells.tools.growth import invent
from genome.schema import Blueprint, parse_blueprint

FENCED = re.compile(r"```(?:python3?|py)?[ \t]*\r?\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
OWN_TOOLS = ("send_message", "artifact_put", "artifact_get", "artifact_list")
MENDABLE = ("bad_code", "error", "empty")
"""Not a limit, a cancellation or a quarantine: other code would fare no better."""


def toolbox(script: Script) -> dict[str, list[str]]:
    """By profile, the tools that agents are offered."""
    organism, switched_on = script.cell.organism, script.cell.run.settings.tool_profiles
    wanted = ["web_research", *["knowledge"] * organism.has_uploads]
    profiles = {name: organism.profiles.get(name, ()) for name in wanted if name in switched_on}
    return {name: [tool for tool in tools if tool in TOOLS] for name, tools in profiles.items()}


class Agent:
    def __init__(self, script: Script, role: Role, tools: dict[str, list[str]]) -> None:
        self.script, self.role, self.tools = script, role, tools
        self.code = role.proven.code if role.proven else ""
        self.failure: Refusal | None = None

    async def write(self, fault: str = "") -> None:
        """The coder never sees the task, so the code fits others and gives nothing of this one away."""
        prompt = [f"Write the agent {self.role.name}. {self.role.description}"]
        if tools := [TOOLS[name] for names in self.tools.values() for name in names]:
            prompt.append("It may also await these, which give a string or raise RuntimeError:")
            prompt += [f"- {t.name}({', '.join(t.spec.parameters['required'])}): {t.description}" for t in tools]
        if fault:
            failed = f"This code failed:\n```python\n{self.code}\n```\n" if self.code else ""
            prompt.append(f"{failed}{fault}\nWrite all of it again, mended.")
        prompt.append("Keep as close to the example as the role allows.")
        try:
            answer = await self.script.think("\n\n".join(prompt), phenotype="genesis_coder")
        except Refusal as refusal:
            self.failure = refusal
        else:
            if answer.endswith(CUT_OFF) and answer.count("```") < 2:
                self.code, self.failure = "", Refusal("The code was too long, and was cut off.", code="bad_code")
                return
            self.code = (fenced[1] if (fenced := FENCED.search(answer)) else answer).strip("\n")

    async def work(self, task: str, inputs: dict[str, str]) -> str:
        """Its output. Raises a `Refusal` that says why there is none."""
        if not (self.code or self.failure):
            await self.write()
        try:
            return await self._attempt(task, inputs, "first")
        except Refusal as refusal:
            if refusal.code not in MENDABLE and refusal is not self.failure:
                raise
            self.script.record(f"mend {self.role.name}", "genesis_mend", self._about(detail=refusal.detail[:1000]))
            self.failure, self.role.proven = None, None
            await self.write(refusal.detail if refusal.code in MENDABLE else "")
        return await self._attempt(task, inputs, "second")

    async def _attempt(self, task: str, inputs: dict[str, str], attempt: str) -> str:
        if self.failure:
            raise self.failure
        script, name, blueprint = self.script, self.role.name, self._blueprint()

        async def add() -> str:
            invent(script.cell, blueprint, revived=self.role.proven is not None)
            return name

        await script.once(f"{attempt} {name}", add)
        if inputs:
            script.record(f"{attempt} inputs {name}", "genesis_inputs", self._about(sources=list(inputs)))
        text = f"Your brief: {self.role.brief}\n\n{task}"
        if output := (await script.call("spawn", phenotype=name, task=text, params={"inputs": inputs})).strip():
            return output
        raise Refusal("It ran to its end, but emitted nothing.", code="empty")

    def _blueprint(self) -> Blueprint:
        params, role = self.script.params, self.role
        caps = {"max_tokens": params["agent_tokens"], "max_seconds": params["agent_seconds"]}
        if role.proven:
            return role.proven.model_copy(update=caps)
        offered = [name for names in self.tools.values() for name in names]
        check_code(self.code, SCRIPT_NAMES, ["think", "sleep", *OWN_TOOLS, *offered])
        if "emit" not in self.code:
            raise Refusal("The code never calls emit(result).", code="bad_code")
        profiles = [profile for profile, names in self.tools.items() if any(name in self.code for name in names)]
        fields = {"name": role.name, "description": role.description, "kind": "script", "code": self.code}
        return parse_blueprint(fields | caps | {"tool_profiles": profiles})

    def _about(self, **more: object) -> dict[str, object]:
        return {"agent": self.role.name, **more}
