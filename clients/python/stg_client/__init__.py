"""The Python client of stg-daemon."""

from typing import TYPE_CHECKING

from stg_api import StgError, StlError
from stg_client._agent import RemoteMemory
from stg_client._client import Client
from stg_client._merging import own_id

if TYPE_CHECKING:
    from stg_client.aio import AsyncClient, AsyncMemory
else:

    def __getattr__(name: str) -> type:
        if name not in ("AsyncClient", "AsyncMemory"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from stg_client import aio  # Only now, so that a command starts sooner.

        return getattr(aio, name)


__all__ = ["AsyncClient", "AsyncMemory", "Client", "RemoteMemory", "StgError", "StlError", "own_id"]
