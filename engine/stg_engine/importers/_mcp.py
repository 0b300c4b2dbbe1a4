"""The knowledge graph of the MCP reference memory server: one entity or relation on each line."""

import msgspec

from stg_api import InvalidArgumentError, items, v1
from stg_engine.importers._scratch import Scratch


class _Entity(msgspec.Struct, tag="entity", rename="camel"):
    name: str
    entity_type: str | None = None
    observations: list[str] | None = None


class _Relation(msgspec.Struct, tag="relation", rename={"source": "from", "kind": "relationType"}):
    source: str
    to: str
    kind: str


_DECODER = msgspec.json.Decoder(_Entity | _Relation)


def read(text: str, file: v1.ImportFile, scratch: Scratch) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        place = f"line {number}"
        try:
            entry = _DECODER.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InvalidArgumentError(
                f"{place} is not one entity or relation of the MCP memory server: {error!s:.300}"
            ) from None
        if isinstance(entry, _Relation):
            scratch.add(items.fact(entry.source, entry.to, entry.kind), place)
            continue
        attributes = {"type": entry.entity_type} if entry.entity_type else None
        scratch.add(items.concept(entry.name, attributes=attributes), place)
        for observation in filter(str.strip, entry.observations or ()):
            # An observation has no subject, and would be recalled as just "Speaks Spanish".
            scratch.add(items.episode(f"{entry.name}: {observation}", about=entry.name), place)
