"""Every field of every call, given every kind of bad value: a clear refusal or a sound answer."""

import itertools
import re

import pytest

from bad_requests import ASKING, SEED, bad_requests, fault, good_request, undecodable
from stg_api import METHODS, InvalidArgumentError, StgError, v1, wire
from stg_engine import HANDLERS, Agent, Caller, Detached

NOW = 1_780_000_000.0
CALLS = [each for each in METHODS.values() if each.handler in HANDLERS]


def call(agent, request):
    method = METHODS[type(request)]
    reply = agent.apply(method, request.SerializeToString(), NOW, Caller())
    reply = reply() if isinstance(reply, Detached) else reply
    return [
        method.response.FromString(each)
        for each in ([reply] if isinstance(reply, bytes) else reply)
    ]


def seeded():
    agent = Agent()
    call(agent, v1.WriteRequest(items=SEED))
    return agent


def outcome(request):
    """Returns the status code and the message."""
    agent = seeded()
    before = agent.core.export(NOW)
    try:
        replies = call(agent, request)
    except StgError as error:
        assert agent.core.export(NOW) == before, str(request)[:500]
        return wire.to_status(error).code, str(error)
    # What it left must be sound, and must load again.
    replies += call(agent, v1.RecallRequest(**ASKING))
    assert not re.search(r": -?(nan|inf)\n", str(replies)), str(request)[:500]
    again = Agent()
    for changes in agent.records():
        for values, _ in itertools.takewhile(bool, map(changes.part, itertools.count())):
            again.core.load(values)
    again.core.finish_load()
    assert call(again, v1.ListMemoriesRequest()) == call(agent, v1.ListMemoriesRequest())
    return "OK", ""


@pytest.mark.parametrize("method", CALLS, ids=lambda method: method.handler)
def test_each_field_alone_and_some_together(method):
    good = good_request(method)
    assert outcome(good) == ("OK", "")
    faults = [fault(changes, *outcome(request)) for request, changes in bad_requests(good)]
    assert not any(faults), "\n".join(filter(None, faults))


@pytest.mark.parametrize("method", CALLS, ids=lambda method: method.handler)
def test_bytes_that_are_no_request_are_refused(method):
    agent = seeded()
    for request in undecodable(good_request(method)):
        with pytest.raises(InvalidArgumentError, match="malformed"):
            agent.apply(method, request, NOW, Caller())
