import pytest

from stg_api import (
    CursorExpiredError,
    InvalidArgumentError,
    OverloadedError,
    UnavailableError,
    items,
    v1,
)
from stg_daemon._activations import KEPT_ACTIVATIONS


def texts(subscription):
    return [item.memory.text for change in subscription.changes for item in change.items]


async def stimulate(world, node):
    await world.call(v1.StimulateRequest(node=node, force=0.5))


async def test_a_watch_may_precede_the_first_write_and_creates_no_agent(mock_clock, world):
    subscription = await world.watch()
    assert world.files.names() == []
    await world.write("first")
    await world.settle()
    assert texts(subscription) == ["first"]


async def test_a_cursor_from_before_the_first_write_survives_a_restart(mock_clock, world):
    cursor = (await world.watch()).responses[0].cursor
    await world.restart()
    await world.write("first")
    assert texts(await world.watch(cursor=cursor)) == ["first"]


async def test_a_watch_resumes_from_every_cursor_with_no_gap_or_repeat(mock_clock, world):
    whole = await world.watch()
    await world.write("small")
    await world.write(*(f"note {number}" for number in range(3_000)))
    await world.write("last")
    await world.settle()
    assert any(change.partial for change in whole.changes)
    assert len(texts(whole)) == 3_002
    await world.restart()
    assert isinstance(whole.error, UnavailableError)
    seen = 0
    for response in whole.responses:
        seen += len(response.change.items)
        assert texts(await world.watch(cursor=response.cursor)) == texts(whole)[seen:]


async def test_a_foreign_future_or_expired_cursor_is_refused(mock_clock, world):
    await world.write("first")
    good = (await world.watch()).responses[0].cursor
    for bad in (
        v1.Cursor(incarnation="another", revision=1),
        v1.Cursor(incarnation=good.incarnation, revision=99),
        v1.Cursor(incarnation=good.incarnation, revision=1, offset=5),
    ):
        assert isinstance((await world.watch(cursor=bad)).error, CursorExpiredError)
    await world.write("second")
    await world.advance(8 * 86_400)
    await world.write("third")
    assert isinstance((await world.watch(cursor=good)).error, CursorExpiredError)


async def test_deleting_an_agent_expires_its_cursors(mock_clock, world):
    await world.write("first")
    subscription = await world.watch()
    await world.agents.delete("a")
    await world.write("again")
    await world.settle()
    assert isinstance(subscription.error, CursorExpiredError)
    assert subscription.changes == []


async def test_a_filter_leaves_bookmarks_in_place_of_other_changes(mock_clock, world):
    subscription = await world.watch(filter=v1.Filter(speakers=["Ada"]))
    await world.write(items.episode("hers", "Ada"))
    await world.write(items.episode("his", "Bob"))
    await world.settle()
    assert texts(subscription) == ["hers"]
    assert subscription.responses[-1].cursor.revision == 2


@pytest.mark.parametrize(
    "fields",
    [
        {"filter": v1.Filter(min_confidence=float("nan"))},
        {"activations": True, "min_activation": float("nan")},
        {"activations": True, "nodes": ["n"] * 101},
    ],
)
async def test_a_bad_request_is_refused_at_once(mock_clock, world, fields):
    assert isinstance((await world.watch(**fields)).error, InvalidArgumentError)


async def test_a_quiet_watch_gets_bookmarks_and_lets_its_agent_unload(mock_clock, world):
    await world.write("first")
    subscription = await world.watch()
    await world.advance(900, steps=30)
    assert len(subscription.responses) == 31
    assert not world.agents.is_loaded("a")
    await world.write("second")
    await world.settle()
    assert texts(subscription) == ["second"]


async def test_a_thousand_subscribers_get_each_change_once_as_the_same_bytes(mock_clock, world):
    subscriptions = [world.start_watch() for _ in range(1_000)]
    await world.settle()
    for number in range(5):
        await world.write(f"note {number}")
    await world.settle()
    assert texts(subscriptions[0]) == [f"note {number}" for number in range(5)]
    shared = [id(response) for response in subscriptions[0].encoded[1:]]
    assert all([id(one) for one in each.encoded[1:]] == shared for each in subscriptions)


