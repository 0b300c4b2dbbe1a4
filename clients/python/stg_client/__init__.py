"""The Python client of stg-daemon."""

from stg_api import StgError, StlError
from stg_client._agent import RemoteMemory
from stg_client._client import Client

__all__ = ["Client", "RemoteMemory", "StgError", "StlError"]
