"""The asyncio client: every call of `stg_client.Client` and its memories, awaited."""

from stg_client.aio._bridge import Stream
from stg_client.aio._facade import AsyncClient, AsyncMemory

__all__ = ["AsyncClient", "AsyncMemory", "Stream"]
