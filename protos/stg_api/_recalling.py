"""The facade's calls that answer a question."""

from collections.abc import Iterable, Iterator
from typing import Any, TypedDict, Unpack

from stg_api import v1
from stg_api._transport import Transport
from stg_api._values import (
    FilterLike,
    Strings,
    Time,
    as_filter,
    build,
    choice,
    qualified,
    strings,
    timestamp,
)


class RecallOptions(TypedDict, total=False):
    """The less common fields of `stg.v1.RecallRequest`, which describes each."""

    concept_limit: int | None
    filter: FilterLike | None
    min_score: float | None
    thread: str | None
    disable: Strings | None
    legacy: bool
    resolution: str | None
    cues: Iterable[v1.ExternalCue] | None
    rerank: bool


def recall_request(question: str, options: RecallOptions, **fields: Any) -> v1.RecallRequest:
    fields.update(options)
    if options:
        fields["filter"] = as_filter(options.get("filter"))
        fields["disable"] = [choice(v1.Mechanism, name) for name in strings(options.get("disable"))]
        fields["resolution"] = choice(v1.Resolution, options.get("resolution"))
    return build(v1.RecallRequest, question=question, **fields)


def _distinct_names(concepts: Iterable[v1.RankedConcept]) -> list[str]:
    names = [concept.name for concept in concepts]
    if len(set(names)) == len(names):
        return names
    return [qualified(each) if names.count(each.name) > 1 else each.name for each in concepts]


class Recalling(Transport):
    def recall(
        self,
        question: str,
        limit: int = 10,
        learn: bool = True,
        as_of: Time | None = None,
        explain: bool = False,
        **options: Unpack[RecallOptions],
    ) -> v1.RecallResponse:
        """Returns the memories and concepts that answer a question, best first."""
        request = recall_request(
            question, options, limit=limit, learn=learn, as_of=timestamp(as_of), explain=explain
        )
        return self.call(request, v1.RecallResponse)

    def batch_recall(
        self,
        questions: Strings,
        limit: int = 10,
        learn: bool = True,
        as_of: Time | None = None,
        **options: Unpack[RecallOptions],
    ) -> list[v1.RecallResponse]:
        """Answers up to 1,000 questions in one call."""
        requests = [
            recall_request(question, options, limit=limit, learn=learn, as_of=timestamp(as_of))
            for question in strings(questions)
        ]
        response = self.call(v1.BatchRecallRequest(requests=requests), v1.BatchRecallResponse)
        return list(response.responses)

    def propagate(
        self,
        question: str,
        limit: int = 30,
        learn: bool = True,
        as_of: Time | None = None,
        **options: Unpack[RecallOptions],
    ) -> list[str]:
        """Returns the names of the concepts that a question activates, best first.

        Namesakes in one result are told apart as `Namespace:Name`.
        """
        request = recall_request(
            question, options, limit=0, concept_limit=limit, learn=learn, as_of=timestamp(as_of)
        )
        return _distinct_names(self.call(request, v1.RecallResponse).concepts)

    def propagate_stream(
        self,
        question: str,
        limit: int = 10,
        learn: bool = True,
        as_of: Time | None = None,
        explain: bool = False,
        **options: Unpack[RecallOptions],
    ) -> Iterator[v1.PropagateResponse]:
        """Yields a recall's seeds, each wave of its spreading, and then its result."""
        request = recall_request(
            question, options, limit=limit, learn=learn, as_of=timestamp(as_of), explain=explain
        )
        return self.stream(v1.PropagateRequest(recall=request), v1.PropagateResponse)

    def search(
        self, query: str, limit: int = 10, *, filter: FilterLike | None = None
    ) -> list[v1.MemoryItem]:
        """Matches text without spreading, and ranks by match and activation. Leaves no trace."""
        request = build(v1.SearchRequest, query=query, limit=limit, filter=as_filter(filter))
        return list(self.call(request, v1.SearchResponse).memories)

    def get_context(
        self,
        question: str | None = None,
        *,
        max_chars: int | None = None,
        format: str = "xml",
        min_activation: float | None = None,
        limit: int | None = None,
        learn: bool = True,
        as_of: Time | None = None,
        **options: Unpack[RecallOptions],
    ) -> str:
        """Returns prompt text, as "xml" or "text", for a question or for what is active now."""
        recall = recall_request(
            question or "", options, limit=limit, learn=learn, as_of=timestamp(as_of)
        )
        request = build(
            v1.GetContextRequest,
            recall=recall,
            max_chars=max_chars,
            format=choice(v1.ContextFormat, format),
            min_activation=min_activation,
        )
        return self.call(request, v1.GetContextResponse).text
