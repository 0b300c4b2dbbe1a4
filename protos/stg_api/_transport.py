"""What the facade needs from whoever carries its requests."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TypeVar

from google.protobuf.message import Message

Response = TypeVar("Response", bound=Message)


class Transport(ABC):
    """Carries requests to one agent's memory. A request's class says which call it is."""

    @abstractmethod
    def call(self, request: Message, response: type[Response]) -> Response:
        """Makes any unary call of the API."""

    @abstractmethod
    def stream(self, request: Message, response: type[Response]) -> Iterator[Response]:
        """Makes any call of the API that streams its responses."""
