"""The cases on LangGraph: hand-wired graphs, a connection pool, `DeltaChannel` and synchronous checkpoints."""

import asyncio
import sys
from typing import Annotated, Any, TypedDict
from uuid import uuid4

from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from openai import DefaultAioHttpClient
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from benchmarks.cases import CHILD_PROMPT, ROOT_PROMPT
from benchmarks.peers import serve


def extend(messages: list[Any], writes: list[list[Any]]) -> list[Any]:
    return [*messages, *(message for write in writes for message in write)]


class State(TypedDict):
    messages: Annotated[list[Any], DeltaChannel(extend)]


def agent(chat: ChatOpenAI, system: str, tool: Any, saver: AsyncPostgresSaver) -> Any:
    model = chat.bind_tools([tool])

    async def think(state: State) -> State:
        return {"messages": [await model.ainvoke([SystemMessage(system), *state["messages"]])]}

    async def act(state: State) -> State:
        calls = state["messages"][-1].tool_calls
        results = await asyncio.gather(*(tool(**call["args"]) for call in calls))
        pairs = zip(calls, results, strict=True)
        return {"messages": [ToolMessage(result, tool_call_id=call["id"]) for call, result in pairs]}

    async def choose(state: State) -> str:
        return "act" if state["messages"][-1].tool_calls else END

    graph = StateGraph(State).add_node(think).add_node(act)
    graph.add_edge(START, "think").add_edge("act", "think").add_conditional_edges("think", choose)
    compiled = graph.compile(checkpointer=saver)

    async def answer(task: str) -> str:
        config = {"configurable": {"thread_id": uuid4().hex}, "recursion_limit": 10_000}
        state = await compiled.ainvoke({"messages": [HumanMessage(task)]}, config, durability="sync")
        return state["messages"][-1].content

    return answer


async def main(model_url: str, database_url: str) -> None:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(database_url, min_size=16, kwargs=options, timeout=600, open=False) as pool:
        saver = AsyncPostgresSaver(pool)
        await saver.setup()
        chat = ChatOpenAI(model="scripted", base_url=model_url, api_key="x", http_async_client=DefaultAioHttpClient())

        async def artifact_put(slug: str, content: str) -> str:
            """Store a note."""
            return f"Stored as {slug}."  # the checkpoint of the call already holds it

        child = agent(chat, CHILD_PROMPT, artifact_put, saver)

        async def spawn(phenotype: str, task: str) -> str:
            """Hand a task to a child."""
            return await child(task)

        await serve(agent(chat, ROOT_PROMPT, spawn, saver))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
