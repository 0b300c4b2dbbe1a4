"""Every feature, and how each door asks for it. `docs/benchmarks.md` has a row for each."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import urlencode

from benchmarks.speed.store import BATCH, Case

Http: TypeAlias = tuple[str, dict[str, Any] | None]
"""A path, and the body to post."""

_STEM_LETTERS = 6


@dataclass(frozen=True)
class Feature:
    name: str
    python: Callable[[Any, Case], object]
    """On the facade. The Go client and WebAssembly are handed the requests that it makes."""
    cli: Callable[[Case], list[str | Path]] | None = None
    http: Callable[[Case], Http] | None = None
    mcp: Callable[[Case], tuple[str, dict[str, Any]]] | None = None
    shows: Callable[[Case], str] = lambda _: ""
    """A pattern that the answer must hold, in any letter case."""
    lacking: tuple[str, ...] = ()
    """The doors with a facade that do not offer it."""
    before: Callable[[Any, Case], object] | None = None
    """Not timed."""
    empty: bool = False
    """Each call gets an empty memory."""
    watched: bool = False
    """A call lasts until a subscriber has its change."""
    whole: bool = False
    """Its work is all the store, so it may grow as the store does."""


LIBRARY, WASM = "Library", "WebAssembly"


def _texts(memories: Any) -> list[str]:
    return [each.text for each in memories]


def _get(path: str, **query: str) -> Http:
    return f"/v1/{path}?{urlencode(query)}", None


def _any_word(case: Case) -> str:
    """Any form of one of the question's words, since they match by their stems."""
    return "|".join(word[:_STEM_LETTERS] for word in case.question.split())


def _name(case: Case) -> str:
    return case.name


def _id(case: Case) -> str:
    return case.id


def _count(case: Case) -> str:
    return str(len(case.store.facts))


def _noted(case: Case) -> str:
    return case.statement.replace("::mod(", '::mod(note="checked", ')


_ANSWERS = (
    Feature(
        "recall",
        lambda m, c: _texts(m.recall(c.question).memories),
        cli=lambda c: ["recall", c.question],
        http=lambda c: ("/v1/propagate", {"query": c.question, "max_memories": 10}),
        mcp=lambda c: ("recall", {"question": c.question}),
        shows=_any_word,
    ),
    Feature(
        "recall, explained",
        lambda m, c: m.recall(c.question, explain=True),
        cli=lambda c: ["recall", "--explain", c.question],
        shows=_any_word,
    ),
    Feature(
        "recall, filtered",
        lambda m, c: _texts(m.recall(c.question, filter={"kind": "episode"}).memories),
        cli=lambda c: ["recall", "--kind", "episode", c.question],
        shows=_any_word,
    ),
    Feature(
        f"batch recall of {BATCH}",
        lambda m, c: [_texts(each.memories) for each in m.batch_recall(c.questions)],
        shows=_any_word,
    ),
    Feature(
        "propagate",
        lambda m, c: m.propagate(c.name),
        cli=lambda c: ["propagate", "--brief", "--nodes", c.name],
        http=lambda c: ("/v1/propagate", {"query": c.name}),
        shows=_name,
    ),
    Feature(
        "propagate, with waves",
        lambda m, c: list(m.propagate_stream(c.name)),
        cli=lambda c: ["propagate", c.name],
        shows=_name,
        lacking=(WASM,),
    ),
    Feature(
        "search",
        lambda m, c: _texts(m.search(c.question)),
        cli=lambda c: ["search", c.question],
        shows=_any_word,
    ),
    Feature(
        "context",
        lambda m, c: m.get_context(c.question),
        cli=lambda c: ["context", c.question],
        mcp=lambda c: ("context", {"task": c.question}),
        shows=_any_word,
    ),
    Feature(
        "context of what is active",
        lambda m, c: m.get_context(),
        cli=lambda c: ["context"],
        mcp=lambda c: ("context", {"task": ""}),
        before=lambda m, c: m.stimulate(c.id, 1),
    ),
)

_READS = (
    Feature(
        "get a memory",
        lambda m, c: m.get_memory(c.id),
        cli=lambda c: ["dump", "--id", c.id],
        shows=_id,
    ),
    Feature(
        "get a node",
        lambda m, c: m.nodes(c.name),
        cli=lambda c: ["node", c.name],
        http=lambda c: _get(f"node/{c.name}"),
        mcp=lambda c: ("concept", {"name": c.name}),
        shows=_name,
    ),
    Feature(
        "list the newest",
        lambda m, c: _texts(m.list_memories(order="newest", page_size=20).memories),
        cli=lambda c: ["dump", "--order", "newest", "--limit", "20"],
    ),
    Feature(
        "history",
        lambda m, c: m.history(c.id),
        cli=lambda c: ["history", c.id],
        shows=_id,
    ),
    Feature(
        "paths",
        lambda m, c: m.paths(c.origin, c.name),
        cli=lambda c: ["paths", c.origin, c.name],
        http=lambda c: _get("paths", source=c.origin, target=c.name),
        shows=_name,
    ),
    Feature(
        "stats",
        lambda m, c: m.get_stats(),
        cli=lambda c: ["stats", "--json"],
        http=lambda c: _get("stats"),
        shows=_count,
    ),
    Feature(
        "query",
        lambda m, c: m.query(c.name, page_size=20),
        cli=lambda c: ["query", c.name],
        http=lambda c: _get("query", pattern=c.name, limit="20"),
        shows=_name,
        whole=True,
    ),
    Feature(
        "grep",
        lambda m, c: _texts(m.grep(_any_word(c))),
        cli=lambda c: ["grep", _any_word(c)],
        shows=_any_word,
        whole=True,
    ),
    Feature("conflicts", lambda m, c: m.conflicts(), cli=lambda c: ["conflicts"], whole=True),
)

