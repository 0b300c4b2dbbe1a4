"""Bad requests for every call, made from its descriptor, and which of them must be refused."""

import math
import random
import re
from typing import NamedTuple

from google.protobuf.descriptor import FieldDescriptor as Field

from stg_api import items, v1

HUGE = "x" * 1_100_000
CONTROLS = "\0\x1b[2J\n"
TEXTS = ["", HUGE, CONTROLS, " ", "é" * 300, "f:1", "c:1", "f:99", "Ada", ":", "(", "1.2"]
TEXTS += ["-9223372036854775808.0", "[Ada] -> [Mill] ::mod(time=9999)", "\u0301", "31 May 2999"]
INTEGERS = [0, 2**31 - 1, 2**63 - 1, -(2**63), -1, 1, 1_001, 2**32 - 1, 2**64 - 1, -(2**31)]
NUMBERS = [0, math.nan, math.inf, 3e38, -2, 1e-300, 0.5, 1, -1, 2, -math.inf]
VALUES = {
    Field.CPPTYPE_STRING: TEXTS,
    Field.CPPTYPE_BOOL: [True, False],
    Field.CPPTYPE_ENUM: [0, 99, -1, 1, 2, 3],
    Field.CPPTYPE_DOUBLE: NUMBERS,
    Field.CPPTYPE_FLOAT: NUMBERS,
}
"""The worst come first: a short run takes `WORST` of each."""
WORST = {Field.CPPTYPE_STRING: 3, Field.CPPTYPE_ENUM: 2}

SEED = [
    items.stl('[Ada] -> [Mill] ::mod(status="at", time=2020)\n[Ada] -> [Pier] ::mod(status="at")'),
    items.episode("Ada works late?", "Ben", "2025-05-08", "t", "Mill", key="k"),
    items.concept("Mill", "Grinds corn", aliases="Works", attributes={"sails": 4}),
    items.stl("[Skill:Greet] -> [Ada]"),
]
ASKING = {"question": "Where does Ada work?"}
_NOTE = b"Tea is hot."
_WRITE = v1.WriteRequest(items=[items.fact("Ada", "Pier")]).SerializeToString()
GOOD = {
    "Write": {"items": [items.fact("Ada", "Pier"), items.episode("tea", "Ben"), items.link(0, 1)]},
    "WriteInParts": {"part": _WRITE, "last": True},
    "Merge": {"id": "f:1", "modifiers": {"note": "x"}},
    "Pin": {"ids": ["f:1"]},
    "AddAlias": {"alias": "Countess", "concept": "Ada"},
    "RemoveAlias": {"alias": "Works"},
    "Forget": {"filter": {"kinds": [v1.KIND_EPISODE]}},
    "Recall": {**ASKING, "explain": True, "cues": [{"ids": ["f:1"], "weights": [1]}]},
    "BatchRecall": {"requests": [ASKING]},
    "Propagate": {"recall": ASKING},
    "Search": {"query": "Ada"},
    "GetContext": {"recall": ASKING},
    "Reinforce": {**ASKING, "useful": ["f:1"]},
    "Select": {"nodes": ["Ada"]},
    "LearnPath": {"concepts": ["Ada", "Pier"]},
    "Coactivate": {"activations": {"Ada": 1}},
    "Stimulate": {"node": "Ada", "force": 0.5},
    "GetMemory": {"id": "f:1"},
    "GetHistory": {"id": "f:1"},
    "GetNode": {"name": "Ada"},
    "FindPaths": {"source": "Ada", "target": "Pier"},
    "RunJob": {"job": v1.JOB_DECAY},
    "Import": {"file": {"name": "notes.txt", "size_bytes": len(_NOTE)}, "data": _NOTE},
    "CreateToken": {"token": {"rights": [v1.RIGHT_READ], "agents": ["ada"]}},
    "SkillServiceGet": {"name": "Greet"},
    "SkillServiceConfigure": {"name": "Greet", "stl_io": True},
    "SkillServiceRun": {"name": "Greet"},
}
"""A request that succeeds after `SEED`, by `Method.handler`, where the empty one does not."""

_TIMESTAMP_SECONDS = range(-62_135_596_800, 253_402_300_800)
# The fields that take a value which any other field of their type must refuse.
_ANY_LENGTH = {"ImportRequest.data", "SkillServiceRunRequest.stdin"}
_ANY_SIZE = {"Value.number_value", "SkillServiceConfigureRequest.timeout_s"}
_RIGHT_BY_STATE = {"WriteRequest.if_revision", "Cursor.revision", "Cursor.offset"}
_SET_BY_THE_DAEMON = {"Token.id", "Token.create_time"}
_NEVER_EMPTY = {
    *("FactInput.source", "FactInput.target", "EpisodeInput.text", "EpisodeInput.about"),
    *("ConceptInput.name", "ConceptInput.aliases", "NodeRef.node", "FieldsEntry.key"),
    *("PinRequest.ids", "AddAliasRequest.alias", "AddAliasRequest.concept", "Names.names"),
    *("RemoveAliasRequest.alias", "StimulateRequest.node", "GetNodeRequest.name"),
    *("GetMemoryRequest.id", "GetMemoryRequest.key", "GetHistoryRequest.id", "Token.agents"),
    *("FindPathsRequest.source", "FindPathsRequest.target", "WriteItem.supersedes"),
    *("SkillServiceGetRequest.name", "SkillServiceRunRequest.name", "RevokeTokenRequest.id"),
}


