"""Every field of every call, given every kind of bad value: a clear refusal or a sound answer."""

import itertools
import math
import random
import re

import pytest
from google.protobuf.descriptor import FieldDescriptor as Field

from stg_api import METHODS, InternalError, StgError, items, v1
from stg_engine import HANDLERS, Agent, Caller, Detached

NOW = 1_780_000_000.0
TEXTS = ["", " ", "\0\x1b[2J\n", "x" * 1_100_000, "é" * 300, "f:1", "c:1", "f:99", "Ada", ":", "("]
TEXTS += [
    "1.2",
    "-9223372036854775808.0",
    "[Ada] -> [Mill] ::mod(time=9999)",
    "\u0301",
    "31 May 2999",
]
INTEGERS = [0, 1, 1_001, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1, -1, -(2**31), -(2**63)]
NUMBERS = [0, 1e-300, 0.5, 1, -1, 2, 3e38, math.nan, math.inf, -math.inf]
VALUES = {
    Field.CPPTYPE_STRING: TEXTS,
    Field.CPPTYPE_BOOL: [True, False],
    Field.CPPTYPE_ENUM: [0, 1, 2, 3, 99, -1],
    Field.CPPTYPE_DOUBLE: NUMBERS,
    Field.CPPTYPE_FLOAT: NUMBERS,
}
CALLS = [each for each in METHODS.values() if each.handler in HANDLERS]
ASKING = {"question": "Where does Ada work?"}
GOOD = {
    "Write": {"items": [items.fact("Ada", "Pier"), items.episode("tea", "Ben"), items.link(0, 1)]},
    "Merge": {"id": "f:1", "modifiers": {"note": "x"}},
    "Pin": {"ids": ["f:1"]},
    "AddAlias": {"alias": "Countess", "concept": "Ada"},
    "Forget": {"filter": {"kinds": [v1.KIND_FACT]}},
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
    "GetNode": {"name": "Ada"},
    "FindPaths": {"source": "Ada", "target": "Pier"},
}
SEED = [
    items.stl('[Ada] -> [Mill] ::mod(status="at", time=2020)\n[Ada] -> [Pier] ::mod(status="at")'),
    items.episode("Ada works late?", "Ben", "2025-05-08", "t", "Mill", key="k"),
    items.concept("Mill", "Grinds corn", aliases="Works", attributes={"sails": 4}),
]


def leaves(descriptor, depth=4):
    """Yields the path of fields to each scalar."""
    for field in descriptor.fields:
        if field.message_type is None:
            yield (field,)
        elif depth:
            yield from ((field, *rest) for rest in leaves(field.message_type, depth - 1))


def put(message, path, value):
    field, *rest = path
    holder = getattr(message, field.name)
    if field.message_type is not None and field.message_type.GetOptions().map_entry:
        part, *rest = rest
        if part.name == "key":
            holder[value]
        elif rest:
            put(holder["time"], rest, value)
        else:
            holder["Ada"] = value
    elif rest:
        put((holder[0] if holder else holder.add()) if field.is_repeated else holder, rest, value)
    elif field.is_repeated:
        holder.append(value)
    else:
        setattr(message, field.name, value)


def spoil(request, path, value):
    """Returns whether the field's type can hold the value."""
    try:
        put(request, path, value.encode() if path[-1].type == Field.TYPE_BYTES else value)
    except ValueError:
        return False
    return True


def call(agent, request):
    method = METHODS[type(request)]
    reply = agent.apply(method, request.SerializeToString(), NOW, Caller())
    reply = reply() if isinstance(reply, Detached) else reply
    return [
        method.response.FromString(each)
        for each in ([reply] if isinstance(reply, bytes) else reply)
    ]


def check(request):
    agent = Agent()
    call(agent, v1.WriteRequest(items=SEED))
    before = call(agent, v1.ListMemoriesRequest())
    try:
        replies = call(agent, request)
    except StgError as error:
        assert not isinstance(error, InternalError), str(request)[:500]
        assert 0 < len(str(error)) < 1_000
        assert call(agent, v1.ListMemoriesRequest()) == before
        return
    # What it left must be sound, and must load again.
    replies += call(agent, v1.RecallRequest(**ASKING))
    assert not re.search(r": -?(nan|inf)\n", str(replies)), str(request)[:500]
    again = Agent()
    for changes in agent.records():
        for values, _ in itertools.takewhile(bool, map(changes.part, itertools.count())):
            again.core.load(values)
    again.core.finish_load()
    assert call(again, v1.ListMemoriesRequest()) == call(agent, v1.ListMemoriesRequest())


@pytest.mark.parametrize("method", CALLS, ids=lambda method: method.handler)
def test_each_field_alone_and_some_together(method):
    paths = list(leaves(method.request.DESCRIPTOR))
    singles = [
        [(path, value)] for path in paths for value in VALUES.get(path[-1].cpp_type, INTEGERS)
    ]
    chance = random.Random(method.name)
    several = [[chance.choice(singles)[0] for _ in range(3)] for _ in singles[:60]]
    for changes in [[], *singles, *several]:
        request = method.request(**GOOD.get(method.name, {}))
        if all(spoil(request, path, value) for path, value in changes):
            check(request)


@pytest.mark.parametrize("method", CALLS, ids=lambda method: method.handler)
def test_bytes_that_are_no_request_are_refused(method):
    with pytest.raises(StgError, match="malformed"):
        Agent().apply(method, b"\x0a\xff\xff", NOW, Caller())
