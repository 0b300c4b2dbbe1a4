import logging

import pytest
import trio

from stg_api import (
    AgentNotFoundError,
    DamagedStoreError,
    DeadlineExceededError,
    InternalError,
    NodeNotFoundError,
    OverloadedError,
    StlError,
    StorageError,
    UnavailableError,
    items,
    v1,
)
from stg_daemon._mailbox import Ticket
from stg_engine import STGEngine


async def test_waiting_writes_share_one_commit_and_keep_their_order(mock_clock, world):
    await world.write("first")
    before = world.files.commits
    tickets = []
    for number in range(50):
        tickets.append(world.submit_text(f"note {number}"))
        world.submit(v1.RecallRequest(question="first", learn=False))
    revisions = [v1.WriteResponse.FromString(await each.result()).revision for each in tickets]
    assert revisions == list(range(2, 52))
    assert world.files.commits == before + 1


async def test_nothing_is_answered_or_published_before_its_commit(mock_clock, world, gate):
    await world.write("first")
    subscription = await world.watch()
    world.files.before_commit = gate
    write = world.submit_text("the kettle is blue")
    await gate.reached()
    read = world.submit(v1.RecallRequest(question="kettle"))
    await trio.testing.wait_all_tasks_blocked()
    assert (write.done, read.done, subscription.changes) == (False, False, [])
    gate.open()
    assert v1.RecallResponse.FromString(await read.result()).memories


async def test_a_short_read_of_an_idle_agent_is_answered_at_once(mock_clock, world):
    await world.write("the kettle is blue")
    await world.settle()
    assert world.submit(v1.RecallRequest(question="kettle")).done


async def test_a_refused_write_leaves_its_neighbours_alone(mock_clock, world):
    before = world.submit_text("before")
    bad = world.submit(v1.WriteRequest(items=[items.episode("half"), items.stl("[A] -> [")]))
    after = world.submit_text("after")
    with pytest.raises(StlError):
        await bad.result()
    await before.result(), await after.result()
    assert await world.texts() == ["before", "after"]


async def test_only_a_write_that_stores_something_creates_an_agent(mock_clock, world):
    with pytest.raises(StlError):
        await world.write(items.stl("[A] -> ["))
    await world.call(v1.ForgetRequest(filter=v1.Filter(keys=["k"]), request_id="r"))
    assert not (await world.call(v1.RecallRequest(question="x"), missing_ok=True)).memories
    assert not (await world.call(v1.RecallRequest(question="x"), "default")).memories
    await world.advance(5, steps=5)
    with pytest.raises(AgentNotFoundError):
        await world.texts()
    assert world.files.names() == []


async def test_a_failed_commit_fails_its_batch_and_service_resumes(mock_clock, world):
    await world.write("kept")

    def fail():
        raise StorageError("the disk is full")

    world.files.before_commit = fail
    for ticket in [world.submit_text("lost"), world.submit_text("lost too")]:
        with pytest.raises(StorageError, match="full"):
            await ticket.result()
    world.files.before_commit = lambda: None
    await world.write("later")
    assert await world.texts() == ["kept", "later"]


async def test_a_bug_fails_one_call_and_the_agent_restarts_from_disk(mock_clock, world, caplog):
    await world.write("kept")
    secret = "marker" + "word"

    def buggy(agent):
        half = v1.WriteRequest(items=[items.episode("half done")]).SerializeToString()
        agent.core.call("Write", half, world.now(), True, True)
        raise KeyError(secret)

    before = world.submit_text("before")
    with caplog.at_level(logging.INFO), pytest.raises(InternalError) as raised:
        await world.ask(buggy, writes=True)
    await before.result()
    assert await world.texts() == ["kept", "before"]
    assert "KeyError" in caplog.text
    assert secret not in caplog.text + str(raised.value)


async def test_a_write_by_another_program_is_not_overwritten(mock_clock, world):
    await world.write("ours")
    with STGEngine.open(world.files.path("a"), clock=world.now) as other:
        other.remember("theirs")
    with pytest.raises(UnavailableError):
        await world.write("again")
    await world.write("again")
    assert await world.texts() == ["ours", "theirs", "again"]


async def test_a_damaged_file_takes_out_only_its_agent_and_is_kept_until_deleted(mock_clock, world):
    path = world.files.path("a")
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(DamagedStoreError):
        await world.write("x")
    await world.write("fine", agent="b")
    assert path.read_bytes() == b"not a database" * 100
    await world.agents.delete("a")
    await world.write("anew")
    assert await world.texts() == ["anew"]


async def test_a_full_mailbox_refuses_at_once_and_spares_other_agents(mock_clock, world):
    await world.restart(mailbox_calls=3)
    tickets = [world.submit_text(f"note {number}") for number in range(3)]
    with pytest.raises(OverloadedError, match="3 calls"):
        world.submit_text("one too many")
    await world.write("fine", agent="b")
    await tickets[-1].result()
    assert len(await world.texts()) == 3


async def test_calls_that_nobody_waits_for_are_dropped(world, gate, mock_clock):
    world.files.before_commit = gate
    world.submit_text("first")
    await gate.reached()
    late = world.submit_text("late", deadline=trio.current_time() + 1)
    with trio.CancelScope() as scope:
        scope.cancel()
        await world.submit_text("cancelled").result()
    mock_clock.jump(2)
    gate.open()
    with pytest.raises(DeadlineExceededError):
        await late.result()
    assert await world.texts() == ["first"]


async def test_a_busy_agent_does_not_stall_another(mock_clock, world, gate, nursery):
    await world.write("first")
    nursery.start_soon(world.agents.ask, "a", Ticket(gate, slow=True))
    await gate.reached()
    await world.write("the kettle is blue", agent="b")
    assert (await world.call(v1.RecallRequest(question="kettle"), "b")).memories
    gate.open()
    await world.settle()


@pytest.mark.parametrize("stop", [False, True])
async def test_what_a_recall_learns_is_stored_within_a_second_or_at_a_stop(mock_clock, world, stop):
    id = await world.write(items.fact("Newton", "Calculus", "invented"))

    def stored_salience():
        return STGEngine.load(world.files.path("a"), clock=world.now).get_memory(id).salience

    before, commits = stored_salience(), world.files.commits
    for _ in range(5):
        await world.call(v1.RecallRequest(question="Newton Calculus"))
    assert world.files.commits == commits
    await (world.agents.close() if stop else world.advance(1))
    assert world.files.commits == commits + 1
    assert stored_salience() > before


async def test_closing_finishes_queued_writes_and_refuses_new_ones(mock_clock, world):
    queued = world.submit_text("queued")
    await world.agents.close()
    assert queued.done
    with pytest.raises(UnavailableError):
        world.submit_text("too late")
    await world.restart()
    assert await world.texts() == ["queued"]


async def test_an_error_from_a_read_leaves_the_agent_loaded(mock_clock, world):
    await world.write("first")
    with pytest.raises(NodeNotFoundError):
        await world.call(v1.GetNodeRequest(name="Nobody"))
    await world.texts()
    assert world.files.opened == ["a"]
