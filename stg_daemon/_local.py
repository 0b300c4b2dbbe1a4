"""Lets `stg config` and `stg doctor` call the daemon of their own home."""

import socket
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.message import Message

from stg_api import METHODS, wire

Response = TypeVar("Response", bound=Message)

_TIMEOUT_S = 600.0  # Enough to load and check the largest agent.


def is_running(home: Path) -> bool:
    with wire.short_path(wire.socket_path(home)) as path, socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(str(path))
        except (FileNotFoundError, ConnectionRefusedError):
            return False
    return True


def call(
    home: Path, request: Message, response: type[Response], agent: str = wire.DEFAULT_AGENT
) -> Response:
    import grpc  # Slow to import, and often no daemon runs.

    headers = ((wire.AGENT_HEADER, wire.encode_agent(agent)),)
    with wire.socket_address(wire.socket_path(home)) as at, grpc.insecure_channel(at) as channel:
        stub: Any = channel.unary_unary(METHODS[type(request)].path)
        try:
            reply = stub(request.SerializeToString(), timeout=_TIMEOUT_S, metadata=headers)
        except grpc.RpcError as failure:
            raise wire.from_status(wire.status_of(failure)) from None
    return response.FromString(reply)
