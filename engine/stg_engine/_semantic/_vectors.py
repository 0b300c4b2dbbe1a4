"""One agent's vectors. Keeping and erasing them needs no package of the extra."""

import hashlib
from collections.abc import Iterable, Iterator

from stg_engine._semantic._models import Model

_FLOAT_BYTES = 4
_DIGEST_BYTES = 8
_HEADER_BYTES = 2 * _DIGEST_BYTES
_ID_BYTES = 150  # A string, and its places in a list and a dict.


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=_DIGEST_BYTES).digest()


class Vectors:
    """Rows by memory id. A row is a digest of the model, one of the text, and the vector."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.unsaved: dict[str, bytes | None] = {}
        """The rows to put in the store, and those to delete."""
        self._places: dict[str, int] = {}
        self._rows = bytearray()
        self._width = 0

    def __contains__(self, id: str) -> bool:
        return id in self._places

    @property
    def resident_bytes(self) -> int:
        return len(self.ids) * (self._width + _ID_BYTES)

    def load(self, stored: Iterable[tuple[str, bytes]]) -> None:
        for id, row in stored:
            if not self.ids or self._fits(row, len(row)):
                self._append(id, row)
            else:  # Damaged. It is derived, so it is made again.
                self.unsaved[id] = None

    def rows(self) -> Iterator[tuple[str, bytes]]:
        return ((id, bytes(self._rows[self._span(at)])) for at, id in enumerate(self.ids))

    def are_from(self, model: Model) -> bool:
        width = _HEADER_BYTES + model.dimensions * _FLOAT_BYTES
        return not self.ids or self._fits(model.fingerprint, width)

    def has(self, id: str, text: str) -> bool:
        """Returns whether the memory has a vector, made from this text."""
        return id in self._places and self._rows.startswith(
            _digest(text), self._span(self._places[id]).start + _DIGEST_BYTES
        )

    def put(self, id: str, text: str, model: Model, vector: bytes) -> None:
        self.remove(id)
        row = self.unsaved[id] = model.fingerprint[:_DIGEST_BYTES] + _digest(text) + vector
        self._append(id, row)

    def remove(self, id: str) -> None:
        place = self._places.pop(id, None)
        if place is None:
            return
        self.unsaved[id] = None
        last = self.ids.pop()
        if last != id:
            self.ids[place], self._places[last] = last, place
            self._rows[self._span(place)] = self._rows[-self._width :]
        del self._rows[len(self.ids) * self._width :]

    def clear(self) -> None:
        self.unsaved.update(dict.fromkeys(self.ids))
        self.ids, self._places, self._rows = [], {}, bytearray()

    def nearest(
        self, vector: bytes, count: int, among: Iterable[str] | None = None
    ) -> list[tuple[str, float]]:
        """Returns the ids and cosines of the nearest, best first."""
        import numpy as np

        if not self.ids:
            return []
        places = None if among is None else [self._places[id] for id in among if id in self]
        rows = np.frombuffer(self._rows, "<f4").reshape(len(self.ids), -1)
        rows = rows[slice(None) if places is None else places, _HEADER_BYTES // _FLOAT_BYTES :]
        # Unlike `@`, this starts no threads, and a row's sum does not depend on its place.
        cosines = np.einsum("ij,j->i", rows, np.frombuffer(vector, "<f4"))
        del rows  # The buffer cannot grow while a traceback keeps a view of it.
        cosines = np.nan_to_num(cosines).clip(-1, 1)
        best = (
            np.argpartition(-cosines, count)[:count]
            if count < len(cosines)
            else np.arange(len(cosines))
        )
        best = best[np.argsort(-cosines[best])]
        found = best if places is None else np.array(places, int)[best]
        return list(
            zip(map(self.ids.__getitem__, found.tolist()), cosines[best].tolist(), strict=True)
        )

    def _fits(self, start: bytes, width: int) -> bool:
        return width == self._width and self._rows.startswith(start[:_DIGEST_BYTES])

    def _append(self, id: str, row: bytes) -> None:
        self._places[id], self._width = len(self.ids), len(row)
        self.ids.append(id)
        self._rows += row

    def _span(self, place: int) -> slice:
        return slice(place * self._width, (place + 1) * self._width)
