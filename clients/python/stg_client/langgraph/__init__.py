"""A LangGraph store that keeps its items in an agent's memory, and searches them by recall."""

from stg_client._extras import needing_extra

with needing_extra("langgraph", __name__):
    from stg_client.langgraph._store import StgStore

__all__ = ["StgStore"]