async def test_a_subscriber_that_stops_reading_costs_little_and_loses_no_change(mock_clock, world):
    stalled, quick = await world.watch(), await world.watch()
    stalled.stall()
    written = [f"note {number} " + "word " * 6_000 for number in range(200)]
    for text in written:
        await world.write(text)
    await world.settle()
    assert texts(quick) == written
    with world.agents.feeds.subscribe("a", None) as probe:
        assert probe.feed.changes.size_bytes < sum(map(len, written)) / 2
    stalled.reading.set()
    await world.settle()
    assert texts(stalled) == written


async def test_erased_text_reaches_no_subscriber_that_was_behind(mock_clock, world):
    await world.write("first")
    quick = await world.watch(changes=True, activations=True)
    slow = await world.watch(changes=True, activations=True)
    slow.stall()
    await world.write("being sent")
    await world.settle()
    id = await world.write("markerword")
    await stimulate(world, id)
    await world.settle()
    assert b"markerword" in b"".join(quick.encoded)
    await world.call(v1.ForgetRequest(filter=v1.Filter(ids=[id])))
    slow.reading.set()
    await world.settle()
    assert slow.changes[-1].items[0].effect == v1.EFFECT_ERASED
    assert b"markerword" not in b"".join(slow.encoded)


async def test_recalling_stimulating_and_fading_are_reported(mock_clock, world):
    id = await world.write("the kettle is blue")
    subscription = await world.watch(activations=True)
    await world.call(v1.RecallRequest(question="kettle"))
    await stimulate(world, id)
    await world.advance(12 * 3_600, steps=48)
    causes = [each.cause for each in subscription.activations if each.id == id]
    assert causes == [v1.CAUSE_RECALLED, v1.CAUSE_STIMULATED, v1.CAUSE_FADED]
    assert subscription.changes == []


async def test_activations_are_chosen_by_threshold_namespace_and_node(mock_clock, world):
    by_node = await world.watch(activations=True, nodes=["green apple"])
    by_namespace = await world.watch(activations=True, namespaces=["big-company"])
    by_threshold = await world.watch(activations=True, min_activation=0.3)
    apple = await world.write(items.concept("Green_Apple", namespace="Fruit"))
    acme = await world.write(items.concept("Acme", namespace="Big_Company"))
    await world.advance(3_600)
    await world.call(v1.StimulateRequest(node=apple, force=0.05))
    await world.call(v1.StimulateRequest(node=acme, force=1))
    await world.settle()

    def stimulated(subscription):
        return [one.id for one in subscription.activations if one.cause == v1.CAUSE_STIMULATED]

    assert stimulated(by_node) == [apple]
    assert stimulated(by_namespace) == [acme]
    assert stimulated(by_threshold) == [acme]


async def test_a_slow_subscriber_gets_activations_merged_and_counted(mock_clock, world):
    id = await world.write("the kettle is blue")
    slow, quick = await world.watch(activations=True), await world.watch(activations=True)
    slow.stall()
    for _ in range(KEPT_ACTIVATIONS + 200):
        await world.call(v1.RecallRequest(question="kettle"))
        await world.settle()
    slow.reading.set()
    await world.settle()
    assert [each.id for each in slow.activations] == [id, id]
    assert slow.activations[-1] == quick.activations[-1]
    assert slow.responses[-1].activations.missed == len(quick.activations) - 2


async def test_watching_activations_keeps_an_agent_loaded_until_it_ends(mock_clock, world):
    await world.restart(max_loaded_agents=2)
    await world.write("first")
    subscription = await world.watch(activations=True)
    for name in "bcd":
        await world.write("other", agent=name)
    await world.advance(3_600, steps=4)
    assert world.files.opened.count("a") == 1
    assert world.agents.is_loaded("a")
    assert isinstance((await world.watch("b", activations=True)).error, OverloadedError)
    subscription.scope.cancel()
    await world.settle()
    assert not world.agents.is_loaded("a")


async def test_subscribers_past_the_limit_are_refused(mock_clock, world):
    await world.restart(max_subscribers=1)
    first, second = await world.watch(), await world.watch()
    assert isinstance(second.error, OverloadedError)
    first.scope.cancel()
    await world.settle()
    assert (await world.watch()).error is None
