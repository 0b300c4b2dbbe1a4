"""`stg-server`: one agent's memory as a read-only JSON API."""

from stg_client.http._command import main

__all__ = ["main"]
