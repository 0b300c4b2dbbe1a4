"""Runs the dashboard until it is interrupted."""

import asyncio
import socket
from contextlib import suppress

import uvicorn

from stg_client.aio import AsyncClient
from stg_client.dashboard._app import make_app


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # An open page watches for ever, and uvicorn would wait for it.
        for connection in list(self.server_state.connections):
            connection.transport.close()
        await super().shutdown(sockets)


def serve(listener: socket.socket, address: str | None, agent: str, code: str) -> None:
    """Serves an agent's memory to the browser that first brings `code`."""

    async def run() -> None:
        # Never admin: the page shows text from anywhere, and must not decide what a skill runs.
        async with AsyncClient(address, rights=["read", "write"]) as client:
            app = make_app(client.agent(agent, missing_ok=True), code)
            config = uvicorn.Config(app, log_level="warning", ws="none", lifespan="off")
            await _Server(config).serve([listener])

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
