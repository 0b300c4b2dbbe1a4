"""Two daemons' actors on one database and one mock clock. Nothing routes, so calls go anywhere."""

import pytest
import trio

from stg_api import AgentNotFoundError, CursorExpiredError, UnavailableError, items, v1
from stg_daemon._actor import TRACE_DELAY_S
from stg_daemon._feeds import POLL_S
from stg_daemon._watch import BOOKMARK_S
from world import Gate, World


@pytest.fixture
async def worlds(nursery, mock_clock, new_rows):
    made = [World(nursery, mock_clock, await trio.to_thread.run_sync(new_rows)) for _ in range(2)]
    for world in made:
        await world.restart()
    return made


async def sql(world, statement):
    return await trio.to_thread.run_sync(world.files.database.rows, statement)


async def epoch(world):
    return (await sql(world, "SELECT epoch FROM stg.agents"))[0][0]


def watched(subscription):
    return [item.memory.text for change in subscription.changes for item in change.items]


async def test_daemons_that_claim_in_turn_build_one_memory(mock_clock, worlds):
    written, ids = [], set()
    for number in range(10):
        writer, reader = worlds[number % 2], worlds[number // 3 % 2]
        written.append(f"note {number}")
        ids.add(await writer.write(written[-1]))
        assert await reader.texts() == written
    assert len(ids) == 10


async def test_a_retry_in_another_daemon_applies_once(mock_clock, worlds):
    one, other = worlds
    await one.write("first")
    request = v1.WriteRequest(items=[items.episode("yes", thread="t")], request_id="r")
    replies = [await world.call(request) for world in (other, one, one, other)]
    assert replies == replies[:1] * 4
    assert await one.texts() == ["first", "yes"]


async def test_a_refusal_is_never_from_a_stale_copy(mock_clock, worlds):
    one, other = worlds
    await one.watch(activations=True)  # This keeps even an agent that does not exist loaded.
    with pytest.raises(AgentNotFoundError):
        await one.texts()
    await other.write("tea")
    assert await one.texts() == ["tea"]
    id = await other.write("coffee")
    assert (await one.call(v1.GetMemoryRequest(id=id))).memory.text == "coffee"
    await other.write("milk")
    await one.call(v1.WriteRequest(items=[items.episode("sugar")], if_revision=3))
    await other.agents.delete("a")
    with pytest.raises(AgentNotFoundError):
        await one.texts()


@pytest.mark.parametrize("exists", [True, False])
async def test_a_commit_after_the_takeover_fails_and_stores_nothing(mock_clock, worlds, exists):
    one, other = worlds
    if exists:
        await one.write("first")
    one.files.before_commit = gate = Gate()
    late = one.submit_text("late")
    await gate.reached()
    await other.write("winner")
    gate.open()
    with pytest.raises(UnavailableError, match="another daemon"):
        await late.result()
    assert await one.texts() == ["first"] * exists + ["winner"]


async def test_a_copy_that_is_ahead_of_a_promoted_replica_is_dropped(mock_clock, worlds):
    one, _ = worlds
    await one.write("kept")
    for table in ("agents", "records", "log"):
        await sql(one, f"CREATE TABLE {table}_then AS TABLE stg.{table}")
    await one.write("not replicated")
    for table in ("agents", "records", "log"):
        await sql(one, f"DELETE FROM stg.{table}")
        await sql(one, f"INSERT INTO stg.{table} OVERRIDING SYSTEM VALUE TABLE {table}_then")
        await sql(one, f"DROP TABLE {table}_then")
    assert await one.texts() == ["kept"]


async def test_jobs_and_traces_do_not_take_an_agent_back(mock_clock, worlds, caplog):
    one, other = worlds
    await one.write("green tea", "black tea")
    await one.call(v1.RecallRequest(question="tea", learn=True))
    assert await one.ask(lambda agent: agent.has_traces)
    await other.write("coffee")
    taken = await epoch(one)
    await one.advance(TRACE_DELAY_S)
    assert not one.agents.is_loaded("a")

    await one.texts()
    await other.texts()
    await one.advance(4.5, steps=9)  # Its first jobs are due, and it has not yet looked around.
    assert not one.agents.is_loaded("a") and other.agents.is_loaded("a")
    await one.advance(86_400, steps=10)
    assert await epoch(one) == taken + 2
    assert not caplog.records


async def test_an_idle_stale_copy_is_dropped(mock_clock, worlds):
    one, other = worlds
    await one.write("tea")
    await one.advance(30, steps=30)
    await other.texts()
    assert one.agents.is_loaded("a")
    await one.advance(6 * POLL_S, steps=6)
    assert not one.agents.is_loaded("a") and other.agents.is_loaded("a")


@pytest.mark.parametrize("activations", [False, True])
async def test_a_watcher_at_the_wrong_daemon_misses_nothing_and_takes_nothing(
    mock_clock, worlds, activations
):
    one, other = worlds
    await one.write("before")
    subscription, seen = await one.watch(changes=True, activations=activations), []
    await other.texts()
    taken = await epoch(one)
    for number in range(3):
        await other.write(f"note {number}")
        await one.advance(POLL_S)
        assert isinstance(subscription.error, UnavailableError)
        cursor = subscription.responses[-1].cursor
        subscription = await one.watch(cursor=cursor, changes=True, activations=activations)
        seen += watched(subscription)
    await one.advance(3 * BOOKMARK_S, steps=30)
    assert seen == ["note 0", "note 1", "note 2"] and await epoch(one) == taken
    assert not one.agents.is_loaded("a")

    subscription = await one.watch(cursor=subscription.responses[-1].cursor)
    await one.write("back")
    await one.advance(3 * POLL_S, steps=3)
    assert (watched(subscription), subscription.error) == (["back"], None)


async def test_a_watcher_that_is_catching_up_takes_nothing(mock_clock, worlds):
    one, other = worlds
    await one.write("first")
    subscription = await one.watch()
    subscription.stall()
    await one.write("second")
    await one.settle()
    await one.write("third")
    await other.write("fourth")
    taken = await epoch(one)
    subscription.reading.set()
    await one.settle()
    assert watched(subscription) == ["second", "third", "fourth"] and await epoch(one) == taken


async def test_a_daemon_that_wakes_sends_no_stale_bookmark(mock_clock, worlds):
    one, other = worlds
    await one.write("tea")
    subscription = await one.watch()
    await one.advance(BOOKMARK_S + POLL_S, steps=31)
    assert len(subscription.responses) == 2
    await other.write("coffee")
    await one.advance(2 * BOOKMARK_S)
    assert len(subscription.responses) == 2
    assert isinstance(subscription.error, UnavailableError)


async def test_text_that_another_daemon_erased_is_not_sent_from_a_cache(mock_clock, worlds):
    one, other = worlds
    start = (await one.watch()).responses[0].cursor
    id = await one.write("zqxmarker")
    await one.settle()
    await other.call(v1.ForgetRequest(filter=v1.Filter(ids=[id])))
    replayed = await one.watch(cursor=start)
    assert len(replayed.changes) == 2 and b"zqxmarker" not in b"".join(replayed.encoded)


async def test_a_deletion_elsewhere_expires_a_cursor(mock_clock, worlds):
    one, other = worlds
    await one.write("tea")
    subscription = await one.watch()
    await other.agents.delete("a")
    await one.advance(POLL_S)
    assert isinstance(subscription.error, UnavailableError)
    resumed = await one.watch(cursor=subscription.responses[-1].cursor)
    assert isinstance(resumed.error, CursorExpiredError)


async def test_a_watcher_learns_of_a_commit_whose_answer_was_lost(mock_clock, worlds, monkeypatch):
    from stg_daemon._postgres._store import PostgresStore

    def unanswered(*arguments):
        commit(*arguments)
        raise UnavailableError("the connection broke")

    one, commit = worlds[0], PostgresStore.commit
    await one.write("first")
    monkeypatch.setattr(PostgresStore, "commit", unanswered)
    await one.restart()
    subscription = await one.watch()
    with pytest.raises(UnavailableError):
        await one.write("stored")
    await one.advance(POLL_S)
    assert isinstance(subscription.error, UnavailableError)
    assert watched(await one.watch(cursor=subscription.responses[-1].cursor)) == ["stored"]


async def test_an_id_is_not_used_again_after_a_deletion_elsewhere(mock_clock, worlds):
    one, other = worlds
    await one.watch(activations=True)
    id = await other.write("tea")
    await other.agents.delete("a")
    assert await one.write("coffee") != id
