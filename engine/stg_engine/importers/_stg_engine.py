"""The files of stg-engine 0.3 to 0.6."""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from stg_api import DamagedStoreError, InvalidArgumentError, items, v1
from stg_engine._native import Core
from stg_engine.importers import _stg_records
from stg_engine.importers._scratch import MAX_NAME_CHARS, Scratch, at
from stg_engine.importers._stg_tables import Row, Tables, opened

_MARK = ("superseded_at", "superseded_by", "suspected_supersede")
_SINGLE_VALUED = ("status", "phase")
_GRACE_S = 60  # stg-engine lets two values stand that were written closer together than this.
_DEFAULT_SHARE = 0.5
_DIGEST_CHARS = 24


@dataclass(slots=True)
class _Node:
    name: str
    namespace: str = ""
    attributes: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    aliases: list[str] = field(default_factory=list)
    has_facts: bool = False


@dataclass(slots=True)
class _Edge:
    place: str
    source: _Node
    target: _Node
    modifiers: dict[str, Any]
    mark: dict[str, Any]
    created_at: float | None
    row: Row
    index: int = -1
    """In `Scratch.ids`, once it has been added."""


class _Nodes(dict[str, _Node]):
    """By stg-engine's key. Its pruning leaves edges and aliases whose node is gone."""

    def named(self, name: str) -> _Node:
        return self.setdefault(_key(name), _Node(name))


def _key(name: str) -> str:
    return name.lower().replace("-", "_")


def read(data: bytes, scratch: Scratch) -> None:
    with opened(data) as tables:
        try:
            nodes = _read_nodes(tables)
            edges = _read_edges(tables, nodes, scratch)
            for _, row in tables.rows("aliases"):
                nodes.named(row["canonical"]).aliases.append(row["alias"])
            _fit_names(nodes, scratch)
            _add_facts(edges, scratch)
            _add_concepts(nodes, scratch)
            _stg_records.read(tables, scratch)
        except InvalidArgumentError:
            raise
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            # SQLite lets any column hold anything.
            raise DamagedStoreError(f"a value is missing or of the wrong type: {error}") from None


def _read_nodes(tables: Tables) -> _Nodes:
    nodes = _Nodes()
    for _, row in tables.rows("nodes"):
        node = nodes.named(row["name"])
        node.namespace = node.namespace or row.get("namespace", "")
        node.attributes |= row.get("metadata") or {}
        node.metadata |= {it: row[it] for it in ("anchor_type", "self_relevance") if row.get(it)}
    return nodes


def _read_edges(tables: Tables, nodes: _Nodes, scratch: Scratch) -> list[_Edge]:
    edges = []
    for place, row in tables.rows("edges"):
        modifiers = dict(row.get("modifiers") or {})
        if "virtual" in (row.get("edge_class"), modifiers.get("edge_class")):
            scratch.left_out["virtual edges"] += 1
            continue
        source, target = nodes.named(row["source"]), nodes.named(row["target"])
        mark = {name: modifiers.pop(name) for name in _MARK if name in modifiers}
        if source is target and modifiers.get("action") == "intrinsic_properties":
            del modifiers["action"]
            modifiers.pop("edge_class", None)
            source.attributes |= modifiers
            continue
        modifiers |= {it: row[it] for it in ("rule", "time", "delay_k") if row.get(it)}
        if row.get("edge_class", "knowledge") != "knowledge":
            modifiers.setdefault("edge_class", row["edge_class"])
        source.has_facts = target.has_facts = True
        created_at = row.get("created_at") or None
        edges.append(_Edge(place, source, target, modifiers, mark, created_at, row))
    return edges


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGEST_CHARS]


def _fit_names(nodes: _Nodes, scratch: Scratch) -> None:
    for node in nodes.values():
        if len(node.name) > MAX_NAME_CHARS or not node.name.strip():
            scratch.changed["Names that were empty or too long, and are now in `full_name`"] += 1
            node.attributes["full_name"] = node.name
            node.name = node.name[: MAX_NAME_CHARS - _DIGEST_CHARS] + _digest(node.name)


