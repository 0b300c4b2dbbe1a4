"""The calls of the API, read from the service descriptors."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from stg_api import v1
from stg_api.v1 import admin_pb2, memory_pb2, options_pb2, skill_pb2

_FILES = (memory_pb2.DESCRIPTOR, admin_pb2.DESCRIPTOR, skill_pb2.DESCRIPTOR)


class Method(NamedTuple):
    """One call, with its `stg.v1.call` option."""

    service: str
    name: str
    handler: str
    """Its request's name less `Request`. Two services may share a `name`, but not this."""
    request: type[Message]
    response: type[Message]
    streams_requests: bool
    streams: bool
    right: v1.Right
    writes: bool
    slow: bool
    scope: v1.Scope

    @property
    def path(self) -> str:
        """The call's name on the wire."""
        return f"/{self.service}/{self.name}"


def _methods() -> Iterator[Method]:
    extension: Any = options_pb2.call
    for file in _FILES:
        for service in file.services_by_name.values():
            for method in service.methods:
                options = method.GetOptions().Extensions[extension]
                yield Method(
                    service=service.full_name,
                    name=method.name,
                    handler=method.input_type.name.removesuffix("Request"),
                    request=GetMessageClass(method.input_type),
                    response=GetMessageClass(method.output_type),
                    streams_requests=method.client_streaming,
                    streams=method.server_streaming,
                    right=options.right,
                    writes=options.writes,
                    slow=options.slow,
                    scope=options.scope,
                )


METHODS: dict[type[Message], Method] = {method.request: method for method in _methods()}
"""Every call, by the class of its request."""
