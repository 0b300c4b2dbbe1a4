"""Which calls a busy agent takes, and which it refuses at once."""

import threading
import time

import pytest
import trio

from stg_api import OverloadedError, v1
from stg_daemon._mailbox import FEW_CALLS
from stg_daemon._room import ROOM_BYTES, Room
from stg_engine import HANDLERS

COST_S = 0.02


@pytest.fixture
async def threads(world, monkeypatch):
    """Makes GetSettings costly, and lets the agent learn that. Lists the threads that it ran in."""
    ran_in, get_settings = [], HANDLERS["GetSettings"]

    def costly(*arguments):
        ran_in.append(threading.current_thread())
        time.sleep(COST_S)
        return get_settings(*arguments)

    monkeypatch.setitem(HANDLERS, "GetSettings", costly)
    await world.restart(max_wait_s=1)
    await world.write("Ada likes tea")
    for _ in range(16):
        await world.call(v1.GetSettingsRequest())
    return ran_in


def fill(world, match, **options):
    taken = []
    with pytest.raises(OverloadedError, match=match):
        while True:
            taken.append(world.submit(v1.GetSettingsRequest(), **options))
    return taken


async def test_a_call_that_proves_costly_leaves_the_loop(world, mock_clock, threads):
    assert threads[0] is threading.current_thread()
    assert threads[-1] is not threading.current_thread()


async def test_a_long_wait_is_refused_long_before_the_mailbox_is_full(world, mock_clock, threads):
    taken = fill(world, "over 1 s of work")
    assert FEW_CALLS <= len(taken) <= 2 / COST_S
    await world.write("Ben is served meanwhile", agent="b")
    for ticket in taken:
        await ticket.result()
    await world.call(v1.GetSettingsRequest())


async def test_a_call_that_would_miss_its_deadline_is_refused(world, mock_clock, threads):
    taken = fill(world, "deadline", deadline=trio.current_time() + 10 * COST_S)
    assert 1 <= len(taken) <= 10
    await world.call(v1.GetSettingsRequest())  # One that can wait is still taken.


def test_requests_share_one_bound_on_their_bytes():
    room = Room()
    with room.held() as first:
        first(ROOM_BYTES)
        first(1)  # Alone, it has only its own limit.
        with room.held() as second, pytest.raises(OverloadedError, match="1024 MiB"):
            second(1)
    with room.held() as first, room.held() as second:
        first(ROOM_BYTES - 1)
        second(1)