def _add_concepts(nodes: _Nodes, scratch: Scratch) -> None:
    """After the facts, where an alias would otherwise capture a node of the same name."""
    for with_aliases in (False, True):
        for node in nodes.values():
            is_bare = not (node.attributes or node.metadata)
            if not node.aliases if with_aliases else is_bare and node.has_facts:
                continue
            with at(place := f"the node {node.name!r}"):
                item = items.concept(
                    node.name,
                    namespace=node.namespace,
                    aliases=node.aliases if with_aliases else None,
                    attributes=None if with_aliases else node.attributes,
                    metadata=node.metadata,
                )
            scratch.add(item, place)


def _add_facts(edges: list[_Edge], scratch: Scratch) -> None:
    seen: Counter[str] = Counter()
    rivals: dict[tuple[int, str, str], list[_Edge]] = defaultdict(list)
    for edge in edges:
        # Row ids change at every save, and so does what is learned.
        ends = _key(edge.source.name), _key(edge.target.name)
        digest = _digest([*ends, edge.created_at, edge.modifiers])
        seen[digest] += 1
        lead = next((name for name in _SINGLE_VALUED if edge.modifiers.get(name)), None)
        earlier = rivals[id(edge.source), lead, str(edge.modifiers[lead])] if lead else []
        modifiers = _fitted(edge, scratch)
        # Its true marks are named below, so our own rule must add none between these two.
        if any(_stands_beside(each, edge) for each in earlier):
            modifiers.setdefault("exclusive", False)
        replaced = [each for each in earlier if _is_marked_by(each, edge)]
        earlier[:] = [each for each in earlier if not _is_marked_by(each, edge)] + [edge]
        metadata = {it: edge.row[it] for it in ("session_id", "event_id") if it in edge.row}
        with at(edge.place):
            item = items.fact(
                edge.source.name,
                edge.target.name,
                source_namespace=edge.source.namespace,
                target_namespace=edge.target.namespace,
                modifiers=modifiers,
                time=edge.created_at,
                origin=f"stg-engine:{digest}.{seen[digest]}",
                supersedes=[scratch.id_of(each.index) for each in replaced],
                metadata=metadata | (edge.mark if _is_false(edge) else {}),
            )
        edge.index = scratch.add(item, edge.place)
    false_marks = sum(map(_is_false, edges))
    scratch.changed["False supersede marks, kept only as metadata"] += false_marks


def _is_false(edge: _Edge) -> bool:
    """Older releases marked facts that can all hold, and any lets the past mark the present."""
    return bool(edge.mark) and not (
        any(edge.modifiers.get(name) for name in _SINGLE_VALUED)
        and isinstance(edge.mark.get("superseded_by"), str)
        and isinstance(marked_at := edge.mark.get("superseded_at"), int | float)
        and marked_at >= (edge.created_at or 0)
    )


def _is_marked_by(edge: _Edge, later: _Edge) -> bool:
    return (
        bool(edge.mark)
        and not _is_false(edge)
        and _key(edge.mark["superseded_by"]) == _key(later.row["target"])
    )


def _stands_beside(edge: _Edge, later: _Edge) -> bool:
    if edge.mark or edge.target is later.target or not (edge.created_at and later.created_at):
        return False
    return abs(later.created_at - edge.created_at) < _GRACE_S


def _fitted(edge: _Edge, scratch: Scratch) -> dict[str, Any]:
    """Returns a fact's modifiers. One that we would refuse is kept under another name."""
    modifiers = {}
    for name, value in edge.modifiers.items():
        if name.lower() in ("confidence", "strength", "salience") or not _is_accepted(name, value):
            scratch.changed["Modifiers that were renamed to end in `_as_written`"] += 1
            name = f"{name}_as_written"
        modifiers[name] = value
    confidence = edge.row.get("confidence", _DEFAULT_SHARE)
    for name, unset in ("confidence", None), ("strength", _DEFAULT_SHARE), ("salience", confidence):
        share: Any = edge.row.get(name, unset)
        if share != unset:
            modifiers[name] = min(max(share, 0), 1)
            scratch.changed["Numbers that were brought into 0 to 1"] += modifiers[name] != share
    return modifiers


def _is_accepted(name: str, value: Any) -> bool:
    return _takes(name, "any text") or (
        isinstance(value, str | int | float) and _takes(name, value)
    )


@lru_cache(maxsize=4_096, typed=True)
def _takes(name: str, value: str | float) -> bool:
    request = v1.WriteRequest(items=[items.fact("a", "b", modifiers={name: value})])
    try:
        Core("probe").call("Write", request.SerializeToString(), 0, True, False)
    except InvalidArgumentError:
        return False
    return True
