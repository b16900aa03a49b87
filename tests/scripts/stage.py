"""An organism of scripts. `think` gets `stage.thought(request)`, which by default repeats the prompt in capitals."""

from textwrap import dedent

from tests.runtime.play import ROLE, Play, echo
from tests.support.processes import wait_for
from tests.support.scripted import call, calls


class Stage(Play):
    def __init__(self, product, model):
        user = product.user(admin=True)
        user.use(model, input_price=3, output_price=15, max_concurrency=200)
        super().__init__(user, model)
        self.thought = lambda request: request.task.upper()
        self.thoughts = []

    def _answer(self, request):
        if ROLE.search(request.system) and request.tools:
            return super()._answer(request)
        self.thoughts.append(request.task)
        return self.thought(request)

    def script(self, code, name="lead", **fields):
        self.user.create("phenotypes/", name=name, kind="script", description="Runs.", code=dedent(code), **fields)

    def coder(self, *snippets, tools=()):
        """A mind that runs the snippets in one turn, and answers with their results."""
        turn = calls(*(call("run_python", code=dedent(code)) for code in snippets))
        self.lead(turn, echo, tools=["run_python", *tools])

    def results(self):
        self.answer()
        return [result.partition("\n\n[You are")[0] for result in self.requests["lead"][-1].results]

    def steps(self, cell=1, tool=None):
        steps = [entry for entry in self.transcript(cell) if entry["role"] == "step"]
        return [step for step in steps if tool in (None, step["data"].get("tool"))]

    def open_requests(self, prompt):
        return wait_for(lambda: self.user.list(f"prompts/{prompt['id']}/requests/"), "a request")
