"""The MCP server behind `stg mcp`."""

from stg_client.mcp._server import make_server

__all__ = ["make_server"]
