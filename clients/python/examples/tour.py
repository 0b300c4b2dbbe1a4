"""Remembers, recalls, streams a propagation and watches. It needs a running daemon: `stg serve`."""

import asyncio

from stg_client import AsyncClient

NOTES = ["Ada moved to Lisbon in March", "Lisbon is known for its yellow trams"]
QUESTION = "Where did Ada move?"


async def main() -> None:
    async with AsyncClient() as client:
        memory = client.agent()
        async with memory.watch() as changes:
            for note in NOTES:
                await memory.remember(note, thread="tour")

            for found in (await memory.recall(QUESTION)).memories:
                print("recalled:", found.text)

            async for step in memory.propagate_stream(QUESTION):
                print("propagation:", step.WhichOneof("event"))

            for _ in NOTES:
                print("watched:", (await anext(changes)).change.items[0].memory.text)


asyncio.run(main())
