"""Adds the cues of an agent's models to its questions."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from stg_api import FailedPreconditionError, InvalidArgumentError, v1
from stg_engine._handlers import HANDLERS, Caller, Reply
from stg_engine._native import Core
from stg_engine._semantic._index import Index
from stg_engine._semantic._models import Model, Models
from stg_engine._semantic._texts import MAX_CHARS, text_of
from stg_engine._store import Store

DENSE_DEPTH = 100
"""The dense cue falls from its weight at the nearest memory to nothing at this rank."""
DENSE_WEIGHT = 0.5
RERANK_DEPTH = 50
RERANK_WEIGHT = 1.0
MAX_RERANKED_QUESTIONS = 32
"""In one batch, since the agent's other calls wait for it."""

ASKING: Mapping[str, tuple[Any, Callable[[Any], Sequence[v1.RecallRequest]]]] = {
    "Recall": (v1.RecallRequest, lambda request: [request]),
    "BatchRecall": (v1.BatchRecallRequest, lambda request: request.requests),
    "Propagate": (v1.PropagateRequest, lambda request: [request.recall]),
    "GetContext": (v1.GetContextRequest, lambda request: [request.recall]),
}
"""For each call that may run a model: its request, and how to find the questions in one."""

_RERANK_BYTES = v1.RecallRequest(rerank=True).SerializeToString()
_LIBRARY_MODELS = Models()


class Semantic:
    """One agent's model settings and vectors. One thread at a time may use it."""

    def __init__(self, core: Core, store: Store | None, models: Models | None) -> None:
        self._core = core
        self._models = models or _LIBRARY_MODELS
        self._rerank_model = ""
        self.index = Index(core, self._models)
        self._read_settings()
        if self.index.model_name and store is not None:
            self.index.vectors.load(store.vectors())

    @property
    def has_models(self) -> bool:
        return bool(self.index.model_name or self._rerank_model)

    def handle(self, method: str, request: bytes, now: float, caller: Caller) -> Reply:
        """Runs any call of `HANDLERS`, with the models that it needs."""
        if method == "Configure":
            return self._configure(request, now, caller)
        if method in ASKING and (self.index.model_name or _RERANK_BYTES in request):
            return self._ask(method, request, now, caller)
        return HANDLERS[method](self._core, request, now, caller)

    def follow(
        self, log: Sequence[tuple[int, float, bytes]], now: float
    ) -> dict[str, bytes | None]:
        """Takes in the changes that are about to be committed. Returns the rows to go with them."""
        for _, _, entry in log:
            if b"Import" in entry:  # An entry names its call, and this one may bring settings.
                self._read_settings()
            self.index.follow(entry, now)
        vectors = self.index.vectors
        unsaved, vectors.unsaved = vectors.unsaved, {}
        return unsaved

    def _configure(self, request: bytes, now: float, caller: Caller) -> Reply:
        self._models.check(v1.ConfigureRequest.FromString(request).settings)
        reply = HANDLERS["Configure"](self._core, request, now, caller)
        self._read_settings()
        return reply

    def _read_settings(self) -> None:
        reply = self._core.call("GetSettings", b"", 0, False, False)  # Time never steps back.
        settings = v1.GetSettingsResponse.FromString(reply).settings
        self._rerank_model = settings.rerank_model
        if settings.embedding_model != self.index.model_name:
            self.index.reset(settings.embedding_model)

    def _ask(self, method: str, encoded: bytes, now: float, caller: Caller) -> Reply:
        kind, questions_in = ASKING[method]
        request = kind.FromString(encoded)
        questions = questions_in(request)
        self._check_reranks(sum(asked.rerank for asked in questions))
        # The core refuses a bad request before any model spends time on it.
        HANDLERS[method](self._core, encoded, now, replace(caller, learn=False))
        dense = [self._wants_dense(asked) for asked in questions]
        if any(dense):
            model = self.index.catch_up(now)
            for asked in itertools.compress(questions, dense):
                self._add_dense(asked, model, now)
        for asked in questions:
            if asked.rerank and asked.question.strip():
                self._add_rerank(asked, now)
        reply = HANDLERS[method](self._core, request.SerializeToString(), now, caller)
        return _cut_short(method, reply, dense) if any(dense) and self.index.is_behind else reply

    def _check_reranks(self, count: int) -> None:
        if count and not self._rerank_model:
            raise FailedPreconditionError("rerank needs a model: set the agent's rerank_model")
        if count > MAX_RERANKED_QUESTIONS:
            raise InvalidArgumentError(
                f"the batch reranks {count} questions; the limit is {MAX_RERANKED_QUESTIONS}"
            )

    def _wants_dense(self, asked: v1.RecallRequest) -> bool:
        is_on = self.index.model_name and v1.MECHANISM_DENSE not in asked.disable
        return bool(is_on and asked.question.strip())

    def _add_dense(self, asked: v1.RecallRequest, model: Model, now: float) -> None:
        (vector,) = model.embed([asked.question[:MAX_CHARS]], True)
        # It gives no strength: what cosine makes a good match differs from model to model.
        _add_cue(asked, "dense", self.index.nearest(vector, DENSE_DEPTH, asked, now), DENSE_WEIGHT)

    def _add_rerank(self, asked: v1.RecallRequest, now: float) -> None:
        model = self._models.get(self._rerank_model, reranks=True)
        first = v1.RecallRequest()
        first.CopyFrom(asked)
        first.limit, first.concept_limit, first.min_score, first.explain = RERANK_DEPTH, 0, 0, False
        reply = self._core.call("Recall", first.SerializeToString(), now, False, False)
        found = v1.RecallResponse.FromString(reply).memories
        texts = {memory.id: text for memory in found if (text := text_of(memory))}
        if texts:
            odds = model.score(asked.question[:MAX_CHARS], list(texts.values()))
            probability = (1 + math.tanh(max(odds) / 2)) / 2
            _add_cue(
                asked, "rerank", list(zip(texts, odds, strict=True)), RERANK_WEIGHT, probability
            )


def _add_cue(
    asked: v1.RecallRequest,
    name: str,
    scores: Sequence[tuple[str, float]],
    weight: float,
    strength: float = 0.0,
) -> None:
    """Adds a cue that gives the best memory `weight`, and the worst nothing unless all tie."""
    if not scores:
        return
    values = [value for _, value in scores]
    low, high = min(values), max(values)
    shares = {id: (value - low) / (high - low) if high > low else 1.0 for id, value in scores}
    weights = {id: weight * share for id, share in shares.items() if share > 0}
    asked.cues.add(name=name, ids=weights, weights=weights.values(), strength=strength)


def _cut_short(method: str, reply: Reply, dense: Sequence[bool]) -> Reply:
    """Marks the answers that some missing vector might have changed. Joined messages merge."""
    if isinstance(reply, list):
        mark = v1.PropagateResponse(result=v1.RecallResponse(truncated=True))
        return [*reply[:-1], reply[-1] + mark.SerializeToString()]
    assert isinstance(reply, bytes)
    if method == "BatchRecall":
        batch = v1.BatchRecallResponse.FromString(reply)
        for response in itertools.compress(batch.responses, dense):
            response.truncated = True
        return batch.SerializeToString()
    kind = v1.RecallResponse if method == "Recall" else v1.GetContextResponse
    return reply + kind(truncated=True).SerializeToString()
