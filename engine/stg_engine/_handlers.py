"""What each call does. A handler takes an encoded request and returns the encoded response."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from google.protobuf.message import Message

from stg_api import InvalidArgumentError, v1
from stg_engine._native import Core

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Caller:
    """What the caller may do within a call, beyond making it."""

    admin: bool = True
    """May write, supersede or erase a fact with a skill's path, interpreter or executable flag."""
    learn: bool = True
    """May leave traces by recalling."""


@dataclass(frozen=True, slots=True)
class Detached(Generic[T]):
    """Long Python work that finishes a call and no longer needs the agent. It can be pickled."""

    function: Callable[..., T]
    arguments: tuple[object, ...]

    def __call__(self) -> T:
        return self.function(*self.arguments)


Reply: TypeAlias = bytes | list[bytes] | Detached[bytes]
"""A response, the responses of a stream, or the work that will make a response."""

Handler: TypeAlias = Callable[[Core, bytes, float, Caller], Reply]

_MAX_ANALYZED_FACTS = 1_000_000
_MAX_STANDINGS = 1_000


def _in_core(method: str) -> Handler:
    def handle(core: Core, request: bytes, now: float, caller: Caller) -> Reply:
        return core.call(method, request, now, caller.admin, caller.learn)

    return handle


def _erasing(method: str, request_type: type[Message]) -> Handler:
    erase = _in_core(method)

    def handle(core: Core, request: bytes, now: float, caller: Caller) -> Reply:
        # Passing over a newer client's condition would erase more than it asked for.
        known = request_type.FromString(request)
        size = known.ByteSize()
        known.DiscardUnknownFields()
        if known.ByteSize() != size:
            raise InvalidArgumentError(
                f"{method} has a field that this release does not know: upgrade stg-daemon"
            )
        return erase(core, request, now, caller)

    return handle


def _propagate(core: Core, request: bytes, now: float, caller: Caller) -> Reply:
    return core.propagate(request, now, caller.learn)


def _analyze(core: Core, request: bytes, now: float, caller: Caller) -> Reply:
    asked = v1.AnalyzeRequest.FromString(request)
    limit = asked.limit if asked.HasField("limit") else 10
    if limit > _MAX_STANDINGS:
        raise InvalidArgumentError(f"limit is {limit}; it must be at most {_MAX_STANDINGS}")
    wanted = v1.GetGraphRequest(filter=asked.filter, page_size=_MAX_ANALYZED_FACTS)
    graph = core.call("GetGraph", wanted.SerializeToString(), now, False, False)
    if not graph:
        return v1.AnalyzeResponse().SerializeToString()
    return Detached(_run_analysis, (graph, limit))


def _run_analysis(graph: bytes, limit: int) -> bytes:
    from stg_engine._analysis import analyze  # networkx takes longer to import than all the rest.

    edges = v1.GetGraphResponse.FromString(graph)
    if edges.next_page_token:
        raise InvalidArgumentError(f"at most {_MAX_ANALYZED_FACTS} facts: narrow the filter")
    return analyze(edges, limit).SerializeToString()


_CORE_CALLS = (
    *("Write", "Merge", "Pin", "AddAlias", "RemoveAlias"),
    *("Recall", "BatchRecall", "Search", "GetContext"),
    *("Reinforce", "Select", "LearnPath", "Coactivate", "Stimulate"),
    *("Tick", "Dream", "Prune"),
    *("GetMemory", "ListMemories", "GetNode", "BatchGetNodes", "ListConcepts", "ListAliases"),
    *("FindPaths", "GetHistory", "ListConflicts", "GetGraph", "GetStats"),
    *("GetSettings", "Configure", "RunJob", "GetSchedule"),
    *("SkillServiceList", "SkillServiceGet", "SkillServiceConfigure", "SkillServiceHistory"),
)

HANDLERS: dict[str, Handler] = {
    **{method: _in_core(method) for method in _CORE_CALLS},
    "Forget": _erasing("Forget", v1.ForgetRequest),
    "Purge": _erasing("Purge", v1.PurgeRequest),
    "Propagate": _propagate,
    "Analyze": _analyze,
}
"""By `Method.handler`. The daemon passes each of these calls to the agent's actor."""
