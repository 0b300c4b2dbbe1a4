"""Facts, attributes and definitions as STL, in the strict spelling that every parser takes."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from stg_api import StlError, plain, v1
from stg_engine._native import parse_stl
from stg_engine.exporters._snapshot import Snapshot

_LINE_BREAKS = re.compile(r"[\n\r\0\v\f\x1c-\x1e\x85\u2028\u2029]+")
_DISPLACING = ("status", "phase", "exclusive")
_ATTRIBUTES = "intrinsic_properties"


def write(snapshot: Snapshot) -> tuple[bytes, Counter[str]]:
    writer = _Writer()
    lines = [*writer.facts(snapshot), *writer.concepts(snapshot)]
    writer.losses["Links left out"] = len(snapshot.core.links())
    return "".join(f"{line}\n" for line in lines).encode(), writer.losses


class _Writer:
    def __init__(self) -> None:
        self.losses: Counter[str] = Counter()
        self._anchors: dict[str, str] = {}

    def facts(self, snapshot: Snapshot) -> Iterator[str]:
        facts = {}
        for memory in snapshot.memories():
            if memory.kind == v1.KIND_FACT:
                facts[memory.id] = memory
            else:
                self.losses["Episodes and states left out"] += 1
        current = Counter(_moment(it) for it in facts.values() if not it.superseded_by)
        for fact in facts.values():
            modifiers = plain(fact.modifiers)
            if fact.sources:
                modifiers["source"] = "; ".join(fact.sources)
            # With a date, the last of the facts that stand side by side would displace the others.
            stands_beside = (
                _displaces(fact) and not fact.superseded_by and current[_moment(fact)] > 1
            )
            if not stands_beside and not re.match(r"\d{4}\b", str(modifiers.get("time", ""))):
                modifiers.setdefault("created_at", fact.time.ToJsonString())
            line = self._statement(fact.source, fact.target, modifiers)
            successor = facts.get(fact.superseded_by)
            if fact.superseded_by and not (successor and _follows_from_dates(fact, successor)):
                self.losses["Superseded facts written as comments"] += 1
                line = f"# Superseded: {line}"
            yield line

    def concepts(self, snapshot: Snapshot) -> Iterator[str]:
        for concept in snapshot.concepts():
            self.losses["Aliases left out"] += len(concept.aliases)
            # In this statement, these three would not be attributes.
            reserved = ("action", "source", "confidence")
            attributes = {
                f"{name}_" if name.lower() in reserved else name: value
                for name, value in plain(concept.attributes).items()
            }
            if concept.definition:
                name = "definition_" if "definition" in attributes else "definition"
                attributes[name] = concept.definition
            if attributes or not (concept.outgoing_count or concept.incoming_count):
                yield self._statement(concept, concept, {"action": _ATTRIBUTES, **attributes})

    def _statement(
        self,
        source: v1.ConceptName | v1.Concept,
        target: v1.ConceptName | v1.Concept,
        modifiers: dict[str, Any],
    ) -> str:
        pairs: dict[str, str] = {}
        for name, value in modifiers.items():
            key = re.sub(r"[^\w-]|^-", "_", name)
            while key.lower() in pairs or (spelled := self._pair(key, value)) is None:
                key += "_"
            pairs[key.lower()] = spelled
            self.losses["Keys respelled"] += key != name
        block = f" ::mod({', '.join(pairs.values())})" if pairs else ""
        return f"{self._anchor(source)} -> {self._anchor(target)}{block}"

    def _pair(self, key: str, value: Any) -> str | None:
        """Returns `None` if STL does not allow this value under this key."""
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        takes = _reading(key)
        if takes is None or (takes is float and not (is_number and 0 <= value <= 1)):
            return None
        if takes is not str and isinstance(value, int | float):
            return f"{key}={Decimal(repr(value)):f}" if is_number else f"{key}={json.dumps(value)}"
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        text, breaks = _LINE_BREAKS.subn(" ", text)
        self.losses["Line breaks written as spaces"] += breaks
        escaped = re.sub(r'"|\\(?=["\\]|$)', r"\\\g<0>", text)
        return f'{key}="{escaped}"'

    def _anchor(self, concept: v1.ConceptName | v1.Concept) -> str:
        if concept.id not in self._anchors:
            parts = ["_".join(it.split()) for it in (concept.namespace, concept.name) if it]
            spelled = [it if _is_name(it) else re.sub(r"[^\w-]", "_", it) for it in parts]
            self.losses["Names respelled"] += spelled != parts
            self._anchors[concept.id] = f"[{':'.join(spelled)}]"
        return self._anchors[concept.id]


def _moment(fact: v1.MemoryItem) -> tuple[str, str, int]:
    return fact.source.id, fact.relation, fact.time.ToMicroseconds()


def _displaces(fact: v1.MemoryItem) -> bool:
    fields = fact.modifiers.fields
    if "exclusive" in fields:
        return str(fact.modifiers["exclusive"]).lower() == "true"
    return any(name in fields and fact.modifiers[name] == fact.relation for name in _DISPLACING)


def _follows_from_dates(fact: v1.MemoryItem, successor: v1.MemoryItem) -> bool:
    """Returns whether reading both statements would supersede the first again."""
    (*subject, time), (*same, later) = _moment(fact), _moment(successor)
    differs = fact.target.id != successor.target.id
    return _displaces(successor) and subject == same and differs and time < later


def _is_name(text: str) -> bool:
    if re.fullmatch(r"\w+", text):
        return True
    try:
        return ":" not in text and len(parse_stl(f"[{text}] -> [{text}]")) == 1 and "]" not in text
    except StlError:
        return False


@lru_cache(maxsize=4_096)
def _reading(key: str) -> type | None:
    """Asks the parser what a key takes: `float` for a share, `str` for text, `int` for anything."""
    try:
        (value,) = parse_stl(f"[a] -> [b] ::mod({key}=1)")[0].modifiers.values()
    except StlError:
        return None
    return type(value)
