from tests.runtime.play import Play
from tests.support.processes import wait_for
from tests.support.scripted import calls, reply


class Cast(Play):
    """A root that makes the calls that each prompt is given for it."""

    def holding(self, *tools, on=None, **fields):
        self.mind("lead", self._take_turn, tools=list(tools), **fields)
        self.settings |= {"cost_per_tool_call": 0} | ({} if on is None else {"tool_profiles": on})
        self.organism = self.user.create("organisms/", name="x", root="lead", settings=self.settings)
        return self

    def _take_turn(self, request):
        made, self.planned = self.planned, None
        return calls(*made) if made else reply("Done.")

    def start(self, *made, text="Begin the work."):
        self.planned, self.count, self.model.script = made, len(made), self._answer
        self.prompt = self.send(text)

    def results(self):
        """In the order of the calls."""
        self.until(self.prompt, "done")
        messages = self.requests["lead"][-1].messages
        made = [one["id"] for message in messages for one in message.get("tool_calls") or ()][-self.count :]
        told = {message.get("tool_call_id"): message["content"] for message in messages}
        return [told[id].partition("\n\n[You are cell")[0] for id in made]

    def make(self, *made, **options):
        self.start(*made, **options)
        prompt = self.user.finish(self.prompt)
        assert prompt["status"] == "done", self.user.list(f"prompts/{prompt['id']}/requests/") or prompt
        return self.results() if made else []

    def approvals(self, count=1):
        path = f"prompts/{self.prompt['id']}/requests/"
        return wait_for(lambda: len(found := self.user.list(path)) == count and found, f"{count} open requests")

    def decide(self, request, decision, text=""):
        self.act(f"prompts/{self.prompt['id']}/requests/{request['id']}/", decision=decision, text=text)

    def upload(self, text):
        path = self.path + "documents/"
        assert self.user.http.post(path, files={"file": ("notes.txt", text.encode())}).is_success
        wait_for(lambda: self.user.list(path)[0]["status"] == "ready", "the upload to be read")

    @property
    def tools(self):
        return [name for name in self.requests["lead"][-1].tools if "__" in name]

    def health(self):
        return {each["server"]: each for each in self.user.list(self.path + "servers/")}
