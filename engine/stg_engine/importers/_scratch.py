"""The memory that a reader fills."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from google.protobuf.message import Message

from stg_api import DamagedStoreError, InvalidArgumentError, StlError, v1
from stg_engine._native import Core

Response = TypeVar("Response", bound=Message)

MAX_NAME_CHARS = 256
MAX_ITEMS = 2_000_000
MAX_ITEM_BYTES = 512 << 20  # In all. A heading or a name is repeated in each item under it.


class Scratch:
    """Collects items, and what the report should say about the file."""

    def __init__(self, now: float) -> None:
        self.core = Core("scratch")
        self.now = now
        self.left_out: Counter[str] = Counter()
        self.changed: Counter[str] = Counter()
        """How often each change was made to fit something in."""
        self.notes: list[str] = []
        self.ids: list[str] = []
        """Of the items written so far, in order."""
        self._request = v1.WriteRequest()
        self._places: list[str] = []
        self._bytes = 0

    def add(self, item: v1.WriteItem, place: str) -> int:
        """Queues an item, and returns its index in `ids`. An error about it names the place."""
        self._bytes += item.ByteSize()
        if len(self.ids) + len(self._places) == MAX_ITEMS or self._bytes > MAX_ITEM_BYTES:
            raise InvalidArgumentError(
                f"{place:.300}: this is past the limit of {MAX_ITEMS:,} items or "
                f"{MAX_ITEM_BYTES >> 20} MiB for one file: split it"
            )
        self._request.items.append(item)
        self._places.append(place)
        return len(self.ids) + len(self._places) - 1

    def write(self) -> None:
        """Writes what is queued as one call, in which undated facts stand side by side."""
        request, places = self._request, self._places
        self._request, self._places = v1.WriteRequest(), []
        try:
            self.ids += [each.id for each in self.call("Write", request, v1.WriteResponse).results]
        except InvalidArgumentError as error:
            blamed = re.fullmatch(r"(?:item (\d+): )?(.*)", str(error), re.DOTALL)
            assert blamed
            place = places[int(blamed[1] or 0)]
            raise InvalidArgumentError(f"{place:.300}: {blamed[2]}") from None

    def id_of(self, index: int) -> str:
        if index >= len(self.ids):
            self.write()
        return self.ids[index]

    def call(self, method: str, request: Message, response: type[Response]) -> Response:
        reply = self.core.call(method, request.SerializeToString(), self.now, True, False)
        return response.FromString(reply)


@contextmanager
def at(place: str) -> Iterator[None]:
    """Says where in a file an error is."""
    try:
        yield
    except StlError as error:
        raise StlError(f"{place:.300}: {error}", error.line) from None
    except (InvalidArgumentError, DamagedStoreError) as error:
        raise type(error)(f"{place:.300}: {error}") from None
