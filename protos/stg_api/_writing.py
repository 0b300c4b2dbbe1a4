"""The facade's calls that store and erase."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from stg_api import items, v1
from stg_api._errors import InvalidArgumentError
from stg_api._transport import Transport
from stg_api._values import FilterLike, Strings, Time, as_filter, build, strings, struct
from stg_api.items import Options


class Writing(Transport):
    def write(
        self,
        items: Iterable[v1.WriteItem],
        *,
        if_revision: int | None = None,
        counts_only: bool = False,
        request_id: str | None = None,
    ) -> v1.WriteResponse:
        """Stores items made by `stg_api.items`, all or nothing, and says what became of each."""
        request = build(
            v1.WriteRequest,
            items=list(items),
            if_revision=if_revision,
            counts_only=counts_only,
            request_id=request_id,
        )
        return self.call(request, v1.WriteResponse)

    def ingest_stl(
        self, text: str, *, created_at: Time | None = None, **options: Unpack[Options]
    ) -> int:
        """Stores STL statements and returns their number. One bad line stores nothing."""
        return self.write(
            [items.stl(text, time=created_at, **options)], counts_only=True
        ).result_count

    def add_edge(
        self,
        source: str,
        target: str,
        relation: str | None = None,
        confidence: float | None = None,
        *,
        modifiers: Mapping[str, Any] | None = None,
        source_namespace: str | None = None,
        target_namespace: str | None = None,
        time: Time | None = None,
        **options: Unpack[Options],
    ) -> str:
        """Stores a fact and returns its id. Names are taken literally."""
        item = items.fact(
            source,
            target,
            relation,
            confidence,
            modifiers=modifiers,
            source_namespace=source_namespace,
            target_namespace=target_namespace,
            time=time,
            **options,
        )
        return self.write([item]).results[0].id

    def remember(
        self,
        text: str,
        speaker: str | None = None,
        time: Time | None = None,
        thread: str | None = None,
        about: Strings | None = None,
        **options: Unpack[Options],
    ) -> str:
        """Stores a sentence or a passage as an episode, and returns its id."""
        item = items.episode(text, speaker, time, thread, about, **options)
        return self.write([item]).results[0].id

    def remember_all(self, texts: Strings) -> list[str]:
        """Stores many plain sentences in one write, and returns their ids."""
        request = v1.WriteRequest()
        add = request.items.add  # Four times as fast as building the request from dicts.
        try:
            for text in strings(texts):
                add().episode.text = text
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError(f"texts: {error}") from None
        response = self.call(request, v1.WriteResponse)
        return [result.id for result in response.results]

    def add_concept(
        self,
        name: str,
        definition: str | None = None,
        *,
        namespace: str | None = None,
        aliases: Strings | None = None,
        attributes: Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> str:
        """Creates a concept or adds to it, and returns its id."""
        item = items.concept(
            name, definition, namespace=namespace, aliases=aliases, attributes=attributes, **options
        )
        return self.write([item]).results[0].id

    def add_state(
        self,
        valence: float,
        arousal: float,
        *,
        time: Time | None = None,
        **options: Unpack[Options],
    ) -> str:
        """Stores a mood, with valence from -1 to 1 and arousal from 0 to 1. Returns its id."""
        return self.write([items.state(valence, arousal, time=time, **options)]).results[0].id

    def connect(self, source: str, target: str, weight: float = 1.0) -> None:
        """Links two nodes, by id or name, with a weight from -1 to 1. 0 removes the link."""
        self.write([items.link(source, target, weight)])

    def merge(self, stl: str) -> list[str]:
        """Lays each statement's modifiers over the newest current fact of its pair."""
        return list(self.call(build(v1.MergeRequest, stl=stl), v1.MergeResponse).ids)

    def update_fact(self, id: str, modifiers: Mapping[str, Any]) -> None:
        """Lays modifiers over a fact. `None` removes one."""
        self.call(build(v1.MergeRequest, id=id, modifiers=struct(modifiers)), v1.MergeResponse)

    def pin(self, ids: Strings) -> None:
        """Keeps memories from going dormant, and puts them first in every context."""
        self.call(build(v1.PinRequest, ids=strings(ids)), v1.PinResponse)

    def unpin(self, ids: Strings) -> None:
        """Undoes `pin`."""
        self.call(build(v1.PinRequest, ids=strings(ids), unpin=True), v1.PinResponse)

    def add_alias(self, alias: str, concept: str) -> None:
        """Gives a concept another name, for reads and writes."""
        self.call(build(v1.AddAliasRequest, alias=alias, concept=concept), v1.AddAliasResponse)

    def remove_alias(self, alias: str) -> None:
        """Undoes `add_alias`."""
        self.call(build(v1.RemoveAliasRequest, alias=alias), v1.RemoveAliasResponse)

    def forget(
        self,
        ids: Strings | None = None,
        *,
        key: Strings | None = None,
        concept: Strings | None = None,
        source: Strings | None = None,
        filter: FilterLike | None = None,
        dry_run: bool = False,
    ) -> v1.ForgetResponse:
        """Erases the memories that match all that is given, for good.

        A key erases every version. A concept erases what joins it, is about it or names it. A
        source erases what has no other source. Giving nothing, or an empty list, is an error.
        """
        request = build(v1.ForgetRequest, filter=as_filter(filter), dry_run=dry_run)
        given = {"ids": ids, "keys": key, "concepts": concept, "sources": source}
        for name, values in given.items():
            if values is not None:
                if getattr(request.filter, name):
                    raise InvalidArgumentError(f"{name} are given both alone and in the filter")
                request.filter.MergeFrom(as_filter({name: values}) or v1.Filter())
        return self.call(request, v1.ForgetResponse)