class Change(NamedTuple):
    """One value, and the fields that lead from a request to its place."""

    path: tuple
    value: object

    def __str__(self):
        return f"{'.'.join(field.name for field in self.path)} = {self.value!r:.30}"

    @property
    def is_invalid(self):
        """Whether no state of a memory could make the value a right one."""
        field, value = self.path[-1], self.value
        *_, name = names = [f"{each.containing_type.name}.{each.name}" for each in self.path]
        if (_RIGHT_BY_STATE | _SET_BY_THE_DAEMON).intersection(names):
            return False
        if name == "Timestamp.seconds":
            return value not in _TIMESTAMP_SECONDS
        if name == "Timestamp.nanos":
            return not 0 <= value < 10**9
        if field.enum_type is not None:
            return value not in field.enum_type.values_by_number
        if name == "SkillServiceRunRequest.timeout_s":  # Any longer one means the daemon's maximum.
            return not value > 0
        if isinstance(value, str):
            is_literal = name in ("GetMemoryRequest.key", "Token.agents")  # Spaces count in them.
            is_blank = not (value if is_literal else value.strip()) and name in _NEVER_EMPTY
            return is_blank or (value == HUGE and name not in _ANY_LENGTH)
        if field.cpp_type in (Field.CPPTYPE_DOUBLE, Field.CPPTYPE_FLOAT):
            return not math.isfinite(value) or not (-1 <= value < 1e30 or name in _ANY_SIZE)
        return value >= (2**31 - 1 if field.cpp_type == Field.CPPTYPE_UINT32 else 2**63 - 1)

    def is_named_in(self, message):
        """Whether a message names the field, one that holds it, or what is wrong with it."""
        if self.value in (HUGE, 2**63 - 1, 2**64 - 1) and re.search(
            "limit|at most|size_bytes", message
        ):
            return True
        if isinstance(self.value, str) and not self.value.strip() and "is empty" in message:
            return True
        names = [field.name for field in self.path]
        names += [field.containing_type.name for field in self.path]
        words = re.findall("[A-Za-z][a-z]+", " ".join(names).replace("Request", ""))
        return any(word.lower().removesuffix("s") in message.lower() for word in words)


def leaves(descriptor, depth=5):
    """Yields the path of fields to each scalar. Only JSON values nest deeper than `depth`."""
    for field in descriptor.fields:
        if field.message_type is None:
            yield (field,)
        elif depth and not (descriptor.name == "Value" and depth < 3):
            yield from ((field, *rest) for rest in leaves(field.message_type, depth - 1))


def _put(message, path, value):
    field, *rest = path
    holder = getattr(message, field.name)
    if field.message_type is not None and field.message_type.GetOptions().map_entry:
        part, *rest = rest
        if part.name == "key":
            entry = holder[value]
            if hasattr(entry, "string_value"):
                entry.string_value = "x"
        elif rest:
            _put(holder["time"], rest, value)
        else:
            holder["Ada"] = value
    elif rest:
        _put((holder[0] if holder else holder.add()) if field.is_repeated else holder, rest, value)
    elif field.is_repeated:
        holder.append(value)
    else:
        setattr(message, field.name, value)


def spoiled(good, changes):
    """Returns a copy of a request with these changes, or `None` if a type cannot hold its value."""
    request = type(good)()
    request.CopyFrom(good)
    try:
        for path, value in changes:
            _put(request, path, value.encode() if path[-1].type == Field.TYPE_BYTES else value)
    except ValueError:
        return None
    return request


def good_request(method):
    return method.request(**GOOD.get(method.handler, {}))


def bad_requests(good, *, short=False):
    """Yields each request with its changes: each field alone, then some together."""
    singles = [
        [Change(path, value)]
        for path in leaves(good.DESCRIPTOR)
        for kind in [path[-1].cpp_type]
        for value in VALUES.get(kind, INTEGERS)[: WORST.get(kind, 5) if short else None]
    ]
    chance = random.Random(good.DESCRIPTOR.name)
    several = [[chance.choice(singles)[0] for _ in range(3)] for _ in singles[: 5 if short else 60]]
    for changes in singles + several:
        if (request := spoiled(good, changes)) is not None:
            yield request, changes


def fault(changes, code, message):
    """Returns what is wrong with how a request ended, if anything. `code` is gRPC's name."""
    if code in ("INTERNAL", "UNKNOWN", "UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED"):
        problem = "failed"
    elif code != "OK" and not 0 < len(message) < 1_000:
        problem = "has no short message"
    elif len(changes) > 1 or not changes[0].is_invalid:
        return None
    elif code != "INVALID_ARGUMENT":
        problem = "is not refused as invalid"
    elif not changes[0].is_named_in(message):
        problem = "is not named"
    else:
        return None
    return f"{', '.join(map(str, changes))} {problem}: {code} {message:.200}"


def undecodable(good):
    """Yields bytes that are no request: cut short, nested without end, or with text not UTF-8."""
    encoded = good.SerializeToString()
    yield from (encoded + ending for ending in (b"\x0a\xff\xff", b"\xff" * 11, b"\0", b"\x0f"))
    yield encoded + b"\xfb\x07" * 100_000  # Each opens a group.
    for path in leaves(good.DESCRIPTOR):
        if path[-1].type == Field.TYPE_STRING:
            marked = spoiled(good, [Change(path, "~mark~")]).SerializeToString()
            yield marked.replace(b"~mark~", b"~\xed\xa0\x80\xff~")
