"""A ring of plain nodes on LangGraph, with a synchronous checkpoint after each step."""

import asyncio
import sys
from typing import TypedDict
from uuid import uuid4

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from benchmarks.peers import serve


class State(TypedDict):
    left: int


async def count_down(state: State) -> State:
    return {"left": state["left"] - 1}


async def go_round(state: State) -> str:
    return "n0" if state["left"] > 0 else END


async def main(database_url: str, size: str) -> None:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(database_url, min_size=16, kwargs=options, timeout=600, open=False) as pool:
        saver = AsyncPostgresSaver(pool)
        await saver.setup()
        graph = StateGraph(State).add_sequence([(f"n{number}", count_down) for number in range(int(size))])
        graph.add_edge(START, "n0").add_conditional_edges(f"n{int(size) - 1}", go_round)
        ring = graph.compile(checkpointer=saver)

        async def answer(hops: str) -> str:
            config = {"configurable": {"thread_id": uuid4().hex}, "recursion_limit": 10**6}
            return str((await ring.ainvoke({"left": int(hops)}, config, durability="sync"))["left"])

        await serve(answer)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
