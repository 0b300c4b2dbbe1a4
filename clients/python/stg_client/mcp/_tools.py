"""The tools for memory. Their docstrings and descriptions are what the model reads."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import zip_longest
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from stg_api import InvalidArgumentError, NodeNotFoundError, items, plain, qualified, v1
from stg_client import RemoteMemory, own_id
from stg_client.cli._output import as_text, count
from stg_client.cli._views import fields, some
from stg_client.mcp._memories import Memories, full_id
from stg_client.mcp._replies import LIST_CHARS, Found, listing, shortened

_TEXT_CHARS = 10_000  # So that one memory fits in a reply.
_STL_CHARS = 200_000
_QUESTION_CHARS = 10_000
_CLOSEST = 3
_CLOSEST_CHARS = 2_000
_CLOSE_SCORE = 0.1
_HEADING_CHARS = 500


def _joined(ids: object) -> object:
    return " ".join(map(str, ids)) if isinstance(ids, list) else ids


def _about(description: str, **limits: Any) -> Any:
    return Field(description=description, **limits)


# Optional arguments default to empty text, since some hosts refuse a schema with alternatives.
Ids = Annotated[str, BeforeValidator(_joined)]
Target = Annotated[str, _about("Which memory to store in, if there are several. Default: main.")]


def _ids(memory: RemoteMemory, ids: Iterable[str]) -> str:
    return some([full_id(memory, id) for id in ids])


def _found(memory: RemoteMemory, ids: Iterable[str]) -> list[Found]:
    """Reads memories in the order given, but for any that has just been erased."""
    ids = list(dict.fromkeys(ids))
    by_id = {each.id: each for each in memory.dump({"ids": ids})} if ids else {}
    return [Found(memory, by_id[id]) for id in ids if id in by_id]


def _existing(owned: dict[RemoteMemory, list[str]]) -> list[Found]:
    """Fails on any unknown id, so that a call for several memories does not end half done."""
    found = []
    for memory, ids in owned.items():
        known = _found(memory, ids)
        if unknown := sorted(set(ids) - {each.item.id for each in known}):
            raise NodeNotFoundError(f"nothing has the id {_ids(memory, unknown)}; nothing changed")
        found += known
    if not found:
        raise InvalidArgumentError("give at least one id")
    return found


def _section(heading: str, found: list[Found], chars: int) -> list[str]:
    return [heading, listing(found, chars)] if found else []


class MemoryTools:
    def __init__(self, memories: Memories, *, learn: bool) -> None:
        self._memories = memories
        self._learn = learn

    def _ask(self, question: str, limit: int, *, learn: bool, **options: Any) -> list[Found]:
        main, *others = self._memories.all
        also = [each.name for each in others]
        answer = main.recall(question, limit, learn, also=also, concept_limit=0, **options)
        for each in answer.memories:
            each.id, each.superseded_by = own_id(each.id), own_id(each.superseded_by)
        return [Found(self._memories.named(each.agent), each) for each in answer.memories]

    def recall(
        self,
        question: Annotated[str, _about("In plain words.", max_length=_QUESTION_CHARS)],
        limit: Annotated[int, _about("The most memories to return.", ge=1, le=50)] = 10,
        as_of: Annotated[str, _about("Answer from what held then, such as 2026-03-09.")] = "",
    ) -> str:
        """Search long-term memory. Returns the best memories first, each with id, date and score.

        It matches words and names and follows their links, so use the names that a memory would
        hold. A score near 1 is a full match, and one under 0.2 is probably noise. A memory marked
        superseded is no longer true.
        """
        found = self._ask(question, limit, learn=self._learn, as_of=as_of or None)
        return listing(found) or "No memory matches. Try other words or names."

    def context(
        self,
        task: Annotated[
            str,
            _about("What you are about to do. Empty: what is active.", max_length=_QUESTION_CHARS),
        ],
        max_chars: Annotated[int, _about("The reply's size.", ge=500, le=LIST_CHARS)] = 4_000,
    ) -> str:
        """Get a briefing at the start of a task: pinned memories, then those that bear on it."""
        each_memory = []
        for memory in self._memories.all:
            request = v1.GetContextRequest(
                recall=v1.RecallRequest(
                    question=task, learn=self._learn and memory is self._memories.main
                ),
                max_chars=max_chars,
                format=v1.CONTEXT_FORMAT_TEXT,
            )
            # The daemon's own text has ids that do not say whose they are.
            each_memory.append(_found(memory, memory.call(request, v1.GetContextResponse).ids))
        found = [each for turn in zip_longest(*each_memory) for each in turn if each]
        found.sort(key=lambda each: not each.item.pinned)
        return listing(found, max_chars) or "Nothing is pinned, and no memory bears on this."

    def concept(
        self,
        name: Annotated[str, _about("A name, an alias or Namespace:Name.", max_length=512)],
        limit: Annotated[int, _about("The most memories to return.", ge=1, le=50)] = 20,
    ) -> str:
        """Look at one named thing: its definition, and the newest facts and notes that name it."""
        headings, found, total = [], [], 0
        for memory in self._memories.all:
            with suppress(NodeNotFoundError):  # A name may occur in sentences only.
                headings += [_heading(memory, node.concept) for node in memory.nodes(name, 0)]
            page = memory.list_memories({"concept": name}, order="newest", page_size=limit)
            found += [Found(memory, each) for each in page.memories]
            total += page.total_size
        if not (headings or found):
            return "Nothing has that name. `recall` searches by words."
        found.sort(key=lambda each: -each.item.time.ToMicroseconds())
        top = shortened("\n".join(headings), LIST_CHARS // 4)
        shown = f"The newest {min(limit, len(found))} of {count(total, 'memory', 'memories')}:"
        return "\n".join([top, *_section(shown, found[:limit], LIST_CHARS - len(top))]).strip()

    def remember(
        self,
        text: Annotated[str, _about("A sentence or a short passage.", max_length=_TEXT_CHARS)],
        supersedes: Annotated[Ids, _about("Ids of the memories that this corrects.")] = "",
        pin: Annotated[bool, _about("Open every `context` with it. For standing rules.")] = False,
        key: Annotated[str, _about("A name for what may change; supersedes its holder.")] = "",
        time: Annotated[str, _about("When it happened, such as 2026-03-09. Default: now.")] = "",
        memory: Target = "",
    ) -> str:
        """Store one thing for later conversations. Saying it again adds nothing.

        Write it to stand alone: full names rather than "he" or "it", and the reason for a
        decision. The reply lists the closest current memories. If one of them is now wrong, call
        again with the same text and its id in `supersedes`: it is then kept as history.
        """
        target, outdated = self._memories.named(memory), self._memories.owners(supersedes)
        if strangers := [each.name for each in outdated if each is not target]:
            raise InvalidArgumentError(
                f"a memory of {strangers[0]!r} can only be superseded there: set `memory` to that"
            )
        item = items.episode(
            text, time=time or None, key=key, pinned=pin, supersedes=outdated.get(target)
        )
        # Asked first, since a failure after the write would read as if nothing was stored.
        current = {"superseded": False}
        close = self._ask(text, 2 * _CLOSEST, learn=False, filter=current, min_score=_CLOSE_SCORE)
        [result] = target.write([item]).results
        verb = "Remembered" if result.created else "Already known"
        lines = [f"{verb} as {full_id(target, result.id)}."]
        if result.superseded:
            lines.append(f"It supersedes {_ids(target, result.superseded)}.")
        if result.superseded_by:
            lines.append(f"The later {full_id(target, result.superseded_by)} supersedes it.")
        settled = {(target, id) for id in (result.id, *result.superseded)}
        close = [each for each in close if (each.memory, each.item.id) not in settled]
        lines += _section("The closest current memories:", close[:_CLOSEST], _CLOSEST_CHARS)
        return "\n".join(lines)

    def add_facts(
        self,
        statements: Annotated[str, _about("One statement a line.", max_length=_STL_CHARS)],
        memory: Target = "",
    ) -> str:
        """Store relations between named things, all or nothing. Use `remember` for sentences.

        [Billing] -> [Ledger] ::mod(relation="depends on", confidence=0.9)
        [Mira] -> [Lisbon] ::mod(status="lives in", time="2026-03-09")

        With `status=` in place of `relation=`, a new target supersedes the earlier one.
        """
        target = self._memories.named(memory)
        written = target.write([items.stl(statements)])
        results = written.results
        if not results:
            raise InvalidArgumentError("there is no statement here; `remember` takes sentences")
        created = sum(each.created for each in results)
        lines = [f"Stored {created} new, and {len(results) - created} already known."]
        if skipped := [f"{each.first_line}-{each.last_line}" for each in written.skipped]:
            lines.append(f"Not stored, being no statements: lines {some(skipped)}.")
        if superseded := [id for each in results for id in each.superseded]:
            lines.append(f"Superseded {_ids(target, superseded)}.")
        return "\n".join([*lines, listing(_found(target, (it.id for it in results[:10])), 3_000)])

    def feedback(
        self,
        question: Annotated[str, _about("As given to `recall`.", max_length=_QUESTION_CHARS)],
        useful: Annotated[Ids, _about("Ids of the memories that answered it.")] = "",
        useless: Annotated[Ids, _about("Ids to take earlier feedback back from.")] = "",
    ) -> str:
        """Say which memories answered a question, so that similar questions find them first."""
        good, bad = self._memories.owners(useful), self._memories.owners(useless)
        named = {memory: good.get(memory, []) + bad.get(memory, []) for memory in good | bad}
        if any(set(ids) & set(bad.get(memory, ())) for memory, ids in good.items()):
            raise InvalidArgumentError("a memory cannot be both useful and useless")
        _existing(named)
        for memory in named:
            memory.reinforce(question, good.get(memory), bad.get(memory))
        return f"Noted for {'; '.join(_ids(memory, ids) for memory, ids in named.items())}."

    def forget(
        self,
        ids: Annotated[Ids, _about("Ids exactly as they were shown, with spaces between.")],
        dry_run: Annotated[bool, _about("Only show what would be erased.")] = False,
    ) -> str:
        """Erase memories for good. Only when the user asks, or for what should never be stored.

        For something that has changed, use `remember` with `supersedes` instead. Erasing a memory
        brings back what it superseded, and the reply lists that.
        """
        owned = self._memories.owners(ids)
        doomed = _existing(owned)
        earlier = [
            Found(memory, version)
            for memory, item in doomed
            for version in memory.history(item.id)
            if version.superseded_by == item.id and version.id not in owned[memory]
        ]
        if dry_run:
            lines = _section("This would erase:", doomed, LIST_CHARS // 2)
        else:
            lines = [f"Erased {_ids(it, it.forget(own).ids)}." for it, own in owned.items()]
            earlier = [each for memory, item in earlier for each in _found(memory, [item.id])]
        return "\n".join(lines + _section("Earlier versions that stay:", earlier, LIST_CHARS // 2))


def _heading(memory: RemoteMemory, concept: v1.Concept) -> str:
    parts = [
        f"{qualified(concept)}, in {memory.name}",
        f"also called {', '.join(concept.aliases)}" if concept.aliases else "",
        concept.definition,
        fields(plain(concept.attributes)),
    ]
    return shortened(as_text("; ".join(filter(None, parts))), _HEADING_CHARS)
