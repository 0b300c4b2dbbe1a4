"""`stg ui`: a page for looking into one agent's memory and correcting it."""

from stg_client.dashboard._server import serve

__all__ = ["serve"]
