"""Keeps an agent's vectors in step with its memories.

A write never runs a model. Its commit deletes the vectors that it outdates and notes which are
missing, and they are made later. So a vector, resident or stored, is always that of a present text.
"""

import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from stg_api import v1
from stg_engine._native import Core
from stg_engine._semantic import _texts
from stg_engine._semantic._models import Model, Models
from stg_engine._semantic._vectors import Vectors

_BATCH_TEXTS = 8  # Other agents' questions wait for the model while it works on these.
_WIDENING = 4
_MAX_FILTER_IDS = 100_000  # The core's limit.


@dataclass(slots=True)
class Batch:
    """Some memories that lack a vector. `run` is safe in any thread while the agent is in use."""

    models: Models
    model_name: str
    texts: dict[str, str]
    model: Model = field(init=False)
    vectors: list[bytes] = field(init=False)

    def run(self) -> None:
        self.model = self.models.get(self.model_name, reranks=False)
        self.vectors = self.model.embed(list(self.texts.values()), False)


class Index:
    def __init__(self, core: Core, models: Models) -> None:
        self.vectors = Vectors()
        self.model_name = ""
        self._core = core
        self._models = models
        self._missing: dict[str, None] | None = None  # In order of writing, once that is known.

    @property
    def is_behind(self) -> bool:
        """Whether a memory may lack its vector."""
        return bool(self.model_name) and self._missing != {}

    def reset(self, model_name: str) -> None:
        """Drops all vectors."""
        self.vectors.clear()
        self.model_name, self._missing = model_name, None

    def follow(self, entry: bytes, now: float) -> None:
        """Takes in an entry of the change log."""
        if self._missing is None and not self.vectors.ids:
            return
        for item in _texts.changed(self._core, entry, now):
            text = _texts.text_of(item.memory)
            if not self.vectors.has(item.id, text):
                self.vectors.remove(item.id)
                if text and self._missing is not None:
                    self._missing[item.id] = None

    def next_batch(self, now: float) -> Batch | None:
        """Returns the newest memories that lack a vector, if there are any."""
        if self._missing is None:
            self._missing = self._find_missing(now) if self.model_name else None
        while self._missing:
            ids = list(itertools.islice(reversed(self._missing), _BATCH_TEXTS))
            texts = self._read(ids, now)
            for id in set(ids).difference(texts):
                del self._missing[id]
            if texts:
                return Batch(self._models, self.model_name, texts)
        return None

    def accept(self, batch: Batch, now: float) -> None:
        """Keeps a batch's vectors, but for those whose memory or model has changed since."""
        if batch.model_name != self.model_name:
            return
        self._adopt(batch.model)
        present = self._read(batch.texts, now)
        for (id, text), vector in zip(batch.texts.items(), batch.vectors, strict=True):
            if present.get(id) == text:
                self.vectors.put(id, text, batch.model, vector)
                if self._missing:
                    self._missing.pop(id, None)

    def catch_up(self, now: float) -> Model:
        """Makes missing vectors for as long as a question may wait. Returns their model."""
        model = self._models.get(self.model_name, reranks=False)
        self._adopt(model)
        deadline = time.monotonic() + self._models.catch_up_s
        while (batch := self.next_batch(now)) and time.monotonic() < deadline:
            batch.run()
            self.accept(batch, now)
            model = batch.model
        return model

    def nearest(
        self, vector: bytes, count: int, asked: v1.RecallRequest, now: float
    ) -> list[tuple[str, float]]:
        """Returns the ids and cosines of the nearest that pass a request's filter and `as_of`."""
        if not (asked.filter.ByteSize() or asked.HasField("as_of")):
            return self.vectors.nearest(vector, count)

        def listing() -> v1.ListMemoriesRequest:
            as_of = asked.as_of if asked.HasField("as_of") else None
            return v1.ListMemoriesRequest(filter=asked.filter, as_of=as_of, page_size=1)

        def passing(request: v1.ListMemoriesRequest) -> list[str]:
            return [memory.id for memory in _texts.memories(self._core, request, now)]

        # Reading a memory costs far more than its cosine, so a wide filter is asked only about
        # the nearest, and a narrow one for all that it passes.
        total = _texts.first_page(self._core, listing(), now).total_size
        depth = 2 * count
        while depth < total and not asked.filter.ids:
            request = listing()
            request.filter.ids.extend(id for id, _ in self.vectors.nearest(vector, depth))
            if not 0 < len(request.filter.ids) <= _MAX_FILTER_IDS:
                break
            if len(ids := passing(request)) >= count:
                return self.vectors.nearest(vector, count, ids)
            depth *= _WIDENING
        return self.vectors.nearest(vector, count, passing(listing()))

    def _adopt(self, model: Model) -> None:
        if not self.vectors.are_from(model):  # The name now leads to other weights.
            self.reset(self.model_name)

    def _find_missing(self, now: float) -> dict[str, None]:
        request = v1.ListMemoriesRequest(filter=v1.Filter(kinds=_texts.READABLE_KINDS), page_size=1)
        if _texts.first_page(self._core, request, now).total_size == len(self.vectors.ids):
            return {}
        ids = (memory.id for memory in _texts.memories(self._core, request, now))
        return {id: None for id in ids if id not in self.vectors}

    def _read(self, ids: Iterable[str], now: float) -> dict[str, str]:
        request = v1.ListMemoriesRequest(filter=v1.Filter(ids=ids))
        texts = {it.id: _texts.text_of(it) for it in _texts.memories(self._core, request, now)}
        return {id: text for id, text in texts.items() if text}