_FILES = (
    Feature(
        "export",
        lambda m, c: m.export_file(c.store.scratch),
        cli=lambda c: ["export", c.store.scratch],
        before=lambda _, c: c.store.scratch.unlink(missing_ok=True),
        whole=True,
    ),
    Feature(
        "backup",
        lambda m, c: m.save(c.store.scratch),
        cli=lambda c: ["backup", c.store.scratch],
        before=lambda _, c: c.store.scratch.unlink(missing_ok=True),
        lacking=(WASM,),
        whole=True,
    ),
    Feature(
        "import",
        lambda m, c: m.import_file(c.store.export),
        cli=lambda c: ["import", c.store.export],
        empty=True,
        whole=True,
    ),
    Feature(
        "restore",
        lambda m, c: m.restore(c.store.file),
        cli=lambda c: ["restore", c.store.file],
        lacking=(LIBRARY, WASM),
        empty=True,
        whole=True,
    ),
    Feature(
        "ingest the facts",
        lambda m, c: m.ingest_stl(c.store.stl),
        cli=lambda c: ["ingest-file", "--json", c.store.stl_file],
        shows=_count,
        empty=True,
        whole=True,
    ),
    Feature(
        "ingest the sentences",
        lambda m, c: len(m.remember_all(c.store.sentences)),
        shows=_count,
        empty=True,
        whole=True,
    ),
)

_LEARNING = (
    Feature(
        "reinforce",
        lambda m, c: m.reinforce(c.question, [c.id]),
        cli=lambda c: ["reinforce", "--useful", c.id, c.question],
        mcp=lambda c: ("feedback", {"question": c.question, "useful": c.id}),
    ),
    Feature("select", lambda m, c: m.select(c.name), cli=lambda c: ["select", c.name]),
    Feature("stimulate", lambda m, c: m.stimulate(c.name), cli=lambda c: ["stimulate", c.name]),
    Feature("tick", lambda m, c: m.tick(), cli=lambda c: ["tick"]),
    Feature(
        "dream",
        lambda m, c: m.dream(),
        cli=lambda c: ["dream"],
        before=lambda m, c: m.batch_recall(c.questions),  # It consolidates only what was used.
        whole=True,
    ),
    Feature("prune", lambda m, c: m.prune(), cli=lambda c: ["prune"], whole=True),
    Feature(
        "gravity",
        lambda m, c: m.run_job("gravity"),
        cli=lambda c: ["schedule", "--run", "gravity"],
        whole=True,
    ),
)

_WRITES = (
    Feature(
        "remember",
        lambda m, c: m.remember(c.note),
        cli=lambda c: ["remember", c.note],
        mcp=lambda c: ("remember", {"text": c.note}),
    ),
    Feature(
        "supersede",
        lambda m, c: m.remember(f"{c.note} Again.", supersedes=[c.id]),
        cli=lambda c: ["remember", "--supersedes", c.id, f"{c.note} Again."],
        mcp=lambda c: ("remember", {"text": f"{c.note} Again.", "supersedes": c.id}),
    ),
    Feature(
        "add a fact",
        lambda m, c: m.ingest_stl(c.statement),
        cli=lambda c: ["ingest", c.statement],
        mcp=lambda c: ("add_facts", {"statements": c.statement}),
    ),
    Feature(
        "remember, to a watcher",
        lambda m, c: m.remember(f"{c.note} Watched."),
        cli=lambda c: ["watch", "--json"],
        lacking=(LIBRARY, WASM),
        watched=True,
    ),
    Feature(
        "merge",
        lambda m, c: m.merge(_noted(c)),
        cli=lambda c: ["merge", _noted(c)],
        before=lambda m, c: m.ingest_stl(c.statement),
    ),
    Feature(
        "add an alias",
        lambda m, c: m.add_alias(f"the {c.question}", c.name),
        cli=lambda c: ["alias", "add", f"the {c.question}", c.name],
    ),
    Feature(
        "connect",
        lambda m, c: m.connect(c.id, c.name),
        cli=lambda c: ["connect", c.id, c.name],
    ),
    Feature("pin", lambda m, c: m.pin(c.id), cli=lambda c: ["pin", c.id]),
    Feature(
        "forget",
        lambda m, c: m.forget(c.id),
        cli=lambda c: ["forget", "--json", c.id],
        mcp=lambda c: ("forget", {"ids": c.id}),
        shows=_id,
    ),
)

FEATURES = (*_ANSWERS, *_READS, *_FILES, *_LEARNING, *_WRITES)
"""In the order of measuring, so that all but the last find the store at its stated size."""
