"""One subscription: it follows a cursor through an agent's feed at its reader's own pace."""

from collections.abc import Awaitable, Callable

import trio

from stg_api import CursorExpiredError, InvalidArgumentError, UnavailableError, v1
from stg_daemon._activations import Selector
from stg_daemon._agents import Agents
from stg_daemon._changes import START, Place, Step, describe_page, entries_after
from stg_daemon._feeds import POLL_S
from stg_daemon._mailbox import Ticket
from stg_engine import Agent

BOOKMARK_S = 30.0  # Proxies commonly close a stream that is silent for a minute.
MAX_REQUEST_BYTES = 64 << 10  # It is kept for as long as the stream lasts.


async def watch(
    agents: Agents,
    name: str,
    request: v1.WatchRequest,
    send: Callable[[list[bytes]], Awaitable[None]],
) -> None:
    """Sends encoded `WatchResponse`s until it is cancelled or fails."""
    if request.ByteSize() > MAX_REQUEST_BYTES:
        raise InvalidArgumentError(f"a watch request has at most {MAX_REQUEST_BYTES >> 10} KiB")
    changes = request.changes or not request.activations
    filter = request.filter.SerializeToString(deterministic=True)

    def begin(agent: Agent) -> Place:
        agent.core.describe(b"", filter, 0, agents.clock())  # Refuses a bad filter.
        if not (changes and request.HasField("cursor")):
            return Place.after(agent)
        given = Place(request.cursor.incarnation, request.cursor.revision, request.cursor.offset)
        entries_after(agent, given, 1)
        return given if given.revision or given.offset else START

    def describe(agent: Agent) -> list[Step]:
        return describe_page(agent, filter, place, agents.clock())

    async def fetch() -> list[Step]:
        ticket = Ticket(describe, slow=True, missing_ok=True, background=True, watches=True)
        return await agents.ask(name, ticket)

    asked = Selector.of(request)  # Refuses a bad one, even if it is not used.
    feeds, selector = agents.feeds, asked if request.activations else None
    with feeds.subscribe(name, selector) as subscriber:
        feed, log = subscriber.feed, subscriber.activations
        passed = log.end if log else None
        is_back = agents.ownership is not None and agents.ownership.was_lost(name)
        place = await agents.ask(name, Ticket(begin, slow=True, missing_ok=True, watches=is_back))
        first = place
        bookmark_at = trio.current_time()
        responses = [_bookmark(place)]
        while True:
            if responses:
                await send(responses)
                bookmark_at = trio.current_time() + BOOKMARK_S
            # It first gets some of what it lacks, or it might never catch up with a busy agent.
            if subscriber.ending and (place != first or place == feed.head):
                raise UnavailableError(f"{subscriber.ending}: resume from the last cursor")
            responses = []
            if not changes:
                place = feed.head
            elif not place.leads_to(feed.head):
                raise CursorExpiredError("the agent was deleted or restored")
            elif place.revision < feed.head.revision:
                responses, place = await feed.changes.read(filter, place, fetch)
            if log and passed and passed != log.end:
                responses += [_bookmark(place) + event for event in log.since(passed)]
                passed = log.end
            now = trio.current_time()
            if not (responses or subscriber.ending) and bookmark_at <= min(now, feeds.confirmed_at):
                responses = [_bookmark(place)]
            if not responses and place == feed.head:
                await subscriber.wake.wait(bookmark_at if now < bookmark_at else now + POLL_S)
            elif not responses:
                await trio.lowlevel.checkpoint()


def _bookmark(place: Place) -> bytes:
    return v1.WatchResponse(cursor=place.cursor()).SerializeToString()
