"""The cases on AutoGen, which stores nothing."""

import asyncio
import sys
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_core.tools import FunctionTool
from autogen_ext.models.openai import OpenAIChatCompletionClient
from openai import DefaultAioHttpClient

from benchmarks.cases import CHILD_PROMPT, ROOT_PROMPT
from benchmarks.peers import serve

ABLE = {"vision": False, "function_calling": True, "json_output": True, "family": "unknown", "structured_output": True}


def agent(client: OpenAIChatCompletionClient, system: str, function: Any) -> Any:
    tools = [FunctionTool(function, function.__doc__)]

    async def answer(task: str) -> str:
        assistant = AssistantAgent("agent", client, tools=tools, system_message=system, max_tool_iterations=10_000)
        return (await assistant.run(task=task)).messages[-1].content

    return answer


async def main(model_url: str) -> None:
    client = OpenAIChatCompletionClient(
        model="scripted", base_url=model_url, api_key="x", model_info=ABLE, http_client=DefaultAioHttpClient()
    )

    async def artifact_put(slug: str, content: str) -> str:
        """Store a note."""
        return f"Stored as {slug}."

    child = agent(client, CHILD_PROMPT, artifact_put)

    async def spawn(phenotype: str, task: str) -> str:
        """Hand a task to a child."""
        return await child(task)

    await serve(agent(client, ROOT_PROMPT, spawn))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
