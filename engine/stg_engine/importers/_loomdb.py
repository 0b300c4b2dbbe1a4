"""LoomDB's backups: that of version 2.1, and the older one with lists of nodes and edges."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, TypeAlias

import msgspec

from stg_api import InvalidArgumentError, items, v1
from stg_engine.importers._scratch import MAX_NAME_CHARS, Scratch, at

_MIN_DECAY_RATE = 0.000_001
_DEFAULT_DECAY_RATE = 0.9
_MAX_STABILITY = 100.0
_BROUGHT_INTO_RANGE = "Numbers that were missing or out of range, and were brought into range"


# LoomDB writes a number that is not finite as null.
class _Life(msgspec.Struct):
    id: str
    activation: float | None
    last_tick: int
    stability: float | None = 1.0


class _Concept(msgspec.Struct):
    name: str
    definition: str


class _Episode(msgspec.Struct):
    summary: str
    timestamp: str


class _State(msgspec.Struct):
    valence: float | None
    arousal: float | None


class _Node(msgspec.Struct, rename="pascal"):
    concept: tuple[_Life, _Concept] | None = None
    episode: tuple[_Life, _Episode] | None = None
    state: tuple[_Life, _State] | None = None


class _Connection(msgspec.Struct):
    target: str
    weight: float | None


class _OldEdge(msgspec.Struct, array_like=True):
    source: str
    target: str
    weight: float | None = 1.0


_OldKind: TypeAlias = Literal["Associated", "Inhibited", "Preceded", "Mentioned", "Evoked"]


class _Backup(msgspec.Struct):
    nodes: dict[str, _Node] | list[_Node]
    current_tick: int
    decay_rate: float | None
    adjacency: dict[str, list[_Connection]] | None = None
    edges: list[dict[_OldKind, _OldEdge]] | None = None


def read(text: str, file: v1.ImportFile, scratch: Scratch) -> None:
    try:
        backup = msgspec.json.decode(text, type=_Backup)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidArgumentError(f"it is not a whole LoomDB backup: {error!s:.300}") from None
    if backup.adjacency is None and backup.edges is None:
        raise InvalidArgumentError("it is not a whole LoomDB backup: it has no `adjacency`")
    rate = _within(scratch, backup.decay_rate, _MIN_DECAY_RATE, 1, _DEFAULT_DECAY_RATE)
    if rate != _DEFAULT_DECAY_RATE:
        request = v1.ConfigureRequest(settings=v1.Settings(decay_rate=rate))
        scratch.call("Configure", request, v1.ConfigureResponse)
        scratch.notes.append(f"Its decay_rate is {rate:g}, which only an empty agent takes over.")

    written = list(_add_nodes(backup, scratch))
    ids = {life.id: scratch.id_of(index) for life, index in written}
    lives: dict[str, tuple[float, float]] = {}
    for life, _ in written:
        stability = _within(scratch, life.stability, 1, _MAX_STABILITY, 1)
        ticks = max(0, min(backup.current_tick - life.last_tick, 2**64))
        # It decayed by the stability that it had there, which may be under our least.
        slowness = life.stability if life.stability and life.stability > 0 else 1
        activation = _within(scratch, life.activation, 0, 1, 0) * rate ** (ticks / slowness)
        # Concepts of one name are one concept here.
        before = lives.get(ids[life.id], (0, 1))
        lives[ids[life.id]] = max(activation, before[0]), max(stability, before[1])
    for id, (activation, stability) in lives.items():
        scratch.core.set_activation(id, activation, stability)
    scratch.changed["Concepts joined with another of the same name"] += len(written) - len(lives)

    weights: dict[tuple[str, str], list[float]] = defaultdict(list)
    for source, target, weight in _edges(backup):
        if source in ids and target in ids and weight:
            weights[ids[source], ids[target]].append(weight)
        else:
            scratch.left_out["edges with no weight or a missing node"] += 1
    for (source, target), parallel in weights.items():
        scratch.changed["Parallel edges added into one link"] += len(parallel) - 1
        scratch.add(
            items.link(source, target, _within(scratch, sum(parallel), -1, 1, 0)), "an edge"
        )


def _add_nodes(backup: _Backup, scratch: Scratch) -> Iterator[tuple[_Life, int]]:
    nodes = backup.nodes.values() if isinstance(backup.nodes, dict) else backup.nodes
    kinds = [node.concept or node.episode or node.state for node in nodes]
    if None in kinds:
        raise InvalidArgumentError("one of its nodes is no Concept, Episode or State")
    # The order of a map is arbitrary, and of two definitions the one used last should stand.
    for life, body in sorted(filter(None, kinds), key=lambda it: (it[0].last_tick, it[0].id)):
        place = f"node {life.id}"
        with at(place):
            item = _item(body, f"loomdb:{life.id}", scratch)
        if item is None:
            scratch.left_out["nodes with no text"] += 1
        else:
            yield life, scratch.add(item, place)


def _item(body: _Concept | _Episode | _State, origin: str, scratch: Scratch) -> v1.WriteItem | None:
    if isinstance(body, _State):
        valence = _within(scratch, body.valence, -1, 1, 0)
        return items.state(valence, _within(scratch, body.arousal, 0, 1, 0), origin=origin)
    if isinstance(body, _Episode):
        has_text = body.summary.strip()
        return items.episode(body.summary, time=body.timestamp, origin=origin) if has_text else None
    if body.name.strip() and len(body.name) <= MAX_NAME_CHARS:
        return items.concept(body.name, body.definition, origin=origin)
    if not (text := ": ".join(filter(str.strip, (body.name, body.definition)))):
        return None
    scratch.changed["Concepts with an empty or overlong name, stored as episodes"] += 1
    return items.episode(text, origin=origin)


def _edges(backup: _Backup) -> Iterator[tuple[str, str, float | None]]:
    for source, connections in (backup.adjacency or {}).items():
        yield from ((source, each.target, each.weight) for each in connections)
    for tagged in backup.edges or ():
        for kind, edge in tagged.items():
            inhibits = kind == "Inhibited" and edge.weight
            yield edge.source, edge.target, -abs(edge.weight or 0) if inhibits else edge.weight


def _within(scratch: Scratch, value: float | None, low: float, high: float, unset: float) -> float:
    fitted = unset if value is None else min(max(value, low), high)
    scratch.changed[_BROUGHT_INTO_RANGE] += fitted != value
    return fitted
