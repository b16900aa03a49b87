"""The course of the work: plan, a wave of gatherers, a wave of synthesisers, one answer."""

import asyncio

from accounts.errors import Refusal
from cells.life import digest
from cells.life.thinking import line_to
from cells.scripts.genesis.agents import Agent, toolbox
from cells.scripts.genesis.roles import Role, Roster
from cells.scripts.natives import native
from cells.scripts.script import Script
from organisms.log import Json
from organisms.text import preview

FORMATS = {
    "structured": "Give the answer in a sentence or two, then the key findings as a list, then the open questions.",
    "report": "Write a report in prose: a summary, a section with a heading for each theme, and a conclusion.",
    "action_plan": "Write an action plan: the goal, then numbered steps, each with its outcome, then the risks.",
}
CHARACTERS_A_TOKEN = 2
"""So that outputs fill at most about half of a context."""
MOST_INPUT = 400_000


@native("genesis")
async def genesis(script: Script) -> None:
    script.emit(await Genesis(script).answer())


class Genesis:
    def __init__(self, script: Script) -> None:
        self.script, self.roster = script, Roster(script)
        context = script.params.get("context", "").strip()
        self.task = f"The task: {script.text}" + (f"\n\nContext: {context}" if context else "")
        self.outputs: dict[str, str] = {}
        self.missing: dict[str, str] = {}
        self.setting: Json = {}

    async def answer(self) -> str:
        script = self.script
        self.setting = await script.once("setting", self._setting)
        script.progress(0, "Planning the team")
        await self.roster.recall()
        gatherers, synthesisers = await self._plan()
        ahead = [agent.write() for agent in synthesisers if not agent.code]
        await asyncio.gather(self._wave(gatherers, {}), *ahead)
        if not self.outputs:
            return self._with_gaps("No agent finished its work, so there is no answer.")
        await self._wave(synthesisers, self._shortened(script.params["agent_tokens"] // 4))
        script.progress(90, "Writing the answer")
        outputs = _joined(self._shortened(self.setting["context"]))
        prompt = f"{self.task}\n\n{outputs}\n\n{FORMATS[script.params['format']]}"
        try:
            text = (await script.think(prompt, phenotype="genesis_writer")).strip()
        except Refusal as refusal:
            text, self.missing["The final answer"] = "", refusal.detail
        script.progress(100, "Done")
        return self._with_gaps(text or _joined(self.outputs))

    async def _setting(self) -> Json:
        line = await line_to(self.script.cell, self.script.cell.blueprint.model)
        return {"context": line.offer.context_window, "tools": toolbox(self.script)}

    async def _plan(self) -> tuple[list[Agent], list[Agent]]:
        try:
            plan = await self.roster.plan(self.task)
        except Refusal as refusal:
            self.missing["The plan"] = f"One agent had to take the whole task. {refusal.detail}"
            alone = self.roster.add("generalist", "Gatherer: Works out a whole task by itself.", "Do all of the task.")
            plan = {"gatherers": [alone], "synthesisers": []}
        names = {wave: [role.name for role in roles] for wave, roles in plan.items()}
        self.script.record("plan", "genesis_plan", names)
        return self._agents(plan["gatherers"]), self._agents(plan["synthesisers"])

    def _agents(self, roles: list[Role]) -> list[Agent]:
        return [Agent(self.script, role, self.setting["tools"]) for role in roles]

    async def _wave(self, agents: list[Agent], inputs: dict[str, str]) -> None:
        """The sub-agents that it asks for are part of it."""
        while agents:
            self._report()
            await asyncio.gather(*(self._work(agent, inputs) for agent in agents))
            agents = self._agents(self._hear_requests())

    async def _work(self, agent: Agent, inputs: dict[str, str]) -> None:
        role = agent.role
        try:
            self.outputs[role.name] = await agent.work(self.task, inputs)
        except Refusal as refusal:
            last_line = refusal.detail.partition("\n\n")[0].strip().rpartition("\n")[2]
            self.missing[f"{role.name} ({preview(role.brief, 120)})"] = last_line
        if self.outputs:
            self.script.draft(self._with_gaps(_joined(self.outputs)))
        self._report()

    def _report(self) -> None:
        done, planned = len(self.outputs) + len(self.missing), len(self.roster.roles)
        self.script.progress(10 + 80 * min(done / planned, 1), f"{min(done, planned)} of {planned} agents done")

    def _hear_requests(self) -> list[Role]:
        granted = []
        for sender, text in self.script.messages():
            if sender is None:
                self.task += f"\n\nThe user adds: {text}"
            elif asker := self.roster.roles.get(sender):
                objection = self.roster.objection(asker, text)
                verdict = {"agent": sender, "text": preview(text, 300), "granted": not objection, "why": objection}
                self.script.record(f"request {sender} {objection} {text}", "genesis_request", verdict)
                granted += [] if objection else [self.roster.grant(asker, text)]
        return granted

    def _shortened(self, tokens: int) -> dict[str, str]:
        """In the order of the plan, whichever finished first."""
        room = min(min(tokens, self.setting["context"]) * CHARACTERS_A_TOKEN, MOST_INPUT)
        outputs = {name: self.outputs[name] for name in self.roster.roles if name in self.outputs}
        if sum(map(len, outputs.values())) <= room:
            return outputs
        return {name: digest.cut([text], room // len(outputs)) for name, text in outputs.items()}

    def _with_gaps(self, text: str) -> str:
        gaps = [f"- {what}: {preview(' '.join(why.split()), 300)}" for what, why in sorted(self.missing.items())]
        return "\n".join([text, "", "## Missing", "", *gaps]) if gaps else text


def _joined(outputs: dict[str, str]) -> str:
    return "\n\n".join(f"## {name}\n\n{text}" for name, text in outputs.items())
