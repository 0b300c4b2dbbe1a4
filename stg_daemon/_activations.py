"""Live activations, chosen and encoded once for all who ask for the same ones."""

from collections import deque
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from stg_api import METHODS, InvalidArgumentError, NodeNotFoundError, v1
from stg_engine import Agent, Caller, name_key

MAX_NAMES = 100
KEPT_ACTIVATIONS = 1_000  # Merging them takes about a millisecond.
KEPT_BYTES = 1 << 20
MERGE_BEHIND = 16  # A subscriber further behind than this many events gets them as one.

_GET_NODE = METHODS[v1.GetNodeRequest]
_READER = Caller(admin=False, learn=False)


class Selector(NamedTuple):
    """The fields of a `WatchRequest` that choose activations."""

    min_activation: float
    namespaces: frozenset[str]
    nodes: frozenset[str]

    @staticmethod
    def of(request: v1.WatchRequest) -> "Selector":
        if not 0 <= request.min_activation <= 1:
            raise InvalidArgumentError("min_activation must be from 0 to 1")
        if max(len(request.namespaces), len(request.nodes)) > MAX_NAMES:
            raise InvalidArgumentError(f"a watch takes at most {MAX_NAMES} namespaces or nodes")
        namespaces = frozenset(map(name_key, request.namespaces))
        return Selector(request.min_activation, namespaces, frozenset(request.nodes))


class Position(NamedTuple):
    """How many events, and how many activations in them, a subscriber has passed."""

    events: int
    activations: int


class _Event(NamedTuple):
    response: bytes
    """A `WatchResponse` with no cursor."""
    size: int
    """Its activations, with those that it says were missed."""


class ActivationLog:
    """The latest events that one selector lets through. Its size does not depend on its readers."""

    def __init__(self, selector: Selector) -> None:
        self.end = Position(0, 0)
        self._selector = selector
        self._events: deque[_Event] = deque()
        self._kept = 0
        self._kept_bytes = 0
        self._ids = selector.nodes
        self._ids_revision = -1

    def clear(self) -> None:
        self._events.clear()
        self._kept = self._kept_bytes = 0
        self._ids_revision = -1

    def append(self, encoded: bytes, agent: Agent, now: float) -> bool:
        """Adds what it selects from an encoded `Activations`. Returns whether there was any."""
        event = v1.Activations.FromString(encoded)
        if any(self._selector):
            self._resolve_nodes(agent, now)
            chosen = filter(self._selects, event.activations)
            event = v1.Activations(activations=chosen, missed=event.missed)
        size = len(event.activations) + event.missed
        if size:
            response = v1.WatchResponse(activations=event).SerializeToString()
            self._events.append(_Event(response, size))
            self._kept, self._kept_bytes = self._kept + size, self._kept_bytes + len(response)
            self.end = Position(self.end.events + 1, self.end.activations + size)
        while len(self._events) > 1 and (
            self._kept > KEPT_ACTIVATIONS or self._kept_bytes > KEPT_BYTES
        ):
            oldest = self._events.popleft()
            self._kept -= oldest.size
            self._kept_bytes -= len(oldest.response)
        return size > 0

    def since(self, position: Position) -> list[bytes]:
        """Returns the responses, without cursors, that take a subscriber to `end`."""
        behind = self.end.events - position.events
        events = list(islice(reversed(self._events), behind))[::-1]
        if len(events) == behind <= MERGE_BEHIND:
            return [event.response for event in events]
        # Encoded messages merge when joined.
        joined = v1.WatchResponse.FromString(b"".join(event.response for event in events))
        latest = {each.id: each for each in joined.activations.activations}
        missed = self.end.activations - position.activations - len(latest)
        merged = v1.Activations(activations=latest.values(), missed=missed)
        return [v1.WatchResponse(activations=merged).SerializeToString()]

    def _selects(self, activation: v1.Activation) -> bool:
        min_activation, namespaces, nodes = self._selector
        if activation.activation < min_activation and activation.cause != v1.CAUSE_FADED:
            return False
        concepts = activation.concepts
        if namespaces and not any(name_key(each.namespace) in namespaces for each in concepts):
            return False
        return (
            not nodes
            or activation.id in self._ids
            or any(each.id in self._ids for each in concepts)
        )

    def _resolve_nodes(self, agent: Agent, now: float) -> None:
        """Asks the engine which concepts the names mean, since any write can change that."""
        if self._ids_revision == agent.core.revision:
            return
        ids = set(self._selector.nodes)
        for name in self._selector.nodes:
            request = v1.GetNodeRequest(name=name, limit=0).SerializeToString()
            with suppress(NodeNotFoundError, InvalidArgumentError):
                reply: Any = agent.apply(_GET_NODE, request, now, _READER)
                ids.update(node.concept.id for node in v1.GetNodeResponse.FromString(reply).nodes)
        self._ids, self._ids_revision = frozenset(ids), agent.core.revision
